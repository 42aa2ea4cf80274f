//! Emits one pass of an emulated draw.
//!
//! A pass first binds its indices and finds its batches, because either may wait for the GPU and so start a new chunk.
//! All that follows is recorded in one chunk.

use tuff_glsl::{Stage, VertexRole, Wrapping};
use tuff_wire::{
    Assembly, Attachment, IndexRewrite, IndexedRun, IndirectDraws, Instances, Placement, PulledList, Rect, Stream,
    Target, Topology, Viewport, record,
};

use super::{Emitter, draw_indexed, side_effects::RecordedOutputs, tessellated::Tessellated};
use crate::{
    Result,
    draw::{
        DrawInputs, FixedFunction,
        bind::{IndexSource, PackedDraws, PulledIndices, Resources, VertexRange},
        plan::DrawPlan,
    },
    emulate::{
        batches::{Batch, Batches},
        indices::{ListConversion, provoking_order},
        passes::{Assembler, Barriers, DrawPass, Pass},
        provoking::in_gl_order,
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
    /// The outputs that an earlier pass has recorded for this one.
    pub(super) recorded: Option<&'a RecordedOutputs>,
    tessellated: Option<&'a Tessellated>,
}

impl<'a> PassedDraw<'a> {
    pub fn new(plan: &'a DrawPlan, source: IndexSource<'a>, range: &'a VertexRange, instances: Instances) -> Self {
        let DrawPlan { mode, restarts, ref later_viewports, .. } = *plan;
        Self { mode, source, range, instances, restarts, later_viewports, recorded: None, tessellated: None }
    }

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
enum Input<'a> {
    /// The device draws these indices.
    Indexed(IndexedRun),
    Indirect(IndirectDraws),
    /// A wrapper pulls these, and runs the pass's own vertex wrapper or else only the vertex shader.
    Pulled(PulledIndices),
    Replayed(&'a Tessellated),
}

/// The command that ends a pass.
#[derive(Clone, Copy)]
enum Command<'a> {
    /// For a wrapper, which numbers its vertices and instances from zero. `start` is that of
    /// [`Parameters::take_vertex_start`], or 0.
    Vertices {
        count: u32,
        start: u32,
    },
    /// For a wrapper that is given the order of its parts.
    Batches(&'a [Batch]),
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
    pub fn passes(
        &mut self,
        passes: &[Pass],
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let (mut recorded, mut tessellated) = (None, None);
        for pass in passes {
            self.unsent = Dirty::PLAN;
            let draw = PassedDraw { recorded: recorded.as_ref(), tessellated: tessellated.as_ref(), ..draw };
            let mut bind_list = |source, rewrite| {
                let array = gl.bindings.vertices.current();
                let indices = resources.indices.bind_for_wrapper(gl.recorder, array, source, rewrite, false)?;
                resources.renew(draw.range, gl).map(|_| indices)
            };
            match pass {
                Pass::SideEffects(pass) => {
                    let source = if pass.last_stage == Stage::Vertex { draw.source.as_points() } else { draw.source };
                    let indices = bind_list(source, pass.rewrite)?;
                    recorded = PassEmitter::new(self, resources, gl, draw).side_effects(pass, indices)?;
                }
                Pass::Feedback(pass) => {
                    let indices = bind_list(draw.source, pass.rewrite)?;
                    PassEmitter::new(self, resources, gl, draw).feedback(pass, indices)?;
                }
                Pass::Tessellated(pass) => tessellated = self.tessellated(pass, draw, resources, gl)?,
                Pass::Draw(pass) => self.draw_pass(pass, draw, resources, gl)?,
            }
        }
        Ok(())
    }

    fn draw_pass(
        &mut self,
        pass: &DrawPass,
        mut draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let (mut input, assembly) = bind_input(pass, draw, resources, gl.state, gl.bindings, gl.recorder)?;
        resources.renew(draw.range, gl)?;
        let batches = match input {
            Input::Pulled(indices) => PassEmitter::new(self, resources, gl, draw).find_batches(pass, indices)?,
            _ => None,
        };
        if batches.is_some() {
            (input, _) = bind_input(pass, draw, resources, gl.state, gl.bindings, gl.recorder)?;
            resources.renew(draw.range, gl)?;
        }
        if let Input::Replayed(_) = input {
            draw.instances = Instances::ONE;
        }
        self.send_assembly(assembly, &mut gl.recorder.stream);
        let rasterise = |emitter: &mut PassEmitter| emitter.rasterise(pass, input, batches.as_ref());
        let mut emitter = PassEmitter::new(self, resources, gl, draw);
        match (pass.is_counted, pass.counts_in_feedback) {
            (false, _) => emitter.uncounted(rasterise),
            (true, true) => emitter.counted_in_feedback(pass.variant.feeds_back_position, rasterise),
            (true, false) => rasterise(&mut emitter),
        }
    }

    /// Makes a direct draw whose vertices the device fetches, for a wrapper that has only the storage buffer `own`.
    pub(super) fn draw_into(
        &mut self,
        own: &Scratch,
        pass: &DrawPass,
        draw: PassedDraw,
        resources: &mut Resources,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let (input, assembly) = bind_input(pass, draw, resources, gl.state, gl.bindings, gl.recorder)?;
        let Input::Indexed(run) = input else { unreachable!("the draw is direct, and replays nothing") };
        resources.renew(draw.range, gl)?;
        self.send_assembly(assembly, &mut gl.recorder.stream);
        self.send_fixed(Dirty::FIXED_STAGES, &pass.fixed, &mut gl.recorder.stream);
        PassEmitter::new(self, resources, gl, draw).uncounted(|it| {
            let buffer = own.at(&it.recorder.stream, 0).buffer;
            it.send_wrapped(&pass.variant, pass.wrapper, &pass.parameters, &[buffer])?;
            draw_indexed(&mut it.recorder.stream, run, draw.instances);
            Ok(())
        })
    }
}

/// A new buffer that starts with `words`.
pub(super) fn upload(recorder: &mut Recorder, words: &[u32]) -> Result<Scratch> {
    let bytes: &[u8] = bytemuck::cast_slice(words);
    let mut buffer = recorder.scratch(bytes.len() as u64, Placement::HostWrite)?;
    buffer.mapping().bytes_mut(0..bytes.len()).copy_from_slice(bytes);
    Ok(buffer)
}

fn list(topology: Topology) -> Assembly {
    Assembly { topology, ..Assembly::default() }
}

/// Binds a pass's indices, and returns them with the topology that the device is to assemble.
fn bind_input<'a>(
    pass: &DrawPass,
    draw: PassedDraw<'a>,
    resources: &mut Resources,
    state: &PipelineState,
    bindings: &Bindings,
    recorder: &mut Recorder,
) -> Result<(Input<'a>, Assembly)> {
    let (array, indices) = (bindings.vertices.current(), &mut resources.indices);
    let conversion = match pass.assembler {
        Assembler::Device(conversion) => conversion,
        Assembler::Replay(topology) => {
            let tessellated = draw.tessellated.expect("a replay is planned after its recording");
            return Ok((Input::Replayed(tessellated), list(topology)));
        }
        Assembler::Wrapper(rewrite, topology) => {
            let pulled =
                indices.bind_for_wrapper(recorder, array, draw.source, rewrite, pass.wrapper.outline.is_connected)?;
            return Ok((Input::Pulled(pulled), list(topology)));
        }
    };
    let own = draw.mode.rewrite(provoking_order(state, recorder.capabilities()));
    let assembly = conversion.map_or_else(|| state.assembly(draw.mode, draw.restarts), |it| list(it.topology));
    let rewrite = conversion.map(|conversion| conversion.rewrite);
    match draw.source {
        // Only a wrapper can replay outputs.
        _ if draw.recorded.is_some() => {}
        IndexSource::Indirect { indices: elements, packed, number } => {
            let (rewrite, capabilities) = (rewrite.unwrap_or(own), recorder.capabilities());
            if let Some(plan) = elements.plan_on_device(rewrite, &resources.vertices, bindings, capabilities)? {
                indices.bind_all(recorder, elements, plan)?;
                let given =
                    |stream: &Stream| record::DrawIndirect { draws: packed.draws(stream, number, 1), limit: None };
                let draws = match plan.conversion {
                    Some((_, layout)) => {
                        PackedDraws::new(recorder, 1, Some(layout), given)?.draws(&recorder.stream, 0, 1)
                    }
                    None => given(&recorder.stream).draws,
                };
                return Ok((Input::Indirect(draws), assembly));
            }
        }
        source => return Ok((Input::Indexed(indices.bind(recorder, array, source, rewrite, own)?), assembly)),
    }
    // Vertex pulling always draws a list topology, so strips and fans are converted first.
    let conversion = match (conversion, draw.mode.input_primitive()) {
        _ if draw.mode == Mode::Patches => None,
        (None, Some(_)) => Some(in_gl_order(draw.mode, state, bindings.program.drawing()?.reflection())),
        (None, None) => Some(ListConversion { rewrite: own, topology: Topology::Triangles }),
        (given, _) => given,
    };
    let rewrite = conversion.map_or(IndexRewrite::Keep, |conversion| conversion.rewrite);
    let pulled = indices.bind_for_wrapper(recorder, array, draw.source, rewrite, false)?;
    Ok((Input::Pulled(pulled), conversion.map_or(assembly, |it| list(it.topology))))
}

impl<'a> PassEmitter<'a> {
    fn new(
        emitter: &'a mut Emitter,
        resources: &'a mut Resources,
        gl: &'a mut DrawInputs<impl FixedFunction>,
        draw: PassedDraw<'a>,
    ) -> Self {
        Self { emitter, resources, bindings: gl.bindings, recorder: gl.recorder, draw }
    }

    /// Runs `emit`, whose primitives are not the application's, unseen by the device's transform feedback and queries.
    pub(super) fn uncounted(&mut self, emit: impl FnOnce(&mut Self) -> Result) -> Result {
        self.bindings.feedbacks.current_mut().suspend_on_device(&mut self.recorder.stream);
        self.bindings.queries.suspend_generated(self.recorder);
        let result = emit(self);
        self.bindings.queries.resume_generated(self.recorder);
        result
    }

    fn rasterise(&mut self, pass: &DrawPass, input: Input, batches: Option<&Batches>) -> Result {
        let stream = &mut self.recorder.stream;
        self.emitter.send_fixed(Dirty::FIXED_STAGES, &pass.fixed, stream);
        self.emitter.send_later_viewports(self.draw.later_viewports, stream);
        if pass.viewports.is_empty() {
            return self.rasterise_in_viewport(pass, input, pass.parameters, batches);
        }
        pass.viewports.iter().filter(|chosen| !chosen.scissor.is_empty()).try_for_each(|chosen| {
            let mut parameters = pass.parameters;
            parameters.set_viewport(chosen.indices, &chosen.viewport);
            self.emitter.send_viewport(chosen.viewport, chosen.scissor, &mut self.recorder.stream);
            self.rasterise_in_viewport(pass, input, parameters, None)
        })
    }

    fn rasterise_in_viewport(
        &mut self,
        pass: &DrawPass,
        input: Input,
        mut parameters: Parameters,
        batches: Option<&Batches>,
    ) -> Result {
        let mut wrapper = pass.wrapper;
        let (mut command, buffers) = match input {
            Input::Indexed(run) => (Command::Indexed(run), Default::default()),
            Input::Indirect(draws) => (Command::Indirect(draws), Default::default()),
            Input::Replayed(Tessellated { buffer, primitives }) => {
                let count = primitives * wrapper.outline.parts() * wrapper.outline.part_vertices();
                (Command::Vertices { count, start: 0 }, [buffer.at(&self.recorder.stream, 0).buffer][..].into())
            }
            Input::Pulled(indices) => {
                let stipple = self.measure_stipple(pass, indices, parameters)?;
                wrapper.wrapping.vertex.get_or_insert(VertexRole::Pulls);
                (wrapper.has_counts, wrapper.is_batched) = (stipple.is_some(), batches.is_some());
                let order = batches.map(|it| upload(self.recorder, &it.order)).transpose()?;
                let own = [stipple, order];
                let own = own.iter().flatten();
                let mut buffers =
                    self.pull(indices, own.clone().count(), &pass.variant, &mut wrapper, &mut parameters)?;
                buffers.extend(own.map(|buffer| buffer.at(&self.recorder.stream, 0).buffer));
                (self.pulling_command(&wrapper, indices)?, buffers)
            }
        };
        if let Command::Vertices { count, start } = &mut command {
            if wrapper.is_batched {
                parameters.invocations = *count / wrapper.outline.part_vertices() * self.draw.instances.count;
            } else if self.draw.instances.count == 1 && wrapper.recorded_stage.is_none() {
                let shows_vertex_id = self.bindings.program.drawing()?.reflection().usage.vertex_id;
                *start = parameters.take_vertex_start(shows_vertex_id).unwrap_or(0);
            }
        }
        let mut draw_layer = |layer: Option<u32>, command| {
            parameters.layer = layer.unwrap_or(ALL);
            self.send_wrapped(&pass.variant, wrapper, &parameters, &buffers)?;
            if pass.variant.feedback {
                self.bindings.feedbacks.current_mut().run_on_device(&mut self.recorder.stream);
            }
            self.write_command(pass, command, layer);
            Ok(())
        };
        match (batches, pass.layers) {
            (Some(Batches { batches, .. }), layers) => batches
                .chunk_by(|a, b| a.layer == b.layer)
                .try_for_each(|batches| draw_layer(layers.and(Some(batches[0].layer)), Command::Batches(batches))),
            (None, Some(layers)) => (0..layers).try_for_each(|layer| draw_layer(Some(layer), command)),
            (None, None) => draw_layer(None, command),
        }
    }

    /// A wrapper draws the first of these numbers of vertices for each time that its list has the second of indices.
    fn expansion(&self, wrapper: &Wrapper) -> Result<(u32, u32)> {
        if !wrapper.wrapping.assembles_primitives() {
            return Ok((1, 1));
        }
        let (reflection, outline) = (self.bindings.program.drawing()?.reflection(), wrapper.outline);
        let [invocations, primitives] = amplification(reflection, outline.sides);
        let factors = [primitives, outline.parts(), outline.part_vertices()];
        let vertices = factors
            .into_iter()
            .try_fold(invocations, u32::checked_mul)
            .ok_or(error!(OutOfMemory, "the draw has too many vertices to emulate"))?;
        Ok((vertices, outline.list_stride(reflection)))
    }

    /// The vertices that a wrapper draws for one instance of a direct draw.
    pub(super) fn pulled_vertices(&self, wrapper: &Wrapper, indices: PulledIndices) -> Result<u32> {
        let (vertices, corners) = self.expansion(wrapper)?;
        (indices.list_length() / corners)
            .checked_mul(vertices)
            .ok_or(error!(OutOfMemory, "the draw has too many vertices to emulate"))
    }

    /// The command that runs a vertex wrapper once for each vertex that the device is to be given.
    fn pulling_command(&mut self, wrapper: &Wrapper, indices: PulledIndices) -> Result<Command<'static>> {
        let (Some(source), Some(raw)) = (self.draw.indirect(&self.recorder.stream), indices.raw) else {
            return self.pulled_vertices(wrapper, indices).map(|count| Command::Vertices { count, start: 0 });
        };
        let (vertices, corners) = self.expansion(wrapper)?;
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
        let mut buffers = self.pull(indices, 1, &pass.variant, &mut wrapper, &mut parameters)?;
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
        let (instances, step) =
            (|first| Instances { first, ..self.draw.instances }, pass.wrapper.outline.part_vertices());
        let in_turn = pass.barriers == Barriers::BeforeEachPrimitive;
        if pass.barriers == Barriers::BeforeDraw {
            stream.write(record::ColorBarrier {});
        }
        match command {
            Command::Batches(batches) => {
                for Batch { primitives, area, .. } in batches {
                    // A device that reads a copy of the framebuffer copies only what is inside the scissor.
                    self.emitter.send_viewport(
                        pass.fixed.viewport,
                        if in_turn { *area } else { pass.fixed.scissor },
                        stream,
                    );
                    if in_turn {
                        stream.write(record::ColorBarrier {});
                    }
                    let (first, count) = (primitives.start * step, primitives.len() as u32 * step);
                    stream.write(record::Draw { first, count, instances: Instances::ONE });
                }
            }
            Command::Vertices { count: 0, .. } => {}
            Command::Vertices { count, start } if in_turn => {
                stream.write(record::DrawWithBarriers { count, step, instances: instances(start) })
            }
            Command::Vertices { count, start } => {
                stream.write(record::Draw { first: 0, count, instances: instances(start) })
            }
            Command::Indexed(run) => draw_indexed(stream, run, self.draw.instances),
            Command::Indirect(draws) => stream.write(record::DrawIndirect { draws, limit: None }),
        }
        if target != whole {
            stream.write(record::SetTarget { target: whole });
        }
    }
}
