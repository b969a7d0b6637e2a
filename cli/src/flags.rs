//! Flags and values that several commands take.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use serde_json::{Map, Value};
use tickwire_client_core::Client;
use tickwire_client_core::quic::{ConnectError, Connection, KeyPin, Target, Trust, resolve};
use tickwire_server::Config;
use tickwire_sim::{GameType, Games, Reason};
use tickwire_sim_tests::Link;

use crate::exit::wrong_call;

/// Thirty days: longer than any run, and far from overflowing a clock.
const MAX_SECONDS: f64 = 30.0 * 86_400.0;

#[derive(Args)]
pub struct GameOptions {
    /// Set one of the game's options for a new room; VALUE is JSON, or else a string
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = option)]
    options: Vec<(String, Value)>,
}

impl GameOptions {
    /// Of two values for one key, the later wins.
    pub fn to_map(&self) -> Map<String, Value> {
        self.options.iter().cloned().collect()
    }
}

pub fn option(text: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("write it as KEY=VALUE, such as seats=8")?;
    Ok((key.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

#[derive(Args)]
pub struct ConfigFlags {
    /// A TOML config file; flags and TICKWIRE_* variables beat it
    #[arg(long, env = "TICKWIRE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The secret of join tokens; with one, every join needs a token
    #[arg(long, env = "TICKWIRE_AUTH_SECRET", hide_env_values = true, value_name = "SECRET")]
    auth_secret: Option<String>,
}

impl ConfigFlags {
    pub fn load(self) -> Result<Config> {
        let mut config = match &self.config {
            Some(file) => Config::load(file).map_err(wrong_call)?,
            None => Config::default(),
        };
        config.auth.secret = password("the auth secret", self.auth_secret)?.or(config.auth.secret);
        Ok(config)
    }
}

/// Secrets are checked here, because clap would repeat a bad value in its error.
pub fn password<T: FromStr<Err: Display>>(what: &str, text: Option<String>) -> Result<Option<T>> {
    let Some(text) = text else { return Ok(None) };
    let password = text.parse().map_err(|why| wrong_call(format!("{what}: {why}")))?;
    Ok(Some(password))
}

/// The server that a client dials.
#[derive(Args)]
pub struct ServerFlags {
    /// The server
    #[arg(long, env = "TICKWIRE_SERVER", value_name = "HOST:PORT")]
    pub server: String,
    /// Verify the server by the key pin that it printed, instead of by the system's roots
    #[arg(long, env = "TICKWIRE_PIN", value_name = "HASH")]
    pin: Option<KeyPin>,
    /// A JWT, where the server asks for one
    #[arg(long, env = "TICKWIRE_TOKEN", hide_env_values = true, value_name = "JWT")]
    pub token: Option<String>,
}

impl ServerFlags {
    pub fn dial(&self, client: Client) -> Result<Connection> {
        Connection::open(&self.server, trust(self.pin), client).map_err(classify_connect_error)
    }

    pub fn resolve(&self) -> Result<Target> {
        resolve(&self.server, trust(self.pin)).map_err(classify_connect_error)
    }
}

/// A simulated network path. The default is a perfect one; a command with other defaults changes them
/// with `#[command(mut_arg("rtt_ms", |arg| arg.default_value("100")))]`.
#[derive(Args)]
pub struct LinkFlags {
    /// The round trip to add, in milliseconds
    #[arg(long, value_name = "MS", default_value = "0", value_parser = value_parser!(u64).range(..=10_000))]
    rtt_ms: u64,
    /// The spread of each packet's delay, in milliseconds
    #[arg(long, value_name = "MS", default_value = "0", value_parser = value_parser!(u64).range(..=10_000))]
    jitter_ms: u64,
    /// The share of packets lost in each direction, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    loss: f32,
}

impl LinkFlags {
    pub fn link(&self) -> Link {
        Link::rtt_ms(self.rtt_ms).jitter_ms(self.jitter_ms).loss(self.loss)
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("use 0 to 1, such as 0.05 for 5%")
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("use 0.001 to {MAX_SECONDS} seconds"))
}

/// The game that `--game` names, or else the program's first.
pub fn game_or_first(games: &Games, name: Option<&str>) -> Result<GameType, Reason> {
    let first = games.iter().next().map(|game| game.name());
    games.get(name.or(first).unwrap_or_default())
}

pub fn trust(pin: Option<KeyPin>) -> Trust {
    pin.map_or(Trust::System, Trust::Pin)
}

/// A `--server` that is not `HOST:PORT` is a wrong call; a name that does not resolve may do so later.
pub fn classify_connect_error(error: ConnectError) -> anyhow::Error {
    match &error {
        ConnectError::Address(_, cause) if cause.kind() == std::io::ErrorKind::InvalidInput => {
            wrong_call(error)
        }
        _ => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_option_is_json_or_else_a_string() {
        assert_eq!(option("seats=8"), Ok(("seats".to_owned(), json!(8))));
        assert_eq!(option(r#"map="8""#), Ok(("map".to_owned(), json!("8"))));
        assert_eq!(option("rule=a=b"), Ok(("rule".to_owned(), json!("a=b"))));
        assert!(option("seats").is_err() && option("=8").is_err());
    }
}
