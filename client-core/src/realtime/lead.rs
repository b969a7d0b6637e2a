//! Draws one entity part of the way from its interpolated state to its predicted one.

use tickwire_proto::snapshot::Gap;
use tickwire_sim::Entity;

/// The most speed, in metres a second, that a change of lead adds to an entity's own.
const MAX_DRIFT: f32 = 2.7;
/// However little an entity moves, its lead takes this long to go from 0 to 1.
const MIN_FADE_SECONDS: f32 = 0.1;
/// Above this lead an entity is more at the player's time than not.
pub(super) const MOSTLY_AHEAD: f32 = 0.5;

/// Another's entity that is not wholly interpolated.
#[derive(Default)]
pub(super) struct Blend {
    pub lead: f32,
    /// By field, the predicted value less the interpolated one. It stays when the entity leaves the set.
    gaps: Vec<Gap>,
    /// Between its two positions.
    distance: f32,
    /// Its interpolated position on the last frame, and where it was drawn.
    last: Option<LastFrame>,
    /// Whether it was drawn short of where its lead would have it.
    pub is_held_back: bool,
}

#[derive(Clone, Copy)]
struct LastFrame {
    interpolated: [f32; 3],
    drawn: [f32; 3],
}

fn length([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}

fn way(from: [f32; 3], to: [f32; 3]) -> [f32; 3] {
    std::array::from_fn(|axis| to[axis] - from[axis])
}

/// `None` for a kind without a position and a velocity.
pub(super) fn speed(entity: &Entity) -> Option<f32> {
    let kind = entity.kind();
    let has_motion = kind.axes().iter().chain(&["vx"]).all(|name| kind.field(name).is_some());
    has_motion.then(|| length(["vx", "vy", "vz"].map(|field| entity.number(field))))
}

impl Blend {
    pub fn wholly_ahead() -> Self {
        Self { lead: 1.0, ..Self::default() }
    }

    pub fn measure(&mut self, interpolated: &Entity, predicted: &Entity) {
        self.distance = interpolated.distance_to(predicted);
        self.gaps.clear();
        let values = interpolated.values().iter().zip(predicted.values());
        for (field, (from, to)) in predicted.kind().fields().iter().zip(values) {
            self.gaps.push(Gap::between(from, to, field.is_angle()).unwrap_or_default());
        }
    }

    /// Whether its two positions are beyond its snap distance, and farther apart than it goes in a second.
    pub fn is_teleport(&self, entity: &Entity) -> bool {
        self.distance > entity.kind().snap_distance().max(speed(entity).unwrap_or(0.0))
    }

    pub fn move_towards(&mut self, wanted: f32, seconds: f32) {
        let most = seconds / MIN_FADE_SECONDS.max(self.distance / MAX_DRIFT);
        self.lead = if (wanted - self.lead).abs() <= most {
            wanted
        } else {
            self.lead + most.copysign(wanted - self.lead)
        };
    }

    /// Keeps the entity from going much faster than it moves. A correction would otherwise add to the drift of its
    /// lead. Once it is wholly ahead it may touch the player, and there being right matters more.
    pub fn limit_step(&mut self, entity: &mut Entity, interpolated: [f32; 3], own_speed: f32, seconds: f32) {
        let was_held_back = std::mem::take(&mut self.is_held_back);
        if let Some(last) = self.last {
            let own_way = length(way(last.interpolated, interpolated)).max(own_speed * seconds);
            let most = own_way + MAX_DRIFT * seconds;
            let step = way(last.drawn, entity.position_3d());
            if length(step) > most
                && length(step) < entity.kind().snap_distance()
                && (was_held_back || self.lead < 1.0)
            {
                let share = most / length(step);
                for (axis, name) in entity.kind().axes().iter().enumerate() {
                    entity.set(name, last.drawn[axis] + share * step[axis]);
                }
                self.is_held_back = true;
            }
        }
        self.last = Some(LastFrame { interpolated, drawn: entity.position_3d() });
    }

    pub fn apply(&self, entity: &mut Entity, predicted: Option<&Entity>) {
        for (index, gap) in self.gaps.iter().enumerate().take(entity.values().len()) {
            let is_angle = entity.kind().fields()[index].is_angle();
            let value = &mut entity.values_mut()[index];
            if !value.numbers().is_empty() {
                gap.times(self.lead).add_to(value, is_angle);
            } else if let Some(predicted) = predicted.filter(|_| self.lead > MOSTLY_AHEAD) {
                value.clone_from(&predicted.values()[index]);
            }
        }
    }
}
