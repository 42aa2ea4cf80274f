//! The draw path: from a [`DrawCall`] to records on the wire. It runs on the context's thread.
//!
//! A draw flows one way, through four steps. Each looks only at what [`Dirty`] says has changed since the last draw.
//!
//! | Step | Does |
//! |---|---|
//! | [`validate`] | Finds the framebuffer and the executable, and raises GL's errors |
//! | [`bind`] | Gives the server the vertex buffers, textures and uniforms that the program reads |
//! | [`plan`] | A pure function from the state to a [`DrawPlan`]: the shader variant, the fixed state, and any emulation |
//! | [`emit`] | Compares the plan with what the server has, and writes the differences and the drawing command |
//!
//! The call's arguments stay in the `DrawCall`, and no step changes GL's state. A [`steady`] draw finds nothing dirty
//! but a binding or a uniform, and so reuses the last validation and the last plan.

mod bind;
mod call;
mod compute;
mod direct;
mod emit;
mod emulated;
mod indirect;
mod multi;
mod plan;
mod steady;
mod validate;

use std::ops::Range;

pub use call::{DirectCalls, DrawCall, IndirectCall, IndirectSource, MultiIndexed, Vertices};
pub use compute::Groups;
use glam::Vec4;
pub use plan::FixedFunctionVariant;
use tuff_glsl::{MatrixState, State};
use tuff_wire::{Capabilities, Features, Instances};

use self::{
    bind::{DrawParameters, Resources, VertexRange},
    emit::Emitter,
    plan::{CallKind, CallKindKey, DrawPlan, ParameterSource},
};
use crate::{
    Api, Result,
    emulate::{Emulations, passes::Route},
    objects::{Bindings, program::can_capture_tessellated, vertex::OwnVertices},
    state::{Dirty, Mode, PipelineState},
    stream::Recorder,
};

/// The parts of a context that a draw uses.
pub struct DrawInputs<'a, F> {
    pub api: Api,
    pub dirty: &'a mut Dirty,
    pub state: &'a PipelineState,
    pub bindings: &'a mut Bindings,
    pub recorder: &'a mut Recorder,
    pub fixed_function: &'a mut F,
}

impl<F> DrawInputs<'_, F> {
    /// A copy for a function that is not inlined. The original can then stay in registers, and a draw that calls no such
    /// function stores none of it.
    #[inline(always)]
    fn reborrow(&mut self) -> DrawInputs<'_, F> {
        let Self { api, dirty, state, bindings, recorder, fixed_function } = self;
        DrawInputs { api: *api, dirty, state, bindings, recorder, fixed_function }
    }
}

/// What the compatibility profile adds to a draw. Only a context of that profile is asked.
pub trait FixedFunction {
    /// Makes the right executable current: the application's, or one that has fixed-function stages beside its own.
    fn choose_executable(
        &mut self,
        mode: Mode,
        dirty: Dirty,
        state: &PipelineState,
        bindings: &mut Bindings,
        recorder: &mut Recorder,
    ) -> Result<ExecutableChoice>;

    /// The fixed-function state that shaders must implement.
    fn variant(&self, state: &PipelineState) -> FixedFunctionVariant;

    /// The columns of a built-in uniform. A scalar or a vector is the start of the first.
    fn uniform(&self, uniform: State, state: &PipelineState, bindings: &Bindings) -> [f32; 16];

    /// The same for a matrix as it is, which most fixed-function draws change.
    fn matrix(&self, matrix: MatrixState) -> [Vec4; 4];

    /// The columns of the normal matrix, each followed by a zero.
    fn normal_matrix(&self) -> [Vec4; 3];
}

/// What follows from [`FixedFunction::choose_executable`].
#[derive(Clone, Copy, Default)]
pub struct ExecutableChoice {
    /// What making the choice has changed.
    pub changed: Dirty,
    /// The choice must be made again when any of these is dirty.
    pub depends_on: Dirty,
    /// It must be made again for every draw.
    pub is_per_draw: bool,
}

/// What a context keeps from one draw to the next.
pub struct DrawPath {
    /// The kind of call that `plan` is for.
    kind: CallKindKey,
    steady: steady::Steady,
    validity: validate::Validity,
    resources: Resources,
    plan: DrawPlan,
    emitter: Emitter,
    spill_buffer: compute::SpillBuffer,
}

impl DrawPath {
    pub fn new(capabilities: &Capabilities, finds_errors: bool) -> Self {
        Self {
            kind: CallKindKey::NONE,
            steady: steady::Steady::NEVER,
            validity: validate::Validity::new(finds_errors),
            resources: Resources::default(),
            plan: DrawPlan::new(capabilities),
            emitter: Emitter::default(),
            spill_buffer: Default::default(),
        }
    }

    /// Makes any draw, and ends the call.
    #[inline(never)]
    pub fn draw(&mut self, call: DrawCall, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        let result = match call.vertices {
            Vertices::Arrays { .. } | Vertices::Indexed { .. } => self
                .find_converted_inputs(call.mode, gl)
                .and_then(|_| VertexRange::of_call(&call, gl))
                .and_then(|range| self.draw_direct(call, &range, gl)),
            Vertices::MultiIndexed(runs) => self.draw_multi_indexed(call, runs, gl),
            Vertices::MultiArrays { .. } => self.draw_one_by_one(call, gl),
            Vertices::Indirect(indirect) => self.draw_indirect(call, indirect, gl),
            Vertices::Feedback { object, stream } => self.draw_feedback(call, object, stream, gl),
        };
        gl.recorder.stream.end_call();
        result
    }

    /// Draws a range of Tuff's own vertices, whose array the caller has made current.
    #[inline(always)]
    pub fn draw_own(
        &mut self,
        mode: Mode,
        own: OwnVertices,
        vertices: Range<u32>,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let call = DrawCall::new(mode, Vertices::of_range(vertices.clone()), Instances::ONE);
        if let OwnVertices::Buffer(_) = own
            && self.draw_steady_from(call, &VertexRange::of_own(own, vertices.clone()), gl)?
        {
            return Ok(());
        }
        self.draw_own_unsteady(mode, own, vertices, &mut gl.reborrow())
    }

    #[inline(never)]
    fn draw_own_unsteady(
        &mut self,
        mode: Mode,
        own: OwnVertices,
        vertices: Range<u32>,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result {
        let call = DrawCall::new(mode, Vertices::of_range(vertices.clone()), Instances::ONE);
        let result = self.draw_direct(call, &VertexRange::of_own(own, vertices), gl);
        gl.recorder.stream.end_call();
        result
    }

    /// Logs the shaders that have reached the loop limit, if there is one.
    pub fn report_loops(&mut self, recorder: &mut Recorder) {
        self.resources.slots.loop_reports.collect(recorder);
    }

    /// Raises the errors that a draw of `mode` would, and draws nothing.
    pub fn check(&mut self, mode: Mode, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        self.set_kind(CallKind::direct(mode), gl)?;
        self.validity.update(mode, gl)?;
        validate::check_second_source(gl.state, gl.bindings.framebuffers.target())
    }

    /// Whether the arrays have had a large buffer converted. If so, this also finds the attributes that the program reads.
    fn find_converted_inputs(&mut self, mode: Mode, gl: &mut DrawInputs<impl FixedFunction>) -> Result<bool> {
        let converts = gl.bindings.vertices.current().converts_large_buffer;
        if converts && gl.dirty.intersects(self.validity.depends_on) {
            self.check(mode, gl)?;
        }
        Ok(converts)
    }

    /// Validates, binds and plans. Returns whether there is anything to draw.
    #[inline(always)]
    fn prepare(
        &mut self,
        kind: CallKind,
        range: &VertexRange,
        parameters: DrawParameters,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result<bool> {
        self.steady = steady::Steady::NEVER;
        self.set_kind(kind, gl)?;
        *gl.dirty |= self.validity.per_draw | self.resources.per_draw();
        self.resources.mark_stale(gl.recorder, gl.dirty);
        if gl.dirty.intersects(self.validity.depends_on) && !self.validity.update(kind.mode, &mut gl.reborrow())? {
            return Ok(false);
        }
        self.resources.set_parameters(parameters, self.validity.reads_parameters, gl.dirty);
        self.resources.update(range, gl)?;
        if gl.dirty.intersects(Dirty::PLAN) {
            self.update_plan(kind, &mut gl.reborrow())?;
        }
        if gl.bindings.queries.condition.is_on_device() {
            self.check_condition(range, &mut gl.reborrow())?;
        }
        Ok(!gl.bindings.queries.condition.fails())
    }

    /// Settles the condition for a draw that has effects beside its one command, since the device could not discard
    /// those.
    #[cold]
    fn check_condition(&mut self, range: &VertexRange, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if self.plan.route != Route::Passes && !gl.bindings.feedbacks.current().is_capturing() {
            return Ok(());
        }
        gl.bindings.queries.condition.settle(gl.recorder);
        self.renew(range, gl)
    }

    #[inline(always)]
    fn set_kind(&mut self, kind: CallKind, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if self.kind == kind.key() { Ok(()) } else { self.change_kind(kind.mode, kind.key(), &mut gl.reborrow()) }
    }

    #[inline(never)]
    fn change_kind(&mut self, mode: Mode, kind: CallKindKey, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if !self.kind.has_mode(mode) {
            validate::check_mode(mode, gl.api, gl.recorder.capabilities())?;
            *gl.dirty |= Dirty::PROGRAM;
        }
        let capabilities = gl.recorder.capabilities();
        if capabilities.has(Features::ATTRIBUTE_DIVISOR)
            && !capabilities.has(Features::DIVISOR_BASE_INSTANCE)
            && gl.bindings.vertices.layouts.expand_divisors(kind.may_have_base_instance())
        {
            *gl.dirty |= Dirty::VERTICES;
        }
        self.kind = kind;
        *gl.dirty |= Dirty::VARIANT;
        Ok(())
    }

    #[inline(never)]
    fn update_plan(&mut self, kind: CallKind, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        let (bindings, device) = (&*gl.bindings, gl.recorder.device());
        let executable = bindings.program.drawing()?;
        let inputs = plan::PlanInputs {
            kind,
            facts: plan::facts(kind, gl.state, bindings, executable, device.capabilities()),
            shader_inputs: self.resources.shader_inputs(),
            fixed_function: (gl.api == Api::Compatibility).then(|| gl.fixed_function.variant(gl.state)),
        };
        validate::check_second_source(gl.state, inputs.facts.target)?;
        validate::check_advanced_blend(gl.state, inputs.facts.target, executable)?;
        let changed = self.plan.update(*gl.dirty, &inputs).map_err(|why| device.refuse(why.0))?;
        let cannot_count = inputs.facts.generated.is_emulated && !can_capture_tessellated(device.capabilities());
        if kind.mode == Mode::Patches && cannot_count {
            device.note_unsupported("Counting tessellated primitives on this device");
        }
        // Edge flags change without marking anything dirty.
        self.validity.per_draw.set(Dirty::VARIANT, gl.api == Api::Compatibility && gl.state.outlines_polygons());
        self.emitter.note_changes(changed);
        *gl.dirty -= Dirty::PLAN;
        Ok(())
    }

    /// After anything that may have waited for the GPU, and so started a new chunk.
    fn renew(&mut self, range: &VertexRange, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        if self.resources.renew(range, gl)? {
            self.emitter.note_changes(Dirty::VARIANT);
        }
        Ok(())
    }

    /// Sends the state of a plan that takes no passes. The drawing command follows.
    #[inline(always)]
    fn emit_state(&mut self, reasons: Emulations, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        emulated::report(
            gl.recorder,
            gl.bindings,
            self.plan.mode,
            self.plan.reasons | self.resources.reasons() | reasons,
        );
        self.emitter.single(&self.plan, &self.resources, gl.bindings, gl.recorder)
    }
}

impl Vertices<'_> {
    #[inline(always)]
    pub fn of_range(vertices: Range<u32>) -> Self {
        Self::Arrays { first: vertices.start, count: vertices.end - vertices.start }
    }
}

impl DrawCall<'_> {
    #[inline(always)]
    fn kind(&self, restarts: bool) -> CallKind {
        CallKind {
            mode: self.mode,
            restarts,
            parameters: ParameterSource::Call,
            has_base_instance: self.instances.first != 0,
        }
    }

    #[inline(always)]
    fn parameters(&self, base_vertex: i32) -> DrawParameters {
        DrawParameters { base_vertex, base_instance: self.instances.first, draw_id: self.draw_id }
    }
}

/// Notes that the server is to have `value`, and returns whether it must be told.
#[inline(always)]
fn differs<T: PartialEq>(sent: &mut Option<T>, value: T) -> bool {
    let differs = sent.as_ref() != Some(&value);
    if differs {
        *sent = Some(value);
    }
    differs
}
