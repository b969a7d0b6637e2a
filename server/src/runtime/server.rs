//! A running server: its threads, started and stopped together.

use std::io;
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tickwire_proto::quic::KeyPin;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{mpsc, oneshot};

use super::listeners::Addresses;
use super::service::Service;
use super::startup::{PreparedShard, prepare};
use super::watchdog::Watchdog;
use crate::backend::Backend;
use crate::config::Config;
use crate::error::ServerError;
use crate::persistence::data_folder::DataFolder;
use crate::transport::ServerCertificate;

/// How long the async tasks outlive the shards, for the WebSockets to pass on why they are closed.
const TASKS_LINGER: Duration = Duration::from_millis(20);
/// After a hang, how long the threads that still work get to save their rooms and pass on the log.
const HANG_LINGER: Duration = Duration::from_millis(200);
const JOIN_POLL: Duration = Duration::from_millis(2);

pub(super) fn new_runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// The thread that runs the async tasks.
struct TaskThread {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl TaskThread {
    fn spawn(runtime: Runtime) -> io::Result<Self> {
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("tasks".to_owned()).spawn(move || {
            runtime.block_on(async {
                let _ = stopped.await;
                tokio::time::sleep(TASKS_LINGER).await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { stop, thread })
    }

    fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

/// Starts a thread that tells `exits` how it has ended, by a panic too.
fn spawn_watched(
    name: &str,
    exits: mpsc::UnboundedSender<Result<(), ServerError>>,
    work: impl FnOnce() -> Result<(), ServerError> + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.to_owned()).spawn(move || {
        let exit = catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(ServerError::Crashed));
        let _ = exits.send(exit);
    })
}

/// A server on its own threads. Dropping it shuts it down.
pub struct Server {
    addresses: Addresses,
    certificate: ServerCertificate,
    has_tls: bool,
    backend: Backend,
    /// One message from each shard and each storage worker as it ends.
    exits: mpsc::UnboundedReceiver<Result<(), ServerError>>,
    threads: Vec<JoinHandle<()>>,
    /// It ends last. `None` once the server has stopped.
    tasks: Option<TaskThread>,
    watchdog: Watchdog,
    data: DataFolder,
}

impl Server {
    /// Opens the ports and the data folder, resumes the rooms that were running, and starts to serve.
    pub fn start(service: impl Into<Service>, config: Config) -> Result<Self, ServerError> {
        let runtime = new_runtime()?;
        let has_tls = config.tls.cert.is_some();
        let prepared = match prepare(&runtime, service.into(), config) {
            Ok(prepared) => prepared,
            Err(error) => {
                // A plain drop would panic if the caller is itself async.
                runtime.shutdown_background();
                return Err(error);
            }
        };
        let tasks = TaskThread::spawn(runtime)?;
        let (exit_sender, exits) = mpsc::unbounded_channel();
        let mut server = Self {
            addresses: prepared.addresses,
            certificate: prepared.certificate,
            has_tls,
            backend: prepared.backend,
            exits,
            threads: vec![prepared.archive_thread],
            tasks: Some(tasks),
            watchdog: prepared.watchdog,
            data: prepared.data,
        };
        for PreparedShard { shard, worker, requests } in prepared.shards {
            let run_shard = || {
                shard.run();
                Ok(())
            };
            let run_worker = || worker.run(requests).map_err(|error| ServerError::Unsaved(error.to_string()));
            server.threads.push(spawn_watched("shard", exit_sender.clone(), run_shard)?);
            server.threads.push(spawn_watched("storage", exit_sender.clone(), run_worker)?);
        }
        tracing::info!(address = %server.address(), admin = %server.admin_address(), "serving");
        Ok(server)
    }

    /// Resolves once the server has stopped by itself, after [`Backend::drain`]. It is an error if the
    /// last save failed, or if one of its threads has failed or [hung](ServerError::Hung).
    pub async fn stopped(&mut self) -> Result<(), ServerError> {
        loop {
            tokio::select! {
                exit = self.exits.recv() => match exit {
                    Some(exit) => exit?,
                    None => return Ok(()),
                },
                what = self.watchdog.wait_for_hang() => return Err(ServerError::Hung(what)),
            }
        }
    }

    pub(super) fn addresses(&self) -> Addresses {
        self.addresses
    }

    /// The address for players, on UDP and TCP.
    pub fn address(&self) -> SocketAddr {
        self.addresses.players
    }

    /// Whether the page and WebSocket are served over TLS.
    pub fn has_tls(&self) -> bool {
        self.has_tls
    }

    /// The TCP address of the admin API.
    pub fn admin_address(&self) -> SocketAddr {
        self.addresses.admin
    }

    /// The pin of the server's key.
    pub fn pin(&self) -> KeyPin {
        self.certificate.pin()
    }

    /// The rooms, to open, watch and steer from this program.
    pub fn backend(&self) -> Backend {
        self.backend.clone()
    }

    /// Saves the rooms for the next start or another node, tells every client why, and returns once all has stopped.
    /// It is an error if they could not be saved.
    pub fn shutdown(mut self) -> Result<(), ServerError> {
        self.stop();
        if let Some(what) = self.watchdog.hang() {
            return Err(ServerError::Hung(what));
        }
        std::iter::from_fn(|| self.exits.try_recv().ok()).collect()
    }

    fn stop(&mut self) {
        let Some(tasks) = self.tasks.take() else { return };
        self.backend.node().stop();
        while !self.threads.iter().all(JoinHandle::is_finished) {
            if self.watchdog.hang().is_some() {
                thread::sleep(HANG_LINGER);
                self.data.keep_locked();
                break;
            }
            thread::sleep(JOIN_POLL);
        }
        tasks.stop();
        tracing::info!("stopped");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
        while let Ok(exit) = self.exits.try_recv() {
            if let Err(error) = exit {
                tracing::error!("{error}");
            }
        }
    }
}
