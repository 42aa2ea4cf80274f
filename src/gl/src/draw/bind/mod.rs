//! The second step of a draw: gives the server the buffers, textures and uniforms that the program reads.
//!
//! A record is written only where a binding differs from the server's. Taking an object's handle also notes the open
//! chunk as the object's last use, so a new chunk makes every resource dirty, and each is noted once in every chunk that
//! uses it. Binding never starts a new chunk. Reading indices on the CPU may, since it can wait for the GPU, and a draw
//! that has done so calls [`Resources::renew`].

mod buffers;
mod images;
mod indices;
mod indirect;
mod loop_reports;
mod textures;
mod uniforms;
mod vertices;

pub use buffers::Slots;
pub use indices::{IndexSource, PulledIndices, Sequence, read_indices, vertices_named};
pub use indirect::{IndirectIndices, PackedDraws, is_known_without_restart, with_restart_table};
use tuff_wire::{SequenceNumber, record::PushConstants};
pub use uniforms::DrawParameters;
pub use vertices::{VertexBuffers, VertexRange};

use super::{DrawInputs, FixedFunction, plan::ShaderInputs};
use crate::{
    Result,
    emulate::Emulations,
    state::{Dirty, Enables},
    stream::Recorder,
};

/// The uniforms, which change between most draws.
const UNIFORMS: Dirty = Dirty::LOOSE_BLOCK.union(Dirty::UNIFORM_BUFFERS).union(Dirty::PUSH_CONSTANTS);

/// What the server has bound for this context.
#[derive(Default)]
pub struct Resources {
    /// The chunk in which the resources' last uses were noted, and the device's count of moved images at that time.
    chunk: SequenceNumber,
    image_epoch: u64,
    parameters: DrawParameters,
    state_uniforms: uniforms::StateUniforms,
    pub vertices: VertexBuffers,
    pub indices: indices::IndexBuffer,
    pub slots: Slots,
    textures: textures::TextureSlots,
}

/// Makes the draw framebuffer the server's target, if it may have changed.
#[inline(always)]
pub fn bind_target(gl: &mut DrawInputs<impl FixedFunction>) -> Result {
    if gl.dirty.contains(Dirty::TARGET) {
        let encodes_srgb = gl.state.enabled.contains(Enables::FRAMEBUFFER_SRGB);
        let changed = gl.bindings.framebuffers.bind_draw_target(gl.recorder, gl.api, encodes_srgb)?;
        *gl.dirty = (*gl.dirty - Dirty::TARGET) | changed;
    }
    Ok(())
}

impl Resources {
    /// Marks every resource dirty if a new chunk has begun or an image has moved, and returns whether either has.
    #[inline(always)]
    pub fn mark_stale(&mut self, recorder: &Recorder, dirty: &mut Dirty) -> bool {
        let now = (recorder.stream.sequence_number(), recorder.device().image_epoch());
        let is_stale = now != (self.chunk, self.image_epoch);
        if is_stale {
            (self.chunk, self.image_epoch) = now;
            *dirty |= Dirty::RESOURCES;
        }
        is_stale
    }

    /// Whether [`Self::mark_stale`] would find nothing stale.
    #[inline(always)]
    pub fn is_current(&self, recorder: &Recorder) -> bool {
        self.chunk == recorder.stream.sequence_number() && self.image_epoch == recorder.device().image_epoch()
    }

    /// What every draw must treat as dirty, because it changes unannounced.
    #[inline(always)]
    pub fn per_draw(&self) -> Dirty {
        self.vertices.per_draw | self.textures.per_draw
    }

    /// Whether [`Self::update_steady`] can follow a change of the model-view matrix.
    #[inline]
    pub fn has_usual_matrices(&self) -> bool {
        self.state_uniforms.are_usual()
    }

    /// Checks, just before a drawing command is written, that its resources' last uses name the chunk that it is in.
    #[inline(always)]
    pub fn assert_current(&self, recorder: &Recorder) {
        debug_assert_eq!(self.chunk, recorder.stream.sequence_number(), "a new chunk began after the draw was bound");
    }

    /// `read` has all its bits set in each field that the program reads, and is `None` if it reads none.
    #[inline(always)]
    pub fn set_parameters(&mut self, parameters: DrawParameters, read: Option<DrawParameters>, dirty: &mut Dirty) {
        if let Some(parameters) = read.map(|read| parameters.masked(read)).filter(|it| *it != self.parameters) {
            self.parameters = parameters;
            *dirty |= Dirty::STATE_UNIFORMS;
        }
    }

    /// Binds whatever is dirty.
    #[inline(always)]
    pub fn update(&mut self, range: &VertexRange, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if gl.dirty.intersects(Dirty::VERTICES | Dirty::CURRENT_VALUES) {
            let arrays = &mut gl.bindings.vertices;
            arrays.check_bound(gl.api)?;
            if !self.vertices.bind_sole(arrays, range, gl.recorder) {
                self.vertices.bind_arrays(arrays, range, &mut self.slots.zeros, gl.recorder, gl.dirty)?;
            }
            if gl.dirty.contains(Dirty::CURRENT_VALUES) {
                self.vertices.bind_constants(arrays, gl.recorder)?;
            }
            *gl.dirty -= Dirty::VERTICES | Dirty::CURRENT_VALUES;
        }
        if gl.dirty.intersects(Dirty::SELDOM_BOUND) {
            self.bind_seldom_changed(true, &mut gl.reborrow())?;
        }
        self.bind_uniforms(*gl.dirty, gl)?;
        *gl.dirty -= UNIFORMS;
        Ok(())
    }

    /// The same for a steady draw, in which only buffers and uniforms are dirty. Returns false, and leaves the flags as they
    /// are, if the vertex arrays need more than a change of their one buffer.
    #[inline(always)]
    pub fn update_steady(&mut self, range: &VertexRange, gl: &mut DrawInputs<impl FixedFunction>) -> Result<bool> {
        let (arrays, mut dirty) = (&gl.bindings.vertices, *gl.dirty);
        if dirty.contains(Dirty::VERTICES) && !self.vertices.bind_sole(arrays, range, gl.recorder) {
            return Ok(false);
        }
        if dirty.contains(Dirty::CURRENT_VALUES) {
            self.vertices.bind_constants(arrays, gl.recorder)?;
        }
        if dirty.contains(Dirty::MODEL_VIEW) {
            dirty |= self.state_uniforms.write_usual(&mut gl.bindings.program.image, gl.fixed_function);
            *gl.dirty = dirty;
        }
        self.bind_uniforms(dirty, gl)?;
        *gl.dirty = Dirty::empty();
        Ok(true)
    }

    /// After a step that may have started a new chunk: binds everything again if it has, and returns whether it has.
    pub fn renew(&mut self, range: &VertexRange, gl: &mut DrawInputs<impl FixedFunction>) -> Result<bool> {
        let is_stale = self.mark_stale(gl.recorder, gl.dirty);
        self.update(range, gl).map(|()| is_stale)
    }

    pub fn update_for_dispatch(&mut self, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        self.mark_stale(gl.recorder, gl.dirty);
        *gl.dirty |= self.textures.per_draw;
        self.bind_seldom_changed(false, gl)?;
        self.bind_uniforms(*gl.dirty, gl).map(|()| *gl.dirty -= UNIFORMS)
    }

    /// Binds all that can name an image. Sampling a texture, or storing to it, for the first time may move its levels
    /// into a new image, after the target or an earlier slot has named the old one. Those are then bound again. A move
    /// only ever adds levels or usages to an image, so the second round finds every image in its place.
    #[inline(always)]
    fn bind_images(&mut self, with_target: bool, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        loop {
            if with_target {
                bind_target(gl)?;
            }
            let bindings = &*gl.bindings;
            let executable = bindings.program.drawing()?;
            if gl.dirty.contains(Dirty::STORAGE) {
                self.slots.bind_storage(executable, &bindings.buffers, gl.recorder)?;
                let changed = self.slots.bind_image_units(executable, &bindings.textures, gl.recorder)?;
                *gl.dirty = (*gl.dirty - Dirty::STORAGE) | changed;
            }
            if gl.dirty.intersects(Dirty::TEXTURES | Dirty::SAMPLING) {
                let inputs = textures::Inputs { api: gl.api, state: gl.state, units: &bindings.textures, executable };
                let changed = self.textures.bind(inputs, *gl.dirty, &mut self.slots, gl.recorder)?;
                *gl.dirty = (*gl.dirty - Dirty::TEXTURES - Dirty::SAMPLING) | changed;
            }
            if std::mem::replace(&mut self.image_epoch, gl.recorder.device().image_epoch()) == self.image_epoch {
                return Ok(());
            }
            *gl.dirty |= Dirty::IMAGES;
        }
    }

    #[inline(never)]
    fn bind_seldom_changed(&mut self, with_target: bool, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if gl.dirty.intersects(Dirty::IMAGES) {
            self.bind_images(with_target, gl)?;
        }
        if gl.dirty.intersects(Dirty::STATE_UNIFORMS | Dirty::MODEL_VIEW) {
            self.state_uniforms.write(&self.parameters, gl)?;
        }
        Ok(())
    }

    /// Binds the part of [`UNIFORMS`] that is in `dirty`.
    #[inline(always)]
    fn bind_uniforms(&mut self, dirty: Dirty, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        let program = &mut gl.bindings.program;
        if dirty.contains(Dirty::LOOSE_BLOCK) {
            self.slots.bind_loose_uniforms(&mut program.image, gl.recorder)?;
        }
        if dirty.contains(Dirty::UNIFORM_BUFFERS) {
            self.slots.bind_uniform_blocks(program.drawing()?, &gl.bindings.buffers, gl.recorder)?;
        }
        if dirty.contains(Dirty::PUSH_CONSTANTS)
            && let Some((offset, words)) = program.image.take_push_constants()
        {
            let (stream, record) = (&mut gl.recorder.stream, PushConstants { offset });
            // Most draws change one vector, for which calling `memcpy` takes longer than the copy.
            match *words {
                [x, y, z] => stream.write_with_tail(record, &[x, y, z]),
                [x, y] => stream.write_with_tail(record, &[x, y]),
                [x] => stream.write_with_tail(record, &[x]),
                _ => stream.write_with_tail(record, words),
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn shader_inputs(&self) -> ShaderInputs<'_> {
        ShaderInputs { of_textures: &self.textures.variant, attribute_casts: self.vertices.casts }
    }

    /// The emulations that the bound vertex arrays need.
    #[inline(always)]
    pub fn reasons(&self) -> Emulations {
        self.vertices.reasons
    }
}
