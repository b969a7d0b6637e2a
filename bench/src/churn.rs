//! A hundred thousand joins and leaves, and what they leave behind in the server.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use tickwire_client_core::{Client, Join};
use tickwire_sim::{Code, Timestamp};

use crate::Settings;
use crate::fleet::{Fleet, Next};
use crate::memory::FLAT;
use crate::netcode::secs;
use crate::server::{Scrape, Server};
use crate::table::{Target, heading, row};

const JOINS: usize = 100_000;
/// Enough to fill the server's bounded memory of recent joins, and to reach the allocator's high-water mark.
const WARM_UP: usize = 20_000;
const AT_ONCE: usize = 128;
const CONFIG: &str = "[rooms]\ngrace_seconds = 1\nidle_seconds = 1\n[limits]\nhandshakes_per_second = 20000";
const GAMES: [&str; 3] = ["drones", "fruit", "gomoku"];
/// Shares no factor with the cycle of games and ways to join, so every kind of client sometimes vanishes.
const VANISH_EVERY: usize = 7;
/// How long a client waits in its room for a first snapshot or view. A quick match may not have begun.
const LONGEST_STAY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = secs(20);
/// The guests come as fast as they can, and so may fill the shard.
const RETRY_AFTER: Duration = secs(1);

struct Guest {
    number: usize,
    dialled_at: Timestamp,
    joined_at: Option<Timestamp>,
}

#[derive(Default)]
struct Tally {
    joined: u32,
    played: u32,
    vanished: u32,
    turned_away: u32,
}

/// Guests come in pairs, which take turns at each game by code and by quick match.
fn client(number: usize) -> Client {
    let pair = number / 2;
    let join = Join::new(GAMES[pair / 2 % GAMES.len()], &format!("guest-{number}"));
    Client::new(if pair.is_multiple_of(2) { join.in_room(&format!("churn-{pair}")) } else { join }).headless()
}

fn churn(server: &Server, numbers: Range<usize>) -> Result<Tally> {
    let (mut fleet, mut tally, mut first_failure) = (Fleet::new()?, Tally::default(), None);
    let mut waiting: VecDeque<usize> = numbers.collect();
    while !waiting.is_empty() || fleet.len() > 0 {
        while fleet.len() < AT_ONCE
            && let Some(number) = waiting.pop_front()
        {
            let guest = Guest { number, dialled_at: fleet.now(), joined_at: None };
            fleet.add(&server.target, client(number), guest)?;
        }
        fleet.turn(|now, client, guest| {
            if client.closed().is_some_and(|reason| reason.code == Code::SERVER_FULL) {
                if now - guest.dialled_at < RETRY_AFTER {
                    return Ok(Next::Stay);
                }
                tally.turned_away += 1;
                waiting.push_front(guest.number);
                return Ok(Next::Leave);
            }
            if client.closed().is_some() || now - guest.dialled_at > PATIENCE {
                first_failure
                    .get_or_insert(client.closed().map_or("no answer".to_owned(), ToString::to_string));
                return Ok(Next::Leave);
            }
            guest.joined_at = guest.joined_at.or(client.seat().map(|_| now));
            let has_played = client.stats().updates > 0;
            if !guest.joined_at.is_some_and(|at| has_played || now - at >= LONGEST_STAY) {
                return Ok(Next::Stay);
            }
            let vanishes = guest.number.is_multiple_of(VANISH_EVERY);
            tally.joined += 1;
            tally.played += u32::from(has_played);
            tally.vanished += u32::from(vanishes);
            Ok(if vanishes { Next::Vanish } else { Next::Leave })
        })?;
    }
    first_failure.into_iter().for_each(|failure| eprintln!("churn: the first join that failed: {failure}"));
    Ok(tally)
}

/// The open files and the metrics, once the last held seat has run out and the last file is written.
fn settle(server: &Server) -> Result<(f64, Scrape)> {
    server.drain(&["tickwire_connections", "tickwire_rooms"])?;
    std::thread::sleep(secs(2));
    Ok((server.open_files(), server.scrape()?))
}

pub fn run(settings: &Settings) -> Result<()> {
    let (warm_up, joins, server) = (settings.scaled(WARM_UP), settings.scaled(JOINS), Server::start(CONFIG)?);
    churn(&server, 0..warm_up)?;
    let (files_before, before) = settle(&server)?;
    let began = Instant::now();
    let tally = churn(&server, warm_up..warm_up + joins)?;
    let rate = f64::from(tally.joined) / began.elapsed().as_secs_f64();
    let (files, after) = settle(&server)?;
    let seats: usize = server.rooms()?.iter().map(|room| room.players.len()).sum();

    heading(&format!(
        "churn: {joins} joins and leaves after {warm_up} to warm up; 20,000 handshakes a second allowed, \
         grace and idle times of 1 s{}",
        settings.scale_note()
    ));
    row("joins", tally.joined.into(), "", Target::AtLeast(joins as f64));
    row("of those, with a snapshot or a view", tally.played.into(), "", Target::None);
    row("of those, gone without a goodbye", tally.vanished.into(), "", Target::None);
    row("times told that the server is full", tally.turned_away.into(), "", Target::None);
    row("rate of joins", rate, "/s", Target::None);
    row("rooms left", after.get("tickwire_rooms")?, "", Target::AtMost(0.0));
    row("seats left", seats as f64, "", Target::AtMost(0.0));
    row("connections left", after.get("tickwire_connections")?, "", Target::AtMost(0.0));
    row("open files after the warm-up", files_before, "", Target::None);
    row("open files at the end", files, "", Target::AtMost(files_before));
    row("server memory after the warm-up", before.megabytes()?, "MB", Target::None);
    row("server memory at the end", after.megabytes()?, "MB", Target::None);
    row("growth", (after.megabytes()? / before.megabytes()? - 1.0) * 100.0, "%", Target::AtMost(FLAT));
    row("store errors", after.get("tickwire_store_errors_total")?, "", Target::AtMost(0.0));
    row("recording errors", after.get("tickwire_recording_errors_total")?, "", Target::AtMost(0.0));
    Ok(())
}
