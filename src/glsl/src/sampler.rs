//! Sampling in software: what a variant says about it, and the block of parameters that its shaders read.
//!
//! A shader does a sampler's work where the device cannot: filtering a format that has no linear filter, a border
//! colour that is not built in, a level-of-detail bias past the device's limit, `GL_CLAMP`, or border texels. The caller
//! then binds a Vulkan sampler that only wraps and reads the nearest texel of the nearest level, with no comparison, bias
//! or clamp. A buffer texture has no sampler, and its parameters give only a swizzle.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use crate::{Descriptor, DescriptorKind, Limits, Reflection, Stages, UNIFORM_SET, Variant};

/// The largest level-of-detail bias on a device whose own is too small: more than any chain of mipmaps is long.
pub const MAX_EMULATED_LOD_BIAS: f32 = 16.0;
/// The texture slots from this one on share the last bit of a mask.
const LAST_BIT: u32 = u32::BITS - 1;

/// The texture slots that a variant samples in software.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, bytemuck::NoUninit)]
#[repr(C)]
pub struct SoftwareSamplers {
    bilinear: u32,
    general: u32,
    /// Those of the general ones that have a [legacy mode](SamplerModes::is_legacy), whose code the others are spared.
    legacy: u32,
}

fn bits_of(first: u32, count: u32) -> u32 {
    let last = (first + count - 1).min(LAST_BIT);
    (u32::MAX << first.min(LAST_BIT)) & (u32::MAX >> (LAST_BIT - last))
}

impl SoftwareSamplers {
    /// Gives a slot the short code for one level of a 2D texture with linear filters and no border, which reads no
    /// parameters. The slot must not be in an array of samplers. Returns `false` if the slot cannot have that code.
    #[must_use]
    pub fn add_bilinear(&mut self, slot: u32) -> bool {
        self.bilinear |= u32::from(slot < LAST_BIT) << slot.min(LAST_BIT);
        slot < LAST_BIT
    }

    /// Gives a slot the code that follows its [`SamplerParameters`].
    pub fn add_general(&mut self, slot: u32, modes: SamplerModes) {
        self.general |= bits_of(slot, 1);
        self.legacy |= if modes.is_legacy() { bits_of(slot, 1) } else { 0 };
    }

    pub(crate) fn is_any_legacy(self, first: u32, count: u32) -> bool {
        self.legacy & bits_of(first, count) != 0
    }

    pub(crate) fn is_bilinear(self, slot: u32) -> bool {
        self.bilinear & bits_of(slot, 1) != 0
    }

    pub(crate) fn is_any_general(self, first: u32, count: u32) -> bool {
        self.general & bits_of(first, count) != 0
    }

    pub(crate) fn names_any(self, first: u32, count: u32) -> bool {
        (self.bilinear | self.general) & bits_of(first, count) != 0
    }

    pub(crate) fn shares_bit(self, slot: u32) -> bool {
        slot >= LAST_BIT
    }
}

impl Variant {
    /// Whether the caller must bind a block at [`Reflection::sampler_slot`], with the parameters of every texture slot
    /// and, if [there are any](crate::EmulatedImages::add_slice), the slices of the image slots.
    pub fn reads_parameters(&self) -> bool {
        self.software_samplers.general != 0 || self.images.has_slices()
    }

    /// The stages that read the block of parameters, if there is one.
    fn parameter_readers(&self, reflection: &Reflection) -> Option<Stages> {
        let readers = reflection.descriptors.iter().filter(|descriptor| match descriptor.kind {
            DescriptorKind::Texture(_) => {
                self.software_samplers.is_any_general(descriptor.first_slot, descriptor.count)
            }
            _ => self.images.has_slice_in(descriptor),
        });
        readers.map(|descriptor| descriptor.stages).reduce(Stages::union)
    }

    /// Those stages, if the block is a storage buffer. It is one if they have no uniform buffer to spare, of the
    /// `uniform_buffers` that a stage may have, beside the one that a wrapper shader takes.
    pub fn stages_in_storage(
        &self,
        reflection: &Reflection,
        uniform_buffers: u32,
        has_wrapper: bool,
    ) -> Option<Stages> {
        let taken = |stages| reflection.descriptors_in(stages, DescriptorKind::UniformBuffer) + u32::from(has_wrapper);
        self.parameter_readers(reflection).filter(|&stages| taken(stages) >= uniform_buffers)
    }

    /// The descriptor of the block of parameters, if there is one.
    pub(crate) fn parameter_block(
        &self,
        reflection: &Reflection,
        limits: &Limits,
        has_wrapper: bool,
    ) -> Option<Descriptor> {
        let stages = self.parameter_readers(reflection)?;
        let has_room = self.stages_in_storage(reflection, limits.stage_uniform_buffers, has_wrapper).is_none();
        Some(Descriptor {
            set: UNIFORM_SET,
            binding: reflection.next_binding(UNIFORM_SET) + 1,
            kind: if has_room { DescriptorKind::UniformBuffer } else { DescriptorKind::StorageBuffer },
            count: 1,
            stages,
            first_slot: reflection.sampler_slot(),
            written: false,
            format: None,
        })
    }
}

impl Reflection {
    /// The uniform buffer slot of the block of [`SamplerParameters`]. The slot before it is a wrapper shader's.
    pub fn sampler_slot(&self) -> u32 {
        self.next_slot(DescriptorKind::UniformBuffer) + 1
    }

    pub(crate) fn texture_slots(&self) -> u32 {
        let textures = self.descriptors.iter().filter(|it| matches!(it.kind, DescriptorKind::Texture(_)));
        textures.map(|descriptor| descriptor.count).sum()
    }
}

bitflags! {
    /// The flags of a software sampler. `sampler.glsl` gets them as macros with the same names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SamplerModes: u32 {
        /// The slot is sampled in software. Without this bit it is left to the device, and its other parameters are not
        /// read.
        const IN_SOFTWARE = 1;
        const LINEAR_MAGNIFY = 1 << 1;
        const LINEAR_MINIFY = 1 << 2;
        const LINEAR_MIPMAP = 1 << 3;
        /// Texels past either end of the axis are the border's. This and each other mode for S is followed by a bit for T
        /// and one for R.
        const BORDER_S = 1 << 4;
        /// The faces of a cube map are filtered each on its own.
        const SEPARATE_FACES = 1 << 7;
        /// The reference of a comparison is clamped to 0..1.
        const FIXED_POINT_DEPTH = 1 << 8;
        /// `GL_CLAMP`: the coordinate is clamped to 0..1, and a nearest filter never reads the border.
        const CLAMP_S = 1 << 9;
        /// The view is of an [`Atlas`], in which the shader must also do the wrapping that the next two modes give.
        const IN_ATLAS = 1 << 12;
        const REPEAT_S = 1 << 13;
        const MIRROR_S = 1 << 16;
    }
}

impl SamplerModes {
    /// These modes for S, as those for another axis.
    pub fn for_axis(self, axis: u8) -> Self {
        Self::from_bits_retain(self.bits() << axis)
    }

    /// Whether any is a mode that only the compatibility profile can ask for.
    fn is_legacy(self) -> bool {
        self.bits() >= Self::CLAMP_S.bits()
    }
}

/// A texture whose levels have border texels, and lie from left to right in one level of an image, each with its border.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Atlas {
    /// The size of the first level without its border. It is 1 along the axes that the texture lacks.
    pub size: [u32; 3],
    pub levels: u32,
}

/// The state of one software sampler. The default leaves the slot to the device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SamplerParameters {
    pub modes: SamplerModes,
    /// A bit each for whether a reference passes that is less than, equal to and greater than the depth.
    pub comparison: u32,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    /// The last level that may be read, counted from the view's first.
    pub last_level: u32,
    /// The bits of the border colour as the shader sees it, after any swizzle. For a buffer texture, the component of the
    /// fetched texel that each component is taken from.
    pub border: [u32; 4],
    pub atlas: Atlas,
}

impl SamplerParameters {
    pub const VECTORS: u32 = 3;

    /// The element of the block, as three `uvec4`s.
    pub fn vectors(&self) -> [[u32; 4]; Self::VECTORS as usize] {
        let lods = [self.lod_bias, self.min_lod, self.max_lod, self.last_level as f32];
        let Atlas { size: [width, height, depth], levels } = self.atlas;
        [
            [self.modes.bits(), self.comparison, width | height << 16, depth | levels << 16],
            lods.map(f32::to_bits),
            self.border,
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_slots_share_a_bit_and_never_take_the_short_code() {
        let mut software = SoftwareSamplers::default();
        assert!(software.add_bilinear(30) && !software.add_bilinear(31) && !software.is_any_general(0, 32));
        software.add_general(70, SamplerModes::IN_SOFTWARE);
        assert!(software.is_any_general(31, 1) && software.is_any_general(29, 4) && !software.is_any_general(0, 31));
        assert!(software.is_bilinear(30) && !software.is_bilinear(70));
    }
}
