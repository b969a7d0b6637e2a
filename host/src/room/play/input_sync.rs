//! What a match keeps for the clients that simulate it, so that it can explain a desync.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tickwire_proto::{Tick, Timestamp};
use tickwire_sim::{Difference, World};

use crate::inspection::DesyncReport;

/// A state whose checksum went out is kept for this many seconds.
const DISPUTE_SECONDS: u64 = 3;
/// A match logs at most one desync in this time.
const REPORT_PAUSE: Duration = Duration::from_secs(10);
const MAX_LOGGED_FIELDS: usize = 8;
const MAX_REPORTS: usize = 8;

#[derive(Default)]
pub(in crate::room) struct InputSync {
    /// The states whose checksums a client may yet dispute.
    checked: VecDeque<World>,
    next_report: Timestamp,
    /// The latest, for an inspector.
    pub reports: Vec<DesyncReport>,
}

impl InputSync {
    pub(super) fn note_checksum(&mut self, world: &World) {
        let kept_ticks = DISPUTE_SECONDS * u64::from(world.rules().schema().tick_rate().0);
        self.checked.retain(|checked| world.tick().since(checked.tick()) < kept_ticks);
        self.checked.push_back(world.clone());
    }

    /// How a client's state at `tick` differs; `None` if it is too soon for another report.
    pub fn report_desync(
        &mut self,
        now: Timestamp,
        player: &Arc<str>,
        tick: Tick,
        theirs: &[u8],
    ) -> Option<&DesyncReport> {
        if now < self.next_report {
            return None;
        }
        self.next_report = now + REPORT_PAUSE;
        let mut report =
            DesyncReport { tick, player: player.clone(), differences: Vec::new(), unknown: None };
        match self.compare(tick, theirs) {
            Ok(differences) => report.differences.extend(differences.into_iter().take(MAX_LOGGED_FIELDS)),
            Err(why) => report.unknown = Some(why),
        }
        if self.reports.len() == MAX_REPORTS {
            self.reports.remove(0);
        }
        self.reports.push(report);
        self.reports.last()
    }

    fn compare(&self, tick: Tick, theirs: &[u8]) -> Result<Vec<Difference>, String> {
        if theirs.is_empty() {
            return Err("the client's state is too large to upload".to_owned());
        }
        let own = self.checked.iter().find(|checked| checked.tick() == tick);
        own.ok_or("the server no longer has that tick")?
            .diff_keyframe(theirs)
            .map_err(|error| error.to_string())
    }
}
