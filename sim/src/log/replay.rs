//! Re-simulates a log and checks it against its checksums.

use tickwire_proto::Tick;
use tickwire_proto::frame::Span;

use super::block::{Block, Ending};
use super::error::ReplayError;
use crate::report::StepReport;
use crate::rules::Rules;
use crate::world::World;

/// The ticks of a span on which a game steps: all of them, or in a turn-based game those with a frame.
pub fn stepped_ticks<'a>(rules: &Rules, span: &'a Span) -> Box<dyn Iterator<Item = Tick> + 'a> {
    if rules.is_turn_based() {
        Box::new(span.frames.iter().map(|frame| frame.tick))
    } else {
        Box::new((span.after.0 + 1..=span.through.0).map(Tick))
    }
}

/// A world that follows a log. Give it the blocks in order: the first keyframe starts it, and each later
/// keyframe, checksum and result is compared with its own.
#[derive(Debug)]
pub struct Replay {
    rules: Rules,
    world: Option<World>,
    /// The last tick at which the state was known to be the recorded one.
    agreed: Tick,
    checksums_checked: u64,
}

impl Replay {
    /// A replay that waits for its first keyframe.
    pub fn new(rules: &Rules) -> Self {
        Self { rules: rules.clone(), world: None, agreed: Tick(0), checksums_checked: 0 }
    }

    /// The state so far; `None` before the first keyframe.
    pub fn world(&self) -> Option<&World> {
        self.world.as_ref()
    }

    /// How many recorded checksums have been compared.
    pub fn checksums_checked(&self) -> u64 {
        self.checksums_checked
    }

    /// Plays the next block, and calls `stepped` after each step.
    pub fn play(
        &mut self,
        block: &Block,
        stepped: impl FnMut(&World, &StepReport),
    ) -> Result<(), ReplayError> {
        match block {
            Block::Keyframe(tick, keyframe) => self.play_keyframe(*tick, keyframe),
            Block::Frames(span) => self.play_span(span, stepped),
            Block::End(Ending::Result(recorded)) => {
                let replayed = self.world().and_then(World::result);
                if replayed == Some(recorded) { Ok(()) } else { Err(ReplayError::Result) }
            }
            Block::End(_) | Block::Track(..) | Block::ViewDelta(..) => Ok(()),
        }
    }

    fn play_keyframe(&mut self, tick: Tick, keyframe: &[u8]) -> Result<(), ReplayError> {
        let Some(world) = &self.world else {
            self.world = Some(World::load(&self.rules, keyframe)?);
            self.agreed = tick;
            return Ok(());
        };
        match world.diff_keyframe(keyframe)?.into_iter().next() {
            Some(difference) => Err(ReplayError::State { tick, difference: Box::new(difference) }),
            None => Ok(()),
        }
    }

    fn play_span(
        &mut self,
        span: &Span,
        mut stepped: impl FnMut(&World, &StepReport),
    ) -> Result<(), ReplayError> {
        let reached = self.world().map(World::tick);
        let world = match &mut self.world {
            Some(world) if reached == Some(span.after) => world,
            _ => return Err(ReplayError::Gap { reached, found: span.after + 1 }),
        };
        for tick in stepped_ticks(&self.rules, span) {
            let report = world.step(tick, span.entries(tick));
            stepped(world, &report);
            let Some(recorded) = span.checksum(tick) else { continue };
            let replayed = world.checksum();
            if replayed != recorded {
                return Err(ReplayError::Checksum { tick, agreed: self.agreed, recorded, replayed });
            }
            self.agreed = tick;
            self.checksums_checked += 1;
        }
        Ok(())
    }
}
