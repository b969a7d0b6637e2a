//! Writes the rooms' records to match files, on a thread of its own, and keeps their total size bounded.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use metrics::Counter;
use tickwire_sim::log::{Block, Writer};

use crate::{MatchId, Record};

/// How many batches may wait for the disk: a minute's worth.
const MAX_BATCHES: usize = 600;
/// A file takes at least one disk block, however short it is.
const BLOCK: u64 = 4096;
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
    pub fn start(folder: PathBuf, max_bytes: u64, errors: Counter) -> io::Result<Self> {
        let (batches, queue) = mpsc::sync_channel::<Batch>(MAX_BATCHES);
        let mut shelf =
            Shelf { folder, max_bytes, prune_at: 0, bytes: 0, open: BTreeMap::new(), errors: errors.clone() };
        let thread = thread::Builder::new().name("archive".to_owned()).spawn(move || {
            shelf.prune();
            queue.into_iter().for_each(|batch| shelf.store(batch));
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
}

struct Shelf {
    folder: PathBuf,
    max_bytes: u64,
    bytes: u64,
    prune_at: u64,
    open: BTreeMap<MatchId, Part>,
    errors: Counter,
}

impl Shelf {
    fn store(&mut self, batch: Batch) {
        if batch.after_gap {
            self.open.clear();
        }
        let mut touched = Vec::new();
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
                    self.open.insert(id, Part { path, writer, unwritten, len: 0, keep: false });
                }
                Record::Keep(id) => self.open.get_mut(&id).into_iter().for_each(|part| part.keep = true),
                Record::Block(id, block) => {
                    let Some(part) = self.open.get_mut(&id) else { continue };
                    part.writer.block(&block, &mut part.unwritten);
                    if matches!(block, Block::End(_)) { self.write(id, true) } else { touched.push(id) }
                }
            }
        }
        touched.into_iter().for_each(|id| self.write(id, false));
        if self.bytes > self.prune_at {
            self.prune();
        }
    }

    fn write(&mut self, id: MatchId, ends: bool) {
        let Some(part) = self.open.get_mut(&id).filter(|part| !part.unwritten.is_empty()) else { return };
        let before = part.len.next_multiple_of(BLOCK);
        let written = part.append(ends);
        self.bytes += part.len.next_multiple_of(BLOCK) - before;
        if let Err(error) = &written {
            self.errors.increment(1);
            tracing::error!(file = ?part.path, %error, "a match file cannot be written; the match is not recorded until its next file begins");
        }
        if ends || written.is_err() {
            self.open.remove(&id);
        }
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
    fn append(&mut self, ends: bool) -> io::Result<()> {
        if self.len == 0 {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        }
        let mut file = File::options().append(true).create_new(self.len == 0).open(&self.path)?;
        let bytes = std::mem::take(&mut self.unwritten);
        self.len += bytes.len() as u64;
        file.write_all(&bytes)?;
        drop(file);
        if ends && self.keep {
            fs::rename(&self.path, self.path.with_extension(format!("{KEPT}.twm")))?;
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
