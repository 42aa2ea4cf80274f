//! Texture completeness (OpenGL 4.6, section 8.17), and the image view and sampler through which a shader reads a
//! complete texture.
//!
//! A draw calls this with the texture's lock held, and binds a placeholder if there is no result.

use std::sync::atomic::Ordering::Relaxed;

use tuff_glsl::{Atlas, Dim, Scalar, ShadowMode, TextureType};
use tuff_pixel::{Channel, Format, Numeric, Swizzle};
use tuff_wire::{Aspects, BufferRange, Capabilities, Filter, FloatBits, FormatUses, ImageUsage, Sampler, View, Wrap};

use super::{LevelShape, LockedTexture, SamplerState, Texture, TextureState, TextureTarget, sampler::WrapMode};
use crate::{Api, Result, format::Base, stream::Recorder};

/// The contents of one texture or image descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sampled {
    Image(View, Sampler),
    Buffer(BufferRange, Format),
}

/// The parts of a texture's sampler state that Vulkan has no equivalent for, and that a shader variant must implement.
#[derive(Clone, Copy)]
pub struct ShaderNeeds {
    /// The axes that wrap by the compatibility profile's `GL_CLAMP`, under a filter for which that differs from clamping
    /// to the edge.
    pub clamps: [bool; 3],
    pub depth_mode: ShadowMode,
    /// The texture has a border, so the view is of a copy, which each draw must ask for again.
    pub is_copy: bool,
    /// The layout of that copy, if it holds the border too.
    pub atlas: Option<Atlas>,
    /// The swizzle of a buffer texture, for which Vulkan's views have none.
    pub buffer_swizzle: Swizzle,
    /// Whether the device may lack the filter or the border colour, so that a draw must check if the shader has to
    /// sample in software.
    pub may_need_software: bool,
}

impl ShaderNeeds {
    pub const NONE: Self = Self {
        clamps: [false; 3],
        depth_mode: ShadowMode::Luminance,
        is_copy: false,
        atlas: None,
        buffer_swizzle: Swizzle::IDENTITY,
        may_need_software: false,
    };

    /// Whether there are any that come from the compatibility profile's state.
    pub fn are_of_compatibility(&self) -> bool {
        self.clamps != [false; 3]
            || self.depth_mode != ShadowMode::Luminance
            || self.is_copy
            || self.buffer_swizzle != Swizzle::IDENTITY
    }
}

/// The range of levels that sampling would use, and whether they are all defined consistently.
#[derive(Clone, Copy)]
pub struct Chain {
    pub first: u32,
    pub last: u32,
    /// The shape of the first level, if all of its faces are defined alike.
    pub top: Option<LevelShape>,
    pub mipmap_complete: bool,
}

/// What the fixed-function texture environment needs to know of a complete texture.
#[derive(Clone, Copy)]
pub struct SampledAs {
    pub base: Base,
    /// Whether it compares depth.
    pub compares: bool,
}

impl SampledAs {
    /// The code of an incomplete texture.
    const INCOMPLETE: u8 = 0;
    /// What a texture holds in place of a code when its state may have changed.
    pub(super) const UNKNOWN: u8 = u8::MAX;

    #[inline]
    pub fn code(self) -> u8 {
        (self.base as u8 + 1) << 1 | u8::from(self.compares)
    }

    #[inline]
    pub fn of_code(code: u8) -> Option<Self> {
        use Base::*;
        let bases = [Red, Rg, Rgb, Rgba, Alpha, Luminance, LuminanceAlpha, Intensity, Depth, Stencil, DepthStencil];
        Some(Self { base: *bases.get(usize::from(code >> 1).checked_sub(1)?)?, compares: code & 1 != 0 })
    }
}

impl Texture {
    /// `None` if the texture is incomplete. Without a sampler object it seldom takes the lock.
    #[inline]
    pub fn sampled_as(&self, sampler: Option<SamplerState>) -> Option<SampledAs> {
        match self.sampled_as.load(Relaxed) {
            code if code != SampledAs::UNKNOWN && sampler.is_none() => SampledAs::of_code(code),
            _ => self.find_sampled_as(sampler),
        }
    }

    #[inline(never)]
    fn find_sampled_as(&self, sampler: Option<SamplerState>) -> Option<SampledAs> {
        let mut state = self.lock();
        match sampler {
            Some(_) => state.sampled_as(sampler),
            None => state.unlock_keeping_sampled_as(),
        }
    }
}

impl LockedTexture<'_> {
    /// Releases the lock, and leaves the answer to [`Texture::sampled_as`] where that need not take the lock for it.
    pub fn unlock_keeping_sampled_as(mut self) -> Option<SampledAs> {
        let found = self.sampled_as(None);
        self.1.store(found.map_or(SampledAs::INCOMPLETE, SampledAs::code), Relaxed);
        found
    }
}

pub fn scalar_of(numeric: Numeric) -> Scalar {
    match numeric {
        Numeric::Uint => Scalar::Uint,
        Numeric::Sint => Scalar::Int,
        _ => Scalar::Float,
    }
}

/// The format of integers whose texels are as large as those of a colour level.
fn integer_twin(shape: LevelShape, scalar: Scalar) -> Option<Format> {
    use Format::*;
    let is_color = shape.format.base.aspects() == Aspects::COLOR;
    let as_large = |format: &Format| is_color && format.info().block_bytes == shape.stored.info().block_bytes;
    let unsigned = [R8Uint, R16Uint, R32Uint, Rg32Uint, Rgba32Uint].into_iter().find(as_large)?;
    [Some(unsigned), unsigned.other_sign()].into_iter().flatten().find(|it| scalar_of(it.info().numeric) == scalar)
}

impl TextureState {
    #[inline]
    pub fn chain(&mut self) -> Chain {
        self.chain.unwrap_or_else(|| *self.chain.insert(self.find_chain()))
    }

    fn find_chain(&self) -> Chain {
        let (first, limit) = match self.immutable_levels {
            Some(levels) => {
                let first = self.base_level.min(levels - 1);
                (first, self.max_level.clamp(first, levels - 1))
            }
            None => (self.base_level, self.max_level),
        };
        let continues = |top: &LevelShape, level| {
            let face_fits =
                |face| self.shape(level, face).is_some_and(|own| top.continues_in(self.target, level - first, &own));
            (0..self.target.faces()).all(face_fits)
        };
        let top = self.shape(first, 0).filter(|top| !top.inner(self.target).is_empty() && continues(top, first));
        let last =
            top.map_or(first, |top| (first + self.target.chain_length(top.inner(self.target).size) - 1).min(limit));
        let mipmap_complete =
            top.is_some_and(|top| first <= last && (first..=last).all(|level| continues(&top, level)));
        Chain { first, last, top, mipmap_complete }
    }

    pub fn is_complete(&mut self, sampler: &SamplerState) -> bool {
        let chain = self.chain();
        let mipmapped = self.target.has_mipmaps() && sampler.minify.filters().1.is_some();
        if mipmapped { chain.mipmap_complete } else { chain.top.is_some() }
    }

    fn sampled_as(&mut self, sampler: Option<SamplerState>) -> Option<SampledAs> {
        let sampler = sampler.unwrap_or(self.sampler);
        let base = self.chain().top.filter(|_| self.is_complete(&sampler))?.format.base;
        let as_depth = match self.depth_mode.unwrap_or(ShadowMode::Luminance) {
            ShadowMode::Red => Base::Red,
            ShadowMode::Luminance => Base::Luminance,
            ShadowMode::Intensity => Base::Intensity,
            ShadowMode::Alpha => Base::Alpha,
        };
        let is_depth = base.aspects().contains(Aspects::DEPTH);
        let compares = is_depth && sampler.compare_mode == super::sampler::CompareMode::Reference;
        Some(SampledAs { base: if is_depth { as_depth } else { base }, compares })
    }

    fn depth_swizzle(&self, api: Api, shape: LevelShape) -> Swizzle {
        use Channel::*;
        let legacy = api == Api::Compatibility || (api == Api::Es && !shape.format.is_sized());
        Swizzle(match self.depth_mode.unwrap_or(if legacy { ShadowMode::Luminance } else { ShadowMode::Red }) {
            ShadowMode::Red => [R, Zero, Zero, One],
            ShadowMode::Luminance => [R, R, R, One],
            ShadowMode::Intensity => [R; 4],
            ShadowMode::Alpha => [Zero, Zero, Zero, R],
        })
    }

    /// The descriptor for a sampler of type `wanted`, and what is left to the shader. `None` if the texture is incomplete,
    /// or of a kind that such a sampler cannot read. `is_seamless` is the context's state for cube maps.
    pub fn sampled(
        &mut self,
        recorder: &mut Recorder,
        api: Api,
        sampler: Option<SamplerState>,
        wanted: TextureType,
        is_seamless: bool,
    ) -> Result<Option<(Sampled, ShaderNeeds)>> {
        if self.target == TextureTarget::Buffer {
            let suits = self.buffer.as_ref().filter(|(_, format)| scalar_of(format.numeric()) == wanted.scalar);
            return Ok(suits.and_then(|(binding, format)| {
                let (texels, buffer_swizzle) = format.buffer_texels()?;
                Some((
                    Sampled::Buffer(binding.use_in(&recorder.stream)?, texels),
                    ShaderNeeds { buffer_swizzle, ..ShaderNeeds::NONE },
                ))
            }));
        }
        let state = if wanted.multisampled { SamplerState::MULTISAMPLE } else { sampler.unwrap_or(self.sampler) };
        let chain = self.chain();
        let Some(mut shape) = chain.top.filter(|_| self.is_complete(&state)) else { return Ok(None) };
        // Sampling integers with a sampler of the other signedness is undefined in GL and invalid in Vulkan, but
        // programs expect to get the bits.
        let twin = shape.stored.other_sign().filter(|twin| scalar_of(twin.info().numeric) == wanted.scalar);
        // A shader may also ask the size or the samples of a texture that it could not sample. The view that this needs
        // can cost an image its compression, so it is kept to the multisampled ones, which are seldom bound by
        // accident.
        let is_unlike = wanted.multisampled && scalar_of(shape.stored.info().numeric) != wanted.scalar;
        if let Some(twin) = twin.or_else(|| integer_twin(shape, wanted.scalar).filter(|_| is_unlike)) {
            self.require_usage(ImageUsage::ANY_FORMAT);
            shape.stored = twin;
        }

        let viewed = state.srgb.view_format(shape.stored);
        if viewed != shape.stored && viewed.is_compressed() {
            self.require_usage(ImageUsage::TWIN_FORMAT);
        }
        shape.stored = viewed;

        let available = shape.format.base.aspects();
        let (aspects, scalar, swizzle) = if available == Aspects::COLOR {
            (available, scalar_of(shape.stored.info().numeric), shape.sampled())
        } else if available == Aspects::STENCIL || (self.samples_stencil && available.contains(Aspects::STENCIL)) {
            (Aspects::STENCIL, Scalar::Uint, Swizzle([Channel::R, Channel::Zero, Channel::Zero, Channel::One]))
        } else {
            (Aspects::DEPTH, Scalar::Float, self.depth_swizzle(api, shape))
        };
        let (minify, mipmap) = state.minify.filters();
        let filters = [Some(state.magnify), Some(minify), mipmap].contains(&Some(Filter::Linear));

        if scalar != wanted.scalar
            || (wanted.shadow && aspects != Aspects::DEPTH)
            || (filters && scalar != Scalar::Float)
        {
            return Ok(None);
        }

        // `texelFetch` reaches every level of a complete chain, whatever the filter.
        let last = if chain.mipmap_complete { chain.last } else { chain.first };
        let (target, swizzle) =
            (self.target, if wanted.shadow { Swizzle::IDENTITY } else { swizzle.then(self.swizzle) });
        let mut sampler = describe(recorder.capabilities(), &state, shape, wanted);
        sampler.separate_faces = wanted.dim == Dim::Cube && !is_seamless && wanted.scalar == Scalar::Float;
        // Seamless filtering ignores the wrap modes (OpenGL 4.6, section 8.13.1).
        let wraps = |axis: usize| match wanted.dim {
            Dim::Cube => sampler.separate_faces && axis < 2,
            _ => axis < wanted.axes().into(),
        };
        let reaches_border = |axis: usize| wraps(axis) && sampler.wrap[axis] == Wrap::ClampToBorder;
        let (first, atlas) = match shape.has_border {
            true => self.copy_for_sampling(recorder, shape, chain.first..=last, (0..3).any(reaches_border))?,
            false => (self.gather(recorder, chain.first..=last)?, None),
        };
        let whole = first.view(&recorder.stream, target, if atlas.is_some() { 1 } else { last - chain.first + 1 });
        let needs = ShaderNeeds {
            clamps: [0, 1, 2].map(|axis| state.wrap[axis] == WrapMode::Clamp && reaches_border(axis)),
            depth_mode: self.depth_mode.unwrap_or(ShadowMode::Luminance),
            is_copy: shape.has_border,
            atlas,
            ..ShaderNeeds::NONE
        };
        Ok(Some((Sampled::Image(View { format: shape.stored, aspects, swizzle, ..whole }, sampler), needs)))
    }
}

/// The border colour. Channels that the format lacks are filled from those that it has, so that black and white match
/// Vulkan's built-in border colours.
fn border_color(state: &SamplerState, shape: LevelShape, integer: bool) -> [u32; 4] {
    let (base, color) = (shape.format.base, if integer { state.border } else { shape.format.clamp(state.border) });
    let colors = base.colors().max(usize::from(base != Base::Alpha));
    let [red, green, blue] =
        [0, 1, 2].map(|channel| if colors == 0 { color[3] } else { color[channel.min(colors - 1)] });
    [red, green, blue, if base.has_alpha() { color[3] } else { red }]
}

/// The sampler as GL asks for it. The draw then moves into the shader whatever the device cannot do.
fn describe(capabilities: &Capabilities, state: &SamplerState, shape: LevelShape, wanted: TextureType) -> Sampler {
    let integer = wanted.scalar != Scalar::Float;
    let can_filter = !integer && (wanted.shadow || capabilities.format(shape.stored).uses.contains(FormatUses::FILTER));
    let (minify, mipmap) = state.minify.filters();
    let wrap = state.wrap.map(|mode| mode.wrap(state.blends_texels()));
    let uses_border = wrap[..wanted.axes().into()].contains(&Wrap::ClampToBorder);

    Sampler {
        magnify: state.magnify,
        minify,
        mipmap,
        wrap,
        compare: wanted.shadow.then_some(state.compare),
        anisotropy: if can_filter { state.anisotropy.min(capabilities.limits.anisotropy) as u8 } else { 1 },
        separate_faces: false,
        integer_border: wrap.contains(&Wrap::ClampToBorder) && integer,
        border_format: None,
        min_lod: FloatBits::new(state.min_lod.min(state.max_lod)),
        max_lod: FloatBits::new(state.max_lod.max(state.min_lod)),
        lod_bias: FloatBits::new(state.lod_bias),
        border: if uses_border { border_color(state, shape, integer) } else { [0; 4] },
    }
}
