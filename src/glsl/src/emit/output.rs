//! The epilogue of the entry point, or of each vertex that a geometry shader emits. It writes Vulkan's outputs from the
//! shader's private variables, and applies the fixed-function steps that Vulkan lacks, such as the alpha test.

use super::Emitter;
use super::writer::Id;
use crate::builtin::Builtin;
use crate::ir::{BinaryOp, Mode};
use crate::link::default_block::Implicit;
use crate::link::packing::{Path, for_each_vector};
use crate::types::Type;
use crate::{AlphaTest, Numeric, Scalar, Stage};
use spirv::{BuiltIn, Decoration, GLOp, Op, StorageClass};

/// A fragment colour for one location and one dual-source blending index.
struct Color {
    location: u32,
    index: u32,
    value: Id,
    scalar: Scalar,
}

impl Emitter<'_> {
    pub(super) fn outputs(&mut self) {
        if self.stage.stage == Stage::Fragment {
            let own = self.written(Builtin::FragDepth, &[]);
            if let Some(depth) = self.clamped_depth(own) {
                self.write_builtin(BuiltIn::FragDepth, &Type::FLOAT, depth);
            }
            self.sample_mask();
        } else if self.precedes_wrapper() {
            return self.write_for_wrapper();
        } else {
            let vertex = self.shaded_vertex();
            if self.variant_inputs.wrapping.assembles_primitives() {
                return self.record_vertex(&vertex);
            }
            self.write_vertex(&vertex);
        }
        for (id, global) in
            self.stage.with_mode(Mode::Out).filter(|(_, global)| global.active && global.variable.written)
        {
            let Some(Builtin::Vulkan(builtin)) = global.variable.builtin else { continue };
            if !self.is_given_to_device(builtin) {
                continue;
            }
            let source = self.global(id);
            let value = self.load(&source);
            self.write_builtin(builtin, &source.ty, value);
        }
        // Vulkan wants a geometry shader to write the primitive's id if the fragment shader reads it.
        let id = Builtin::Vulkan(BuiltIn::PrimitiveId);
        let is_read = self.program.stages.get(self.index + 1).is_some_and(|next| next.builtin(Mode::In, id).is_some());
        if self.stage.stage == Stage::Geometry && is_read && self.stage.builtin(Mode::Out, id).is_none() {
            let zero = self.int(0);
            self.write_builtin(BuiltIn::PrimitiveId, &Type::INT, zero);
        }
        if self.stage.stage == Stage::Fragment {
            self.colors();
        }
    }

    /// No device has over 32 samples, so the mask is one word.
    fn sample_mask(&mut self) {
        let builtin = Builtin::Vulkan(BuiltIn::SampleMask);
        let is_written = self.stage.builtin(Mode::Out, builtin).is_some_and(|id| self.stage[id].variable.written);
        let own = (is_written && !self.variant.single_sampled).then(|| self.written(builtin, &[0])).flatten();
        if let Some(word) = self.covered_samples(own) {
            let ty = Type::array(Type::INT, Some(1));
            let mask = self.op(Op::CompositeConstruct, &ty, &[word]);
            self.write_builtin(BuiltIn::SampleMask, &ty, mask);
        }
    }

    pub(super) fn write_builtin(&mut self, builtin: BuiltIn, ty: &Type, value: Id) -> Id {
        let lvalue = self.builtin_variable(StorageClass::Output, builtin, ty);
        self.store(&lvalue, value);
        lvalue.chain[0]
    }

    /// The value of a built-in output, or of a part of it, if the shader writes it.
    pub(super) fn written(&mut self, builtin: Builtin, path: &[u32]) -> Option<Id> {
        let lvalue = self.global(self.stage.builtin(Mode::Out, builtin)?);
        let lvalue = self.follow(lvalue, path);
        Some(self.load(&lvalue))
    }

    pub(super) fn saturate(&mut self, value: Id, ty: Numeric) -> Id {
        let (zero, one) = (self.splat_constant(ty, 0), self.splat_constant(ty, ty.scalar.one()));
        self.extended(GLOp::NClamp, &ty.into(), &[value, zero, one])
    }

    /// Every colour that the shader writes, as four components.
    fn written_colors(&mut self) -> Vec<Color> {
        let mut colors: Vec<Color> = Vec::new();
        for output in self.program.colors.iter().filter(|output| self.stage[output.global].active) {
            let global = &self.stage[output.global];
            let (whole, mut next) = (self.global(output.global), output.location);
            for_each_vector(&whole.ty, &mut Path::new(), &mut |path, vector| {
                let (location, wide) = (next, Numeric::vector(vector.scalar, 4));
                next += 1;
                if global.variable.builtin.is_some() && !global.reaches(path) {
                    return;
                }
                let lvalue = self.follow(whole.clone(), path);
                let mut value = self.load(&lvalue);
                if vector.rows < 4 {
                    // Outputs may share a location by their components. GL leaves the other components undefined, and
                    // programs that blend by a missing alpha rely on the 0 that Mesa gives.
                    let shared = colors
                        .iter()
                        .find(|it| (it.location, it.index, it.scalar) == (location, output.index, vector.scalar));
                    let rest = shared.map_or_else(|| self.splat_constant(wide, 0), |it| it.value);
                    let first = global.variable.qualifiers.component.unwrap_or(0) as u8;
                    value = self.assemble(wide, |emitter, _, lane| {
                        match lane.checked_sub(first).filter(|&own| own < vector.rows) {
                            Some(own) => emitter.slice(value, vector, own, 1),
                            None => emitter.slice(rest, wide, lane, 1),
                        }
                    });
                }
                if self.variant.clamp_fragment_colors && vector.scalar == Scalar::Float {
                    value = self.saturate(value, wide);
                }
                let copies =
                    if global.variable.builtin == Some(Builtin::FragColor) { 0..8 } else { location..location + 1 };
                // Two kinds of output can share a location only in lenient mode. The later one wins.
                colors.retain(|other| other.index != output.index || !copies.contains(&other.location));
                colors.extend(copies.map(|location| Color {
                    location,
                    index: output.index,
                    value,
                    scalar: vector.scalar,
                }));
            });
        }
        colors
    }

    fn colors(&mut self) {
        let mut colors = self.written_colors();
        for color in colors.iter_mut().filter(|color| color.scalar == Scalar::Float) {
            color.value = self.apply_coverage(color.value);
        }
        if let Some(first) =
            colors.iter().find(|color| (color.location, color.index, color.scalar) == (0, 0, Scalar::Float))
        {
            self.alpha_test(first.value);
        }
        let attached = u32::from(self.variant.color_attachments);
        let dual_source = self.variant.dual_source && colors.iter().any(|color| color.index == 1);
        for &Color { location, index, mut value, scalar } in &colors {
            // Dual-source blending allows only one attachment.
            if attached >> location & 1 == 0 || if dual_source { location > 0 } else { index > 0 } {
                continue;
            }
            if self.variant_inputs.wrapping.combined >> location & 1 != 0 {
                let second = colors.iter().find(|it| (it.location, it.index, it.scalar) == (location, 1, scalar));
                value = self.combine(location, value, second.map(|second| second.value), scalar);
            }
            let lvalue = self.interface_variable(StorageClass::Output, &Type::vector(scalar, 4));
            self.module.decorate(lvalue.chain[0], Decoration::Location, &[location]);
            if dual_source {
                self.module.decorate(lvalue.chain[0], Decoration::Index, &[index]);
            }
            let value =
                if (location, scalar) == (0, Scalar::Float) { self.avoid_linear_rasteriser(value) } else { value };
            self.store(&lvalue, value);
        }
    }

    /// Works around lavapipe's linear rasteriser, a fast path for shaders that only move and multiply, which reads
    /// every push constant from offset 0. It has no `max`, so one that changes no finite number keeps a shader off it.
    fn avoid_linear_rasteriser(&mut self, color: Id) -> Id {
        if !self.variant.guard_linear_rasteriser {
            return color;
        }
        let (alpha, lowest) = (self.op(Op::CompositeExtract, &Type::FLOAT, &[color, 3]), self.float(f32::MIN));
        let alpha = self.extended(GLOp::FMax, &Type::FLOAT, &[alpha, lowest]);
        self.op(Op::CompositeInsert, &Type::VEC4, &[alpha, color, 3])
    }

    fn alpha_test(&mut self, color: Id) {
        let op = match self.variant.alpha_test {
            _ if !self.program.has_implicit(Implicit::AlphaReference) => return,
            AlphaTest::Always => return,
            AlphaTest::Never => None,
            AlphaTest::Less => Some(BinaryOp::Less),
            AlphaTest::Equal => Some(BinaryOp::Equal),
            AlphaTest::LessOrEqual => Some(BinaryOp::LessEqual),
            AlphaTest::Greater => Some(BinaryOp::Greater),
            AlphaTest::NotEqual => Some(BinaryOp::NotEqual),
            AlphaTest::GreaterOrEqual => Some(BinaryOp::GreaterEqual),
        };
        let fails = match op {
            Some(op) => {
                let alpha = self.op(Op::CompositeExtract, &Type::FLOAT, &[color, 3]);
                let reference = self.implicit(Implicit::AlphaReference, &[]);
                let passes = self.binary(op, (alpha, &Type::FLOAT), (reference, &Type::FLOAT), &Type::BOOL);
                self.op(Op::LogicalNot, &Type::BOOL, &[passes])
            }
            None => self.constant(&Type::BOOL, &[1]),
        };
        self.discard_if(fails);
    }

    pub(super) fn discard_if(&mut self, condition: Id) {
        let merge = self.module.id();
        self.begin_selection(condition, merge, merge);
        self.terminate(Op::Kill, &[]);
        self.open(merge);
    }
}
