//! Fills a program's image slots, and notes which of them its shaders must emulate.

use tuff_glsl::{Descriptor, DescriptorKind, Dim, EmulatedImages, ImageAccess, ImageFormat, TextureType};
use tuff_wire::record::{BindImage, BindTexelBuffer};

use super::buffers::Slots;
use crate::{
    Result,
    objects::{
        program::Executable,
        texture::{
            Sampled, TextureTarget, TextureUnits,
            storable::{format_of, is_storable},
            storage_image::BoundImage,
        },
    },
    state::Dirty,
    stream::Recorder,
};

/// What the bound images ask of shaders.
#[derive(Default)]
pub struct ImageNeeds {
    pub emulated: EmulatedImages,
    /// Whether `emulated` differs from its default.
    pub are_any: bool,
    /// By slot, the slice of a 3D texture that it stands for. Those of other slots mean nothing, and may be missing.
    pub slices: Vec<u32>,
}

impl Slots {
    /// Returns what the new images make dirty. Their needs reach the variant together with those of the textures.
    pub(super) fn bind_image_units(
        &mut self,
        executable: &Executable,
        units: &TextureUnits,
        recorder: &mut Recorder,
    ) -> Result<Dirty> {
        if executable.images.is_empty() && !self.image_needs.are_any {
            return Ok(Dirty::empty());
        }
        let (reflection, mut emulated, mut has_new_slice) = (executable.reflection(), EmulatedImages::default(), false);
        for descriptor in &reflection.descriptors {
            let DescriptorKind::Image(wanted) = descriptor.kind else { continue };
            if reflection.shared_spill.is_some_and(|spill| spill.descriptor == *descriptor) {
                continue;
            }
            let declared = reflection.declared_format(descriptor);
            for slot in descriptor.first_slot..descriptor.first_slot + descriptor.count {
                let unit = &units.images[executable.images[slot as usize].unit()];
                let BoundImage { view, access, slice } = match unit.resolve(recorder, wanted, descriptor.written)? {
                    Some(image) => image,
                    None => {
                        // A shader could otherwise read back what it stored to the placeholder.
                        if descriptor.written {
                            emulated.add_empty(slot);
                        }
                        self.empty_image(recorder, wanted, descriptor, declared)?
                    }
                };
                let is_as_declared = access.packed.is_none()
                    && declared.map_or(access.unit.scalar() == wanted.scalar, |format| format == access.unit);
                if !is_as_declared {
                    emulated.set_access(slot, access);
                }
                if let Some(slice) = slice {
                    emulated.add_slice(slot);
                    let slices = &mut self.image_needs.slices;
                    slices.resize(slices.len().max(slot as usize + 1), 0);
                    has_new_slice |= std::mem::replace(&mut slices[slot as usize], slice) != slice;
                }
                self.send_image(recorder, slot, view);
            }
        }
        self.image_needs.are_any = emulated != EmulatedImages::default();
        let is_unchanged = std::mem::replace(&mut self.image_needs.emulated, emulated) == emulated;
        Ok(Dirty::TEXTURES.unless(is_unchanged && !has_new_slice))
    }

    fn send_image(&mut self, recorder: &mut Recorder, slot: u32, image: Sampled) {
        if self.images.differs(slot, image) {
            match image {
                Sampled::Image(view, _) => recorder.stream.write(BindImage { slot, view }),
                Sampled::Buffer(range, format) => {
                    recorder.stream.write(BindTexelBuffer { slot, range, format, storage: true })
                }
            }
        }
    }

    /// A placeholder has the format that the shader declares if it can, so that reading it needs no variant.
    #[cold]
    fn empty_image(
        &mut self,
        recorder: &mut Recorder,
        wanted: TextureType,
        descriptor: &Descriptor,
        declared: Option<ImageFormat>,
    ) -> Result<BoundImage> {
        let target = TextureTarget::of_sampler(wanted);
        let unit = declared.filter(|&format| is_storable(recorder.capabilities(), target, format_of(format)));
        let unit = unit.unwrap_or(ImageFormat::default_for(wanted.scalar));
        let view = if wanted.dim == Dim::Buffer {
            let filler = if descriptor.written { &mut self.sink } else { &mut self.zeros };
            Sampled::Buffer(filler.range(recorder)?, format_of(unit))
        } else {
            self.placeholders.image(recorder, wanted, format_of(unit), descriptor.written)?
        };
        Ok(BoundImage { view, access: ImageAccess { unit, packed: None }, slice: None })
    }
}
