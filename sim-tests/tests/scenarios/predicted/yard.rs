//! A top-down game with a little of all that a client can predict.

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim_tests::{Link, Scenario};

pub const RADIUS: f32 = 0.5;
pub const SPEED: f32 = 5.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    /// Between one seat's start and the next, along x.
    pub spacing: f32,
    /// Whether a wall stands just before the third seat's start, and hides what is behind it.
    pub wall: bool,
    /// Whether a disc goes up and down between the first two seats.
    pub cover: bool,
    /// Mistakes that a game can make.
    pub level_from_secret: bool,
    pub secret_wind: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { spacing: 15.0, wall: false, cover: false, level_from_secret: false, secret_wind: false }
    }
}

#[derive(Clone, Default, Input)]
pub struct Stick {
    #[field(-1..=1)]
    pub x: i8,
    #[field(-1..=1)]
    pub y: i8,
    #[field(angle = 16)]
    pub aim: f32,
    #[field(owner)]
    pub fire: bool,
    /// Spends ammunition, and does nothing else.
    #[field(owner)]
    pub waste: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    Throw,
    /// Ties the runner to a new weight.
    Tow,
    Resign,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Happening {
    Thrown(EntityId),
    Shot {
        hit: Option<EntityId>,
    },
    /// Emitted only in a prediction.
    Mirage,
}

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 500.0, speed = 30.0, upright))]
pub struct Runner {
    #[field(angle = 16)]
    pub aim: f32,
    #[field(0..=250, owner)]
    pub ammo: u8,
    #[predict(owner)]
    next_shot: Tick,
    #[server]
    steps: u32,
}

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 500.0, speed = 30.0))]
pub struct Disc {
    #[predict]
    is_cover: bool,
}

impl Body for Runner {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (RigidBodyBuilder::dynamic().lock_rotations(), ColliderBuilder::ball(RADIUS))
    }
}

impl Body for Disc {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        let body = if self.is_cover {
            RigidBodyBuilder::kinematic_velocity_based()
        } else {
            RigidBodyBuilder::dynamic()
        };
        (body.linear_damping(0.5), ColliderBuilder::ball(RADIUS))
    }
}

#[derive(Clone, Serialize, Deserialize, State)]
pub struct Yard {
    physics: Physics,
    runners: Table<Runner>,
    discs: Table<Disc>,
    #[level]
    config: Config,
    #[server]
    wind: f32,
}

/// At 150 ms RTT, 10 ms jitter and 2% loss.
pub fn yard(clients: usize) -> Scenario {
    Scenario::new::<Yard>().clients(clients).link(Link::rtt_ms(150).jitter_ms(10).loss(0.02))
}

impl Game for Yard {
    const NAME: &'static str = "yard";
    type Config = Config;
    type Input = Stick;
    type Command = Order;
    type Event = Happening;

    fn setup(config: &Config) -> Result<Setup, String> {
        Ok(Setup::real_time(3, []).with_state::<Self>(config).visible_by(Self::sees))
    }

    fn new(config: &Config, seed: Seed) -> Self {
        let mut physics = Physics::predicted(Vector::ZERO, 1.0 / 60.0);
        let mut level = Rng::new(if config.level_from_secret { seed } else { seed.level() });
        let far_off = Vector::new(level.between(-300.0, -200.0), 0.0);
        physics.insert_collider(ColliderBuilder::ball(1.0).translation(far_off), None);
        if config.wall {
            let place = Vector::new(1.5 * config.spacing, 0.0);
            physics.insert_collider(ColliderBuilder::cuboid(0.2, 400.0).translation(place), None);
        }
        let mut discs = Table::new();
        if config.cover {
            discs.spawn(&mut physics, None, Vector::new(0.7 * config.spacing, -2.0), Disc { is_cover: true });
        }
        let wind = if config.secret_wind { Rng::new(seed).between(1.0, 3.0) } else { 0.0 };
        Self { physics, runners: Table::new(), discs, config: config.clone(), wind }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for (seat, _) in frame.seat_changes() {
            let place = Vector::new(self.config.spacing * f32::from(seat.0), 0.0);
            let runner = Runner { aim: 0.0, ammo: 250, next_shot: Tick(0), steps: 0 };
            self.runners.spawn(&mut self.physics, seat, place, runner);
        }
        for issued in frame.commands() {
            self.obey(issued.seat.unwrap(), &issued.command, frame, out);
        }
        for runner in self.runners.iter_mut() {
            let stick = frame.input(runner.owner().unwrap());
            let velocity = SPEED * Vector::new(stick.x.into(), stick.y.into()) + self.wind * Vector::Y;
            self.physics.bodies[runner.body()].set_linvel(velocity, true);
            runner.aim = stick.aim;
            runner.ammo = runner.ammo.saturating_sub(stick.waste.into());
            runner.steps += 1;
        }
        for cover in self.discs.iter().filter(|disc| disc.is_cover) {
            let way = if frame.tick().0 % 120 < 60 { Vector::Y } else { Vector::NEG_Y };
            self.physics.bodies[cover.body()].set_linvel(4.0 * way, true);
        }
        self.physics.step();
        self.shoot(frame, out);
    }

    /// It walks towards whoever else it sees.
    fn bot(bot: &mut Bot<'_, Self>) {
        let others: Vec<_> =
            bot.sees().all::<Runner>().filter(|runner| runner.owner != Some(bot.seat)).collect();
        assert!(others.iter().all(|other| other.ammo.is_none()), "a bot sees another's ammunition");
        bot.input.y = (!others.is_empty()).into();
    }
}

impl Yard {
    fn sees(&self, viewer: Option<Seat>, entity: EntityId) -> bool {
        let Some(target) = self.runners.get(entity) else { return true };
        let Some(eye) = self.runners.owned_by(viewer.unwrap_or(Seat(0))) else { return false };
        let [eye, target] = [eye, target].map(|runner| self.physics.bodies[runner.body()].translation());
        self.physics.line_of_sight(eye, target, 3.0)
    }

    fn obey(&mut self, seat: Seat, order: &Order, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        let runner = self.runners.owned_by(seat).unwrap().body();
        let place = self.physics.bodies[runner].translation() + 2.0 * Vector::Y;
        match order {
            Order::Throw => {
                let disc = self.discs.spawn(&mut self.physics, seat, place, Disc { is_cover: false });
                self.physics.bodies[disc.body()].set_linvel(8.0 * Vector::Y, true);
                out.emit(Audience::Everyone, &Happening::Thrown(disc.id()));
            }
            Order::Tow => {
                let weight =
                    self.discs.spawn(&mut self.physics, None, place, Disc { is_cover: false }).body();
                self.physics.insert_impulse_joint(runner, weight, RopeJointBuilder::new(12.0));
            }
            Order::Resign if frame.is_predicting() => {
                out.emit(Audience::Everyone, &Happening::Mirage);
                out.finish([], "resigned");
            }
            Order::Resign => {}
        }
    }

    fn shoot(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        for runner in self.runners.iter_mut() {
            let seat = runner.owner().unwrap();
            if frame.input(seat).fire && frame.tick() >= runner.next_shot {
                runner.next_shot = frame.tick() + 3;
                let (sin, cos) = maths::sin_cos(runner.aim);
                let ray = Ray::new(self.physics.bodies[runner.body()].translation(), Vector::new(cos, sin));
                let hit = self.physics.rewound(frame, seat).cast_ray(&ray, 50.0).and_then(|hit| hit.entity);
                out.emit(Audience::Seat(seat), &Happening::Shot { hit });
            }
        }
    }
}
