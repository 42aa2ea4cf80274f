//! Samplers, cached by their description.
//!
//! Server thread only. Devices allow only a few thousand, so a crowded cache is retired whole,
//! between submissions and together with the descriptor sets that name it.

use std::mem;
use std::sync::Arc;

use ash::vk;
use rustc_hash::FxHashMap;
use tuff_wire::{BuiltInBorder, Filter, Sampler, Wrap};

use crate::device::{Device, Feature, Owned, Result, to_vulkan};
use crate::queue::Garbage;

/// The cache holds a quarter of the samplers that every device allows, since retired ones linger until their submission
/// completes.
const MAX_SAMPLERS: usize = 1000;

/// A sampler that has been looked up. It is valid until the cache is next emptied.
#[derive(Clone, Copy, Default)]
pub struct CachedSampler {
    raw: vk::Sampler,
    generation: u32,
}

pub struct Samplers {
    cache: FxHashMap<Sampler, Owned<vk::Sampler>>,
    generation: u32,
}

impl Default for Samplers {
    fn default() -> Self {
        Self { cache: FxHashMap::default(), generation: 1 }
    }
}

impl Samplers {
    #[inline]
    pub fn get(&mut self, device: &Arc<Device>, sampler: &Sampler, cached: &mut CachedSampler) -> Result<vk::Sampler> {
        if cached.generation != self.generation {
            let raw = match self.cache.get(sampler) {
                Some(raw) => **raw,
                None => self.make(device, sampler)?,
            };
            *cached = CachedSampler { raw, generation: self.generation };
        }
        Ok(cached.raw)
    }

    #[cold]
    fn make(&mut self, device: &Arc<Device>, sampler: &Sampler) -> Result<vk::Sampler> {
        let limits = device.limits();
        let [u, v, w] = sampler.wrap.map(|wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::MirrorClampToEdge if device.has(Feature::MirrorClamp) => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
            Wrap::MirroredRepeat | Wrap::MirrorClampToEdge => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::ClampToBorder => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        });
        let [min_lod, max_lod] = lod_range(sampler);
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(filter(sampler.magnify))
            .min_filter(filter(sampler.minify))
            .mipmap_mode(match sampler.mipmap {
                Some(Filter::Linear) => vk::SamplerMipmapMode::LINEAR,
                _ => vk::SamplerMipmapMode::NEAREST,
            })
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .mip_lod_bias(sampler.lod_bias.get().max(-limits.max_sampler_lod_bias).min(limits.max_sampler_lod_bias))
            .anisotropy_enable(sampler.anisotropy > 1 && device.has(Feature::Anisotropy))
            .max_anisotropy(f32::from(sampler.anisotropy).min(limits.max_sampler_anisotropy))
            .compare_enable(sampler.compare.is_some())
            .compare_op(vk::CompareOp::from_raw(sampler.compare.unwrap_or_default() as i32))
            .min_lod(min_lod)
            .max_lod(max_lod)
            .border_color(border_color(sampler));
        if sampler.separate_faces && device.has(Feature::CubeSeams) {
            info.flags |= vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT;
        }
        let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
            .custom_border_color(vk::ClearColorValue { uint32: sampler.border })
            .format(sampler.border_format.map_or(vk::Format::UNDEFINED, to_vulkan));
        if sampler.built_in_border().is_none() {
            info = info.push_next(&mut custom);
        }
        // SAFETY: every optional part was checked against the features, above or, for the border, by the client.
        let raw = unsafe { device.create_sampler(&info, None)? };
        // SAFETY: the handle has just been created, and has no other owner.
        self.cache.insert(*sampler, unsafe { device.own(raw) });
        Ok(raw)
    }

    pub fn is_full(&self) -> bool {
        self.cache.len() > MAX_SAMPLERS
    }

    /// Hands every sampler over for deferred deletion. No pass is pending.
    pub fn forget(&mut self, garbage: &mut Garbage) {
        garbage.object(mem::take(&mut self.cache));
        self.generation += 1;
    }
}

pub fn filter(filter: Filter) -> vk::Filter {
    match filter {
        Filter::Nearest => vk::Filter::NEAREST,
        Filter::Linear => vk::Filter::LINEAR,
    }
}

fn lod_range(sampler: &Sampler) -> [f32; 2] {
    let (low, high) = (sampler.min_lod.get().max(-vk::LOD_CLAMP_NONE), sampler.max_lod.get());
    let range = [low, high.max(low)];
    // Without mipmaps the level of detail is clamped to 0.25. That still selects the first level, and yet tells
    // minification from magnification.
    if sampler.mipmap.is_some() { range } else { range.map(|lod| lod.clamp(0.0, 0.25)) }
}

fn border_color(sampler: &Sampler) -> vk::BorderColor {
    use vk::BorderColor as Border;
    let (float, integer) = match sampler.built_in_border() {
        Some(BuiltInBorder::TransparentBlack) => (Border::FLOAT_TRANSPARENT_BLACK, Border::INT_TRANSPARENT_BLACK),
        Some(BuiltInBorder::OpaqueBlack) => (Border::FLOAT_OPAQUE_BLACK, Border::INT_OPAQUE_BLACK),
        Some(BuiltInBorder::OpaqueWhite) => (Border::FLOAT_OPAQUE_WHITE, Border::INT_OPAQUE_WHITE),
        None => (Border::FLOAT_CUSTOM_EXT, Border::INT_CUSTOM_EXT),
    };
    if sampler.integer_border { integer } else { float }
}

#[cfg(test)]
mod tests {
    use tuff_wire::FloatBits;

    use super::*;

    #[test]
    fn only_colours_that_are_not_built_in_are_custom() {
        let of = |color: [f32; 4]| border_color(&Sampler { border: color.map(f32::to_bits), ..Sampler::default() });
        assert_eq!(of([1.0; 4]), vk::BorderColor::FLOAT_OPAQUE_WHITE);
        assert_eq!(of([0.9, 0.1, 0.0, 0.8]), vk::BorderColor::FLOAT_CUSTOM_EXT);
    }

    #[test]
    fn lod_ranges_are_never_reversed_and_stay_on_one_level_without_mipmaps() {
        let of = |mipmap, min, max| {
            lod_range(&Sampler {
                mipmap,
                min_lod: FloatBits::new(min),
                max_lod: FloatBits::new(max),
                ..Sampler::default()
            })
        };
        assert_eq!(of(Some(Filter::Linear), 3.0, 1.0), [3.0, 3.0]);
        assert_eq!(of(None, -1000.0, 1000.0), [0.0, 0.25]);
    }
}
