//! 3D levels: meshes from glTF files, and their absence from keyframes.
#![cfg(feature = "gltf")]

use std::cell::Cell;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tickwire_sim::three_d::prelude::*;
use tickwire_sim::three_d::rapier3d::parry::utils::Array2;
use tickwire_sim::three_d::{GltfError, mesh_from_gltf};
use tickwire_sim::{GameType, Level, Rules, World, state_size};

thread_local!(static EDITED_HEIGHT: Cell<f32> = const { Cell::new(0.0) });

#[derive(Clone, Default, Serialize, Deserialize)]
struct Config {
    side: u16,
    is_height_field: bool,
    is_secret: bool,
    /// The tick on which the game makes its ground slippery.
    icy_at: u64,
}

#[derive(Clone, Serialize, Deserialize, Replicate)]
#[replicate(body(reach = 200.0, speed = 50.0))]
struct Boulder {
    #[field(vector = 9.0, step = 0.01)]
    wind: Vector,
    #[field(rotation)]
    aim: Rotation,
}

impl Body for Boulder {
    fn build(&self) -> (RigidBodyBuilder, ColliderBuilder) {
        (RigidBodyBuilder::dynamic(), ColliderBuilder::cuboid(0.5, 0.5, 0.5))
    }
}

#[derive(Clone, Serialize, Deserialize, State)]
struct Valley {
    #[level]
    config: Config,
    #[level]
    ground: ColliderHandle,
    physics: Physics,
    boulders: Table<Boulder>,
}

impl Game for Valley {
    const NAME: &'static str = "valley";
    type Config = Config;
    type Input = ();
    type Command = ();
    type Event = ();

    fn setup(config: &Config) -> Result<Setup, String> {
        Ok(Setup::real_time(1, []).with_state::<Self>(config))
    }

    fn new(config: &Config, seed: Seed) -> Self {
        let mut rng = Rng::new(if config.is_secret { seed } else { seed.level() });
        let lines = usize::from(config.side) + 1;
        let mut heights: Vec<_> = (0..lines * lines).map(|_| rng.between(0.0, 0.1)).collect();
        heights[1] += EDITED_HEIGHT.get();
        let field = HeightField::new(Array2::new(lines, lines, heights), Vector::new(100.0, 1.0, 100.0));
        let ground = if config.is_height_field {
            SharedShape::new(field)
        } else {
            let (corners, triangles) = field.to_trimesh();
            SharedShape::trimesh(corners, triangles).unwrap()
        };
        let mut physics = Physics::predicted(Vector::new(0.0, -20.0, 0.0), 1.0 / 60.0);
        let ground = physics.insert_collider(ColliderBuilder::new(ground), None);
        let mut boulders = Table::new();
        let boulder = Boulder { wind: Vector::X, aim: Rotation::IDENTITY };
        boulders.spawn(&mut physics, None, 1.5 * Vector::Y, boulder);
        Self { config: config.clone(), ground, physics, boulders }
    }

    fn step(&mut self, frame: &Frame<'_, Self>, _: &mut Outcome<'_, Self>) {
        self.physics.step();
        if frame.tick().0 == self.config.icy_at {
            self.physics.colliders[self.ground].set_friction(0.0);
        }
        // An edit that waits for the next step, beside the level.
        if frame.tick().0.is_multiple_of(7) && frame.tick().0 < 30 {
            let boulder = Boulder { wind: Vector::Z, aim: Rotation::IDENTITY };
            let place = Vector::new(frame.tick().0 as f32, 1.0, 0.0);
            self.boulders.spawn(&mut self.physics, None, place, boulder);
        }
    }
}

fn valley(options: Value) -> Rules {
    GameType::of::<Valley>().configure_json(&options.to_string()).unwrap()
}

#[test]
fn a_level_of_100_000_triangles_adds_nothing_to_a_keyframe() {
    for is_height_field in [false, true] {
        let [small, large] = [1, 224].map(|side| {
            let rules = valley(json!({"side": side, "is_height_field": is_height_field}));
            state_size(&World::new(&rules, Seed::from(1)).keyframe())
        });
        assert!(large < 5000 && large.abs_diff(small) < 16, "{small}, {large}");
    }
}

#[test]
fn a_world_that_is_loaded_on_every_tick_keeps_every_byte_of_one_that_never_is() {
    for options in [
        json!({"side": 20}),
        json!({"side": 20, "is_height_field": true}),
        json!({"side": 20, "is_secret": true}),
        json!({"side": 20, "icy_at": 40}),
    ] {
        let rules = valley(options.clone());
        let mut kept = World::new(&rules, Seed::from(7));
        let mut loaded = kept.clone();
        for tick in (1..200).map(Tick) {
            loaded = World::load(&rules, &loaded.keyframe()).unwrap();
            kept.step(tick, &[]);
            loaded.step(tick, &[]);
            assert_eq!(kept.diff(&loaded), [], "{options} on tick {tick}");
            assert!(kept.keyframe() == loaded.keyframe(), "{options} on tick {tick}");
        }
        let boulder = loaded.entities().all::<Boulder>().next().unwrap();
        assert!((0.4..0.7).contains(&boulder.position.y), "{options}: {boulder:?}");
        assert_eq!((boulder.wind, boulder.aim), (Vector::X, Rotation::IDENTITY));
    }
}

#[test]
fn an_edited_level_is_noticed_by_a_load_and_by_a_client() {
    let rules = valley(json!({"side": 8}));
    let keyframe = World::new(&rules, Seed::from(1)).keyframe();
    let level_hash = || Level::new(&rules, Seed::from(1)).unwrap().hash();
    let before = level_hash();
    EDITED_HEIGHT.set(1e-4);
    assert!(World::load(&rules, &keyframe).unwrap_err().to_string().contains("another level"));
    assert_ne!(level_hash(), before);
}

/// A square of side 1 on the ground, as a strip, shown twice: once where it is, and once ten times as large, turned
/// upright and moved by its parent.
fn squares() -> Value {
    let corners: [f32; 12] = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0];
    let bytes = [corners.map(f32::to_le_bytes).as_flattened(), &[0, 1, 2, 3]].concat();
    let quarter = std::f32::consts::FRAC_1_SQRT_2;
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [
            {"mesh": 0},
            {"translation": [20, 0, 0], "children": [2]},
            {"mesh": 0, "scale": [10, 10, 10], "rotation": [0, 0, quarter, quarter]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 5}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5121, "count": 4, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 52}],
        "buffers": [{"byteLength": 52, "uri": format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))}],
    })
}

#[test]
fn a_scenes_nodes_put_their_meshes_in_place() {
    let plain = squares().to_string();
    for file in [format!("\u{feff}{plain}\r\n"), plain] {
        let mesh = mesh_from_gltf(file.as_bytes()).unwrap();
        assert_eq!(mesh.as_trimesh().unwrap().num_triangles(), 4);
        let bounds = mesh.compute_local_aabb();
        assert!(
            bounds.mins.length() < 1e-4 && bounds.maxs.distance(Vector::new(20.0, 10.0, 10.0)) < 1e-4,
            "{bounds:?}"
        );
    }
}

#[test]
fn a_bad_file_gets_an_error_that_names_the_cause() {
    for (place, value, words) in [
        ("/buffers/0/uri", json!("level.bin"), "needs a second file"),
        ("/buffers/0/uri", json!("data:;base64,%"), "not base64"),
        ("/accessors/0/count", json!(5), "outside its data"),
        ("/accessors/0/count", json!(u64::MAX), "too large"),
        ("/accessors/0/count", json!(3), "a corner that its mesh lacks"),
        ("/accessors/0/type", json!("VEC2"), "not three floats"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "an accessor that it lacks"),
        ("/meshes/0/primitives/0/mode", json!(1), "no triangles"),
        ("/nodes/1/children", json!([1]), "in its scene twice"),
        ("/nodes/1/translation", json!([1e30, 0, 0]), "from the origin"),
        ("/scenes", json!([]), "no triangles"),
        ("/asset", json!(1), "not a glTF 2.0 file"),
    ] {
        let mut file = squares();
        *file.pointer_mut(place).unwrap() = value;
        let error = mesh_from_gltf(file.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{place}: {error}");
    }
    let mut compressed = squares();
    compressed["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert!(matches!(mesh_from_gltf(compressed.to_string().as_bytes()), Err(GltfError::Unsupported(_))));
}

#[test]
fn no_damage_to_a_glb_file_panics() {
    let file = include_bytes!("../../examples/walker/level.glb");
    assert_eq!(mesh_from_gltf(file).unwrap().as_trimesh().unwrap().num_triangles(), 1152);
    let mut rng = Rng::new(Seed::from(1));
    let mut refused = 0;
    for round in 0..1500 {
        let mut damaged = file.to_vec();
        // Mostly in the header and the JSON, and there mostly by another digit.
        let at = rng.below(if round % 10 == 0 { file.len() as u64 } else { 620 }) as usize;
        damaged[at] = if round % 3 == 0 { rng.below(256) as u8 } else { b'0' + rng.below(10) as u8 };
        if round % 50 == 0 {
            damaged.truncate(at);
        }
        refused += usize::from(mesh_from_gltf(&damaged).is_err());
    }
    assert!((500..1500).contains(&refused), "{refused}");
}
