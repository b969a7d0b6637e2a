//! What a game reads from its client.

use tickwire_proto::message::{Contestant, Player, Start};
use tickwire_sim::{Entities, Reason, Seat, Tick, Timestamp, World};

use super::{Client, ClientState};
use crate::catch_panic::catch_panic;
use crate::events::Event;
use crate::scene::Scene;
use crate::stats::{Sample, Stats};

/// What a game reads.
impl Client {
    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.poll()
    }

    /// Whether [`Self::poll_event`] has something.
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// The next measurement. Only the latest few hundred are kept.
    pub fn poll_sample(&mut self) -> Option<Sample> {
        self.events.poll_sample()
    }

    /// Advances to `now` and returns what to draw; `None` outside a real-time match.
    pub fn scene(&mut self, now: Timestamp) -> Option<&Scene> {
        self.advance(now);
        let real_time = self.current.real_time_mut()?;
        if let Err(panic) = catch_panic(|| real_time.draw(now)) {
            self.close_after_panic(&panic);
        }
        Some(self.current.real_time()?.scene())
    }

    /// The server's newest state that the client has, by id, without prediction or interpolation.
    pub fn newest(&self) -> Option<(Tick, Entities)> {
        let real_time = self.current.real_time()?;
        catch_panic(|| real_time.newest()).ok()?
    }

    /// In `inputs` sync, the world as far as the server has confirmed it.
    pub fn confirmed_world(&self) -> Option<&World> {
        self.current.rollback()?.confirmed()
    }

    /// The world as the client expects it to be. In `snapshots` sync that is only the part near the player.
    pub fn predicted_world(&self) -> Option<&World> {
        self.current.real_time()?.predicted_world()
    }

    /// The tick that inputs and commands are being made for; `None` outside a real-time match.
    pub fn open_tick(&self) -> Option<Tick> {
        Some(self.current.real_time()?.open_tick())
    }

    /// Whether the current connection has brought the client into its room.
    pub fn is_in_room(&self) -> bool {
        matches!(self.state, ClientState::InRoom(_))
    }

    /// The room's code.
    pub fn room(&self) -> Option<&str> {
        Some(&self.membership.joined()?.room)
    }

    /// The client's seats, in the order in which it got them.
    pub fn seats(&self) -> &[Seat] {
        self.membership.seats()
    }

    /// The client's first seat; `None` for a spectator.
    pub fn seat(&self) -> Option<Seat> {
        self.seats().first().copied()
    }

    /// The secret with which another process can take these seats back.
    pub fn resume_token(&self) -> Option<&str> {
        Some(&self.membership.joined()?.resume)
    }

    /// Everyone with a seat, by seat.
    pub fn roster(&self) -> impl Iterator<Item = &Player> {
        self.roster.players()
    }

    /// Who played the match that has ended, by seat; `None` while one is on. Name winners by this, since the
    /// roster tells who sits there now.
    pub fn lineup(&self) -> Option<&[Contestant]> {
        self.current.lineup()
    }

    /// After a refusal with `other_game`, the game that has a private room with the code.
    pub fn other_game(&self) -> Option<&str> {
        self.membership.other_game()
    }

    /// The current match's config, schema and sync mode.
    pub fn start(&self) -> Option<&Start> {
        self.current.start()
    }

    /// Why the client has ended, if it has.
    pub fn closed(&self) -> Option<&Reason> {
        match &self.state {
            ClientState::Closed(reason) => Some(reason),
            _ => None,
        }
    }

    /// The client's counters and estimates.
    pub fn stats(&self) -> Stats {
        self.events.stats
    }

    /// Where the bits of the server's datagrams have gone since the last call. The first call starts the count.
    #[cfg(not(target_family = "wasm"))]
    pub fn take_bits(&mut self) -> crate::DatagramBits {
        std::mem::take(self.events.bits.get_or_insert_default())
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed().is_some()
    }
}
