//! Notices a save, by the sizes and dates of a project's files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::page::GENERATED;
use super::project::Project;

/// An editor may save in several steps, or several files at once.
const SETTLING: Duration = Duration::from_millis(30);
/// Tools write these by themselves.
const IGNORED: [&str; 5] = ["target", "node_modules", "tickwire-data", "Cargo.lock", "package-lock.json"];
/// Nobody builds from a file that ends like this, and one may grow all the time.
const IGNORED_ENDINGS: [&str; 5] = ["~", "#", ".log", ".out", ".twm"];

type Listing = BTreeMap<PathBuf, (u64, SystemTime)>;

pub struct Watcher {
    folders: Vec<PathBuf>,
    generated: Vec<PathBuf>,
    listing: Listing,
}

impl Watcher {
    pub fn new(project: &Project) -> Self {
        let of_page = project.page.iter().flat_map(|page| GENERATED.map(|name| page.join(name)));
        let generated = of_page.chain([project.target.clone()]).collect();
        let mut watcher = Self { folders: project.sources.clone(), generated, listing: Listing::new() };
        watcher.listing = watcher.list();
        watcher
    }

    pub fn has_changed(&mut self) -> bool {
        if self.list() == self.listing {
            return false;
        }
        std::thread::sleep(SETTLING);
        self.listing = self.list();
        true
    }

    fn is_source(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name().to_string_lossy();
        let is_ignored = name.starts_with('.')
            || IGNORED.contains(&&*name)
            || IGNORED_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || self.generated.iter().any(|path| path == entry.path());
        entry.depth() == 0 || !is_ignored
    }

    fn list(&self) -> Listing {
        let walk = |folder| WalkDir::new(folder).into_iter().filter_entry(|entry| self.is_source(entry));
        let describe = |entry: DirEntry| {
            let file = entry.metadata().ok().filter(|file| !file.is_dir())?;
            Some((entry.into_path(), (file.len(), file.modified().ok()?)))
        };
        self.folders.iter().flat_map(walk).flatten().filter_map(describe).collect()
    }
}
