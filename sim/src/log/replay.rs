//! Re-simulates a log and checks it against its checksums.

use tickwire_proto::frame::Span;

use super::{Block, Ending, FileError};
use crate::{Difference, KeyframeError, Report, Rules, Tick, World};

/// Why a log does not replay.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// This build does not have the log's rules.
    #[error("{0}")]
    Rules(String),
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// A keyframe cannot be loaded.
    #[error(transparent)]
    Keyframe(#[from] KeyframeError),
    /// A block does not follow from the one before.
    #[error("the log has a gap: a block for tick {found} follows {}", .reached.map_or("no keyframe".to_owned(), |tick| format!("tick {tick}")))]
    Gap {
        /// How far the replay had come.
        reached: Option<Tick>,
        /// Where the block begins.
        found: Tick,
    },
    /// The replay reached another state than the one recorded.
    #[error(
        "tick {tick} replays with checksum {replayed:016x}, but {recorded:016x} was recorded; the last tick that agreed is {agreed}"
    )]
    Checksum {
        /// The first checked tick that differs.
        tick: Tick,
        /// The last checked tick that agreed.
        agreed: Tick,
        /// The log's checksum.
        recorded: u64,
        /// The replay's checksum.
        replayed: u64,
    },
    /// The replay differs from a recorded keyframe.
    #[error("tick {tick} replays differently from its keyframe: {difference}")]
    State {
        /// The keyframe's tick.
        tick: Tick,
        /// The first value that differs; the replay's is on the left.
        difference: Box<Difference>,
    },
    /// The log ends with another result than its frames lead to.
    #[error("the recorded result is not the one that the match replays to")]
    Result,
}

/// The ticks of a span on which a game steps.
pub fn stepped_ticks<'a>(rules: &Rules, span: &'a Span) -> Box<dyn Iterator<Item = Tick> + 'a> {
    match rules.is_turn_based() {
        true => Box::new(span.frames.iter().map(|frame| frame.tick)),
        false => Box::new((span.after.0 + 1..=span.through.0).map(Tick)),
    }
}

/// A world that follows a log.
#[derive(Debug)]
pub struct Replay {
    rules: Rules,
    world: Option<World>,
    agreed: Tick,
    checked: u64,
}

impl Replay {
    /// A replay that waits for its first keyframe.
    pub fn new(rules: &Rules) -> Self {
        Self { rules: rules.clone(), world: None, agreed: Tick(0), checked: 0 }
    }

    /// The state so far.
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// How many recorded checksums have been compared.
    pub fn checksums_checked(&self) -> u64 {
        self.checked
    }

    /// Plays the next block, and calls `stepped` after each step.
    pub fn play(&mut self, block: &Block, stepped: impl FnMut(&World, &Report)) -> Result<(), ReplayError> {
        match (block, &mut self.world) {
            (Block::Keyframe(tick, keyframe), None) => {
                self.world = Some(World::load(&self.rules, keyframe)?);
                self.agreed = *tick;
                Ok(())
            }
            (Block::Keyframe(tick, keyframe), Some(world)) => {
                match world.diff_keyframe(keyframe)?.into_iter().next() {
                    Some(difference) => {
                        Err(ReplayError::State { tick: *tick, difference: Box::new(difference) })
                    }
                    None => Ok(()),
                }
            }
            (Block::Frames(span), _) => self.play_span(span, stepped),
            (Block::End(Ending::Result(recorded)), world)
                if world.as_ref().and_then(World::result) != Some(recorded) =>
            {
                Err(ReplayError::Result)
            }
            _ => Ok(()),
        }
    }

    fn play_span(
        &mut self,
        span: &Span,
        mut stepped: impl FnMut(&World, &Report),
    ) -> Result<(), ReplayError> {
        let reached = self.world.as_ref().map(World::tick);
        let Some(world) = self.world.as_mut().filter(|world| world.tick() == span.after) else {
            return Err(ReplayError::Gap { reached, found: span.after + 1 });
        };
        for tick in stepped_ticks(&self.rules, span) {
            let report = world.step(tick, span.entries(tick));
            stepped(world, &report);
            if let Some(recorded) = span.checksum(tick) {
                let replayed = world.checksum();
                if replayed != recorded {
                    return Err(ReplayError::Checksum { tick, agreed: self.agreed, recorded, replayed });
                }
                (self.agreed, self.checked) = (tick, self.checked + 1);
            }
        }
        Ok(())
    }
}
