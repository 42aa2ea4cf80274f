//! The language extensions that the compiler implements, and sets of them.

macro_rules! extensions {
    ($($variant:ident $name:literal $language:ident,)*) => {
        /// An extension that `#extension` can name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Extension { $($variant,)* }

        impl Extension {
            pub const ALL: &[Extension] = &[$(Extension::$variant,)*];

            /// The name with its `GL_` prefix.
            pub fn name(self) -> &'static str {
                match self { $(Extension::$variant => $name,)* }
            }

            /// Whether the extension belongs to GLSL ES (`es`) or to desktop GLSL.
            pub fn applies_to(self, es: bool) -> bool {
                match self { $(Extension::$variant => Language::$language.includes(es),)* }
            }
        }
    };
}

enum Language {
    Desktop,
    Es,
    Both,
}

impl Language {
    fn includes(self, es: bool) -> bool {
        match self {
            Language::Desktop => !es,
            Language::Es => es,
            Language::Both => true,
        }
    }
}

extensions! {
    ArbArraysOfArrays "GL_ARB_arrays_of_arrays" Desktop,
    ArbCompatibility "GL_ARB_compatibility" Desktop,
    ArbComputeShader "GL_ARB_compute_shader" Desktop,
    ArbConservativeDepth "GL_ARB_conservative_depth" Desktop,
    ArbDerivativeControl "GL_ARB_derivative_control" Desktop,
    ArbDrawBuffers "GL_ARB_draw_buffers" Desktop,
    ArbDrawInstanced "GL_ARB_draw_instanced" Desktop,
    ArbEs2Compatibility "GL_ARB_ES2_compatibility" Desktop,
    ArbEs3Compatibility "GL_ARB_ES3_compatibility" Desktop,
    ArbEs31Compatibility "GL_ARB_ES3_1_compatibility" Desktop,
    ArbExplicitAttribLocation "GL_ARB_explicit_attrib_location" Desktop,
    ArbExplicitUniformLocation "GL_ARB_explicit_uniform_location" Desktop,
    ArbFragmentCoordConventions "GL_ARB_fragment_coord_conventions" Desktop,
    ArbGpuShader5 "GL_ARB_gpu_shader5" Desktop,
    ArbSampleShading "GL_ARB_sample_shading" Desktop,
    ArbSeparateShaderObjects "GL_ARB_separate_shader_objects" Desktop,
    ArbShaderAtomicCounters "GL_ARB_shader_atomic_counters" Desktop,
    ArbShaderBitEncoding "GL_ARB_shader_bit_encoding" Desktop,
    ArbShaderImageLoadStore "GL_ARB_shader_image_load_store" Desktop,
    ArbShaderImageSize "GL_ARB_shader_image_size" Desktop,
    ArbShaderStorageBufferObject "GL_ARB_shader_storage_buffer_object" Desktop,
    ArbShaderTextureImageSamples "GL_ARB_shader_texture_image_samples" Desktop,
    ArbShaderTextureLod "GL_ARB_shader_texture_lod" Desktop,
    ArbShadingLanguage420pack "GL_ARB_shading_language_420pack" Desktop,
    ArbShadingLanguagePacking "GL_ARB_shading_language_packing" Desktop,
    ArbTextureCubeMapArray "GL_ARB_texture_cube_map_array" Desktop,
    ArbTextureGather "GL_ARB_texture_gather" Desktop,
    ArbTextureMultisample "GL_ARB_texture_multisample" Desktop,
    ArbTextureQueryLevels "GL_ARB_texture_query_levels" Desktop,
    ArbTextureQueryLod "GL_ARB_texture_query_lod" Desktop,
    ArbTextureRectangle "GL_ARB_texture_rectangle" Desktop,
    ArbUniformBufferObject "GL_ARB_uniform_buffer_object" Desktop,
    ExtBlendFuncExtended "GL_EXT_blend_func_extended" Es,
    ExtDrawBuffers "GL_EXT_draw_buffers" Es,
    ExtFragDepth "GL_EXT_frag_depth" Es,
    ExtGpuShader4 "GL_EXT_gpu_shader4" Desktop,
    ExtShaderIntegerMix "GL_EXT_shader_integer_mix" Both,
    ExtShaderTextureLod "GL_EXT_shader_texture_lod" Es,
    ExtShadowSamplers "GL_EXT_shadow_samplers" Es,
    ExtTextureArray "GL_EXT_texture_array" Desktop,
    OesShaderImageAtomic "GL_OES_shader_image_atomic" Es,
    OesStandardDerivatives "GL_OES_standard_derivatives" Es,
    OesTexture3d "GL_OES_texture_3D" Es,
}

impl Extension {
    pub fn from_name(name: &str) -> Option<Extension> {
        Extension::ALL.iter().copied().find(|extension| extension.name() == name)
    }
}

/// A set of extensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extensions(u128);

impl Extensions {
    pub const NONE: Extensions = Extensions(0);

    pub fn all() -> Extensions {
        Extension::ALL.iter().copied().collect()
    }

    /// The language extensions among a context's extension names. Other names are ignored.
    pub fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Extensions {
        names.into_iter().filter_map(Extension::from_name).collect()
    }

    pub const fn with(self, extension: Extension) -> Extensions {
        Extensions(self.0 | 1 << extension as u32)
    }

    pub const fn without(self, extension: Extension) -> Extensions {
        Extensions(self.0 & !(1 << extension as u32))
    }

    pub const fn contains(self, extension: Extension) -> bool {
        self.0 & 1 << extension as u32 != 0
    }

    pub const fn intersects(self, other: Extensions) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Extension> {
        Extension::ALL.iter().copied().filter(move |&extension| self.contains(extension))
    }
}

impl FromIterator<Extension> for Extensions {
    fn from_iter<I: IntoIterator<Item = Extension>>(extensions: I) -> Extensions {
        extensions.into_iter().fold(Extensions::NONE, Extensions::with)
    }
}
