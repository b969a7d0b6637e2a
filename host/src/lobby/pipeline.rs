//! Moves a join through its checks and waits, up to its room.

use tickwire_proto::message::{Join, Listing, ServerMessage};
use tickwire_proto::{Code, Reason, Timestamp};
use tickwire_sim::GameType;

use super::entry::{Entrance, check_no_other_game, check_rules_version, open_token};
use super::key_waits::KeyWaits;
use super::line::ReadyJoin;
use super::listings::Listings;
use super::routing::{AfterLookup, Routing};
use super::screening::{Application, Screening};
use super::vetting::{Vetted, amend, check_may_list, vet};
use crate::backend::{Applicant, Welcome};
use crate::directory::{Location, Lookup, Query, store_unavailable};
use crate::ids::{PeerId, Ticket};
use crate::matchmaking;
use crate::names::Name;
use crate::opening::{RoomRules, opening_suspect, rules_asked_for, unused_code};
use crate::peers::PeerState;
use crate::room::flow::{self, SeatRequest};
use crate::room::waiting::Seeker;
use crate::room::{code_name, queue_name};
use crate::runner::RoomRunner;

/// An error from one of its methods is a refused join, which ends the connection.
#[derive(Default)]
pub(crate) struct Lobby {
    pub entrance: Entrance,
    pub listings: Listings,
    key_waits: KeyWaits,
    /// `None` if the backend does not decide on joins.
    screening: Option<Screening>,
    /// `None` if every room is here.
    routing: Option<Routing>,
}

impl Lobby {
    pub fn use_backend(&mut self) {
        self.screening.get_or_insert_default();
    }

    pub fn use_directory(&mut self) {
        self.routing.get_or_insert_default();
    }

    /// Whether a peer waits for a key, for the backend or for its turn.
    pub fn is_deciding_on(&self, peer: PeerId) -> bool {
        self.key_waits.holds(peer)
            || self.entrance.line.holds(peer)
            || self.screening.as_ref().is_some_and(|screening| screening.holds(peer))
    }

    pub fn forget(&mut self, peer: PeerId) {
        self.key_waits.forget(peer);
        self.entrance.line.forget(peer);
        if let Some(screening) = &mut self.screening {
            screening.forget(peer);
        }
        if let Some(routing) = &mut self.routing {
            routing.forget(peer);
        }
    }

    // The token

    pub fn join(&mut self, runner: &mut RoomRunner, peer: PeerId, mut join: Box<Join>) -> Result<(), Reason> {
        let game = runner.env.games.get(&join.game)?;
        if join.computer.is_some() && join.spectate {
            return Err(Code::BAD_REQUEST.because("only a player can ask for computer players"));
        }
        // Whoever wants to play the computer is not matched with others.
        join.private |= join.computer.is_some() && join.room.is_none();
        if let Some(resume) = &join.resume {
            let room = open_token(runner, resume)?.room;
            if self.routing.is_some() && runner.rooms().by_id(room).is_none() {
                return self.look_up(runner, peer, Query::Room(room), AfterLookup::Resume { game, join });
            }
            return self.entrance.resume(runner, peer, game, &join);
        }
        // In a cluster, another node may have the client's version.
        if self.routing.is_none() {
            check_rules_version(game, &join)?;
        }
        if self.entrance.repeat(runner, peer, &join) {
            return Ok(());
        }
        self.entrance.check_not_hung(runner.env.now(), game, &join)?;
        match vet(&runner.env, game, join.room.as_deref(), &join.name, join.token.as_deref()) {
            Ok(vetted) => self.screen(runner, peer, vetted, Application::Join(join)),
            Err(reason) if reason.code == Code::TRY_AGAIN && !self.key_waits.is_full() => {
                self.key_waits.hold(runner.env.now(), peer, join);
                runner.peers.send(&runner.env, peer, &ServerMessage::Wait);
                Ok(())
            }
            Err(reason) => Err(reason),
        }
    }

    pub fn next_key_retry(&self) -> Option<Timestamp> {
        self.key_waits.retry_at()
    }

    pub fn retry_key_waits(&mut self, runner: &mut RoomRunner) {
        for (peer, join) in self.key_waits.take_all() {
            if runner.peers.is_open(peer)
                && let Err(reason) = self.join(runner, peer, join)
            {
                runner.peers.refuse(&runner.env, peer, reason);
            }
        }
    }

    /// A further seat is checked like a join. `number` is that of the member's request.
    pub fn ask_for_seat(
        &mut self,
        runner: &mut RoomRunner,
        peer: PeerId,
        number: u64,
        request: SeatRequest,
    ) -> Result<(), Reason> {
        let PeerState::InRoom { room, .. } = runner.peers[peer].state else { return Ok(()) };
        let spec = &runner.rooms()[room].spec;
        let SeatRequest { name, token } = request;
        let mut vetted = vet(&runner.env, spec.rules.game(), Some(&spec.code.text), &name, token.as_deref());
        if vetted.is_ok() && self.is_deciding_on(peer) {
            vetted = Err(Code::TRY_AGAIN.because("ask for one seat at a time"));
        }
        let application = Application::Seat { number, token };
        match vetted {
            Ok(vetted) => self.screen(runner, peer, vetted, application),
            Err(reason) => self.carry_out(runner, peer, Err(reason), application),
        }
    }

    // The backend

    fn screen(
        &mut self,
        runner: &mut RoomRunner,
        peer: PeerId,
        vetted: Vetted,
        application: Application,
    ) -> Result<(), Reason> {
        let Some(screening) = &mut self.screening else {
            return self.carry_out(runner, peer, Ok(vetted), application);
        };
        screening.ask(peer, runner.peers[peer].address, vetted, application)?;
        runner.peers.send(&runner.env, peer, &ServerMessage::Wait);
        Ok(())
    }

    pub fn poll_applicant(&mut self) -> Option<(Ticket, Applicant)> {
        self.screening.as_mut()?.poll()
    }

    pub fn handle_verdict(
        &mut self,
        runner: &mut RoomRunner,
        ticket: Ticket,
        verdict: Result<Welcome, Reason>,
    ) -> Result<(), Reason> {
        let Some(undecided) = self.screening.as_mut().and_then(|screening| screening.take(ticket)) else {
            return Ok(());
        };
        let vetted = verdict.and_then(|welcome| amend(&runner.env, undecided.vetted, welcome));
        self.carry_out(runner, ticket.peer, vetted, undecided.application)
    }

    /// A refused seat is only an answer to its request.
    fn carry_out(
        &mut self,
        runner: &mut RoomRunner,
        peer: PeerId,
        verdict: Result<Vetted, Reason>,
        application: Application,
    ) -> Result<(), Reason> {
        if !runner.peers.is_open(peer) {
            return Ok(());
        }
        match application {
            Application::Join(join) => self.route(runner, peer, join, verdict?),
            Application::Seat { number, .. } => {
                if let PeerState::InRoom { room, member } = runner.peers[peer].state {
                    let entrant = verdict.map(|vetted| vetted.entrant);
                    runner
                        .tell(room, |room, cx| flow::handle_seat_verdict(room, cx, member, number, entrant));
                }
                Ok(())
            }
        }
    }

    // The directory

    fn route(
        &mut self,
        runner: &mut RoomRunner,
        peer: PeerId,
        join: Box<Join>,
        vetted: Vetted,
    ) -> Result<(), Reason> {
        if self.routing.is_some()
            && let Some((query, claimed)) = directory_query(runner, &join, &vetted)?
        {
            let then = AfterLookup::Enter { join, vetted: Box::new(vetted), claimed };
            return self.look_up(runner, peer, query, then);
        }
        self.entrance.enter(runner, ReadyJoin { peer, join, vetted, claimed: None, since: runner.env.now() })
    }

    fn look_up(
        &mut self,
        runner: &RoomRunner,
        peer: PeerId,
        query: Query,
        then: AfterLookup,
    ) -> Result<(), Reason> {
        if runner.env.is_store_failing() && runner.env.is_in_cluster() {
            return Err(store_unavailable());
        }
        let is_full = runner.shortage().is_some();
        self.routing.as_mut().ok_or_else(store_unavailable)?.ask(peer, query, then, is_full)
    }

    pub fn take_lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        self.routing.as_mut().map(Routing::take_lookups).unwrap_or_default()
    }

    pub fn handle_location(
        &mut self,
        runner: &mut RoomRunner,
        ticket: Ticket,
        location: Result<Location, Reason>,
    ) -> Result<(), Reason> {
        let Some(then) = self.routing.as_mut().and_then(|routing| routing.take_answered(ticket)) else {
            return Ok(());
        };
        let peer = ticket.peer;
        if !runner.peers.is_open(peer) {
            return Ok(());
        }
        let others = match location? {
            Location::Here => Vec::new(),
            Location::Listed(others) => others,
            Location::There(contact) => {
                runner.env.metrics.redirects.increment(1);
                runner.peers.close(peer, contact.to_reason());
                return Ok(());
            }
        };
        match then {
            AfterLookup::Resume { game, join } => self.entrance.resume(runner, peer, game, &join),
            AfterLookup::Enter { join, vetted, claimed } => {
                let since = runner.env.now();
                self.entrance.enter(runner, ReadyJoin { peer, join, vetted: *vetted, claimed, since })
            }
            AfterLookup::List(game) => {
                self.send_listing(runner, peer, game, others);
                Ok(())
            }
        }
    }

    // The line

    pub fn next_turn(&self) -> Option<Timestamp> {
        self.entrance.line.next_turn()
    }

    pub fn take_turn(&mut self, runner: &mut RoomRunner) {
        self.entrance.take_turn(runner);
    }

    // The room list

    pub fn list_rooms(
        &mut self,
        runner: &mut RoomRunner,
        peer: PeerId,
        game: &str,
        token: Option<&str>,
    ) -> Result<(), Reason> {
        let game = check_may_list(&runner.env, game, token)?;
        if self.routing.is_some() {
            return self.look_up(runner, peer, Query::List, AfterLookup::List(game));
        }
        self.send_listing(runner, peer, game, Vec::new());
        Ok(())
    }

    fn send_listing(&mut self, runner: &mut RoomRunner, peer: PeerId, game: GameType, others: Vec<Listing>) {
        let rooms = self.listings.with(runner, game, others);
        runner.peers.send(&runner.env, peer, &ServerMessage::Rooms(rooms));
    }
}

/// What to ask the directory about a join, with the code that this claims for it; `None` if it belongs here.
fn directory_query(
    runner: &mut RoomRunner,
    join: &Join,
    vetted: &Vetted,
) -> Result<Option<(Query, Option<Name>)>, Reason> {
    let game = vetted.game;
    if let Some(code) = &vetted.code {
        if runner.rooms().by_code(game.name(), code).is_some() {
            return Ok(None);
        }
        let may_open = !join.spectate && check_no_other_game(runner, join, code).is_ok();
        let mut namesakes = Vec::new();
        if !join.private {
            let other_games = runner.env.games.iter().filter(|other| other.name() != game.name());
            namesakes.extend(other_games.map(|other| code_name(other.name(), code)));
        }
        return Ok(Some((Query::Code { name: code_name(game.name(), code), may_open, namesakes }, None)));
    }
    if join.spectate {
        return Ok(None);
    }
    let _opening = runner.env.activity.suspect(opening_suspect(game, join));
    let (RoomRules { rules, sync }, wish) = rules_asked_for(&runner.env.settings, game, join)?;
    let mut queue = None;
    if !join.private {
        let seeker = Seeker::new(&vetted.entrant, wish);
        if check_rules_version(game, join).is_ok()
            && matchmaking::find_room(runner, &rules, sync, seeker).is_some()
        {
            return Ok(None);
        }
        queue = Some(queue_name(&rules, sync));
    }
    let code = unused_code(runner, game);
    Ok(Some((Query::Fresh { name: code_name(game.name(), &code), queue }, Some(code))))
}
