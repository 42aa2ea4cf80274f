//! Clearing (OpenGL 4.6, section 8.21) and invalidating (section 8.20) parts of a texture, on the calling context's
//! thread.
//!
//! A format that the device can render to is cleared by the GPU, usually as the load operation of a later render pass.
//! Any other format is cleared by an upload.

use tuff_pixel::{Aspect, ClientLayout, Conversion, Encoding, Order, Source, Target};
use tuff_wire::{
    Aspects, Rect,
    record::{ClearImage, Invalidate},
};

use super::{
    InternalFormat, Texture, TextureState, TextureTarget, client_layout,
    download::level_extent,
    is_generic_compressed, lossless_layout,
    upload::{Area, NAMED, Region, regions_of},
};
use crate::{Api, Result, edge::In, error::require, format::Base, gl, objects::names::SharedNames, stream::Recorder};

/// Converts a texel to the four words of a `ClearImage` record.
fn clear_value(format: &InternalFormat, texel: Source) -> [u32; 4] {
    let words = |layout: ClientLayout, aspect| {
        let mut words = [0; 4];
        let target = Target::tight(bytemuck::bytes_of_mut(&mut words), layout, aspect, [1; 3]);
        tuff_pixel::convert(
            texel,
            target,
            [1; 3],
            Conversion { clamp: aspect == Aspect::Depth, ..Conversion::of(aspect) },
        );
        words
    };
    let part = |aspect, order, encoding| {
        if texel.layout.holds(aspect) { words(ClientLayout::new(order, encoding), aspect)[0] } else { 0 }
    };
    match format.base.aspects() {
        Aspects::COLOR => format.clamp(words(lossless_layout(format), Aspect::Color)),
        _ => [
            part(Aspect::Depth, Order::Depth, Encoding::F32),
            part(Aspect::Stencil, Order::Stencil, Encoding::U8),
            0,
            0,
        ],
    }
}

impl TextureState {
    fn clear(&mut self, recorder: &mut Recorder, region: Region, layout: ClientLayout, texel: &[u8]) -> Result {
        let mut subresource = self.subresource(recorder, region.level, region.face)?;
        let (format, [x, y, z], [width, height, depth]) = (subresource.shape.format, region.origin, region.size);
        if !subresource.is_attachable(recorder) {
            let row = texel.repeat(width as usize);
            return self.write(
                recorder,
                region,
                Source { data: &row, layout: layout.into(), row_stride: 0, image_stride: 0 },
            );
        }
        subresource = subresource.layer(z);
        subresource.shape.size[2] = depth;
        let value = clear_value(format, Source::tight(texel, layout, format.base.planes()[0], [1; 3]));
        let (stream, rect) = (&mut recorder.stream, Rect { x: x as i32, y: y as i32, width, height });
        stream.write(ClearImage {
            attachment: subresource.attachment(stream, false),
            rect,
            aspects: format.base.aspects(),
            value,
        });
        Ok(())
    }
}

pub fn clear_area(
    api: Api,
    recorder: &mut Recorder,
    textures: &mut SharedNames<Texture>,
    name: u32,
    level: u32,
    part: Option<([i32; 3], [u32; 3])>,
    (format, encoding): (u32, Encoding),
    data: In<u8>,
) -> Result {
    let texture = textures.existing(name)?;
    require(texture.target != TextureTarget::Buffer, error!(InvalidOperation, "a buffer texture cannot be cleared"))?;
    let size = part.map_or_else(|| level_extent(&texture, NAMED, level), |(_, size)| size);
    let mut state = texture.lock();
    let regions = part
        .map_or(Ok([0; 3]), |(offsets, _)| state.origin_of(level, NAMED, offsets))
        .and_then(|origin| regions_of(recorder.device(), &mut state, NAMED, level, origin, size))
        .map_err(|_| error!(InvalidOperation, "the region is outside the texture"))?;
    let own = state.shape(level, 0).ok_or(error!(InvalidOperation, "level {} is not defined", level))?.format;
    let same_aspects = (own.base == Base::DepthStencil) == (format == gl::DEPTH_STENCIL);
    require(
        !own.is_compressed() && !is_generic_compressed(own.raw) && same_aspects,
        error!(InvalidOperation, "a texture of {enum} cannot be cleared with this format", own.raw),
    )?;
    let layout = client_layout(api, format, encoding)?;
    // The table of format and type combinations in ES applies to uploads, and not to clears.
    own.check_transfer(Api::Core, layout)?;
    require(
        regions.clone().all(|region| state.check_region(region).is_ok()),
        error!(InvalidOperation, "the region is outside the texture"),
    )?;

    let texel = if data.is_null() { &[0; 16][..layout.pixel_bytes()] } else { data.bytes(layout.pixel_bytes())? };
    // A null pointer means zero in every channel, even in those that the layout lacks.
    let is_zero = data.is_null() && own.base.aspects() == Aspects::COLOR;
    let (layout, texel) = if is_zero { (lossless_layout(own), &[0; 16][..]) } else { (layout, texel) };
    for region in regions.filter(|region| !region.is_empty()) {
        state.clear(recorder, region, layout, texel)?;
    }
    Ok(())
}

/// Checks an invalidation. The server is told of it only if it covers a whole level.
pub fn invalidate_area(recorder: &mut Recorder, texture: &Texture, level: u32, area: Option<Area>) -> Result {
    texture.target.check_level(level, &recorder.capabilities().limits)?;
    let extent = level_extent(texture, NAMED, level);
    let [origin, size] = area.unwrap_or([[0; 3], extent]);
    let fits = |axis: usize| origin[axis] + size[axis] <= extent[axis];
    require(
        texture.target == TextureTarget::Buffer || (0..3).all(fits),
        error!(InvalidValue, "the region is outside the texture"),
    )?;
    for face in (0..texture.target.faces()).filter(|_| size == extent) {
        if let Some(subresource) =
            texture.lock().existing_subresource(level, face).filter(|it| it.is_attachable(recorder))
        {
            let stream = &mut recorder.stream;
            stream.write(Invalidate {
                attachment: subresource.attachment(stream, false),
                aspects: subresource.shape.format.base.aspects(),
            });
        }
    }
    Ok(())
}
