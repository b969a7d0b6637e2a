//! One client with its way to a room, and the calls that move it on.

use std::time::Duration;

use tickwire_client_core::quic::Connection;
use tickwire_client_core::{Client, Transport};
use tickwire_offline::Offline;
use tickwire_sim::{Code, Seat, Timestamp};

use crate::events::EventTexts;
use crate::handles::{TickwireRoom, with_room};
use crate::scene::FlatScene;
use crate::status::{Failure, TickwireStatus};

/// A spectator's seat, and that of an entity that nobody owns. As an argument it means this client's first seat.
pub const TICKWIRE_NO_SEAT: i32 = -1;

const MAX_SIMULATED_RTT_MS: f32 = 5000.0;
/// An offline room cannot say when it is next due.
const OFFLINE_WAIT: Duration = Duration::from_millis(5);

pub(crate) fn seat_number(seat: Option<Seat>) -> i32 {
    seat.map_or(TICKWIRE_NO_SEAT, |seat| seat.0.into())
}

pub(crate) enum Link {
    Online(Box<Connection>),
    Offline(Box<Offline>),
}

impl Link {
    pub fn transport(&mut self) -> &mut dyn Transport {
        match self {
            Self::Online(connection) => connection.as_mut(),
            Self::Offline(offline) => offline.as_mut(),
        }
    }

    /// Sends what is queued, so that a request need not wait for the next frame.
    pub fn flush(&mut self) {
        if let Self::Online(connection) = self {
            connection.flush();
        }
    }
}

pub(crate) struct Room {
    pub link: Link,
    /// The time of the last update.
    pub now: Timestamp,
    pub scene: FlatScene,
    pub event_texts: EventTexts,
}

impl Room {
    pub fn new(link: Link) -> Self {
        Self { link, now: Timestamp::ZERO, scene: FlatScene::default(), event_texts: EventTexts::default() }
    }

    pub fn client(&mut self) -> &mut Client {
        self.link.transport()
    }

    pub fn check_open(&mut self) -> Result<(), Failure> {
        match self.client().closed() {
            None => Ok(()),
            Some(reason) if reason.code == Code::GAME_FAULT => Err(TickwireStatus::Panic.because(reason)),
            Some(reason) => Err(TickwireStatus::Closed.because(reason)),
        }
    }
}

/// Exchanges what is due with the room, without blocking. Call it on every frame, and then poll the events.
///
/// Once the client has ended it returns `TICKWIRE_STATUS_CLOSED`, or `TICKWIRE_STATUS_PANIC` if the game's rules
/// failed, here or on the server. The last events can still be polled.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_update(room: TickwireRoom) -> TickwireStatus {
    with_room(room, |room| {
        room.now = room.link.transport().update();
        room.check_open()
    })
}

/// Sleeps until there is reason to update, and at most for `milliseconds`. For a program without frames.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_wait(room: TickwireRoom, milliseconds: u32) -> TickwireStatus {
    let longest = Duration::from_millis(milliseconds.into());
    with_room(room, |room| match &mut room.link {
        Link::Online(connection) => {
            connection.wait(longest).map_err(|error| TickwireStatus::System.because(error))
        }
        Link::Offline(_) => {
            std::thread::sleep(longest.min(OFFLINE_WAIT));
            Ok(())
        }
    })
}

/// Makes the link worse, to try a game on it: adds up to 5,000 ms to the round trip, and loses a share of the
/// packets each way, from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_simulate_link(room: TickwireRoom, rtt_ms: f32, loss: f32) -> TickwireStatus {
    with_room(room, |room| {
        if !((0.0..=MAX_SIMULATED_RTT_MS).contains(&rtt_ms) && (0.0..=1.0).contains(&loss)) {
            let why =
                format!("rtt_ms is 0 to {MAX_SIMULATED_RTT_MS} and loss is 0 to 1, not {rtt_ms} and {loss}");
            return Err(TickwireStatus::BadArgument.because(why));
        }
        let Link::Online(connection) = &mut room.link else {
            return Err(TickwireStatus::BadArgument.because("an offline room has no link"));
        };
        connection.simulate(Duration::from_secs_f32(rtt_ms / 1000.0), loss);
        Ok(())
    })
}
