//! The server that a load test starts for itself.

use std::io;
use std::process::Command;

use anyhow::{Result, anyhow};
use tempfile::TempDir;

use crate::child_server::ChildServer;

/// This program as `serve`, on free loopback ports. It ends when dropped, and by itself if this process is killed.
pub struct OwnServer {
    pub child: ChildServer,
    _data: TempDir,
}

/// A load test is to find out what a core carries, so its server refuses nobody for want of CPU.
const CONFIG: &str = "[limits]\ncpu_percent = 100000\n";

impl OwnServer {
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
        Ok(Self { child: ChildServer::spawn(&mut command)?, _data: data })
    }
}
