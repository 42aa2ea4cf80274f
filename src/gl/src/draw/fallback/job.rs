//! What a host is told about a draw: one uniform block, and the buffers that it fetches vertices from.

use smallvec::SmallVec;
use tuff_glsl::{DescriptorKind, Variant, VertexRole};
use tuff_pixel::Numeric;
use tuff_wire::{
    BufferHandle, BufferOffset, BufferRange, Fetch, IndexedRun, IndirectDraws, MAX_COLOR_ATTACHMENTS,
    MAX_VERTEX_ATTRIBUTES, Placement, RasterFlags,
    record::{CopyBuffer, SetVertexLayout},
};

use super::{Call, Elements, Emulation, Fetched};
use crate::{
    Context, Error, Result,
    state::{Enables, Provoking},
};

/// With the two that a capture writes, as many as the compiler lets a host have.
const MOST_SOURCES: u32 = 6;

/// As `hosts/job.glsl` has it, less what [`Context::send_job`] takes from GL's state.
#[derive(Clone, Default)]
pub struct Job {
    formats: [[u32; 4]; MAX_VERTEX_ATTRIBUTES],
    places: [[u32; 4]; MAX_VERTEX_ATTRIBUTES],
    pub targets: [[u32; 4]; MAX_COLOR_ATTACHMENTS],
    pub equations: [[[u32; 4]; 2]; MAX_COLOR_ATTACHMENTS],
    /// The polygon offset's factor, units and clamp, if a host applies it.
    pub offset: [f32; 3],
    pub culled: u32,
    pub layer: Option<u32>,
    /// Alpha to coverage and alpha to one, where the fragment host does them in the device's place.
    pub alpha_operations: RasterFlags,
    /// The source, the first index and the primitives.
    indices: [u32; 3],
    /// The phase, the invocations, the room and the vertex stream.
    pub progress: [u32; 4],
    /// The buffer, its first word and its stride.
    pub destination: [u32; 3],
    /// The indices, and the entries of the table of runs.
    extent: [u32; 2],
    rewrite: [[u32; 4]; 2],
    /// The base vertex and the first instance.
    bases: [u32; 2],
    /// Copied over the job's end, if the draw is indirect.
    parameters: Option<IndirectDraws>,
}

impl Context {
    fn next_slot(&self, kind: DescriptorKind) -> Result<u32> {
        Ok(self.drawing()?.reflection().next_slot(kind))
    }

    /// Binds all of a buffer to the hosts' storage block of this number.
    pub(super) fn bind_to_host(&mut self, block: u32, buffer: BufferHandle) -> Result {
        let slot = self.next_slot(DescriptorKind::StorageBuffer)? + block;
        let whole = BufferOffset { buffer, offset: 0 }.with_size(u32::MAX);
        self.draws.slots.bind_storage_range(&mut self.recorder, slot, whole);
        Ok(())
    }

    /// Copies what `starts` would read from any buffer but the `kept` into one more. The last start is the indices'.
    fn pool(&mut self, starts: &mut [BufferOffset], kept: &[BufferHandle], run: IndexedRun) -> Result {
        let id = self.vertices.layout(self.recorder.device());
        let (array, layout, recorder) = (self.vertices.current(), self.vertices.layouts.get(id), &mut self.recorder);
        let (mut copies, mut size, last) = (Vec::new(), 0u64, starts.len() - 1);
        for (slot, start) in starts.iter().enumerate().filter(|(_, start)| !kept.contains(&start.buffer)) {
            let range = match layout.feeds.get(slot) {
                Some(feed) => {
                    let (binding, zeros) = (array.binding(feed.binding.into()), &mut self.draws.slots.zeros);
                    self.draws.vertices.place_irregular(recorder, zeros, binding, feed)?
                }
                None => start.with_size(if slot == last { 4 * run.count } else { 16 * layout.constants.len() as u32 }),
            };
            copies.push((slot, range, size as u32));
            size += u64::from(range.size).next_multiple_of(16);
        }
        let pool = recorder.scratch(size, Placement::Device)?;
        for (slot, range, offset) in copies {
            starts[slot] = pool.at(&recorder.stream, offset);

            recorder.stream.write(CopyBuffer { source: range.start(), destination: starts[slot], size: range.size });
        }
        Ok(())
    }

    /// The storage buffers that a vertex host can have, in the stage that it shares with the program.
    /// None if that leaves no uniform buffer for its job.
    pub(super) fn room_for_host(&self, role: VertexRole) -> Result<u32> {
        let (reflection, limits) = (self.drawing()?.reflection(), &self.recorder.capabilities().limits);
        let taken = |kind| reflection.descriptors_in(role.absorbs(), kind);
        let has_job = taken(DescriptorKind::UniformBuffer) < limits.stage_uniform_buffers;
        Ok(if has_job { limits.stage_storage_buffers.saturating_sub(taken(DescriptorKind::StorageBuffer)) } else { 0 })
    }

    /// Lets a vertex host fetch what is bound, in place of the device.
    /// Returns how many sources that takes, of the `room` that there is.
    pub(super) fn send_sources(&mut self, job: &mut Job, call: Call, fetched: Fetched, room: u32) -> Result<u32> {
        let (Fetched { run, rewrite }, most) = (fetched, room.min(MOST_SOURCES));
        if most == 0 {
            self.recorder.device().note_unsupported("A fallback for a vertex stage with this many blocks");
            return Err(Error::InvalidOperation);
        }
        let id = self.vertices.layout(self.recorder.device());
        let layout = self.vertices.layouts.get(id);
        let bindings = layout.feeds.len() + usize::from(!layout.constants.is_empty());
        let indices = self.draws.indices.buffer.map(|(buffer, _)| BufferOffset { buffer, offset: 4 * run.first });
        let mut starts: SmallVec<[_; 8]> =
            self.draws.vertices.buffers[..bindings].iter().copied().chain([indices]).flatten().collect();
        let distinct = |starts: &[BufferOffset]| {
            starts.iter().fold(SmallVec::<[_; 8]>::new(), |mut all, start| {
                all.extend((!all.contains(&start.buffer)).then_some(start.buffer));
                all
            })
        };
        let mut sources = distinct(&starts);
        if sources.len() > most as usize {
            self.pool(&mut starts, &sources[..most as usize - 1], run)?;
            sources = distinct(&starts);
        }

        let source = |start: BufferOffset| sources.iter().take_while(|&&it| it != start.buffer).count() as u32;
        let layout = self.vertices.layouts.get(id);
        for attribute in &layout.attributes {
            let (location, format, start) =
                (attribute.location, attribute.format, starts[usize::from(attribute.binding)]);
            let is_cast = (layout.casts[0] | layout.casts[1]) >> location & 1 != 0;
            let fetch = if is_cast { Fetch::Float } else { format.fetch };
            job.formats[usize::from(location)] = tuff_wire::VertexFormat { fetch, ..format }.words();
            let feed = layout.feeds.get(usize::from(attribute.binding));
            let divisor = attribute.divisor * feed.map_or(1, |feed| feed.repeats / self.draws.vertices.repeats(feed));
            job.places[usize::from(location)] =
                [source(start), start.offset + u32::from(attribute.offset), attribute.stride.into(), divisor];
        }
        job.indices = [source(starts[bindings]), starts[bindings].offset / 4, run.count / self.inputs(call.mode)?];
        job.bases = [run.base_vertex as u32, call.instances.first];
        if let Elements::Indirect(command) = call.elements {
            job.extent = [command.inputs(), run.count.saturating_sub(command.inputs()) / 2];
            job.rewrite = rewrite.words();
            job.parameters = Some(command.draws(&self.recorder.stream));
        }
        // Few counts, so few programs.
        let count = (sources.len() as u32).next_multiple_of(3).min(most);
        (0..count).try_for_each(|block| self.bind_to_host(block, sources[block as usize % sources.len()]))?;
        self.draws.vertices.layout = None;
        self.recorder.stream.write_with_tail(SetVertexLayout {}, &[]);
        Ok(count)
    }

    /// Has a host give the vertex shader its inputs, and do nothing more.
    pub(super) fn feed(&mut self, call: Call, fetched: Fetched, job: &mut Job, emulation: &mut Emulation) -> Result {
        (emulation.hosting.vertex, emulation.is_indirect) = (Some(VertexRole::Feeds), true);
        emulation.sources = self.send_sources(job, call, fetched, self.room_for_host(VertexRole::Feeds)?)?;
        Ok(())
    }

    fn upload_job(
        &mut self,
        parts: &[&[u32]],
        alignment: u32,
        parameters: Option<IndirectDraws>,
    ) -> Result<BufferRange> {
        let length = 4 * parts.iter().map(|part| part.len()).sum::<usize>();
        let size = length.next_multiple_of(16);
        let fill = |room: &mut [u8]| {
            parts.iter().map(|part| bytemuck::cast_slice(part)).fold(0, |at, bytes: &[u8]| {
                room[at..][..bytes.len()].copy_from_slice(bytes);
                at + bytes.len()
            })
        };
        let Some(IndirectDraws { start, is_indexed, .. }) = parameters else {
            let (start, room) = self.recorder.transient(size, alignment)?;
            fill(room);
            return Ok(start.with_size(size as u32));
        };
        // A copy into the ring, which the open pass reads, could not go ahead of that pass.
        let mut job = self.recorder.scratch(size as u64, Placement::HostWrite)?;
        fill(job.mapping().bytes_mut(0..length));
        let (stream, at) = (&mut self.recorder.stream, length as u32 - IndirectDraws::draw_bytes(true));
        // Without indices there is no base vertex before the first instance.
        let copies: &[[u32; 3]] = if is_indexed { &[[0, 0, 20]] } else { &[[0, 0, 12], [12, 16, 4]] };
        for &[from, to, size] in copies {
            let source = BufferOffset { offset: start.offset + from, ..start };
            stream.write(CopyBuffer { source, destination: job.at(stream, at + to), size });
        }
        Ok(job.at(stream, 0).with_size(size as u32))
    }

    /// Binds the job, and the program that runs with it.
    pub(super) fn send_job(&mut self, job: &Job, variant: &Variant, emulation: &Emulation) -> Result {
        let (state, target, device) = (&self.pipeline, &self.draws.target, self.recorder.device());
        let limits = &device.capabilities().limits;
        let (view, flags) = (state.pack_viewport(0, limits, target).0, state.pack_raster(device, target).flags);
        let [width, height] = [view.width / 2.0, view.height / 2.0];
        let depth = target.target.depth_stencil.map(|attachment| attachment.format.info());
        let resolution =
            depth.filter(|it| it.numeric == Numeric::Unorm).map_or(0.0, |it| (-f32::from(it.depth)).exp2());
        let multisampled = target.target.samples > 1 && !flags.contains(RasterFlags::CENTERED_SAMPLES);
        let switches = [
            multisampled || flags.contains(RasterFlags::SMOOTH_LINES),
            !state.enabled.contains(Enables::DEPTH_CLAMP),
            state.provoking == Provoking::Last,
            flags.contains(RasterFlags::FRONT_IS_CLOCKWISE),
        ];
        let [covered, to_one] = [RasterFlags::ALPHA_TO_COVERAGE, RasterFlags::ALPHA_TO_ONE]
            .map(|it| u32::from(job.alpha_operations.contains(it)));
        let floats = [
            state.blend_color,
            [width, height, view.x + width, view.y + height],
            [view.near, view.far, job.offset[0], job.offset[1]],
        ];
        let parts: [&[u32]; 15] = [
            job.formats.as_flattened(),
            job.places.as_flattened(),
            job.targets.as_flattened(),
            job.equations.as_flattened().as_flattened(),
            bytemuck::cast_slice(&floats),
            &[job.offset[2], resolution, state.rasterised_line_width(target).min(super::WIDEST_LINE), state.point_size]
                .map(f32::to_bits),
            &switches.map(u32::from),
            &[job.culled, job.layer.unwrap_or(u32::MAX), covered * u32::from(target.target.samples), to_one],
            &job.indices,
            &job.progress,
            &job.destination,
            &job.extent,
            job.rewrite.as_flattened(),
            &[0; 3],
            &job.bases,
        ];
        let range = self.upload_job(&parts, limits.uniform_alignment.max(16), job.parameters)?;
        let slot = self.next_slot(DescriptorKind::UniformBuffer)?;
        self.draws.slots.bind_uniform_buffer(&mut self.recorder, slot, range);

        // A host fetches floats as floats, and counts its instances from zero.
        let device_fetches = emulation.hosting.vertex.is_none();
        let casts = u32::from(device_fetches);
        let variant = Variant {
            subtract_base_instance: variant.subtract_base_instance && device_fetches,
            device_draw_parameters: variant.device_draw_parameters && device_fetches,
            signed_attributes: variant.signed_attributes * casts,
            unsigned_attributes: variant.unsigned_attributes * casts,
            ..*variant
        };
        self.send_program(&variant, Some(emulation))
    }
}
