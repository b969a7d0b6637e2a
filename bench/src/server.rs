//! A `tickwire serve` process on free loopback ports, and what its admin port tells.

use std::env::consts::EXE_SUFFIX;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use tempfile::TempDir;
use tickwire_client_core::Player;
use tickwire_client_core::quic::{Target, Trust, resolve};

const PATIENCE: Duration = Duration::from_secs(30);
const CONFIG: &str = "tickwire.toml";
const DATA: &str = "data";

/// The `tickwire` that was built beside this program, deaf to the settings in the environment.
pub fn tickwire() -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?.with_file_name(format!("tickwire{EXE_SUFFIX}")));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"TICKWIRE_"))
    {
        command.env_remove(name);
    }
    Ok(command)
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
    flags: Vec<String>,
    process: Process,
    folder: TempDir,
}

#[derive(Deserialize)]
pub struct Room {
    #[serde(rename = "room")]
    pub code: String,
    pub players: Vec<Player>,
}

/// Returns once it listens, with its address and its admin URL.
fn launch(folder: &Path, listen: &str, admin: &str, flags: &[String]) -> Result<(Process, Target, String)> {
    let mut command = tickwire()?;
    command.args(["serve", "--log-level=warn", "--exit-with-stdin", "--listen", listen, "--admin", admin]);
    command.args(flags).arg("--config").arg(folder.join(CONFIG)).arg("--data").arg(folder.join(DATA));
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut process = Process(spawned.with_context(|| format!("cannot run {:?}", command.get_program()))?);
    let stdout = process.0.stdout.take().context("the server has no stdout")?;
    let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
    let mut announced = |label| {
        let value = lines.find_map(|line| Some(line.strip_prefix(label)?.trim().to_owned()));
        value.context("the server ended before it listened")
    };
    Ok((process, resolve(&announced("listening ")?, Trust::System)?, announced("admin ")?))
}

/// Each call has a connection of its own, so that none stays among the server's open files.
fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent()
}

impl Server {
    /// `config` is the text of its TOML file.
    pub fn start(config: &str) -> Result<Self> {
        Self::new(config, Vec::new())
    }

    /// With default settings but for one flag.
    pub fn with_flag(flag: &str) -> Result<Self> {
        Self::new("", vec![flag.to_owned()])
    }

    fn new(config: &str, flags: Vec<String>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tickwire-bench-").tempdir()?;
        std::fs::write(folder.path().join(CONFIG), config)?;
        let (process, target, admin_url) = launch(folder.path(), "127.0.0.1:0", "127.0.0.1:0", &flags)?;
        Ok(Self { target, admin_url, flags, process, folder })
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
        (self.process, ..) = launch(self.folder.path(), &listen, admin, &self.flags)?;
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
        let (url, began) = (format!("{}/drain", self.admin_url), Instant::now());
        agent().post(&url).send_empty().with_context(|| format!("cannot post to {url}"))?;
        while began.elapsed() < PATIENCE {
            match self.process.0.try_wait()? {
                Some(status) => return Ok(status.code()),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        Ok(None)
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
