//! The mahjong games' view as a type, for `tickwire types`, which checks it against a match.

use serde::{Deserialize, Serialize};
use tickwire_sim::{MatchResult, Seat, Tick};

type Tile = String;

#[derive(Serialize, Deserialize)]
pub struct Mahjong {
    ply: u32,
    legal: Vec<String>,
    actions: Vec<String>,
    result: Option<MatchResult>,
    seat: Option<Seat>,
    turn: Option<Seat>,
    waiting_for: u16,
    sides: Vec<Option<Wind>>,
    out: Vec<Seat>,
    clocks: Option<Clocks>,
    phase: Phase,
    round: Option<Round>,
    wall: u32,
    dora: Vec<Tile>,
    players: Vec<Player>,
    hand: Vec<Tile>,
    drawn: Option<Tile>,
    waits: Vec<Tile>,
    furiten: bool,
    call: Option<Call>,
    last: Option<Deed>,
    hand_end: Option<HandEnd>,
    standings: Option<Vec<Standing>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wind {
    East,
    South,
    West,
    North,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Waiting,
    Turn,
    Call,
    HandEnd,
    Over,
}

#[derive(Serialize, Deserialize)]
struct Clocks {
    ms: Vec<u64>,
    running: Option<Seat>,
    tick: Tick,
    deadline: Tick,
}

#[derive(Serialize, Deserialize)]
struct Round {
    wind: Wind,
    number: u32,
    dealer: Seat,
    repeats: u32,
    honba: u32,
    sticks: u32,
}

#[derive(Serialize, Deserialize)]
struct Player {
    score: i32,
    tiles: u32,
    drawn: bool,
    riichi: bool,
    melds: Vec<Meld>,
    discards: Vec<Discard>,
    flowers: Vec<Tile>,
}

#[derive(Serialize, Deserialize)]
struct Meld {
    kind: MeldKind,
    tiles: Vec<Option<Tile>>,
    called: Option<Tile>,
    from: Option<Seat>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MeldKind {
    Chi,
    Pon,
    Minkan,
    Kakan,
    Ankan,
}

#[derive(Serialize, Deserialize)]
struct Discard {
    tile: Tile,
    riichi: bool,
    called: bool,
    drawn: bool,
}

#[derive(Serialize, Deserialize)]
struct Call {
    from: Seat,
    tile: Tile,
    kind: CallKind,
    answer: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum CallKind {
    Discard,
    Kan,
}

#[derive(Serialize, Deserialize)]
struct Deed {
    seat: Seat,
    kind: String,
    tile: Option<Tile>,
}

#[derive(Serialize, Deserialize)]
struct HandEnd {
    reason: String,
    wins: Vec<Win>,
    hands: Vec<Option<Vec<Tile>>>,
    ura_dora: Vec<Tile>,
    deltas: Vec<i32>,
    ready: Vec<Seat>,
}

#[derive(Serialize, Deserialize)]
struct Win {
    seat: Seat,
    from: Option<Seat>,
    tile: Option<Tile>,
    liable: Option<Seat>,
    patterns: Vec<Pattern>,
    value: u32,
    fu: Option<u32>,
    limit: Option<String>,
    points: i32,
    items: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
struct Item {
    name: String,
    count: u32,
    each: i32,
    payers: u8,
    points: i32,
}

#[derive(Serialize, Deserialize)]
struct Pattern {
    name: String,
    value: u32,
}

#[derive(Serialize, Deserialize)]
struct Standing {
    seat: Seat,
    rank: u8,
    score: i32,
}
