//! Join tokens, and what they let a player do.

use serde_json::json;
use tickwire_client_core::{Client, Event, Join};
use tickwire_server::{AuthConfig, Claims};
use tickwire_sim::Seat;
use tickwire_sim_tests::{Network, Scenario};

use crate::probe::Probe;
use crate::{ALICE, FIRST_SEAT, refusal, secs};

pub fn auth() -> AuthConfig {
    let mut auth = AuthConfig::default();
    auth.secret = Some("0123456789abcdef".repeat(4).parse().unwrap());
    auth
}

pub fn token(change: impl FnOnce(&mut Claims)) -> String {
    let mut claims = Claims::until(secs(60));
    change(&mut claims);
    claims.sign(&auth()).unwrap()
}

pub fn bearer(mut join: Join, token: &str) -> Client {
    join.token = Some(token.to_owned());
    Client::new(join)
}

fn guarded() -> (Scenario, Network) {
    let scenario = Scenario::new::<Probe>().server(|config| config.auth = auth());
    (scenario.clone(), Network::new(scenario))
}

#[test]
fn tokens_of_another_library_are_judged_by_their_signature_and_claims() {
    let keys = ["p256", "p384", "ed25519", "rsa"]
        .map(|name| format!("{}/tests/scenarios/keys/{name}.pem", env!("CARGO_MANIFEST_DIR")).into());
    let scenario = guarded().0.server(|config| config.auth.public_keys = keys.into());
    let mut network = Network::new(scenario);
    let rows: Vec<_> = include_str!("keys/tokens.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 15);
    for row in rows {
        let [name, verdict, token] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let client = network.connect(bearer(Join::new("probe", name).in_room(name), token));
        match network.run_until_playing(client) {
            Ok(_) => assert_eq!(verdict, "ok", "{name}"),
            Err(reason) => assert!(
                reason.code.as_str() == "unauthorized" && reason.message.contains(verdict),
                "{name}: {reason}"
            ),
        }
    }
}

#[test]
fn a_missing_garbled_or_expired_token_opens_nothing() {
    let (scenario, mut network) = guarded();
    let join = || scenario.join("ada");
    assert_eq!(
        refusal(&mut network, Client::new(join())),
        "unauthorized: this server needs a token; sign in first"
    );
    assert_eq!(refusal(&mut network, bearer(join(), "hello")), "unauthorized: the token is not a JWT");
    assert!(refusal(&mut network, Client::listing("probe", None)).starts_with("unauthorized"));
    network.run(secs(70));
    assert!(refusal(&mut network, bearer(join(), &token(|_| {}))).contains("expired 10 seconds ago"));
    assert_eq!(network.host().rooms().count(), 0);
}

#[test]
fn claims_bind_the_game_room_and_name_and_fill_in_what_the_join_leaves_out() {
    let (_, mut network) = guarded();
    let bound = token(|claims| {
        (claims.game, claims.room, claims.name) =
            (Some("probe".into()), Some("Finals".into()), Some("Zoë".into()))
    });
    let join = |name, room| Join::new("probe", name).in_room(room);
    assert!(refusal(&mut network, bearer(join("ada", "finals"), &bound)).ends_with("for the name \"Zoë\""));
    assert!(refusal(&mut network, bearer(join("ZOË", "heats"), &bound)).ends_with("for the room \"Finals\""));
    let other_game = token(|claims| claims.game = Some("chess".into()));
    assert!(refusal(&mut network, bearer(join("a", "a"), &other_game)).ends_with("for the game \"chess\""));
    let client = network.connect(bearer(Join::new("probe", ""), &bound));
    network.run_until_playing(client).unwrap();
    let client = network.client(client);
    assert_eq!((client.room(), &*client.roster().next().unwrap().name), (Some("Finals"), "Zoë"));
}

#[test]
fn the_tokens_data_reaches_the_game_for_each_seat_of_a_couch() {
    let (scenario, mut network) = guarded();
    let of = |account: &str| {
        token(|claims| {
            claims.sub = Some(account.into());
            claims.data.insert("team".to_owned(), "red".into());
        })
    };
    network.connect(bearer(scenario.join("ada"), &of("17")));
    network.run_until_playing(ALICE).unwrap();
    let without = network.act(ALICE, |client, _| client.add_seat("stowaway", None)).unwrap();
    network.act(ALICE, |client, _| client.add_seat("guest", Some(&of("18")))).unwrap();
    network.run(secs(1));
    assert!(network.events(ALICE).iter().any(|event| {
        matches!(event, Event::Refused(number, reason) if *number == Some(without) && reason.code.as_str() == "unauthorized")
    }));
    assert_eq!(
        [FIRST_SEAT, Seat(1)].map(|seat| network.world().player(seat).unwrap().data()),
        [json!({"account": "17", "team": "red"}), json!({"account": "18", "team": "red"})]
    );
}

#[test]
fn a_player_whose_token_has_expired_in_play_still_gets_back_in() {
    let (scenario, mut network) = guarded();
    network.connect(bearer(scenario.join("ada"), &token(|claims| claims.exp = 1.into())));
    network.run(secs(8));
    network.suspend(ALICE, secs(15));
    network.run(secs(20));
    assert_eq!((network.client(ALICE).stats().reconnects, network.client(ALICE).is_flowing()), (1, true));
}
