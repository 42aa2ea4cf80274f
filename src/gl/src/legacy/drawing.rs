//! How the legacy layer draws: it makes ordinary draws, with its own vertices in place of the application's vertex arrays.
//!
//! Each function puts back the state that it borrows before it returns, and marks that dirty.

use super::{
    Compatibility,
    fixed::FixedFunctionPipeline,
    geometry::{OwnDraws, fetch_vertices},
    software::{Transformed, VertexStages},
};
use crate::{
    Api, Result,
    draw::{DrawCall, DrawInputs, DrawPath},
    objects::{
        Bindings,
        buffer::{Buffer, UsageHint},
        names::Named,
        vertex::{OwnFormat, OwnVertices, POSITION},
    },
    state::{Dirty, Mode, PipelineState},
    stream::Recorder,
};

/// The parts of a compatibility context that the legacy layer draws with.
pub struct Drawing<'a> {
    pub path: &'a mut DrawPath,
    pub dirty: &'a mut Dirty,
    pub pipeline: &'a mut PipelineState,
    pub bindings: &'a mut Bindings,
    pub recorder: &'a mut Recorder,
    pub legacy: &'a mut Compatibility,
}

impl Drawing<'_> {
    #[inline(always)]
    fn path_and_inputs(&mut self) -> (&mut DrawPath, DrawInputs<'_, FixedFunctionPipeline>) {
        let Self { path, dirty, pipeline, bindings, recorder, legacy } = self;
        let fixed_function = &mut legacy.fixed_function;
        (path, DrawInputs { api: Api::Compatibility, dirty, state: pipeline, bindings, recorder, fixed_function })
    }

    pub fn vertex_stages(&self) -> VertexStages<'_> {
        let (fixed, target) = (&self.legacy.fixed_function, self.bindings.framebuffers.target());
        VertexStages { fixed, pipeline: self.pipeline, target }
    }

    /// Raises the errors that a draw of `mode` would.
    pub fn check(&mut self, mode: Mode) -> Result {
        let (path, mut inputs) = self.path_and_inputs();
        path.check(mode, &mut inputs)
    }

    /// Runs `draw` with an array of `format` in place of the application's.
    #[inline(always)]
    fn with_own_array(&mut self, format: OwnFormat, draw: impl FnOnce(&mut Self) -> Result) -> Result {
        let bound = self.bindings.vertices.enter_own(format);
        *self.dirty |= Dirty::VERTICES;
        let result = draw(self);
        self.bindings.vertices.leave_own(bound);
        *self.dirty |= Dirty::VERTICES;
        result
    }

    /// Draws the primitives, or reports them, as the render mode says. The caller gets its own copy of the draw path.
    #[inline(always)]
    pub fn draw(&mut self, draws: OwnDraws) -> Result {
        if !self.legacy.selection.renders() {
            let Self { path, dirty, pipeline, bindings, recorder, legacy } = self;
            return Drawing { path, dirty, pipeline, bindings, recorder, legacy }.report_through_array(draws);
        }
        self.draw_on_device(draws)
    }

    /// The same whatever the render mode is.
    #[inline(always)]
    pub(super) fn draw_on_device(&mut self, draws: OwnDraws) -> Result {
        self.with_own_array(
            draws.format,
            #[inline(always)]
            |this| {
                for (mode, vertices) in draws.primitives {
                    let (path, mut inputs) = this.path_and_inputs();
                    path.draw_own(*mode, draws.vertices, vertices.clone(), &mut inputs)?;
                }
                Ok(())
            },
        )
    }

    /// Selection and feedback find their vertices through the array, so it is given a buffer.
    #[cold]
    fn report_through_array(&mut self, draws: OwnDraws) -> Result {
        if self.has_vertex_shaders()? {
            return draws.primitives.iter().try_for_each(|(mode, vertices)| {
                self.report_shaded(*mode, &[vertices.len()], 1, |this, mode| {
                    this.draw_on_device(OwnDraws { primitives: &[(mode, vertices.clone())], ..draws })
                })
            });
        }
        let buffer = match draws.vertices {
            OwnVertices::Buffer(buffer) => buffer.clone(),
            OwnVertices::Bytes(bytes) => {
                let buffer = Named::new(0, Buffer::new(self.recorder));
                buffer.fill(self.recorder, UsageHint::StreamDraw, bytes).map(|()| buffer)?
            }
        };
        self.with_own_array(draws.format, |this| {
            this.bindings.vertices.current_mut().swap_buffer(0, Some(buffer));
            let result = draws
                .primitives
                .iter()
                .try_for_each(|(mode, vertices)| this.report(*mode, &Vec::from_iter(vertices.clone())));
            this.bindings.vertices.current_mut().swap_buffer(0, None);
            result
        })
    }

    /// Draws the finished primitives of the immediate-mode batch, and empties it. One that is still open is dropped.
    pub fn flush_batch(&mut self) -> Result {
        if !self.legacy.prelit.is_empty() {
            return self.flush_prelit();
        } else if !self.legacy.doubles.is_empty() {
            return self.flush_doubles();
        }
        let mut batch = std::mem::take(&mut self.legacy.batch);
        let result = if batch.has_primitives() { self.draw(batch.draws()) } else { Ok(()) };
        batch.clear();
        batch.open = None;
        self.legacy.batch = batch;
        result
    }

    /// Reports a direct draw for selection or feedback. `runs` are its vertices between restarts.
    pub fn report_call(&mut self, call: DrawCall, runs: &[Vec<u32>]) -> Result {
        if !self.has_vertex_shaders()? {
            return (0..call.instances.count).flat_map(|_| runs).try_for_each(|run| self.report(call.mode, run));
        }
        let lengths: Vec<_> = runs.iter().map(Vec::len).collect();
        self.report_shaded(call.mode, &lengths, call.instances.count, |this, mode| {
            let (path, mut inputs) = this.path_and_inputs();
            path.draw(DrawCall { mode, ..call }, &mut inputs)
        })
    }

    /// Reports the primitives that fixed function makes of these elements of the vertex arrays.
    fn report(&mut self, mode: Mode, indices: &[u32]) -> Result {
        let (from_arrays, vertices) = fetch_vertices(&self.bindings.vertices, indices, self.recorder)?;
        if from_arrays >> POSITION & 1 != 0 {
            let transformed: Vec<_> = vertices.iter().map(|vertex| self.vertex_stages().transform(vertex)).collect();
            self.report_transformed(mode, &transformed);
        }
        Ok(())
    }

    pub(super) fn report_transformed(&mut self, mode: Mode, vertices: &[Transformed]) {
        let (fixed, target) = (&self.legacy.fixed_function, self.bindings.framebuffers.target());
        self.legacy.selection.report_primitives(
            &VertexStages { fixed, pipeline: self.pipeline, target },
            mode,
            vertices,
        );
    }
}
