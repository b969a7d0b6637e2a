//! A Valkey or Redis process on a free loopback port, with an append-only file.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use redis::InfoDict;
use tempfile::TempDir;

use crate::netcode::secs;
use crate::server::{Process, Server};

const PATIENCE: Duration = secs(20);

/// It ends when dropped.
pub struct Valkey {
    pub program: &'static str,
    port: u16,
    process: Process,
    folder: TempDir,
}

fn url(port: u16) -> String {
    format!("redis://127.0.0.1:{port}")
}

fn info(port: u16) -> Result<InfoDict> {
    Ok(redis::cmd("INFO")
        .query(&mut redis::Client::open(url(port))?.get_connection_with_timeout(PATIENCE)?)?)
}

/// Returns once it has read its file.
fn launch(program: &str, port: u16, folder: &Path) -> Result<Process> {
    let mut command = Command::new(program);
    command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", "", "--appendonly", "yes"]);
    let (mut process, began) =
        (Process(command.current_dir(folder).stdout(Stdio::null()).spawn()?), Instant::now());
    while !info(port).is_ok_and(|info| info.get("loading") == Some(0_u8)) {
        ensure!(process.0.try_wait()?.is_none() && began.elapsed() < PATIENCE, "{program} does not start");
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(process)
}

impl Valkey {
    pub fn start() -> Result<Self> {
        let program = ["valkey-server", "redis-server"]
            .into_iter()
            .find(|program| Command::new(program).arg("--version").output().is_ok())
            .context("this case needs valkey-server or redis-server on the path")?;
        let folder = tempfile::Builder::new().prefix("tickwire-bench-").tempdir()?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        Ok(Self { program, port, process: launch(program, port, folder.path())?, folder })
    }

    /// Starts a node of its cluster.
    pub fn node(&self) -> Result<Server> {
        Server::with_flag(&format!("--redis={}", url(self.port)))
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// On the same port and file.
    pub fn restart(&mut self) -> Result<()> {
        self.kill();
        self.process = launch(self.program, self.port, self.folder.path())?;
        Ok(())
    }

    /// With that of the children that rewrite its file.
    pub fn cpu_seconds(&self) -> Result<f64> {
        let info = info(self.port)?;
        ["used_cpu_sys", "used_cpu_user", "used_cpu_sys_children", "used_cpu_user_children"]
            .into_iter()
            .map(|key| info.get::<f64>(key).with_context(|| format!("{} does not tell {key}", self.program)))
            .sum()
    }
}
