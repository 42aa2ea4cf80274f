//! Emits the pass that stands in for the device's transform feedback, or for its count of primitives.
//!
//! A wrapper runs the program once for each primitive and stores its outputs. While every draw is direct and has no
//! geometry shader, the CPU knows how many primitives there are, and so where each draw's go. After one that is not, the
//! counts stay on the GPU: two dispatches count what each invocation emits and sum those counts, and a third stores.

use tuff_glsl::{VertexRole, Wrapping};
use tuff_wire::{
    Assembly, Features, Instances, Placement, QueryKind,
    record::{BeginTransformFeedback, CopyBuffer, Dispatch, Draw, EndTransformFeedback},
};

use super::{pass::PassEmitter, pull::Buffers};
use crate::{
    Result,
    draw::bind::PulledIndices,
    emulate::{
        passes::FeedbackPass,
        wrapper::{GROUP_SIZE, Parameters, Wrapper, amplification, groups_for},
    },
    objects::query::Counted,
    state::{Dirty, set_bits},
    stream::Scratch,
};

/// Numbered as in `shaders/feedback.glsl`.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Count,
    Sum,
    Store { buffer: usize },
}

// The byte offsets in a buffer of counts: the primitives stored before and after the draw, and the draw's own.
const BEFORE: u32 = 0;
const AFTER: u32 = 4;
const GENERATED: u32 = 8;
const WRITTEN: u32 = 12;
const DROPPED: u32 = 16;
const HEADER_WORDS: u32 = 5;
/// The invocations that share the primitives of an indirect draw, however many those are.
pub(super) const INDIRECT_INVOCATIONS: u32 = 4096;

/// What every phase of the pass runs.
struct Wrapped {
    wrapper: Wrapper,
    parameters: Parameters,
    sources: Buffers,
}

/// The pass's work for one vertex stream.
struct StreamWork {
    stream: usize,
    invocations: u32,
    /// The primitives that the buffers are known to hold already, and how many more fit after those.
    stored: u32,
    room: u32,
    /// `None` while the CPU knows the counts.
    counts: Option<Scratch>,
}

impl PassEmitter<'_> {
    pub(super) fn feedback(&mut self, pass: &FeedbackPass, indices: PulledIndices) -> Result {
        let executable = self.bindings.program.drawing()?.clone();
        let (reflection, is_indirect) = (executable.reflection(), self.draw.indirect(&self.recorder.stream).is_some());
        let inputs = reflection.geometry.map_or(self.draw.mode.shape().vertices(), |it| it.input.vertices());
        let factors = [amplification(reflection, pass.outline.sides)[0], self.draw.instances.count];
        let direct = || factors.into_iter().try_fold(indices.list_length() / inputs, u32::checked_mul);
        let invocations = if is_indirect {
            INDIRECT_INVOCATIONS
        } else {
            direct()
                .ok_or(error!(OutOfMemory, "the draw has too many vertices for the emulation of transform feedback"))?
        };
        if invocations == 0 {
            return Ok(());
        }
        let continues_on_gpu = pass.stores && self.bindings.feedbacks.current().counts_on_gpu();
        let has_counts = continues_on_gpu || is_indirect || reflection.geometry.is_some();
        // Only a dispatch is ordered after the stores of the phase before it.
        let computes = has_counts || !self.recorder.capabilities().has(Features::VERTEX_STORES);
        let wrapping = Wrapping {
            vertex: Some(if computes { VertexRole::Computes } else { VertexRole::Stores }),
            ..Wrapping::default()
        };
        let (mut wrapper, mut parameters) =
            (Wrapper { wrapping, outline: pass.outline, has_counts, ..Wrapper::default() }, pass.parameters);
        let sources = self.pull(indices, 1 + usize::from(has_counts), &pass.variant, &mut wrapper, &mut parameters)?;
        let wrapped = Wrapped { wrapper, parameters, sources };

        for stream in set_bits(executable.streams()) {
            let progress =
                pass.stores.then(|| self.bindings.feedbacks.current().progress(stream, &self.recorder.stream));
            let (stored, room) = progress.unwrap_or_default();
            let counts = has_counts.then(|| self.start_counts(stream, invocations, continues_on_gpu)).transpose()?;
            let work = StreamWork { stream, invocations, stored, room, counts };
            if has_counts {
                [Phase::Count, Phase::Sum]
                    .into_iter()
                    .try_for_each(|phase| self.run_phase(pass, &wrapped, &work, phase))?;
            }
            let buffers =
                || executable.feedback_buffers().filter(|&(buffer, _)| executable.stream_of(buffer) == stream);
            for (buffer, _) in buffers().filter(|_| room > 0) {
                self.bindings.feedbacks.current_mut().start_wrapper_stores(&mut self.recorder.stream);
                self.run_phase(pass, &wrapped, &work, Phase::Store { buffer })?;
            }
            self.account_for(pass, &work, pass.stores && buffers().count() > 0)?;
        }
        if pass.stores && has_counts {
            self.bindings.feedbacks.current_mut().move_counts_to_gpu();
        }
        Ok(())
    }

    /// Runs `emit`, and adds the primitives that it offers to the device's transform feedback to the count of those
    /// generated. If `needs_feedback`, the application has none running.
    pub(super) fn counted_in_feedback(
        &mut self,
        needs_feedback: bool,
        emit: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let counters = needs_feedback.then(|| self.recorder.scratch(32, Placement::Device)).transpose()?;
        if let Some(counters) = &counters {
            self.bindings.queries.suspend_overflow(self.recorder);
            // The buffer follows the counters, and has no room for a vertex.
            let (stream, mut buffers) = (&mut self.recorder.stream, [None; _]);
            buffers[0] = Some(counters.at(stream, 16).with_size(4));
            stream.write(BeginTransformFeedback { buffers, positions: counters.at(stream, 0), resume: false });
        }
        self.bindings.queries.start_counting_offered(self.recorder);
        let result = emit(self);
        self.bindings.queries.stop_counting_offered(self.recorder);
        if counters.is_some() {
            self.recorder.stream.write(EndTransformFeedback {});
            self.bindings.queries.resume_overflow(self.recorder);
        }
        result
    }

    /// A zeroed buffer of counts, which starts from the feedback object's own count if the GPU `continues` that.
    fn start_counts(&mut self, vertex_stream: usize, invocations: u32, continues: bool) -> Result<Scratch> {
        let size = 4 * (u64::from(HEADER_WORDS + invocations.div_ceil(GROUP_SIZE)) + u64::from(invocations));
        let mut counts = self.recorder.scratch(size, Placement::HostWrite)?;
        counts.mapping().bytes_mut(0..size as usize).fill(0);
        let stream = &mut self.recorder.stream;
        if let Some(source) = self.bindings.feedbacks.current().counter(vertex_stream, stream).filter(|_| continues) {
            stream.write(CopyBuffer { source, destination: counts.at(stream, BEFORE), size: 4 });
        }
        Ok(counts)
    }

    fn run_phase(&mut self, pass: &FeedbackPass, wrapped: &Wrapped, work: &StreamWork, phase: Phase) -> Result {
        let (mut parameters, mut buffers) = (wrapped.parameters, wrapped.sources.clone());
        (parameters.invocations, parameters.feedback_room) = (work.invocations, work.room);
        parameters.vertex_stream = work.stream as u32;
        let destination = match phase {
            Phase::Count | Phase::Sum => {
                parameters.phase = u32::from(phase == Phase::Sum);
                self.resources.slots.sink.range(self.recorder)?
            }
            Phase::Store { buffer } => {
                let range = self.bindings.feedbacks.current().written_ranges(&self.recorder.stream)[buffer];
                let range = range.ok_or(error!(InvalidOperation, "transform feedback has no buffer {}", buffer))?;
                let stride = self.bindings.program.drawing()?.reflection().feedback.strides[buffer] / 4;
                (parameters.phase, parameters.feedback_buffer, parameters.feedback_stride) = (2, buffer as u32, stride);
                parameters.feedback_start = range.offset / 4 + work.stored * pass.outline.sides * stride;
                range
            }
        };
        buffers.push(destination.buffer);
        buffers.extend(work.counts.as_ref().map(|counts| counts.at(&self.recorder.stream, 0).buffer));
        self.bindings.feedbacks.current_mut().suspend_on_device(&mut self.recorder.stream);
        self.send_wrapped(&pass.variant, wrapped.wrapper, &parameters, &buffers)?;

        let count = if phase == Phase::Sum { 1 } else { work.invocations };
        if wrapped.wrapper.wrapping.vertex == Some(VertexRole::Computes) {
            self.recorder.stream.write(Dispatch { groups: groups_for(count) });
            return Ok(());
        }
        // Each vertex of a list of triangles is one invocation, and none of them is rasterised.
        self.emitter.send_assembly(Assembly::default(), &mut self.recorder.stream);
        self.emitter.send_fixed(Dirty::FIXED_STAGES, &pass.fixed, &mut self.recorder.stream);
        self.uncounted(|it| {
            it.recorder.stream.write(Draw { first: 0, count: count.next_multiple_of(3), instances: Instances::ONE });
            Ok(())
        })
    }

    /// Tells the open queries, and the feedback object if the primitives were stored, what became of a stream's.
    fn account_for(&mut self, pass: &FeedbackPass, work: &StreamWork, is_stored: bool) -> Result {
        let written = work.invocations.min(work.room);
        let totals = [
            (QueryKind::PrimitivesGenerated, work.invocations, GENERATED),
            (QueryKind::PrimitivesWritten, written, WRITTEN),
            (QueryKind::Overflow, work.invocations - written, DROPPED),
            (QueryKind::AnyOverflow, work.invocations - written, DROPPED),
        ];
        for &(kind, known, offset) in &totals[..if is_stored { totals.len() } else { 1 }] {
            let count = work.counts.as_ref().map_or(Counted::Known(known), |counts| Counted::OnGpu(counts, offset));
            self.bindings.queries.add_emulated(kind, work.stream, count, pass.bypasses_device, self.recorder)?;
        }
        let (feedback, stream) = (self.bindings.feedbacks.current_mut(), &mut self.recorder.stream);
        match (&work.counts, feedback.counter(work.stream, stream).filter(|_| is_stored)) {
            (Some(counts), Some(destination)) => {
                stream.write(CopyBuffer { source: counts.at(stream, AFTER), destination, size: 4 })
            }
            (None, Some(_)) => feedback.add_stored(work.stream, written),
            (_, None) => {}
        }
        Ok(())
    }
}
