//! The match files on the disk: appending to them, and posting their results.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use metrics::Counter;
use tickwire_host::{MatchId, MatchReport, Record, ResultRecord, result_key};
use tickwire_sim::log::{Block, Writer};

use super::pruner::{DISK_BLOCK, KEPT, PruneGuard, Pruner};
use crate::files::{create_folder, match_folder, private_file, sync_name};
use crate::health::HealthIndicator;
use crate::results::{ResultKeys, ResultOutbox};
use crate::system::date;

/// The most bytes that wait in memory for a failing disk.
const MAX_UNWRITTEN: usize = 256 << 20;

/// Names a file. A long match has several, its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PartId {
    id: MatchId,
    part: u32,
}

/// A file that is not yet whole on the disk. It is open only while it is written, so rooms hold no file handles.
struct PendingFile {
    path: PathBuf,
    /// `None` once it has its last block.
    encoder: Option<Writer>,
    unwritten: Vec<u8>,
    /// The bytes on the disk.
    len: u64,
    /// Whether it is to be renamed as one that shows a desync.
    keep: bool,
    report: Option<MatchReport>,
    _guard: PruneGuard,
}

pub(super) struct MatchFileWriter {
    folder: PathBuf,
    pruner: Pruner,
    files: BTreeMap<PartId, PendingFile>,
    /// The files whose last write failed. They wait for [`Self::retry`].
    failing: BTreeSet<PartId>,
    pub settled: ResultKeys,
    pub unfiled: ResultKeys,
    pub health: HealthIndicator,
    /// `None` if no backend takes results.
    outbox: Option<ResultOutbox>,
    errors: Counter,
}

impl MatchFileWriter {
    pub fn new(folder: PathBuf, pruner: Pruner, outbox: Option<ResultOutbox>, errors: Counter) -> Self {
        Self {
            folder,
            pruner,
            files: BTreeMap::new(),
            failing: BTreeSet::new(),
            settled: ResultKeys::default(),
            unfiled: ResultKeys::default(),
            health: HealthIndicator::default(),
            outbox,
            errors,
        }
    }

    /// `after_gap` says that records before these were dropped, so no unfinished file can be continued.
    pub fn store(&mut self, records: Vec<Record>, after_gap: bool) {
        if after_gap {
            for (_, file) in self.files.extract_if(.., |_, file| !file.is_finished()) {
                file.give_up(&self.unfiled);
            }
        }
        let mut changed = BTreeSet::new();
        for record in records {
            self.apply(record, &mut changed);
        }
        for part in changed {
            if !self.failing.contains(&part) {
                self.write(part);
            }
        }
    }

    /// Takes a record into memory, and notes the files that are then worth writing.
    fn apply(&mut self, record: Record, changed: &mut BTreeSet<PartId>) {
        match record {
            Record::Begin(id, header) => {
                let file = self.begin(PartId { id, part: header.part }, &header.game);
                file.encoder = Some(Writer::begin(&header, &mut file.unwritten));
            }
            Record::Block(id, block) => {
                let Some((part, file)) = self.unfinished(id) else { return };
                if let Some(encoder) = &file.encoder {
                    encoder.block(&block, &mut file.unwritten);
                }
                if matches!(block, Block::End(_)) {
                    file.encoder = None;
                }
                changed.insert(part);
            }
            Record::Keep(id) => {
                if let Some((_, file)) = self.unfinished(id) {
                    file.keep = true;
                }
            }
            Record::Report(result) => {
                if let Some(part) = self.attach_result(*result) {
                    changed.insert(part);
                }
            }
            Record::Superseded(room) => {
                let first = PartId { id: MatchId { room, number: 0 }, part: 0 };
                for (part, file) in self.files.range_mut(first..).take_while(|(part, _)| part.id.room == room)
                {
                    file.encoder = None;
                    changed.insert(*part);
                }
            }
        }
    }

    fn begin(&mut self, part: PartId, game: &str) -> &mut PendingFile {
        // Nothing that a client chose is part of a path.
        let name = format!("{}-{}-{}.twm", date().as_secs(), part.id, part.part);
        let path = match_folder(&self.folder, game).join(name);
        let file = PendingFile {
            _guard: self.pruner.protect(&path),
            path,
            encoder: None,
            unwritten: Vec::new(),
            len: 0,
            keep: false,
            report: None,
        };
        self.files.entry(part).insert_entry(file).into_mut()
    }

    /// A result whose match has no unfinished file here brings a file of its own.
    fn attach_result(&mut self, result: ResultRecord) -> Option<PartId> {
        let report = result.report()?;
        if let Some((part, file)) = self.unfinished(result.id) {
            file.report = Some(report);
            return Some(part);
        }
        let part = PartId { id: result.id, part: result.part };
        let file = self.begin(part, &report.game);
        file.unwritten = result.file;
        file.report = Some(report);
        Some(part)
    }

    /// The file that a match's next block goes to.
    fn unfinished(&mut self, id: MatchId) -> Option<(PartId, &mut PendingFile)> {
        let parts = PartId { id, part: 0 }..=PartId { id, part: u32::MAX };
        let (part, file) = self.files.range_mut(parts).next_back()?;
        (!file.is_finished()).then_some((*part, file))
    }

    fn write(&mut self, part: PartId) {
        let Some(file) = self.files.get_mut(&part) else { return };
        let size_before = file.len.next_multiple_of(DISK_BLOCK);
        let written = file.write(&self.folder, self.outbox.as_ref());
        self.pruner.note_written(file.len.next_multiple_of(DISK_BLOCK) - size_before);
        if let Err(error) = written {
            self.errors.increment(1);
            let was_failing =
                self.health.set(Some(format!("match files cannot be written: {error}"))).is_some();
            if !was_failing {
                tracing::error!(file = ?file.path, %error, "a match file cannot be written; its bytes wait in memory");
            }
            self.failing.insert(part);
        } else if file.is_finished() {
            // With a backend, a result stays in the store until that has taken it.
            if self.outbox.is_none()
                && let Some(report) = &file.report
            {
                self.settled.add(result_key(&report.key));
            }
            self.files.remove(&part);
        }
    }

    /// Tries the failing files again, and gives up on those whose bytes no longer fit in memory.
    pub fn retry(&mut self) {
        for part in std::mem::take(&mut self.failing) {
            self.write(part);
        }
        if self.failing.is_empty() && self.health.set(None).is_some() {
            tracing::info!("match files are written again");
        }
        let mut in_memory = 0;
        self.files.retain(|_, file| {
            let fits = in_memory + file.unwritten.len() <= MAX_UNWRITTEN;
            if fits {
                in_memory += file.unwritten.len();
            } else {
                tracing::error!(file = ?file.path, "gave up on the rest of a match file");
                file.give_up(&self.unfiled);
            }
            fits
        });
    }
}

impl PendingFile {
    fn is_finished(&self) -> bool {
        self.encoder.is_none()
    }

    /// Leaves its result, if it has one, to be read from the store again.
    fn give_up(&self, unfiled: &ResultKeys) {
        if let Some(report) = &self.report {
            unfiled.add(result_key(&report.key));
        }
    }

    /// Writes what waits, and posts the result once it is on the disk. After a failure it can be called again.
    fn write(&mut self, matches: &Path, outbox: Option<&ResultOutbox>) -> io::Result<()> {
        if self.len == 0
            && let Some(folder) = self.path.parent()
        {
            create_folder(folder)?;
        }
        // The backend is told of a file only once that would outlast a power cut.
        let must_flush = self.is_finished() && self.report.is_some() && outbox.is_some();
        if !self.unwritten.is_empty() {
            // A file gets its name only once it has a header, so a crash leaves none that cannot be read.
            let is_new = self.len == 0;
            let path = if is_new { &self.path.with_extension("new") } else { &self.path };
            let mut file = private_file().create(is_new).truncate(false).open(path)?;
            file.seek(SeekFrom::Start(self.len))?;
            file.write_all(&self.unwritten)?;
            if must_flush {
                file.sync_all()?;
            }
            drop(file);
            if is_new {
                fs::rename(path, &self.path)?;
            }
            self.len += self.unwritten.len() as u64;
            self.unwritten = Vec::new();
        }
        if !self.is_finished() {
            return Ok(());
        }
        if self.keep {
            let kept = self.path.with_extension(format!("{KEPT}.twm"));
            fs::rename(&self.path, &kept)?;
            self.path = kept;
            self.keep = false;
        }
        if let Some(report) = &mut self.report
            && let Some(outbox) = outbox
        {
            sync_name(&self.path)?;
            let data_folder = matches.parent().unwrap_or(matches);
            report.file = self.path.strip_prefix(data_folder).unwrap_or(&self.path).to_owned();
            outbox.post(report)?;
        }
        Ok(())
    }
}
