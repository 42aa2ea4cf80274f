//! The result of a successful link: its uniforms' values, the units and binding points that it reads, and its variants.
//!
//! Contexts that share an executable may run at once, so all that they can change is in atomics. GL promises no order
//! between their changes (OpenGL 4.6, section 5.3), and relaxed atomics cost what plain loads and stores do.

use std::{
    any::Any,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU8, AtomicU32, Ordering::Relaxed},
    },
};

use tuff_glsl::{
    Block, DescriptorKind, Points, Policy, Reflection, Scalar, Stage, StateUniform, Storage, TextureType, Variant,
    Wrapping,
};
use tuff_wire::{Capabilities, Features, Label, MAX_VERTEX_ATTRIBUTES};

use super::{
    location::{Location, assign_locations},
    variant::{Variants, may_exceed_outputs},
};
use crate::{
    Result,
    device::toolchain::Linked,
    objects::{texture::TextureTarget, vertex::attribute_index},
    state::Shape,
};

/// What one vertex input location takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Input {
    /// The attribute of the vertex array that feeds it.
    pub attribute: u8,
    pub scalar: Scalar,
    /// It takes the third and fourth components of a 64-bit vector, since a location holds only two.
    pub is_upper: bool,
}

/// The vertex inputs of an executable.
#[derive(Clone, Copy, Default)]
pub struct Inputs {
    by_location: [Option<Input>; MAX_VERTEX_ATTRIBUTES],
    /// The same as plain numbers, which every change of program compares.
    packed: [u16; MAX_VERTEX_ATTRIBUTES],
}

impl Inputs {
    fn set(&mut self, location: u32, input: Input) {
        let Input { attribute, scalar, is_upper } = input;
        self.by_location[location as usize] = Some(input);
        self.packed[location as usize] =
            1 | u16::from(is_upper) << 1 | (scalar as u16) << 2 | u16::from(attribute) << 8;
    }

    pub fn by_location(&self) -> &[Option<Input>] {
        &self.by_location
    }
}

impl PartialEq for Inputs {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.packed == other.packed
    }
}

/// A texture or image slot, and the unit that it reads.
pub struct OpaqueSlot {
    pub wanted: TextureType,
    unit: AtomicU8,
    /// It is in an array of samplers or images.
    pub is_element: bool,
    /// `texelFetch` may read it.
    pub is_fetched: bool,
}

impl OpaqueSlot {
    #[inline]
    pub fn unit(&self) -> usize {
        self.unit.load(Relaxed).into()
    }

    /// Whether drawing with both is an error. GL forbids samplers of two types on one unit (OpenGL 4.6, section 7.11).
    pub fn clashes_with(&self, other: &Self, policy: Policy) -> bool {
        if self.unit() != other.unit() || self.wanted == other.wanted {
            return false;
        }
        match policy {
            // An element of an array that is left at unit 0 may well not be active.
            Policy::Strict => self.unit() != 0 || !(self.is_element || other.is_element),
            // Programs leave the samplers that they do not need on unit 0, and name one texture by several types.
            Policy::Lenient => {
                self.unit() != 0 && TextureTarget::of_sampler(self.wanted) != TextureTarget::of_sampler(other.wanted)
            }
        }
    }

    /// Returns whether it changed.
    pub fn set_unit(&self, unit: u8) -> bool {
        let changed = self.unit() != usize::from(unit);
        self.unit.store(unit, Relaxed);
        changed
    }
}

pub struct Executable {
    pub linked: Arc<Linked>,
    pub inputs: Inputs,
    /// The kind of primitive that a geometry or tessellation shader makes. Without either, the draw's mode decides.
    pub shape: Option<Shape>,
    /// The built-in uniforms that depend on the model-view matrix.
    pub moving_state: Box<[StateUniform]>,
    /// By number: what each uniform location stands for.
    pub locations: Box<[Option<Location>]>,
    /// By uniform: the location of its first element.
    pub first_locations: Box<[Option<u32>]>,
    /// The values of the default-block uniforms, laid out as a [`UniformImage`](super::UniformImage) is.
    pub values: Box<[AtomicU32]>,
    pub textures: Box<[OpaqueSlot]>,
    pub images: Box<[OpaqueSlot]>,
    /// The binding point of each uniform block, and then of each storage block.
    pub uniform_bindings: Box<[AtomicU32]>,
    pub storage_bindings: Box<[AtomicU32]>,
    /// Whether some variant could pass the device's limits on outputs, so that draws must check theirs.
    pub may_exceed_outputs: bool,
    /// See [`Self::derived`].
    derived: OnceLock<Box<dyn Any + Send + Sync>>,
    pub(super) variants: Variants,
    /// What reports call its program.
    pub label: Arc<Label>,
}

fn inputs(reflection: &Reflection) -> Inputs {
    let mut inputs = Inputs::default();
    for attribute in &reflection.attributes {
        let Some(first) = attribute.location else { continue };
        for location in first..first + u32::from(attribute.ty.columns) * attribute.array_size.unwrap_or(1) {
            let input = Input {
                attribute: attribute_index(attribute.builtin, location),
                scalar: attribute.ty.scalar,
                is_upper: false,
            };
            inputs.set(location, input);
            if let Some(&upper) = attribute.upper_locations.get((location - first) as usize) {
                inputs.set(upper, Input { is_upper: true, ..input });
            }
        }
    }
    inputs
}

fn opaque_slots(reflection: &Reflection, images: bool) -> Box<[OpaqueSlot]> {
    let mut slots = Vec::new();
    let spill = reflection.shared_spill.map(|spill| spill.descriptor);
    for descriptor in reflection.descriptors.iter().filter(|&&descriptor| Some(descriptor) != spill) {
        if let (DescriptorKind::Texture(wanted), false) | (DescriptorKind::Image(wanted), true) =
            (descriptor.kind, images)
        {
            slots.extend(
                (0..descriptor.count).map(|element| (descriptor.first_slot + element, wanted, descriptor.count > 1)),
            );
        }
    }
    slots.sort_by_key(|&(slot, ..)| slot);
    let mut slots: Box<[_]> = slots
        .into_iter()
        .map(|(_, wanted, is_element)| OpaqueSlot { wanted, is_element, is_fetched: false, unit: AtomicU8::new(0) })
        .collect();
    for uniform in &reflection.uniforms {
        if let (Storage::Texture { slot, .. }, false) = (uniform.storage, images) {
            let elements = slots.iter_mut().skip(slot as usize).take(uniform.array_size.unwrap_or(1) as usize);
            elements.for_each(|slot| slot.is_fetched = uniform.is_fetched);
        }
        if let (Storage::Texture { slot, unit: Some(unit) }, false)
        | (Storage::Image { slot, unit: Some(unit) }, true) = (uniform.storage, images)
        {
            for element in 0..uniform.array_size.unwrap_or(1) {
                slots[(slot + element) as usize].set_unit((unit + element) as u8);
            }
        }
    }
    slots
}

/// Whether a program has a geometry shader that only a wrapper shader can run, in every draw: the device has no such
/// stage, or cannot make stores there that the shader's outputs depend on.
pub fn wraps_geometry_shader(program: &Reflection, device: &Capabilities) -> bool {
    let effects = program.side_effects;
    let needs_stores = effects.reach_outputs && effects.stages.contains(Stage::Geometry);
    program.geometry.is_some()
        && (!device.has(Features::GEOMETRY_SHADER) || (needs_stores && !device.has(Features::VERTEX_STORES)))
}

/// Whether a wrapper shader can be a geometry shader that stores, and so see what the device's tessellator makes.
pub fn can_wrap_tessellated(device: &Capabilities) -> bool {
    device.has(Features::GEOMETRY_SHADER | Features::VERTEX_STORES)
}

pub fn can_capture_tessellated(device: &Capabilities) -> bool {
    device.has(Features::TRANSFORM_FEEDBACK) || can_wrap_tessellated(device)
}

impl Executable {
    /// The first element of the active uniform array that has this name.
    pub fn first_location_of(&self, array: &str) -> Option<Location> {
        let is_named = |uniform: &tuff_glsl::Uniform| uniform.name.trim_end_matches("[0]") == array;
        self.locations[self.first_locations[self.reflection().uniforms.iter().position(is_named)?]? as usize]
    }

    pub fn new(linked: Arc<Linked>, label: Arc<Label>) -> Self {
        let reflection = linked.reflection();
        let (locations, first_locations) = assign_locations(reflection);
        let bindings =
            |blocks: &[Block]| blocks.iter().map(|block| AtomicU32::new(block.binding.unwrap_or(0))).collect();
        let executable = Self {
            inputs: inputs(reflection),
            moving_state: reflection
                .state
                .iter()
                .filter(|uniform| uniform.state.follows_model_view())
                .cloned()
                .collect(),
            locations: locations.into(),
            first_locations: first_locations.into(),
            values: reflection
                .image
                .as_chunks()
                .0
                .iter()
                .map(|&word| AtomicU32::new(u32::from_ne_bytes(word)))
                .collect(),
            textures: opaque_slots(reflection, false),
            images: opaque_slots(reflection, true),
            uniform_bindings: bindings(&reflection.uniform_blocks),
            storage_bindings: bindings(&reflection.storage_blocks),
            variants: Variants::default(),
            derived: OnceLock::new(),
            may_exceed_outputs: may_exceed_outputs(&linked),
            shape: Shape::made_by(reflection),
            linked,
            label,
        };
        executable.choose_first_subroutines();
        executable
    }

    #[inline]
    pub fn reflection(&self) -> &Reflection {
        self.linked.reflection()
    }

    #[inline(always)]
    pub(super) fn location(&self, number: i32) -> Result<&Location> {
        self.locations
            .get(number as usize)
            .and_then(Option::as_ref)
            .ok_or(error!(InvalidOperation, "the program has no uniform at location {}", number))
    }

    /// Whether its resources can be looked up by name, which those of a program from SPIR-V cannot.
    pub fn has_names(&self) -> bool {
        self.linked.recipe.shaders.first().is_none_or(|shader| !shader.source.is_translated)
    }

    pub fn is_separable(&self) -> bool {
        self.linked.recipe.options.separable
    }

    /// A bit for each vertex stream that it emits to, or that transform feedback records.
    pub fn streams(&self) -> u32 {
        let emitted = self.reflection().geometry.map_or(0, |geometry| geometry.streams.into());
        self.feedback_buffers().fold(emitted | 1, |all, (buffer, _)| all | 1 << self.stream_of(buffer))
    }

    /// The vertex stream that a transform feedback buffer records.
    pub fn stream_of(&self, buffer: usize) -> usize {
        self.reflection().feedback.streams.get(buffer).map_or(0, |&stream| stream as usize)
    }

    /// Whether the device's own transform feedback can record it. If not, a wrapper shader must.
    pub fn is_captured_by(&self, device: &Capabilities) -> bool {
        if wraps_geometry_shader(self.reflection(), device) {
            return false;
        }
        let captures_streams =
            device.has(Features::VERTEX_STREAMS) || (device.has(Features::TRANSFORM_FEEDBACK) && self.streams() == 1);
        // The choice lasts until transform feedback ends, so it must hold for points too. No wrapper can tessellate.
        let unsized_geometry_points = !device.has(Features::GEOMETRY_POINT_SIZE);
        let points = match device.has(Features::DEFAULT_POINT_SIZE) {
            true => Variant { points: Points::NotDrawn, unsized_geometry_points: true, ..Variant::default() },
            false => Variant { points: Points::Fixed, unsized_geometry_points, ..Variant::default() },
        };
        let fits = self.linked.check_outputs(&points, Wrapping::default()).is_ok();
        captures_streams && (fits || self.reflection().tessellation.is_some())
    }

    /// The index and stride of each transform feedback buffer that it writes.
    pub fn feedback_buffers(&self) -> impl Iterator<Item = (usize, u32)> {
        self.reflection().feedback.strides.iter().copied().enumerate().filter(|&(_, stride)| stride > 0)
    }

    /// A cache that a higher layer keeps for as long as this executable lives. Every caller must name the same type.
    pub fn derived<T: Any + Default + Send + Sync>(&self) -> &T {
        self.derived.get_or_init(|| Box::new(T::default())).downcast_ref().expect("one layer derives from executables")
    }

    /// Whether samplers of two types read one unit, which GL forbids drawing with.
    pub fn has_unit_clash(&self, policy: Policy) -> bool {
        let mut seen = 0u128;
        self.textures.iter().enumerate().any(|(index, slot)| {
            let bit = 1 << (slot.unit() % 128);
            let repeats = seen & bit != 0;
            seen |= bit;
            repeats && self.textures[..index].iter().any(|other| other.clashes_with(slot, policy))
        })
    }
}
