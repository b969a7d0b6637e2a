//! Game records: read from a file, or made from a match file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use tickwire_board::record::{Choice, MAX_BYTES, Record};
use tickwire_sim::log::{Block, Reader};

use crate::exit::wrong_call;
use crate::lineup::Lineup;

/// The file's game with this number. With `game` as gomoku, an SGF that claims to be Go is read as that.
pub fn read(path: &Path, number: usize, game: Option<&str>) -> Result<Record> {
    let mut choice = Choice::default();
    choice.number = number;
    choice.as_gomoku = game == Some("gomoku");
    let record = read_file(path, choice).map_err(|error| anyhow!("{}: {error}", path.display()))?;
    if game.is_some_and(|game| game != record.game()) {
        let (path, game) = (path.display(), record.game());
        return Err(wrong_call(format!("{path} is a record of {game}; use --game {game}")));
    }
    Ok(record)
}

fn read_file(path: &Path, choice: Choice) -> Result<Record> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the reader to refuse the file.
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Record::read_with(&bytes, choice)?)
}

/// The record as far as the file's track goes, which needs no rules of the file's version.
pub fn export(reader: &mut Reader<impl Read>, format: &str) -> Result<String> {
    let header = reader.header().clone();
    if !header.turn_based {
        bail!("{} has no {format} record; leave out --format for its track", header.game);
    }
    let mut lineup = Lineup::new(&header);
    let mut view = None;
    while let Some(block) = reader.next_block()? {
        lineup.read(&block);
        if let Block::Track(_, bytes) = block {
            view = Some(bytes);
        }
    }
    let view: Value = serde_json::from_slice(&view.context("it ends before its first position")?)?;
    let record = Record::from_view(&header.game, &header.config, &view, &lineup.names())?;
    let own_format = record.format().name();
    if own_format != format {
        bail!("a record of {} is written as {own_format}; use --format {own_format}", header.game);
    }
    Ok(record.write())
}
