//! A game's schema, options, commands, events and views as TypeScript.

#[cfg(test)]
mod json_tests;
mod shapes;

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;
use tickwire_sim::{Field, FieldType, InputSchema, Kind, Rules, Shape, Visibility};

use super::game::{event_shape, notes, pascal_case, view_shape};

/// The names that the output uses for itself, which no kind's interface may take.
const RESERVED: [&str; 5] = ["Entity", "Input", "Options", "Record", "Types"];

pub fn module(rules: &Rules) -> Result<String> {
    let schema = rules.schema();
    let config: Value = serde_json::from_str(rules.config_json())?;
    let game = Value::from(rules.game().name());
    let mut parts =
        vec![format!("// The types of the game {game}, as `tickwire types` writes them. Do not edit.")];
    parts.extend(entities(schema.kinds()));
    parts.push(input(schema.input()));
    parts.push(options(&config));
    parts.extend(messages(rules, &kind_names(schema.kinds()))?);
    Ok(parts.join("\n\n"))
}

/// The types of commands, events and views, under names that are not `taken`, and then `Types`.
fn messages(rules: &Rules, taken: &[String]) -> Result<Vec<String>> {
    let [command, event, view] = ["Command", "Event", "View"].map(|name| {
        let mut name = name.to_owned();
        while taken.contains(&name) {
            name.insert_str(0, "Game");
        }
        name
    });
    let all = format!(
        "\
/** The game as the package's `GameTypes`. The parameters take types of your own, such as for an `unknown`. */
export interface Types<C = {command}, E = {event}, V = {view}> {{
  entity: Entity;
  input: Input;
  options: Options;
  command: C;
  event: E;
  view: V;
}}"
    );
    Ok(vec![
        shapes::alias(&command, &commands(rules)),
        shapes::alias(&event, &shapes::alternatives(&event_shape(rules))),
        shapes::alias(&view, &shapes::alternatives(&view_shape(rules)?)),
        all,
    ])
}

fn commands(rules: &Rules) -> Vec<String> {
    let shape = rules.game().command_shape();
    let mut alternatives = shapes::alternatives(&shape);
    // The package sends `undefined` as `null`.
    if matches!(shape, Shape::Null | Shape::Nullable(_)) {
        alternatives.push("undefined".to_owned());
    }
    alternatives
}

fn kind_names<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Vec<String> {
    let mut names = Vec::new();
    for kind in kinds {
        let mut name = pascal_case(kind.name(), "Kind");
        while RESERVED.contains(&name.as_str()) || names.contains(&name) {
            name.push_str("Kind");
        }
        names.push(name);
    }
    names
}

/// An interface for each kind, and then their union.
fn entities<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> Vec<String> {
    let kinds = Vec::from_iter(kinds);
    let names = kind_names(kinds.iter().copied());
    let mut parts: Vec<_> = names.iter().zip(kinds).map(|(name, kind)| entity(name, kind)).collect();
    let union = if names.is_empty() { "never".to_owned() } else { names.join(" | ") };
    parts.push(format!("export type Entity = {union};"));
    parts
}

fn entity(name: &str, kind: &Kind) -> String {
    let mut lines = vec![
        "readonly id: number;".to_owned(),
        format!("readonly kind: {};", Value::from(kind.name())),
        "readonly seat?: number;".to_owned(),
    ];
    for group in kind.groups() {
        for field in group.fields {
            push_member(&mut lines, "readonly ", field, group.visibility);
        }
    }
    interface(name, &lines)
}

fn input(schema: &InputSchema) -> String {
    let mut lines = Vec::new();
    for field in schema.fields() {
        push_member(&mut lines, "", field, Visibility::Everyone);
    }
    interface("Input", &lines)
}

fn options(config: &Value) -> String {
    let mut lines = Vec::new();
    if let Some(options) = config.as_object() {
        for (name, value) in options {
            lines.push(format!("readonly {}: {};", key(name), shape(value)));
        }
    }
    interface("Options", &lines)
}

fn interface(name: &str, lines: &[String]) -> String {
    // An empty interface would accept any value.
    if lines.is_empty() {
        return format!("export type {name} = Record<string, never>;");
    }
    format!("export interface {name} {{\n  {}\n}}", lines.join("\n  "))
}

/// Adds a field's line, after a comment if there is anything to say.
fn push_member(lines: &mut Vec<String>, modifier: &str, field: &Field, visibility: Visibility) {
    if let Some(notes) = notes(field, visibility) {
        lines.push(format!("/** {notes} */"));
    }
    let optional = if visibility == Visibility::Everyone { "" } else { "?" };
    lines.push(format!("{modifier}{}{optional}: {};", key(field.name()), type_of(field.field_type())));
}

fn type_of(field_type: &FieldType) -> &'static str {
    match field_type {
        FieldType::Number { .. } | FieldType::Angle { .. } | FieldType::Integer { .. } => "number",
        FieldType::Flag => "boolean",
        FieldType::Entity => "number | null",
        FieldType::Text { .. } => "string",
        FieldType::List { .. } => "readonly number[]",
        FieldType::Vector { .. } => "readonly [x: number, y: number, z: number]",
        FieldType::Rotation { .. } => "readonly [x: number, y: number, z: number, w: number]",
        _ => "unknown",
    }
}

/// The type of an option, as far as its value shows it.
fn shape(value: &Value) -> String {
    match value {
        Value::Null => "unknown".to_owned(),
        Value::Bool(_) => "boolean".to_owned(),
        Value::Number(_) => "number".to_owned(),
        Value::String(_) => "string".to_owned(),
        Value::Array(items) => array_shape(items),
        Value::Object(members) if members.is_empty() => "Record<string, unknown>".to_owned(),
        Value::Object(members) => {
            let members =
                members.iter().map(|(name, value)| format!("readonly {}: {}", key(name), shape(value)));
            format!("{{ {} }}", members.collect::<Vec<_>>().join("; "))
        }
    }
}

fn array_shape(items: &[Value]) -> String {
    let distinct: BTreeSet<_> = items.iter().map(shape).collect();
    let shapes = Vec::from_iter(distinct);
    match &shapes[..] {
        [] => "readonly unknown[]".to_owned(),
        [one] if !one.contains(' ') => format!("readonly {one}[]"),
        several => format!("readonly ({})[]", several.join(" | ")),
    }
}

/// A member's name, quoted unless it is an identifier.
fn key(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_plain { name.to_owned() } else { Value::from(name).to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn typescript(kinds: &[Kind]) -> String {
        entities(kinds).join("\n")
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
