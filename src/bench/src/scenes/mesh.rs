//! The one shape that the scenes draw: a box of six quads, in the vertex format of Minecraft's terrain.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::gl::*;

pub const VERTICES: u32 = 24;
const INDICES: u32 = 36;
pub const STRIDE: u32 = size_of::<Vertex>() as u32;

const POSITION: Attribute = Attribute { components: 3, scalar: Scalar::Float, offset: offset_of!(Vertex, position) };
const COLOR: Attribute = Attribute { components: 4, scalar: Scalar::UnsignedByte, offset: offset_of!(Vertex, color) };
const TEXEL: Attribute = Attribute { components: 2, scalar: Scalar::Float, offset: offset_of!(Vertex, texel) };
const LIGHT: Attribute = Attribute { components: 2, scalar: Scalar::Short, offset: offset_of!(Vertex, light) };
/// The attributes that shaders read as floats, by location. The light's integers come after them.
const FLOATS: [Attribute; 3] = [POSITION, COLOR, TEXEL];
pub const ATTRIBUTES: u32 = 4;
pub const CLIENT_ARRAYS: [ClientArray; 3] = [ClientArray::Vertex, ClientArray::Color, ClientArray::Coordinate];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    color: [u8; 4],
    pub texel: [f32; 2],
    light: [i16; 2],
    /// Takes the place of the game's normal, which no scene reads.
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Mesh(pub [Vertex; VERTICES as usize]);

/// A box of side 1. Faces 0 and 1 look along x, the next two along y and the last two along z.
const UNIT_BOX: Mesh = {
    let mut vertices = [Vertex { position: [0.0; 3], color: [0; 4], texel: [0.0; 2], light: [0; 2], padding: 0 }; _];
    let mut index = 0;
    while index < VERTICES as usize {
        let (face, vertex) = (index / 4, &mut vertices[index]);
        let (axis, is_far) = (face / 2, face % 2 == 1);
        let [along, across] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]][index % 4];
        // Swapping the two directions makes a near face wind counter-clockwise from outside, as a far one does.
        vertex.position[axis] = if is_far { 1.0 } else { 0.0 };
        vertex.position[(axis + 1) % 3] = if is_far { along } else { across };
        vertex.position[(axis + 2) % 3] = if is_far { across } else { along };
        let shade = 155 + 20 * face as u8;
        vertex.color = [shade, shade, shade, 200];
        // The middle of a tile is one colour on any implementation, however it rounds a texel's address.
        vertex.texel = [(0.25 + along / 2.0) / 16.0, (0.25 + across / 2.0) / 16.0];
        index += 1;
    }
    Mesh(vertices)
};

/// Bits that look random and depend only on `seed`.
pub fn noise(seed: u32) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = (u64::from(seed) + 1).wrapping_mul(GOLDEN_RATIO);
    ((product ^ (product >> 29)).wrapping_mul(GOLDEN_RATIO) >> 32) as u32
}

/// A seed for the nth thing that a frame makes.
pub fn seed(frame: u32, nth: u32) -> u32 {
    frame.wrapping_mul(1021).wrapping_add(nth)
}

impl Mesh {
    /// A box at `place`, whose height, atlas tile and light depend on `seed`.
    pub fn at(place: Vec3, seed: u32) -> Self {
        let [height, column, row, light] = noise(seed).to_le_bytes().map(|byte| byte % 16);
        let size = Vec3::new(0.8, 0.8, 0.4 + f32::from(height) / 20.0);
        let mut mesh = UNIT_BOX;
        for vertex in &mut mesh.0 {
            vertex.position = (place + size * Vec3::from(vertex.position)).into();
            vertex.texel = [vertex.texel[0] + f32::from(column) / 16.0, vertex.texel[1] + f32::from(row) / 16.0];
            vertex.light = [i16::from(light) * 16, 240];
        }
        mesh
    }

    pub fn new(seed: u32) -> Self {
        Self::at(Vec3::ZERO, seed)
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// The indices that make two triangles of each quad.
pub fn indices() -> Vec<u16> {
    (0..VERTICES as u16).step_by(4).flat_map(|first| [0, 1, 2, 2, 3, 0].map(|corner| first + corner)).collect()
}

/// Points the bound vertex array at the bound array buffer.
pub fn point_attributes(gl: &Gl) {
    (0..).zip(FLOATS).for_each(|(location, attribute)| gl.attribute_pointer(location, attribute, STRIDE));
    gl.integer_attribute_pointer(ATTRIBUTES - 1, LIGHT, STRIDE);
}

/// Makes the bound vertex array read every attribute from whichever buffer is at binding 0.
pub fn describe_attributes(gl: &Gl) {
    (0..).zip(FLOATS).for_each(|(location, attribute)| gl.attribute_format(location, attribute));
    gl.integer_attribute_format(ATTRIBUTES - 1, LIGHT);
    (0..ATTRIBUTES).for_each(|location| gl.attribute_binding(location, 0));
}

/// # Safety
/// The bound vertex array has [`indices`], and a buffer that holds a mesh.
#[inline]
pub unsafe fn draw(gl: &Gl) {
    // SAFETY: the indices name only the vertices of one mesh.
    unsafe { gl.draw_elements(INDICES) };
}

/// Points the fixed-function arrays at a mesh, and draws it as quads.
///
/// # Safety
/// `start` is the address of a mesh, or the offset of one in the bound array buffer.
#[inline]
pub unsafe fn draw_quads(gl: &Gl, fixed: &FixedFunction, start: usize) {
    fixed.vertex_pointer(POSITION, STRIDE, start);
    fixed.color_pointer(COLOR, STRIDE, start);
    fixed.coordinate_pointer(TEXEL, STRIDE, start);
    // SAFETY: the only arrays that a scene enables have just been pointed at the mesh.
    unsafe { gl.draw_arrays(Mode::Quads, VERTICES) };
}
