//! What to draw, as flat arrays that an engine reads in place.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use tickwire_client_core::{PoseFields, Scene};
use tickwire_sim::{Entity, Value};

use crate::handles::{TickwireRoom, with_room};
use crate::memory::required;
use crate::room::seat_number;
use crate::status::TickwireStatus;

/// The entity is drawn at the scene's `own_tick`.
pub const TICKWIRE_ENTITY_PREDICTED: u32 = 1;
/// The entity was not in the scene before.
pub const TICKWIRE_ENTITY_SPAWNED: u32 = 2;

/// What a field holds, and where in its value that is.
#[repr(u16)]
#[derive(Clone, Copy)]
pub enum TickwireValueKind {
    /// This client is not sent the field.
    Hidden = 0,
    /// A number or an angle: `number`.
    Number = 1,
    /// A whole number: `integer`.
    Integer = 2,
    /// `integer` is 0 or 1.
    Flag = 3,
    /// `integer` is another entity's id, or -1.
    Entity = 4,
    /// `length` bytes and a zero, from the scene's `text[integer]`.
    Text = 5,
    /// `length` whole numbers, from the scene's `lists[integer]`.
    List = 6,
    /// x, y and z, from the scene's `components[integer]`.
    Vector = 7,
    /// A unit quaternion: x, y, z and w, from the scene's `components[integer]`.
    Rotation = 8,
}

/// One field of one entity.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickwireValue {
    pub kind: TickwireValueKind,
    pub length: u16,
    pub number: f32,
    pub integer: i64,
}

/// One thing to draw. Axes are right-handed, with y up.
#[repr(C)]
pub struct TickwireEntity {
    /// It may pass to another entity once this one is gone.
    pub id: u32,
    /// As `tickwire_find_kind` gives it.
    pub kind: u32,
    /// Its owner, or `TICKWIRE_NO_SEAT`.
    pub seat: i32,
    /// Any of the `TICKWIRE_ENTITY_` flags.
    pub flags: u32,
    /// Its fields `x`, `y` and, in 3D, `z`. One that it lacks is 0.
    pub position: [f32; 3],
    /// Its field `rotation`, or a turn about z by its field `angle`, as x, y, z and w. Without either, no turn.
    pub rotation: [f32; 4],
    /// Its field f is the scene's `values[first_value + f]`.
    pub first_value: u32,
}

/// One frame. Each array is followed by its length.
#[repr(C)]
pub struct TickwireScene {
    /// The moment, in ticks, at which the interpolated entities are drawn.
    pub tick: f64,
    /// The same for the predicted ones.
    pub own_tick: f64,
    /// By id.
    pub entities: *const TickwireEntity,
    pub entity_count: usize,
    /// The ids of the scene before that are gone. Handle them first: one may have passed to a new entity.
    pub despawned: *const u32,
    pub despawned_count: usize,
    pub values: *const TickwireValue,
    pub value_count: usize,
    pub components: *const f32,
    pub component_count: usize,
    pub lists: *const i32,
    pub list_count: usize,
    pub text: *const c_char,
    pub text_count: usize,
}

/// What the last scene points to. It reuses its memory.
#[derive(Default)]
pub(crate) struct FlatScene {
    tick: f64,
    own_tick: f64,
    entities: Vec<TickwireEntity>,
    despawned: Vec<u32>,
    values: Vec<TickwireValue>,
    long_values: LongValues,
    /// By kind.
    poses: Vec<PoseFields>,
}

/// The values that do not fit a [`TickwireValue`].
#[derive(Default)]
struct LongValues {
    components: Vec<f32>,
    lists: Vec<i32>,
    text: Vec<u8>,
}

impl LongValues {
    fn clear(&mut self) {
        self.components.clear();
        self.lists.clear();
        self.text.clear();
    }

    fn flatten(&mut self, value: &Value) -> TickwireValue {
        use TickwireValueKind as Kind;
        let short = |kind, integer| TickwireValue { kind, length: 0, number: 0.0, integer };
        match value {
            Value::Number(number) => TickwireValue { number: *number, ..short(Kind::Number, 0) },
            Value::Integer(integer) => short(Kind::Integer, *integer),
            Value::Flag(flag) => short(Kind::Flag, (*flag).into()),
            Value::Entity(id) => short(Kind::Entity, id.map_or(-1, |id| id.0.into())),
            Value::Text(text) => {
                let whole_letters = &text[..text.floor_char_boundary(u16::MAX.into())];
                let flat = append(Kind::Text, &mut self.text, whole_letters.as_bytes());
                self.text.push(0);
                flat
            }
            Value::List(list) => append(Kind::List, &mut self.lists, list),
            Value::Vector(vector) => append(Kind::Vector, &mut self.components, vector),
            Value::Rotation(rotation) => append(Kind::Rotation, &mut self.components, rotation),
            _ => short(Kind::Hidden, 0),
        }
    }
}

fn append<T: Copy>(kind: TickwireValueKind, array: &mut Vec<T>, items: &[T]) -> TickwireValue {
    let start = array.len() as i64;
    array.extend_from_slice(items);
    // No schema allows more.
    let length = items.len().try_into().unwrap_or(u16::MAX);
    TickwireValue { kind, length, number: 0.0, integer: start }
}

impl FlatScene {
    fn fill(&mut self, scene: Option<&Scene>) {
        self.despawned.clear();
        match scene {
            // An engine that was told that all is gone is not told again.
            Some(_) if self.entities.is_empty() => {}
            Some(scene) => self.despawned.extend(scene.despawned.iter().map(|id| id.0)),
            None => self.despawned.extend(self.entities.iter().map(|entity| entity.id)),
        }
        self.entities.clear();
        self.values.clear();
        self.long_values.clear();
        let Some(scene) = scene else { return };

        self.tick = scene.tick;
        self.own_tick = scene.own_tick;
        self.poses.clear();
        self.poses.extend(scene.entities.schema().kinds().map(PoseFields::of));
        // Both lists are by id.
        let mut spawned = scene.spawned.iter().peekable();
        for entity in scene.entities.iter() {
            let mut flags = 0;
            if spawned.next_if_eq(&&entity.id()).is_some() {
                flags |= TICKWIRE_ENTITY_SPAWNED;
            }
            if scene.is_predicted(entity.id()) {
                flags |= TICKWIRE_ENTITY_PREDICTED;
            }
            self.add(entity, flags);
        }
    }

    fn add(&mut self, entity: &Entity, flags: u32) {
        let pose = &self.poses[entity.kind_index()];
        let first_value = self.values.len();
        self.entities.push(TickwireEntity {
            id: entity.id().0,
            kind: entity.kind_index() as u32,
            seat: seat_number(entity.owner()),
            flags,
            position: pose.position(entity),
            rotation: pose.rotation(entity),
            first_value: first_value as u32,
        });
        self.values.extend(entity.values().iter().map(|value| self.long_values.flatten(value)));
        // C reads by the schema, whatever a game's own prediction has left in the entity.
        let hidden = self.long_values.flatten(&Value::Hidden);
        self.values.resize(first_value + entity.kind().fields().len(), hidden);
    }

    fn lend(&self) -> TickwireScene {
        let LongValues { components, lists, text } = &self.long_values;
        TickwireScene {
            tick: self.tick,
            own_tick: self.own_tick,
            entities: self.entities.as_ptr(),
            entity_count: self.entities.len(),
            despawned: self.despawned.as_ptr(),
            despawned_count: self.despawned.len(),
            values: self.values.as_ptr(),
            value_count: self.values.len(),
            components: components.as_ptr(),
            component_count: components.len(),
            lists: lists.as_ptr(),
            list_count: lists.len(),
            text: text.as_ptr().cast(),
            text_count: text.len(),
        }
    }
}

/// What to draw at the time of the last update: the player's own entities and those near them predicted, the
/// others interpolated. Call it once a frame, after setting the input. Outside a real-time match it is empty.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_scene(
    room: TickwireRoom,
    scene: Option<&mut MaybeUninit<TickwireScene>>,
) -> TickwireStatus {
    with_room(room, |room| {
        let out = required(scene, "scene")?;
        room.scene.fill(room.link.transport().scene(room.now));
        out.write(room.scene.lend());
        Ok(())
    })
}
