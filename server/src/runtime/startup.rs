//! Puts a server together: its store, a shard and a storage worker for each UDP port, and the tasks beside them.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use metrics::with_local_recorder;
use metrics_exporter_prometheus::PrometheusRecorder;
use tickwire_host::{ConfigError, Host, HostMetrics, OwnerId, ResumeKey, Settings};
use tickwire_offline::SearchPool;
use tickwire_proto::Code;
use tickwire_sim::{Games, Seed};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::listeners::{Addresses, Listeners, dialable};
use super::port::UdpPort;
use super::service::Service;
use super::shard::{Offload, Shard};
use super::watchdog::{Watchdog, WatchedThread};
use crate::admin::{AdminServer, Inspected};
use crate::backend::{Backend, Hooks, Jwks, ResultDelivery};
use crate::config::Config;
use crate::error::ServerError;
use crate::machine::Machine;
use crate::metrics::Metrics;
use crate::persistence::archive::{Archive, Pruner};
use crate::persistence::crash_marker::{LastRun, MarkerFolder};
use crate::persistence::data_folder::DataFolder;
use crate::persistence::store::{EmbeddedStore, Owner, ResumableGame, Store, StoreError, ValkeyStore};
use crate::persistence::worker::{DrainGroup, StorageWorker, WorkerSetup};
use crate::results::ResultOutbox;
use crate::secret::Secret;
use crate::shard_handle::StorageRequests;
use crate::system::random_bytes;
use crate::transport::{AllowedOrigins, QuicHost, ServerCertificate, WebServer, describe_games};

/// Recovery steps seconds of a match at once, and searches run at the lowest priority. So each gets this many
/// times a shard's patience, beside the time that it is meant to take.
const SLOW_WORK_PATIENCE: u32 = 5;
/// How often a start that waits for its rooms asks the watchdog.
const RECOVERY_POLL: Duration = Duration::from_millis(100);

/// A server that has its rooms back, and whose shards have yet to start.
pub(super) struct PreparedServer {
    pub addresses: Addresses,
    pub certificate: ServerCertificate,
    pub backend: Backend,
    pub shards: Vec<PreparedShard>,
    pub archive_thread: JoinHandle<()>,
    pub watchdog: Watchdog,
    pub data: DataFolder,
}

/// What one shard's two threads are to run.
pub(super) struct PreparedShard {
    pub shard: Shard,
    pub worker: StorageWorker,
    pub requests: StorageRequests,
}

/// Opens all that the server needs and resumes its rooms. Its async tasks are spawned on `runtime`, which does
/// not run yet.
pub(super) fn prepare(
    runtime: &Runtime,
    service: Service,
    config: Config,
) -> Result<PreparedServer, ServerError> {
    let Service { games, hooks, page, build_status } = service;
    config.check(&games)?;
    let hooks = hooks.or_webhooks(&config.backend)?;
    if hooks.takes_results() && !config.recording.enabled {
        let why = "results are delivered once they are in a match file, so recording must be enabled";
        return Err(ConfigError::new(why).into());
    }

    let mut data = DataFolder::open(&config.data)?;
    let listeners = Listeners::bind(&config)?;
    let addresses = listeners.addresses()?;
    let certificate = match (&config.tls.cert, &config.tls.key) {
        (Some(cert), Some(key)) => ServerCertificate::from_pem_files(cert, key)?,
        _ => ServerCertificate::self_signed(data.tls_key()?)?,
    };
    let secret = data.secret()?;
    let node = secret.number("node");
    let recorder = crate::metrics::recorder().map_err(io::Error::other)?;
    let metrics = with_local_recorder(&recorder, Metrics::register);
    let Stores { stores, resume_key } = Stores::open(&config, &data, node, &metrics)?;
    let jwks = Jwks::start(&config.auth, metrics.jwks_failures.clone())?;
    let (archive, archive_thread) = start_archive(runtime, &config, &data, &hooks, &metrics)?;
    let busy_cores = config.threads.get().into();
    let searches = Arc::new(SearchPool::start(&config.computers, busy_cores, metrics.searches.clone())?);
    let origins = AllowedOrigins::new(config.web.origins.clone(), addresses.players.port());
    let (node_urls, heard_urls) = watch::channel(Vec::new());
    let ids = stores.iter().map(|_| new_owner_id()).collect::<Result<Vec<_>, _>>()?;
    let (markers, last_run) = MarkerFolder::open(data.crash_markers());
    let machine = Machine::inspect(&config);

    let mut health = vec![archive.health().clone()];
    let contact = addresses.contact(&config, certificate.pin());
    let first_port = contact.port;
    let factory = ShardFactory {
        config: &config,
        games: &games,
        settings: config.host_settings_with(jwks)?,
        resume_key,
        secret,
        certificate: &certificate,
        origins: &origins,
        recorder: &recorder,
        markers: &markers,
        machine,
        offload: Offload { hooks, tasks: runtime.handle().clone(), searches: searches.clone() },
        first_owner: Owner {
            node,
            contact,
            admin_url: addresses.admin_url(&config),
            games: games.iter().map(ResumableGame::new).collect(),
            ..Owner::default()
        },
        workers: WorkerSetup {
            config: &config,
            games: &games,
            metrics: &metrics,
            archive,
            set_aside: data.set_aside(),
            last_run: &last_run,
            memory: machine.memory,
            node_urls,
            drain_group: DrainGroup::new(&ids),
        },
    };
    let mut shards = Vec::new();
    for (index, (port, store)) in listeners.shards.into_iter().zip(stores).enumerate() {
        shards.push(factory.build(index as u16, ids[index], port, store)?);
    }
    drop(factory);
    let watchdog = Watchdog::start(watched_threads(&config, &shards, &searches), markers)?;
    let shards = recover_watched(shards, ids, last_run, &watchdog).inspect_err(|error| {
        if let ServerError::Hung(_) = error {
            data.keep_locked();
        }
    })?;

    let backend =
        Backend::new(shards.iter().map(|each| each.shard.handle()).collect(), config.has_directory());
    health.extend(shards.iter().map(|each| each.worker.health()));
    let admin = AdminServer {
        backend: backend.clone(),
        metrics: recorder.handle(),
        token: config.admin_token.clone(),
        health,
        memory: machine.memory,
    };
    let inspected = Inspected {
        node: backend.node().clone(),
        games: games.clone(),
        address: dialable(addresses.players),
        pin: certificate.pin(),
        matches: data.matches(),
        build_status,
    };
    let web = WebServer {
        games: describe_games(&games, &config),
        config,
        origins: origins.clone(),
        certificate: certificate.clone(),
        backend: backend.clone(),
        shards: shards.iter().map(|each| each.shard.sockets()).collect(),
        first_port,
        page,
        refusals: with_local_recorder(&recorder, HostMetrics::register).refusals(&Code::SERVER_FULL).clone(),
    };
    runtime.spawn(allow_other_nodes_pages(heard_urls, origins));
    runtime.spawn(admin.serve(inspected, into_async(runtime, listeners.admin)?));
    runtime.spawn(web.serve(into_async(runtime, listeners.web)?).map_err(tls_error)?);
    runtime.spawn(certificate.clone().keep_renewed());
    Ok(PreparedServer { addresses, certificate, backend, shards, archive_thread, watchdog, data })
}

struct Stores {
    /// A handle for each shard.
    stores: Vec<Box<dyn Store>>,
    /// It goes with the store, since whoever resumes a room must accept its players' tokens.
    resume_key: ResumeKey,
}

impl Stores {
    fn open(config: &Config, data: &DataFolder, node: u64, metrics: &Metrics) -> Result<Self, ServerError> {
        let mut stores: Vec<Box<dyn Store>> = Vec::new();
        let Some(url) = &config.cluster.redis else {
            let path = data.rooms();
            let store = EmbeddedStore::open(&path, node).map_err(|error| ServerError::file(&path, error))?;
            let damage = store.damage();
            metrics.store_damage.increment(damage.mended + damage.gaps);
            stores.resize_with(config.threads.get().into(), || Box::new(store.clone()));
            return Ok(Self { stores, resume_key: data.secret()?.resume_key() });
        };
        // The cluster takes this secret only if it has none yet.
        let mut secret = random_bytes()?;
        for _ in 0..config.threads.get() {
            let store = ValkeyStore::open(url.expose(), &config.cluster, secret).map_err(store_error)?;
            secret = store.secret();
            stores.push(Box::new(store));
        }
        Ok(Self { stores, resume_key: Secret::new(secret).resume_key() })
    }
}

/// What all of a node's shards are made from.
struct ShardFactory<'a> {
    config: &'a Config,
    games: &'a Games,
    settings: Settings,
    resume_key: ResumeKey,
    /// The node's own, for QUIC's lasting keys.
    secret: Secret,
    certificate: &'a ServerCertificate,
    origins: &'a AllowedOrigins,
    recorder: &'a PrometheusRecorder,
    markers: &'a MarkerFolder,
    machine: Machine,
    offload: Offload,
    /// How the first shard describes itself to the others, but for its id.
    first_owner: Owner,
    workers: WorkerSetup<'a>,
}

impl ShardFactory<'_> {
    fn build(
        &self,
        number: u16,
        id: OwnerId,
        port: UdpPort,
        store: Box<dyn Store>,
    ) -> Result<PreparedShard, ServerError> {
        let quic = with_local_recorder(self.recorder, || self.build_host(number))?;
        let (shard, requests) = Shard::new(quic, port, self.offload.clone())?;
        let mut me = Owner { id, ..self.first_owner.clone() };
        me.contact.shard = number;
        me.contact.port = me.contact.port.saturating_add(number);
        let marker = self.markers.marker(&format!("storage-{number}"));
        let worker = StorageWorker::new(&self.workers, me, store, shard.handle(), marker);
        Ok(PreparedShard { shard, worker, requests })
    }

    fn build_host(&self, number: u16) -> Result<QuicHost, ServerError> {
        let seed = Seed(random_bytes()?);
        let mut host = Host::new(self.games.clone(), self.settings.clone(), self.resume_key.clone(), seed);
        host.set_meter(self.machine);
        let mut marker = self.markers.marker(&format!("shard-{number}"));
        host.persistence().enable(move |room| marker.set(room));
        if self.offload.hooks.screens() {
            host.screen_joins();
        }
        if self.config.has_directory() {
            host.cluster().use_directory();
        }
        let mut quic =
            QuicHost::new(host, self.config, self.certificate, &self.secret, None).map_err(tls_error)?;
        quic.set_origins(self.origins.clone());
        Ok(quic)
    }
}

/// Starts the threads that write and prune match files, and the task that delivers results.
fn start_archive(
    runtime: &Runtime,
    config: &Config,
    data: &DataFolder,
    hooks: &Hooks,
    metrics: &Metrics,
) -> io::Result<(Archive, JoinHandle<()>)> {
    let outbox = hooks.takes_results().then(|| ResultOutbox::new(data.results()));
    let max_bytes = u64::from(config.recording.max_megabytes.get()) << 20;
    let pruner = Pruner::start(data.matches(), max_bytes, |path| std::fs::remove_file(path))?;
    let (archive, thread) =
        Archive::start(data.matches(), pruner, outbox.clone(), metrics.recording_errors.clone())?;
    if let Some(outbox) = outbox {
        let delivery = ResultDelivery {
            outbox,
            hooks: hooks.clone(),
            settled: archive.settled().clone(),
            waiting: metrics.results_waiting.clone(),
            failures: metrics.result_failures.clone(),
        };
        runtime.spawn(delivery.run());
    }
    Ok((archive, thread))
}

fn watched_threads(config: &Config, shards: &[PreparedShard], searches: &SearchPool) -> Vec<WatchedThread> {
    let patience = config.limits.hang_seconds.0;
    let for_recovery = SLOW_WORK_PATIENCE * patience + config.rooms.checkpoint_seconds.0;
    let for_search = SLOW_WORK_PATIENCE * patience + config.computers.think_seconds.0;
    let mut threads = Vec::new();
    for PreparedShard { shard, worker, .. } in shards {
        threads.push(WatchedThread::new(shard.activity(), patience));
        threads.push(WatchedThread::new(worker.activity(), for_recovery));
    }
    threads.extend(searches.activities().map(|activity| WatchedThread::new(activity, for_search)));
    threads
}

/// Runs [`recover`] on a thread of its own, so that a room which hangs in it is an error.
fn recover_watched(
    mut shards: Vec<PreparedShard>,
    ids: Vec<OwnerId>,
    last_run: LastRun,
    watchdog: &Watchdog,
) -> Result<Vec<PreparedShard>, ServerError> {
    let (done, outcome) = mpsc::channel();
    thread::Builder::new().name("recovery".to_owned()).spawn(move || {
        let _ = done.send(recover(&mut shards, &ids, &last_run.suspects).map(|()| shards));
    })?;
    loop {
        match outcome.recv_timeout(RECOVERY_POLL) {
            Ok(recovered) => return recovered.map_err(store_error),
            Err(RecvTimeoutError::Disconnected) => return Err(ServerError::Crashed),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(what) = watchdog.hang() {
            return Err(ServerError::Hung(what));
        }
    }
}

/// Gives each shard its share of the rooms that earlier runs left.
fn recover(shards: &mut [PreparedShard], ids: &[OwnerId], suspects: &[u64]) -> Result<(), StoreError> {
    // Each must know of all the others to work out its share.
    for each in shards.iter_mut() {
        each.worker.register(ids, suspects)?;
    }
    // No room's timers start until all are read, which can take a while.
    let shares = shards.iter_mut().map(|each| each.worker.recover()).collect::<Result<Vec<_>, _>>()?;
    for (each, share) in shards.iter_mut().zip(shares) {
        each.shard.adopt(share);
    }
    Ok(())
}

/// A player on one node's page may be sent to any other, so each node accepts the others' pages as its own.
async fn allow_other_nodes_pages(mut node_urls: watch::Receiver<Vec<String>>, origins: AllowedOrigins) {
    while node_urls.changed().await.is_ok() {
        origins.trust(node_urls.borrow_and_update().iter().map(String::as_str));
    }
}

fn into_async(runtime: &Runtime, listener: TcpListener) -> io::Result<tokio::net::TcpListener> {
    let _inside = runtime.enter();
    listener.set_nonblocking(true)?;
    tokio::net::TcpListener::from_std(listener)
}

fn new_owner_id() -> Result<OwnerId, ServerError> {
    random_bytes().map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))
}

fn tls_error(error: rustls::Error) -> ServerError {
    ServerError::Tls(error.to_string())
}

fn store_error(error: StoreError) -> ServerError {
    ServerError::Store(error.to_string())
}
