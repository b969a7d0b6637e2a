//! The last step of a join: finds or opens its room on this host, and asks that to let it in.

use std::collections::HashMap;
use std::time::Duration;

use tickwire_proto::message::{Join, Resume, ServerMessage};
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::GameType;

use super::attempts::{Admitted, Attempts};
use super::line::{Line, ReadyJoin};
use super::vetting::Vetted;
use crate::account::Charge;
use crate::address::address_group;
use crate::budget::{Newcomer, Verdict};
use crate::directory::{room_gone, room_moving};
use crate::ids::PeerId;
use crate::keys::RoomKey;
use crate::matchmaking;
use crate::names::Name;
use crate::opening::{RoomRules, check_state_size, opening_suspect, rules_asked_for, unused_code};
use crate::resume_token::ResumeToken;
use crate::room::flow::{self, Returning};
use crate::room::waiting::Seeker;
use crate::room::{ClientInfo, RoomSpec, Wish, held_for};
use crate::runner::RoomRunner;

/// Longer than a client keeps sending its join again.
const HUNG_OPENING_BAN: Duration = Duration::from_secs(60);

pub(super) fn check_rules_version(game: GameType, join: &Join) -> Result<(), Reason> {
    let own = game.rules_version();
    match join.rules_version {
        Some(version) if version != own => Err(Code::VERSION_MISMATCH.because(format!(
            "the client has version {version} of the rules of {} and the server version {own}",
            game.name()
        ))),
        _ => Ok(()),
    }
}

/// A code that belongs to another game's private room was meant for that. A public room under it
/// would show the code to everyone.
pub(super) fn check_no_other_game(runner: &RoomRunner, join: &Join, code: &Name) -> Result<(), Reason> {
    let rooms = runner.rooms();
    let has_private_room =
        |game: &GameType| rooms.by_code(game.name(), code).is_some_and(|key| rooms[key].spec.private);
    match runner.env.games.iter().find(has_private_room) {
        Some(game) if !join.private => Err(Code::OTHER_GAME.because(game.name())),
        _ => Ok(()),
    }
}

pub(super) fn open_token(runner: &RoomRunner, resume: &Resume) -> Result<ResumeToken, Reason> {
    let forged = || Code::UNAUTHORIZED.because("the resume token is not one of this server's");
    runner.env.resume_key.open(&resume.token).ok_or_else(forged)
}

fn client_info(runner: &RoomRunner, peer: PeerId, has_rules: bool) -> ClientInfo {
    let known = &runner.peers[peer];
    ClientInfo {
        peer,
        protocol: known.protocol,
        physics: known.physics,
        grace: known.grace,
        has_rules,
        wants_sets: known.wants_sets,
    }
}

/// What a host remembers of those who have been in its rooms.
#[derive(Default)]
pub(crate) struct Entrance {
    attempts: Attempts,
    /// Without a directory: what the players of rooms that could not be resumed are told.
    set_aside: HashMap<u64, String>,
    /// The [`opening_suspect`] in which the last run hung, if it did, and until when it is refused.
    hung: Option<(u64, Timestamp)>,
    pub(super) line: Line,
}

impl Entrance {
    pub fn note_hung(&mut self, now: Timestamp, key: u64) {
        self.hung = Some((key, now + HUNG_OPENING_BAN));
    }

    /// A join whose options have hung the server gets no answer, and so comes again as soon as that is back.
    pub(super) fn check_not_hung(&self, now: Timestamp, game: GameType, join: &Join) -> Result<(), Reason> {
        match self.hung {
            Some((key, until)) if now < until && key == opening_suspect(game, join).key => {
                Err(Code::GAME_FAULT.because("the game hung on the server when it was given these options"))
            }
            _ => Ok(()),
        }
    }

    pub fn note_set_aside(&mut self, room: u64, words: String) {
        self.set_aside.insert(room, words);
    }

    /// Learns the joins of a resumed room whose answer may never have come.
    pub fn note_resumed(&mut self, runner: &RoomRunner, key: RoomKey) {
        let room = &runner.rooms()[key];
        for (attempt, member) in room.attempts() {
            self.attempts.note(runner.env.now(), attempt, Admitted { room: room.id, member });
        }
    }

    /// Gives a join that is sent again the seat that it already has. Says whether it had one.
    pub(super) fn repeat(&self, runner: &mut RoomRunner, peer: PeerId, join: &Join) -> bool {
        let Some(known) = join.attempt.and_then(|attempt| self.attempts.find(attempt)) else { return false };
        let Some(key) = runner.rooms().by_id(known.room) else { return false };
        let client = client_info(runner, peer, join.rules_version.is_some());
        let outcome = runner
            .run(key, |room, cx| flow::readmit(room, cx, client, known.member, Returning::RepeatedJoin));
        matches!(outcome, Ok(Ok(())))
    }

    /// A client of other rules than the room now has keeps its seat, and follows by the schema.
    pub(super) fn resume(
        &self,
        runner: &mut RoomRunner,
        peer: PeerId,
        game: GameType,
        join: &Join,
    ) -> Result<(), Reason> {
        let Some(resume) = &join.resume else { return Ok(()) };
        let token = open_token(runner, resume)?;
        let Some(key) = runner.rooms().by_id(token.room) else {
            let words = self.set_aside.get(&token.room).map(String::as_str);
            return Err(if runner.env.is_draining { room_moving() } else { room_gone(words) });
        };
        let played = runner.rooms()[key].spec.game();
        if played != game.name() {
            return Err(Code::RESUME_FAILED.because(format!("the resume token is for a room of {played}")));
        }
        let client = client_info(runner, peer, join.rules_version == Some(game.rules_version()));
        let who = match resume.seen {
            Some(seen) => Returning::SameClient { generation: token.generation, seen },
            None => Returning::NewClient,
        };
        runner.run(key, |room, cx| flow::readmit(room, cx, client, token.member, who))?
    }

    /// Whoever has a seat already enters at once. A newcomer waits for its turn, and must fit.
    pub(super) fn enter(&mut self, runner: &mut RoomRunner, ready: ReadyJoin) -> Result<(), Reason> {
        check_rules_version(ready.vetted.game, &ready.join)?;
        if self.repeat(runner, ready.peer, &ready.join) {
            return Ok(());
        }
        let named = named_room(runner, &ready.vetted).map(|key| &runner.rooms()[key]);
        if !ready.join.spectate && named.is_some_and(|room| held_for(room, &ready.vetted.entrant).is_some()) {
            return self.admit(runner, ready);
        }
        if self.line.is_clear(runner.env.now()) {
            return self.judge(runner, ready);
        }
        runner.peers.send(&runner.env, ready.peer, &ServerMessage::Wait);
        self.line.push(ready)
    }

    /// Gives the first in line its turn.
    pub(super) fn take_turn(&mut self, runner: &mut RoomRunner) {
        let Some(ready) = self.line.pop() else { return };
        let peer = ready.peer;
        if runner.peers.is_open(peer)
            && !self.repeat(runner, peer, &ready.join)
            && let Err(reason) = self.judge(runner, ready)
        {
            runner.peers.refuse(&runner.env, peer, reason);
        }
    }

    fn judge(&mut self, runner: &mut RoomRunner, ready: ReadyJoin) -> Result<(), Reason> {
        let now = runner.env.now();
        let address = address_group(runner.peers[ready.peer].address);
        match runner.judge(Newcomer { room: named_room(runner, &ready.vetted), address }) {
            Verdict::Fits => {}
            Verdict::Unsure(_) if ready.may_wait_longer(now) => {
                self.line.put_back(now, ready);
                return Ok(());
            }
            Verdict::Unsure(reason) | Verdict::Refused(reason) => return Err(reason),
        }
        let began = runner.env.stopwatch();
        let outcome = self.admit(runner, ready);
        let time = runner.env.stopwatch().saturating_sub(began);
        self.line.note_entry(now, time);
        runner.senders.charge_address(now, address, Charge { time, bytes: 0 });
        outcome
    }

    fn admit(&mut self, runner: &mut RoomRunner, ready: ReadyJoin) -> Result<(), Reason> {
        let ReadyJoin { peer, join, vetted, claimed, .. } = ready;
        let now = runner.env.now();
        let game = vetted.game;
        // A room that hangs before it is saved is known only by its options.
        let is_named = named_room(runner, &vetted).is_some();
        let mut opening = (!is_named).then(|| runner.env.activity.suspect(opening_suspect(game, &join)));
        let (key, wish) = find_or_open(runner, peer, &join, &vetted, claimed)?;
        let room = &runner.rooms()[key];
        let is_new = room.is_deserted();
        if !is_new {
            opening.take();
        }
        runner.env.check_store(&room.spec.rules)?;

        let id = room.id;
        let before = room.usage.total();
        let client = client_info(runner, peer, join.rules_version.is_some());
        let member =
            runner.run(key, |room, cx| flow::admit(room, cx, client, vetted.entrant, &join, wish))??;
        if let Some(attempt) = join.attempt {
            self.attempts.note(now, attempt, Admitted { room: id, member });
        }

        let room = &runner.rooms()[key];
        let recorded = Charge { time: Duration::ZERO, ..room.usage.total() - before };
        if !room.spec.is_turn_based() {
            runner.admission.note_arrival(now, is_new.then_some(game.name()));
        }
        runner.senders.charge_address(now, address_group(runner.peers[peer].address), recorded);
        Ok(())
    }
}

/// The open room whose code a join gives.
fn named_room(runner: &RoomRunner, vetted: &Vetted) -> Option<RoomKey> {
    runner.rooms().by_code(vetted.game.name(), vetted.code.as_ref()?)
}

/// Returns the room, and the player's wish if it is a quick match.
fn find_or_open(
    runner: &mut RoomRunner,
    peer: PeerId,
    join: &Join,
    vetted: &Vetted,
    claimed: Option<Name>,
) -> Result<(RoomKey, Option<Wish>), Reason> {
    let game = vetted.game;
    if let Some(code) = &vetted.code {
        if let Some(key) = runner.rooms().by_code(game.name(), code) {
            return Ok((key, None));
        }
        check_no_other_game(runner, join, code)?;
    }
    if join.spectate {
        return Err(Code::NO_SUCH_ROOM.because(match &vetted.code {
            Some(code) => format!("there is no {} room {:?} to watch", game.name(), code.text),
            None => "name the room to watch".to_owned(),
        }));
    }

    let (RoomRules { rules, sync }, wish) = rules_asked_for(&runner.env.settings, game, join)?;
    let quick_match = vetted.code.is_none() && !join.private;
    if quick_match
        && let Some(key) = matchmaking::find_room(runner, &rules, sync, Seeker::new(&vetted.entrant, wish))
    {
        return Ok((key, Some(wish)));
    }
    // Without a meter this is a test or an offline room, whose client is its operator.
    if runner.env.meter.is_some() {
        check_state_size(&runner.env.settings, &rules, join)?;
    }
    let claimed = claimed.filter(|code| runner.rooms().by_code(game.name(), code).is_none());
    let code = vetted.code.clone().or(claimed).unwrap_or_else(|| unused_code(runner, game));
    let spec = RoomSpec { code, rules, sync, quick_match, private: join.private, locked: false };
    let key = runner.open(spec, address_group(runner.peers[peer].address))?;
    Ok((key, quick_match.then_some(wish)))
}
