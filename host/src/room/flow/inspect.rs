//! What an inspector asks of a room.

use tickwire_proto::{Code, Reason, Timestamp};

use super::advance::advance;
use crate::inspection::{Inspection, Playback};
use crate::record::MatchId;
use crate::room::context::RoomContext;
use crate::room::state::Room;

/// `None` before the first match. It has no context, since a look changes nothing that is sent or saved. Runs
/// the game's code.
pub(crate) fn inspect(room: &mut Room, now: Timestamp) -> Option<Inspection> {
    let game = room.game.as_mut()?;
    let watch = game.watch.get_or_insert_default();
    watch.renew(now);
    Some(Inspection {
        id: MatchId { room: room.id, number: game.header.match_number },
        world: game.world.clone(),
        is_paused: watch.is_paused,
        times: watch.times,
        desyncs: game.desyncs().to_vec(),
    })
}

pub(crate) fn play_back(room: &mut Room, cx: &mut RoomContext<'_>, playback: Playback) -> Result<(), Reason> {
    let Some(game) = room.game.as_mut().filter(|game| !game.is_turn_based()) else {
        return Err(Code::BAD_REQUEST.because("only a real-time match that has begun can be paused"));
    };
    let watch = game.watch.get_or_insert_default();
    watch.renew(cx.now());
    watch.is_paused = playback != Playback::Resume;
    watch.owes_step = playback == Playback::Step;
    advance(room, cx);
    // The inspector reads the way to this tick from the match file.
    if let Some(game) = &mut room.game
        && let Some(recorder) = &mut game.recorder
    {
        recorder.flush(cx.effects, &game.frames);
    }
    Ok(())
}
