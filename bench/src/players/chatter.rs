//! A player's chat: a line a second while it is switched on, and a count of the other players' lines.

use std::time::Duration;

use tickwire_client_core::Client;
use tickwire_sim::Timestamp;

const LINE_GAP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Chatter {
    pub is_on: bool,
    /// The request numbers of its own lines.
    pub said: Vec<u64>,
    pub heard: usize,
    due: Timestamp,
}

impl Chatter {
    pub(super) fn act(&mut self, now: Timestamp, client: &mut Client) {
        if self.is_on
            && now >= self.due
            && let Ok(number) = client.chat("good move")
        {
            self.said.push(number);
            self.due = now + LINE_GAP;
        }
    }
}
