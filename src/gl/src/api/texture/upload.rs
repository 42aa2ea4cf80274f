//! The commands that replace texels of a level that is already defined: `glTexSubImage*` (OpenGL 4.6, section 8.6) and
//! mipmap generation (section 8.14.4).

use super::pixel_filter;
use crate::{
    Context, Result,
    api::legacy::{self, GivenPixels},
    edge::GlEnum,
    edge::OffsetOrPointer,
    error::require,
    objects::texture::{
        Direction, ImageTarget, Texture, TextureTarget,
        mipmap::make_mipmaps,
        named_image,
        upload::{NAMED, dimensions_of, regions_of},
    },
};

impl Context {
    pub fn tex_sub_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: i32,
        width: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 1)?;
        update_pixels(self, &texture, Some(face), level, [x, 0, 0], [width, 1, 1], (format, encoding, pixels))
    }

    pub fn tex_sub_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 2)?;
        update_pixels(self, &texture, Some(face), level, [x, y, 0], [width, height, 1], (format, encoding, pixels))
    }

    pub fn tex_sub_image_3d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: i32,
        y: i32,
        z: i32,
        width: u32,
        height: u32,
        depth: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 3)?;
        update_pixels(self, &texture, Some(face), level, [x, y, z], [width, height, depth], (format, encoding, pixels))
    }

    pub fn texture_sub_image_1d(
        &mut self,
        name: u32,
        level: u32,
        x: i32,
        width: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 1)?;
        update_pixels(self, &texture, NAMED, level, [x, 0, 0], [width, 1, 1], (format, encoding, pixels))
    }

    pub fn texture_sub_image_2d(
        &mut self,
        name: u32,
        level: u32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 2)?;
        update_pixels(self, &texture, NAMED, level, [x, y, 0], [width, height, 1], (format, encoding, pixels))
    }

    pub fn texture_sub_image_3d(
        &mut self,
        name: u32,
        level: u32,
        x: i32,
        y: i32,
        z: i32,
        width: u32,
        height: u32,
        depth: u32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 3)?;
        update_pixels(self, &texture, NAMED, level, [x, y, z], [width, height, depth], (format, encoding, pixels))
    }

    pub fn generate_mipmap(&mut self, target: TextureTarget) -> Result {
        require(target.has_mipmaps(), error!(InvalidEnum, "this target has no mipmaps"))?;
        let texture = self.bindings.textures.active_binding(self.options.api, target)?.clone();
        make_mipmaps(self.options.api, &mut self.recorder, &texture)
    }

    pub fn generate_texture_mipmap(&mut self, name: u32) -> Result {
        let texture = self.shared.textures.existing(name)?;
        require(
            texture.target.has_mipmaps(),
            error!(InvalidOperation, "a texture of {enum} has no mipmaps", texture.target.raw()),
        )?;
        make_mipmaps(self.options.api, &mut self.recorder, &texture)
    }
}

fn update_pixels(
    context: &mut Context,
    texture: &Texture,
    face: Option<usize>,
    level: u32,
    offsets: [i32; 3],
    size: [u32; 3],
    given: GivenPixels,
) -> Result {
    let dimensions = dimensions_of(texture, face);
    legacy::with_pixels(context, given, size, dimensions, |context, layout, pixels| {
        let mut state = texture.lock();
        let origin = state.origin_of(level, face, offsets)?;
        let regions = regions_of(context.recorder.device(), &mut state, face, level, origin, size)?;
        let transfer = context.pixel_stores.transfer(
            &context.bindings.buffers,
            Direction::Unpack,
            layout,
            size,
            dimensions,
            pixels.offset(),
        )?;
        let transfer = transfer.through(pixel_filter(context, layout));
        for (index, region) in regions.enumerate() {
            state.check_written_region(region)?.format.check_upload(
                context.api(),
                context.recorder.device().call_policy(),
                layout,
            )?;
            let part = transfer.part([0, 0, index as u32], texture.target.swap_layers(region.size));
            state.unpack(&mut context.recorder, region, &part, pixels)?;
        }
        state.level_changed(&mut context.recorder, level)?;
        Ok(())
    })
}
