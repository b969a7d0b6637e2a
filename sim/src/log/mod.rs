//! The match log, and its file (`.twm`). It is both the journal and the replay.
//!
//! A log is a [`Header`] and then [`Block`]s. Keyframes and frames give the whole match again to a build
//! that has its rules: read them with a [`Reader`], and play them with a [`Replay`], which checks the recorded
//! checksums. Track blocks hold what a spectator saw, and a [`TrackPlayer`] reads them with no rules at all.
//!
//! ```no_run
//! use std::fs::File;
//! use std::io::BufReader;
//!
//! use tickwire_sim::Games;
//! use tickwire_sim::log::{Reader, Replay};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let games = Games::new();
//! let mut reader = Reader::open(BufReader::new(File::open("match.twm")?))?;
//! let rules = reader.header().rules(&games)?;
//! let mut replay = Replay::new(&rules);
//! while let Some(block) = reader.next_block()? {
//!     replay.play(&block, |world, report| {
//!         for (_audience, event) in &report.events {
//!             println!("tick {}: {event}", world.tick());
//!         }
//!     })?;
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A file need not be trusted: damage is a [`FileError`], and a file that was cut short reads up to its
//! [`Tail`]. But a replay runs the game on whatever state the file holds, so put it in
//! [`catch_panic`](crate::catch_panic), and bound its time.

mod block;
mod delta;
mod error;
mod format;
mod header;
mod reader;
mod replay;
mod track;
mod views;
mod writer;

pub use block::{Block, Ending};
pub use error::{FileError, ReplayError};
pub use format::FORMAT_VERSION;
pub use header::Header;
pub use reader::{Reader, Tail};
pub use replay::{Replay, stepped_ticks};
pub use tickwire_proto::frame::{Command, Entry, Frame, Identity, Span};
pub use tickwire_proto::snapshot::{PublishError, Table};
pub use tickwire_proto::{BitReader, BitWriter};
pub use track::{TrackPlayer, TrackRecorder};
pub use views::ViewRecorder;
pub use writer::Writer;

pub use crate::keyframe::roster;
