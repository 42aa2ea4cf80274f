//! Texture objects (OpenGL 4.6, chapter 8), and the texture units that they are bound to.
//!
//! A texture belongs to a share group, and all of its state but the target is behind one lock. The units belong to one
//! context. Renderbuffers and the buffers of drawables are textures too, with a target that no unit has.
//!
//! Sizes and origins are in *image coordinates*, which are Vulkan's, unless a comment says GL's. The two differ only
//! for 1D arrays, whose layers GL counts as rows.

pub mod border;
pub mod buffer;
pub mod clear;
pub mod compressed;
pub mod copy;
pub mod define;
pub mod download;
pub mod egl_image;
pub mod format_query;
mod imported;
pub mod levels;
pub mod mipmap;
pub mod parameter;
pub mod pixel_buffer;
pub mod placeholder;
pub mod sampler;
pub mod sampling;
pub mod storable;
pub mod storage_image;
pub mod target;
pub mod transfer;
pub mod upload;
pub mod view;

use std::{
    ops::{Deref, DerefMut},
    sync::atomic::{AtomicU8, Ordering::Relaxed},
};

use rustc_hash::FxHashMap;
use tuff_pixel::Swizzle;

use crate::{
    Api, Result,
    edge::GlEnum,
    edge::Value,
    error::{index_below, require},
    format::InternalFormat,
    gl,
    lock::{Mutex, MutexGuard, rank},
    objects::{
        buffer::RangeBinding,
        names::{Named, Shared, SharedNames, name_of},
    },
};

pub use copy::lossless_layout;
pub use download::FLOAT_COLORS;
pub use levels::{Image, LevelShape, Subresource, sample_counts};
pub use parameter::is_generic_compressed;
pub use placeholder::Placeholders;
pub use sampler::{SamplerObject, SamplerState};
pub use sampling::{Sampled, SampledAs, ShaderNeeds};
pub use storage_image::ImageUnit;
pub use target::{ImageTarget, Part, TextureTarget};
pub use transfer::{Direction, PixelFilter, PixelStores, Transfer, client_layout, raw_layout};
pub use upload::Region;

const TARGETS: usize = TextureTarget::BINDABLE.len();

pub struct Texture {
    pub target: TextureTarget,
    /// A [`SampledAs`] code for the texture's own sampler state. It is written only under the lock, which resets it.
    sampled_as: AtomicU8,
    state: Mutex<TextureState, rank::Texture>,
}

pub struct TextureState {
    pub target: TextureTarget,
    levels: levels::Levels,
    pub sampled_copies: border::SampledCopies,
    /// The cached result of the completeness check. It is cleared when a level or the level range changes.
    chain: Option<sampling::Chain>,
    pub sampler: SamplerState,
    pub base_level: u32,
    pub max_level: u32,
    pub immutable_levels: Option<u32>,
    view_range: view::ViewRange,
    swizzle: Swizzle,
    /// `GL_DEPTH_TEXTURE_MODE`. It is `None` until the application sets it, since the default depends on the API.
    depth_mode: Option<tuff_glsl::ShadowMode>,
    samples_stencil: bool,
    /// The compatibility profile's `GL_GENERATE_MIPMAP`.
    generates_mipmaps: bool,
    priority: f32,
    /// `GL_TEXTURE_TILING_EXT`, which applies only to external memory.
    has_linear_tiling: bool,
    /// The data store and format of a buffer texture.
    pub buffer: Option<(RangeBinding, &'static InternalFormat)>,
}

impl Texture {
    pub fn new(target: TextureTarget) -> Self {
        let state = TextureState {
            target,
            levels: levels::Levels::default(),
            sampled_copies: border::SampledCopies::default(),
            chain: None,
            sampler: match target {
                TextureTarget::Rectangle => SamplerState::RECTANGLE,
                _ if target.is_multisample() => SamplerState::MULTISAMPLE,
                _ => SamplerState::INITIAL,
            },
            base_level: 0,
            max_level: 1000,
            immutable_levels: None,
            view_range: view::ViewRange::default(),
            swizzle: Swizzle::IDENTITY,
            depth_mode: None,
            samples_stencil: false,
            generates_mipmaps: false,
            priority: 1.0,
            has_linear_tiling: false,
            buffer: None,
        };
        Self { target, sampled_as: SampledAs::UNKNOWN.into(), state: Mutex::new(state) }
    }

    #[inline]
    pub fn lock(&self) -> LockedTexture<'_> {
        let state = self.state.lock();
        self.sampled_as.store(SampledAs::UNKNOWN, Relaxed);
        LockedTexture(state, &self.sampled_as)
    }
}

/// A texture's state, with its lock held. The operations that may wait for the GPU are methods of this guard, so that
/// they can release the lock while they wait.
pub struct LockedTexture<'a>(MutexGuard<'a, TextureState, rank::Texture>, &'a AtomicU8);

impl LockedTexture<'_> {
    /// Runs `wait` with the lock released. Another context may redefine the texture meanwhile, so the caller must check
    /// its region again before it writes.
    pub fn unlocked<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let result = MutexGuard::unlocked(&mut self.0, wait);
        self.1.store(SampledAs::UNKNOWN, Relaxed);
        result
    }
}

impl Deref for LockedTexture<'_> {
    type Target = TextureState;

    #[inline]
    fn deref(&self) -> &TextureState {
        &self.0
    }
}

impl DerefMut for LockedTexture<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut TextureState {
        &mut self.0
    }
}

#[derive(Clone, Default)]
pub struct Unit {
    pub textures: [Option<Shared<Texture>>; TARGETS],
    pub sampler: Option<Shared<SamplerObject>>,
    pub lod_bias: f32,
}

pub struct TextureUnits {
    pub active: usize,
    /// The application's units, followed by one that only Tuff's internal draws use.
    pub units: Box<[Unit]>,
    /// The default textures, which are bound when the name is 0.
    defaults: [Shared<Texture>; TARGETS],
    /// The levels of the proxy textures (OpenGL 4.6, section 8.22).
    proxies: FxHashMap<(TextureTarget, u32), LevelShape>,
    pub images: Box<[ImageUnit]>,
}

/// What `glPushAttrib(GL_TEXTURE_BIT)` saves: the bindings, and the sampler state and level range of each bound
/// texture.
pub struct SavedUnits {
    active: usize,
    units: Box<[Unit]>,
    parameters: Vec<(Shared<Texture>, SamplerState, [u32; 2])>,
}

impl TextureUnits {
    pub fn new(limits: &tuff_glsl::Limits) -> Self {
        Self {
            active: 0,
            units: vec![Unit::default(); limits.combined_textures as usize + 1].into(),
            defaults: TextureTarget::BINDABLE.map(|target| Named::new(0, Texture::new(target))),
            proxies: FxHashMap::default(),
            images: vec![ImageUnit::default(); limits.image_units as usize].into(),
        }
    }

    /// The number of units that the application has, which is also the index of the internal unit.
    #[inline]
    pub fn unit_count(&self) -> usize {
        self.units.len() - 1
    }

    pub fn set_overlay(&mut self, texture: Option<Shared<Texture>>) {
        self.units[self.units.len() - 1].textures[TextureTarget::D2 as usize] = texture;
    }

    pub fn save(&self) -> SavedUnits {
        let bound = self.units.iter().flat_map(|unit| unit.textures.iter().flatten()).chain(&self.defaults);
        let parameters = bound.map(|texture| {
            let state = texture.lock();
            (texture.clone(), state.sampler, [state.base_level, state.max_level])
        });
        SavedUnits { active: self.active, units: self.units.clone(), parameters: parameters.collect() }
    }

    /// Restores saved state. A texture that has been deleted since is not bound again.
    pub fn restore(&mut self, saved: SavedUnits) {
        (self.active, self.units) = (saved.active, saved.units);
        for binding in self.units.iter_mut().flat_map(|unit| &mut unit.textures) {
            binding.take_if(|texture| !texture.answers_to(texture.name));
        }
        for (texture, sampler, [base_level, max_level]) in saved.parameters {
            let state = &mut *texture.lock();
            (state.sampler, state.base_level, state.max_level, state.chain) = (sampler, base_level, max_level, None);
        }
    }

    #[inline]
    pub fn bound(&self, unit: usize, target: TextureTarget) -> &Shared<Texture> {
        self.units[unit].textures[target as usize].as_ref().unwrap_or(&self.defaults[target as usize])
    }
}

impl TextureUnits {
    /// The texture that is bound to `target` of the active unit.
    #[inline]
    pub fn active_binding(&self, api: Api, target: TextureTarget) -> Result<&Shared<Texture>> {
        Ok(self.bound(self.active, target.check_bindable(api)?))
    }

    /// The bound texture and cube face for a pixel transfer command. `dimensions` is the digit in the command's name.
    pub fn bound_image(&self, api: Api, target: ImageTarget, dimensions: u8) -> Result<(Shared<Texture>, usize)> {
        let valid = target.part != Part::Proxy && target.texture.has_pixels();
        require(
            valid && target.texture.dimensions() == dimensions,
            error!(InvalidEnum, "the target does not suit this command"),
        )?;
        Ok((self.active_binding(api, target.texture)?.clone(), target.face()?))
    }

    /// Answers `glGet*` for the state of the active unit. `None` if `name` is not part of that.
    pub fn state(&self, api: Api, name: u32) -> Option<Value> {
        match name {
            gl::ACTIVE_TEXTURE => Some((gl::TEXTURE0 + self.active as u32).into()),
            gl::TEXTURE_BUFFER_FORMAT_ARB if api != Api::Es => {
                let texture = self.bound(self.active, TextureTarget::Buffer).lock();
                Some(texture.buffer.as_ref().map_or(gl::R8, |(_, format)| format.raw).into())
            }
            gl::TEXTURE_BUFFER_DATA_STORE_BINDING if api != Api::Es => {
                let texture = self.bound(self.active, TextureTarget::Buffer).lock();
                Some(texture.buffer.as_ref().map_or(0, |(binding, _)| name_of(&binding.buffer)).into())
            }
            _ => self.unit_state(api, name, self.active as u32)?.ok(),
        }
    }

    /// Answers a query of one unit's bindings. `None` if `name` is not one of them.
    pub fn unit_state(&self, api: Api, name: u32, unit: u32) -> Option<Result<Value>> {
        let unit = index_below(unit, self.unit_count());
        let target = match name {
            gl::SAMPLER_BINDING => {
                return Some(unit.map(|unit| name_of(&self.units[unit].sampler).into()));
            }
            gl::TEXTURE_BINDING_CUBE_MAP_ARRAY => TextureTarget::CubeArray,
            gl::TEXTURE_BINDING_1D => TextureTarget::D1,
            gl::TEXTURE_BINDING_2D => TextureTarget::D2,
            gl::TEXTURE_BINDING_3D => TextureTarget::D3,
            gl::TEXTURE_BINDING_1D_ARRAY => TextureTarget::D1Array,
            gl::TEXTURE_BINDING_2D_ARRAY => TextureTarget::D2Array,
            gl::TEXTURE_BINDING_RECTANGLE => TextureTarget::Rectangle,
            gl::TEXTURE_BINDING_CUBE_MAP => TextureTarget::Cube,
            gl::TEXTURE_BINDING_BUFFER => TextureTarget::Buffer,
            gl::TEXTURE_BINDING_2D_MULTISAMPLE => TextureTarget::Multisample,
            gl::TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY => TextureTarget::MultisampleArray,
            _ => return None,
        };
        target.check_bindable(api).ok()?;
        Some(unit.map(|unit| self.bound(unit, target).name.into()))
    }
}

/// The texture for a direct state access pixel transfer command. These treat a cube map as three-dimensional.
pub fn named_image(textures: &mut SharedNames<Texture>, name: u32, dimensions: u8) -> Result<Shared<Texture>> {
    let texture = textures.existing(name)?;
    let own = if texture.target == TextureTarget::Cube { 3 } else { texture.target.dimensions() };
    require(
        texture.target.has_pixels() && own == dimensions,
        error!(InvalidOperation, "the command does not suit a texture of {enum}", texture.target.raw()),
    )
    .map(|()| texture)
}
