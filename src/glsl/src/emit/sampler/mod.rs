//! Emits the texture lookups that a variant samples in software, as calls into `sampler.glsl`.
//!
//! [`SoftwareSamplers`](crate::SoftwareSamplers) says which slots those are. The sampler's state is no part of the
//! variant: it is read from a block of [`SamplerParameters`], so changing a colour or a bias compiles nothing.

mod legacy;
mod library;

pub use library::Library;
use spirv::{Decoration, Op, StorageClass};

use super::Emitter;
use super::function::Instance;
use super::lvalue::Lvalue;
use super::resource::{Element, Handle, Slots};
use super::texture::{Level, Lookup, floats};
use super::types::BufferMember;
use super::writer::{Id, Words};
use crate::layout::Layout;
use crate::qualifiers::Memory;
use crate::types::Type;
use crate::{DescriptorKind, Numeric, SamplerModes, SamplerParameters, Scalar, TextureType, UNIFORM_SET};

const VECTORS: u32 = SamplerParameters::VECTORS;
const WORDS: Numeric = Numeric::vector(Scalar::Uint, 4);

/// The sampler that a lookup names.
#[derive(Clone, Copy)]
pub struct SamplerRef<'h> {
    pub handle: &'h Handle,
    pub ty: TextureType,
    pub slots: Slots,
}

impl Emitter<'_> {
    /// Emits a sample or a gather: in software where the variant says so, and otherwise by calling `natively`.
    pub(super) fn sample_either_way(
        &mut self,
        sampler: SamplerRef,
        lookup: &Lookup,
        result: &Type,
        natively: impl Fn(&mut Self) -> Id,
    ) -> Id {
        if self.library.is_none()
            && self.variant.software_samplers.is_bilinear(sampler.slots.first)
            && !lookup.gathers()
        {
            let arguments =
                [self.library_coordinates(sampler.ty, lookup.coordinates), self.texel_offset(sampler.ty, lookup)];
            return self.call_library(sampler, "bilinear", &arguments);
        }
        self.either_way(sampler.slots, result, natively, |this, parameters| {
            let texel = this.sample_in_software(sampler, lookup, parameters);
            // A comparison gives one number, which the library repeats in each lane.
            if *result == Type::FLOAT { this.slice(texel, floats(4), 0, 1) } else { texel }
        })
    }

    /// Emits `textureQueryLod` in software or natively. In software the device cannot answer it, since the bound
    /// sampler has no bias, clamp or mipmap filter.
    pub(super) fn query_lod_either_way(
        &mut self,
        sampler: SamplerRef,
        coordinates: Id,
        natively: impl Fn(&mut Self) -> Id,
    ) -> Id {
        self.either_way(sampler.slots, &Type::vec(2), natively, |this, [modes, lods, _]| {
            let ty = TextureType { arrayed: false, ..sampler.ty };
            let (at, gradients) =
                (this.library_coordinates(ty, coordinates), this.gradients(coordinates, floats(ty.axes())));
            let lod = this.base_lod(sampler, at, modes, gradients);
            this.call_library(sampler, "query_lod", &[modes, lods, lod])
        })
    }

    fn either_way(
        &mut self,
        slots: Slots,
        result: &Type,
        natively: impl Fn(&mut Self) -> Id,
        in_software: impl Fn(&mut Self, [Id; 3]) -> Id,
    ) -> Id {
        let (software, count) = (self.variant.software_samplers, slots.count());
        if self.library.is_some() || !software.is_any_general(slots.first, count) {
            return natively(self);
        }
        let parameters = self.sampler_parameters(slots);
        if slots.dynamic.is_none() && !software.shares_bit(slots.first) {
            return in_software(self, parameters);
        }
        // The variant has one bit for several slots here, so the slot's parameters choose the path at run time.
        let (modes, bit) = (self.slice(parameters[0], WORDS, 0, 1), self.uint(SamplerModes::IN_SOFTWARE.bits()));
        let selector = self.op(Op::BitwiseAnd, &Type::UINT, &[modes, bit]);
        let cases = [0, SamplerModes::IN_SOFTWARE.bits()].into_iter();
        self.choose(
            selector,
            cases,
            result,
            |this, case| {
                if case == 0 { natively(this) } else { in_software(this, parameters) }
            },
        )
    }

    fn sample_in_software(&mut self, sampler: SamplerRef, lookup: &Lookup, parameters: [Id; 3]) -> Id {
        let (ty, at) = (sampler.ty, self.library_coordinates(sampler.ty, lookup.coordinates));
        let (function, last) = match lookup.level {
            Level::Gather { component } => ("gather", component.unwrap_or_else(|| self.int(0))),
            Level::Explicit(lod) => ("sample_at_lod", lod.unwrap_or_else(|| self.float(0.0))),
            Level::Gradients(gradients) => ("sample_at_lod", self.base_lod(sampler, at, parameters[0], gradients)),
            Level::Implicit { bias } => {
                let coordinates = self.slice(at, floats(4), 0, ty.axes());
                let gradients = self.gradients(coordinates, floats(ty.axes()));
                let lod = self.base_lod(sampler, at, parameters[0], gradients);
                ("sample_at_lod", bias.map_or(lod, |bias| self.op(Op::FAdd, &Type::FLOAT, &[lod, bias])))
            }
        };
        let (offset, reference) = (self.texel_offset(ty, lookup), lookup.reference.unwrap_or_else(|| self.float(0.0)));
        self.call_library(sampler, function, &[&[at, offset, reference][..], &parameters, &[last]].concat())
    }

    fn base_lod(&mut self, sampler: SamplerRef, at: Id, modes: Id, gradients: [Id; 2]) -> Id {
        let [dx, dy] = gradients.map(|gradient| self.with_three_axes(gradient, sampler.ty.axes()));
        self.call_library(sampler, "base_lod", &[at, modes, dx, dy])
    }

    fn with_three_axes(&mut self, vector: Id, axes: u8) -> Id {
        self.assemble(
            floats(3),
            |this, _, lane| {
                if lane < axes { this.slice(vector, floats(axes), lane, 1) } else { this.float(0.0) }
            },
        )
    }

    /// Coordinates as the library takes them: three axes, and then the layer.
    fn library_coordinates(&mut self, ty: TextureType, coordinates: Id) -> Id {
        let shape = floats(ty.axes() + u8::from(ty.arrayed));
        self.assemble(floats(4), |this, _, lane| match lane {
            _ if lane < ty.axes() => this.slice(coordinates, shape, lane, 1),
            3 if ty.arrayed => this.slice(coordinates, shape, ty.axes(), 1),
            _ => this.float(0.0),
        })
    }

    fn texel_offset(&mut self, ty: TextureType, lookup: &Lookup) -> Id {
        let Some(offset) = lookup.offset else { return self.splat_constant(floats(3), 0) };
        let offset = self.convert(offset, Numeric::vector(Scalar::Int, ty.axes()), Scalar::Float);
        self.with_three_axes(offset, ty.axes())
    }

    /// The modes, the levels of detail and the border colour of the slot that a lookup names.
    fn sampler_parameters(&mut self, slots: Slots) -> [Id; 3] {
        let start = slots.dynamic.map(|(index, _)| {
            let stride = self.uint(VECTORS);
            self.op(Op::IMul, &Type::UINT, &[index, stride])
        });
        let [modes, lods, border] = [0, 1, 2].map(|vector| {
            let fixed = self.uint(slots.first * VECTORS + vector);
            let index = start.map_or(fixed, |start| self.op(Op::IAdd, &Type::UINT, &[start, fixed]));
            self.parameter_vector(index)
        });
        [modes, self.op(Op::Bitcast, &Type::VEC4, &[lods]), border]
    }

    /// The slice of a 3D texture that an image slot stands for, as an `int`.
    pub(super) fn bound_slice(&mut self, slot: u32) -> Id {
        let index = self.uint(VECTORS * self.program.reflection.texture_slots() + slot);
        let vector = self.parameter_vector(index);
        let slice = self.slice(vector, WORDS, 0, 1);
        self.op(Op::Bitcast, &Type::INT, &[slice])
    }

    fn parameter_vector(&mut self, index: Id) -> Id {
        let block = self.sampler_block();
        let mut lvalue = Lvalue::new(block.chain[0], block.class, WORDS.into());
        lvalue.chain.extend([self.int(0), index]);
        self.load(&lvalue)
    }

    fn sampler_block(&mut self) -> Lvalue {
        if let Some(block) = &self.sampler_block {
            return block.clone();
        }
        let descriptor = self.variant_inputs.sampler_block.expect("a variant that reads parameters has the block");
        let (class, memory) = match descriptor.kind {
            DescriptorKind::StorageBuffer => (StorageClass::StorageBuffer, Memory::READ_ONLY),
            _ => (StorageClass::Uniform, Memory::empty()),
        };
        let reflection = &self.program.reflection;
        let slices = if self.variant.images.has_slices() { reflection.image_slots() } else { 0 };
        let ty = Type::array(WORDS.into(), Some(VECTORS * reflection.texture_slots() + slices));
        let block_type =
            self.buffer_struct_id(&[BufferMember { ty: &ty, layout: Layout::DEFAULT_BLOCK, offset: 0, memory }], true);
        let variable = self.module_variable(class, block_type, None);
        self.module.name(variable, "samplers");
        self.module.decorate(variable, Decoration::DescriptorSet, &[UNIFORM_SET]);
        self.module.decorate(variable, Decoration::Binding, &[descriptor.binding]);
        self.sampler_block.insert(Lvalue::new(variable, class, ty)).clone()
    }

    /// Calls a function of the library for the sampler's type. `arguments` are those that are not the sampler.
    fn call_library(&mut self, sampler: SamplerRef, name: &str, arguments: &[Id]) -> Id {
        let index = self.variant_inputs.libraries.iter().position(|library| library.ty == sampler.ty);
        let library =
            &self.variant_inputs.libraries[index.expect("each type that is sampled in software has a library")];
        let function = library.function(name);
        let signature = &library.stage().units[function.unit][function.id];
        let takes_sampler = signature.parameters[0].ty.contains_opaque();
        let mut operands = Words::new();
        for (parameter, &argument) in signature.parameters[takes_sampler.into()..].iter().zip(arguments) {
            let copy = self.temporary(&parameter.ty, None);
            self.store(&copy, argument);
            operands.push(copy.chain[0]);
        }
        let mut handles = Vec::new();
        if takes_sampler {
            let mut handle = sampler.handle.clone();
            if let Element::Dynamic(element) = handle.element {
                operands.push(element);
                handle.element = Instance::PASSED;
            }
            handles.push(handle);
        }
        operands.insert(0, self.instance(Instance { library: index, function, handles }));
        self.op(Op::FunctionCall, &signature.result, &operands)
    }
}
