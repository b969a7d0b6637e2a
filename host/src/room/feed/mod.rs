//! How one client follows a match: by views, by snapshots or by frames.

mod congestion;
mod downlink;
mod frames;
mod lull;
mod sets;
mod snapshots;

use tickwire_proto::Tick;
use tickwire_proto::datagram::InputPacket;

pub(super) use self::downlink::{Downlink, MIN_DATAGRAMS, Moment};
pub(super) use self::frames::FrameFeed;
pub(super) use self::snapshots::SnapshotFeed;
use crate::environment::Environment;

pub(super) enum Feed {
    /// No match has begun.
    Idle,
    /// A turn-based match. It holds a hash of the last view sent for each of the member's seats.
    Views(Vec<u64>),
    Snapshots(Box<SnapshotFeed>),
    /// The client simulates the match.
    Frames(Box<FrameFeed>),
}

impl Feed {
    pub fn is_real_time(&self) -> bool {
        matches!(self, Self::Snapshots(_) | Self::Frames(_))
    }

    /// Whether the client runs the game's `step` on predicted sets.
    pub fn predicts(&self) -> bool {
        matches!(self, Self::Snapshots(feed) if feed.has_sets())
    }

    pub fn simulates(&self) -> bool {
        matches!(self, Self::Frames(_))
    }

    pub fn downlink_mut(&mut self) -> Option<&mut Downlink> {
        match self {
            Self::Snapshots(feed) => Some(&mut feed.downlink),
            Self::Frames(feed) => Some(&mut feed.downlink),
            Self::Idle | Self::Views(_) => None,
        }
    }

    /// Takes the acks and the timing of an input packet. `tick` is the server's.
    pub fn handle_packet(&mut self, env: &Environment, packet: &InputPacket, tick: Tick) {
        match self {
            Self::Snapshots(feed) => feed.handle_packet(env, packet),
            Self::Frames(feed) => feed.handle_packet(env, packet, tick),
            Self::Idle | Self::Views(_) => {}
        }
    }

    /// Starts loading what [`Self::handle_packet`] will touch.
    pub fn prefetch(&self) {
        match self {
            Self::Snapshots(feed) => {
                tickwire_proto::prefetch(&**feed);
                feed.downlink.congestion.prefetch();
            }
            Self::Frames(feed) => {
                tickwire_proto::prefetch(&**feed);
                feed.downlink.congestion.prefetch();
            }
            Self::Idle | Self::Views(_) => {}
        }
    }
}
