//! A room's link outside the browser.

use bevy_platform::cell::SyncCell;
pub use tickwire_client_core::quic::ConnectError;
use tickwire_client_core::quic::{Connection, Trust};
use tickwire_client_core::{Client, Transport};
use tickwire_sim::Timestamp;

/// A transport that Bevy may move to another thread.
pub trait SendableTransport: Transport + Send + 'static {}

impl<T: Transport + Send + 'static> SendableTransport for T {}

pub(super) struct Link(SyncCell<Box<dyn SendableTransport>>);

impl Link {
    pub fn open(server: &str, client: Client) -> Result<Self, ConnectError> {
        Connection::open(server, Trust::System, client).map(Self::over)
    }

    pub fn over(transport: impl SendableTransport) -> Self {
        Self(SyncCell::new(Box::new(transport)))
    }

    pub fn update(&mut self) -> Timestamp {
        self.0.get().update()
    }

    pub fn client(&mut self) -> &mut Client {
        self.0.get()
    }
}
