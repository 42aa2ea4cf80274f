//! The limits that the compiler and the linker check.

use tuff_glsl::{Limits, ShaderFeatures, Stage, StageLimits, Stages};
use tuff_pixel::Format;
use tuff_wire::{
    Capabilities, Features, MAX_COLOR_ATTACHMENTS, MAX_FEEDBACK_BUFFERS, MAX_VERTEX_ATTRIBUTES, MAX_VIEWPORTS,
};

/// The stages that one draw can have.
const GRAPHICS_STAGES: u32 = 5;
/// Vulkan lets a program have three times what one stage can, even on a device with no more stages than that.
const FULL_STAGES: u32 = 3;

fn shader_features(capabilities: &Capabilities) -> ShaderFeatures {
    let pairs = [
        (Features::FLOAT64, ShaderFeatures::FLOAT64),
        (Features::INT64, ShaderFeatures::INT64),
        (Features::DYNAMIC_INDEXING, ShaderFeatures::DYNAMIC_INDEXING),
        (Features::GATHER_EXTENDED, ShaderFeatures::GATHER_OFFSETS),
        (Features::LOADS_WITHOUT_FORMAT, ShaderFeatures::READ_WITHOUT_FORMAT),
        (Features::STORAGE_WITHOUT_FORMAT, ShaderFeatures::WRITE_WITHOUT_FORMAT),
        (Features::STORAGE_MULTISAMPLE, ShaderFeatures::MULTISAMPLED_IMAGES),
        (Features::CULL_DISTANCE, ShaderFeatures::CULL_DISTANCE),
        (Features::SAMPLE_SHADING, ShaderFeatures::SAMPLE_SHADING),
        (Features::CUBE_ARRAY, ShaderFeatures::CUBE_ARRAYS),
        (Features::LOD_BIAS, ShaderFeatures::LOD_BIAS),
        (Features::FRAGMENT_STORES, ShaderFeatures::FRAGMENT_STORES),
        (Features::VERTEX_STORES, ShaderFeatures::VERTEX_STORES),
        (Features::GEOMETRY_SHADER, ShaderFeatures::GEOMETRY_STAGE),
        (Features::VIEWPORT_ARRAY, ShaderFeatures::VIEWPORT_ARRAY),
        (Features::PUSHES_UNIFORMS, ShaderFeatures::PUSH_CONSTANTS),
    ];
    let offered = pairs.into_iter().filter(|(needed, _)| capabilities.has(*needed)).map(|(_, feature)| feature);
    // The compiler's bits have the same order, from voting on.
    let operations = u32::from(capabilities.limits.subgroups.operations >> 1) * ShaderFeatures::SUBGROUP_VOTE.bits();
    let faults = [
        (Features::ATOMICS_OVERRUN, ShaderFeatures::ROBUST_ATOMICS),
        (Features::STORES_1D_AS_2D, ShaderFeatures::IMAGES_1D),
        (Features::MISCOUNTS_SUBGROUPS, ShaderFeatures::NUM_SUBGROUPS),
        (Features::COPIES_CONSTANT_ARRAYS, ShaderFeatures::CONSTANT_TABLES),
        (Features::REGROUPS_MATRICES, ShaderFeatures::HOISTS_UNIFORMS),
        (Features::CLAMP_SPREADS_NAN, ShaderFeatures::VECTOR_CLAMP),
    ];
    let sound = faults.into_iter().filter(|(fault, _)| !capabilities.has(*fault)).map(|(_, feature)| feature);
    offered.chain(sound).chain([ShaderFeatures::from_bits_truncate(operations)]).collect()
}

fn subgroup_stages(capabilities: &Capabilities) -> Stages {
    let stages = capabilities.limits.subgroups.stages;
    // The wire has the stages in the same order.
    Stage::ALL.into_iter().filter(|&stage| stages.bits() >> stage as u8 & 1 != 0).fold(Stages::NONE, Stages::with)
}

/// `GL_MAX_VARYING_COMPONENTS`, which leaves room for all that a variant may add unless GL's minimum forbids that.
fn varying_components(capabilities: &Capabilities) -> u32 {
    const GL_MINIMUM: u32 = 60;
    let device = &capabilities.limits;
    // The position takes one of the vertex shader's vectors.
    let vectors = (device.vertex_output_components.min(128) / 4 - 1).min(device.fragment_input_components / 4);
    // A variant may add two vectors of clip distances, one for the point size, one for a vertex wrapper's per-primitive
    // values, and one for emulated depth clamping.
    let added = 4 + u32::from(!capabilities.has(Features::DEPTH_CLAMP));
    (4 * vectors.saturating_sub(added)).max(GL_MINIMUM)
}

pub fn shader_limits(capabilities: &Capabilities) -> Limits {
    let device = &capabilities.limits;
    let block_size = device.uniform_buffer_bytes.min(1 << 16);
    let stage = |input_components: u32, output_components: u32| StageLimits {
        uniform_components: (block_size / 4).min(4096),
        input_components: input_components.min(128),
        output_components: output_components.min(128),
        textures: device.stage_textures.min(32),
        // The default uniform block takes one of the device's uniform buffers, but GL still requires twelve blocks.
        uniform_blocks: device.stage_uniform_buffers.saturating_sub(1).clamp(12, 14),
        storage_blocks: device.stage_storage_buffers.min(16),
        images: device.stage_images.min(16),
        atomic_counter_buffers: device.stage_storage_buffers.min(8),
        ..StageLimits::default()
    };
    let any = stage(0, 0);
    // No wrapper can make the stores of the tessellation stages, and GL lets those have no storage at all.
    let tessellation = |[inputs, outputs]: [u32; 2]| match stage(inputs, outputs) {
        limits if capabilities.has(Features::VERTEX_STORES) => limits,
        limits => StageLimits { storage_blocks: 0, images: 0, atomic_counters: 0, atomic_counter_buffers: 0, ..limits },
    };
    let sample_counts = [Format::Rgba8Unorm, Format::D16Unorm].map(|format| capabilities.format(format).sample_counts);
    let samples = 1 << ((sample_counts[0] & sample_counts[1] & 0xf) | 1).ilog2();
    let image_samples = samples.min(1 << (device.storage_sample_counts | 1).ilog2());
    // `VK_EXT_transform_feedback` takes at least 128 components, so a shader's outputs are what limits them.
    // Each of the four buffers gets whole vectors. The excess comes out of the room that varyings leave for rasterising.
    let feedback_components =
        varying_components(capabilities).max(64).next_multiple_of(4 * MAX_FEEDBACK_BUFFERS as u32);
    Limits {
        vertex: stage(4 * MAX_VERTEX_ATTRIBUTES as u32, device.vertex_output_components),
        tess_control: tessellation(device.tess_control_components),
        tess_evaluation: tessellation(device.tess_evaluation_components),
        // A device without geometry shaders reports zeros, but GL's minimums still apply.
        geometry: stage(device.geometry_input_components.max(64), device.geometry_output_components.max(64)),
        fragment: stage(device.fragment_input_components, 4 * MAX_COLOR_ATTACHMENTS as u32),
        compute: any,
        vertex_attribs: MAX_VERTEX_ATTRIBUTES as u32,
        varying_components: varying_components(capabilities),
        draw_buffers: device.color_attachments.min(MAX_COLOR_ATTACHMENTS as u32),

        // A device has at least eight clip distances, or none, in which case they are emulated with varyings.
        clip_distances: 8,
        combined_textures: FULL_STAGES * any.textures,
        combined_uniform_blocks: GRAPHICS_STAGES * any.uniform_blocks,
        uniform_block_size: block_size,
        stage_uniform_buffers: device.stage_uniform_buffers,
        uniform_buffer_bindings: 84,
        combined_storage_blocks: FULL_STAGES * any.storage_blocks,
        storage_buffer_bindings: FULL_STAGES * any.storage_blocks,
        storage_block_size: device.storage_buffer_bytes.min(i32::MAX as u32),
        stage_storage_buffers: device.stage_storage_buffers,
        combined_images: (FULL_STAGES * any.images).min(tuff_glsl::EmulatedImages::SLOTS),
        image_units: 32,
        combined_atomic_counter_buffers: FULL_STAGES * any.atomic_counter_buffers,
        combined_output_resources: FULL_STAGES * (any.images + any.storage_blocks),
        samples,
        image_samples: if image_samples > 1 { image_samples } else { 0 },
        min_gather_offset: device.gather_offset[0],
        max_gather_offset: device.gather_offset[1],
        patch_vertices: device.patch_vertices.min(32),
        tess_gen_level: device.tess_level,
        tess_patch_components: device.patch_components.min(120),
        tess_control_total_output_components: device.tess_control_total_output_components,
        geometry_invocations: if capabilities.has(Features::GEOMETRY_SHADER) {
            device.geometry_invocations.min(32)
        } else {
            32
        },
        vertex_streams: MAX_FEEDBACK_BUFFERS as u32,
        viewports: MAX_VIEWPORTS as u32,
        cull_distances: 8,
        subgroup_stages: subgroup_stages(capabilities),
        subgroup_size: device.subgroups.size,
        features: shader_features(capabilities),
        min_texel_offset: device.texel_offset[0],
        max_texel_offset: device.texel_offset[1],
        geometry_output_vertices: device.geometry_output_vertices.max(256),
        geometry_total_output_components: device.geometry_total_output_components.max(1024),
        feedback_buffers: MAX_FEEDBACK_BUFFERS as u32,
        feedback_interleaved_components: feedback_components,
        feedback_separate_components: feedback_components / MAX_FEEDBACK_BUFFERS as u32,
        work_group_count: device.compute_group_count,
        // The compiler emulates GL's minimums (OpenGL 4.6, table 23.60) on a device with less.
        work_group_size: std::array::from_fn(|axis| device.compute_group_size[axis].max([1024, 1024, 64][axis])),
        work_group_invocations: device.compute_invocations.max(1024),
        shared_memory_size: device.compute_shared_bytes.max(32768),
        device_work_group_size: device.compute_group_size,
        device_work_group_invocations: device.compute_invocations,
        device_shared_memory_size: device.compute_shared_bytes,
        ..Limits::default()
    }
}
