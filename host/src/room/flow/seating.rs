//! Fills and empties seats. Each change goes to the roster, and into the match's next frame.

use tickwire_proto::frame::Entry;
use tickwire_proto::message::ServerMessage;
use tickwire_proto::{Code, Reason, Seat};
use tickwire_sim::{BotDriver, Skill};

use super::answers::answer_command;
use crate::effect::{Effect, frame};
use crate::ids::PeerId;
use crate::keys::MemberKey;
use crate::names::Name;
use crate::room::computer::Computer;
use crate::room::context::RoomContext;
use crate::room::occupant::{Controller, Occupant};
use crate::room::state::Room;
use crate::room::vacancy::{is_open, seats_for_computers};

pub(super) fn seat(room: &mut Room, mut occupant: Occupant) {
    // Whoever sits down after a match has come to play the next.
    occupant.wants_rematch = room.is_over();
    if let Some(game) = &mut room.game {
        game.enter(occupant.join_entry(room.spec.sync));
    }
    room.roster.seat(occupant);
}

/// Fills the last empty seats with bots, up to the configured number, in a game that one person can start.
pub(super) fn seat_bots(room: &mut Room, cx: &mut RoomContext<'_>) {
    if room.spec.is_turn_based() || room.spec.rules.players_to_start() != 1 {
        return;
    }
    let last_seats = (0..room.spec.rules.schema().seats()).rev().map(Seat);
    for place in last_seats.take(cx.env.settings.rooms.bots.into()) {
        let name = Name::trusted(&format!("Bot {place}"));
        let is_free = room.roster.occupant(place).is_none() && is_open(room, place);
        if is_free && room.roster.occupant_named(&name).is_none() {
            let driver = BotDriver::new(cx.resources.rng.seed());
            seat(room, Occupant::new(place, name, "null", Controller::Bot(Box::new(driver))));
        }
    }
}

pub(super) fn seat_computers(room: &mut Room, cx: &mut RoomContext<'_>, skill: Skill) {
    for place in seats_for_computers(room, cx) {
        let mut names = (1..).map(|number| Name::trusted(&format!("Computer {number} ({})", skill.level())));
        let Some(name) = names.find(|name| room.roster.occupant_named(name).is_none()) else { return };
        let driver = BotDriver::new(cx.resources.rng.seed());
        let controller =
            Controller::Computer(Box::new(Computer::new(skill, driver, &cx.resources.computers)));
        seat(room, Occupant::new(place, name, &Computer::data(skill), controller));
    }
}

/// Empties a seat. Its commands that wait are refused, so that none runs as the next holder's.
pub(super) fn vacate(room: &mut Room, cx: &mut RoomContext<'_>, seat: Seat) {
    let occupant = room.roster.vacate(seat);
    debug_assert!(occupant.is_some(), "seat {seat} was empty already");
    room.waiters_changed = true;
    let Some(game) = &mut room.game else { return };
    if let Some(occupant) = occupant {
        game.attendance.note_departure(seat, occupant.identity());
    }
    game.enter(Entry::Leave(seat));
    for scheduled in game.pending.take_commands_of(seat) {
        let reason = Code::UNAUTHORIZED.because(format!("seat {seat} was lost before the command's turn"));
        answer_command(room, cx, scheduled, Err(reason));
    }
    // A turn-based rematch waits for its players, but a real-time one would begin without the rival it was asked of.
    if room.is_over() && !room.spec.is_turn_based() && room.is_short_of_players() {
        withdraw_rematch_votes(room);
    }
}

fn withdraw_rematch_votes(room: &mut Room) {
    let voters = room.roster.people().filter(|occupant| occupant.wants_rematch);
    for seat in Vec::from_iter(voters.map(|occupant| occupant.seat)) {
        if let Some(occupant) = room.roster.occupant_mut(seat) {
            occupant.wants_rematch = false;
        }
    }
}

/// Takes a member out of the room, with its seats.
pub(super) fn unseat(room: &mut Room, cx: &mut RoomContext<'_>, key: MemberKey) {
    for seat in room.roster.remove_member(key).seats {
        vacate(room, cx, seat);
    }
}

/// Ends a member's connection, if it has one.
pub(super) fn dismiss(room: &Room, cx: &mut RoomContext<'_>, key: MemberKey, reason: Reason) {
    if let Some(peer) = room.roster[key].peer() {
        cx.effects.push(Effect::Dismiss(peer, reason));
    }
}

/// Tells the match and the roster that a member has lost its connection, or has one again.
pub(super) fn note_connected(room: &mut Room, key: MemberKey) {
    let is_connected = room.roster[key].connection().is_some();
    for seat in room.roster[key].seats.clone() {
        room.roster.note_untold(seat);
        if let Some(game) = &mut room.game {
            game.enter(Entry::Connected(seat, is_connected));
        }
    }
}

/// Tells the members which seats have changed.
pub(super) fn publish_roster(room: &mut Room, cx: &mut RoomContext<'_>) {
    publish_roster_except(room, cx, None);
}

pub(super) fn publish_roster_except(room: &mut Room, cx: &mut RoomContext<'_>, except: Option<PeerId>) {
    let changes = room.roster.take_untold();
    if changes.is_empty() {
        return;
    }
    let message = frame(&ServerMessage::Roster(changes));
    for peer in room.roster.peers().filter(|&peer| Some(peer) != except) {
        cx.effects.send_framed(peer, message.clone());
    }
}
