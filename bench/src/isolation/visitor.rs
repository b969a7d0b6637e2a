//! A client that only enters a room, and notes how it is treated.

use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::{Code, Timestamp};

use super::strangers::Script;
use crate::fleet::Next;

pub struct Visitor {
    pub dialled_at: Timestamp,
    pub joined_at: Option<Timestamp>,
    /// When it was refused or thrown out, and why.
    pub closed: Option<(Timestamp, Code)>,
    snapshots: u64,
    once_in: Next,
}

impl Visitor {
    /// `once_in` is what it does as soon as it is in the room.
    pub fn dial(join: Join, now: Timestamp, once_in: Next) -> (Client, Self) {
        let visitor = Self { dialled_at: now, joined_at: None, closed: None, snapshots: 0, once_in };
        (Client::new(join).headless(), visitor)
    }

    /// Since its join; `None` if it is not in a room.
    pub fn snapshots_per_second(&self, now: Timestamp) -> Option<f64> {
        if self.closed.is_some() {
            return None;
        }
        Some(self.snapshots as f64 / (now - self.joined_at?).as_secs_f64())
    }
}

impl Script for Visitor {
    fn handle(&mut self, now: Timestamp, event: &Event) {
        match event {
            Event::Joined if self.joined_at.is_none() => self.joined_at = Some(now),
            Event::Closed(reason) => self.closed = Some((now, reason.code.clone())),
            _ => {}
        }
    }

    fn act(&mut self, _now: Timestamp, client: &mut Client) -> Next {
        self.snapshots = client.stats().updates;
        if self.joined_at.is_some() { self.once_in } else { Next::Stay }
    }
}
