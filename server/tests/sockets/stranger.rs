//! A plain QUIC client that writes whatever bytes it is given, and never reads its stream.

use std::time::Duration;

use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream};
use tickwire_client_core::Join;
use tickwire_client_core::quic::{Target, Trust};
use tickwire_proto::message::ClientMessage;
use tickwire_proto::stream::{framed, greeting};
use tickwire_server::Server;
use tickwire_sim::Reason;
use tokio::runtime::{Builder, Runtime};

use crate::harness::ANY_PORT;

/// It has no thread: it acknowledges and keeps its connection alive only while a method runs.
pub struct Stranger {
    connection: Connection,
    stream: SendStream,
    /// Dropping it would tell the server to stop sending.
    _unread: RecvStream,
    runtime: Runtime,
}

impl Stranger {
    /// Returns once the handshake is done.
    pub fn connect(server: &Server) -> Self {
        let target = Target::new(server.address(), "localhost", Trust::Pin(server.pin())).unwrap();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let (connection, (stream, _unread)) = runtime.block_on(async {
            let endpoint = Endpoint::client(ANY_PORT).unwrap();
            let dialling = endpoint.connect_with(target.quic_config().clone(), target.address(), "localhost");
            let connection = dialling.unwrap().await.unwrap();
            let streams = connection.open_bi().await.unwrap();
            (connection, streams)
        });
        Self { connection, stream, _unread, runtime }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.runtime.block_on(self.stream.write_all(bytes)).unwrap();
        self.work();
    }

    pub fn join(&mut self, join: Join) {
        self.write(&[greeting(), framed(&ClientMessage::Join(Box::new(join)))].concat());
    }

    pub fn leave(self) {
        self.connection.close(0_u32.into(), b"");
        self.work();
    }

    fn work(&self) {
        self.runtime.block_on(async { tokio::time::sleep(Duration::from_millis(1)).await });
    }

    /// Works for a moment, and says why the server has closed the connection, if it has.
    pub fn closed(&self) -> Option<Reason> {
        self.work();
        self.connection.close_reason().map(|error| match error {
            ConnectionError::ApplicationClosed(close) => {
                Reason::parse(str::from_utf8(&close.reason).unwrap())
            }
            other => panic!("the connection ended without a reason: {other}"),
        })
    }
}
