//! Opens a server's ports, and works out how others reach them.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};

use tickwire_proto::message::Contact;
use tickwire_proto::quic::KeyPin;

use super::port::UdpPort;
use crate::config::Config;
use crate::error::ServerError;

/// A port that the system picks is only known to be free for UDP, so it may take several picks to get TCP and the
/// other shards' ports too.
const MAX_PORT_PICKS: u32 = 100;

/// A server's open ports.
pub(super) struct Listeners {
    /// One for each shard, numbered upwards from that of `web`.
    pub shards: Vec<UdpPort>,
    pub web: TcpListener,
    pub admin: TcpListener,
}

/// Where a server listens.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    pub players: SocketAddr,
    pub admin: SocketAddr,
}

impl Listeners {
    pub fn bind(config: &Config) -> Result<Self, ServerError> {
        let mut picks_left = if config.listen.port() == 0 { MAX_PORT_PICKS } else { 1 };
        let (web, shards) = loop {
            picks_left -= 1;
            match bind_players(config.listen, config.threads.get().into()) {
                Err(_) if picks_left > 0 => {}
                bound => break bound?,
            }
        };
        let admin =
            TcpListener::bind(config.admin).map_err(cannot_listen(config.admin, "the admin API (TCP)"))?;
        Ok(Self { shards, web, admin })
    }

    pub fn addresses(&self) -> io::Result<Addresses> {
        Ok(Addresses { players: self.web.local_addr()?, admin: self.admin.local_addr()? })
    }
}

/// Opens TCP on the address, and a UDP port for each shard from there up.
fn bind_players(address: SocketAddr, shards: u16) -> Result<(TcpListener, Vec<UdpPort>), ServerError> {
    let bind_udp = |address| UdpPort::bind(address).map_err(cannot_listen(address, "players (UDP)"));
    let first = bind_udp(address)?;
    let address = first.address()?;
    let web = TcpListener::bind(address).map_err(cannot_listen(address, "the page (TCP)"))?;
    let mut ports = vec![first];
    for shard in 1..shards {
        ports.push(bind_udp(SocketAddr::new(address.ip(), address.port().saturating_add(shard)))?);
    }
    Ok((web, ports))
}

fn cannot_listen(address: SocketAddr, purpose: &'static str) -> impl Fn(io::Error) -> ServerError {
    move |cause| ServerError::Listen { address, purpose, cause }
}

impl Addresses {
    /// The host and the port at which clients reach the first shard.
    fn advertised(&self, config: &Config) -> (String, u16) {
        match &config.advertise {
            Some(advertised) => advertised.parts(),
            None => (self.players.ip().to_string(), self.players.port()),
        }
    }

    /// How another shard sends a client to the first shard.
    pub fn contact(&self, config: &Config, pin: KeyPin) -> Contact {
        let (host, port) = self.advertised(config);
        let mut contact = Contact { port, ..Contact::default() };
        // On its own, a server only sends clients to another port of the host that they already reach.
        if config.cluster.redis.is_none() {
            return contact;
        }
        let is_self_signed = config.tls.cert.is_none();
        let scheme = if is_self_signed { "http" } else { "https" };
        contact.url = Some(match &config.web.url {
            Some(url) => url.as_str().to_owned(),
            None => format!("{scheme}://{}:{port}/", url_host(&host)),
        });
        contact.host = Some(host);
        if is_self_signed {
            contact.pin = Some(pin.to_string());
        }
        contact
    }

    /// Where another node sends the backend for this node's rooms.
    pub fn admin_url(&self, config: &Config) -> String {
        let (advertised, _) = self.advertised(config);
        let host = if self.admin.ip().is_unspecified() { advertised } else { self.admin.ip().to_string() };
        format!("http://{}:{}", url_host(&host), self.admin.port())
    }
}

/// An IPv6 address goes in brackets.
fn url_host(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

/// The address at which this machine reaches a socket that may listen on every interface.
pub fn dialable(address: SocketAddr) -> SocketAddr {
    if !address.ip().is_unspecified() {
        return address;
    }
    match address {
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, address.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, address.port()).into(),
    }
}
