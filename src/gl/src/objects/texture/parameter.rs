//! Setting and querying the parameters of textures and of their levels (OpenGL 4.6, sections 8.10 and 8.11).
//!
//! These run under the texture's lock.

use tuff_glsl::ShadowMode;
use tuff_pixel::{Aspect, Channel};

use super::{
    ImageTarget, LevelShape, Part, Texture, TextureState, TextureTarget, TextureUnits,
    sampler::{BorderAs, WrapMode},
};
use crate::{
    Api, Device, Result,
    edge::{Argument, GlEnum, Value},
    error::require,
    format::Base,
    gl,
    objects::names::{SharedNames, name_of},
};

gl_enum! { for Channel { R = RED, G = GREEN, B = BLUE, A = ALPHA, Zero = ZERO, One = ONE } }
gl_enum! { for ShadowMode { Red = RED, Luminance = LUMINANCE, Intensity = INTENSITY, Alpha = ALPHA } }

const SWIZZLES: std::ops::RangeInclusive<u32> = gl::TEXTURE_SWIZZLE_R..=gl::TEXTURE_SWIZZLE_A;

impl TextureState {
    /// Sets a parameter, and returns whether it changed. Games set the same values hundreds of times a frame, and that
    /// must not dirty anything.
    pub fn set(&mut self, device: &Device, api: Api, name: u32, value: Argument) -> Result<bool> {
        fn store<T: PartialEq>(field: &mut T, value: T) -> Result<bool> {
            Ok(std::mem::replace(field, value) != *field)
        }
        let compatibility = api == Api::Compatibility;
        match name {
            gl::TEXTURE_BASE_LEVEL | gl::TEXTURE_MAX_LEVEL => {
                let (level, base) = (value.unsigned()?, name == gl::TEXTURE_BASE_LEVEL);
                require(
                    level == 0 || !base || self.target.has_mipmaps(),
                    error!(InvalidOperation, "a texture of {enum} has only level 0", self.target.raw()),
                )?;
                // Desktop drivers clamp an immutable texture's level range when it is set. ES keeps the value, and
                // clamps it when it is used.
                let level = match self.immutable_levels.filter(|_| api != Api::Es) {
                    Some(levels) => level.max(if base { 0 } else { self.base_level }).min(levels - 1),
                    None => level,
                };
                let changed = store(if base { &mut self.base_level } else { &mut self.max_level }, level)?;
                self.chain.take_if(|_| changed);
                Ok(changed)
            }
            _ if SWIZZLES.contains(&name) => {
                store(&mut self.swizzle.0[(name - SWIZZLES.start()) as usize], value.parse()?)
            }
            gl::TEXTURE_SWIZZLE_RGBA if api != Api::Es => {
                let [r, g, b, a] = value.floats()?.map(|raw| Channel::parse(raw as i64 as u32));
                store(&mut self.swizzle.0, [r?, g?, b?, a?])
            }
            gl::DEPTH_STENCIL_TEXTURE_MODE => match value.int()? as u32 {
                mode @ (gl::DEPTH_COMPONENT | gl::STENCIL_INDEX) => {
                    store(&mut self.samples_stencil, mode == gl::STENCIL_INDEX)
                }
                _ => Err(error!(InvalidEnum, "the mode must be GL_DEPTH_COMPONENT or GL_STENCIL_INDEX")),
            },
            gl::DEPTH_TEXTURE_MODE if compatibility => store(&mut self.depth_mode, Some(value.parse()?)),
            gl::TEXTURE_TILING_EXT => match value.int()? as u32 {
                _ if self.immutable_levels.is_some() => {
                    Err(error!(InvalidOperation, "the texture's storage is immutable"))
                }
                tiling @ (gl::OPTIMAL_TILING_EXT | gl::LINEAR_TILING_EXT) => {
                    store(&mut self.has_linear_tiling, tiling == gl::LINEAR_TILING_EXT)
                }
                other => Err(error!(InvalidEnum, "{enum} is not a tiling", other)),
            },
            gl::GENERATE_MIPMAP if compatibility => store(&mut self.generates_mipmaps, value.int()? != 0),
            gl::TEXTURE_PRIORITY if compatibility => store(&mut self.priority, value.float()?.clamp(0.0, 1.0)),
            _ => {
                require(
                    self.target.has_pixels(),
                    error!(InvalidEnum, "a texture of {enum} has no sampler state", self.target.raw()),
                )?;
                let sampler = self.sampler.with(device, api, name, value)?;
                let clamps =
                    |wrap: &WrapMode| matches!(wrap, WrapMode::Clamp | WrapMode::ClampToEdge | WrapMode::ClampToBorder);
                let suits_rectangles = || sampler.minify.filters().1.is_none() && sampler.wrap.iter().all(clamps);
                require(
                    self.target != TextureTarget::Rectangle || suits_rectangles(),
                    error!(InvalidEnum, "a rectangle texture has no mipmaps, and does not repeat"),
                )?;
                store(&mut self.sampler, sampler)
            }
        }
    }

    pub fn get(&self, api: Api, name: u32, border_as: BorderAs) -> Result<Value> {
        let compatibility = api == Api::Compatibility;
        Ok(match name {
            gl::TEXTURE_BASE_LEVEL => self.base_level.into(),
            gl::TEXTURE_MAX_LEVEL => self.max_level.into(),
            _ if SWIZZLES.contains(&name) => self.swizzle.0[(name - SWIZZLES.start()) as usize].into(),
            gl::TEXTURE_SWIZZLE_RGBA => self.swizzle.0.into(),
            gl::TEXTURE_IMMUTABLE_FORMAT => self.immutable_levels.is_some().into(),
            gl::TEXTURE_IMMUTABLE_LEVELS => {
                self.view_range.storage_levels.or(self.immutable_levels).unwrap_or(0).into()
            }
            gl::TEXTURE_VIEW_MIN_LEVEL => self.view_range.first_level.into(),
            gl::TEXTURE_VIEW_NUM_LEVELS => self.immutable_levels.unwrap_or(0).into(),
            gl::TEXTURE_VIEW_MIN_LAYER => self.view_range.first_layer.into(),
            gl::TEXTURE_VIEW_NUM_LAYERS => self.immutable_levels.map_or(0, |_| self.layers()).into(),
            gl::IMAGE_FORMAT_COMPATIBILITY_TYPE => gl::IMAGE_FORMAT_COMPATIBILITY_BY_SIZE.into(),
            gl::TEXTURE_TILING_EXT => self.tiling().into(),
            gl::TEXTURE_TARGET => self.target.into(),
            gl::DEPTH_STENCIL_TEXTURE_MODE if self.samples_stencil => gl::STENCIL_INDEX.into(),
            gl::DEPTH_STENCIL_TEXTURE_MODE => gl::DEPTH_COMPONENT.into(),
            gl::DEPTH_TEXTURE_MODE if compatibility => self.depth_mode.unwrap_or(ShadowMode::Luminance).into(),
            gl::GENERATE_MIPMAP if compatibility => self.generates_mipmaps.into(),
            gl::TEXTURE_PRIORITY if compatibility => Value::units([self.priority]),
            gl::TEXTURE_RESIDENT if compatibility => true.into(),
            _ => self.sampler.get(name, border_as)?,
        })
    }

    fn level_parameter(&self, device: &Device, level: u32, face: usize, name: u32) -> Result<Value> {
        let (binding, shape) = match &self.buffer {
            Some((binding, format)) => {
                let size = binding.size.unwrap_or(binding.buffer.as_ref().map_or(0, |buffer| buffer.size() as usize));
                let shape = LevelShape::new(device, format, [0; 3], 0);
                let bytes = format.buffer_texels().map_or(shape.stored, |(texels, _)| texels).info().block_bytes;
                let texels = (size / usize::from(bytes)).min(device.capabilities().limits.texel_buffer_texels as usize);
                let values = [name_of(&binding.buffer) as usize, binding.offset, size];
                (values, Some(LevelShape { size: [texels as u32, 1, 1], ..shape }))
            }
            None => ([0; 3], self.shape(level, face)),
        };
        match name {
            gl::TEXTURE_BUFFER_DATA_STORE_BINDING => Ok(binding[0].into()),
            gl::TEXTURE_BUFFER_OFFSET => Ok(binding[1].into()),
            gl::TEXTURE_BUFFER_SIZE => Ok(binding[2].into()),
            gl::TEXTURE_INTERNAL_FORMAT if shape.is_none() && self.target == TextureTarget::Buffer => Ok(gl::R8.into()),
            _ => shape_parameter(self.target, shape, name),
        }
    }
}

pub fn shape_parameter(target: TextureTarget, shape: Option<LevelShape>, name: u32) -> Result<Value> {
    let bits = |name| match shape {
        Some(shape) => shape.format.bits(shape.stored, name),
        None => super::InternalFormat::all()[0].bits(tuff_pixel::Format::R8Unorm, name).map(|_| 0),
    };
    let kind =
        |size| shape.filter(|_| bits(size) > Some(0)).map_or(gl::NONE, |shape| shape.format.numeric().raw()).into();
    let size = shape.map_or([0; 3], |shape| target.swap_layers(shape.size));
    let compressed = shape.filter(|shape| shape.format.is_compressed());
    Ok(match name {
        gl::TEXTURE_WIDTH => size[0].into(),
        gl::TEXTURE_HEIGHT => size[1].into(),
        gl::TEXTURE_DEPTH => size[2].into(),
        gl::TEXTURE_BORDER => u32::from(shape.is_some_and(|shape| shape.has_border)).into(),
        gl::TEXTURE_INTERNAL_FORMAT => shape.map_or(gl::RGBA, reported_format).into(),
        gl::TEXTURE_SAMPLES => shape.map_or(0, |shape| shape.samples).into(),
        gl::TEXTURE_FIXED_SAMPLE_LOCATIONS => shape.is_none_or(|shape| shape.fixed_sample_locations).into(),
        gl::TEXTURE_COMPRESSED => compressed.is_some().into(),
        gl::TEXTURE_COMPRESSED_IMAGE_SIZE => {
            let shape = compressed.ok_or(error!(InvalidOperation, "the level is not compressed"))?;
            shape.format.nominal().box_bytes(Aspect::Color, shape.size).into()
        }
        gl::TEXTURE_RED_TYPE => kind(gl::TEXTURE_RED_SIZE),
        gl::TEXTURE_GREEN_TYPE => kind(gl::TEXTURE_GREEN_SIZE),
        gl::TEXTURE_BLUE_TYPE => kind(gl::TEXTURE_BLUE_SIZE),
        gl::TEXTURE_ALPHA_TYPE => kind(gl::TEXTURE_ALPHA_SIZE),
        gl::TEXTURE_LUMINANCE_TYPE => kind(gl::TEXTURE_LUMINANCE_SIZE),
        gl::TEXTURE_INTENSITY_TYPE => kind(gl::TEXTURE_INTENSITY_SIZE),
        gl::TEXTURE_DEPTH_TYPE => kind(gl::TEXTURE_DEPTH_SIZE),
        _ => bits(name).ok_or(error!(InvalidEnum, "{enum} is not a parameter of a level", name))?.into(),
    })
}

/// Whether `raw` is a generic compressed format, which leaves the choice of compression to the driver.
pub fn is_generic_compressed(raw: u32) -> bool {
    use gl::*;
    matches!(raw, COMPRESSED_ALPHA..=COMPRESSED_RGBA | COMPRESSED_RED | COMPRESSED_RG | COMPRESSED_SRGB..=COMPRESSED_SLUMINANCE_ALPHA)
}

/// The value of `GL_TEXTURE_INTERNAL_FORMAT`. Tuff stores a generic compressed format uncompressed, and GL then reports
/// its base format (OpenGL 4.6, section 8.5).
fn reported_format(shape: LevelShape) -> u32 {
    use gl::*;
    match shape.format.base {
        _ if !is_generic_compressed(shape.format.raw) => shape.format.raw,
        Base::Red => RED,
        Base::Rg => RG,
        Base::Rgb => RGB,
        Base::Alpha => ALPHA,
        Base::Luminance => LUMINANCE,
        Base::LuminanceAlpha => LUMINANCE_ALPHA,
        Base::Intensity => INTENSITY,
        _ => RGBA,
    }
}

impl TextureUnits {
    pub fn bound_level_parameter(
        &self,
        api: Api,
        device: &Device,
        target: ImageTarget,
        level: u32,
        name: u32,
    ) -> Result<Value> {
        require(
            name != gl::TEXTURE_BORDER || api == Api::Compatibility,
            error!(InvalidEnum, "only the compatibility profile has borders"),
        )?;
        let (texture, face) = (self.active_binding(api, target.texture)?, target.face()?);
        target.texture.check_level(level, &device.capabilities().limits)?;
        match target.part {
            Part::Proxy => match self.proxies.get(&(target.texture, level)) {
                None if name == gl::TEXTURE_INTERNAL_FORMAT => Ok(0.into()),
                shape => shape_parameter(target.texture, shape.copied(), name),
            },
            _ => texture.lock().level_parameter(device, level, face, name),
        }
    }
}

pub fn named_level_parameter(
    textures: &mut SharedNames<Texture>,
    device: &Device,
    texture: u32,
    level: u32,
    name: u32,
) -> Result<Value> {
    let texture = textures.existing(texture)?;
    texture.target.check_level(level, &device.capabilities().limits)?;
    texture.lock().level_parameter(device, level, 0, name)
}
