//! Reads a room's log back: loads its checkpoint, and steps the frames that follow.

use tickwire_proto::frame::{Entry, Span};
use tickwire_proto::message::SyncMode;
use tickwire_proto::{BitReader, ProtocolError, Reason, Tick};
use tickwire_sim::log::{Block, Header, stepped_ticks};
use tickwire_sim::{Games, KeyframeError, Rules, World, state_size};

use super::reliable_log::NoticesToSave;
use super::saved::{Checkpoint, RoomLogEntry, SavedState};
use super::spec::RoomSpec;
use crate::names::Name;
use crate::usage::STATE_OVERHEAD;

/// Why a saved room cannot be resumed. It reads as a clause about the room.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecoveryError {
    /// An entry is damaged, or of a later release.
    #[error("its log cannot be read: {0}")]
    Unreadable(ProtocolError),
    /// The first entry is not a checkpoint.
    #[error("its log does not begin with a checkpoint")]
    NoCheckpoint,
    /// A later entry is one.
    #[error("its log has two checkpoints")]
    SecondCheckpoint,
    /// Some frames are missing.
    #[error("its log skips from tick {from} to {to}")]
    Gap {
        /// The last tick before them.
        from: Tick,
        /// The last of them.
        to: Tick,
    },
    /// The server lacks the game, or the game refuses the room's options.
    #[error("{}", .0.message)]
    Rules(Reason),
    /// The game has no upgrade from the room's rules.
    #[error("it was played under version {saved} of the rules of {game}, which version {own} cannot resume")]
    RulesVersion {
        /// The game's name.
        game: &'static str,
        /// The version of the rules that the room was saved under.
        saved: u32,
        /// The server's.
        own: u32,
    },
    /// The game cannot load its state.
    #[error(transparent)]
    Keyframe(#[from] KeyframeError),
    /// The game no longer has the room's seats, or its sync mode.
    #[error("the game's seats or its pace have changed")]
    ShapeChanged,
}

/// A room that has been read back, and whose match has been stepped to its last saved tick.
pub struct RecoveredRoom {
    pub(super) id: u64,
    pub(super) term: u32,
    pub(crate) spec: RoomSpec,
    pub(super) state: SavedState,
    pub(super) notices: NoticesToSave,
    pub(super) game: Option<RecoveredMatch>,
}

pub(super) struct RecoveredMatch {
    pub header: Header,
    pub world: World,
    /// The keyframe and the frames that lead to `world`. The next file begins with them, since the
    /// last one may end a moment short.
    pub blocks: Vec<Block>,
}

impl RecoveredRoom {
    /// Reads the entries of a room's log, which was written under this `version` of the rules.
    /// It runs the game's code, and so may panic or take long.
    pub fn read(
        games: &Games,
        id: u64,
        term: u32,
        version: u32,
        entries: &[Vec<u8>],
    ) -> Result<Self, RecoveryError> {
        let mut entries =
            entries.iter().map(|entry| RoomLogEntry::decode(entry).map_err(RecoveryError::Unreadable));
        let Some(RoomLogEntry::Checkpoint(checkpoint)) = entries.next().transpose()? else {
            return Err(RecoveryError::NoCheckpoint);
        };
        let spec = read_spec(games, version, &checkpoint)?;
        let Checkpoint { mut state, notices, notices_missing, play, .. } = *checkpoint;
        let mut notices = NoticesToSave { notices, newest_missing: notices_missing };
        let mut game = match play {
            Some((header, keyframe)) => Some(RecoveredMatch::load(&spec.rules, header, &keyframe)?),
            None => None,
        };
        for entry in entries {
            let RoomLogEntry::Changes(changes) = entry? else { return Err(RecoveryError::SecondCheckpoint) };
            if let Some(newer) = changes.state {
                state = newer;
            }
            notices.notices.extend(changes.notices);
            if let Some((through, bits)) = changes.frames
                && let Some(game) = &mut game
            {
                game.follow(through, &bits)?;
            }
        }
        if state.occupants.iter().any(|(player, ..)| player.seat.0 >= spec.rules.schema().seats()) {
            return Err(RecoveryError::ShapeChanged);
        }
        Ok(Self { id, term, spec, state, notices, game })
    }

    /// An estimate of the memory that the match in a log would take. It runs none of the game's code.
    pub fn memory_needed(entries: &[Vec<u8>]) -> u64 {
        let first = entries.first().and_then(|entry| RoomLogEntry::decode(entry).ok());
        let Some(RoomLogEntry::Checkpoint(checkpoint)) = first else { return 0 };
        checkpoint.play.map_or(0, |(_, keyframe)| STATE_OVERHEAD as u64 * state_size(&keyframe) as u64)
    }

    /// The room's key in the store.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The term under which its new owner writes.
    pub fn term(&self) -> u32 {
        self.term
    }

    /// Whether its game is played in turns.
    pub fn is_turn_based(&self) -> bool {
        self.spec.is_turn_based()
    }

    /// What the log calls the room, which leaves out a private room's code.
    pub fn log_name(&self) -> String {
        self.spec.log_name(self.id)
    }
}

fn read_spec(games: &Games, version: u32, checkpoint: &Checkpoint) -> Result<RoomSpec, RecoveryError> {
    let game = games.get(&checkpoint.game).map_err(RecoveryError::Rules)?;
    if !game.resumable_versions().contains(&version) {
        return Err(RecoveryError::RulesVersion {
            game: game.name(),
            saved: version,
            own: game.rules_version(),
        });
    }
    let rules = game.reconfigure(&checkpoint.config).map_err(RecoveryError::Rules)?;
    let mut sync = checkpoint.sync;
    // A game that has since been found to have secrets plays on without showing them.
    if sync == Some(SyncMode::Inputs) && rules.sync(sync).is_err() {
        sync = Some(SyncMode::Snapshots);
    }
    if rules.sync(sync).ok() != Some(sync) {
        return Err(RecoveryError::ShapeChanged);
    }
    Ok(RoomSpec {
        code: Name::trusted(&checkpoint.code),
        rules,
        sync,
        quick_match: checkpoint.quick_match,
        private: checkpoint.private,
        locked: checkpoint.locked,
    })
}

impl RecoveredMatch {
    fn load(rules: &Rules, header: Header, keyframe: &[u8]) -> Result<Self, KeyframeError> {
        let world = World::resume(rules, header.rules_version, keyframe)?;
        Ok(Self { header, blocks: vec![Block::keyframe(&world)], world })
    }

    fn follow(&mut self, through: Tick, bits: &[u8]) -> Result<(), RecoveryError> {
        let span = Span::read(through, &self.header.schema, &mut BitReader::new(bits));
        let mut span = span.map_err(RecoveryError::Unreadable)?;
        if span.after != self.world.tick() {
            return Err(RecoveryError::Gap { from: self.world.tick(), to: span.after });
        }
        // The rules may have been upgraded since, and then neither checksums nor inputs mean what they did.
        span.checksums.clear();
        let rules = self.world.rules().clone();
        if rules.schema().input() != self.header.schema.input() {
            for frame in &mut span.frames {
                frame.entries.retain(|entry| !matches!(entry, Entry::Input(..)));
            }
        }
        for tick in stepped_ticks(&rules, &span) {
            self.world.step(tick, span.entries(tick));
        }
        self.blocks.push(Block::Frames(span));
        Ok(())
    }
}
