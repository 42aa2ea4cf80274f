//! Textures whose texels come from the window system: EGL images (`OES_EGL_image`, `EXT_EGL_image_storage`), and copies
//! of X pixmaps (`GLX_EXT_texture_from_pixmap`).
//!
//! The methods that EGL and GLX call have no generated shim, so they end their own calls.

use tuff_pixel::{Aspect, ClientLayout, Encoding, Order, Source};

use crate::{
    Context, Result,
    api::legacy,
    edge::{Address, GlEnum, In},
    error::require,
    format::InternalFormat,
    gl,
    objects::texture::{
        ImageTarget, Region, TextureTarget,
        egl_image::{EglImage, ImageError},
    },
    state::Dirty,
};

/// What an EGL image is made from.
#[derive(Clone, Copy)]
pub enum ImageSource {
    Texture { level: u32 },
    CubeFace { face: usize, level: u32 },
    Renderbuffer,
}

/// The pixels of an X pixmap: blue, green, red and alpha, with the top row first.
pub struct PixmapPixels<'a> {
    pub bytes: &'a [u8],
    pub size: [u32; 2],
    pub has_alpha: bool,
    /// They are for the rectangle texture, and not the 2D one.
    pub is_rectangle: bool,
}

fn define_from_pixmap(context: &mut Context, pixels: PixmapPixels) -> Result {
    let target = ImageTarget::parse(if pixels.is_rectangle { gl::TEXTURE_RECTANGLE } else { gl::TEXTURE_2D })?;
    let format =
        InternalFormat::find(if pixels.has_alpha { gl::RGBA8 } else { gl::RGB8 }).expect("GL has both formats");
    let (api, size) = (context.api(), [pixels.size[0], pixels.size[1], 1]);
    let checked =
        context.bindings.textures.check_definition(api, context.recorder.device(), target, 2, 0, format, (size, 0))?;
    let Some((texture, _, shape)) = checked else { return Ok(()) };
    let source = Source::tight(pixels.bytes, ClientLayout::new(Order::Bgra, Encoding::U8), Aspect::Color, size);
    let mut state = texture.lock();
    state.define(context.recorder.device(), 0, 0, shape);
    state.write(&mut context.recorder, Region::whole(0, 0, shape), source)
}

impl Context {
    /// Makes an EGL image of the object `name`, and flushes so that any context can use it.
    pub fn create_egl_image(&mut self, source: ImageSource, name: u32) -> std::result::Result<EglImage, ImageError> {
        legacy::flush_batch(self);
        let (object, target, level, face) = match source {
            ImageSource::Texture { level } => (self.shared.textures.get(name), TextureTarget::D2, level, 0),
            ImageSource::CubeFace { face, level } => (self.shared.textures.get(name), TextureTarget::Cube, level, face),
            ImageSource::Renderbuffer => (self.shared.renderbuffers.get(name), TextureTarget::Renderbuffer, 0, 0),
        };
        let object = object.filter(|object| object.target == target).ok_or(ImageError::Parameter)?;
        let image = EglImage::new(&mut self.recorder, &object, level, face);
        self.dirty |= Dirty::IMAGES;
        self.flush();
        image
    }

    /// Makes a copy of a pixmap the first level of the bound texture.
    pub fn bind_pixmap(&mut self, pixels: PixmapPixels) {
        legacy::flush_batch(self);
        define_from_pixmap(self, pixels).unwrap_or_else(|error| self.raise(error, "glXBindTexImageEXT"));
        self.recorder.end_call();
    }

    pub fn egl_image_target_texture_2d_oes(&mut self, target: u32, image: Address) -> Result {
        require(target == gl::TEXTURE_2D, error!(InvalidEnum, "only a 2D texture can take an EGL image"))?;
        let texture = self.bindings.textures.active_binding(self.options.api, TextureTarget::D2)?;
        EglImage::attach(image.0, self.recorder.device(), texture)
    }

    pub fn egl_image_target_renderbuffer_storage_oes(&mut self, target: u32, image: Address) -> Result {
        EglImage::attach(image.0, self.recorder.device(), &*self.bindings.framebuffers.bound_renderbuffer(target)?)
    }

    pub fn egl_image_target_tex_storage_ext(&mut self, target: TextureTarget, image: Address, list: In<i32>) -> Result {
        let name = self.bindings.textures.active_binding(self.options.api, target)?.name;
        self.egl_image_target_texture_storage_ext(name, image, list)
    }

    pub fn egl_image_target_texture_storage_ext(&mut self, name: u32, image: Address, list: In<i32>) -> Result {
        require(list.is_null() || list.first()? == 0, error!(InvalidValue, "there are no attributes to give"))?;
        let texture = self.shared.textures.existing(name)?;
        require(texture.target == TextureTarget::D2, error!(InvalidOperation, "every EGL image is a 2D one"))?;
        EglImage::attach(image.0, self.recorder.device(), &texture)?;
        texture.lock().immutable_levels = Some(1);
        Ok(())
    }
}
