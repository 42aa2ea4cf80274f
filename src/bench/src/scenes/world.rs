//! What every scene has: the framebuffer, the atlas and the light map, and a square grid of places for boxes.

use glam::{Mat3, Mat4, Vec3};

use super::mesh::{self, Mesh, noise, seed};
use crate::egl::Context;
use crate::gl::*;
use crate::picture::{HEIGHT, WIDTH};

pub const SCREEN: Size = Size { width: WIDTH, height: HEIGHT };
pub const SKY: [f32; 4] = [0.4, 0.6, 1.0, 1.0];
pub const LIGHT_MAP_UNIT: u32 = 1;
/// The sections whose meshes change in each frame.
pub const REBUILDS: u32 = 23;
/// The tiles of the atlas that are animated, such as those of water and lava.
const ANIMATED_TILES: u32 = 95;

#[derive(Clone, Copy)]
pub struct Grid {
    side: u32,
}

impl Grid {
    pub fn holding(places: u32) -> Self {
        Self { side: (places - 1).isqrt() + 1 }
    }

    pub fn place(self, number: u32) -> Vec3 {
        Vec3::new((number % self.side) as f32, (number / self.side) as f32, 0.0)
    }

    /// A camera that looks down on the whole grid at a slant, and turns a little in each frame.
    pub fn view(self, frame: u32) -> Mat4 {
        let side = self.side as f32;
        let slant = Mat3::from_cols(Vec3::X, Vec3::new(0.0, 1.0, 0.3), Vec3::new(0.0, 0.5, -0.3));
        Mat4::from_mat3(slant * Mat3::from_rotation_z(frame as f32 / 500.0) * (1.5 / side))
            * Mat4::from_translation(Vec3::new(side, side, 0.0) / -2.0)
    }
}

/// An opaque colour that is not too dark to tell from another.
pub fn color(seed: u32) -> Texel {
    let [red, green, blue, _] = noise(seed).to_le_bytes().map(|channel| channel | 0x40);
    [red, green, blue, 255]
}

/// Makes a texture of 16 by 16 tiles, each of one colour.
fn tiled_texture(gl: &Gl, tile: u32, number: u32) -> Texture {
    gl.painted_texture(16 * tile, |x, y| color(seed(number, y / tile * 16 + x / tile)))
}

pub struct World<'a> {
    pub context: &'a Context<'a>,
    pub gl: &'a Gl,
    pub sections: u32,
    pub grid: Grid,
    pub screen: Framebuffer,
    pub atlas: Texture,
    light_map: Texture,
    indices: Buffer,
}

impl<'a> World<'a> {
    pub fn new(context: &'a Context, sections: u32) -> Self {
        let gl = &context.gl;
        let screen = gl.new_framebuffer();
        gl.add_renderbuffer(Attachment::Color0, Format::Rgba8, SCREEN);
        gl.add_renderbuffer(Attachment::Depth, Format::Depth24, SCREEN);
        gl.viewport(SCREEN);
        gl.clear_color(SKY);
        gl.enable(Capability::DepthTest);
        gl.blend_factors(Factor::SourceAlpha, Factor::OneMinusSourceAlpha);
        let (light_map, atlas) = (tiled_texture(gl, 1, 0), tiled_texture(gl, TILE, 1));
        let indices = gl.static_buffer(BufferTarget::Array, bytemuck::cast_slice(&mesh::indices()));
        Self { context, gl, sections, grid: Grid::holding(sections), screen, atlas, light_map, indices }
    }

    /// Rewrites the light map and part of the atlas, while earlier frames still read them. It leaves unit 0 selected,
    /// with the atlas bound.
    pub fn animate_textures(&self, frame: u32) {
        let gl = self.gl;
        let light = |index| 128 + (index as u32 % TILE * 7 + frame % 16) as u8;
        gl.select_unit(LIGHT_MAP_UNIT);
        gl.bind_texture(self.light_map);
        gl.upload_tile(0, &std::array::from_fn(|index| [light(index), light(index), light(index), 255]));
        gl.select_unit(0);
        gl.bind_texture(self.atlas);
        (0..ANIMATED_TILES).for_each(|tile| gl.upload_animated_tile(tile, &[color(seed(frame, tile)); _]));
    }

    /// Makes a vertex array with the indices of a mesh and all its attributes enabled, but with no vertices yet.
    pub fn new_vertex_array(&self) -> VertexArray {
        let array = self.gl.new_vertex_array();
        self.gl.bind_buffer(BufferTarget::Element, self.indices);
        (0..mesh::ATTRIBUTES).for_each(|location| self.gl.enable_attribute(location));
        array
    }

    /// Makes a vertex array that draws the mesh at the start of `buffer`.
    pub fn vertex_array_of(&self, buffer: Buffer) -> VertexArray {
        let array = self.new_vertex_array();
        self.gl.bind_buffer(BufferTarget::Array, buffer);
        mesh::point_attributes(self.gl);
        array
    }

    pub fn new_mesh(&self, seed: u32) -> Buffer {
        self.gl.static_buffer(BufferTarget::Array, Mesh::new(seed).bytes())
    }
}

/// The textures of the entities.
pub struct Skins([Texture; 32]);

impl Skins {
    pub fn new(gl: &Gl) -> Self {
        Self(std::array::from_fn(|number| tiled_texture(gl, 4, 2 + number as u32)))
    }

    pub fn bind(&self, gl: &Gl, choice: u32) {
        gl.bind_texture(self.0[choice as usize % self.0.len()]);
    }
}

/// A buffer for each section of terrain, each of which always holds a mesh.
pub struct Sections(pub Vec<Buffer>);

impl Sections {
    pub fn new(world: &World) -> Self {
        Self((0..world.sections).map(|section| world.new_mesh(section)).collect())
    }

    /// Gives a few of the sections new meshes.
    pub fn rebuild(&self, gl: &Gl, frame: u32) {
        for seed in (0..REBUILDS).map(|nth| seed(frame, nth)) {
            gl.bind_buffer(BufferTarget::Array, self.0[noise(!seed) as usize % self.0.len()]);
            gl.buffer_data(BufferTarget::Array, Mesh::new(seed).bytes(), Usage::Static);
        }
    }
}
