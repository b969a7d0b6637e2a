//! A game with a field of every type, names that C# dislikes, commands that come back as events, and ways to panic.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tickwire_sim::prelude::*;
use tickwire_sim::{Fields, Value, Visibility};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Config {
    panics_in_setup: bool,
}

#[derive(Clone)]
pub struct Controls {
    lean: f32,
    gear: i64,
    horn: bool,
}

impl Default for Controls {
    fn default() -> Self {
        Self { lean: 0.0, gear: 3, horn: false }
    }
}

impl Input for Controls {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.number("lean", &mut self.lean, -1.0..=1.0, 0.25);
        fields.integer("gear", &mut self.gear, 1..=5);
        fields.button("horn", &mut self.horn);
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Panic,
    /// Adds or removes the second entity.
    Toggle,
    Pair(i8, bool),
    Deal {
        class: String,
        #[serde(rename = "to \"whom\"")]
        target: Option<Seat>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stake: Option<f64>,
        hands: BTreeMap<String, Vec<Suit>>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Suit {
    Hearts,
    Spades,
}

/// Its first entity shows what seat 0 holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Specimen {
    lean: f32,
    gear: i64,
    horn: bool,
    has_second: bool,
}

impl Game for Specimen {
    const NAME: &'static str = "specimen";

    type Config = Config;
    type Input = Controls;
    type Command = Message;
    type Event = Message;

    fn setup(config: &Config) -> Result<Setup, String> {
        assert!(!config.panics_in_setup, "the specimen was set up to panic");
        let axis = |name| Field::number(name, -8.0..=8.0, 0.25);
        let thing = Kind::new("thing")
            .in_3d()
            .group([axis("x"), axis("y"), axis("z"), Field::rotation("rotation", 12)])
            .group([axis("lean"), Field::integer("gear", 1..=5), Field::flag("horn")])
            .group([
                Field::integer("big", 0..=1 << 40),
                Field::entity("entity"),
                Field::vector("2nd way", 8.0, 0.25),
            ])
            .group([Field::text("thing", 32), Field::list("to_string", 4, -9..=9)])
            .group_for(Visibility::Owner, [Field::text("secret", 8)]);
        Ok(Setup::real_time(2, [thing, Kind::new("game").group([Field::flag("on")])]).without_secrets())
    }

    fn new(_: &Config, _: Seed) -> Self {
        Self { lean: 0.0, gear: 1, horn: false, has_second: false }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        let held = frame.input(Seat(0));
        self.lean = held.lean;
        self.gear = held.gear;
        self.horn = held.horn;
        for issued in frame.commands() {
            match issued.command {
                Message::Panic => panic!("the specimen was told to panic"),
                Message::Toggle => self.has_second = !self.has_second,
                _ => {}
            }
            out.emit(Audience::Everyone, &issued.command);
        }
    }

    fn publish(&self, entities: &mut Entities) {
        for number in 0..=u16::from(self.has_second) {
            let thing = entities.add("thing", EntityId(number.into())).owned_by(Seat(number));
            thing.with(1.0).with(2.0).with(3.0).with(Value::Rotation([0.5; 4]));
            thing.with(self.lean).with(self.gear).with(self.horn);
            thing
                .with((1_i64 << 40) - 1)
                .with(Value::Entity(Some(EntityId(0))))
                .with(Value::Vector([4.0, 5.0, -6.0]));
            thing.with(Value::Text("Zoë 象棋".into())).with(Value::List([-9, 0, 9].into()));
            thing.with(Value::Text("mine".into()));
        }
    }
}
