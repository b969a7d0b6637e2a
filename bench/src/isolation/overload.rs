//! Newcomers who ask for three cores of a server that has one, and on which others play already.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use tickwire_client_core::{Client, Join};
use tickwire_sim::{Code, Game, Timestamp};

use super::figure::{self, Figure};
use super::games::{self, Burner};
use super::honest::{self, Experience, LEAST_SNAPSHOTS, Targets, Window, least};
use super::strangers::{Arrivals, Strangers};
use super::visitor::Visitor;
use crate::fleet::Next;
use crate::netcode::secs;
use crate::players::Kind;
use crate::server::Server;
use crate::table::{Target, heading, median, worst};
use crate::{Settings, outcome};

const EARLIER_ROOMS: usize = 4;
const NEWCOMERS: usize = (3.0 / Burner::CORES) as usize;
/// The newcomers that a whole core could carry beside the earlier rooms.
const ROOM_FOR: usize = (1.0 / Burner::CORES) as usize - EARLIER_ROOMS;
const ANSWER_TIME: Duration = secs(1);
const RETRY_AFTER: Duration = secs(1);
const POLL_GAP: Duration = Duration::from_millis(100);
const PATIENCE: Duration = secs(10);

fn newcomer(room: String, now: Timestamp, once_in: Next) -> (Client, Visitor) {
    Visitor::dial(Join::new(Burner::NAME, "newcomer").in_room(&room), now, once_in)
}

/// Polls the health check, and gives the share of its answers that were 503.
fn poll_health(server: &Server, span: Duration) -> Figure {
    let began = Instant::now();
    let mut statuses = Vec::new();
    while began.elapsed() < span {
        statuses.push(server.health());
        thread::sleep(POLL_GAP);
    }
    let unavailable = statuses.iter().filter(|status| **status == Some(503)).count();
    let percent = 100.0 * unavailable as f64 / statuses.len() as f64;
    // A server at its limit may rightly find room for one more now and then.
    Figure::new("/healthz is 503, share of polls", percent, "%", Target::AtLeast(90.0))
}

/// The time until a new room is granted; not a number if none is.
fn time_to_join(server: &Server, group: &str) -> Result<f64> {
    let arrivals = Arrivals { gap: POLL_GAP, ..Arrivals::burst(usize::MAX) };
    let dial = |number, now| newcomer(format!("{group}-{number}"), now, Next::Leave);
    let mut probes = Strangers::new(&server.target, arrivals, dial)?;
    probes.run_until(PATIENCE, |probes| probes.tally.joins > 0)?;
    let joins = probes.scripts.iter().filter_map(|probe| probe.joined_at);
    let seconds = least(joins.map(|at| (at - Timestamp::ZERO).as_secs_f64()));
    probes.leave()?;
    Ok(seconds)
}

fn newcomers_figures(newcomers: &[Visitor], now: Timestamp) -> Vec<Figure> {
    let mut refusal_times = Vec::new();
    let mut unanswered = 0;
    for newcomer in newcomers {
        match &newcomer.closed {
            Some((at, code)) if *code == Code::SERVER_FULL => {
                refusal_times.push((*at - newcomer.dialled_at).as_secs_f64());
            }
            _ if newcomer.joined_at.is_none() && now - newcomer.dialled_at > ANSWER_TIME => unanswered += 1,
            _ => {}
        }
    }
    let rates: Vec<f64> =
        newcomers.iter().filter_map(|newcomer| newcomer.snapshots_per_second(now)).collect();
    let in_time = Target::AtMost(ANSWER_TIME.as_secs_f64());
    vec![
        Figure::new("dial to server_full, slowest", worst(refusal_times), "s", in_time),
        Figure::count("dials with neither a room nor server_full", unanswered, Target::AtMost(0.0)),
        Figure::count("newcomers in a room at the end", rates.len(), Target::AtMost(ROOM_FOR as f64)),
        Figure::new("their snapshots, median", median(rates.iter().copied()), "/s", Target::None),
        Figure::new("their snapshots, worst", least(rates), "/s", Target::None),
    ]
}

/// Keeps up the load for `span`, and then takes it away.
fn overload(server: &Server, count: usize, span: Duration) -> Result<Vec<Figure>> {
    let arrivals = Arrivals { retry_after: Some(RETRY_AFTER), ..Arrivals::burst(count) };
    let dial = |number, now| newcomer(format!("newcomer-{number}"), now, Next::Stay);
    let mut newcomers = Strangers::new(&server.target, arrivals, dial)?;
    newcomers.run_for(ANSWER_TIME)?;
    let health = thread::scope(|scope| {
        let poller = scope.spawn(|| poll_health(server, span - ANSWER_TIME));
        newcomers.run_until(span + PATIENCE, |_| poller.is_finished())?;
        anyhow::Ok(outcome(poller))
    })?;
    let mut figures = vec![health];
    figures.extend(newcomers_figures(&newcomers.scripts, newcomers.now()));
    figures.extend(newcomers.tally.figures());
    newcomers.leave()?;
    Ok(figures)
}

fn earlier_players_figures(experience: &Experience) -> Vec<Figure> {
    let mut figures =
        experience.figures(Targets { snapshots: Target::AtLeast(LEAST_SNAPSHOTS), ..Targets::NONE });
    let rate = experience.test_snapshots_per_second;
    figures.push(Figure::new(
        "earlier 5% rooms' snapshots, worst",
        rate,
        "/s",
        Target::AtLeast(LEAST_SNAPSHOTS),
    ));
    figures
}

pub fn run(settings: &Settings) -> Result<()> {
    let count = settings.scaled(NEWCOMERS);
    let span = settings.span().max(2 * ANSWER_TIME);
    let server = games::start_server()?;
    let mut players = honest::join(&server, &[(Kind::Test(Burner::NAME), 1); EARLIER_ROOMS])?;

    let window = Window::open(&mut players, &server);
    let calm_health = players.during(|| Ok(poll_health(&server, honest::calm_span(span))))?;
    let calm = window.close(&mut players, &server);
    let calm_join = players.during(|| time_to_join(&server, "before"))?;

    let window = Window::open(&mut players, &server);
    let load = players.during(|| overload(&server, count, span))?;
    let loaded = window.close(&mut players, &server);
    let join = players.during(|| time_to_join(&server, "after"))?;

    heading(&format!(
        "overload: {count} newcomers ask for rooms of 5% of a core each, {span:?}{}",
        settings.scale_note()
    ));
    figure::print_calm(earlier_players_figures(&calm));
    figure::print_calm([calm_health, Figure::new("time to join", calm_join, "s", Target::None)]);
    figure::print(earlier_players_figures(&loaded));
    figure::print(load);
    Figure::new("from the load's end to a join", join, "s", Target::AtMost(5.0)).print();
    Ok(())
}
