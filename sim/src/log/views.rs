//! The track of a turn-based game: a spectator's views, each stored as its difference from the last.
//!
//! A view often lists all the moves so far, so whole views would make a file grow with the square of its moves.

use tickwire_proto::message::MAX_SERVER_MESSAGE;
use tickwire_proto::{ProtocolError, Tick};

use super::block::Block;
use super::delta;
use super::format::MAX_VIEW_EXPANSION;

/// What the next delta builds on. The recorder and the reader each keep one, and change it alike.
#[derive(Debug, Default)]
pub(super) struct ViewChain {
    last: Vec<u8>,
    /// How many more bytes of views the stored bytes so far may unpack to.
    credit: u64,
}

impl ViewChain {
    fn credit_with(&self, stored: &[u8]) -> u64 {
        self.credit + MAX_VIEW_EXPANSION * stored.len() as u64
    }

    /// The longest view that this delta may give.
    fn max_len(&self, delta: &[u8]) -> usize {
        self.credit_with(delta).min(MAX_SERVER_MESSAGE as u64) as usize
    }

    /// Moves on to `view`, which the file holds as `stored`: itself, or its delta.
    pub fn push(&mut self, stored: &[u8], view: &[u8]) {
        self.credit = self.credit_with(stored) - view.len() as u64;
        view.clone_into(&mut self.last);
    }

    /// Moves on to the view that a delta gives, and returns it.
    pub fn unpack(&mut self, delta: &[u8]) -> Result<Vec<u8>, ProtocolError> {
        let view = delta::apply(&self.last, delta, self.max_len(delta))?;
        self.push(delta, &view);
        Ok(view)
    }
}

/// Turns a turn-based game's views into the track of one file. Each block builds on those before it, so the
/// file must get all of them, and no other track block.
#[derive(Debug, Default)]
pub struct ViewRecorder {
    chain: ViewChain,
}

impl ViewRecorder {
    /// The block for a spectator's view, as JSON; `None` if it is the same as the last.
    pub fn block(&mut self, tick: Tick, view: &str) -> Option<Block> {
        let view = view.as_bytes();
        if view == self.chain.last {
            return None;
        }
        let delta = delta::between(&self.chain.last, view);
        if delta.len() < view.len() && view.len() <= self.chain.max_len(&delta) {
            self.chain.push(&delta, view);
            Some(Block::ViewDelta(tick, delta))
        } else {
            self.chain.push(view, view);
            Some(Block::Track(tick, view.to_vec()))
        }
    }
}
