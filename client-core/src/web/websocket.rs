//! A line over WebSocket. A message's first byte says whether it is stream bytes or a datagram.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use web_sys::{BinaryType, MessageEvent, WebSocket};

use super::browser::{Listener, describe};
use super::line::{AWAY, Incoming, Line, Packet, Report};
use super::target::Target;

const STREAM: u8 = 0;
const DATAGRAM: u8 = 1;
const MAX_MESSAGE: usize = 64 << 10;
/// With more bytes than this unsent, a datagram would arrive stale.
const MAX_BUFFERED: u32 = 2048;
const NORMAL_CLOSURE: u16 = 1000;

pub(super) struct SocketLine {
    socket: WebSocket,
    _listeners: [Listener; 3],
}

impl SocketLine {
    pub fn open(target: &Target, report: Report) -> Result<Self, String> {
        let socket = WebSocket::new(&target.websocket())
            .map_err(|error| format!("the browser does not allow the WebSocket ({})", describe(&error)))?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let was_open = Rc::new(Cell::new(false));
        let (on_open, on_message, opened) = (report.clone(), report.clone(), was_open.clone());
        let _listeners = [
            Listener::new(&socket, "open", move |_| {
                opened.set(true);
                on_open(Incoming::Opened);
            }),
            Listener::new(&socket, "message", move |event| on_message(read(event.unchecked_ref()))),
            Listener::new(&socket, "close", move |_| {
                report(match was_open.get() {
                    true => Incoming::lost(None),
                    false => Incoming::Failed(
                        "check the address, and that it allows this page's origin".to_owned(),
                    ),
                })
            }),
        ];
        Ok(Self { socket, _listeners })
    }
}

fn read(message: &MessageEvent) -> Incoming {
    let data = message.data();
    if data.is_string() {
        return Incoming::lost(data.as_string());
    }
    match Uint8Array::new(&data).to_vec().split_first() {
        Some((&STREAM, bytes)) => Incoming::Packet(Packet::Stream(bytes.to_vec())),
        Some((&DATAGRAM, bytes)) => Incoming::Packet(Packet::Datagram(bytes.to_vec())),
        _ => Incoming::Lost(
            tickwire_proto::ProtocolError::new("a WebSocket message is neither stream bytes nor a datagram")
                .into(),
        ),
    }
}

impl Line for SocketLine {
    fn send(&self, packet: &Packet) {
        let (tag, bytes) = match packet {
            _ if self.socket.ready_state() != WebSocket::OPEN => return,
            Packet::Datagram(_) if self.socket.buffered_amount() > MAX_BUFFERED => return,
            Packet::Datagram(bytes) => (DATAGRAM, bytes),
            Packet::Stream(bytes) => (STREAM, bytes),
        };
        for part in bytes.chunks(MAX_MESSAGE - 1) {
            // A socket that cannot send also closes, and that is reported.
            let _ = self.socket.send_with_u8_array(&[&[tag], part].concat());
        }
    }

    fn close(&self, reason: &str) {
        let _ = self.socket.close_with_code_and_reason(NORMAL_CLOSURE, reason);
    }
}

impl Drop for SocketLine {
    fn drop(&mut self) {
        self.close(AWAY);
    }
}
