//! Keyframes: a saved state, compressed with LZ4, with a bound on the size that it may unpack to.

use tickwire_proto::Tick;
use tickwire_proto::message::MAX_SERVER_MESSAGE;

use crate::load;
use crate::panic::blame_game;
use crate::player::Player;

/// Why a keyframe cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyframeError {
    /// Its bytes do not decompress, for this reason.
    #[error("the keyframe is damaged: {0}")]
    Damaged(String),
    /// It would decompress to more than a state may take.
    #[error("the keyframe claims {len} bytes, above the limit of {max_len}")]
    TooLarge {
        /// The size that it claims.
        len: usize,
        /// The limit.
        max_len: usize,
    },
    /// It does not deserialise as the game's state. The text names the field.
    #[error("the keyframe is not a state of this game and rules version: {0}")]
    Unreadable(String),
    /// It is of this rules version, and [`Game::upgrade`](crate::Game::upgrade) gave no state for it.
    #[error("the keyframe is of version {0} of the rules, and the game did not upgrade it")]
    NotUpgraded(u32),
    /// Its tick or its number of seats is impossible under these rules.
    #[error("the keyframe has a tick or a number of seats that this room cannot have")]
    WrongRoom,
}

/// Panics, as a fault of the game, on a state that could never be loaded again.
pub(crate) fn compress(state: &[u8]) -> Vec<u8> {
    let len = state.len();
    if len > MAX_SERVER_MESSAGE {
        blame_game(format_args!("the state takes {len} bytes, above the limit of {MAX_SERVER_MESSAGE}"));
    }
    lz4_flex::block::compress_prepend_size(state)
}

pub(crate) fn decompress(keyframe: &[u8], max_len: usize) -> Result<Vec<u8>, KeyframeError> {
    let damaged = |error: lz4_flex::block::DecompressError| KeyframeError::Damaged(error.to_string());
    let (len, packed) = lz4_flex::block::uncompressed_size(keyframe).map_err(damaged)?;
    let max_len = max_len.min(MAX_SERVER_MESSAGE);
    if len > max_len {
        return Err(KeyframeError::TooLarge { len, max_len });
    }
    lz4_flex::block::decompress(packed, len).map_err(damaged)
}

/// The size of the saved state in a keyframe, before it was compressed; 0 if the keyframe is too short to say.
pub fn state_size(keyframe: &[u8]) -> usize {
    lz4_flex::block::uncompressed_size(keyframe).map_or(0, |(len, _)| len)
}

/// Who sits in each seat in a keyframe; `None` if it is damaged, or has another number of seats.
///
/// Every game's state begins with the tick and the roster, so this needs no rules.
pub fn roster(keyframe: &[u8], seats: u16) -> Option<Vec<Option<Player>>> {
    let state = decompress(keyframe, usize::MAX).ok()?;
    let ((_tick, players), _rest) = load::take::<(Tick, Vec<_>)>(&state).ok()?;
    (players.len() == usize::from(seats)).then_some(players)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_that_could_not_be_loaded_is_not_saved() {
        let panic = crate::catch_panic(|| compress(&vec![0; MAX_SERVER_MESSAGE + 1])).unwrap_err();
        let fault = panic.to_string();
        assert!(fault.contains("takes 16777217 bytes"), "{fault}");
        assert!(panic.is_game_fault());
    }

    #[test]
    fn a_huge_claimed_size_allocates_nothing() {
        let error = decompress(&[0xff, 0xff, 0xff, 0xff, 0], usize::MAX).unwrap_err();
        assert!(error.to_string().contains("claims 4294967295 bytes"), "{error}");
    }
}
