//! One large room, beside as many clients in rooms of 64.

use anyhow::Result;

use crate::Settings;
use crate::loadtest::{self, ROOM_SIZE, Run};
use crate::table::{Target, heading, median, row};

/// 60, less the ticks that the edges of a short measured time can cut off.
pub const FULL_TICK_RATE: f64 = 59.5;

pub fn run(&Settings { clients, seconds, runs, .. }: &Settings) -> Result<()> {
    let (clients, cpu) =
        ((u32::from(clients) * 1000 / 256) as u16, |run: &Run| run.server_cpu_us_per_client_second);
    let mut pairs = Vec::new();
    for pair in 1..=runs {
        let rooms = loadtest::run(clients, ROOM_SIZE, seconds, &[])?;
        let crowd = loadtest::run(clients, clients, seconds, &[])?;
        eprintln!(
            "crowd {pair}/{runs}: rooms of {ROOM_SIZE} {:.0} µs, one room {:.0} µs",
            cpu(&rooms),
            cpu(&crowd)
        );
        pairs.push([rooms, crowd]);
    }
    let crowd = |figure: fn(&Run) -> f64| median(pairs.iter().map(|[_, crowd]| figure(crowd)));
    let in_rooms = median(pairs.iter().map(|[rooms, _]| cpu(rooms)));
    let ratio = median(pairs.iter().map(|[rooms, crowd]| cpu(crowd) / cpu(rooms)));

    heading(&format!("crowd: {clients} clients in one room, median of {runs} runs of {seconds} s"));
    row(&format!("CPU per client-second in rooms of {ROOM_SIZE}"), in_rooms, "µs", Target::None);
    row("CPU per client-second in one room", crowd(cpu), "µs", Target::None);
    row("one room against small rooms", ratio, "×", Target::AtMost(2.0));
    row("ticks", crowd(|run| run.server_ticks_per_second), "/s", Target::AtLeast(FULL_TICK_RATE));
    row("snapshots per client", crowd(|run| run.snapshots_per_second), "/s", Target::AtLeast(29.5));
    row("server CPU", crowd(cpu) * f64::from(clients) / 1e6, "cores", Target::AtMost(0.6));
    row("tick time, p99", crowd(|run| run.tick_ms.p99), "ms", Target::None);
    row("bytes down per client", crowd(|run| run.down_bytes_per_second) / 1e3, "kB/s", Target::None);
    row("generator CPU", crowd(|run| run.generator_cpu_share), "cores", Target::None);
    loadtest::soundness(pairs.iter().flatten());
    Ok(())
}
