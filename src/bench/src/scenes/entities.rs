//! The scene `entities`, which draws as the game draws mobs, particles and its interface: before each draw come fresh
//! vertices and another program, texture and state.

use super::material::{Material, Placement, Shading};
use super::mesh::{self, Mesh, noise};
use super::world::{Grid, Skins, World};
use super::{Draw, Frame};
use crate::Result;
use crate::gl::*;

const BATCHES: u32 = 600;
const MATERIALS: usize = 8;

pub struct Entities {
    materials: Vec<Material>,
    skins: Skins,
}

impl Entities {
    pub fn new(world: &World) -> Result<Self> {
        let material = |number| {
            let ending = format!("result = surface * {:?};", 1.0 - number as f32 / 16.0);
            Material::new(world, Placement::Uniform, Shading::ending(&ending))
        };
        let materials = (0..MATERIALS).map(material).collect::<Result<_>>()?;
        world.vertex_array_of(world.gl.new_buffer(BufferTarget::Array));
        Ok(Self { materials, skins: Skins::new(world.gl) })
    }
}

impl Draw for Entities {
    fn grid(&self, _: &World) -> Grid {
        Grid::holding(BATCHES)
    }

    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let (gl, grid) = (world.gl, self.grid(world));
        for batch in 0..BATCHES {
            let [material, skin, switches, _] = noise(batch).to_le_bytes();
            let material = &self.materials[usize::from(material) % MATERIALS];
            material.apply(gl, frame);
            material.move_to(gl, grid.place(batch));
            self.skins.bind(gl, skin.into());
            gl.switch(Capability::Blend, switches & 1 != 0);
            gl.switch(Capability::CullFace, switches & 2 != 0);
            gl.write_depth(switches & 12 != 0);
            let mesh = Mesh::new(batch.wrapping_add(frame.number));
            match batch % 2 {
                0 => gl.buffer_data(BufferTarget::Array, mesh.bytes(), Usage::Dynamic),
                _ => gl.buffer_sub_data(BufferTarget::Array, mesh.bytes()),
            }
            // SAFETY: the scene's one vertex array has the indices, and its buffer has just been given a mesh.
            unsafe { mesh::draw(gl) };
        }
        gl.write_depth(true);
        Ok(())
    }
}
