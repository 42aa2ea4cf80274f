//! Whether the outputs of the last stage before the rasteriser fit the device, once Tuff has added its own.
//!
//! Vulkan counts built-in outputs against the same limits as varyings ("Location Assignment" in its specification), and
//! a variant adds some that the program never wrote: the position, a point size, user clip planes, and the varyings of
//! emulations. A driver need not check these limits, and may lose the device when one is passed. So the linker records
//! what the program takes, and every variant is checked before its code is emitted.
//!
//! Plain data, for any thread. The counts must match what `emit::vertex`, `emit::output` and `emit::added_varyings`
//! write.

use super::packing::PackedVarying;
use super::{Linked, last_vertex_stage};
use crate::builtin::Builtin;
use crate::emit::FIRST_VARYING_SLOT;
use crate::ir::Mode;
use crate::{Points, ShaderFeatures, Stage, Variant, VertexRole, Wrapping};
use serde::{Deserialize, Serialize};
use spirv::BuiltIn;

const POSITION_COMPONENTS: u32 = 4;

/// The device limit that a variant would pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// The output components of one vertex, or the input components of a fragment.
    Varyings,
    /// The components of all the vertices that one geometry shader invocation may emit.
    GeometryOutputs,
    /// The components of a patch, in the control shader that is generated for a program that has none.
    PatchOutputs,
}

/// What a program's outputs take of the device's limits in every variant, and those limits. All are in components.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OutputCapacity {
    /// The number of varying components up to the last one in use, including the gaps that packing left.
    varying_extent: u32,
    /// The number of varying components, without the gaps.
    varying_components: u32,
    /// The components taken by cull distances, the viewport index and the primitive ID.
    other_builtins: u32,
    /// The cull distances that are passed as varyings instead.
    emulated_cull_distances: u32,
    writes_layer: bool,
    /// Whether the last stage makes points. `None` for a vertex shader, where the draw decides.
    makes_points: Option<bool>,
    /// The fragment shader reads `gl_FrontFacing`, `gl_PrimitiveID`, `gl_Layer` or `gl_ViewportIndex`.
    reads_primitive_values: bool,
    /// The geometry shader's `max_vertices`, or 0 without one.
    geometry_vertices: u32,
    /// What a generated control shader copies for each vertex, or 0 without one.
    copied_components: u32,
    /// The components that the evaluation shader leaves free, if its outputs are to be a geometry shader's inputs.
    free_after_tessellation: u32,
    /// The least that the stages before it leave free.
    free_before_tessellation: u32,
    last_stage_limit: u32,
    vertex_limit: u32,
    fragment_limit: u32,
    geometry_total_limit: u32,
    patch_total_limit: u32,
}

fn components(varyings: &[PackedVarying]) -> u32 {
    varyings.iter().map(|varying| u32::from(varying.words())).sum()
}

impl OutputCapacity {
    pub fn of(program: &Linked) -> OutputCapacity {
        let (reflection, limits, varyings) = (&program.reflection, &program.limits, program.rasterised_varyings());
        let last = last_vertex_stage(&program.stages);
        let fragment = super::find(&program.stages, Stage::Fragment);
        let reads = |builtin| fragment.is_some_and(|it| it.builtin(Mode::In, Builtin::Vulkan(builtin)).is_some());
        let writes_primitive_id = super::find(&program.stages, Stage::Geometry).is_some_and(|geometry| {
            reads(BuiltIn::PrimitiveId) || geometry.builtin(Mode::Out, Builtin::Vulkan(BuiltIn::PrimitiveId)).is_some()
        });
        let usage = reflection.usage;
        let generates_control_shader = reflection.tessellation.is_some() && reflection.patch_vertices.is_none();
        let end = |varying: &PackedVarying| 4 * varying.location + varying.component + u32::from(varying.words());
        let has = |feature| limits.features.contains(feature);
        let emulated_cull_distances = if has(ShaderFeatures::CULL_DISTANCE) { 0 } else { usage.cull_distances };
        let extent = |varyings: &[PackedVarying]| varyings.iter().filter(|it| !it.patch).map(end).max().unwrap_or(0);
        let free = |stage, next| {
            let own = program.stages.iter().zip(&program.outputs).find(|(it, _)| it.stage == stage);
            let limit = limits.stage(stage).output_components.min(limits.stage(next).input_components);
            limit.saturating_sub(own.map_or(0, |(_, varyings)| extent(varyings)))
        };
        OutputCapacity {
            varying_extent: extent(varyings),
            free_after_tessellation: free(Stage::TessEvaluation, Stage::Geometry),
            free_before_tessellation: free(Stage::Vertex, Stage::TessControl)
                .min(free(Stage::TessControl, Stage::TessEvaluation)),
            varying_components: components(varyings),
            other_builtins: usage.cull_distances - emulated_cull_distances
                + u32::from(usage.writes_viewport_index && has(ShaderFeatures::VIEWPORT_ARRAY))
                + u32::from(writes_primitive_id),
            emulated_cull_distances,
            writes_layer: usage.writes_layer,
            makes_points: last.and_then(|last| last.makes_points()),
            reads_primitive_values: [
                BuiltIn::FrontFacing,
                BuiltIn::PrimitiveId,
                BuiltIn::Layer,
                BuiltIn::ViewportIndex,
            ]
            .into_iter()
            .any(reads),
            geometry_vertices: reflection.geometry.map_or(0, |geometry| geometry.max_vertices),
            copied_components: if generates_control_shader { components(&program.outputs[0]) } else { 0 },
            last_stage_limit: limits.stage(last.map_or(Stage::Vertex, |last| last.stage)).output_components,
            vertex_limit: limits.vertex.output_components,
            fragment_limit: limits.fragment.input_components,
            geometry_total_limit: limits.geometry_total_output_components,
            patch_total_limit: limits.tess_control_total_output_components,
        }
    }

    /// The first location that the program's varyings leave free.
    pub fn free_location(&self) -> u32 {
        self.varying_extent.div_ceil(4)
    }

    /// The cull distances that the fragment shader must apply. A wrapper that assembles primitives culls them itself.
    pub fn discarding_cull_distances(&self, wrapping: Wrapping) -> u32 {
        if wrapping.assembles_primitives() { 0 } else { self.emulated_cull_distances }
    }

    /// Whether a vertex wrapper must pass the primitive ID, facing or stipple in a flat varying, since the rasteriser
    /// no longer sees the original primitive.
    pub fn passes_primitive_values(&self, variant: &Variant, wrapping: Wrapping) -> bool {
        wrapping.assembles_primitives()
            && (self.reads_primitive_values || variant.two_sided_colors || wrapping.stipples)
    }

    /// The components of the built-in outputs.
    fn builtins(&self, variant: &Variant, wrapping: Wrapping) -> u32 {
        let clip_distances = if variant.clip_by_discard { 0 } else { variant.clip_distances.count_ones() };
        if wrapping.assembles_primitives() {
            return POSITION_COMPONENTS + clip_distances + u32::from(wrapping.vertex == Some(VertexRole::DrawsPoints));
        }
        let point_size = match self.makes_points {
            Some(makes_points) => makes_points && !variant.unsized_geometry_points,
            None => variant.points != Points::NotDrawn,
        };
        let layer = self.writes_layer && !variant.ignores_layer;
        POSITION_COMPONENTS + clip_distances + u32::from(point_size) + u32::from(layer) + self.other_builtins
    }

    /// Checks a variant against the limits. `variant` must already be reduced to the fields that affect the program.
    pub fn check(&self, variant: &Variant, wrapping: Wrapping) -> Result<(), Excess> {
        if let Some(VertexRole::FollowsTessellation { is_instanced, reads_builtins }) = wrapping.vertex {
            // `emit::after_tessellation` adds a position, and the slots of a vertex's built-in outputs.
            let slots = if reads_builtins && self.geometry_vertices == 0 { FIRST_VARYING_SLOT } else { 0 };
            let fits = self.free_after_tessellation >= POSITION_COMPONENTS + 4 * slots
                && (!is_instanced || self.free_before_tessellation >= POSITION_COMPONENTS);
            return fits.then_some(()).ok_or(Excess::Varyings);
        } else if !wrapping.rasterises() {
            return Ok(());
        }
        let distances = if variant.clip_by_discard { variant.clip_distances.count_ones() } else { 0 };
        let floats = distances + self.discarding_cull_distances(wrapping) + u32::from(wrapping.clamps_depth);
        let vectors = u32::from(self.passes_primitive_values(variant, wrapping)) + u32::from(wrapping.smooths_polygons);
        let extent = match floats {
            _ if vectors > 0 => 4 * (self.free_location() + floats.div_ceil(4) + vectors),
            0 => self.varying_extent,
            _ => 4 * self.free_location() + floats,
        };
        let builtins = self.builtins(variant, wrapping);
        let (limit, geometry_vertices) = match wrapping.assembles_primitives() {
            true => (self.vertex_limit, 0),
            false => (self.last_stage_limit, self.geometry_vertices),
        };
        if extent + builtins > limit || extent > self.fragment_limit {
            Err(Excess::Varyings)
        } else if (self.varying_components + floats + builtins) * geometry_vertices > self.geometry_total_limit {
            Err(Excess::GeometryOutputs)
        } else if self.copied_components * u32::from(variant.patch_vertices) > self.patch_total_limit {
            Err(Excess::PatchOutputs)
        } else {
            Ok(())
        }
    }
}
