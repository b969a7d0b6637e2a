//! Writes the rooms' records to match files, on a thread of its own, and keeps their total size bounded.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use metrics::Counter;
use tickwire_sim::log::{Block, Writer};

use crate::backend::Postbox;
use crate::data::sync_name;
use crate::{MatchId, MatchReport, Record};

/// How many batches may wait for the disk: a minute's worth.
const MAX_BATCHES: usize = 600;
/// A file takes at least one disk block, however short it is.
const BLOCK: u64 = 4096;
/// A file that could not be written is tried again after this long.
const RETRY: Duration = Duration::from_secs(1);
/// The most bytes that wait in memory for a failing disk.
const MAX_UNWRITTEN: usize = 256 << 20;
const KEPT: &str = "desync";

struct Batch {
    records: Vec<Record>,
    /// Whether batches before this one were dropped.
    after_gap: bool,
}

/// The shard's end of the writer thread.
pub(crate) struct Archive {
    batches: SyncSender<Batch>,
    thread: JoinHandle<()>,
    dropped: bool,
    errors: Counter,
}

impl Archive {
    pub fn start(
        folder: PathBuf,
        max_bytes: u64,
        postbox: Option<Postbox>,
        errors: Counter,
    ) -> io::Result<Self> {
        let (batches, queue) = mpsc::sync_channel::<Batch>(MAX_BATCHES);
        let mut shelf = Shelf {
            folder,
            max_bytes,
            prune_at: 0,
            bytes: 0,
            open: BTreeMap::new(),
            failing: BTreeSet::new(),
            retry_at: Instant::now(),
            postbox,
            errors: errors.clone(),
        };
        let thread = thread::Builder::new().name("archive".to_owned()).spawn(move || {
            shelf.prune();
            loop {
                match queue.recv_timeout(RETRY) {
                    Ok(batch) => shelf.store(batch),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return shelf.retry(),
                }
                if Instant::now() >= shelf.retry_at {
                    shelf.retry();
                }
            }
        })?;
        Ok(Self { batches, thread, dropped: false, errors })
    }

    /// Never waits: if the disk is too far behind, the running matches lose the rest of their current files.
    pub fn send(&mut self, records: Vec<Record>) {
        if records.is_empty() {
            return;
        }
        let full = self.batches.try_send(Batch { records, after_gap: self.dropped }).is_err();
        if full {
            self.errors.increment(1);
        }
        if full && !self.dropped {
            tracing::error!(
                "the disk cannot keep up; running matches are not recorded until their next file begins"
            );
        }
        self.dropped = full;
    }

    /// Waits until everything is written.
    pub fn finish(self) {
        drop(self.batches);
        if self.thread.join().is_err() {
            tracing::error!("the match files' writer failed");
        }
    }
}

/// The file of a running match. It is open only while it is written, so rooms hold no file handles.
struct Part {
    path: PathBuf,
    writer: Writer,
    unwritten: Vec<u8>,
    len: u64,
    keep: bool,
    ended: bool,
    report: Option<Box<MatchReport>>,
}

struct Shelf {
    folder: PathBuf,
    max_bytes: u64,
    bytes: u64,
    prune_at: u64,
    /// By match and part.
    open: BTreeMap<(MatchId, u32), Part>,
    failing: BTreeSet<(MatchId, u32)>,
    retry_at: Instant,
    postbox: Option<Postbox>,
    errors: Counter,
}

impl Shelf {
    fn store(&mut self, batch: Batch) {
        if batch.after_gap {
            self.open.retain(|_, part| part.ended);
        }
        let mut touched = BTreeSet::new();
        for record in batch.records {
            match record {
                Record::Begin(id, header) => {
                    // Nothing that a client chose is part of a path.
                    let game: String = header
                        .game
                        .chars()
                        .map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' })
                        .collect();
                    let began = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
                    let path = self
                        .folder
                        .join(game)
                        .join(format!("{began}-{:016x}-{}-{}.twm", id.room, id.number, header.part));
                    let mut unwritten = Vec::new();
                    let writer = Writer::begin(&header, &mut unwritten);
                    let part =
                        Part { path, writer, unwritten, len: 0, keep: false, ended: false, report: None };
                    self.open.insert((id, header.part), part);
                }
                Record::Keep(id) => self.current(id).into_iter().for_each(|(_, part)| part.keep = true),
                Record::Report(id, report) => match self.current(id) {
                    Some((_, part)) => part.report = Some(report),
                    None => tracing::error!(?report, "a result is not in a match file, and is not delivered"),
                },
                Record::Block(id, block) => {
                    let Some((key, part)) = self.current(id) else { continue };
                    part.writer.block(&block, &mut part.unwritten);
                    part.ended = matches!(block, Block::End(_));
                    touched.insert(key);
                }
            }
        }
        (&touched - &self.failing).into_iter().for_each(|key| self.write(key));
        if self.bytes > self.prune_at {
            self.prune();
        }
    }

    fn current(&mut self, id: MatchId) -> Option<((MatchId, u32), &mut Part)> {
        let (key, part) = self.open.range_mut((id, 0)..=(id, u32::MAX)).next_back()?;
        (!part.ended).then_some((*key, part))
    }

    fn write(&mut self, key: (MatchId, u32)) {
        let Some(part) = self.open.get_mut(&key) else { return };
        let before = part.len.next_multiple_of(BLOCK);
        let written = part.append(&self.folder, self.postbox.as_ref());
        self.bytes += part.len.next_multiple_of(BLOCK) - before;
        match written {
            Ok(()) if part.ended => drop(self.open.remove(&key)),
            Ok(()) => {}
            Err(error) => {
                self.errors.increment(1);
                if self.failing.is_empty() {
                    tracing::error!(file = ?part.path, %error, "a match file cannot be written; its bytes wait in memory");
                }
                self.failing.insert(key);
            }
        }
    }

    fn retry(&mut self) {
        self.retry_at = Instant::now() + RETRY;
        std::mem::take(&mut self.failing).into_iter().for_each(|key| self.write(key));
        let mut unwritten = 0;
        self.open.retain(|_, part| {
            unwritten += part.unwritten.len();
            let fits = unwritten <= MAX_UNWRITTEN;
            if !fits {
                unwritten -= part.unwritten.len();
                tracing::error!(file = ?part.path, result = ?part.report, "gave up on the rest of a match file");
            }
            fits
        });
    }

    /// Deletes finished files, oldest first and those kept for a desync last, down to nine tenths of the limit.
    fn prune(&mut self) {
        let mut files = Vec::new();
        list(&self.folder, 2, &mut files);
        self.bytes = files.iter().map(|(.., size)| size).sum();
        if self.bytes > self.max_bytes {
            let running: HashSet<_> = self.open.values().map(|part| &part.path).collect();
            let (before, mut deleted) = (self.bytes, 0);
            files.sort_unstable();
            for (_, _, path, size) in files.iter().filter(|(_, _, path, _)| !running.contains(path)) {
                if self.bytes > self.max_bytes / 10 * 9 && fs::remove_file(path).is_ok() {
                    (self.bytes, deleted) = (self.bytes - size, deleted + 1);
                }
            }
            tracing::info!(
                files = deleted,
                bytes = before - self.bytes,
                left_bytes = self.bytes,
                "pruned the oldest match files"
            );
        }
        // If running matches alone are over the limit, do not list the folder again for every write.
        self.prune_at = self.max_bytes.max(self.bytes + self.max_bytes / 20);
    }
}

impl Part {
    /// Writes what waits, and posts the result once it is on the disk. After a failure it can be called again.
    fn append(&mut self, folder: &Path, postbox: Option<&Postbox>) -> io::Result<()> {
        if self.len == 0 {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        }
        let is_awaited = self.ended && self.report.is_some() && postbox.is_some();
        if !self.unwritten.is_empty() {
            let mut file =
                File::options().write(true).create(self.len == 0).truncate(false).open(&self.path)?;
            file.seek(SeekFrom::Start(self.len))?;
            file.write_all(&self.unwritten)?;
            if is_awaited {
                file.sync_all()?;
            }
            self.len += std::mem::take(&mut self.unwritten).len() as u64;
        }
        if self.ended && self.keep {
            let kept = self.path.with_extension(format!("{KEPT}.twm"));
            fs::rename(&self.path, &kept)?;
            (self.path, self.keep) = (kept, false);
        }
        if let Some((report, postbox)) = self.report.as_mut().zip(postbox).filter(|_| is_awaited) {
            sync_name(&self.path)?;
            let data = folder.parent().unwrap_or(folder);
            report.file = self.path.strip_prefix(data).unwrap_or(&self.path).to_owned();
            postbox.post(report)?;
        }
        Ok(())
    }
}

/// Adds each match file as: whether it is kept, when it was last written, its path, its size on disk.
fn list(folder: &Path, depth: u8, files: &mut Vec<(bool, SystemTime, PathBuf, u64)>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
        if metadata.is_dir() && depth > 1 {
            list(&path, depth - 1, files);
        } else if metadata.is_file() && path.extension().is_some_and(|extension| extension == "twm") {
            let kept = path.with_extension("").extension().is_some_and(|extension| extension == KEPT);
            files.push((
                kept,
                metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
                path,
                metadata.len().next_multiple_of(BLOCK),
            ));
        }
    }
}
