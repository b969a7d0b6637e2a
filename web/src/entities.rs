//! Entities on their way to JavaScript: a flat buffer of numbers and a table of strings.
//!
//! An entity is its kind's place in the table, its id, its seat or -1, 1 if it is predicted or else 0, and
//! its number of fields; then a tag and a value for each. The names of the fields follow their kind's in the
//! table. A text's value is its place in the table. That of a list, a vector or a rotation is its length, which its
//! elements follow.
//! `package/src/entities.ts` reads this.

use std::collections::BTreeMap;
use std::sync::Arc;

use js_sys::{Array, Float64Array};
use tickwire_client_core::Scene;
use tickwire_sim::{Entity, EntityId, Value};
use wasm_bindgen::JsValue;

/// The tags of values.
const HIDDEN: f64 = 0.0;
const NUMBER: f64 = 1.0;
const FLAG: f64 = 2.0;
const ENTITY: f64 = 3.0;
const TEXT: f64 = 4.0;
const LIST: f64 = 5.0;
/// A vector or a rotation.
const REALS: f64 = 6.0;
/// In place of a seat or an entity's id.
const NONE: f64 = -1.0;
/// The numbers before an entity's first field.
const HEADER: usize = 5;
/// A table that has grown past this starts afresh.
const MAX_STRINGS: u32 = 1 << 14;

/// Packs entities. It reuses its memory, and each string crosses only once.
#[derive(Default)]
pub(crate) struct EntityBuffer {
    numbers: Vec<f64>,
    /// JavaScript's copy of `numbers`, with room to grow.
    shared: Option<Float64Array>,
    strings: Array,
    /// Kinds are told apart by address, and an entity of each keeps that address from being reused.
    kinds: Vec<(Entity, u32)>,
    texts: BTreeMap<Arc<str>, u32>,
}

impl EntityBuffer {
    /// Returns `[numbers, strings]` for the package's `unpack`, valid until the next call.
    pub fn pack(&mut self, entities: &[Entity]) -> JsValue {
        self.pack_marking(entities, &|_| false)
    }

    /// Like [`Self::pack`], and marks the entities that are drawn at the player's time.
    pub fn pack_scene(&mut self, scene: &Scene) -> JsValue {
        self.pack_marking(&scene.entities, &|id| scene.is_predicted(id))
    }

    fn pack_marking(&mut self, entities: &[Entity], is_predicted: &dyn Fn(EntityId) -> bool) -> JsValue {
        if self.strings.length() > MAX_STRINGS {
            *self = Self::default();
        }
        self.numbers.clear();
        for entity in entities {
            self.write(entity, is_predicted(entity.id()));
        }
        let len = self.numbers.len() as u32;
        let shared = match &self.shared {
            Some(shared) if shared.length() >= len => shared,
            _ => self.shared.insert(Float64Array::new_with_length(2 * len)),
        };
        let numbers = shared.subarray(0, len);
        numbers.copy_from(&self.numbers);
        Array::of2(&numbers, &self.strings).into()
    }

    fn write(&mut self, entity: &Entity, is_predicted: bool) {
        let kind = self.place_of_kind(entity);
        let seat = entity.owner().map_or(NONE, |seat| seat.0.into());
        let field_count = entity.values().len().min(entity.kind().fields().len());
        let values = &entity.values()[..field_count];
        self.numbers.extend([
            kind.into(),
            entity.id().0.into(),
            seat,
            is_predicted.into(),
            values.len() as f64,
        ]);
        for value in values {
            let tagged = match value {
                Value::Number(number) => [NUMBER, f64::from(*number)],
                Value::Integer(integer) => [NUMBER, *integer as f64],
                Value::Flag(flag) => [FLAG, f64::from(*flag)],
                Value::Entity(id) => [ENTITY, id.map_or(NONE, |id| id.0.into())],
                Value::Text(text) => [TEXT, self.place_of_text(text).into()],
                Value::List(list) => [LIST, list.len() as f64],
                Value::Vector(_) | Value::Rotation(_) => [REALS, value.numbers().len() as f64],
                _ => [HIDDEN, 0.0],
            };
            self.numbers.extend(tagged);
            if let Value::List(list) = value {
                self.numbers.extend(list.iter().copied().map(f64::from));
            } else if tagged[0] == REALS {
                self.numbers.extend(value.numbers().iter().copied().map(f64::from));
            }
        }
    }

    fn place_of_kind(&mut self, entity: &Entity) -> u32 {
        let kind = entity.kind();
        if let Some((_, place)) = self.kinds.iter().rev().find(|(known, _)| std::ptr::eq(known.kind(), kind))
        {
            return *place;
        }
        let place = self.strings.push(&kind.name().into()) - 1;
        for field in kind.fields() {
            self.strings.push(&field.name().into());
        }
        self.kinds.push((entity.clone(), place));
        place
    }

    fn place_of_text(&mut self, text: &Arc<str>) -> u32 {
        *self.texts.entry(text.clone()).or_insert_with(|| self.strings.push(&JsValue::from_str(text)) - 1)
    }

    /// Returns how many there are.
    fn read_reals(&self, first: usize, parts: &mut [f32]) -> usize {
        for (part, &number) in parts.iter_mut().zip(self.numbers.iter().skip(first)) {
            *part = number as f32;
        }
        parts.len()
    }

    /// Takes back what the package's `repack` has changed in `entity`, which was packed last and alone.
    pub fn read_back(&mut self, entity: &mut Entity) {
        let Some(shared) = &self.shared else { return };
        shared.subarray(0, self.numbers.len() as u32).copy_to(&mut self.numbers);
        let mut next_tag = HEADER;
        for value in entity.values_mut() {
            let Some(&number) = self.numbers.get(next_tag + 1) else { return };
            next_tag += 2;
            match value {
                Value::Number(old) => *old = number as f32,
                // One beyond 2^53 did not cross exactly, and must not change by coming back.
                Value::Integer(old) if *old as f64 != number => *old = number.round() as i64,
                Value::Flag(old) => *old = number != 0.0,
                Value::Entity(old) => *old = (number != NONE).then_some(EntityId(number as u32)),
                Value::List(list) => next_tag += list.len(),
                Value::Vector(parts) => next_tag += self.read_reals(next_tag, parts),
                Value::Rotation(parts) => next_tag += self.read_reals(next_tag, parts),
                _ => {}
            }
        }
    }
}
