//! Learns the shape that a type reads, by probing each of its places in turn.

use serde_json::{Map, Value, json};

use super::probe::{Answer, Request, Step};
use super::{Shape, ShapeMember, ShapeVariant};

const HAND_WRITTEN: &str = "it has `flatten`, or a `Deserialize` of its own";
const RECURSIVE: &str = "it contains itself";
const NO_SAMPLE: &str = "it refused every made-up value, as it does if a field has an `alias`";

/// `probe::run` for one type.
type Run = fn(&[Step], Option<&Value>) -> Option<Answer>;

/// A shape, and accepted values that between them have each variant, and each part both empty and filled.
pub(super) struct Traced {
    pub shape: Shape,
    pub samples: Vec<Value>,
}

pub(super) fn trace(run: Run) -> Traced {
    Tracer { run, path: Vec::new(), visitors: Vec::new() }.here()
}

struct Tracer {
    run: Run,
    path: Vec<Step>,
    /// The visitors of the values around this one. To meet one again is to have found a recursive type.
    visitors: Vec<&'static str>,
}

impl Tracer {
    fn at(&mut self, step: Step) -> Traced {
        self.path.push(step);
        let traced = self.here();
        self.path.pop();
        traced
    }

    fn accepts(&self, sample: &Value) -> bool {
        matches!((self.run)(&self.path, Some(sample)), Some(Answer::Accepted))
    }

    fn here(&mut self) -> Traced {
        let mut traced = match (self.run)(&self.path, None) {
            Some(Answer::Asked { visitor, .. }) if self.visitors.contains(&visitor) => unknown(RECURSIVE),
            Some(Answer::Asked { request, visitor }) => {
                self.visitors.push(visitor);
                let traced = self.follow(request, visitor);
                self.visitors.pop();
                traced
            }
            _ => unknown(HAND_WRITTEN),
        };
        traced.samples.retain(|sample| self.accepts(sample));
        traced
    }

    fn follow(&mut self, request: Request, visitor: &str) -> Traced {
        // Only serde's own collections are known to treat all their items alike.
        let is_collection = visitor.starts_with("serde::") || visitor.starts_with("serde_core::");
        match request {
            Request::Leaf(shape) => leaf(shape),
            Request::Newtype => self.at(Step::Inner),
            Request::Option => self.option(),
            Request::Seq if is_collection => self.list(),
            Request::Map if is_collection => self.map(),
            Request::Seq | Request::Map | Request::Nothing => unknown(HAND_WRITTEN),
            Request::Tuple(len) => self.tuple(len),
            Request::Struct(fields) => self.object(fields),
            Request::Enum(variants) => self.variants(variants),
        }
    }

    fn option(&mut self) -> Traced {
        let inner = self.at(Step::Inner);
        let mut samples = vec![Value::Null];
        samples.extend(inner.samples);
        Traced { shape: Shape::Nullable(Box::new(inner.shape)), samples }
    }

    fn list(&mut self) -> Traced {
        let item = self.at(Step::ItemAfter(Vec::new()));
        let mut samples = vec![json!([])];
        samples.extend(item.samples.iter().map(|sample| json!([sample])));
        Traced { shape: Shape::List(Box::new(item.shape)), samples }
    }

    fn map(&mut self) -> Traced {
        let Some(key) = self.at(Step::Key).samples.pop() else { return unknown(NO_SAMPLE) };
        let name = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        let value = self.at(Step::ValueOf(key));
        let mut samples = vec![json!({})];
        samples.extend(value.samples.iter().map(|sample| json!({ &name: sample })));
        Traced { shape: Shape::Map(Box::new(value.shape)), samples }
    }

    fn tuple(&mut self, len: usize) -> Traced {
        let mut items = Vec::new();
        let mut before = Vec::new();
        for _ in 0..len {
            let item = self.at(Step::ItemAfter(before.clone()));
            let Some(sample) = item.samples.first() else { return unknown(NO_SAMPLE) };
            before.push(sample.clone());
            items.push(item);
        }
        let samples = combinations(&items).into_iter().map(Value::Array).collect();
        Traced { shape: Shape::Tuple(items.into_iter().map(|item| item.shape).collect()), samples }
    }

    fn object(&mut self, names: &[&str]) -> Traced {
        let fields: Vec<_> = names.iter().map(|&name| self.at(Step::ValueOf(name.into()))).collect();
        let mut whole: Vec<Map<String, Value>> = Vec::new();
        for values in combinations(&fields) {
            whole.push(names.iter().map(|&name| name.to_owned()).zip(values).collect());
        }
        let mut samples: Vec<_> = whole.iter().cloned().map(Value::Object).collect();
        if !samples.iter().any(|sample| self.accepts(sample)) {
            return unknown(NO_SAMPLE);
        }
        let mut members = Vec::new();
        for (&name, field) in names.iter().zip(fields) {
            let shorter =
                whole.iter().map(|object| without(object, name)).find(|sample| self.accepts(sample));
            members.push(ShapeMember {
                name: name.into(),
                is_optional: shorter.is_some(),
                shape: field.shape,
            });
            // It gives the field its default, which is the value that `skip_serializing_if` leaves out.
            samples.extend(shorter);
        }
        Traced { shape: Shape::Object(members), samples }
    }

    fn variants(&mut self, names: &[&'static str]) -> Traced {
        let mut variants = Vec::new();
        let mut samples = Vec::new();
        for &name in names {
            let payload = if self.is_unit_variant(name) {
                samples.push(name.into());
                None
            } else {
                let payload = self.at(Step::Variant(name));
                samples.extend(payload.samples.iter().map(|sample| json!({ name: sample })));
                Some(payload.shape)
            };
            variants.push(ShapeVariant { name: name.into(), payload });
        }
        Traced { shape: Shape::Enum(variants), samples }
    }

    fn is_unit_variant(&self, name: &'static str) -> bool {
        let mut path = self.path.clone();
        path.push(Step::Variant(name));
        matches!((self.run)(&path, None), Some(Answer::Asked { request: Request::Nothing, .. }))
    }
}

fn unknown(why: &'static str) -> Traced {
    leaf(Shape::Unknown(why))
}

fn leaf(shape: Shape) -> Traced {
    let samples = match shape {
        Shape::Null => vec![Value::Null],
        Shape::Bool => vec![json!(false), json!(true)],
        Shape::Number => vec![json!(0), json!(1), json!(-1)],
        Shape::Text => vec![json!(""), json!("a"), json!("1")],
        _ => vec![Value::Null, json!(false), json!(0), json!(""), json!([]), json!({})],
    };
    Traced { shape, samples }
}

/// The first sample of every part, and then that with one part changed, for each other sample of each part.
/// There are none if some part has no sample.
fn combinations(parts: &[Traced]) -> Vec<Vec<Value>> {
    let firsts: Option<Vec<_>> = parts.iter().map(|part| part.samples.first().cloned()).collect();
    let Some(firsts) = firsts else { return Vec::new() };
    let mut all = vec![firsts.clone()];
    for (index, part) in parts.iter().enumerate() {
        for sample in &part.samples[1..] {
            let mut changed = firsts.clone();
            changed[index] = sample.clone();
            all.push(changed);
        }
    }
    all
}

fn without(object: &Map<String, Value>, name: &str) -> Value {
    let mut object = object.clone();
    object.remove(name);
    Value::Object(object)
}
