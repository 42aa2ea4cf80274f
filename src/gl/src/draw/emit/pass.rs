//! Emits one pass of an emulated draw.
//!
//! A pass binds its indices first, because that alone may wait for the GPU and so start a new chunk. All that follows is
//! recorded in one chunk.

use tuff_glsl::{VertexRole, Wrapping};
use tuff_wire::{
    Assembly, Attachment, IndexRewrite, IndexedRun, IndirectDraws, Instances, Placement, PulledList, Rect, Stream,
    Target, Topology, Viewport, record,
};

use super::{Emitter, draw_indexed};
use crate::{
    Error, Result,
    draw::{
        DrawInputs, FixedFunction,
        bind::{IndexSource, PackedDraws, PulledIndices, Resources, VertexRange},
    },
    emulate::{
        indices::{ListConversion, provoking_order},
        passes::{Assembler, Barriers, DrawPass, Pass},
        wrapper::{ALL, GROUP_SIZE, Parameters, STIPPLE_SEGMENTS, Wrapper, amplification},
    },
    objects::Bindings,
    state::{Dirty, Mode, PipelineState},
    stream::{Recorder, Scratch},
};

/// A stippled strip of up to this many vertices is not measured beforehand, since a dispatch ends the render pass.
const LONGEST_UNMEASURED: u32 = 64;

/// The one draw that a plan's passes are made for.
#[derive(Clone, Copy)]
pub struct PassedDraw<'a> {
    pub mode: Mode,
    pub source: IndexSource<'a>,
    pub range: &'a VertexRange<'a>,
    pub instances: Instances,
    /// The device restarts at the largest index, in a pass that does not convert the indices to a list.
    pub restarts: bool,
    pub later_viewports: &'a [(Viewport, Rect)],
}

impl PassedDraw<'_> {
    /// Where the GPU has the parameters, if the draw is indirect.
    pub(super) fn indirect(&self, stream: &Stream) -> Option<IndirectDraws> {
        match self.source {
            IndexSource::Indirect { packed, number, .. } => Some(packed.draws(stream, number, 1)),
            _ => None,
        }
    }
}

/// What a pass has bound to make its primitives from.
#[derive(Clone, Copy)]
enum Input {
    /// The device draws these indices.
    Indexed(IndexedRun),
    Indirect(IndirectDraws),
    /// A wrapper pulls these, and runs the pass's own vertex wrapper or else only the vertex shader.
    Pulled(PulledIndices),
}

/// The command that ends a pass.
#[derive(Clone, Copy)]
enum Command {
    /// For a wrapper, which numbers its vertices and instances from zero.
    Vertices(u32),
    Indexed(IndexedRun),
    Indirect(IndirectDraws),
}

/// What the functions that emit a pass write to.
pub(super) struct PassEmitter<'a> {
    pub emitter: &'a mut Emitter,
    pub resources: &'a mut Resources,
    pub bindings: &'a mut Bindings,
    pub recorder: &'a mut Recorder,
    pub draw: PassedDraw<'a>,
}

impl Emitter {
    pub fn pass(
        &mut self,
        pass: &Pass,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        self.unsent = Dirty::PLAN;
        match pass {
            Pass::Feedback(pass) => {
                let array = gl.bindings.vertices.current();
                let indices =
                    resources.indices.bind_for_wrapper(gl.recorder, array, draw.source, pass.rewrite, false)?;
                resources.renew(draw.range, gl)?;
                PassEmitter { emitter: self, resources, bindings: gl.bindings, recorder: gl.recorder, draw }
                    .feedback(pass, indices)
            }
            Pass::Draw(pass) => {
                let (input, assembly) = bind_input(pass, draw, resources, gl.state, gl.bindings, gl.recorder)?;
                resources.renew(draw.range, gl)?;
                self.send_assembly(assembly, &mut gl.recorder.stream);
                let mut emitter =
                    PassEmitter { emitter: self, resources, bindings: gl.bindings, recorder: gl.recorder, draw };
                if pass.is_counted {
                    emitter.rasterise(pass, input)
                } else {
                    emitter.uncounted(|it| it.rasterise(pass, input))
                }
            }
        }
    }
}

fn list(topology: Topology) -> Assembly {
    Assembly { topology, ..Assembly::default() }
}

/// Binds a pass's indices, and returns them with the topology that the device is to assemble.
fn bind_input(
    pass: &DrawPass,
    draw: PassedDraw,
    resources: &mut Resources,
    state: &PipelineState,
    bindings: &Bindings,
    recorder: &mut Recorder,
) -> Result<(Input, Assembly)> {
    let (array, indices) = (bindings.vertices.current(), &mut resources.indices);
    let conversion = match pass.assembler {
        Assembler::Device(conversion) => conversion,
        Assembler::Wrapper(rewrite, topology) => {
            let pulled =
                indices.bind_for_wrapper(recorder, array, draw.source, rewrite, pass.wrapper.outline.is_connected)?;
            return Ok((Input::Pulled(pulled), list(topology)));
        }
    };
    let own = draw.mode.rewrite(provoking_order(state, recorder.capabilities()));
    let assembly = conversion.map_or_else(|| state.assembly(draw.mode, draw.restarts), |it| list(it.topology));
    let rewrite = conversion.map(|conversion| conversion.rewrite);
    let IndexSource::Indirect { indices: elements, packed, number } = draw.source else {
        return Ok((Input::Indexed(indices.bind(recorder, array, draw.source, rewrite, own)?), assembly));
    };

    let capabilities = recorder.capabilities();
    if let Some(plan) = elements.plan_on_device(rewrite.unwrap_or(own), &resources.vertices, bindings, capabilities)? {
        indices.bind_all(recorder, elements, plan)?;
        let given = |stream: &Stream| record::DrawIndirect { draws: packed.draws(stream, number, 1), limit: None };
        let draws = match plan.conversion {
            Some((_, layout)) => PackedDraws::new(recorder, 1, Some(layout), given)?.draws(&recorder.stream, 0, 1),
            None => given(&recorder.stream).draws,
        };
        return Ok((Input::Indirect(draws), assembly));
    }
    // Vertex pulling always draws a list topology, so strips and fans are converted first.
    let has_geometry = bindings.program.drawing()?.reflection().geometry.is_some();
    let conversion = match (conversion, draw.mode.input_primitive()) {
        _ if draw.mode == Mode::Patches => None,
        (None, Some(_)) => Some(ListConversion::in_gl_order(draw.mode, state.provoking, has_geometry)),
        (None, None) => Some(ListConversion { rewrite: own, topology: Topology::Triangles }),
        (given, _) => given,
    };
    let rewrite = conversion.map_or(IndexRewrite::Keep, |conversion| conversion.rewrite);
    let pulled = indices.bind_for_wrapper(recorder, array, draw.source, rewrite, true)?;
    Ok((Input::Pulled(pulled), conversion.map_or(assembly, |it| list(it.topology))))
}

impl PassEmitter<'_> {
    /// Runs `emit`, whose primitives are not the application's, unseen by the device's transform feedback and queries.
    pub(super) fn uncounted(&mut self, emit: impl FnOnce(&mut Self) -> Result) -> Result {
        self.bindings.feedbacks.current_mut().suspend_on_device(&mut self.recorder.stream);
        self.bindings.queries.suspend_generated(self.recorder);
        let result = emit(self);
        self.bindings.queries.resume_generated(self.recorder);
        result
    }

    fn rasterise(&mut self, pass: &DrawPass, input: Input) -> Result {
        let stream = &mut self.recorder.stream;
        self.emitter.send_fixed(Dirty::FIXED_STAGES, &pass.fixed, stream);
        self.emitter.send_later_viewports(self.draw.later_viewports, stream);
        if pass.viewports.is_empty() {
            return self.rasterise_in_viewport(pass, input, pass.parameters);
        }
        (0..).zip(&pass.viewports).try_for_each(|(index, (viewport, scissor))| {
            let mut parameters = pass.parameters;
            parameters.set_viewport(index, viewport);
            self.emitter.send_viewport(*viewport, *scissor, &mut self.recorder.stream);
            self.rasterise_in_viewport(pass, input, parameters)
        })
    }

    fn rasterise_in_viewport(&mut self, pass: &DrawPass, input: Input, mut parameters: Parameters) -> Result {
        let mut wrapper = pass.wrapper;
        let (command, buffers) = match input {
            Input::Indexed(run) => (Command::Indexed(run), Default::default()),
            Input::Indirect(draws) => (Command::Indirect(draws), Default::default()),
            Input::Pulled(indices) => {
                let stipple = self.measure_stipple(pass, indices, parameters)?;
                wrapper.wrapping.vertex.get_or_insert(VertexRole::Pulls);
                wrapper.has_counts = stipple.is_some();
                let own = stipple.map(|counts| counts.at(&self.recorder.stream, 0).buffer);
                let mut buffers = self.pull(indices, own.iter().len(), &mut wrapper, &mut parameters)?;
                buffers.extend(own);
                (self.pulling_command(&wrapper, indices)?, buffers)
            }
        };
        let layers = pass.layers.map_or(ALL..=ALL, |layers| 0..=layers - 1);
        for layer in layers {
            parameters.layer = layer;
            self.send_wrapped(&pass.variant, wrapper, &parameters, &buffers)?;
            if pass.variant.feedback {
                self.bindings.feedbacks.current_mut().run_on_device(&mut self.recorder.stream);
            }
            self.write_command(pass, command, Some(layer).filter(|&layer| layer != ALL));
        }
        Ok(())
    }

    /// The command that runs a vertex wrapper once for each vertex that the device is to be given.
    fn pulling_command(&mut self, wrapper: &Wrapper, indices: PulledIndices) -> Result<Command> {
        let (reflection, outline) = (self.bindings.program.drawing()?.reflection(), wrapper.outline);
        // So many vertices come of each so many indices of the list.
        let (vertices, corners) = if wrapper.wrapping.assembles_primitives() {
            let [invocations, primitives] = amplification(reflection, outline.sides);
            let factors = [primitives, outline.parts(), outline.part_vertices()];
            (factors.into_iter().try_fold(invocations, u32::checked_mul), outline.list_stride(reflection))
        } else {
            (Some(1), 1)
        };
        let vertices = vertices.ok_or(Error::OutOfMemory)?;
        let (Some(source), Some(raw)) = (self.draw.indirect(&self.recorder.stream), indices.raw) else {
            return (indices.list_length() / corners)
                .checked_mul(vertices)
                .map(Command::Vertices)
                .ok_or(Error::OutOfMemory);
        };
        let PulledIndices { buffer, run, rewrite, .. } = indices;
        let table = run.count.saturating_sub(raw.bound);
        let runs = (table > 0).then(|| tuff_wire::BufferRange {
            buffer,
            offset: 4 * (run.first + raw.bound),
            size: 4 * table,
        });
        let counted = self.recorder.scratch(IndirectDraws::draw_bytes(false).into(), Placement::Device)?;
        let (list, destination) =
            (PulledList { rewrite, inputs: raw.bound, runs, vertices, corners }, counted.at(&self.recorder.stream, 0));
        self.recorder.stream.write(record::CountPulledVertices { source: source.start, list, destination });
        Ok(Command::Indirect(IndirectDraws::packed(destination, 1, false)))
    }

    /// Each line of a stippled strip measures the lines before it. So that a long strip does not take time by the square
    /// of its length, two dispatches first find where the pattern stands at the start of each of its segments.
    fn measure_stipple(
        &mut self,
        pass: &DrawPass,
        indices: PulledIndices,
        mut parameters: Parameters,
    ) -> Result<Option<Scratch>> {
        let is_long = match self.draw.source {
            IndexSource::Consecutive { count, .. } | IndexSource::Given { count, .. } => count > LONGEST_UNMEASURED,
            IndexSource::Indirect { .. } => true,
        };
        if !(pass.can_measure_stipple && is_long) {
            return Ok(None);
        }
        let counts = self.recorder.scratch(4 * u64::from(STIPPLE_SEGMENTS), Placement::Device)?;
        let wrapping = Wrapping { vertex: Some(VertexRole::Computes), ..Wrapping::default() };
        let mut wrapper = Wrapper { wrapping, outline: pass.wrapper.outline, has_counts: true, ..Wrapper::default() };
        let mut buffers = self.pull(indices, 1, &mut wrapper, &mut parameters)?;
        buffers.push(counts.at(&self.recorder.stream, 0).buffer);
        for (phase, groups) in [(0, STIPPLE_SEGMENTS / GROUP_SIZE), (1, 1)] {
            parameters.phase = phase;
            self.send_wrapped(&pass.variant, wrapper, &parameters, &buffers)?;
            self.recorder.stream.write(record::Dispatch { groups: [groups, 1, 1] });
        }
        Ok(Some(counts))
    }

    /// Clears and blits draw to the server's target too, so a pass that needs another sets it back at once.
    fn write_command(&mut self, pass: &DrawPass, command: Command, layer: Option<u32>) {
        let (stream, whole) = (&mut self.recorder.stream, self.bindings.framebuffers.target().target);
        let mut target = Target { reads: pass.wrapper.wrapping.read != 0, ..whole };
        if let Some(layer) = layer {
            let one = |it: Option<Attachment>| {
                it.map(|it| Attachment { first_layer: it.first_layer + layer as u16, layers: 1, ..it })
            };
            (target.colors, target.depth_stencil, target.size[2]) =
                (whole.colors.map(one), one(whole.depth_stencil), 1);
        }
        if target != whole {
            stream.write(record::SetTarget { target });
        }
        let (instances, step) = (Instances { first: 0, ..self.draw.instances }, pass.wrapper.outline.part_vertices());
        let needs_barrier = pass.barriers != Barriers::None;
        if needs_barrier && !matches!(command, Command::Vertices(_)) {
            stream.write(record::ColorBarrier {});
        }
        match command {
            Command::Vertices(0) => {}
            Command::Vertices(count) if needs_barrier => {
                stream.write(record::DrawWithBarriers { count, step, instances })
            }
            Command::Vertices(count) => stream.write(record::Draw { first: 0, count, instances }),
            Command::Indexed(run) => draw_indexed(stream, run, self.draw.instances),
            Command::Indirect(draws) => stream.write(record::DrawIndirect { draws, limit: None }),
        }
        if target != whole {
            stream.write(record::SetTarget { target: whole });
        }
    }
}
