//! The commands that copy into a texture: from the read framebuffer (OpenGL 4.6, section 8.6), and from another image
//! (section 18.3).

use tuff_pixel::Aspect;

use super::pixel_filter;
use crate::{
    Context, Result,
    error::require,
    format::InternalFormat,
    objects::texture::{
        ImageTarget, Region, Subresource, Texture, TextureTarget,
        copy::{check_copy_definition, check_copy_source, copied_layers, copy_side},
        lossless_layout, named_image,
        upload::{NAMED, regions_of},
    },
};

impl Context {
    pub fn copy_tex_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        format: u32,
        x: i32,
        y: i32,
        width: u32,
        border: i32,
    ) -> Result {
        define_from_framebuffer(self, target, 1, level, format, [x, y], [width, 1, 1], border)
    }

    pub fn copy_tex_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        format: u32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
        border: i32,
    ) -> Result {
        define_from_framebuffer(self, target, 2, level, format, [x, y], [width, height, 1], border)
    }

    pub fn copy_tex_sub_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        to_x: i32,
        x: i32,
        y: i32,
        width: u32,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 1)?;
        update_from_framebuffer(self, &texture, Some(face), level, [to_x, 0, 0], [x, y], [width, 1])
    }

    pub fn copy_tex_sub_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        to_x: i32,
        to_y: i32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 2)?;
        update_from_framebuffer(self, &texture, Some(face), level, [to_x, to_y, 0], [x, y], [width, height])
    }

    pub fn copy_tex_sub_image_3d(
        &mut self,
        target: ImageTarget,
        level: u32,
        to_x: i32,
        to_y: i32,
        to_z: i32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
    ) -> Result {
        let (texture, face) = self.bindings.textures.bound_image(self.options.api, target, 3)?;
        update_from_framebuffer(self, &texture, Some(face), level, [to_x, to_y, to_z], [x, y], [width, height])
    }

    pub fn copy_texture_sub_image_1d(
        &mut self,
        name: u32,
        level: u32,
        to_x: i32,
        x: i32,
        y: i32,
        width: u32,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 1)?;
        update_from_framebuffer(self, &texture, NAMED, level, [to_x, 0, 0], [x, y], [width, 1])
    }

    pub fn copy_texture_sub_image_2d(
        &mut self,
        name: u32,
        level: u32,
        to_x: i32,
        to_y: i32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 2)?;
        update_from_framebuffer(self, &texture, NAMED, level, [to_x, to_y, 0], [x, y], [width, height])
    }

    pub fn copy_texture_sub_image_3d(
        &mut self,
        name: u32,
        level: u32,
        to_x: i32,
        to_y: i32,
        to_z: i32,
        x: i32,
        y: i32,
        width: u32,
        height: u32,
    ) -> Result {
        let texture = named_image(&mut self.shared.textures, name, 3)?;
        update_from_framebuffer(self, &texture, NAMED, level, [to_x, to_y, to_z], [x, y], [width, height])
    }

    pub fn copy_image_sub_data(
        &mut self,
        from_name: u32,
        from_target: TextureTarget,
        from_level: u32,
        from_x: u32,
        from_y: u32,
        from_z: u32,
        to_name: u32,
        to_target: TextureTarget,
        to_level: u32,
        to_x: u32,
        to_y: u32,
        to_z: u32,
        width: u32,
        height: u32,
        depth: u32,
    ) -> Result {
        let from = copy_side(
            &mut self.shared.textures,
            &mut self.shared.renderbuffers,
            from_name,
            from_target,
            from_level,
            [from_x, from_y, from_z],
        )?;
        let to = copy_side(
            &mut self.shared.textures,
            &mut self.shared.renderbuffers,
            to_name,
            to_target,
            to_level,
            [to_x, to_y, to_z],
        )?;
        let [from_block, to_block] = [&from, &to].map(|side| side.format.nominal().block_size());
        let rescale = |length: u32, axis: usize| {
            if from_block == to_block {
                length
            } else {
                length.div_ceil(from_block[axis]).saturating_mul(to_block[axis])
            }
        };
        let sources = copied_layers(&from, [width, height, depth])?;
        let destinations = copied_layers(&to, [rescale(width, 0), rescale(height, 1), depth])?;
        require(
            from.format.copies_to(to.format),
            error!(
                InvalidOperation,
                "the source's {enum} is not compatible with the destination's format", from.format.raw
            ),
        )?;

        let recorder = &mut self.recorder;
        for (source, destination) in sources.into_iter().zip(destinations).filter(|(source, _)| !source.is_empty()) {
            // Allocating one level's subresource can move another level of the texture, so both are allocated before
            // either is used.
            to.texture.lock().subresource(recorder, to_level, destination.face)?;
            let from_subresource = from.texture.lock().subresource(recorder, from_level, source.face)?;
            let to_subresource = to.texture.lock().subresource(recorder, to_level, destination.face)?;
            require(
                from_subresource.shape.samples == to_subresource.shape.samples,
                error!(InvalidOperation, "the images have different numbers of samples"),
            )?;
            let decoded = |subresource: &Subresource| {
                subresource.shape.format.is_compressed() && !subresource.shape.stored.is_compressed()
            };
            let [own, other] = [from_subresource.shape, to_subresource.shape];
            let same_bits =
                (own.exact(), own.stored) == (other.exact(), other.stored) || !(own.is_widened() || other.is_widened());
            // Vulkan 1.1 copies a 1D image only to another 1D image.
            let is_line = |subresource: &Subresource| subresource.image.description.shape == tuff_wire::ImageShape::D1;
            let alike = same_bits && is_line(&from_subresource) == is_line(&to_subresource);
            if from_block == to_block && alike && !decoded(&from_subresource) && !decoded(&to_subresource) {
                from_subresource.copy_to(
                    &mut recorder.stream,
                    source.origin,
                    source.size,
                    &to_subresource,
                    destination.origin,
                );
                continue;
            }
            if own.samples > 0 {
                recorder.device().note_unsupported("Copying the bits of a multisampled format that the device lacks");
                return Err(error!(
                    InvalidOperation,
                    "Tuff cannot copy the bits of a multisampled format that the device lacks"
                ));
            }
            let bytes = from.texture.lock().read_blocks(recorder, source)?;
            if to.format.is_compressed() {
                to.texture.lock().write_blocks(recorder, destination, &bytes)?;
            } else {
                to_subresource
                    .stage(recorder, destination, Aspect::Color, |staging| staging.copy_from_slice(&bytes))?;
            }
        }
        Ok(())
    }
}

fn define_from_framebuffer(
    context: &mut Context,
    target: ImageTarget,
    dimensions: u8,
    level: u32,
    format: u32,
    corner: [i32; 2],
    size: [u32; 3],
    border: i32,
) -> Result {
    context.bindings.textures.bound_image(context.options.api, target, dimensions)?;
    let format = InternalFormat::find_in(context.api(), format)
        .filter(|format| format.raw > 4)
        .ok_or(error!(InvalidEnum, "{enum} is not an internal format of this context", format))?;
    require(
        !format.is_compressed() || format.nominal().is_encodable(),
        error!(InvalidOperation, "Tuff cannot compress pixels to {enum}", format.raw),
    )?;
    let (api, device) = (context.options.api, context.recorder.device());
    let Some((texture, face, shape)) =
        context.bindings.textures.check_definition(api, device, target, dimensions, level, format, (size, border))?
    else {
        return Ok(());
    };
    let api = context.options.api;
    let source = context.bindings.framebuffers.read_source(api, &mut context.recorder, format.base.aspects())?;
    check_copy_definition(api, &source, format)?;
    let mut state = texture.lock();
    state.define(context.recorder.device(), level, face, shape);
    let operations = pixel_filter(context, lossless_layout(format));
    state.copy_pixels(
        &mut context.recorder,
        &source,
        corner,
        Region::whole(level, face, shape),
        operations.as_deref(),
    )?;
    state.level_changed(&mut context.recorder, level)?;
    Ok(())
}

fn update_from_framebuffer(
    context: &mut Context,
    texture: &Texture,
    face: Option<usize>,
    level: u32,
    offsets: [i32; 3],
    corner: [i32; 2],
    [width, height]: [u32; 2],
) -> Result {
    let origin = texture.lock().origin_of(level, face, offsets)?;
    let mut regions =
        regions_of(context.recorder.device(), &mut texture.lock(), face, level, origin, [width, height, 1])?;
    let region = regions.next().ok_or(error!(InvalidValue, "the region is outside the texture"))?;
    let format = texture.lock().check_written_region(region)?.format;
    // The read buffer may be this very texture, so the texture's lock is not held while the source is found.
    let api = context.options.api;
    let source = context.bindings.framebuffers.read_source(api, &mut context.recorder, format.base.aspects())?;
    check_copy_source(context.options.api, &source, format)?;
    let mut state = texture.lock();
    let operations = pixel_filter(context, lossless_layout(format));
    state.copy_pixels(&mut context.recorder, &source, corner, region, operations.as_deref())?;
    state.level_changed(&mut context.recorder, level)?;
    Ok(())
}
