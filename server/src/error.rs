//! Why a server cannot start or go on.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use tickwire_host::ConfigError;

/// Why a server cannot start or go on. It reads as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The config cannot be used.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A port cannot be opened.
    #[error("cannot listen on {address} for {purpose}: {cause}{}", listen_advice(.cause))]
    #[non_exhaustive]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the port is for.
        purpose: &'static str,
        /// What the system said.
        cause: io::Error,
    },
    /// A file or folder cannot be used.
    #[error("{}: {what}", .path.display())]
    #[non_exhaustive]
    File {
        /// Which one.
        path: PathBuf,
        /// What is wrong with it.
        what: String,
    },
    /// TLS cannot be set up.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The system refused a thread or another resource.
    #[error("the system refused a resource: {0}")]
    System(#[from] io::Error),
    /// The store of running rooms cannot be reached.
    #[error("cannot use the cluster's store: {0}")]
    Store(String),
    /// The server has stopped, but its last save of the rooms or of their match files failed.
    #[error("stopped without saving the rooms' last moments: {0}")]
    Unsaved(String),
    /// A thread is stuck in a game's code. End the process: its next start sets that room aside, and resumes
    /// the others.
    #[error("{0}; start the server again, and the other rooms will resume")]
    Hung(String),
    /// A thread ended by itself.
    #[error("one of the server's threads failed; the message above says why")]
    Crashed,
}

fn listen_advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "; stop what is using it, or choose another port",
        _ => "",
    }
}

impl ServerError {
    pub(crate) fn file(path: &Path, what: impl ToString) -> Self {
        Self::File { path: path.to_owned(), what: what.to_string() }
    }
}
