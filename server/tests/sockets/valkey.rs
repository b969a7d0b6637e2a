//! A real Valkey or Redis on loopback, which keeps nothing unless its arguments say so.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

pub struct Valkey {
    port: u16,
    args: Vec<String>,
    process: Option<Child>,
    folder: TempDir,
}

impl Valkey {
    /// In `args`, `{port}` stands for the port that it is given.
    pub fn start(args: &[&str]) -> Self {
        let args = args.iter().map(ToString::to_string).collect();
        let mut server = Self { port: 0, args, process: None, folder: tempfile::tempdir().unwrap() };
        // Another test may take the port between this one's letting go of it and Valkey's start.
        let started = (0..10).any(|_| {
            server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            server.launch()
        });
        assert!(started, "Valkey ends as soon as it starts");
        server
    }

    fn launch(&mut self) -> bool {
        let spawn = |program| {
            let mut command = Command::new(program);
            command
                .args(["--bind", "127.0.0.1", "--save", "", "--port", &self.port.to_string()])
                .args(self.args.iter().map(|arg| arg.replace("{port}", &self.port.to_string())));
            command.current_dir(self.folder.path()).stdout(Stdio::null()).spawn()
        };
        let process = spawn("valkey-server").or_else(|_| spawn("redis-server"));
        let process = self
            .process
            .insert(process.expect("valkey-server or redis-server; `cargo xtask test` installs one"));
        loop {
            std::thread::sleep(Duration::from_millis(10));
            if process.try_wait().unwrap().is_some() {
                return false;
            }
            if TcpStream::connect(("127.0.0.1", self.port)).is_ok() {
                return true;
            }
        }
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Kills it.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn restart(&mut self) {
        self.stop();
        assert!(self.launch(), "Valkey does not start again");
    }
}

impl Drop for Valkey {
    fn drop(&mut self) {
        self.stop();
    }
}
