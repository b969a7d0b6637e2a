//! The `tickwire` binary, end to end on loopback. Tests wait for lines and exits, never for the clock.

mod board;
mod calls;
mod client;
mod loadtest;
mod new;
mod prediction;
mod process;
mod recovery;
mod replay;
mod scene;
mod serve;
mod token;
mod types;
