//! What every language is told of a game.

use anyhow::{Result, anyhow};
use tickwire_sim::{Field, FieldType, Rules, Shape, Visibility, catch_panic};

use super::views;

pub fn event_shape(rules: &Rules) -> Shape {
    rules.game().event_shape().unwrap_or(Shape::Unknown("see `Games::describe_events`"))
}

/// The shape that the game gave, once a match has borne it out. A real-time game's has no values.
pub fn view_shape(rules: &Rules) -> Result<Shape> {
    if !rules.is_turn_based() {
        return Ok(Shape::Enum(Vec::new()));
    }
    let Some(shape) = rules.game().view_shape() else {
        return Ok(Shape::Unknown("see `Games::describe_view`"));
    };
    catch_panic(|| views::check(rules, &shape, views::random_legal))?
        .map_err(|error| anyhow!("{error}; correct the type given to `describe_view`"))?;
    Ok(shape)
}

/// What a field's type in the language does not say, if anything.
pub fn notes(field: &Field, visibility: Visibility) -> Option<String> {
    let mut notes = Vec::from_iter(meaning(field.field_type()));
    match visibility {
        Visibility::Everyone => {}
        Visibility::Team => notes.push("Only its owner and its team receive it.".to_owned()),
        _ => notes.push("Only its owner receives it.".to_owned()),
    }
    if notes.is_empty() { None } else { Some(notes.join(" ")) }
}

fn meaning(field_type: &FieldType) -> Option<String> {
    match *field_type {
        // The bounds were given as `f32`, and print shortest as such.
        FieldType::Number { min, max, .. } => Some(format!("{} to {}.", min as f32, max as f32)),
        FieldType::Angle { .. } => Some("Radians, -π to π.".to_owned()),
        FieldType::Integer { min, max } => Some(format!("A whole number, {min} to {max}.")),
        FieldType::Vector { max, .. } => Some(format!("Each component is from -{0} to {0}.", max as f32)),
        FieldType::Rotation { .. } => Some("A unit quaternion.".to_owned()),
        FieldType::Entity => Some("Another entity's id.".to_owned()),
        _ => None,
    }
}

/// An identifier from any name. It starts with `prefix` if it would not start with a letter.
pub fn pascal_case(name: &str, prefix: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("{prefix}{name}") }
}
