//! What a command does to a match. Every check comes before the first change.

use tickwire_sim::{Code, Reason, Seat};

use super::Engine;
use crate::command::{Action, Proposal, normalise};
use crate::{ILLEGAL_MOVE, NOT_YOUR_TURN, Position, Side};

impl<P: Position> Engine<P> {
    pub(super) fn obey(&mut self, seat: Option<Seat>, command: &str) -> Result<(), Reason> {
        if self.result.is_some() {
            return Err(Code::BAD_COMMAND.because("the match is over"));
        }
        let word = normalise(command);
        let Some(seat) = seat else { return self.adjudicate(&word.unwrap_or_default()) };
        let word = word.ok_or_else(|| ILLEGAL_MOVE.because("that is too long to be a move"))?;
        match Action::named(&word) {
            Some(action) => self.act(seat, action),
            None => self.make_move(seat, &word),
        }
    }

    fn adjudicate(&mut self, word: &str) -> Result<(), Reason> {
        let winner = word.strip_prefix("win").and_then(|seat| seat.parse().ok()).map(Seat);
        match winner {
            Some(seat) if !self.seating.is_playing(seat) => {
                return Err(Code::BAD_COMMAND.because(format!("seat {seat} has no player in the game")));
            }
            None if word != "draw" => {
                return Err(Code::BAD_COMMAND.because(r#"the backend's commands are "win SEAT" and "draw""#));
            }
            _ => self.finish(Vec::from_iter(winner), "adjudicated"),
        }
        Ok(())
    }

    /// The seat's side, if it has a part in a running game.
    pub(super) fn check_playing(&self, seat: Seat) -> Result<Side, Reason> {
        match self.seating.vacancies() {
            0 => self.side(seat).filter(|_| self.seating.is_playing(seat)),
            1 => return Err(NOT_YOUR_TURN.because("the game waits for 1 more player")),
            more => return Err(NOT_YOUR_TURN.because(format!("the game waits for {more} more players"))),
        }
        .ok_or_else(|| NOT_YOUR_TURN.because("you are out of this game"))
    }

    fn make_move(&mut self, seat: Seat, word: &str) -> Result<(), Reason> {
        let side = self.check_playing(seat)?;
        let position = self.position();
        if position.turn() != side {
            let (theirs, yours) = (position.side_name(position.turn()), position.side_name(side));
            return Err(NOT_YOUR_TURN.because(format!("{theirs} is to move, and you play {yours}")));
        }
        let chosen = self.history.find(word).map_err(|why| ILLEGAL_MOVE.because(why))?;
        self.begun = true;
        self.history.play(chosen, &mut self.rng);
        self.offers.note_move(seat);
        let undoing = self.offers.undoing().and_then(|seat| self.side(seat));
        if undoing.is_some_and(|side| self.history.undo_target(side).is_err()) {
            self.offers.cancel();
        }
        if self.position().turn() != side {
            self.clocks.iter_mut().for_each(|clocks| clocks.add_increment(seat));
        }
        self.judge();
        Ok(())
    }

    pub(super) fn check_action(&self, seat: Seat, side: Side, action: Action) -> Result<(), &'static str> {
        match action {
            Action::Resign => Ok(()),
            Action::Offer(Proposal::Undo) => {
                self.history.undo_target(side).and(self.offers.check_offer(seat, Proposal::Undo))
            }
            Action::Offer(Proposal::Draw) if self.position().claimable_draw().is_some() => Ok(()),
            Action::Offer(Proposal::Draw) => self.offers.check_offer(seat, Proposal::Draw),
            Action::Accept | Action::Decline => self.offers.check_answer(seat),
        }
    }

    fn act(&mut self, seat: Seat, action: Action) -> Result<(), Reason> {
        let side = self.check_playing(seat)?;
        if let (Action::Offer(Proposal::Draw), Some(reason)) = (action, self.position().claimable_draw()) {
            self.finish(Vec::new(), reason);
            return Ok(());
        }
        // Two offers of a draw that cross on the network are an agreement.
        let crossed = matches!(action, Action::Offer(Proposal::Draw)) && self.offers.offers_draw_to(seat);
        let action = if crossed { Action::Accept } else { action };
        self.check_action(seat, side, action).map_err(|why| ILLEGAL_MOVE.because(why))?;
        match action {
            Action::Resign => self.forfeit(&[seat], "resignation"),
            Action::Offer(proposal) => self.offers.offer(seat, proposal),
            Action::Accept => self.accept(seat),
            Action::Decline => self.offers.decline(),
        }
        Ok(())
    }

    fn accept(&mut self, seat: Seat) {
        let Some(offer) = self.offers.accept(seat, self.seating.playing().count()) else { return };
        match offer.proposal {
            Proposal::Draw => self.finish(Vec::new(), "agreement"),
            Proposal::Undo => self.side(offer.by).into_iter().for_each(|side| self.history.undo(side)),
        }
    }
}
