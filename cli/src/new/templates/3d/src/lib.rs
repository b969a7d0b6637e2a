//! Players race for a coin, and push crates into each other's way. Lengths are in metres, and y is up.
//!
//! The server runs these rules, and each client runs them too, to predict.

use serde::{Deserialize, Serialize};
use tickwire_sim::Games;
use tickwire_sim::three_d::prelude::*;

// Change one of these while `tickwire dev` runs, and the match goes on with it.
const TOP_SPEED: f32 = 6.0;
const ACCELERATION: f32 = 30.0;
const JUMP_SPEED: f32 = 7.0;
const COINS_TO_WIN: u8 = 20;

const SEATS: u16 = 8;
/// From the middle of the field to its corner.
const FIELD: Vector = Vector::new(12.0, 0.0, 7.0);

/// What a player holds. Whatever a client sends, the game sees only values in these ranges.
#[derive(Clone, Default, Input)]
pub struct Controls {
    #[field(-1.0..=1.0, step = 0.05)]
    x: f32,
    #[field(-1.0..=1.0, step = 0.05)]
    z: f32,
    #[field]
    jump: bool,
}

/// A kind of entity. Clients get its body's motion, and each `#[field]`.
#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 20.0, speed = 60.0, upright))]
pub struct Player {
    #[field(0..=100)]
    coins: u8,
}

impl Body for Player {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let body = RigidBodyBuilder::dynamic().lock_rotations();
        (body, ColliderBuilder::ball(0.5).density(6.0).friction(0.0))
    }
}

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 20.0, speed = 60.0))]
pub struct Crate;

impl Body for Crate {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let shape = ColliderBuilder::cuboid(0.5, 0.5, 0.5);
        (RigidBodyBuilder::dynamic(), shape)
    }
}

/// It has no body, and there is only one.
#[derive(Clone, Serialize, Deserialize, Replicate)]
pub struct Coin {
    #[field(-20.0..=20.0, step = 0.01)]
    x: f32,
    #[field(-20.0..=20.0, step = 0.01)]
    y: f32,
    #[field(-20.0..=20.0, step = 0.01)]
    z: f32,
}

/// The whole state of a match.
#[derive(Clone, Serialize, Deserialize, State)]
pub struct CoinChase {
    physics: Physics,
    players: Table<Player>,
    crates: Table<Crate>,
    coin: Global<Coin>,
    /// No client learns where the next coin will be.
    #[server]
    rng: Rng,
}

impl Game for CoinChase {
    const NAME: &'static str = "my-game";

    type Config = ();
    type Input = Controls;
    type Command = ();
    type Event = ();

    fn setup(config: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(SEATS, []).with_state::<Self>(config))
    }

    fn new(_: &(), seed: Seed) -> Self {
        let mut physics = Physics::predicted(Vector::new(0.0, -20.0, 0.0), 1.0 / 60.0);
        let floor = ColliderBuilder::cuboid(FIELD.x, 0.5, FIELD.z);
        physics.insert_collider(floor.translation(-0.5 * Vector::Y), None);
        for side in [Vector::X, Vector::NEG_X, Vector::Z, Vector::NEG_Z] {
            let half = side.cross(Vector::Y).abs() * FIELD + 0.5;
            let wall = ColliderBuilder::cuboid(half.x, 4.0, half.z);
            physics.insert_collider(wall.translation(side * (FIELD + 0.5)), None);
        }
        let mut crates = Table::new();
        for x in [-6.0, -3.0, 0.0, 3.0, 6.0] {
            crates.spawn(&mut physics, None, Vector::new(x, 0.5, 0.0), Crate);
        }
        Self {
            coin: Global::new(
                &mut physics,
                Coin {
                    x: 0.0,
                    y: 0.5,
                    z: -4.0,
                },
            ),
            physics,
            players: Table::new(),
            crates,
            rng: Rng::new(seed),
        }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for (seat, newcomer) in frame.seat_changes() {
            self.players
                .retain(&mut self.physics, |player, _| player.owner() != Some(seat));
            if newcomer.is_some() {
                let start = Vector::new(2.0 * f32::from(seat.0) - 7.0, 0.5, 4.0);
                self.players
                    .spawn(&mut self.physics, seat, start, Player { coins: 0 });
            }
        }
        for player in self.players.iter() {
            let Some(seat) = player.owner() else { continue };
            let Controls { x, z, jump } = frame.input(seat);
            let body = &mut self.physics.bodies[player.body()];
            let wanted = TOP_SPEED * Vector::new(x, 0.0, z).clamp_length_max(1.0);
            let change = wanted - body.linvel().with_y(0.0);
            let mut velocity = body.linvel() + change.clamp_length_max(ACCELERATION * frame.dt());
            if jump && body.translation().y < 0.52 {
                velocity.y = JUMP_SPEED;
            }
            body.set_linvel(velocity, true);
        }

        self.physics.step();

        // A client cannot know who got there first, so it leaves this to the server.
        if !frame.is_predicting() {
            self.pick_up_coin(out);
        }
    }

    /// It plays in the tests, in load tests, and as a computer player.
    fn bot(bot: &mut Bot<'_, Self>) {
        if !bot.rng.chance(0.05) {
            return;
        }
        let (seat, sight) = (Some(bot.seat), bot.sees());
        let own = sight.all::<Player>().find(|player| player.owner == seat);
        if let Some((own, coin)) = own.zip(sight.all::<Coin>().next()) {
            let way = (Vector::new(coin.x, coin.y, coin.z) - own.position).normalize_or_zero();
            bot.input = Controls {
                x: 0.4 * way.x,
                z: 0.4 * way.z,
                jump: bot.rng.chance(0.1),
            };
        }
    }
}

impl CoinChase {
    fn pick_up_coin(&mut self, out: &mut Outcome<'_, Self>) {
        for player in self.players.iter_mut() {
            let place = self.physics.bodies[player.body()].translation();
            if place.distance(Vector::new(self.coin.x, self.coin.y, self.coin.z)) > 0.8 {
                continue;
            }
            self.coin.x = self.rng.between(1.0 - FIELD.x, FIELD.x - 1.0);
            self.coin.z = self.rng.between(1.0 - FIELD.z, FIELD.z - 1.0);
            player.coins += 1;
            if player.coins >= COINS_TO_WIN {
                out.finish(player.owner(), "coins");
            }
        }
    }
}

/// What the server runs.
pub fn games() -> Games {
    Games::new().with::<CoinChase>()
}

// Built to wasm, this crate is a browser's client with these rules in it.
tickwire_web::export_games!(CoinChase);
