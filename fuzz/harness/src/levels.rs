//! The target `gltf`: a file becomes a collision mesh, and a ray is cast at it.

use std::hint::black_box;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tickwire_sim::three_d::mesh_from_gltf;
use tickwire_sim::three_d::rapier3d::prelude::{Ray, Vector};

const CORNERS: [f32; 12] = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0];
const INDICES: [u8; 4] = [0, 1, 2, 3];

pub fn run(input: &[u8]) -> Option<()> {
    let mesh = mesh_from_gltf(input).ok()?;
    let bounds = mesh.compute_local_aabb();
    assert!(bounds.mins.is_finite() && bounds.maxs.is_finite(), "a mesh reaches {bounds:?}");
    black_box(mesh.cast_local_ray(&Ray::new(bounds.center() + Vector::Y, Vector::NEG_Y), 10.0, true));
    Some(())
}

/// A square as triangles, a strip and a fan, under nodes with each kind of transform.
fn scene(buffer: &Value) -> String {
    let primitive = |mode| json!({"attributes": {"POSITION": 0}, "indices": 1, "mode": mode});
    let scene = json!({
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [
            {"mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 2, 0, 1]},
            {"translation": [20, 0, 0], "children": [2]},
            {"mesh": 0, "scale": [10, 10, 10], "rotation": [0, 0, 0.6, 0.8]},
        ],
        "meshes": [{"primitives": [primitive(5), primitive(6), {"attributes": {"POSITION": 0}}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "byteOffset": 0, "componentType": 5121, "count": 4, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48, "byteStride": 12},
            {"buffer": 0, "byteOffset": 48, "byteLength": 4},
        ],
        "buffers": [buffer],
    });
    scene.to_string()
}

/// The same scene as a `.gltf` and as a `.glb`.
pub fn seeds() -> Vec<Vec<u8>> {
    let data = [CORNERS.map(f32::to_le_bytes).as_flattened(), &INDICES].concat();
    let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&data));
    let text = scene(&json!({"byteLength": data.len(), "uri": uri}));

    let length = |len: usize| (len as u32).to_le_bytes();
    let json = scene(&json!({"byteLength": data.len()}));
    let chunks =
        [&length(json.len()), &b"JSON"[..], json.as_bytes(), &length(data.len()), b"BIN\0", &data].concat();
    let binary = [&b"glTF\x02\0\0\0"[..], &length(12 + chunks.len()), &chunks].concat();
    vec![text.into_bytes(), binary]
}
