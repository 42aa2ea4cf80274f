//! The table of what `glEnable` switches in the pipeline: in which APIs each switch exists, and what it makes dirty.

use bitflags::bitflags;

use crate::{Api, device::Scope, gl, state::Dirty};

macro_rules! switches {
    ($($name:ident in $scope:ident dirties [$($dirty:ident)*];)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        bitflags! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub struct Enables: u64 { $(const $name = 1 << Bit::$name as u64;)* }
        }

        impl Enables {
            /// What changing these switches makes dirty.
            pub fn dirties(self) -> Dirty {
                const BY_BIT: &[Dirty] = &[$(Dirty::empty()$(.union(Dirty::$dirty))*),*];
                let (mut rest, mut dirty) = (self.bits(), Dirty::empty());
                while let Some(&next) = BY_BIT.get(rest.trailing_zeros() as usize) {
                    (rest, dirty) = (rest & (rest - 1), dirty | next);
                }
                dirty
            }
        }

        /// The flag that `glEnable` sets for `raw`, and what a change of it makes dirty.
        #[inline]
        pub fn switch(api: Api, raw: u32) -> Option<(Enables, Dirty)> {
            match raw {
                $(gl::$name if Scope::$scope.includes(api) => Some((Enables::$name, Dirty::empty()$(.union(Dirty::$dirty))*)),)*
                _ => None,
            }
        }
    };
}

// The clip distances come first, so that they are the low byte.
switches! {
    CLIP_DISTANCE0 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE1 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE2 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE3 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE4 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE5 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE6 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CLIP_DISTANCE7 in All dirties [PROGRAM VARIANT STATE_UNIFORMS];
    CULL_FACE in All dirties [RASTER];
    DEPTH_TEST in All dirties [DEPTH_STENCIL];
    STENCIL_TEST in All dirties [DEPTH_STENCIL];
    SCISSOR_TEST in All dirties [VIEWPORT];
    DITHER in All dirties [];
    POLYGON_OFFSET_FILL in All dirties [RASTER];
    POLYGON_OFFSET_LINE in Desktop dirties [RASTER];
    POLYGON_OFFSET_POINT in Desktop dirties [RASTER];
    PRIMITIVE_RESTART in Desktop dirties [];
    PRIMITIVE_RESTART_FIXED_INDEX in All dirties [];
    RASTERIZER_DISCARD in All dirties [RASTER];
    MULTISAMPLE in Desktop dirties [RASTER VARIANT];
    SAMPLE_ALPHA_TO_COVERAGE in All dirties [RASTER VARIANT];
    SAMPLE_ALPHA_TO_ONE in Desktop dirties [RASTER];
    SAMPLE_COVERAGE in All dirties [RASTER];
    SAMPLE_MASK in All dirties [RASTER];
    SAMPLE_SHADING in All dirties [RASTER VARIANT];
    COLOR_LOGIC_OP in Desktop dirties [BLEND];
    DEPTH_CLAMP in All dirties [RASTER];
    FRAMEBUFFER_SRGB in All dirties [TARGET];
    LINE_SMOOTH in Desktop dirties [RASTER VALUES];
    POLYGON_SMOOTH in Desktop dirties [RASTER];
    PROGRAM_POINT_SIZE in Desktop dirties [VARIANT];
    TEXTURE_CUBE_MAP_SEAMLESS in Desktop dirties [TEXTURES];
    LIGHT0 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT1 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT2 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT3 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT4 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT5 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT6 in Compatibility dirties [PROGRAM VARIANT];
    LIGHT7 in Compatibility dirties [PROGRAM VARIANT];
    LIGHTING in Compatibility dirties [PROGRAM VARIANT];
    COLOR_MATERIAL in Compatibility dirties [PROGRAM STATE_UNIFORMS];
    NORMALIZE in Compatibility dirties [PROGRAM];
    RESCALE_NORMAL in Compatibility dirties [PROGRAM];
    COLOR_SUM in Compatibility dirties [PROGRAM];
    FOG in Compatibility dirties [PROGRAM];
    ALPHA_TEST in Compatibility dirties [VARIANT];
    POINT_SPRITE in Compatibility dirties [VARIANT];
    POINT_SMOOTH in Compatibility dirties [VARIANT];
    LINE_STIPPLE in Compatibility dirties [RASTER];
    POLYGON_STIPPLE in Compatibility dirties [PROGRAM];
    VERTEX_PROGRAM_TWO_SIDE in Compatibility dirties [VARIANT];
    VERTEX_PROGRAM_ARB in Compatibility dirties [PROGRAM VARIANT];
    FRAGMENT_PROGRAM_ARB in Compatibility dirties [PROGRAM VARIANT];
    STENCIL_TEST_TWO_SIDE_EXT in Compatibility dirties [DEPTH_STENCIL VALUES];
    AUTO_NORMAL in Compatibility dirties [];
    INDEX_LOGIC_OP in Compatibility dirties [];
}

impl Enables {
    pub const CLIP_DISTANCES: Self = Self::from_bits_retain(0xff);
    pub const LIGHTS: Self = Self::from_bits_retain(0xff * Self::LIGHT0.bits());

    pub fn has_light(self, light: usize) -> bool {
        self.bits() & Self::LIGHT0.bits() << light != 0
    }

    pub fn initial(api: Api) -> Self {
        let always_on_in_es = Self::FRAMEBUFFER_SRGB | Self::PROGRAM_POINT_SIZE | Self::TEXTURE_CUBE_MAP_SEAMLESS;
        Self::DITHER | Self::MULTISAMPLE | if api == Api::Es { always_on_in_es } else { Self::empty() }
    }

    pub fn clip_distances(self) -> u8 {
        self.bits() as u8
    }
}
