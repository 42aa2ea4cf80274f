//! The scene `regions`, which draws terrain as Sodium does: one multi-draw for each region of sections, with new meshes
//! copied in from a persistently mapped buffer.

use std::ptr::NonNull;

use glam::Vec3;

use super::material::{LAYERS, Layers, Placement};
use super::mesh::{self, Mesh, noise, seed};
use super::world::{REBUILDS, World};
use super::{Draw, Frame, IN_FLIGHT};
use crate::gl::*;
use crate::{Error, Result};

const SECTIONS: u32 = 256;
/// A section is drawn as three ranges, each of the two quads that face along one axis.
const RANGES: usize = SECTIONS as usize * 3;
const RANGE_INDICES: u32 = 12;
const RANGE_VERTICES: u32 = mesh::VERTICES / 3;
const STAGED_MESHES: usize = (IN_FLIGHT + 1) * REBUILDS as usize;

pub struct Regions {
    desktop: Desktop,
    layers: Layers,
    regions: Vec<(VertexArray, Buffer)>,
    /// The mapping of the buffer that is bound for copies to read.
    staging: NonNull<Mesh>,
    base_vertices: [u32; RANGES],
}

impl Regions {
    pub fn new(world: &World) -> Result<Self> {
        let (gl, desktop) = (world.gl, world.context.desktop()?);
        let (size, access) = (STAGED_MESHES * size_of::<Mesh>(), Access::CoherentPersistentWrite);
        gl.new_buffer(BufferTarget::CopyRead);
        desktop.buffer_storage(BufferTarget::CopyRead, size, access);
        let staging = NonNull::new(gl.map_buffer(BufferTarget::CopyRead, size, access).cast())
            .ok_or_else(|| Error::Unsupported("needs persistent mapping".into()))?;
        let new_region = |first| {
            let meshes: Vec<_> =
                (first..first + SECTIONS).map(|section| Mesh::at(world.grid.place(section), section)).collect();
            let buffer = gl.static_buffer(BufferTarget::Array, bytemuck::cast_slice(&meshes));
            (world.vertex_array_of(buffer), buffer)
        };
        Ok(Self {
            desktop,
            layers: Layers::new(world, Placement::Uniform, LAYERS)?,
            regions: (0..world.sections).step_by(SECTIONS as usize).map(new_region).collect(),
            staging,
            base_vertices: std::array::from_fn(|range| range as u32 * RANGE_VERTICES),
        })
    }

    fn rebuild(&self, world: &World, frame: &Frame) {
        for nth in 0..REBUILDS {
            let seed = seed(frame.number, nth);
            let (section, staged) = (noise(!seed) % world.sections, frame.slot() * REBUILDS as usize + nth as usize);
            // SAFETY: the buffer stays mapped, has room for each slot, and the GPU has finished with this slot.
            unsafe { self.staging.add(staged).write_unaligned(Mesh::at(world.grid.place(section), seed)) };
            world.gl.bind_buffer(BufferTarget::CopyWrite, self.regions[(section / SECTIONS) as usize].1);
            let size = size_of::<Mesh>();
            world.gl.copy_buffer(staged * size, (section % SECTIONS) as usize * size, size);
        }
    }
}

impl Draw for Regions {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        self.rebuild(world, frame);
        self.layers.draw(world.gl, frame, self.regions.len() as u32, |material, regions| {
            for region in regions {
                material.move_to(world.gl, Vec3::Z * (region % 2) as f32 / 10.0);
                world.gl.bind_vertex_array(self.regions[region as usize].0);
                // SAFETY: the three lists are of one length, and the ranges cover exactly the region's meshes.
                unsafe { self.desktop.multi_draw(&[RANGE_INDICES; RANGES], &[0; RANGES], &self.base_vertices) };
            }
        });
        Ok(())
    }
}
