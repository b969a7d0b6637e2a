//! One player's board: its own physics world, in metres from its bottom left corner.

use serde::{Deserialize, Serialize};
use tickwire_sim::rapier2d::prelude::{
    ColliderBuilder, RigidBody, RigidBodyBuilder, RigidBodyHandle, SharedShape, Vector,
};
use tickwire_sim::{EntityId, Physics, Reason, Rng, Seat, Seed, Tick};

use crate::config::{MAX_SEATS, TIERS};
use crate::{Config, Event, TICK_RATE, TOO_SOON};

const SUBSTEPS: u8 = 2;
const WALL: f32 = 10.0;
/// Two fruits this near count as touching: Rapier holds resting bodies up to this far apart.
const TOUCH: f32 = 0.02;
/// A fruit slower than this, in metres a second, has settled.
const SETTLED: f32 = 1.0;
/// Drops are moved by up to this much, so that fruits dropped at one x topple instead of forming a tower.
const NUDGE: f32 = 0.002;
/// A board that never settles still ends, which bounds what it can cost.
const MAX_FRUIT: usize = 300;
/// Against others, a fruit that is held for this long drops by itself.
const HOLD_SECONDS: f32 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Fruit {
    pub id: EntityId,
    pub tier: u8,
    pub body: RigidBodyHandle,
    /// Whether nothing but gravity acted on it during the last tick.
    pub falling: bool,
    /// The ticks that it has spent settled since it last rose above the drop line.
    ticks_over: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Board {
    pub seat: Seat,
    pub physics: Physics,
    /// In the order of their drops.
    pub fruits: Vec<Fruit>,
    sequence: Rng,
    pub drops: u32,
    /// The tiers of the current fruit and the next.
    pub coming: [u8; 2],
    pub next_drop: Tick,
    pub score: u32,
    pub lost: bool,
    pub frozen: bool,
}

/// The seat on whose board a fruit is.
pub(crate) fn seat_of_fruit(id: EntityId) -> Seat {
    Seat((id.0 % u32::from(MAX_SEATS)) as u16)
}

/// The tier of the drop with this number, counted from 1.
fn draw(sequence: &mut Rng, number: u32) -> u8 {
    let bag: &[u8] = match number {
        ..=2 => &[1],
        3..=5 => &[1, 2],
        6..=9 => &[1, 2, 3],
        10..=17 => &[1, 2, 2, 3, 3, 4, 4],
        _ => &[1, 2, 2, 3, 3, 4, 4, 5],
    };
    bag[sequence.below(bag.len() as u64) as usize]
}

impl Board {
    pub fn new(config: &Config, seat: Seat, seed: Seed) -> Self {
        let mut physics =
            Physics::new(Vector::new(0.0, -config.gravity), TICK_RATE.dt() / f32::from(SUBSTEPS));
        let inside = Vector::new(config.metres(config.width), config.lid()) / 2.0;
        for outward in [Vector::X, Vector::NEG_X, Vector::Y, Vector::NEG_Y] {
            let half = outward.abs() * WALL / 2.0 + outward.perp().abs() * (inside + WALL);
            let wall =
                ColliderBuilder::cuboid(half.x, half.y).translation(inside + outward * (inside + WALL / 2.0));
            physics.insert_collider(wall.friction(config.friction).restitution(config.restitution), None);
        }
        let mut sequence = Rng::new(seed);
        let coming = [1, 2].map(|number| draw(&mut sequence, number));
        Self {
            seat,
            physics,
            fruits: Vec::new(),
            sequence,
            drops: 0,
            coming,
            next_drop: Tick(0),
            score: 0,
            lost: false,
            frozen: false,
        }
    }

    pub fn body(&self, fruit: &Fruit) -> &RigidBody {
        &self.physics.bodies[fruit.body]
    }

    /// The tick at which the current fruit has been held for too long.
    pub fn hold_ends(&self, config: &Config) -> Tick {
        let held_before_it_may_drop =
            if self.drops == 0 { 0 } else { TICK_RATE.ticks_near(config.drop_seconds) };
        self.next_drop + TICK_RATE.ticks_near(HOLD_SECONDS).saturating_sub(held_before_it_may_drop)
    }

    pub fn drop_fruit(&mut self, config: &Config, tick: Tick, across: f32) -> Result<Event, Reason> {
        if tick < self.next_drop {
            return Err(TOO_SOON.because(format!("drops must be {} s apart", config.drop_seconds)));
        }
        self.next_drop = tick + TICK_RATE.ticks_near(config.drop_seconds);
        self.drops += 1;
        let tier = self.coming[0];
        self.coming = [self.coming[1], draw(&mut self.sequence, self.drops + 2)];

        // An id depends on nothing that another player does, so a rollback never renames a fruit.
        let id = EntityId(self.drops * u32::from(MAX_SEATS) + u32::from(self.seat.0));
        let (radius, width) = (config.radius(tier), config.metres(config.width));
        let x = (across * width).min(width - radius - NUDGE).max(radius + NUDGE)
            + self.sequence.between(-NUDGE, NUDGE);
        self.add_fruit(config, id, tier, Vector::new(x, config.line()));
        Ok(Event::Drop { seat: self.seat, fruit: id })
    }

    pub fn add_fruit(&mut self, config: &Config, id: EntityId, tier: u8, place: Vector) -> RigidBodyHandle {
        let body = RigidBodyBuilder::dynamic().translation(place).angular_damping(config.spin_damping);
        let collider = ColliderBuilder::ball(config.radius(tier))
            .density(config.density)
            .friction(config.friction)
            .restitution(config.restitution);
        let body = self.physics.spawn(id, body, collider);
        self.fruits.push(Fruit { id, tier, body, falling: false, ticks_over: 0 });
        body
    }

    pub fn step(&mut self, config: &Config, events: &mut Vec<Event>) {
        let before: Vec<_> =
            self.fruits.iter().map(|fruit| (fruit.id, self.body(fruit).linvel().y)).collect();
        for _ in 0..SUBSTEPS {
            self.physics.step();
            self.merge(config, events);
        }
        let (mut before, free_fall) = (before.into_iter(), -config.gravity * TICK_RATE.dt());
        for fruit in &mut self.fruits {
            let body = &self.physics.bodies[fruit.body];
            let gained =
                before.find(|(id, _)| *id == fruit.id).map_or(0.0, |(_, speed)| body.linvel().y - speed);
            fruit.falling = gained < free_fall / 2.0;
            let is_over = body.translation().y + config.radius(fruit.tier) > config.line();
            let has_settled = !fruit.falling && body.linvel().length_squared() < SETTLED * SETTLED;
            fruit.ticks_over = if is_over { fruit.ticks_over + u32::from(has_settled) } else { 0 };
        }
        let limit = TICK_RATE.ticks_near(config.overflow_seconds);
        if self.fruits.len() > MAX_FRUIT
            || self.fruits.iter().any(|fruit| u64::from(fruit.ticks_over) >= limit)
        {
            self.lose(events);
        }
    }

    /// Merges the touching pairs from the floor up, with ties going to the earlier drop.
    fn merge(&mut self, config: &Config, events: &mut Vec<Event>) {
        if self.physics.active_bodies().next().is_none() {
            return;
        }
        let mut order: Vec<_> = self
            .fruits
            .iter()
            .enumerate()
            .map(|(index, fruit)| (fruit.tier, self.body(fruit).translation(), index))
            .collect();
        order.sort_unstable_by(|a, b| a.1.y.total_cmp(&b.1.y).then(a.2.cmp(&b.2)));
        let mut gone = Vec::new();
        for at in 0..order.len() {
            let (tier, place, lower) = order[at];
            if tier == TIERS || gone.contains(&lower) {
                continue;
            }
            let reach = 2.0 * config.radius(tier) + TOUCH;
            let mut above = order[at + 1..].iter().take_while(|(_, other, _)| other.y - place.y <= reach);
            let touches = |(other_tier, other, index): &&(u8, Vector, usize)| {
                *other_tier == tier && other.distance_squared(place) <= reach * reach && !gone.contains(index)
            };
            let Some(&(_, _, upper)) = above.find(touches) else { continue };
            gone.push(upper);
            self.physics.remove_body(self.fruits[upper].body);
            self.grow(config, lower);
            events.push(Event::Merge {
                seat: self.seat,
                fruit: self.fruits[lower].id,
                gone: self.fruits[upper].id,
                tier: tier + 1,
            });
        }
        if !gone.is_empty() {
            self.fruits.retain(|fruit| self.physics.bodies.contains(fruit.body));
            // Whatever rested on the two, however indirectly, must now fall or make way.
            self.physics.wake_up_all(true);
        }
    }

    fn grow(&mut self, config: &Config, index: usize) {
        let fruit = &mut self.fruits[index];
        fruit.tier += 1;
        self.score += u32::from(fruit.tier) * u32::from(fruit.tier + 1) / 2;
        let (radius, body) = (config.radius(fruit.tier), &mut self.physics.bodies[fruit.body]);
        let far_corner = Vector::new(config.metres(config.width), config.lid()) - radius;
        body.set_translation(body.translation().min(far_corner).max(Vector::splat(radius)), true);
        let collider = body.colliders()[0];
        self.physics.colliders[collider].set_shape(SharedShape::ball(radius));
    }

    pub fn lose(&mut self, events: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.lost, true) {
            self.freeze();
            events.push(Event::Lost { seat: self.seat });
        }
    }

    /// The board is not stepped again, so it must not look as if anything still moved.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }
}
