//! The match files of several servers taken together: whether they verify, agree and join up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tickwire_proto::frame::{Entry, Span};
use tickwire_sim::Tick;
use tickwire_sim::log::{Block, Header, Reader};

use crate::outcome;
use crate::server::{Server, tickwire};
use crate::table::{Target, none_of, row};

struct Part {
    number: u32,
    /// All of its frames and checksums.
    span: Span,
    first_track: Option<Tick>,
}

impl Part {
    fn read(path: &Path) -> Result<(Header, Self)> {
        let mut reader = Reader::open(BufReader::new(File::open(path)?))?;
        let (mut whole, mut first_track) = (None, None);
        while let Some(block) = reader.next_block()? {
            match (block, &mut whole) {
                (Block::Keyframe(tick, _), None) => whole = Some(Span::after(tick)),
                (Block::Frames(span), Some(whole)) => {
                    whole.through = span.through;
                    whole.frames.extend(span.frames);
                    whole.checksums.extend(span.checksums);
                }
                (Block::Track(tick, _), _) => first_track = first_track.or(Some(tick)),
                _ => {}
            }
        }
        let header = reader.header().clone();
        let part = Self { number: header.part, span: whole.unwrap_or_default(), first_track };
        Ok((header, part))
    }

    /// A resumed part repeats the saved frames, which have no track. Its first step disconnects the players.
    fn resumed_at(&self) -> Option<Tick> {
        let first_track = self.first_track.filter(|_| self.number > 1)?;
        let mut early = self.span.frames.iter().filter(|frame| frame.tick <= first_track);
        let first_step = early
            .rfind(|frame| frame.entries.iter().any(|entry| matches!(entry, Entry::Connected(_, false))));
        Some(first_step.map_or(first_track, |frame| Tick(frame.tick.0 - 1)))
    }
}

/// Whether two spans have the same frames and checksums on the ticks of both; `None` if there are none.
fn agree(one: &Span, other: &Span) -> Option<bool> {
    let shared = one.after.max(other.after) + 1..=one.through.min(other.through);
    if shared.is_empty() {
        return None;
    }
    let [ours, theirs] =
        [one, other].map(|span| span.frames.iter().filter(|frame| shared.contains(&frame.tick)));
    let is_confirmed = |&(tick, ours): &(Tick, u64)| other.checksum(tick).is_none_or(|theirs| ours == theirs);
    Some(ours.eq(theirs) && one.checksums.iter().all(is_confirmed))
}

fn count_unverified(files: &[PathBuf]) -> Result<usize> {
    let mut failed = 0;
    for file in files {
        let output = tickwire()?.args(["replay", "verify", "--log-level=error"]).arg(file).output()?;
        if !output.status.success() {
            eprint!("{}", String::from_utf8_lossy(&output.stderr));
            failed += 1;
        }
    }
    Ok(failed)
}

pub struct Logs {
    /// The parts in order, by room code, match number and room id.
    matches: BTreeMap<(String, u32, u64), Vec<Part>>,
    files: usize,
    unverified: usize,
}

impl Logs {
    /// Kills the servers, so that their files stand still.
    pub fn collect(servers: &mut [Server]) -> Result<Self> {
        servers.iter_mut().for_each(Server::kill);
        let files = servers.iter().map(Server::match_files).collect::<Result<Vec<_>>>()?.concat();
        let halves = [0, 1].map(|half| files.iter().skip(half).step_by(2).cloned().collect::<Vec<_>>());
        let unverified = std::thread::scope(|scope| {
            let threads = halves.each_ref().map(|half| scope.spawn(|| count_unverified(half)));
            threads.into_iter().map(outcome).sum::<Result<usize>>()
        })?;
        let mut matches = BTreeMap::<_, Vec<_>>::new();
        // One that cannot be read has already failed to verify.
        for (header, part) in files.iter().filter_map(|file| Part::read(file).ok()) {
            matches.entry((header.room, header.match_number, header.room_id)).or_default().push(part);
        }
        matches.values_mut().for_each(|parts| parts.sort_by_key(|part| (part.number, part.span.after)));
        Ok(Self { matches, files: files.len(), unverified })
    }

    /// The ticks from which a real-time room went on after each change of server.
    pub fn resumptions(&self, room: &str) -> Vec<Tick> {
        let parts = self.matches.iter().filter(|((code, ..), _)| code == room).flat_map(|(_, parts)| parts);
        parts.filter_map(Part::resumed_at).collect()
    }

    pub fn print(&self) {
        let (mut overlaps, mut forks, mut holes) = (0, 0, 0);
        for ((room, number, _), parts) in &self.matches {
            let mut reached =
                parts.first().filter(|part| part.number == 1).map_or(Tick(0), |part| part.span.after);
            for (index, Part { span, number: part, .. }) in parts.iter().enumerate() {
                for is_same in parts[..index].iter().filter_map(|earlier| agree(&earlier.span, span)) {
                    overlaps += 1;
                    if !is_same {
                        eprintln!("{room}, match {number}: part {part} differs from an earlier one");
                        forks += 1;
                    }
                }
                if span.after > reached {
                    eprintln!(
                        "{room}, match {number}: no file has the ticks from {reached} to {}",
                        span.after
                    );
                    holes += 1;
                }
                reached = reached.max(span.through);
            }
        }
        let rooms: BTreeSet<_> = self.matches.keys().map(|(code, _, id)| (code, id)).collect();
        let codes: BTreeSet<_> = rooms.iter().map(|(code, _)| code).collect();
        row("match files", self.files as f64, "", Target::AtLeast(1.0));
        none_of("  that fail to verify", self.unverified);
        none_of("  that begin after a hole in their match", holes);
        row("pairs of files that share ticks", overlaps.into(), "", Target::None);
        none_of("  whose frames or checksums differ", forks);
        none_of("second rooms under one code", rooms.len() - codes.len());
    }
}

#[cfg(test)]
mod tests {
    use tickwire_proto::frame::Frame;
    use tickwire_sim::Seat;

    use super::*;

    fn span(after: u64, through: u64, leaves_at: u64, checksum: u64) -> Span {
        let frames = vec![Frame { tick: Tick(leaves_at), entries: vec![Entry::Leave(Seat(0))] }];
        Span {
            after: Tick(after),
            through: Tick(through),
            frames,
            checksums: vec![(Tick(through), checksum)],
        }
    }

    #[test]
    fn files_fork_when_a_shared_tick_has_another_frame_or_checksum() {
        let first = span(0, 30, 20, 7);
        assert_eq!(agree(&first, &span(10, 60, 20, 8)), Some(true));
        assert_eq!(agree(&first, &span(10, 60, 21, 8)), Some(false));
        assert_eq!(agree(&first, &span(10, 30, 20, 8)), Some(false));
        assert_eq!(agree(&first, &span(30, 60, 40, 8)), None);
    }
}
