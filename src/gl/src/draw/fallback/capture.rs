//! Transform feedback, and the queries that count primitives, where the device lacks them.
//!
//! A host runs the program for each primitive and stores its outputs. Without a geometry shader every count is known
//! here. With one they stay on the GPU, so no draw waits.

use tuff_glsl::{Hosting, VertexRole};
use tuff_wire::{
    Features, Instances, Placement, QueryKind, RasterFlags, Topology,
    record::{CopyBuffer, Dispatch, Draw},
};

use super::{
    Call, Detours, Emulation,
    hosts::{GROUP, Outline, ROW, amplification},
    job::Job,
};
use crate::{Context, Error, Result, recorder::Scratch};

/// As `hosts/capture.glsl` numbers them.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Count,
    Sum,
    Write { buffer: usize },
}

/// The bytes at which a tally holds the primitives captured before and after the draw, and the draw's own.
const BEFORE: u32 = 0;
const AFTER: u32 = 4;
const GENERATED: u32 = 8;
const WRITTEN: u32 = 12;
const HEADER_WORDS: u32 = 4;

/// One draw's capture.
struct Work {
    sides: u32,
    /// In one instance.
    primitives: u32,
    invocations: u32,
    /// The primitives that the buffers hold already, if that is known, and those that they can still take.
    before: u32,
    room: u32,
    tally: Option<Scratch>,
}

impl Context {
    pub(super) fn capture_by_stores(&mut self, call: Call, detours: Detours) -> Result {
        let Some(primitives) =
            self.pass(call, Some(self.listing(call.mode)), |context, run| Ok(run.count / context.inputs(call.mode)?))?
        else {
            return Ok(());
        };
        let (sides, executable) = (self.produced(call.mode).vertices(), self.drawing()?.clone());
        let reflection = executable.reflection();
        let invocations = [amplification(reflection, sides)[0], call.instances.count]
            .into_iter()
            .try_fold(primitives, u32::checked_mul);
        let invocations = invocations.ok_or(Error::OutOfMemory)?;
        let captures = detours.contains(Detours::CAPTURE);
        let (before, room) = if captures { self.feedbacks.current().progress(&self.recorder.stream) } else { (0, 0) };
        let mut work = Work { sides, primitives, invocations, before, room, tally: None };
        if invocations == 0 {
            return Ok(());
        }
        if reflection.geometry.is_some() {
            work.tally = Some(self.start_tally(invocations, captures)?);
            [Phase::Count, Phase::Sum].into_iter().try_for_each(|phase| self.run_phase(call, &work, phase))?;
        }
        for (buffer, _) in executable.capture_buffers().filter(|_| room > 0) {
            self.run_phase(call, &work, Phase::Write { buffer })?;
        }

        let written = invocations.min(room);
        let counts = [
            (QueryKind::PrimitivesGenerated, invocations, GENERATED),
            (QueryKind::PrimitivesCaptured, written, WRITTEN),
        ];
        for (kind, count, offset) in counts {
            match &work.tally {
                Some(tally) => self.count_from(kind, tally, offset)?,
                None => self.count_primitives(kind, count),
            }
        }
        let stream = &mut self.recorder.stream;
        match (self.feedbacks.current_mut().capture.as_mut().filter(|_| captures), &work.tally) {
            (Some(capture), Some(tally)) => {
                capture.started = true;
                stream.write(CopyBuffer {
                    source: tally.at(stream, AFTER),
                    destination: capture.positions.at(stream, 0),
                    size: 4,
                });
            }
            (Some(capture), None) => capture.stored += written,
            (None, _) => {}
        }
        Ok(())
    }

    fn start_tally(&mut self, invocations: u32, captures: bool) -> Result<Scratch> {
        let size = 4 * (u64::from(HEADER_WORDS + invocations.div_ceil(GROUP)) + u64::from(invocations));
        let mut tally = self.recorder.scratch(size, Placement::HostWrite)?;
        tally.mapping().bytes_mut(0..size as usize).fill(0);
        let stream = &mut self.recorder.stream;
        if let Some(capture) = self.feedbacks.current().capture.as_ref().filter(|it| captures && it.started) {
            stream.write(CopyBuffer {
                source: capture.positions.at(stream, 0),
                destination: tally.at(stream, BEFORE),
                size: 4,
            });
        }
        Ok(tally)
    }

    fn run_phase(&mut self, call: Call, work: &Work, phase: Phase) -> Result {
        // Only a dispatch is ordered after the stores of the phase before it.
        let computes = work.tally.is_some() || !self.recorder.capabilities().has(Features::VERTEX_STORES);
        let prepared = self.pass(call, Some(self.listing(call.mode)), |context, run| {
            let mut job = Job::default();
            let sources = context.send_sources(&mut job, run, work.primitives, 1 + u32::from(work.tally.is_some()))?;
            let (number, destination) = match phase {
                Phase::Count | Phase::Sum => {
                    (u32::from(phase == Phase::Sum), context.draws.slots.sink.range(&mut context.recorder)?)
                }
                Phase::Write { buffer } => {
                    let range = context.feedbacks.current().written_ranges(&context.recorder.stream)[buffer];
                    let (range, stride) = (
                        range.ok_or(Error::InvalidOperation)?,
                        context.drawing()?.reflection().feedback.strides[buffer] / 4,
                    );
                    job.destination = [buffer as u32, range.offset / 4 + work.before * work.sides * stride, stride];
                    (2, range)
                }
            };
            job.progress = [number, work.invocations, work.room];
            context.bind_to_host(sources, destination.buffer)?;
            if let Some(tally) = &work.tally {
                context.bind_to_host(sources + 1, tally.at(&context.recorder.stream, 0).buffer)?;
            }
            let hosting = Hosting {
                vertex: Some(if computes { VertexRole::Computes } else { VertexRole::Stores }),
                ..Hosting::default()
            };
            let emulation =
                Emulation { hosting, outline: Outline { sides: work.sides, ..Outline::default() }, sources };
            context.suspend_capture();
            context.override_topology(Topology::Triangles);
            context.override_raster(|raster| raster.flags |= RasterFlags::DISCARD);
            context.send_job(&job, &{ context.draws.slots.variant }, &emulation)
        })?;
        let count = if phase == Phase::Sum { 1 } else { work.invocations };
        match prepared {
            Some(()) if computes => self
                .recorder
                .stream
                .write(Dispatch { groups: [count.min(ROW).div_ceil(GROUP), count.div_ceil(ROW), 1] }),
            Some(()) => self.unseen_by_queries(|context| {
                context.recorder.stream.write(Draw {
                    first: 0,
                    count: count.next_multiple_of(3),
                    instances: Instances::ONE,
                })
            }),
            None => {}
        }
        Ok(())
    }
}
