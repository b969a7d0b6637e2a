//! The predicted sets for one client.

use tickwire_proto::datagram::Ack;
use tickwire_proto::predicted::SetSender;
use tickwire_proto::snapshot::Viewer;
use tickwire_proto::{BitWriter, Timestamp};
use tickwire_sim::{World, predicted_set};

use crate::token_bucket::TokenBucket;

/// With the header, this fits a datagram.
const MAX_SET_BYTES: usize = 1040;
/// By then a set has none but the player's own entities.
const MAX_HALVINGS: u32 = 10;
/// Whatever the game's limit on bytes, a set is never older than this. The client replays all the time since.
const MAX_PAUSE_SECONDS: f32 = 0.2;

#[derive(Default)]
pub(super) struct SetFeed {
    sender: SetSender,
    bytes: TokenBucket,
    has_warned: bool,
}

impl SetFeed {
    pub fn handle_ack(&mut self, ack: Ack) {
        self.sender.handle_ack(ack);
    }

    /// The set that the datagram numbered `seq` is to carry, if one is due.
    pub fn take_due(
        &mut self,
        now: Timestamp,
        seq: u64,
        world: &World,
        viewer: &Viewer,
    ) -> Option<BitWriter> {
        let rate = world.rules().prediction_bytes_per_second() as f32;
        let allowance = rate * MAX_PAUSE_SECONDS;
        if viewer.seats.is_empty() || self.bytes.left(now, rate, allowance) <= 0.0 {
            return None;
        }
        for halvings in 0..=MAX_HALVINGS {
            let set = predicted_set(world, viewer, halvings)?;
            if let Some(encoded) = self.sender.encode(seq, world.tick(), &set, MAX_SET_BYTES) {
                self.bytes.spend(allowance.min(encoded.bit_len() as f32 / 8.0));
                self.sender.note_sent(seq, world.tick(), set);
                return Some(encoded);
            }
        }
        self.bytes.spend(allowance);
        if !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!(
                game = world.rules().game().name(),
                "a player's own entities and the `#[predict]` fields take over {MAX_SET_BYTES} bytes, so that \
                 player cannot predict"
            );
        }
        None
    }
}
