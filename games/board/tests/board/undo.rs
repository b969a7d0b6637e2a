//! What an undo costs late in a game, and that it finds the right position.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickwire_board::{Ending, Engine, Go, Position, Side, go};
use tickwire_sim::{Rng, Seed, World};

use crate::table::Table;

thread_local! {
    static PLAYS: Cell<usize> = const { Cell::new(0) };
}

/// A game of passes, which counts how often its rules are asked to play one.
#[derive(Clone, Serialize, Deserialize)]
struct Passes {
    played: usize,
    retired: Option<Side>,
}

impl Position for Passes {
    const NAME: &'static str = "passes";

    type Options = ();
    type Move = go::Move;

    fn sides(_: &()) -> Result<u8, String> {
        Ok(3)
    }

    fn start(_: &(), _: &mut Rng) -> Self {
        Self { played: 0, retired: None }
    }

    fn side_name(&self, side: Side) -> &'static str {
        ["first", "second", "third"][side.index()]
    }

    /// The third side only looks on.
    fn turn(&self) -> Side {
        Side((self.played % 2) as u8)
    }

    fn moves(&self, moves: &mut Vec<go::Move>) {
        moves.push(go::Move::Pass);
    }

    fn objection(&self, _: go::Move) -> String {
        "pass".to_owned()
    }

    fn play(&mut self, _: go::Move) {
        self.played += 1;
        PLAYS.set(PLAYS.get() + 1);
    }

    fn retire(&mut self, side: Side) {
        self.retired = Some(side);
    }

    fn ending(&self) -> Option<Ending> {
        None
    }

    fn view(&self, _: Option<Side>) -> Value {
        json!({"played": self.played, "retired": self.retired})
    }
}

fn after_passes(plies: usize) -> Table {
    Table::full::<Engine<Passes>>(&json!({"moves": "pass ".repeat(plies)}).to_string())
}

/// Takes back the last move, where the first two seats take turns.
fn take_back(table: &mut Table) {
    let view = table.public();
    let waiting = 1 - view["turn"].as_u64().unwrap() as u16;
    table.say(waiting, "undo");
    for seat in (0..table.seats()).filter(|&seat| seat != waiting) {
        if !view["out"].as_array().unwrap().contains(&json!(seat)) {
            table.say(seat, "accept");
        }
    }
}

#[test]
fn undos_late_in_a_game_replay_few_moves() {
    let mut table = after_passes(1980);
    take_back(&mut table);
    PLAYS.set(0);
    for _ in 0..100 {
        table.play("pass");
        take_back(&mut table);
    }
    assert!(PLAYS.get() <= 100 * 32, "{} moves were played", PLAYS.get());

    PLAYS.set(0);
    for _ in 0..500 {
        take_back(&mut table);
    }
    assert!(PLAYS.get() <= 500 * 40, "{} moves were played", PLAYS.get());
    assert_eq!(table.public()["played"], 1479);
}

#[test]
fn an_undo_does_not_bring_back_a_side_that_left_since_the_last_one() {
    let mut table = after_passes(70);
    take_back(&mut table);
    table.say(2, "resign");
    table.play("pass");
    take_back(&mut table);
    let view = table.public();
    assert_eq!(json!([view["played"], view["retired"]]), json!([69, 2]));
}

#[test]
fn undos_in_go_give_the_state_that_a_match_just_loaded_gives() {
    let mut rng = Rng::new(Seed::from(1));
    let mut table = Table::full::<Go>(r#"{"size": 19}"#);
    for (moves, undos) in [(200, 3), (40, 50), (70, 1), (1, 1), (30, 200), (60, 20)] {
        for _ in 0..moves {
            let seat = table.public()["turn"].as_u64().unwrap() as u16;
            let view = table.view(seat);
            // The last legal move is the pass.
            let stones = view["legal"].as_array().unwrap().len() as u64 - 1;
            table.say(seat, view["legal"][rng.below(stones) as usize].as_str().unwrap());
        }
        for _ in 0..undos {
            let mut loaded = Table(World::load(table.0.rules(), &table.0.keyframe()).unwrap());
            take_back(&mut loaded);
            take_back(&mut table);
            assert_eq!(table.0.checksum(), loaded.0.checksum());
        }
    }
    assert_eq!(table.public()["ply"], 126);
}
