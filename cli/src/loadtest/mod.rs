//! `tickwire loadtest`: synthetic players over real QUIC, and what they cost a server.

mod counters;
mod metrics;
mod own_server;
mod player;
mod report;
mod swarm;
mod timers;

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use serde_json::Value;
use tickwire_client_core::quic::{KeyPin, Trust, resolve};
use tickwire_client_core::{Client, Join, SyncMode};
use tickwire_sim::{GameType, Games, Rules};

use self::metrics::Scraper;
use self::own_server::OwnServer;
use self::report::LoadReport;
use self::swarm::Swarm;
use crate::exit::wrong_call;
use crate::flags::{self, GameOptions, LinkFlags};
use crate::output;
use crate::signals::Interrupt;

const USUAL_ROOM_SIZE: u16 = 64;
/// Open files beside the players' sockets.
const SPARE_FILES: u64 = 64;

#[derive(Args)]
pub struct LoadtestFlags {
    /// The server to load [default: start one as a child process]
    #[arg(long, value_name = "HOST:PORT")]
    server: Option<String>,
    /// Verify the server by the key pin that it printed, instead of by the system's roots
    #[arg(long, value_name = "HASH", requires = "server")]
    pin: Option<KeyPin>,
    /// The address on which the server that it starts listens
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", conflicts_with = "server")]
    listen: IpAddr,
    /// The game to play [default: this program's first]
    #[arg(long)]
    game: Option<String>,
    /// The number of players
    #[arg(long, value_name = "N", default_value = "256", value_parser = value_parser!(u16).range(1..))]
    clients: u16,
    /// Players in each room [default: 64, or the game's seats if fewer]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    room_size: Option<u16>,
    /// How long to measure, once all have joined
    #[arg(long, default_value = "20", value_parser = flags::seconds)]
    seconds: Duration,
    /// The rooms' sync mode: snapshots or inputs [default: the game's]
    #[arg(long, value_name = "MODE")]
    sync: Option<SyncMode>,
    #[command(flatten)]
    options: GameOptions,
    /// The most input packets a second from each player
    #[arg(long, value_name = "N", default_value = "30", value_parser = value_parser!(u16).range(10..=200))]
    input_rate: u16,
    /// Change each player's input on every tick, as a mouse does
    #[arg(long)]
    mouse: bool,
    /// Have each player hold this input, in place of the game's bot
    #[arg(long, value_name = "JSON", conflicts_with = "mouse")]
    hold: Option<String>,
    #[command(flatten)]
    link: LinkFlags,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
}

/// What each room of the load test is like.
struct RoomSetup {
    players: u16,
    /// JSON, with enough seats for those players.
    options: String,
    rules: Rules,
}

impl LoadtestFlags {
    fn room(&self, game: GameType) -> Result<RoomSetup> {
        let mut options = self.options.to_map();
        let configure =
            |options| Rules::for_room(game, options, self.sync).map_err(|reason| wrong_call(reason.message));
        let mut rules = configure(options.clone())?;
        let seats_are_given = options.contains_key("seats");
        let players = match self.room_size {
            Some(size) => size,
            None if seats_are_given => rules.schema().seats(),
            None => rules.schema().seats().min(USUAL_ROOM_SIZE),
        };
        if !seats_are_given && Rules::parse_options(rules.config_json())?.contains_key("seats") {
            options.insert("seats".to_owned(), players.into());
            rules = configure(options.clone())?;
        }
        rules.sync(self.sync).map_err(|reason| wrong_call(reason.message))?;
        let seats = rules.schema().seats();
        if seats < players {
            return Err(wrong_call(format!("--room-size is {players}, but a room has {seats} seats")));
        }
        Ok(RoomSetup { players, options: Value::Object(options).to_string(), rules })
    }

    /// The input of `--hold`.
    fn held_input(&self, rules: &Rules) -> Result<Option<Value>> {
        let inputs = rules.schema().input();
        let game = rules.game().name();
        if self.mouse && !has_axis(rules) {
            return Err(wrong_call(format!("--mouse needs an input that is no button, and {game} has none")));
        }
        let Some(json) = &self.hold else { return Ok(None) };
        if inputs.is_empty() {
            return Err(wrong_call(format!("--hold needs a held input, and {game} has none")));
        }
        let input = json.parse().map_err(|error| wrong_call(format!("--hold is not JSON: {error}")))?;
        inputs.pack_json(&input).map_err(|error| wrong_call(format!("--hold: {error}")))?;
        Ok(Some(input))
    }

    fn players(&self, room: &RoomSetup) -> Vec<Client> {
        let game = room.rules.game();
        // Two load tests on one server must not meet in a room.
        let run_id = RandomState::new().hash_one(()) as u32;
        let mut players = Vec::new();
        for number in 0..self.clients {
            let code = format!("load-{run_id:08x}-{}", number / room.players);
            let mut join = Join::new(game.name(), &format!("load-{number}")).in_room(&code);
            join.private = true;
            join.sync = self.sync;
            join.options = room.options.clone();
            let client = Client::new(join).with_rules(&room.rules).headless().input_rate(self.input_rate);
            let seed = u64::from(number).into();
            players.push(match (&self.hold, self.mouse) {
                (Some(_), _) => client,
                (None, true) => client.autoplay_with_mouse(seed),
                (None, false) => client.autoplay(seed),
            });
        }
        players
    }
}

pub fn run(games: &Games, flags: LoadtestFlags) -> Result<()> {
    let room = flags.room(flags::game_or_first(games, flags.game.as_deref()).map_err(wrong_call)?)?;
    let held = flags.held_input(&room.rules)?;
    raise_file_limit(flags.clients)?;
    let interrupt = Interrupt::watch()?;
    let mut own_server = None;
    let target = match &flags.server {
        Some(server) => resolve(server, flags::trust(flags.pin)).map_err(flags::classify_connect_error)?,
        None => {
            let own_server = own_server.insert(OwnServer::start(flags.listen)?);
            resolve(&own_server.address()?.to_string(), Trust::System)?
        }
    };
    let mut swarm = Swarm::new(target, flags.link.link(), held, interrupt)?;
    swarm.join(flags.players(&room))?;
    tracing::info!("{} clients have joined; measuring for {:?}", swarm.client_counts().joined, flags.seconds);

    let mut scraper = own_server.as_ref().map(|own| Scraper::start(&own.child.admin_url)).transpose()?;
    let measured = swarm.measure(flags.seconds)?;
    if let Some(scraper) = &mut scraper {
        // The last scrape must see the server under its full load.
        scraper.stop();
        while !scraper.is_finished() {
            swarm.turn()?;
        }
    }
    // The clients' figures are printed even if the server's could not be read.
    let scraped = scraper.map(Scraper::into_usage).transpose();
    let usage = scraped.as_ref().ok().and_then(Option::as_ref);
    let report = LoadReport::new(swarm.client_counts(), &measured, usage);
    let printed = if flags.json { output::json(&report) } else { output::table(&report.rows()) };
    drop(swarm);
    if let Some(own_server) = own_server {
        own_server.stop();
    }
    report.verdict()?;
    scraped?;
    printed
}

/// Whether the game's input has a field for `--mouse` to move.
pub fn has_axis(rules: &Rules) -> bool {
    let input = rules.schema().input();
    input.nudged(input.neutral(), true) != input.nudged(input.neutral(), false)
}

fn raise_file_limit(clients: u16) -> Result<()> {
    let files = u64::from(clients) + SPARE_FILES;
    if let Ok(limit) = rlimit::increase_nofile_limit(files)
        && limit < files
    {
        bail!("{clients} clients need {files} open files, and the limit is {limit}; raise it with ulimit -n");
    }
    Ok(())
}
