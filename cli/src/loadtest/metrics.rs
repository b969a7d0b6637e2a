//! What a server used during the measured time, read from its `/metrics` on a thread of its own.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde::Serialize;

const INTERVAL: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(10);
/// At this many points the memory series drops every other one, and its interval doubles.
const MAX_POINTS: usize = 1024;

#[derive(Clone, Copy, Serialize)]
pub struct Resident {
    seconds: u64,
    bytes: u64,
}

pub struct Scraper {
    /// Dropping this asks for the last scrape.
    running: Option<SyncSender<()>>,
    thread: JoinHandle<Result<Usage>>,
}

impl Scraper {
    pub fn start(admin_url: &str) -> Result<Self> {
        let url = format!("{admin_url}/metrics");
        let (running, stopped) = mpsc::sync_channel(0);
        let thread = std::thread::Builder::new().name("metrics".to_owned()).spawn(move || {
            let agent =
                ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
            let scrape =
                || match agent.get(&url).call().and_then(|mut reply| reply.body_mut().read_to_string()) {
                    Ok(text) => Ok(Scrape { at: Instant::now(), text }),
                    Err(error) => Err(anyhow!("cannot read {url}: {error}")),
                };
            let first = scrape()?;
            let (mut series, mut interval) = (vec![first.resident(&first)], INTERVAL);
            loop {
                let due = first.at + interval * series.len() as u32;
                let woken = stopped.recv_timeout(due.saturating_duration_since(Instant::now()));
                let last = scrape()?;
                let point = last.resident(&first);
                series.pop_if(|before| before.seconds == point.seconds);
                series.push(point);
                if woken != Err(RecvTimeoutError::Timeout) {
                    return Ok(Usage { first, last, series });
                }
                if series.len() == MAX_POINTS {
                    (series, interval) = (series.into_iter().step_by(2).collect(), interval * 2);
                }
            }
        })?;
        Ok(Self { running: Some(running), thread })
    }

    pub fn stop(&mut self) {
        self.running = None;
    }

    pub fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn into_usage(mut self) -> Result<Usage> {
        self.stop();
        self.thread.join().map_err(|_| anyhow!("the thread that reads the server's metrics failed"))?
    }
}

struct Scrape {
    at: Instant,
    text: String,
}

impl Scrape {
    /// The labels and value of each series with this name.
    fn series<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, f64)> {
        self.text.lines().filter_map(move |line| {
            let (labels, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
            (labels.is_empty() || labels.starts_with('{')).then_some((labels, value.parse().ok()?))
        })
    }

    fn sum(&self, name: &str) -> f64 {
        self.series(name).map(|(_, value)| value).sum()
    }

    /// The upper bound and cumulative count of each bucket.
    fn buckets<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (f64, f64)> {
        self.series(name).filter_map(|(labels, count)| {
            Some((labels.rsplit_once("le=\"")?.1.split('"').next()?.parse().ok()?, count))
        })
    }

    fn resident(&self, first: &Self) -> Resident {
        let seconds = (self.at - first.at).as_secs_f64().round() as u64;
        Resident { seconds, bytes: self.sum("process_resident_memory_bytes") as u64 }
    }
}

/// The server's metrics at both ends of the measured time.
pub struct Usage {
    first: Scrape,
    last: Scrape,
    pub series: Vec<Resident>,
}

impl Usage {
    pub fn gauge(&self, name: &str) -> f64 {
        self.last.sum(name)
    }

    pub fn increase(&self, counter: &str) -> f64 {
        self.last.sum(counter) - self.first.sum(counter)
    }

    pub fn per_second(&self, counter: &str) -> f64 {
        self.increase(counter) / (self.last.at - self.first.at).as_secs_f64()
    }

    /// A quantile of the samples that a histogram gained, interpolated within its bucket.
    pub fn quantile(&self, histogram: &str, share: f64) -> Option<f64> {
        let name = format!("{histogram}_bucket");
        let count = |scrape: &Scrape, bound| -> f64 {
            scrape.buckets(&name).filter(|bucket| bucket.0 == bound).map(|bucket| bucket.1).sum()
        };
        let gained = |bound| count(&self.last, bound) - count(&self.first, bound);
        let mut bounds: Vec<f64> = self.last.buckets(&name).map(|(bound, _)| bound).collect();
        bounds.sort_by(f64::total_cmp);
        let rank = Some(share * gained(f64::INFINITY)).filter(|&rank| rank > 0.0)?;
        let (mut floor, mut below) = (0.0, 0.0);
        for bound in bounds.into_iter().filter(|bound| bound.is_finite()) {
            let within = gained(bound);
            if within >= rank {
                return Some(floor + (bound - floor) * (rank - below) / (within - below));
            }
            (floor, below) = (bound, within);
        }
        Some(floor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_came_between_the_scrapes_counts() {
        let scrape = |fast: u32, slow: u32| {
            let text = format!(
                "# TYPE t histogram\nt_bucket{{le=\"1\"}} {fast}\nt_bucket{{le=\"3\"}} {slow}\n\
                 t_bucket{{le=\"+Inf\"}} {slow}\nn{{code=\"a\"}} {fast}\nn{{code=\"b\"}} {slow}\nn_more {slow}\n"
            );
            Scrape { at: Instant::now(), text }
        };
        let usage = Usage { first: scrape(1000, 1000), last: scrape(1050, 1100), series: Vec::new() };
        assert_eq!(usage.increase("n"), 150.0);
        assert_eq!([0.25, 0.75].map(|share| usage.quantile("t", share)), [Some(0.5), Some(2.0)]);
        assert_eq!(usage.quantile("absent", 0.5), None);
    }
}
