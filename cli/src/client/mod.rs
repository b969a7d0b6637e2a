//! `tickwire client`: a real client that speaks JSON lines.

mod connection;
mod quorum;
mod requests;
mod scene;
mod transcript;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::{Map, Value};
use tickwire_client_core::quic::ConnectError;
use tickwire_client_core::{Client, Join, SyncMode};
use tickwire_sim::{Code, Games, Skill, Timestamp};

use self::connection::LinkedConnection;
use self::requests::RequestQueue;
use self::scene::FrameTimer;
use self::transcript::Transcript;
use crate::flags::{self, GameOptions, LinkFlags, ServerFlags};
use crate::signals::Interrupt;

/// The longest that a line of stdin or a signal waits to be noticed.
const POLL: Duration = Duration::from_millis(8);

#[derive(Args)]
pub struct ClientFlags {
    #[command(flatten)]
    target: ServerFlags,
    /// The game to play
    #[arg(long)]
    game: String,
    /// The player's name
    #[arg(long)]
    name: String,
    /// The room, which is made if it does not exist [default: be matched with others]
    #[arg(long)]
    room: Option<String>,
    /// Watch instead of taking a seat
    #[arg(long)]
    spectate: bool,
    /// Keep a new room out of the room list; without --room, open one instead of being matched
    #[arg(long)]
    private: bool,
    /// A new room's sync mode: snapshots or inputs [default: the game's]
    #[arg(long, value_name = "MODE")]
    sync: Option<SyncMode>,
    #[command(flatten)]
    options: GameOptions,
    /// Open a room that plays on from the end of this SGF or PGN record
    #[cfg(feature = "games")]
    #[arg(long, value_name = "FILE")]
    record: Option<std::path::PathBuf>,
    /// Which of the record's games to play on from
    #[cfg(feature = "games")]
    #[arg(long, value_name = "NUMBER", default_value_t = 1, requires = "record")]
    record_number: usize,
    /// Fill the other seats with computer players: easy, medium or hard, and any values to change, as in
    /// hard,depth=8,near_best=0.1,least_ms=0
    #[arg(long, value_name = "LEVEL", conflicts_with = "spectate")]
    computer: Option<Skill>,
    /// Take back a held seat, with the token of an earlier "joined" line
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    resume: Option<String>,
    /// Leave after this long
    #[arg(long, value_parser = flags::seconds)]
    seconds: Option<Duration>,
    /// Give up after this long without the room [default: dial until the server answers]
    #[arg(long, value_name = "SECONDS", value_parser = flags::seconds)]
    reconnect_seconds: Option<Duration>,
    /// Also print what a player would see, 60 times a second
    #[arg(long)]
    scene: bool,
    #[command(flatten)]
    link: LinkFlags,
}

impl ClientFlags {
    fn room_options(&self) -> Result<Map<String, Value>> {
        let mut options = Map::new();
        #[cfg(feature = "games")]
        if let Some(path) = &self.record {
            options = crate::board::record::read(path, self.record_number, Some(&self.game))?.options();
        }
        options.extend(self.options.to_map());
        Ok(options)
    }

    fn client(&self, games: &Games) -> Result<Client> {
        let mut join = Join::new(&self.game, &self.name);
        join.room = self.room.clone();
        join.token = self.target.token.clone();
        join.spectate = self.spectate;
        join.private = self.private;
        join.sync = self.sync;
        join.computer = self.computer.map(|skill| skill.to_string());
        if let Some(token) = &self.resume {
            join = join.resuming(token);
        }
        let options = self.room_options()?;
        if !options.is_empty() {
            join.options = Value::Object(options).to_string();
        }
        let client = if self.scene { Client::new(join) } else { Client::new(join).headless() };
        Ok(match games.get(&self.game) {
            Ok(game) => client.with_game_type(game),
            Err(_) => client,
        })
    }
}

pub fn run(games: &Games, flags: ClientFlags) -> Result<()> {
    let interrupt = Interrupt::watch()?;
    let client = flags.client(games)?;
    let target = flags.target.resolve()?;
    let mut connection = LinkedConnection::open(&target, flags.link.link(), client)
        .map_err(|error| ConnectError::Socket(target.address(), error))?;
    connection.set_reconnect_timeout(flags.reconnect_seconds);
    let game = games.get(&flags.game).ok();
    let mut requests = RequestQueue::from_stdin(game)?;
    let mut transcript = Transcript::new(game);
    let mut frames = flags.scene.then(FrameTimer::new);
    loop {
        let now = connection.update();
        let client = connection.client();
        let time_is_up = flags.seconds.is_some_and(|seconds| now - Timestamp::ZERO >= seconds);
        if time_is_up && client.room().is_none() {
            let advice = "check the address, or allow more --seconds";
            let reason = Code::UNREACHABLE
                .because(format!("no answer from {} in time; {advice}", flags.target.server));
            client.handle_disconnected(reason, false);
        } else if time_is_up || interrupt.is_raised() {
            client.leave();
        }
        transcript.write_events(client)?;
        if let Some(reason) = client.closed() {
            let was_in_room = client.room().is_some();
            let is_orderly = reason.code == Code::LEFT
                || was_in_room && [Code::SHUTDOWN, Code::ROOM_CLOSED].contains(&reason.code);
            return if is_orderly { Ok(()) } else { Err(reason.clone().into()) };
        }
        for refusal in requests.submit(now, client) {
            transcript.write_refusal(&refusal)?;
        }
        let mut wake = now + POLL;
        if let Some(frames) = &mut frames {
            if frames.take_frame(now) {
                transcript.write_scene(now, client)?;
            }
            wake = wake.min(frames.next_frame());
        }
        connection.flush();
        connection.wait(wake)?;
    }
}
