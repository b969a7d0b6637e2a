//! The binary as a child process: any command, and a server on free ports.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);
const MAX_UNREAD_LINES: usize = 1 << 14;

/// A call of the binary with these space-separated arguments, and no setting from the environment.
pub fn tickwire(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TICKWIRE_"))
    {
        command.env_remove(name);
    }
    command.args(args.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn serve(data: &Path) -> Command {
    let mut command = tickwire("serve --exit-with-stdin --data");
    command.arg(data).env("TICKWIRE_LISTEN", "127.0.0.1:0").env("TICKWIRE_ADMIN", "127.0.0.1:0");
    command
}

/// A port that this test holds and never answers on, with its address.
pub fn silent_port() -> (UdpSocket, String) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

pub struct Process {
    child: Child,
    lines: Receiver<String>,
    stderr: Option<JoinHandle<String>>,
    deadline: Instant,
}

#[derive(Debug)]
pub struct Exit {
    pub code: Option<i32>,
    /// The lines that the test had not read yet.
    pub stdout: Vec<String>,
    pub stderr: String,
}

impl Exit {
    pub fn last_json(&self) -> Value {
        serde_json::from_str(self.stdout.last().unwrap_or_else(|| panic!("no output: {self:?}"))).unwrap()
    }

    #[track_caller]
    pub fn assert_one_line(&self, code: i32, about: &str) {
        assert_eq!((self.code, self.stderr.lines().count()), (Some(code), 1), "{}", self.stderr);
        assert!(self.stderr.contains(about), "{about:?} is not in {:?}", self.stderr);
    }
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (sender, lines) = mpsc::sync_channel(MAX_UNREAD_LINES);
        std::thread::spawn(move || {
            stdout
                .into_iter()
                .flat_map(|out| BufReader::new(out).lines().map_while(Result::ok))
                .try_for_each(|line| sender.send(line))
        });
        let stderr = Some(std::thread::spawn(move || {
            let mut text = String::new();
            if let Some(mut stderr) = stderr {
                stderr.read_to_string(&mut text).unwrap();
            }
            text
        }));
        Self { child, lines, stderr, deadline: Instant::now() + PATIENCE }
    }

    pub fn run(command: &mut Command) -> Exit {
        Self::start(command).finish()
    }

    pub fn say(&mut self, line: impl std::fmt::Display) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn close_stdin(&mut self) {
        self.child.stdin = None;
    }

    /// `None` once stdout has ended.
    #[track_caller]
    fn line(&mut self) -> Option<String> {
        let line = self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now()));
        assert!(line != Err(RecvTimeoutError::Timeout) && Instant::now() < self.deadline, "waited in vain");
        line.ok()
    }

    #[track_caller]
    fn expect_line(&mut self) -> String {
        let Some(line) = self.line() else { panic!("the process ended early: {:?}", self.finish()) };
        line
    }

    /// Skips to the first JSON line of this type in which `pick` finds something.
    #[track_caller]
    pub fn find<T>(&mut self, kind: &str, mut pick: impl FnMut(Value) -> Option<T>) -> T {
        loop {
            let line: Value = serde_json::from_str(&self.expect_line()).unwrap();
            if let Some(found) = Some(line).filter(|line| line["type"] == kind).and_then(&mut pick) {
                return found;
            }
        }
    }

    #[track_caller]
    pub fn next(&mut self, kind: &str) -> Value {
        self.find(kind, Some)
    }

    #[cfg(unix)]
    pub fn terminate(&mut self) -> Exit {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.finish()
    }

    /// Waits for the end of the process, and of any child that shares its stderr.
    pub fn finish(&mut self) -> Exit {
        let stdout = std::iter::from_fn(|| self.line()).collect();
        let code = self.child.wait().unwrap().code();
        Exit { code, stdout, stderr: self.stderr.take().unwrap().join().unwrap() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Server {
    pub process: Process,
    pub address: String,
    pub admin_url: String,
    pub pin: String,
    /// The arguments of the client command that the server suggests.
    pub suggestion: String,
    _data: Option<TempDir>,
}

impl Server {
    pub fn start() -> Self {
        let data = TempDir::new().unwrap();
        let server = Self::from(&mut serve(data.path()));
        Self { _data: Some(data), ..server }
    }

    pub fn from(command: &mut Command) -> Self {
        let mut process = Process::start(command);
        let [address, admin_url, pin, join] = ["listening", "admin", "pin", "join"]
            .map(|label| process.expect_line().strip_prefix(label).unwrap().trim().to_owned());
        let suggestion = join.strip_prefix(env!("CARGO_BIN_EXE_tickwire")).unwrap().to_owned();
        Self { process, address, admin_url, pin, suggestion, _data: None }
    }

    pub fn client(&self, args: &str) -> Process {
        Process::start(&mut tickwire(&format!("client --server {} {args}", self.address)))
    }

    /// A drone pilot in the room "a".
    pub fn player(&self, name: &str, args: &str) -> Process {
        self.client(&format!("--game drones --room a --name {name} {args}"))
    }

    pub fn get(&self, path: &str) -> String {
        let agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
        agent.get(format!("{}{path}", self.admin_url)).call().unwrap().body_mut().read_to_string().unwrap()
    }

    /// Waits until `/metrics` has this line.
    #[track_caller]
    pub fn await_metric(&self, line: &str) {
        while !self.get("/metrics").lines().any(|found| found == line) {
            assert!(Instant::now() < self.process.deadline, "no {line:?} in {}", self.get("/metrics"));
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
