//! The extensions around OpenGL 3.3 and ES 3.0.

extensions! {
    All: EXT_texture_compression_s3tc KHR_debug KHR_parallel_shader_compile;
    All if ANISOTROPY: EXT_texture_filter_anisotropic;
    Desktop:
        ARB_ES2_compatibility ARB_ES3_compatibility ARB_blend_func_extended ARB_buffer_storage ARB_clip_control
        ARB_copy_buffer ARB_copy_image ARB_debug_output ARB_depth_buffer_float ARB_depth_clamp ARB_direct_state_access
        ARB_draw_buffers ARB_draw_elements_base_vertex ARB_draw_instanced ARB_explicit_attrib_location
        ARB_fragment_coord_conventions ARB_framebuffer_object ARB_framebuffer_sRGB ARB_get_program_binary
        ARB_half_float_pixel ARB_half_float_vertex ARB_instanced_arrays ARB_internalformat_query
        ARB_map_buffer_alignment ARB_map_buffer_range ARB_occlusion_query2 ARB_parallel_shader_compile
        ARB_pixel_buffer_object ARB_provoking_vertex ARB_sampler_objects ARB_seamless_cube_map ARB_shader_bit_encoding
        ARB_shader_texture_lod ARB_stencil_texturing ARB_sync ARB_texture_buffer_range ARB_texture_compression_rgtc
        ARB_texture_buffer_object ARB_texture_float ARB_texture_multisample ARB_texture_non_power_of_two
        ARB_texture_rectangle ARB_texture_rg
        ARB_texture_rgb10_a2ui ARB_texture_storage ARB_texture_storage_multisample ARB_texture_swizzle
        ARB_uniform_buffer_object ARB_vertex_array_bgra ARB_vertex_array_object ARB_vertex_attrib_binding
        ARB_vertex_type_2_10_10_10_rev EXT_abgr EXT_blend_equation_separate EXT_draw_instanced EXT_framebuffer_blit
        EXT_framebuffer_multisample EXT_framebuffer_sRGB EXT_packed_depth_stencil EXT_packed_float EXT_provoking_vertex
        EXT_texture_array EXT_texture_compression_rgtc EXT_texture_integer EXT_texture_sRGB EXT_texture_shared_exponent
        EXT_texture_snorm EXT_texture_swizzle EXT_transform_feedback EXT_vertex_array_bgra NV_conditional_render;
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
    Compatibility:
        ARB_fragment_program ARB_fragment_program_shadow ARB_vertex_program EXT_compiled_vertex_array
        EXT_direct_state_access EXT_gpu_program_parameters EXT_gpu_shader4 EXT_stencil_two_side NV_primitive_restart;
    // Older names, which games of that time test for.
    Compatibility:
        ATI_draw_buffers ATI_separate_stencil ATI_texture_float EXT_texture_object IBM_texture_mirrored_repeat
        NV_depth_clamp NV_packed_depth_stencil;
    Desktop: ARB_timer_query EXT_timer_query;
    Es, where (|it| it.policy == tuff_glsl::Policy::Lenient): APPLE_texture_format_BGRA8888;
    Es:
        EXT_buffer_storage EXT_color_buffer_float EXT_discard_framebuffer EXT_draw_buffers
        EXT_draw_elements_base_vertex EXT_frag_depth EXT_map_buffer_range EXT_multi_draw_arrays EXT_shader_texture_lod
        EXT_texture_format_BGRA8888 EXT_texture_rg EXT_unpack_subimage OES_compressed_ETC1_RGB8_texture OES_depth24
        OES_depth_texture OES_draw_elements_base_vertex OES_element_index_uint OES_fbo_render_mipmap OES_get_program_binary OES_mapbuffer
        OES_packed_depth_stencil OES_rgb8_rgba8 OES_standard_derivatives OES_surfaceless_context OES_texture_3D
        OES_texture_float_linear OES_texture_npot OES_vertex_array_object;
}
