//! A game whose state is the numbers that it was told, so that a lost or doubled command shows; and its builds.

use serde::{Deserialize, Serialize};
use tickwire_board::TicTacToe;
use tickwire_client_core::{Client, Event, Join, Status};
use tickwire_sim::{Audience, Frame, Game, Games, OldState, Outcome, Seed, Setup};

use crate::harness::Clients;

/// What an upgrade notes.
pub const UPGRADED: u32 = 1000;
/// [`Build::Aborting`] takes its process down in a room that has noted this.
pub const POISON: u32 = 13;
/// The rules that never finish upgrading such a room.
const HANGING_VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
pub enum Entry {
    Note(u32),
    /// Emits the notes to everyone.
    Read,
    /// Ends the match with this reason.
    Finish(String),
    Panic,
    Hang,
}

fn hang() -> ! {
    eprintln!("hanging");
    loop {
        std::thread::park();
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Ledger<const VERSION: u32, const FROM: u32, const ABORTS: bool = false>(Vec<u32>);

impl<const VERSION: u32, const FROM: u32, const ABORTS: bool> Game for Ledger<VERSION, FROM, ABORTS> {
    const NAME: &'static str = "ledger";
    const RULES_VERSION: u32 = VERSION;
    const UPGRADES_FROM: u32 = FROM;

    type Config = ();
    type Input = ();
    type Command = Entry;
    type Event = Vec<u32>;

    fn setup(_: &()) -> Result<Setup, String> {
        Ok(Setup::real_time(3, []))
    }

    fn new(_: &(), _: Seed) -> Self {
        Self(Vec::new())
    }

    fn step(&mut self, frame: &Frame<'_, Self>, out: &mut Outcome<'_, Self>) {
        if ABORTS && self.0.contains(&POISON) {
            std::process::abort();
        }
        for issued in frame.commands() {
            match &issued.command {
                Entry::Note(number) => self.0.push(*number),
                Entry::Read => out.emit(Audience::Everyone, &self.0),
                Entry::Finish(reason) => out.finish([], reason),
                Entry::Panic => panic!("ordered to panic"),
                Entry::Hang => hang(),
            }
        }
    }

    fn upgrade(_: &(), old: OldState<'_>) -> Option<Self> {
        let Ledger::<1, 1>(notes) = old.read()?;
        if VERSION == HANGING_VERSION && notes.contains(&POISON) {
            hang();
        }
        Some(Self([notes, vec![UPGRADED]].concat()))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct TrapOptions {
    hangs: bool,
    megabytes: usize,
}

/// A turn-based game whose options make its first state large, or endless to build.
#[derive(Clone, Serialize, Deserialize)]
struct Trap(String);

impl Game for Trap {
    const NAME: &'static str = "trap";

    type Config = TrapOptions;
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(_: &TrapOptions) -> Result<Setup, String> {
        Ok(Setup::turn_based(1))
    }

    fn new(options: &TrapOptions, _: Seed) -> Self {
        if options.hangs {
            hang();
        }
        Self("a".repeat(options.megabytes << 20))
    }

    fn step(&mut self, _: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {}
}

/// A release of a server. Each has the same tic-tac-toe.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Build {
    First,
    /// Newer rules, which take over the first's matches.
    Upgrading,
    /// Newer rules, which do not.
    Incompatible,
    Aborting,
    Hanging,
}

impl Build {
    pub fn games(self) -> Games {
        let games = Games::new().with::<TicTacToe>().with::<Trap>();
        match self {
            Self::First => games.with::<Ledger<1, 1>>(),
            Self::Upgrading => games.with::<Ledger<2, 1>>(),
            Self::Incompatible => games.with::<Ledger<2, 2>>(),
            Self::Aborting => games.with::<Ledger<1, 1, true>>(),
            Self::Hanging => games.with::<Ledger<HANGING_VERSION, 1>>(),
        }
    }
}

/// A client with the first rules.
pub fn scribe(name: &str, room: &str) -> Client {
    Client::new(Join::new("ledger", name).in_room(room)).with_game::<Ledger<1, 1>>()
}

impl Clients {
    #[track_caller]
    pub fn note(&mut self, client: usize, number: u32) {
        let request = self.command(client, &Entry::Note(number));
        self.await_accepted(client, request);
    }

    /// The notes of a client's room, as the server has them.
    #[track_caller]
    pub fn read(&mut self, client: usize) -> Vec<u32> {
        let (known, mut notes) = (self.events(client).len(), None);
        self.command(client, &Entry::Read);
        self.until("the ledger is read", |clients| {
            notes = clients.events(client)[known..].iter().find_map(|event| match event {
                Event::Game(event) if matches!(event.status, Status::Confirmed { .. }) => event.parse().ok(),
                _ => None,
            });
            notes.is_some()
        });
        notes.unwrap()
    }
}
