//! What the game's binary can do with no code of its own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_air-hockey");

fn command(program: &str, args: &str) -> Command {
    let mut command = Command::new(program);
    command.args(args.split(' '));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TICKWIRE_")) {
        command.env_remove(name);
    }
    command
}

/// A running program, which is killed when this is dropped.
struct Running(Child, Receiver<String>);

impl Running {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(child, lines)
    }

    /// Skips to the next line that has `text` in it.
    #[track_caller]
    fn find(&self, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(90);
        let mut lines =
            std::iter::from_fn(|| self.1.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok());
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("no line had {text:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn serve(data: &Path, address: &str) -> (Running, String) {
    let args = format!("serve --listen {address} --admin 127.0.0.1:0 --data");
    let server = Running::start(command(BINARY, &args).arg(data));
    let address = server.find("listening").split_whitespace().last().unwrap().to_owned();
    (server, address)
}

fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

#[test]
fn the_load_test_plays_it_in_both_sync_modes() {
    for sync in ["snapshots", "inputs"] {
        let args = format!("loadtest --sync {sync} --clients 4 --seconds 2 --json");
        let report = json(&command(BINARY, &args).output().unwrap());
        let counts =
            ["clients_joined", "clients_dropped", "decode_errors", "desyncs"].map(|key| &report[key]);
        assert_eq!(counts, [4, 0, 0, 0], "{report}");
        assert!(report["snapshots_per_second"].as_f64() > Some(0.0), "{report}");
    }
}

#[test]
fn a_match_survives_a_kill_and_replays() {
    let data = tempfile::tempdir().unwrap();
    let (server, address) = serve(data.path(), "127.0.0.1:0");
    let args = format!("client --server {address} --game air-hockey --name ada --room a");
    let ada = Running::start(&mut command(BINARY, &args));
    ada.find(r#""joined""#);
    let robot = Running::start(&mut command(env!("CARGO_BIN_EXE_robot"), &format!("{address} a")));
    robot.find("score [0, 0]");
    let next_tick =
        || serde_json::from_str::<Value>(&ada.find(r#""state""#)).unwrap()["tick"].as_u64().unwrap();
    // A second of play is more than a kill may lose.
    while next_tick() < 120 {}

    drop(server);
    let server = serve(data.path(), &address);
    assert!(ada.find(r#""joined""#).contains(r#""seat":0"#));
    assert!(next_tick() > 60);
    drop(server);

    let files =
        fs::read_dir(data.path().join("matches/air-hockey")).unwrap().map(|file| file.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "twm"));
    let checked = files.map(|file| {
        let verified = command(BINARY, "replay verify --json").arg(file).output().unwrap();
        assert!(verified.status.success(), "{verified:?}");
        json(&verified)["checksums_checked"].as_u64().unwrap()
    });
    assert!(checked.sum::<u64>() > 0);
}

#[test]
fn the_pages_types_are_current() {
    let types = command(BINARY, "types --game air-hockey").output().unwrap().stdout;
    let kept = include_str!("../page/schema.ts");
    assert_eq!(
        String::from_utf8_lossy(&types),
        kept,
        "run `cargo run -- types --game air-hockey > page/schema.ts`"
    );
}

#[test]
fn it_compiles_none_of_the_bundled_games() {
    let tree = command(env!("CARGO"), "tree --offline --prefix none --package air-hockey").output().unwrap();
    let crates = String::from_utf8_lossy(&tree.stdout);
    assert!(crates.contains("tickwire-server "), "{tree:?}");
    for game in ["board", "drones", "fruit", "mahjong"] {
        assert!(!crates.contains(&format!("tickwire-{game} ")), "{game} is in {crates}");
    }
}

#[test]
fn a_match_that_was_recorded_under_version_1_of_the_rules_still_exports() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/rules-1.twm");
    let exported = command(BINARY, "replay export").arg(file).output().unwrap();
    assert!(exported.status.success(), "{}", String::from_utf8_lossy(&exported.stderr));
    let lines = String::from_utf8(exported.stdout).unwrap();
    assert_eq!(lines.lines().filter(|line| line.contains(r#""kind":"puck""#)).count(), 50);
}

/// The fixture is never recorded again. Its server was killed after Ada, in seat 0, had scored an own goal.
#[test]
fn a_room_that_a_killed_server_left_under_version_1_of_the_rules_plays_on() {
    let data = tempfile::tempdir().unwrap();
    fs::write(data.path().join("rooms.log"), include_bytes!("fixtures/rules-1-rooms.log")).unwrap();
    fs::write(data.path().join("secret.key"), [7; 32]).unwrap();
    let (_server, address) = serve(data.path(), "127.0.0.1:0");

    let token = include_str!("fixtures/rules-1-resume.txt").trim();
    let args = format!("client --server {address} --game air-hockey --name ada --room a --resume {token}");
    let ada = Running::start(&mut command(BINARY, &args));
    assert!(ada.find(r#""joined""#).contains(r#""seat":0"#));
    let next_state = || serde_json::from_str::<Value>(&ada.find(r#""state""#)).unwrap();
    let state = next_state();
    let goals_of = |seat: u16| {
        let mut entities = state["entities"].as_array().unwrap().iter();
        entities.find(|entity| entity["seat"] == seat).unwrap()["goals"].as_u64()
    };
    assert_eq!([goals_of(0), goals_of(1)], [Some(0), Some(1)]);
    assert!(next_state()["tick"].as_u64() > state["tick"].as_u64());
}
