//! What the built-in transports need in order to dial, apart from their sockets. Nothing here does I/O.

mod failover;
pub(crate) mod races;
pub(crate) mod redial;
pub(crate) mod simulated_link;
#[cfg(any(test, all(feature = "web", target_arch = "wasm32")))]
pub(crate) mod webtransport_health;
