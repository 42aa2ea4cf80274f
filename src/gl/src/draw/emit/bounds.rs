//! Finds where the primitives of an emulation pass lie, so that it can draw them in [`Batches`].
//!
//! A dispatch runs the program for each primitive, and the caller waits for the result. That starts a new chunk, so the
//! pass must bind its indices and resources again afterwards.

use tuff_glsl::{VertexRole, Wrapping};
use tuff_wire::{Features, Placement, Rect, record::Dispatch};

use super::pass::PassEmitter;
use crate::{
    Result,
    draw::bind::{IndexSource, PulledIndices},
    emulate::{
        batches::{Batches, Bounds},
        cost,
        passes::{Barriers, DrawPass},
        raster::Outline,
        wrapper::{Wrapper, groups_for},
    },
};

/// The words that `shaders/bounds.glsl` writes for each part.
type Words = [u32; 3];
/// The most parts whose bounds are found, which take 48 MiB.
const MOST_PARTS: u64 = 1 << 22;

impl PassEmitter<'_> {
    /// The batches of a pass that a wrapper assembles. `None` if finding them would cost more than they save.
    pub(super) fn find_batches(&mut self, pass: &DrawPass, indices: PulledIndices) -> Result<Option<Batches>> {
        if !pass.can_batch || matches!(self.draw.source, IndexSource::Indirect { .. }) {
            return Ok(None);
        }
        let target = self.bindings.framebuffers.target().target;
        let reachable = Rect::of_size(target.size[0], target.size[1]).intersect(pass.fixed.scissor);
        let in_instance = self.pulled_vertices(&pass.wrapper, indices)? / pass.wrapper.outline.part_vertices();
        let parts = u64::from(in_instance) * u64::from(self.draw.instances.count);
        let barrier = match pass.barriers {
            Barriers::None | Barriers::BeforeDraw => 0,
            _ if self.recorder.capabilities().has(Features::READS_FRAMEBUFFER_COPIES) => {
                let viewport = pass.fixed.viewport;
                let pixels = u64::from(reachable.width) * u64::from(reachable.height);
                cost::RENDER_PASS + pixels.min((viewport.width * viewport.height).abs() as u64)
            }
            _ => cost::BARRIER,
        };
        let barriers = parts.saturating_mul(pass.layers.unwrap_or(1).into()).saturating_mul(barrier);
        if !(1..=MOST_PARTS).contains(&parts) || barriers.saturating_add(pass.price_of_layers()) <= cost::WAIT {
            return Ok(None);
        }

        let mut found = self.recorder.scratch(parts * size_of::<Words>() as u64, Placement::HostRead)?;
        self.uncounted(|it| {
            let wrapping = Wrapping { vertex: Some(VertexRole::Computes), ..Wrapping::default() };
            let outline = Outline { is_stippled: false, ..pass.wrapper.outline };
            let mut wrapper = Wrapper { wrapping, outline, is_batched: true, ..Wrapper::default() };
            let mut parameters = pass.parameters;
            let mut buffers = it.pull(indices, 1, &pass.variant, &mut wrapper, &mut parameters)?;
            buffers.push(found.at(&it.recorder.stream, 0).buffer);
            parameters.invocations = parts as u32;
            it.send_wrapped(&pass.variant, wrapper, &parameters, &buffers)?;
            it.recorder.stream.write(Dispatch { groups: groups_for(parts as u32) });
            Ok(())
        })?;

        // The shader bounds the pixels whose centres are covered. A sample may lie anywhere in its pixel.
        let margin = i32::from(target.samples > 1);
        let decode = |words: &[u8]| {
            let [low, high, layer]: Words = bytemuck::pod_read_unaligned(words);
            let ([x, y], [right, top]) = ([low & 0xffff, low >> 16], [high & 0xffff, high >> 16]);
            let length = |start: u32, end: u32| end.saturating_sub(start) + 2 * margin as u32;
            let area =
                Rect { x: x as i32 - margin, y: y as i32 - margin, width: length(x, right), height: length(y, top) };
            let layer = if pass.layers.is_some() { layer } else { 0 };
            let exists = layer < pass.layers.unwrap_or(1);
            Bounds { area: if exists { area.intersect(reachable) } else { Rect::default() }, layer }
        };
        let words = found.read_back(self.recorder).chunks_exact(size_of::<Words>());
        let bounds: Vec<_> = words.take(parts as usize).map(decode).collect();
        Ok(Some(Batches::new(&bounds, pass.barriers == Barriers::BeforeEachPrimitive)))
    }
}
