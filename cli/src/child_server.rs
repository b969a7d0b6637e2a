//! The server that a load test starts for itself.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Result, anyhow};
use tempfile::TempDir;

/// This program as `serve`, on free loopback ports. It ends when dropped, and
/// by itself if this process is killed.
pub struct ChildServer {
    pub address: String,
    pub admin_url: String,
    process: Child,
    _data: TempDir,
}

/// A load test is to find out what a core carries, so its server refuses nobody for want of CPU.
const CONFIG: &str = "[limits]\ncpu_percent = 100000\n";

impl ChildServer {
    pub fn start() -> Result<Self> {
        Self::spawn().map_err(|error| anyhow!("cannot start a server: {error}"))
    }

    fn spawn() -> io::Result<Self> {
        let data = tempfile::Builder::new().prefix("tickwire-loadtest-").tempdir()?;
        let config = data.path().join("tickwire.toml");
        std::fs::write(&config, CONFIG)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["serve", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0", "--log-level", "warn"]);
        command.arg("--exit-with-stdin").arg("--data").arg(data.path());
        command.arg("--config").arg(config);
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"TICKWIRE_") {
                command.env_remove(name);
            }
        }
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // Made before the addresses are known, so that a failure to read them ends the process.
        let mut server = Self { address: String::new(), admin_url: String::new(), process, _data: data };
        let stdout = server.process.stdout.take().ok_or_else(|| io::Error::other("it has no stdout"))?;
        let mut table = BufReader::new(stdout);
        server.address = read_row(&mut table, "listening ")?;
        server.admin_url = read_row(&mut table, "admin ")?;
        Ok(server)
    }
}

/// The value of the next row with this label, in the table that `serve` prints.
fn read_row(table: &mut impl BufRead, label: &str) -> io::Result<String> {
    for line in table.lines() {
        if let Some(value) = line?.strip_prefix(label) {
            return Ok(value.trim().to_owned());
        }
    }
    Err(io::Error::other("it ended before it listened"))
}

impl Drop for ChildServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
