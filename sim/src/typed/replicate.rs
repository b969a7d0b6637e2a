//! The traits of one kind of entity.

use tickwire_proto::{Entity, Field, Kind, ProtocolError, Visibility};

use super::dimension::{motion_fields, placed_kind};
use super::rapier::prelude::{ColliderBuilder, RigidBodyBuilder};
use crate::partial::{MemberReader, MemberWriter};

/// How an entity's body is built: by the server when it spawns, and by a client for each predicted set.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has `#[replicate(body)]`, so it must say how its body is built",
    note = "write `impl Body for {Self}`"
)]
pub trait Body {
    /// The body and its collider, without a place or a speed. They may depend only on fields that every client
    /// is sent. A client knows nothing else of a body, so keep any later change to it in such a field too.
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder);
}

/// A kind of entity. See the [derive](macro@crate::Replicate).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of entity; add `#[derive(Replicate)]` to it"
)]
pub trait Replicate: Sized {
    /// The kind's name.
    const KIND: &'static str;
    /// The part of a body's motion with which its kind begins, if any.
    const MOTION: Option<Motion>;
    /// Whether [`Game::publish`](crate::Game::publish) lists it, under the same id.
    const IS_PUBLISHED_BY_HAND: bool;
    /// Its `#[server]` fields.
    const UNSENT: &'static [&'static str];

    /// By [`Body`], if it has one.
    fn build_body(&self) -> Option<(RigidBodyBuilder, ColliderBuilder)>;

    /// Adds the values of its `#[field]`s.
    fn publish(&self, entity: &mut Entity);

    /// Writes the fields that this audience may know.
    fn write(&self, audience: Visibility, member: &mut MemberWriter<'_>);

    /// The other fields get their defaults.
    fn read(audience: Visibility, member: &mut MemberReader<'_>) -> Result<Self, ProtocolError>;

    /// Gives the field with this index in [`Self::UNSENT`] its default.
    fn forget(&mut self, index: usize);
}

/// The description of a kind, whose ranges may follow from a config of type `C`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of entity for a game whose config is `{C}`",
    note = "it needs `#[derive(Replicate)]`, and any `config = …` on it must name the game's `Config`"
)]
pub trait Describe<C> {
    /// `None` if the game describes it by hand.
    fn kind(config: &C) -> Option<Kind>;
}

/// What clients are sent of a body beside its position and its velocity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    /// Its rotation and its spin.
    pub turns: bool,
    /// The field `ay`, which is minus this while the body falls freely, and otherwise 0.
    pub gravity: Option<f32>,
}

/// A kind that starts with a body's motion. The body keeps within `reach` metres of the origin on each axis, and
/// below `top_speed`.
pub fn body_kind(name: &str, reach: f32, top_speed: f32, motion: Motion) -> Kind {
    let mut fields = motion_fields(reach, top_speed, motion.turns);
    if let Some(gravity) = motion.gravity {
        for field in fields.iter_mut().filter(|field| field.name() == "vy") {
            *field = field.clone().rate("ay");
        }
        fields.push(Field::number("ay", -gravity..=0.0, gravity.into()));
    }
    placed_kind(name).group(fields)
}
