//! Replaces the process with a new run of itself, which recovers the rooms as after a crash.

use std::io;
use std::path::PathBuf;

use super::listeners::Addresses;
use crate::config::Config;

/// Tells the new run which ports the system had picked: the process id, the players' port and the admin port.
const PORTS: &str = "TICKWIRE_RESTART_PORTS";

pub(super) struct Restart {
    /// Read at the start, since the system no longer tells the path once a deploy has replaced the file.
    program: io::Result<PathBuf>,
    pub addresses: Option<Addresses>,
}

impl Restart {
    /// If this run is itself a restart, makes `config` listen where the last one did.
    pub fn prepare(config: &mut Config) -> Self {
        let ports = std::env::var(PORTS).unwrap_or_default();
        // A child of a restarted server inherits the variable, but has another id.
        if let Some(ports) = ports.strip_prefix(&format!("{} ", std::process::id())) {
            for (address, port) in [&mut config.listen, &mut config.admin].into_iter().zip(ports.split(' ')) {
                if let (0, Ok(port)) = (address.port(), port.parse()) {
                    address.set_port(port);
                }
            }
        }
        Self { program: std::env::current_exe(), addresses: None }
    }

    /// Returns only if it fails. The process keeps its id, so a supervisor sees no change.
    pub fn exec(self) -> io::Error {
        let mut command = match self.program {
            Ok(program) => std::process::Command::new(program),
            Err(error) => return error,
        };
        command.args(std::env::args_os().skip(1));
        if let Some(Addresses { players, admin }) = self.addresses {
            command.env(PORTS, format!("{} {} {}", std::process::id(), players.port(), admin.port()));
        }
        #[cfg(unix)]
        return std::os::unix::process::CommandExt::exec(&mut command);
        #[cfg(not(unix))]
        io::ErrorKind::Unsupported.into()
    }
}
