//! Sends a pass's program together with its wrappers' parameters and storage buffers.

use tuff_glsl::{DescriptorKind, Variant, Wrapping};
use tuff_wire::{
    BufferHandle, BufferOffset, BufferRange, IndirectDraws, Placement, SequenceNumber, record::CopyBuffer,
};

use super::{make_program, pass::PassEmitter};
use crate::{
    Result,
    emulate::wrapper::{NO_ROOM, Parameters, Room, Wrapper},
    stream::Recorder,
};

impl PassEmitter<'_> {
    /// `buffers` fill the vertex wrapper's storage blocks, in the order in which it declares them.
    pub(super) fn send_wrapped(
        &mut self,
        variant: &Variant,
        mut wrapper: Wrapper,
        parameters: &Parameters,
        buffers: &[BufferHandle],
    ) -> Result {
        let (recorder, bindings) = (&mut *self.recorder, &mut *self.bindings);
        let layout = self.resources.vertices.layout.filter(|_| !wrapper.wrapping.pulls_vertices());
        self.emitter.send_layout(layout, &bindings.vertices.layouts, &mut recorder.stream);
        if wrapper.wrapping == Wrapping::default() {
            return self.emitter.send_program(variant, &mut bindings.program, recorder);
        }

        let (reflection, slots) = (bindings.program.drawing()?.reflection(), &mut self.resources.slots);
        let room = Room::new(reflection, variant, &recorder.capabilities().limits, wrapper.wrapping);
        if !room.fits_parameters {
            return Err(recorder.device().refuse(NO_ROOM.0));
        }
        wrapper.parameters_in_storage = room.parameters_in_storage;
        let indirect = self.draw.indirect(&recorder.stream).filter(|_| wrapper.is_indirect);
        let (block, mut next_storage) = (
            self.emitter.parameters.upload(recorder, parameters, indirect)?,
            reflection.next_slot(DescriptorKind::StorageBuffer),
        );
        if room.parameters_in_storage {
            slots.bind_storage_range(recorder, next_storage, block);
            next_storage += 1;
        } else {
            slots.bind_uniform_range(recorder, reflection.next_slot(DescriptorKind::UniformBuffer), block);
        }
        for (slot, &buffer) in (next_storage..).zip(buffers) {
            slots.bind_storage_range(recorder, slot, BufferOffset { buffer, offset: 0 }.with_size(u32::MAX));
        }
        let program = make_program(&wrapper.inner_variant(variant), Some(&wrapper), &bindings.program, recorder)?;
        self.emitter.use_program(program, &mut recorder.stream);
        self.resources.assert_current(recorder);
        Ok(())
    }
}

/// The parameters that were last put in the ring, with their chunk and their place.
#[derive(Default)]
pub(super) struct UploadedParameters {
    bytes: Vec<u8>,
    place: Option<(SequenceNumber, BufferRange)>,
}

impl UploadedParameters {
    /// Puts the parameters where the GPU can read them, unless the last draw's are the same.
    fn upload(
        &mut self,
        recorder: &mut Recorder,
        parameters: &Parameters,
        indirect: Option<IndirectDraws>,
    ) -> Result<BufferRange> {
        let (bytes, chunk) = (bytemuck::bytes_of(parameters), recorder.stream.sequence_number());
        if let Some(draw) = indirect {
            return upload_for_indirect(recorder, bytes, draw);
        } else if let Some((_, range)) = self.place.filter(|&(known, _)| known == chunk && self.bytes == bytes) {
            return Ok(range);
        }
        let limits = &recorder.capabilities().limits;
        let alignment = limits.uniform_alignment.max(limits.storage_alignment).max(16);
        let range = recorder.transient_copy(bytes, alignment)?.with_size(bytes.len() as u32);
        bytes.clone_into(&mut self.bytes);
        self.place = Some((chunk, range));
        Ok(range)
    }
}

/// Puts the parameters in a buffer of their own, and has the GPU copy an indirect draw's over their end.
fn upload_for_indirect(recorder: &mut Recorder, bytes: &[u8], draw: IndirectDraws) -> Result<BufferRange> {
    let (size, IndirectDraws { start, is_indexed, .. }) = (bytes.len() as u32, draw);
    // The open render pass reads the ring, so a copy into the ring could not run ahead of that pass.
    let mut block = recorder.scratch(size.into(), Placement::HostWrite)?;
    block.mapping().bytes_mut(0..bytes.len()).copy_from_slice(bytes);
    let (stream, command) = (&mut recorder.stream, std::mem::offset_of!(Parameters, command) as u32);
    // A command without indices has no base vertex before its first instance.
    let copies: &[[u32; 3]] = if is_indexed { &[[0, 0, 20]] } else { &[[0, 0, 12], [12, 16, 4]] };
    for &[from, to, size] in copies {
        let source = BufferOffset { offset: start.offset + from, ..start };
        stream.write(CopyBuffer { source, destination: block.at(stream, command + to), size });
    }
    Ok(block.at(stream, 0).with_size(size))
}
