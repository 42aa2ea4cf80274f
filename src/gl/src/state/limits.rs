//! The limits that Tuff reports: the device's own, capped by what the wire and the compiler can hold.

use tuff_glsl::{Limits, StageLimits};
use tuff_pixel::Format;
use tuff_wire::{Capabilities, Features, MAX_CAPTURE_BUFFERS, MAX_COLOR_ATTACHMENTS, MAX_VERTEX_ATTRIBUTES};

use crate::{Api, Context, buffer::MAP_ALIGNMENT, edge::Value, gl, texture::InternalFormat};

/// The stages that one draw can have.
const GRAPHICS_STAGES: u32 = 3;
pub const MAX_RELATIVE_OFFSET: u32 = 2047;
pub const MAX_STRIDE: u32 = 2048;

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

impl Context {
    /// On the desktop, only those that their extensions call general-purpose.
    fn general_compressed_formats(&self) -> impl Iterator<Item = u32> {
        let general = |format: &InternalFormat| {
            use gl::*;
            matches!(
                format.raw,
                COMPRESSED_RGB_S3TC_DXT1_EXT
                    | COMPRESSED_RGBA_S3TC_DXT3_EXT
                    | COMPRESSED_RGBA_S3TC_DXT5_EXT
                    | COMPRESSED_R11_EAC..=COMPRESSED_SRGB8_ALPHA8_ETC2_EAC
            )
        };
        let listed = move |format: &&InternalFormat| format.exists_in(self.api()) && (self.is_es() || general(format));
        InternalFormat::all().iter().filter(|format| format.is_compressed()).filter(listed).map(|format| format.raw)
    }

    pub(super) fn limit(&self, name: u32) -> Option<Value> {
        let (shader, device) = (&self.recorder.device().limits, &self.recorder.capabilities().limits);
        let combined =
            |stage: &StageLimits| stage.uniform_components + stage.uniform_blocks * (shader.uniform_block_size / 4);
        let count = match name {
            gl::MAX_TEXTURE_SIZE | gl::MAX_RENDERBUFFER_SIZE | gl::MAX_RECTANGLE_TEXTURE_SIZE => device.image_size_2d,
            gl::MAX_3D_TEXTURE_SIZE => device.image_size_3d,
            gl::MAX_CUBE_MAP_TEXTURE_SIZE => device.image_size_cube,
            gl::MAX_ARRAY_TEXTURE_LAYERS => device.image_layers,
            gl::MAX_TEXTURE_BUFFER_SIZE => device.texel_buffer_texels,
            gl::TEXTURE_BUFFER_OFFSET_ALIGNMENT => device.texel_buffer_alignment,
            gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT => device.uniform_alignment,
            gl::SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT => device.storage_alignment,
            gl::MIN_MAP_BUFFER_ALIGNMENT => MAP_ALIGNMENT,
            gl::SUBPIXEL_BITS => device.subpixel_bits,
            gl::MAX_DRAW_BUFFERS | gl::MAX_COLOR_ATTACHMENTS => shader.draw_buffers,
            gl::MAX_DUAL_SOURCE_DRAW_BUFFERS => shader.dual_source_draw_buffers,
            gl::MAX_SAMPLES | gl::MAX_COLOR_TEXTURE_SAMPLES | gl::MAX_DEPTH_TEXTURE_SAMPLES => shader.samples,
            gl::MAX_INTEGER_SAMPLES => shader
                .samples
                .min(1 << (self.recorder.capabilities().format(Format::Rgba8Uint).sample_counts | 1).ilog2()),
            gl::MAX_SAMPLE_MASK_WORDS => 1,
            gl::MAX_CLIP_DISTANCES => shader.clip_distances,
            gl::MAX_VERTEX_ATTRIBS | gl::MAX_VERTEX_ATTRIB_BINDINGS => shader.vertex_attribs,
            gl::MAX_VERTEX_ATTRIB_RELATIVE_OFFSET => MAX_RELATIVE_OFFSET,
            gl::MAX_VERTEX_ATTRIB_STRIDE => MAX_STRIDE,
            gl::MAX_ELEMENTS_VERTICES | gl::MAX_ELEMENTS_INDICES => 1 << 20,
            gl::MAX_ELEMENT_INDEX => (1 << 24) - 1,
            gl::MAX_VERTEX_UNIFORM_COMPONENTS => shader.vertex.uniform_components,
            gl::MAX_GEOMETRY_UNIFORM_COMPONENTS => shader.geometry.uniform_components,
            gl::MAX_FRAGMENT_UNIFORM_COMPONENTS => shader.fragment.uniform_components,
            gl::MAX_VERTEX_UNIFORM_VECTORS => shader.vertex.uniform_components / 4,
            gl::MAX_FRAGMENT_UNIFORM_VECTORS => shader.fragment.uniform_components / 4,
            gl::MAX_COMBINED_VERTEX_UNIFORM_COMPONENTS => combined(&shader.vertex),
            gl::MAX_COMBINED_GEOMETRY_UNIFORM_COMPONENTS => combined(&shader.geometry),
            gl::MAX_COMBINED_FRAGMENT_UNIFORM_COMPONENTS => combined(&shader.fragment),
            gl::MAX_VERTEX_UNIFORM_BLOCKS => shader.vertex.uniform_blocks,
            gl::MAX_GEOMETRY_UNIFORM_BLOCKS => shader.geometry.uniform_blocks,
            gl::MAX_FRAGMENT_UNIFORM_BLOCKS => shader.fragment.uniform_blocks,
            gl::MAX_COMBINED_UNIFORM_BLOCKS => shader.combined_uniform_blocks,
            gl::MAX_UNIFORM_BUFFER_BINDINGS => shader.uniform_buffer_bindings,
            gl::MAX_UNIFORM_BLOCK_SIZE => shader.uniform_block_size,
            gl::MAX_UNIFORM_LOCATIONS => shader.uniform_locations,
            gl::MAX_VERTEX_TEXTURE_IMAGE_UNITS => shader.vertex.textures,
            gl::MAX_GEOMETRY_TEXTURE_IMAGE_UNITS => shader.geometry.textures,
            gl::MAX_TEXTURE_IMAGE_UNITS => shader.fragment.textures,
            gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS => shader.combined_textures,
            gl::MAX_VARYING_COMPONENTS => shader.varying_components,
            gl::MAX_VARYING_VECTORS => shader.varying_components / 4,
            gl::MAX_VERTEX_OUTPUT_COMPONENTS => shader.vertex.output_components,
            gl::MAX_GEOMETRY_INPUT_COMPONENTS => shader.geometry.input_components,
            gl::MAX_GEOMETRY_OUTPUT_COMPONENTS => shader.geometry.output_components,
            gl::MAX_FRAGMENT_INPUT_COMPONENTS => shader.fragment.input_components,
            gl::MAX_GEOMETRY_OUTPUT_VERTICES => shader.geometry_output_vertices,
            gl::MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS => shader.geometry_total_output_components,
            gl::MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS | gl::MAX_TRANSFORM_FEEDBACK_BUFFERS => shader.feedback_buffers,
            gl::MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS => shader.feedback_separate_components,
            gl::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS => shader.feedback_interleaved_components,
            gl::MAX_SERVER_WAIT_TIMEOUT => return Some(i64::MAX.into()),
            gl::NUM_SHADER_BINARY_FORMATS => 0,
            gl::PROGRAM_BINARY_FORMATS => crate::program::BINARY_FORMAT,
            gl::NUM_PROGRAM_BINARY_FORMATS | gl::SHADER_COMPILER => 1,
            gl::QUADS_FOLLOW_PROVOKING_VERTEX_CONVENTION if self.api() == Api::Compatibility => 1,
            gl::LAYER_PROVOKING_VERTEX => gl::UNDEFINED_VERTEX,
            gl::NUM_COMPRESSED_TEXTURE_FORMATS => self.general_compressed_formats().count() as u32,
            gl::COMPRESSED_TEXTURE_FORMATS => return Some(self.general_compressed_formats().collect()),
            gl::SHADER_BINARY_FORMATS => return Some(Value::default()),
            gl::MIN_PROGRAM_TEXEL_OFFSET => return Some(shader.min_texel_offset.into()),
            gl::MAX_PROGRAM_TEXEL_OFFSET => return Some(shader.max_texel_offset.into()),
            gl::MAX_VIEWPORT_DIMS => return Some(device.viewport_size.into()),
            gl::MAX_TEXTURE_LOD_BIAS => return Some(device.lod_bias.into()),
            gl::MAX_TEXTURE_MAX_ANISOTROPY => return Some(device.anisotropy.into()),
            gl::ALIASED_POINT_SIZE_RANGE | gl::POINT_SIZE_RANGE => return Some([1.0, device.point_size[1]].into()),
            gl::ALIASED_LINE_WIDTH_RANGE | gl::LINE_WIDTH_RANGE => {
                return Some([1.0, crate::draw::widest_line(self.recorder.capabilities())].into());
            }
            gl::POINT_SIZE_GRANULARITY | gl::LINE_WIDTH_GRANULARITY => 1,
            _ => return None,
        };
        Some(count.into())
    }
}
