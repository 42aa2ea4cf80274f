//! Evaluation of constant expressions.
//!
//! Operands have been type-checked. Where the language leaves a result undefined, as for a division by zero, any value
//! is given rather than an error.

mod functions;

use crate::ir::{BinaryOp, Bits, ExprId, ExprKind, UnaryOp, Unit};
use crate::types::Type;
use crate::{Numeric, Scalar};
use smallvec::SmallVec;

pub type Values = SmallVec<[Bits; 16]>;

/// A constant scalar, vector or matrix.
#[derive(Clone, Copy)]
struct Operand<'a> {
    ty: Numeric,
    bits: &'a [Bits],
}

impl Operand<'_> {
    /// A component, where a scalar stands for all of them.
    fn at(&self, index: usize) -> Bits {
        self.bits[if self.bits.len() == 1 { 0 } else { index }]
    }

    fn float(&self, index: usize) -> f32 {
        f32::from_bits(self.at(index))
    }
}

/// The value of an operation, if all its operands are constant and it is one that may be in a constant expression.
pub fn fold(unit: &Unit, kind: ExprKind, ty: &Type) -> Option<Values> {
    let mut all_constant = true;
    unit.for_each_operand(kind, |operand| all_constant &= matches!(unit[operand].kind, ExprKind::Constant(_)));
    if !all_constant {
        return None;
    }
    let operand = |id: ExprId| Some(Operand { ty: unit[id].ty.numeric()?, bits: unit.constant(id)? });
    let operands = |list| unit.list(list).iter().map(|&id| operand(id)).collect::<Option<SmallVec<[Operand; 4]>>>();
    Some(match kind {
        ExprKind::Swizzle(base, swizzle) => {
            let base = operand(base)?;
            swizzle.lanes().iter().map(|&lane| base.at(lane.into())).collect()
        }
        ExprKind::Unary(op, value) => {
            let value = operand(value)?;
            value.bits.iter().map(|&bits| unary(op, value.ty.scalar, bits)).collect()
        }
        ExprKind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), left, right) => {
            let same = equal(&unit[left].ty, unit.constant(left)?, unit.constant(right)?);
            Values::from_slice(&[(same == (op == BinaryOp::Equal)).into()])
        }
        ExprKind::Binary(op, left, right) => binary(op, operand(left)?, operand(right)?, ty.numeric()?),
        ExprKind::Convert(value) => {
            let (value, to) = (operand(value)?, ty.numeric()?.scalar);
            value.bits.iter().map(|&bits| convert(bits, value.ty.scalar, to)).collect()
        }
        ExprKind::Construct(list) => match ty.numeric() {
            Some(numeric) => construct(numeric, &operands(list)?),
            None => unit.list(list).iter().filter_map(|&id| unit.constant(id)).flatten().copied().collect(),
        },
        ExprKind::Select(condition, accept, reject) => {
            unit.constant(if unit.constant(condition)?[0] != 0 { accept } else { reject })?.into()
        }
        ExprKind::Builtin(op, list) => functions::call(op, &operands(list)?, ty.numeric()?)?,
        _ => return None,
    })
}

fn unary(op: UnaryOp, scalar: Scalar, bits: Bits) -> Bits {
    match op {
        UnaryOp::Negate if scalar == Scalar::Float => (-f32::from_bits(bits)).to_bits(),
        UnaryOp::Negate => bits.wrapping_neg(),
        UnaryOp::Not => bits ^ 1,
        UnaryOp::Complement => !bits,
    }
}

fn convert(bits: Bits, from: Scalar, to: Scalar) -> Bits {
    let float = f32::from_bits(bits);
    match (from, to) {
        (Scalar::Float, Scalar::Float) => bits,
        (Scalar::Float, Scalar::Int) => float as i32 as u32,
        (Scalar::Float, Scalar::Uint) => float as i64 as u32,
        (Scalar::Float, Scalar::Bool) => (float != 0.0).into(),
        (Scalar::Int, Scalar::Float) => (bits as i32 as f32).to_bits(),
        (_, Scalar::Float) => (bits as f32).to_bits(),
        (_, Scalar::Bool) => (bits != 0).into(),
        _ => bits,
    }
}

fn equal(ty: &Type, left: &[Bits], right: &[Bits]) -> bool {
    if let Some(numeric) = ty.numeric() {
        return left.iter().zip(right).all(|(&a, &b)| scalar_binary(BinaryOp::Equal, numeric.scalar, a, b) != 0);
    }
    let mut start = 0;
    (0..ty.parts()).all(|index| {
        let part = ty.part(index);
        let range = start..start + part.components() as usize;
        start = range.end;
        equal(&part, &left[range.clone()], &right[range])
    })
}

fn binary(op: BinaryOp, left: Operand, right: Operand, result: Numeric) -> Values {
    let count = result.components() as usize;
    let is_linear = (left.ty.is_matrix() || right.ty.is_matrix()) && !left.ty.is_scalar() && !right.ty.is_scalar();
    if op != BinaryOp::Multiply || !is_linear {
        return (0..count).map(|at| scalar_binary(op, left.ty.scalar, left.at(at), right.at(at))).collect();
    }
    // A vector on the left is a matrix of one row.
    let inner = usize::from(right.ty.rows);
    let rows = left.bits.len() / inner;
    let entry =
        |at: usize| (0..inner).map(|k| left.float(k * rows + at % rows) * right.float(at / rows * inner + k)).sum();
    (0..count).map(|at| f32::to_bits(entry(at))).collect()
}

fn scalar_binary(op: BinaryOp, scalar: Scalar, a: Bits, b: Bits) -> Bits {
    use BinaryOp::*;
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    let (float, signed) = (scalar == Scalar::Float, scalar == Scalar::Int);
    let order = match scalar {
        Scalar::Float => x.partial_cmp(&y),
        Scalar::Int => Some((a as i32).cmp(&(b as i32))),
        _ => Some(a.cmp(&b)),
    };
    match op {
        Add if float => (x + y).to_bits(),
        Subtract if float => (x - y).to_bits(),
        Multiply if float => (x * y).to_bits(),
        Divide if float => (x / y).to_bits(),
        Add => a.wrapping_add(b),
        Subtract => a.wrapping_sub(b),
        Multiply => a.wrapping_mul(b),
        Divide | Remainder if b == 0 => 0,
        Divide if signed => (a as i32).wrapping_div(b as i32) as u32,
        Divide => a / b,
        Remainder if signed => (a as i32).wrapping_rem(b as i32) as u32,
        Remainder => a % b,
        ShiftLeft => a.wrapping_shl(b),
        ShiftRight if signed => (a as i32).wrapping_shr(b) as u32,
        ShiftRight => a.wrapping_shr(b),
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor | Xor => a ^ b,
        Less => order.is_some_and(|order| order.is_lt()).into(),
        Greater => order.is_some_and(|order| order.is_gt()).into(),
        LessEqual => order.is_some_and(|order| order.is_le()).into(),
        GreaterEqual => order.is_some_and(|order| order.is_ge()).into(),
        Equal => order.is_some_and(|order| order.is_eq()).into(),
        NotEqual => order.is_none_or(|order| order.is_ne()).into(),
    }
}

fn construct(ty: Numeric, arguments: &[Operand]) -> Values {
    let (count, rows) = (ty.components() as usize, usize::from(ty.rows));
    let cells = (0..count).map(|at| (at / rows, at % rows));
    match arguments {
        [only] if only.ty.is_scalar() && ty.is_matrix() => {
            cells.map(|(column, row)| if column == row { only.at(0) } else { 0 }).collect()
        }
        [only] if only.ty.is_scalar() => Values::from_elem(only.at(0), count),
        [only] if only.ty.is_matrix() && ty.is_matrix() => {
            let (source_columns, source_rows) = (usize::from(only.ty.columns), usize::from(only.ty.rows));
            let cell = |(column, row)| match column < source_columns && row < source_rows {
                true => only.at(column * source_rows + row),
                false => f32::from(column == row).to_bits(),
            };
            cells.map(cell).collect()
        }
        _ => arguments.iter().flat_map(|argument| argument.bits).copied().take(count).collect(),
    }
}
