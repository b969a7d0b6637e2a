//! One kind of entity: its fields, who receives them, and how it is replicated.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::field::Field;

/// Who receives a group of fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Visibility {
    /// Every player and spectator.
    Everyone,
    /// The entity's owner, and the seats of the entity's team.
    Team,
    /// The entity's owner.
    Owner,
}

/// Fields of a kind that are sent together, to the same clients.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldGroup<'a> {
    /// Who receives them.
    pub visibility: Visibility,
    /// The fields, a run of [`Kind::fields`].
    pub fields: &'a [Field],
}

/// A [`FieldGroup`] as its kind stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GroupRange {
    pub visibility: Visibility,
    pub fields: Range<usize>,
}

/// They are sent as one byte, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub(crate) struct KindFlags {
    pub is_always_of_interest: bool,
    is_3d: bool,
    pub has_optional_rates: bool,
}

impl From<KindFlags> for u8 {
    fn from(flags: KindFlags) -> Self {
        Self::from(flags.is_always_of_interest)
            | Self::from(flags.is_3d) << 1
            | Self::from(flags.has_optional_rates) << 2
    }
}

impl TryFrom<u8> for KindFlags {
    type Error = &'static str;

    fn try_from(flags: u8) -> Result<Self, Self::Error> {
        match flags {
            0..8 => Ok(Self {
                is_always_of_interest: flags & 1 != 0,
                is_3d: flags & 2 != 0,
                has_optional_rates: flags & 4 != 0,
            }),
            _ => Err("a kind has an unknown flag"),
        }
    }
}

/// One kind of entity: its fields, in groups that are sent whole when any of their fields changes.
///
/// Public number fields named `x` and `y`, and in [3D](Self::in_3d) `z`, are the entity's position, by which
/// interest is judged. A kind without them is always of interest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kind {
    pub(crate) name: String,
    pub(crate) fields: Vec<Field>,
    pub(crate) groups: Vec<GroupRange>,
    pub(crate) flags: KindFlags,
    predicted: bool,
    pub(crate) neighbourhood: f32,
    pub(crate) priority: u8,
    snap_distance: f32,
}

impl Kind {
    /// A kind with no fields yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            fields: Vec::new(),
            groups: Vec::new(),
            flags: KindFlags::default(),
            predicted: false,
            neighbourhood: 0.0,
            priority: 1,
            snap_distance: 5.0,
        }
    }

    /// A kind that starts with a rigid body's motion: `x`, `y`, `vx`, `vy`, `angle` and `spin`, which is what
    /// `Physics::publish` fills in. The body keeps within `reach` metres of the origin on each axis and below
    /// `top_speed`, and is sent to the centimetre. For another precision, declare those six fields yourself.
    pub fn body(name: &str, reach: f32, top_speed: f32) -> Self {
        let position = |name, rate| Field::number(name, -reach..=reach, 0.01).rate(rate);
        let velocity = |name| Field::number(name, -top_speed..=top_speed, 0.01);
        Self::new(name).group([
            position("x", "vx"),
            position("y", "vy"),
            velocity("vx"),
            velocity("vy"),
            Field::angle("angle", 10).rate("spin"),
            Field::number("spin", -100.0..=100.0, 0.01),
        ])
    }

    /// Adds a group that everyone receives. Put fields that change together in one group.
    pub fn group(self, fields: impl IntoIterator<Item = Field>) -> Self {
        self.group_for(Visibility::Everyone, fields)
    }

    /// Adds a group that only some receive.
    pub fn group_for(mut self, visibility: Visibility, fields: impl IntoIterator<Item = Field>) -> Self {
        let start = self.fields.len();
        self.fields.extend(fields);
        self.groups.push(GroupRange { visibility, fields: start..self.fields.len() });
        self
    }

    /// Sends the kind to every client, however far away it is.
    pub fn always_of_interest(mut self) -> Self {
        self.flags.is_always_of_interest = true;
        self
    }

    /// Makes the kind's position `x`, `y` and `z`, with y up. Interest then goes by `x` and `z`, at any height.
    pub fn in_3d(mut self) -> Self {
        self.flags.is_3d = true;
        self
    }

    /// Leaves the [rates](Field::rate) out while they foresee nothing, as for a body that is jostled in a heap. Clients
    /// then read them as 0, and still glide from one value to the next. A rate with a tolerance of its own is always sent.
    pub fn with_optional_rates(mut self) -> Self {
        self.flags.has_optional_rates = true;
        self
    }

    /// Lets the owner's client run entities of this kind ahead of the server.
    pub fn predicted(mut self) -> Self {
        self.predicted = true;
        self
    }

    /// Also hands the prediction the others' entities of this kind that are within `distance` of an own
    /// one, so that it can collide with them. They are drawn interpolated all the same.
    pub fn with_neighbours(mut self, distance: f32) -> Self {
        self.neighbourhood = distance;
        self
    }

    /// The kind's weight when a client's budget cannot carry every change. The default is 1.
    pub fn priority(mut self, priority: u8) -> Self {
        self.priority = priority.max(1);
        self
    }

    /// A jump longer than this is a teleport, and is shown at once instead of smoothed. The default is 5.
    pub fn snap_beyond(mut self, distance: f32) -> Self {
        self.snap_distance = distance;
        self
    }

    /// The kind's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Every field, in the order in which entities hold their values.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The field with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The same fields in their groups, each with who receives it.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = FieldGroup<'_>> {
        self.groups.iter().map(|group| FieldGroup {
            visibility: group.visibility,
            // A kind that was deserialised on its own has not had its ranges checked.
            fields: self.fields.get(group.fields.clone()).unwrap_or_default(),
        })
    }

    /// The fields of its position: `x` and `y`, and in 3D `z`.
    pub fn axes(&self) -> &'static [&'static str] {
        if self.flags.is_3d { &["x", "y", "z"] } else { &["x", "y"] }
    }

    /// The two of them that a [`Focus`](crate::snapshot::Focus) is about.
    pub(crate) fn map_axes(&self) -> [&'static str; 2] {
        if self.flags.is_3d { ["x", "z"] } else { ["x", "y"] }
    }

    /// Whether [`Self::predicted`] was set.
    pub fn is_predicted(&self) -> bool {
        self.predicted
    }

    /// The distance set by [`Self::snap_beyond`].
    pub fn snap_distance(&self) -> f32 {
        self.snap_distance
    }

    /// Where the field with this name is in [`Self::fields`], and so among an entity's values.
    pub fn field_index(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}
