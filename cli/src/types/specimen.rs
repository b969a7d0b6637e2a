//! A game whose JSON uses much of serde, for the tests.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use tickwire_sim::{Frame, Game, Outcome, Seat, Seed, Setup};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    EndTurn,
    Bid(NonZeroU8),
    Move(i8, i8),
    Play {
        suit: Suit,
        target: Option<Seat>,
        #[serde(default)]
        face_down: bool,
        #[serde(skip)]
        _cost: u8,
    },
    #[serde(rename = "trade-in")]
    Trade(BTreeMap<Suit, u8>),
    Say(Untagged),
    Batch(Vec<Command>),
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suit {
    Hearts,
    Spades,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Event {
    Shuffled,
    Dealt {
        to_seat: Seat,
        cards: Vec<(Suit, u8)>,
        trump: Option<Suit>,
    },
    Scored {
        by_seat: BTreeMap<Seat, [f32; 2]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<char>,
        #[serde(default = "usual_stake", skip_serializing_if = "is_usual_stake")]
        stake: u32,
    },
    Lopsided {
        #[serde(serialize_with = "as_text")]
        id: u64,
        #[serde(skip_serializing, rename = "secret")]
        _secret: u8,
        #[serde(skip_deserializing)]
        shown: u8,
        #[serde(rename(serialize = "after"))]
        before: u8,
    },
    Said(Untagged),
    Internal(Internal),
    Adjacent(Adjacent),
    Flat(Flat),
    Aliased(Aliased),
}

fn usual_stake() -> u32 {
    100
}

fn is_usual_stake(stake: &u32) -> bool {
    *stake == usual_stake()
}

fn as_text<S: Serializer>(id: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Untagged {
    Emote(u8),
    Text(String),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum Internal {
    Won { points: u8 },
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", content = "data")]
pub enum Adjacent {
    Won(u8),
    Lost,
}

#[derive(Serialize, Deserialize)]
pub struct Flat {
    round: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Aliased {
    #[serde(alias = "color")]
    colour: u8,
}

/// Its view shows a seat only after the first command.
#[derive(Clone, Serialize, Deserialize)]
pub struct Specimen(Option<Seat>);

#[derive(Serialize, Deserialize)]
pub struct View {
    legal: BTreeSet<String>,
    last: Option<Seat>,
}

impl Game for Specimen {
    const NAME: &'static str = "specimen";

    type Config = ();
    type Input = ();
    type Command = Command;
    type Event = Event;

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::turn_based(2))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self(None)
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        for issued in frame.commands() {
            self.0 = issued.seat;
        }
    }

    fn view(&self, _: Option<Seat>) -> Value {
        json!(View { legal: ["end_turn".to_owned()].into(), last: self.0 })
    }
}

pub fn commands() -> Vec<Command> {
    vec![
        Command::EndTurn,
        Command::Bid(NonZeroU8::MAX),
        Command::Move(-3, 4),
        Command::Play { suit: Suit::Spades, target: None, face_down: true, _cost: 2 },
        Command::Trade([(Suit::Hearts, 2)].into()),
        Command::Say(Untagged::Text("hello".into())),
        Command::Batch(vec![Command::EndTurn, Command::Move(0, 1)]),
    ]
}

pub fn events() -> Vec<Event> {
    vec![
        Event::Shuffled,
        Event::Dealt { to_seat: Seat(1), cards: vec![(Suit::Hearts, 7), (Suit::Spades, 12)], trump: None },
        Event::Dealt { to_seat: Seat(0), cards: Vec::new(), trump: Some(Suit::Spades) },
        Event::Scored { by_seat: [(Seat(1), [0.5, 2.0])].into(), note: Some('!'), stake: 300 },
        Event::Scored { by_seat: BTreeMap::new(), note: None, stake: usual_stake() },
        Event::Lopsided { id: u64::MAX, _secret: 1, shown: 2, before: 3 },
        Event::Said(Untagged::Emote(4)),
        Event::Internal(Internal::Won { points: 5 }),
        Event::Adjacent(Adjacent::Won(6)),
        Event::Adjacent(Adjacent::Lost),
        Event::Flat(Flat { round: 7, rest: [("last".to_owned(), true)].into() }),
        Event::Aliased(Aliased { colour: 8 }),
    ]
}
