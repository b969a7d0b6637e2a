//! A room whose step never returns: whether the others play again, and whether the server can still be stopped.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tickwire_client_core::{Client, Event, Join};
use tickwire_sim::{Code, Game, Timestamp};

use super::figure::{self, Figure};
use super::games::{self, Hanger, HangerCommand};
use super::honest::{self, Targets, least};
use super::strangers::{Arrivals, Script, Strangers};
use crate::Settings;
use crate::fleet::Next;
use crate::netcode::secs;
use crate::players::{Kind, Player, Players};
use crate::server::Server;
use crate::table::{Target, heading};

const ROOM: &str = "the-hung-one";
const IN_TIME: Target = Target::AtMost(5.0);
const PATIENCE: Duration = secs(10);
/// Long enough for the command's tick to come, and too short for a watchdog to act.
const INTO_THE_HANG: Duration = Duration::from_millis(500);

/// The player who makes its room hang as soon as that runs.
#[derive(Default)]
struct Culprit {
    is_in_play: bool,
    has_sent: bool,
    closed_with: Option<Code>,
}

impl Script for Culprit {
    fn handle(&mut self, _now: Timestamp, event: &Event) {
        match event {
            Event::State(_) => self.is_in_play = true,
            Event::Closed(reason) => self.closed_with = Some(reason.code.clone()),
            _ => {}
        }
    }

    fn act(&mut self, now: Timestamp, client: &mut Client) -> Next {
        if self.is_in_play
            && !self.has_sent
            && let Some(seat) = client.seat()
        {
            self.has_sent = client.command(now, seat, &HangerCommand::Hang).is_ok();
        }
        Next::Stay
    }
}

/// Returns as soon as the command is sent. `meanwhile` is called on every turn.
fn cause_hang(
    server: &Server,
    mut meanwhile: impl FnMut() -> Result<()>,
) -> Result<Strangers<'static, Culprit>> {
    let dial = |_, _| (Client::new(Join::new(Hanger::NAME, "culprit").in_room(ROOM)), Culprit::default());
    let mut culprit = Strangers::new(&server.target, Arrivals::burst(1), dial)?;
    let began = Instant::now();
    while !culprit.scripts.iter().any(|culprit| culprit.has_sent) {
        ensure!(began.elapsed() < PATIENCE, "the room that is to hang was not in play after {PATIENCE:?}");
        meanwhile()?;
        culprit.turn()?;
    }
    Ok(culprit)
}

fn is_back(player: &Player) -> bool {
    player.spell.back_at.is_some() && !player.has_lost_seat
}

/// When the last player of a game was in play again; `None` while one is not.
fn all_back_at(players: &mut Players, kind: Kind) -> Option<Timestamp> {
    let times: Option<Vec<_>> = players.of(kind).map(|player| player.spell.back_at).collect();
    times?.into_iter().max()
}

/// When a move was first confirmed with both gomoku players back.
fn first_move_at(players: &mut Players) -> Option<Timestamp> {
    let back_at = all_back_at(players, Kind::Gomoku)?;
    let moves = players.of(Kind::Gomoku).flat_map(|player| &player.spell.moves);
    moves.map(|&(at, _)| at).filter(|&at| at >= back_at).min()
}

fn recovery(server: &mut Server, players: &mut Players) -> Result<Vec<Figure>> {
    let beat = Duration::from_millis(1);
    let mut culprit = cause_hang(server, || players.play_for(beat))?;
    let hung_at = players.begin();
    while players.fleet.now() - hung_at < PATIENCE {
        players.play_for(beat)?;
        culprit.turn()?;
        let is_told = culprit.scripts[0].closed_with.is_some();
        if is_told && players.all().all(is_back) && first_move_at(players).is_some() {
            break;
        }
    }
    let since_hang = |at: Option<Timestamp>| least(at.map(|at| (at - hung_at).as_secs_f64()));
    // Only a player who is back has seen which moves are left.
    let lost_moves =
        if players.of(Kind::Gomoku).all(is_back) { players.sum(Player::lost_moves) as f64 } else { f64::NAN };
    let everyone = Target::AtLeast(players.fleet.len() as f64);
    let is_told = culprit.scripts[0].closed_with == Some(Code::RESUME_FAILED);
    let mut figures = vec![
        Figure::new(
            "hang to all drones in play",
            since_hang(all_back_at(players, Kind::Drones)),
            "s",
            IN_TIME,
        ),
        Figure::new("hang to a confirmed gomoku move", since_hang(first_move_at(players)), "s", IN_TIME),
        Figure::count("players back in their seats", players.sum(|player| is_back(player).into()), everyone),
        Figure::new("confirmed moves lost", lost_moves, "", Target::AtMost(0.0)),
        Figure::fact("the hung room's player is told resume_failed", is_told),
        Figure::fact("the log names the hung room", server.log()?.contains(ROOM)),
        Figure::fact("the process still runs", server.is_running()?),
    ];
    figures.extend(culprit.tally.figures());
    Ok(figures)
}

/// Not a number if the process does not end.
fn time_to_terminate(mut server: Server) -> Result<f64> {
    let began = Instant::now();
    server.signal("TERM")?;
    Ok(server.wait_for_exit(PATIENCE)?.map_or(f64::NAN, |_| began.elapsed().as_secs_f64()))
}

pub fn run(settings: &Settings) -> Result<()> {
    let mut server = games::start_server()?;
    let mut players = honest::join(&server, &[])?;
    let calm = honest::measure_calm(&mut players, &server, settings)?;
    let figures = recovery(&mut server, &mut players)?;
    let afterwards = honest::measure_calm(&mut players, &server, settings)?;
    drop(server);

    let calm_exit = time_to_terminate(games::start_server()?)?;
    let server = games::start_server()?;
    cause_hang(&server, || Ok(()))?.run_for(INTO_THE_HANG)?;
    let hung_exit = time_to_terminate(server)?;

    heading(&format!("hang: beside a room whose step never returns, for up to {PATIENCE:?}"));
    figure::print_calm(calm.figures(Targets::NONE));
    figure::print_calm([Figure::new("SIGTERM to exit", calm_exit, "s", Target::None)]);
    figure::print(figures);
    let rate = afterwards.snapshots_per_second;
    Figure::new("drones' snapshots afterwards", rate, "/s", Target::AtLeast(honest::LEAST_SNAPSHOTS)).print();
    Figure::new("SIGTERM during a hang to exit", hung_exit, "s", IN_TIME).print();
    Ok(())
}
