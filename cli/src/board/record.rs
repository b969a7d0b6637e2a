//! Game records: read from a file, or made from a match file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use tickwire_board::record::{MAX_BYTES, Record};
use tickwire_proto::frame::Entry;
use tickwire_sim::Seat;
use tickwire_sim::log::{Block, Reader, roster};

pub fn read(path: &Path) -> Result<Record> {
    let read = || -> Result<Record> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Record::read(&bytes)?)
    };
    read().map_err(|error| anyhow!("{}: {error}", path.display()))
}

/// The record as far as the file's track goes, which needs no rules of the file's version.
pub fn export(reader: &mut Reader<impl Read>, format: &str) -> Result<String> {
    let header = reader.header().clone();
    if !header.turn_based {
        bail!("{} has no {format} record; leave out --format for its track", header.game);
    }
    let (mut names, mut view, seats) = (BTreeMap::new(), None, header.schema.seats());
    while let Some(block) = reader.next_block()? {
        match block {
            // A match that was resumed had its joins in an earlier file.
            Block::Keyframe(_, bytes) if names.is_empty() => {
                let players = (0..seats).map(Seat).zip(roster(&bytes, seats).unwrap_or_default());
                names.extend(players.filter_map(|(seat, player)| Some((seat, player?.name().to_string()))));
            }
            Block::Frames(span) => {
                for entry in span.frames.into_iter().flat_map(|frame| frame.entries) {
                    if let Entry::Join(seat, identity) = entry {
                        names.insert(seat, identity.name.to_string());
                    }
                }
            }
            Block::Track(_, bytes) => view = Some(bytes),
            _ => {}
        }
    }
    let view: Value = serde_json::from_slice(&view.context("it ends before its first position")?)?;
    let names: Vec<_> = (0..seats).map(|seat| names.remove(&Seat(seat)).unwrap_or_default()).collect();
    let record = Record::from_view(&header.game, &header.config, &view, &names)?;
    match record.format().name() {
        own if own == format => Ok(record.write()),
        own => bail!("a record of {} is written as {own}; use --format {own}", header.game),
    }
}
