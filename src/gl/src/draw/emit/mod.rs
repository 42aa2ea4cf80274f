//! The last step of a draw: turns its plan into records.
//!
//! The [`Emitter`] knows what state the server has, and writes a record only where the plan differs from that. A pass
//! of an emulation brings all its own state, and goes through the same comparison. So nothing is saved or restored: the
//! next plain draw compares its plan with what the last pass left.

mod bounds;
mod feedback;
mod pass;
mod pull;
mod side_effects;
mod tessellated;
mod wrapper;

pub use pass::PassedDraw;
use tuff_glsl::Variant;
use tuff_wire::{
    Assembly, Blend, DepthStencil, DynamicValues, IndexedRun, Instances, ProgramHandle, Raster, Rect, Stream, Viewport,
    record,
};

use super::{bind::Resources, differs, plan::DrawPlan};
use crate::{
    Result,
    emulate::{Unsupported, wrapper::Wrapper},
    objects::{
        Bindings,
        program::CurrentProgram,
        vertex::{LayoutId, Layouts},
    },
    state::{Dirty, FixedState},
    stream::Recorder,
};

/// The pipeline state that the server has for this context. `None` until it has been sent.
pub struct Emitter {
    /// The parts of the plan that have not been compared with the fields below.
    unsent: Dirty,
    /// The inner `None` is the empty layout of a wrapper that pulls its vertices.
    layout: Option<Option<LayoutId>>,
    assembly: Option<Assembly>,
    program: Option<ProgramHandle>,
    viewport: Option<Viewport>,
    scissor: Option<Rect>,
    later_viewports: Vec<(Viewport, Rect)>,
    raster: Option<Raster>,
    depth_stencil: Option<DepthStencil>,
    blend: Option<Blend>,
    values: Option<DynamicValues>,
    parameters: wrapper::UploadedParameters,
    /// How many passes have made side effects, modulo 2^32.
    side_effect_draws: u32,
}

impl Default for Emitter {
    fn default() -> Self {
        Self {
            unsent: Dirty::PLAN,
            layout: None,
            assembly: None,
            program: None,
            viewport: None,
            scissor: None,
            later_viewports: Vec::new(),
            raster: None,
            depth_stencil: None,
            blend: None,
            values: None,
            parameters: Default::default(),
            side_effect_draws: 0,
        }
    }
}

impl Emitter {
    /// Notes that these parts of the plan may have changed. [`Dirty::VARIANT`] stands for the program and the assembly.
    #[inline(always)]
    pub fn note_changes(&mut self, changed: Dirty) {
        self.unsent |= changed;
    }

    /// Sends the state of a plan whose route is a single command.
    #[inline(always)]
    pub fn single(
        &mut self,
        plan: &DrawPlan,
        resources: &Resources,
        bindings: &mut Bindings,
        recorder: &mut Recorder,
    ) -> Result {
        self.send_layout(resources.vertices.layout, &bindings.vertices.layouts, &mut recorder.stream);
        if !self.unsent.is_empty() {
            self.send_changes(plan, &mut bindings.program, recorder)?;
        }
        if plan.variant.feedback {
            bindings.feedbacks.current_mut().run_on_device(&mut recorder.stream);
        }
        resources.assert_current(recorder);
        Ok(())
    }

    /// Sends the program of a dispatch.
    pub fn compute_program(
        &mut self,
        variant: &Variant,
        program: &mut CurrentProgram,
        recorder: &mut Recorder,
    ) -> Result {
        self.unsent |= Dirty::VARIANT;
        self.send_program(variant, program, recorder)
    }

    #[inline(never)]
    fn send_changes(&mut self, plan: &DrawPlan, program: &mut CurrentProgram, recorder: &mut Recorder) -> Result {
        if self.unsent.contains(Dirty::VARIANT) {
            self.send_assembly(plan.assembly, &mut recorder.stream);
            self.send_program(&plan.variant, program, recorder)?;
        }
        self.send_fixed(self.unsent, &plan.fixed, &mut recorder.stream);
        if self.unsent.contains(Dirty::VIEWPORT) {
            self.send_later_viewports(&plan.later_viewports, &mut recorder.stream);
        }
        self.unsent = Dirty::empty();
        Ok(())
    }

    #[inline(always)]
    fn send_layout(&mut self, layout: Option<LayoutId>, layouts: &Layouts, stream: &mut Stream) {
        if differs(&mut self.layout, layout) {
            stream.write_with_tail(record::SetVertexLayout {}, layout.map_or(&[], |id| &layouts.get(id).attributes));
        }
    }

    #[inline(always)]
    fn send_assembly(&mut self, assembly: Assembly, stream: &mut Stream) {
        if differs(&mut self.assembly, assembly) {
            stream.write(record::SetAssembly { assembly });
        }
    }

    #[inline(always)]
    fn send_viewport(&mut self, viewport: Viewport, rect: Rect, stream: &mut Stream) {
        if differs(&mut self.viewport, viewport) {
            stream.write(record::SetViewport { viewport });
        }
        if differs(&mut self.scissor, rect) {
            stream.write(record::SetScissor { rect });
        }
    }

    /// A program that chooses no viewport has none, and leaves the server's as they are.
    #[inline]
    fn send_later_viewports(&mut self, later: &[(Viewport, Rect)], stream: &mut Stream) {
        if !later.is_empty() && self.later_viewports != later {
            stream.write_with_tail(record::SetLaterViewports {}, later);
            later.clone_into(&mut self.later_viewports);
        }
    }

    #[inline(always)]
    fn send_fixed(&mut self, parts: Dirty, fixed: &FixedState, stream: &mut Stream) {
        if parts.contains(Dirty::VIEWPORT) {
            self.send_viewport(fixed.viewport, fixed.scissor, stream);
        }
        macro_rules! send {
            ($($part:ident $record:ident $field:ident;)*) => {$(
                if parts.contains(Dirty::$part) && differs(&mut self.$field, fixed.$field) {
                    stream.write(record::$record { $field: fixed.$field });
                }
            )*};
        }
        send! {
            RASTER SetRaster raster;
            DEPTH_STENCIL SetDepthStencil depth_stencil;
            BLEND SetBlend blend;
            VALUES SetDynamicValues values;
        }
    }

    #[inline(always)]
    fn send_program(&mut self, variant: &Variant, program: &mut CurrentProgram, recorder: &mut Recorder) -> Result {
        // The handle's last use has been noted in that chunk, and only another executable can replace the handle.
        let chunk = recorder.stream.sequence_number();
        let handle = match &program.last_variant {
            Some((noted, known, handle)) if *noted == chunk && known == variant => *handle,
            _ => {
                let handle = make_program(variant, None, program, recorder)?;
                program.last_variant = Some((chunk, *variant, handle));
                handle
            }
        };
        self.use_program(handle, &mut recorder.stream);
        Ok(())
    }

    #[inline(always)]
    fn use_program(&mut self, program: ProgramHandle, stream: &mut Stream) {
        if differs(&mut self.program, program) {
            stream.write(record::UseProgram { program });
        }
    }
}

/// The server's program for a variant, which is compiled if it is new.
#[inline(never)]
fn make_program(
    variant: &Variant,
    wrapper: Option<&Wrapper>,
    program: &CurrentProgram,
    recorder: &mut Recorder,
) -> Result<ProgramHandle> {
    let executable = program.drawing()?;
    let sources = || wrapper.map(|wrapper| wrapper.sources(executable.reflection())).unwrap_or_default();
    let handle = executable.variant(recorder, variant, wrapper.map(Wrapper::key), sources);
    handle.map_err(|excess| recorder.device().refuse(Unsupported::from(excess).0))
}

#[inline(always)]
pub fn draw_indexed(stream: &mut Stream, run: IndexedRun, instances: Instances) {
    if run.count > 0 && instances.count > 0 {
        stream.write(record::DrawIndexed { run, instances });
    }
}
