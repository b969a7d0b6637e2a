//! One append-only file of checksummed records, for all of a server's rooms: a flush then serves every
//! move that came in the same moment.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::data::write_whole;

const MAGIC: &[u8; 8] = b"\x89TWR\r\n\x1a\n";
const FORMAT_VERSION: u32 = 1;
/// The file is rewritten once it has grown by this much, and to twice what it was after the last time.
const SLACK: u64 = 16 << 20;

pub(super) struct Wal {
    path: PathBuf,
    /// `None` after a failure. What the file holds is then unknown, and only a rewrite mends it.
    file: Option<Arc<File>>,
    len: u64,
    rewrite_at: u64,
}

fn wrap(record: &[u8], out: &mut Vec<u8>) {
    out.extend((record.len() as u32).to_le_bytes());
    out.extend(xxh3_64(record).to_le_bytes());
    out.extend(record);
}

fn unwrap(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    let (check, rest) = rest.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*len) as usize)
        .filter(|(record, _)| xxh3_64(record).to_le_bytes() == *check)
}

/// Whether bytes that are no record are what a crash leaves of one: its start, or zeros.
fn is_torn(bytes: &[u8]) -> bool {
    let end =
        bytes.first_chunk().map_or(usize::MAX, |len| (u32::from_le_bytes(*len) as usize).saturating_add(12));
    bytes.get(end..).is_none_or(|rest| rest.iter().all(|&byte| byte == 0))
}

impl Wal {
    /// Reads the records up to the first that is not whole. The file takes more only after a [`Self::rewrite`].
    pub fn open(path: &Path, mut read: impl FnMut(&[u8]) -> Result<(), String>) -> Result<Self, String> {
        let wal = Self { path: path.to_owned(), file: None, len: 0, rewrite_at: 0 };
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(wal),
            bytes => bytes.map_err(|error| error.to_string())?,
        };
        let body = bytes.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk());
        let (version, mut rest) =
            body.ok_or("it is not a file of Tickwire rooms; move it away to start without them")?;
        let version = u32::from_le_bytes(*version);
        if version > FORMAT_VERSION {
            return Err(format!(
                "it is in format version {version}, and this build reads up to {FORMAT_VERSION}; update Tickwire"
            ));
        }
        while let Some((record, after)) = unwrap(rest) {
            read(record)?;
            rest = after;
        }
        if !is_torn(rest) {
            let copy = path.with_added_extension("damaged");
            write_whole(&copy, &bytes)
                .map_err(|error| format!("it is damaged, and cannot be copied: {error}"))?;
            tracing::error!(
                ?copy,
                offset = bytes.len() - rest.len(),
                "the rooms' file is damaged; rooms are restored as of before that"
            );
        }
        Ok(wal)
    }

    pub fn wants_rewrite(&self) -> bool {
        self.file.is_none() || self.len >= self.rewrite_at
    }

    /// Replaces the file with these records, durably.
    pub fn rewrite(&mut self, records: impl Iterator<Item = Vec<u8>>) -> io::Result<()> {
        self.file = None;
        let mut bytes = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat();
        records.for_each(|record| wrap(&record, &mut bytes));
        write_whole(&self.path, &bytes)?;
        self.file = Some(Arc::new(File::options().append(true).open(&self.path)?));
        self.len = bytes.len() as u64;
        self.rewrite_at = self.len + SLACK.max(self.len);
        Ok(())
    }

    /// Returns the file, so that the caller can flush it without holding any lock.
    pub fn append(&mut self, record: &[u8]) -> io::Result<Arc<File>> {
        let (file, mut bytes) = (self.file.take().ok_or(io::ErrorKind::NotConnected)?, Vec::new());
        wrap(record, &mut bytes);
        (&*file).write_all(&bytes)?;
        self.len += bytes.len() as u64;
        Ok(self.file.insert(file).clone())
    }

    /// A flush has failed. The system may have dropped the pages, and would report success the next time.
    pub fn distrust(&mut self) {
        self.file = None;
    }
}
