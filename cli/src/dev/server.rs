//! The server that `dev` runs, and its swap for a newer build.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::project::Project;
use super::state_shape::Comparison;
use super::status::{SITE, STATUS_FILE};
use crate::child_server::ChildServer;

/// A server that takes longer than this to save its rooms is killed, and they recover as after a crash.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

pub enum Swap {
    Started,
    Resumed,
    /// The old rooms were dropped, for this reason.
    NewMatch(String),
}

/// A copy of a binary, since cargo replaces its own.
struct Build {
    binary: PathBuf,
    /// Its games' states, for the next build to compare with.
    samples: PathBuf,
}

pub struct DevServer {
    /// The one that runs, or last ran, and then a spare.
    builds: [Build; 2],
    data: PathBuf,
    site: PathBuf,
    /// Once it has listened, these have the ports that it got.
    listen: SocketAddr,
    admin: SocketAddr,
    has_listened: bool,
    flags: Vec<OsString>,
    child: Option<ChildServer>,
}

impl DevServer {
    pub fn new(project: &Project, listen: SocketAddr, admin: SocketAddr, flags: Vec<OsString>) -> Self {
        let build = |slot| Build {
            binary: project.work(format!("server-{slot}{EXE_SUFFIX}")),
            samples: project.work(format!("samples-{slot}.json")),
        };
        Self {
            builds: [0, 1].map(build),
            data: project.work("data"),
            site: project.work(SITE),
            listen,
            admin,
            has_listened: false,
            flags,
            child: None,
        }
    }

    pub fn binary(&self) -> &Path {
        &self.builds[0].binary
    }

    pub fn is_running(&self) -> bool {
        self.child.is_some()
    }

    /// Where to find it; `None` until it has listened.
    pub fn urls(&self) -> Option<[(&'static str, String); 3]> {
        let [players, admin] = [self.listen, self.admin].map(tickwire_server::dialable);
        self.has_listened.then(|| {
            [
                ("listening", self.listen.to_string()),
                ("inspector", format!("http://{admin}/inspector/")),
                ("page", format!("http://{players}/?room=dev")),
            ]
        })
    }

    pub fn take_exit(&mut self) -> Option<ExitStatus> {
        let exit = self.child.as_mut()?.exit()?;
        self.child = None;
        Some(exit)
    }

    pub fn stop(&mut self) {
        if let Some(child) = self.child.take() {
            child.stop(STOP_TIMEOUT);
        }
    }

    /// If the new build cannot serve, the old one goes on.
    pub fn swap(&mut self, binary: &Path) -> Result<Swap> {
        let [old, new] = &self.builds;
        fs::copy(binary, &new.binary)
            .map_err(|error| anyhow!("cannot copy {}: {error}", binary.display()))?;
        let comparison =
            Comparison::ask(&new.binary, self.has_listened.then_some(&old.samples), &new.samples);
        let swap = match comparison {
            _ if !self.has_listened => Swap::Started,
            Some(why) => Swap::NewMatch(why),
            None => Swap::Resumed,
        };
        self.stop();
        let rooms = self.data.join("rooms.log");
        let dropped = self.data.join("rooms.log.dropped");
        let has_dropped = !matches!(swap, Swap::Resumed) && fs::rename(&rooms, &dropped).is_ok();
        self.builds.swap(0, 1);
        if let Err(error) = self.start() {
            self.builds.swap(0, 1);
            if has_dropped {
                fs::rename(&dropped, &rooms)?;
            }
            let goes_on = self.has_listened && self.start().is_ok();
            let sequel = if goes_on { "; the old build plays on" } else { "" };
            return Err(anyhow!("the server did not start, and the terminal says why: {error}{sequel}"));
        }
        Ok(swap)
    }

    fn start(&mut self) -> Result<()> {
        let mut serve = Command::new(self.binary());
        serve.args(["serve", "--listen", &self.listen.to_string(), "--admin", &self.admin.to_string()]);
        serve.arg("--data").arg(&self.data).arg("--dev").arg(self.site.join(STATUS_FILE)).args(&self.flags);
        if !self.flags.iter().any(|flag| flag.to_string_lossy().starts_with("--page")) {
            serve.arg("--page").arg(&self.site);
        }
        if std::env::var_os("TICKWIRE_LOG_LEVEL").is_none() {
            serve.env("TICKWIRE_LOG_LEVEL", "warn");
        }
        let child = ChildServer::spawn(&mut serve)?;
        self.listen = child.address.parse()?;
        self.admin.set_port(child.admin_url.trim_start_matches("http://").parse::<SocketAddr>()?.port());
        self.has_listened = true;
        self.child = Some(child);
        Ok(())
    }
}
