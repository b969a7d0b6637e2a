//! A room's notices: numbered messages that each member gets once, across lost connections.
//!
//! A stream is reliable only while its connection lasts. So the room keeps each notice for as long as a
//! member may come back, and a member who does names the last number that it saw.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickwire_proto::message::{Notice, ServerMessage};
use tickwire_proto::{Tick, Timestamp};

use super::context::RoomContext;
use super::member::Member;
use super::roster::Roster;
use crate::effect::{Effects, Framed, frame};
use crate::keys::MemberKey;

/// What a kept notice costs beside its message.
const OVERHEAD: usize = 80;
/// The log may take this many bytes for each seat, and at least [`MIN_BYTES`].
const BYTES_PER_SEAT: usize = 8 << 10;
const MIN_BYTES: usize = 512 << 10;
/// Old events go in batches of this long, so that the members are seldom gone through.
const SWEEP: Duration = Duration::from_secs(1);

/// It is a stored format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LoggedNotice {
    pub number: u64,
    /// The id of the member that it is for; `None` for everyone.
    pub to: Option<u64>,
    /// For a game event, its tick; `Tick(0)` once its match is over.
    pub event: Option<Tick>,
    pub message: Framed,
}

impl LoggedNotice {
    fn cost(&self) -> usize {
        self.message.len() + OVERHEAD
    }

    fn is_for(&self, member: MemberKey) -> bool {
        self.to.is_none_or(|id| id == member.id)
    }

    fn deliver(&self, effects: &mut Effects, member: &Member) {
        let Some(connection) = member.connection() else { return };
        // A client that simulates makes the game's events itself.
        if self.event.is_none() || !connection.feed.simulates() {
            effects.send_framed(connection.peer, self.message.clone());
        }
    }
}

/// Who gets a notice.
#[derive(Clone, Copy)]
pub(super) enum Addressee {
    Everyone,
    Member(MemberKey),
}

struct Kept {
    /// A running time.
    at: Timestamp,
    notice: LoggedNotice,
}

/// The notices of a checkpoint.
pub(super) struct NoticesToSave {
    pub notices: Vec<LoggedNotice>,
    /// The newest notice that is left out.
    pub newest_missing: u64,
}

pub(super) struct ReliableLog {
    kept: VecDeque<Kept>,
    /// The number of the newest notice.
    last: u64,
    bytes: usize,
    max_bytes: usize,
    /// The newest notice that was dropped before its time, for lack of space.
    squeezed_out: u64,
    /// The number of the notice that told the last result.
    last_result: u64,
}

impl ReliableLog {
    pub fn new(seats: u16) -> Self {
        Self {
            kept: VecDeque::new(),
            last: 0,
            bytes: 0,
            max_bytes: (usize::from(seats) * BYTES_PER_SEAT).max(MIN_BYTES),
            squeezed_out: 0,
            last_result: 0,
        }
    }

    pub fn last(&self) -> u64 {
        self.last
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn last_result(&self) -> u64 {
        self.last_result
    }

    /// Sends a notice, and keeps it.
    pub fn post(&mut self, cx: &mut RoomContext<'_>, roster: &Roster, to: Addressee, notice: Notice) {
        self.last += 1;
        let mut event = None;
        match notice {
            Notice::Event(tick, _) => event = Some(tick),
            Notice::Ended(_) => self.last_result = self.last,
            _ => {}
        }
        let message = frame(&ServerMessage::Notice(self.last, notice));
        let mut notice = LoggedNotice { number: self.last, to: None, event, message };
        match to {
            Addressee::Member(member) => {
                notice.to = Some(member.id);
                notice.deliver(cx.effects, &roster[member]);
            }
            Addressee::Everyone => {
                for (_, member) in roster.members() {
                    notice.deliver(cx.effects, member);
                }
            }
        }
        self.bytes += notice.cost();
        self.kept.push_back(Kept { at: cx.running_time(), notice });
        self.drop_old(cx, roster);
    }

    /// A member needs what came since a little before it was last heard, for as long as it is away. A frozen
    /// page seems to be there all along, and will want the chat, but not the game's events.
    fn drop_old(&mut self, cx: &RoomContext<'_>, roster: &Roster) {
        let now = cx.running_time();
        let settings = &cx.env.settings;
        let unheard = 2 * settings.rooms.idle_seconds.0;
        let unheard_and_away = unheard + settings.rooms.grace_seconds.0.max(settings.browser_grace);
        let is_sweep_due = self
            .kept
            .front()
            .is_some_and(|oldest| oldest.notice.event.is_some() && now - oldest.at > unheard + SWEEP);
        let sweeps_events = is_sweep_due && roster.members().all(|(_, member)| member.connection().is_some());
        while let Some(oldest) = self.kept.front() {
            let lifetime =
                if sweeps_events && oldest.notice.event.is_some() { unheard } else { unheard_and_away };
            if now - oldest.at <= lifetime {
                if self.bytes <= self.max_bytes {
                    break;
                }
                self.squeezed_out = oldest.notice.number;
            }
            self.bytes -= oldest.notice.cost();
            self.kept.pop_front();
        }
    }

    /// Sends a notice to one member without keeping it, so that a flood of refusals cannot push out
    /// what the others may come back for.
    pub fn post_unkept(&mut self, effects: &mut Effects, member: &mut Member, notice: Notice) {
        self.last += 1;
        member.last_unkept_notice = self.last;
        if let Some(peer) = member.peer() {
            effects.send(peer, &ServerMessage::Notice(self.last, notice));
        }
    }

    fn notices(&self) -> impl Iterator<Item = &LoggedNotice> {
        self.kept.iter().map(|kept| &kept.notice)
    }

    /// Sends a returning member what came after the notice `seen`.
    pub fn resend(&self, effects: &mut Effects, key: MemberKey, member: &Member, seen: u64) {
        for notice in self.notices().filter(|notice| notice.number > seen && notice.is_for(key)) {
            notice.deliver(effects, member);
        }
        if seen < self.squeezed_out.max(member.last_unkept_notice)
            && let Some(peer) = member.peer()
        {
            effects.send(peer, &ServerMessage::NoticesMissed);
        }
    }

    /// Sends a member this match's events after `tick`, because its next keyframe skips them.
    pub fn send_events_after(&self, effects: &mut Effects, key: MemberKey, member: &Member, tick: Tick) {
        let Some(peer) = member.peer() else { return };
        for notice in self.notices() {
            if notice.event > Some(tick) && notice.number > member.notices_from && notice.is_for(key) {
                effects.send_framed(peer, notice.message.clone());
            }
        }
    }

    /// Forgets the last result, which a returning member would take for the new match's.
    pub fn begin_match(&mut self) {
        if let Ok(at) = self.kept.binary_search_by_key(&self.last_result, |kept| kept.notice.number) {
            self.bytes -= self.kept[at].notice.cost();
            self.kept.remove(at);
        }
        for kept in &mut self.kept {
            if let Some(tick) = &mut kept.notice.event {
                *tick = Tick(0);
            }
        }
    }

    pub fn after(&self, number: u64) -> Vec<LoggedNotice> {
        let first = self.kept.partition_point(|kept| kept.notice.number <= number);
        self.kept.range(first..).map(|kept| kept.notice.clone()).collect()
    }

    /// All of them, less the game's events that are older than `max_event_age`.
    pub fn to_save(&self, now: Timestamp, max_event_age: Duration) -> NoticesToSave {
        let mut saved = NoticesToSave { notices: Vec::new(), newest_missing: self.squeezed_out };
        for Kept { at, notice } in &self.kept {
            if notice.event.is_some() && now - *at > max_event_age {
                saved.newest_missing = saved.newest_missing.max(notice.number);
            } else {
                saved.notices.push(notice.clone());
            }
        }
        saved
    }

    /// The next notice gets the number after `last`.
    pub fn restore(&mut self, now: Timestamp, saved: NoticesToSave, last: u64, last_result: u64) {
        self.last = last;
        self.last_result = last_result;
        self.squeezed_out = saved.newest_missing;
        self.bytes = saved.notices.iter().map(LoggedNotice::cost).sum();
        self.kept = saved.notices.into_iter().map(|notice| Kept { at: now, notice }).collect();
    }
}
