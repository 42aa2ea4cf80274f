//! Which parts of a context's state have changed since its last draw.
//!
//! Setters mark these bits, and the draw path clears each as it acts on it.

use bitflags::bitflags;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Dirty: u32 {
        /// Which executable draws, and whether it suits the primitive mode.
        const PROGRAM = 1;
        /// The draw framebuffer and its attachments.
        const TARGET = 1 << 1;
        /// The vertex array and the buffers that it reads.
        const VERTICES = 1 << 2;
        /// The values of attributes that have no array.
        const CURRENT_VALUES = 1 << 3;
        /// The viewports, depth ranges and scissors.
        const VIEWPORT = 1 << 4;
        const RASTER = 1 << 5;
        const DEPTH_STENCIL = 1 << 6;
        const BLEND = 1 << 7;
        /// The numbers that Vulkan always takes as dynamic state, such as the blend colour and the line width.
        const VALUES = 1 << 8;
        /// State that selects a shader variant or the primitive assembly.
        const VARIANT = 1 << 9;
        /// GL state that shaders read as uniforms.
        const STATE_UNIFORMS = 1 << 10;
        /// Which textures are bound.
        const TEXTURES = 1 << 11;
        /// Storage buffers, atomic counters and images.
        const STORAGE = 1 << 12;
        /// The uniforms that are in no block, as far as they are not push constants.
        const LOOSE_BLOCK = 1 << 13;
        const UNIFORM_BUFFERS = 1 << 14;
        const PUSH_CONSTANTS = 1 << 15;
        /// The state uniforms that follow from the model-view matrix.
        const MODEL_VIEW = 1 << 16;
        /// The view or the sampler of any texture, bound or not.
        const SAMPLING = 1 << 17;
        /// State that decides the code of fixed-function shaders, other than enables, textures and matrices.
        const FIXED_FUNCTION_CODE = 1 << 18;
    }
}

macro_rules! groups {
    ($($(#[$doc:meta])* $name:ident = $($part:ident)|*;)*) => {
        impl Dirty { $($(#[$doc])* pub const $name: Self = Self::empty()$(.union(Self::$part))*;)* }
    };
}

groups! {
    /// Everything that can name a buffer.
    BUFFERS = VERTICES | UNIFORM_BUFFERS | TEXTURES | STORAGE;
    /// Everything that can name an image.
    IMAGES = TARGET | TEXTURES | SAMPLING | STORAGE;
    /// Everything that notes an object's last use, and so must be bound again in each new chunk.
    RESOURCES = BUFFERS | IMAGES | VARIANT | LOOSE_BLOCK | CURRENT_VALUES;
    FIXED_STAGES = VIEWPORT | RASTER | DEPTH_STENCIL | BLEND | VALUES;
    PROGRAM_INPUTS = STATE_UNIFORMS | MODEL_VIEW | TEXTURES | STORAGE | LOOSE_BLOCK;
    /// What a draw's plan depends on.
    PLAN = FIXED_STAGES | VARIANT;
    /// The bindings that do not change between most draws.
    SELDOM_BOUND = STATE_UNIFORMS | MODEL_VIEW | TEXTURES | SAMPLING | STORAGE | TARGET;
    DEPENDS_ON_TARGET = PROGRAM | FIXED_STAGES | VARIANT | STATE_UNIFORMS;
    DEPENDS_ON_PROGRAM = PROGRAM | VARIANT | VERTICES | PROGRAM_INPUTS | UNIFORM_BUFFERS | PUSH_CONSTANTS;
}

impl Dirty {
    /// Stores `value` in `field`, and marks `stale` if that changes it.
    #[inline]
    pub fn store<T: PartialEq>(&mut self, field: &mut T, value: T, stale: Self) {
        if *field != value {
            *field = value;
            *self |= stale;
        }
    }

    /// These flags, or none if the state `is_unchanged`.
    #[inline]
    pub fn unless(self, is_unchanged: bool) -> Self {
        if is_unchanged { Self::empty() } else { self }
    }
}
