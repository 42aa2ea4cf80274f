//! Built-in functions other than texture and image lookups.

use super::Emitter;
use super::writer::{Id, Words};
use crate::Scalar;
use crate::builtin::{AtomicOp, Op as Builtin};
use crate::ir::{BinaryOp, ExprId};
use crate::types::Type;
use spirv::{Capability, GLOp, MemorySemantics, Op, Scope, StorageClass};

impl Emitter<'_> {
    pub(super) fn builtin(&mut self, op: Builtin, arguments: &[ExprId], ty: &Type) -> Id {
        match op {
            Builtin::Modf
            | Builtin::Frexp
            | Builtin::AddCarry
            | Builtin::SubtractBorrow
            | Builtin::MultiplyExtended => self.two_results(op, arguments),
            Builtin::Atomic(op) => {
                let place = self.place(arguments[0]);
                let scope = if place.class == StorageClass::Workgroup { Scope::Workgroup } else { Scope::Device };
                let (pointer, operands) = (self.pointer(&place), self.values(&arguments[1..]));
                self.atomic(op, pointer, scope, &operands, ty)
            }
            Builtin::CounterRead | Builtin::CounterIncrement | Builtin::CounterDecrement => {
                self.counter(op, arguments[0])
            }
            Builtin::Interpolate(op) => self.interpolate(op, arguments),
            Builtin::EmitVertex => {
                let call = self.op(Op::FunctionCall, &Type::Void, &[self.write_outputs]);
                if self.host.is_some() {
                    return self.call_host("emit");
                }
                self.instruction(Op::EmitVertex, &[]);
                call
            }
            Builtin::EndPrimitive if self.host.is_some() => self.call_host("cut"),
            Builtin::EndPrimitive | Builtin::Barrier | Builtin::MemoryBarrier(..) => {
                self.without_result(op);
                0
            }
            _ => {
                let values = self.values(arguments);
                self.pure(op, arguments, values, ty)
            }
        }
    }

    fn without_result(&mut self, op: Builtin) {
        let mut ordering = |scope: Scope, memory: MemorySemantics| {
            (self.uint(scope as u32), self.uint((memory | MemorySemantics::ACQUIRE_RELEASE).bits()))
        };
        match op {
            Builtin::MemoryBarrier(scope, memory) => {
                let (scope, semantics) = ordering(scope, memory);
                self.instruction(Op::MemoryBarrier, &[scope, semantics]);
            }
            Builtin::Barrier => {
                let (scope, semantics) = ordering(Scope::Workgroup, MemorySemantics::WORKGROUP_MEMORY);
                self.instruction(Op::ControlBarrier, &[scope, scope, semantics]);
            }
            _ => self.instruction(Op::EndPrimitive, &[]),
        }
    }

    fn pure(&mut self, op: Builtin, arguments: &[ExprId], mut values: Words, ty: &Type) -> Id {
        let (first, result) = (self.numeric(arguments[0]), ty.numeric().expect("these functions give numeric values"));
        match op {
            Builtin::Extended(op) => self.extended(op, ty, &values),
            Builtin::Widened(op) => {
                for (value, &argument) in values.iter_mut().zip(arguments) {
                    if self.numeric(argument).is_scalar() {
                        *value = self.splat(*value, result);
                    }
                }
                self.extended(op, ty, &values)
            }
            Builtin::Core(op) => {
                use Op::{DPdxCoarse, DPdxFine, DPdyCoarse, DPdyFine, FwidthCoarse, FwidthFine};
                if matches!(op, DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse) {
                    self.module.require(Capability::DerivativeControl);
                }
                self.op(op, ty, &values)
            }
            Builtin::Compare(op) => self.lanewise(op, values[0], values[1], first, result),
            Builtin::Mod | Builtin::MatrixCompMult => {
                let op = if op == Builtin::Mod { BinaryOp::Remainder } else { BinaryOp::Multiply };
                self.componentwise(op, (values[0], first), (values[1], self.numeric(arguments[1])), result)
            }
            Builtin::Dot => self.op(if first.is_scalar() { Op::FMul } else { Op::Dot }, ty, &values),
            Builtin::Pick => self.op(Op::Select, ty, &[values[2], values[1], values[0]]),
            _ => self.null(ty),
        }
    }

    /// Functions with `out` parameters, whose instructions give a struct of two values.
    fn two_results(&mut self, op: Builtin, arguments: &[ExprId]) -> Id {
        let inputs = if matches!(op, Builtin::Modf | Builtin::Frexp) { 1 } else { 2 };
        let (values, first) = (self.values(&arguments[..inputs]), self.numeric(arguments[0]));
        let places: Vec<_> = arguments[inputs..].iter().map(|&argument| self.place(argument)).collect();
        let second = if op == Builtin::Frexp { first.with_scalar(Scalar::Int) } else { first };
        let members = [self.numeric_id(first), self.numeric_id(second)];
        let pair_type = self.module.ty(Op::TypeStruct, &members);
        let extended = |op: GLOp| (Op::ExtInst, Words::from_slice(&[super::EXTENDED, op as u32, values[0]]));
        let (opcode, operands) = match op {
            Builtin::Modf => extended(GLOp::ModfStruct),
            Builtin::Frexp => extended(GLOp::FrexpStruct),
            Builtin::AddCarry => (Op::IAddCarry, values),
            Builtin::SubtractBorrow => (Op::ISubBorrow, values),
            _ => (if first.scalar == Scalar::Int { Op::SMulExtended } else { Op::UMulExtended }, values),
        };
        let pair = self.op_with_type_id(opcode, pair_type, &operands);
        let low = self.op(Op::CompositeExtract, &first.into(), &[pair, 0]);
        let high = self.op(Op::CompositeExtract, &second.into(), &[pair, 1]);
        for (place, (value, ty)) in places.iter().zip([(high, second), (low, first)]) {
            self.store_converted(place, value, &ty.into());
        }
        low
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, pointer: Id, scope: Scope, operands: &[Id], ty: &Type) -> Id {
        let (scope, relaxed) = (self.uint(scope as u32), self.uint(0));
        let signed = *ty == Type::INT;
        let opcode = match op {
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::Min if signed => Op::AtomicSMin,
            AtomicOp::Min => Op::AtomicUMin,
            AtomicOp::Max if signed => Op::AtomicSMax,
            AtomicOp::Max => Op::AtomicUMax,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::Exchange => Op::AtomicExchange,
            AtomicOp::CompareSwap => {
                return self.op(
                    Op::AtomicCompareExchange,
                    ty,
                    &[pointer, scope, relaxed, relaxed, operands[1], operands[0]],
                );
            }
        };
        self.op(opcode, ty, &[pointer, scope, relaxed, operands[0]])
    }

    fn counter(&mut self, op: Builtin, counter: ExprId) -> Id {
        let pointer = self.counter_pointer(counter);
        let step = match op {
            Builtin::CounterIncrement => 1,
            Builtin::CounterDecrement => u32::MAX,
            _ => 0,
        };
        let step = self.uint(step);
        let old = self.atomic(AtomicOp::Add, pointer, Scope::Device, &[step], &Type::UINT);
        // A decrement, alone, gives the new value.
        if op == Builtin::CounterDecrement { self.op(Op::IAdd, &Type::UINT, &[old, step]) } else { old }
    }
}
