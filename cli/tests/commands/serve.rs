//! `tickwire serve`: its keys, its ports, its admin routes and its end.

use std::net::TcpListener;

use tempfile::TempDir;
use tickwire_client_core::quic::KeyPin;

use crate::process::{Process, Server, serve, silent_port, tickwire};

#[test]
fn the_suggested_command_joins_a_room_with_the_bots() {
    let data = TempDir::new().unwrap();
    let server = Server::from(serve(data.path()).args(["--bots", "3"]));
    let bots = Process::start(&mut tickwire(&server.suggestion)).find("roster", |line| {
        let players = line["players"].as_array().filter(|players| players.len() == 4)?;
        Some(players.iter().filter(|player| player["computer"] == true).count())
    });
    assert_eq!(bots, 3);
}

#[test]
fn the_pin_survives_a_restart() {
    let data = TempDir::new().unwrap();
    let pin = Server::from(&mut serve(data.path())).pin.clone();
    let again = Server::from(&mut serve(data.path()));
    assert_eq!(again.player("ada", &format!("--pin {pin}")).next("joined")["seat"], 0);
    assert_ne!(Server::start().pin, pin);
}

#[test]
fn the_users_pem_files_replace_the_self_signed_certificate() {
    let (data, identity) =
        (TempDir::new().unwrap(), rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap());
    let (cert, key) = (data.path().join("mine.crt"), data.path().join("mine.key"));
    let mut command = serve(data.path());
    command.arg("--cert").arg(&cert).arg("--key").arg(&key);
    std::fs::write(&cert, identity.cert.pem()).unwrap();
    std::fs::write(&key, "not a key").unwrap();
    Process::run(&mut command).assert_one_line(1, "mine.key");

    std::fs::write(&key, identity.signing_key.serialize_pem()).unwrap();
    let (server, pin) = (Server::from(&mut command), KeyPin::of(identity.cert.der()).unwrap());
    assert_eq!(server.pin, pin.to_string());
    assert_eq!(server.player("ada", &format!("--pin {pin}")).next("joined")["seat"], 0);
}

#[test]
fn a_port_in_use_gets_one_line() {
    let (data, (_udp, listen)) = (TempDir::new().unwrap(), silent_port());
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    for (flag, address) in [("--listen", listen), ("--admin", tcp.local_addr().unwrap().to_string())] {
        Process::run(serve(data.path()).args([flag, &address])).assert_one_line(1, &address);
    }
}

#[test]
fn the_admin_port_tells_of_health_and_load() {
    let server = Server::start();
    assert!(server.get("/healthz").contains("ok"));
    let mut ada = server.player("ada", "");
    ada.next("state");
    server.client("--game chequers --name bob").finish();
    server.await_metric("tickwire_rooms 1");
    server.await_metric("tickwire_connections 1");
    server.await_metric(r#"tickwire_refusals_total{code="unknown_game"} 1"#);
    assert!(server.get("/metrics").contains("tickwire_tick_seconds_bucket{"));
}

#[test]
fn the_admin_port_tells_what_each_room_costs() {
    let server = Server::start();
    let mut ada = server.player("ada", "");
    ada.find("state", |state| (state["tick"].as_u64()? > 30).then_some(()));
    let rooms: serde_json::Value = serde_json::from_str(&server.get("/rooms")).unwrap();
    for figure in ["cores", "cpu_seconds", "memory_bytes", "written_bytes", "written_bytes_per_second"] {
        assert!(rooms[0]["cost"][figure].as_f64().unwrap() > 0.0, "{figure} in {rooms}");
    }
    let metrics = server.get("/metrics");
    for name in ["room_cores_max", "room_memory_bytes_max", "room_written_bytes_per_second_max"] {
        let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("tickwire_{name} ")));
        assert!(value.unwrap().parse::<f64>().unwrap() > 0.0, "{name}");
    }
}

#[test]
fn a_client_cannot_open_a_vast_arena_and_the_load_tests_largest_is_allowed() {
    let server = Server::start();
    let mut vast = server.player("ada", "--option seats=1024 --option area_per_drone=10000");
    assert!(vast.finish().stderr.contains("choose a smaller one"));
    server.player("ada", "--option seats=1024").next("state");
}

#[cfg(unix)]
#[test]
fn rooms_play_on_and_sigterm_works_while_nobody_reads_the_log() {
    let data = TempDir::new().unwrap();
    let (_unread, log) = std::io::pipe().unwrap();
    let mut server = Server::from(serve(data.path()).stderr(log));
    let mut ada = server.player("ada", "");
    let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
    while server.get("/metrics").contains("tickwire_log_lines_dropped_total 0") {
        for _ in 0..200 {
            let plan = r#"{"game": "tictactoe", "reserve_seconds": 0.01}"#;
            agent.post(format!("{}/rooms", server.admin_url)).send(plan).unwrap();
        }
    }
    ada.say(r#"{"chat": "still here"}"#);
    ada.next("chat");
    assert_eq!(server.process.terminate().code, Some(0));
}

#[cfg(unix)]
#[test]
fn sigterm_tells_clients_why_and_exits_cleanly() {
    let data = TempDir::new().unwrap();
    let mut server = Server::from(serve(data.path()).args(["--log-format", "json"]));
    let mut ada = server.player("ada", "");
    ada.next("state");
    let exit = server.process.terminate();
    assert_eq!(exit.code, Some(0), "{exit:?}");
    let logs: Vec<serde_json::Value> =
        exit.stderr.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(logs.iter().any(|line| line["level"] == "INFO"), "{exit:?}");
    let closed = ada.next("closed");
    assert_eq!((&closed["code"], &closed["reconnecting"]), (&"shutdown".into(), &true.into()));
    assert_eq!(ada.terminate().code, Some(0));
}
