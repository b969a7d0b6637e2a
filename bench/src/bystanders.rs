//! Well-behaved drone players, and what each of them sees while something else loads their server.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tickwire_client_core::quic::Target;
use tickwire_client_core::{Client, Event, Join};
use tickwire_drones::Drones;
use tickwire_sim::{Tick, Timestamp};

use crate::fleet::{Fleet, Next};
use crate::loadtest::ROOM_SIZE;
use crate::netcode::secs;

const DIAL_GAP: Duration = Duration::from_millis(4);
/// Time for the clocks and the congestion windows to settle.
const WARM_UP: Duration = secs(3);

/// The drone player with this number, in a room of 64 that it shares with its neighbours by number.
pub fn drone(group: &str, number: usize) -> Client {
    let room = format!("{group}-{}", number / usize::from(ROOM_SIZE));
    let mut join = Join::new("drones", &format!("{group}-{number}")).in_room(&room);
    join.options = format!(r#"{{"seats":{ROOM_SIZE}}}"#);
    Client::new(join).with_game::<Drones>().headless().autoplay((number as u64).into())
}

#[derive(Default)]
struct Seen {
    snapshots: u64,
    /// The client's count of updates at the last visit. Its events merge snapshots that came together.
    updates: u64,
    first: Option<(Timestamp, Tick)>,
    last: Option<(Timestamp, Tick)>,
    longest_gap: Duration,
    dropped: bool,
}

impl Seen {
    fn note(now: Timestamp, client: &mut Client, seen: &mut Self) -> Result<Next> {
        let updates = client.stats().updates;
        seen.snapshots += updates - std::mem::replace(&mut seen.updates, updates);
        while let Some(event) = client.poll_event() {
            match event {
                Event::State(tick) => {
                    seen.first.get_or_insert((now, tick));
                    let gap = seen.last.replace((now, tick)).map_or(Duration::ZERO, |(at, _)| now - at);
                    seen.longest_gap = seen.longest_gap.max(gap);
                }
                Event::Refused(None, reason) => bail!("a well-behaved player was refused: {reason}"),
                Event::Reconnecting(_) | Event::Closed(_) => seen.dropped = true,
                _ => {}
            }
        }
        Ok(Next::Stay)
    }

    fn ticks_per_second(&self) -> f64 {
        match self.first.zip(self.last) {
            Some(((began, from), (ended, to))) if ended > began => {
                to.since(from) as f64 / (ended - began).as_secs_f64()
            }
            _ => 0.0,
        }
    }
}

pub struct Experience {
    pub mean_snapshots_per_second: f64,
    pub fewest_snapshots_per_second: f64,
    /// How fast the snapshots' ticks went up, on average.
    pub ticks_per_second: f64,
    pub longest_gap_ms: f64,
    /// The players who lost their connection, if only for a moment.
    pub dropped: f64,
}

pub struct Bystanders(Fleet<Seen>);

impl Bystanders {
    pub const GROUP: &str = "player";

    pub fn join(target: &Target, count: usize) -> Result<Self> {
        let mut crowd = Self(Fleet::new()?);
        for number in 0..count {
            crowd.0.add(target, drone(Self::GROUP, number), Seen::default())?;
            crowd.watch_for(DIAL_GAP)?;
        }
        let warm_up = crowd.watch_for(WARM_UP)?;
        ensure!(warm_up.fewest_snapshots_per_second > 0.0, "a player was not in play after {WARM_UP:?}");
        Ok(crowd)
    }

    pub fn watch_for(&mut self, span: Duration) -> Result<Experience> {
        self.watch(|elapsed| Ok(elapsed >= span))
    }

    /// Plays until `is_over`, which is told the time so far.
    pub fn watch(&mut self, mut is_over: impl FnMut(Duration) -> Result<bool>) -> Result<Experience> {
        let began = self.0.now();
        let fleet = &mut self.0;
        fleet.states().for_each(|seen| *seen = Seen { updates: seen.updates, ..Seen::default() });
        while !is_over(fleet.now() - began)? {
            fleet.turn(Seen::note)?;
        }
        let seconds = (fleet.now() - began).as_secs_f64();
        let all: Vec<&Seen> = fleet.states().map(|seen| &*seen).collect();
        let rates = || all.iter().map(|seen| seen.snapshots as f64 / seconds);
        Ok(Experience {
            mean_snapshots_per_second: rates().sum::<f64>() / all.len() as f64,
            fewest_snapshots_per_second: rates().fold(f64::NAN, f64::min),
            ticks_per_second: all.iter().map(|seen| seen.ticks_per_second()).sum::<f64>() / all.len() as f64,
            longest_gap_ms: all.iter().map(|seen| seen.longest_gap).max().unwrap_or_default().as_secs_f64()
                * 1e3,
            dropped: all.iter().filter(|seen| seen.dropped).count() as f64,
        })
    }
}
