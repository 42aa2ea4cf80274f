//! Fills a program's texture slots.
//!
//! Working out the view and the sampler of a texture takes the texture's lock, and notes its image's last use. The result
//! holds until [`Dirty::SAMPLING`] is marked, as it is by every new chunk, so it is cached until then. Another context's
//! changes advance the share group's sampling epoch, which empties the cache too.

use std::sync::Arc;

use tuff_glsl::{Dim, SamplerParameters, Scalar, TextureType, Variant};
use tuff_wire::{
    FloatBits,
    record::{BindTexelBuffer, BindTexture},
};

use super::buffers::{SlotTable, Slots};
use crate::{
    Api, Result,
    emulate::sampler,
    objects::{
        program::Executable,
        texture::{Sampled, ShaderNeeds, TextureTarget, TextureUnits},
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
    generation: u64,
}

pub struct TextureSlots {
    sent: SlotTable<Sampled>,
    /// By the low bits of the texture's name.
    cache: Box<[Option<(CacheKey, Sampled, ShaderNeeds)>; CACHE_ENTRIES]>,
    /// Raising it empties the cache.
    generation: u64,
    sampling_epoch: u64,
    /// The default variant, with what the bound textures ask of shaders.
    pub variant: Variant,
    /// The parameters of the software samplers, by slot.
    software_parameters: Vec<SamplerParameters>,
}

impl Default for TextureSlots {
    fn default() -> Self {
        Self {
            sent: SlotTable::default(),
            cache: Box::new([None; CACHE_ENTRIES]),
            generation: 0,
            sampling_epoch: 0,
            variant: Variant::default(),
            software_parameters: Vec::new(),
        }
    }
}

/// What a unit's texture gives a sampler of type `wanted`.
#[inline(never)]
fn resolve(
    inputs: Inputs,
    unit: usize,
    wanted: TextureType,
    slots: &mut Slots,
    recorder: &mut Recorder,
) -> Result<(Sampled, ShaderNeeds)> {
    let sampler = inputs.units.units[unit].sampler.as_ref().map(|sampler| *sampler.lock());
    let (sampled, needs) = {
        let mut texture = inputs.units.bound(unit, TextureTarget::of_sampler(wanted)).lock();
        (texture.sampled(recorder, inputs.api, sampler, wanted)?, texture.shader_needs(sampler))
    };
    let sampled = sampled.map_or_else(|| slots.empty_texture(recorder, wanted), Ok)?;
    let may_need_software = match &sampled {
        Sampled::Image(view, sampler) => sampler::may_be_needed(recorder.capabilities(), view, sampler),
        Sampled::Buffer(..) => false,
    };
    Ok((sampled, ShaderNeeds { may_need_software, ..needs }))
}

impl TextureSlots {
    /// Returns what the new textures make dirty.
    #[inline]
    pub fn bind(&mut self, inputs: Inputs, dirty: Dirty, slots: &mut Slots, recorder: &mut Recorder) -> Result<Dirty> {
        let epoch = recorder.member.sampling_epoch();
        let is_stale = std::mem::replace(&mut self.sampling_epoch, epoch) != epoch || dirty.contains(Dirty::SAMPLING);
        self.generation += u64::from(is_stale);
        let is_compatibility = inputs.api == Api::Compatibility;
        let seamless = inputs.state.enabled.contains(Enables::TEXTURE_CUBE_MAP_SEAMLESS);
        let native_bias = sampler::native_bias(recorder.capabilities());
        let mut variant = Variant::default();
        self.software_parameters.clear();
        for (slot, reader) in (0..).zip(&inputs.executable.textures) {
            let (unit, wanted) = (reader.unit(), reader.wanted);
            let (mut sampled, needs) = self.cached(inputs, unit, wanted, slots, recorder)?;
            if is_compatibility {
                needs.add_to(&mut variant, slot);
            }
            if let Sampled::Image(view, sampler) = &mut sampled {
                let bias = sampler.lod_bias.get() + inputs.units.units[unit].lod_bias;
                sampler.lod_bias = FloatBits::new(bias);
                sampler.separate_faces = wanted.dim == Dim::Cube && !seamless && wanted.scalar == Scalar::Float;
                if needs.may_need_software || bias.abs() > native_bias {
                    let (device, slot) =
                        (recorder.device(), sampler::Slot { number: slot, ty: wanted, is_element: reader.is_element });
                    let plan = sampler::plan(device.capabilities(), &device.custom_borders, slot, view, sampler);
                    *sampler = plan.apply(slot, &mut variant.software_samplers, &mut self.software_parameters);
                }
            }
            if self.sent.differs(slot, sampled) {
                match sampled {
                    Sampled::Image(view, sampler) => recorder.stream.write(BindTexture { slot, view, sampler }),
                    Sampled::Buffer(range, format) => {
                        recorder.stream.write(BindTexelBuffer { slot, range, format, storage: false })
                    }
                }
            }
        }
        if variant.software_samplers.reads_parameters() {
            self.bind_software_parameters(inputs.executable, slots, recorder)?;
        }
        // Outside the compatibility profile, the software samplers are all that can differ.
        if self.variant.software_samplers == variant.software_samplers && !(is_compatibility && self.variant != variant)
        {
            return Ok(Dirty::empty());
        }
        self.variant = variant;
        Ok(Dirty::VARIANT)
    }

    #[inline(always)]
    fn cached(
        &mut self,
        inputs: Inputs,
        unit: usize,
        wanted: TextureType,
        slots: &mut Slots,
        recorder: &mut Recorder,
    ) -> Result<(Sampled, ShaderNeeds)> {
        let texture = inputs.units.bound(unit, TextureTarget::of_sampler(wanted));
        let sampler = inputs.units.units[unit].sampler.as_ref().map_or(0, |sampler| Arc::as_ptr(sampler).addr());
        let key = CacheKey { objects: [Arc::as_ptr(texture).addr(), sampler], wanted, generation: self.generation };
        match &mut self.cache[texture.name as usize % CACHE_ENTRIES] {
            // A buffer texture is never taken from the cache, since its buffer can change size without telling it.
            Some((known, sampled @ Sampled::Image(..), needs)) if *known == key => Ok((*sampled, *needs)),
            entry => {
                let (sampled, needs) = resolve(inputs, unit, wanted, slots, recorder)?;
                *entry = Some((key, sampled, needs));
                Ok((sampled, needs))
            }
        }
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
        let element_bytes = size_of_val(&block[0].vectors());
        let (start, room) = recorder.transient(block.len() * element_bytes, alignment)?;
        let range = start.with_size(room.len() as u32);
        for (room, parameters) in room.chunks_exact_mut(element_bytes).zip(block) {
            room.copy_from_slice(bytemuck::cast_slice(&parameters.vectors()));
        }
        slots.bind_uniform_range(recorder, executable.reflection().sampler_slot(), range);
        Ok(())
    }
}
