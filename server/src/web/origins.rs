//! Which web pages may use the server.

use std::net::IpAddr;
use std::ops::Range;

use axum::http::uri::Authority;
use axum::http::{HeaderValue, Uri};
use tickwire_proto::{Code, Reason};

#[derive(Clone, Debug, Default)]
pub(crate) struct Origins {
    pub configured: Vec<Origin>,
    /// The ports on which this server has its page.
    pub ports: Range<u32>,
}

/// A page's `scheme://host[:port]`, or `*` for any page.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl std::str::FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let is_bare =
            |uri: Uri| uri.scheme().is_some() && uri.path_and_query().is_none_or(|rest| rest == "/");
        if text != "*" && !text.parse().is_ok_and(is_bare) {
            return Err(format!("{text:?} is not an origin such as \"https://example.com\", or \"*\""));
        }
        // Browsers leave out a scheme's own port.
        let usual = if text.starts_with("https:") { ":443" } else { ":80" };
        Ok(Self(text.strip_suffix(usual).unwrap_or(&text).to_owned()))
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Origins {
    /// `asked` is the `host[:port]` that the request was made to. One without an origin is from no page.
    pub fn check(&self, origin: Option<&HeaderValue>, asked: &str) -> Result<(), Reason> {
        let Some(origin) = origin.map(|origin| origin.to_str().unwrap_or_default()) else { return Ok(()) };
        let is_listed =
            self.configured.iter().any(|listed| listed.0 == "*" || listed.0.eq_ignore_ascii_case(origin));
        if is_listed || self.is_own(origin, asked) == Some(true) {
            return Ok(());
        }
        let origin = &origin[..origin.len().min(200)];
        Err(Code::UNAUTHORIZED
            .because(format!("pages of {origin:?} may not use this server; add it to [web] origins")))
    }

    fn is_own(&self, origin: &str, asked: &str) -> Option<bool> {
        let (page, asked) = (origin.parse::<Uri>().ok()?, asked.parse::<Authority>().ok()?);
        let is_local = is_loopback(page.host()?) && is_loopback(asked.host());
        let port_is_own = match page.port_u16() {
            Some(port) => asked.port_u16() == Some(port) || self.ports.contains(&port.into()),
            // A proxy on 443 has the page, and WebTransport goes past it. On loopback it is another program's.
            None => !is_local || asked.port_u16().is_none(),
        };
        Some((is_local || page.host()?.eq_ignore_ascii_case(asked.host())) && port_is_own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_pages_and_the_listed_ones_are_allowed() {
        let origins =
            Origins { configured: vec!["HTTPS://Itch.example:443/".parse().unwrap()], ports: 4433..4435 };
        for (origin, asked, allowed) in [
            ("http://localhost:4433", "127.0.0.1:4434", true),
            ("http://[::1]:4433", "localhost:4433", true),
            ("http://localhost:8000", "localhost:8000", true),
            ("https://play.example", "play.example:4433", true),
            ("https://itch.example", "play.example", true),
            ("http://localhost:5173", "localhost:4433", false),
            ("http://localhost", "localhost:4433", false),
            ("https://play.example.evil.example", "play.example", false),
            ("https://evil.example:4433", "127.0.0.1:4433", false),
            ("http://itch.example", "play.example", false),
            ("null", "play.example", false),
        ] {
            assert_eq!(
                origins.check(Some(&origin.parse().unwrap()), asked).is_ok(),
                allowed,
                "{origin} to {asked}"
            );
        }
        assert!(
            "example.com".parse::<Origin>().is_err() && "https://a.example/game".parse::<Origin>().is_err()
        );
    }
}
