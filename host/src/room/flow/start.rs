//! Begins a match, and brings a client into one.

use tickwire_proto::Tick;
use tickwire_proto::frame::Entry;
use tickwire_proto::message::{ServerMessage, Start, SyncMode};
use tickwire_sim::log::{Block, Header};
use tickwire_sim::{TickClock, World};

use super::answers::{answer_command, match_over};
use super::replicate::{send_keyframes, send_last_frames, send_views};
use super::roll_call::call_roll;
use super::seating::publish_roster;
use crate::effect::Effect;
use crate::keys::MemberKey;
use crate::room::context::RoomContext;
use crate::room::feed::{Feed, FrameFeed, SnapshotFeed};
use crate::room::play::{Match, Pace, Recorder, first_tick_time};
use crate::room::state::Room;

/// Begins the first match once its players are there, and the next once all of them have asked for it.
pub(super) fn begin_if_ready(room: &mut Room, cx: &mut RoomContext<'_>) {
    if is_ready(room, cx) {
        begin(room, cx);
    }
    let is_short = room.is_short_of_players();
    if let Some(game) = &mut room.game
        && !game.is_over()
    {
        let tick = match game.pace {
            Pace::Turns => game.clock.due(cx.env.clock.turn_time()),
            Pace::RealTime(_) => game.world.tick(),
        };
        game.attendance.note_players(is_short, tick);
    }
}

fn is_ready(room: &mut Room, cx: &mut RoomContext<'_>) -> bool {
    if room.roster.people().next().is_none() {
        return false;
    }
    match &room.game {
        None if room.spec.quick_match => call_roll(room, cx),
        None => !room.roster.members().any(|(_, member)| member.is_awaited()),
        Some(game) => {
            game.is_over()
                && !cx.env.is_draining
                && room.roster.people().all(|occupant| occupant.wants_rematch)
        }
    }
}

fn begin(room: &mut Room, cx: &mut RoomContext<'_>) {
    send_last_frames(room, cx);
    room.messages.begin_match();
    room.saver.require_checkpoint();
    for (_, computer) in room.roster.computers_mut() {
        computer.reset();
    }
    let mut game = new_match(room, cx);
    enter_players(room, &mut game);
    if let Some(last) = room.game.replace(game) {
        for scheduled in last.pending.into_commands() {
            answer_command(room, cx, scheduled, Err(match_over()));
        }
    }
    publish_roster(room, cx);
    for key in room.roster.member_keys() {
        room.roster[key].requests.last_command_tick = Tick(0);
        send_start(room, cx, key);
    }
    send_keyframes(room, cx);
}

fn new_match(room: &Room, cx: &mut RoomContext<'_>) -> Match {
    let rules = &room.spec.rules;
    let seed = cx.resources.rng.seed();
    // Ticks count on through rematches, so that a tick names one moment in the room.
    let first_tick = room.world().map_or(cx.resources.first_tick, World::tick);
    let world = World::starting_at(rules, seed, first_tick);
    let header = Header {
        room: room.spec.code.text.to_string(),
        room_id: room.id,
        match_number: room.epoch().0 + 1,
        ..Header::new(rules, seed)
    };
    let clock = TickClock::new(room.spec.tick_rate(), first_tick, first_tick_time(cx, rules));
    let mut game = Match::new(cx.env, header, world, clock, room.spec.sync);
    if cx.env.settings.recording.enabled {
        let blocks = vec![Block::keyframe(&game.world)];
        game.recorder = Some(Recorder::begin(cx.effects, game.header.clone(), blocks, &game.world));
    }
    game
}

/// Games give the first move by the order of entry, so that order goes round from match to match.
fn enter_players(room: &mut Room, game: &mut Match) {
    let mut seated: Vec<_> = room.roster.occupants().collect();
    seated.sort_by_key(|occupant| occupant.member().map_or(u64::MAX, |member| member.id));
    let shift = (game.epoch().0 as usize - 1) % seated.len().max(1);
    seated.rotate_left(shift);

    let mut voters = Vec::new();
    for occupant in seated {
        game.enter(occupant.join_entry(room.spec.sync));
        if !room.roster.player(occupant).connected {
            game.enter(Entry::Connected(occupant.seat, false));
        }
        if occupant.wants_rematch {
            voters.push(occupant.seat);
        }
    }
    for seat in voters {
        if let Some(occupant) = room.roster.occupant_mut(seat) {
            occupant.wants_rematch = false;
        }
    }
}

/// Tells a member of the match, if there is one, and gives its connection a feed.
pub(super) fn send_start(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey) {
    let Some(game) = &mut room.game else { return };
    let Some(connection) = room.roster.connection_mut(key) else { return };
    let rules = &room.spec.rules;
    let schedule = game.schedule();
    let mut start = Start {
        epoch: game.epoch(),
        match_number: game.epoch().0,
        rules_version: rules.game().rules_version(),
        sync: None,
        config: rules.config_json().clone(),
        schema: rules.schema().clone(),
        send_interval: schedule.snapshots.longest_gap(),
        // Uneven steps cannot be put in one number, so such a room asks for each input by its own tick.
        step_interval: schedule.steps.even_gap().unwrap_or(1),
        tick: game.world.tick(),
    };
    if game.is_turn_based() {
        start.tick = start.tick.max(game.clock.due(cx.env.clock.turn_time()));
        connection.feed = Feed::Views(Vec::new());
    } else if game.shares_frames() && connection.has_rules {
        start.sync = Some(SyncMode::Inputs);
        start.send_interval = schedule.frames.longest_gap();
        connection.feed =
            Feed::Frames(Box::new(FrameFeed::new(cx.env, schedule.frames, room.spec.tick_rate())));
    } else {
        // In either mode, a client without the game's code can follow by its schema.
        start.sync = Some(SyncMode::Snapshots);
        let mut feed =
            Box::new(SnapshotFeed::new(cx.env, schedule, &room.spec.rules, connection.reads_deltas()));
        if connection.has_rules
            && connection.wants_sets
            && let Some(level) = game.level()
        {
            feed.send_sets();
            cx.effects.send(connection.peer, &ServerMessage::Level(level));
        }
        connection.feed = Feed::Snapshots(feed);
    }
    cx.effects.send(connection.peer, &ServerMessage::Start(start));
    cx.effects.push(Effect::SetPaced { peer: connection.peer, is_paced: !game.is_turn_based() });
    // Otherwise a step is about to follow, which sends them.
    if game.is_turn_based() && game.pending.entries().is_empty() {
        send_views(room, cx);
    }
}
