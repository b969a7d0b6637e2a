//! A full server with one client that floods and one that never reads, beside the same without them.

mod rogue;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cpu_time::ProcessTime;

use self::rogue::{Rogue, Vice};
use crate::bystanders::{Bystanders, drone};
use crate::memory::FLAT;
use crate::netcode::secs;
use crate::server::Server;
use crate::table::{Target, heading, row};
use crate::{Settings, outcome};

/// About twice the time in which the unread stream's queue fills.
const PATIENCE: Duration = secs(150);

pub fn run(settings: &Settings) -> Result<()> {
    let (others, span) = (settings.scaled(settings.clients.into()).max(3) - 2, settings.span());
    let server = Server::start("")?;
    let mut crowd = Bystanders::join(&server.target, others)?;
    let start = server.scrape()?;
    let calm = crowd.watch_for(span)?;
    let before = server.scrape()?;

    let rogues = [Vice::Floods, Vice::NeverReads].map(Rogue::new);
    let [flooder, deaf] = &rogues;
    let (stop, began, cpu) = (AtomicBool::new(false), Instant::now(), ProcessTime::try_now()?);
    // By second. The run ends as far into the second unread queue as `span` is into the first.
    let (mut megabytes, mut end) = (Vec::new(), PATIENCE.max(2 * span));
    let (abused, after) = thread::scope(|scope| {
        let (target, stop) = (&server.target, &stop);
        let threads = [(flooder, others), (deaf, others + 1)].map(|(rogue, number)| {
            scope.spawn(move || rogue.run(target, || drone(Bystanders::GROUP, number), stop))
        });
        let abused = crowd.watch(|elapsed| {
            if elapsed >= secs(megabytes.len() as u64) {
                megabytes.push(server.scrape()?.megabytes()?);
            }
            if deaf.thrown_out.load(Relaxed) > 0 {
                end = end.min(elapsed.max(span) + span);
            }
            Ok(elapsed >= end)
        });
        let after = server.scrape();
        stop.store(true, Relaxed);
        threads.into_iter().try_for_each(outcome)?;
        anyhow::Ok((abused?, after?))
    })?;
    let seconds = began.elapsed().as_secs_f64();
    let early = megabytes.get(span.as_secs() as usize).context("the run ended early")?;
    let count = |counter: &AtomicU64| counter.load(Relaxed) as f64;

    heading(&format!(
        "abuse: {others} drone clients, one that floods and one that never reads, {seconds:.0} s{}",
        settings.scale_note()
    ));
    row("without the two: snapshots, mean", calm.mean_snapshots_per_second, "/s", Target::None);
    row("without the two: snapshots, worst client", calm.fewest_snapshots_per_second, "/s", Target::None);
    row("without the two: longest gap", calm.longest_gap_ms, "ms", Target::None);
    row("without the two: server CPU", before.cores_since(&start)?, "cores", Target::None);
    row("without the two: server memory", before.megabytes()?, "MB", Target::None);
    row("snapshots, mean", abused.mean_snapshots_per_second, "/s", Target::None);
    row("snapshots, worst client", abused.fewest_snapshots_per_second, "/s", Target::AtLeast(29.0));
    row("longest gap", abused.longest_gap_ms, "ms", Target::None);
    row("well-behaved clients dropped", calm.dropped + abused.dropped, "", Target::AtMost(0.0));
    row("server CPU", after.cores_since(&before)?, "cores", Target::None);
    row(&format!("server memory after {span:?}"), *early, "MB", Target::None);
    row("server memory at its peak", megabytes.iter().copied().fold(0.0, f64::max), "MB", Target::None);
    row("server memory at the end", after.megabytes()?, "MB", Target::None);
    let growth = (after.megabytes()? / early - 1.0) * 100.0;
    row(&format!("growth from {span:?} to the end"), growth, "%", Target::AtMost(FLAT));
    row("the flooder's messages", count(&flooder.messages) / seconds, "/s", Target::None);
    row("the flooder thrown out as rate_limited", count(&flooder.thrown_out), "", Target::AtLeast(1.0));
    row("the non-reader thrown out as too_slow", count(&deaf.thrown_out), "", Target::AtLeast(1.0));
    row(
        "other ends of their connections",
        count(&flooder.other_ends) + count(&deaf.other_ends),
        "",
        Target::None,
    );
    row("generator CPU", cpu.try_elapsed()?.as_secs_f64() / seconds, "cores", Target::None);
    Ok(())
}
