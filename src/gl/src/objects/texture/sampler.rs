//! Sampler state (OpenGL 4.6, sections 8.2 and 8.10), which both textures and sampler objects hold.
//!
//! It is a plain value. A sampler object keeps it behind a lock, from which a draw copies it.

use tuff_pixel::Format;
use tuff_wire::{Compare, Features, Filter, Wrap};

use crate::{
    Api, Device, Result,
    edge::GlEnum,
    edge::{Argument, Value},
    error::require,
    gl,
    lock::{Mutex, rank},
};

gl_enum! { for Filter { Nearest = NEAREST, Linear = LINEAR } }

gl_enum! {
    Minify {
        Nearest = NEAREST,
        Linear = LINEAR,
        NearestMipmapNearest = NEAREST_MIPMAP_NEAREST,
        LinearMipmapNearest = LINEAR_MIPMAP_NEAREST,
        NearestMipmapLinear = NEAREST_MIPMAP_LINEAR,
        LinearMipmapLinear = LINEAR_MIPMAP_LINEAR,
    }
}

impl Minify {
    /// The filter within a level, and the filter between levels if mipmaps are used.
    pub fn filters(self) -> (Filter, Option<Filter>) {
        use Filter::*;
        match self {
            Self::Nearest => (Nearest, None),
            Self::Linear => (Linear, None),
            Self::NearestMipmapNearest => (Nearest, Some(Nearest)),
            Self::LinearMipmapNearest => (Linear, Some(Nearest)),
            Self::NearestMipmapLinear => (Nearest, Some(Linear)),
            Self::LinearMipmapLinear => (Linear, Some(Linear)),
        }
    }
}

gl_enum! {
    WrapMode {
        Repeat = REPEAT,
        MirroredRepeat = MIRRORED_REPEAT,
        ClampToEdge = CLAMP_TO_EDGE,
        ClampToBorder = CLAMP_TO_BORDER,
        MirrorClampToEdge = MIRROR_CLAMP_TO_EDGE,
        Clamp = CLAMP,
    }
}

impl WrapMode {
    /// The Vulkan address mode. `blends` says whether a lookup may read more than one texel of a level.
    pub fn wrap(self, blends: bool) -> Wrap {
        match self {
            Self::Repeat => Wrap::Repeat,
            Self::MirroredRepeat => Wrap::MirroredRepeat,
            // For `GL_CLAMP` the shader clamps the coordinate, so that at most half of the border colour is blended in.
            Self::Clamp if blends => Wrap::ClampToBorder,
            Self::ClampToEdge | Self::Clamp => Wrap::ClampToEdge,
            Self::ClampToBorder => Wrap::ClampToBorder,
            Self::MirrorClampToEdge => Wrap::MirrorClampToEdge,
        }
    }
}

gl_enum! { SrgbDecode { Decode = DECODE_EXT, Skip = SKIP_DECODE_EXT } }

impl SrgbDecode {
    /// The format in which an image of the format `stored` is sampled.
    pub fn view_format(self, stored: Format) -> Format {
        if self == Self::Skip { stored.linear() } else { stored }
    }
}

gl_enum! { CompareMode { None = NONE, Reference = COMPARE_REF_TO_TEXTURE } }

#[derive(Clone, Copy, PartialEq)]
pub struct SamplerState {
    pub magnify: Filter,
    pub minify: Minify,
    pub wrap: [WrapMode; 3],
    pub compare_mode: CompareMode,
    pub compare: Compare,
    pub srgb: SrgbDecode,
    pub min_lod: f32,
    pub max_lod: f32,
    pub lod_bias: f32,
    pub anisotropy: f32,
    /// The bits of four floats or four integers, whichever the application gave.
    pub border: [u32; 4],
}

/// The type in which a query wants the border colour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BorderAs {
    Color,
    Ints,
    Uints,
}

fn wrap_axis(name: u32) -> Option<usize> {
    [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R].iter().position(|&wrap| wrap == name)
}

impl SamplerState {
    pub const INITIAL: Self = Self {
        magnify: Filter::Linear,
        minify: Minify::NearestMipmapLinear,
        wrap: [WrapMode::Repeat; 3],
        compare_mode: CompareMode::None,
        compare: Compare::LessOrEqual,
        srgb: SrgbDecode::Decode,
        min_lod: -1000.0,
        max_lod: 1000.0,
        lod_bias: 0.0,
        anisotropy: 1.0,
        border: [0; 4],
    };
    pub const RECTANGLE: Self = Self { minify: Minify::Linear, wrap: [WrapMode::ClampToEdge; 3], ..Self::INITIAL };

    pub const MULTISAMPLE: Self = Self { magnify: Filter::Nearest, minify: Minify::Nearest, ..Self::RECTANGLE };

    pub fn blends_texels(&self) -> bool {
        self.magnify == Filter::Linear || self.minify.filters().0 == Filter::Linear
    }

    /// Returns this state with the parameter `name` set to `value`.
    pub fn with(mut self, device: &Device, api: Api, name: u32, value: Argument) -> Result<Self> {
        match name {
            gl::TEXTURE_MAG_FILTER => self.magnify = value.parse()?,
            gl::TEXTURE_MIN_FILTER => self.minify = value.parse()?,
            gl::TEXTURE_COMPARE_MODE => self.compare_mode = value.parse()?,
            gl::TEXTURE_COMPARE_FUNC => self.compare = value.parse()?,
            gl::TEXTURE_SRGB_DECODE_EXT => self.srgb = value.parse()?,
            gl::TEXTURE_MIN_LOD => self.min_lod = value.float()?,
            gl::TEXTURE_MAX_LOD => self.max_lod = value.float()?,
            gl::TEXTURE_LOD_BIAS if api != Api::Es => self.lod_bias = value.float()?,
            gl::TEXTURE_BORDER_COLOR => self.border = value.color_bits()?,
            gl::TEXTURE_MAX_ANISOTROPY => {
                self.anisotropy = value.float()?;
                require(self.anisotropy >= 1.0, error!(InvalidValue, "the anisotropy is below 1"))?;
            }
            _ => {
                let (axis, mode) = (
                    wrap_axis(name).ok_or(error!(InvalidEnum, "{enum} is not a parameter that can be set", name))?,
                    value.parse()?,
                );
                let exists = match mode {
                    WrapMode::Clamp => api == Api::Compatibility,
                    WrapMode::MirrorClampToEdge => device.capabilities().has(Features::MIRROR_CLAMP),
                    _ => true,
                };
                require(exists, error!(InvalidEnum, "this context has no wrap mode {enum}", mode.raw()))?;
                self.wrap[axis] = mode;
            }
        }
        Ok(self)
    }

    pub fn get(&self, name: u32, border_as: BorderAs) -> Result<Value> {
        Ok(match (name, border_as) {
            (gl::TEXTURE_MAG_FILTER, _) => self.magnify.into(),
            (gl::TEXTURE_MIN_FILTER, _) => self.minify.into(),
            (gl::TEXTURE_COMPARE_MODE, _) => self.compare_mode.into(),
            (gl::TEXTURE_COMPARE_FUNC, _) => self.compare.into(),
            (gl::TEXTURE_SRGB_DECODE_EXT, _) => self.srgb.into(),
            (gl::TEXTURE_MIN_LOD, _) => self.min_lod.into(),
            (gl::TEXTURE_MAX_LOD, _) => self.max_lod.into(),
            (gl::TEXTURE_LOD_BIAS, _) => self.lod_bias.into(),
            (gl::TEXTURE_MAX_ANISOTROPY, _) => self.anisotropy.into(),
            (gl::TEXTURE_BORDER_COLOR, BorderAs::Color) => Value::units(self.border.map(f32::from_bits)),
            (gl::TEXTURE_BORDER_COLOR, BorderAs::Ints) => self.border.map(u32::cast_signed).into(),
            (gl::TEXTURE_BORDER_COLOR, BorderAs::Uints) => self.border.into(),
            _ => self.wrap[wrap_axis(name).ok_or(error!(InvalidEnum, "there is no parameter {enum}", name))?].into(),
        })
    }
}

pub type SamplerObject = Mutex<SamplerState, rank::Sampler>;
