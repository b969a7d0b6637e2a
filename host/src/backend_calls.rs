//! What the studio's backend can do to the rooms.

use tickwire_proto::{Code, Reason, Seat};
use tickwire_sim::log::Ending;

use crate::auth::Credentials;
use crate::backend::{CreatedRoom, Reservation, RoomPlan};
use crate::effect::BackendReply;
use crate::keys::RoomKey;
use crate::names::Name;
use crate::opening::{RoomRules, parse_code, rules_for, unused_code};
use crate::room::{Entrant, RoomSpec, flow};
use crate::runner::RoomRunner;

pub(crate) fn find(runner: &RoomRunner, game: &str, room: &str) -> Result<RoomKey, Reason> {
    let game = runner.env.games.get(game)?.name();
    let code = parse_code(&runner.env.settings, room)?;
    let missing = || Code::NO_SUCH_ROOM.because(format!("there is no {game} room {:?}", code.text));
    runner.rooms().by_code(game, &code).ok_or_else(missing)
}

pub(crate) fn create_room(runner: &mut RoomRunner, plan: RoomPlan) -> Result<CreatedRoom, Reason> {
    let game = runner.env.games.get(&plan.game)?;
    let code = match &plan.room {
        Some(room) => parse_code(&runner.env.settings, room)?,
        None => unused_code(runner, game),
    };
    let room = code.text.to_string();
    if runner.rooms().by_code(game.name(), &code).is_some() {
        return Err(Code::ROOM_EXISTS.because(format!("there is already a {} room {room:?}", game.name())));
    }
    if let Some(shortage) = runner.shortage() {
        return Err(shortage.into());
    }
    let settings = &runner.env.settings;
    let RoomRules { rules, sync } = rules_for(settings, game, plan.options, plan.sync)?;
    let mut entrants = Vec::new();
    for Reservation { name, data, public, account } in plan.reserve {
        let credentials = Credentials { account, data, public, many_seats: true };
        entrants.push(Entrant::new(&settings.limits, &name, credentials)?);
    }
    let until =
        runner.env.clock.running_time() + plan.reserve_seconds.unwrap_or(settings.rooms.grace_seconds).0;

    let spec = RoomSpec { code, rules, sync, quick_match: false, private: plan.private, locked: plan.locked };
    let key = runner.open(spec, None)?;
    let reserved = runner.run(key, |room, cx| flow::reserve(room, cx, entrants, until))??;
    Ok(CreatedRoom { room, reserved })
}

pub(crate) fn close_room(runner: &mut RoomRunner, key: RoomKey, message: &str) {
    runner.close(key, &Code::ROOM_CLOSED.because(message), Ending::Abandoned);
}

pub(crate) fn kick(
    runner: &mut RoomRunner,
    key: RoomKey,
    name: &str,
    message: &str,
) -> Result<Option<Seat>, Reason> {
    let name = Name::new("name", name, runner.env.settings.limits.name_length)?;
    runner.run(key, |room, cx| flow::kick(room, cx, &name, message))?
}

pub(crate) fn command(
    runner: &mut RoomRunner,
    key: RoomKey,
    json: &str,
    reply: BackendReply,
) -> Result<(), Reason> {
    runner.env.check_store(&runner.rooms()[key].spec.rules)?;
    runner.run(key, |room, _| flow::schedule_backend_command(room, json, reply))?
}

pub(crate) fn once_saved(runner: &mut RoomRunner, key: RoomKey, reply: BackendReply) {
    if runner.env.is_store_failing() {
        reply(Ok(()));
    } else {
        runner.gate.reply_once_saved(runner.rooms()[key].id, reply, Ok(()));
    }
}
