//! `tickwire types`: a game's schema and options as TypeScript.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, anyhow};
use clap::Args;
use serde::Deserialize;
use serde_json::Value;
use tickwire_sim::{Games, Rules, Visibility};

use crate::exit::wrong_call;
use crate::flags::GameOptions;
use crate::output;

/// The names that the output uses for itself, which no kind's interface may take.
const RESERVED: [&str; 5] = ["Entity", "Input", "Options", "Record", "Types"];

#[derive(Args)]
pub struct Flags {
    /// The game
    #[arg(long)]
    game: String,
    #[command(flatten)]
    options: GameOptions,
}

/// What the types need of a schema's serialised form.
#[derive(Deserialize)]
struct Schema {
    kinds: Vec<Kind>,
    input: Input,
}

#[derive(Deserialize)]
struct Input {
    fields: Vec<Field>,
}

#[derive(Deserialize)]
struct Kind {
    name: String,
    fields: Vec<Field>,
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    visibility: Visibility,
    fields: Range<usize>,
}

#[derive(Deserialize)]
struct Field {
    name: String,
    #[serde(rename = "type")]
    ty: FieldType,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FieldType {
    Number { min: f64, max: f64 },
    Angle {},
    Integer { min: i64, max: i64 },
    Flag,
    Entity,
    Text {},
    List {},
}

pub fn run(games: &Games, flags: Flags) -> Result<()> {
    let rules = games.get(&flags.game).and_then(|game| game.configure(flags.options.to_map()));
    output::line(module(&rules.map_err(|reason| wrong_call(reason.message))?)?)
}

fn module(rules: &Rules) -> Result<String> {
    let schema: Schema = serde_json::to_value(rules.schema())
        .and_then(serde_json::from_value)
        .map_err(|error| anyhow!("the schema has no TypeScript form: {error}"))?;
    let config: Value = serde_json::from_str(rules.config_json())?;
    let game = Value::from(rules.game().name());
    let mut parts =
        vec![format!("// The types of the game {game}, as `tickwire types` writes them. Do not edit.")];
    parts.extend(entities(&schema.kinds));
    parts.push(interface("Input", schema.input.fields.iter().flat_map(|field| member(field, "", None))));
    let options = config.as_object().into_iter().flatten();
    parts.push(interface(
        "Options",
        options.map(|(name, value)| format!("readonly {}: {};", key(name), shape(value))),
    ));
    parts.push(
        "/** The game as the package's `GameTypes`. A schema does not describe commands, events or views. */
export interface Types<Command = unknown, Event = unknown, View = unknown> {
  entity: Entity;
  input: Input;
  options: Options;
  command: Command;
  event: Event;
  view: View;
}"
        .to_owned(),
    );
    Ok(parts.join("\n\n"))
}

/// An interface for each kind, and then their union.
fn entities(kinds: &[Kind]) -> Vec<String> {
    let (mut names, mut parts) = (Vec::new(), Vec::new());
    for kind in kinds {
        let mut name = pascal_case(&kind.name);
        while RESERVED.contains(&name.as_str()) || names.contains(&name) {
            name.push_str("Kind");
        }
        let mut lines = vec![
            "readonly id: number;".to_owned(),
            format!("readonly kind: {};", Value::from(kind.name.as_str())),
            "readonly seat?: number;".to_owned(),
        ];
        for group in &kind.groups {
            let only = match group.visibility {
                Visibility::Everyone => None,
                Visibility::Team => Some("Only its owner and its team receive it."),
                _ => Some("Only its owner receives it."),
            };
            lines.extend(
                kind.fields[group.fields.clone()].iter().flat_map(|field| member(field, "readonly ", only)),
            );
        }
        parts.push(interface(&name, lines));
        names.push(name);
    }
    let union = if names.is_empty() { "never".to_owned() } else { names.join(" | ") };
    parts.push(format!("export type Entity = {union};"));
    parts
}

fn interface(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    match lines.into_iter().map(|line| format!("  {line}\n")).collect::<String>() {
        // An empty interface would accept any value.
        body if body.is_empty() => format!("export type {name} = Record<string, never>;"),
        body => format!("export interface {name} {{\n{body}}}"),
    }
}

/// A field's lines. `only` says who receives it, if not everyone does.
fn member(field: &Field, modifier: &str, only: Option<&str>) -> impl Iterator<Item = String> + use<> {
    let (ty, about) = match field.ty {
        // The bounds were given as `f32`, and print shortest as such.
        FieldType::Number { min, max } => ("number", Some(format!("{} to {}.", min as f32, max as f32))),
        FieldType::Angle {} => ("number", Some("Radians, -π to π.".to_owned())),
        FieldType::Integer { min, max } => ("number", Some(format!("A whole number, {min} to {max}."))),
        FieldType::Flag => ("boolean", None),
        FieldType::Entity => ("number | null", Some("Another entity's id.".to_owned())),
        FieldType::Text {} => ("string", None),
        FieldType::List {} => ("readonly number[]", None),
    };
    let notes: Vec<_> = about.as_deref().into_iter().chain(only).collect();
    let comment = (!notes.is_empty()).then(|| format!("/** {} */", notes.join(" ")));
    let optional = if only.is_some() { "?" } else { "" };
    comment.into_iter().chain([format!("{modifier}{}{optional}: {ty};", key(&field.name))])
}

/// The type of an option, as far as its value shows it.
fn shape(value: &Value) -> String {
    match value {
        Value::Null => "unknown".to_owned(),
        Value::Bool(_) => "boolean".to_owned(),
        Value::Number(_) => "number".to_owned(),
        Value::String(_) => "string".to_owned(),
        Value::Array(items) => match &Vec::from_iter(items.iter().map(shape).collect::<BTreeSet<_>>())[..] {
            [] => "readonly unknown[]".to_owned(),
            [one] if !one.contains(' ') => format!("readonly {one}[]"),
            several => format!("readonly ({})[]", several.join(" | ")),
        },
        Value::Object(members) if members.is_empty() => "Record<string, unknown>".to_owned(),
        Value::Object(members) => {
            let members =
                members.iter().map(|(name, value)| format!("readonly {}: {}", key(name), shape(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join("; "))
        }
    }
}

fn key(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_plain { name.to_owned() } else { Value::from(name).to_string() }
}

fn pascal_case(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("Kind{name}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tickwire_sim::{Field, Kind};

    use super::*;

    fn typescript(kinds: &[Kind]) -> String {
        entities(&serde_json::from_value::<Vec<_>>(json!(kinds)).unwrap()).join("\n")
    }

    #[test]
    fn fields_that_not_everyone_receives_are_optional() {
        let kind = Kind::new("supply_crate")
            .group([Field::flag("open"), Field::entity("held by"), Field::text("label", 8)])
            .group_for(Visibility::Team, [Field::list("items", 4, 0..=9)])
            .group_for(Visibility::Owner, [Field::number("fuse", 0.0..=0.3, 0.01)]);
        assert_eq!(
            typescript(&[kind]),
            r#"export interface SupplyCrate {
  readonly id: number;
  readonly kind: "supply_crate";
  readonly seat?: number;
  readonly open: boolean;
  /** Another entity's id. */
  readonly "held by": number | null;
  readonly label: string;
  /** Only its owner and its team receive it. */
  readonly items?: readonly number[];
  /** 0 to 0.3. Only its owner receives it. */
  readonly fuse?: number;
}
export type Entity = SupplyCrate;"#
        );
    }

    #[test]
    fn every_kind_gets_a_valid_name_of_its_own() {
        let kinds = ["entity", "big-rock", "big_rock", "8ball", "石"].map(Kind::new);
        assert!(typescript(&kinds).ends_with("= EntityKind | BigRock | BigRockKind | Kind8ball | Kind;"));
        assert_eq!(typescript(&[]), "export type Entity = never;");
    }

    #[test]
    fn options_are_typed_by_their_values() {
        assert_eq!(
            shape(&json!({"a": [[1]], "b": [1, "x"], "c": null, "d e": [true]})),
            "{ readonly a: readonly (readonly number[])[]; readonly b: readonly (number | string)[]; \
             readonly c: unknown; readonly \"d e\": readonly boolean[] }"
        );
    }
}
