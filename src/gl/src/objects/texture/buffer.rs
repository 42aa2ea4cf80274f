//! Buffer textures (OpenGL 4.6, section 8.9), which shaders read as Vulkan texel buffers.

use tuff_wire::FormatUses;

use super::{InternalFormat, Texture, TextureTarget, TextureUnits};
use crate::{
    Api, Device, Result,
    edge::GlEnum,
    error::require,
    objects::{
        buffer::{Buffer, RangeBinding},
        names::{Shared, SharedNames},
    },
    state::Dirty,
};

pub fn has_buffer_textures_of(device: &Device, format: &InternalFormat) -> bool {
    let uses = |texels| device.capabilities().format(texels).uses;
    format.buffer_texels().is_some_and(|(texels, _)| uses(texels).contains(FormatUses::TEXEL_BUFFER))
}

/// Attaches a buffer, or with `range` an offset and size in it. The name 0 detaches.
pub fn define_as_buffer(
    api: Api,
    device: &Device,
    buffers: &mut SharedNames<Buffer>,
    texture: &Texture,
    format: u32,
    buffer: u32,
    range: Option<(isize, isize)>,
) -> Result<Dirty> {
    require(
        texture.target == TextureTarget::Buffer,
        error!(InvalidOperation, "the texture's target is not GL_TEXTURE_BUFFER"),
    )?;
    let capabilities = device.capabilities();
    let format = InternalFormat::find_in(api, format)
        .filter(|format| {
            has_buffer_textures_of(device, format) && (api == Api::Compatibility || !format.base.is_legacy())
        })
        .ok_or(error!(InvalidEnum, "{enum} is not a format of buffer textures on this device", format))?;
    let alignment = capabilities.limits.texel_buffer_alignment as usize;
    let buffer = if buffer == 0 { None } else { Some(buffers.existing(buffer)?) };
    let (offset, size) = match (&buffer, range) {
        (Some(buffer), Some((offset, size))) => {
            let inside = offset >= 0 && size > 0 && buffer.range(offset as usize, size as usize).is_some();
            require(
                inside && (offset as usize).is_multiple_of(alignment),
                error!(
                    InvalidValue,
                    "the range is empty, is outside the buffer, or does not start at a multiple of {}", alignment
                ),
            )?;
            (offset as usize, Some(size as usize))
        }
        _ => (0, None),
    };
    texture.lock().buffer = Some((RangeBinding { buffer, offset, size }, format));
    Ok(Dirty::IMAGES)
}

impl TextureUnits {
    pub fn bound_buffer_texture(&self, api: Api, target: u32) -> Result<Shared<Texture>> {
        require(target == TextureTarget::Buffer.raw(), error!(InvalidEnum, "the target must be GL_TEXTURE_BUFFER"))?;
        self.active_binding(api, TextureTarget::Buffer).cloned()
    }
}
