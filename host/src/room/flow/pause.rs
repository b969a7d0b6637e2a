//! A real-time match stands still while nobody is connected, so that held seats cost next to nothing, and while an
//! inspector holds it.

use tickwire_proto::message::ServerMessage;
use tickwire_sim::TickClock;

use crate::room::context::RoomContext;
use crate::room::play::first_tick_time;
use crate::room::state::Room;

/// Whether a step would be for nobody. What waits to enter the match is still played: a seat that is given up
/// may decide it, and the backend awaits an answer to its command.
pub(super) fn is_unattended(room: &Room) -> bool {
    room.peers().next().is_none() && room.game.as_ref().is_some_and(|game| game.pending.is_empty())
}

/// Lets a paused match go on from where it stood.
pub(super) fn unpause(room: &mut Room, cx: &mut RoomContext<'_>) {
    if let Some(game) = &mut room.game
        && game.is_paused
    {
        game.is_paused = false;
        let time = first_tick_time(cx, &room.spec.rules);
        game.clock = TickClock::new(room.spec.tick_rate(), game.world.tick(), time);
    }
}

/// Takes the clock of a match that an inspector holds back to its tick, or to the next if a step is owed. Its clients
/// follow, as they do after a stall, and so never get far ahead. Returns whether it is held.
pub(super) fn hold(room: &mut Room, cx: &mut RoomContext<'_>) -> bool {
    let Some(game) = &mut room.game else { return false };
    game.watch.take_if(|watch| watch.has_lapsed(cx.now()));
    let Some(watch) = game.watch.as_mut().filter(|watch| watch.is_paused) else { return false };
    let due = game.world.tick() + u64::from(std::mem::take(&mut watch.owes_step));
    game.clock = TickClock::new(room.spec.tick_rate(), due, cx.now());
    for peer in room.roster.peers() {
        cx.effects.send(peer, &ServerMessage::ClockMoved);
    }
    true
}
