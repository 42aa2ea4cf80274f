//! The commands that define the levels of a texture: `glTexImage*` (OpenGL 4.6, section 8.5), its multisample forms
//! (section 8.8), buffer textures (section 8.9), views (section 8.18) and immutable storage (section 8.19).

use super::pixel_filter;
use crate::{
    Api, Context, Result,
    api::legacy::{self, GivenPixels},
    edge::OffsetOrPointer,
    error::require,
    format::InternalFormat,
    objects::texture::{
        Direction, ImageTarget, Region, TextureTarget, buffer::define_as_buffer, define::named_subject,
        view::create_view,
    },
};

impl Context {
    pub fn tex_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        internal: i32,
        width: u32,
        border: i32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        define_pixels(self, target, 1, level, internal, [width, 1, 1], border, (format, encoding, pixels))
    }

    pub fn tex_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        internal: i32,
        width: u32,
        height: u32,
        border: i32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        define_pixels(self, target, 2, level, internal, [width, height, 1], border, (format, encoding, pixels))
    }

    pub fn tex_image_3d(
        &mut self,
        target: ImageTarget,
        level: u32,
        internal: i32,
        width: u32,
        height: u32,
        depth: u32,
        border: i32,
        format: u32,
        encoding: u32,
        pixels: OffsetOrPointer,
    ) -> Result {
        define_pixels(self, target, 3, level, internal, [width, height, depth], border, (format, encoding, pixels))
    }

    pub fn tex_storage_1d(&mut self, target: ImageTarget, levels: u32, format: u32, width: u32) -> Result {
        let (api, device) = (self.options.api, self.recorder.device());
        let subject = self.bindings.textures.whole_subject(api, target, 1, TextureTarget::has_pixels)?;
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, 1, 1])
    }

    pub fn tex_storage_2d(&mut self, target: ImageTarget, levels: u32, format: u32, width: u32, height: u32) -> Result {
        let (api, device) = (self.options.api, self.recorder.device());
        let subject = self.bindings.textures.whole_subject(api, target, 2, TextureTarget::has_pixels)?;
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, height, 1])
    }

    pub fn tex_storage_3d(
        &mut self,
        target: ImageTarget,
        levels: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
    ) -> Result {
        let (api, device) = (self.options.api, self.recorder.device());
        let subject = self.bindings.textures.whole_subject(api, target, 3, TextureTarget::has_pixels)?;
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, height, depth])
    }

    pub fn texture_storage_1d(&mut self, name: u32, levels: u32, format: u32, width: u32) -> Result {
        let subject = named_subject(&mut self.shared.textures, name, 1, TextureTarget::has_pixels)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, 1, 1])
    }

    pub fn texture_storage_2d(&mut self, name: u32, levels: u32, format: u32, width: u32, height: u32) -> Result {
        let subject = named_subject(&mut self.shared.textures, name, 2, TextureTarget::has_pixels)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, height, 1])
    }

    pub fn texture_storage_3d(
        &mut self,
        name: u32,
        levels: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
    ) -> Result {
        let subject = named_subject(&mut self.shared.textures, name, 3, TextureTarget::has_pixels)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_storage(api, device, subject, levels, format, [width, height, depth])
    }

    pub fn tex_image_2d_multisample(
        &mut self,
        target: ImageTarget,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        fixed: bool,
    ) -> Result {
        let subject =
            self.bindings.textures.whole_subject(self.options.api, target, 2, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(api, device, subject, samples, format, [width, height, 1], fixed, false)
    }

    pub fn tex_image_3d_multisample(
        &mut self,
        target: ImageTarget,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
        fixed: bool,
    ) -> Result {
        let subject =
            self.bindings.textures.whole_subject(self.options.api, target, 3, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(
            api,
            device,
            subject,
            samples,
            format,
            [width, height, depth],
            fixed,
            false,
        )
    }

    pub fn tex_storage_2d_multisample(
        &mut self,
        target: ImageTarget,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        fixed: bool,
    ) -> Result {
        let subject =
            self.bindings.textures.whole_subject(self.options.api, target, 2, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(api, device, subject, samples, format, [width, height, 1], fixed, true)
    }

    pub fn tex_storage_3d_multisample(
        &mut self,
        target: ImageTarget,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
        fixed: bool,
    ) -> Result {
        let subject =
            self.bindings.textures.whole_subject(self.options.api, target, 3, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(
            api,
            device,
            subject,
            samples,
            format,
            [width, height, depth],
            fixed,
            true,
        )
    }

    pub fn texture_storage_2d_multisample(
        &mut self,
        name: u32,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        fixed: bool,
    ) -> Result {
        let subject = named_subject(&mut self.shared.textures, name, 2, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(api, device, subject, samples, format, [width, height, 1], fixed, true)
    }

    pub fn texture_storage_3d_multisample(
        &mut self,
        name: u32,
        samples: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
        fixed: bool,
    ) -> Result {
        let subject = named_subject(&mut self.shared.textures, name, 3, TextureTarget::is_multisample)?;
        let (api, device) = (self.options.api, self.recorder.device());
        self.bindings.textures.define_samples(
            api,
            device,
            subject,
            samples,
            format,
            [width, height, depth],
            fixed,
            true,
        )
    }

    pub fn tex_buffer(&mut self, target: u32, format: u32, buffer: u32) -> Result {
        let texture = self.bindings.textures.bound_buffer_texture(self.options.api, target)?;
        let (api, device) = (self.options.api, self.recorder.device());
        let buffers = &mut self.shared.buffers;
        define_as_buffer(api, device, buffers, &texture, format, buffer, None).map(|changed| self.dirty |= changed)
    }

    pub fn tex_buffer_range(&mut self, target: u32, format: u32, buffer: u32, offset: isize, size: isize) -> Result {
        let texture = self.bindings.textures.bound_buffer_texture(self.options.api, target)?;
        let (api, device) = (self.options.api, self.recorder.device());
        let buffers = &mut self.shared.buffers;
        define_as_buffer(api, device, buffers, &texture, format, buffer, Some((offset, size)))
            .map(|changed| self.dirty |= changed)
    }

    pub fn texture_buffer(&mut self, name: u32, format: u32, buffer: u32) -> Result {
        let texture = self.shared.textures.existing(name)?;
        let (api, device) = (self.options.api, self.recorder.device());
        let buffers = &mut self.shared.buffers;
        define_as_buffer(api, device, buffers, &texture, format, buffer, None).map(|changed| self.dirty |= changed)
    }

    pub fn texture_buffer_range(&mut self, name: u32, format: u32, buffer: u32, offset: isize, size: isize) -> Result {
        let texture = self.shared.textures.existing(name)?;
        let (api, device) = (self.options.api, self.recorder.device());
        let buffers = &mut self.shared.buffers;
        define_as_buffer(api, device, buffers, &texture, format, buffer, Some((offset, size)))
            .map(|changed| self.dirty |= changed)
    }

    pub fn texture_view(
        &mut self,
        name: u32,
        target: u32,
        original: u32,
        format: u32,
        first_level: u32,
        levels: u32,
        first_layer: u32,
        layers: u32,
    ) -> Result {
        let api = self.options.api;
        let textures = &mut self.shared.textures;
        create_view(
            api,
            &mut self.recorder,
            textures,
            name,
            target,
            original,
            format,
            first_level,
            levels,
            first_layer,
            layers,
        )
    }
}

fn define_pixels(
    context: &mut Context,
    target: ImageTarget,
    dimensions: u8,
    level: u32,
    internal: i32,
    size: [u32; 3],
    border: i32,
    given: GivenPixels,
) -> Result {
    let encoding = given.1;
    legacy::with_pixels(context, given, size, dimensions, |context, layout, pixels| {
        // ES never compresses on upload (OpenGL ES 3.2, section 8.5).
        let format = InternalFormat::find_in(context.api(), internal as u32);
        let format = format
            .filter(|it| context.api() != Api::Es || !it.is_compressed())
            .ok_or(error!(InvalidValue, "{enum} is not an internal format that this command takes", internal))?;
        let format = if context.api() == Api::Es {
            format.effective_in_es(encoding, context.recorder.device().call_policy())
        } else {
            format
        };
        format.check_upload(context.api(), context.recorder.device().call_policy(), layout)?;
        require(
            !format.is_compressed() || format.nominal().is_encodable(),
            error!(InvalidOperation, "Tuff cannot compress pixels to {enum}", format.raw),
        )?;
        let Some((texture, face, shape)) = context.bindings.textures.check_definition(
            context.options.api,
            context.recorder.device(),
            target,
            dimensions,
            level,
            format,
            (size, border),
        )?
        else {
            return Ok(());
        };
        let transfer = context.pixel_stores.transfer(
            &context.bindings.buffers,
            Direction::Unpack,
            layout,
            size,
            dimensions,
            pixels.offset(),
        )?;
        let transfer = transfer.through(pixel_filter(context, layout));
        let mut state = texture.lock();
        state.define(context.recorder.device(), level, face, shape);
        state.unpack(&mut context.recorder, Region::whole(level, face, shape), &transfer, pixels)?;
        state.level_changed(&mut context.recorder, level)?;
        Ok(())
    })
}
