//! Members come, lose their connection, come back to a held seat, and leave.

use tickwire_proto::message::{Join, Joined, ServerMessage};
use tickwire_proto::{Code, Reason};

use super::answers::answer_request;
use super::pause::unpause;
use super::replicate::send_keyframes;
use super::result::{send_lineup, send_result};
use super::roll_call::{displace_waiter, restart_roll_call};
use super::seating::{
    dismiss, note_connected, publish_roster, publish_roster_except, seat, seat_bots, seat_computers, unseat,
};
use super::start::{begin_if_ready, send_start};
use crate::effect::{Effect, When, frame};
use crate::keys::MemberKey;
use crate::resume_token::ResumeToken;
use crate::room::context::RoomContext;
use crate::room::entrant::Entrant;
use crate::room::feed::Feed;
use crate::room::member::{ClientInfo, Member, MemberConnection, Presence, Wish};
use crate::room::occupant::Occupant;
use crate::room::state::Room;
use crate::room::vacancy::{
    check_computers, check_may_add_computers, held_for, open_seats, seat_for, seats_for_computers,
};

/// Who asks for a member's seats.
#[derive(Clone, Copy)]
pub(crate) enum Returning {
    /// Another process or page than the one that had them, which takes them over.
    NewClient,
    /// A client that had them in this generation, and has read the notices up to `seen`.
    SameClient { generation: u32, seen: u64 },
    /// A client that never got the answer to its join.
    RepeatedJoin,
}

/// Whether a client's physics are the server's, as far as that matters and can be told.
fn check_physics(room: &Room, client: ClientInfo) -> Result<(), Reason> {
    let theirs = client.physics.unwrap_or(0);
    if room.spec.is_turn_based() || theirs == 0 {
        return Ok(());
    }
    let ours = room.spec.rules.game().physics_fingerprint();
    if ours == 0 || ours == theirs {
        return Ok(());
    }
    Err(Code::VERSION_MISMATCH.because(format!(
        "the client's physics are build {theirs:016x} and the server's {ours:016x}; build both with the same \
         versions and features of Rapier and its maths crates"
    )))
}

/// Lets a newcomer in, and returns the member's id. `wish` is that of a player who is here by quick match.
pub(crate) fn admit(
    room: &mut Room,
    cx: &mut RoomContext<'_>,
    client: ClientInfo,
    entrant: Entrant,
    join: &Join,
    wish: Option<Wish>,
) -> Result<u64, Reason> {
    check_physics(room, client)?;
    let mut place = None;
    if join.spectate {
        check_spectators(room, cx)?;
    } else if let Some(held) = held_for(room, &entrant) {
        readmit(room, cx, client, held.id, Returning::NewClient)?;
        return Ok(held.id);
    } else {
        place = Some(seat_for(room, cx.running_time(), &entrant)?);
    }
    let mut computer_skill = None;
    if let Some(skill) = &join.computer {
        let other_seats = open_seats(room).count().saturating_sub(1);
        let count = seats_for_computers(room, cx).len().min(other_seats);
        computer_skill = Some(check_computers(room, cx, skill, count)?);
        if count > 0 {
            check_may_add_computers(room, cx.running_time(), None)?;
        }
    }

    tracing::debug!(room = ?room.log_name(), name = ?entrant.name.text, seat = place.map(|seat| seat.0), "joined");
    let connection = MemberConnection::new(cx.running_time(), client);
    let mut member = Member::new(entrant.name.clone(), Presence::Connected(connection), room.messages.last());
    member.attempt = join.attempt;
    member.wish = wish;
    let key = room.roster.add_member(member);
    cx.effects.push(Effect::SaveSoon);
    if let Some(place) = place {
        displace_waiter(room, cx, place);
        seat(room, Occupant::person(place, entrant, key));
    }
    if let Some(skill) = computer_skill {
        seat_computers(room, cx, skill);
    }
    seat_bots(room, cx);

    greet(room, cx, key, client, room.messages.last());
    send_result(room, cx, key);
    send_keyframes(room, cx);
    begin_if_ready(room, cx);
    Ok(key.id)
}

fn check_spectators(room: &Room, cx: &RoomContext<'_>) -> Result<(), Reason> {
    let limit = cx.env.settings.limits.spectators;
    if room.roster.spectator_count() >= limit as usize {
        let code = &room.spec.code.text;
        return Err(Code::ROOM_FULL.because(format!("room {code:?} has its limit of {limit} spectators")));
    }
    Ok(())
}

/// Gives the seats of the member with this id to a new connection at once, even if the old one looks alive.
pub(crate) fn readmit(
    room: &mut Room,
    cx: &mut RoomContext<'_>,
    mut client: ClientInfo,
    id: u64,
    who: Returning,
) -> Result<(), Reason> {
    let Some(key) = room.roster.find_member(id) else {
        let why = "the seat was given up, or held for as long as this server holds seats; join again";
        return Err(Code::RESUME_FAILED.because(why));
    };
    client.has_rules &= check_physics(room, client).is_ok();
    let last_notice = room.messages.last();
    let member = &mut room.roster[key];
    let seen = match who {
        Returning::SameClient { generation, .. } if generation < member.generation => {
            return Err(Code::REPLACED.because("another client has taken these seats over"));
        }
        Returning::SameClient { generation, seen } => {
            // A crash may have cost the room its newest generation.
            member.generation = generation;
            seen.clamp(member.notices_from, last_notice)
        }
        Returning::RepeatedJoin => member.notices_from,
        Returning::NewClient => {
            member.generation = member.generation.saturating_add(1);
            cx.effects.push(Effect::SaveSoon);
            // It cannot tell which events its forerunner has already shown.
            member.notices_from =
                member.last_notice_sent(last_notice).clamp(member.notices_from, last_notice);
            member.notices_from
        }
    };
    dismiss(room, cx, key, Code::REPLACED.because("another connection has resumed this one's seats"));
    room.roster.set_presence(key, Presence::Connected(MemberConnection::new(cx.running_time(), client)));
    note_connected(room, key);

    greet(room, cx, key, client, seen);
    room.messages.resend(cx.effects, key, &room.roster[key], seen);
    send_keyframes(room, cx);
    // The client may be new to the seat, or may have seen a rematch begin that a crash has undone.
    if room.messages.last_result() <= seen {
        send_result(room, cx, key);
    }
    for number in std::mem::take(&mut room.roster[key].requests.seats_asked) {
        let lost = Code::TRY_AGAIN.because("the connection was lost before the seat was granted");
        answer_request(room, cx, key, number, Err(lost));
    }
    begin_if_ready(room, cx);
    Ok(())
}

/// Tells a new connection where it is. Its notices will follow the one numbered `seen`.
fn greet(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey, client: ClientInfo, seen: u64) {
    room.roster.keep_until(None);
    unpause(room, cx);
    room.roster[key].grace = client.grace;
    publish_roster_except(room, cx, Some(client.peer));
    cx.effects.push(Effect::Attach { peer: client.peer, member: key });
    if !room.roster[key].is_spectator() {
        restart_roll_call(room, cx, key);
    }
    send_joined(room, cx, key, seen);
    let roster = room.roster.occupants().map(|occupant| (occupant.seat, Some(room.roster.player(occupant))));
    cx.effects.send(client.peer, &ServerMessage::Roster(roster.collect()));
    send_start(room, cx, key);
    send_lineup(room, cx, key);
}

pub(super) fn resume_token(room: &Room, cx: &RoomContext<'_>, key: MemberKey) -> String {
    cx.env.resume_key.sign(ResumeToken {
        room: room.id,
        member: key.id,
        generation: room.roster[key].generation,
    })
}

fn send_joined(room: &Room, cx: &mut RoomContext<'_>, key: MemberKey, seen: u64) {
    let member = &room.roster[key];
    let Some(to) = member.peer() else { return };
    let message = frame(&ServerMessage::Joined(Joined {
        room: room.spec.code.text.to_string(),
        seats: member.seats.clone(),
        resume: resume_token(room, cx, key),
        requests: member.requests.last,
        notices: seen,
    }));
    // While nothing can be saved, only those who had a seat before get this far. They must know to stay.
    cx.effects.push(Effect::Send { to, message, when: When::NowIfStoreFails });
}

/// Tells a member that its seats have changed.
pub(super) fn announce_seats(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey) {
    if let Some(connection) = room.roster.connection_mut(key)
        && let Feed::Views(last_hashes) = &mut connection.feed
    {
        last_hashes.clear();
    }
    send_joined(room, cx, key, room.messages.last());
}

/// A waiter is there. `answer` is the roll call that it answers, if any.
pub(crate) fn handle_present(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey, answer: Option<u32>) {
    if let Some(number) = answer
        && let Some(connection) = room.roster.connection_mut(key)
    {
        connection.roll_call_answered = number;
    }
    room.waiters_changed = true;
    begin_if_ready(room, cx);
}

/// A member's connection has ended. Its seats are held if it may come back.
pub(crate) fn disconnect(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey, reason: &Reason) {
    let may_return = [Code::TIMEOUT, Code::TRANSPORT, Code::TRY_AGAIN].contains(&reason.code);
    tracing::debug!(room = ?room.log_name(), name = ?room.roster[key].name.text, may_return, "disconnected");
    if may_return {
        let until = cx.running_time() + room.roster[key].grace;
        room.roster.set_presence(key, Presence::Away { until, last_notice: room.messages.last() });
        room.waiters_changed = true;
        note_connected(room, key);
        begin_if_ready(room, cx);
    } else {
        remove(room, cx, key);
    }
    publish_roster(room, cx);
}

/// Lets a member go, and sees to what follows from its empty seats.
pub(super) fn remove(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey) {
    unseat(room, cx, key);
    seat_bots(room, cx);
    begin_if_ready(room, cx);
}

pub(super) fn release_expired_seats(room: &mut Room, cx: &mut RoomContext<'_>) {
    while let Some(key) = room.roster.next_expired(cx.running_time()) {
        remove(room, cx, key);
    }
}
