//! Level-of-detail biases on a device that adds at most 2: the rest moves the level, or scales the gradients.

use super::Emitter;
use super::resource::Slots;
use super::writer::Id;
use crate::ir::BinaryOp;
use crate::types::Type;
use crate::{BiasSteps, Numeric, Scalar};
use spirv::{GLOp, Op};

impl Emitter<'_> {
    /// The levels of a texture's own bias that its sampler leaves to the shader, if there may be any.
    pub(super) fn bias_left_to_shader(&mut self, slots: Slots) -> Option<Id> {
        let steps = self.variant.bias_steps;
        let Some((index, count)) = slots.dynamic else {
            return steps.levels(slots.first).map(|levels| self.float(levels));
        };
        (0..count).fold(None, |others, element| {
            let Some(levels) = steps.levels(slots.first + element) else { return others };
            let (element, levels) = (self.uint(element), self.float(levels));
            let is_chosen = self.op(Op::IEqual, &Type::BOOL, &[index, element]);
            let others = others.unwrap_or_else(|| self.float(0.0));
            Some(self.op(Op::Select, &Type::FLOAT, &[is_chosen, levels, others]))
        })
    }

    pub(super) fn add_bias(&mut self, value: Id, bias: Option<Id>) -> Id {
        bias.map_or(value, |bias| self.op(Op::FAdd, &Type::FLOAT, &[value, bias]))
    }

    /// Scales gradients, or the coordinates that they are taken from, so that they choose a level `bias` higher.
    pub(super) fn scale_by_bias(&mut self, vector: Id, shape: Numeric, bias: Id) -> Id {
        let (least, most) = (self.float(-BiasSteps::REACH), self.float(BiasSteps::REACH));
        let bias = self.extended(GLOp::FClamp, &Type::FLOAT, &[bias, least, most]);
        let scale = self.extended(GLOp::Exp2, &Type::FLOAT, &[bias]);
        self.componentwise(BinaryOp::Multiply, (vector, shape), (scale, Numeric::vector(Scalar::Float, 1)), shape)
    }
}
