//! The few threads, of the lowest priority, on which computer players' searches run.
//!
//! Searches are taken earliest deadline first. A search can give its best move so far at any moment, so the
//! pool need not refuse any under load: each gets an equal share of the time that is left until it is due. All
//! then play less deeply, and none is late.

use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use metrics::Gauge;
use tickwire_host::{Activity, ComputerConfig, Search, SearchResult};

/// The most threads for deep searches, unless the config names their number.
const MAX_DEFAULT_THREADS: u32 = 8;
/// How much a short queue may grow before it is next swept of cancelled searches.
const MIN_SWEEP_GAP: usize = 16;

/// Threads that run the searches of any number of hosts. An offline room has one, and so has a server.
///
/// The threads end when it is dropped, each once its search has ended or been cancelled.
pub struct SearchPool {
    deep: Workers,
    /// For answers that are due at once. Behind a deep search they would be late, which can give away a hand.
    instant: Workers,
}

impl SearchPool {
    /// Starts the threads. Unless `config` names their number, they leave `busy_cores` cores to the rooms.
    /// `gauge` follows the number of searches that wait or run.
    pub fn start(config: &ComputerConfig, busy_cores: u32, gauge: Gauge) -> io::Result<Self> {
        let threads = match config.threads {
            Some(threads) => threads.get().into(),
            None => {
                let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
                cores.saturating_sub(busy_cores).clamp(1, MAX_DEFAULT_THREADS)
            }
        };
        let think_time = config.think_seconds.0;
        Ok(Self {
            deep: Workers::start(threads, think_time, gauge.clone())?,
            instant: Workers::start(1, think_time, gauge)?,
        })
    }

    /// `deliver` is called on one of the pool's threads, unless the search is cancelled before it begins.
    pub fn submit(&self, search: Search, deliver: impl FnOnce(SearchResult) + Send + 'static) {
        let workers = if search.time_limit() == Some(Duration::ZERO) { &self.instant } else { &self.deep };
        workers.scheduler.submit(search, Box::new(deliver));
    }

    /// Where each of its threads notes whose search it is running.
    pub fn activities(&self) -> impl Iterator<Item = &Activity> {
        self.deep.activities.iter().chain(&self.instant.activities)
    }
}

/// Some threads with one queue. Dropping it ends them.
struct Workers {
    scheduler: Arc<SearchScheduler>,
    activities: Vec<Activity>,
}

impl Workers {
    fn start(threads: u32, think_time: Duration, gauge: Gauge) -> io::Result<Self> {
        let scheduler = Arc::new(SearchScheduler {
            queue: Mutex::default(),
            changed: Condvar::new(),
            load: AtomicUsize::new(0),
            gauge,
            threads,
            think_time,
        });
        let mut workers = Self { scheduler, activities: Vec::new() };
        for _ in 0..threads {
            let scheduler = workers.scheduler.clone();
            let activity = Activity::default();
            workers.activities.push(activity.clone());
            thread::Builder::new().name("computer".to_owned()).spawn(move || scheduler.work(&activity))?;
        }
        Ok(workers)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.scheduler.lock().is_closed = true;
        self.scheduler.changed.notify_all();
    }
}

type Deliver = Box<dyn FnOnce(SearchResult) + Send>;

struct QueuedSearch {
    search: Search,
    deliver: Deliver,
    /// When the answer is wanted: after the time to think, or sooner if the game says so.
    due: Instant,
}

#[derive(Default)]
struct SearchQueue {
    /// By when each should be done, and then in order of arrival.
    waiting: BTreeMap<(Instant, u64), QueuedSearch>,
    arrivals: u64,
    /// At this length the cancelled searches are thrown out. A computer player has one that is not, so the
    /// queue stays within twice their limit.
    sweep_at: usize,
    is_closed: bool,
}

impl SearchQueue {
    fn push(&mut self, search: QueuedSearch) {
        self.arrivals += 1;
        self.waiting.insert((search.due, self.arrivals), search);
    }

    /// Throws out the cancelled searches if the queue has grown enough, and returns their number.
    fn sweep(&mut self) -> usize {
        let before = self.waiting.len();
        if before >= self.sweep_at {
            self.waiting.retain(|_, queued| !queued.search.is_cancelled());
            self.sweep_at = 2 * self.waiting.len() + MIN_SWEEP_GAP;
        }
        before - self.waiting.len()
    }
}

/// What the threads of one [`Workers`] share.
struct SearchScheduler {
    queue: Mutex<SearchQueue>,
    changed: Condvar,
    /// The searches that wait or run. A running search reads it often, so it is outside the lock.
    load: AtomicUsize,
    gauge: Gauge,
    threads: u32,
    think_time: Duration,
}

impl SearchScheduler {
    fn lock(&self) -> MutexGuard<'_, SearchQueue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn submit(&self, search: Search, deliver: Deliver) {
        let due = Instant::now() + search.time_limit().unwrap_or(self.think_time).min(self.think_time);
        let mut queue = self.lock();
        self.note_ended(queue.sweep());
        queue.push(QueuedSearch { search, deliver, due });
        self.load.fetch_add(1, Ordering::Relaxed);
        self.gauge.increment(1);
        drop(queue);
        self.changed.notify_one();
    }

    fn note_ended(&self, searches: usize) {
        self.load.fetch_sub(searches, Ordering::Relaxed);
        self.gauge.decrement(searches as f64);
    }

    /// The body of each thread.
    fn work(&self, activity: &Activity) {
        lower_priority();
        while let Some(queued) = self.wait_for_search() {
            if !queued.search.is_cancelled() {
                self.run(queued, activity);
            }
            self.note_ended(1);
        }
    }

    /// `None` once the pool has been dropped.
    fn wait_for_search(&self) -> Option<QueuedSearch> {
        let is_idle = |queue: &mut SearchQueue| queue.waiting.is_empty() && !queue.is_closed;
        let mut queue = self.changed.wait_while(self.lock(), is_idle).unwrap_or_else(PoisonError::into_inner);
        if queue.is_closed {
            return None;
        }
        let (_, queued) = queue.waiting.pop_first()?;
        Some(queued)
    }

    fn run(&self, QueuedSearch { search, deliver, due }: QueuedSearch, activity: &Activity) {
        let began = Instant::now();
        let time_left = due.saturating_duration_since(began);
        let must_stop = || {
            let load = self.load.load(Ordering::Relaxed) as u32;
            began.elapsed() >= fair_share(time_left, self.threads, load)
        };
        let watched = activity.suspect(search.as_suspect());
        let result = search.run(must_stop);
        drop(watched);
        deliver(result);
    }
}

/// How long a search may run if it began with `time_left`, while `load` searches wait or run. Those that wait
/// are due no sooner, so each of them gets at least as much.
fn fair_share(time_left: Duration, threads: u32, load: u32) -> Duration {
    time_left * threads / load.max(threads)
}

/// Only on Linux can one thread's priority be lowered this way without the whole process's.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    {
        const LOWEST_PRIORITY: i32 = 19;
        if let Err(error) = rustix::process::nice(LOWEST_PRIORITY) {
            tracing::warn!(%error, "computer players run at the same priority as the rooms");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fifty_searches_share_the_time_to_think_and_the_last_is_not_late() {
        let think_time = Duration::from_millis(2500);
        let mut now = Duration::ZERO;
        for load in (1..=50).rev() {
            let share = fair_share(think_time - now, 1, load);
            assert_eq!(share, Duration::from_millis(50));
            now += share;
        }
        assert_eq!(now, think_time);
    }
}
