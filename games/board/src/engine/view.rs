//! What a seat or a spectator is shown.

use serde_json::{Value, json};
use tickwire_sim::Seat;

use super::Engine;
use crate::Position;
use crate::clocks::Clocks;
use crate::command::Action;

impl<P: Position> Engine<P> {
    pub(super) fn view_for(&self, viewer: Option<Seat>) -> Value {
        // Until the table is full a seat's side may change, and a seat that is out may pass to a stranger:
        // neither gets a side's secrets.
        let player = viewer.and_then(|seat| Some((seat, self.check_playing(seat).ok()?)));
        let legal = if viewer.is_some() && viewer == self.turn() { self.history.legal() } else { Vec::new() };
        let allowed = |action: &Action| {
            self.result.is_none()
                && player.is_some_and(|(seat, side)| self.check_action(seat, side, *action).is_ok())
        };
        let side_name = |seat| self.side(seat).map(|side| self.position().side_name(side));
        let moves: Vec<_> =
            self.moves().iter().map(|(_, played)| Value::String(played.to_string())).collect();
        let mut view = json!({
            "ply": moves.len(),
            "legal": legal.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "result": self.result,
            "actions": Action::ALL.into_iter().filter(allowed).map(Action::name).collect::<Vec<_>>(),
            "seat": viewer,
            "turn": self.turn(),
            "waiting_for": self.seating.vacancies(),
            "sides": self.seating.seats().map(side_name).collect::<Vec<_>>(),
            "out": self.seating.out(),
            "last_move": moves.last(),
            "offer": self.offers.view(),
            "clocks": self.clocks.as_ref().map(Clocks::view),
        });
        // `json!` would copy every move.
        view["moves"] = Value::Array(moves);
        view["move_seats"] =
            self.moves().iter().map(|&(side, _)| json!(self.seating.seat::<P>(side))).collect();
        if let Value::Object(own) = self.position().view(player.map(|(_, side)| side)) {
            for (name, value) in own {
                assert!(
                    name != "type" && view.get(&name).is_none(),
                    "a game's view cannot have a field {name:?}"
                );
                view[name] = value;
            }
        }
        view
    }
}
