//! The earlier states of a running match, simulated again from the nearest keyframe in its files.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tickwire_host::MatchId;
use tickwire_proto::Tick;
use tickwire_sim::log::{Block, FileError, Header, Reader, ReplayError, Span, stepped_ticks};
use tickwire_sim::{Games, KeyframeError, World};

use crate::files::match_folder;

/// How often it looks for new files.
const LISTING_AGE: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(super) enum HistoryError {
    #[error("tick {0} is in no match file: recording is off, or the file is pruned or not yet written")]
    Missing(Tick),
    #[error("the match file cannot be opened: {0}")]
    Io(#[from] io::Error),
    #[error("the match file cannot be read: {0}")]
    File(#[from] FileError),
    #[error(transparent)]
    Rules(#[from] ReplayError),
    #[error(transparent)]
    Keyframe(#[from] KeyframeError),
    #[error(
        "this build does not play tick {0} as it was recorded; the rules have changed, or are not deterministic"
    )]
    Differs(Tick),
}

/// One of the match's files.
struct Part {
    path: PathBuf,
    first_tick: Tick,
}

/// A keyframe and the frames up to the next, with a world somewhere along them.
struct Stretch {
    start: World,
    spans: Vec<Span>,
    world: World,
}

#[derive(Default)]
pub(super) struct History {
    listed: Option<(MatchId, Instant)>,
    /// In order.
    parts: Vec<Part>,
    stretch: Option<Stretch>,
}

fn open(path: &Path) -> Result<Reader<BufReader<File>>, HistoryError> {
    Ok(Reader::open(BufReader::new(File::open(path)?))?)
}

fn first_tick_in(path: &Path) -> Option<Tick> {
    match open(path).ok()?.next_block() {
        Ok(Some(Block::Keyframe(tick, _))) => Some(tick),
        _ => None,
    }
}

impl History {
    /// Keeps up with a match's files, and returns the first tick that they have.
    pub fn follow(&mut self, matches: &Path, id: MatchId, live: &World) -> Option<Tick> {
        if self.listed.is_some_and(|(listed, _)| listed != id) {
            *self = Self::default();
        }
        if self.listed.is_none_or(|(_, at)| at.elapsed() > LISTING_AGE) {
            self.listed = Some((id, Instant::now()));
            self.list_parts(&match_folder(matches, live.rules().game().name()), id);
        }
        self.parts.first().map(|part| part.first_tick)
    }

    fn list_parts(&mut self, folder: &Path, id: MatchId) {
        let mark = format!("-{id}-");
        let is_part = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.contains(&mark) && name.ends_with(".twm")
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_part).collect();
        self.parts.retain(|part| paths.contains(&part.path));
        for path in paths {
            if !self.parts.iter().any(|part| part.path == path)
                && let Some(first_tick) = first_tick_in(&path)
            {
                self.parts.push(Part { path, first_tick });
            }
        }
        self.parts.sort_by_key(|part| part.first_tick);
    }

    pub fn world_at(&mut self, games: &Games, tick: Tick) -> Result<&World, HistoryError> {
        let mut stretch = match self.stretch.take().filter(|stretch| stretch.has(tick)) {
            Some(stretch) => stretch,
            None => {
                let part = self.parts.iter().rfind(|part| part.first_tick <= tick);
                Stretch::read(games, &part.ok_or(HistoryError::Missing(tick))?.path, tick)?
            }
        };
        let played = stretch.play_to(tick);
        let stretch = self.stretch.insert(stretch);
        played.map(|()| &stretch.world)
    }
}

impl Stretch {
    fn read(games: &Games, path: &Path, tick: Tick) -> Result<Self, HistoryError> {
        let mut reader = open(path)?;
        let rules = Header::rules(reader.header(), games)?;
        let mut keyframe = Vec::new();
        let mut spans = Vec::new();
        while let Some(block) = reader.next_block()? {
            match block {
                Block::Keyframe(at, _) if at > tick => break,
                Block::Keyframe(_, bytes) => {
                    keyframe = bytes;
                    spans.clear();
                }
                Block::Frames(span) => spans.push(span),
                _ => {}
            }
        }
        let start = World::load(&rules, &keyframe)?;
        let stretch = Self { world: start.clone(), start, spans };
        if stretch.has(tick) { Ok(stretch) } else { Err(HistoryError::Missing(tick)) }
    }

    fn has(&self, tick: Tick) -> bool {
        let last = self.spans.last().map_or(self.start.tick(), |span| span.through);
        (self.start.tick()..=last).contains(&tick)
    }

    fn play_to(&mut self, wanted: Tick) -> Result<(), HistoryError> {
        if self.world.tick() > wanted {
            self.world = self.start.clone();
        }
        let reached = self.world.tick();
        for span in self.spans.iter().filter(|span| span.through > reached && span.after < wanted) {
            for tick in
                stepped_ticks(self.start.rules(), span).filter(|&tick| reached < tick && tick <= wanted)
            {
                self.world.step(tick, span.entries(tick));
                if span.checksum(tick).is_some_and(|recorded| recorded != self.world.checksum()) {
                    self.world = self.start.clone();
                    return Err(HistoryError::Differs(tick));
                }
            }
        }
        Ok(())
    }
}
