//! What a room asks of the world outside it.
//!
//! A room writes to no connection and no store. Each call on it fills a list of effects, as a Raft library
//! fills its `Ready`, and the commit gate carries them out in order.

use std::collections::BTreeSet;
use std::sync::Arc;

use tickwire_proto::Reason;
use tickwire_proto::message::ServerMessage;
use tickwire_proto::stream::framed;

use crate::ids::PeerId;
use crate::keys::MemberKey;
use crate::record::Record;
use crate::search::Search;
use crate::storage::Change;

/// Takes the answer to a request of the studio's backend.
pub(crate) type BackendReply = Box<dyn FnOnce(Result<(), Reason>) + Send>;

/// A message as it goes on the stream. All who get it share one copy.
pub(crate) type Framed = Arc<[u8]>;

pub(crate) fn frame(message: &ServerMessage) -> Framed {
    framed(message).into()
}

/// When a message may leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    /// In order, after any commit that its room or its peer waits for.
    AfterCommit,
    /// At once. It must tell nothing of a match.
    Now,
    /// At once while the store is failing, unless it would overtake something; otherwise after the commit.
    NowIfStoreFails,
}

pub(crate) enum Effect {
    /// From here on, this connection is that member's.
    Attach {
        peer: PeerId,
        member: MemberKey,
    },
    /// Whether the room wakes this peer several times a second, so that all else can wait for that.
    SetPaced {
        peer: PeerId,
        is_paced: bool,
    },
    Send {
        to: PeerId,
        message: Framed,
        when: When,
    },
    /// A keyframe of any size.
    SendKeyframe {
        to: PeerId,
        keyframe: Framed,
    },
    SendDatagram {
        to: PeerId,
        bytes: Vec<u8>,
    },
    /// Gives a peer's transport its turn, to acknowledge and to send what waits.
    Wake(PeerId),
    /// Ends a connection that the room has let go.
    Dismiss(PeerId, Reason),
    /// Ends a connection for something that it did. The room hears of that as of any other end.
    Refuse(PeerId, Reason),
    Reply(BackendReply, Result<(), Reason>),
    /// What follows may be told only once the room is saved as it now is.
    Commit,
    /// A client has been given a resume token that only the next write makes good.
    SaveSoon,
    Persist(Change),
    Record(Record),
    Search(Search),
}

/// The effects of one call on a room, in order.
#[derive(Default)]
pub(crate) struct Effects(Vec<Effect>);

impl Effects {
    pub fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    pub fn send(&mut self, to: PeerId, message: &ServerMessage) {
        self.send_framed(to, frame(message));
    }

    pub fn send_framed(&mut self, to: PeerId, message: Framed) {
        self.push(Effect::Send { to, message, when: When::AfterCommit });
    }

    pub fn record(&mut self, record: Record) {
        self.push(Effect::Record(record));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Effect> {
        self.0.iter()
    }

    /// Those who are sent a message.
    pub fn addressees(&self) -> BTreeSet<PeerId> {
        let addressee = |effect: &Effect| if let Effect::Send { to, .. } = effect { Some(*to) } else { None };
        self.0.iter().filter_map(addressee).collect()
    }

    /// Empties the list, and keeps its memory for the next call.
    pub fn drain(&mut self) -> impl Iterator<Item = Effect> {
        self.0.drain(..)
    }
}
