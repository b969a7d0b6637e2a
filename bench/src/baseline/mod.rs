//! The baseline: what plain `quinn` spends on a game's traffic, with no game behind it.

mod clients;
mod server;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use self::clients::Clients;
pub use self::server::serve;
use crate::server::Process;

const RATE: u32 = 30;
const PERIOD: Duration = Duration::from_nanos(1_000_000_000 / RATE as u64);
const BYTES_UP: usize = 24;
const BYTES_DOWN: usize = 400;
/// A server that moved less than this share of the traffic would look cheaper than it is.
const MIN_DELIVERED: f64 = 0.9;

pub fn cpu_us_per_client_second(count: u16, span: Duration) -> Result<f64> {
    rlimit::increase_nofile_limit(u64::from(count) + 64)?;
    let mut command = Command::new(std::env::current_exe()?);
    let mut server = Server(Process(
        command.arg("--baseline-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?,
    ));
    let mut clients = Clients::connect(server.read_line()?.parse()?, count)?;

    let (cpu_before, began) = (server.cpu()?, Instant::now());
    let received = clients.run(span)?;
    let (cpu, client_seconds) =
        (server.cpu()? - cpu_before, f64::from(count) * began.elapsed().as_secs_f64());
    let rate = received as f64 / client_seconds;
    ensure!(
        rate >= MIN_DELIVERED * f64::from(RATE),
        "the baseline delivered {rate:.1} of {RATE} datagrams a second; is the machine busy?"
    );
    Ok(cpu.as_secs_f64() * 1e6 / client_seconds)
}

/// The child process that runs [`serve`].
struct Server(Process);

impl Server {
    /// The child never has more than one line under way, so a reader for each loses nothing.
    fn read_line(&mut self) -> Result<String> {
        let line = self.0.0.stdout.as_mut().and_then(|stdout| BufReader::new(stdout).lines().next());
        Ok(line.context("the baseline server has ended")??)
    }

    fn cpu(&mut self) -> Result<Duration> {
        self.0.0.stdin.as_mut().context("the baseline server has no stdin")?.write_all(b"\n")?;
        Ok(Duration::from_nanos(self.read_line()?.parse()?))
    }
}
