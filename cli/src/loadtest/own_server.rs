//! The server that a load test starts for itself.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tempfile::TempDir;
use tickwire_server::dialable;

use crate::child_server::ChildServer;

/// This program as `serve`, on free ports. It ends when dropped, and by itself if this process is killed.
pub struct OwnServer {
    pub child: ChildServer,
    _data: TempDir,
}

/// A load test is to find out what a core carries, so its server refuses nobody for want of CPU.
const CONFIG: &str = "[limits]\ncpu_percent = 100000\n";
const STOP_PATIENCE: Duration = Duration::from_secs(5);

impl OwnServer {
    pub fn start(listen: IpAddr) -> Result<Self> {
        Self::spawn(SocketAddr::new(listen, 0)).map_err(|error| anyhow!("cannot start a server: {error}"))
    }

    /// Where its clients dial: on loopback, if it listens on every address.
    pub fn address(&self) -> Result<SocketAddr> {
        Ok(dialable(self.child.address.parse()?))
    }

    /// Lets it end by itself, as a build with counters must in order to write them.
    pub fn stop(self) {
        self.child.stop(STOP_PATIENCE);
    }

    fn spawn(listen: SocketAddr) -> io::Result<Self> {
        let data = tempfile::Builder::new().prefix("tickwire-loadtest-").tempdir()?;
        let config = data.path().join("tickwire.toml");
        std::fs::write(&config, CONFIG)?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            "serve",
            "--listen",
            &listen.to_string(),
            "--admin",
            "127.0.0.1:0",
            "--log-level",
            "warn",
        ]);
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
