//! The limits that the compiler and the linker check.

use tuff_glsl::{Limits, StageLimits};
use tuff_pixel::Format;
use tuff_wire::{Capabilities, Features, MAX_CAPTURE_BUFFERS, MAX_COLOR_ATTACHMENTS, MAX_VERTEX_ATTRIBUTES};

/// The stages that one draw can have.
const GRAPHICS_STAGES: u32 = 3;

pub fn shader_limits(capabilities: &Capabilities) -> Limits {
    let device = &capabilities.limits;
    let block_size = device.uniform_buffer_bytes.min(1 << 16);
    let stage = |input_components: u32, output_components: u32, stores| StageLimits {
        stores: capabilities.has(stores),
        uniform_components: (block_size / 4).min(4096),
        input_components: input_components.min(128),
        output_components: output_components.min(128),
        textures: device.stage_textures.min(32),
        // One uniform buffer holds the loose uniforms, but GL promises twelve blocks.
        uniform_blocks: device.stage_uniform_buffers.saturating_sub(1).clamp(12, 14),
        storage_blocks: device.stage_storage_buffers.min(8),
        images: device.stage_images.min(8),
        ..StageLimits::default()
    };
    let any = stage(0, 0, Features::empty());
    let sample_counts = [Format::Rgba8Unorm, Format::D16Unorm].map(|format| capabilities.format(format).sample_counts);
    Limits {
        vertex: stage(4 * MAX_VERTEX_ATTRIBUTES as u32, device.vertex_output_components, Features::VERTEX_STORES),
        // Without geometry shaders a device reports zeros, but GL has its minimums still.
        geometry: stage(
            device.geometry_input_components.max(64),
            device.geometry_output_components.max(64),
            Features::VERTEX_STORES,
        ),
        fragment: stage(device.fragment_input_components, 4 * MAX_COLOR_ATTACHMENTS as u32, Features::FRAGMENT_STORES),
        compute: any,
        vertex_attribs: MAX_VERTEX_ATTRIBUTES as u32,
        // The position takes one of the vertex shader's outputs.
        varying_components: (device.vertex_output_components - 4).min(device.fragment_input_components).min(124),
        draw_buffers: device.color_attachments.min(MAX_COLOR_ATTACHMENTS as u32),

        // A device has at least eight, or none, and then they are varyings.
        clip_distances: 8,
        combined_textures: GRAPHICS_STAGES * any.textures,
        combined_uniform_blocks: GRAPHICS_STAGES * any.uniform_blocks,
        uniform_block_size: block_size,
        stage_uniform_buffers: device.stage_uniform_buffers,
        samples: 1 << ((sample_counts[0] & sample_counts[1] & 0xf) | 1).ilog2(),
        min_texel_offset: device.texel_offset[0],
        max_texel_offset: device.texel_offset[1],
        geometry_output_vertices: device.geometry_output_vertices.max(256),
        geometry_total_output_components: device.geometry_total_output_components.max(1024),
        feedback_buffers: MAX_CAPTURE_BUFFERS as u32,
        work_group_count: device.compute_group_count,
        work_group_size: device.compute_group_size,
        work_group_invocations: device.compute_invocations,
        shared_memory_size: device.compute_shared_bytes,
        ..Limits::default()
    }
}
