//! Texture and image lookups.
//!
//! Vulkan has no rectangle textures and, outside gathers, no offsets that are not constant, so both are folded into the coordinates.

use super::Emitter;
use super::resource::{Element, Handle, Slots, TexturePointer};
use super::writer::{Id, Words};
use crate::builtin::{TextureCall, TextureOp};
use crate::ir::{BinaryOp, Bits, ExprId};
use crate::types::Type;
use crate::{Dim, Numeric, Scalar, ShaderFeatures, ShadowMode, Stage, TextureType};
use spirv::{Capability, ImageFormat, ImageOperands, Op, Scope, StorageClass};

/// A sampler or an image, loaded.
struct Loaded {
    ty: TextureType,
    id: Id,
    /// The type of the image inside it, if it comes with a sampler.
    inner_image: Option<Id>,
    is_storage: bool,
    slots: Slots,
}

/// How a lookup asks for its level of detail.
#[derive(Clone, Copy)]
enum Level {
    Implicit {
        bias: Option<Id>,
    },
    /// The base level if there is none.
    Explicit(Option<Id>),
    Gradients([Id; 2]),
}

/// The optional operands of an image instruction, which must be added in the order of their bits.
#[derive(Default)]
struct Options {
    mask: u32,
    ids: Words,
}

impl Options {
    fn add(&mut self, operand: ImageOperands, ids: &[Id]) {
        self.mask |= operand.bits();
        self.ids.extend_from_slice(ids);
    }

    fn after(self, operands: &[Id]) -> Words {
        operands.iter().copied().chain((self.mask != 0).then_some(self.mask)).chain(self.ids).collect()
    }
}

fn floats(count: u8) -> Numeric {
    Numeric::vector(Scalar::Float, count)
}

impl Emitter<'_> {
    pub(super) fn lookup(&mut self, call: TextureCall, arguments: &[ExprId], result: &Type) -> Id {
        let ((handle, _), values) = (self.handle(arguments[0]), self.values(&arguments[1..]));
        let Some((index, count)) = self.choice(&handle) else {
            return self.lookup_in(&handle, call, arguments, values, result);
        };
        self.choose(index, 0..count, result, |this, element| {
            let handle = Handle { element: Element::Constant(element as u32), ..handle.clone() };
            this.lookup_in(&handle, call, arguments, values.clone(), result)
        })
    }

    /// `values` are those of the arguments after the first.
    fn lookup_in(
        &mut self,
        handle: &Handle,
        call: TextureCall,
        arguments: &[ExprId],
        values: Words,
        result: &Type,
    ) -> Id {
        let (&Type::Sampler(ty) | &Type::Image(ty)) = &self.unit[arguments[0]].ty else {
            unreachable!("the first argument of a lookup is a sampler or an image");
        };
        let is_storage = matches!(self.unit[arguments[0]].ty, Type::Image(_));
        let TexturePointer { pointer, pointee, image_type, format, slots } =
            self.texture_pointer(handle, ty, is_storage);
        let holds_bits = ty.scalar == Scalar::Float && format == ImageFormat::R32ui;
        if let TextureOp::Atomic(op) = call.op {
            // Through a parameter an image of any format can get here. GL leaves that undefined; Vulkan forbids it.
            if !matches!(format, ImageFormat::R32i | ImageFormat::R32ui) {
                return self.null(result);
            }
            let (sample, operands) =
                if ty.multisampled { (values[1], &values[2..]) } else { (self.int(0), &values[1..]) };
            let scalar = self.type_id(&if holds_bits { Type::UINT } else { result.clone() });
            let pointer_type = self.pointer_id(StorageClass::Image, scalar);
            let texel = self.op_with_type_id(Op::ImageTexelPointer, pointer_type, &[pointer, values[0], sample]);
            if holds_bits {
                let bits = self.op(Op::Bitcast, &Type::UINT, operands);
                let previous = self.atomic(op, texel, Scope::Device, &[bits], &Type::UINT, &Type::UINT);
                return self.op(Op::Bitcast, result, &[previous]);
            }
            return self.atomic(op, texel, Scope::Device, operands, result, result);
        }
        let texture = Loaded {
            ty,
            id: self.op_with_type_id(Op::Load, pointee, &[pointer]),
            inner_image: (pointee != image_type).then_some(image_type),
            is_storage,
            slots,
        };
        match call.op {
            TextureOp::Gather if call.offset_argument(ty).is_some_and(|at| self.unit[arguments[at]].ty.is_array()) => {
                self.gather_apart(call, &texture, arguments, values, result)
            }
            TextureOp::Sample | TextureOp::Gather => {
                let offset = call.offset_argument(ty).and_then(|at| self.unit.constant(arguments[at]));
                self.sample(call, &texture, (self.numeric(arguments[1]), offset), &values, result)
            }
            TextureOp::Fetch => self.fetch(call, &texture, &values, result),
            TextureOp::Size => self.size(&texture, values.first().copied()),
            TextureOp::Load | TextureOp::Store if holds_bits => self.access_bits(call.op, &texture, values, result),
            TextureOp::Load | TextureOp::Store => self.image_access(call.op, &texture, format, &values, result),
            _ => {
                self.module.require(Capability::ImageQuery);
                if call.op == TextureOp::QueryLod {
                    let (bias, shape) = (self.bias_left_to_shader(slots), self.numeric(arguments[1]));
                    let coordinates = bias.map_or(values[0], |bias| self.scale_by_bias(values[0], shape, bias));
                    return self.op(Op::ImageQueryLod, result, &[texture.id, coordinates]);
                }
                let image = self.image(&texture);
                self.op(
                    if call.op == TextureOp::Levels { Op::ImageQueryLevels } else { Op::ImageQuerySamples },
                    result,
                    &[image],
                )
            }
        }
    }

    fn image(&mut self, texture: &Loaded) -> Id {
        texture.inner_image.map_or(texture.id, |ty| self.op_with_type_id(Op::Image, ty, &[texture.id]))
    }

    fn size(&mut self, texture: &Loaded, level: Option<Id>) -> Id {
        self.module.require(Capability::ImageQuery);
        let (image, ty) = (self.image(texture), Type::vector(Scalar::Int, texture.ty.size_components()));
        if texture.is_storage || texture.ty.multisampled || texture.ty.dim == Dim::Buffer {
            return self.op(Op::ImageQuerySize, &ty, &[image]);
        }
        let level = level.unwrap_or_else(|| self.int(0));
        self.op(Op::ImageQuerySizeLod, &ty, &[image, level])
    }

    /// The size of a level as floats, without the number of layers.
    fn extent(&mut self, texture: &Loaded, level: Option<Id>) -> Id {
        let (size, axes) = (self.size(texture, level), texture.ty.axes());
        let size = self.slice(size, Numeric::vector(Scalar::Int, texture.ty.size_components()), 0, axes);
        self.convert(size, Numeric::vector(Scalar::Int, axes), Scalar::Float)
    }

    /// Adds to the coordinates that come before the layer.
    fn shift(&mut self, coordinates: Id, ty: Numeric, mut offset: Id, arrayed: bool) -> Id {
        if arrayed {
            let zero = self.uniform_constant(ty.component(), 0);
            offset = self.op(Op::CompositeConstruct, &ty.into(), &[offset, zero]);
        }
        self.lanewise(BinaryOp::Add, coordinates, offset, ty, ty)
    }

    fn fetch(&mut self, call: TextureCall, texture: &Loaded, values: &[Id], result: &Type) -> Id {
        let (ty, mut coordinates, mut options) = (texture.ty, values[0], Options::default());
        if let Some(argument) = call.offset_argument(ty) {
            let shape = Numeric::vector(Scalar::Int, ty.axes() + u8::from(ty.arrayed));
            coordinates = self.shift(coordinates, shape, values[argument - 1], ty.arrayed);
        }
        match ty.dim {
            _ if ty.multisampled => options.add(ImageOperands::SAMPLE, &[values[1]]),
            Dim::Buffer => {}
            Dim::Rectangle => options.add(ImageOperands::LOD, &[self.int(0)]),
            _ => options.add(ImageOperands::LOD, &[values[1]]),
        }
        let image = self.image(texture);
        self.op(Op::ImageFetch, result, &options.after(&[image, coordinates]))
    }

    fn image_access(&mut self, op: TextureOp, image: &Loaded, format: ImageFormat, values: &[Id], result: &Type) -> Id {
        let mut options = Options::default();
        if image.ty.multisampled {
            options.add(ImageOperands::SAMPLE, &[values[1]]);
        }
        if format == ImageFormat::Unknown {
            use Capability::{StorageImageReadWithoutFormat as Read, StorageImageWriteWithoutFormat as Write};
            self.module.require(if op == TextureOp::Load { Read } else { Write });
        }
        if op == TextureOp::Load {
            return self.op(Op::ImageRead, result, &options.after(&[image.id, values[0]]));
        }
        self.instruction(Op::ImageWrite, &options.after(&[image.id, values[0], values[values.len() - 1]]));
        0
    }

    /// Loads or stores a float that the image holds as an integer.
    fn access_bits(&mut self, op: TextureOp, image: &Loaded, mut values: Words, result: &Type) -> Id {
        let (words, last) = (Type::vector(Scalar::Uint, 4), values.len() - 1);
        if op == TextureOp::Store {
            values[last] = self.op(Op::Bitcast, &words, &[values[last]]);
            return self.image_access(op, image, ImageFormat::R32ui, &values, result);
        }
        let bits = self.image_access(op, image, ImageFormat::R32ui, &values, &words);
        let (texel, one) = (self.op(Op::Bitcast, result, &[bits]), self.float(1.0));
        self.op(Op::CompositeInsert, result, &[one, texel, 3])
    }

    /// `textureGatherOffsets`, as four gathers, since devices need not take four offsets at once.
    fn gather_apart(
        &mut self,
        call: TextureCall,
        texture: &Loaded,
        arguments: &[ExprId],
        mut values: Words,
        result: &Type,
    ) -> Id {
        let at = 1 + usize::from(texture.ty.shadow);
        let (offsets, known, vector) =
            (values[at], self.unit.constant(arguments[at + 1]), Type::vector(Scalar::Int, 2));
        let texels = [0, 1, 2, 3].map(|index| {
            let known = known.map(|all| &all[2 * index as usize..][..2]);
            values[at] = match known {
                Some(offset) => self.constant(&vector, offset),
                None => self.op(Op::CompositeExtract, &vector, &[offsets, index]),
            };
            let footprint = self.sample(call, texture, (self.numeric(arguments[1]), known), &values, result);
            self.op(Op::CompositeExtract, &result.part(0), &[footprint, 3])
        });
        self.op(Op::CompositeConstruct, result, &texels)
    }

    /// Splits a lookup's vector into coordinates and a depth reference, and divides both if it is projective.
    fn coordinates(&mut self, call: TextureCall, ty: TextureType, mut vector: Id, shape: Numeric) -> (Id, Option<Id>) {
        let count = ty.axes() + u8::from(ty.arrayed);
        if call.projective {
            let divisor = self.slice(vector, shape, shape.rows - 1, 1);
            vector = self.componentwise(BinaryOp::Divide, (vector, shape), (divisor, floats(1)), shape);
        }
        let holds_reference = ty.shadow && shape.rows > count;
        (self.slice(vector, shape, 0, count), holds_reference.then(|| self.slice(vector, shape, count.max(2), 1)))
    }

    fn clamp_coordinates(&mut self, texture: &Loaded, mut coordinates: Id, shape: Numeric) -> Id {
        let clamped = self
            .variant
            .clamped_coordinates
            .map(|slots| slots.checked_shr(texture.slots.first).is_some_and(|bit| bit & 1 != 0));
        for axis in (0..texture.ty.axes()).filter(|&axis| clamped[usize::from(axis)] && texture.ty.dim != Dim::Cube) {
            let (value, zero, one) = (self.slice(coordinates, shape, axis, 1), self.float(0.0), self.float(1.0));
            let value = self.extended(spirv::GLOp::FClamp, &Type::FLOAT, &[value, zero, one]);
            coordinates = if shape.rows == 1 {
                value
            } else {
                self.op(Op::CompositeInsert, &shape.into(), &[value, coordinates, axis.into()])
            };
        }
        coordinates
    }

    /// Adds the operand for `level`, and returns whether the lookup is left to find its own gradients.
    fn choose_level(
        &mut self,
        level: Level,
        texture: &Loaded,
        (at, shape): (Id, Numeric),
        options: &mut Options,
    ) -> bool {
        let (axes, mut left) = (floats(texture.ty.axes()), self.bias_left_to_shader(texture.slots));
        let takes_any_bias = self.job.program.limits.features.contains(ShaderFeatures::LOD_BIAS);
        let gradients = match level {
            Level::Explicit(lod) => {
                let lod = lod.unwrap_or_else(|| self.float(0.0));
                options.add(ImageOperands::LOD, &[self.add_bias(lod, left)]);
                return false;
            }
            Level::Implicit { bias } if left.is_none() && (takes_any_bias || bias.is_none()) => {
                if let Some(bias) = bias {
                    options.add(ImageOperands::BIAS, &[bias]);
                }
                return true;
            }
            Level::Implicit { bias } => {
                left = bias.map(|bias| self.add_bias(bias, left)).or(left);
                let at = self.slice(at, shape, 0, axes.rows);
                [Op::DPdx, Op::DPdy].map(|derivative| self.op(derivative, &axes.into(), &[at]))
            }
            Level::Gradients(gradients) => gradients,
        };
        let gradients = gradients.map(|slope| left.map_or(slope, |bias| self.scale_by_bias(slope, axes, bias)));
        options.add(ImageOperands::GRAD, &gradients);
        false
    }

    /// `vector` is the type of the first value, and `known` the offset if it is constant.
    fn sample(
        &mut self,
        call: TextureCall,
        texture: &Loaded,
        (vector, known): (Numeric, Option<&[Bits]>),
        values: &[Id],
        result: &Type,
    ) -> Id {
        let (ty, is_gather) = (texture.ty, call.op == TextureOp::Gather);
        let (axes, shape) = (floats(ty.axes()), floats(ty.axes() + u8::from(ty.arrayed)));
        let (mut coordinates, reference) = self.coordinates(call, ty, values[0], vector);
        let mut rest = values[1..].iter().copied();
        let mut take = |present: bool| if present { rest.next() } else { None };
        let reference = reference.or(take(ty.shadow && reference.is_none()));
        let (lod, mut gradients) =
            (take(call.lod), take(call.gradients).zip(take(call.gradients)).map(<[Id; 2]>::from));
        let (offset, last) = (take(call.offset), take(true));

        if ty.dim == Dim::Rectangle {
            let extent = self.extent(texture, None);
            coordinates = self.lanewise(BinaryOp::Divide, coordinates, extent, axes, axes);
            gradients = gradients
                .map(|pair| pair.map(|gradient| self.lanewise(BinaryOp::Divide, gradient, extent, axes, axes)));
        }
        coordinates = self.clamp_coordinates(texture, coordinates, shape);
        let level = match gradients {
            Some(gradients) => Level::Gradients(gradients),
            None if lod.is_none() && self.stage.stage == Stage::Fragment => Level::Implicit { bias: last },
            None => Level::Explicit(lod.or(last)),
        };
        let mut options = Options::default();
        let is_implicit = !is_gather && self.choose_level(level, texture, (coordinates, shape), &mut options);
        if let Some(offset) = offset {
            let limits = &self.job.program.limits;
            let is_taken = !is_gather || limits.features.contains(ShaderFeatures::GATHER_OFFSETS);
            // Every device takes the second range.
            let range = if is_gather { limits.min_gather_offset..=limits.max_gather_offset } else { -8..=7 };
            if is_taken && known.is_some_and(|known| known.iter().all(|&offset| range.contains(&(offset as i32)))) {
                options.add(ImageOperands::CONST_OFFSET, &[offset]);
            } else if is_taken && is_gather && known.is_none() {
                self.module.require(Capability::ImageGatherExtended);
                options.add(ImageOperands::OFFSET, &[offset]);
            } else {
                let level = lod.map(|lod| self.convert(lod, floats(1), Scalar::Int));
                let (extent, texels) =
                    (self.extent(texture, level), self.convert(offset, axes.with_scalar(Scalar::Int), Scalar::Float));
                let distance = self.lanewise(BinaryOp::Divide, texels, extent, axes, axes);
                coordinates = self.shift(coordinates, shape, distance, ty.arrayed);
            }
        }

        let Some(reference) = reference else {
            if is_gather {
                let component = last.unwrap_or_else(|| self.int(0));
                return self.op(Op::ImageGather, result, &options.after(&[texture.id, coordinates, component]));
            }
            let op = if is_implicit { Op::ImageSampleImplicitLod } else { Op::ImageSampleExplicitLod };
            return self.op(op, result, &options.after(&[texture.id, coordinates]));
        };
        let operands = options.after(&[texture.id, coordinates, reference]);
        if is_gather {
            return self.op(Op::ImageDrefGather, result, &operands);
        }
        let op = if is_implicit { Op::ImageSampleDrefImplicitLod } else { Op::ImageSampleDrefExplicitLod };
        let visibility = self.op(op, &Type::FLOAT, &operands);
        if *result == Type::FLOAT {
            return visibility;
        }
        let (zero, one) = (self.float(0.0), self.float(1.0));
        let components = match self.variant.shadow_modes.get(texture.slots.first) {
            ShadowMode::Luminance => [visibility, visibility, visibility, one],
            ShadowMode::Intensity => [visibility; 4],
            ShadowMode::Alpha => [zero, zero, zero, visibility],
            ShadowMode::Red => [visibility, zero, zero, one],
        };
        self.op(Op::CompositeConstruct, result, &components)
    }
}
