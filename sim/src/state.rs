//! A match's whole state for one game type, behind traits that hide the type.
//!
//! This is where Tickwire calls a game's methods. Each call goes through [`call_game`], and so does each use
//! of the game's `Clone`, `Serialize` and `Deserialize`, which may run its rules too.

use std::any::Any;
use std::cell::LazyCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tickwire_proto::frame::{Command, Entry};
use tickwire_proto::input::{Held, InputSchema, PackedInput};
use tickwire_proto::message::MatchResult;
use tickwire_proto::snapshot::Focus;
use tickwire_proto::{Code, Entities, Reason, Schema, Seat, Team, Tick};

use crate::computer::Decision;
use crate::game::{Bot, Frame, Game, Issued, OldState, Outcome};
use crate::input::{Input, pack_input, unpack_input};
use crate::load::{self, LoadError};
use crate::panic::call_game;
use crate::player::Player;
use crate::report::StepReport;
use crate::rng::{Rng, Seed};
use crate::save::{self, SaveError};
#[cfg(not(target_family = "wasm"))]
use crate::walk::{self, Finding, WalkGoal};

/// Tickwire's part of the state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RoomState {
    pub tick: Tick,
    /// By seat.
    pub players: Vec<Option<Player>>,
    pub result: Option<MatchResult>,
}

impl RoomState {
    fn player_mut(&mut self, seat: Seat) -> Option<&mut Player> {
        self.players.get_mut(seat.index())?.as_mut()
    }

    /// Seats `player`, or empties the seat, and moves the seat to the end of `seat_changes`.
    fn replace_player(&mut self, seat: Seat, player: Option<Player>, seat_changes: &mut Vec<Seat>) {
        let Some(occupant) = self.players.get_mut(seat.index()) else { return };
        *occupant = player;
        seat_changes.retain(|&earlier| earlier != seat);
        seat_changes.push(seat);
    }

    /// Applies one entry to the roster. Returns its command, if it is one from the backend or a taken seat.
    fn apply<'a>(
        &mut self,
        entry: &'a Entry,
        schema: &Schema,
        seat_changes: &mut Vec<Seat>,
    ) -> Option<&'a Command> {
        let neutral = Held { input: schema.input().neutral(), view_delay: 0 };
        match entry {
            Entry::Join(seat, identity) => {
                let identity = identity.clone();
                let player = Player { identity, connected: true, held: neutral, last_command: 0 };
                self.replace_player(*seat, Some(player), seat_changes);
            }
            Entry::Leave(seat) => self.replace_player(*seat, None, seat_changes),
            Entry::Connected(seat, connected) => {
                let player = self.player_mut(*seat)?;
                player.connected = *connected;
                player.held = neutral;
            }
            Entry::Input(seat, held) => self.player_mut(*seat)?.held = *held,
            Entry::Command(command) => {
                if let Some(seat) = command.seat {
                    self.player_mut(seat)?.last_command = command.seq;
                }
                return Some(command);
            }
        }
        None
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct MatchState<G> {
    room: RoomState,
    game: G,
}

/// A [`MatchState`] of any game.
pub(crate) trait AnyState: Send {
    fn room(&self) -> &RoomState;
    fn room_mut(&mut self) -> &mut RoomState;
    fn game(&self) -> &dyn Any;
    fn game_mut(&mut self) -> &mut dyn Any;
    fn clone_box(&self) -> Box<dyn AnyState>;
    fn step(&mut self, schema: &Schema, tick: Tick, entries: &[Entry], is_predicting: bool) -> StepReport;
    fn publish(&self, entities: &mut Entities);
    fn predict(&self, schema: &InputSchema, own: &mut Entities, seat: Seat, tick: Tick, input: PackedInput);
    fn focus(&self, seat: Seat) -> Option<Focus>;
    fn team(&self, seat: Seat) -> Option<Team>;
    fn is_open(&self, seat: Seat) -> bool;
    fn view(&self, viewer: Option<Seat>) -> serde_json::Value;
    fn next_deadline(&self) -> Option<Tick>;
    fn decision(&self, seat: Seat) -> Option<Decision<Arc<str>>>;
    fn save(&self) -> Result<Vec<u8>, SaveError>;
    /// Checks that `saved` loads as a state of this game.
    fn check_loads(&self, saved: &[u8]) -> Result<(), LoadError>;
    #[cfg(not(target_family = "wasm"))]
    fn walk(&self, other: &[u8], goal: WalkGoal) -> Vec<Finding>;
}

fn parse_command<G: Game>(json: &str) -> Result<G::Command, Reason> {
    call_game(|| serde_json::from_str(json))
        .map_err(|error| Code::BAD_COMMAND.because(format!("that is not a command of {}: {error}", G::NAME)))
}

impl<G: Game> AnyState for MatchState<G> {
    fn room(&self) -> &RoomState {
        &self.room
    }

    fn game(&self) -> &dyn Any {
        &self.game
    }

    fn room_mut(&mut self) -> &mut RoomState {
        &mut self.room
    }

    fn game_mut(&mut self) -> &mut dyn Any {
        &mut self.game
    }

    fn clone_box(&self) -> Box<dyn AnyState> {
        call_game(|| Box::new(self.clone()))
    }

    fn step(&mut self, schema: &Schema, tick: Tick, entries: &[Entry], is_predicting: bool) -> StepReport {
        let is_over = self.room.result.is_some();
        let mut report = StepReport::default();
        let mut seat_changes = Vec::new();
        let mut commands = Vec::new();
        for entry in entries {
            let Some(given) = self.room.apply(entry, schema, &mut seat_changes) else { continue };
            let parsed = if is_over {
                Err(Code::BAD_COMMAND.because("the match is over"))
            } else {
                parse_command::<G>(&given.json)
            };
            match parsed {
                Ok(command) => commands.push(Issued { seat: given.seat, command, seq: given.seq }),
                Err(reason) => report.refusals.push((given.seat, given.seq, reason)),
            }
        }
        self.room.tick = tick;
        if !is_over {
            let players = &self.room.players;
            let frame = Frame {
                tick,
                schema,
                players,
                seat_changes: &seat_changes,
                commands: &commands,
                is_predicting,
            };
            call_game(|| self.game.step(&frame, &mut Outcome::new(&mut report)));
            if is_predicting {
                report.result = None;
            }
            self.room.result.clone_from(&report.result);
        }
        report
    }

    fn publish(&self, entities: &mut Entities) {
        call_game(|| self.game.publish(entities));
    }

    fn predict(&self, schema: &InputSchema, own: &mut Entities, seat: Seat, tick: Tick, input: PackedInput) {
        let input = unpack_input(schema, input);
        call_game(|| self.game.predict(own, seat, tick, &input));
    }

    fn focus(&self, seat: Seat) -> Option<Focus> {
        call_game(|| self.game.focus(seat))
    }

    fn team(&self, seat: Seat) -> Option<Team> {
        call_game(|| self.game.team(seat))
    }

    fn is_open(&self, seat: Seat) -> bool {
        call_game(|| self.game.is_open(seat))
    }

    fn view(&self, viewer: Option<Seat>) -> serde_json::Value {
        call_game(|| self.game.view(viewer))
    }

    fn next_deadline(&self) -> Option<Tick> {
        call_game(|| self.game.next_deadline())
    }

    fn decision(&self, seat: Seat) -> Option<Decision<Arc<str>>> {
        call_game(|| self.game.decision(seat)).map(Decision::into_json)
    }

    fn save(&self) -> Result<Vec<u8>, SaveError> {
        call_game(|| save::to_bytes(self))
    }

    fn check_loads(&self, saved: &[u8]) -> Result<(), LoadError> {
        load::game_state::<Self>(saved)?;
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn walk(&self, other: &[u8], goal: WalkGoal) -> Vec<Finding> {
        call_game(|| walk::walk(self, other, goal))
    }
}

/// What a bot keeps from one tick to the next.
#[derive(Clone, Debug)]
pub(crate) struct BotMemory {
    pub rng: Rng,
    pub phase: u64,
    /// `None` before its first tick.
    pub input: Option<PackedInput>,
}

/// A game's config, and the functions of the game that need no state.
pub(crate) trait AnyConfig: Send + Sync {
    fn create(&self, seed: Seed, room: RoomState) -> Box<dyn AnyState>;
    fn new_game(&self, seed: Seed) -> Box<dyn Any>;
    fn load(&self, bytes: &[u8]) -> Result<Box<dyn AnyState>, LoadError>;
    fn upgrade(&self, version: u32, bytes: &[u8]) -> Option<Box<dyn AnyState>>;
    fn check_command(&self, json: &str) -> Result<(), Reason>;
    fn run_bot(
        &self,
        schema: &InputSchema,
        memory: &mut BotMemory,
        tick: Tick,
        seat: Seat,
        look: &dyn Fn() -> Entities,
    ) -> (PackedInput, Option<Arc<str>>);
    fn public_input(&self, schema: &InputSchema, input: PackedInput) -> PackedInput;
}

pub(crate) struct TypedConfig<G: Game>(pub G::Config);

impl<G: Game> AnyConfig for TypedConfig<G> {
    fn create(&self, seed: Seed, room: RoomState) -> Box<dyn AnyState> {
        call_game(|| Box::new(MatchState { room, game: G::new(&self.0, seed) }))
    }

    fn new_game(&self, seed: Seed) -> Box<dyn Any> {
        call_game(|| Box::new(G::new(&self.0, seed)))
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn AnyState>, LoadError> {
        Ok(Box::new(load::game_state::<MatchState<G>>(bytes)?))
    }

    fn upgrade(&self, version: u32, bytes: &[u8]) -> Option<Box<dyn AnyState>> {
        let (room, bytes) = load::take(bytes).ok()?;
        let game = call_game(|| G::upgrade(&self.0, OldState { version, bytes }))?;
        Some(Box::new(MatchState { room, game }))
    }

    fn check_command(&self, json: &str) -> Result<(), Reason> {
        parse_command::<G>(json)?;
        Ok(())
    }

    fn run_bot(
        &self,
        schema: &InputSchema,
        memory: &mut BotMemory,
        tick: Tick,
        seat: Seat,
        look: &dyn Fn() -> Entities,
    ) -> (PackedInput, Option<Arc<str>>) {
        let sight = LazyCell::new(look);
        let mut bot = Bot::<G> {
            tick,
            config: &self.0,
            rng: &mut memory.rng,
            phase: memory.phase,
            input: unpack_input(schema, memory.input.unwrap_or(schema.neutral())),
            command: None,
            seat,
            sight: &sight,
        };
        let command = call_game(|| {
            G::bot(&mut bot);
            serde_json::to_string(bot.command.as_ref()?).ok()
        });
        let input = pack_input(schema, &bot.input);
        memory.input = Some(input);
        (input, command.map(Arc::from))
    }

    fn public_input(&self, schema: &InputSchema, input: PackedInput) -> PackedInput {
        let input: G::Input = unpack_input(schema, input);
        pack_input(schema, &call_game(|| input.public()))
    }
}
