//! Who is in a room: admission, seats, held seats and the roster.

use std::sync::Arc;

use tickwire_proto::frame::{Entry, Identity};
use tickwire_proto::message::{Joined, Player, ServerMessage};
use tickwire_proto::stream::framed;
use tickwire_proto::{Code, Reason, Seat, Tick, Timestamp};
use tickwire_sim::Pilot;

use super::Room;
use super::feed::Feed;
use super::inputs::InputQueue;
use crate::allowance::Allowance;
use crate::context::{Context, PeerId, Place};
use crate::names::Name;

/// Someone who asks to enter.
pub(crate) struct Applicant {
    pub name: Name,
    /// What the backend vouches for, as JSON.
    pub data: Arc<str>,
    pub spectates: bool,
}

/// Who sits in a seat.
pub(super) struct Occupant {
    pub player: Player,
    pub identity: Identity,
    name_key: String,
    /// The holder's place among the members; `None` for a bot.
    pub member: Option<usize>,
    pub inputs: InputQueue,
    pub pilot: Option<Box<Pilot>>,
}

/// A member's current connection.
pub(super) struct Link {
    pub peer: PeerId,
    /// Whether the client has the game's code, and so can simulate.
    pub has_rules: bool,
    /// `None` unless a real-time match is on.
    pub feed: Option<Box<Feed>>,
    /// A hash of the last view sent for each seat.
    pub views: Vec<u64>,
}

/// A client's presence in the room. It outlives a lost connection by the grace time.
pub(super) struct Member {
    /// Never reused, unlike its place in the list.
    pub id: u64,
    pub name: Arc<str>,
    pub seats: Vec<Seat>,
    pub link: Option<Link>,
    held_until: Timestamp,
    /// The number of the last request received.
    pub requests: u64,
    /// The tick of its last command. The next is never earlier.
    pub commanded: Tick,
    /// The room's last notice when it entered, and when it last lost its connection.
    pub notices_from: u64,
    notices_sent: u64,
    pub chat: Allowance,
    pub commands: Allowance,
}

impl Room {
    pub fn has_player(&self, name: &Name) -> bool {
        self.seats.iter().flatten().any(|occupant| occupant.name_key == name.key)
    }

    fn is_open(&self, seat: Seat) -> bool {
        self.world().is_none_or(|world| world.result().is_some() || world.is_open(seat))
    }

    /// An empty seat that the game lets a player take, or else a bot's.
    pub(super) fn vacant_seat(&self) -> Option<Seat> {
        let seats = || self.seats.iter().zip((0..).map(Seat));
        let empty = seats().find(|(occupant, seat)| occupant.is_none() && self.is_open(*seat));
        empty
            .or_else(|| {
                seats()
                    .find(|(occupant, _)| occupant.as_ref().is_some_and(|occupant| occupant.member.is_none()))
            })
            .map(|(_, seat)| seat)
    }

    pub(super) fn seat_for(&self, name: &Name) -> Result<Seat, Reason> {
        let (code, seats, taken) = (&self.code.text, self.seats.len(), self.people().count());
        if self.has_player(name) {
            return Err(Code::NAME_TAKEN.because(format!(
                "room {code:?} already has a player named {:?}; pick another name",
                name.text
            )));
        }
        self.vacant_seat().ok_or_else(|| {
            let why = if taken == seats {
                format!("is full ({taken} of {seats} seats)")
            } else {
                "takes no new players until its match ends".to_owned()
            };
            Code::ROOM_FULL.because(format!("room {code:?} {why}; join as a spectator or pick another room"))
        })
    }

    fn log(&mut self, seat: Seat, entry: Entry) {
        self.play.iter_mut().for_each(|play| play.enter(entry.clone()));
        self.note_change(seat);
    }

    pub(super) fn note_change(&mut self, seat: Seat) {
        if !self.roster_changes.contains(&seat) {
            self.roster_changes.push(seat);
        }
    }

    pub(super) fn seat(
        &mut self,
        seat: Seat,
        name: Name,
        data: Arc<str>,
        member: Option<usize>,
    ) -> &mut Occupant {
        let identity = Identity {
            name: name.text.clone(),
            data,
            member: member.map_or(0, |member| self.members[member].id),
        };
        let player = Player {
            seat,
            name: name.text,
            connected: true,
            computer: member.is_none(),
            wins: 0,
            rematch: self.is_over(),
        };
        self.log(seat, Entry::Join(seat, identity.clone()));
        if let Some(member) = member {
            self.members[member].seats.push(seat);
        }
        let inputs = InputQueue::new(self.rules.schema().input());
        self.seats[seat.index()].insert(Occupant {
            player,
            identity,
            name_key: name.key,
            member,
            inputs,
            pilot: None,
        })
    }

    /// Fills the last empty seats with bots, up to the configured number, in a game that one person can start.
    fn seat_bots(&mut self, cx: &mut Context) {
        let wanted =
            if self.sync.is_some() && self.rules.players_to_start() == 1 { cx.config.rooms.bots } else { 0 };
        for seat in (0..self.rules.schema().seats()).rev().take(wanted.into()).map(Seat) {
            let name = Name::trusted(&format!("Bot {seat}"));
            if self.seats[seat.index()].is_none() && self.is_open(seat) && !self.has_player(&name) {
                self.seat(seat, name, "null".into(), None).pilot = Some(Box::new(Pilot::new(cx.rng.seed())));
            }
        }
    }

    /// Returns the new member's id.
    pub fn admit(
        &mut self,
        cx: &mut Context,
        peer: PeerId,
        applicant: Applicant,
        has_rules: bool,
    ) -> Result<u64, Reason> {
        let Applicant { name, data, spectates } = applicant;
        let seat = (!spectates).then(|| self.seat_for(&name)).transpose()?;
        let limit = cx.config.limits.spectators;
        if spectates && self.spectators() >= limit as usize {
            return Err(Code::ROOM_FULL
                .because(format!("room {:?} has its limit of {limit} spectators", self.code.text)));
        }
        tracing::debug!(room = ?self.code.text, name = ?name.text, seat = seat.map(|seat| seat.0), "joined");
        self.members_admitted += 1;
        let member = self.members.insert(Member {
            id: self.members_admitted,
            name: name.text.clone(),
            seats: Vec::new(),
            link: None,
            held_until: Timestamp::ZERO,
            requests: 0,
            commanded: Tick(0),
            notices_from: self.notices.last(),
            notices_sent: self.notices.last(),
            chat: Allowance::default(),
            commands: Allowance::default(),
        });
        if let Some(seat) = seat {
            self.seat(seat, name, data, Some(member));
        }
        self.seat_bots(cx);
        self.connect(cx, member, peer, has_rules, None);
        self.begin_if_ready(cx);
        Ok(self.members_admitted)
    }

    /// Gives a member's seats to a new connection at once, even if the old one still looks alive.
    pub fn readmit(
        &mut self,
        cx: &mut Context,
        peer: PeerId,
        id: u64,
        seen: Option<u64>,
        has_rules: bool,
    ) -> Result<(), Reason> {
        let found = self.members.iter().find(|(_, member)| member.id == id);
        let (index, _) = found
            .ok_or(Code::RESUME_FAILED.because(
                "the seat was given up, or held for as long as this server holds seats; join again",
            ))?;
        let member = &mut self.members[index];
        if let Some(old) = member.link.take() {
            cx.dismiss(old.peer, Code::REPLACED.because("another connection has resumed this one's seats"));
            member.notices_sent = self.notices.last();
        }
        let knows_nothing = seen.unwrap_or(0) == 0;
        let seen = seen.unwrap_or(member.notices_sent).clamp(member.notices_from, self.notices.last());
        self.set_connected(index, true);
        self.connect(cx, index, peer, has_rules, Some(seen));
        if knows_nothing && self.result_notice <= seen {
            self.send_result(cx, peer);
        }
        Ok(())
    }

    fn connect(&mut self, cx: &mut Context, index: usize, peer: PeerId, has_rules: bool, seen: Option<u64>) {
        self.publish_roster(cx);
        cx.peers[peer.0].place = Place::Room { room: self.index, member: index };
        self.members[index].link = Some(Link { peer, has_rules, feed: None, views: Vec::new() });
        self.send_joined(cx, index, seen.unwrap_or(self.notices.last()));
        let roster =
            self.seats.iter().flatten().map(|occupant| (occupant.player.seat, Some(occupant.player.clone())));
        cx.send(peer, &ServerMessage::Roster(roster.collect()));
        self.send_start(cx, index);
        match seen {
            Some(seen) => self.notices.resend(cx, &self.members[index], seen),
            None => self.send_result(cx, peer),
        }
        self.send_keyframes(cx);
    }

    pub(super) fn send_joined(&self, cx: &mut Context, index: usize, notices: u64) {
        let Member { id, seats, link: Some(link), requests, .. } = &self.members[index] else { return };
        let (room, resume) = (self.code.text.to_string(), cx.resume.token(self.id, *id));
        cx.send(
            link.peer,
            &ServerMessage::Joined(Joined {
                room,
                seats: seats.clone(),
                resume,
                requests: *requests,
                notices,
            }),
        );
    }

    fn set_connected(&mut self, index: usize, connected: bool) {
        for seat in self.members[index].seats.clone() {
            if let Some(occupant) = &mut self.seats[seat.index()] {
                (occupant.player.connected, occupant.inputs) =
                    (connected, InputQueue::new(self.rules.schema().input()));
            }
            self.log(seat, Entry::Connected(seat, connected));
        }
    }

    pub fn disconnect(&mut self, cx: &mut Context, index: usize, may_return: bool) {
        let member = &mut self.members[index];
        tracing::debug!(room = ?self.code.text, name = ?member.name, may_return, "disconnected");
        (member.link, member.notices_sent) = (None, self.notices.last());
        // A seat held in a room that has not started would keep a stranger waiting for nobody.
        if may_return && self.play.is_some() {
            member.held_until = cx.now + cx.config.rooms.grace_seconds.0;
            self.next_expiry.get_or_insert(member.held_until);
            self.set_connected(index, false);
        } else {
            self.remove(cx, index);
        }
        self.publish_roster(cx);
    }

    pub(super) fn remove(&mut self, cx: &mut Context, index: usize) {
        let member = self.members.remove(index);
        self.play.iter_mut().for_each(|play| play.withdraw_commands(member.id));
        for seat in member.seats {
            self.seats[seat.index()] = None;
            self.log(seat, Entry::Leave(seat));
        }
        self.seat_bots(cx);
        self.begin_if_ready(cx);
    }

    pub(super) fn release_expired_seats(&mut self, cx: &mut Context) {
        if self.next_expiry.is_none_or(|expiry| expiry > cx.now) {
            return;
        }
        let away = |room: &Self| {
            room.members
                .iter()
                .filter(|(_, member)| member.link.is_none())
                .map(|(index, member)| (member.held_until, index))
                .min()
        };
        while let Some((_, index)) = away(self).filter(|(until, _)| *until <= cx.now) {
            self.remove(cx, index);
        }
        self.next_expiry = away(self).map(|(until, _)| until);
    }

    pub(super) fn publish_roster(&mut self, cx: &mut Context) {
        if self.roster_changes.is_empty() {
            return;
        }
        let player =
            |seat: Seat| (seat, self.seats[seat.index()].as_ref().map(|occupant| occupant.player.clone()));
        let message = framed(&ServerMessage::Roster(self.roster_changes.drain(..).map(player).collect()));
        for link in self.members.iter().filter_map(|(_, member)| member.link.as_ref()) {
            cx.send_framed(link.peer, &message);
        }
    }
}
