//! A virtual network.
mod link;
pub use link::{Link, Pipe};
