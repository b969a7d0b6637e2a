//! Every kind of game at once on a lossy link, for a long time, while players come and go.

use std::time::Duration;

use anyhow::{Context, Result};
use tickwire_client_core::{Client, Event, Join, SyncMode};
use tickwire_drones::Drones;
use tickwire_fruit::FruitMerge;
use tickwire_sim::{Code, Rng, Timestamp};
use tickwire_sim_tests::Link;

use crate::Settings;
use crate::fleet::{Fleet, Next};
use crate::memory::FLAT;
use crate::netcode::secs;
use crate::server::Server;
use crate::table::{Target, heading, median, row};

const SAMPLE: Duration = secs(5);
/// Time for a goodbye to cross the link.
const FAREWELL: Duration = Duration::from_millis(300);

/// A game, its options and sync mode, whether against the computer, and how many play it at any time.
type Crowd = (&'static str, &'static str, Option<SyncMode>, bool, usize);

const CROWDS: [Crowd; 13] = [
    ("drones", r#"{"seats": 16}"#, None, false, 32),
    ("drones", r#"{"seats": 4}"#, Some(SyncMode::Inputs), false, 4),
    ("fruit", "", None, false, 4),
    ("fruit", "", Some(SyncMode::Snapshots), false, 4),
    ("tictactoe", "", None, false, 4),
    ("gomoku", "", None, false, 4),
    ("xiangqi", "", None, true, 2),
    ("go", r#"{"size": 9}"#, None, false, 4),
    ("banqi", "", None, true, 2),
    ("aeroplane", r#"{"seats": 4}"#, None, false, 4),
    ("chinese-checkers", r#"{"seats": 3}"#, None, false, 3),
    ("riichi", "", None, true, 2),
    ("taiwanese", "", None, false, 4),
];

struct Visitor {
    crowd: usize,
    leaves_at: Timestamp,
    has_left: bool,
}

#[derive(Default)]
struct Tally {
    visits: u64,
    matches: u64,
    checksums: u64,
    desyncs: u64,
    decode_errors: u64,
    redials: u64,
    requeues: u64,
    dropped: u64,
    /// The crowds that have lost a player.
    vacancies: Vec<usize>,
}

impl Tally {
    fn visit(&mut self, now: Timestamp, client: &mut Client, visitor: &mut Visitor) -> Next {
        while let Some(event) = client.poll_event() {
            match event {
                Event::Ended(_) => self.matches += 1,
                Event::Desync(_) => self.desyncs += 1,
                Event::Reconnecting(reason) if reason.code == Code::REQUEUED => self.requeues += 1,
                Event::Reconnecting(reason) => {
                    eprintln!("soak: a player of {} redials: {reason}", CROWDS[visitor.crowd].0);
                    self.redials += 1;
                }
                Event::Closed(reason) if !visitor.has_left => {
                    eprintln!("soak: a player of {} was dropped: {reason}", CROWDS[visitor.crowd].0);
                    (self.dropped, visitor.leaves_at) = (self.dropped + 1, now);
                }
                _ => {}
            }
        }
        if now >= visitor.leaves_at && !std::mem::replace(&mut visitor.has_left, true) {
            client.leave();
        }
        if now < visitor.leaves_at + FAREWELL {
            return Next::Stay;
        }
        self.checksums += client.stats().checksums;
        self.decode_errors += client.stats().decode_errors;
        self.vacancies.push(visitor.crowd);
        Next::Leave
    }
}

fn player(crowd: usize, number: u64) -> Client {
    let (game, options, sync, against_computer, _) = CROWDS[crowd];
    let mut join = Join::new(game, &format!("soak-{number}"));
    (join.options, join.sync) = (options.to_owned(), sync);
    join.computer = against_computer.then(|| "easy".to_owned());
    let client = Client::new(join).headless().autoplay(number.into());
    match game {
        "drones" => client.with_game::<Drones>(),
        "fruit" => client.with_game::<FruitMerge>(),
        _ => client,
    }
}

pub fn run(settings: &Settings) -> Result<()> {
    let (server, span) = (Server::start("")?, secs(60) * settings.minutes.unwrap_or(30));
    let (mut fleet, mut rng) = (Fleet::behind(Link::rtt_ms(60).loss(0.05))?, Rng::new(1.into()));
    let places = CROWDS.iter().enumerate().flat_map(|(index, crowd)| std::iter::repeat_n(index, crowd.4));
    let mut tally = Tally { vacancies: places.collect(), ..Tally::default() };
    let (players, mut megabytes) = (tally.vacancies.len(), Vec::new());
    while fleet.now() - Timestamp::ZERO < span {
        if let Some(crowd) = tally.vacancies.pop() {
            tally.visits += 1;
            let visitor =
                Visitor { crowd, leaves_at: fleet.now() + secs(10 + rng.below(110)), has_left: false };
            fleet.add(&server.target, player(crowd, tally.visits), visitor)?;
        }
        fleet.turn(|now, client, visitor| Ok(tally.visit(now, client, visitor)))?;
        if fleet.now() - Timestamp::ZERO >= SAMPLE * megabytes.len() as u32 {
            megabytes.push(server.scrape()?.megabytes()?);
        }
    }
    let sixths = megabytes.chunks(megabytes.len().div_ceil(6)).map(|part| median(part.iter().copied()));
    let (sixths, last) = (sixths.collect::<Vec<_>>(), server.scrape()?);
    let growth = sixths.last().zip(sixths.get(1)).context("the run was too short")?;

    heading(&format!("soak: {players} players of every game for {span:?}, at 60 ms RTT and 5% loss"));
    row("players who came", tally.visits as f64, "", Target::None);
    row("results that they saw", tally.matches as f64, "", Target::None);
    row("checksums that they compared", tally.checksums as f64, "", Target::AtLeast(1.0));
    row("desyncs", tally.desyncs as f64, "", Target::AtMost(0.0));
    row("decode errors", tally.decode_errors as f64, "", Target::AtMost(0.0));
    row("clients dropped", tally.dropped as f64, "", Target::AtMost(0.0));
    row("redials that kept the seat", tally.redials as f64, "", Target::None);
    row("times that a waiter queued again", tally.requeues as f64, "", Target::None);
    row("game faults", last.get("tickwire_game_faults_total")?, "", Target::AtMost(0.0));
    for (number, megabytes) in (1..).zip(&sixths) {
        row(&format!("memory, median of sixth {number}"), *megabytes, "MB", Target::None);
    }
    row(
        "growth from the second sixth to the last",
        (growth.0 / growth.1 - 1.0) * 100.0,
        "%",
        Target::AtMost(FLAT),
    );
    Ok(())
}
