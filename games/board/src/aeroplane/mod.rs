//! Aeroplane chess. A position holds no secret: a roll is drawn when it is made.

mod computer;
mod route;
mod text;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tickwire_sim::{Rng, Thinker, check_options};

use self::route::{CROSSED, Colour, FINISH, Landings, Place};
use crate::bits::ones;
use crate::{Ending, Position, Side};

const MAX_SIDES: usize = 4;
const MAX_PLANES: usize = 4;
const SIX: u8 = 6;

/// Aeroplane chess's own options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// From 2 to 4.
    pub seats: u8,
    /// Each side's planes, from 1 to 4.
    pub planes: u8,
    /// The least roll that launches a plane.
    pub launch_roll: u8,
    /// Whether a third 6 in a row ends the turn, and sends back the planes that the first two moved.
    pub three_sixes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { seats: 2, planes: 4, launch_roll: SIX, three_sixes: true }
    }
}

/// Half of a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Move {
    /// Rolls the die.
    Roll,
    /// A roll with its pips.
    Rolled(u8),
    /// Launches or moves a plane, counted from 0, by the roll.
    Fly(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Flight {
    side: Side,
    plane: u8,
    from: Place,
    pips: u8,
    hits: u16,
}

/// A position. Sides go clockwise from red.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Board {
    options: Options,
    /// Side by side. A set of planes has a bit for each of these.
    places: [Place; MAX_SIDES * MAX_PLANES],
    retired: [bool; MAX_SIDES],
    turn: Side,
    /// A roll that waits for its move.
    die: Option<u8>,
    /// This turn's sixes, and the planes that they moved.
    sixes: u16,
    flown: u16,
    last_roll: Option<(Side, u8)>,
    last_flight: Option<Flight>,
    /// The planes that the last ply, a third 6, sent back.
    grounded: u16,
}

fn index(side: Side, plane: u8) -> usize {
    side.index() * MAX_PLANES + usize::from(plane)
}

impl Board {
    fn all_sides(&self) -> impl Iterator<Item = Side> + use<> {
        (0..self.options.seats).map(Side)
    }

    /// Two players sit opposite each other.
    fn colour(&self, side: Side) -> Colour {
        Colour(if self.options.seats == 2 { 2 * side.0 } else { side.0 })
    }

    fn fleet(&self, side: Side) -> &[Place] {
        &self.places[index(side, 0)..index(side, self.options.planes)]
    }

    /// The planes that the die can move.
    fn fliers(&self) -> impl Iterator<Item = u8> {
        let can_fly =
            |place: Place, pips| place.map_or(pips >= self.options.launch_roll, |step| step < FINISH);
        let planes = (0..).zip(self.fleet(self.turn));
        planes
            .filter(move |&(_, &place)| self.die.is_some_and(|pips| can_fly(place, pips)))
            .map(|(plane, _)| plane)
    }

    fn planes_on(&self, side: Side, step: u8) -> u16 {
        let planes = (index(side, 0)..).zip(self.fleet(side));
        planes.filter(|&(_, &place)| place == Some(step)).fold(0, |all, (index, _)| all | 1 << index)
    }

    fn flight(&self, plane: u8, pips: u8) -> Flight {
        let (side, from) = (self.turn, self.places[index(self.turn, plane)]);
        let (colour, landings, mut hits) = (self.colour(side), Landings::of(from, pips), 0);
        for rival in self.all_sides().filter(|&rival| rival != side) {
            let theirs = self.colour(rival);
            let crossed = (theirs == colour.opposite() && landings.takes_shortcut()).then_some(CROSSED);
            for step in
                landings.steps().iter().filter_map(|&step| colour.step_for(step, theirs)).chain(crossed)
            {
                hits |= self.planes_on(rival, step);
            }
        }
        Flight { side, plane, from, pips, hits }
    }

    fn send_back(&mut self, planes: u16) {
        ones(planes).for_each(|index| self.places[index] = None);
    }

    fn roll(&mut self, pips: u8) {
        (self.die, self.last_roll) = (Some(pips), Some((self.turn, pips)));
        self.sixes += u16::from(pips == SIX);
        if self.options.three_sixes && self.sixes == 3 {
            self.grounded = self.flown & !self.planes_on(self.turn, FINISH);
            self.send_back(self.grounded);
            self.pass_turn();
        } else if self.fliers().next().is_none() {
            self.pass_turn();
        }
    }

    fn fly(&mut self, plane: u8) {
        let pips = self.die.take().expect("a legal flight follows a roll");
        let flight = self.flight(plane, pips);
        self.places[index(self.turn, plane)] = Some(Landings::of(flight.from, pips).last());
        self.send_back(flight.hits);
        self.flown |= 1 << index(self.turn, plane);
        self.last_flight = Some(flight);
        if pips != SIX {
            self.pass_turn();
        }
    }

    fn pass_turn(&mut self) {
        let mut later =
            (1..=self.options.seats).map(|ahead| Side((self.turn.0 + ahead) % self.options.seats));
        self.turn = later.find(|side| !self.retired[side.index()]).unwrap_or(self.turn);
        (self.die, self.sixes, self.flown) = (None, 0, 0);
    }

    fn winner(&self) -> Option<Side> {
        self.all_sides().find(|&side| self.fleet(side).iter().all(|&place| place == Some(FINISH)))
    }
}

impl Position for Board {
    const NAME: &'static str = "aeroplane";
    /// A game has hundreds of turns, more than the usual clock alone could pay for.
    const INCREMENT_SECONDS: f32 = 10.0;
    const MAX_PLIES: usize = 10_000;

    type Options = Options;
    type Move = Move;

    fn sides(options: &Options) -> Result<u8, String> {
        check_options([
            ("seats", options.seats.into(), 2.0..=MAX_SIDES as f32),
            ("planes", options.planes.into(), 1.0..=MAX_PLANES as f32),
            ("launch_roll", options.launch_roll.into(), 1.0..=SIX.into()),
        ])?;
        Ok(options.seats)
    }

    fn start(options: &Options, _rng: &mut Rng) -> Self {
        Self {
            options: *options,
            places: [None; MAX_SIDES * MAX_PLANES],
            retired: [false; MAX_SIDES],
            turn: Side(0),
            die: None,
            sixes: 0,
            flown: 0,
            last_roll: None,
            last_flight: None,
            grounded: 0,
        }
    }

    fn side_name(&self, side: Side) -> &'static str {
        self.colour(side).name()
    }

    fn turn(&self) -> Side {
        self.turn
    }

    fn moves(&self, moves: &mut Vec<Move>) {
        match (self.winner(), self.die) {
            (Some(_), _) => {}
            (None, None) => moves.push(Move::Roll),
            (None, Some(_)) => moves.extend(self.fliers().map(Move::Fly)),
        }
    }

    fn objection(&self, illegal: Move) -> String {
        let (plane, pips) = match (illegal, self.die) {
            (Move::Fly(plane), Some(pips)) => (usize::from(plane), pips),
            (Move::Fly(_), None) => return "roll the die first".to_owned(),
            (_, Some(pips)) => return format!("you have rolled a {pips}; now fly a plane"),
            (_, None) => return "chance decides what the die shows".to_owned(),
        };
        let (number, Options { planes, launch_roll, .. }) = (plane + 1, self.options);
        match self.fleet(self.turn).get(plane) {
            None => format!("there is no plane {number}; the last is {planes}"),
            Some(None) => format!("plane {number} needs a {launch_roll} to launch, and you rolled a {pips}"),
            Some(Some(_)) => format!("plane {number} has finished"),
        }
    }

    fn reveal(&self, chosen: Move, rng: &mut Rng) -> Option<Move> {
        (chosen == Move::Roll).then(|| Move::Rolled(1 + rng.below(SIX.into()) as u8))
    }

    fn play(&mut self, played: Move) {
        (self.last_flight, self.grounded) = (None, 0);
        match played {
            Move::Roll => panic!("a roll is played as `reveal` gives it"),
            Move::Rolled(pips) => self.roll(pips),
            Move::Fly(plane) => self.fly(plane),
        }
    }

    fn retire(&mut self, side: Side) {
        self.retired[side.index()] = true;
        self.places[index(side, 0)..][..MAX_PLANES].fill(None);
        (self.last_flight, self.grounded) = (None, 0);
        if self.turn == side {
            self.pass_turn();
        }
    }

    fn ending(&self) -> Option<Ending> {
        self.winner().map(|side| Ending::win([side], "all_home"))
    }

    fn think(&self, thinker: &mut Thinker<'_>) -> Move {
        computer::think(self, thinker)
    }

    fn view(&self, _viewer: Option<Side>) -> Value {
        self.show()
    }
}
