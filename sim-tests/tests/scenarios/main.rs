//! Stories of servers and clients on the virtual network.

mod auth;
mod backend;
mod closing;
mod computers;
mod cubes;
mod deaf;
mod determinism;
mod file_growth;
mod inputs;
mod inspection;
mod large_states;
mod links;
mod lobby;
mod neighbours;
mod predicted;
mod probe;
mod protocol;
mod quick_match;
mod quiet;
mod rates;
mod redial;
mod replication;
mod results;
mod reused_ids;
mod rollback;
mod rooms;
mod seats;
mod secrets;
mod sessions;
mod turns;

use std::time::Duration;

use tickwire_client_core::{Client, Event};
use tickwire_sim::{Reason, Seat};
use tickwire_sim_tests::Network;

const ALICE: usize = 0;
const BOB: usize = 1;
const FIRST_SEAT: Seat = Seat(0);

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

const fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// The JSON of the game's events that a client has had confirmed since they were last taken.
fn confirmed(network: &mut Network, client: usize) -> Vec<String> {
    let is_confirmed = |status| matches!(status, tickwire_client_core::Status::Confirmed { .. });
    let events = network.take_events(client).into_iter();
    events
        .filter_map(|event| {
            if let Event::Game(event) = event {
                is_confirmed(event.status).then(|| event.json.to_string())
            } else {
                None
            }
        })
        .collect()
}

/// Connects a client that must be turned away, and returns why, as `code: message`.
fn refusal(network: &mut Network, client: Client) -> String {
    let index = network.connect(client);
    let reason = network.run_until_playing(index).expect_err("the client got in");
    assert!(network.events(index).contains(&Event::Refused(None, reason.clone())));
    reason.to_string()
}

/// The value that nine in ten do not exceed.
fn p90(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[(times.len() * 9).div_ceil(10) - 1]
}

/// A client's newest view.
fn view(network: &Network, client: usize) -> serde_json::Value {
    let parse = |event: &Event| if let Event::View(_, json) = event { json.parse().ok() } else { None };
    network.events(client).iter().rev().find_map(parse).unwrap_or_default()
}

/// Gives a turn-based command, waits for its answer, and returns why it was refused, if it was.
fn play(network: &mut Network, client: usize, command: &str) -> Option<Reason> {
    let request = network.act(client, |client, now| client.command(now, client.seat().unwrap(), &command));
    answer(network, client, request.unwrap())
}

fn answer(network: &mut Network, client: usize, request: u64) -> Option<Reason> {
    let find = |network: &Network| {
        network.events(client).iter().rev().find_map(|event| match event {
            Event::Accepted(number) if *number == request => Some(None),
            Event::Refused(Some(number), reason) if *number == request => Some(Some(reason.clone())),
            _ => None,
        })
    };
    network.run_until(secs(120), |network| find(network).is_some()).expect("the request got no answer");
    find(network).unwrap()
}
