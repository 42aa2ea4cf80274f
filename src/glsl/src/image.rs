//! Emulated image load and store: what a variant says about each image slot. Plain data.
//!
//! A Vulkan shader declares the format and the dimensions of the view that it accesses. In GL the image unit has them,
//! and it may name a format that the device cannot store, or one slice of a 3D texture. The caller then binds the view
//! that [`ImageAccess::view`] gives, or the whole 3D level, and the variant makes up the difference.

use serde::{Deserialize, Serialize};

use crate::{Descriptor, DescriptorKind, ImageFormat, Reflection, Scalar};

const FORMATS: u8 = ImageFormat::COUNT as u8;

/// A view that every device can store to, and the format of the texels that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedView {
    /// It has the size of the unit's format, whose bits the shader reinterprets as this one's.
    pub texels: ImageFormat,
    /// The same format, or a wider one that stands in for it.
    pub view: ImageFormat,
}

const PACKED_VIEWS: [PackedView; 12] = {
    const fn packed(texels: &str, view: &str) -> PackedView {
        PackedView { texels: ImageFormat::named(texels), view: ImageFormat::named(view) }
    }
    [
        packed("r8ui", "rgba8ui"),
        packed("rg8ui", "rgba8ui"),
        packed("r16ui", "rgba16ui"),
        packed("r16", "r32f"),
        packed("r16_snorm", "r32f"),
        packed("r32ui", "r32ui"),
        packed("rg16", "rg32f"),
        packed("rg16_snorm", "rg32f"),
        packed("r11f_g11f_b10f", "rgba16f"),
        packed("rg32ui", "rg32ui"),
        packed("rgba16", "rgba32f"),
        packed("rgba16_snorm", "rgba32f"),
    ]
};

impl PackedView {
    /// The views through which a shader can access an image unit of this format.
    pub fn all_for(unit: ImageFormat) -> impl Iterator<Item = PackedView> {
        PACKED_VIEWS.into_iter().filter(move |packed| packed.texels.bytes() == unit.bytes())
    }
}

/// How a shader accesses an image whose view does not have the format that the shader's source declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageAccess {
    /// The format of the image unit.
    pub unit: ImageFormat,
    /// One of [`PackedView::all_for`] that format, if the shader converts the texels itself.
    pub packed: Option<PackedView>,
}

impl ImageAccess {
    /// The format of the view that must be bound.
    pub fn view(self) -> ImageFormat {
        self.packed.map_or(self.unit, |packed| packed.view)
    }

    /// A number from 1. Every draw with new state copies its variant, so a slot takes only a byte there.
    fn code(self) -> u8 {
        let packed = PackedView::all_for(self.unit).position(|packed| Some(packed) == self.packed);
        1 + self.unit.index() as u8 + FORMATS * packed.map_or(0, |index| index as u8 + 1)
    }

    fn from_code(code: u8) -> Option<ImageAccess> {
        let code = code.checked_sub(1)?;
        let unit = ImageFormat::all().nth((code % FORMATS).into())?;
        let packed = (code / FORMATS).checked_sub(1).and_then(|index| PackedView::all_for(unit).nth(index.into()));
        Some(ImageAccess { unit, packed })
    }
}

/// The image slots that a variant accesses in another way than its source declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, bytemuck::NoUninit)]
#[repr(C, packed(4))]
pub struct EmulatedImages {
    /// By slot. The array is in rows because `serde` and `Default` stop at 32 elements.
    accesses: [[u8; 16]; 3],
    slices: u64,
    empty: u64,
}

impl EmulatedImages {
    /// The most images that a program may have. Every slot that is given to a setter must be below it.
    pub const SLOTS: u32 = 48;

    pub fn set_access(&mut self, slot: u32, access: ImageAccess) {
        self.accesses.as_flattened_mut()[slot as usize] = access.code();
    }

    /// Declares the slot's 2D image as a 3D one. The caller puts the slice's number in the block of
    /// [`SamplerParameters`](crate::SamplerParameters): after those, each image slot has a `uvec4` that starts with it.
    pub fn add_slice(&mut self, slot: u32) {
        self.slices |= 1 << slot;
    }

    /// Has the slot's stores and atomic operations do nothing, and its loads give zeros, as GL's do on a unit with no
    /// valid image (OpenGL 4.6, section 8.26).
    pub fn add_empty(&mut self, slot: u32) {
        self.empty |= 1 << slot;
    }

    #[inline]
    pub fn has_formats(&self) -> bool {
        self.accesses != [[0; 16]; 3]
    }

    #[inline]
    pub fn has_slices(&self) -> bool {
        self.slices != 0
    }

    pub(crate) fn access(&self, slot: u32) -> Option<ImageAccess> {
        ImageAccess::from_code(*self.accesses.as_flattened().get(slot as usize)?)
    }

    pub(crate) fn is_slice(&self, slot: u32) -> bool {
        self.slices.checked_shr(slot).is_some_and(|bit| bit & 1 != 0)
    }

    pub(crate) fn is_empty(&self, slot: u32) -> bool {
        self.empty.checked_shr(slot).is_some_and(|bit| bit & 1 != 0)
    }

    pub(crate) fn has_slice_in(&self, descriptor: &Descriptor) -> bool {
        image_slots(descriptor).any(|slot| self.is_slice(slot))
    }

    /// Whether each element of an array of images has a binding of its own. The elements of a Vulkan array have one
    /// type, and emulated ones may differ.
    pub(crate) fn splits(&self, descriptor: &Descriptor) -> bool {
        let is_emulated = |slot| self.is_slice(slot) || self.is_empty(slot) || self.access(slot).is_some();
        descriptor.count > 1 && image_slots(descriptor).any(is_emulated)
    }

    /// The bindings that stand for one of the program's descriptors.
    pub(crate) fn bindings_of(&self, descriptor: Descriptor) -> impl Iterator<Item = Descriptor> + use<> {
        let (parts, count) = if self.splits(&descriptor) { (descriptor.count, 1) } else { (1, descriptor.count) };
        (0..parts).map(move |part| Descriptor {
            binding: descriptor.binding + part,
            first_slot: descriptor.first_slot + part,
            count,
            ..descriptor
        })
    }
}

fn image_slots(descriptor: &Descriptor) -> std::ops::Range<u32> {
    let count = if let DescriptorKind::Image(_) = descriptor.kind { descriptor.count } else { 0 };
    descriptor.first_slot..descriptor.first_slot + count
}

impl ImageFormat {
    /// A format that every device can store, for an image whose unit gives none.
    pub fn default_for(scalar: Scalar) -> ImageFormat {
        match scalar {
            Scalar::Int => const { ImageFormat::named("rgba8i") },
            Scalar::Uint => const { ImageFormat::named("rgba8ui") },
            _ => const { ImageFormat::named("rgba8") },
        }
    }
}

impl Reflection {
    /// The format that the default variant declares for an array of images, or for one. `None` if a view of any format
    /// may be bound.
    #[inline]
    pub fn declared_format(&self, descriptor: &Descriptor) -> Option<ImageFormat> {
        match (descriptor.format, descriptor.kind) {
            (None, DescriptorKind::Image(ty)) if self.images_needing_formats.contains(&descriptor.first_slot) => {
                Some(ImageFormat::default_for(ty.scalar))
            }
            (format, _) => format,
        }
    }

    pub(crate) fn image_slots(&self) -> u32 {
        self.descriptors.iter().map(|descriptor| image_slots(descriptor).len() as u32).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_access_survives_its_code() {
        for unit in ImageFormat::all() {
            for packed in PackedView::all_for(unit).map(Some).chain([None]) {
                let access = ImageAccess { unit, packed };
                assert_eq!(ImageAccess::from_code(access.code()), Some(access));
            }
        }
    }
}
