//! Fills a program's texture slots.
//!
//! Working out the view and the sampler of a texture takes the texture's lock, and notes its image's last use. The result
//! holds until [`Dirty::SAMPLING`] is marked, as it is by every new chunk, so it is cached until then. Another context's
//! changes advance the share group's sampling epoch, which empties the cache too.

use std::sync::Arc;

use tuff_glsl::{SamplerParameters, TextureType, Variant};
use tuff_pixel::Swizzle;
use tuff_wire::{
    FloatBits, Stream,
    record::{BindTexelBuffer, BindTexture},
};

use super::buffers::{SlotTable, Slots};
use crate::{
    Api, Result,
    emulate::sampler,
    objects::{
        program::{Executable, OpaqueSlot},
        texture::{Sampled, SamplerState, ShaderNeeds, TextureTarget, TextureUnits, Unit, sampler::SrgbDecode},
    },
    state::{Dirty, Enables, PipelineState},
    stream::Recorder,
};

const CACHE_ENTRIES: usize = 64;

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub api: Api,
    pub state: &'a PipelineState,
    pub units: &'a TextureUnits,
    pub executable: &'a Executable,
}

#[derive(Clone, Copy, PartialEq)]
struct CacheKey {
    /// The addresses of the texture and of the sampler object. Deleting either marks `SAMPLING`.
    objects: [usize; 2],
    wanted: TextureType,
    /// The unit's level-of-detail bias.
    bias: FloatBits,
    is_seamless: bool,
    is_fetched: bool,
    generation: u64,
}

#[derive(Clone, Copy)]
struct Resolved {
    key: CacheKey,
    sampled: Sampled,
    needs: ShaderNeeds,
    /// Whether it asks nothing of the shader.
    is_plain: bool,
    /// Each result gets a new number, so a slot that holds this number needs no comparison.
    serial: u64,
}

pub struct TextureSlots {
    sent: SlotTable<Sampled>,
    /// By slot: the serial number of the plain result that it holds, or else 0.
    sent_serials: Vec<u64>,
    last_serial: u64,
    /// By the low bits of the texture's name.
    cache: Box<[Option<Resolved>; CACHE_ENTRIES]>,
    /// Raising it empties the cache.
    generation: u64,
    sampling_epoch: u64,
    /// The default variant, with what the bound textures and images ask of shaders.
    pub variant: Variant,
    /// What every draw must treat as dirty. Nothing marks the copy of a texture with borders as out of date, so each draw
    /// asks that texture again.
    pub per_draw: Dirty,
    /// Whether the textures and images ask anything of shaders.
    has_needs: bool,
    /// The parameters of the software samplers, by slot.
    software_parameters: Vec<SamplerParameters>,
}

impl Default for TextureSlots {
    fn default() -> Self {
        Self {
            sent: SlotTable::default(),
            sent_serials: Vec::new(),
            last_serial: 0,
            cache: Box::new([None; CACHE_ENTRIES]),
            generation: 0,
            sampling_epoch: 0,
            variant: Variant::default(),
            per_draw: Dirty::empty(),
            has_needs: false,
            software_parameters: Vec::new(),
        }
    }
}

/// What a unit's texture gives the sampler of `key`.
#[inline(never)]
fn resolve(
    inputs: Inputs,
    unit: usize,
    key: CacheKey,
    serial: u64,
    slots: &mut Slots,
    recorder: &mut Recorder,
) -> Result<Resolved> {
    let (sampler, wanted) = (inputs.units.units[unit].sampler.as_ref().map(|sampler| *sampler.lock()), key.wanted);
    let found = {
        let mut texture = inputs.units.bound(unit, TextureTarget::of_sampler(wanted)).lock();
        // `texelFetch` decodes sRGB whatever the parameter says (`EXT_texture_sRGB_decode`).
        let decoding = SamplerState { srgb: SrgbDecode::Decode, ..sampler.unwrap_or(texture.sampler) };
        let sampler = if key.is_fetched { Some(decoding) } else { sampler };
        let found = texture.sampled(recorder, inputs.api, sampler, wanted, key.is_seamless)?;
        if inputs.api == Api::Compatibility {
            texture.unlock_keeping_sampled_as();
        }
        found
    };
    let (mut sampled, mut needs) = match found {
        Some(found) => found,
        None => (slots.empty_texture(recorder, wanted)?, ShaderNeeds::NONE),
    };
    if let Sampled::Image(view, sampler) = &mut sampled {
        let (capabilities, bias) = (recorder.capabilities(), sampler.lod_bias.get() + key.bias.get());
        needs.may_need_software =
            sampler::may_be_needed(capabilities, view, sampler) || bias.abs() > sampler::native_bias(capabilities);
        sampler.lod_bias = FloatBits::new(bias);
    }
    if inputs.api != Api::Compatibility {
        needs.depth_mode = ShaderNeeds::NONE.depth_mode;
    }
    let is_plain = !needs.may_need_software && !needs.are_of_compatibility();
    Ok(Resolved { key, sampled, needs, is_plain, serial })
}

#[inline(always)]
fn send(sent: &mut SlotTable<Sampled>, slot: u32, sampled: &Sampled, stream: &mut Stream) {
    if sent.differs(slot, *sampled) {
        match *sampled {
            Sampled::Image(view, sampler) => stream.write(BindTexture { slot, view, sampler }),
            Sampled::Buffer(range, format) => stream.write(BindTexelBuffer { slot, range, format, storage: false }),
        }
    }
}

impl TextureSlots {
    /// Returns what the new textures make dirty.
    #[inline]
    pub fn bind(&mut self, inputs: Inputs, dirty: Dirty, slots: &mut Slots, recorder: &mut Recorder) -> Result<Dirty> {
        let epoch = recorder.member.sampling_epoch();
        let is_stale = std::mem::replace(&mut self.sampling_epoch, epoch) != epoch || dirty.contains(Dirty::SAMPLING);
        self.generation += u64::from(is_stale);
        let readers = &inputs.executable.textures;
        self.sent_serials.resize(self.sent_serials.len().max(readers.len()), 0);
        if slots.image_needs.are_any {
            return self.bind_with_needs(inputs, slots, recorder);
        }
        for (slot, reader) in readers.iter().enumerate() {
            let index = self.find(inputs, reader, slots, recorder)?;
            let Some(resolved @ Resolved { is_plain: true, .. }) = &self.cache[index] else {
                return self.bind_with_needs(inputs, slots, recorder);
            };
            if std::mem::replace(&mut self.sent_serials[slot], resolved.serial) != resolved.serial {
                send(&mut self.sent, slot as u32, &resolved.sampled, &mut recorder.stream);
            }
        }
        self.per_draw = Dirty::empty();
        Ok(if self.has_needs { self.set_variant(Variant::default()) } else { Dirty::empty() })
    }

    /// Binds every slot, when some texture or image asks something of the shader.
    #[inline(never)]
    fn bind_with_needs(&mut self, inputs: Inputs, slots: &mut Slots, recorder: &mut Recorder) -> Result<Dirty> {
        let mut variant = Variant { images: slots.image_needs.emulated, ..Variant::default() };
        let mut reads_copies = false;
        self.software_parameters.clear();
        for (slot, reader) in (0..).zip(&inputs.executable.textures) {
            let index = self.find(inputs, reader, slots, recorder)?;
            let Some(Resolved { mut sampled, needs, is_plain, serial, .. }) = self.cache[index] else { continue };
            if !is_plain {
                let slot = sampler::Slot { number: slot, ty: reader.wanted, is_element: reader.is_element };
                let (device, block) = (recorder.device(), &mut self.software_parameters);
                match &mut sampled {
                    Sampled::Image(view, sampler) => {
                        let plan =
                            sampler::plan(device.capabilities(), &device.custom_borders, slot, view, sampler, &needs);
                        *sampler = plan.apply(slot, &mut variant, block);
                    }
                    Sampled::Buffer(..) if needs.buffer_swizzle == Swizzle::IDENTITY => {}
                    Sampled::Buffer(..) => sampler::swizzle_buffer(slot, needs.buffer_swizzle, &mut variant, block),
                }
                variant.shadow_modes = variant.shadow_modes.with(slot.number, needs.depth_mode);
                reads_copies |= needs.is_copy;
            }
            self.sent_serials[slot as usize] = if is_plain { serial } else { 0 };
            send(&mut self.sent, slot, &sampled, &mut recorder.stream);
        }
        if variant.reads_parameters() {
            self.bind_software_parameters(inputs.executable, slots, recorder)?;
        }
        self.per_draw = Dirty::SAMPLING.unless(!reads_copies);
        Ok(self.set_variant(variant))
    }

    #[inline(never)]
    fn set_variant(&mut self, variant: Variant) -> Dirty {
        self.has_needs = variant != Variant::default();
        Dirty::VARIANT.unless(std::mem::replace(&mut self.variant, variant) == variant)
    }

    /// Makes sure that the cache has what a unit's texture gives `reader`, and returns its index there.
    #[inline(always)]
    fn find(
        &mut self,
        inputs: Inputs,
        reader: &OpaqueSlot,
        slots: &mut Slots,
        recorder: &mut Recorder,
    ) -> Result<usize> {
        let (unit, wanted) = (reader.unit(), reader.wanted);
        let (texture, Unit { sampler, lod_bias, .. }) =
            (inputs.units.bound(unit, TextureTarget::of_sampler(wanted)), &inputs.units.units[unit]);
        let key = CacheKey {
            objects: [Arc::as_ptr(texture).addr(), sampler.as_ref().map_or(0, |sampler| Arc::as_ptr(sampler).addr())],
            wanted,
            bias: FloatBits::new(*lod_bias),
            is_seamless: inputs.state.enabled.contains(Enables::TEXTURE_CUBE_MAP_SEAMLESS),
            is_fetched: reader.is_fetched,
            generation: self.generation,
        };
        let index = texture.name as usize % CACHE_ENTRIES;
        match &mut self.cache[index] {
            // A buffer texture is never taken from the cache, since its buffer can change size without telling it.
            Some(Resolved { key: known, sampled: Sampled::Image(..), .. }) if *known == key => {}
            entry => {
                self.last_serial += 1;
                *entry = Some(resolve(inputs, unit, key, self.last_serial, slots, recorder)?);
            }
        }
        Ok(index)
    }

    #[cold]
    fn bind_software_parameters(
        &mut self,
        executable: &Executable,
        slots: &mut Slots,
        recorder: &mut Recorder,
    ) -> Result {
        let (block, limits) = (&mut self.software_parameters, &recorder.capabilities().limits);
        block.resize(executable.textures.len(), SamplerParameters::default());
        // The shader may declare the block as a uniform or as a storage buffer.
        let alignment = limits.uniform_alignment.max(limits.storage_alignment).max(16);
        let slices = if slots.image_needs.emulated.has_slices() { executable.images.len() } else { 0 };
        let vectors = block.len() * SamplerParameters::VECTORS as usize + slices;
        let (start, room) = recorder.transient(vectors * size_of::<[u32; 4]>(), alignment)?;
        let range = start.with_size(room.len() as u32);
        let slices = slots.image_needs.slices.iter().map(|&slice| [slice, 0, 0, 0]);
        let vectors = block.iter().flat_map(SamplerParameters::vectors).chain(slices);
        for (room, vector) in room.chunks_exact_mut(size_of::<[u32; 4]>()).zip(vectors) {
            room.copy_from_slice(bytemuck::cast_slice(&vector));
        }
        slots.bind_uniform_range(recorder, executable.reflection().sampler_slot(), range);
        Ok(())
    }
}
