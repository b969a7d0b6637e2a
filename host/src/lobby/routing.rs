//! With several shards: the peers that wait to hear from the directory where they belong.

use std::collections::HashMap;

use tickwire_proto::message::Join;
use tickwire_proto::{Code, Reason};
use tickwire_sim::GameType;

use super::vetting::Vetted;
use crate::directory::{Lookup, MAX_LOOKUPS, Query};
use crate::ids::{PeerId, Ticket};
use crate::names::Name;

/// What a peer does once it is known to belong here.
pub(super) enum AfterLookup {
    Resume {
        game: GameType,
        join: Box<Join>,
    },
    /// `claimed` is the code that the directory was asked to keep for it, if it named none.
    Enter {
        join: Box<Join>,
        vetted: Box<Vetted>,
        claimed: Option<Name>,
    },
    List(GameType),
}

#[derive(Default)]
pub(super) struct Routing {
    waiting: HashMap<PeerId, (Ticket, AfterLookup)>,
    unsent: Vec<(Ticket, Lookup)>,
    /// It includes the lookups of peers that have gone, which the directory still works on.
    unanswered: usize,
    last_ticket: u64,
}

impl Routing {
    pub fn ask(
        &mut self,
        peer: PeerId,
        query: Query,
        then: AfterLookup,
        is_full: bool,
    ) -> Result<(), Reason> {
        if self.unanswered >= MAX_LOOKUPS {
            return Err(Code::TRY_AGAIN.because("too many joins are waiting; try again"));
        }
        let (game, join) = match &then {
            AfterLookup::Resume { game, join } => (game, Some(join)),
            AfterLookup::Enter { vetted, join, .. } => (&vetted.game, Some(join)),
            AfterLookup::List(game) => (game, None),
        };
        let lookup = Lookup {
            query,
            game: game.name(),
            version: join.and_then(|join| join.rules_version),
            redirects: join.map_or(0, |join| join.redirects),
            is_full,
        };
        self.last_ticket += 1;
        self.unanswered += 1;
        let ticket = Ticket { peer, number: self.last_ticket };
        self.unsent.push((ticket, lookup));
        self.waiting.insert(peer, (ticket, then));
        Ok(())
    }

    pub fn take_lookups(&mut self) -> Vec<(Ticket, Lookup)> {
        std::mem::take(&mut self.unsent)
    }

    /// A lookup has been answered. Returns what its peer was about to do, unless that has gone.
    pub fn take_answered(&mut self, ticket: Ticket) -> Option<AfterLookup> {
        self.unanswered -= 1;
        if self.waiting.get(&ticket.peer)?.0 != ticket {
            return None;
        }
        self.waiting.remove(&ticket.peer).map(|(_, then)| then)
    }

    pub fn forget(&mut self, peer: PeerId) {
        self.waiting.remove(&peer);
    }
}
