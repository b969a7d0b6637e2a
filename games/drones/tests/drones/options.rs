//! The room's options, and what follows from them.

use serde_json::json;
use tickwire_drones::Drones;
use tickwire_sim::GameType;

use crate::scene::{ALICE, Scene};

#[test]
fn a_bad_option_is_named() {
    for (options, complaint) in [
        (r#"{"seats": 0}"#, r#"option "seats" is 0; use 1 to 2048"#),
        (r#"{"cruise_speed": 30}"#, r#"option "cruise_speed" is 30; use 0 to 25"#),
        (r#"{"bullet_speed": 1e300}"#, r#"option "bullet_speed""#),
        (r#"{"hp": "many"}"#, r#"option "hp": invalid type"#),
        (r#"{"damge": 5}"#, r#"no option "damge"; the nearest is "damage""#),
    ] {
        let error = GameType::of::<Drones>().configure_json(options).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_arena_grows_with_the_seats_and_large_rooms_have_a_focus() {
    for (seats, radius) in [(64, None), (65, Some(100.0)), (1000, Some(100.0))] {
        let scene = Scene::new(json!({"seats": seats}), 1, 1);
        let area = (2.0 * scene.half_side()).powi(2) / seats as f32;
        assert!((600.0..615.0).contains(&area), "{area} m² each for {seats} seats");
        assert_eq!(scene.world.focus(ALICE).map(|focus| focus.radius), radius);
    }
}
