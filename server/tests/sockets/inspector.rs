//! Who can reach the inspector, and what it refuses. `web/tests/inspector.spec.ts` uses it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::{Value, json};

use crate::admin::Admin;
use crate::games::{games, player};
use crate::harness::Harness;

const TOKEN: &str = "a secret of this test";
const SECRET_ROUTES: [&str; 2] = ["GET /inspector/server", "POST /inspector/frame"];

fn status(address: SocketAddr, route: &str, headers: &str) -> u16 {
    let body = json!({"session": "a", "game": "parrot", "room": "den"}).to_string();
    let head =
        format!("{route} HTTP/1.1\r\nconnection: close\r\ncontent-type: application/json\r\n{headers}");
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(format!("{head}content-length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    let mut line = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut line).unwrap();
    str::from_utf8(&line["HTTP/1.1 ".len()..]).unwrap().parse().unwrap()
}

#[test]
fn the_players_port_has_none_of_it() {
    let harness = Harness::start(games(), |_| {});
    for route in ["GET /inspector", "GET /inspector/", "GET /inspector/main.js"].iter().chain(&SECRET_ROUTES)
    {
        let headers = "host: localhost\r\n";
        assert!(status(harness.server.admin_address(), route, headers) < 400, "{route}");
        assert!([404, 405].contains(&status(harness.server.address(), route, headers)), "{route}");
    }
}

#[test]
fn its_secrets_need_the_admin_token_or_without_one_its_own_page() {
    let open = Harness::start(games(), |_| {});
    let guarded = Harness::start(games(), |config| config.admin_token = TOKEN.parse().ok());
    let with_token = format!("host: example.com\r\nauthorization: Bearer {TOKEN}\r\n");
    for route in SECRET_ROUTES {
        for (harness, headers, expected) in [
            (&open, "host: localhost:9433\r\norigin: http://localhost:9433\r\n", 200),
            (&open, "host: localhost:9433\r\norigin: http://localhost:4433\r\n", 401),
            (&open, "host: localhost:9433\r\norigin: null\r\n", 401),
            (&open, "host: example.com:9433\r\norigin: http://example.com:9433\r\n", 401),
            (&guarded, "host: localhost:9433\r\norigin: http://localhost:9433\r\n", 401),
            (&guarded, &with_token, 200),
        ] {
            assert_eq!(status(harness.server.admin_address(), route, headers), expected, "{route} {headers}");
        }
    }
}

#[test]
fn bad_wishes_and_a_ninth_page_are_refused_with_the_cause() {
    let mut harness = Harness::start(games(), |_| {});
    harness.enter(player("ada", "den"));
    let admin = Admin(harness.server.admin_address());
    let answer = |changes: Value| {
        let mut wishes = json!({"session": "0", "game": "parrot", "room": "den"});
        wishes.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        admin.call("POST /inspector/frame", wishes).into_body()
    };
    assert!(answer(json!({"bots": 33})).contains("at most 32 bots"));
    assert!(answer(json!({"loss": -1})).contains("`loss` 0 to 1"));
    assert!(answer(json!({"role": "king"})).contains("unknown variant `king`"));
    assert!(answer(json!({"game": "chess"})).contains("there is no game"));
    assert!(answer(json!({"room": "attic"})).contains("there is no parrot room"));
    assert!(answer(json!({"seenBy": 9, "at": u64::MAX})).contains(r#""seen":null"#));
    for session in 1..8 {
        assert!(answer(json!({"session": session.to_string()})).contains("ada"));
    }
    assert!(answer(json!({"session": "8"})).contains("8 inspectors are open"));
}
