//! What a turn-based room costs while nobody moves, beside the same server without rooms.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::Timestamp;

use crate::Settings;
use crate::fleet::{Fleet, Next};
use crate::netcode::secs;
use crate::server::Server;
use crate::table::{Target, heading, row};

const ROOMS: usize = 10_000;
const MOVES_EACH: u32 = 3;
/// Connections go soon after their clients, and the seats stay.
const CONFIG: &str = "[rooms]\ngrace_seconds = 3600\nidle_seconds = 1";
/// The allocator keeps what connections used, and that counts against the rooms. So they open in small
/// waves, below the server's handshake rate.
const WAVE: usize = 10;
const WAVE_GAP: Duration = Duration::from_millis(50);
const MAX_CLIENTS: usize = 200;
const PATIENCE: Duration = secs(20);

#[derive(Deserialize)]
struct View {
    legal: Vec<String>,
}

struct Player {
    dialled_at: Timestamp,
    sent: u32,
    accepted: u32,
}

fn play(now: Timestamp, client: &mut Client, player: &mut Player) -> Result<Next> {
    while let Some(event) = client.poll_event() {
        match event {
            Event::View(Some(seat), json) if player.sent == player.accepted && player.sent < MOVES_EACH => {
                let View { legal } = serde_json::from_str(&json)?;
                if let Some(choice) = legal.get(legal.len() / 2) {
                    client.command(now, seat, choice)?;
                    player.sent += 1;
                }
            }
            Event::Accepted(_) => player.accepted += 1,
            Event::Refused(_, reason) | Event::Closed(reason) => bail!("a player could not play: {reason}"),
            Event::Ended(result) => bail!("a match ended early, by {}", result.reason),
            _ => {}
        }
    }
    ensure!(now - player.dialled_at < PATIENCE, "a player made {} moves in {PATIENCE:?}", player.accepted);
    Ok(if player.accepted == MOVES_EACH { Next::Vanish } else { Next::Stay })
}

fn open_rooms(server: &Server, count: usize) -> Result<()> {
    let (mut fleet, mut rooms, mut due) = (Fleet::new()?, 0..count, Timestamp::ZERO);
    while !rooms.is_empty() || fleet.len() > 0 {
        let now = fleet.now();
        if now >= due && fleet.len() < MAX_CLIENTS {
            due = now + WAVE_GAP;
            for room in rooms.by_ref().take(WAVE) {
                for name in ["ada", "grace"] {
                    let client = Client::new(Join::new("gomoku", name).in_room(&format!("idle-{room}")));
                    fleet.add(&server.target, client, Player { dialled_at: now, sent: 0, accepted: 0 })?;
                }
            }
        }
        fleet.turn(play)?;
    }
    Ok(())
}

pub fn run(settings: &Settings) -> Result<()> {
    let (count, server) = (settings.scaled(ROOMS), Server::start(CONFIG)?);
    let rest = || {
        sleep(secs(1));
        let first = server.scrape()?;
        sleep(settings.span());
        let last = server.scrape()?;
        anyhow::Ok((last.cores_since(&first)? * 100.0, last))
    };
    let (empty_cpu, empty) = rest()?;
    open_rooms(&server, count)?;
    server.drain(&["tickwire_connections"])?;
    let (full_cpu, full) = rest()?;
    // The list takes memory of its own, so it comes last.
    let seats = server.rooms()?.into_iter().flat_map(|room| room.players);
    let held = seats.filter(|player| !player.connected).count();

    heading(&format!(
        "idle: {count} gomoku rooms, {} moves in, seats held, at rest for {:?}{}",
        2 * MOVES_EACH,
        settings.span(),
        settings.scale_note()
    ));
    row("rooms", full.get("tickwire_rooms")?, "", Target::AtLeast(count as f64));
    row("held seats", held as f64, "", Target::AtLeast(2.0 * count as f64));
    row("connections", full.get("tickwire_connections")?, "", Target::AtMost(0.0));
    row("server memory without rooms", empty.megabytes()?, "MB", Target::None);
    row("server memory", full.megabytes()?, "MB", Target::None);
    let each = (full.megabytes()? - empty.megabytes()?) * 1e3 / count as f64;
    row("per room", each, "kB", Target::AtMost(20.0));
    row("share of a core without rooms", empty_cpu, "%", Target::None);
    row("share of a core", full_cpu, "%", Target::AtMost(1.0));
    row("store errors", full.get("tickwire_store_errors_total")?, "", Target::AtMost(0.0));
    row("recording errors", full.get("tickwire_recording_errors_total")?, "", Target::AtMost(0.0));
    Ok(())
}
