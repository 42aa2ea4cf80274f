//! What a host is told about a draw: one uniform block, and the buffers that it fetches vertices from.

use smallvec::SmallVec;
use tuff_glsl::{DescriptorKind, Variant};
use tuff_pixel::Numeric;
use tuff_wire::{
    BufferHandle, BufferOffset, Fetch, IndexedRun, MAX_COLOR_ATTACHMENTS, MAX_VERTEX_ATTRIBUTES, Placement,
    RasterFlags,
    record::{CopyBuffer, SetVertexLayout},
};

use super::Emulation;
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
    /// The source, the first index, the base vertex and the primitives.
    indices: [u32; 4],
    /// The phase, the invocations, the room and the vertex stream.
    pub progress: [u32; 4],
    /// The buffer, its first word and its stride.
    pub destination: [u32; 3],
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

    /// Lets a vertex host fetch what is bound for `run`, a list of `primitives`, in place of the device.
    /// Returns how many sources that takes, leaving room for `written` blocks after them.
    pub(super) fn send_sources(
        &mut self,
        job: &mut Job,
        run: IndexedRun,
        primitives: u32,
        written: u32,
    ) -> Result<u32> {
        let taken = self.next_slot(DescriptorKind::StorageBuffer)? + written;
        let most = self.recorder.capabilities().limits.stage_storage_buffers.saturating_sub(taken).min(MOST_SOURCES);
        if most == 0 {
            self.recorder.device().note_unsupported("A fallback for a program with this many storage blocks");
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
            // A host counts its instances from zero.
            let first = if attribute.divisor > 0 { self.draws.vertices.instances.first } else { 0 };
            let offset =
                (start.offset + u32::from(attribute.offset)).wrapping_add(first.wrapping_mul(attribute.stride.into()));
            job.places[usize::from(location)] = [source(start), offset, attribute.stride.into(), attribute.divisor];
        }
        job.indices = [source(starts[bindings]), starts[bindings].offset / 4, run.base_vertex as u32, primitives];
        // Few counts, so few programs.
        let count = (sources.len() as u32).next_multiple_of(3).min(most);
        (0..count).try_for_each(|block| self.bind_to_host(block, sources[block as usize % sources.len()]))?;
        self.draws.vertices.layout = None;
        self.recorder.stream.write_with_tail(SetVertexLayout {}, &[]);
        Ok(count)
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
        let parts: [&[u32]; 11] = [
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
        ];
        let (size, alignment) =
            (parts.iter().copied().map(size_of_val).sum::<usize>(), limits.uniform_alignment.max(16));
        let slot = self.next_slot(DescriptorKind::UniformBuffer)?;
        let (start, room) = self.recorder.transient(size.next_multiple_of(16), alignment)?;
        room.chunks_exact_mut(4)
            .zip(parts.into_iter().flatten())
            .for_each(|(room, word)| room.copy_from_slice(&word.to_ne_bytes()));
        self.draws.slots.bind_uniform_buffer(
            &mut self.recorder,
            slot,
            start.with_size(size.next_multiple_of(16) as u32),
        );

        // A host fetches floats as floats, and captures are drawn apart.
        let casts = u32::from(emulation.hosting.vertex.is_none());
        let variant = Variant {
            feedback: false,
            subtract_base_instance: variant.subtract_base_instance && emulation.hosting.vertex.is_none(),
            signed_attributes: variant.signed_attributes * casts,
            unsigned_attributes: variant.unsigned_attributes * casts,
            ..*variant
        };
        self.send_program(&variant, Some(emulation))
    }
}
