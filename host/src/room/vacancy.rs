//! Which seat a newcomer would get, or why none. Nothing here changes a room. Each `now` is a running time.

use tickwire_proto::{Code, Reason, Seat, Timestamp};
use tickwire_sim::Skill;

use super::context::RoomContext;
use super::entrant::Entrant;
use super::occupant::{Controller, Occupant};
use super::state::Room;
use super::waiting::{awaits_roll_call, seated_members};
use crate::keys::MemberKey;

/// Whether the game lets a player take a seat now.
pub(super) fn is_open(room: &Room, seat: Seat) -> bool {
    room.world().is_none_or(|world| world.result().is_some() || world.is_open(seat))
}

/// The empty seats that the game lets a player take.
pub(super) fn open_seats(room: &Room) -> impl Iterator<Item = Seat> {
    room.roster.empty_seats().filter(|&seat| is_open(room, seat))
}

/// An empty seat, or else that of a bot, or of a waiter who is not there.
fn vacant_seat(room: &Room, now: Timestamp) -> Option<Seat> {
    if let Some(seat) = open_seats(room).next() {
        return Some(seat);
    }
    let gives_way = |occupant: &&Occupant| match occupant.controller {
        Controller::Member(member) => awaits_roll_call(room) && !room.roster[member].is_present(now),
        Controller::Bot(_) => true,
        Controller::Computer(_) => false,
    };
    room.roster.occupants().find(gives_way).map(|occupant| occupant.seat)
}

/// Whether a newcomer would get a seat. Runs the game's code.
pub(crate) fn has_vacancy(room: &Room, now: Timestamp) -> bool {
    !room.spec.locked && vacant_seat(room, now).is_some()
}

fn seats_of_account(room: &Room, account: Option<String>) -> impl Iterator<Item = &Occupant> {
    room.roster.people().filter(move |occupant| account.is_some() && occupant.profile.account == account)
}

/// The member whose seat is reserved or held for the entrant's account. Under the same name, that
/// includes one whose connection still looks alive.
pub(crate) fn held_for(room: &Room, entrant: &Entrant) -> Option<MemberKey> {
    let mut held = None;
    for occupant in seats_of_account(room, entrant.credentials.account()) {
        let key = occupant.member()?;
        if occupant.name.key == entrant.name.key {
            return Some(key);
        }
        let member = &room.roster[key];
        let is_away = member.connection().is_none();
        if member.is_awaited() || (is_away && !entrant.credentials.many_seats) {
            held.get_or_insert(key);
        }
    }
    held
}

pub(super) fn seat_for(room: &Room, now: Timestamp, entrant: &Entrant) -> Result<Seat, Reason> {
    let code = &room.spec.code.text;
    if room.spec.locked {
        return Err(Code::ROOM_FULL.because(format!(
            "room {code:?} seats only those with a reservation; join as a spectator or pick another room"
        )));
    }
    if room.roster.occupant_named(&entrant.name).is_some() {
        return Err(Code::NAME_TAKEN.because(format!(
            "room {code:?} already has a player named {:?}; pick another name",
            entrant.name.text
        )));
    }
    if seats_of_account(room, entrant.single_seat_account()).next().is_some() {
        return Err(Code::ALREADY_SEATED.because(format!(
            "this account already has a seat in room {code:?}; play there, or join as a spectator"
        )));
    }
    if let Some(seat) = vacant_seat(room, now) {
        return Ok(seat);
    }
    let seats = room.roster.seat_count();
    let why = if room.player_count() == seats {
        format!("is full ({seats} of {seats} seats)")
    } else {
        "takes no new players until its match ends".to_owned()
    };
    Err(Code::ROOM_FULL.because(format!("room {code:?} {why}; join as a spectator or pick another room")))
}

/// The empty seats that computer players would take.
pub(super) fn seats_for_computers(room: &Room, cx: &RoomContext<'_>) -> Vec<Seat> {
    let per_room = usize::from(cx.env.settings.computers.per_room);
    open_seats(room).take(per_room.saturating_sub(room.roster.computers().count())).collect()
}

/// Only the player who has been in a room longest may fill its seats, since they may be keeping one for a
/// friend. `asker` is `None` for a newcomer.
pub(super) fn check_may_add_computers(
    room: &Room,
    now: Timestamp,
    asker: Option<MemberKey>,
) -> Result<(), Reason> {
    // Nobody keeps a seat in a quick match by being away.
    let counts =
        |&key: &MemberKey| Some(key) == asker || !awaits_roll_call(room) || room.roster[key].is_present(now);
    match seated_members(room).into_iter().find(counts) {
        Some(first) if Some(first) != asker => Err(Code::UNAUTHORIZED.because(format!(
            "only {:?}, who came first, can add computer players to this room",
            room.roster[first].name.text
        ))),
        _ => Ok(()),
    }
}

/// Checks that this many computer players of this skill may be seated.
pub(super) fn check_computers(
    room: &Room,
    cx: &RoomContext<'_>,
    skill: &str,
    count: usize,
) -> Result<Skill, Reason> {
    let skill = skill.parse::<Skill>().map_err(|error| Code::BAD_REQUEST.because(error))?;
    let limit = cx.env.settings.computers.seats;
    if !room.spec.rules.has_computer() {
        return Err(Code::BAD_REQUEST.because(format!("{} has no computer player", room.spec.game())));
    }
    if room.spec.locked || limit == 0 {
        return Err(Code::UNAUTHORIZED.because("computer players are not allowed here"));
    }
    if cx.resources.computers.get() + count > limit as usize {
        return Err(Code::SERVER_FULL
            .because(format!("the server has its limit of {limit} computer players; try again later")));
    }
    Ok(skill)
}
