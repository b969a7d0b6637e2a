//! Who a request is from, when reverse proxies stand between.

use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, header};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

/// An address, or a block such as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Subnet(IpNet);

impl std::str::FromStr for Subnet {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let block = text.trim().parse().ok().or_else(|| text.trim().parse::<IpAddr>().ok().map(IpNet::from));
        block.map(Self).ok_or_else(|| format!("{text:?} is not an IP address, or a block such as 10.0.0.0/8"))
    }
}

impl From<Subnet> for String {
    fn from(subnet: Subnet) -> Self {
        subnet.0.to_string()
    }
}

pub(super) fn is_proxy(proxies: &[Subnet], address: IpAddr) -> bool {
    proxies.iter().any(|proxy| proxy.0.contains(&address.to_canonical()))
}

/// Each proxy appends whom it heard from, so the list is believed from its end for as long as it names proxies.
pub(super) fn client_address(proxies: &[Subnet], peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
    let mut address = peer;
    while is_proxy(proxies, address)
        && let Some(hop) = hops.next()
        && let Ok(earlier) = hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip()))
    {
        address = earlier;
    }
    address
}

/// The `host[:port]` that the client asked for.
pub(super) fn asked_host<'a>(proxies: &[Subnet], peer: IpAddr, headers: &'a HeaderMap) -> &'a str {
    let forwarded = headers.get("x-forwarded-host").filter(|_| is_proxy(proxies, peer));
    let host = forwarded.or(headers.get(header::HOST)).and_then(|host| host.to_str().ok());
    host.and_then(|hosts| hosts.split(',').next()).unwrap_or_default().trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forwarded_address_is_believed_only_as_far_as_proxies_vouch_for_it() {
        let proxies = ["10.0.0.0/8", "::1"].map(|text| text.parse().unwrap());
        for (peer, forwarded, client) in [
            ("203.0.113.9", "192.0.2.1", "203.0.113.9"),
            ("10.0.0.1", "192.0.2.1", "192.0.2.1"),
            ("::ffff:10.0.0.1", "127.0.0.1, 192.0.2.1:5000, 10.0.0.2", "192.0.2.1"),
            ("::1", "192.0.2.1, unknown", "::1"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            assert_eq!(client_address(&proxies, peer.parse().unwrap(), &headers).to_string(), client);
        }
    }
}
