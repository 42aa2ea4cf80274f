//! Declares the SPIR-V variables of descriptors and push constants, and resolves expressions to the descriptors that
//! they name.
//!
//! Opaque values never exist at run time. An expression of opaque type is resolved to a [`Handle`], whose only part
//! that may be dynamic is an index.

use super::Emitter;
use super::lvalue::{Lvalue, Root};
use super::types::{BufferMember, memory_decorations};
use super::wide::covering_vectors;
use super::writer::Id;
use crate::ir::{ExprId, ExprKind};
use crate::layout::Layout;
use crate::link::default_block::{Implicit, Member, Owner};
use crate::link::packing::Path;
use crate::link::resource::Resource;
use crate::qualifiers::Memory;
use crate::types::Type;
use crate::{
    Descriptor, DescriptorKind, Dim, ImageAccess, ImageFormat, PUSH_CONSTANT_BYTES, ShaderFeatures, TextureType,
    UNIFORM_SET,
};
use spirv::{Capability, Decoration, Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Constant(u32),
    /// The ID of a `uint` that is computed at run time.
    Dynamic(Id),
}

/// A part of a resource that holds opaque values, or an element of an array of blocks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub resource: usize,
    pub fields: Path,
    /// The index into the descriptor array, into which all the array indices so far are flattened.
    pub element: Element,
}

/// A pointer to a sampler or an image, with its SPIR-V types.
#[derive(Clone, Copy)]
pub struct TexturePointer {
    pub pointer: Id,
    pub pointee: Id,
    pub image_type: Id,
    /// The type and the format that the module declares.
    pub ty: TextureType,
    pub format: Option<ImageFormat>,
    pub access: Option<ImageAccess>,
    pub slots: Slots,
}

/// The texture slots that a handle may name.
#[derive(Clone, Copy)]
pub struct Slots {
    pub first: u32,
    /// An index from `first` that is not constant, and how many slots it chooses from.
    pub dynamic: Option<(Id, u32)>,
}

impl Slots {
    pub fn count(self) -> u32 {
        self.dynamic.map_or(1, |(_, count)| count)
    }
}

impl<'a> Emitter<'a> {
    /// Resolves an expression of an opaque or block type to a handle, and returns it with the expression's type.
    pub(super) fn handle(&mut self, id: ExprId) -> (Handle, Type) {
        match self.unit[id].kind {
            ExprKind::Variable(variable) => {
                let global = self.stage.global_id(self.unit_index, variable);
                match global.and_then(|global| self.stage[global].resource) {
                    Some(resource) => {
                        let ty = self.program.resources[resource].variable.ty.clone();
                        (Handle { resource, fields: Path::new(), element: Element::Constant(0) }, ty)
                    }
                    None => (self.body.handles[&variable].clone(), self.unit[variable].ty.clone()),
                }
            }
            ExprKind::Field(base, field) => {
                let (mut handle, ty) = self.handle(base);
                handle.fields.push(field);
                (handle, ty.part(field))
            }
            ExprKind::Index(base, index) => {
                let (handle, ty) = self.handle(base);
                let element = self.flatten(handle.element, ty.parts(), index);
                (Handle { element, ..handle }, ty.part(0))
            }
            _ => unreachable!("the checker lets only parts of variables be opaque arguments or blocks"),
        }
    }

    fn flatten(&mut self, outer: Element, len: u32, index: ExprId) -> Element {
        let inner = match (outer, self.unit.word(index)) {
            (Element::Constant(outer), Some(inner)) => return Element::Constant(outer * len + inner),
            (_, Some(inner)) => self.uint(inner),
            _ => self.clamped_index(index, len),
        };
        if outer == Element::Constant(0) {
            return Element::Dynamic(inner);
        }
        let (outer, len) = (self.element_id(outer), self.uint(len));
        let start = self.op(Op::IMul, &Type::UINT, &[outer, len]);
        Element::Dynamic(self.op(Op::IAdd, &Type::UINT, &[start, inner]))
    }

    fn element_id(&mut self, element: Element) -> Id {
        match element {
            Element::Constant(index) => self.uint(index),
            Element::Dynamic(id) => id,
        }
    }

    fn resource(&self, handle: &Handle) -> (&'a Resource, usize) {
        let resource = &self.program.resources[handle.resource];
        (resource, resource.descriptor(&handle.fields).expect("an active resource has its descriptors"))
    }

    /// If the module cannot index the handle's array dynamically, its dynamic index and the array's length, for a
    /// `switch` to choose from.
    pub(super) fn choice(&self, handle: &Handle) -> Option<(Id, u32)> {
        let Element::Dynamic(index) = handle.element else { return None };
        let descriptor @ Descriptor { count, .. } = self.program.reflection.descriptors[self.resource(handle).1];
        let can_index = self.variant_inputs.program.limits.features.contains(ShaderFeatures::DYNAMIC_INDEXING);
        (count > 1 && !can_index || self.variant.images.splits(&descriptor)).then_some((index, count))
    }

    fn declare_descriptor(
        &mut self,
        resource: &Resource,
        descriptor: Descriptor,
        class: StorageClass,
        element_type: Id,
    ) -> Id {
        let ty = if descriptor.count > 1 { self.array_id(element_type, descriptor.count) } else { element_type };
        let variable = self.module_variable(class, ty, None);
        self.module.name(variable, &resource.variable.name);
        self.module.decorate(variable, Decoration::DescriptorSet, &[descriptor.set]);
        self.module.decorate(variable, Decoration::Binding, &[descriptor.binding]);
        if let DescriptorKind::Image(_) = descriptor.kind {
            let read_only = if self.may_store() { Memory::empty() } else { Memory::READ_ONLY };
            memory_decorations(resource.variable.qualifiers.memory | read_only)
                .for_each(|it| self.module.decorate(variable, it, &[]));
        }
        variable
    }

    /// The variable of a handle's descriptor and, if that is an array, the index into it.
    fn descriptor(&mut self, handle: &Handle, class: StorageClass, element_type: Id) -> (Id, Option<Id>) {
        let (resource, index) = self.resource(handle);
        let descriptor = self.program.reflection.descriptors[index];
        if let (Element::Constant(element), true) = (handle.element, self.variant.images.splits(&descriptor)) {
            let own = self.variant.images.bindings_of(descriptor).nth(element as usize).unwrap_or(descriptor);
            let known = self.image_elements.get(&own.first_slot).copied();
            let variable = known.unwrap_or_else(|| self.declare_descriptor(resource, own, class, element_type));
            self.image_elements.insert(own.first_slot, variable);
            return (variable, None);
        }
        let variable = self.descriptors[index]
            .unwrap_or_else(|| self.declare_descriptor(resource, descriptor, class, element_type));
        self.descriptors[index] = Some(variable);
        if descriptor.count > 1 && matches!(handle.element, Element::Dynamic(_)) && self.choice(handle).is_none() {
            self.module.require(match descriptor.kind {
                DescriptorKind::UniformBuffer => Capability::UniformBufferArrayDynamicIndexing,
                DescriptorKind::StorageBuffer => Capability::StorageBufferArrayDynamicIndexing,
                DescriptorKind::Texture(_) => Capability::SampledImageArrayDynamicIndexing,
                DescriptorKind::Image(_) => Capability::StorageImageArrayDynamicIndexing,
            });
        }
        (variable, (descriptor.count > 1).then(|| self.element_id(handle.element)))
    }

    /// The lvalue of one uniform or storage block.
    pub(super) fn block(&mut self, id: ExprId) -> Lvalue {
        let (handle, ty) = self.handle(id);
        let (resource, index) = self.resource(&handle);
        let descriptor = self.program.reflection.descriptors[index];
        let is_written = self.may_store() && self.readers.iter().any(|stage| resource.writers.contains(stage));
        let (class, memory) = match descriptor.kind {
            DescriptorKind::UniformBuffer => (StorageClass::Uniform, Memory::empty()),
            // Without `NonWritable`, a vertex or fragment shader would need `vertexPipelineStoresAndAtomics` or
            // `fragmentStoresAndAtomics`.
            _ if !is_written => (StorageClass::StorageBuffer, Memory::READ_ONLY),
            _ => (StorageClass::StorageBuffer, Memory::empty()),
        };
        let layout = Layout::of_block(&resource.variable.qualifiers);
        let fields = ty.as_struct().map_or(&[][..], |block| &block.fields);
        let in_vectors = class == StorageClass::Uniform;
        let is_guarded = is_written && !in_vectors && self.guards_atomics();
        let as_words = is_guarded || !self.has_type(&ty);
        let block_type = self.block_types[index].unwrap_or_else(|| {
            if !as_words {
                return self.struct_id(fields, layout, true, memory);
            }
            let ty = &if in_vectors { covering_vectors(&ty, layout) } else { Type::array(Type::UINT, None) };
            let memory = fields
                .iter()
                .fold(memory, |all, it| all | it.qualifiers.memory & (Memory::COHERENT | Memory::VOLATILE));
            self.buffer_struct_id(&[BufferMember { ty, layout: Layout::STD430, offset: 0, memory }], true)
        });
        self.block_types[index] = Some(block_type);
        let (variable, element) = self.descriptor(&handle, class, block_type);
        let mut lvalue = Lvalue { layout: Some(layout), ..Lvalue::new(variable, class, ty.clone()) };
        lvalue.chain.extend(element);
        (lvalue.block_steps, lvalue.choices) = (lvalue.chain.len(), self.choice(&handle).map(|(_, count)| count));
        if as_words { lvalue.through(Root::Words { ty, layout, in_vectors }) } else { lvalue }
    }

    pub(super) fn block_type(&mut self, id: ExprId) -> Option<Id> {
        let global = self.stage.global_id(self.unit_index, self.unit.root(id)?)?;
        self.block_types[self.program.resources[self.stage[global].resource?].descriptor(&[])?]
    }

    /// A pointer to the whole of `block`, given an lvalue inside it.
    pub(super) fn block_pointer(&mut self, block: ExprId, lvalue: &Lvalue) -> Id {
        match self.block_type(block).filter(|_| lvalue.block_steps > 1) {
            Some(block_type) => {
                let pointer_type = self.pointer_id(lvalue.class, block_type);
                self.op_with_type_id(Op::AccessChain, pointer_type, &lvalue.chain[..lvalue.block_steps])
            }
            None => lvalue.chain[0],
        }
    }

    pub(super) fn counter_lvalue(&mut self, id: ExprId) -> Lvalue {
        let (handle, _) = self.handle(id);
        let counters = Type::array(Type::UINT, None);
        let member = BufferMember { ty: &counters, layout: Layout::STD430, offset: 0, memory: Memory::empty() };
        let block_type = self.buffer_struct_id(&[member], true);
        let (variable, _) = self.descriptor(&handle, StorageClass::StorageBuffer, block_type);
        let qualifiers = self.resource(&handle).0.variable.qualifiers;
        let buffer = self
            .program
            .reflection
            .counter_buffers
            .iter()
            .take_while(|it| Some(it.binding) != qualifiers.binding)
            .count();
        let (bound, declared) =
            (self.implicit(Implicit::CounterOffset(buffer as u8), &[]), self.uint(qualifiers.offset.unwrap_or(0) / 4));
        let first = self.op(Op::IAdd, &Type::UINT, &[bound, declared]);
        let (element, zero) = (self.element_id(handle.element), self.int(0));
        let index = self.op(Op::IAdd, &Type::UINT, &[first, element]);
        let mut lvalue = Lvalue::new(variable, StorageClass::StorageBuffer, Type::UINT);
        lvalue.chain.extend([zero, index]);
        lvalue
    }

    pub(super) fn texture_pointer(&mut self, handle: &Handle) -> TexturePointer {
        let descriptor @ Descriptor { kind, first_slot, count, .. } =
            self.program.reflection.descriptors[self.resource(handle).1];
        let (DescriptorKind::Image(mut texture) | DescriptorKind::Texture(mut texture)) = kind else {
            unreachable!("a lookup names a sampler or an image");
        };
        let slots = match handle.element {
            Element::Constant(element) => Slots { first: first_slot + element, dynamic: None },
            Element::Dynamic(index) => Slots { first: first_slot, dynamic: Some((index, count)) },
        };
        let is_storage = matches!(kind, DescriptorKind::Image(_));
        let access = self.variant.images.access(slots.first).filter(|_| is_storage);
        let format = access.map(ImageAccess::view).or(self.program.reflection.declared_format(&descriptor));
        texture.scalar = format.map_or(texture.scalar, ImageFormat::scalar);
        if is_storage && self.variant.images.is_slice(slots.first) {
            texture.dim = Dim::D3;
        }
        // Every device has this capability. Which of its formats can be stored is the caller's concern.
        if format.is_some_and(|format| !format.is_basic()) {
            self.module.require(Capability::StorageImageExtendedFormats);
        }
        let image =
            self.image_type(texture, is_storage, format.map_or(spirv::ImageFormat::Unknown, ImageFormat::spirv));
        let has_sampler = !is_storage && texture.dim != Dim::Buffer;
        let pointee = if has_sampler { self.module.ty(Op::TypeSampledImage, &[image]) } else { image };
        let pointer = match self.descriptor(handle, StorageClass::UniformConstant, pointee) {
            (variable, None) => variable,
            (variable, Some(element)) => {
                let pointer_type = self.pointer_id(StorageClass::UniformConstant, pointee);
                self.op_with_type_id(Op::AccessChain, pointer_type, &[variable, element])
            }
        };
        TexturePointer { pointer, pointee, image_type: image, ty: texture, format, access, slots }
    }

    fn image_type(&mut self, texture: TextureType, is_storage: bool, format: spirv::ImageFormat) -> Id {
        use Capability::*;
        let TextureType { arrayed, shadow, multisampled, .. } = texture;
        let (dim, capabilities) = match texture.dim {
            Dim::D1 if self.is_stored_as_2d(texture) => (spirv::Dim::Dim2D, None),
            Dim::D1 => (spirv::Dim::Dim1D, Some([Sampled1D, Image1D])),
            Dim::D2 | Dim::Rectangle => (spirv::Dim::Dim2D, None),
            Dim::D3 => (spirv::Dim::Dim3D, None),
            Dim::Cube => (spirv::Dim::DimCube, arrayed.then_some([SampledCubeArray, ImageCubeArray])),
            Dim::Buffer => (spirv::Dim::DimBuffer, Some([SampledBuffer, ImageBuffer])),
        };
        let needed = [
            capabilities.map(|pair| pair[usize::from(is_storage)]),
            (is_storage && multisampled).then_some(StorageImageMultisample),
            (is_storage && multisampled && arrayed).then_some(ImageMSArray),
        ];
        needed.into_iter().flatten().for_each(|capability| self.module.require(capability));
        let scalar = self.type_id(&Type::vector(texture.scalar, 1));
        let usage = if is_storage { 2 } else { 1 };
        self.module.ty(
            Op::TypeImage,
            &[scalar, dim as u32, shadow.into(), arrayed.into(), multisampled.into(), usage, format as u32],
        )
    }

    /// The lvalue of a member of the default uniform block, which is a uniform or GL state. Each stage declares only
    /// the members that it uses.
    pub(super) fn default_block_member(&mut self, owner: Owner) -> Lvalue {
        if !self.default_block_members.contains_key(&owner) {
            let lvalue = self.find_default_block_member(owner);
            self.default_block_members.insert(owner, lvalue);
        }
        self.default_block_members[&owner].clone()
    }

    fn find_default_block_member(&mut self, owner: Owner) -> Lvalue {
        let (program, readers) = (self.program, self.readers);
        let member = program
            .default_block
            .iter()
            .find(|member| member.owner == owner)
            .expect("active uniforms are in the image");
        let is_pushed = member.is_pushed();
        let is_read = |member: &Member| member.stages.iter().any(|stage| readers.contains(stage));
        let neighbours = || program.default_block.iter().filter(|it| it.is_pushed() == is_pushed && is_read(it));
        let (class, memory) = match program.reflection.descriptors.first().map(|buffer| buffer.kind) {
            _ if is_pushed => (StorageClass::PushConstant, Memory::empty()),
            Some(DescriptorKind::StorageBuffer) => (StorageClass::StorageBuffer, Memory::READ_ONLY),
            _ => (StorageClass::Uniform, Memory::empty()),
        };
        let variable = self.default_block[usize::from(!is_pushed)].unwrap_or_else(|| {
            let start = if is_pushed { 0 } else { PUSH_CONSTANT_BYTES };
            let declared = |it: &Member| {
                (
                    if it.as_words { covering_vectors(&it.ty, Layout::DEFAULT_BLOCK) } else { it.ty.clone() },
                    it.offset - start,
                )
            };
            let members: Vec<_> = neighbours().map(declared).collect();
            let placed = members.iter().map(|(ty, offset)| BufferMember {
                ty,
                layout: Layout::DEFAULT_BLOCK,
                offset: *offset,
                memory,
            });
            let block_type = self.buffer_struct_id(&placed.collect::<Vec<_>>(), true);
            let variable = self.module_variable(class, block_type, None);
            self.module.name(variable, if is_pushed { "pushed" } else { "loose" });
            if !is_pushed {
                self.module.decorate(variable, Decoration::DescriptorSet, &[UNIFORM_SET]);
                self.module.decorate(variable, Decoration::Binding, &[0]);
            }
            variable
        });
        self.default_block[usize::from(!is_pushed)] = Some(variable);
        let index = self.int(neighbours().take_while(|other| other.owner != owner).count() as u32);
        let mut lvalue =
            Lvalue { layout: Some(Layout::DEFAULT_BLOCK), ..Lvalue::new(variable, class, member.ty.clone()) };
        lvalue.chain.push(index);
        let words = Root::Words { ty: member.ty.clone(), layout: Layout::DEFAULT_BLOCK, in_vectors: true };
        if member.as_words { lvalue.through(words) } else { lvalue }
    }
}
