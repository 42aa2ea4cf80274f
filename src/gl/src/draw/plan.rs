//! The third step of a draw: a pure function from GL's state and the device's capabilities to a [`DrawPlan`].
//!
//! Nothing here writes a record or touches an object. The plan is kept between draws, and only the parts whose state is
//! dirty are worked out again.

use tuff_glsl::{AlphaTest, Points, Variant};
use tuff_wire::{Assembly, Capabilities, Features, IndexRewrite, MAX_VIEWPORTS, PolygonMode, Rect, Viewport};

use crate::{
    emulate::{
        self, DrawFacts, Emulations, FeedbackBy, Unsupported,
        indices::{ListConversion, provoking_order},
        passes::{self, Assembler, DrawPass, Pass, Route},
    },
    objects::{Bindings, program::Executable, vertex::EDGE_FLAG},
    state::{ClipDepth, Dirty, Enables, FixedState, Mode, Origin, PipelineState, Provoking},
};

/// What a plan depends on of the call. Draws of one kind share a plan.
#[derive(Clone, Copy, PartialEq)]
pub struct CallKind {
    pub mode: Mode,
    /// The device is to restart at the largest index.
    pub restarts: bool,
    pub parameters: ParameterSource,
    pub has_base_instance: bool,
}

/// Where a draw's counts, base vertex and base instance are.
#[derive(Clone, Copy, PartialEq)]
pub enum ParameterSource {
    Call,
    IndirectArrays,
    IndirectIndexed,
}

/// A [`CallKind`] in one word, which every draw compares with the last draw's.
#[derive(Clone, Copy, PartialEq)]
pub struct CallKindKey(u32);

impl CallKindKey {
    /// Unlike every call's.
    pub const NONE: Self = Self(u32::MAX);
    const BASE_INSTANCE: u32 = 1 << 9;

    /// Whether the call has a base instance, or is indirect and so may have one.
    pub fn may_have_base_instance(self) -> bool {
        self.0 & Self::BASE_INSTANCE != 0 || self.0 >> 16 != ParameterSource::Call as u32
    }

    pub fn has_mode(self, mode: Mode) -> bool {
        self.0 as u8 == mode as u8
    }
}

impl CallKind {
    #[inline(always)]
    pub fn key(self) -> CallKindKey {
        let Self { mode, restarts, parameters, has_base_instance } = self;
        let flags = u32::from(restarts) << 8 | (u32::from(has_base_instance) * CallKindKey::BASE_INSTANCE);
        CallKindKey(mode as u32 | flags | (parameters as u32) << 16)
    }

    pub fn direct(mode: Mode) -> Self {
        Self { mode, restarts: false, parameters: ParameterSource::Call, has_base_instance: false }
    }
}

/// The state of the compatibility profile that shaders must implement. The default changes nothing.
#[derive(Clone, Copy, Default)]
pub struct FixedFunctionVariant {
    pub alpha_test: AlphaTest,
    /// A bit for each texture coordinate that a point sprite replaces.
    pub replaced_coordinates: u8,
    /// The vertex stage is fixed function, which writes the point size itself.
    pub writes_point_size: bool,
    pub flat_colors: bool,
    pub two_sided_colors: bool,
}

/// What the bound vertex arrays and textures ask of the shaders.
#[derive(Clone, Copy)]
pub struct ShaderInputs<'a> {
    /// The default variant, with the fields that follow from the textures.
    pub of_textures: &'a Variant,
    /// The locations whose signed, and whose unsigned, integers the shader must turn into floats.
    pub attribute_casts: [u32; 2],
}

pub struct PlanInputs<'a> {
    pub kind: CallKind,
    pub facts: DrawFacts<'a>,
    pub shader_inputs: ShaderInputs<'a>,
    /// `None` outside the compatibility profile.
    pub fixed_function: Option<FixedFunctionVariant>,
}

/// How draws of one kind are made under the present state.
pub struct DrawPlan {
    pub mode: Mode,
    pub restarts: bool,
    pub route: Route,
    /// What the route's conversion, or else the mode itself, makes of a draw's vertices.
    pub rewrite: IndexRewrite,
    /// Why the draw is emulated. Its indices and its vertex formats may add reasons of their own.
    pub reasons: Emulations,
    /// This and the next two are what the device is given whose route is a single command.
    pub assembly: Assembly,
    pub variant: Variant,
    pub fixed: FixedState,
    /// The viewports after the first, for a program that chooses among them.
    pub later_viewports: Vec<(Viewport, Rect)>,
    pub passes: Vec<Pass>,
    device_needs_planning: bool,
}

#[inline(always)]
pub fn facts<'a>(
    kind: CallKind,
    state: &'a PipelineState,
    bindings: &'a Bindings,
    executable: &'a Executable,
    capabilities: &'a Capabilities,
) -> DrawFacts<'a> {
    let (feedback, vertices) = (bindings.feedbacks.current(), &bindings.vertices);
    DrawFacts {
        capabilities,
        state,
        target: bindings.framebuffers.target(),
        program: executable.linked.interface(),
        may_exceed_outputs: executable.may_exceed_outputs,
        mode: kind.mode,
        feedback: match feedback.is_capturing() {
            false => FeedbackBy::Nothing,
            true if feedback.is_device_capturing() => FeedbackBy::Device,
            true => FeedbackBy::Wrapper,
        },
        generated: bindings.queries.generated(capabilities),
        has_edge_flags: vertices.current().is_enabled(EDGE_FLAG) || vertices.values[EDGE_FLAG][0] == 0,
        face: None,
    }
}

impl DrawPlan {
    pub fn new(capabilities: &Capabilities) -> Self {
        Self {
            mode: Mode::Triangles,
            restarts: false,
            route: Route::Single(None),
            rewrite: IndexRewrite::Keep,
            reasons: Emulations::empty(),
            assembly: Assembly::default(),
            variant: Variant::default(),
            fixed: FixedState::default(),
            later_viewports: Vec::new(),
            passes: Vec::new(),
            device_needs_planning: passes::device_needs_planning(capabilities),
        }
    }

    /// The list conversion of the command or pass that the device assembles and rasterises, if it has one.
    #[inline]
    fn conversion(&self) -> Option<ListConversion> {
        match (self.route, self.passes.last()) {
            (Route::Single(conversion), _) => conversion,
            (_, Some(Pass::Draw(DrawPass { assembler: Assembler::Device(conversion), .. }))) => *conversion,
            _ => None,
        }
    }

    /// Plans again what depends on the `dirty` state. Returns the parts of the plan that may have changed.
    #[inline(always)]
    pub fn update(&mut self, dirty: Dirty, inputs: &PlanInputs) -> Result<Dirty, Unsupported> {
        let (facts, mut changed) = (&inputs.facts, dirty & Dirty::PLAN);
        let DrawFacts { state, capabilities, target, mode, .. } = *facts;
        self.fixed.update(changed, state, capabilities, target);
        if changed.contains(Dirty::VIEWPORT) {
            self.later_viewports.clear();
            let chooses = facts.reflection().usage.writes_viewport_index && !facts.lacks(Features::VIEWPORT_ARRAY);
            let count = if chooses { MAX_VIEWPORTS } else { 1 };
            self.later_viewports
                .extend((1..count).map(|index| state.pack_viewport(index, &capabilities.limits, target)));
        }
        if changed.contains(Dirty::BLEND) && state.blends_two_sources(capabilities) != self.variant.dual_source {
            changed |= Dirty::VARIANT;
        }
        if changed.contains(Dirty::VARIANT) {
            self.variant = variant(inputs, self.fixed.raster.shaded_samples > 1);
        }

        (self.mode, self.restarts, self.route) = (mode, inputs.kind.restarts, Route::Single(None));
        self.reasons = Emulations::PRIMITIVE_TYPE.when(!mode.is_in_vulkan());
        self.passes.clear();
        let needs_planning = facts.may_exceed_outputs
            || passes::state_needs_planning(state)
            || facts.reflection().usage.fetched_colors != 0
            || (self.device_needs_planning && !passes::is_ordinary(facts, &self.fixed, &self.variant));
        debug_assert!(
            needs_planning
                || passes::plan(facts, &self.fixed, &self.variant, &mut Vec::new())
                    .is_ok_and(|(route, reasons)| route == Route::Single(None) && reasons.is_empty()),
            "a draw that needs an emulation was not planned"
        );
        if needs_planning {
            let (route, reasons) = passes::plan(facts, &self.fixed, &self.variant, &mut self.passes)?;
            (self.route, self.reasons) = (route, self.reasons | reasons);
        }
        // Reducing a variant to what the program uses takes time, and can only take reasons away.
        if !emulate::reasons_in_variant(&self.variant).is_empty() {
            self.reasons |= emulate::reasons_in_variant(&facts.program.relevant(&self.variant));
            emulate::sampler::check_room(facts.reflection(), capabilities, &self.variant)?;
        }
        let assembly = match self.route {
            Route::Single(Some(conversion)) => Assembly { topology: conversion.topology, ..Assembly::default() },
            _ => state.assembly(mode, self.restarts),
        };
        self.rewrite = self.conversion().map_or(mode.rewrite(provoking_order(state, capabilities)), |it| it.rewrite);
        changed.set(Dirty::VARIANT, changed.contains(Dirty::VARIANT) || assembly != self.assembly);
        self.assembly = assembly;
        Ok(changed)
    }
}

/// The GL state that Vulkan leaves to shaders. `shades_samples` says whether `glMinSampleShading` takes effect.
#[inline(always)]
fn variant(inputs: &PlanInputs, shades_samples: bool) -> Variant {
    let PlanInputs { kind, facts, shader_inputs, .. } = inputs;
    let (state, target, fixed) = (facts.state, facts.target, inputs.fixed_function.unwrap_or_default());
    let reflection = facts.reflection();
    let may_make_points = kind.mode == Mode::Points
        || state.polygon_mode() == PolygonMode::Point
        || (state.has_two_polygon_modes() && state.polygon_modes[1] == PolygonMode::Point)
        || reflection.geometry.is_some()
        || reflection.tessellation.is_some();
    let clip_by_discard = state.enabled.clip_distances() != 0 && facts.lacks(Features::CLIP_DISTANCE);
    let device_draw_parameters = kind.parameters != ParameterSource::Call && !facts.lacks(Features::DRAW_PARAMETERS);
    let [signed_attributes, unsigned_attributes] = shader_inputs.attribute_casts;
    // The alpha test is skipped when the first draw buffer holds integers (OpenGL 4.6 compatibility, section 17.3.2).
    let tests_alpha = target.colors[0].is_none_or(|format| !format.is_integer());
    Variant {
        points: match fixed.writes_point_size || facts.is_enabled(Enables::PROGRAM_POINT_SIZE) {
            _ if !may_make_points => Points::NotDrawn,
            true => Points::Program,
            false => Points::Fixed,
        },
        point_origin_lower_left: state.point_origin == Origin::LowerLeft,
        smooth_points: may_make_points && emulate::raster::smooths_points(facts),
        primitive_id_shift: match kind.mode {
            _ if state.outlines_polygons() => 0,
            Mode::Quads | Mode::QuadStrip => 1,
            Mode::Polygon => 31,
            _ => 0,
        },
        coord_replace: if may_make_points { fixed.replaced_coordinates } else { 0 },
        depth_zero_to_one: state.clip_depth == ClipDepth::ZeroToOne,
        flip_y: state.clip_origin == Origin::UpperLeft,
        clip_distances: state.enabled.clip_distances(),
        // Coverage comes from the first output, whether or not that has a draw buffer.
        color_attachments: target.color_mask() | u8::from(facts.is_enabled(Enables::SAMPLE_ALPHA_TO_COVERAGE)),
        dual_source: state.blends_two_sources(facts.capabilities),
        alpha_test: if fixed.alpha_test != AlphaTest::Always && tests_alpha {
            fixed.alpha_test
        } else {
            AlphaTest::Always
        },
        flat_colors: fixed.flat_colors,
        two_sided_colors: fixed.two_sided_colors,
        clamp_vertex_colors: target.is_clamped_by(state.clamp_vertex),
        clamp_fragment_colors: target.is_clamped_by(state.clamp_fragment),
        feedback: facts.feedback == FeedbackBy::Device,
        unsized_geometry_points: facts.lacks(Features::GEOMETRY_POINT_SIZE),
        rotates_flat_outputs: facts.lacks(Features::LAST_VERTEX_PROVOKES)
            && state.provoking == Provoking::Last
            && facts.feedback != FeedbackBy::Device,
        ignores_layer: target.target.size[2] <= 1,
        patch_vertices: if kind.mode == Mode::Patches { state.patches.vertices.into() } else { 0 },
        single_sampled: !facts.is_multisampled(),
        sample_inputs: shades_samples,
        first_stream_only: facts.lacks(Features::VERTEX_STREAMS),
        clip_by_discard,
        clip_each_sample: clip_by_discard && target.target.samples > 1 && !facts.lacks(Features::SAMPLE_SHADING),
        guard_linear_rasteriser: !facts.lacks(Features::MISREADS_PUSH_CONSTANTS),
        subtract_base_instance: kind.has_base_instance,
        device_draw_parameters,
        unindexed: device_draw_parameters && kind.parameters == ParameterSource::IndirectArrays,
        signed_attributes,
        unsigned_attributes,
        ..*shader_inputs.of_textures
    }
}

#[cfg(test)]
mod tests {
    use tuff_wire::{Compare, Topology};

    use super::*;
    use crate::emulate::testing::{FLAT, Scene};

    fn update(plan: &mut DrawPlan, scene: &Scene, dirty: Dirty, kind: CallKind) -> Dirty {
        let shader_inputs = ShaderInputs { of_textures: &Variant::default(), attribute_casts: [0; 2] };
        plan.update(dirty, &PlanInputs { kind, facts: scene.facts(), shader_inputs, fixed_function: None }).unwrap()
    }

    #[test]
    fn a_flat_indirect_strip_becomes_a_rotated_list_with_the_devices_parameters() {
        let mut scene = Scene::new(Features::LAST_VERTEX_PROVOKES, &FLAT);
        scene.mode = Mode::TriangleStrip;
        let kind = CallKind { parameters: ParameterSource::IndirectIndexed, ..CallKind::direct(scene.mode) };
        let mut plan = DrawPlan::new(&scene.capabilities);
        update(&mut plan, &scene, Dirty::all(), kind);
        assert!(matches!(plan.route, Route::Single(Some(_))) && plan.variant.device_draw_parameters);
        assert_eq!((plan.reasons, plan.assembly.topology), (Emulations::PROVOKING_VERTEX, Topology::Triangles));
    }

    #[test]
    fn only_what_is_dirty_is_planned_again() {
        let mut scene = Scene::new(Features::empty(), &FLAT);
        scene.target.has_depth = true;
        let (mut plan, kind) = (DrawPlan::new(&scene.capabilities), CallKind::direct(scene.mode));
        update(&mut plan, &scene, Dirty::all(), kind);
        scene.state.enabled |= Enables::DEPTH_TEST;
        assert_eq!(update(&mut plan, &scene, Dirty::BLEND, kind), Dirty::BLEND);
        assert_eq!(plan.fixed.depth_stencil.depth_test, None);
        update(&mut plan, &scene, Dirty::DEPTH_STENCIL, kind);
        assert_eq!(plan.fixed.depth_stencil.depth_test, Some(Compare::Less));
    }
}
