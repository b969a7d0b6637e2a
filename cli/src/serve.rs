//! `tickwire serve`: a server whose config is the flags laid over a file.

use std::io;
use std::net::SocketAddr;
use std::num::NonZeroU8;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use tickwire_server::{Config, HostPort, Server, Service, dialable};

use crate::exit::{FAILED, wrong_call};
use crate::flags::{ConfigFlags, password};
use crate::logging::LogFlags;
use crate::output;

#[derive(Args)]
pub struct ServeFlags {
    /// The address for players, on UDP and TCP; port 0 takes a free one [default: 127.0.0.1:4433]
    #[arg(long, env = "TICKWIRE_LISTEN", value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// The HTTP address for health checks and metrics [default: 127.0.0.1:9433]
    #[arg(long, env = "TICKWIRE_ADMIN", value_name = "IP:PORT")]
    admin: Option<SocketAddr>,
    /// The number of shards, each on its own core and the next UDP port up [default: 1]
    #[arg(long, env = "TICKWIRE_THREADS", value_name = "N")]
    threads: Option<NonZeroU8>,
    /// Join a cluster through this Valkey or Redis: redis://[:PASSWORD@]HOST:PORT, or rediss://… for TLS
    #[arg(long, env = "TICKWIRE_REDIS", hide_env_values = true, value_name = "URL")]
    redis: Option<String>,
    /// Where clients reach this server, if not at --listen
    #[arg(long, env = "TICKWIRE_ADVERTISE", value_name = "HOST:PORT")]
    advertise: Option<HostPort>,
    /// The folder for the server's keys, running rooms and match files
    #[arg(long, env = "TICKWIRE_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlags,
    /// What callers of the admin port must show; prefer the variable, which other users cannot see
    #[arg(long, env = "TICKWIRE_ADMIN_TOKEN", hide_env_values = true, value_name = "SECRET")]
    admin_token: Option<String>,
    /// The secret that signs webhook calls
    #[arg(long, env = "TICKWIRE_BACKEND_SECRET", hide_env_values = true, value_name = "SECRET")]
    backend_secret: Option<String>,
    /// Check the config, print it with every default, and exit
    #[arg(long)]
    check_config: bool,
    /// A PEM certificate chain, in place of the self-signed certificate
    #[arg(long, env = "TICKWIRE_CERT", value_name = "FILE")]
    cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "TICKWIRE_KEY", value_name = "FILE")]
    key: Option<PathBuf>,
    /// The number of synthetic players in a real-time room
    #[arg(long, env = "TICKWIRE_BOTS", value_name = "N")]
    bots: Option<u16>,
    /// A folder to serve to browsers, in place of the built-in page
    #[arg(long, value_name = "DIR")]
    page: Option<PathBuf>,
    /// Exit when stdin ends, so that the server cannot outlive a parent that holds the pipe
    #[arg(long, hide = true)]
    exit_with_stdin: bool,
    /// For `tickwire dev`: show this file in the inspector, and drain when stdin ends
    #[arg(long, hide = true, value_name = "FILE")]
    dev: Option<PathBuf>,
}

impl ServeFlags {
    fn into_config(self) -> Result<Config> {
        let mut config = self.config.load()?;
        config.admin_token = password("the admin token", self.admin_token)?.or(config.admin_token);
        config.backend.secret =
            password("the backend secret", self.backend_secret)?.or(config.backend.secret);
        config.listen = self.listen.unwrap_or(config.listen);
        config.threads = self.threads.unwrap_or(config.threads);
        config.advertise = self.advertise.or(config.advertise);
        config.cluster.redis = password("the Valkey URL", self.redis)?.or(config.cluster.redis);
        config.admin = self.admin.unwrap_or(config.admin);
        config.data = self.data.unwrap_or(config.data);
        config.tls.cert = self.cert.or(config.tls.cert);
        config.tls.key = self.key.or(config.tls.key);
        config.rooms.bots = self.bots.unwrap_or(config.rooms.bots);
        config.web.folder = self.page.or(config.web.folder);
        Ok(config)
    }
}

pub fn run(mut service: Service, flags: ServeFlags, logging: &LogFlags) -> Result<()> {
    let ServeFlags { check_config, exit_with_stdin, .. } = flags;
    let build_status = flags.dev.clone();
    let config = flags.into_config()?;
    config.check(service.games()).map_err(wrong_call)?;
    if check_config {
        return output::line(config.to_toml().trim_end());
    }
    if exit_with_stdin {
        after_stdin(|| std::process::exit(0))?;
    }
    if let Some(file) = &build_status {
        service = service.build_status(file.clone());
    }
    // Each WebSocket takes a file. If the limit stays low, the server says so when it is reached.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let game = service.games().iter().next().map(|game| game.name());
    let log = logging.install_queued()?;
    let served = tickwire_server::serve(service, config, |server| {
        announce(server, game);
        if build_status.is_some() {
            let backend = server.backend();
            // Without the thread, `dev` ends this server by force.
            let _ = after_stdin(move || backend.drain());
        }
    });
    // An error's message would wait for ever behind a log that nobody reads.
    if !log.drain() && served.is_err() {
        std::process::exit(FAILED.into());
    }
    Ok(served?)
}

fn after_stdin(action: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let wait = || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        action();
    };
    std::thread::Builder::new().name("stdin".to_owned()).spawn(wait).map(drop)
}

fn announce(server: &Server, game: Option<&str>) {
    let pin = server.pin();
    let address = dialable(server.address());
    let admin = format!("http://{}", dialable(server.admin_address()));
    let mut rows =
        vec![("listening", server.address().to_string()), ("admin", admin.clone()), ("pin", pin.to_string())];
    if let Some(game) = game {
        let program = std::env::args_os().next().unwrap_or_else(|| "tickwire".into());
        let arguments = format!("client --server {address} --game {game} --name ada --pin {pin}");
        rows.push(("join", format!("{} {arguments}", program.display())));
    }
    rows.push(("inspector", format!("{admin}/inspector/")));
    let scheme = if server.has_tls() { "https" } else { "http" };
    rows.push(("page", format!("{scheme}://{address}/")));
    // Players need the server whether or not anyone reads this. After a restart the pipe may be full already.
    let _ = std::thread::Builder::new().name("announce".to_owned()).spawn(move || output::table(&rows));
}
