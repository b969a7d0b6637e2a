//! Why a host takes no new players.

use tickwire_proto::{Code, Reason};

/// Why a host should be sent no new players.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotReady {
    /// Its rooms cannot be saved, for this reason.
    #[error("{0}")]
    StoreFailing(String),
    /// It is giving up its rooms, in order to stop.
    #[error("the server is draining")]
    Draining,
    /// It refuses newcomers, so that those who play can go on.
    #[error(transparent)]
    Full(Shortage),
}

/// What a full host lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortage {
    /// Its thread has little time left.
    #[error("the server is near its limit of CPU")]
    Cpu,
    /// Its process has little memory left.
    #[error("the server is near its limit of memory")]
    Memory,
}

impl From<Shortage> for Reason {
    fn from(shortage: Shortage) -> Self {
        Code::SERVER_FULL.because(format!("{shortage}; try again later"))
    }
}
