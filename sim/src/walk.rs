//! Walks through a state's values, to name those that differ from another state's, or that are hazards.
//!
//! One state is walked through serde while the other's postcard bytes are read in step with it. The
//! other is never built, so bytes from a client cannot allocate or run any of the game's code.

use std::fmt;

use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, Serializer};
use tickwire_proto::EntityId;

use crate::difference::{Difference, Leaf};
use crate::path::{self, Segment};
use crate::save::PHYSICS_STRUCT;

/// After one real difference nearly everything differs, and the first few say enough.
const MAX_FINDINGS: usize = 32;
/// How the path to the x of a rigid body's position ends.
const BODY_X: [Segment; 3] = [Segment::Field("position"), Segment::Field("translation"), Segment::Index(0)];

/// What a walk looks for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WalkGoal {
    /// The values that differ from the other side's.
    Differences,
    /// The x of each rigid body's position.
    BodyPositions,
    /// Each `f32`.
    Floats,
    NaNs,
    /// Each `HashMap` and `HashSet` with more than one element.
    HashOrder,
    /// Each value, with its type.
    Layout,
}

impl WalkGoal {
    /// Whether it is about the game's own data. It then needs no other side, and skips Rapier's data.
    fn is_one_sided(self) -> bool {
        matches!(self, Self::NaNs | Self::HashOrder | Self::Layout)
    }
}

pub(crate) struct Finding {
    pub difference: Difference,
    /// Where the value begins in the other side's bytes.
    pub offset: usize,
}

/// What a value means for the bytes after it.
#[derive(Clone, Copy)]
enum Role {
    Data,
    /// A length or a tag, with its label in a report. It decides what follows, so a difference in it ends
    /// the comparison.
    Shape(&'static str),
}

/// A struct, tuple, sequence or map that is being walked.
struct Scope {
    /// The findings from this one on lie inside it.
    first_finding: usize,
    /// The length of the path to it.
    path_len: usize,
    /// The entity that it has turned out to stand for.
    entity: Option<EntityId>,
    next_index: u64,
    /// Its parts are not walked.
    skipped: bool,
}

struct Walker<'a> {
    goal: WalkGoal,
    /// The length of all the other side's bytes.
    other_len: usize,
    /// The other side's unread bytes; `None` once the two shapes have parted.
    other: Option<&'a [u8]>,
    path: Vec<Segment>,
    scopes: Vec<Scope>,
    findings: Vec<Finding>,
    /// The next `u32` is the inside of an `EntityId`.
    in_entity_id: bool,
}

pub(crate) fn walk(value: &impl Serialize, other: &[u8], goal: WalkGoal) -> Vec<Finding> {
    let mut walker = Walker {
        goal,
        other_len: other.len(),
        other: if goal.is_one_sided() { None } else { Some(other) },
        path: Vec::new(),
        scopes: Vec::new(),
        findings: Vec::new(),
        in_entity_id: false,
    };
    // Only the value's own `Serialize` can fail, and what was found until then still holds.
    let _ = value.serialize(&mut walker);
    walker.findings
}

type WalkResult = Result<(), fmt::Error>;

impl Walker<'_> {
    /// Compares one value with the other side's next.
    fn compare<T: Leaf>(&mut self, own: T, role: Role) -> WalkResult {
        self.note(WalkGoal::Layout, std::any::type_name::<T>());
        let Some(bytes) = self.other else { return Ok(()) };
        let (theirs, rest) = postcard::take_from_bytes::<T>(bytes).ok().unzip();
        let differs = theirs.as_ref().is_none_or(|theirs| !theirs.bytes().eq(own.bytes()));
        self.other = match role {
            Role::Shape(_) if differs => None,
            _ => rest,
        };
        let has_room = self.findings.len() < MAX_FINDINGS;
        let is_finding = match self.goal {
            WalkGoal::Differences => differs && has_room,
            WalkGoal::Floats => std::any::type_name::<T>() == "f32" && has_room,
            // The first body that is an entity may come after any number of others.
            WalkGoal::BodyPositions => self.path.ends_with(&BODY_X),
            WalkGoal::NaNs | WalkGoal::HashOrder | WalkGoal::Layout => false,
        };
        if is_finding {
            let mut field = path::to_string(&self.path);
            if let Role::Shape(label) = role {
                field += label;
            }
            let difference = Difference::new(None, field, Some(&own), theirs.as_ref());
            self.findings.push(Finding { difference, offset: self.other_len - bytes.len() });
        }
        Ok(())
    }

    /// Notes that the value at hand is `what`, if the walk is for that.
    fn note(&mut self, goal: WalkGoal, what: &str) {
        if self.goal == goal && (goal == WalkGoal::Layout || self.findings.len() < MAX_FINDINGS) {
            let mut difference = Difference::new::<bool>(None, path::to_string(&self.path), None, None);
            difference.left_value = what.to_owned();
            self.findings.push(Finding { difference, offset: 0 });
        }
    }

    /// Opens a collection of the type `type_name`, given its iterator's size hint.
    fn open_collection(
        &mut self,
        type_name: &str,
        (least, most): (usize, Option<usize>),
    ) -> Result<&mut Self, fmt::Error> {
        let outer_type = type_name.split('<').next().unwrap_or_default();
        if least > 1 && outer_type.ends_with("::HashMap") {
            self.note(WalkGoal::HashOrder, "a `HashMap`");
        } else if least > 1 && outer_type.ends_with("::HashSet") {
            self.note(WalkGoal::HashOrder, "a `HashSet`");
        }
        let exact_len = if most == Some(least) { most } else { None };
        self.open_counted(exact_len)
    }

    /// If the value at hand is a struct's `field`, takes that struct to stand for the entity `id`.
    fn name_scope(&mut self, field: &'static str, id: u32) {
        if self.path.last() == Some(&Segment::Field(field))
            && let Some(scope) = self.scopes.last_mut()
        {
            scope.entity = Some(EntityId(id));
        }
    }

    fn open(&mut self, variant: Option<(u32, &'static str)>) -> Result<&mut Self, fmt::Error> {
        self.scopes.push(Scope {
            first_finding: self.findings.len(),
            path_len: self.path.len(),
            entity: None,
            next_index: 0,
            skipped: false,
        });
        if let Some((index, name)) = variant {
            self.compare(index, Role::Shape(" (variant)"))?;
            self.path.push(Segment::Field(name));
            self.note(WalkGoal::Layout, "a variant");
        }
        Ok(self)
    }

    fn open_counted(&mut self, len: Option<usize>) -> Result<&mut Self, fmt::Error> {
        self.compare(len.ok_or(fmt::Error)? as u64, Role::Shape(" (length)"))?;
        self.open(None)
    }

    /// Walks one part of the innermost scope. A part with no name is numbered.
    fn part<T: Serialize + ?Sized>(&mut self, name: Option<&'static str>, value: &T) -> WalkResult {
        let scope = self.scopes.last_mut().ok_or(fmt::Error)?;
        if scope.skipped {
            return Ok(());
        }
        self.path.push(name.map_or(Segment::Index(scope.next_index), Segment::Field));
        scope.next_index += 1;
        value.serialize(&mut *self)?;
        self.path.pop();
        Ok(())
    }

    /// Ends a scope. Its findings that have no entity yet get its own, whose id may have come after them.
    fn close(&mut self) -> WalkResult {
        let scope = self.scopes.pop().ok_or(fmt::Error)?;
        self.path.truncate(scope.path_len);
        for Finding { difference, .. } in &mut self.findings[scope.first_finding..] {
            difference.entity = difference.entity.or(scope.entity);
        }
        Ok(())
    }
}

macro_rules! leaves {
    ($($method:ident($ty:ty)),*) => {$(
        fn $method(self, value: $ty) -> WalkResult {
            self.compare(value.to_owned(), Role::Data)
        }
    )*};
}

impl Serializer for &mut Walker<'_> {
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_bool(bool), serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_i128(i128), serialize_u8(u8), serialize_u16(u16), serialize_u64(u64),
        serialize_str(&str), serialize_bytes(&[u8])
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_f32(self, value: f32) -> WalkResult {
        if value.is_nan() {
            self.note(WalkGoal::NaNs, "NaN");
        }
        self.compare(value, Role::Data)
    }

    fn serialize_f64(self, value: f64) -> WalkResult {
        if value.is_nan() {
            self.note(WalkGoal::NaNs, "NaN");
        }
        self.compare(value, Role::Data)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> WalkResult {
        let elements = elements.into_iter();
        let mut walker = self.open_collection(std::any::type_name::<I>(), elements.size_hint())?;
        for element in elements {
            walker.serialize_element(&element)?;
        }
        walker.close()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> WalkResult {
        let entries = entries.into_iter();
        let mut walker = self.open_collection(std::any::type_name::<I>(), entries.size_hint())?;
        for (key, value) in entries {
            walker.serialize_entry(&key, &value)?;
        }
        walker.close()
    }

    fn serialize_u32(self, value: u32) -> WalkResult {
        if self.in_entity_id {
            self.in_entity_id = false;
            self.name_scope("id", value);
        }
        self.compare(value, Role::Data)
    }

    fn serialize_u128(self, value: u128) -> WalkResult {
        // `Physics::spawn` stores an entity's id plus one.
        if let Some(id) = value.checked_sub(1)
            && let Ok(id) = u32::try_from(id)
        {
            self.name_scope("user_data", id);
        }
        self.compare(value, Role::Data)
    }

    fn serialize_char(self, value: char) -> WalkResult {
        self.compare(value.to_string(), Role::Data)
    }

    fn serialize_none(self) -> WalkResult {
        self.compare(false, Role::Shape(" (present)"))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> WalkResult {
        self.compare(true, Role::Shape(" (present)"))?;
        value.serialize(self)
    }

    fn serialize_unit(self) -> WalkResult {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> WalkResult {
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> WalkResult {
        self.open(Some((index, name)))?.close()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> WalkResult {
        self.in_entity_id = name == "EntityId";
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> WalkResult {
        value.serialize(self.open(Some((index, name)))?)?;
        self.close()
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Self, fmt::Error> {
        self.open_counted(len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self, fmt::Error> {
        self.open_counted(len)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, fmt::Error> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, fmt::Error> {
        self.open(None)
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Self, fmt::Error> {
        self.open(None)?;
        if let Some(scope) = self.scopes.last_mut() {
            scope.skipped = self.goal.is_one_sided() && name == PHYSICS_STRUCT;
        }
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self, fmt::Error> {
        self.open(Some((index, name)))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self, fmt::Error> {
        self.open(Some((index, name)))
    }
}

macro_rules! numbered_parts {
    ($($compound:ident { $($method:ident),* })*) => {$(
        impl ser::$compound for &mut Walker<'_> {
            type Ok = ();
            type Error = fmt::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> WalkResult {
                self.part(None, value)
            })*

            fn end(self) -> WalkResult {
                self.close()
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
        impl ser::$compound for &mut Walker<'_> {
            type Ok = ();
            type Error = fmt::Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, field: &'static str, value: &T) -> WalkResult {
                self.part(Some(field), value)
            }

            fn end(self) -> WalkResult {
                self.close()
            }
        }
    )*};
}

named_parts!(SerializeStruct SerializeStructVariant);

#[cfg(test)]
mod tests {
    use tickwire_proto::stream::encode;

    use super::*;

    #[derive(Clone, serde::Serialize)]
    struct Unit {
        mana: u32,
        speed: f32,
        id: EntityId,
        buffs: Vec<Option<String>>,
    }

    fn differences(change: impl Fn(&mut Unit)) -> Vec<String> {
        let ours = [7, 9].map(|id| Unit {
            mana: 1,
            speed: 1.0,
            id: EntityId(id),
            buffs: vec![Some("haste".into())],
        });
        let mut theirs = ours.clone();
        change(&mut theirs[1]);
        walk(&ours, &encode(&theirs), WalkGoal::Differences)
            .iter()
            .map(|found| found.difference.to_string())
            .collect()
    }

    #[test]
    fn each_differing_value_is_named_even_after_one_of_another_length() {
        assert_eq!(differences(|_| {}), [""; 0]);
        assert_eq!(
            differences(|unit| {
                unit.mana = 300;
                unit.speed = 1.0_f32.next_up();
            }),
            [
                "entity 9, [1].mana: 0x00000001 (1) against 0x0000012c (300)",
                "entity 9, [1].speed: 0x3f800000 (1.0) against 0x3f800001 (1.0000001)"
            ]
        );
    }

    #[test]
    fn another_shape_is_the_last_difference() {
        assert_eq!(
            differences(|unit| unit.buffs[0] = None),
            ["entity 9, [1].buffs[0] (present): 0x01 (true) against 0x00 (false)"]
        );
    }
}
