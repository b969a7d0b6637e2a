//! A room's link in a browser, where Bevy has only one thread.

use std::ops::{Deref, DerefMut};

use send_wrapper::SendWrapper;
pub use tickwire_client_core::web::ConnectError;
use tickwire_client_core::web::{ClientGuard, Connection};
use tickwire_client_core::{Client, Transport};
use tickwire_sim::Timestamp;

use super::Room;

/// Any transport, since there is no other thread to send it to.
pub trait SendableTransport: Transport + 'static {}

impl<T: Transport + 'static> SendableTransport for T {}

enum Carrier {
    Browser(Connection),
    Other(Box<dyn Transport>),
}

pub(super) struct Link(SendWrapper<Carrier>);

impl Link {
    pub fn open(url: &str, client: Client) -> Result<Self, ConnectError> {
        Connection::open(url, None, client).map(Self::of)
    }

    fn of(connection: Connection) -> Self {
        Self(SendWrapper::new(Carrier::Browser(connection)))
    }

    pub fn over(transport: impl SendableTransport) -> Self {
        Self(SendWrapper::new(Carrier::Other(Box::new(transport))))
    }

    pub fn update(&mut self) -> Timestamp {
        match &mut *self.0 {
            // The browser's event loop moves it on.
            Carrier::Browser(connection) => connection.now(),
            Carrier::Other(transport) => transport.update(),
        }
    }

    pub fn client(&mut self) -> BorrowedClient<'_> {
        match &mut *self.0 {
            Carrier::Browser(connection) => BorrowedClient::Guarded(connection.client()),
            Carrier::Other(transport) => BorrowedClient::Plain(transport),
        }
    }
}

impl From<Connection> for Room {
    fn from(connection: Connection) -> Self {
        Self::new(Link::of(connection))
    }
}

pub(super) enum BorrowedClient<'a> {
    Guarded(ClientGuard<'a>),
    Plain(&'a mut Client),
}

impl Deref for BorrowedClient<'_> {
    type Target = Client;

    fn deref(&self) -> &Client {
        match self {
            Self::Guarded(client) => client,
            Self::Plain(client) => client,
        }
    }
}

impl DerefMut for BorrowedClient<'_> {
    fn deref_mut(&mut self) -> &mut Client {
        match self {
            Self::Guarded(client) => client,
            Self::Plain(client) => client,
        }
    }
}
