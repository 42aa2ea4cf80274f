//! Emits the pass that records and counts tessellated primitives, as [`crate::emulate::tessellation`] plans it.
//!
//! Only the GPU knows how many there are, so a draw whose records overflow their buffer is made again with a larger one.
//! Each wait for the records starts a new chunk, and each draw binds its resources again.

use tuff_glsl::VertexRole;
use tuff_wire::{
    Placement, QueryKind,
    record::{Barrier, FillBuffer},
};

use super::{Emitter, PassedDraw, pass::upload};
use crate::{
    Result,
    draw::{DrawInputs, FixedFunction, bind::Resources},
    emulate::{
        passes::DrawPass,
        tessellation::{Purpose, TessellatedPass, TessellatedRecords},
    },
    objects::{buffer::RangeBinding, query::Counted},
    state::set_bits,
    stream::{Recorder, Scratch},
};

/// The bytes of the count that comes before the records.
const COUNT_BYTES: usize = 4;
/// The room for records that a draw is tried with first.
const FIRST_BYTES: usize = 1 << 20;

/// A draw's tessellated primitives, in GL's order, for a vertex wrapper to replay.
pub struct Tessellated {
    pub buffer: Scratch,
    pub primitives: u32,
}

impl Emitter {
    /// Returns the primitives, if they are to be replayed.
    #[cold]
    pub(super) fn tessellated(
        &mut self,
        &TessellatedPass { draw: ref pass, purpose }: &TessellatedPass,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result<Option<Tessellated>> {
        let (mut pass, is_instanced, reads_builtins) =
            (pass.clone(), draw.instances.count > 1, purpose == Purpose::Replay);
        pass.wrapper.wrapping.vertex = Some(VertexRole::FollowsTessellation { is_instanced, reads_builtins });
        if purpose != Purpose::Replay {
            return self.tessellated_feedback(pass, purpose, draw, resources, gl).map(|()| None);
        }
        let slots = gl.bindings.program.drawing()?.linked.interface().vertex_slots();
        let layout = TessellatedRecords::whole(slots, pass.wrapper.outline.sides);
        let records = self.read_records(&layout, &mut pass, draw, resources, gl)?;
        let primitives = layout.count(&records);
        // No buffer may be empty.
        let mut words = vec![0; primitives.max(1) as usize * layout.primitive_bytes() / 4];
        layout.sort_into(&records, &mut words);
        Ok(Some(Tessellated { buffer: upload(gl.recorder, &words)?, primitives }))
    }

    fn tessellated_feedback(
        &mut self,
        mut pass: DrawPass,
        purpose: Purpose,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let executable = gl.bindings.program.drawing()?.clone();
        for stream in set_bits(executable.streams()) {
            pass.parameters.vertex_stream = stream as u32;
            let (stored, room) = gl.bindings.feedbacks.current().progress(stream, &gl.recorder.stream);
            let is_stored =
                |&(buffer, _): &(usize, u32)| purpose == Purpose::Store && executable.stream_of(buffer) == stream;
            let mut generated = None;
            for (buffer, _) in executable.feedback_buffers().filter(is_stored) {
                pass.parameters.feedback_buffer = buffer as u32;
                let layout =
                    TessellatedRecords::new(&executable.reflection().feedback, buffer, pass.wrapper.outline.sides);
                let records = self.read_records(&layout, &mut pass, draw, resources, gl)?;
                let count = *generated.insert(layout.count(&records));
                let binding = &gl.bindings.feedbacks.current().buffers[buffer];
                store(gl.recorder, binding, [stored, count.min(room)], &layout, &records)?;
            }

            let Some(generated) = generated else {
                pass.parameters.feedback_room = 0;
                let count = self.append_records(0, &pass, draw, resources, gl)?;
                let count = Counted::OnGpu(&count, 0);
                gl.bindings.queries.add_emulated(QueryKind::PrimitivesGenerated, stream, count, false, gl.recorder)?;
                continue;
            };
            let written = generated.min(room);
            gl.bindings.feedbacks.current_mut().add_stored(stream, written);
            for (kind, count) in [
                (QueryKind::PrimitivesGenerated, generated),
                (QueryKind::PrimitivesWritten, written),
                (QueryKind::Overflow, generated - written),
                (QueryKind::AnyOverflow, generated - written),
            ] {
                gl.bindings.queries.add_emulated(kind, stream, Counted::Known(count), false, gl.recorder)?;
            }
        }
        Ok(())
    }

    /// The records of all the draw's primitives, in no order.
    fn read_records(
        &mut self,
        layout: &TessellatedRecords,
        pass: &mut DrawPass,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result<Vec<u32>> {
        let (most, mut bytes) = (gl.recorder.capabilities().limits.storage_buffer_bytes as usize, FIRST_BYTES);
        pass.parameters.feedback_stride = layout.vertex_words();
        while COUNT_BYTES + bytes <= most {
            pass.parameters.feedback_room = (bytes / layout.record_bytes()) as u32;
            let mut buffer = self.append_records(bytes, pass, draw, resources, gl)?;
            let (count, records) = buffer.read_back(gl.recorder).split_at(COUNT_BYTES);
            let needed = (bytemuck::pod_read_unaligned::<u32>(count) as usize).saturating_mul(layout.record_bytes());
            if needed <= bytes {
                return Ok(records[..needed].chunks_exact(4).map(bytemuck::pod_read_unaligned).collect());
            }
            // Doubling ends the loop even if the shaders' stores make each draw larger than the last.
            bytes = if bytes == FIRST_BYTES { needed } else { needed.max(2 * bytes) };
        }
        Err(gl.recorder.device().refuse("This emulation of so many tessellated primitives"))
    }

    /// Draws into a new buffer that has the count, and then this many bytes for records.
    fn append_records(
        &mut self,
        bytes: usize,
        pass: &DrawPass,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result<Scratch> {
        let buffer = gl.recorder.scratch((COUNT_BYTES + bytes.max(4)) as u64, Placement::HostRead)?;
        let destination = buffer.at(&gl.recorder.stream, 0).with_size(COUNT_BYTES as u32);
        gl.recorder.stream.write(FillBuffer { destination, word: 0 });
        self.draw_into(&buffer, pass, draw, resources, gl)?;
        gl.recorder.stream.write(Barrier {});
        Ok(buffer)
    }
}

/// Writes `count` of the records to a transform feedback buffer, after the primitives that it has `stored` already.
fn store(
    recorder: &mut Recorder,
    binding: &RangeBinding,
    [stored, count]: [u32; 2],
    layout: &TessellatedRecords,
    records: &[u32],
) -> Result {
    let Some(buffer) = binding.buffer.as_ref().filter(|_| count > 0) else { return Ok(()) };
    let primitive = layout.primitive_bytes() as u32;
    let (start, size) = (binding.offset as u32 + stored * primitive, count * primitive);
    let mut words = vec![0u32; size as usize / 4];
    if layout.has_gaps() {
        bytemuck::cast_slice_mut(&mut words).copy_from_slice(&buffer.read(recorder, start..start + size)?);
    }
    layout.sort_into(records, &mut words);
    buffer.write(recorder, start, bytemuck::cast_slice(&words))
}
