//! Writes a room to its log: a checkpoint now and then, and what has changed in between.

use std::time::Duration;

use tickwire_proto::{Tick, Timestamp};
use tickwire_sim::state_size;

use crate::effect::Effect;
use crate::keys::MemberKey;
use crate::room::context::RoomContext;
use crate::room::member::Member;
use crate::room::play::{CommandSource, Match};
use crate::room::saved::{Changes, Checkpoint, RoomLogEntry, SavedMember, SavedState};
use crate::room::saver::{CheckpointSchedule, LogTail};
use crate::room::state::Room;
use crate::storage::Change;

/// A turn-based room's log is replaced at about this many entries.
const MAX_ENTRIES: u32 = 64;
/// A real-time checkpoint has the game's events of this long. A client that is further behind is told.
const RECENT_EVENTS: Duration = Duration::from_secs(4);

/// Asks for the writes that bring the store up to now. Runs the game's code.
pub(crate) fn save(room: &mut Room, cx: &mut RoomContext<'_>) {
    if let Some(game) = &mut room.game {
        game.start_timing(cx.env);
    }
    let roster_changed = room.roster.take_changed();
    let pending_changed = room.game.as_mut().is_some_and(|game| game.pending.take_changed());
    let part = room.game.as_ref().map_or(0, Match::part);
    let usual = cx.env.settings.rooms.checkpoint_seconds.0;
    let schedule;
    let mut entries = 1;
    let mut deferred_checkpoint = None;

    if let Some(mut tail) = room.saver.tail.take() {
        if let Some(checkpoint) = tail.deferred_checkpoint.take() {
            cx.effects.push(Effect::Persist(checkpoint));
            tail.entries = 1;
        }
        // A turn-based room's state holds its clock, which is always new.
        let state_changed =
            room.spec.is_turn_based() || roster_changed || pending_changed || part != tail.part;
        let changes = changes(room, cx, &tail, state_changed);
        cx.effects.push(Effect::Persist(Change::Append(tail.entries, changes.encode())));
        entries = tail.entries + 1;
        let is_checkpoint_due = if room.spec.is_turn_based() {
            tail.entries >= MAX_ENTRIES
        } else {
            tail.schedule.is_due(cx.now(), room.usage.demand())
        };
        if is_checkpoint_due {
            let (checkpoint, len) = checkpoint(room, cx);
            deferred_checkpoint = Some(checkpoint);
            schedule = CheckpointSchedule::after(cx.now(), usual, len);
        } else {
            schedule = tail.schedule;
        }
    } else {
        let (checkpoint, len) = checkpoint(room, cx);
        cx.effects.push(Effect::Persist(checkpoint));
        schedule = CheckpointSchedule::after(cx.now(), usual, len).out_of_step(room.id);
    }

    room.saver.is_stored = true;
    room.saver.tail = Some(LogTail {
        entries,
        frames_through: room.game.as_ref().map_or(Tick(0), |game| game.frames.through),
        notices_through: room.messages.last(),
        part,
        schedule,
        deferred_checkpoint,
    });
    if let Some(game) = &mut room.game {
        game.time_part(cx.env, |times| &mut times.save);
    }
}

fn changes(room: &Room, cx: &mut RoomContext<'_>, tail: &LogTail, with_state: bool) -> RoomLogEntry {
    let mut frames = None;
    if let Some(game) = &room.game
        && game.frames.through > tail.frames_through
    {
        debug_assert!(game.frames.after <= tail.frames_through, "frames are kept until they are saved");
        let writer = &mut cx.resources.writer;
        writer.clear();
        game.frames.write(tail.frames_through, room.spec.rules.schema(), writer);
        frames = Some((game.frames.through, writer.to_bytes()));
    }
    RoomLogEntry::Changes(Box::new(Changes {
        state: with_state.then(|| state(room, cx)),
        notices: room.messages.after(tail.notices_through),
        frames,
    }))
}

/// Also returns its length.
fn checkpoint(room: &mut Room, cx: &mut RoomContext<'_>) -> (Change, usize) {
    // The checkpoint replaces the frames in the store, so the match file must have them.
    if let Some(game) = &mut room.game
        && let Some(recorder) = &mut game.recorder
    {
        recorder.flush(cx.effects, &game.frames);
    }
    let play = room.game.as_ref().map(|game| (game.header.clone(), game.world.keyframe()));
    if let Some((_, keyframe)) = &play {
        room.usage.state_bytes = state_size(keyframe);
    }
    let spec = &room.spec;
    let max_event_age = if spec.is_turn_based() { Duration::MAX } else { RECENT_EVENTS };
    let notices = room.messages.to_save(cx.running_time(), max_event_age);
    let checkpoint = Checkpoint {
        game: spec.game().to_owned(),
        config: spec.rules.config_json().clone(),
        code: spec.code.text.clone(),
        sync: spec.sync,
        quick_match: spec.quick_match,
        private: spec.private,
        locked: spec.locked,
        state: state(room, cx),
        notices: notices.notices,
        notices_missing: notices.newest_missing,
        play,
    };
    let bytes = RoomLogEntry::Checkpoint(Box::new(checkpoint)).encode();
    let len = bytes.len();
    (Change::Replace(spec.label(), bytes), len)
}

fn millis_until(now: Timestamp, until: Timestamp) -> u64 {
    (until - now).as_millis() as u64
}

fn state(room: &Room, cx: &RoomContext<'_>) -> SavedState {
    let now = cx.running_time();
    let roster = &room.roster;
    let members = roster.members().map(|(key, member)| saved_member(now, key, member, room.messages.last()));
    let occupants = roster
        .occupants()
        .map(|occupant| (roster.player(occupant), occupant.identity(), occupant.profile.clone()));
    let mut state = SavedState {
        members: members.collect(),
        occupants: occupants.collect(),
        last_member_id: roster.last_member_id(),
        last_notice: room.messages.last(),
        result_notice: room.messages.last_result(),
        matches: room.epoch().0,
        kept_ms: roster.kept_until().map(|until| millis_until(now, until)),
        ..SavedState::default()
    };
    if let Some(game) = &room.game {
        state.part = game.part();
        state.clock = game.clock.due(cx.env.clock.turn_time());
        state.entering = game.pending.entries().to_vec();
        for scheduled in game.pending.commands() {
            if let CommandSource::Member(id) = scheduled.source {
                state.commands.push((scheduled.tick, id, scheduled.command.clone()));
            }
        }
        state.departed = game.attendance.departed.iter().cloned().collect();
        state.began = game.attendance.began;
        state.lineup = game.attendance.lineup.clone();
    }
    state
}

fn saved_member(now: Timestamp, key: MemberKey, member: &Member, last_notice: u64) -> SavedMember {
    SavedMember {
        id: key.id,
        name: member.name.text.clone(),
        seats: member.seats.clone(),
        held_ms: member.held_until().map(|until| millis_until(now, until)),
        awaited: member.is_awaited(),
        attempt: member.attempt,
        requests: member.requests.last,
        seats_asked: member.requests.seats_asked.clone(),
        notices_from: member.notices_from,
        notices_sent: member.last_notice_sent(last_notice),
        unkept: member.last_unkept_notice,
        grace_ms: Some(member.grace.as_millis() as u64),
        generation: member.generation,
        wish: member.wish,
    }
}
