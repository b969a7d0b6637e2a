//! The board games' views as types, for `tickwire types`, which checks them against a match.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tickwire_sim::{MatchResult, Seat, Tick};

/// A view with the engine's fields and then a game's own. With `flatten` its shape could not be traced.
macro_rules! view {
    ($name:ident { $($field:ident: $type:ty,)* }) => {
        #[derive(Serialize, Deserialize)]
        pub struct $name {
            ply: u32,
            legal: Vec<String>,
            actions: Vec<String>,
            result: Option<MatchResult>,
            seat: Option<Seat>,
            turn: Option<Seat>,
            waiting_for: u16,
            sides: Vec<Option<String>>,
            out: Vec<Seat>,
            moves: Vec<String>,
            move_seats: Vec<Option<Seat>>,
            last_move: Option<String>,
            offer: Option<Offer>,
            clocks: Option<Clocks>,
            $($field: $type,)*
        }
    };
}

#[derive(Serialize, Deserialize)]
struct Offer {
    kind: Proposal,
    by: Seat,
    accepted: Vec<Seat>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Proposal {
    Undo,
    Draw,
}

#[derive(Serialize, Deserialize)]
struct Clocks {
    ms: Vec<u64>,
    running: Option<Seat>,
    tick: Tick,
}

view!(Grid {
    board: Vec<String>,
    line: Vec<String>,
});

view!(Xiangqi {
    board: Vec<String>,
    fen: String,
    check: Option<String>,
    may_claim_draw: bool,
    wxf: Vec<String>,
    chinese: Vec<String>,
});

view!(Go {
    size: u8,
    komi: f64,
    handicap: u8,
    board: Vec<String>,
    phase: GoPhase,
    captures: ByColour,
    ko: Option<String>,
    passes: u8,
    resumes_left: u8,
    dead: Vec<String>,
    agreed: bool,
    territory: Option<Vec<String>>,
    score: Option<ByColour>,
});

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum GoPhase {
    Play,
    Marking,
    Scored,
}

#[derive(Serialize, Deserialize)]
struct ByColour {
    black: f64,
    white: f64,
}

view!(Banqi {
    board: Vec<String>,
    face_down: String,
    captured: String,
    quiet_plies: u32,
    draw_plies: u32,
});

view!(Aeroplane {
    planes: BTreeMap<String, Vec<Place>>,
    die: Option<u8>,
    last_roll: Option<Roll>,
    sixes: u8,
    flights: BTreeMap<String, Flight>,
    last_flight: Option<Flight>,
    grounded: Vec<Plane>,
});

type Cell = (f32, f32);

#[derive(Serialize, Deserialize)]
struct Place {
    step: Option<u8>,
    cell: Cell,
}

#[derive(Serialize, Deserialize)]
struct Roll {
    colour: String,
    pips: u8,
}

#[derive(Serialize, Deserialize)]
struct Flight {
    colour: String,
    plane: u8,
    path: Vec<Cell>,
    hits: Vec<Plane>,
}

#[derive(Serialize, Deserialize)]
struct Plane {
    colour: String,
    plane: u8,
}

view!(ChineseCheckers {
    board: Vec<String>,
    path: Vec<String>,
    distances: BTreeMap<String, u32>,
    round: u32,
    moves_each: u32,
});
