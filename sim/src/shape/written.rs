//! Turns the shape that a type reads into the shape that it writes, by the values that it wrote.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::{Shape, ShapeMember, ShapeVariant};

const DIFFERS: Shape = Shape::Unknown("it is not written as it is read");
const UNSEEN: Shape = Shape::Unknown("no made-up value of it was written");

/// Keeps as much of `shape` as `values`, which were written at its place, bear out.
pub(super) fn confirm(shape: Shape, values: &[&Value]) -> Shape {
    match shape {
        Shape::Unknown(_) => shape,
        _ if values.is_empty() => UNSEEN,
        _ => fit(shape, values).unwrap_or(DIFFERS),
    }
}

/// `None` if some value is of another sort altogether.
fn fit(shape: Shape, values: &[&Value]) -> Option<Shape> {
    let all = |test: fn(&Value) -> bool| values.iter().all(|value| test(value));
    let arrays = || values.iter().map(|value| value.as_array()).collect::<Option<Vec<_>>>();
    let objects = || values.iter().map(|value| value.as_object()).collect::<Option<Vec<_>>>();
    match shape {
        Shape::Unknown(_) => Some(shape),
        Shape::Null => all(Value::is_null).then_some(shape),
        Shape::Bool => all(Value::is_boolean).then_some(shape),
        Shape::Number => all(Value::is_number).then_some(shape),
        Shape::Text => all(Value::is_string).then_some(shape),
        Shape::Nullable(inner) => {
            let present: Vec<_> = values.iter().copied().filter(|value| !value.is_null()).collect();
            Some(Shape::Nullable(Box::new(confirm(*inner, &present))))
        }
        Shape::List(item) => {
            let items: Vec<_> = arrays()?.into_iter().flatten().collect();
            Some(Shape::List(Box::new(confirm(*item, &items))))
        }
        Shape::Map(value) => {
            let inner: Vec<_> = objects()?.into_iter().flat_map(Map::values).collect();
            Some(Shape::Map(Box::new(confirm(*value, &inner))))
        }
        Shape::Tuple(items) => tuple(items, &arrays()?),
        Shape::Object(members) => Some(object(members, &objects()?)),
        Shape::Enum(variants) => one_of(variants, values),
    }
}

fn tuple(items: Vec<Shape>, arrays: &[&Vec<Value>]) -> Option<Shape> {
    if arrays.iter().any(|array| array.len() != items.len()) {
        return None;
    }
    let mut confirmed = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        let values: Vec<_> = arrays.iter().map(|array| &array[index]).collect();
        confirmed.push(confirm(item, &values));
    }
    Some(Shape::Tuple(confirmed))
}

fn object(members: Vec<ShapeMember>, objects: &[&Map<String, Value>]) -> Shape {
    let mut unread: BTreeSet<_> = objects.iter().flat_map(|object| object.keys()).collect();
    let mut confirmed = Vec::new();
    for ShapeMember { name, shape, .. } in members {
        unread.remove(&name);
        let values: Vec<_> = objects.iter().filter_map(|object| object.get(&name)).collect();
        let is_optional = values.len() < objects.len();
        confirmed.push(ShapeMember { name, is_optional, shape: confirm(shape, &values) });
    }
    for name in unread {
        confirmed.push(ShapeMember { name: name.clone(), is_optional: true, shape: DIFFERS });
    }
    Shape::Object(confirmed)
}

fn one_of(variants: Vec<ShapeVariant>, values: &[&Value]) -> Option<Shape> {
    let mut matched = 0;
    let mut confirmed = Vec::new();
    for ShapeVariant { name, payload } in variants {
        let payload = match payload {
            None => {
                matched += values.iter().filter(|value| value.as_str() == Some(&name)).count();
                None
            }
            Some(shape) => {
                let payloads: Vec<_> = values.iter().filter_map(|value| payload_of(value, &name)).collect();
                matched += payloads.len();
                Some(confirm(shape, &payloads))
            }
        };
        confirmed.push(ShapeVariant { name, payload });
    }
    (matched == values.len()).then_some(Shape::Enum(confirmed))
}

fn payload_of<'a>(value: &'a Value, variant: &str) -> Option<&'a Value> {
    let object = value.as_object()?;
    if object.len() == 1 { object.get(variant) } else { None }
}
