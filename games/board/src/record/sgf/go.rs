//! Go in SGF: follows a record, and keeps track of the room that would stand at the same position.

use serde_json::{Map, Value, json};

use super::info::{Info, KO_RULE};
use super::turns::Turn;
use super::{Replay, describe_stones, history};
use crate::Position;
use crate::go::options::{MAX_HANDICAP, star_points};
use crate::go::replay::Breach;
use crate::go::stones::Stones;
use crate::go::{Board, Colour, Ko, Move, Options, RESUMES, Vertex};
use crate::record::{Match, RecordError};

/// The values of `RU` that allow suicide.
const SUICIDE_RULES: [&str; 5] = ["nz", "new zealand", "goe", "ing", "tromp"];
/// The values of `RU` that count territory and prisoners, where rooms count area.
const TERRITORY_RULES: [&str; 6] = ["japan", "jp", "korea", "日本", "韩国", "한국"];

pub(super) struct Go {
    board: Board,
    allows_suicide: bool,
    counts_territory: bool,
    /// The record's `RE`.
    result: Option<String>,
    /// With `moves`, the room. Whatever no move can express makes it start anew from setup stones.
    options: Options,
    moves: Vec<Move>,
}

impl Go {
    fn restart_room(&mut self) {
        let list = |colour| Vec::from_iter(self.board.stones().of(colour).map(|at| at.to_string())).join(" ");
        [self.options.black, self.options.white] = Colour::BOTH.map(list);
        self.options.first = Some(self.board.mover());
        self.moves.clear();
    }

    fn resumes(&self) -> usize {
        self.moves.iter().filter(|&&played| played == Move::Resume).count()
    }

    /// Black's and white's points by the record's rules. It is `None` where they would contradict the record's
    /// own result, as they can over a seki or under rules that the file does not name.
    fn score(&self) -> Option<[f64; 2]> {
        let [black, white] =
            if self.counts_territory { self.board.territory_score() } else { self.board.area_score() }?;
        let agrees = self.result.as_deref().is_none_or(|result| recorded_lead(result) == Some(black - white));
        agrees.then_some([black, white])
    }
}

/// Black's lead in a result such as `W+0.5`; `None` if it has no margin.
fn recorded_lead(result: &str) -> Option<f64> {
    match result.split_once('+') {
        Some(("B", margin)) => margin.trim().parse().ok(),
        Some(("W", margin)) => margin.trim().parse().ok().map(|margin: f64| -margin),
        _ => ["0", "draw", "jigo"].contains(&result.to_lowercase().as_str()).then_some(0.0),
    }
}

impl Replay for Go {
    const GAME: (&'static str, &'static str) = ("go", "1");
    const DEFAULT_SIZE: u8 = 19;

    /// A handicap without setup stones is on the star points, unless black opens by placing it.
    fn complete(info: &mut Info, turns: &mut [Turn], size: u8) {
        let handicap = info.get("HA").and_then(|text| text.parse().ok()).filter(|&ha| ha <= MAX_HANDICAP);
        info.set("HA", handicap);
        let Some(handicap @ 2..) = handicap else { return };
        if turns[0].edits.is_empty() && turns[0].next != Some(Colour::Black) {
            let stars = star_points(size, handicap).unwrap_or_default();
            turns[0].edits.extend(stars.into_iter().map(|point| (point, Some(Colour::Black))));
        }
        if !turns[0].edits.is_empty() {
            turns[0].next.get_or_insert(Colour::White);
        }
    }

    fn transcribe(played: &Match<'_>) -> Result<(Info, Vec<Turn>, u8), RecordError> {
        let options: Options = serde_json::from_value(Value::Object(played.config.clone()))
            .map_err(|error| RecordError::new(format!("the options are not Go's: {error}")))?;
        let start = Board::new(&options).map_err(RecordError::new)?;
        let edits = by_colour(start.stones()).map(|(point, colour)| (point, Some(colour))).collect();
        let mut turns = vec![Turn { edits, next: Some(start.mover()), ..Turn::default() }];
        let history = history(start, played)?;
        turns.extend(history.moves().iter().filter_map(|&(side, played)| match played {
            Move::Stone(vertex) => Some(Turn::playing(Colour::BOTH[side.index()], Some(vertex))),
            Move::Pass => Some(Turn::playing(Colour::BOTH[side.index()], None)),
            _ => None,
        }));
        let (territory, lead) = history.position().count().unzip();
        if let (Some(last), Some(territory)) = (turns.last_mut(), territory) {
            last.territory = by_colour(&territory).collect();
        }
        let mut info = Info::of_match(played, lead.map(f64::abs));
        info.set("RU", Some("Chinese"));
        info.set("KM", Some(options.komi()));
        info.set("HA", Some(options.handicap).filter(|&handicap| handicap > 0));
        info.set(KO_RULE, (options.ko == Ko::Simple).then_some("simple"));
        Ok((info, turns, options.size))
    }

    fn new(info: &Info, size: u8) -> Result<Self, String> {
        let options = Options {
            size,
            komi: info.get("KM").and_then(|text| text.parse().ok()),
            handicap: info.get("HA").and_then(|text| text.parse().ok()).unwrap_or(0),
            ko: if info.get(KO_RULE) == Some("simple") { Ko::Simple } else { Ko::Superko },
            first: Some(Colour::Black),
            ..Options::default()
        };
        let rules = info.get("RU").unwrap_or_default().to_lowercase();
        Ok(Self {
            board: Board::with(&options, Stones::empty(size)),
            allows_suicide: SUICIDE_RULES.iter().any(|name| rules.starts_with(name)),
            counts_territory: TERRITORY_RULES.iter().any(|name| rules.starts_with(name)),
            result: info.get("RE").map(str::to_owned),
            options,
            moves: Vec::new(),
        })
    }

    fn play(&mut self, _mover: Colour, stone: Option<Vertex>) -> Result<String, String> {
        if self.moves.ends_with(&[Move::Pass; 2]) {
            self.moves.push(Move::Resume);
            if self.resumes() > RESUMES.into() {
                self.restart_room();
            }
        }
        let played = stone.map_or(Move::Pass, Move::Stone);
        self.moves.push(played);
        match self.board.follow(stone, self.allows_suicide)? {
            Some(Breach::Repetition) => self.options.ko = Ko::Simple,
            Some(Breach::Suicide) => self.restart_room(),
            None => {}
        }
        Ok(played.to_string())
    }

    fn arrange(&mut self, turn: &Turn, is_last: bool) -> Result<(), String> {
        let mover = turn.next.unwrap_or(self.board.mover());
        if !turn.edits.is_empty() || mover != self.board.mover() {
            let mut stones = self.board.stones().clone();
            for &(vertex, stone) in &turn.edits {
                stones.set(stones.index(vertex)?, stone);
            }
            self.board.rearrange(stones, mover);
            self.restart_room();
        }
        if is_last && !turn.territory.is_empty() {
            self.board.score_with(&turn.territory);
        }
        Ok(())
    }

    fn view(&self) -> Value {
        let mut view = self.board.view(None);
        view["score"] = json!(self.score().map(|[black, white]| json!({"black": black, "white": white})));
        view
    }

    fn to_move(&self) -> Option<Colour> {
        let is_scored = self.moves.ends_with(&[Move::Pass; 2]) && self.resumes() == usize::from(RESUMES);
        (!is_scored).then(|| self.board.mover())
    }

    fn options(&self) -> Map<String, Value> {
        let mut room = Options { komi: Some(self.options.komi()), ..self.options.clone() };
        // The room would put these on the star points, and the record has not.
        if room.handicap >= 2 && room.black.is_empty() && room.white.is_empty() {
            room.handicap = 0;
        }
        let mut options = json!(room).as_object().cloned().unwrap_or_default();
        options
            .insert("moves".into(), json!(Vec::from_iter(self.moves.iter().map(Move::to_string)).join(" ")));
        options
    }

    fn describe(&self, summary: &mut Value) {
        summary["komi"] = json!(self.options.komi);
        summary["handicap"] = json!(self.options.handicap);
        for colour in Colour::BOTH {
            summary[format!("captured_by_{}", colour.name())] = json!(self.board.captures()[colour.index()]);
            describe_stones(summary, colour, self.board.stones().of(colour));
        }
    }
}

fn by_colour(stones: &Stones) -> impl Iterator<Item = (Vertex, Colour)> {
    Colour::BOTH.into_iter().flat_map(|colour| stones.of(colour).map(move |point| (point, colour)))
}
