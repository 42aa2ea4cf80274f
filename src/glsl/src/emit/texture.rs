//! Emits the texture functions.
//!
//! Vulkan has no rectangle textures, and allows non-constant texel offsets only in gathers, so both are folded into the
//! coordinates.

use super::Emitter;
use super::image::Image;
use super::resource::{Element, Handle, Slots, TexturePointer};
use super::sampler::SamplerRef;
use super::writer::{Id, Words};
use crate::builtin::{TextureCall, TextureOp};
use crate::ir::{BinaryOp, Bits, ExprId};
use crate::types::Type;
use crate::{Dim, MAX_EMULATED_LOD_BIAS, Numeric, Scalar, ShaderFeatures, ShadowMode, Stage, TextureType};
use spirv::{Capability, ImageOperands, Op};

/// A sampler, loaded.
struct Loaded<'h> {
    handle: &'h Handle,
    ty: TextureType,
    id: Id,
    /// The type of the image inside it, if it comes with a sampler.
    inner_image: Option<Id>,
    slots: Slots,
}

impl Loaded<'_> {
    fn named(&self) -> SamplerRef<'_> {
        SamplerRef { handle: self.handle, ty: self.ty, slots: self.slots }
    }
}

/// How a lookup asks for its level of detail.
#[derive(Clone, Copy)]
pub enum Level {
    Implicit {
        bias: Option<Id>,
    },
    /// An explicit level of detail, or the base level if there is none.
    Explicit(Option<Id>),
    Gradients([Id; 2]),
    /// A gather always reads the base level. It takes the first component if none is given.
    Gather {
        component: Option<Id>,
    },
}

/// The arguments of a lookup that samples or gathers.
pub struct Lookup {
    /// Normalised, divided if the lookup is projective, and followed by the layer.
    pub coordinates: Id,
    pub reference: Option<Id>,
    pub offset: Option<Id>,
    pub level: Level,
}

impl Lookup {
    pub fn gathers(&self) -> bool {
        matches!(self.level, Level::Gather { .. })
    }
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

pub fn floats(count: u8) -> Numeric {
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

    /// Emits a lookup in one element of an array of samplers or images. `values` are the evaluated arguments after the
    /// first.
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
        let declared @ TexturePointer { pointer, pointee, image_type, slots, .. } = self.texture_pointer(handle);
        if let Type::Image(_) = self.unit[arguments[0]].ty {
            return self.image_function(call.op, &Image { ty, declared }, &values, result);
        }
        let texture = Loaded {
            handle,
            ty,
            id: self.op_with_type_id(Op::Load, pointee, &[pointer]),
            inner_image: (pointee != image_type).then_some(image_type),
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
            TextureOp::Size => {
                self.size_either_way(texture.named(), values.first().copied(), |this, level| this.size(&texture, level))
            }
            _ => {
                self.module.require(Capability::ImageQuery);
                if call.op == TextureOp::QueryLod {
                    let at = self.stored_coordinates(TextureType { arrayed: false, ..ty }, values[0], Scalar::Float);
                    let natively = |this: &mut Self| this.op(Op::ImageQueryLod, result, &[texture.id, at]);
                    return self.query_lod_either_way(texture.named(), values[0], natively);
                }
                let image = self.image(&texture);
                match call.op {
                    TextureOp::Levels => {
                        self.levels_either_way(texture.named(), |this| this.op(Op::ImageQueryLevels, result, &[image]))
                    }
                    _ => self.op(Op::ImageQuerySamples, result, &[image]),
                }
            }
        }
    }

    fn image(&mut self, texture: &Loaded) -> Id {
        texture.inner_image.map_or(texture.id, |ty| self.op_with_type_id(Op::Image, ty, &[texture.id]))
    }

    fn size(&mut self, texture: &Loaded, level: Option<Id>) -> Id {
        self.module.require(Capability::ImageQuery);
        let image = self.image(texture);
        if texture.ty.multisampled || texture.ty.dim == Dim::Buffer {
            return self.query_size(texture.ty, Op::ImageQuerySize, &[image]);
        }
        let level = level.unwrap_or_else(|| self.int(0));
        self.query_size(texture.ty, Op::ImageQuerySizeLod, &[image, level])
    }

    /// The size of a level as floats, without the number of layers.
    fn extent(&mut self, texture: &Loaded, level: Option<Id>) -> Id {
        let (size, axes) = (self.size(texture, level), texture.ty.axes());
        let size = self.slice(size, Numeric::vector(Scalar::Int, texture.ty.size_components()), 0, axes);
        self.convert(size, Numeric::vector(Scalar::Int, axes), Scalar::Float)
    }

    /// Adds an offset to the coordinates, leaving any array layer unchanged.
    fn shift(&mut self, coordinates: Id, ty: Numeric, mut offset: Id, arrayed: bool) -> Id {
        if arrayed {
            let zero = self.splat_constant(ty.component(), 0);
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
        let operands = options.after(&[self.image(texture), self.stored_coordinates(ty, coordinates, Scalar::Int)]);
        let at = [coordinates, values.get(1).copied().unwrap_or(coordinates)];
        self.fetch_either_way(texture.named(), at, result, |this| this.op(Op::ImageFetch, result, &operands))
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

    /// The derivatives of a vector along the window's x and y.
    pub(super) fn gradients(&mut self, vector: Id, shape: Numeric) -> [Id; 2] {
        [Op::DPdx, Op::DPdy].map(|derivative| self.op(derivative, &shape.into(), &[vector]))
    }

    /// Adds the operand for a lookup's level, and returns whether the device is left to find the gradients.
    fn choose_level(&mut self, lookup: &Lookup, ty: TextureType, options: &mut Options) -> bool {
        let takes_any_bias = self.variant_inputs.program.limits.features.contains(ShaderFeatures::LOD_BIAS);
        match lookup.level {
            Level::Gather { .. } => {}
            Level::Explicit(lod) => options.add(ImageOperands::LOD, &[lod.unwrap_or_else(|| self.float(0.0))]),
            Level::Gradients(gradients) => {
                options.add(ImageOperands::GRAD, &gradients.map(|it| self.stored_gradient(ty, it)))
            }
            Level::Implicit { bias: None } => return true,
            Level::Implicit { bias: Some(bias) } if takes_any_bias => {
                options.add(ImageOperands::BIAS, &[bias]);
                return true;
            }
            // Vulkan promises a bias of only 2 (`maxSamplerLodBias`). Scaled gradients choose the same level.
            Level::Implicit { bias: Some(bias) } => {
                let (axes, shape) = (floats(ty.axes()), floats(ty.axes() + u8::from(ty.arrayed)));
                let (least, most) = (self.float(-MAX_EMULATED_LOD_BIAS), self.float(MAX_EMULATED_LOD_BIAS));
                let bias = self.extended(spirv::GLOp::FClamp, &Type::FLOAT, &[bias, least, most]);
                let scale = self.extended(spirv::GLOp::Exp2, &Type::FLOAT, &[bias]);
                let at = self.slice(lookup.coordinates, shape, 0, axes.rows);
                let gradients = self.gradients(at, axes);
                let scaled =
                    gradients.map(|it| self.componentwise(BinaryOp::Multiply, (it, axes), (scale, floats(1)), axes));
                options.add(ImageOperands::GRAD, &scaled.map(|it| self.stored_gradient(ty, it)));
            }
        }
        false
    }

    /// Emits a sample or a gather. `vector` is the type of the coordinates, and `known` the texel offset if it is
    /// constant.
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
        if self.library.is_none() {
            coordinates = self.clamp_coordinates(texture, coordinates, shape);
        }
        let level = match gradients {
            _ if is_gather => Level::Gather { component: last },
            Some(gradients) => Level::Gradients(gradients),
            None if lod.is_none() && self.stage.stage == Stage::Fragment => Level::Implicit { bias: last },
            None => Level::Explicit(lod.or(last)),
        };
        let lookup = Lookup { coordinates, reference, offset, level };
        let is_visibility = ty.shadow && !is_gather;
        let read = if is_visibility { &Type::FLOAT } else { result };
        let natively = |this: &mut Self| this.sample_natively(texture, &lookup, known, read);
        let value = self.sample_either_way(texture.named(), &lookup, read, natively);
        if read == result { value } else { self.spread_visibility(value, texture.slots, result) }
    }

    /// Emits the device's own instruction for a lookup. `known` is the texel offset, if it is constant.
    fn sample_natively(&mut self, texture: &Loaded, lookup: &Lookup, known: Option<&[Bits]>, result: &Type) -> Id {
        let (ty, is_gather, mut coordinates) = (texture.ty, lookup.gathers(), lookup.coordinates);
        let (axes, shape) = (floats(ty.axes()), floats(ty.axes() + u8::from(ty.arrayed)));
        let mut options = Options::default();
        let is_implicit = self.choose_level(lookup, ty, &mut options);
        if let Some(offset) = lookup.offset {
            let limits = &self.variant_inputs.program.limits;
            let is_taken = !is_gather || limits.features.contains(ShaderFeatures::GATHER_OFFSETS);
            // Vulkan guarantees texel offsets from -8 to 7 (`minTexelOffset` and `maxTexelOffset`).
            let range = if is_gather { limits.min_gather_offset..=limits.max_gather_offset } else { -8..=7 };
            if is_taken && known.is_some_and(|known| known.iter().all(|&offset| range.contains(&(offset as i32)))) {
                let offset = match known {
                    Some(&[x]) if self.is_stored_as_2d(ty) => self.constant(&Type::vector(Scalar::Int, 2), &[x, 0]),
                    _ => offset,
                };
                options.add(ImageOperands::CONST_OFFSET, &[offset]);
            } else if is_taken && is_gather && known.is_none() {
                self.module.require(Capability::ImageGatherExtended);
                options.add(ImageOperands::OFFSET, &[offset]);
            } else {
                let level = match lookup.level {
                    Level::Explicit(Some(lod)) => Some(self.convert(lod, floats(1), Scalar::Int)),
                    _ => None,
                };
                let (extent, texels) =
                    (self.extent(texture, level), self.convert(offset, axes.with_scalar(Scalar::Int), Scalar::Float));
                let distance = self.lanewise(BinaryOp::Divide, texels, extent, axes, axes);
                coordinates = self.shift(coordinates, shape, distance, ty.arrayed);
            }
        }
        let (op, last) = match (lookup.level, lookup.reference) {
            (Level::Gather { component }, None) => (Op::ImageGather, Some(component.unwrap_or_else(|| self.int(0)))),
            (Level::Gather { .. }, reference) => (Op::ImageDrefGather, reference),
            (_, None) => (if is_implicit { Op::ImageSampleImplicitLod } else { Op::ImageSampleExplicitLod }, None),
            (_, reference) if is_implicit => (Op::ImageSampleDrefImplicitLod, reference),
            (_, reference) => (Op::ImageSampleDrefExplicitLod, reference),
        };
        let coordinates = self.stored_coordinates(ty, coordinates, Scalar::Float);
        let operands: Words = [texture.id, coordinates].into_iter().chain(last).collect();
        self.op(op, result, &options.after(&operands))
    }

    /// The vector that `shadow2D` and its like make of a comparison, by `GL_DEPTH_TEXTURE_MODE`.
    fn spread_visibility(&mut self, visibility: Id, slots: Slots, result: &Type) -> Id {
        let (zero, one) = (self.float(0.0), self.float(1.0));
        let components = match self.variant.shadow_modes.get(slots.first) {
            ShadowMode::Luminance => [visibility, visibility, visibility, one],
            ShadowMode::Intensity => [visibility; 4],
            ShadowMode::Alpha => [zero, zero, zero, visibility],
            ShadowMode::Red => [visibility, zero, zero, one],
        };
        self.op(Op::CompositeConstruct, result, &components)
    }
}
