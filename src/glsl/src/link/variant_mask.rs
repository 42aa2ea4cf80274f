//! Which parts of a [`Variant`] can change a program's code. Worked out once, so that a draw only applies masks.

use super::Linked;
use super::default_block::{Implicit, Owner};
use crate::builtin::Builtin;
use crate::{AlphaTest, DescriptorKind, Points, Scalar, ShadowModes, Stage, Variant};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct VariantMask {
    /// A variant in which every flag and bit that affects the program is set.
    mask: Variant,
    alpha_test: bool,
    /// Whether the draw's primitive decides that there are points, rather than a later stage.
    points_follow_draw: bool,
    own_point_size: bool,
}

fn run(first: u32, count: u32) -> u32 {
    (((1u64 << count.min(32)) - 1) << first.min(32)) as u32
}

impl VariantMask {
    pub fn of(program: &Linked) -> VariantMask {
        let reflection = &program.reflection;
        let usage = reflection.usage;
        let passes = |test: fn(Builtin) -> bool| {
            let mut interfaces = program.stages.iter().zip(&program.outputs);
            interfaces.any(|(stage, varyings)| {
                varyings.iter().any(|varying| stage[varying.output].variable.builtin.is_some_and(test))
            })
        };
        let floats = reflection.attributes.iter().filter(|attribute| attribute.ty.scalar == Scalar::Float);
        let float_attributes = floats
            .filter_map(|it| Some(run(it.location?, u32::from(it.ty.columns) * it.array_size.unwrap_or(1))))
            .fold(0, |all, mask| all | mask);
        let outputs = reflection.outputs.iter().fold(0, |all, it| all | run(it.location, it.array_size.unwrap_or(1)));
        let has_planes = program.clip_planes().is_some();
        let makes_points = super::last_vertex_stage(&program.stages).and_then(|last| last.makes_points());
        let shadows =
            reflection.descriptors.iter().filter(|it| matches!(it.kind, DescriptorKind::Texture(ty) if ty.shadow));
        let shadow_slots = shadows.fold(0, |all, it| all | run(2 * it.first_slot, 2 * it.count));
        let mask = Variant {
            point_origin_lower_left: usage.point_coord,
            coord_replace: usage.tex_coords,
            primitive_id_shift: if usage.primitive_id && reflection.geometry.is_none() { u8::MAX } else { 0 },
            depth_zero_to_one: true,
            flip_y: true,
            ignores_layer: usage.writes_layer,
            rotates_flat_outputs: reflection.geometry.is_some()
                && makes_points == Some(false)
                && (usage.flat_varyings || usage.shaded_colors),
            clip_distances: if has_planes { u8::MAX } else { run(0, usage.clip_distances) as u8 },
            color_attachments: if usage.writes_frag_color { u8::MAX } else { outputs as u8 },
            dual_source: reflection.outputs.iter().any(|output| output.index == 1),
            flat_colors: passes(Builtin::is_color),
            two_sided_colors: passes(|builtin| matches!(builtin, Builtin::BackColor | Builtin::BackSecondaryColor)),
            clamp_vertex_colors: passes(Builtin::is_color),
            clamp_fragment_colors: outputs != 0,
            feedback: !reflection.feedback.varyings.is_empty(),
            signed_attributes: float_attributes,
            unsigned_attributes: float_attributes,
            subtract_base_instance: usage.instance_id,
            device_draw_parameters: usage.instance_id || usage.base_vertex || usage.base_instance || usage.draw_id,
            unindexed: usage.base_vertex,
            patch_vertices: if reflection.tessellation.is_some() && reflection.patch_vertices.is_none() {
                u16::MAX
            } else {
                0
            },
            single_sampled: usage.writes_sample_mask,
            sample_inputs: reflection.stages.contains(Stage::Fragment),
            first_stream_only: program.stages.iter().any(|stage| stage.streams > 1)
                || program.rasterised_varyings().iter().any(|varying| varying.stream > 0),
            guard_linear_rasteriser: program.default_block.iter().any(|member| {
                member.is_pushed()
                    && member.stages.contains(Stage::Fragment)
                    && matches!(member.owner, Owner::Resource(_))
            }),
            shadow_modes: ShadowModes(if usage.shadow_vectors { shadow_slots } else { 0 }),
            ..Variant::default()
        };
        VariantMask {
            mask,
            alpha_test: program.has_implicit(Implicit::AlphaReference),
            points_follow_draw: makes_points.is_none(),
            own_point_size: usage.writes_point_size && makes_points != Some(false),
        }
    }

    pub fn reduce(&self, variant: &Variant) -> Variant {
        let mask = &self.mask;
        let coord_replace = variant.coord_replace & mask.coord_replace;
        Variant {
            points: match variant.points {
                Points::Program if self.own_point_size => Points::Program,
                Points::Program | Points::Fixed if self.points_follow_draw => Points::Fixed,
                _ => Points::NotDrawn,
            },
            point_origin_lower_left: variant.point_origin_lower_left
                && (mask.point_origin_lower_left || coord_replace != 0),
            smooth_points: variant.smooth_points,
            feeds_back_position: variant.feeds_back_position,
            primitive_id_shift: variant.primitive_id_shift & mask.primitive_id_shift,
            coord_replace,
            depth_zero_to_one: variant.depth_zero_to_one & mask.depth_zero_to_one,
            flip_y: variant.flip_y & mask.flip_y,
            clip_distances: variant.clip_distances & mask.clip_distances,
            color_attachments: variant.color_attachments & mask.color_attachments,
            dual_source: variant.dual_source & mask.dual_source,
            alpha_test: if self.alpha_test { variant.alpha_test } else { AlphaTest::Always },
            flat_colors: variant.flat_colors & mask.flat_colors,
            two_sided_colors: variant.two_sided_colors & mask.two_sided_colors,
            clamp_vertex_colors: variant.clamp_vertex_colors & mask.clamp_vertex_colors,
            clamp_fragment_colors: variant.clamp_fragment_colors & mask.clamp_fragment_colors,
            feedback: variant.feedback & mask.feedback,
            signed_attributes: variant.signed_attributes & mask.signed_attributes,
            unsigned_attributes: variant.unsigned_attributes & mask.unsigned_attributes,
            subtract_base_instance: variant.subtract_base_instance & mask.subtract_base_instance,
            device_draw_parameters: variant.device_draw_parameters & mask.device_draw_parameters,
            unindexed: variant.unindexed & variant.device_draw_parameters & mask.unindexed,
            patch_vertices: variant.patch_vertices & mask.patch_vertices,
            single_sampled: variant.single_sampled & (mask.single_sampled | variant.smooth_points),
            sample_inputs: variant.sample_inputs & mask.sample_inputs,
            first_stream_only: variant.first_stream_only & mask.first_stream_only,
            shadow_modes: ShadowModes(variant.shadow_modes.0 & mask.shadow_modes.0),
            clamped_coordinates: variant.clamped_coordinates,
            software_samplers: variant.software_samplers,
            images: variant.images,
            clip_by_discard: variant.clip_by_discard && variant.clip_distances & mask.clip_distances != 0,
            unsized_geometry_points: variant.unsized_geometry_points && !self.points_follow_draw,
            rotates_flat_outputs: variant.rotates_flat_outputs & mask.rotates_flat_outputs,
            ignores_layer: variant.ignores_layer & mask.ignores_layer,
            clip_each_sample: variant.clip_each_sample,
            guard_linear_rasteriser: variant.guard_linear_rasteriser & mask.guard_linear_rasteriser,
            omits_side_effects: variant.omits_side_effects,
        }
    }
}
