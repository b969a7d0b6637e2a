//! A game that does exactly what it is told and counts what reaches it.

use serde::{Deserialize, Serialize};
use tickwire_sim::{
    Audience, Bot, Code, Entities, EntityId, Field, Fields, Focus, Frame, Game, Input, Kind, Outcome, Seat,
    Seed, Setup, Team, Visibility,
};
use tickwire_sim_tests::Network;

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    seats: u16,
    /// How many markers there are at the start.
    markers: u32,
    /// Whether markers zigzag, which costs bandwidth.
    restless: bool,
    /// The radius of interest around the origin; 0 for none.
    radius: f32,
    /// Whether a hand shows the tick, so that every snapshot has something to say.
    ticking: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { seats: 4, markers: 0, restless: false, radius: 0.0, ticking: false }
    }
}

#[derive(Clone, Default)]
pub struct Pad {
    pub push: f32,
    pub button: bool,
}

impl Input for Pad {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.number("push", &mut self.push, -1.0..=1.0, 0.01);
        fields.button("button", &mut self.button);
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Emits the number to everyone.
    Say(u32),
    /// Emits the number to the sender's team: the seats of its parity.
    Whisper(u32),
    Place(u32, f32),
    Remove(u32),
    Refuse,
    Win,
    Panic,
    BreakSchema,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub presses: u32,
    pub travelled: f32,
    down: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Probe {
    config: Config,
    pub tallies: Vec<Tally>,
    pub said: Vec<u32>,
    markers: Vec<(u32, f32)>,
    broken: bool,
    tick: u64,
}

impl Probe {
    pub fn has_marker(&self, id: u32) -> bool {
        self.markers.iter().any(|marker| marker.0 == id)
    }
}

pub fn probe(network: &Network) -> &Probe {
    network.world().game().unwrap()
}

pub fn order(network: &mut Network, client: usize, order: Order) -> u64 {
    network.act(client, |client, now| client.command(now, client.seat().unwrap(), &order)).unwrap()
}

/// The markers that a client draws, with their `x`.
pub fn drawn(network: &mut Network, client: usize) -> Vec<(u32, f32)> {
    network.act(client, |client, now| {
        client
            .scene(now)
            .unwrap()
            .entities
            .of_kind("marker")
            .map(|marker| (marker.id().0, marker.number("x").round()))
            .collect()
    })
}

impl Game for Probe {
    const NAME: &'static str = "probe";

    type Config = Config;
    type Input = Pad;
    type Command = Order;
    type Event = u32;

    fn setup(config: &Config) -> Result<Setup, String> {
        let axis = |name| Field::number(name, -2000.0..=2000.0, 0.01);
        let secret = |name| [Field::integer(name, 0..=9999)];
        let hand = Kind::new("hand")
            .group(secret("open"))
            .group_for(Visibility::Team, secret("shared"))
            .group_for(Visibility::Owner, secret("own"));
        Ok(Setup::real_time(config.seats, [Kind::new("marker").group([axis("x"), axis("y")]), hand])
            .without_secrets())
    }

    fn new(config: &Config, _: Seed) -> Self {
        let markers = (0..config.markers).map(|id| (id, id as f32)).collect();
        Self {
            config: config.clone(),
            tallies: vec![Tally::default(); config.seats.into()],
            said: Vec::new(),
            markers,
            broken: false,
            tick: 0,
        }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        self.tick = frame.tick().0;
        for (tally, seat) in self.tallies.iter_mut().zip((0..).map(Seat)) {
            let pad = frame.input(seat);
            tally.presses += u32::from(pad.button && !tally.down);
            (tally.down, tally.travelled) = (pad.button, tally.travelled + pad.push);
        }
        for (id, x) in self.markers.iter_mut().filter(|_| self.config.restless) {
            *x = *id as f32 + (frame.tick().0 % 100) as f32;
        }
        for issued in frame.commands() {
            match issued.command {
                Order::Say(number) => {
                    self.said.push(number);
                    out.emit(Audience::Everyone, &number);
                }
                Order::Whisper(number) => out.emit(Audience::Team(Team(issued.seat.unwrap().0 % 2)), &number),
                Order::Place(id, x) => {
                    self.markers.retain(|marker| marker.0 != id);
                    self.markers.push((id, x));
                }
                Order::Remove(id) => self.markers.retain(|marker| marker.0 != id),
                Order::Refuse => out.refuse(issued, Code::new("as_ordered").because("you asked for it")),
                Order::Win => out.finish(issued.seat, "ordered"),
                Order::Panic => panic!("ordered to panic"),
                Order::BreakSchema => self.broken = true,
            }
        }
    }

    fn publish(&self, entities: &mut Entities) {
        for &(id, x) in &self.markers {
            entities.add("marker", EntityId(id)).with(x).with(0.0);
        }
        for seat in 0..self.config.seats.min(4) {
            let hand = entities
                .add("hand", EntityId(5000 + u32::from(seat)))
                .owned_by(Seat(seat))
                .in_team(Team(seat % 2));
            hand.with(100 + seat).with(200 + seat).with(300 + seat);
        }
        if self.config.ticking {
            entities.add("hand", EntityId(6000)).with((self.tick % 9999) as i64).with(0).with(0);
        }
        if self.broken {
            entities.add("marker", EntityId(9999)).with("text").with(0.0);
        }
    }

    fn focus(&self, _: Seat) -> Option<Focus> {
        (self.config.radius > 0.0).then_some(Focus { centre: [0.0; 2], radius: self.config.radius })
    }

    fn team(&self, seat: Seat) -> Option<Team> {
        Some(Team(seat.0 % 2))
    }

    fn bot(bot: &mut Bot<'_, Self>) {
        bot.input.push = bot.rng.between(-1.0, 1.0);
    }
}
