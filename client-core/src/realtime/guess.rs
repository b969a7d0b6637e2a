//! What both kinds of prediction that step a world share: the frame that they guess, and what they show of it.

use std::sync::Arc;

use tickwire_proto::frame::{Command, Entry};
use tickwire_sim::{Entities, Seat, StepReport, World};

use super::inputs::LocalInputs;

/// The events of a step that `seats` may know of.
pub(super) fn visible_events(
    report: StepReport,
    world: &World,
    seats: &[Seat],
) -> impl Iterator<Item = Arc<str>> {
    let events = report.events.into_iter();
    events.filter(move |(audience, _)| world.viewer(seats).is_in(*audience)).map(|(_, json)| json)
}

/// Replaces `out` with what `seats` may see of `world`.
pub(super) fn publish_visible(world: &World, seats: &[Seat], out: &mut Entities) {
    let viewer = world.viewer(seats);
    world.publish(out);
    out.retain(|entity| entity.hide_from(&viewer));
}

/// Whether `command` is of a player of `world`, and has not been played there.
pub(super) fn is_unplayed(command: &Command, world: &World) -> bool {
    let player = command.seat.and_then(|seat| world.player(seat));
    player.is_some_and(|player| player.last_command() < command.seq)
}

/// The frame after `world` that the server will confirm if nobody else does anything new.
pub(super) fn guess_frame(world: &World, seats: &[Seat], inputs: &LocalInputs) -> Vec<Entry> {
    let tick = world.tick() + 1;
    let mut entries = Vec::new();
    for &seat in seats {
        let held = inputs.held(seat, tick);
        if world.player(seat).is_some_and(|player| player.held() != held) {
            entries.push(Entry::Input(seat, held));
        }
    }
    for command in inputs.commands_through(tick) {
        if is_unplayed(command, world) {
            entries.push(Entry::Command(command.clone()));
        }
    }
    entries
}
