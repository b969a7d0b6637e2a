//! The description of a game's entities and input, which lets any client speak any game.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::input::InputSchema;
use crate::kind::Kind;
use crate::layout::{Layout, MAX_ENTITY_BYTES};
use crate::schema_error::SchemaError;
use crate::stream::encode;
use crate::time::TickRate;

/// A turn-based game's ticks are milliseconds, and nothing needs finer ones.
const MAX_TICK_RATE: u16 = 1000;

/// The part of a schema that is sent and stored.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct SchemaData {
    tick_rate: TickRate,
    seats: u16,
    kinds: Vec<Arc<Kind>>,
    input: InputSchema,
}

#[derive(Debug)]
struct CheckedSchema {
    data: SchemaData,
    layout: Layout,
}

/// A game's entity kinds and input, checked and laid out for the wire. Cheap to clone.
///
/// A client is sent the schema when it joins, and a match file begins with it. So an engine binding or a
/// tool can learn the shape of any game without its code: walk [`Self::kinds`], each kind's
/// [groups](Kind::groups), and each field's [type](crate::Field::field_type). The held input has
/// [fields](InputSchema::fields) of the same types.
#[derive(Clone, Debug)]
pub struct Schema(Arc<CheckedSchema>);

impl Schema {
    /// The most seats that a room can have.
    pub const MAX_SEATS: u16 = 4096;

    /// Checks a description and works out its wire layout. A game need not call this: its `Setup` becomes
    /// its schema.
    pub fn new(
        tick_rate: TickRate,
        seats: u16,
        kinds: Vec<Kind>,
        input: InputSchema,
    ) -> Result<Self, SchemaError> {
        let kinds = kinds.into_iter().map(Arc::new).collect();
        Self::check(SchemaData { tick_rate, seats, kinds, input })
    }

    fn check(data: SchemaData) -> Result<Self, SchemaError> {
        let SchemaData { tick_rate, seats, .. } = data;
        if !(1..=MAX_TICK_RATE).contains(&tick_rate.0) {
            return Err(SchemaError::new(format!(
                "the tick rate is {}; use 1 to {MAX_TICK_RATE}",
                tick_rate.0
            )));
        }
        if !(1..=Self::MAX_SEATS).contains(&seats) {
            return Err(SchemaError::new(format!("a room has 1 to {} seats, not {seats}", Self::MAX_SEATS)));
        }
        let layout = Layout::new(&data.kinds, tick_rate, seats)?;
        Ok(Self(Arc::new(CheckedSchema { data, layout })))
    }

    /// The rate at which the game steps.
    pub fn tick_rate(&self) -> TickRate {
        self.0.data.tick_rate
    }

    /// The number of seats in a room.
    pub fn seats(&self) -> u16 {
        self.0.data.seats
    }

    /// The kinds of entity, in the order in which the game declared them.
    #[inline]
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = &Kind> {
        self.0.data.kinds.iter().map(|kind| &**kind)
    }

    /// What a player holds from tick to tick.
    pub fn input(&self) -> &InputSchema {
        &self.0.data.input
    }

    /// The bytes that a datagram can spare beside its header and the largest record.
    pub fn spare_datagram_bytes(&self) -> usize {
        MAX_ENTITY_BYTES - self.0.layout.max_entity_bytes
    }

    /// A hash that differs between schemas that differ in any way.
    pub fn fingerprint(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&encode(&self.0.data))
    }

    #[inline]
    pub(crate) fn kind_at(&self, index: usize) -> &Arc<Kind> {
        &self.0.data.kinds[index]
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.0.layout
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.0.data == other.0.data
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.data.serialize(serializer)
    }
}

/// A schema from the network or a file passes the same checks as a game's own.
impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::check(SchemaData::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
