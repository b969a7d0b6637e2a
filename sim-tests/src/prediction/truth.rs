//! The server's state on every tick, replayed from what it records.

use std::collections::{BTreeSet, VecDeque};

use tickwire_host::Record;
use tickwire_proto::snapshot::blend;
use tickwire_sim::log::Replay;
use tickwire_sim::{Code, Entities, Entity, EntityId, Level, Reason, Rules, Seed, Tick, World};

/// No picture waits longer than this for its truth.
const KEPT_SECONDS: usize = 4;
/// This often a second, copies of the world are stepped without the state that clients lack, and for as long.
const PROBES_PER_SECOND: u16 = 4;

/// The entities of the last few seconds, as the server had them.
pub struct Truth {
    rules: Rules,
    replay: Replay,
    level: Option<Level>,
    /// One for each tick, each by id.
    ticks: VecDeque<(Tick, Entities)>,
    unsent: BTreeSet<String>,
}

impl Truth {
    pub(super) fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            replay: Replay::new(rules),
            level: None,
            ticks: VecDeque::new(),
            unsent: BTreeSet::new(),
        }
    }

    pub(super) fn follow(&mut self, records: Vec<Record>) -> Result<(), Reason> {
        let tick_rate = self.rules.schema().tick_rate().0;
        let probe_ticks = u64::from(tick_rate.div_ceil(PROBES_PER_SECOND));
        for record in records {
            match record {
                Record::Begin(_, header) => {
                    self.replay = Replay::new(&self.rules);
                    self.level = Level::new(&self.rules, Seed::with_level(header.seed.level_number()));
                }
                Record::Block(_, block) => {
                    let played = self.replay.play(&block, |world, _| {
                        let mut entities = world.entities();
                        entities.sort_unstable_by_key(Entity::id);
                        self.ticks.push_back((world.tick(), entities));
                        if let Some(level) = &self.level
                            && world.tick().0.is_multiple_of(probe_ticks)
                        {
                            probe(level, world, probe_ticks, &mut self.unsent);
                        }
                    });
                    played.map_err(|error| {
                        Code::GAME_FAULT.because(format!("the match does not replay: {error}"))
                    })?;
                }
                _ => {}
            }
        }
        let excess = self.ticks.len().saturating_sub(KEPT_SECONDS * usize::from(tick_rate));
        self.ticks.drain(..excess);
        Ok(())
    }

    pub(super) fn has_reached(&self, time: f64) -> bool {
        self.ticks.back().is_some_and(|(tick, _)| tick.0 as f64 > time)
    }

    pub(super) fn unsent_state(&self) -> Vec<String> {
        self.unsent.iter().cloned().collect()
    }

    /// The newest state.
    pub fn world(&self) -> Option<&World> {
        self.replay.world()
    }

    fn on_tick(&self, tick: u64, id: EntityId) -> Option<&Entity> {
        let (_, entities) = &self.ticks[self.ticks.binary_search_by_key(&tick, |(tick, _)| tick.0).ok()?];
        Some(&entities[entities.binary_search_by_key(&id, Entity::id).ok()?])
    }

    /// An entity at a time in ticks. `None` unless it is there on the ticks before and after, with no teleport between.
    pub fn at(&self, time: f64, id: EntityId) -> Option<Entity> {
        let from = self.on_tick(time as u64, id)?;
        let mut entity = self.on_tick(time as u64 + 1, id)?.clone();
        if from.distance_to(&entity) > from.kind().snap_distance() {
            return None;
        }
        for ((value, old), field) in
            entity.values_mut().iter_mut().zip(from.values()).zip(from.kind().fields())
        {
            if let Some(blended) = blend(old, value, time.fract() as f32, field.is_angle()) {
                *value = blended;
            }
        }
        Some(entity)
    }
}

/// Adds the names of the unsent parts of the state without which the next ticks end otherwise.
fn probe(level: &Level, world: &World, ticks: u64, unsent: &mut BTreeSet<String>) {
    let outcome = |mut world: World| {
        for _ in 0..ticks {
            world.step(world.tick() + 1, &[]);
        }
        world.entities()
    };
    let mut copies = level.with_unsent_forgotten(world);
    copies.retain(|(name, _)| !unsent.contains(name));
    if copies.is_empty() {
        return;
    }
    let truth = outcome(world.clone());
    for (name, copy) in copies {
        if outcome(copy)[..] != truth[..] {
            unsent.insert(name);
        }
    }
}
