//! A running server: the shard, the archive and the admin port, started and stopped together.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tickwire_proto::Code;
use tickwire_proto::quic::KeyPin;
use tickwire_sim::Seed;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use crate::admin::Admin;
use crate::archive::Archive;
use crate::backend::{Courier, Postbox};
use crate::data::{DataFolder, random_bytes};
use crate::shard::{Port, Remote, Shard};
use crate::web::{self, Web};
use crate::{Backend, Config, ConfigError, Host, Identity, QuicHost, Service};

/// Why a server cannot start or go on. It reads as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The config cannot be used.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A port cannot be opened.
    #[error("cannot listen on {address} for {purpose}: {cause}{}", if .cause.kind() == io::ErrorKind::AddrInUse { "; stop what is using it, or choose another port" } else { "" })]
    Listen {
        /// The address that was asked for.
        address: SocketAddr,
        /// What the port is for.
        purpose: &'static str,
        /// What the system said.
        cause: io::Error,
    },
    /// A file or folder cannot be used.
    #[error("{}: {what}", .path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What is wrong with it.
        what: String,
    },
    /// TLS cannot be set up.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    /// The system refused a thread or another resource.
    #[error("the system refused a resource: {0}")]
    System(#[from] io::Error),
    /// The rooms' thread ended by itself.
    #[error("the rooms' thread failed; the message above says why")]
    Crashed,
}

impl ServerError {
    pub(crate) fn file(path: &Path, what: impl ToString) -> Self {
        Self::File { path: path.to_owned(), what: what.to_string() }
    }
}

fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

fn cannot_listen(address: SocketAddr, purpose: &'static str) -> impl Fn(io::Error) -> ServerError {
    move |cause| ServerError::Listen { address, purpose, cause }
}

/// Opens UDP and TCP on one port number. Where the system picks it, the first pick may be free for only one.
fn bind_players(address: SocketAddr) -> Result<(Port, TcpListener), ServerError> {
    let mut picks = if address.port() == 0 { 50 } else { 1 };
    loop {
        let port = Port::bind(address).map_err(cannot_listen(address, "players (UDP)"))?;
        picks -= 1;
        match TcpListener::bind(port.address()?) {
            Err(_) if picks > 0 => {}
            bound => return Ok((port, bound.map_err(cannot_listen(address, "the page (TCP)"))?)),
        }
    }
}

fn adopt(runtime: &Runtime, listener: TcpListener) -> io::Result<tokio::net::TcpListener> {
    let _inside = runtime.enter();
    listener.set_nonblocking(true)?;
    tokio::net::TcpListener::from_std(listener)
}

/// A server on its own threads. Dropping it shuts it down.
pub struct Server {
    address: SocketAddr,
    admin_address: SocketAddr,
    identity: Identity,
    has_tls: bool,
    remote: Remote,
    /// Closed when the shard's thread ends, however it does.
    shard_ended: oneshot::Receiver<()>,
    stop_admin: Option<oneshot::Sender<()>>,
    threads: Vec<JoinHandle<()>>,
    _data: DataFolder,
}

impl Server {
    /// Opens the ports and the data folder, and starts to serve.
    pub fn start(service: impl Into<Service>, config: Config) -> Result<Self, ServerError> {
        let Service { games, hooks, page } = service.into();
        config.check(&games)?;
        let hooks = hooks.or_webhooks(&config.backend);
        if hooks.takes_results() && !config.recording.enabled {
            let why = "results are delivered once they are in a match file, so recording must be enabled";
            return Err(ConfigError::new(why).into());
        }
        let (port, players) = bind_players(config.listen)?;
        let listener =
            TcpListener::bind(config.admin).map_err(cannot_listen(config.admin, "the admin API (TCP)"))?;
        let (address, admin_address) = (port.address()?, listener.local_addr()?);
        let data = DataFolder::open(&config.data)?;
        let identity = match (&config.tls.cert, &config.tls.key) {
            (Some(cert), Some(key)) => Identity::from_pem_files(cert, key)?,
            _ => data.identity()?,
        };
        let (secret, seed, max_bytes) =
            (data.secret()?, Seed(random_bytes()?), u64::from(config.recording.max_megabytes.get()) << 20);

        let (recorder, token) =
            (crate::metrics::recorder().map_err(io::Error::other)?, config.admin_token.clone());
        let (settings, described) = (config.clone(), web::describe(&games, &config));
        let mut host = metrics::with_local_recorder(&recorder, || Host::new(games, config, &secret, seed))?;
        if hooks.screens() {
            host.screen_joins();
        }
        let (runtime, metrics) = (runtime()?, host.metrics());
        let postbox = hooks.takes_results().then(|| Postbox::new(data.results()));
        if let Some(postbox) = postbox.clone() {
            let (waiting, failures) = (metrics.results_waiting.clone(), metrics.result_failures.clone());
            runtime.spawn(Courier { postbox, hooks: hooks.clone(), waiting, failures }.run());
        }
        let archive = Archive::start(data.matches(), max_bytes, postbox, metrics.recording_errors.clone())?;
        let (refused, no_tls) = (metrics.refusals(&Code::SERVER_FULL).clone(), |error: rustls::Error| {
            ServerError::Tls(error.to_string())
        });
        let mut quic = QuicHost::new(host, &identity, &secret, None).map_err(no_tls)?;
        quic.origins.ports = address.port().into()..u32::from(address.port()) + 1;
        let origins = quic.origins.clone();
        let tasks = runtime.handle().clone();
        let (shard, remote) = Shard::new(quic, port, archive, move |shard, ticket, applicant| {
            let hooks = hooks.clone();
            tasks.spawn(async move {
                let verdict = hooks.screen(applicant).await;
                shard.tell(move |host, now| host.handle_verdict(now, ticket, verdict)).await;
            });
        })?;

        let admin = Admin { backend: Backend { shard: remote.clone() }, metrics: recorder.handle(), token };
        runtime.spawn(admin.serve(adopt(&runtime, listener)?));
        let has_tls = settings.tls.cert.is_some();
        let web = Web {
            config: settings,
            origins,
            identity: identity.clone(),
            shard: remote.clone(),
            games: described,
            page,
            refused,
        };
        runtime.spawn(web.serve(adopt(&runtime, players)?).map_err(no_tls)?);
        runtime.spawn(identity.clone().keep_renewed());
        let ((stop_admin, admin_stopped), (shard_alive, shard_ended)) =
            (oneshot::channel(), oneshot::channel());
        let admin_thread = thread::Builder::new().name("admin".to_owned()).spawn(move || {
            runtime.block_on(async {
                let _ = admin_stopped.await;
                // For the WebSockets to pass on why they are closed.
                tokio::time::sleep(Duration::from_millis(20)).await;
            });
            runtime.shutdown_background();
        })?;
        let shard_thread = thread::Builder::new().name("shard".to_owned()).spawn(move || {
            let _alive = shard_alive;
            shard.run();
        })?;
        tracing::info!(%address, admin = %admin_address, "serving");
        let threads = vec![shard_thread, admin_thread];
        Ok(Self {
            address,
            admin_address,
            identity,
            has_tls,
            remote,
            shard_ended,
            stop_admin: Some(stop_admin),
            threads,
            _data: data,
        })
    }

    /// The address for players, on UDP and TCP.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Whether the page and WebSocket are served over TLS.
    pub fn has_tls(&self) -> bool {
        self.has_tls
    }

    /// The TCP address of the admin API.
    pub fn admin_address(&self) -> SocketAddr {
        self.admin_address
    }

    /// The pin of the server's key.
    pub fn pin(&self) -> KeyPin {
        self.identity.pin()
    }

    /// The rooms, to open, watch and steer from this program.
    pub fn backend(&self) -> Backend {
        Backend { shard: self.remote.clone() }
    }

    /// Tells every client why, closes the match files, and returns once all has stopped.
    pub fn shutdown(self) {}
}

impl Drop for Server {
    fn drop(&mut self) {
        self.remote.stop();
        for thread in self.threads.drain(..) {
            // A thread that panicked has said so already.
            let _ = thread.join();
            self.stop_admin = None;
        }
        tracing::info!("stopped");
    }
}

/// Registers for the signals that ask a process to end, and returns the wait for one.
fn termination() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut polite, mut keyboard) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut polite, mut keyboard) =
        (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = polite.recv() => {}
            _ = keyboard.recv() => {}
        }
    })
}

/// Runs a server until SIGTERM or Ctrl-C, then shuts it down. `ready` is called once it listens.
pub fn serve(
    service: impl Into<Service>,
    config: Config,
    ready: impl FnOnce(&Server),
) -> Result<(), ServerError> {
    runtime()?.block_on(async {
        let termination = termination()?;
        let mut server = Server::start(service, config)?;
        ready(&server);
        tokio::select! {
            () = termination => Ok(()),
            _ = &mut server.shard_ended => Err(ServerError::Crashed),
        }
    })
}
