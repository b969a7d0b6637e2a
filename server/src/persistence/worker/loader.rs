//! Turns a log from the store back into a room, and keeps a copy of one that cannot be resumed.

use std::path::PathBuf;

use metrics::Counter;
use tickwire_host::{Activity, Label, RecoveredRoom, RecoveryError, Suspect};
use tickwire_proto::stream::encode;
use tickwire_sim::{Games, catch_panic};

use crate::files::{create_folder, write_whole};
use crate::machine::MemoryLimit;
use crate::metrics::Metrics;
use crate::persistence::crash_marker::CrashMarker;
use crate::persistence::store::GAP;

/// A room that was running at this many crashes in a row is not resumed.
pub(super) const MAX_STRIKES: u8 = 3;
/// A room that needs more memory than this is large.
const SMALL_ROOM_BYTES: u64 = 1 << 20;
/// The part of the memory limit that recovery may fill with large rooms, and with small ones. A failover takes
/// rooms in no order, so the gap keeps space for the small. Both are above where newcomers are refused.
const FILL_WITH_LARGE: f32 = 0.85;
const FILL_WITH_SMALL: f32 = 0.92;

/// A log that has just become this shard's.
pub(super) struct TakenLog {
    pub key: u64,
    pub term: u32,
    pub strikes: u8,
    pub entries: Vec<Vec<u8>>,
    /// An estimate of the memory that its match needs.
    pub memory_bytes: u64,
}

/// Why a log is set aside. A room's players are told.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unresumable {
    #[error("its server went down {0} times in a row while running it")]
    CrashLoop(u8),
    #[error("its game hung on the server")]
    Hung,
    #[error("the server has too little memory for it")]
    TooLarge,
    /// With the panic's message.
    #[error("{0}")]
    Panicked(String),
    #[error(transparent)]
    Unreadable(#[from] RecoveryError),
    #[error("some of its moves were in a damaged part of the server's file")]
    LostMoves,
    #[error("it is a result that cannot be read")]
    UnreadableResult,
}

pub(super) struct RoomLoader {
    games: Games,
    marker: CrashMarker,
    pub activity: Activity,
    memory: MemoryLimit,
    set_aside_folder: PathBuf,
    set_aside: Counter,
}

impl RoomLoader {
    pub fn new(
        games: Games,
        marker: CrashMarker,
        set_aside_folder: PathBuf,
        memory: MemoryLimit,
        metrics: &Metrics,
    ) -> Self {
        Self {
            games,
            marker,
            activity: Activity::default(),
            memory,
            set_aside_folder,
            set_aside: metrics.set_aside.clone(),
        }
    }

    /// Replays a room's log, which runs its game's code.
    pub fn load(&mut self, log: &TakenLog, label: &Label) -> Result<RecoveredRoom, Unresumable> {
        if log.strikes >= MAX_STRIKES {
            return Err(Unresumable::CrashLoop(log.strikes));
        }
        let fill = if log.memory_bytes > SMALL_ROOM_BYTES { FILL_WITH_LARGE } else { FILL_WITH_SMALL };
        if self.memory.used_with(log.memory_bytes) > fill {
            return Err(Unresumable::TooLarge);
        }
        self.marker.set(Some(log.key));
        let game = self.games.get(&label.game).ok().map(|game| game.name());
        let watched = self.activity.suspect(Suspect { key: log.key, game, ..Suspect::default() });
        let room = self.replay(log, label);
        drop(watched);
        self.marker.set(None);
        room
    }

    /// A real-time match goes back to before a gap, as after a power cut. A turn-based one would have to
    /// take back moves that were confirmed.
    fn replay(&self, log: &TakenLog, label: &Label) -> Result<RecoveredRoom, Unresumable> {
        let has_gap = log.entries.last().is_some_and(|last| last == GAP);
        let usable = &log.entries[..log.entries.len() - usize::from(has_gap)];
        let read = || RecoveredRoom::read(&self.games, log.key, log.term, label.version, usable);
        let room = catch_panic(read).map_err(|panic| Unresumable::Panicked(panic.to_string()))??;
        if has_gap {
            if room.is_turn_based() {
                return Err(Unresumable::LostMoves);
            }
            let room = format!("{:016x}", log.key);
            tracing::warn!(room, "a room goes back to before the damage in its log");
        }
        Ok(room)
    }

    /// Keeps a log in a file, for whoever wants to find out what went wrong.
    pub fn keep_copy(&self, log: &TakenLog, why: &Unresumable) {
        let file = self.set_aside_folder.join(format!("{:016x}.room", log.key));
        let kept =
            create_folder(&self.set_aside_folder).and_then(|()| write_whole(&file, &encode(&log.entries)));
        tracing::error!(
            ?file,
            why = why.to_string(),
            error = kept.err().map(|error| error.to_string()),
            "a room is set aside; its match files stay"
        );
        self.set_aside.increment(1);
    }
}
