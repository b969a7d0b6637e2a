//! The room's numbered messages, kept for as long as a member may come back to ask for them.

use std::collections::VecDeque;

use slab::Slab;
use tickwire_proto::message::{Notice, ServerMessage};
use tickwire_proto::stream::framed;
use tickwire_proto::{Tick, Timestamp};

use super::members::Member;
use crate::context::Context;

/// What a kept notice costs beside its message.
const OVERHEAD: usize = 80;

struct Kept {
    number: u64,
    at: Timestamp,
    /// The id of the member that it is for; `None` for everyone.
    to: Option<u64>,
    /// For a game event, its tick; `Tick(0)` once its match is over.
    event: Option<Tick>,
    message: Vec<u8>,
}

impl Kept {
    fn is_for(&self, member: &Member) -> bool {
        self.to.is_none_or(|id| id == member.id)
    }

    /// A client that simulates makes the game's events itself.
    fn deliver(&self, cx: &mut Context, member: &Member) {
        if let Some(link) = &member.link
            && !(self.event.is_some() && link.feed.as_ref().is_some_and(|feed| feed.simulates()))
        {
            cx.send_framed(link.peer, &self.message);
        }
    }
}

pub(super) struct Notices {
    kept: VecDeque<Kept>,
    last: u64,
    bytes: usize,
    max_bytes: usize,
    /// The newest notice that was dropped before its time, for lack of room.
    squeezed_out: u64,
}

impl Notices {
    pub fn new(seats: u16) -> Self {
        Self {
            kept: VecDeque::new(),
            last: 0,
            bytes: 0,
            max_bytes: (usize::from(seats) << 13).max(512 << 10),
            squeezed_out: 0,
        }
    }

    pub fn last(&self) -> u64 {
        self.last
    }

    /// Sends a notice to the member at `to`, or to everyone.
    pub fn post(&mut self, cx: &mut Context, members: &Slab<Member>, to: Option<usize>, notice: Notice) {
        self.last += 1;
        let event = if let Notice::Event(tick, _) = notice { Some(tick) } else { None };
        let message = framed(&ServerMessage::Notice(self.last, notice));
        let kept =
            Kept { number: self.last, at: cx.now, to: to.map(|index| members[index].id), event, message };
        match to {
            Some(index) => kept.deliver(cx, &members[index]),
            None => members.iter().for_each(|(_, member)| kept.deliver(cx, member)),
        }
        self.bytes += kept.message.len() + OVERHEAD;
        self.kept.push_back(kept);

        let (now, rooms) = (cx.now, &cx.config.rooms);
        let is_stale = |kept: &Kept| now - kept.at > 2 * rooms.idle_seconds.0 + rooms.grace_seconds.0;
        while let Some(oldest) =
            self.kept.pop_front_if(|oldest| is_stale(oldest) || self.bytes > self.max_bytes)
        {
            self.bytes -= oldest.message.len() + OVERHEAD;
            if !is_stale(&oldest) {
                self.squeezed_out = oldest.number;
            }
        }
    }

    /// Sends a notice to one member without keeping it, so that a flood of refusals cannot push out
    /// what the others may come back for.
    pub fn post_unkept(&mut self, cx: &mut Context, member: &mut Member, notice: Notice) {
        self.last += 1;
        member.unkept = self.last;
        member
            .link
            .iter()
            .for_each(|link| cx.send(link.peer, &ServerMessage::Notice(self.last, notice.clone())));
    }

    /// Sends a returning member what came after the notice `seen`.
    pub fn resend(&self, cx: &mut Context, member: &Member, seen: u64) {
        self.kept
            .iter()
            .filter(|kept| kept.number > seen && kept.is_for(member))
            .for_each(|kept| kept.deliver(cx, member));
        if let Some(link) = member.link.as_ref().filter(|_| seen < self.squeezed_out.max(member.unkept)) {
            cx.send(link.peer, &ServerMessage::NoticesMissed);
        }
    }

    /// The messages of this match's events after `tick`, for a member whose keyframe skips them.
    pub fn events_after<'a>(&'a self, tick: Tick, member: &'a Member) -> impl Iterator<Item = &'a [u8]> {
        self.kept
            .iter()
            .filter(move |kept| {
                kept.event > Some(tick) && kept.number > member.notices_from && kept.is_for(member)
            })
            .map(|kept| &kept.message[..])
    }

    pub fn begin_match(&mut self) {
        self.kept.iter_mut().for_each(|kept| kept.event = kept.event.and(Some(Tick(0))));
    }
}
