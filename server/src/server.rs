//! A running server: the shard, the archive and the admin port, started and stopped together.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use tickwire_proto::quic::KeyPin;
use tickwire_sim::{Games, Seed};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use crate::admin::Admin;
use crate::archive::Archive;
use crate::backend::{Courier, Postbox};
use crate::data::{DataFolder, random_bytes};
use crate::shard::{Port, Remote, Shard};
use crate::{Backend, Config, ConfigError, Hooks, Host, Identity, QuicHost};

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

/// A server on its own threads. Dropping it shuts it down.
pub struct Server {
    address: SocketAddr,
    admin_address: SocketAddr,
    pin: KeyPin,
    remote: Remote,
    /// Closed when the shard's thread ends, however it does.
    shard_ended: oneshot::Receiver<()>,
    stop_admin: Option<oneshot::Sender<()>>,
    threads: Vec<JoinHandle<()>>,
    _data: DataFolder,
}

impl Server {
    /// Opens the ports and the data folder, and starts to serve `games`.
    pub fn start(games: Games, config: Config) -> Result<Self, ServerError> {
        Self::start_with(games, config, Hooks::new())
    }

    /// The same, with callbacks for joins and results.
    pub fn start_with(games: Games, config: Config, hooks: Hooks) -> Result<Self, ServerError> {
        config.check(&games)?;
        let hooks = hooks.or_webhooks(&config.backend);
        if hooks.takes_results() && !config.recording.enabled {
            let why = "results are delivered once they are in a match file, so recording must be enabled";
            return Err(ConfigError::new(why).into());
        }
        let listen = |address, purpose| move |cause| ServerError::Listen { address, purpose, cause };
        let port = Port::bind(config.listen).map_err(listen(config.listen, "players (UDP)"))?;
        let listener =
            TcpListener::bind(config.admin).map_err(listen(config.admin, "the admin API (TCP)"))?;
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
        let quic = QuicHost::new(host, &identity, &secret, None)
            .map_err(|error| ServerError::Tls(error.to_string()))?;
        let tasks = runtime.handle().clone();
        let (shard, remote) = Shard::new(quic, port, archive, move |shard, ticket, applicant| {
            let hooks = hooks.clone();
            tasks.spawn(async move {
                let verdict = hooks.screen(applicant).await;
                shard.tell(move |host, now| host.handle_verdict(now, ticket, verdict)).await;
            });
        })?;

        let admin = Admin { backend: Backend { shard: remote.clone() }, metrics: recorder.handle(), token };
        listener.set_nonblocking(true)?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(admin.serve(listener));
        let ((stop_admin, admin_stopped), (shard_alive, shard_ended)) =
            (oneshot::channel(), oneshot::channel());
        let admin_thread = thread::Builder::new()
            .name("admin".to_owned())
            .spawn(move || drop(runtime.block_on(admin_stopped)))?;
        let shard_thread = thread::Builder::new().name("shard".to_owned()).spawn(move || {
            let _alive = shard_alive;
            shard.run();
        })?;
        tracing::info!(%address, admin = %admin_address, "serving");
        let threads = vec![shard_thread, admin_thread];
        Ok(Self {
            address,
            admin_address,
            pin: identity.pin(),
            remote,
            shard_ended,
            stop_admin: Some(stop_admin),
            threads,
            _data: data,
        })
    }

    /// The UDP address for players.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The TCP address of the admin API.
    pub fn admin_address(&self) -> SocketAddr {
        self.admin_address
    }

    /// The pin of the server's key.
    pub fn pin(&self) -> KeyPin {
        self.pin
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
        self.stop_admin = None;
        for thread in self.threads.drain(..) {
            // A thread that panicked has said so already.
            let _ = thread.join();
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
    games: Games,
    config: Config,
    hooks: Hooks,
    ready: impl FnOnce(&Server),
) -> Result<(), ServerError> {
    runtime()?.block_on(async {
        let termination = termination()?;
        let mut server = Server::start_with(games, config, hooks)?;
        ready(&server);
        tokio::select! {
            () = termination => Ok(()),
            _ = &mut server.shard_ended => Err(ServerError::Crashed),
        }
    })
}
