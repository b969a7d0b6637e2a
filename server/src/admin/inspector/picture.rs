//! One state of a match, as the page draws it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use tickwire_client_core::PoseFields;
use tickwire_proto::{Entities, Entity, EntityId, Seat, Tick, Value};
use tickwire_sim::World;
use tickwire_sim::sketch::{Line, Motion, Outline};

/// Names the lines of each outline by their hash, so that a shape is drawn up and sent once.
#[derive(Default)]
pub(super) struct Shapes {
    /// Of the last picture, by key. Holding an outline keeps its key from being used again.
    names: HashMap<u64, (Arc<dyn Outline>, Arc<str>)>,
}

/// Gives the shapes of one picture their names.
struct ShapeNamer {
    before: Shapes,
    now: Shapes,
    /// The names that the page has the lines of.
    sent: HashSet<Arc<str>>,
    to_send: BTreeMap<Arc<str>, Vec<Line>>,
}

impl ShapeNamer {
    fn new(before: Shapes) -> Self {
        let sent = before.names.values().map(|(_, name)| name.clone()).collect();
        Self { before, now: Shapes::default(), sent, to_send: BTreeMap::new() }
    }

    fn name(&mut self, outline: Arc<dyn Outline>) -> Arc<str> {
        let key = outline.key();
        let name = match self.before.names.get(&key).or(self.now.names.get(&key)) {
            Some((_, name)) => name.clone(),
            None => {
                let lines = outline.lines();
                let numbers = lines.as_flattened().as_flattened();
                let bytes: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
                let name: Arc<str> = format!("{:x}", xxhash_rust::xxh3::xxh3_64(&bytes)).into();
                if self.sent.insert(name.clone()) {
                    self.to_send.insert(name.clone(), lines);
                }
                name
            }
        };
        self.now.names.insert(key, (outline, name.clone()));
        name
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Collider {
    entity: Option<EntityId>,
    shape: Arc<str>,
    position: [f32; 3],
    rotation: [f32; 4],
    motion: Motion,
    is_sensor: bool,
}

#[derive(Serialize)]
pub(super) struct PosedEntity {
    id: EntityId,
    kind: usize,
    seat: Option<Seat>,
    position: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
    values: Vec<Value>,
}

pub(super) fn pose(entities: &Entities) -> Vec<PosedEntity> {
    let poses: Vec<_> = entities.schema().kinds().map(PoseFields::of).collect();
    let posed = |entity: &Entity| {
        let pose = &poses[entity.kind_index()];
        PosedEntity {
            id: entity.id(),
            kind: entity.kind_index(),
            seat: entity.owner(),
            position: pose.has_position().then(|| pose.position(entity)),
            rotation: pose.has_rotation().then(|| pose.rotation(entity)),
            values: entity.values().to_vec(),
        }
    };
    entities.iter().map(posed).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Picture {
    tick: Tick,
    is_3d: bool,
    colliders: Vec<Collider>,
    joints: Vec<Line>,
    /// Those that the last picture lacked.
    shapes: BTreeMap<Arc<str>, Vec<Line>>,
    entities: Vec<PosedEntity>,
    /// What the chosen seat is sent: for each entity, the numbers of the fields that are hidden from it.
    seen: Option<BTreeMap<EntityId, Vec<usize>>>,
    /// In a turn-based game, that of the chosen seat or of a spectator.
    view: serde_json::Value,
}

impl Picture {
    pub fn of(world: &World, seen_by: Option<Seat>, shapes: &mut Shapes, page_has_shapes: bool) -> Self {
        let schema = world.rules().schema();
        let seen_by = seen_by.filter(|seat| seat.0 < schema.seats());
        let sketch = world.sketch();
        let before = std::mem::take(shapes);
        let mut namer = ShapeNamer::new(if page_has_shapes { before } else { Shapes::default() });
        let mut colliders = Vec::new();
        for collider in sketch.colliders {
            colliders.push(Collider {
                entity: collider.entity,
                shape: namer.name(collider.outline),
                position: collider.position,
                rotation: collider.rotation,
                motion: collider.motion,
                is_sensor: collider.is_sensor,
            });
        }
        *shapes = namer.now;
        Self {
            tick: world.tick(),
            is_3d: sketch.is_3d || schema.kinds().any(|kind| kind.axes().len() == 3),
            colliders,
            joints: sketch.joints,
            shapes: namer.to_send,
            entities: pose(&world.entities()),
            seen: seen_by.map(|seat| world.entities_seen_by(&[seat]).iter().map(hidden_fields).collect()),
            view: if world.rules().is_turn_based() { world.view(seen_by) } else { serde_json::Value::Null },
        }
    }
}

fn hidden_fields(entity: &Entity) -> (EntityId, Vec<usize>) {
    let hidden = entity.values().iter().enumerate().filter(|(_, value)| **value == Value::Hidden);
    (entity.id(), hidden.map(|(index, _)| index).collect())
}
