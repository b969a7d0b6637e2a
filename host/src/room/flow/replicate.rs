//! Sends the state of a match to the members: as views, as snapshots, or as frames and keyframes.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tickwire_proto::message::ServerMessage;

use crate::effect::{Effect, Framed, frame};
use crate::ids::PeerId;
use crate::keys::MemberKey;
use crate::room::context::RoomContext;
use crate::room::feed::{Feed, FrameFeed, SnapshotFeed};
use crate::room::play::Pace;
use crate::room::roster::{Recipient, Roster};
use crate::room::state::Room;

/// While a room's keyframes on their way take this many bytes, spectators wait, and then share the next.
const MAX_KEYFRAME_BYTES: usize = 32 << 20;

fn snapshot_feeds(roster: &mut Roster) -> impl Iterator<Item = (PeerId, &mut SnapshotFeed)> {
    roster.recipients().filter_map(|Recipient { connection, .. }| match &mut connection.feed {
        Feed::Snapshots(feed) => Some((connection.peer, &mut **feed)),
        _ => None,
    })
}

fn frame_feeds(roster: &mut Roster) -> impl Iterator<Item = (PeerId, &mut FrameFeed)> {
    roster.recipients().filter_map(|Recipient { connection, .. }| match &mut connection.feed {
        Feed::Frames(feed) => Some((connection.peer, &mut **feed)),
        _ => None,
    })
}

/// Sends each member of a turn-based match the views that have changed for it.
pub(super) fn send_views(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = &room.game else { return };
    let mut public_view = None;
    for Recipient { key, seats, connection } in room.roster.recipients() {
        let Feed::Views(last_hashes) = &mut connection.feed else { continue };
        last_hashes.resize(seats.len().max(1), 0);
        for (index, last_hash) in last_hashes.iter_mut().enumerate() {
            let seat = seats.get(index).copied();
            let view = match seat {
                Some(own) if !game.attendance.was_anothers(own, key) => game.world.view(seat).to_string(),
                _ => public_view.get_or_insert_with(|| game.world.view(None).to_string()).clone(),
            };
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&view);
            if *last_hash != hash {
                *last_hash = hash;
                cx.effects.send(connection.peer, &ServerMessage::View(seat, view));
            }
        }
    }
}

/// Call it after a step that gets no snapshot.
pub(super) fn note_tick_without_snapshot(room: &mut Room) {
    let Some(game) = &mut room.game else { return };
    if let Pace::RealTime(real_time) = &mut game.pace
        && snapshot_feeds(&mut room.roster).next().is_some()
    {
        real_time.snapshot_sync.note_tick_between(&game.world);
    }
}

pub(super) fn send_snapshots(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = &mut room.game else { return };
    let moment = game.moment(game.world.tick());
    let Pace::RealTime(real_time) = &mut game.pace else { return };
    let sync = &mut real_time.snapshot_sync;

    // Each feed has left the cache since the last snapshot. Asked for together, they load side by side.
    for (_, feed) in snapshot_feeds(&mut room.roster) {
        tickwire_proto::prefetch(feed);
    }
    let mut is_wanted = game.recorder.as_ref().is_some_and(|recorder| recorder.wants_track(&game.world));
    let mut has_foci = false;
    for Recipient { key, seats, connection } in room.roster.recipients() {
        if let Feed::Snapshots(feed) = &mut connection.feed {
            is_wanted = true;
            has_foci |= feed.update_viewer(&game.attendance.seats_played(seats, key), &game.world);
        }
    }
    // Clients that simulate need no snapshots, but the game's values are still looked at now and then.
    if !is_wanted && !room.range_check.is_due(cx.now()) {
        return;
    }
    if let Some(value) = room.range_check.check(cx.now(), sync.publish(&game.world)) {
        let room = room.spec.log_name(room.id);
        tracing::warn!(?room, tick = moment.tick.0, "clients see a wrong value: {value}");
    }
    if !is_wanted {
        return;
    }

    if let Err(fault) = sync.update_table(&game.world, has_foci) {
        cx.fault = Some(fault);
        return;
    }
    if let Some(recorder) = &mut game.recorder {
        recorder.note_table(cx.effects, &cx.env.settings.recording, &game.world, sync.table());
    }
    let mut addressees = None;
    let mut feeds = snapshot_feeds(&mut room.roster).peekable();
    while let Some((peer, feed)) = feeds.next() {
        if let Some((_, next)) = feeds.peek() {
            next.prefetch();
        }
        let has_messages = || {
            cx.has_queued_for(peer)
                || addressees.get_or_insert_with(|| cx.effects.addressees()).contains(&peer)
        };
        if feed.observe(&game.world, sync.table(), has_messages) {
            feed.send_snapshot(cx, peer, &game.world, sync.table(), moment);
        }
    }
}

/// Sends frames to the clients whose turn it is. A command goes out at once, since the others cannot guess it.
pub(super) fn send_frames(room: &mut Room, cx: &mut RoomContext<'_>, had_command: bool) {
    let Some(game) = room.game.as_ref().filter(|game| game.shares_frames()) else { return };
    let moment = game.moment(game.world.tick());
    for (peer, feed) in frame_feeds(&mut room.roster) {
        if feed.take_turn(moment.tick, had_command) {
            feed.send_frames(cx, peer, &game.frames, room.spec.rules.schema(), moment);
        }
    }
}

/// Gives the clients that simulate the end of a match that is about to be replaced.
pub(super) fn send_last_frames(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = &room.game else { return };
    for (peer, feed) in frame_feeds(&mut room.roster) {
        feed.send_last_frames(cx, peer, &game.frames, room.spec.rules.schema());
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heartbeat {
    /// A tick has been stepped, and the clients that simulate have had their turn.
    OnTick,
    BetweenTicks,
}

/// Sends a datagram of no new tick to each client that would otherwise wait too long for one.
pub(super) fn send_heartbeats(room: &mut Room, cx: &mut RoomContext<'_>, heartbeat: Heartbeat) {
    let Some(game) = &room.game else { return };
    let Pace::RealTime(real_time) = &game.pace else { return };
    let table = real_time.snapshot_sync.table();
    for Recipient { connection, .. } in room.roster.recipients() {
        let peer = connection.peer;
        // The client sets its clock by its first datagram, which must therefore be fresh.
        if connection.feed.downlink_mut().is_some_and(|downlink| !downlink.has_begun()) {
            cx.effects.push(Effect::Wake(peer));
            continue;
        }
        match &mut connection.feed {
            Feed::Snapshots(feed) => feed.continue_snapshot(cx, peer, table, game.moment(table.tick())),
            Feed::Frames(feed) if heartbeat == Heartbeat::BetweenTicks => {
                let moment = game.moment(game.world.tick());
                feed.send_frames(cx, peer, &game.frames, room.spec.rules.schema(), moment);
            }
            _ => {}
        }
    }
}

/// Sends the keyframes that are due, each after the events that it makes its client skip.
pub(super) fn send_keyframes(room: &mut Room, cx: &mut RoomContext<'_>) {
    let Some(game) = room.game.as_ref().filter(|game| game.shares_frames()) else { return };
    let due = members_due_a_keyframe(&room.roster, cx);
    if due.is_empty() {
        return;
    }
    let in_flight = cx.keyframes_in_flight(room.roster.peers());
    let has_space = distinct_bytes(&in_flight) < MAX_KEYFRAME_BYTES;
    let mut keyframe: Option<Framed> = None;
    for key in due {
        if keyframe.is_none() && !has_space && room.roster[key].is_spectator() {
            continue;
        }
        let Some(connection) = room.roster.connection_mut(key) else { continue };
        let to = connection.peer;
        let Feed::Frames(feed) = &mut connection.feed else { continue };
        if in_flight.contains_key(&to) || cx.is_held_back(to) {
            continue;
        }
        let Some(events_after) = feed.take_owed_keyframe(cx.now(), game.world.tick()) else { continue };
        room.messages.send_events_after(cx.effects, key, &room.roster[key], events_after);
        let keyframe = keyframe.get_or_insert_with(|| frame(&ServerMessage::Keyframe(game.world.keyframe())));
        cx.effects.push(Effect::SendKeyframe { to, keyframe: keyframe.clone() });
    }
}

/// Players come first: spectators can share a keyframe that is made anyway.
fn members_due_a_keyframe(roster: &Roster, cx: &RoomContext<'_>) -> Vec<MemberKey> {
    let mut due = Vec::new();
    for (key, member) in roster.members() {
        if let Some(connection) = member.connection()
            && let Feed::Frames(feed) = &connection.feed
            && feed.is_keyframe_due(cx.now())
        {
            due.push(key);
        }
    }
    due.sort_by_key(|&key| roster[key].is_spectator());
    due
}

/// The size of these keyframes, where one that is shared counts once.
fn distinct_bytes(keyframes: &BTreeMap<PeerId, Framed>) -> usize {
    let sizes: BTreeMap<_, _> =
        keyframes.values().map(|keyframe| (keyframe.as_ptr(), keyframe.len())).collect();
    sizes.values().sum()
}
