//! A `serve` command as a child process.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(5);

/// It is killed when dropped.
pub struct ChildServer {
    pub address: String,
    pub admin_url: String,
    process: Child,
}

impl ChildServer {
    /// Returns once it listens. Give `serve` a flag that ends it with its stdin, and it cannot outlive this process.
    pub fn spawn(serve: &mut Command) -> io::Result<Self> {
        let process = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // Made before the addresses are known, so that a failure to read them ends the process.
        let mut server = Self { address: String::new(), admin_url: String::new(), process };
        let stdout = server.process.stdout.take().ok_or_else(|| io::Error::other("it has no stdout"))?;
        let mut table = BufReader::new(stdout);
        server.address = read_row(&mut table, "listening ")?;
        server.admin_url = read_row(&mut table, "admin ")?;
        // Past its table, a server prints only what its game does.
        read_row(&mut table, "page ")?;
        std::thread::Builder::new().spawn(move || io::copy(&mut table, &mut io::stderr()))?;
        Ok(server)
    }

    /// How it has ended, if it has.
    pub fn exit(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Ends its stdin, and gives it this long to stop by itself.
    pub fn stop(mut self, patience: Duration) {
        drop(self.process.stdin.take());
        let began = Instant::now();
        while self.exit().is_none() && began.elapsed() < patience {
            std::thread::sleep(POLL);
        }
    }
}

/// The value of the next row with this label, in the table that `serve` prints.
fn read_row(table: &mut impl BufRead, label: &str) -> io::Result<String> {
    for line in table.lines() {
        if let Some(value) = line?.strip_prefix(label) {
            return Ok(value.trim().to_owned());
        }
    }
    Err(io::Error::other("it ended before it listened"))
}

impl Drop for ChildServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
