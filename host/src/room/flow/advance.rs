//! What a room does when its time comes: it steps its match, and sends out what each step made.

use std::time::Duration;

use tickwire_proto::frame::Command;
use tickwire_proto::message::{MatchResult, Notice, ServerMessage};
use tickwire_proto::{Audience, Tick, Timestamp};

use super::answers::answer_command;
use super::pause::{hold, is_unattended, unpause};
use super::presence::release_expired_seats;
use super::replicate::{
    Heartbeat, note_tick_without_snapshot, send_frames, send_heartbeats, send_keyframes, send_snapshots,
    send_views,
};
use super::result::conclude;
use super::seating::publish_roster;
use super::start::begin_if_ready;
use crate::effect::Effect;
use crate::environment::Environment;
use crate::room::computer::Computer;
use crate::room::context::RoomContext;
use crate::room::occupant::Occupant;
use crate::room::play::{CommandSource, Match, Pace, ScheduledCommand, SteppedFrame};
use crate::room::reliable_log::Addressee;
use crate::room::state::Room;
use crate::room::waiting::next_silence;
use crate::search::SearchResult;

/// A slowed room speaks this often, so that its clients do not take the server for lost.
const RESTING_HEARTBEAT: Duration = Duration::from_millis(250);
/// The same for one that an inspector holds. Its clients' inputs get ahead of it by this much.
const HELD_HEARTBEAT: Duration = Duration::from_millis(50);

/// When [`advance`] next has something to do. Runs the game's code.
pub(crate) fn next_wake(room: &Room, env: &Environment) -> Option<Timestamp> {
    let step = room.game.as_ref().and_then(|game| match &game.pace {
        Pace::RealTime(_) if game.is_paused && is_unattended(room) => None,
        Pace::RealTime(_) if game.is_held() => {
            Some(game.clock.time_of(game.world.tick()).max(room.usage.rests_until()) + HELD_HEARTBEAT)
        }
        Pace::RealTime(real_time) => {
            let step = real_time.schedule.next_wake(env.now(), &game.clock, game.world.tick());
            Some(step.max(room.usage.rests_until().min(env.now() + RESTING_HEARTBEAT)))
        }
        Pace::Turns => next_turn(room, game, env),
    });
    let silence = next_silence(room, env.clock.running_time());
    let running_times = [room.roster.next_expiry(), silence].into_iter().flatten();
    running_times.map(|time| env.clock.host_time_of_running(time)).chain(step).min()
}

fn next_turn(room: &Room, game: &Match, env: &Environment) -> Option<Timestamp> {
    if env.is_store_failing() {
        return None;
    }
    if !game.pending.is_empty() {
        return Some(env.now());
    }
    let deadline = game.world.next_deadline().map(|deadline| {
        let tick = deadline.max(game.world.tick() + 1);
        env.clock.host_time_of_turn(game.clock.time_of(tick))
    });
    let due = room.roster.computers().filter_map(Computer::due).chain(deadline).min()?;
    Some(due.max(room.usage.rests_until()))
}

/// Does what is due, and returns the number of ticks stepped.
pub(crate) fn advance(room: &mut Room, cx: &mut RoomContext<'_>) -> u64 {
    release_expired_seats(room, cx);
    if room.roll_call.is_open {
        room.waiters_changed = true;
        begin_if_ready(room, cx);
    }
    let stepped = if room.spec.is_turn_based() { take_turn(room, cx) } else { catch_up(room, cx) };
    publish_roster(room, cx);
    cx.env.metrics.ticks.increment(stepped);
    stepped
}

/// Steps the ticks of a real-time match that are due, for as long as the room's slice of time lasts.
fn catch_up(room: &mut Room, cx: &mut RoomContext<'_>) -> u64 {
    if is_unattended(room)
        && let Some(game) = &mut room.game
    {
        game.is_paused = true;
        return 0;
    }
    unpause(room, cx);
    if room.usage.is_resting(cx.now()) {
        send_heartbeats(room, cx, Heartbeat::BetweenTicks);
        return 0;
    }
    let is_held = hold(room, cx);
    give_up_lost_time(room, cx);
    let Some(game) = &mut room.game else { return 0 };
    game.start_timing(cx.env);
    let schedule = game.schedule();
    let before = game.world.tick();
    let mut last = game.clock.due(cx.now());
    if last <= before {
        if is_held || schedule.beats_between_ticks() {
            send_heartbeats(room, cx, Heartbeat::BetweenTicks);
        }
        return 0;
    }

    let is_snapshot_due = is_held || schedule.snapshots.falls_in(before, last);
    let slice_ends = cx.env.stopwatch() + room.usage.slice();
    let mut result = None;
    let mut had_command = false;
    let mut tick = before;
    while tick < last {
        tick = tick + 1;
        let outcome = step(room, cx, tick);
        result = result.or(outcome.result);
        had_command |= outcome.had_command;
        if cx.env.stopwatch() >= slice_ends {
            last = tick;
        }
        if tick < last || !is_snapshot_due {
            note_tick_without_snapshot(room);
        }
        time_sending(room, cx, 1);
    }
    room.usage.note_played(room.spec.tick_rate().time_of(Tick(last.since(before))));

    send_keyframes(room, cx);
    send_frames(room, cx, had_command);
    // After a catch-up only the newest state is worth sending.
    if is_snapshot_due || result.is_some() {
        send_snapshots(room, cx);
    } else if schedule.datagrams.falls_in(before, last) {
        send_heartbeats(room, cx, Heartbeat::OnTick);
    }
    time_sending(room, cx, 0);
    if let Some(result) = result {
        conclude(room, cx, result);
    }
    last.since(before)
}

/// For an inspector: the time since the last part went into sending, and `ticks` more are done.
fn time_sending(room: &mut Room, cx: &RoomContext<'_>, ticks: u64) {
    let Some(game) = &mut room.game else { return };
    game.time_part(cx.env, |times| &mut times.send);
    if let Some(watch) = &mut game.watch {
        watch.times.ticks += ticks;
    }
}

/// Moves the clock of a match that has fallen too far behind to catch up.
fn give_up_lost_time(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = &mut room.game else { return };
    // The ticks that wait for their batch are not late.
    let awaited = game.schedule().steps.next_after(game.world.tick());
    let max_lag = cx.env.settings.rooms.catch_up_seconds.0;
    let Some(lost) = game.clock.forgive(cx.now(), awaited, max_lag) else { return };
    // A slowed room is meant to fall behind.
    if !room.usage.is_slowed() {
        cx.env.metrics.stalls.increment(1);
        if cx.resources.stall_reports.take(cx.env.now(), 1.0, 1.0) {
            tracing::warn!(
                game = room.spec.game(),
                room = ?room.log_name(),
                lost_ms = lost.as_millis() as u64,
                "a room fell behind and gave up the lost time; others may have too"
            );
        }
    }
    for peer in room.roster.peers() {
        cx.effects.send(peer, &ServerMessage::ClockMoved);
    }
}

/// Steps a turn-based match once, if something has arrived, a deadline has passed or a computer has its move.
fn take_turn(room: &mut Room, cx: &mut RoomContext<'_>) -> u64 {
    let Some(game) = &mut room.game else { return 0 };
    if cx.env.is_store_failing() {
        return 0;
    }
    let due = game.clock.due(cx.env.clock.turn_time());
    let tick = due.max(game.world.tick() + 1);
    let deadline = game.world.next_deadline().unwrap_or(Tick::MAX);
    if game.pending.is_empty() && deadline > due {
        if !room.roster.computers().filter_map(Computer::due).any(|due| due <= cx.now()) {
            return 0;
        }
        // Its frame must hold nothing else, nor a deadline, so that it meets the very state that it was found for.
        if deadline > tick {
            schedule_computer_command(room, cx.now());
        }
    }

    if let Some(game) = &mut room.game {
        game.start_timing(cx.env);
    }
    let outcome = step(room, cx, tick);
    start_searches(room, cx);
    send_views(room, cx);
    time_sending(room, cx, 1);
    if let Some(result) = outcome.result {
        conclude(room, cx, result);
    }
    // Only the step shows whether a seat that was given up is open again.
    room.waiters_changed |= room.spec.quick_match && room.is_short_of_players();
    1
}

fn schedule_computer_command(room: &mut Room, now: Timestamp) {
    let Some(game) = &mut room.game else { return };
    let tick = game.world.tick();
    for (seat, computer) in room.roster.computers_mut() {
        if let Some(json) = computer.take_command(now) {
            let command = Command { seat: Some(seat), seq: tick.0 + 1, json };
            game.pending.schedule(ScheduledCommand { tick, source: CommandSource::Server, command });
            return;
        }
    }
}

fn start_searches(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = &room.game else { return };
    for (seat, computer) in room.roster.computers_mut() {
        if let Some(search) = computer.consider(cx.now(), room.id, seat, &game.world, &mut cx.resources.rng) {
            cx.effects.push(Effect::Search(search));
        }
    }
}

pub(crate) fn handle_search_result(room: &mut Room, cx: &mut RoomContext<'_>, result: SearchResult) {
    let computer = room.roster.computers_mut().find(|(seat, _)| *seat == result.seat);
    if let Some((_, computer)) = computer
        && let Err(fault) = computer.handle_result(result)
    {
        cx.fault = Some(fault);
    }
}

#[derive(Default)]
struct StepOutcome {
    result: Option<MatchResult>,
    had_command: bool,
}

/// Steps one tick, tells its events, and answers its commands.
fn step(room: &mut Room, cx: &mut RoomContext<'_>, tick: Tick) -> StepOutcome {
    let Some(game) = &mut room.game else { return StepOutcome::default() };
    let SteppedFrame { events, answers, result } = game.step(cx, &mut room.roster, tick);
    game.forget_old_frames(room.saver.frames_needed_after(&game.frames));
    for (audience, json) in events {
        for to in addressees(room, audience) {
            room.messages.post(cx, &room.roster, to, Notice::Event(tick, json.clone()));
        }
    }
    let had_command = !answers.is_empty();
    for (scheduled, answer) in answers {
        answer_command(room, cx, scheduled, answer);
    }
    StepOutcome { result, had_command }
}

/// Who is in an audience. A member with several seats is named once.
fn addressees(room: &Room, audience: Audience) -> Vec<Addressee> {
    match audience {
        Audience::Everyone => vec![Addressee::Everyone],
        Audience::Seat(seat) => {
            let holder = room.roster.occupant(seat).and_then(Occupant::member);
            holder.map(Addressee::Member).into_iter().collect()
        }
        Audience::Team(team) => {
            let is_in_team = |&seat| room.world().is_some_and(|world| world.team(seat) == Some(team));
            let members = room.roster.members().filter(|(_, member)| member.seats.iter().any(is_in_team));
            members.map(|(key, _)| Addressee::Member(key)).collect()
        }
        _ => Vec::new(),
    }
}
