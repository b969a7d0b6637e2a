//! Tickwire's guide shows this code. A copy of the example does not need this test.

const GUIDE: &str = include_str!("../../../docs/guide.md");
const GAME: &str = include_str!("../src/lib.rs");
const SERVER: &str = include_str!("../src/main.rs");

/// The guide shows the end of `impl Game`, which a new game does not need, in a section of its own.
fn game_without_upgrade() -> String {
    let start = GAME.find("\n    const RULES_VERSION").unwrap();
    let end = GAME.find("}\n\nimpl AirHockey").unwrap();
    [&GAME[..start], &GAME[end..]].concat()
}

#[test]
fn the_guide_has_the_whole_game_and_no_code_but_the_examples() {
    let new_game = game_without_upgrade();
    assert!(
        GUIDE.contains(&new_game) && GUIDE.contains(SERVER),
        "copy src/lib.rs and src/main.rs into docs/guide.md"
    );
    let files = [
        GAME,
        &new_game,
        SERVER,
        include_str!("determinism.rs"),
        include_str!("../src/bin/robot.rs"),
        include_str!("../page/main.ts"),
        include_str!("../../drones-window/src/main.rs"),
        include_str!("../../offline-page/src/board.rs"),
    ];
    let unindented = |code: &str| code.lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    for block in GUIDE.split("```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap();
        let is_known = files.iter().any(|file| unindented(file).contains(&unindented(code)));
        assert!(is_known || ["sh", "text"].contains(&language), "no example has this:\n{code}");
    }
}
