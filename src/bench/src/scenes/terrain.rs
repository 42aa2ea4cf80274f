//! The scenes that make one draw for each section of terrain: `chunks`, `blocks` and `flight`.

use std::cell::RefCell;

use bytemuck::Zeroable;
use glam::Vec3;

use super::material::{LAYERS, Layers, Material, PLACE_BINDING, Placement, Shading};
use super::mesh::{self, Mesh, noise, seed};
use super::world::{REBUILDS, SCREEN, Sections, World, color};
use super::{Draw, Frame, IN_FLIGHT};
use crate::gl::*;
use crate::{Error, Result};

/// Minecraft 1.17 to 1.21.4: each section has a loose uniform and a vertex array.
pub struct Chunks {
    layers: Layers,
    sections: Sections,
    arrays: Vec<VertexArray>,
}

impl Chunks {
    pub fn new(world: &World, shadings: [Shading; 3]) -> Result<Self> {
        let (layers, sections) = (Layers::new(world, Placement::Uniform, shadings)?, Sections::new(world));
        let arrays = sections.0.iter().map(|&buffer| world.vertex_array_of(buffer)).collect();
        Ok(Self { layers, sections, arrays })
    }

    #[inline]
    pub fn draw_section(&self, gl: &Gl, material: &Material, section: u32, place: Vec3) {
        material.move_to(gl, place);
        gl.bind_vertex_array(self.arrays[section as usize]);
        // SAFETY: each array has the indices, and a section's buffer.
        unsafe { mesh::draw(gl) };
    }
}

impl Draw for Chunks {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        self.sections.rebuild(world.gl, frame.number);
        self.layers.draw(world.gl, frame, world.sections, |material, sections| {
            sections.for_each(|section| self.draw_section(world.gl, material, section, world.grid.place(section)));
        });
        Ok(())
    }
}

/// Minecraft from 1.21.6: each section has a range of a uniform buffer, and a vertex buffer in one vertex array.
pub struct Blocks {
    layers: Layers,
    sections: Sections,
    places: [Buffer; IN_FLIGHT + 1],
    stride: usize,
}

impl Blocks {
    /// The game's render passes in a frame. They all draw to one framebuffer.
    const PASSES: u32 = 66;

    pub fn new(world: &World) -> Result<Self> {
        let (gl, stride) = (world.gl, world.gl.uniform_stride());
        let (layers, sections) = (Layers::new(world, Placement::Block, LAYERS)?, Sections::new(world));
        let places = std::array::from_fn(|_| {
            let buffer = gl.new_buffer(BufferTarget::Uniform);
            gl.reserve_buffer(BufferTarget::Uniform, world.sections as usize * stride, Usage::Dynamic);
            buffer
        });
        world.new_vertex_array();
        mesh::describe_attributes(gl);
        Ok(Self { layers, sections, places, stride })
    }

    fn write_places(&self, world: &World, buffer: Buffer) -> Result<()> {
        let gl = world.gl;
        gl.bind_buffer(BufferTarget::Uniform, buffer);
        let size = world.sections as usize * self.stride;
        let mapped = gl.map_buffer(BufferTarget::Uniform, size, Access::UnsynchronizedWrite);
        if mapped.is_null() {
            return Err(Error::Failed("a uniform buffer cannot be mapped".into()));
        }
        for section in 0..world.sections {
            // SAFETY: the mapping has `stride` bytes for each section, and that is at least 16.
            unsafe {
                mapped.add(section as usize * self.stride).cast::<Vec3>().write_unaligned(world.grid.place(section))
            };
        }
        gl.unmap_buffer(BufferTarget::Uniform);
        Ok(())
    }

    /// Makes the calls with which the game ends one of its passes and begins the next. They change nothing.
    fn next_pass(world: &World) {
        world.gl.bind_framebuffer(FramebufferTarget::Both, Framebuffer::default());
        world.gl.bind_framebuffer(FramebufferTarget::Both, world.screen);
        world.gl.viewport(SCREEN);
        [LevelLimit::Max, LevelLimit::Base]
            .into_iter()
            .cycle()
            .take(9)
            .for_each(|limit| world.gl.limit_levels(limit, 0));
    }
}

impl Draw for Blocks {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let (gl, places, pass_length) = (world.gl, self.places[frame.slot()], world.sections / Self::PASSES + 1);
        self.sections.rebuild(gl, frame.number);
        self.write_places(world, places)?;
        self.layers.draw(gl, frame, world.sections, |_, sections| {
            for section in sections {
                if section.is_multiple_of(pass_length) {
                    Self::next_pass(world);
                }
                gl.bind_uniform_range(PLACE_BINDING, places, section as usize * self.stride, 16);
                gl.bind_vertex_buffer(self.sections.0[section as usize], mesh::STRIDE);
                // SAFETY: the scene's one vertex array has the indices, and now a section's buffer.
                unsafe { mesh::draw(gl) };
            }
        });
        Ok(())
    }
}

/// Travel through the world of `chunks`: meshes of a real size arrive, and tiles are uploaded between draws.
pub struct Flight {
    chunks: Chunks,
    /// The bytes of an arriving section. Only its first mesh is drawn.
    arrival: RefCell<Vec<Mesh>>,
}

impl Flight {
    /// An arriving section has from half this many meshes to all of them, which is 96 KiB.
    const MESHES: usize = 128;
    const MAP_TILES: u32 = 64;
    const FIRST_MAP_TILE: u32 = 192;

    pub fn new(world: &World) -> Result<Self> {
        Ok(Self { chunks: Chunks::new(world, LAYERS)?, arrival: RefCell::new(vec![Mesh::zeroed(); Self::MESHES]) })
    }
}

impl Draw for Flight {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let (gl, mut arrival) = (world.gl, self.arrival.borrow_mut());
        // Only an eighth of the sections are replaced, which bounds the scene's memory.
        let replaced = &self.chunks.sections.0[..world.sections.div_ceil(8) as usize];
        for seed in (REBUILDS..3 * REBUILDS).map(|nth| seed(frame.number, nth)) {
            arrival[0] = Mesh::new(seed);
            let meshes = Self::MESHES - noise(seed) as usize % (Self::MESHES / 2);
            gl.bind_buffer(BufferTarget::Array, replaced[noise(!seed) as usize % replaced.len()]);
            gl.buffer_data(BufferTarget::Array, bytemuck::cast_slice(&arrival[..meshes]), Usage::Static);
        }
        self.chunks.draw(world, frame)?;
        for tile in 0..Self::MAP_TILES {
            gl.upload_tile(Self::FIRST_MAP_TILE + tile, &[color(seed(frame.number, tile)); _]);
            let place = Vec3::new(tile as f32, 0.0, 2.0);
            self.chunks.draw_section(gl, self.chunks.layers.last(), tile % world.sections, place);
        }
        Ok(())
    }
}
