//! Round points, which Vulkan lacks: antialiased ones (OpenGL 4.6 compatibility, sections 14.4.1 and 17.1), and
//! multisampled ones that are not sprites (section 14.4.3).
//!
//! The device draws a square that is a pixel wider than the point, so that every pixel that the disc touches gets a
//! fragment. The fragment shader finds the square's size from the slope of the point coordinate, which takes no
//! varying.

use super::Emitter;
use super::writer::Id;
use crate::types::Type;
use spirv::{BuiltIn, GLOp, Op};

impl Emitter<'_> {
    /// The size of the square for a point of this diameter.
    pub(super) fn square_size(&mut self, diameter: Id) -> Id {
        let margin = self.float(1.0);
        self.op(Op::FAdd, &Type::FLOAT, &[diameter, margin])
    }

    /// The share of the fragment's pixel that the disc covers. It takes a derivative, so no discard may come before it.
    pub(super) fn point_coverage(&mut self) -> Id {
        let (float, pair) = (&Type::FLOAT, &Type::vec(2));
        let [half, one, pi] = [0.5, 1.0, std::f32::consts::PI].map(|value| self.float(value));
        let coordinate = self.builtin_input(BuiltIn::PointCoord, pair);
        let across = self.op(Op::CompositeExtract, float, &[coordinate, 0]);
        let pixel = self.op(Op::Fwidth, float, &[across]);
        let centre = self.op(Op::CompositeConstruct, pair, &[half, half]);
        let distance = self.extended(GLOp::Distance, float, &[coordinate, centre]);
        // Coverage falls from 1 to 0 over the pixel that the rim crosses, and so ends on the square's inscribed circle.
        let inside = self.op(Op::FSub, float, &[half, distance]);
        let ramp = self.op(Op::FDiv, float, &[inside, pixel]);
        // No pixel holds more than the whole disc, whose diameter is taken to be at least one.
        let reach = self.op(Op::FDiv, float, &[half, pixel]);
        let radius = self.op(Op::FSub, float, &[reach, half]);
        let radius = self.extended(GLOp::FMax, float, &[radius, half]);
        let square = self.op(Op::FMul, float, &[radius, radius]);
        let area = self.op(Op::FMul, float, &[square, pi]);
        let most = self.extended(GLOp::FMin, float, &[area, one]);
        self.extended(GLOp::FMin, float, &[ramp, most])
    }

    /// Whether the fragment's coverage goes into its sample mask, and not into alpha.
    fn masks_samples(&self) -> bool {
        self.variant.smooth_points && !self.variant.single_sampled
    }

    /// Takes the uncovered share of the samples out of `own`, which is the shader's `gl_SampleMask` if it writes one.
    pub(super) fn covered_samples(&mut self, own: Option<Id>) -> Option<Id> {
        let Some(coverage) = self.coverage.filter(|_| self.masks_samples()) else { return own };
        let none = self.int(0);
        // The thresholds are in bit-reversed order, so those of the first 2, 4 or 8 samples are evenly spaced.
        let mask = (0..8u8).fold(none, |mask, sample| {
            let threshold = self.float((f32::from(sample.reverse_bits() >> 5) + 0.5) / 8.0);
            let is_covered = self.op(Op::FOrdGreaterThan, &Type::BOOL, &[coverage, threshold]);
            let bits = self.int(0x0101_0101 << sample);
            let bits = self.op(Op::Select, &Type::INT, &[is_covered, bits, none]);
            self.op(Op::BitwiseOr, &Type::INT, &[mask, bits])
        });
        Some(own.map_or(mask, |own| self.op(Op::BitwiseAnd, &Type::INT, &[own, mask])))
    }

    /// Whether a fragment of this coverage is not part of the primitive, or else is `clipped`.
    pub(super) fn is_uncovered(&mut self, coverage: Id, clipped: Option<Id>) -> Id {
        let zero = self.float(0.0);
        let is_outside = self.op(Op::FOrdLessThanEqual, &Type::BOOL, &[coverage, zero]);
        clipped.map_or(is_outside, |clipped| self.op(Op::LogicalOr, &Type::BOOL, &[clipped, is_outside]))
    }

    /// Multiplies a colour's alpha by the primitive's coverage, if it is antialiased.
    pub(super) fn apply_coverage(&mut self, color: Id) -> Id {
        let Some(coverage) = self.coverage.filter(|_| !self.masks_samples()) else { return color };
        let alpha = self.op(Op::CompositeExtract, &Type::FLOAT, &[color, 3]);
        let alpha = self.op(Op::FMul, &Type::FLOAT, &[alpha, coverage]);
        self.op(Op::CompositeInsert, &Type::VEC4, &[alpha, color, 3])
    }
}
