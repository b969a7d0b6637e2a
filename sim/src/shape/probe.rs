//! A deserializer that leads a type's `Deserialize` to one place in its JSON, and notes what happens there.
//!
//! It stops with an error as soon as it has its answer, so the rest of the value never has to be made up.

use std::any::type_name;
use std::cell::OnceCell;
use std::marker::PhantomData;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error as _, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};
use serde_json::{Error, Value};

use super::Shape;
use crate::panic::{call_game, catch_panic};

/// One step from a value to a part of it.
#[derive(Clone)]
pub(super) enum Step {
    /// Into a `Some` or a newtype.
    Inner,
    /// To the item of an array that follows these.
    ItemAfter(Vec<Value>),
    /// To a map's key.
    Key,
    /// To the value under this key, in a map or a struct.
    ValueOf(Value),
    /// To this variant's payload.
    Variant(&'static str),
}

/// What a `Deserialize` impl asks its deserializer for.
pub(super) enum Request {
    /// A value without parts, or one whose parts cannot be seen.
    Leaf(Shape),
    /// A unit variant's payload.
    Nothing,
    Option,
    Newtype,
    Seq,
    Tuple(usize),
    Map,
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
}

pub(super) enum Answer {
    /// `visitor` is the name of the visitor's type.
    Asked {
        request: Request,
        visitor: &'static str,
    },
    Accepted,
    Refused,
}

/// Follows `path` into a `T`. Without a `sample` it tells what is asked for there, and with one whether that
/// is accepted there. `None` if the place was not reached.
pub(super) fn run<T: DeserializeOwned>(path: &[Step], sample: Option<&Value>) -> Option<Answer> {
    let answer = OnceCell::new();
    let probe = Probe { path, sample, answer: &answer };
    // A game may panic at a made-up value, which leaves no answer.
    catch_panic(|| call_game(|| probe.enter(PhantomData::<T>).is_ok())).ok()?;
    answer.into_inner()
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    /// The steps that are still to go.
    path: &'a [Step],
    sample: Option<&'a Value>,
    answer: &'a OnceCell<Answer>,
}

impl<'a> Probe<'a> {
    /// The next step, and the probe that has taken it.
    fn step(self) -> Option<(&'a Step, Self)> {
        let (step, path) = self.path.split_first()?;
        Some((step, Self { path, ..self }))
    }

    /// The sample, if this is its place.
    fn sample_here(self) -> Option<Value> {
        if self.path.is_empty() { self.sample.cloned() } else { None }
    }

    fn enter<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        match self.sample_here() {
            Some(sample) => self.note_outcome(seed.deserialize(sample)),
            None => seed.deserialize(self),
        }
    }

    fn note_outcome<T>(self, outcome: Result<T, Error>) -> Result<T, Error> {
        self.stop(if outcome.is_ok() { Answer::Accepted } else { Answer::Refused })
    }

    fn note_request<'de, V: Visitor<'de>>(self, request: Request, _: V) -> Result<V::Value, Error> {
        self.stop(Answer::Asked { request, visitor: type_name::<V>() })
    }

    fn stop<T>(self, answer: Answer) -> Result<T, Error> {
        if self.path.is_empty() {
            self.answer.get_or_init(|| answer);
        }
        Err(stopped())
    }

    fn array<'de, V: Visitor<'de>>(self, request: Request, visitor: V) -> Result<V::Value, Error> {
        match self.step() {
            Some((Step::ItemAfter(before), probe)) => visitor.visit_seq(Items { before, probe }),
            _ => self.note_request(request, visitor),
        }
    }

    fn object<'de, V: Visitor<'de>>(self, request: Request, visitor: V) -> Result<V::Value, Error> {
        match self.step() {
            Some((Step::Key, probe)) => visitor.visit_map(Entry { key: None, probe }),
            Some((Step::ValueOf(key), probe)) => visitor.visit_map(Entry { key: Some(key), probe }),
            _ => self.note_request(request, visitor),
        }
    }
}

fn stopped() -> Error {
    Error::custom("the probe has stopped")
}

/// Untagged and internally tagged enums do this, and so does `serde_json::Value`.
const ANY: Shape = Shape::Unknown("it reads any JSON first, as untagged and internally tagged enums do");

macro_rules! leaves {
    ($shape:expr => $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note_request(Request::Leaf($shape), visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    leaves!(ANY => deserialize_any deserialize_ignored_any);
    leaves!(Shape::Unknown("it reads bytes") => deserialize_bytes deserialize_byte_buf);
    leaves!(Shape::Null => deserialize_unit);
    leaves!(Shape::Bool => deserialize_bool);
    leaves!(Shape::Number => deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    leaves!(Shape::Number => deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    leaves!(Shape::Number => deserialize_f32 deserialize_f64);
    leaves!(Shape::Text => deserialize_char deserialize_str deserialize_string deserialize_identifier);

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Some((Step::Inner, probe)) = self.step() else {
            return self.note_request(Request::Option, visitor);
        };
        match probe.sample_here() {
            Some(sample) => probe.note_outcome(visitor.visit_some(sample)),
            None => visitor.visit_some(probe),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        let Some((Step::Inner, probe)) = self.step() else {
            return self.note_request(Request::Newtype, visitor);
        };
        match probe.sample_here() {
            Some(sample) => probe.note_outcome(visitor.visit_newtype_struct(sample)),
            None => visitor.visit_newtype_struct(probe),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.array(Request::Seq, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.array(Request::Tuple(len), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.array(Request::Tuple(len), visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.object(Request::Map, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.object(Request::Struct(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.step() {
            Some((&Step::Variant(name), probe)) => visitor.visit_enum(Variant { name, probe }),
            _ => self.note_request(Request::Enum(variants), visitor),
        }
    }
}

/// An array of some given items, and then the probe.
struct Items<'a> {
    before: &'a [Value],
    probe: Probe<'a>,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        match self.before.split_off_first() {
            Some(item) => seed.deserialize(item.clone()).map(Some),
            None => self.probe.enter(seed).map(Some),
        }
    }
}

/// An object's first entry. The probe is its value, or its key if none is given.
struct Entry<'a> {
    key: Option<&'a Value>,
    probe: Probe<'a>,
}

impl<'de> MapAccess<'de> for Entry<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        match self.key {
            Some(key) => seed.deserialize(key.clone()).map(Some),
            None => self.probe.enter(seed).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.probe.enter(seed)
    }
}

/// A variant whose payload is the probe.
struct Variant<'a> {
    name: &'static str,
    probe: Probe<'a>,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Error> {
        Ok((seed.deserialize(Value::from(self.name))?, self.probe))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.stop(Answer::Asked { request: Request::Nothing, visitor: "" })
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        self.enter(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        match self.sample_here() {
            Some(sample) => self.note_outcome(sample.deserialize_tuple(len, visitor)),
            None => self.array(Request::Tuple(len), visitor),
        }
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.sample_here() {
            Some(sample) => self.note_outcome(sample.deserialize_map(visitor)),
            None => self.object(Request::Struct(fields), visitor),
        }
    }
}
