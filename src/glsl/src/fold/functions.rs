//! Built-in functions of constants.

use super::{Operand, Values, scalar_binary};
use crate::Numeric;
use crate::builtin::Op;
use crate::ir::Bits;
use half::f16;
use spirv::GLOp;

pub(super) fn call(op: Op, arguments: &[Operand], result: Numeric) -> Option<Values> {
    let count = result.components() as usize;
    let a = *arguments.first()?;
    let bits = |lane: &dyn Fn(usize) -> Bits| Some((0..count).map(lane).collect());
    let floats = |lane: &dyn Fn(usize) -> f32| bits(&|at| lane(at).to_bits());
    match op {
        Op::Extended(op) | Op::Widened(op) => whole_values(op, arguments, count)
            .or_else(|| (0..count).map(|at| extended_lane(op, arguments, at)).collect()),
        Op::Core(op) => (0..count).map(|at| core_lane(op, arguments, result, at)).collect(),
        Op::Compare(op) => bits(&|at| scalar_binary(op, a.ty.scalar, a.at(at), arguments[1].at(at))),
        Op::Mod => floats(&|at| a.float(at) - arguments[1].float(at) * (a.float(at) / arguments[1].float(at)).floor()),
        Op::Dot => floats(&|_| dot(a, arguments[1])),
        Op::Pick => bits(&|at| arguments[arguments[2].at(at) as usize].at(at)),
        Op::MatrixCompMult => floats(&|at| a.float(at) * arguments[1].float(at)),
        _ => None,
    }
}

fn dot(a: Operand, b: Operand) -> f32 {
    (0..a.bits.len()).map(|at| a.float(at) * b.float(at)).sum()
}

/// The instructions whose components depend on one another.
fn whole_values(op: GLOp, arguments: &[Operand], count: usize) -> Option<Values> {
    use GLOp::*;
    let a = arguments[0];
    let floats = |lane: &dyn Fn(usize) -> f32| Some((0..count).map(|at| lane(at).to_bits()).collect());
    let width = 32 / a.bits.len().max(count);
    let mask = u32::MAX >> (32 - width);
    let pack = |field: &dyn Fn(f32) -> u32| {
        let packed = (0..a.bits.len()).map(|at| (field(a.float(at)) & mask) << (at * width)).sum();
        Some(Values::from_slice(&[packed]))
    };
    let field = |at: usize| a.at(0) >> (at * width) & mask;
    let (unsigned_max, signed_max) = (mask as f32, (mask >> 1) as f32);
    match op {
        Length => floats(&|_| dot(a, a).sqrt()),
        Distance => {
            floats(&|_| (0..a.bits.len()).map(|at| (a.float(at) - arguments[1].float(at)).powi(2)).sum::<f32>().sqrt())
        }
        Normalize if dot(a, a) == 0.0 => floats(&|_| 0.0),
        Normalize => floats(&|at| a.float(at) / dot(a, a).sqrt()),
        Cross => floats(&|at| {
            let (next, last) = ((at + 1) % 3, (at + 2) % 3);
            a.float(next) * arguments[1].float(last) - a.float(last) * arguments[1].float(next)
        }),
        FaceForward => floats(&|at| if dot(arguments[2], arguments[1]) < 0.0 { a.float(at) } else { -a.float(at) }),
        Reflect => floats(&|at| a.float(at) - 2.0 * dot(arguments[1], a) * arguments[1].float(at)),
        Refract => {
            let (cosine, eta) = (dot(arguments[1], a), arguments[2].float(0));
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            floats(&|at| {
                if k < 0.0 { 0.0 } else { eta * a.float(at) - (eta * cosine + k.sqrt()) * arguments[1].float(at) }
            })
        }
        Determinant | MatrixInverse => {
            let size = usize::from(a.ty.rows);
            let entries: Vec<f64> = (0..size * size).map(|at| a.float(at).into()).collect();
            let whole = determinant(&entries, size);
            match op {
                Determinant => floats(&|_| whole as f32),
                _ => floats(&|at| (cofactor(&entries, size, at % size, at / size) / whole) as f32),
            }
        }
        PackUnorm2x16 | PackUnorm4x8 => pack(&|x| (x.clamp(0.0, 1.0) * unsigned_max).round_ties_even() as u32),
        PackSnorm2x16 | PackSnorm4x8 => pack(&|x| (x.clamp(-1.0, 1.0) * signed_max).round_ties_even() as i32 as u32),
        PackHalf2x16 => pack(&|x| f16::from_f32(x).to_bits().into()),
        UnpackUnorm2x16 | UnpackUnorm4x8 => floats(&|at| field(at) as f32 / unsigned_max),
        UnpackSnorm2x16 | UnpackSnorm4x8 => {
            floats(&|at| (((field(at) << (32 - width)) as i32 >> (32 - width)) as f32 / signed_max).max(-1.0))
        }
        UnpackHalf2x16 => floats(&|at| f16::from_bits(field(at) as u16).to_f32()),
        _ => None,
    }
}

fn determinant(entries: &[f64], size: usize) -> f64 {
    match size {
        1 => entries[0],
        _ => (0..size).map(|row| entries[row] * cofactor(entries, size, 0, row)).sum(),
    }
}

fn cofactor(entries: &[f64], size: usize, column: usize, row: usize) -> f64 {
    let kept = (0..size * size).filter(|at| at / size != column && at % size != row);
    let minor = determinant(&kept.map(|at| entries[at]).collect::<Vec<_>>(), size - 1);
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}

fn extended_lane(op: GLOp, arguments: &[Operand], at: usize) -> Option<Bits> {
    use GLOp::*;
    let [a, b, c] = [0, 1, 2].map(|index| arguments.get(index).map_or(0, |argument| argument.at(at)));
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    let [i, j, k] = [a, b, c].map(|bits| bits as i32);
    let highest_bit = |bits: u32| 31u32.wrapping_sub(bits.leading_zeros());
    let float = match op {
        SAbs => return Some(i.wrapping_abs() as u32),
        SSign => return Some(i.signum() as u32),
        SMin => return Some(i.min(j) as u32),
        SMax => return Some(i.max(j) as u32),
        SClamp => return Some(i.max(j).min(k) as u32),
        UMin => return Some(a.min(b)),
        UMax => return Some(a.max(b)),
        UClamp => return Some(a.max(b).min(c)),
        FindILsb => return Some(if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        FindSMsb => return Some(highest_bit(if i < 0 { !a } else { a })),
        FindUMsb => return Some(highest_bit(a)),
        Radians => x.to_radians(),
        Degrees => x.to_degrees(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        Asin => x.asin(),
        Acos => x.acos(),
        Atan => x.atan(),
        Atan2 => x.atan2(y),
        Sinh => x.sinh(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Asinh => x.asinh(),
        Acosh => x.acosh(),
        Atanh => x.atanh(),
        Pow => x.powf(y),
        Exp => x.exp(),
        Log => x.ln(),
        Exp2 => x.exp2(),
        Log2 => x.log2(),
        Sqrt => x.sqrt(),
        InverseSqrt => x.sqrt().recip(),
        FAbs => x.abs(),
        FSign if x == 0.0 => 0.0,
        FSign => x.signum(),
        Floor => x.floor(),
        Ceil => x.ceil(),
        Fract => x - x.floor(),
        Trunc => x.trunc(),
        Round | RoundEven => x.round_ties_even(),
        NMin => x.min(y),
        NMax => x.max(y),
        NClamp => x.max(y).min(z),
        FMix => x * (1.0 - z) + y * z,
        Step => f32::from(y >= x),
        SmoothStep => {
            let t = ((z - x) / (y - x)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        Fma => x * y + z,
        Ldexp => (f64::from(x) * f64::from(j.clamp(-400, 400)).exp2()) as f32,
        _ => return None,
    };
    Some(float.to_bits())
}

fn core_lane(op: spirv::Op, arguments: &[Operand], result: Numeric, at: usize) -> Option<Bits> {
    use spirv::Op::*;
    let a = arguments[0];
    let (column, row) = (at / usize::from(result.rows), at % usize::from(result.rows));
    let mask = |count: u32| u32::MAX.checked_shr(32u32.saturating_sub(count)).unwrap_or(0);
    Some(match op {
        IsNan => a.float(at).is_nan().into(),
        IsInf => a.float(at).is_infinite().into(),
        Bitcast => a.at(at),
        Any => a.bits.contains(&1).into(),
        All => (!a.bits.contains(&0)).into(),
        LogicalNot => a.at(at) ^ 1,
        OuterProduct => (a.float(row) * arguments[1].float(column)).to_bits(),
        Transpose => a.at(row * usize::from(a.ty.rows) + column),
        BitReverse => a.at(at).reverse_bits(),
        BitCount => a.at(at).count_ones(),
        BitFieldUExtract | BitFieldSExtract => {
            let count = arguments[2].at(0);
            let field = a.at(at).wrapping_shr(arguments[1].at(0)) & mask(count);
            let negative = op == BitFieldSExtract && field > mask(count) >> 1;
            if negative { field | !mask(count) } else { field }
        }
        BitFieldInsert => {
            let offset = arguments[2].at(0);
            let place = mask(arguments[3].at(0)).wrapping_shl(offset);
            a.at(at) & !place | arguments[1].at(at).wrapping_shl(offset) & place
        }
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => 0,
        _ => return None,
    })
}
