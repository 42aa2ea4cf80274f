//! Image units: levels that shaders load from and store to.

use tuff_glsl::TextureType;
use tuff_pixel::Swizzle;
use tuff_wire::{Aspects, FormatUses, ImageUsage, Sampler, View};

use super::{Base, InternalFormat, Sampled, Texture, TextureTarget, sampling::scalar_of};
use crate::{
    Context, Error, Result,
    draw::Dirty,
    error::{index_below, require},
    gl,
    names::Shared,
    recorder::Recorder,
};

#[derive(Clone, Default)]
pub struct ImageUnit {
    pub texture: Option<Shared<Texture>>,
    level: u32,
    /// `None` binds them all.
    layer: Option<u32>,
    format: Option<&'static InternalFormat>,
}

impl ImageUnit {
    /// `None` if the unit holds nothing that `wanted` can access. An image's sampler means nothing.
    pub fn resolve(&self, recorder: &mut Recorder, wanted: TextureType) -> Result<Option<Sampled>> {
        let (Some(texture), Some(format)) = (&self.texture, self.format) else { return Ok(None) };
        let (mut state, format) = (texture.lock(), format.nominal());
        let storable = |format| recorder.capabilities().format(format).uses.contains(FormatUses::STORE);
        let layer = self.layer.filter(|_| texture.target.is_layered());
        let target = match (texture.target, layer) {
            (target, None) => target,
            (TextureTarget::D1Array, _) => TextureTarget::D1,
            (TextureTarget::D2Array | TextureTarget::Cube, _) => TextureTarget::D2,
            _ => return Ok(None),
        };
        if target != TextureTarget::of_sampler(wanted) || scalar_of(format.info().numeric) != wanted.scalar {
            return Ok(None);
        }
        if let Some((binding, _)) = &state.buffer {
            let range = binding.use_in(&recorder.stream);
            if let (Some(buffer), Some(range)) = (&binding.buffer, range) {
                buffer.written_at(&recorder.stream, range.offset..range.offset + range.size);
            }
            return Ok(range.map(|range| Sampled::Buffer(range, format)));
        }

        let chain = state.chain();
        let last = if chain.mipmap_complete { chain.last } else { chain.first };
        let Some(top) = chain.top.filter(|_| (chain.first..=last).contains(&self.level)) else { return Ok(None) };
        let same_size = top.stored.info().block_bytes == format.info().block_bytes;
        if !(same_size && storable(format) && storable(top.stored)) {
            return Ok(None);
        }
        let reinterprets = if top.stored == format { ImageUsage::empty() } else { ImageUsage::ANY_FORMAT };
        state.require_usage(ImageUsage::STORAGE | reinterprets);
        let (image, first_level) = state.gather(recorder, chain.first..=last)?;
        let layers = if target == TextureTarget::D3 { 1 } else { image.description.size[2] };
        let view = View {
            image: image.resource.use_in(&recorder.stream),
            shape: target.view_shape(),
            format,
            aspects: Aspects::COLOR,
            swizzle: Swizzle::IDENTITY,
            first_level: first_level + (self.level - chain.first) as u8,
            levels: 1,
            first_layer: layer.unwrap_or(0) as u16,
            layers: if layer.is_some() { 1 } else { layers as u16 },
        };
        Ok((layer.unwrap_or(0) < layers).then_some(Sampled::Image(view, Sampler::default())))
    }
}

impl Context {
    pub fn bind_image_texture(
        &mut self,
        unit: u32,
        name: u32,
        level: u32,
        layered: bool,
        layer: u32,
        access: u32,
        format: u32,
    ) -> Result {
        let unit = index_below(unit, self.textures.images.len())?;
        require(matches!(access, gl::READ_ONLY | gl::WRITE_ONLY | gl::READ_WRITE), Error::InvalidValue)?;
        let storable = |format: &&InternalFormat| {
            let whole = matches!(format.base, Base::Red | Base::Rg | Base::Rgba) || format.raw == gl::R11F_G11F_B10F;
            whole && format.is_sized() && !format.is_compressed() && !format.nominal().info().srgb
        };
        let format = Some(InternalFormat::find(format).filter(storable).ok_or(Error::InvalidValue)?);
        let texture = if name == 0 { None } else { Some(self.shared.textures.get(name).ok_or(Error::InvalidValue)?) };
        self.textures.images[unit] = ImageUnit { texture, level, layer: (!layered).then_some(layer), format };
        self.dirty |= Dirty::STORAGE;
        Ok(())
    }
}
