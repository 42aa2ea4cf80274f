//! Emits the fetches and queries that the compatibility profile's textures change: those of an [atlas](crate::Atlas),
//! whose image has another size than the texture, and those of a buffer texture that has a swizzle.

use spirv::Op;

use super::{SamplerRef, WORDS};
use crate::emit::Emitter;
use crate::emit::texture::floats;
use crate::emit::writer::Id;
use crate::types::Type;
use crate::{Dim, Numeric, Scalar};

impl Emitter<'_> {
    /// Emits `in_atlas`, which is given the slot's modes, where the slot may hold an atlas, and otherwise `natively`.
    fn unless_atlas(
        &mut self,
        SamplerRef { ty, slots, .. }: SamplerRef,
        result: &Type,
        natively: impl Fn(&mut Self) -> Id,
        in_atlas: impl Fn(&mut Self, Id) -> Id,
    ) -> Id {
        let can_have_border = !ty.multisampled && !matches!(ty.dim, Dim::Rectangle | Dim::Buffer);
        if !can_have_border || !self.variant.software_samplers.is_any_legacy(slots.first, slots.count()) {
            return natively(self);
        }
        self.either_way(slots, result, natively, |this, [modes, ..]| in_atlas(this, modes))
    }

    fn float_level(&mut self, level: Id) -> Id {
        self.convert(level, Numeric::vector(Scalar::Int, 1), Scalar::Float)
    }

    /// Emits `texelFetch`. `level` is any value if the type has no levels.
    pub(in crate::emit) fn fetch_either_way(
        &mut self,
        sampler: SamplerRef,
        [indices, level]: [Id; 2],
        result: &Type,
        natively: impl Fn(&mut Self) -> Id,
    ) -> Id {
        if sampler.ty.dim == Dim::Buffer {
            return self.either_way(sampler.slots, result, &natively, |this, [.., lanes]| {
                let (texel, shape) = (natively(this), Numeric::vector(sampler.ty.scalar, 4));
                this.assemble(shape, |this, _, lane| {
                    let chosen = this.slice(lanes, WORDS, lane, 1);
                    this.op(Op::VectorExtractDynamic, &shape.component().into(), &[texel, chosen])
                })
            });
        }
        self.unless_atlas(sampler, result, natively, |this, modes| {
            let shape = Numeric::vector(Scalar::Int, sampler.ty.axes() + u8::from(sampler.ty.arrayed));
            let at = this.convert(indices, shape, Scalar::Float);
            let arguments = [this.library_coordinates(sampler.ty, at), modes, this.float_level(level)];
            this.call_library(sampler, "fetch", &arguments)
        })
    }

    /// Emits `textureSize`. `natively` gives the size of a level of the image.
    pub(in crate::emit) fn size_either_way(
        &mut self,
        sampler: SamplerRef,
        level: Option<Id>,
        natively: impl Fn(&mut Self, Option<Id>) -> Id,
    ) -> Id {
        let shape = Numeric::vector(Scalar::Int, sampler.ty.size_components());
        self.unless_atlas(
            sampler,
            &shape.into(),
            |this| natively(this, level),
            |this, modes| {
                let level = level.map(|level| this.float_level(level)).unwrap_or_else(|| this.float(0.0));
                let (size, of_image) = (this.call_library(sampler, "size_of", &[modes, level]), natively(this, None));
                let size = this.convert(size, floats(3), Scalar::Int);
                this.assemble(shape, |this, _, lane| match sampler.ty.arrayed && lane == shape.rows - 1 {
                    true => this.slice(of_image, shape, lane, 1),
                    false => this.slice(size, Numeric::vector(Scalar::Int, 3), lane, 1),
                })
            },
        )
    }

    /// Emits `textureQueryLevels`.
    pub(in crate::emit) fn levels_either_way(&mut self, sampler: SamplerRef, natively: impl Fn(&mut Self) -> Id) -> Id {
        self.unless_atlas(sampler, &Type::INT, natively, |this, modes| {
            this.call_library(sampler, "count_levels", &[modes])
        })
    }
}
