//! Emits image loads, stores and atomic operations, including those that a variant
//! [emulates](crate::EmulatedImages).

use super::Emitter;
use super::resource::TexturePointer;
use super::writer::{Id, Words};
use crate::builtin::{AtomicOp, TextureOp};
use crate::types::Type;
use crate::{Dim, ImageAccess, ImageFormat, Numeric, Scalar, TextureType};
use spirv::{Capability, ImageOperands, Op, Scope, StorageClass};

/// An image that a function names, and the type that the source gives it.
pub struct Image {
    pub ty: TextureType,
    pub declared: TexturePointer,
}

impl Image {
    fn is_slice(&self) -> bool {
        self.ty.dim == Dim::D2 && self.declared.ty.dim == Dim::D3
    }

    /// The kind of number in the unit's format. It differs from the source's where `r32f` is declared as `r32ui`, and
    /// where a program binds another kind. GL leaves that undefined, and desktop GPUs pass the bits on.
    fn unit_scalar(&self) -> Scalar {
        self.declared.access.map_or(self.declared.ty.scalar, |access| access.unit.scalar())
    }
}

impl Emitter<'_> {
    /// `values` are the arguments after the image.
    pub(super) fn image_function(&mut self, op: TextureOp, image: &Image, values: &[Id], result: &Type) -> Id {
        let is_empty = self.variant.images.is_empty(image.declared.slots.first);
        match op {
            TextureOp::Store if is_empty => 0,
            TextureOp::Atomic(_) | TextureOp::Load if is_empty => self.null(result),
            TextureOp::Atomic(op) => self.image_atomic(op, image, values, result),
            TextureOp::Load => self.image_load(image, values),
            TextureOp::Store => self.image_store(image, values),
            _ => {
                self.module.require(Capability::ImageQuery);
                let loaded = self.loaded_image(image);
                if op == TextureOp::Samples {
                    return self.op(Op::ImageQuerySamples, result, &[loaded]);
                }
                let size = self.query_size(image.declared.ty, Op::ImageQuerySize, &[loaded]);
                if image.is_slice() { self.slice(size, Numeric::vector(Scalar::Int, 3), 0, 2) } else { size }
            }
        }
    }

    fn loaded_image(&mut self, image: &Image) -> Id {
        self.op_with_type_id(Op::Load, image.declared.pointee, &[image.declared.pointer])
    }

    fn image_coordinates(&mut self, image: &Image, coordinates: Id) -> Id {
        if !image.is_slice() {
            return self.stored_coordinates(image.ty, coordinates, Scalar::Int);
        }
        let slice = self.bound_slice(image.declared.slots.first);
        self.op(Op::CompositeConstruct, &Type::vector(Scalar::Int, 3), &[coordinates, slice])
    }

    fn image_atomic(&mut self, op: AtomicOp, image: &Image, values: &[Id], result: &Type) -> Id {
        use spirv::ImageFormat::{R32i, R32ui};
        // An image of any format can reach an atomic function through a parameter. GL leaves the result undefined, and
        // Vulkan forbids the instruction, so none is emitted.
        if !matches!(image.declared.format.map(ImageFormat::spirv), Some(R32i | R32ui)) {
            return self.null(result);
        }
        let (sample, operands) =
            if image.ty.multisampled { (values[1], &values[2..]) } else { (self.int(0), &values[1..]) };
        let word = Type::vector(image.declared.ty.scalar, 1);
        let word_type = self.type_id(&word);
        let pointer_type = self.pointer_id(StorageClass::Image, word_type);
        let at = self.image_coordinates(image, values[0]);
        let texel = self.op_with_type_id(Op::ImageTexelPointer, pointer_type, &[image.declared.pointer, at, sample]);
        if word == *result {
            return self.atomic(op, texel, Scope::Device, operands, result, result);
        }
        let bits: Words = operands.iter().map(|&operand| self.op(Op::Bitcast, &word, &[operand])).collect();
        let previous = self.atomic(op, texel, Scope::Device, &bits, &word, &word);
        self.op(Op::Bitcast, result, &[previous])
    }

    /// The operands of a read, or with `texel` of a write.
    fn access_operands(&mut self, image: &Image, values: &[Id], texel: Option<Id>) -> Words {
        if image.declared.format.is_none() {
            use Capability::{StorageImageReadWithoutFormat as Read, StorageImageWriteWithoutFormat as Write};
            self.module.require(if texel.is_some() { Write } else { Read });
        }
        let (loaded, at) = (self.loaded_image(image), self.image_coordinates(image, values[0]));
        let sample = image.ty.multisampled.then(|| [ImageOperands::SAMPLE.bits(), values[1]]);
        [loaded, at].into_iter().chain(texel).chain(sample.into_iter().flatten()).collect()
    }

    fn image_load(&mut self, image: &Image, values: &[Id]) -> Id {
        let operands = self.access_operands(image, values, None);
        let mut texel = self.op(Op::ImageRead, &Type::vector(image.declared.ty.scalar, 4), &operands);
        if let Some(ImageAccess { unit, packed: Some(packed) }) = image.declared.access {
            texel = self.reinterpret_texel(texel, packed.texels, unit);
        }
        if image.unit_scalar() == image.ty.scalar {
            return texel;
        }
        let texel = self.op(Op::Bitcast, &Type::vector(image.ty.scalar, 4), &[texel]);
        if image.declared.access.is_some() {
            return texel;
        }
        let one = self.float(1.0);
        self.op(Op::CompositeInsert, &Type::VEC4, &[one, texel, 3])
    }

    fn image_store(&mut self, image: &Image, values: &[Id]) -> Id {
        let mut texel = values[values.len() - 1];
        if image.unit_scalar() != image.ty.scalar {
            texel = self.op(Op::Bitcast, &Type::vector(image.unit_scalar(), 4), &[texel]);
        }
        if let Some(ImageAccess { unit, packed: Some(packed) }) = image.declared.access {
            texel = self.reinterpret_texel(texel, unit, packed.texels);
        }
        let operands = self.access_operands(image, values, Some(texel));
        self.instruction(Op::ImageWrite, &operands);
        0
    }
}
