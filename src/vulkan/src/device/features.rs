//! The one table of optional capabilities, fast paths and driver workarounds.
//!
//! Decided once, before the device is created, and read-only afterwards. A row that is off is not
//! enabled on the device either, so the validation layer catches any use of it. The settings
//! force rows: `name` turns one off, and `+name` turns on a choice or a workaround.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::probe::{Probe, Switches};

type Switch = fn(&mut Switches) -> &mut vk::Bool32;

/// How a row learns whether it applies.
enum Source {
    /// The device must offer the extension, if any, and every switch.
    Offered(Option<&'static CStr>, &'static [Switch]),
    /// Tuff's own choice, which works either way on any device.
    Chosen(fn(&Probe) -> bool),
}

struct Row {
    feature: Feature,
    name: &'static str,
    source: Source,
    /// For a capability, what happens without it. For a choice, why it is made.
    reason: &'static str,
}

macro_rules! offered {
    ($($group:ident.$switch:ident),+) => { Source::Offered(None, &[$(|all| &mut all.$group.$switch),+]) };
    ($extension:expr; $($group:ident.$switch:ident),*) => {
        Source::Offered(Some($extension), &[$(|all| &mut all.$group.$switch),*])
    };
}

macro_rules! table {
    ($($feature:ident $name:literal = $source:expr, $reason:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $(#[doc = $reason] $feature,)*
        }

        const TABLE: &[Row] = &[$(Row { feature: Feature::$feature, name: $name, source: $source, reason: $reason },)*];
    };
}

table! {
    RobustBuffers "robust_buffers" = offered!(core.robust_buffer_access), "out-of-range reads may fault";
    Swapchain "swapchain" = offered!(khr::swapchain::NAME;), "there are no window surfaces";
    FormatList "format_list" = offered!(khr::image_format_list::NAME;), "sRGB images may lose compression";

    FullIndexRange "full_index_range" = offered!(core.full_draw_index_uint32), "indices stop at 24 bits";
    ByteIndices "byte_indices" = offered!(ext::index_type_uint8::NAME; byte_indices.index_type_uint8),
        "8-bit indices are widened";
    ListRestart "list_restart" =
        offered!(ext::primitive_topology_list_restart::NAME; list_restart.primitive_topology_list_restart),
        "primitive restart works in strips and fans only";
    Divisor "divisor" = offered!(ext::vertex_attribute_divisor::NAME; divisor.vertex_attribute_instance_rate_divisor),
        "attributes with a divisor above 1 are expanded";
    MultiDraw "multi_draw" = offered!(ext::multi_draw::NAME; multi_draw.multi_draw), "a multi-draw is indirect";
    MultiDrawIndirect "multi_draw_indirect" = offered!(core.multi_draw_indirect), "a multi-draw cannot be indirect";
    DrawParameters "draw_parameters" = offered!(draw_parameters.shader_draw_parameters),
        "shaders cannot read the base vertex, base instance or draw index";

    GeometryShader "geometry_shader" = offered!(core.geometry_shader), "geometry shaders fail to link";
    GeometryPointSize "geometry_point_size" = offered!(core.shader_tessellation_and_geometry_point_size),
        "only vertex shaders set the point size";
    ClipDistance "clip_distance" = offered!(core.shader_clip_distance), "clip distances become varyings";
    VertexStores "vertex_stores" = offered!(core.vertex_pipeline_stores_and_atomics), "vertex stages cannot store";
    FragmentStores "fragment_stores" = offered!(core.fragment_stores_and_atomics), "fragment shaders cannot store";
    GatherExtended "gather_extended" = offered!(core.shader_image_gather_extended), "gather offsets are constants";
    StorageFormats "storage_formats" = offered!(core.shader_storage_image_extended_formats),
        "storage images have the basic formats only";
    StorageWithoutFormat "storage_without_format" = offered!(core.shader_storage_image_write_without_format),
        "a storage image must declare its format";
    DynamicIndexing "dynamic_indexing" = offered!(
        core.shader_sampled_image_array_dynamic_indexing,
        core.shader_uniform_buffer_array_dynamic_indexing,
        core.shader_storage_buffer_array_dynamic_indexing,
        core.shader_storage_image_array_dynamic_indexing
    ), "arrays of samplers and blocks take constant indices";
    TransformFeedback "transform_feedback" = offered!(ext::transform_feedback::NAME; feedback.transform_feedback),
        "vertices are not captured by the device";
    PrimitivesGenerated "primitives_generated" = offered!(
        ext::primitives_generated_query::NAME;
        generated.primitives_generated_query,
        generated.primitives_generated_query_with_rasterizer_discard
    ), "generated primitives are counted from the draws";

    ProvokingLast "provoking_last" = offered!(ext::provoking_vertex::NAME; provoking.provoking_vertex_last),
        "flat values come from the first vertex unless indices are rotated";
    FeedbackKeepsProvoking "feedback_keeps_provoking" =
        offered!(ext::provoking_vertex::NAME; provoking.transform_feedback_preserves_provoking_vertex),
        "captured triangles may be rotated";
    DepthClipControl "depth_clip_control" = offered!(ext::depth_clip_control::NAME; clip_control.depth_clip_control),
        "shaders remap clip-space depth";
    DepthClamp "depth_clamp" = offered!(core.depth_clamp), "depth is not clamped by the rasteriser";
    DepthBiasClamp "depth_bias_clamp" = offered!(core.depth_bias_clamp), "polygon offset has no clamp";
    PolygonModes "polygon_modes" = offered!(core.fill_mode_non_solid), "the rasteriser only fills polygons";
    WideLines "wide_lines" = offered!(core.wide_lines), "the rasteriser's lines are one pixel wide";
    LargePoints "large_points" = offered!(core.large_points), "the rasteriser's points are one pixel wide";
    BresenhamLines "bresenham_lines" = offered!(ext::line_rasterization::NAME; lines.bresenham_lines),
        "lines may be drawn as rectangles";
    SmoothLines "smooth_lines" = offered!(ext::line_rasterization::NAME; lines.smooth_lines), "lines are aliased";
    SampleLocations "sample_locations" = offered!(ext::sample_locations::NAME;),
        "a multisampled target is always drawn with multisampling";
    SampleShading "sample_shading" = offered!(core.sample_rate_shading), "shaders run once a pixel";
    AlphaToOne "alpha_to_one" = offered!(core.alpha_to_one), "alpha is not forced to one";
    IndependentBlend "independent_blend" = offered!(core.independent_blend), "all attachments blend alike";
    DualSourceBlend "dual_source_blend" = offered!(core.dual_src_blend), "the blender has one source";
    LogicOp "logic_op" = offered!(core.logic_op), "the blender has no logic ops";
    PreciseOcclusion "precise_occlusion" = offered!(core.occlusion_query_precise), "occlusion counts are only 0 or not";

    CubeArrays "cube_arrays" = offered!(core.image_cube_array), "there are no cube map arrays";
    CubeSeams "cube_seams" = offered!(ext::non_seamless_cube_map::NAME; cube_seams.non_seamless_cube_map),
        "cube maps always filter across faces";
    Anisotropy "anisotropy" = offered!(core.sampler_anisotropy), "filtering is isotropic";
    MirrorClamp "mirror_clamp" = offered!(khr::sampler_mirror_clamp_to_edge::NAME;), "mirror-once repeats";
    CustomBorder "custom_border" = offered!(
        ext::custom_border_color::NAME; border.custom_border_colors, border.custom_border_color_without_format
    ), "the closest built-in border colour is used";
    Bc "bc" = offered!(core.texture_compression_bc), "S3TC, RGTC and BPTC are decoded on upload";
    Etc2 "etc2" = offered!(core.texture_compression_etc2), "ETC2 and EAC are decoded on upload";

    UnifiedMemory "unified_memory" =
        Source::Chosen(|probe| probe.properties.device_type != vk::PhysicalDeviceType::DISCRETE_GPU),
        "the GPU shares the host's memory, so buffers are written in place with no staging copy";
    MappedVideoMemory "mapped_video_memory" = Source::Chosen(|_| true),
        "streamed data goes to video memory that the host can map, so draws do not read it across the bus";
    NativeBlits "native_blits" = Source::Chosen(|_| true),
        "a blit that the transfer path can express needs no pass";
    DrawByOffset "draw_by_offset" = Source::Chosen(|_| true),
        "vertices in the block that is already bound are reached by the base vertex, which saves a bind";
    ClearByDrawing "clear_by_drawing" = Source::Chosen(|probe| {
        let fixed = 512 << 22 | 762 << 12 | 12;
        probe.driver == vk::DriverId::QUALCOMM_PROPRIETARY && probe.properties.driver_version < fixed
    }), "attachment clears race with draws on Adreno drivers before 512.762.12";
}

/// Rows whose extension depends on another row's.
const DEPENDENCIES: [(Feature, Feature); 3] = [
    (Feature::PrimitivesGenerated, Feature::TransformFeedback),
    (Feature::FeedbackKeepsProvoking, Feature::TransformFeedback),
    (Feature::FeedbackKeepsProvoking, Feature::ProvokingLast),
];

/// The rows that are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u128);

impl Features {
    /// Judges every row. In `forced`, the last mention of a row wins.
    pub fn decide(probe: &Probe, forced: &[impl AsRef<str>]) -> Self {
        let mut features = Self::default();
        for row in TABLE {
            features.set(row.feature, row.applies(probe));
        }
        for word in forced.iter().map(AsRef::as_ref) {
            let on = word.starts_with('+');
            match TABLE.iter().find(|row| row.name == word.trim_start_matches('+')) {
                Some(row) if !on || matches!(row.source, Source::Chosen(_)) || row.applies(probe) => {
                    features.set(row.feature, on);
                }
                Some(row) => tracing::warn!("{} cannot be turned on: the device lacks it", row.name),
                None => {
                    let names: Vec<_> = TABLE.iter().map(|row| row.name).collect();
                    tracing::warn!("no capability is named {word}; there are {}", names.join(", "));
                }
            }
        }
        for (feature, needed) in DEPENDENCIES {
            features.set(feature, features.has(feature) && features.has(needed));
        }
        features.set(Feature::Swapchain, features.has(Feature::Swapchain) && probe.surfaces);
        features
    }

    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u32 != 0
    }

    fn set(&mut self, feature: Feature, on: bool) {
        self.0 = self.0 & !(1 << feature as u32) | u128::from(on) << feature as u32;
    }

    /// The extensions and switches to create the device with.
    pub fn enable(self) -> (Vec<&'static CStr>, Switches) {
        let (mut extensions, mut all) = (Vec::new(), Switches::default());
        for row in TABLE.iter().filter(|row| self.has(row.feature)) {
            if let Source::Offered(extension, switches) = row.source {
                extensions.extend(extension.filter(|name| !extensions.contains(name)));
                switches.iter().for_each(|switch| *switch(&mut all) = vk::TRUE);
            }
        }
        (extensions, all)
    }

    /// Says once which fallbacks and choices were taken, and why.
    pub fn log(self) {
        for row in TABLE {
            match (&row.source, self.has(row.feature)) {
                (Source::Offered(..), false) => tracing::info!("without {}: {}", row.name, row.reason),
                (Source::Chosen(_), true) => tracing::info!("with {}: {}", row.name, row.reason),
                _ => {}
            }
        }
    }
}

impl Row {
    fn applies(&self, probe: &Probe) -> bool {
        match self.source {
            Source::Offered(extension, switches) => {
                let mut offered = probe.switches;
                extension.is_none_or(|name| probe.has(name)) && switches.iter().all(|switch| *switch(&mut offered) != 0)
            }
            Source::Chosen(choose) => choose(probe),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTHING: &[&str] = &[];

    fn probe() -> Probe {
        let mut probe = Probe::default();
        probe.properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
        probe.switches.core.logic_op = vk::TRUE;
        probe.switches.feedback.transform_feedback = vk::TRUE;
        probe.switches.generated.primitives_generated_query = vk::TRUE;
        probe.switches.generated.primitives_generated_query_with_rasterizer_discard = vk::TRUE;
        probe.extensions = vec![ext::transform_feedback::NAME.into(), ext::primitives_generated_query::NAME.into()];
        probe
    }

    #[test]
    fn a_hidden_capability_is_not_enabled_on_the_device() {
        let (extensions, switches) = Features::decide(&probe(), NOTHING).enable();
        assert_eq!((extensions.len(), switches.core.logic_op), (2, vk::TRUE));
        let (extensions, switches) = Features::decide(&probe(), &["logic_op", "transform_feedback"]).enable();
        assert_eq!((extensions.len(), switches.core.logic_op), (0, vk::FALSE));
    }

    #[test]
    fn only_choices_can_be_forced_on() {
        assert!(!Features::decide(&probe(), NOTHING).has(Feature::UnifiedMemory));
        let forced = Features::decide(&probe(), &["+unified_memory", "+wide_lines", "+nonsense"]);
        assert!(forced.has(Feature::UnifiedMemory));
        assert!(!forced.has(Feature::WideLines));
    }

    #[test]
    fn a_workaround_is_keyed_on_driver_and_version() {
        let adreno = |minor: u32| {
            let mut probe = Probe { driver: vk::DriverId::QUALCOMM_PROPRIETARY, ..Probe::default() };
            probe.properties.driver_version = 512 << 22 | minor << 12;
            Features::decide(&probe, NOTHING).has(Feature::ClearByDrawing)
        };
        assert!(adreno(700) && !adreno(800));
    }
}
