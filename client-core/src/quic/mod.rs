//! A native connection over QUIC, without async code.

mod connection;
mod dialer;
mod trust;

pub use connection::{ConnectError, Connection, resolve};
pub use dialer::Dialer;
pub use tickwire_proto::quic::KeyPin;
pub use trust::{Target, Trust};
