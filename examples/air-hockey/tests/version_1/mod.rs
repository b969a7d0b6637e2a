//! Air hockey for two, with a triangle that spins on the centre spot. Five goals win.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;

/// Where a player wants the mallet, in metres: `x` forward from the own goal, and `y` across.
#[derive(Clone, Default)]
pub struct Aim(pub Vector);

impl Input for Aim {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.number("forward", &mut self.0.x, 0.0..=8.0, 0.05);
        fields.number("across", &mut self.0.y, -4.0..=4.0, 0.05);
    }
}

fn steer(seat: Seat, from: Vector, aim: &Aim) -> Vector {
    let x = if seat == Seat(0) { aim.0.x - 9.0 } else { 9.0 - aim.0.x };
    ((Vector::new(x, aim.0.y) - from) * 20.0).clamp_length_max(20.0)
}

/// A match on a table of 20 by 10 metres. Seat 0 defends the left goal.
#[derive(Clone, Serialize, Deserialize)]
pub struct AirHockey {
    physics: Physics,
    mallets: [RigidBodyHandle; 2],
    puck: RigidBodyHandle,
    spinner: RigidBodyHandle,
    goals: [u8; 2],
}

impl Game for AirHockey {
    const NAME: &'static str = "air-hockey";
    type Config = ();
    type Input = Aim;
    type Command = ();
    type Event = ();

    fn setup(_: &()) -> Result<Setup, String> {
        let [mallet, puck, spinner] = ["mallet", "puck", "spinner"].map(|kind| Kind::body(kind, 12.0, 60.0));
        let mallet = mallet.group([Field::integer("goals", 0..=5)]).predicted();
        Ok(Setup::real_time(2, [mallet, puck, spinner]).players_to_start(2))
    }

    fn new(_: &(), _: Seed) -> Self {
        let mut physics = Physics::new(Vector::ZERO, 1.0 / 60.0);
        let (wall, mallet) = (ColliderBuilder::cuboid(10.0, 2.0), ColliderBuilder::ball(0.8).density(20.0));
        for centre in [[0.0, 7.0], [0.0, -7.0], [20.0, 4.0], [20.0, -4.0], [-20.0, 4.0], [-20.0, -4.0]] {
            physics.insert_collider(wall.clone().translation(centre.into()).restitution(1.0), None);
        }
        let at = |x| RigidBodyBuilder::dynamic().translation(Vector::new(x, 0.0));
        let mallets = [(0, -9.0), (1, 9.0)].map(|(id, x)| physics.spawn(EntityId(id), at(x), mallet.clone()));
        let puck = physics.spawn(EntityId(2), at(-5.0), ColliderBuilder::ball(0.5).restitution(0.9));
        let triangle = ColliderBuilder::triangle(Vector::X, [-0.5, 0.87].into(), [-0.5, -0.87].into());
        let spinner = physics.spawn(EntityId(3), at(0.0).angvel(2.0), triangle);
        let table = physics.insert_body(RigidBodyBuilder::fixed());
        physics.insert_impulse_joint(table, spinner, RevoluteJointBuilder::new());
        Self { physics, mallets, puck, spinner, goals: [0, 0] }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for seat in [Seat(0), Seat(1)] {
            let mallet = &mut self.physics.bodies[self.mallets[seat.index()]];
            mallet.set_linvel(steer(seat, mallet.translation(), &frame.input(seat)), true);
        }
        self.physics.step();
        let puck = &mut self.physics.bodies[self.puck];
        if puck.translation().x.abs() > 10.5 {
            let (scorer, serve) = if puck.translation().x > 0.0 { (Seat(0), 5.0) } else { (Seat(1), -5.0) };
            puck.set_translation(Vector::new(serve, 0.0), true);
            puck.set_linvel(Vector::ZERO, true);
            self.goals[scorer.index()] += 1;
            if self.goals.contains(&5) {
                out.finish([scorer], "five_goals");
            }
        }
    }

    fn publish(&self, entities: &mut Entities) {
        for ((seat, mallet), goals) in (0..).zip(self.mallets).zip(self.goals) {
            self.physics.publish(entities, "mallet", mallet).owned_by(Seat(seat)).with(goals);
        }
        self.physics.publish(entities, "puck", self.puck);
        self.physics.publish(entities, "spinner", self.spinner);
    }

    fn predict(&self, own: &mut Entities, seat: Seat, _: Tick, aim: &Aim) {
        for mallet in own.iter_mut() {
            let velocity = steer(seat, mallet.position().into(), aim);
            mallet.set("vx", velocity.x).set("vy", velocity.y);
        }
        own.coast();
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        if bot.rng.chance(0.05) {
            bot.input = Aim(Vector::new(bot.rng.between(0.0, 8.0), bot.rng.between(-4.0, 4.0)));
        }
    }
}
