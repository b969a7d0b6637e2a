//! A room that hangs, or does not fit in memory, is set aside, and the others play on with no operator.

use serde_json::json;
use tickwire_client_core::{Client, Join};
use tickwire_server::{Config, Server, ServerError};
use tickwire_sim::Code;

use crate::harness::{ANY_PORT, Clients};
use crate::ledger::{Build, Entry, POISON, scribe};
use crate::node::{Node, in_cluster};
use crate::tables::Tables;
use crate::valkey::Valkey;

fn set_aside(node: &Node) -> f64 {
    node.admin.metric("tickwire_rooms_set_aside_total")
}

fn a_hung_room_is_named_and_set_aside_and_the_others_play_on(settings: &str) {
    let mut node = Node::running(Build::First, settings);
    let clients = &mut Clients::new();
    let mut tables = Tables::open(clients, &node);
    tables.play(clients);
    let culprit = clients.enter_at(node.address, scribe("ada", "stuck"));
    node.await_saved(clients);
    clients.command(culprit, &Entry::Hang);

    let reason = clients.await_close(culprit);
    assert!(reason.code == Code::RESUME_FAILED && reason.message.contains("hung"), "{reason}");
    assert!(node.log().contains(r#"the code of ledger room "stuck", after tick "#));
    tables.await_return(clients, 1);
    tables.check(clients);
    tables.play(clients);
    assert_eq!(set_aside(&node), 1.0);
    node.stop(clients);
    node.verified_files();
}

#[test]
fn a_hang_restarts_a_lone_server() {
    a_hung_room_is_named_and_set_aside_and_the_others_play_on("");
}

#[test]
fn a_hang_restarts_a_server_of_two_shards() {
    a_hung_room_is_named_and_set_aside_and_the_others_play_on("threads = 2");
}

#[test]
fn a_hang_restarts_a_node_of_a_cluster() {
    let valkey = Valkey::start(&[]);
    a_hung_room_is_named_and_set_aside_and_the_others_play_on(&in_cluster(&valkey.url()));
}

#[test]
fn sigterm_ends_a_hung_server_and_its_next_start_sets_the_room_aside() {
    let mut node = Node::running(Build::First, "");
    let clients = &mut Clients::new();
    let culprit = clients.enter_at(node.address, scribe("ada", "stuck"));
    node.await_saved(clients);
    clients.command(culprit, &Entry::Hang);
    clients.until("the step has begun", |_| node.log().contains("hanging"));
    assert!(node.stop_with_failure(clients).contains("has not returned"));
    node.start();
    assert_eq!(set_aside(&node), 1.0);
}

#[test]
fn options_that_hang_a_new_room_are_refused_after_one_restart() {
    let node = Node::running(Build::First, "");
    let clients = &mut Clients::new();
    let mut join = Join::new("trap", "ada").in_room("stuck");
    join.options = json!({"hangs": true}).to_string();
    let first = clients.dial(node.address, Client::new(join.clone()));
    clients.await_close(first);
    let second = clients.dial(node.address, Client::new(join));
    assert_eq!(clients.await_close(second).code, Code::GAME_FAULT);
    assert_eq!(node.log().matches("has not returned").count(), 1);
    clients.enter_at(node.address, Client::new(Join::new("trap", "bo").in_room("sound")));
}

#[test]
fn a_room_that_hangs_in_its_recovery_does_not_keep_the_server_from_starting() {
    let mut node = Node::running(Build::First, "rooms.checkpoint_seconds = 3\nlimits.hang_seconds = 1");
    let clients = &mut Clients::new();
    let [ada, bob] = ["poisoned", "sound"].map(|room| clients.enter_at(node.address, scribe("ada", room)));
    clients.note(ada, POISON);
    clients.note(bob, 1);
    node.stop(clients);
    node.build = Build::Hanging;
    node.start();
    assert!(clients.await_close(ada).message.contains("hung"));
    assert_eq!(clients.read(bob), [1, crate::ledger::UPGRADED]);
}

#[test]
fn a_server_inside_another_program_reports_a_hang_and_can_be_shut_down() {
    let data = tempfile::tempdir().unwrap();
    let mut config = Config::default();
    config.listen = ANY_PORT;
    config.admin = ANY_PORT;
    config.data = data.path().to_owned();
    let mut server = Server::start(Build::First.games(), config.clone()).unwrap();
    let clients = &mut Clients::new();
    let culprit = clients.enter_at(server.address(), scribe("ada", "stuck"));
    clients.command(culprit, &Entry::Hang);

    let stopped = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(server.stopped());
    assert!(matches!(stopped, Err(ServerError::Hung(what)) if what.contains("stuck")));
    assert!(matches!(server.shutdown(), Err(ServerError::Hung(_))));
    let second = Server::start(Build::First.games(), config).map(drop).unwrap_err();
    assert!(second.to_string().contains("another server"), "the stuck thread may yet write: {second}");
}

#[test]
fn a_start_with_too_little_memory_resumes_the_cheap_rooms_and_as_many_others_as_fit() {
    const LARGE_ROOMS: usize = 24;
    let mut node = Node::running(Build::First, "");
    let clients = &mut Clients::new();
    let mut tables = Tables::open(clients, &node);
    let before = node.admin.metric("process_resident_memory_bytes") as u64;
    for number in 0..LARGE_ROOMS {
        let room = format!("large-{number}");
        node.open(json!({"game": "trap", "room": room, "options": {"megabytes": 4}}));
        clients.enter_at(node.address, Client::new(Join::new("trap", "ada").in_room(&room)));
    }
    node.stop(clients);

    node.settings = format!("limits.megabytes = {}", (before >> 20) + 4 * LARGE_ROOMS as u64 * 3 / 4);
    node.start();
    assert!((1.0..LARGE_ROOMS as f64).contains(&set_aside(&node)), "{}", set_aside(&node));
    assert!(node.log().contains("too little memory"));
    tables.await_return(clients, 1);
    tables.play(clients);
}
