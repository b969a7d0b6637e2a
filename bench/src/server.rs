//! A `tickwire serve` process on free loopback ports, and what its admin port tells.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tempfile::TempDir;
use tickwire_client_core::Player;
use tickwire_client_core::quic::{Target, Trust, resolve};

const PATIENCE: Duration = Duration::from_secs(30);
const CONFIG: &str = "tickwire.toml";
const DATA: &str = "data";
const LOG: &str = "server.log";
/// What a load balancer might allow a health check.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(1);
/// The unit of the CPU times in `/proc`.
const CLOCK_TICKS_PER_SECOND: f64 = 100.0;
/// Makes this program a `tickwire` with the test games. Unlike a flag, it leaves the arguments to `tickwire`.
pub const TEST_GAMES_VARIABLE: &str = "BENCH_SERVES_TEST_GAMES";

/// The `tickwire` that was built beside this program, deaf to the settings in the environment.
pub fn tickwire() -> Result<Command> {
    Ok(without_settings(tickwire_path()?))
}

fn tickwire_path() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("tickwire{EXE_SUFFIX}")))
}

fn without_settings(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TICKWIRE_"))
    {
        command.env_remove(name);
    }
    command
}

/// Where a server's log goes.
#[derive(Clone, Copy, Default)]
pub enum Log {
    /// Warnings, to this program's stderr.
    #[default]
    Shown,
    /// Warnings, to a file that [`Server::log`] reads.
    Kept,
    /// All from `info` up, to a pipe that stays open and is never read.
    Unread,
}

/// How a server is run.
#[derive(Clone, Default)]
pub struct Launch {
    pub flags: Vec<String>,
    pub log: Log,
    pub has_test_games: bool,
    /// A limit on its address space, as `ulimit -v` takes it.
    pub address_space_kib: Option<u64>,
}

impl Launch {
    fn command(&self, folder: &Path) -> Result<Command> {
        let program = if self.has_test_games { std::env::current_exe()? } else { tickwire_path()? };
        let mut command = match self.address_space_kib {
            None => without_settings(program),
            Some(limit) => {
                let mut shell = without_settings("sh");
                // An abort is a likely outcome, and must not leave a core file of that size.
                let script = format!(r#"ulimit -c 0 && ulimit -v {limit} && exec "$0" "$@""#);
                shell.arg("-c").arg(script).arg(program);
                shell
            }
        };
        if self.has_test_games {
            command.env(TEST_GAMES_VARIABLE, "1");
        }
        let (level, stderr) = match self.log {
            Log::Shown => ("warn", Stdio::inherit()),
            Log::Kept => ("warn", File::create(folder.join(LOG))?.into()),
            Log::Unread => ("info", Stdio::piped()),
        };
        command.args(["serve", "--log-level", level, "--exit-with-stdin"]).args(&self.flags);
        command.arg("--config").arg(folder.join(CONFIG)).arg("--data").arg(folder.join(DATA));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        Ok(command)
    }

    /// Returns once it listens, with its address and its admin URL.
    fn spawn(&self, folder: &Path, listen: &str, admin: &str) -> Result<(Process, Target, String)> {
        let mut command = self.command(folder)?;
        let spawned = command.args(["--listen", listen, "--admin", admin]).spawn();
        let mut process =
            Process(spawned.with_context(|| format!("cannot run {:?}", command.get_program()))?);
        let stdout = process.0.stdout.take().context("the server has no stdout")?;
        let (sender, lines) = mpsc::channel();
        // It reads to the end, because a server that replaces itself announces its ports again.
        std::thread::spawn(move || {
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                let _ = sender.send(line);
            }
        });
        let announced = |label| loop {
            let line = lines.recv_timeout(PATIENCE).context("the server ended or hung before it listened")?;
            if let Some(value) = line.strip_prefix(label) {
                return anyhow::Ok(value.trim().to_owned());
            }
        };
        Ok((process, resolve(&announced("listening ")?, Trust::System)?, announced("admin ")?))
    }
}

/// A child process that is killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// It ends when dropped, and by itself if this process is killed.
pub struct Server {
    pub target: Target,
    admin_url: String,
    /// It applies to the next restart too.
    pub launch: Launch,
    process: Process,
    folder: TempDir,
}

#[derive(Deserialize)]
pub struct Room {
    #[serde(rename = "room")]
    pub code: String,
    pub players: Vec<Player>,
}

/// Each call has a connection of its own, so that none stays among the server's open files.
fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent()
}

impl Server {
    /// `config` is the text of its TOML file.
    pub fn start(config: &str) -> Result<Self> {
        Self::new(config, Launch::default())
    }

    /// With default settings but for one flag.
    pub fn with_flag(flag: &str) -> Result<Self> {
        Self::new("", Launch { flags: vec![flag.to_owned()], ..Launch::default() })
    }

    pub fn new(config: &str, launch: Launch) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tickwire-bench-").tempdir()?;
        std::fs::write(folder.path().join(CONFIG), config)?;
        let (process, target, admin_url) = launch.spawn(folder.path(), "127.0.0.1:0", "127.0.0.1:0")?;
        Ok(Self { target, admin_url, launch, process, folder })
    }

    /// Replaces the config for the next restart.
    pub fn set_config(&self, config: &str) -> Result<()> {
        Ok(std::fs::write(self.folder.path().join(CONFIG), config)?)
    }

    /// What it has logged since it was last started, with [`Log::Kept`].
    pub fn log(&self) -> Result<String> {
        std::fs::read_to_string(self.folder.path().join(LOG)).context("cannot read the server's log")
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Kills it if it runs, and starts it on the same ports and folder.
    pub fn restart(&mut self) -> Result<()> {
        self.kill();
        let (listen, admin) =
            (self.target.address().to_string(), self.admin_url.trim_start_matches("http://"));
        (self.process, ..) = self.launch.spawn(self.folder.path(), &listen, admin)?;
        Ok(())
    }

    /// Sends the signal with this name, such as `STOP`.
    pub fn signal(&self, name: &str) -> Result<()> {
        let status = Command::new("kill").args(["-s", name, &self.process.0.id().to_string()]).status();
        ensure!(status.context("cannot run kill")?.success(), "cannot send SIG{name} to the server");
        Ok(())
    }

    /// Has it move its rooms to other nodes, and waits for its exit code; `None` if it gives none.
    pub fn hand_over(&mut self) -> Result<Option<i32>> {
        let url = format!("{}/drain", self.admin_url);
        agent().post(&url).send_empty().with_context(|| format!("cannot post to {url}"))?;
        Ok(self.wait_for_exit(PATIENCE)?.and_then(|status| status.code()))
    }

    /// `None` if it still runs after that time.
    pub fn wait_for_exit(&mut self, patience: Duration) -> Result<Option<ExitStatus>> {
        let began = Instant::now();
        while self.is_running()? && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(self.process.0.try_wait()?)
    }

    pub fn is_running(&mut self) -> Result<bool> {
        Ok(self.process.0.try_wait()?.is_none())
    }

    pub fn store_file(&self) -> PathBuf {
        self.folder.path().join(DATA).join("rooms.log")
    }

    pub fn match_files(&self) -> Result<Vec<PathBuf>> {
        let (folder, mut files) = (self.folder.path().join(DATA).join("matches"), Vec::new());
        for game in std::fs::read_dir(folder).into_iter().flatten() {
            for file in std::fs::read_dir(game?.path())? {
                files.extend(
                    Some(file?.path()).filter(|path| path.extension().is_some_and(|end| end == "twm")),
                );
            }
        }
        Ok(files)
    }

    fn get(&self, path: &str) -> Result<String> {
        let url = format!("{}{path}", self.admin_url);
        let text = agent().get(&url).call().and_then(|mut reply| reply.body_mut().read_to_string());
        text.with_context(|| format!("cannot read {url}"))
    }

    /// The status of `/healthz`; `None` if there is no answer in time.
    pub fn health(&self) -> Option<u16> {
        let request = agent().get(format!("{}/healthz", self.admin_url)).config();
        let request = request.timeout_global(Some(HEALTH_TIMEOUT)).http_status_as_error(false).build();
        request.call().ok().map(|reply| reply.status().as_u16())
    }

    pub fn scrape(&self) -> Result<Scrape> {
        Ok(Scrape { text: self.get("/metrics")?, at: Instant::now() })
    }

    pub fn rooms(&self) -> Result<Vec<Room>> {
        serde_json::from_str(&self.get("/rooms")?).context("the room list cannot be read")
    }

    /// Waits until these gauges are all zero, or for as long as that could fairly take.
    pub fn drain(&self, gauges: &[&str]) -> Result<()> {
        let began = Instant::now();
        for gauge in gauges {
            while self.scrape()?.get(gauge)? > 0.0 && began.elapsed() < PATIENCE {
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(())
    }

    /// Not a number on a system without `/proc`.
    pub fn open_files(&self) -> f64 {
        let files = std::fs::read_dir(format!("/proc/{}/fd", self.process.0.id()));
        files.map_or(f64::NAN, |files| files.count() as f64)
    }

    /// The kernel answers for a server that is too busy to. Empty without `/proc`.
    fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.process.0.id())).unwrap_or_default()
    }

    fn status_megabytes(&self, key: &str) -> f64 {
        let status = self.proc_file("status");
        let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
        let kib = value.and_then(|value| value.trim().parse().ok()).unwrap_or(f64::NAN);
        kib * 1024.0 / 1e6
    }

    /// Not a number without `/proc`, or once it has ended.
    pub fn resident_megabytes(&self) -> f64 {
        self.status_megabytes("VmRSS:")
    }

    /// The most that [`Self::resident_megabytes`] has been.
    pub fn peak_megabytes(&self) -> f64 {
        self.status_megabytes("VmHWM:")
    }

    /// User and system time so far. Not a number without `/proc`.
    pub fn cpu_seconds(&self) -> f64 {
        let stat = self.proc_file("stat");
        // The program's name may have spaces. The two times are the 12th and 13th fields after it.
        let Some((_, fields)) = stat.rsplit_once(')') else { return f64::NAN };
        let times = fields.split_whitespace().skip(11).take(2);
        times.map(|time| time.parse().unwrap_or(f64::NAN)).sum::<f64>() / CLOCK_TICKS_PER_SECOND
    }
}

/// A server's `/metrics` at one moment.
pub struct Scrape {
    text: String,
    at: Instant,
}

impl Scrape {
    /// The value of a series, whose name includes its labels.
    pub fn get(&self, series: &str) -> Result<f64> {
        match self.text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')) {
            Some(value) => Ok(value.parse()?),
            None => bail!("the server has no metric {series}"),
        }
    }

    pub fn increase(&self, earlier: &Self, series: &str) -> Result<f64> {
        Ok(self.get(series)? - earlier.get(series)?)
    }

    pub fn megabytes(&self) -> Result<f64> {
        Ok(self.get("process_resident_memory_bytes")? / 1e6)
    }

    pub fn cores_since(&self, earlier: &Self) -> Result<f64> {
        Ok(self.increase(earlier, "process_cpu_seconds_total")? / (self.at - earlier.at).as_secs_f64())
    }
}
