//! Keeps one room or one client from taking a shard from the others.
//!
//! | Part | Decides |
//! |---|---|
//! | [`load`] | How busy the shard is, five times a second |
//! | [`shares`] | Which rooms are slowed, when it is too busy |
//! | [`admission`] | Whether a newcomer fits |
//! | [`senders`] | How long a client waits whose requests were dear |

mod admission;
mod load;
mod senders;
mod shares;

pub(crate) use self::admission::{Admission, Newcomer, Verdict};
pub use self::load::LoadReport;
pub(crate) use self::load::ShardLoad;
pub(crate) use self::senders::Senders;
