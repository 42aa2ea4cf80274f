//! What the device can do, as far as the client must know to choose formats, variants and fallbacks.
//!
//! Written once, by the server, before any context exists.

use bitflags::bitflags;
use rustc_hash::FxHashSet;
use tuff_pixel::Format;

use crate::{MemoryLayout, VertexFormat};

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u64 {
        const GEOMETRY_SHADER = 1;
        const TESSELLATION = 1 << 56;
        const VIEWPORT_ARRAY = 1 << 57;
        const CULL_DISTANCE = 1 << 58;
        const FLOAT64 = 1 << 59;
        const INT64 = 1 << 60;
        /// A geometry shader has as many streams as there are capture buffers.
        const VERTEX_STREAMS = 1 << 61;
        /// A draw can take its count from how far a capture buffer was filled.
        const DRAW_CAPTURED = 1 << 62;
        const TRANSFORM_FEEDBACK = 1 << 1;
        const INDEX_U8 = 1 << 2;
        const LIST_RESTART = 1 << 3;
        const LAST_VERTEX_PROVOKES = 1 << 4;
        /// Divisors above 1.
        const ATTRIBUTE_DIVISOR = 1 << 5;
        const POLYGON_MODES = 1 << 6;
        const LOGIC_OP = 1 << 7;
        const DUAL_SOURCE_BLEND = 1 << 8;
        const DEPTH_CLAMP = 1 << 9;
        const DEPTH_BIAS_CLAMP = 1 << 10;
        const CLIP_DISTANCE = 1 << 11;
        const ALPHA_TO_ONE = 1 << 12;
        const CUBE_ARRAY = 1 << 13;
        const MIRROR_CLAMP = 1 << 14;
        /// [`Placement::HostRead`](crate::Placement) needs no flushing or invalidating.
        const CACHED_COHERENT_MEMORY = 1 << 15;

        const PRIMITIVES_GENERATED_QUERY = 1 << 16;
        const VERTEX_STORES = 1 << 17;
        const FRAGMENT_STORES = 1 << 18;
                const X11_WINDOWS = 1 << 19;
        const WIDE_LINES = 1 << 20;
        const LARGE_POINTS = 1 << 21;
        const BRESENHAM_LINES = 1 << 22;
        const SMOOTH_LINES = 1 << 23;
        const DEPTH_CLIP_CONTROL = 1 << 24;
        const DRAW_PARAMETERS = 1 << 25;
        const GEOMETRY_POINT_SIZE = 1 << 26;
        const GATHER_EXTENDED = 1 << 27;
        const STORAGE_FORMATS = 1 << 28;
        const STORAGE_WITHOUT_FORMAT = 1 << 29;
        const DYNAMIC_INDEXING = 1 << 30;
        const FEEDBACK_KEEPS_PROVOKING = 1 << 31;
        const SAMPLE_LOCATIONS = 1 << 32;
        const SAMPLE_SHADING = 1 << 33;
        const INDEPENDENT_BLEND = 1 << 34;
        const PRECISE_OCCLUSION = 1 << 35;
        const CUBE_SEAMS = 1 << 36;
        const ANISOTROPY = 1 << 37;
        const CUSTOM_BORDER = 1 << 38;
        const FULL_INDEX_RANGE = 1 << 39;
        const ROBUST_BUFFERS = 1 << 40;
        /// Frames can be shown in an `ANativeWindow`.
        const ANDROID_WINDOWS = 1 << 41;
        /// A fault: the simplest fragment shaders read push constants from offset 0.
        const MISREADS_PUSH_CONSTANTS = 1 << 42;


    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FormatUses: u8 {
        const SAMPLE = 1;
        const FILTER = 1 << 1;
        const ATTACH = 1 << 2;
        const BLEND = 1 << 3;
        const STORE = 1 << 4;
        const TEXEL_BUFFER = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FormatSupport {
    pub uses: FormatUses,
    /// Each sample count that it can be attached and sampled with, as a set bit of that value.
    pub sample_counts: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub image_size_2d: u32,
    pub image_size_3d: u32,
    pub image_size_cube: u32,
    pub image_layers: u32,
    pub texel_buffer_texels: u32,
    pub viewport_size: [u32; 2],
    pub viewport_bounds: [f32; 2],
    pub subpixel_bits: u32,
    pub color_attachments: u32,
    pub vertex_stride: u32,
    pub vertex_offset: u32,
    pub vertex_output_components: u32,
    pub fragment_input_components: u32,
    pub geometry_input_components: u32,
    pub geometry_output_components: u32,
    pub geometry_output_vertices: u32,
    pub geometry_total_output_components: u32,
    pub geometry_invocations: u32,
    /// Those of tessellation are zero without the feature.
    pub tess_level: u32,
    pub patch_vertices: u32,
    pub patch_components: u32,
    /// Of one vertex: in, then out.
    pub tess_control_components: [u32; 2],
    pub tess_evaluation_components: [u32; 2],
    pub tess_control_total_output_components: u32,
    pub viewport_subpixel_bits: u32,
    pub interpolation_offset: [f32; 2],
    pub interpolation_offset_bits: u32,
    pub clip_distances: u32,
    pub stage_textures: u32,
    pub stage_uniform_buffers: u32,
    pub stage_storage_buffers: u32,
    pub stage_images: u32,
    pub uniform_buffer_bytes: u32,
    pub storage_buffer_bytes: u32,
    pub uniform_alignment: u32,
    pub storage_alignment: u32,
    pub texel_buffer_alignment: u32,
    pub compute_group_count: [u32; 3],
    pub compute_group_size: [u32; 3],
    pub compute_invocations: u32,
    pub compute_shared_bytes: u32,
    pub texel_offset: [i32; 2],
    pub lod_bias: f32,
    /// 1 without the feature, as are the ranges below.
    pub anisotropy: f32,
    pub point_size: [f32; 2],
    pub line_width: [f32; 2],
}

/// What the window systems tell programs about the hardware.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity {
    pub vendor_id: u32,
    pub device_id: u32,
    pub is_software: bool,
    /// The largest heap of the device's own memory.
    pub memory_mb: u32,
}

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub device_name: String,
    pub identity: Identity,
    pub memory_layout: MemoryLayout,
    pub features: Features,
    pub limits: Limits,
    /// By `Format as usize`.
    pub formats: [FormatSupport; Format::COUNT],
    pub vertex_formats: FxHashSet<VertexFormat>,
}

impl Default for Capabilities {
    /// A device that can do nothing.
    fn default() -> Self {
        Self {
            device_name: String::new(),
            identity: Identity::default(),
            memory_layout: MemoryLayout::Unified,
            features: Features::empty(),
            limits: Limits::default(),
            formats: [FormatSupport::default(); Format::COUNT],
            vertex_formats: FxHashSet::default(),
        }
    }
}

impl Capabilities {
    pub fn format(&self, format: Format) -> FormatSupport {
        self.formats[format as usize]
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }
}
