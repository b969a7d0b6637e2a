//! Bad neighbours, each on a fresh server with the honest rooms.

mod chat;
mod match_files;
mod openers;
mod pace;
mod room_list;
mod searches;
mod solo;

use std::thread;
use std::time::Duration;

use anyhow::Result;

use self::match_files::FinishedMatch;
use super::figure::{self, Figure};
use super::honest::{self, LEAST_SNAPSHOTS, Targets, Window};
use crate::netcode::secs;
use crate::players::Players;
use crate::server::{Launch, Log, Server};
use crate::table::{Target, heading};
use crate::{Settings, outcome};

const TARGETS: Targets = Targets {
    ticks: Target::AtLeast(59.0),
    snapshots: Target::AtLeast(LEAST_SNAPSHOTS),
    longest_gap: Target::None,
    move_p99: Target::AtMost(20.0),
    peak_memory: Target::AtMost(400.0),
};
/// The time to open the rooms, and for the server to notice that their clients have gone.
const UNTIL_ABANDONED: Duration = secs(13);

/// What a load or a probe works on, and for how long.
struct Stage<'a> {
    server: &'a Server,
    settings: &'a Settings,
    span: Duration,
}

type Load = fn(&Stage) -> Result<Vec<Figure>>;

/// What is measured beside the honest rooms' play, both in calm and under the load.
#[derive(Clone, Copy, PartialEq)]
enum Probe {
    Nothing,
    DronesList,
    GomokuList,
    MatchFiles,
    Computer,
    Chat,
}

struct Neighbour {
    name: &'static str,
    title: &'static str,
    load: Load,
    probe: Probe,
    log: Log,
    /// A shorter run could not show the harm.
    least_span: Duration,
}

impl Neighbour {
    const fn new(name: &'static str, title: &'static str, load: Load, probe: Probe) -> Self {
        Self { name, title, load, probe, log: Log::Kept, least_span: Duration::ZERO }
    }

    const fn for_at_least(self, least_span: Duration) -> Self {
        Self { least_span, ..self }
    }

    const fn with_log(self, log: Log) -> Self {
        Self { log, ..self }
    }
}

const NEIGHBOURS: [Neighbour; 9] = [
    Neighbour::new(
        "huge-rooms",
        "silent drones rooms of the largest area",
        openers::huge_rooms,
        Probe::DronesList,
    )
    .for_at_least(UNTIL_ABANDONED),
    Neighbour::new("big-rooms", "silent drones rooms of 1,024 seats", openers::big_rooms, Probe::DronesList)
        .for_at_least(UNTIL_ABANDONED),
    Neighbour::new(
        "unread-log",
        "rooms open and close, and nobody reads the log",
        openers::churn,
        Probe::Nothing,
    )
    .for_at_least(secs(6))
    .with_log(Log::Unread),
    Neighbour::new("refusals", "refused commands in a late Go position", solo::refusals, Probe::MatchFiles),
    Neighbour::new(
        "rematches",
        "a client resigns and rematches against itself",
        solo::rematches,
        Probe::MatchFiles,
    ),
    Neighbour::new("undos", "move, undo and accept in a late Go position", solo::undos, Probe::MatchFiles),
    Neighbour::new("padding", "silent rooms with padded options", openers::padded_rooms, Probe::GomokuList)
        .for_at_least(UNTIL_ABANDONED),
    Neighbour::new("searches", "deep searches without a pause", searches::queue, Probe::Computer)
        .for_at_least(secs(8)),
    Neighbour::new("chat", "spectators flood the gomoku room's chat", chat::flood, Probe::Chat),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    NEIGHBOURS.iter().map(|neighbour| neighbour.name)
}

impl Probe {
    /// Takes the stage's time, or a little more.
    fn run(self, stage: &Stage) -> Result<Vec<Figure>> {
        match self {
            Self::Nothing | Self::Chat => {
                thread::sleep(stage.span);
                Ok(Vec::new())
            }
            Self::DronesList => room_list::at_the_end(stage, "drones", honest::DRONES_ROOM),
            Self::GomokuList => room_list::midway_and_at_the_end(stage, "gomoku", honest::GOMOKU_ROOM),
            Self::MatchFiles => match_files::watch(stage),
            Self::Computer => searches::time_computer(stage),
        }
    }
}

/// Plays the honest rooms while the probe and the load run, each on a thread of its own.
fn measure(players: &mut Players, stage: &Stage, probe: Probe, load: Load) -> Result<Vec<Figure>> {
    if probe == Probe::Chat {
        chat::begin(players);
    }
    let window = Window::open(players, stage.server);
    thread::scope(|scope| {
        let probing = scope.spawn(|| probe.run(stage));
        let loading = scope.spawn(|| load(stage));
        players.play_for(stage.span)?;
        let mut figures = window.close(players, stage.server).figures(TARGETS);
        if probe == Probe::Chat {
            figures.extend(chat::end(players)?);
        }
        figures.extend(players.during(|| outcome(probing))?);
        figures.extend(players.during(|| outcome(loading))?);
        Ok(figures)
    })
}

fn run_beside(neighbour: &Neighbour, settings: &Settings) -> Result<()> {
    let span = settings.span().max(neighbour.least_span);
    let watches_files = neighbour.probe == Probe::MatchFiles;
    let config = if watches_files { match_files::config(span) } else { String::new() };
    let server = Server::new(&config, Launch { log: neighbour.log, ..Launch::default() })?;
    let finished_match = if watches_files { Some(FinishedMatch::play(&server)?) } else { None };
    let mut players = honest::join(&server, &[])?;

    let stage = Stage { server: &server, settings, span: honest::calm_span(span) };
    let calm = measure(&mut players, &stage, neighbour.probe, |_| Ok(Vec::new()))?;
    let loaded = measure(&mut players, &Stage { span, ..stage }, neighbour.probe, neighbour.load)?;

    heading(&format!(
        "neighbours, {}: {}, {span:?}{}",
        neighbour.name,
        neighbour.title,
        settings.scale_note()
    ));
    figure::print_calm(calm);
    figure::print(loaded);
    if let Some(finished_match) = finished_match {
        Figure::fact("a finished honest match keeps its file", finished_match.has_file()).print();
    }
    Ok(())
}

pub fn run(settings: &Settings) -> Result<()> {
    for neighbour in &NEIGHBOURS {
        if settings.only.as_ref().is_none_or(|name| name == neighbour.name) {
            run_beside(neighbour, settings)?;
        }
    }
    Ok(())
}
