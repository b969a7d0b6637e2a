//! One match in a room, and its parts.

mod attendance;
mod game;
mod input_queue;
mod input_sync;
mod pending;
mod real_time;
mod recorder;
mod schedule;
mod snapshot_sync;
mod watch;

pub(super) use self::attendance::{Attendance, LineupEntry, lineup};
pub(super) use self::game::{Match, Pace, SteppedFrame};
pub(super) use self::pending::{CommandSource, Pending, ScheduledCommand};
pub(super) use self::real_time::MAX_LEAD_SECONDS;
pub(super) use self::recorder::Recorder;
pub(super) use self::schedule::{TickSchedule, first_tick_time};
pub(super) use self::snapshot_sync::RangeCheck;
