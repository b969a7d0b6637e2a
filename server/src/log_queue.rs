//! A log writer that never makes its caller wait.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// The most lines that wait for their reader.
const MAX_LINES: usize = 4096;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);
const FULL_QUEUE_PAUSE: Duration = Duration::from_millis(5);

/// A process has one log, whatever the number of its servers.
static DROPPED_LINES: AtomicU64 = AtomicU64::new(0);

pub(crate) fn dropped_lines() -> u64 {
    DROPPED_LINES.load(Ordering::Relaxed)
}

enum LogJob {
    Write(Vec<u8>),
    /// Is answered once all before it has been written.
    Flush(SyncSender<()>),
}

/// Passes log lines to a thread of its own, so that a full pipe or a slow disk cannot stop the rooms. Each
/// write is one line. One that finds the queue full is dropped, and counted in `tickwire_log_lines_dropped_total`.
///
/// ```
/// let log = tickwire_server::LogQueue::start(std::io::stderr())?;
/// tracing_subscriber::fmt().with_writer(move || log.clone()).init();
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct LogQueue(SyncSender<LogJob>);

impl LogQueue {
    /// Starts the thread that writes to `output`. It ends with the last clone.
    pub fn start(mut output: impl Write + Send + 'static) -> io::Result<Self> {
        let (queue, jobs) = mpsc::sync_channel(MAX_LINES);
        thread::Builder::new().name("log".to_owned()).spawn(move || {
            for job in jobs {
                match job {
                    LogJob::Write(line) => {
                        if output.write_all(&line).and_then(|()| output.flush()).is_err() {
                            DROPPED_LINES.fetch_add(1, Ordering::Relaxed);
                        }
                    }
                    LogJob::Flush(done) => {
                        let _ = done.send(());
                    }
                }
            }
        })?;
        Ok(Self(queue))
    }

    /// Waits up to a second for the lines so far to be written, and says whether they were. Call it before
    /// the process ends.
    pub fn drain(&self) -> bool {
        let deadline = Instant::now() + FLUSH_TIMEOUT;
        let (done, is_done) = mpsc::sync_channel(1);
        while self.0.try_send(LogJob::Flush(done.clone())).is_err() {
            if Instant::now() >= deadline {
                return false;
            }
            thread::sleep(FULL_QUEUE_PAUSE);
        }
        is_done.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok()
    }
}

impl Write for LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.try_send(LogJob::Write(line.to_vec())).is_err() {
            DROPPED_LINES.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn every_line_is_written_whole_or_counted_while_nobody_reads() {
        const LINES: u64 = 3 * MAX_LINES as u64;
        let (reader, writer) = io::pipe().unwrap();
        let mut log = LogQueue::start(writer).unwrap();
        let line = format!("{}\n", "a".repeat(99));
        for _ in 0..LINES {
            log.write_all(line.as_bytes()).unwrap();
        }
        assert!(dropped_lines() > 0);

        drop(log);
        let written: Vec<_> = BufReader::new(reader).lines().map(Result::unwrap).collect();
        assert!(written.iter().all(|read| read == line.trim_end()));
        assert_eq!(written.len() as u64 + dropped_lines(), LINES);
    }
}
