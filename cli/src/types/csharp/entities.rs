//! A struct for each kind of entity, and one for the input.

use tickwire_sim::{Field, FieldType, InputSchema, Kind, Value, Visibility};

use super::names::{Names, literal};
use super::source::Source;
use crate::types::game::notes;

/// A field's C# type, and the expression that reads it as field `index` of `fields`.
fn reading(field: &Field, index: usize) -> (&'static str, String) {
    let (type_name, method) = match *field.field_type() {
        FieldType::Integer { min, max } if i32::try_from(min).is_ok() && i32::try_from(max).is_ok() => {
            return ("int", format!("(int)fields.Integer({index})"));
        }
        FieldType::Integer { .. } => ("long", "Integer"),
        FieldType::Flag => ("bool", "Flag"),
        FieldType::Entity => ("uint?", "EntityId"),
        FieldType::Text { .. } => ("string", "Text"),
        FieldType::List { .. } => ("System.ReadOnlyMemory<int>", "List"),
        FieldType::Vector { .. } => ("System.Numerics.Vector3", "Vector"),
        FieldType::Rotation { .. } => ("System.Numerics.Quaternion", "Rotation"),
        _ => ("float", "Number"),
    };
    (type_name, format!("fields.{method}({index})"))
}

pub fn entity(source: &mut Source, name: &str, kind: &Kind) {
    let view = format!("Tickwire.IEntityView<{name}>");
    let mut members = Names::for_members(&[name, "Entity"]);
    let mut assignments = Vec::new();
    source.open(format!("public readonly struct {name} : {view}"));
    source.line("private static readonly Tickwire.Kind kind = new Tickwire.Kind(");
    let mut layout = vec![literal(kind.name())];
    for field in kind.fields() {
        layout.push(format!("({}, \"{}\")", literal(field.name()), field.field_type().name()));
    }
    for (index, part) in layout.iter().enumerate() {
        source.line(format!("    {part}{}", if index + 1 < layout.len() { "," } else { ");" }));
    }
    source.gap();
    source.summary("Its id, its owner and its pose.");
    source.line("public readonly Tickwire.Entity Entity;");
    let fields =
        kind.groups().flat_map(|group| group.fields.iter().map(move |field| (field, group.visibility)));
    for (index, (field, visibility)) in fields.enumerate() {
        let member = members.take(field.name());
        let (type_name, read) = reading(field, index);
        if let Some(notes) = notes(field, visibility) {
            source.summary(&notes);
        }
        if visibility == Visibility::Everyone {
            source.line(format!("public readonly {type_name} {member};"));
            assignments.push(format!("{member} = {read};"));
        } else {
            let nullable = format!("{}?", type_name.trim_end_matches('?'));
            source.line(format!("public readonly {nullable} {member};"));
            assignments.push(format!("{member} = fields.IsHidden({index}) ? default({nullable}) : {read};"));
        }
    }

    source.open(format!("private {name}(in Tickwire.Entity entity, in Tickwire.Fields fields)"));
    source.line("Entity = entity;");
    for assignment in assignments {
        source.line(assignment);
    }
    source.close();
    source.gap();
    source.line(format!("Tickwire.Kind {view}.Kind => kind;"));
    source.gap();
    source.line(format!("{name} {view}.Read(in Tickwire.Entity entity, in Tickwire.Fields fields) =>"));
    source.line(format!("    new {name}(entity, fields);"));
    source.close();
}

/// Its `default` is a player who touches nothing.
pub fn controls(source: &mut Source, schema: &InputSchema) {
    if schema.is_empty() {
        return;
    }
    let mut members = Names::for_members(&["Controls"]);
    let mut writes = Vec::new();
    source.open("public struct Controls : Tickwire.IControls");
    for (index, field) in schema.fields().iter().enumerate() {
        let member = members.take(field.name());
        let (type_name, _) = reading(field, index);
        let untouched = untouched(&schema.get(schema.neutral(), index));
        if untouched.is_some() {
            source.line(format!("private {type_name}? set{member};"));
        }
        if let Some(notes) = notes(field, Visibility::Everyone) {
            source.summary(&notes);
        }
        let accessors = match untouched {
            Some(untouched) => format!("get => set{member} ?? {untouched}; set => set{member} = value;"),
            None => "get; set;".to_owned(),
        };
        source.line(format!("public {type_name} {member} {{ {accessors} }}"));
        writes.push(format!("input.Set({}, {member});", literal(field.name())));
    }
    source.open("void Tickwire.IControls.Write(Tickwire.InputWriter input)");
    for write in writes {
        source.line(write);
    }
    source.close();
    source.close();
}

/// The literal of a field's value while nothing is touched, unless that is C#'s own default.
fn untouched(value: &Value) -> Option<String> {
    match *value {
        Value::Number(number) if number != 0.0 => Some(format!("{number}f")),
        Value::Integer(integer) if integer != 0 => Some(integer.to_string()),
        Value::Flag(true) => Some("true".to_owned()),
        _ => None,
    }
}
