//! Defining a texture's levels: one at a time (OpenGL 4.6, section 8.5), multisampled (section 8.8), or all at once as
//! immutable storage (section 8.19).
//!
//! Defining a level creates no image. For a proxy texture it only records whether the level could have been created
//! (section 8.22).

use tuff_wire::{Aspects, Features};

use super::{
    ImageTarget, InternalFormat, LevelShape, Part, Texture, TextureTarget, TextureUnits, border::inner_size,
    is_generic_compressed, sample_counts,
};
use crate::{
    Api, Device, Result,
    edge::GlEnum,
    error::require,
    gl,
    objects::names::{Shared, SharedNames},
    stream::MAX_BUFFER_BYTES,
};

/// What a command defines: a texture, or the proxy of a target.
pub enum Subject {
    Texture(Shared<Texture>),
    Proxy(TextureTarget),
}

impl Subject {
    fn target(&self) -> TextureTarget {
        match self {
            Self::Texture(texture) => texture.target,
            Self::Proxy(target) => *target,
        }
    }
}

/// Checks a level's format and size, which is in GL's coordinates. Returns `None` if the size is past the device's
/// limits, because that is an error only for a real texture.
pub fn shape_for(
    device: &Device,
    target: TextureTarget,
    level: u32,
    format: &'static InternalFormat,
    size: [u32; 3],
) -> Result<Option<LevelShape>> {
    use TextureTarget::*;
    let limits = &device.capabilities().limits;
    let size = target.swap_layers(size);
    target.check_level(level, limits)?;
    require(
        target != CubeArray || device.capabilities().has(Features::CUBE_ARRAY),
        error!(InvalidEnum, "the device has no cube map arrays"),
    )?;
    require(
        !matches!(target, Cube | CubeArray) || size[0] == size[1],
        error!(InvalidValue, "a cube map's faces must be square"),
    )?;
    require(
        target != CubeArray || size[2].is_multiple_of(6),
        error!(InvalidValue, "a cube map array's depth must be a multiple of 6"),
    )?;
    if format.is_compressed() {
        require(
            !matches!(target, D1 | D1Array | Rectangle),
            error!(InvalidEnum, "a texture of {enum} cannot be compressed", target.raw()),
        )?;
        require(
            target != D3 || format.nominal().is_bptc(),
            error!(InvalidOperation, "a 3D texture cannot have the format {enum}", format.raw),
        )?;
    }
    require(
        target != D3 || format.base.aspects() == Aspects::COLOR,
        error!(InvalidOperation, "a 3D texture cannot hold depth or stencil"),
    )?;
    let largest = target.minified(target.largest(limits), level);
    Ok((0..3).all(|axis| size[axis] <= largest[axis]).then(|| LevelShape::new(device, format, size, 0)))
}

/// Whether a proxy should report that a level of this shape fits in memory.
fn could_hold(device: &Device, shape: &LevelShape) -> bool {
    let memory = u64::from(device.capabilities().identity.memory_mb) << 20;
    shape.stored.box_bytes(tuff_pixel::Aspect::Color, shape.size) <= MAX_BUFFER_BYTES.min(memory)
}

/// The same as [`TextureUnits::whole_subject`], for a direct state access command.
pub fn named_subject(
    textures: &mut SharedNames<Texture>,
    name: u32,
    dimensions: u8,
    kind: fn(TextureTarget) -> bool,
) -> Result<Subject> {
    let texture = textures.existing(name)?;
    require(
        kind(texture.target) && texture.target.dimensions() == dimensions,
        error!(InvalidOperation, "the command does not suit a texture of {enum}", texture.target.raw()),
    )?;
    Ok(Subject::Texture(texture))
}

/// Whether an image of `format` can have this many samples.
pub fn has_samples(device: &Device, format: &InternalFormat, samples: u32) -> bool {
    let most = sample_counts(device, format.stored(device.capabilities())).next_back().unwrap_or(0);
    samples <= device.limits.samples.min(most.into())
}

impl TextureUnits {
    pub fn subject(&self, api: Api, target: ImageTarget) -> Result<Subject> {
        let texture = self.active_binding(api, target.texture)?;
        match target.part {
            Part::Proxy if api == Api::Es => Err(error!(InvalidEnum, "ES has no proxy targets")),
            Part::Proxy => Ok(Subject::Proxy(target.texture)),
            _ => Ok(Subject::Texture(texture.clone())),
        }
    }

    /// Returns the texture that is to get `shape`, which must be mutable. For a proxy it records the outcome and
    /// returns `None`.
    pub fn accept(
        &mut self,
        device: &Device,
        subject: Subject,
        level: u32,
        shape: Option<LevelShape>,
    ) -> Result<Option<(Shared<Texture>, LevelShape)>> {
        match (subject, shape) {
            (Subject::Proxy(target), Some(shape)) if could_hold(device, &shape) => {
                _ = self.proxies.insert((target, level), shape)
            }
            (Subject::Proxy(target), _) => _ = self.proxies.remove(&(target, level)),
            (Subject::Texture(_), None) => {
                return Err(error!(InvalidValue, "the size is above the device's limit for this target and level"));
            }
            (Subject::Texture(texture), Some(shape)) => {
                require(
                    texture.lock().immutable_levels.is_none(),
                    error!(InvalidOperation, "the texture's storage is immutable"),
                )?;
                return Ok(Some((texture, shape)));
            }
        }
        Ok(None)
    }

    /// Checks a command that defines one level, and returns the texture, face and shape. `None` means that the command
    /// was for a proxy, and is finished.
    pub fn check_definition(
        &mut self,
        api: Api,
        device: &Device,
        target: ImageTarget,
        dimensions: u8,
        level: u32,
        format: &'static InternalFormat,
        (size, border): ([u32; 3], i32),
    ) -> Result<Option<(Shared<Texture>, usize, LevelShape)>> {
        require(
            target.texture.has_pixels() && target.texture.dimensions() == dimensions,
            error!(InvalidEnum, "the target does not suit this command"),
        )?;
        let (subject, face) = (self.subject(api, target)?, target.face()?);
        let (inner, largest) = (
            inner_size(api, target.texture, format, size, border)?,
            target.texture.largest(&device.capabilities().limits),
        );
        let shape =
            shape_for(device, target.texture, level, format, inner)?.map(|it| it.outer(target.texture, border != 0));
        let shape = shape.filter(|shape| (0..3).all(|axis| shape.size[axis] <= largest[axis]));
        Ok(self.accept(device, subject, level, shape)?.map(|(texture, shape)| (texture, face, shape)))
    }

    /// The subject of a command that defines every level and face. `kind` says which targets the command accepts, and
    /// `dimensions` is the digit in its name.
    pub fn whole_subject(
        &self,
        api: Api,
        target: ImageTarget,
        dimensions: u8,
        kind: fn(TextureTarget) -> bool,
    ) -> Result<Subject> {
        let suits = kind(target.texture) && target.texture.dimensions() == dimensions;
        require(
            suits && !matches!(target.part, Part::Face(_)),
            error!(InvalidEnum, "the target does not suit this command"),
        )?;
        self.subject(api, target)
    }

    /// Replaces every level with a mipmap chain of `levels` levels from `top` down.
    fn define_all(
        &mut self,
        device: &Device,
        subject: Subject,
        levels: u32,
        top: Option<LevelShape>,
        immutable: bool,
    ) -> Result {
        let target = subject.target();
        let below = |top: LevelShape, level| LevelShape { size: target.minified(top.size, level), ..top };
        if let Subject::Proxy(_) = subject {
            let top = top.filter(|top| could_hold(device, top));
            self.proxies.retain(|(other, _), _| *other != target);
            let shapes =
                top.into_iter().flat_map(|top| (0..levels).map(move |level| ((target, level), below(top, level))));
            self.proxies.extend(shapes);
            return Ok(());
        }
        let Some((texture, top)) = self.accept(device, subject, 0, top)? else { return Ok(()) };
        require(
            !immutable || texture.name != 0,
            error!(InvalidOperation, "a default texture cannot have immutable storage"),
        )?;
        let mut state = texture.lock();
        state.undefine_all();
        state.immutable_levels = immutable.then_some(levels);
        for (level, face) in (0..levels).flat_map(|level| (0..target.faces()).map(move |face| (level, face))) {
            state.define(device, level, face, if level == 0 { top } else { below(top, level) });
        }
        Ok(())
    }

    pub fn define_storage(
        &mut self,
        api: Api,
        device: &Device,
        subject: Subject,
        levels: u32,
        format: u32,
        size: [u32; 3],
    ) -> Result {
        let target = subject.target();
        let format = InternalFormat::find_in(api, format)
            .filter(|format| format.is_sized())
            .ok_or(error!(InvalidEnum, "{enum} is not a sized internal format of this context", format))?;
        require(levels > 0 && !size.contains(&0), error!(InvalidValue, "the size or the number of levels is 0"))?;
        let top = shape_for(device, target, 0, format, size)?;
        require(
            levels <= target.chain_length(target.swap_layers(size)),
            error!(InvalidOperation, "this size has fewer than {} levels", levels),
        )?;
        self.define_all(device, subject, levels, top, true)
    }

    pub fn define_samples(
        &mut self,
        api: Api,
        device: &Device,
        subject: Subject,
        samples: u32,
        format: u32,
        size: [u32; 3],
        fixed: bool,
        immutable: bool,
    ) -> Result {
        let format = InternalFormat::find_in(api, format);
        let format = format.filter(|format| format.is_renderable(api) && (format.is_sized() || !immutable));
        let format = format.ok_or(error!(InvalidEnum, "the internal format cannot be drawn to, or is not sized"))?;
        require(
            samples > 0 && !(immutable && size.contains(&0)),
            error!(InvalidValue, "the size or the number of samples is 0"),
        )?;
        let supported = has_samples(device, format, samples);
        require(
            supported || matches!(subject, Subject::Proxy(_)),
            error!(InvalidOperation, "the device does not have that many samples of {enum}", format.raw),
        )?;
        let top = shape_for(device, subject.target(), 0, format, size)?.filter(|_| supported).map(|_| LevelShape {
            fixed_sample_locations: fixed,
            ..LevelShape::new(device, format, size, samples as u8)
        });
        self.define_all(device, subject, 1, top, immutable)
    }
}

/// The internal format `raw`, if a renderbuffer may have it (OpenGL 4.6, section 9.2.4).
pub fn renderable_format(api: Api, raw: u32) -> Result<&'static InternalFormat> {
    let allowed = |format: &&InternalFormat| {
        // `EXT_texture_shared_exponent` gives renderbuffers its format, although no framebuffer is complete with it.
        (format.is_renderable(api) || format.raw == gl::RGB9_E5 && api != Api::Es)
            && format.raw > 4
            && !is_generic_compressed(format.raw)
            && (format.is_sized() || api != Api::Es)
    };
    InternalFormat::find_in(api, raw)
        .filter(allowed)
        .ok_or(error!(InvalidEnum, "{enum} is not a format that can be drawn to", raw))
}
