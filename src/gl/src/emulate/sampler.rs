//! Decides which samplers a draw leaves to the device, and which its shaders emulate.
//!
//! Runs on the context's thread, and needs no context. [`tuff_glsl::SoftwareSamplers`] describes the shaders' side.
//! No sampler that leaves [`plan`] asks the device for a filter, a border colour or a bias that it lacks.

use tuff_glsl::{
    Dim, MAX_EMULATED_LOD_BIAS, Reflection, SamplerModes, SamplerParameters, Scalar, TextureType, Variant, Wrapping,
};
use tuff_pixel::{Channel, Numeric, Swizzle};
use tuff_wire::{Aspects, BuiltInBorder, Capabilities, Features, Filter, FloatBits, FormatUses, Sampler, View, Wrap};

use super::{Unsupported, wrapper::Room};
use crate::{device::CustomBorders, objects::texture::ShaderNeeds};

/// The least `maxSamplerLodBias` that Vulkan allows.
const PROMISED_BIAS: f32 = 2.0;

/// One of a program's texture slots.
#[derive(Clone, Copy)]
pub struct Slot {
    pub number: u32,
    pub ty: TextureType,
    /// It is in an array of samplers, which a shader may index by a variable.
    pub is_element: bool,
}

/// The sampler that the device is given, and what the shader does on top of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    sampler: Sampler,
    parameters: Option<SamplerParameters>,
    /// The parameters come to a plain bilinear filter of one 2D level, for which there is shorter code.
    is_bilinear: bool,
    /// The axes whose coordinate the shader clamps before the device samples.
    clamps: [bool; 3],
}

/// A comparison is filtered whether or not its format is (VUID-vkCmdDraw-magFilter-04553).
fn lacks_filter(capabilities: &Capabilities, view: &View, sampler: &Sampler) -> bool {
    [Some(sampler.magnify), Some(sampler.minify), sampler.mipmap].contains(&Some(Filter::Linear))
        && sampler.compare.is_none()
        && !capabilities.format(view.format).uses.contains(FormatUses::FILTER)
}

/// Vulkan leaves opaque black and custom colours undefined under a swizzle ("Component Swizzle", in "Image Operations").
fn has_portable_border(view: &View, sampler: &Sampler) -> bool {
    match sampler.built_in_border() {
        Some(BuiltInBorder::OpaqueBlack) => view.swizzle == Swizzle::IDENTITY,
        built_in => built_in.is_some(),
    }
}

/// The largest level-of-detail bias that is left to the device.
#[inline]
pub fn native_bias(capabilities: &Capabilities) -> f32 {
    if capabilities.has(Features::LOD_BIAS) { capabilities.limits.lod_bias } else { PROMISED_BIAS }
}

/// Whether a sampler needs a [`plan`] for its filter or its border. One whose bias passes [`native_bias`] does too.
pub fn may_be_needed(capabilities: &Capabilities, view: &View, sampler: &Sampler) -> bool {
    lacks_filter(capabilities, view, sampler) || !has_portable_border(view, sampler)
}

/// Refuses a variant whose program leaves no descriptor for the parameters of its software samplers and image slices.
pub fn check_room(reflection: &Reflection, capabilities: &Capabilities, variant: &Variant) -> Result<(), Unsupported> {
    let room = Room::new(reflection, variant, &capabilities.limits, Wrapping::default());
    room.fits_parameters
        .then_some(())
        .ok_or(Unsupported("Emulating this sampler or image in a stage with so many blocks"))
}

/// Whether the device's sampler gives `GL_CLAMP` once the shader has clamped the coordinates. At a coordinate of 1 a
/// nearest filter would read the border colour, and a variant has a bit only for each slot that it can name.
fn clamps_on_device(slot: Slot, sampler: &Sampler) -> bool {
    sampler.magnify == sampler.minify && slot.number < u32::BITS && !slot.is_element
}

pub fn plan(
    capabilities: &Capabilities,
    borders: &CustomBorders,
    slot: Slot,
    view: &View,
    wanted: &Sampler,
    needs: &ShaderNeeds,
) -> Plan {
    let needs_software = needs.atlas.is_some() || (needs.clamps != [false; 3] && !clamps_on_device(slot, wanted));
    let limits = &capabilities.limits;
    let most_bias = if capabilities.has(Features::LOD_BIAS) { limits.lod_bias } else { MAX_EMULATED_LOD_BIAS };
    let bias = wanted.lod_bias.get().clamp(-most_bias, most_bias);
    let mut sampler = Sampler { lod_bias: FloatBits::new(bias), ..*wanted };
    sampler.separate_faces &= capabilities.has(Features::CUBE_SEAMS) || needs.atlas.is_some();
    // Seamless filtering ignores the wrap modes (OpenGL 4.6, section 8.13.1).
    if slot.ty.dim == Dim::Cube && !sampler.separate_faces {
        (sampler.wrap, sampler.border) = ([Wrap::ClampToEdge; 3], [0; 4]);
    }
    sampler.border_format = sampler.built_in_border().is_none().then_some(view.format);
    let has_custom_border = || {
        capabilities.has(Features::CUSTOM_BORDER)
            && view.swizzle == Swizzle::IDENTITY
            && borders.admit(&sampler, limits.custom_border_samplers)
    };
    if !needs_software
        && bias.abs() <= native_bias(capabilities)
        && !lacks_filter(capabilities, view, &sampler)
        && (has_portable_border(view, &sampler) || has_custom_border())
    {
        return Plan { sampler, parameters: None, is_bilinear: false, clamps: needs.clamps };
    }

    let parameters = parameters(slot.ty, view, &sampler, needs);
    let bilinear = SamplerModes::IN_SOFTWARE | SamplerModes::LINEAR_MAGNIFY | SamplerModes::LINEAR_MINIFY;
    let is_bilinear = parameters.modes - SamplerModes::LINEAR_MIPMAP == bilinear
        && parameters.last_level == 0
        && bias == 0.0
        && matches!(slot.ty.dim, Dim::D2 | Dim::Rectangle)
        && !(slot.ty.shadow || slot.is_element);
    let nearest = Sampler {
        mipmap: Some(Filter::Nearest),
        wrap: sampler.wrap.map(|wrap| if wrap == Wrap::ClampToBorder { Wrap::ClampToEdge } else { wrap }),
        max_lod: FloatBits::new(parameters.last_level as f32),
        ..Sampler::default()
    };
    Plan { sampler: nearest, parameters: Some(parameters), is_bilinear, clamps: [false; 3] }
}

fn parameters(ty: TextureType, view: &View, sampler: &Sampler, needs: &ShaderNeeds) -> SamplerParameters {
    // The faces of a cube map lie along all three axes, and take the first wrap mode on each.
    let of_axis = |axis: u8| {
        let own = if ty.dim == Dim::Cube { 0 } else { axis.into() };
        let modes = match sampler.wrap[own] {
            Wrap::ClampToBorder if needs.clamps[own] => SamplerModes::BORDER_S | SamplerModes::CLAMP_S,
            Wrap::ClampToBorder => SamplerModes::BORDER_S,
            // The device wraps, except in an atlas.
            _ if needs.atlas.is_none() || ty.dim == Dim::Cube => SamplerModes::empty(),
            Wrap::ClampToEdge => SamplerModes::empty(),
            Wrap::Repeat => SamplerModes::REPEAT_S,
            Wrap::MirroredRepeat => SamplerModes::REPEAT_S | SamplerModes::MIRROR_S,
            Wrap::MirrorClampToEdge => SamplerModes::MIRROR_S,
        };
        modes.for_axis(axis)
    };
    let levels = needs.atlas.map_or(view.levels.into(), |atlas| atlas.levels);
    let modes = [
        (SamplerModes::IN_SOFTWARE, true),
        (SamplerModes::LINEAR_MAGNIFY, sampler.magnify == Filter::Linear),
        (SamplerModes::LINEAR_MINIFY, sampler.minify == Filter::Linear),
        (SamplerModes::LINEAR_MIPMAP, sampler.mipmap == Some(Filter::Linear)),
        (SamplerModes::IN_ATLAS, needs.atlas.is_some()),
        (SamplerModes::SEPARATE_FACES, sampler.separate_faces),
        (SamplerModes::FIXED_POINT_DEPTH, ty.shadow && view.format.info().numeric == Numeric::Unorm),
    ];
    SamplerParameters {
        modes: modes
            .into_iter()
            .filter(|&(_, applies)| applies)
            .map(|(mode, _)| mode)
            .chain((0..ty.axes()).map(of_axis))
            .collect(),
        // `Compare` is numbered as Vulkan numbers it, which gives a bit each to less, equal and greater.
        comparison: sampler.compare.map_or(0, |compare| compare as u32),
        lod_bias: sampler.lod_bias.get(),
        min_lod: sampler.min_lod.get(),
        max_lod: sampler.max_lod.get(),
        last_level: if sampler.mipmap.is_some() { levels - 1 } else { 0 },
        border: swizzled_border(ty, view, sampler),
        atlas: needs.atlas.unwrap_or_default(),
    }
}

/// The border colour as a texel of the view would reach the shader: missing channels are 0, and a missing alpha is 1.
fn swizzled_border(ty: TextureType, view: &View, sampler: &Sampler) -> [u32; 4] {
    let (info, one) = (view.format.info(), if ty.scalar == Scalar::Float { 1f32.to_bits() } else { 1 });
    let [red, green, blue, alpha] = sampler.border;
    let or = |bits: u8, own, missing| if bits > 0 && view.aspects == Aspects::COLOR { own } else { missing };
    view.swizzle.apply([red, or(info.green, green, 0), or(info.blue, blue, 0), or(info.alpha, alpha, one)], 0, one)
}

impl Plan {
    /// Notes the shader's part in `variant` and in the `block` of parameters, and returns the device's.
    pub fn apply(self, slot: Slot, variant: &mut Variant, block: &mut Vec<SamplerParameters>) -> Sampler {
        for (slots, _) in variant.clamped_coordinates.iter_mut().zip(self.clamps).filter(|&(_, clamps)| clamps) {
            *slots |= 1 << slot.number;
        }
        if let Some(parameters) = self.parameters
            && !(self.is_bilinear && variant.software_samplers.add_bilinear(slot.number))
        {
            add_parameters(slot, parameters, variant, block);
        }
        self.sampler
    }
}

fn add_parameters(
    slot: Slot,
    parameters: SamplerParameters,
    variant: &mut Variant,
    block: &mut Vec<SamplerParameters>,
) {
    variant.software_samplers.add_general(slot.number, parameters.modes);
    block.resize(slot.number as usize, SamplerParameters::default());
    block.push(parameters);
}

/// Has the shader swizzle what it fetches from a buffer texture.
pub fn swizzle_buffer(slot: Slot, swizzle: Swizzle, variant: &mut Variant, block: &mut Vec<SamplerParameters>) {
    let border = swizzle.0.map(|channel| match channel {
        Channel::R => 0,
        Channel::G => 1,
        // A format of one or two channels is fetched with 0 in blue and 1 in alpha.
        Channel::B | Channel::Zero => 2,
        Channel::A | Channel::One => 3,
    });
    add_parameters(
        slot,
        SamplerParameters { modes: SamplerModes::IN_SOFTWARE, border, ..Default::default() },
        variant,
        block,
    );
}

#[cfg(test)]
mod tests {
    use tuff_pixel::Format;
    use tuff_wire::{HandlePool, ViewShape};

    use super::*;
    use crate::emulate::testing::{SMOOTH, Scene};

    const TYPE: TextureType =
        TextureType { dim: Dim::D2, arrayed: false, shadow: false, multisampled: false, scalar: Scalar::Float };

    fn planned(capabilities: &Capabilities, borders: &CustomBorders, sampler: Sampler) -> Plan {
        let view = View {
            image: HandlePool::default().allocate(),
            shape: ViewShape::D2,
            format: Format::Rgba32Float,
            aspects: Aspects::COLOR,
            swizzle: Swizzle::IDENTITY,
            first_level: 0,
            levels: 1,
            first_layer: 0,
            layers: 1,
        };
        plan(
            capabilities,
            borders,
            Slot { number: 0, ty: TYPE, is_element: false },
            &view,
            &sampler,
            &ShaderNeeds::NONE,
        )
    }

    #[test]
    fn a_format_without_a_linear_filter_is_fetched_nearest_and_filtered_in_the_shader() {
        let mut capabilities = Scene::new(Features::empty(), &SMOOTH).capabilities;
        let linear = Sampler { magnify: Filter::Linear, minify: Filter::Linear, mipmap: None, ..Sampler::default() };
        assert_eq!(planned(&capabilities, &CustomBorders::default(), linear).parameters, None);
        capabilities.formats[Format::Rgba32Float as usize].uses -= FormatUses::FILTER;
        let plan = planned(&capabilities, &CustomBorders::default(), linear);
        assert!(plan.is_bilinear && plan.sampler.magnify == Filter::Nearest);
    }

    #[test]
    fn custom_borders_past_the_devices_limit_go_to_the_shader() {
        let (capabilities, borders) = (Scene::new(Features::empty(), &SMOOTH).capabilities, CustomBorders::default());
        let is_emulated = |red: f32| {
            let sampler =
                Sampler { wrap: [Wrap::ClampToBorder; 3], border: [red.to_bits(), 0, 0, 0], ..Sampler::default() };
            planned(&capabilities, &borders, sampler).parameters.is_some()
        };
        assert_eq!([0.25, 0.5, 0.25].map(is_emulated), [false, true, false]);
    }
}
