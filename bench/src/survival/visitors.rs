//! Groups of newcomers who ask for one room code at the same moment, and leave once they have met.

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use tickwire_client_core::{Client, Join};
use tickwire_sim::{Code, Timestamp};

use crate::fleet::{Fleet, Next};
use crate::netcode::secs;
use crate::server::Server;

pub const GROUP: usize = 3;
const CODES_AT_ONCE: usize = 10;
const PATIENCE: Duration = secs(8);

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    /// It saw its whole group in its room after this long.
    Met(Duration),
    Apart,
    Waiting,
    TryAgain,
    Failed,
}

/// The members of each group dial the servers in turn.
pub fn visit(servers: &[Server], prefix: &str, codes: usize) -> Result<Vec<Answer>> {
    let waves = (0..codes).step_by(CODES_AT_ONCE).map(|first| first..codes.min(first + CODES_AT_ONCE));
    Ok(waves.map(|codes| wave(servers, prefix, codes)).collect::<Result<Vec<_>>>()?.concat())
}

fn wave(servers: &[Server], prefix: &str, codes: Range<usize>) -> Result<Vec<Answer>> {
    let mut fleet = Fleet::new()?;
    for (code, member) in codes.flat_map(|code| (0..GROUP).map(move |member| (code, member))) {
        let join = Join::new("drones", &format!("visitor-{member}")).in_room(&format!("{prefix}-{code}"));
        fleet.add(
            &servers[(code + member) % servers.len()].target,
            Client::new(join).headless(),
            Answer::Waiting,
        )?;
    }
    let is_open = |answer: &mut Answer| matches!(answer, Answer::Waiting | Answer::Apart);
    while fleet.now() - Timestamp::ZERO < PATIENCE && fleet.states().any(is_open) {
        fleet.turn(|now, client, answer| {
            let company = client.roster().filter(|player| !player.computer).count();
            *answer = match client.closed() {
                _ if !is_open(answer) => *answer,
                Some(reason) if reason.code == Code::TRY_AGAIN => Answer::TryAgain,
                Some(reason) => {
                    eprintln!("a newcomer could not join: {reason}");
                    Answer::Failed
                }
                None if company == GROUP => Answer::Met(now - Timestamp::ZERO),
                None if client.is_in_room() => Answer::Apart,
                None => Answer::Waiting,
            };
            Ok(Next::Stay)
        })?;
    }
    let answers = fleet.states().map(|answer| *answer).collect();
    while fleet.len() > 0 {
        fleet.turn(|_, _, _| Ok(Next::Leave))?;
    }
    Ok(answers)
}

/// The milliseconds that each of those who met their group took.
pub fn meetings(answers: &[Answer]) -> Vec<f64> {
    let time =
        |answer: &Answer| if let Answer::Met(time) = answer { Some(time.as_secs_f64() * 1e3) } else { None };
    answers.iter().filter_map(time).collect()
}
