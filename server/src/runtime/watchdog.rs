//! Finds a thread that is stuck in a game's code, and notes whose room that is.
//!
//! A thread cannot be stopped from outside, so the cure is to end the process and recover every other room.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use tickwire_host::{Activity, Progress, Suspect};
use tokio::sync::watch;

use crate::persistence::crash_marker::MarkerFolder;

/// Time is counted in these, and not by a clock. A process that is paused, by a debugger or with its virtual
/// machine, pauses its watchdog too, and so has not hung.
const CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// A thread, and for how long it may make no progress.
pub(super) struct WatchedThread {
    activity: Activity,
    patience: Duration,
    last_seen: Progress,
    stuck_for: Duration,
}

impl WatchedThread {
    pub fn new(activity: &Activity, patience: Duration) -> Self {
        Self {
            activity: activity.clone(),
            patience,
            last_seen: Progress::default(),
            stuck_for: Duration::ZERO,
        }
    }

    /// Call it once in each interval.
    fn has_hung(&mut self) -> bool {
        let progress = self.activity.progress();
        if progress.is_working() && progress == self.last_seen {
            self.stuck_for += CHECK_INTERVAL;
        } else {
            self.stuck_for = Duration::ZERO;
        }
        self.last_seen = progress;
        self.stuck_for >= self.patience
    }
}

/// Its thread ends when it is dropped, or has found a hang.
pub(super) struct Watchdog {
    /// What has hung, in words.
    hang: watch::Receiver<Option<String>>,
    _keeps_running: mpsc::Sender<()>,
}

impl Watchdog {
    pub fn start(mut threads: Vec<WatchedThread>, markers: MarkerFolder) -> io::Result<Self> {
        let (keeps_running, dropped) = mpsc::channel();
        let (report, hang) = watch::channel(None);
        thread::Builder::new().name("watchdog".to_owned()).spawn(move || {
            while dropped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let Some(index) = threads.iter_mut().position(WatchedThread::has_hung) else { continue };
                let WatchedThread { last_seen, patience, .. } = &threads[index];
                if let Some(suspect) = &last_seen.suspect {
                    markers.note_hang(suspect.key);
                }
                let what =
                    format!("{} has not returned for {patience:?}", describe(last_seen.suspect.as_ref()));
                report.send_replace(Some(what.clone()));
                tracing::error!("{what}");
                return;
            }
        })?;
        Ok(Self { hang, _keeps_running: keeps_running })
    }

    pub fn hang(&self) -> Option<String> {
        self.hang.borrow().clone()
    }

    pub async fn wait_for_hang(&mut self) -> String {
        let _ = self.hang.wait_for(Option::is_some).await;
        self.hang().unwrap_or_default()
    }
}

fn describe(suspect: Option<&Suspect>) -> String {
    let Some(Suspect { key, game, code, tick }) = suspect else { return "a shard".to_owned() };
    let game = game.map_or(String::new(), |game| format!("{game} "));
    let room = code.as_ref().map_or(format!("{key:016x}"), |code| format!("{code:?}"));
    let tick = tick.map_or(String::new(), |tick| format!(", after tick {tick},"));
    format!("the code of {game}room {room}{tick}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hangs_within_a_second(thread: &mut WatchedThread, mut meanwhile: impl FnMut()) -> bool {
        (0..=5).any(|_| {
            meanwhile();
            thread.has_hung()
        })
    }

    #[test]
    fn only_a_thread_that_works_without_moving_on_has_hung() {
        let activity = Activity::default();
        let mut thread = WatchedThread::new(&activity, Duration::from_secs(1));
        assert!(!hangs_within_a_second(&mut thread, || {}), "it sleeps");

        let mut in_room = None;
        let enter_the_same_room_again = || {
            in_room = None;
            in_room = Some(activity.suspect(Suspect::default()));
        };
        assert!(!hangs_within_a_second(&mut thread, enter_the_same_room_again), "it is only busy");
        assert!(hangs_within_a_second(&mut thread, || {}));
    }
}
