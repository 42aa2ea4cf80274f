//! Plans the Vulkan vertex input layout through which a vertex array supplies a program's inputs.
//!
//! Attributes that are interleaved in one buffer share a [`DeviceBinding`], which is one binding on the wire, so that
//! switching between arrays of one shape costs one small record. Layouts are interned by value: equal IDs mean equal
//! layouts. A layout is a pure function of the inputs and of how each is [supplied](Supply), and is cached by those.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tuff_glsl::Scalar;
use tuff_wire::{Capabilities, Component, Features, Fetch, MAX_VERTEX_ATTRIBUTES, VertexAttribute, VertexFormat};

use super::{ATTRIBUTES, Attribute, Binding, VertexArray, VertexArrays};
use crate::{
    objects::program::{Input, Inputs},
    state::set_bits,
};

/// Numbers a context's layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayoutId(u32);

/// Numbers a context's sets of inputs. The lowest bit says whether divisors are expanded although the device has them, so
/// that a draw compares both in one word.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct InputsId(u32);

impl InputsId {
    fn new(index: usize, expands_divisors: bool) -> Self {
        Self((index as u32) << 1 | u32::from(expands_divisors))
    }

    fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn expands_divisors(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    inputs: InputsId,
    /// The attributes that were enabled.
    enabled: u32,
    layout: LayoutId,
    /// A bit for each GL binding that shares a device binding with another, so that the layout depends on the distance
    /// between them.
    pub joined: u32,
    /// Whether one of the `joined` bindings has since been given another buffer. The layout is still valid if they were
    /// all given the same one.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeviceBinding {
    /// The vertex array's binding that it starts at.
    pub binding: u8,
    /// How many bytes of each element are read.
    pub extent: u32,
    /// The format and offset of the one attribute in it, if the device cannot fetch that as it is.
    pub conversion: Option<(VertexFormat, u16)>,
    /// How often the conversion repeats each element, for a divisor that the device lacks.
    pub repeats: u32,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    pub attributes: SmallVec<[VertexAttribute; 8]>,
    /// By wire binding.
    pub bindings: SmallVec<[DeviceBinding; 2]>,
    /// The attributes that have no array. Their current values are packed together, in the binding after `bindings`.
    pub constants: SmallVec<[u8; 8]>,
    /// The locations whose signed, and whose unsigned, integers the shader must turn into floats.
    pub casts: [u32; 2],
}

/// All that a layout depends on of the array that supplies one input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Supply {
    location: u8,
    format: VertexFormat,
    binding: u8,
    offset: u16,
    stride: u32,
    divisor: u32,
    /// The binding's start, modulo the largest alignment that a format needs.
    misalignment: u8,
    /// The first binding that this one is interleaved with, which may be itself, and how far before it that starts.
    lead: (u8, u16),
}

type Supplies = SmallVec<[Supply; 8]>;

#[derive(Default)]
pub struct Layouts {
    all: Vec<Layout>,
    ids: FxHashMap<Layout, LayoutId>,
    /// Each layout that has been planned, and the mask of the GL bindings that it joins.
    planned: FxHashMap<(InputsId, Supplies), (LayoutId, u32)>,
    known_inputs: Vec<Inputs>,
    inputs: InputsId,
}

impl Layouts {
    #[inline]
    pub fn get(&self, id: LayoutId) -> &Layout {
        &self.all[id.0 as usize]
    }

    /// Sets the program's inputs that layouts are planned for.
    pub fn set_inputs(&mut self, inputs: &Inputs) {
        if self.known_inputs.get(self.inputs.index()) != Some(inputs) {
            let index = self.known_inputs.iter().position(|known| known == inputs).unwrap_or_else(|| {
                self.known_inputs.push(*inputs);
                self.known_inputs.len() - 1
            });
            self.inputs = InputsId::new(index, self.inputs.expands_divisors());
        }
    }

    /// Sets whether layouts do without the device's divisors. Returns whether that is a change.
    pub fn expand_divisors(&mut self, expands: bool) -> bool {
        let inputs = InputsId::new(self.inputs.index(), expands);
        std::mem::replace(&mut self.inputs, inputs) != inputs
    }

    /// The layout of the present inputs with these supplies, and the mask of the GL bindings that it joins.
    fn find(&mut self, supplies: Supplies, capabilities: &Capabilities) -> (LayoutId, u32) {
        *self.planned.entry((self.inputs, supplies)).or_insert_with_key(|(inputs, supplies)| {
            let has_divisors = capabilities.has(Features::ATTRIBUTE_DIVISOR) && !inputs.expands_divisors();
            let (layout, joined) = lay_out(&self.known_inputs[inputs.index()], supplies, has_divisors, capabilities);
            let id = self.ids.entry(layout).or_insert_with_key(|layout| {
                self.all.push(layout.clone());
                LayoutId(self.all.len() as u32 - 1)
            });
            (*id, joined)
        })
    }
}

/// The 32-bit format that a shader input of this kind takes.
fn natural(scalar: Scalar, count: u8) -> VertexFormat {
    let integers = |component| VertexFormat { component, fetch: Fetch::Integer, ..VertexFormat::floats(count) };
    match scalar {
        Scalar::Int => integers(Component::I32),
        Scalar::Uint | Scalar::Double | Scalar::Int64 | Scalar::Uint64 => integers(Component::U32),
        Scalar::Float | Scalar::Bool => VertexFormat::floats(count),
    }
}

/// The format in which the device gives `scalar` from data of `format`, if there is one.
fn fetched(capabilities: &Capabilities, format: VertexFormat, scalar: Scalar) -> Option<VertexFormat> {
    let gives = match format.fetch {
        Fetch::Integer if format.component.is_unsigned() => Scalar::Uint,
        Fetch::Integer => Scalar::Int,
        Fetch::Float | Fetch::Normalized => Scalar::Float,
    };
    if gives != scalar {
        // GL leaves a mismatch between integer and float undefined and Vulkan forbids it, but programs expect the bits
        // to be passed unchanged.
        return (format.converted() == format).then(|| natural(scalar, format.count));
    }
    let for_casting = VertexFormat { fetch: Fetch::Integer, ..format };
    let can_cast = format.fetch == Fetch::Float && !format.component.is_float();
    let is_universal = format.converted() == format;
    let mut candidates = [Some(format), can_cast.then_some(for_casting)].into_iter().flatten();
    candidates.find(|format| is_universal || capabilities.vertex_formats.contains(format))
}

/// The attribute as one location reads it. A shader that takes doubles gets each as a pair of words.
fn as_read(attribute: Attribute, input: Input) -> Attribute {
    let Attribute { format, offset, .. } = attribute;
    if input.scalar.words() == 1 || format.component != Component::F64 {
        return attribute;
    }
    // Components that the array lacks are undefined, so any inside the element will do.
    let skipped = if input.is_upper && format.count > 2 { 2 } else { 0 };
    let format = natural(Scalar::Uint, 2 * (format.count - skipped).min(2));
    Attribute { format, offset: offset + 8 * u16::from(skipped), ..attribute }
}

fn located(inputs: &Inputs) -> impl Iterator<Item = (u8, Input)> {
    (0..).zip(inputs.by_location()).filter_map(|(location, input)| Some((location, (*input)?)))
}

/// How much further into its element an attribute at `offset` could lie. `None` if it is too far in already.
fn reach(capabilities: &Capabilities, offset: u16) -> Option<u32> {
    capabilities.limits.vertex_offset.min(2047).checked_sub(offset.into())
}

impl VertexArray {
    /// The attribute that an input reads. Generic attribute 0 and the legacy position stand in for each other.
    fn attribute_for_input(&self, index: u8) -> Option<usize> {
        let candidates = if usize::from(index) % MAX_VERTEX_ATTRIBUTES == 0 {
            [0, MAX_VERTEX_ATTRIBUTES]
        } else {
            [index.into(); 2]
        };
        candidates.into_iter().find(|&index| self.is_enabled(index))
    }

    /// Of the bindings in the mask `used`, the first that is interleaved with binding `own`, and its distance from that.
    fn lead_binding(&self, own: u8, used: u32, reach: u32) -> (u8, u16) {
        let binding = self.binding(own.into());
        let leading = set_bits(used).filter_map(|index| {
            let other = self.binding(index);
            let distance = binding.source.start().wrapping_sub(other.source.start());
            let leads = distance < binding.stride.min(reach) as usize
                && (other.stride, other.divisor) == (binding.stride, binding.divisor)
                && other.source.is_same_memory(&binding.source);
            leads.then_some((index as u8, distance as u16))
        });
        leading.min_by_key(|&(_, distance)| Reverse(distance)).unwrap_or((own, 0))
    }

    /// How the array supplies each of the inputs that it has an enabled attribute for.
    fn supplies(&self, inputs: &Inputs, capabilities: &Capabilities) -> Supplies {
        let (mut supplies, mut used) = (Supplies::new(), 0);
        for (location, input) in located(inputs) {
            let Some(index) = self.attribute_for_input(input.attribute) else { continue };
            let Attribute { format, binding, offset, .. } = as_read(self.attribute(index), input);
            let &Binding { ref source, stride, divisor, .. } = self.binding(binding.into());
            let (misalignment, lead) = ((source.start() % 4) as u8, (binding, 0));
            supplies.push(Supply { location, format, binding, offset, stride, divisor, misalignment, lead });
            used |= 1 << binding;
        }
        for supply in &mut supplies {
            supply.lead = self.lead_binding(supply.binding, used, reach(capabilities, supply.offset).unwrap_or(0));
        }
        supplies
    }
}

/// Plans a layout, and also returns the mask of the GL bindings that it joins.
fn lay_out(inputs: &Inputs, supplies: &[Supply], has_divisors: bool, capabilities: &Capabilities) -> (Layout, u32) {
    let supply_of = |location| supplies.iter().find(|supply| supply.location == location);
    let (mut layout, mut joins) = (Layout::default(), 0);
    for (location, input) in located(inputs) {
        let Some(&Supply { format, binding, offset, stride, divisor, misalignment, lead, .. }) = supply_of(location)
        else {
            continue;
        };
        let scalar = if input.scalar.words() == 1 { input.scalar } else { Scalar::Uint };
        let repeats = if has_divisors { 1 } else { divisor.max(1) };
        let aligned = |bytes: u32| bytes.is_multiple_of(format.component.bytes().min(4));
        let is_regular = [misalignment.into(), offset.into(), stride].into_iter().all(aligned);
        let is_within_limits = reach(capabilities, offset).is_some() && stride <= capabilities.limits.vertex_stride;
        let direct = fetched(capabilities, format, scalar).filter(|_| is_regular && is_within_limits && repeats == 1);

        let (device_binding, format, offset, stride) = match direct {
            Some(direct) => {
                // A client array is copied from the lead's first byte, which must leave this one aligned.
                let (lead, distance) = if aligned(lead.1.into()) { lead } else { (binding, 0) };
                if lead != binding {
                    joins |= 1 << lead | 1 << binding;
                }
                if direct.fetch == Fetch::Integer && scalar == Scalar::Float {
                    layout.casts[usize::from(format.component.is_unsigned())] |= 1 << location;
                }
                let offset = distance + offset;
                let extent = u32::from(offset) + format.bytes();
                (DeviceBinding { binding: lead, extent, conversion: None, repeats }, direct, offset, stride)
            }
            None => {
                let (extent, converted) = (u32::from(offset) + format.bytes(), natural(scalar, format.count));
                let device_binding = DeviceBinding { binding, extent, conversion: Some((format, offset)), repeats };
                (device_binding, converted, 0, if stride == 0 { 0 } else { converted.bytes() })
            }
        };
        let is_same = |other: &DeviceBinding| {
            (other.binding, other.conversion) == (device_binding.binding, device_binding.conversion)
        };
        let slot = layout.bindings.iter().position(is_same).unwrap_or_else(|| {
            layout.bindings.push(device_binding);
            layout.bindings.len() - 1
        });
        layout.bindings[slot].extent = layout.bindings[slot].extent.max(device_binding.extent);
        let (binding, stride, divisor) = (slot as u8, stride as u16, divisor / repeats);
        layout.attributes.push(VertexAttribute { location, binding, format, offset, stride, divisor });
    }
    for (location, input) in located(inputs).filter(|&(location, _)| supply_of(location).is_none()) {
        let (binding, offset) = (layout.bindings.len() as u8, 16 * layout.constants.len() as u16);
        let format = natural(input.scalar, 4);
        layout.attributes.push(VertexAttribute { location, binding, format, offset, stride: 0, divisor: 0 });
        layout.constants.push(input.attribute + if input.is_upper { ATTRIBUTES as u8 } else { 0 });
    }
    (layout, joins)
}

impl VertexArrays {
    /// The current array's layout for the inputs last set, if its plan still holds.
    #[inline(always)]
    pub fn planned_layout(&self) -> Option<LayoutId> {
        let array = self.current();
        let plan = array.plan.as_ref()?;
        let holds = (plan.inputs, plan.enabled) == (self.layouts.inputs, array.enabled)
            && (!plan.is_doubtful || array.is_one_memory(plan.joined));
        holds.then_some(plan.layout)
    }

    /// The current array's layout for the inputs last set.
    #[inline(always)]
    pub fn layout(&mut self, capabilities: &Capabilities) -> LayoutId {
        self.planned_layout().unwrap_or_else(|| self.plan(capabilities))
    }

    #[inline(never)]
    fn plan(&mut self, capabilities: &Capabilities) -> LayoutId {
        let (inputs, enabled) = (self.layouts.inputs, self.current().enabled);
        let supplies = self.current().supplies(&self.layouts.known_inputs[inputs.index()], capabilities);
        let (layout, joined) = self.layouts.find(supplies, capabilities);
        self.current_mut().plan = Some(Plan { inputs, enabled, layout, joined, is_doubtful: false });
        layout
    }
}
