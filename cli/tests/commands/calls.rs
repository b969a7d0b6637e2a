//! Wrong calls, help, and the order in which settings win.

use tempfile::TempDir;

use crate::process::{Process, tickwire};

#[test]
fn a_wrong_call_gets_one_line_and_exit_code_2() {
    for (args, about) in [
        ("serve --lisen 127.0.0.1:0", "--listen"),
        ("serve --listen nowhere", "nowhere"),
        ("serve --check-config --config no-such-file.toml", "no-such-file.toml"),
        ("serve --check-config --log-format xml", "text, json"),
        ("srve", "serve"),
        ("client --game drones", "--name"),
        ("client --server no-port --game drones --name ada", "HOST:PORT"),
        ("client --pin abc", "64 hex digits"),
        ("client --seconds NaN", "seconds"),
        ("client --scene=yes", "--scene"),
        ("client --rtt-ms 10001", "--rtt-ms"),
        ("client --rtt-ms=-1", "--rtt-ms"),
        ("client --jitter-ms some", "--jitter-ms"),
        ("client --loss 5", "0 to 1"),
        ("client --loss NaN", "0 to 1"),
        ("prediction --game chequers", "drones"),
        ("prediction --game tictactoe", "real-time"),
        ("prediction --option seets=2", "seats"),
        ("prediction --option seats=2 --players 3", "2 seats"),
        ("prediction --players 0", "--players"),
        ("prediction --seconds 0", "--seconds"),
        ("prediction --loss 5", "0 to 1"),
        ("loadtest --option seats", "KEY=VALUE"),
        ("loadtest --option seets=2", "seats"),
        ("loadtest --option seats=2 --room-size 3", "2 seats"),
        ("loadtest --sync inputs --room-size 64", "inputs sync"),
        ("loadtest --game chequers", "drones"),
        ("loadtest --loss 5", "0 to 1"),
        ("loadtest --clients 0", "--clients"),
    ] {
        let exit = Process::run(&mut tickwire(args));
        exit.assert_one_line(2, about);
        assert!(exit.stdout.is_empty(), "{exit:?}");
    }
}

#[test]
fn help_is_a_result() {
    let exit = Process::run(&mut tickwire("--help"));
    assert_eq!((exit.code, exit.stderr.as_str()), (Some(0), ""));
    assert!(exit.stdout.iter().any(|line| line.contains("loadtest")));
}

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("tickwire.toml");
    std::fs::write(&file, "listen = '127.0.0.1:1'\nadmin = '127.0.0.1:2'\n[rooms]\nbots = 3\n").unwrap();
    let mut command = tickwire("serve --check-config --listen 127.0.0.1:21 --config");
    command.arg(file).env("TICKWIRE_LISTEN", "127.0.0.1:11").env("TICKWIRE_ADMIN", "127.0.0.1:12");
    let exit = Process::run(&mut command);
    assert_eq!(exit.code, Some(0), "{exit:?}");
    for line in [r#"listen = "127.0.0.1:21""#, r#"admin = "127.0.0.1:12""#, "bots = 3"] {
        assert!(exit.stdout.iter().any(|found| found == line), "{line} is not in {exit:?}");
    }
}
