//! A `tickwire serve` process on free loopback ports, and what its admin port tells.

use std::env::consts::EXE_SUFFIX;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tempfile::TempDir;
use tickwire_client_core::Player;
use tickwire_client_core::quic::{Target, Trust, resolve};

const PATIENCE: Duration = Duration::from_secs(30);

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

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// It ends when dropped, and by itself if this process is killed.
pub struct Server {
    pub target: Target,
    admin_url: String,
    process: Process,
    _folder: TempDir,
}

#[derive(Deserialize)]
pub struct Room {
    pub players: Vec<Player>,
}

impl Server {
    /// `config` is the text of its TOML file.
    pub fn start(config: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tickwire-bench-").tempdir()?;
        let file = folder.path().join("tickwire.toml");
        std::fs::write(&file, config)?;
        let mut command = tickwire()?;
        command.args(["serve", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0", "--log-level=warn"]);
        command
            .arg("--exit-with-stdin")
            .arg("--config")
            .arg(file)
            .arg("--data")
            .arg(folder.path().join("data"));
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process =
            Process(spawned.with_context(|| format!("cannot run {:?}", command.get_program()))?);
        let stdout = process.0.stdout.take().context("the server has no stdout")?;
        let mut lines = BufReader::new(stdout).lines().map_while(Result::ok);
        let mut announced = |label| {
            let value = lines.find_map(|line| Some(line.strip_prefix(label)?.trim().to_owned()));
            value.context("the server ended before it listened")
        };
        let target = resolve(&announced("listening ")?, Trust::System)?;
        Ok(Self { target, admin_url: announced("admin ")?, process, _folder: folder })
    }

    /// On a connection of its own, so that none stays among the server's open files.
    fn get(&self, path: &str) -> Result<String> {
        let agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent();
        let url = format!("{}{path}", self.admin_url);
        let text = agent.get(&url).call().and_then(|mut reply| reply.body_mut().read_to_string());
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
