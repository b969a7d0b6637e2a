//! Classes for the JSON of commands, events and views. An enum is an abstract class, with a subclass for each variant.

use tickwire_sim::{Shape, ShapeVariant};

use super::names::{Names, literal, parameter};
use super::source::Source;
use crate::types::game::pascal_case;

const JSON: &str = "Tickwire.JsonValue";
const COLLECTIONS: &str = "System.Collections.Generic";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Its classes have `ToJson`.
    Sent,
    /// Its classes have `FromJson`.
    Received,
}

/// A C# type, and an expression that converts a value to or from JSON.
struct Conversion {
    type_name: String,
    expression: String,
}

/// One property of a class.
struct Property {
    name: String,
    /// Its key, in an object.
    key: String,
    is_optional: bool,
    conversion: Conversion,
}

/// An enum's variant, as its class needs it.
struct Case<'a> {
    base: &'a str,
    variant: &'a ShapeVariant,
}

pub struct Messages<'a> {
    source: &'a mut Source,
    types: &'a mut Names,
    direction: Direction,
    /// Counts the variables of lambdas and patterns, so that each has its own name.
    variables: usize,
}

impl<'a> Messages<'a> {
    pub fn new(source: &'a mut Source, types: &'a mut Names, direction: Direction) -> Self {
        Self { source, types, direction, variables: 0 }
    }

    /// Writes the class `name`, and those that it needs. It writes none for a shape without values.
    pub fn root(&mut self, name: &str, shape: &Shape) {
        if *shape != Shape::Enum(Vec::new()) {
            self.class(name, shape);
        }
    }

    fn class(&mut self, name: &str, shape: &Shape) {
        match shape {
            Shape::Enum(variants) => self.enumeration(name, variants),
            _ => self.record(name, shape, None),
        }
    }

    fn enumeration(&mut self, base: &str, variants: &[ShapeVariant]) {
        let stem = base.strip_prefix("Game").unwrap_or(base);
        let classes: Vec<_> =
            variants.iter().map(|variant| self.types.take(&format!("{} {stem}", variant.name))).collect();
        if self.direction == Direction::Sent {
            self.source.open(format!("public abstract class {base} : Tickwire.ICommand"));
            self.source.line(format!("public abstract {JSON} ToJson();"));
        } else {
            self.source.open(format!("public abstract class {base}"));
            self.source.open(format!("public static {base} FromJson({JSON} json)"));
            self.source.open("switch (json.VariantName)");
            for (variant, class) in variants.iter().zip(&classes) {
                let key = literal(&variant.name);
                let payload =
                    if variant.payload.is_some() { format!("json[{key}]") } else { "json".to_owned() };
                self.source.line(format!("case {key}: return {class}.FromPayload({payload});"));
            }
            self.source.line(format!("default: throw json.Mismatch(\"a {base}\");"));
            self.source.close();
            self.source.close();
        }
        self.source.close();
        for (variant, class) in variants.iter().zip(&classes) {
            self.record(
                class,
                variant.payload.as_ref().unwrap_or(&Shape::Null),
                Some(Case { base, variant }),
            );
        }
    }

    fn record(&mut self, name: &str, shape: &Shape, case: Option<Case<'_>>) {
        let properties = self.properties(name, shape);
        let base = match (&case, self.direction) {
            (Some(case), _) => format!(" : {}", case.base),
            (None, Direction::Sent) => " : Tickwire.ICommand".to_owned(),
            (None, Direction::Received) => String::new(),
        };
        self.source.open(format!("public sealed class {name}{base}"));
        for Property { name, conversion, .. } in &properties {
            self.source.line(format!("public {} {name} {{ get; }}", conversion.type_name));
        }
        self.constructor(name, &properties);
        self.source.gap();
        match self.direction {
            Direction::Sent => self.writer(shape, &properties, case),
            Direction::Received => self.reader(name, &properties, case.is_some()),
        }
        self.source.close();
    }

    /// An object's members, a tuple's items, or else the value itself. The classes that they need are written.
    fn properties(&mut self, class: &str, shape: &Shape) -> Vec<Property> {
        let mut names = Names::for_members(&[class, "FromPayload"]);
        let mut property = |key: &str, shape: &Shape, is_optional: bool, json: String| {
            let name = names.take(key);
            let value = if self.direction == Direction::Sent { &name } else { &json };
            let shape = if is_optional { &Shape::Nullable(Box::new(shape.clone())) } else { shape };
            let conversion = self.convert(shape, &format!("{class}{}", pascal_case(key, "")), value);
            Property { name, key: literal(key), is_optional, conversion }
        };
        match shape {
            Shape::Null => Vec::new(),
            Shape::Object(members) => members
                .iter()
                .map(|member| {
                    let json = format!("json[{}]", literal(&member.name));
                    property(&member.name, &member.shape, member.is_optional, json)
                })
                .collect(),
            Shape::Tuple(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| {
                    property(&format!("Item{}", index + 1), item, false, format!("json[{index}]"))
                })
                .collect(),
            _ => vec![property("Value", shape, false, "json".to_owned())],
        }
    }

    fn constructor(&mut self, class: &str, properties: &[Property]) {
        if properties.is_empty() {
            return;
        }
        let mut ordered = Vec::from_iter(properties);
        ordered.sort_by_key(|property| property.is_optional);
        let parameters = ordered.iter().map(|Property { name, conversion, is_optional, .. }| {
            let default = if *is_optional { " = null" } else { "" };
            format!("{} {}{default}", conversion.type_name, parameter(name))
        });
        self.source.open(format!("public {class}({})", Vec::from_iter(parameters).join(", ")));
        for Property { name, .. } in properties {
            self.source.line(format!("{name} = {};", parameter(name)));
        }
        self.source.close();
    }

    fn reader(&mut self, class: &str, properties: &[Property], is_variant: bool) {
        let (access, method) = if is_variant { ("internal", "FromPayload") } else { ("public", "FromJson") };
        let end = if properties.is_empty() { ");" } else { "" };
        self.source.line(format!("{access} static {class} {method}({JSON} json) => new {class}({end}"));
        for (index, Property { name, conversion, .. }) in properties.iter().enumerate() {
            let end = if index + 1 < properties.len() { "," } else { ");" };
            self.source.line(format!("    {}: {}{end}", parameter(name), conversion.expression));
        }
    }

    fn writer(&mut self, shape: &Shape, properties: &[Property], case: Option<Case<'_>>) {
        let member = |Property { name, key, is_optional, conversion }: &Property| match is_optional {
            true => format!("({key}, {name} is null ? null : {})", conversion.expression),
            false => format!("({key}, {})", conversion.expression),
        };
        let items = Vec::from_iter(properties.iter().map(|property| property.conversion.expression.as_str()));
        let payload = match shape {
            Shape::Null => format!("{JSON}.Null"),
            Shape::Object(_) => {
                format!("{JSON}.ObjectOf({})", Vec::from_iter(properties.iter().map(member)).join(", "))
            }
            Shape::Tuple(_) => format!("{JSON}.ArrayOf({})", items.join(", ")),
            _ => items.concat(),
        };
        let modifier = if case.is_some() { "override " } else { "" };
        let json = match case.map(|case| case.variant) {
            None => payload,
            Some(ShapeVariant { name, payload: None, .. }) => format!("{JSON}.Of({})", literal(name)),
            Some(ShapeVariant { name, .. }) => format!("{JSON}.ObjectOf(({}, {payload}))", literal(name)),
        };
        self.source.line(format!("public {modifier}{JSON} ToJson() =>"));
        self.source.line(format!("    {json};"));
    }

    /// `value` is an expression for what is to be converted. A class that the shape needs is called `name`, if that is free.
    fn convert(&mut self, shape: &Shape, name: &str, value: &str) -> Conversion {
        let either = |direction, type_name: &str, sent: String, received: String| Conversion {
            type_name: type_name.to_owned(),
            expression: if direction == Direction::Sent { sent } else { received },
        };
        let direction = self.direction;
        let plain = |type_name, method| {
            either(direction, type_name, format!("{JSON}.Of({value})"), format!("{value}.{method}()"))
        };
        match shape {
            Shape::Bool => plain("bool", "AsBool"),
            Shape::Number => plain("double", "AsNumber"),
            Shape::Text => plain("string", "AsText"),
            Shape::Nullable(inner) if matches!(**inner, Shape::Nullable(_)) => {
                self.convert(inner, name, value)
            }
            Shape::Nullable(inner) => {
                let some = self.variable("some");
                let inner =
                    self.convert(inner, name, if direction == Direction::Sent { &some } else { value });
                let Conversion { type_name, expression } = inner;
                let sent = format!("({value} is {{ }} {some} ? {expression} : {JSON}.Null)");
                let received = format!("({value}.IsNull ? default({type_name}?) : {expression})");
                either(direction, &format!("{type_name}?"), sent, received)
            }
            Shape::List(item) => {
                let each = self.variable("item");
                let Conversion { type_name, expression } = self.convert(item, &format!("{name}Item"), &each);
                let sent = format!("{JSON}.FromList({value}, {each} => {expression})");
                let received = format!("{value}.ToList<{type_name}>({each} => {expression})");
                either(direction, &format!("{COLLECTIONS}.IReadOnlyList<{type_name}>"), sent, received)
            }
            Shape::Map(item) => {
                let each = self.variable("item");
                let Conversion { type_name, expression } = self.convert(item, &format!("{name}Item"), &each);
                let sent = format!("{JSON}.FromMap({value}, {each} => {expression})");
                let received = format!("{value}.ToMap<{type_name}>({each} => {expression})");
                either(
                    direction,
                    &format!("{COLLECTIONS}.IReadOnlyDictionary<string, {type_name}>"),
                    sent,
                    received,
                )
            }
            Shape::Tuple(_) | Shape::Object(_) | Shape::Enum(_) => {
                let class = self.types.take(name);
                self.class(&class, shape);
                either(direction, &class, format!("{value}.ToJson()"), format!("{class}.FromJson({value})"))
            }
            _ => either(direction, JSON, value.to_owned(), value.to_owned()),
        }
    }

    fn variable(&mut self, stem: &str) -> String {
        self.variables += 1;
        format!("{stem}{}", self.variables)
    }
}
