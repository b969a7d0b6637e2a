//! The 3D guide shows this game whole.

#[test]
fn the_guide_has_the_games_code() {
    let guide = include_str!("../../../docs/3d.md");
    assert!(guide.contains(include_str!("../src/main.rs")), "copy src/main.rs into docs/3d.md");
}
