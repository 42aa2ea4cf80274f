//! Puts the other planners' decisions together into the passes that make one draw.
//!
//! A *pass* here is one run over the draw's primitives, not a Vulkan render pass. Most draws need none: the device makes
//! them in one command, perhaps from converted indices. Otherwise there are up to four kinds, in this order:
//!
//! 1. A wrapper makes the [side effects](side_effects) of the vertex and geometry shaders, where the other passes cannot.
//! 2. A wrapper stores the vertices for transform feedback, or counts the primitives, where the device cannot. After
//!    [tessellation], one also records the primitives that a vertex wrapper is to draw.
//! 3. The device runs the primitives as GL gives them without rasterising, for its own transform feedback and queries.
//! 4. One or two passes rasterise, unseen by transform feedback and by the queries that count primitives.
//!
//! Where front and back faces have different polygon modes that one pass cannot draw, the back faces then take
//! passes of the last kind again.
//! Each pass has all the state that it is drawn with, so no pass depends on what the one before it left behind.

use tuff_glsl::{Stage, Variant, VertexRole, Wrapping};
use tuff_wire::{Capabilities, Cull, Features, IndexRewrite, PolygonMode, RasterFlags, Topology};

use super::{
    DrawFacts, Emulations, FeedbackBy, Unsupported, blend, cost,
    indices::ListConversion,
    outputs, provoking,
    raster::{self, Outline, TwoModes},
    side_effects::{self, SideEffectPass},
    tessellation::{self, Purpose, TessellatedPass},
    viewports::{self, ChosenViewport},
    wrapper::{Parameters, Room, Wrapper},
};
use crate::objects::program::wraps_geometry_shader;
use crate::state::{Enables, Faces, FixedState, Mode, PipelineState, Shape, set_bits};

/// How a draw reaches the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// In one command, after this conversion of its indices if there is one.
    Single(Option<ListConversion>),
    /// In the planned passes. If there are none, the draw has no effect.
    Passes,
}

pub enum Pass {
    SideEffects(SideEffectPass),
    Feedback(FeedbackPass),
    Tessellated(TessellatedPass),
    Draw(DrawPass),
}

/// A wrapper runs the program for each primitive, to store its outputs or only to count them.
pub struct FeedbackPass {
    /// With the rasteriser off.
    pub fixed: FixedState,
    pub variant: Variant,
    pub parameters: Parameters,
    /// Lists the primitives for the wrapper.
    pub rewrite: IndexRewrite,
    pub outline: Outline,
    /// Transform feedback is active, and the device does not do it.
    pub stores: bool,
    /// No other pass shows the device these primitives, so even a device that can count them does not.
    pub bypasses_device: bool,
}

/// What turns a pass's vertices into primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assembler {
    /// The device does, after this conversion if there is one.
    Device(Option<ListConversion>),
    /// A vertex wrapper does, from the list that this rewrite makes, and hands the device this topology.
    Wrapper(IndexRewrite, Topology),
    /// A vertex wrapper replays those of the last [`TessellatedPass`], and hands the device this topology.
    Replay(Topology),
}

/// What a pass that reads the framebuffer needs, to see what was drawn before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barriers {
    /// The pass reads nothing, or the device orders the reads itself.
    None,
    /// GL leaves overlaps within one draw undefined for the advanced equations (KHR_blend_equation_advanced).
    BeforeDraw,
    BeforeEachPrimitive,
}

#[derive(Clone)]
pub struct DrawPass {
    pub fixed: FixedState,
    pub variant: Variant,
    pub assembler: Assembler,
    pub wrapper: Wrapper,
    pub parameters: Parameters,
    /// The device's transform feedback and its count of generated primitives see this pass.
    pub is_counted: bool,
    /// That count is taken from transform feedback: the application's, or else one of the position with no room.
    pub counts_in_feedback: bool,
    pub barriers: Barriers,
    /// A vertex wrapper cannot choose a layer, so the pass is repeated for each of this many.
    pub layers: Option<u32>,
    /// Nor can it choose a viewport, so the pass is repeated for each of these, if there are any.
    pub viewports: Vec<ChosenViewport>,
    /// There is room to measure a long stippled strip beforehand.
    pub can_measure_stipple: bool,
    /// The pass is one that [batches](super::batches) could shorten, and it has room for them.
    pub can_batch: bool,
}

impl DrawPass {
    /// The whole draw as the device makes it, with no wrapper.
    pub fn on_device(fixed: &FixedState, variant: &Variant, conversion: Option<ListConversion>) -> Self {
        Self {
            fixed: *fixed,
            variant: *variant,
            assembler: Assembler::Device(conversion),
            wrapper: Wrapper::default(),
            parameters: Parameters::default(),
            is_counted: true,
            counts_in_feedback: false,
            barriers: Barriers::None,
            layers: None,
            viewports: Vec::new(),
            can_measure_stipple: false,
            can_batch: false,
        }
    }

    /// The price of repeating the pass for every layer but the first.
    pub fn price_of_layers(&self) -> u64 {
        u64::from(self.layers.unwrap_or(1) - 1) * cost::RENDER_PASS
    }
}

/// Whether some state of the core profile needs [`plan`] on this device. On a desktop GPU, none does.
pub fn device_needs_planning(capabilities: &Capabilities) -> bool {
    let complete = Features::TRANSFORM_FEEDBACK
        | Features::VERTEX_STREAMS
        | Features::PRIMITIVES_GENERATED_QUERY
        | Features::FEEDBACK_KEEPS_PROVOKING
        | Features::LAST_VERTEX_PROVOKES
        | Features::GEOMETRY_SHADER
        | Features::GEOMETRY_POINT_SIZE
        | Features::POLYGON_MODES
        | Features::WIDE_LINES
        | Features::DEPTH_CLAMP
        | Features::LOGIC_OP
        | Features::DUAL_SOURCE_BLEND
        | Features::INDEPENDENT_BLEND
        | Features::ALPHA_TO_ONE
        | Features::VERTEX_STORES
        | Features::VIEWPORT_ARRAY
        | Features::CULL_DISTANCE;
    !capabilities.has(complete) || blend::has_weak_formats(capabilities)
}

/// Whether the state has something that every device lacks, and so needs [`plan`].
#[inline]
pub fn state_needs_planning(state: &PipelineState) -> bool {
    state.outlines_polygons()
        || state.enabled.intersects(Enables::LINE_STIPPLE | Enables::POLYGON_SMOOTH)
        || state.has_advanced_equation()
}

/// Whether this is a draw that every device can make as it is, as most are. It is far quicker to ask than [`plan`], whose
/// answer a debug build checks it against.
#[inline(always)]
pub fn is_ordinary(facts: &DrawFacts, fixed: &FixedState, variant: &Variant) -> bool {
    const UNUSUAL: Enables = Enables::DEPTH_CLAMP
        .union(Enables::COLOR_LOGIC_OP)
        .union(Enables::SAMPLE_ALPHA_TO_ONE)
        .union(Enables::RASTERIZER_DISCARD)
        .union(Enables::CLIP_DISTANCES);
    let (state, program) = (facts.state, facts.reflection());
    let is_filled = matches!(facts.mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan | Mode::Quads);
    let is_flat = program.usage.flat_varyings || variant.flat_colors;
    let has_one_plain_target = facts.target.color_mask() <= 1
        && facts.target.stand_ins == 0
        && (state.blended & 1 == 0 || fixed.blend.attachments[0].equations.is_some());
    is_filled
        && has_one_plain_target
        && !state.enabled.intersects(UNUSUAL)
        && !program.usage.primitive_id
        && !program.usage.writes_viewport_index
        && program.usage.cull_distances == 0
        && program.side_effects.stages.is_empty()
        && facts.feedback == FeedbackBy::Nothing
        && !facts.generated.is_open
        && !(is_flat && facts.lacks(Features::LAST_VERTEX_PROVOKES))
}

/// Plans a draw that the device would be given with `fixed` and `variant`, and adds its passes to `passes`.
#[inline(never)]
pub fn plan(
    facts: &DrawFacts,
    fixed: &FixedState,
    variant: &Variant,
    passes: &mut Vec<Pass>,
) -> Result<(Route, Emulations), Unsupported> {
    let (route, reasons) = plan_faces(facts, fixed, variant, passes)?;
    let (route, of_side_effects) = side_effects::separate(facts, fixed, variant, route, passes);
    Ok((route, reasons | of_side_effects))
}

fn plan_faces(
    facts: &DrawFacts,
    fixed: &FixedState,
    variant: &Variant,
    passes: &mut Vec<Pass>,
) -> Result<(Route, Emulations), Unsupported> {
    // Vulkan has one polygon mode for both faces. A wrapper draws both as triangles, which keeps their order. Where it
    // cannot, each face is drawn with the other culled.
    if TwoModes::of(facts).is_some() {
        return plan_one_mode(facts, fixed, &Variant { coord_replace: 0, ..*variant }, passes);
    }
    if !facts.state.has_two_polygon_modes() || fixed.discards() || facts.output_shape() != Shape::Triangles {
        return plan_one_mode(facts, fixed, variant, passes);
    }
    let mut reasons = Emulations::POLYGON_MODE;
    for face in [Faces::Front, Faces::Back] {
        let facts = &DrawFacts { face: Some(face), ..*facts };
        let raster = facts.state.pack_raster_as(facts.polygon_mode(), facts.culled(), facts.capabilities, facts.target);
        let (fixed, mut variant) = (FixedState { raster, ..*fixed }, *variant);
        if facts.polygon_mode() != PolygonMode::Point {
            variant.coord_replace = 0;
        }
        variant.smooth_points = raster::smooths_points(facts);
        let (route, own) = plan_one_mode(facts, &fixed, &variant, passes)?;
        if let Route::Single(conversion) = route {
            passes.push(Pass::Draw(DrawPass::on_device(&fixed, &variant, conversion)));
        }
        reasons |= own;
    }
    Ok((Route::Passes, reasons))
}

fn plan_one_mode(
    facts: &DrawFacts,
    fixed: &FixedState,
    variant: &Variant,
    passes: &mut Vec<Pass>,
) -> Result<(Route, Emulations), Unsupported> {
    let (discards, is_tessellated) = (fixed.discards(), facts.mode == Mode::Patches);
    let outline = Outline::of(facts);
    let mut order = provoking::plan(facts, variant, outline);
    (order.rotates, order.needs_wrapper) = (order.rotates && !discards, order.needs_wrapper && !discards);
    let clamps_depth = !discards && raster::clamps_depth(facts);
    let unwrapped = Wrapping { clamps_depth, ..Wrapping::default() };
    let is_oversized = facts.may_exceed_outputs && facts.program.check_outputs(variant, unwrapped).is_err();
    // No wrapper can tessellate, so patches that do not fit are refused further down.
    let needs_wrapper = |wrapping, discards| {
        is_oversized && !is_tessellated && outputs::fit(facts, variant, wrapping, discards).is_err()
    };
    let usage = facts.reflection().usage;
    let wraps_geometry = wraps_geometry_shader(facts.reflection(), facts.capabilities);
    let bypasses_device = wraps_geometry || needs_wrapper(Wrapping::default(), true);
    // A fragment shader may read `gl_PrimitiveID` only with one of those two stages (SPIR-V, "BuiltIn").
    let lacks_primitive_id = usage.primitive_id && facts.lacks(Features::GEOMETRY_SHADER) && !is_tessellated;
    let of_geometry = Emulations::GEOMETRY_SHADER.when(wraps_geometry || lacks_primitive_id);
    let of_culling = Emulations::CULL_DISTANCES.when(usage.cull_distances > 0 && facts.lacks(Features::CULL_DISTANCE));

    let mut of_vertices = Emulations::empty();
    let mut of_fragments = Emulations::empty();
    if !discards {
        of_vertices = raster::wrapper_reasons(facts, variant, outline)
            | Emulations::PROVOKING_VERTEX.when(order.needs_wrapper)
            | Emulations::OUTPUT_LIMIT.when(needs_wrapper(unwrapped, false))
            | of_geometry
            // A fragment that is discarded after early tests has written its depth all the same.
            | of_culling.when(usage.early_fragment_tests && tessellation::can_wrap(facts))
            | Emulations::VIEWPORT_ARRAY
                .when(facts.lacks(Features::VIEWPORT_ARRAY) && !viewports::choices(facts).is_empty());
        of_fragments = Emulations::DEPTH_CLAMP.when(clamps_depth)
            | Emulations::BLENDING.when(blend::is_needed(facts, &fixed.blend));
    }
    if !of_vertices.is_empty() && !tessellation::can_wrap(facts) {
        return Err(Unsupported(
            "An outline, a wide or stippled line, a large point or a choice of viewport after tessellation, on this device,",
        ));
    }

    let stores = facts.feedback == FeedbackBy::Wrapper;
    let counts = facts.generated.is_emulated || (bypasses_device && facts.generated.is_open);
    let has_feedback_pass = (stores || counts) && !is_tessellated && !facts.is_repeat();
    let purpose = tessellation::feedback_purpose(facts);
    let device_captures = facts.feedback == FeedbackBy::Device && !facts.is_repeat();
    // No wrapper can tessellate, but transform feedback counts the primitives that it is offered.
    let counts_in_feedback = counts
        && is_tessellated
        && !facts.lacks(Features::TRANSFORM_FEEDBACK)
        && !facts.is_repeat()
        && purpose.is_none();
    let emulates_feedback = has_feedback_pass || purpose.is_some() || counts_in_feedback;
    let counted = |fixed, variant: Variant, conversion| {
        let variant = Variant { feeds_back_position: counts_in_feedback && !device_captures, ..variant };
        Pass::Draw(DrawPass { counts_in_feedback, ..DrawPass::on_device(fixed, &variant, conversion) })
    };
    let device_counts = device_captures
        || counts_in_feedback
        || (facts.generated.is_on_device && !bypasses_device && !facts.is_repeat());
    let rasterises_apart =
        !(of_vertices | of_fragments).is_empty() || facts.is_repeat() || (device_captures && order.rotates);
    let reasons = order.reasons
        | of_vertices
        | of_fragments
        | of_geometry
        | of_culling
        | Emulations::TRANSFORM_FEEDBACK.when(emulates_feedback)
        | Emulations::OUTPUT_LIMIT.when(is_oversized);
    let conversion = order.conversion(facts);
    if !(emulates_feedback || rasterises_apart || is_oversized || !of_geometry.is_empty()) {
        return Ok((Route::Single(conversion), reasons));
    }

    let unrasterised = fixed.with_discard();
    if has_feedback_pass {
        let (outline, variant) = (Outline::whole(facts.output_shape()), Variant { feedback: false, ..*variant });
        let (rewrite, parameters) =
            (outline.rewrite(facts), Parameters::of_state(facts, &fixed.raster, &fixed.viewport));
        passes.push(Pass::Feedback(FeedbackPass {
            fixed: unrasterised,
            variant,
            parameters,
            rewrite,
            outline,
            stores,
            bypasses_device,
        }));
    }
    let tessellated = |purpose| Pass::Tessellated(TessellatedPass::new(facts, fixed, variant, purpose));
    passes.extend(purpose.map(tessellated));
    let device_stores = |has_tessellated_pass: bool| {
        let effects = facts.reflection().side_effects;
        let are_made = if has_tessellated_pass { effects.reach_outputs } else { side_effects::can_separate(facts) };
        !effects.stages.is_empty() && !are_made && !facts.is_repeat()
    };
    if !rasterises_apart {
        if !discards || device_counts || device_stores(purpose.is_some()) {
            let variant = outputs::fit(facts, variant, Wrapping::default(), discards)?;
            passes.push(counted(fixed, variant, conversion));
        }
        return Ok((Route::Passes, reasons));
    }
    let mut pass = DrawPass { is_counted: false, ..DrawPass::on_device(fixed, variant, conversion) };
    (pass.variant.feedback, pass.parameters) = (false, Parameters::of_state(facts, &fixed.raster, &fixed.viewport));
    wrap_fragments(facts, of_fragments, &mut pass)?;
    // Only a vertex wrapper can draw the primitives one at a time, whatever their indices are.
    let wraps_vertices = !of_vertices.is_empty() || pass.barriers == Barriers::BeforeEachPrimitive;
    if wraps_vertices && !tessellation::can_wrap(facts) {
        return Err(Unsupported("This blending, logic op or framebuffer fetch after tessellation, on this device,"));
    }
    let replays = wraps_vertices && is_tessellated;
    if device_counts || (replays && device_stores(true)) {
        let conversion = (!is_tessellated).then(|| provoking::in_gl_order(facts.mode, facts.state, facts.reflection()));
        let variant = outputs::fit(facts, variant, Wrapping::default(), true)?;
        passes.push(counted(&unrasterised, variant, conversion));
    }
    passes.extend(replays.then(|| tessellated(Purpose::Replay)));
    if wraps_vertices {
        wrap_vertices(facts, outline, &mut pass);
    }
    // A wrapper applies the offset of outlines, which the device sees as lines, and of a depth that it clamps.
    let is_outlined = pass.wrapper.outline.polygon_mode != PolygonMode::Fill;
    let offsets =
        outline.two_modes.map_or(facts.state.offsets_polygons(facts.polygon_mode()), |it| it.offsets != [false; 2]);
    if outline.sides >= 3 && offsets && (is_outlined || pass.wrapper.wrapping.clamps_depth) {
        pass.parameters.polygon_offset = facts.state.polygon_offset;
    }
    pass.variant = outputs::fit(facts, &pass.variant, pass.wrapper.wrapping, false)?;
    push_for_each_stencil_face(facts, pass, passes);
    Ok((Route::Passes, reasons))
}

fn wrap_fragments(facts: &DrawFacts, reasons: Emulations, pass: &mut DrawPass) -> Result<(), Unsupported> {
    let (wrapping, samples) = (&mut pass.wrapper.wrapping, facts.target.target.samples);
    wrapping.clamps_depth = reasons.contains(Emulations::DEPTH_CLAMP);
    pass.variant.clip_each_sample |= wrapping.clamps_depth && samples > 1 && !facts.lacks(Features::SAMPLE_SHADING);
    if !reasons.contains(Emulations::BLENDING) {
        return Ok(());
    }
    let plan = blend::plan(facts, &pass.fixed.blend)?;
    (wrapping.combined, wrapping.read, wrapping.reads_samples) =
        (plan.combined, plan.read, plan.read != 0 && samples > 1);
    let lacks_alpha = |&slot: &usize| facts.target.colors[slot].is_some_and(|format| !format.base.has_alpha());
    wrapping.opaque = set_bits(blend::fetched(facts).into()).filter(lacks_alpha).map(|slot| 1 << slot).sum();
    (pass.fixed.blend, pass.parameters.colors) = (plan.device, plan.wrapper);
    pass.fixed.raster.flags -= plan.alpha_operations;
    pass.variant.dual_source &= plan.combined == 0;
    let covers = plan.alpha_operations.contains(RasterFlags::ALPHA_TO_COVERAGE);
    pass.parameters.covered_samples = if covers { samples.into() } else { 0 };
    pass.parameters.alpha_is_one = plan.alpha_operations.contains(RasterFlags::ALPHA_TO_ONE).into();
    pass.barriers = match facts.state.advanced_equation(0) {
        _ if plan.read == 0 || !facts.lacks(Features::ORDERED_READS) => Barriers::None,
        Some(_) if blend::fetched(facts) == 0 => Barriers::BeforeDraw,
        _ => Barriers::BeforeEachPrimitive,
    };
    Ok(())
}

fn wrap_vertices(facts: &DrawFacts, outline: Outline, pass: &mut DrawPass) {
    let (usage, shape) = (facts.reflection().usage, outline.shape());
    let role = if shape == Shape::Points { VertexRole::DrawsPoints } else { VertexRole::Draws };
    let wrapping = Wrapping {
        vertex: Some(role),
        stipples: outline.is_stippled,
        smooths_polygons: outline.is_smooth,
        ..pass.wrapper.wrapping
    };
    (pass.wrapper.wrapping, pass.wrapper.outline) = (wrapping, outline);
    if outline.sides == 4 {
        pass.variant.primitive_id_shift = 0;
    }
    let topology = if outline.is_wide { Topology::Triangles } else { shape.topology() };
    if facts.mode == Mode::Patches {
        (pass.assembler, pass.wrapper.recorded_stage) = (Assembler::Replay(topology), Some(Stage::TessEvaluation));
    } else {
        pass.assembler = Assembler::Wrapper(outline.rewrite(facts), topology);
    }

    // The device must neither cull nor offset the triangles of a wide line, so the wrapper does both for an outline.
    let raster = &mut pass.fixed.raster;
    raster.polygon_mode = PolygonMode::Fill;
    if shape != Shape::Triangles {
        (raster.cull, raster.flags) = (Cull::None, raster.flags - RasterFlags::DEPTH_BIAS);
    }
    if let Some(culled) = facts.culled().filter(|_| outline.polygon_mode != PolygonMode::Fill) {
        pass.parameters.culled_faces = culled.indices().map(|face| 1 << face).sum();
    }

    let (limits, layers) = (&facts.capabilities.limits, facts.target.target.size[2]);
    pass.layers = (usage.writes_layer && layers > 1).then_some(layers);
    pass.viewports = viewports::choices(facts);
    // One storage buffer is always needed to pull vertices from, and one more for recorded outputs.
    let taken = 1 + u32::from(facts.reflection().side_effects.reach_outputs);
    let spare = Room::new(facts.reflection(), &pass.variant, limits, wrapping).storage_buffers.saturating_sub(taken);
    pass.can_measure_stipple = outline.is_stippled && outline.is_connected && spare > 0;
    pass.can_batch = !facts.lacks(Features::FINDS_PRIMITIVE_BOUNDS)
        && (pass.barriers == Barriers::BeforeEachPrimitive || pass.layers.is_some())
        && pass.viewports.is_empty()
        && outline.two_modes.is_none()
        && !outline.is_smooth
        && spare > pass.can_measure_stipple.into();
}

/// The lines and points that a wrapper makes have no face, so with two stencil states each face takes a pass.
fn push_for_each_stencil_face(facts: &DrawFacts, pass: DrawPass, passes: &mut Vec<Pass>) {
    let (state, Wrapper { wrapping, outline, .. }) = (facts.state, pass.wrapper);
    let has_two_states = facts.is_enabled(Enables::STENCIL_TEST) && state.has_two_stencil_states();
    let has_faces = outline.shape() == Shape::Triangles || outline.two_modes.is_some();
    if !has_two_states || wrapping.vertex.is_none() || has_faces {
        return passes.push(Pass::Draw(pass));
    }
    // Points and lines that were never polygons are front-facing (OpenGL 4.6, section 17.3.3).
    let faces = if outline.polygon_mode == PolygonMode::Fill { 1 } else { 2 };
    passes.extend((0..faces).map(|face| {
        let mut own = pass.clone();
        own.parameters.culled_faces |= 2 >> face;
        own.fixed.depth_stencil.stencil = pass.fixed.depth_stencil.stencil.map(|both| [both[face]; 2]);
        own.fixed.values.stencil = [pass.fixed.values.stencil[face]; 2];
        Pass::Draw(own)
    }));
}

#[cfg(test)]
mod tests {
    use tuff_wire::LogicOp;

    use super::*;
    use crate::emulate::testing::{FLAT, SMOOTH, Scene, TESSELLATED};

    #[test]
    fn a_plain_draw_takes_no_pass_even_on_the_weakest_device() {
        let (route, reasons, passes) = Scene::new(Features::all(), &SMOOTH).plan().unwrap();
        assert_eq!((route, reasons, passes.len()), (Route::Single(None), Emulations::empty(), 0));
    }

    #[test]
    fn rotated_triangles_are_one_command_until_the_device_captures_them() {
        let mut scene = Scene::new(Features::LAST_VERTEX_PROVOKES, &FLAT);
        let (Route::Single(Some(rotation)), Emulations::PROVOKING_VERTEX, _) = scene.plan().unwrap() else { panic!() };
        scene.feedback = FeedbackBy::Device;
        let [Pass::Draw(captured), Pass::Draw(drawn)] = &scene.plan().unwrap().2[..] else { panic!() };
        assert!(captured.is_counted && captured.fixed.discards() && captured.variant.feedback);
        assert!(!drawn.is_counted && !drawn.fixed.discards() && !drawn.variant.feedback);
        assert!(drawn.assembler == Assembler::Device(Some(rotation)) && captured.assembler != drawn.assembler);
    }

    #[test]
    fn emulated_feedback_of_a_discarded_draw_is_its_only_pass() {
        let mut scene = Scene::new(Features::TRANSFORM_FEEDBACK, &SMOOTH);
        scene.feedback = FeedbackBy::Wrapper;
        assert!(matches!(scene.plan().unwrap().2[..], [Pass::Feedback(_), Pass::Draw(_)]));
        scene.state.enabled |= Enables::RASTERIZER_DISCARD;
        let (_, reasons, passes) = scene.plan().unwrap();
        assert!(reasons == Emulations::TRANSFORM_FEEDBACK && matches!(passes[..], [Pass::Feedback(_)]));
    }

    #[test]
    fn unordered_framebuffer_reads_take_a_barrier_for_each_primitive_and_patches_are_replayed_for_that() {
        let with_xor = |missing, shaders| {
            let mut scene = Scene::new(Features::LOGIC_OP | missing, shaders);
            (scene.state.enabled, scene.state.logic_op) = (Enables::COLOR_LOGIC_OP, LogicOp::Xor);
            scene.mode = if shaders == TESSELLATED { Mode::Patches } else { Mode::Triangles };
            let passes = scene.plan()?.2;
            let ([Pass::Draw(pass)] | [Pass::Tessellated(_), Pass::Draw(pass)]) = &passes[..] else { panic!() };
            Ok::<_, Unsupported>((pass.barriers, pass.wrapper.wrapping.vertex))
        };
        assert_eq!(with_xor(Features::empty(), &SMOOTH[..]), Ok((Barriers::None, None)));
        let in_turn = (Barriers::BeforeEachPrimitive, Some(VertexRole::Draws));
        assert_eq!(with_xor(Features::ORDERED_READS, &SMOOTH), Ok(in_turn));
        assert!(with_xor(Features::empty(), &TESSELLATED).is_ok());
        assert_eq!(with_xor(Features::ORDERED_READS, &TESSELLATED), Ok(in_turn));
        assert!(with_xor(Features::ORDERED_READS | Features::VERTEX_STORES, &TESSELLATED).is_err());
    }

    #[test]
    fn an_outline_with_two_stencil_states_is_one_pass_of_triangles_unless_it_is_smooth() {
        let mut scene = Scene::new(Features::POLYGON_MODES, &SMOOTH);
        (scene.state.polygon_modes, scene.state.enabled) = ([PolygonMode::Line; 2], Enables::STENCIL_TEST);
        scene.state.stencil[1].reference = 7;
        let [Pass::Draw(both)] = &scene.plan().unwrap().2[..] else { panic!() };
        assert_eq!(both.fixed.values.stencil.map(|face| face.reference), [0, 7]);
        scene.state.enabled |= Enables::LINE_SMOOTH;
        let [Pass::Draw(front), Pass::Draw(back)] = &scene.plan().unwrap().2[..] else { panic!() };
        let summary = |pass: &DrawPass| (pass.parameters.culled_faces, pass.fixed.values.stencil[0].reference);
        assert_eq!([summary(front), summary(back)], [(2, 0), (1, 7)]);
    }
}
