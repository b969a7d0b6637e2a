//! Files that name the room whose code is running, so that the next start knows what a crash was in.
//!
//! A panic in a game only ends its room, but a stack overflow, an endless allocation or an endless loop ends the
//! process. If that room were simply resumed, it would end the next process too.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::files::{create_folder, private_file};

/// What a thread's file holds while no recovered room's code runs.
const NO_ROOM: u64 = 0;
/// The files beside the threads' own.
const HUNG: &str = "hung";
const CRASHES: &str = "crashes";

/// What the markers say of the run before this one.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastRun {
    /// The recovered rooms that its threads were in when it ended.
    pub suspects: Vec<u64>,
    /// The room in which its watchdog found it stuck.
    pub hung: Option<u64>,
    /// How many runs in a row have ended in a recovered room's code.
    pub crashes: u64,
}

/// The folder of one server's markers. If they cannot be written, crashes only go unexplained.
#[derive(Clone)]
pub(crate) struct MarkerFolder(PathBuf);

impl MarkerFolder {
    /// Reads the last run's markers, and removes them.
    pub fn open(path: PathBuf) -> (Self, LastRun) {
        let mut last_run = LastRun { hung: read_number(&path.join(HUNG)), ..LastRun::default() };
        for file in fs::read_dir(&path).into_iter().flatten().flatten() {
            if file.file_name() != CRASHES {
                last_run.suspects.extend(read_number(&file.path()));
            }
        }
        if !last_run.suspects.is_empty() && last_run.hung.is_none() {
            last_run.crashes = read_number(&path.join(CRASHES)).unwrap_or(0).saturating_add(1);
        }
        let _ = fs::remove_dir_all(&path);
        let folder = Self(path);
        folder.marker(CRASHES).set(Some(last_run.crashes));
        (folder, last_run)
    }

    pub fn marker(&self, thread: &str) -> CrashMarker {
        CrashMarker(self.create(thread).ok())
    }

    pub fn note_hang(&self, room: u64) {
        self.marker(HUNG).set(Some(room));
    }

    fn create(&self, name: &str) -> io::Result<File> {
        create_folder(&self.0)?;
        private_file().create(true).truncate(true).open(self.0.join(name))
    }
}

/// One thread's file.
pub(crate) struct CrashMarker(Option<File>);

impl CrashMarker {
    /// Notes the room whose code this thread is about to run, or that it has left it.
    pub fn set(&mut self, room: Option<u64>) {
        if let Some(file) = &mut self.0 {
            let _ = file.rewind().and_then(|()| file.write_all(&room.unwrap_or(NO_ROOM).to_le_bytes()));
        }
    }
}

/// `None` for a file that is missing, or holds zero.
fn read_number(path: &Path) -> Option<u64> {
    let number = u64::from_le_bytes(fs::read(path).ok()?.try_into().ok()?);
    (number != NO_ROOM).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crashes_in_recovered_rooms_are_counted_until_a_run_ends_in_none() {
        let data = tempfile::tempdir().unwrap();
        let run = |ends_in: Option<u64>| {
            let (folder, last_run) = MarkerFolder::open(data.path().join("running"));
            folder.marker("shard-0").set(ends_in);
            last_run.crashes
        };
        assert_eq!([Some(7), Some(8), Some(9), None, Some(7), None].map(run), [0, 1, 2, 3, 0, 1]);
    }
}
