//! The types of commands, events and views.

use std::fs;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tickwire_sim::{Games, Seat, Seed, Shape, World};

use super::{messages, module};
use crate::types::specimen::{self, Specimen};

fn specimen_module<V: Serialize + DeserializeOwned>() -> anyhow::Result<String> {
    let games = Games::new().describe_events::<Specimen>().describe_view::<Specimen, V>();
    module(&games.get("specimen").unwrap().configure_json("").unwrap())
}

fn constant<T: Serialize>(name: &str, type_name: &str, values: &[T]) -> String {
    let lines: String = values.iter().map(|value| format!("  {},\n", json!(value))).collect();
    format!("\nexport const {name}: {type_name}[] = [\n{lines}];\n")
}

/// `npm run check` then holds the values in the file to its types.
#[test]
fn the_type_checks_specimen_is_current() {
    let rules = Games::new().with::<Specimen>().get("specimen").unwrap().configure_json("").unwrap();
    let mut text = specimen_module::<specimen::View>().unwrap() + "\n";
    text += &constant("commands", "Command", &specimen::commands());
    text += &constant("events", "Event", &specimen::events());
    text += &constant("views", "View", &[World::new(&rules, Seed::from(1)).view(None)]);

    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/type-tests/specimen.ts");
    if std::env::var_os("TICKWIRE_REWRITE").is_some() {
        fs::write(file, &text).unwrap();
    }
    let kept = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert_eq!(text, kept, "run this test with TICKWIRE_REWRITE=1");
}

#[test]
fn what_is_not_described_is_unknown_and_says_how_to_describe_it() {
    let rules = Games::new().with::<Specimen>().get("specimen").unwrap().configure_json("").unwrap();
    let text = module(&rules).unwrap();
    assert!(text.contains("export type Event = unknown /* see `Games::describe_events` */;"), "{text}");
    assert!(text.contains("export type View = unknown /* see `Games::describe_view` */;"), "{text}");
}

#[test]
fn a_kind_keeps_a_name_that_events_would_have() {
    let rules = Games::new().with::<Specimen>().get("specimen").unwrap().configure_json("").unwrap();
    let text = messages(&rules, &["Event".to_owned()]).unwrap().join("\n");
    assert!(text.contains("export type GameEvent ="), "{text}");
    assert!(text.contains("Types<C = Command, E = GameEvent, V = View>"), "{text}");
}

#[test]
fn a_view_type_that_a_match_contradicts_is_refused() {
    #[derive(Serialize, Deserialize)]
    struct Short {
        legal: Vec<String>,
    }
    #[derive(Serialize, Deserialize)]
    struct Long {
        legal: Vec<String>,
        last: Option<Seat>,
        score: u8,
    }
    #[derive(Serialize, Deserialize)]
    struct WrongAfterAMove {
        legal: Vec<String>,
        last: Option<String>,
    }
    let cause = |result: anyhow::Result<String>| {
        result.unwrap_err().to_string().split(';').next().unwrap().to_owned()
    };
    assert_eq!(cause(specimen_module::<Short>()), "view.last is not in the type");
    assert_eq!(cause(specimen_module::<Long>()), "view.score is missing");
    assert_eq!(cause(specimen_module::<WrongAfterAMove>()), "view.last is 0, which its type does not allow");
}

#[test]
fn an_enum_that_is_written_under_other_names_is_unknown() {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all(serialize = "lowercase"))]
    enum Lopsided {
        Left,
    }
    assert!(matches!(Shape::read_by::<Lopsided>(), Shape::Enum(_)));
    assert!(matches!(Shape::written_by::<Lopsided>(), Shape::Unknown(_)));
}

#[test]
fn a_type_that_panics_at_a_made_up_value_is_traced_with_another() {
    #[derive(Serialize, Deserialize)]
    #[serde(from = "u8")]
    struct Share(u8);
    impl From<u8> for Share {
        fn from(parts: u8) -> Self {
            Self(100 / parts)
        }
    }
    assert_eq!(Shape::written_by::<Vec<Share>>(), Shape::List(Box::new(Shape::Number)));
}

/// Random moves seldom win a hand, and never offer a draw, start a clock or agree on a score.
#[cfg(feature = "games")]
#[test]
fn the_bundled_views_fit_their_types_in_rarer_states() {
    use tickwire_sim::{Skill, Thinker};

    let games = crate::bundled_games();
    let check = |game: &str, options: &str, choose: &mut dyn FnMut(&World, Seat) -> Option<String>| {
        let game = games.get(game).unwrap();
        let rules = game.configure_json(options).unwrap();
        crate::types::views::check(&rules, &game.view_shape().unwrap(), |world, seat, _| choose(world, seat))
            .unwrap();
    };

    let mut has_offered = false;
    let mut was_scored = false;
    check("go", r#"{"clock_seconds": 60}"#, &mut |world, seat| {
        let view = world.view(Some(seat));
        was_scored |= !view["score"].is_null();
        if !std::mem::replace(&mut has_offered, true) {
            assert!(view["actions"].as_array()?.contains(&json!("draw")), "{view}");
            return Some(json!("draw").to_string());
        }
        (view["turn"] == json!(seat)).then(|| json!("pass").to_string())
    });
    assert!(was_scored);

    for game in ["riichi", "taiwanese"] {
        let mut was_won = false;
        check(game, "", &mut |world, seat| {
            was_won |= world.view(None)["hand_end"]["wins"][0].is_object();
            let mut thinker = Thinker::with_budget(Skill::MEDIUM, Seed::from(3), 20);
            Some(world.decision(seat)?.make(&mut thinker).to_string())
        });
        assert!(was_won, "{game}");
    }
}
