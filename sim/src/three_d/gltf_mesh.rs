//! A level's collision mesh from a glTF file.
//!
//! The `gltf` crate parses the file. Its validation and its readers panic on some damaged files, and a page cannot
//! catch that, so every index and range is looked up here instead.

use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Node, Root};
use rapier3d::glamx::{Mat4, Quat};
use rapier3d::prelude::{SharedShape, TriMeshFlags, Vector};

const MAX_FILE_BYTES: usize = 256 << 20;
/// Of the whole scene, with a mesh counted each time that a node shows it.
const MAX_TRIANGLES: usize = 2_000_000;
/// Of corners, indices and primitives together. Three of each for a triangle is the most that has a use.
const MAX_ELEMENTS: usize = 7 * MAX_TRIANGLES;
/// Metres from the origin. Beyond this an `f32` is coarser than a centimetre.
const MAX_COORDINATE: f32 = 100_000.0;
const GLB_HEADER_BYTES: usize = 12;

/// Why a glTF file gives no mesh.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GltfError {
    /// It cannot be parsed.
    #[error("this is not a glTF 2.0 file: {0}")]
    NotGltf(String),
    /// Its parts do not fit together.
    #[error("the glTF file is damaged: {0}")]
    Damaged(&'static str),
    /// It is valid, but needs what is named here.
    #[error("the glTF file needs {0}; export it as one plain .glb, without compression")]
    Unsupported(String),
    /// It is above a limit.
    #[error("the glTF file is too large: a level has at most {MAX_TRIANGLES} triangles, in {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// A corner has no place in a physics world.
    #[error("the glTF file has a corner that is not a number, or is over {MAX_COORDINATE} m from the origin")]
    OutOfReach,
    /// There is nothing to collide with.
    #[error("the glTF file's scene has no triangles")]
    Empty,
}

use GltfError::{Damaged, Empty, NotGltf, OutOfReach, TooLarge, Unsupported};

/// One triangle mesh of all that a file's scene shows, each node in its place, for `ColliderBuilder::new`.
///
/// The file is a `.glb`, or a `.gltf` with its data embedded. Materials, skins and animations are ignored. Loading
/// a large one takes a while, and the result is cheap to clone, so keep it in a `LazyLock`.
pub fn mesh_from_gltf(file: &[u8]) -> Result<SharedShape, GltfError> {
    let source = Source::parse(file)?;
    let mut mesh = Mesh::default();
    for (index, transform) in source.placed_meshes()? {
        let shown = source.root.meshes.get(index).ok_or(Damaged("a node names a mesh that it lacks"))?;
        for primitive in &shown.primitives {
            mesh.add(&source, primitive, transform)?;
        }
    }
    // Without the first, a body that slides over a flat floor would catch on the edges between its triangles.
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
    let has_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| mesh.corners[corner as usize]);
        (b - a).cross(c - a) != Vector::ZERO
    };
    let triangles = mesh.triangles.iter().copied().filter(has_area).collect();
    SharedShape::trimesh_with_flags(mesh.corners, triangles, flags).map_err(|_| Empty)
}

struct Source {
    root: Root,
    /// `None` for one that is in another file.
    buffers: Vec<Option<Vec<u8>>>,
}

impl Source {
    fn parse(file: &[u8]) -> Result<Self, GltfError> {
        if file.len() > MAX_FILE_BYTES {
            return Err(TooLarge);
        }
        if let [b'g', b'l', b'T', b'F', _, _, _, _, a, b, c, d, ..] = *file
            && !(GLB_HEADER_BYTES..=file.len()).contains(&(u32::from_le_bytes([a, b, c, d]) as usize))
        {
            return Err(Damaged("it is not as long as its header says"));
        }
        let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        let parsed = gltf::Gltf::from_slice_without_validation(file);
        let gltf::Gltf { document, mut blob } = parsed.map_err(|error| NotGltf(error.to_string()))?;
        let root = document.into_json();
        let changes_geometry = |name: &&String| name.contains("mesh") || name.contains("draco");
        if let Some(extension) = root.extensions_required.iter().find(changes_geometry) {
            return Err(Unsupported(format!("the extension {extension:?}")));
        }
        let mut buffers = Vec::new();
        for buffer in &root.buffers {
            buffers.push(match buffer.uri.as_deref().map(|uri| uri.split_once(";base64,")) {
                None => Some(blob.take().unwrap_or_default()),
                Some(Some((_, text))) => {
                    Some(BASE64_STANDARD.decode(text).map_err(|_| Damaged("a buffer is not base64"))?)
                }
                Some(None) => None,
            });
        }
        Ok(Self { root, buffers })
    }

    /// The index of each mesh that the scene shows, with the transform of the node that shows it.
    fn placed_meshes(&self) -> Result<Vec<(usize, Mat4)>, GltfError> {
        let scene = self.root.scenes.get(self.root.scene.map_or(0, |scene| scene.value())).ok_or(Empty)?;
        let mut waiting: Vec<_> = scene.nodes.iter().map(|node| (node.value(), Mat4::IDENTITY)).collect();
        let mut is_placed = vec![false; self.root.nodes.len()];
        let mut placed = Vec::new();
        while let Some((index, parent)) = waiting.pop() {
            let node = self.root.nodes.get(index).ok_or(Damaged("it names a node that it lacks"))?;
            if std::mem::replace(&mut is_placed[index], true) {
                return Err(Damaged("a node is in its scene twice"));
            }
            let transform = parent * transform_of(node);
            placed.extend(node.mesh.map(|mesh| (mesh.value(), transform)));
            waiting.extend(node.children.iter().flatten().map(|child| (child.value(), transform)));
        }
        Ok(placed)
    }

    fn accessor(&self, index: Index<Accessor>) -> Result<&Accessor, GltfError> {
        self.root.get(index).ok_or(Damaged("a mesh names an accessor that it lacks"))
    }

    /// The bytes of each element of an accessor, where one takes `size`.
    fn elements(&self, accessor: &Accessor, size: usize) -> Result<impl Iterator<Item = &[u8]>, GltfError> {
        const OUTSIDE: GltfError = Damaged("an accessor reaches outside its data");
        let (Some(view), None) = (accessor.buffer_view, &accessor.sparse) else {
            return Err(Unsupported("sparse data".to_owned()));
        };
        let view = self.root.get(view).ok_or(OUTSIDE)?;
        let buffer = self.buffers.get(view.buffer.value()).ok_or(OUTSIDE)?;
        let buffer = buffer.as_deref().ok_or_else(|| Unsupported("a second file".to_owned()))?;
        let number = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let count = number(accessor.count.0);
        let bytes = buffer
            .get(view.byte_offset.map_or(0, |offset| number(offset.0))..)
            .and_then(|rest| rest.get(..number(view.byte_length.0)))
            .and_then(|view| view.get(accessor.byte_offset.map_or(0, |offset| number(offset.0))..))
            .filter(|bytes| {
                count.saturating_sub(1).saturating_mul(stride).saturating_add(size) <= bytes.len()
            })
            .ok_or(OUTSIDE)?;
        Ok(bytes.chunks(stride).take(count).map(move |element| &element[..size]))
    }

    fn corners(&self, accessor: &Accessor) -> Result<Vec<Vector>, GltfError> {
        let (Valid(GenericComponentType(ComponentType::F32)), Valid(Type::Vec3)) =
            (accessor.component_type, accessor.type_)
        else {
            return Err(Damaged("a position is not three floats"));
        };
        let corner = |bytes: &[u8]| {
            let (parts, _) = bytes.as_chunks();
            Vector::from_array([0, 1, 2].map(|axis| f32::from_le_bytes(parts[axis])))
        };
        Ok(self.elements(accessor, size_of::<[f32; 3]>())?.map(corner).collect())
    }

    fn indices(&self, accessor: &Accessor) -> Result<Vec<u32>, GltfError> {
        let Valid(GenericComponentType(
            whole @ (ComponentType::U8 | ComponentType::U16 | ComponentType::U32),
        )) = accessor.component_type
        else {
            return Err(Damaged("an index is not a whole number"));
        };
        let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
        Ok(self.elements(accessor, whole.size())?.map(index).collect())
    }
}

fn transform_of(node: &Node) -> Mat4 {
    if let Some(matrix) = &node.matrix {
        return Mat4::from_cols_array(matrix);
    }
    Mat4::from_scale_rotation_translation(
        node.scale.map_or(Vector::ONE, Vector::from),
        node.rotation.map_or(Quat::IDENTITY, |rotation| Quat::from_array(rotation.0)),
        node.translation.map_or(Vector::ZERO, Vector::from),
    )
}

#[derive(Default)]
struct Mesh {
    corners: Vec<Vector>,
    triangles: Vec<[u32; 3]>,
    /// The work so far. A small file can show one large mesh many times.
    elements: usize,
}

impl Mesh {
    fn count(&mut self, elements: u64) -> Result<(), GltfError> {
        self.elements = self.elements.saturating_add(usize::try_from(elements).unwrap_or(usize::MAX));
        if self.elements > MAX_ELEMENTS { Err(TooLarge) } else { Ok(()) }
    }

    fn add(&mut self, source: &Source, primitive: &Primitive, transform: Mat4) -> Result<(), GltfError> {
        self.count(1)?;
        let Valid(mode @ (Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)) = primitive.mode else {
            return Ok(());
        };
        let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { return Ok(()) };
        let positions = source.accessor(positions)?;
        self.count(positions.count.0)?;
        let corners = source.corners(positions)?;
        let indices = match primitive.indices {
            Some(indices) => {
                let indices = source.accessor(indices)?;
                self.count(indices.count.0)?;
                source.indices(indices)?
            }
            None => (0..corners.len() as u32).collect(),
        };
        if indices.iter().any(|&index| index as usize >= corners.len()) {
            return Err(Damaged("a triangle names a corner that its mesh lacks"));
        }

        let first = self.corners.len() as u32;
        for corner in corners {
            let placed = transform.transform_point3(corner);
            if !placed.abs().cmple(Vector::splat(MAX_COORDINATE)).all() {
                return Err(OutOfReach);
            }
            self.corners.push(placed);
        }
        let is_mirrored = transform.determinant() < 0.0;
        for [a, b, c] in triangles(mode, &indices) {
            let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
            self.triangles.push(corners.map(|corner| first + corner));
        }
        if self.triangles.len() > MAX_TRIANGLES { Err(TooLarge) } else { Ok(()) }
    }
}

fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let runs = indices.windows(3);
    match mode {
        Mode::TriangleStrip => {
            runs.enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect()
        }
        Mode::TriangleFan => runs.map(|run| [indices[0], run[1], run[2]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    }
}
