//! A shape of JSON as a TypeScript type.

use serde_json::Value;
use tickwire_sim::{Shape, ShapeMember, ShapeVariant};

use super::key;

/// An object or a union that is longer than this gets a line for each part.
const MAX_INLINE_BYTES: usize = 80;

/// `export type NAME = …;` for a union of these types.
pub fn alias(name: &str, alternatives: &[String]) -> String {
    format!("export type {name} ={};", spaced_union(alternatives))
}

/// The types whose union is the shape's type.
pub fn alternatives(shape: &Shape) -> Vec<String> {
    let only = match shape {
        Shape::Enum(variants) => return variants.iter().map(variant).collect(),
        Shape::Nullable(inner) => return [alternatives(inner), vec!["null".to_owned()]].concat(),
        Shape::Unknown(why) => format!("unknown /* {why} */"),
        Shape::Null => "null".to_owned(),
        Shape::Bool => "boolean".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::Text => "string".to_owned(),
        Shape::List(item) => list(item),
        Shape::Tuple(items) => format!("readonly [{}]", Vec::from_iter(items.iter().map(union)).join(", ")),
        Shape::Map(value) => object(&[property("[key: string]", value)]),
        Shape::Object(members) => object(&Vec::from_iter(members.iter().map(member))),
        _ => "unknown".to_owned(),
    };
    vec![only]
}

fn union(shape: &Shape) -> String {
    let alternatives = alternatives(shape);
    if alternatives.is_empty() { "never".to_owned() } else { alternatives.join(" | ") }
}

/// A union with the space or the line break that goes before it.
fn spaced_union(alternatives: &[String]) -> String {
    let inline = alternatives.join(" | ");
    match alternatives {
        [] => " never".to_owned(),
        [_] => format!(" {inline}"),
        _ if fits_a_line(&inline) => format!(" {inline}"),
        _ => alternatives.iter().map(|one| format!("\n  | {}", one.replace('\n', "\n    "))).collect(),
    }
}

fn list(item: &Shape) -> String {
    match item {
        Shape::Bool | Shape::Number | Shape::Text | Shape::Object(_) => format!("readonly {}[]", union(item)),
        _ => format!("readonly ({})[]", union(item)),
    }
}

fn variant(variant: &ShapeVariant) -> String {
    match &variant.payload {
        None => Value::from(variant.name.as_str()).to_string(),
        Some(payload) => object(&[property(&key(&variant.name), payload)]),
    }
}

fn member(member: &ShapeMember) -> String {
    let mark = if member.is_optional { "?" } else { "" };
    property(&format!("{}{mark}", key(&member.name)), &member.shape)
}

fn property(key: &str, shape: &Shape) -> String {
    format!("readonly {key}:{}", spaced_union(&alternatives(shape)))
}

fn object(properties: &[String]) -> String {
    // `{}` would accept any value.
    if properties.is_empty() {
        return "Record<string, never>".to_owned();
    }
    let inline = format!("{{ {} }}", properties.join("; "));
    if fits_a_line(&inline) {
        return inline;
    }
    format!("{{\n  {};\n}}", properties.join(";\n").replace('\n', "\n  "))
}

fn fits_a_line(text: &str) -> bool {
    text.len() <= MAX_INLINE_BYTES && !text.contains('\n')
}
