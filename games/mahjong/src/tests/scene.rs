//! A match with a stacked wall, in which seat 0 deals.

use serde_json::{Value, json};
use tickwire_sim::{Rng, Seed, Tick};

use crate::Config;
use crate::deal::{Deal, Phase, Player, Round, dora_of};
use crate::engine::{Engine, Occupant};
use crate::moves::Move;
use crate::tile::Tile;
use crate::variant::Variant;

pub fn tiles(text: &str) -> Vec<Tile> {
    Tile::parse_all(text).unwrap()
}

/// What is not given is filled up with tiles of other kinds, where there are any.
#[derive(Clone, Copy, Default)]
pub struct Stack<'a> {
    pub hands: [&'a str; 4],
    pub draws: &'a str,
    pub replacements: &'a str,
    /// Dora and ura dora in turn. The others indicate none of the given tiles.
    pub indicators: &'a str,
}

pub fn stack<'a>(hands: [&'a str; 4], draws: &'a str) -> Stack<'a> {
    Stack { hands, draws, ..Stack::default() }
}

/// Each winner's lines must come to the change in its score. Only one of several winners can have paid.
#[track_caller]
pub fn assert_sheet_adds_up(end: &Value) {
    let number = |value: &Value| value.as_i64().unwrap();
    for win in end["wins"].as_array().into_iter().flatten() {
        let mut sum = 0;
        for item in win["items"].as_array().unwrap() {
            let points = number(&item["points"]);
            assert_eq!(points, number(&item["count"]) * number(&item["each"]) * number(&item["payers"]));
            assert_eq!(points < 0, item["name"] == "paid", "{end}");
            sum += points;
        }
        assert_eq!(sum, number(&end["deltas"][number(&win["seat"]) as usize]), "{end}");
    }
}

#[derive(Clone)]
pub struct Scene<V: Variant> {
    pub engine: Engine<V>,
    pub now: u64,
}

impl<V: Variant> Scene<V> {
    pub fn new(stack: Stack<'_>) -> Self {
        Self::with(json!({}), stack)
    }

    pub fn with(options: Value, stack: Stack<'_>) -> Self {
        let mut config = json!(Config::<V> { min_call_seconds: 0.0, ..Config::default() });
        config["red_fives"] = false.into();
        options.as_object().unwrap().iter().for_each(|(key, value)| config[key] = value.clone());
        let mut engine = Engine::<V>::new(&serde_json::from_value(config).unwrap(), Seed::from(1));
        engine.change_seats(Tick(0), &[0, 1, 2, 3].map(|seat| (seat, Occupant::Person)));

        let mut pool = engine.rules.tiles();
        let given = [&stack.hands[..], &[stack.draws, stack.replacements, stack.indicators]].concat();
        let given = tiles(&given.join(" "));
        for tile in &given {
            pool.remove(
                pool.iter().position(|other| other == tile).unwrap_or_else(|| panic!("a fifth {tile}")),
            );
        }
        Rng::new(Seed::from(1)).shuffle(&mut pool);
        let is_given = |kind| given.iter().any(|tile| tile.kind() == kind);
        let mut indicators = tiles(stack.indicators);
        while indicators.len() < V::INDICATORS {
            indicators.push(pool.remove(pool.iter().position(|&tile| !is_given(dora_of(tile))).unwrap()));
        }
        pool.sort_by_key(|tile| (tile.is_flower(), is_given(tile.kind())));
        let mut wall = Vec::new();
        for hand in stack.hands.map(tiles) {
            let missing = 3 * V::SETS + 1 - hand.len();
            wall.extend(hand.into_iter().chain(pool.drain(..missing)));
        }
        wall.extend(tiles(stack.draws).into_iter().chain(pool));
        wall.extend(tiles(stack.replacements).into_iter().rev().chain(indicators));
        let players = engine.deal.take().unwrap().players.each_ref().map(Player::emptied);
        engine.deal = Some(Deal::new(&engine.rules, Round::default(), players, wall));
        Self { engine, now: 0 }
    }

    pub fn deal(&mut self) -> &mut Deal {
        self.engine.deal.as_mut().unwrap()
    }

    /// Shortens the wall from the back.
    pub fn leave_tiles(&mut self, left: usize) {
        self.deal().wall.truncate(left + V::RESERVE);
    }

    /// Makes it too late for whatever needs the first go-around.
    pub fn later(mut self) -> Self {
        let discard = crate::deal::Discard { tile: tiles("4z")[0], riichi: false, called: true, drawn: true };
        self.deal().players.iter_mut().for_each(|player| player.discards.extend([discard; 2]));
        self
    }

    pub fn wait_until(&mut self, now: u64) {
        self.now = now;
        self.engine.advance(Tick(now));
    }

    pub fn view(&self, seat: impl Into<Option<usize>>) -> Value {
        self.engine.view(seat.into())
    }

    pub fn can(&self, seat: usize, name: &str) -> bool {
        self.engine.legal(seat).iter().any(|choice| choice.to_string() == name)
    }

    /// Plays moves such as `0 discard 1m, 2 pon 1m 1m`, where `-` discards the drawn tile. Before a move that
    /// is no answer to the open window, everyone passes.
    #[track_caller]
    pub fn play(&mut self, script: &str) -> &mut Self {
        for step in script.split(", ") {
            let (seat, name) = (step[..1].parse().unwrap(), &step[2..]);
            if !self.can(seat, name) {
                self.pass();
            }
            let name = match name {
                "-" => format!("discard {}", self.deal().players[seat].drawn.expect(step)),
                _ => name.to_owned(),
            };
            let command = format!("{name} @{}", self.engine.ply);
            self.engine.obey(Tick(self.now), Some(seat), &command).expect(step);
        }
        self
    }

    pub fn pass(&mut self) -> &mut Self {
        let ply = self.engine.ply;
        for seat in 0..4 {
            if self.engine.ply == ply && self.can(seat, "pass") {
                self.engine.obey(Tick(self.now), Some(seat), &Move::Pass.command(ply)).unwrap();
            }
        }
        self
    }

    /// Everyone agrees to the next hand.
    pub fn go_on(&mut self) -> Value {
        self.pass();
        assert!(matches!(self.deal().phase, Phase::End(_)));
        self.play("0 next, 1 next, 2 next, 3 next").view(None)["round"].take()
    }

    pub fn end(&mut self) -> Value {
        let end = self.pass().view(None)["hand_end"].take();
        assert_sheet_adds_up(&end);
        end
    }

    /// The first winner's patterns, as `Riichi=1;Pinfu=1`.
    pub fn patterns(&mut self) -> String {
        let end = self.end();
        let patterns = end["wins"][0]["patterns"].as_array().expect("nobody has won").iter();
        let patterns = patterns.map(|it| format!("{}={}", it["name"].as_str().unwrap(), it["value"]));
        patterns.collect::<Vec<_>>().join(";")
    }

    #[track_caller]
    pub fn assert_end(&mut self, reason: &str, deltas: [i64; 4]) {
        let end = self.end();
        assert_eq!(json!([end["reason"], end["deltas"]]), json!([reason, deltas]), "{end}");
    }
}
