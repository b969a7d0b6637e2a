//! Writes a state as postcard, and names the field that cannot be written.
//!
//! Postcard's own errors carry no text, and it leaves out a field with `skip_serializing_if` without a
//! word, so that the bytes later load as something else. So postcard writes the plain values, and this
//! writes what holds them.

use std::cell::Cell;
use std::fmt;

use postcard::ser_flavors::Flavor;
use serde::ser::{self, Serialize, Serializer};

use crate::as_json::CURE;
use crate::path::{self, Segment};

/// The name under which `Physics` serialises itself.
#[cfg(any(feature = "any-physics", not(target_family = "wasm")))]
pub(crate) const PHYSICS_STRUCT: &str = "PhysicsWorld";

/// What the bytes that are being written are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Loading,
    /// To find where two states differ.
    Comparison,
    Checksum,
    /// For a [`Sketch`](crate::sketch::Sketch). The bytes are not used.
    #[cfg(not(target_family = "wasm"))]
    Sketch,
}

thread_local!(static PURPOSE: Cell<Purpose> = const { Cell::new(Purpose::Loading) });

/// Runs `write` with [`purpose`] set. Serde has no way to pass that down to a `Serialize`.
pub(crate) fn with_purpose<T>(purpose: Purpose, write: impl FnOnce() -> T) -> T {
    struct Restore(Purpose);

    impl Drop for Restore {
        fn drop(&mut self) {
            PURPOSE.set(self.0);
        }
    }

    let _restore = Restore(PURPOSE.replace(purpose));
    write()
}

pub(crate) fn purpose() -> Purpose {
    PURPOSE.get()
}

pub(crate) fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, SaveError> {
    append(Vec::new(), value)
}

/// `bytes`, with a value after them.
pub(crate) fn append<T: Serialize + ?Sized>(bytes: Vec<u8>, value: &T) -> Result<Vec<u8>, SaveError> {
    let mut writer = StateWriter(postcard::Serializer { output: Output(bytes) });
    value.serialize(&mut writer)?;
    Ok(writer.0.output.0)
}

/// Postcard's own `AllocVec` can only start empty.
struct Output(Vec<u8>);

impl Flavor for Output {
    type Output = Vec<u8>;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

/// Boxed, so that the result of writing each value fits in a register.
#[derive(Debug)]
pub(crate) struct SaveError(Box<SaveFailure>);

#[derive(Debug)]
struct SaveFailure {
    why: String,
    /// From the value up to the root.
    trail: Vec<Segment>,
}

impl SaveError {
    #[cold]
    fn within(mut self, segment: Segment) -> Self {
        self.0.trail.push(segment);
        self
    }

    #[cold]
    fn within_variant(self, variant: Option<&'static str>) -> Self {
        match variant {
            Some(name) => self.within(Segment::Field(name)),
            None => self,
        }
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", path::to_string(self.0.trail.iter().rev()), self.0.why)
    }
}

impl std::error::Error for SaveError {}

impl ser::Error for SaveError {
    #[cold]
    fn custom<T: fmt::Display>(why: T) -> Self {
        Self(Box::new(SaveFailure { why: why.to_string(), trail: Vec::new() }))
    }
}

impl From<postcard::Error> for SaveError {
    fn from(error: postcard::Error) -> Self {
        ser::Error::custom(error)
    }
}

type SaveResult = Result<(), SaveError>;

struct StateWriter(postcard::Serializer<Output>);

/// A struct, tuple, sequence or map that is being written.
struct PartWriter<'a> {
    writer: &'a mut StateWriter,
    variant: Option<&'static str>,
    written: u64,
}

impl StateWriter {
    #[inline]
    fn open(&mut self) -> Result<PartWriter<'_>, SaveError> {
        Ok(PartWriter { writer: self, variant: None, written: 0 })
    }

    #[inline]
    fn open_variant(&mut self, index: u32, name: &'static str) -> Result<PartWriter<'_>, SaveError> {
        self.serialize_u32(index)?;
        Ok(PartWriter { writer: self, variant: Some(name), written: 0 })
    }

    fn open_counted(&mut self, len: Option<usize>) -> Result<PartWriter<'_>, SaveError> {
        let Some(len) = len else {
            return Err(ser::Error::custom(format!(
                "it does not say how many parts it has, as a struct with `flatten` does not; {CURE}"
            )));
        };
        self.serialize_u64(len as u64)?;
        self.open()
    }
}

impl PartWriter<'_> {
    #[inline]
    fn write<T: Serialize + ?Sized>(&mut self, segment: Segment, value: &T) -> SaveResult {
        value.serialize(&mut *self.writer).map_err(|error| error.within(segment).within_variant(self.variant))
    }

    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
        let index = self.written;
        self.written += 1;
        self.write(Segment::Index(index), value)
    }

    fn skip(&mut self, field: &'static str) -> SaveResult {
        if purpose() != Purpose::Loading {
            return Ok(());
        }
        let error: SaveError = ser::Error::custom(format!(
            "`skip_serializing_if` leaves it out, and a load could not tell; remove that attribute, \
             or take the struct around it and {CURE}"
        ));
        Err(error.within(Segment::Field(field)).within_variant(self.variant))
    }
}

macro_rules! forward_to_postcard {
    ($($method:ident($ty:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> SaveResult {
            Ok(self.0.$method(value)?)
        }
    )*};
}

impl<'a> Serializer for &'a mut StateWriter {
    type Ok = ();
    type Error = SaveError;
    type SerializeSeq = PartWriter<'a>;
    type SerializeTuple = PartWriter<'a>;
    type SerializeTupleStruct = PartWriter<'a>;
    type SerializeTupleVariant = PartWriter<'a>;
    type SerializeMap = PartWriter<'a>;
    type SerializeStruct = PartWriter<'a>;
    type SerializeStructVariant = PartWriter<'a>;

    forward_to_postcard! {
        serialize_bool(bool), serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_i128(i128), serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_u128(u128), serialize_f32(f32), serialize_f64(f64), serialize_char(char),
        serialize_str(&str), serialize_bytes(&[u8])
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_none(self) -> SaveResult {
        self.serialize_bool(false)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> SaveResult {
        self.serialize_bool(true)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> SaveResult {
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> SaveResult {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, index: u32, _: &'static str) -> SaveResult {
        self.serialize_u32(index)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> SaveResult {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> SaveResult {
        self.serialize_u32(index)?;
        self.open()?.write(Segment::Field(name), value)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<PartWriter<'a>, SaveError> {
        self.open_counted(len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<PartWriter<'a>, SaveError> {
        self.open_counted(len)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<PartWriter<'a>, SaveError> {
        self.open()
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<PartWriter<'a>, SaveError> {
        self.open()
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<PartWriter<'a>, SaveError> {
        self.open()
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<PartWriter<'a>, SaveError> {
        self.open_variant(index, name)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<PartWriter<'a>, SaveError> {
        self.open_variant(index, name)
    }
}

macro_rules! numbered_parts {
    ($($compound:ident { $($method:ident),* })*) => {$(
        impl ser::$compound for PartWriter<'_> {
            type Ok = ();
            type Error = SaveError;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> SaveResult {
                self.element(value)
            })*

            #[inline]
            fn end(self) -> SaveResult {
                Ok(())
            }
        }
    )*};
}

numbered_parts! {
    SerializeSeq { serialize_element }
    SerializeTuple { serialize_element }
    SerializeTupleStruct { serialize_field }
    SerializeTupleVariant { serialize_field }
    SerializeMap { serialize_key, serialize_value }
}

macro_rules! named_parts {
    ($($compound:ident)*) => {$(
        impl ser::$compound for PartWriter<'_> {
            type Ok = ();
            type Error = SaveError;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: &'static str, value: &T) -> SaveResult {
                self.write(Segment::Field(field), value)
            }

            fn skip_field(&mut self, field: &'static str) -> SaveResult {
                self.skip(field)
            }

            #[inline]
            fn end(self) -> SaveResult {
                Ok(())
            }
        }
    )*};
}

named_parts!(SerializeStruct SerializeStructVariant);

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::to_bytes;

    #[derive(serde::Serialize)]
    enum Tree {
        Leaf,
        Boxed(Option<Box<Tree>>),
        Pair(i128, char),
        Named { list: Vec<Tree>, map: BTreeMap<String, (f32, ())> },
    }

    #[test]
    fn every_container_is_written_as_postcard_writes_it() {
        let mut list = vec![Tree::Boxed(None), Tree::Boxed(Some(Box::new(Tree::Pair(-7, 'é'))))];
        list.resize_with(300, || Tree::Leaf);
        let tree = Tree::Named { list, map: [("a".to_owned(), (1.5, ()))].into() };
        assert_eq!(to_bytes(&tree).unwrap(), postcard::to_stdvec(&tree).unwrap());
    }
}
