//! A thousand clients that dial at the same instant, and what the running rooms notice of it.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use cpu_time::ProcessTime;
use tickwire_client_core::quic::Target as Address;
use tickwire_client_core::{Client, Join};
use tickwire_sim::Code;

use crate::bystanders::{Bystanders, drone};
use crate::crowd::FULL_TICK_RATE;
use crate::fleet::{Fleet, Next};
use crate::loadtest::ROOM_SIZE;
use crate::netcode::secs;
use crate::server::Server;
use crate::table::{Target, heading, median, percentile, row};
use crate::{Settings, outcome};

const CLIENTS: usize = 1000;
const DEADLINE: Duration = secs(5);
const PATIENCE: Duration = secs(30);
const RETRY_PAUSE: Duration = secs(1);

#[derive(Clone, Copy, Default)]
struct Arrival {
    was_told_to_retry: bool,
    /// When it had its first snapshot or view, or its end.
    settled: Option<Duration>,
    is_in_play: bool,
}

/// Drones load the server once they are in; turn-based players show the cost of the rush alone.
pub fn run(settings: &Settings) -> Result<()> {
    measure(settings, "drone", |number| drone("rush", number))?;
    measure(settings, "gomoku", |number| {
        let join = Join::new("gomoku", &format!("rush-{number}")).in_room(&format!("rush-{}", number / 2));
        Client::new(join).autoplay((number as u64).into())
    })
}

/// Lasts until the deadline, and after it until every client has settled.
fn rush(server: &Address, count: usize, client: fn(usize) -> Client) -> Result<Vec<Arrival>> {
    let (mut fleet, mut arrivals, mut retries) = (Fleet::new()?, vec![Arrival::default(); count], Vec::new());
    (0..count).try_for_each(|number| fleet.add(server, client(number), number))?;
    let began = fleet.now();
    loop {
        fleet.turn(|now, client, &mut number| {
            while client.poll_event().is_some() {}
            let arrival = &mut arrivals[number];
            arrival.is_in_play = client.closed().is_none() && client.stats().updates > 0;
            if client
                .closed()
                .is_some_and(|reason| [Code::SERVER_FULL, Code::TRY_AGAIN].contains(&reason.code))
            {
                (arrival.was_told_to_retry, arrival.settled) = (true, None);
                retries.push((now + RETRY_PAUSE, number));
            } else if arrival.is_in_play || client.closed().is_some() {
                arrival.settled.get_or_insert(now - began);
            }
            Ok(if client.closed().is_some() { Next::Leave } else { Next::Stay })
        })?;
        let now = fleet.now();
        for (_, number) in retries.extract_if(.., |(due, _)| *due <= now) {
            fleet.add(server, client(number), number)?;
        }
        let all_have_settled = arrivals.iter().all(|arrival| arrival.settled.is_some());
        if now - began >= if all_have_settled { DEADLINE } else { PATIENCE } {
            return Ok(arrivals);
        }
    }
}

fn measure(settings: &Settings, kind: &str, client: fn(usize) -> Client) -> Result<()> {
    let (count, playing) = (settings.scaled(CLIENTS), settings.scaled(2 * usize::from(ROOM_SIZE)));
    let server = Server::start("")?;
    let mut crowd = Bystanders::join(&server.target, playing)?;
    let calm = crowd.watch_for(DEADLINE)?;
    let (before, began, cpu) = (server.scrape()?, Instant::now(), ProcessTime::try_now()?);
    let (rushed, arrivals) = thread::scope(|scope| {
        let thread = scope.spawn(|| rush(&server.target, count, client));
        (crowd.watch(|_| Ok(thread.is_finished())), outcome(thread))
    });
    let generator = cpu.try_elapsed()?.as_secs_f64() / began.elapsed().as_secs_f64();
    let (rushed, arrivals, after) = (rushed?, arrivals?, server.scrape()?);
    let wait = |arrival: &Arrival| {
        arrival.settled.filter(|_| arrival.is_in_play).map_or(f64::INFINITY, |took| took.as_secs_f64())
    };
    let number = |suits: &dyn Fn(&Arrival) -> bool| arrivals.iter().filter(|one| suits(one)).count() as f64;
    let served =
        number(&|one| wait(one) <= DEADLINE.as_secs_f64() || one.was_told_to_retry && one.is_in_play);

    heading(&format!(
        "rush: {count} {kind} clients at once, while {playing} play drones{}",
        settings.scale_note()
    ));
    row("in play within 5 s, or after being told to retry", served, "", Target::AtLeast(count as f64));
    row("told to retry", number(&|one| one.was_told_to_retry), "", Target::None);
    row("time to play, median", median(arrivals.iter().map(wait)), "s", Target::None);
    row("time to play, slowest", percentile(arrivals.iter().map(wait).collect(), 1.0), "s", Target::None);
    let put_off = after.increase(&before, "tickwire_handshake_retries_total")?;
    row("handshake packets challenged or put off", put_off, "", Target::None);
    row("running rooms before: ticks", calm.ticks_per_second, "/s", Target::None);
    row("running rooms before: longest snapshot gap", calm.longest_gap_ms, "ms", Target::None);
    row("running rooms: ticks", rushed.ticks_per_second, "/s", Target::AtLeast(FULL_TICK_RATE));
    row("running rooms: longest snapshot gap", rushed.longest_gap_ms, "ms", Target::None);
    row("running rooms: snapshots, worst client", rushed.fewest_snapshots_per_second, "/s", Target::None);
    row("running rooms: clients dropped", calm.dropped + rushed.dropped, "", Target::AtMost(0.0));
    let stalls = after.increase(&before, "tickwire_stalls_total")?;
    row("times that any room gave up lost time", stalls, "", Target::AtMost(0.0));
    row("server CPU", after.cores_since(&before)?, "cores", Target::None);
    row("generator CPU", generator, "cores", Target::None);
    Ok(())
}
