//! Image units (OpenGL 4.6, section 8.26): texture levels that shaders load from and store to, as Vulkan storage
//! images.
//!
//! The units belong to one context.

use tuff_glsl::{ImageAccess, ImageFormat, Scalar, TextureType};
use tuff_pixel::Format;
use tuff_wire::{Features, ImageUsage, Sampler, View};

use super::{
    InternalFormat, LevelShape, Sampled, Texture, TextureTarget, TextureUnits,
    storable::{choose_access, format_of, qualifier_of, widened},
};
use crate::{
    Api, Result,
    edge::Value,
    gl,
    objects::names::{Shared, name_of},
    stream::Recorder,
};

#[derive(Clone)]
pub struct ImageUnit {
    pub texture: Option<Shared<Texture>>,
    pub level: u32,
    pub is_layered: bool,
    pub layer: u32,
    pub access: u32,
    /// The format is `None` until the application gives one, since the default depends on the API.
    pub format: Option<&'static InternalFormat>,
}

impl Default for ImageUnit {
    fn default() -> Self {
        Self { texture: None, level: 0, is_layered: false, layer: 0, access: gl::READ_ONLY, format: None }
    }
}

/// The target as which a shader sees a single layer of a layered texture.
fn layer_target(target: TextureTarget) -> TextureTarget {
    match target {
        TextureTarget::D1Array => TextureTarget::D1,
        TextureTarget::MultisampleArray => TextureTarget::Multisample,
        _ => TextureTarget::D2,
    }
}

/// What an image unit gives a shader.
pub struct BoundImage {
    /// Its sampler is unused.
    pub view: Sampled,
    pub access: ImageAccess,
    /// The one slice that the unit names, if the view is of a whole 3D level.
    pub slice: Option<u32>,
}

impl ImageUnit {
    /// What an image uniform of type `wanted` accesses, or `None` if the unit holds nothing that it can.
    pub fn resolve(
        &self,
        recorder: &mut Recorder,
        wanted: TextureType,
        is_written: bool,
    ) -> Result<Option<BoundImage>> {
        let (Some(texture), Some(format)) = (&self.texture, self.format.map(InternalFormat::nominal)) else {
            return Ok(None);
        };
        // A word has the same bits whatever its type. The compiler relies on that: it declares an `r32f` image as
        // `r32ui` if the shader may exchange its texels atomically.
        let format = match (format, wanted.scalar) {
            (Format::R32Float | Format::R32Sint, Scalar::Uint) => Format::R32Uint,
            (Format::R32Float | Format::R32Uint, Scalar::Int) => Format::R32Sint,
            _ => format,
        };
        let layer = (texture.target.is_layered() && !self.is_layered).then_some(self.layer);
        // GL leaves one layer that a shader declares as an array undefined. Desktop drivers give an array of that
        // layer.
        let target = TextureTarget::of_sampler(wanted);
        let is_array = !matches!(target, TextureTarget::D3 | TextureTarget::Cube | TextureTarget::CubeArray);
        let suits = match layer {
            Some(_) => target == layer_target(texture.target) || target == texture.target && is_array,
            None => target == texture.target,
        };
        match qualifier_of(format).filter(|_| suits) {
            None => Ok(None),
            Some(unit) if target == TextureTarget::Buffer => self.texels(recorder, texture, unit),
            Some(unit) => self.view(recorder, texture, unit, (target, layer), is_written),
        }
    }

    fn texels(&self, recorder: &mut Recorder, texture: &Texture, unit: ImageFormat) -> Result<Option<BoundImage>> {
        let format = format_of(unit);
        let access = choose_access(recorder.capabilities(), TextureTarget::Buffer, unit, format, format)
            .ok_or_else(|| recorder.device().refuse("A buffer texture as an image of this format, on this device,"))?;
        let state = texture.lock();
        let bound = state
            .buffer
            .as_ref()
            .and_then(|(binding, _)| binding.buffer.as_ref().zip(binding.use_in(&recorder.stream)));
        Ok(bound.map(|(buffer, range)| {
            if self.access != gl::READ_ONLY {
                buffer.written_at(&recorder.stream, range.offset..range.offset + range.size);
            }
            BoundImage { view: Sampled::Buffer(range, format_of(access.view())), access, slice: None }
        }))
    }

    fn view(
        &self,
        recorder: &mut Recorder,
        texture: &Texture,
        unit: ImageFormat,
        (target, layer): (TextureTarget, Option<u32>),
        is_written: bool,
    ) -> Result<Option<BoundImage>> {
        let mut state = texture.lock();
        let chain = state.chain();
        let levels = chain.first..=if chain.mipmap_complete { chain.last } else { chain.first };
        let same_size = |own: Format| own.info().block_bytes == format_of(unit).info().block_bytes;
        // Any access to a level that has a border is invalid (OpenGL 4.6 compatibility, section 8.26).
        let is_valid = |top: &LevelShape| levels.contains(&self.level) && same_size(top.exact()) && !top.has_border;
        let Some(top) = chain.top.filter(is_valid) else {
            return Ok(None);
        };
        let choose = |recorder: &Recorder, stored| {
            choose_access(recorder.capabilities(), texture.target, unit, top.exact(), stored)
        };
        let (mut stored, mut access) = (top.stored, choose(recorder, top.stored));
        if let (None, Some(wider), 0) = (access, widened(stored), top.samples)
            && state.widen(recorder)?
        {
            (stored, access) = (wider, choose(recorder, wider));
        }
        // An atomic operation needs the texel to be one word in memory.
        let may_be_atomic = is_written && matches!(format_of(unit), Format::R32Uint | Format::R32Sint);
        let Some(access) = access.filter(|it| !may_be_atomic || it.packed.is_none()) else {
            return match top.format.image_class() {
                Some(_) => Err(recorder.device().refuse("This texture as an image of this format, on this device,")),
                None => Ok(None),
            };
        };
        let format = format_of(access.view());
        state.require_usage(if stored == format {
            ImageUsage::STORAGE
        } else {
            ImageUsage::STORAGE | ImageUsage::ANY_FORMAT
        });
        state.gather(recorder, levels)?;
        let subresource = state.gather(recorder, self.level..=self.level)?;
        if !subresource.image.description.usage.contains(ImageUsage::STORAGE)
            || layer.unwrap_or(0) >= subresource.shape.size[2]
        {
            return Ok(None);
        }
        let views_whole = texture.target == TextureTarget::D3 && !recorder.capabilities().has(Features::STORAGE_SLICES);
        let view = match layer.filter(|_| !views_whole) {
            Some(layer) => subresource.layer(layer).view(&recorder.stream, target, 1),
            None => subresource.view(&recorder.stream, texture.target, 1),
        };
        let view = Sampled::Image(View { format, ..view }, Sampler::default());
        Ok(Some(BoundImage { view, access, slice: layer.filter(|_| views_whole) }))
    }
}

impl TextureUnits {
    pub fn image_unit_state(&self, api: Api, name: u32, unit: u32) -> Result<Value> {
        let unit = self.images.get(unit as usize).ok_or(error!(InvalidValue, "there is no image unit {}", unit))?;
        Ok(Value::from(match name {
            gl::IMAGE_BINDING_NAME => name_of(&unit.texture),
            gl::IMAGE_BINDING_LEVEL => unit.level,
            gl::IMAGE_BINDING_LAYERED => unit.is_layered.into(),
            gl::IMAGE_BINDING_LAYER => unit.layer,
            gl::IMAGE_BINDING_ACCESS => unit.access,
            _ => unit.format.map_or(if api == Api::Es { gl::R32UI } else { gl::R8 }, |format| format.raw),
        }))
    }
}
