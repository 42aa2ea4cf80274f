//! The version, renderer and extension strings. An extension is listed only where it works.

use std::ffi::CString;

use tuff_wire::Features;

use super::enable::Scope;
use crate::{Api, Context, Device, Error, Result, error::require, gl};

macro_rules! extensions {
    ($($scope:ident $(if $feature:ident)?: $($name:ident)*;)*) => {
        &[$((Scope::$scope, Features::empty()$(.union(Features::$feature))?, &[$(concat!("GL_", stringify!($name))),*]),)*]
    };
}

const EXTENSIONS: &[(Scope, Features, &[&str])] = extensions! {
    All: EXT_texture_compression_s3tc KHR_debug KHR_parallel_shader_compile;
    All if ANISOTROPY: EXT_texture_filter_anisotropic;
    Desktop:
        ARB_ES2_compatibility ARB_ES3_compatibility ARB_arrays_of_arrays ARB_buffer_storage ARB_clip_control
        ARB_copy_buffer ARB_copy_image ARB_depth_buffer_float ARB_direct_state_access ARB_draw_buffers
        ARB_draw_elements_base_vertex ARB_draw_instanced ARB_explicit_attrib_location
        ARB_fragment_coord_conventions ARB_framebuffer_object ARB_framebuffer_sRGB ARB_get_program_binary ARB_half_float_pixel
        ARB_half_float_vertex ARB_instanced_arrays ARB_internalformat_query ARB_map_buffer_alignment
        ARB_map_buffer_range ARB_occlusion_query2 ARB_parallel_shader_compile ARB_pixel_buffer_object ARB_sampler_objects ARB_seamless_cube_map
        ARB_shader_bit_encoding ARB_shader_texture_lod ARB_stencil_texturing ARB_sync ARB_texture_buffer_range
        ARB_texture_compression_rgtc ARB_texture_float ARB_texture_multisample ARB_texture_non_power_of_two
        ARB_texture_rectangle ARB_texture_rg ARB_texture_rgb10_a2ui ARB_texture_storage ARB_texture_storage_multisample
        ARB_texture_swizzle ARB_uniform_buffer_object ARB_vertex_array_bgra ARB_vertex_array_object
        ARB_vertex_attrib_binding ARB_vertex_type_2_10_10_10_rev EXT_abgr EXT_blend_equation_separate
        EXT_draw_instanced EXT_framebuffer_blit EXT_framebuffer_multisample EXT_framebuffer_sRGB
        EXT_packed_depth_stencil EXT_packed_float EXT_texture_array EXT_texture_compression_rgtc EXT_texture_integer
        EXT_texture_sRGB EXT_texture_shared_exponent EXT_texture_snorm EXT_texture_swizzle EXT_vertex_array_bgra
        NV_conditional_render ARB_blend_func_extended ARB_depth_clamp ARB_provoking_vertex EXT_provoking_vertex
        EXT_transform_feedback;
    Desktop if INDEPENDENT_BLEND: ARB_draw_buffers_blend EXT_draw_buffers2;
    Core: ARB_texture_buffer_object;
    Compatibility:
        ARB_color_buffer_float ARB_compatibility ARB_depth_texture ARB_fragment_shader ARB_multisample ARB_multitexture
        ARB_occlusion_query ARB_point_parameters ARB_point_sprite ARB_shader_objects ARB_shading_language_100
        ARB_shadow ARB_texture_border_clamp ARB_texture_compression ARB_texture_cube_map ARB_texture_env_add
        ARB_texture_env_combine ARB_texture_env_crossbar ARB_texture_env_dot3 ARB_texture_mirrored_repeat
        ARB_transpose_matrix ARB_vertex_buffer_object ARB_vertex_shader ARB_window_pos EXT_bgra EXT_blend_color
        EXT_blend_func_separate EXT_blend_minmax EXT_blend_subtract EXT_copy_texture EXT_draw_range_elements
        EXT_fog_coord EXT_framebuffer_object EXT_multi_draw_arrays EXT_packed_pixels EXT_pixel_buffer_object
        EXT_point_parameters EXT_rescale_normal EXT_secondary_color EXT_separate_specular_color EXT_shadow_funcs
        EXT_stencil_wrap EXT_subtexture EXT_texture EXT_texture3D EXT_texture_cube_map EXT_texture_edge_clamp
        EXT_texture_env_add EXT_texture_env_combine EXT_texture_lod_bias EXT_texture_rectangle EXT_vertex_array
        NV_blend_square NV_fog_distance NV_texgen_reflection NV_texture_rectangle SGIS_generate_mipmap
        SGIS_texture_border_clamp SGIS_texture_edge_clamp SGIS_texture_lod;
    Desktop: ARB_timer_query EXT_timer_query;
    Es:
        EXT_buffer_storage EXT_color_buffer_float EXT_discard_framebuffer EXT_draw_buffers
        EXT_draw_elements_base_vertex EXT_frag_depth EXT_map_buffer_range EXT_multi_draw_arrays EXT_shader_texture_lod
        EXT_texture_format_BGRA8888 EXT_texture_rg EXT_unpack_subimage OES_compressed_ETC1_RGB8_texture OES_depth24
        OES_depth_texture OES_draw_elements_base_vertex OES_element_index_uint OES_fbo_render_mipmap OES_get_program_binary OES_mapbuffer
        OES_packed_depth_stencil OES_rgb8_rgba8 OES_standard_derivatives OES_surfaceless_context OES_texture_3D
        OES_texture_npot OES_vertex_array_object;
};

pub struct Strings {
    renderer: CString,
    version: CString,
    pub extensions: Vec<CString>,
    joined_extensions: CString,
    pub glsl_extensions: tuff_glsl::Extensions,
}

fn terminated(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Strings {
    pub fn new(device: &Device, api: Api) -> Self {
        let capabilities = device.capabilities();
        let offered =
            EXTENSIONS.iter().filter(|(scope, features, _)| scope.includes(api) && capabilities.has(*features));
        let mut names: Vec<&str> = offered.flat_map(|(.., names)| *names).copied().collect();
        names.sort_unstable();
        let ([major, minor], tuff) = (device.version(api), concat!("Tuff ", env!("CARGO_PKG_VERSION")));
        Self {
            renderer: terminated(&format!("Tuff ({})", capabilities.device_name)),
            version: terminated(&match api {
                Api::Es => format!("OpenGL ES {major}.{minor} {tuff}"),
                Api::Core => format!("{major}.{minor} (Core Profile) {tuff}"),
                Api::Compatibility => format!("{major}.{minor} (Compatibility Profile) {tuff}"),
            }),
            extensions: names.iter().copied().map(terminated).collect(),
            joined_extensions: terminated(&names.join(" ")),
            glsl_extensions: tuff_glsl::Extensions::from_names(names),
        }
    }
}

impl Context {
    pub fn get_string(&mut self, name: u32) -> Result<*const u8> {
        let text = match name {
            gl::VENDOR => c"Tuff",
            gl::RENDERER => &self.strings.renderer,
            gl::VERSION => &self.strings.version,
            gl::SHADING_LANGUAGE_VERSION if self.is_es() => c"OpenGL ES GLSL ES 3.00",
            gl::SHADING_LANGUAGE_VERSION => c"3.30",
            gl::EXTENSIONS if self.api() != Api::Core => &self.strings.joined_extensions,
            _ => return Err(Error::InvalidEnum),
        };
        Ok(text.as_ptr().cast())
    }

    pub fn get_stringi(&mut self, name: u32, index: u32) -> Result<*const u8> {
        require(name == gl::EXTENSIONS, Error::InvalidEnum)?;
        Ok(self.strings.extensions.get(index as usize).ok_or(Error::InvalidValue)?.as_ptr().cast())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/support.md");
    const START: &str = "<!-- Generated by `TUFF_UPDATE_DOCS=1 cargo test -p tuff-gl`. -->\n";
    const END: &str = "<!-- End of the generated part. -->\n";

    fn tables() -> String {
        let mut text = String::from("\n| Context | Version |\n|---|---|\n");
        for api in [Api::Core, Api::Compatibility, Api::Es] {
            let [major, minor] = Device::highest_version(api);
            text += &format!("| {api:?} | {major}.{minor} |\n").replace("| Es ", "| ES ");
        }
        text += "\n| Contexts | The device needs | Extensions |\n|---|---|---|\n";
        for (scope, features, names) in EXTENSIONS {
            let needs: Vec<_> = features.iter_names().map(|(name, _)| name.to_lowercase().replace('_', " ")).collect();
            let names: Vec<_> = names.iter().map(|name| format!("`{}`", &name["GL_".len()..])).collect();
            text += &format!("| {scope:?} | {} | {} |\n", needs.join(", "), names.join(" ")).replace("| Es ", "| ES ");
        }
        text + "\n"
    }

    #[test]
    fn the_support_page_lists_what_is_reported() {
        let page = std::fs::read_to_string(PAGE).unwrap();
        let (before, after) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
        let current = [before, START, &tables(), END, after].concat();
        if std::env::var_os("TUFF_UPDATE_DOCS").is_some() {
            std::fs::write(PAGE, &current).unwrap();
        }
        assert!(std::fs::read_to_string(PAGE).unwrap() == current, "docs/support.md is out of date");
    }
}
