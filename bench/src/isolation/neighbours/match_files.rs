//! How fast match files are written, and whether that costs an honest match its file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::Timestamp;

use super::Stage;
use crate::fleet::Next;
use crate::isolation::figure::Figure;
use crate::isolation::strangers::{Arrivals, Script, Strangers};
use crate::netcode::secs;
use crate::server::Server;
use crate::table::Target;

/// At this rate the default space would last for an hour and a half.
const MEGABYTES_PER_SECOND: f64 = 0.2;
const SAMPLE_GAP: Duration = Duration::from_millis(250);
const PATIENCE: Duration = secs(10);

/// Shrinks the space for match files to the length of the run. With the default, no run would prune anything.
pub fn config(span: Duration) -> String {
    format!("[recording]\nmax_megabytes = {}", (MEGABYTES_PER_SECOND * span.as_secs_f64()).ceil())
}

/// The greatest size that each file was seen to have, so that pruned files still count.
#[derive(Default)]
struct Sizes(HashMap<PathBuf, u64>);

impl Sizes {
    fn sample(&mut self, server: &Server) -> Result<()> {
        for path in server.match_files()? {
            // It may have been pruned since it was listed.
            let len = path.metadata().map_or(0, |metadata| metadata.len());
            let size = self.0.entry(path).or_default();
            *size = len.max(*size);
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.0.values().sum()
    }
}

pub fn watch(stage: &Stage) -> Result<Vec<Figure>> {
    let mut sizes = Sizes::default();
    sizes.sample(stage.server)?;
    let files_before = sizes.0.len();
    let bytes_before = sizes.bytes();
    let began = Instant::now();
    while began.elapsed() < stage.span {
        sleep(SAMPLE_GAP);
        sizes.sample(stage.server)?;
    }
    let seconds = began.elapsed().as_secs_f64();
    let kilobytes = (sizes.bytes() - bytes_before) as f64 / 1e3;
    Ok(vec![
        Figure::new("match files written", kilobytes / seconds, "kB/s", Target::None),
        Figure::new("new match files", (sizes.0.len() - files_before) as f64 / seconds, "/s", Target::None),
    ])
}

/// One of two players, the first of whom resigns.
struct Player {
    will_resign: bool,
    has_begun: bool,
    has_ended: bool,
}

impl Script for Player {
    fn handle(&mut self, _now: Timestamp, event: &Event) {
        self.has_ended |= matches!(event, Event::Ended(_));
        if let Event::View(_, json) = event {
            self.has_begun = json.parse::<serde_json::Value>().is_ok_and(|view| view["waiting_for"] == 0);
        }
    }

    fn act(&mut self, now: Timestamp, client: &mut Client) -> Next {
        if self.will_resign
            && self.has_begun
            && let Some(seat) = client.seat()
        {
            self.will_resign = client.command(now, seat, &"resign").is_err();
        }
        if self.has_ended { Next::Leave } else { Next::Stay }
    }
}

/// The first match of a server, and so the first to be pruned by age.
pub struct FinishedMatch {
    file: PathBuf,
}

impl FinishedMatch {
    pub fn play(server: &Server) -> Result<Self> {
        let mut players = Strangers::new(&server.target, Arrivals::burst(2), |number, _| {
            let join = Join::new("gomoku", &format!("early-{number}")).in_room("finished");
            (Client::new(join), Player { will_resign: number == 0, has_begun: false, has_ended: false })
        })?;
        players.run_until(PATIENCE, |players| {
            let has_ended = players.have_arrived() && players.scripts.iter().all(|player| player.has_ended);
            has_ended && server.match_files().is_ok_and(|files| !files.is_empty())
        })?;
        Ok(Self { file: server.match_files()?.pop().context("an honest match has left no file")? })
    }

    pub fn has_file(&self) -> bool {
        self.file.exists()
    }
}
