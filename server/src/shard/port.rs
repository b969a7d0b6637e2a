//! A shard's UDP socket.

use std::io;
use std::net::SocketAddr;

use mio::net::UdpSocket;
use quinn_udp::{Transmit, UdpSocketState};

use crate::Packet;

const SOCKET_BUFFER: usize = 4 << 20;

/// A bound UDP port.
pub(crate) struct Port {
    pub(super) socket: UdpSocket,
    pub(super) state: UdpSocketState,
    /// Whether it listens on several addresses, so that each packet must name the one that it is from.
    wildcard: bool,
}

impl Port {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        let state = UdpSocketState::new((&socket).into())?;
        // The system may grant less, which only makes bursts likelier to lose packets.
        let _ = state.set_recv_buffer_size((&socket).into(), SOCKET_BUFFER);
        let _ = state.set_send_buffer_size((&socket).into(), SOCKET_BUFFER);
        Ok(Self { socket, state, wildcard: address.ip().is_unspecified() })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// A packet that the socket cannot take is lost, which QUIC and the snapshots both recover from.
    pub(super) fn send(&self, packet: Packet<'_>) -> u64 {
        if !self.wildcard {
            return self.socket.send_to(packet.bytes, packet.to).map_or(0, |sent| sent as u64);
        }
        let transmit = Transmit {
            destination: packet.to,
            ecn: None,
            contents: packet.bytes,
            segment_size: None,
            src_ip: packet.from,
        };
        self.state.try_send((&self.socket).into(), &transmit).map_or(0, |()| packet.bytes.len() as u64)
    }
}
