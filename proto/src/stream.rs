//! Length-prefixed postcard messages on the reliable stream, and a peer's queue of things to send.

use std::collections::VecDeque;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::reason::{Code, ProtocolError, Reason};

/// The version of the wire protocol.
pub const PROTOCOL_VERSION: u32 = 2;
/// The oldest version that a server speaks. Players' clients are updated long after the server is.
const OLDEST_VERSION: u32 = 1;

/// The postcard bytes of a value.
///
/// # Panics
/// If the value's own `Serialize` fails, or it holds a sequence of unknown length.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_else(|error| panic!("postcard cannot write this value: {error}"))
}

/// Reads a postcard value that must fill `bytes` exactly.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ProtocolError> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok((_, rest)) => Err(ProtocolError::new(format!("{} bytes follow the end of a message", rest.len()))),
        Err(error) => Err(ProtocolError::new(format!("a message cannot be read: {error}"))),
    }
}

/// A message as it goes on the stream: its length as a varint, then its postcard bytes.
pub fn framed<T: Serialize>(message: &T) -> Vec<u8> {
    encode(&encode(message))
}

/// What a client sends before anything else. Its form is the same in every protocol version.
pub fn greeting() -> Vec<u8> {
    framed(&PROTOCOL_VERSION)
}

/// Checks the version from a client's [`greeting`].
pub fn check_version(client: u32) -> Result<(), Reason> {
    if (OLDEST_VERSION..=PROTOCOL_VERSION).contains(&client) {
        return Ok(());
    }
    let older = if client < PROTOCOL_VERSION { "client" } else { "server" };
    Err(Code::VERSION_MISMATCH.because(format!(
        "the client speaks protocol version {client} and the server version {PROTOCOL_VERSION}; update the {older}"
    )))
}

/// Cuts a stream's bytes into messages.
#[derive(Debug, Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    /// How much of the buffer has been popped.
    read: usize,
}

impl Inbox {
    /// Adds bytes from the stream. Whoever adds more before it is empty enforces a cap.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.read);
        self.read = 0;
        self.buffer.extend_from_slice(bytes);
    }

    /// The bytes that have not been popped.
    pub fn unread_bytes(&self) -> usize {
        self.buffer.len() - self.read
    }

    /// The next whole message. A length above `max_len` is refused before its bytes are awaited.
    pub fn pop<T: DeserializeOwned>(&mut self, max_len: usize) -> Result<Option<T>, ProtocolError> {
        let (len, rest) = match postcard::take_from_bytes::<u64>(&self.buffer[self.read..]) {
            Ok(prefix) => prefix,
            Err(postcard::Error::DeserializeUnexpectedEnd) => return Ok(None),
            Err(_) => return Err(ProtocolError::new("a message's length is not a valid number")),
        };
        if len > max_len as u64 {
            return Err(ProtocolError::new(format!(
                "a message of {len} bytes is above the limit of {max_len}"
            )));
        }
        let Some((body, rest)) = rest.split_at_checked(len as usize) else { return Ok(None) };
        let message = decode(body)?;
        self.read = self.buffer.len() - rest.len();
        if rest.is_empty() {
            // An idle connection holds no buffer.
            *self = Self::default();
        }
        Ok(Some(message))
    }
}

/// What one side has for the other. A transport takes it from here.
#[derive(Debug, Default)]
pub struct Outbox {
    /// Bytes for the reliable stream. Whoever adds to it enforces a cap.
    pub stream: VecDeque<u8>,
    /// Unreliable packets.
    pub datagrams: Vec<Vec<u8>>,
    /// Set once the connection is to end.
    pub close: Option<Reason>,
}

impl Outbox {
    /// Older state is of no use to a peer, so few datagrams wait.
    const MAX_DATAGRAMS: usize = 16;

    /// Queues a message on the stream.
    pub fn send<T: Serialize>(&mut self, message: &T) {
        self.stream.extend(framed(message));
    }

    /// Queues a datagram. If the transport has stopped taking them, the oldest is dropped.
    pub fn send_datagram(&mut self, bytes: Vec<u8>) {
        if self.datagrams.len() == Self::MAX_DATAGRAMS {
            self.datagrams.remove(0);
        }
        self.datagrams.push(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_survive_being_cut_at_every_byte() {
        let sent = ["a".repeat(300), String::new(), "é".to_owned()];
        let mut inbox = Inbox::default();
        let mut received = Vec::new();
        for byte in sent.iter().flat_map(framed) {
            inbox.push(&[byte]);
            received.extend(inbox.pop::<String>(1000).unwrap());
        }
        assert_eq!(received, sent);
    }
}
