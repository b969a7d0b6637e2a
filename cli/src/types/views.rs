//! Checks the type that is given for a game's views against those of a match.
//!
//! `Game::view` returns plain JSON, so the compiler cannot tell whether the type is right.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value};
use tickwire_proto::frame::{Command, Entry, Identity};
use tickwire_sim::{Rng, Rules, Seat, Seed, Shape, ShapeMember, ShapeVariant, Tick, World};

const MAX_STEPS: u64 = 1000;

/// Plays a match, and checks every seat's view and the spectators' at each step. `choose` gives a seat's
/// command as JSON, if it has one.
pub fn check(
    rules: &Rules,
    shape: &Shape,
    mut choose: impl FnMut(&World, Seat, &mut Rng) -> Option<String>,
) -> Result<()> {
    let seats: Vec<_> = (0..rules.schema().seats()).map(Seat).collect();
    let mut world = World::new(rules, Seed::from(1));
    let mut rng = Rng::new(Seed::from(2));
    for step in 1..=MAX_STEPS {
        for viewer in seats.iter().copied().map(Some).chain([None]) {
            fit(shape, &world.view(viewer), "view")?;
        }
        if world.result().is_some() {
            break;
        }
        let next = Tick(world.tick().0 + 1);
        if let Some(&seat) = seats.get(step as usize - 1) {
            let identity =
                Identity { name: format!("player {seat}").into(), data: "null".into(), member: step };
            world.step(next, &[Entry::Join(seat, identity)]);
        } else if let Some((seat, json)) =
            seats.iter().find_map(|&seat| Some((seat, choose(&world, seat, &mut rng)?)))
        {
            world.step(next, &[Entry::Command(Command { seat: Some(seat), seq: step, json: json.into() })]);
        } else if let Some(deadline) = world.next_deadline() {
            world.step(deadline.max(next), &[]);
        } else {
            break;
        }
    }
    Ok(())
}

/// One of the commands that the seat's view lists as `legal`.
pub fn random_legal(world: &World, seat: Seat, rng: &mut Rng) -> Option<String> {
    let view = world.view(Some(seat));
    let legal = view["legal"].as_array().filter(|legal| !legal.is_empty())?;
    Some(legal[rng.below(legal.len() as u64) as usize].to_string())
}

/// Checks that `value`, which is at `path`, has the shape.
fn fit(shape: &Shape, value: &Value, path: &str) -> Result<()> {
    match (shape, value) {
        (Shape::Unknown(_), _)
        | (Shape::Null | Shape::Nullable(_), Value::Null)
        | (Shape::Bool, Value::Bool(_))
        | (Shape::Number, Value::Number(_))
        | (Shape::Text, Value::String(_)) => {}
        (Shape::Nullable(inner), _) => fit(inner, value, path)?,
        (Shape::List(item), Value::Array(values)) => fit_items(std::iter::repeat(&**item), values, path)?,
        (Shape::Tuple(items), Value::Array(values)) if items.len() == values.len() => {
            fit_items(items.iter(), values, path)?;
        }
        (Shape::Map(inner), Value::Object(object)) => {
            for (name, value) in object {
                fit(inner, value, &format!("{path}.{name}"))?;
            }
        }
        (Shape::Object(members), Value::Object(object)) => fit_members(members, object, path)?,
        (Shape::Enum(variants), _) => fit_variant(variants, value, path)?,
        _ => bail!("{path} is {value}, which its type does not allow"),
    }
    Ok(())
}

fn fit_items<'a>(shapes: impl Iterator<Item = &'a Shape>, values: &[Value], path: &str) -> Result<()> {
    for (index, (shape, value)) in shapes.zip(values).enumerate() {
        fit(shape, value, &format!("{path}[{index}]"))?;
    }
    Ok(())
}

fn fit_members(members: &[ShapeMember], object: &Map<String, Value>, path: &str) -> Result<()> {
    for (name, value) in object {
        let member = members.iter().find(|member| member.name == *name);
        let member = member.with_context(|| format!("{path}.{name} is not in the type"))?;
        fit(&member.shape, value, &format!("{path}.{name}"))?;
    }
    for member in members {
        if !member.is_optional && !object.contains_key(&member.name) {
            bail!("{path}.{} is missing", member.name);
        }
    }
    Ok(())
}

fn fit_variant(variants: &[ShapeVariant], value: &Value, path: &str) -> Result<()> {
    for ShapeVariant { name, payload, .. } in variants {
        match (payload, value) {
            (None, Value::String(text)) if text == name => return Ok(()),
            (Some(shape), Value::Object(object)) if object.len() == 1 && object.contains_key(name) => {
                return fit(shape, &object[name], &format!("{path}.{name}"));
            }
            _ => {}
        }
    }
    bail!("{path} is {value}, which is none of its type's variants")
}
