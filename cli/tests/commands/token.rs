//! `tickwire token` and `tickwire rooms`, against a server that wants tokens.

use serde_json::json;

use crate::process::{Process, Server, serve, tickwire};

const SECRET: &str = "a-secret-of-this-test";

#[test]
fn a_token_opens_the_server_and_its_room_list() {
    let data = tempfile::tempdir().unwrap();
    let server = Server::from(serve(data.path()).env("TICKWIRE_AUTH_SECRET", SECRET));
    let token =
        &Process::run(tickwire("token --name ada --data team=red").env("TICKWIRE_AUTH_SECRET", SECRET))
            .stdout[0];
    assert_eq!(server.player("ada", "").next("refused")["code"], "unauthorized");
    let mut ada = server.player("ada", &format!("--token {token}"));
    assert_eq!(ada.next("joined")["seat"], 0);
    let list = |more: &str| {
        Process::run(&mut tickwire(&format!("rooms --server {} --game drones {more}", server.address)))
    };
    list("").assert_one_line(1, "needs a token");
    let room = &list(&format!("--json --token {token}")).last_json()[0];
    assert_eq!([&room["room"], &room["players"], &room["open"]], [&json!("a"), &json!(1), &json!(true)]);
}

#[test]
fn secrets_are_asked_for_and_never_printed() {
    Process::run(&mut tickwire("token")).assert_one_line(2, "--auth-secret");
    let short = Process::run(&mut tickwire("token --auth-secret hunter2"));
    short.assert_one_line(2, "at least 16 characters");
    assert!(!short.stderr.contains("hunter2"));
    let printed = Process::run(&mut tickwire(&format!(
        "serve --check-config --auth-secret {SECRET} --admin-token {SECRET}"
    )));
    assert_eq!(printed.stdout.iter().filter(|line| line.ends_with("\"(hidden)\"")).count(), 2);
}
