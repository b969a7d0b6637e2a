//! `tickwire types`.

use crate::process::{Process, tickwire};

#[test]
fn the_pages_types_are_current() {
    for game in ["drones", "fruit", "cubes"] {
        let file = format!("web/page/src/games/{game}/schema.ts");
        let kept = std::fs::read_to_string(format!("{}/../{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let exit = Process::run(&mut tickwire(&format!("types --game {game}")));
        assert_eq!(
            exit.stdout,
            kept.lines().collect::<Vec<_>>(),
            "run `tickwire types --game {game} > {file}`"
        );
    }
}

#[test]
fn nothing_of_a_bundled_games_commands_events_and_views_is_unknown() {
    for game in ::tickwire::bundled_games().iter() {
        let exit = Process::run(&mut tickwire(&format!("types --game {}", game.name())));
        assert_eq!(exit.code, Some(0), "{}", exit.stderr);
        let text = exit.stdout.join("\n");
        let (_, messages) = text.split_once("export type Command").unwrap();
        assert!(!messages.contains("unknown /*"), "{messages}");
    }
}

#[test]
fn an_unknown_game_or_option_is_a_wrong_call() {
    Process::run(&mut tickwire("types --game drone")).assert_one_line(2, "the games are drones, fruit");
    Process::run(&mut tickwire("types --game fruit --option seat=2"))
        .assert_one_line(2, r#"nearest is "seats""#);
}
