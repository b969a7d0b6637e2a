//! One entity, as a game publishes it and a client draws it.

use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::blend::wrap_angle;
use crate::ids::{EntityId, Seat, Team};
use crate::kind::Kind;
use crate::rotation::turned;
use crate::value::Value;
use crate::viewer::Viewer;

/// One thing in the game's world, with a value for each field of its kind.
///
/// It serialises as `{"id": …, "kind": …, "seat": owner, …fields}`, without hidden fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub(crate) id: EntityId,
    pub(crate) kind: Arc<Kind>,
    pub(crate) kind_index: usize,
    pub(crate) owner: Option<Seat>,
    pub(crate) team: Option<Team>,
    pub(crate) values: Vec<Value>,
}

impl Entity {
    /// Gives the next field its value. Call it once for each field, in the schema's order.
    #[inline]
    pub fn with(&mut self, value: impl Into<Value>) -> &mut Self {
        self.values.push(value.into());
        self
    }

    /// Makes `seat` the owner, who always has the entity and receives its private fields.
    pub fn owned_by(&mut self, seat: Seat) -> &mut Self {
        self.owner = Some(seat);
        self
    }

    /// Shares the entity's team fields with `team`.
    pub fn in_team(&mut self, team: Team) -> &mut Self {
        self.team = Some(team);
        self
    }

    /// The entity's id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The entity's kind.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The place of its kind among the schema's.
    pub fn kind_index(&self) -> usize {
        self.kind_index
    }

    /// The seat that owns the entity.
    pub fn owner(&self) -> Option<Seat> {
        self.owner
    }

    /// The values, in the order of the kind's fields.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The values, to change them in place.
    pub fn values_mut(&mut self) -> &mut [Value] {
        &mut self.values
    }

    /// A field's value; [`Value::Hidden`] if the kind has no such field.
    pub fn get(&self, field: &str) -> &Value {
        self.kind.field_index(field).and_then(|index| self.values.get(index)).unwrap_or(&Value::Hidden)
    }

    /// A number or angle field's value; 0 for any other.
    pub fn number(&self, field: &str) -> f32 {
        if let Value::Number(value) = self.get(field) { *value } else { 0.0 }
    }

    /// An integer field's value; 0 for any other.
    pub fn integer(&self, field: &str) -> i64 {
        if let Value::Integer(value) = self.get(field) { *value } else { 0 }
    }

    /// Whether a flag field is set.
    pub fn flag(&self, field: &str) -> bool {
        *self.get(field) == Value::Flag(true)
    }

    /// A text field's value; empty for any other.
    pub fn text(&self, field: &str) -> &str {
        if let Value::Text(value) = self.get(field) { value } else { "" }
    }

    /// The fields `x` and `y`.
    pub fn position(&self) -> [f32; 2] {
        [self.number("x"), self.number("y")]
    }

    /// The fields `x`, `y` and `z`. For a kind that is not [in 3D](Kind::in_3d), the third is 0.
    pub fn position_3d(&self) -> [f32; 3] {
        let mut position = [0.0; 3];
        for (coordinate, axis) in position.iter_mut().zip(self.kind.axes()) {
            *coordinate = self.number(axis);
        }
        position
    }

    /// A vector field's value; zero for any other.
    pub fn vector(&self, field: &str) -> [f32; 3] {
        if let Value::Vector(value) = self.get(field) { *value } else { [0.0; 3] }
    }

    /// A rotation field's value, `[x, y, z, w]`; the identity for any other.
    pub fn rotation(&self, field: &str) -> [f32; 4] {
        if let Value::Rotation(value) = self.get(field) { *value } else { [0.0, 0.0, 0.0, 1.0] }
    }

    /// The distance between two entities' positions.
    pub fn distance_to(&self, other: &Self) -> f32 {
        let axes = self.position_3d().into_iter().zip(other.position_3d());
        axes.map(|(ours, theirs)| (ours - theirs) * (ours - theirs)).sum::<f32>().sqrt()
    }

    /// Changes a field's value.
    ///
    /// # Panics
    /// If the entity has no such field.
    pub fn set(&mut self, field: &str, value: impl Into<Value>) -> &mut Self {
        match self.kind.field_index(field).and_then(|index| self.values.get_mut(index)) {
            Some(old) => *old = value.into(),
            None => panic!("a {:?} has no field {field:?}", self.kind.name),
        }
        self
    }

    /// Moves each field that has a rate on by `dt` seconds.
    pub(crate) fn coast(&mut self, dt: f32) {
        let before = self.clone();
        for (field, value) in before.kind.fields.iter().zip(&mut self.values) {
            let Some(rate) = field.rate_field() else { continue };
            let rate_of_rate = before.kind.field(rate).and_then(|rate| rate.rate_field());
            let part = |name, axis: usize| before.get(name).numbers().get(axis).copied().unwrap_or(0.0);
            let way = |axis| {
                let acceleration = rate_of_rate.map_or(0.0, |name| part(name, axis));
                (part(rate, axis) + acceleration * dt / 2.0) * dt
            };
            match value {
                Value::Number(angle) if field.is_angle() => *angle = wrap_angle(*angle + way(0)),
                Value::Number(number) => *number += way(0),
                Value::Vector(vector) => *vector = std::array::from_fn(|axis| vector[axis] + way(axis)),
                Value::Rotation(rotation) => {
                    *rotation = turned(*rotation, [0, 1, 2].map(|axis| way(axis).into()))
                }
                _ => {}
            }
        }
    }

    /// Whether it is in one of the viewer's circles of interest, or is of interest everywhere.
    pub fn is_of_interest_to(&self, viewer: &Viewer) -> bool {
        let axes = self.kind.map_axes();
        let has_position = axes.iter().all(|axis| matches!(self.get(axis), Value::Number(_)));
        if self.kind.flags.is_always_of_interest || viewer.foci.is_empty() || !has_position {
            return true;
        }
        let [x, y] = axes.map(|axis| self.number(axis));
        viewer.foci.iter().any(|focus| {
            let dx = x - focus.centre[0];
            let dy = y - focus.centre[1];
            dx * dx + dy * dy <= focus.radius * focus.radius
        })
    }

    /// Replaces each field that `viewer` may not receive with [`Value::Hidden`], and says whether any is left.
    pub fn hide_from(&mut self, viewer: &Viewer) -> bool {
        let visible = viewer.visible_groups(&self.kind, self.owner, self.team);
        for (index, group) in self.kind.groups.iter().enumerate() {
            if visible & (1 << index) == 0
                && let Some(values) = self.values.get_mut(group.fields.clone())
            {
                values.fill(Value::Hidden);
            }
        }
        visible != 0
    }
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.id)?;
        map.serialize_entry("kind", &self.kind.name)?;
        if let Some(owner) = self.owner {
            map.serialize_entry("seat", &owner)?;
        }
        for (field, value) in self.kind.fields.iter().zip(&self.values) {
            if *value != Value::Hidden {
                map.serialize_entry(&field.name, value)?;
            }
        }
        map.end()
    }
}
