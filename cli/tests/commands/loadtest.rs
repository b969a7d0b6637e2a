//! `tickwire loadtest`, with a few clients.

use serde_json::Value;

use crate::process::{Exit, Process, Server, silent_port, tickwire};

/// The report of a run that dropped nobody. A busy machine may still have made the generator late.
fn report(exit: &Exit, clients: u64) -> Value {
    assert!(exit.code == Some(0) || exit.stderr.contains("could not keep up"), "{exit:?}");
    let report = exit.last_json();
    let counts =
        ["clients_joined", "clients_dropped", "decode_errors", "desyncs"].map(|field| report[field].as_u64());
    assert_eq!(counts, [clients, 0, 0, 0].map(Some), "{report}");
    report
}

#[test]
fn a_load_test_measures_a_server_of_its_own() {
    let report =
        report(&Process::run(&mut tickwire("loadtest --clients 6 --room-size 4 --seconds 3 --json")), 6);
    for field in [
        "/snapshots_per_second",
        "/down_bytes_per_second",
        "/up_bytes_per_second",
        "/input_latency_ms/p99",
        "/interpolation_delay_ms",
        "/server_cpu_us_per_client_second",
        "/server_rss_bytes",
        "/server_rss_series/1/bytes",
        "/server_ticks_per_second",
        "/tick_ms/p50",
        "/snapshot_bytes_per_second",
        "/bytes_by_kind/drone",
    ] {
        assert!(report.pointer(field).and_then(Value::as_f64) > Some(0.0), "{field} in {report}");
    }
}

#[test]
fn a_load_test_reaches_another_server_through_a_slow_link() {
    let server = Server::start();
    let Server { address, pin, .. } = &server;
    let flags = "--clients 3 --sync inputs --rtt-ms 100 --seconds 3 --json";
    let report =
        report(&Process::run(&mut tickwire(&format!("loadtest --server {address} --pin {pin} {flags}"))), 3);
    assert!(report["input_latency_ms"]["p50"].as_f64() >= Some(100.0), "{report}");
    assert_eq!(report.get("server_rss_bytes"), None);
}

#[test]
fn an_unreachable_server_gets_one_line() {
    let (_port, address) = silent_port();
    Process::run(&mut tickwire(&format!("loadtest --server {address} --clients 2")))
        .assert_one_line(1, &address);
}

#[cfg(unix)]
#[test]
fn dropped_clients_fail_the_run() {
    let mut server = Server::start();
    let mut load = Process::start(&mut tickwire(&format!(
        "loadtest --server {} --clients 1 --seconds 80 --json",
        server.address
    )));
    server.await_metric("tickwire_rooms 1");
    server.process.terminate();
    let exit = load.finish();
    assert!(exit.code == Some(1) && exit.stderr.contains("shutdown"), "{exit:?}");
}

#[test]
fn a_load_test_of_a_turn_based_game_counts_views_and_times_answers() {
    let run =
        Process::run(&mut tickwire("loadtest --game tictactoe --clients 6 --rtt-ms 40 --seconds 4 --json"));
    let report = report(&run, 6);
    assert!(report["snapshots_per_second"].as_f64() > Some(0.0), "{report}");
    assert!(report["input_latency_ms"]["p50"].as_f64() >= Some(40.0), "{report}");
    assert_eq!(report["interpolation_delay_ms"], Value::Null);
}

#[test]
fn players_who_hold_still_cost_less_than_those_with_a_mouse() {
    let run = |flags: &str| {
        let call = format!("loadtest --clients 2 --option min_speed=0 --seconds 3 --json {flags}");
        report(&Process::run(&mut tickwire(&call)), 2)
    };
    let (still, mouse) = (run(r#"--hold {"throttle":-1} --listen 0.0.0.0"#), run("--mouse"));
    assert_eq!(still["bytes_by_kind"]["bullet"], 0.0, "{still}");
    for field in ["/bytes_by_kind/drone", "/up_bytes_per_second"] {
        let [less, more] = [&still, &mouse].map(|report| report.pointer(field).and_then(Value::as_f64));
        assert!(less.is_some() && less < more, "{field} in {still} and {mouse}");
    }
}

#[test]
fn an_input_that_cannot_be_held_gets_one_line() {
    for (flags, why) in [
        ("--hold {", "not JSON"),
        (r#"--hold {"jump":true}"#, "no field \"jump\""),
        ("--mouse --game gomoku", "gomoku has none"),
    ] {
        Process::run(&mut tickwire(&format!("loadtest {flags}"))).assert_one_line(2, why);
    }
}
