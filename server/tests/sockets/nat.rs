//! A router between one client and the server, which can go down or change its outside address.

use std::net::{SocketAddr, UdpSocket};

use crate::harness::ANY_PORT;

pub struct Nat {
    inside: UdpSocket,
    outside: UdpSocket,
    server: SocketAddr,
    client: Option<SocketAddr>,
    pub is_down: bool,
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind(ANY_PORT).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

impl Nat {
    pub fn to(server: SocketAddr) -> Self {
        Self { inside: socket(), outside: socket(), server, client: None, is_down: false }
    }

    /// Where the client is to dial.
    pub fn address(&self) -> SocketAddr {
        self.inside.local_addr().unwrap()
    }

    /// Takes another outside port. The new one opens before the old one closes, so they differ.
    pub fn change_address(&mut self) {
        self.outside = socket();
    }

    /// Passes on the packets that wait, or loses them.
    pub fn forward(&mut self) {
        let mut packet = [0; 2048];
        while let Ok((len, client)) = self.inside.recv_from(&mut packet) {
            self.client = Some(client);
            if !self.is_down {
                self.outside.send_to(&packet[..len], self.server).unwrap();
            }
        }
        while let Ok(len) = self.outside.recv(&mut packet) {
            if let Some(client) = self.client.filter(|_| !self.is_down) {
                self.inside.send_to(&packet[..len], client).unwrap();
            }
        }
    }
}
