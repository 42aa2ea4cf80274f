//! The built-in functions other than texture and image lookups.
//!
//! A signature is written `result:parameters`, with one letter for each type:
//!
//! | Letters | Types |
//! |---|---|
//! | `f i u b` | `float`, `int`, `uint`, `bool` |
//! | `F I U B` | the same, or vectors of them, all of one size |
//! | `V J W C` | only the vectors |
//! | `2 3 4` | `vec2`, `vec3`, `vec4` |
//! | `M T S` | any matrix, its transpose, a square matrix |
//! | `c r` | a column and a row of `M` |
//! | `a v` | `atomic_uint`, `void` |
//!
//! `>` marks the next parameter as `out`, and `&` as `inout`.

use super::{Callee, Overload};
use crate::Extension::*;
use crate::dialect::{Dialect, Gate, NEVER, only, since};
use crate::ir::{BinaryOp, Direction};
use crate::types::Type;
use crate::{Scalar, Stage};
use spirv::GLOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// An instruction of `GLSL.std.450` that takes the arguments as they are.
    Extended(GLOp),
    /// One that needs scalar arguments widened to the result's size.
    Widened(GLOp),
    /// A core instruction that takes the arguments as they are.
    Core(spirv::Op),
    /// A comparison of vectors, component by component.
    Compare(BinaryOp),
    Mod,
    Modf,
    Frexp,
    Dot,
    /// `mix` with a boolean selector.
    Pick,
    MatrixCompMult,
    AddCarry,
    SubtractBorrow,
    MultiplyExtended,
    /// Zero, which the specification allows.
    Noise,
    FixedTransform,
    /// One of the `interpolateAt` functions.
    Interpolate(GLOp),
    EmitVertex,
    EndPrimitive,
    Barrier,
    MemoryBarrier(spirv::Scope, spirv::MemorySemantics),
    Atomic(AtomicOp),
    CounterRead,
    CounterIncrement,
    CounterDecrement,
}

const ALL: Gate = Gate::ALWAYS;
const V130: Gate = Gate::V130;
const INTEGERS: Gate = Gate::INTEGERS;
const BITS: Gate = Gate::BIT_FUNCTIONS;
const BIT_CASTS: Gate = since(330, 300).or(ArbShaderBitEncoding).or(ArbGpuShader5);
const PACK_2X16: Gate = since(420, 300).or(ArbShadingLanguagePacking);
const PACK_UNORM_2X16: Gate = since(400, 300).or(ArbShadingLanguagePacking).or(ArbGpuShader5);
const PACK_4X8: Gate = BITS.or(ArbShadingLanguagePacking);
const DERIVATIVES: Gate = since(110, 300).or(OesStandardDerivatives);
const FINE_DERIVATIVES: Gate = since(450, NEVER).or(ArbDerivativeControl);
const INTEGER_MIX: Gate = since(450, 310).or(ExtShaderIntegerMix).or(ArbEs31Compatibility);
const ATOMICS: Gate = Gate::STORAGE_BLOCKS.or(ArbComputeShader);

type Row = (Gate, Op, &'static str);

/// The rows of the table for a name, in a stage.
fn rows(name: &str, dialect: &Dialect) -> Vec<Row> {
    use GLOp::*;
    use Op::{Atomic, Compare, Core, Extended, Widened};
    use spirv::{MemorySemantics as Semantics, Op as Spv, Scope};

    let one = |gate, op, signatures| vec![(gate, op, signatures)];
    let unary = |gate, op| one(gate, Extended(op), "F:F");
    let extremum = |float, int, uint| {
        vec![
            (ALL, Widened(float), "F:FF V:Vf"),
            (since(110, 300), Widened(int), "I:II J:Ji"),
            (INTEGERS, Widened(uint), "U:UU W:Wu"),
        ]
    };
    let order = |op| vec![(ALL, Compare(op), "C:VV C:JJ"), (INTEGERS, Compare(op), "C:WW")];
    let equality = |op| vec![(ALL, Compare(op), "C:VV C:JJ C:CC"), (INTEGERS, Compare(op), "C:WW")];
    let atomic = |op| one(ATOMICS, Atomic(op), "i:&ii u:&uu");
    let barrier = |gate, scope, memory| one(gate, Op::MemoryBarrier(scope, memory), "v:");
    let all_memory = Semantics::UNIFORM_MEMORY | Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY;
    let fragment = dialect.stage == Stage::Fragment;
    let geometry = dialect.stage == Stage::Geometry;
    let compute = dialect.stage == Stage::Compute;

    match name {
        "radians" => unary(ALL, Radians),
        "degrees" => unary(ALL, Degrees),
        "sin" => unary(ALL, Sin),
        "cos" => unary(ALL, Cos),
        "tan" => unary(ALL, Tan),
        "asin" => unary(ALL, Asin),
        "acos" => unary(ALL, Acos),
        "atan" => vec![(ALL, Extended(Atan), "F:F"), (ALL, Extended(Atan2), "F:FF")],
        "sinh" => unary(V130, Sinh),
        "cosh" => unary(V130, Cosh),
        "tanh" => unary(V130, Tanh),
        "asinh" => unary(V130, Asinh),
        "acosh" => unary(V130, Acosh),
        "atanh" => unary(V130, Atanh),
        "pow" => one(ALL, Extended(Pow), "F:FF"),
        "exp" => unary(ALL, Exp),
        "log" => unary(ALL, Log),
        "exp2" => unary(ALL, Exp2),
        "log2" => unary(ALL, Log2),
        "sqrt" => unary(ALL, Sqrt),
        "inversesqrt" => unary(ALL, InverseSqrt),
        "abs" => vec![(ALL, Extended(FAbs), "F:F"), (INTEGERS, Extended(SAbs), "I:I")],
        "sign" => vec![(ALL, Extended(FSign), "F:F"), (INTEGERS, Extended(SSign), "I:I")],
        "floor" => unary(ALL, Floor),
        "ceil" => unary(ALL, Ceil),
        "fract" => unary(ALL, Fract),
        "trunc" => unary(V130, Trunc),
        "truncate" => unary(only(ExtGpuShader4), Trunc),
        "round" => unary(INTEGERS, Round),
        "roundEven" => unary(V130, RoundEven),
        "mod" => one(ALL, Op::Mod, "F:FF V:Vf"),
        "modf" => one(V130, Op::Modf, "F:F>F"),
        // GLSL does not say so, but shaders count on these three to turn NaN into the other operand.
        "min" => extremum(NMin, SMin, UMin),
        "max" => extremum(NMax, SMax, UMax),
        "clamp" => vec![
            (ALL, Widened(NClamp), "F:FFF V:Vff"),
            (INTEGERS, Widened(SClamp), "I:III J:Jii"),
            (INTEGERS, Widened(UClamp), "U:UUU W:Wuu"),
        ],
        "mix" => vec![
            (ALL, Widened(FMix), "F:FFF V:VVf"),
            (V130, Op::Pick, "F:FFB"),
            (INTEGER_MIX, Op::Pick, "I:IIB U:UUB B:BBB"),
        ],
        "step" => one(ALL, Widened(Step), "F:FF V:fV"),
        "smoothstep" => one(ALL, Widened(SmoothStep), "F:FFF V:ffV"),
        "isnan" => one(V130, Core(Spv::IsNan), "B:F"),
        "isinf" => one(V130, Core(Spv::IsInf), "B:F"),
        "floatBitsToInt" => one(BIT_CASTS, Core(Spv::Bitcast), "I:F"),
        "floatBitsToUint" => one(BIT_CASTS, Core(Spv::Bitcast), "U:F"),
        "intBitsToFloat" => one(BIT_CASTS, Core(Spv::Bitcast), "F:I"),
        "uintBitsToFloat" => one(BIT_CASTS, Core(Spv::Bitcast), "F:U"),
        "fma" => one(since(400, 320).or(ArbGpuShader5), Extended(Fma), "F:FFF"),
        "frexp" => one(BITS, Op::Frexp, "F:F>I"),
        "ldexp" => one(BITS, Extended(Ldexp), "F:FI"),
        "packUnorm2x16" => one(PACK_UNORM_2X16, Extended(PackUnorm2x16), "u:2"),
        "packSnorm2x16" => one(PACK_2X16, Extended(PackSnorm2x16), "u:2"),
        "packHalf2x16" => one(PACK_2X16, Extended(PackHalf2x16), "u:2"),
        "packUnorm4x8" => one(PACK_4X8, Extended(PackUnorm4x8), "u:4"),
        "packSnorm4x8" => one(PACK_4X8, Extended(PackSnorm4x8), "u:4"),
        "unpackUnorm2x16" => one(PACK_UNORM_2X16, Extended(UnpackUnorm2x16), "2:u"),
        "unpackSnorm2x16" => one(PACK_2X16, Extended(UnpackSnorm2x16), "2:u"),
        "unpackHalf2x16" => one(PACK_2X16, Extended(UnpackHalf2x16), "2:u"),
        "unpackUnorm4x8" => one(PACK_4X8, Extended(UnpackUnorm4x8), "4:u"),
        "unpackSnorm4x8" => one(PACK_4X8, Extended(UnpackSnorm4x8), "4:u"),
        "length" => one(ALL, Extended(Length), "f:F"),
        "distance" => one(ALL, Extended(Distance), "f:FF"),
        "dot" => one(ALL, Op::Dot, "f:FF"),
        "cross" => one(ALL, Extended(Cross), "3:33"),
        "normalize" => unary(ALL, Normalize),
        "faceforward" => one(ALL, Extended(FaceForward), "F:FFF"),
        "reflect" => one(ALL, Extended(Reflect), "F:FF"),
        "refract" => one(ALL, Extended(Refract), "F:FFf"),
        "ftransform" if dialect.compatibility && dialect.stage == Stage::Vertex => one(ALL, Op::FixedTransform, "4:"),
        "matrixCompMult" => one(ALL, Op::MatrixCompMult, "M:MM"),
        "outerProduct" => one(Gate::V120, Core(Spv::OuterProduct), "M:cr"),
        "transpose" => one(Gate::V120, Core(Spv::Transpose), "T:M"),
        "determinant" => one(since(150, 300), Extended(Determinant), "f:S"),
        "inverse" => one(since(140, 300), Extended(MatrixInverse), "S:S"),
        "lessThan" => order(BinaryOp::Less),
        "lessThanEqual" => order(BinaryOp::LessEqual),
        "greaterThan" => order(BinaryOp::Greater),
        "greaterThanEqual" => order(BinaryOp::GreaterEqual),
        "equal" => equality(BinaryOp::Equal),
        "notEqual" => equality(BinaryOp::NotEqual),
        "any" => one(ALL, Core(Spv::Any), "b:C"),
        "all" => one(ALL, Core(Spv::All), "b:C"),
        "not" => one(ALL, Core(Spv::LogicalNot), "C:C"),
        "uaddCarry" => one(BITS, Op::AddCarry, "U:UU>U"),
        "usubBorrow" => one(BITS, Op::SubtractBorrow, "U:UU>U"),
        "umulExtended" => one(BITS, Op::MultiplyExtended, "v:UU>U>U"),
        "imulExtended" => one(BITS, Op::MultiplyExtended, "v:II>I>I"),
        "bitfieldExtract" => {
            vec![(BITS, Core(Spv::BitFieldSExtract), "I:Iii"), (BITS, Core(Spv::BitFieldUExtract), "U:Uii")]
        }
        "bitfieldInsert" => one(BITS, Core(Spv::BitFieldInsert), "I:IIii U:UUii"),
        "bitfieldReverse" => one(BITS, Core(Spv::BitReverse), "I:I U:U"),
        "bitCount" => one(BITS, Core(Spv::BitCount), "I:I I:U"),
        "findLSB" => one(BITS, Extended(FindILsb), "I:I I:U"),
        "findMSB" => vec![(BITS, Extended(FindSMsb), "I:I"), (BITS, Extended(FindUMsb), "I:U")],
        "dFdx" if fragment => one(DERIVATIVES, Core(Spv::DPdx), "F:F"),
        "dFdy" if fragment => one(DERIVATIVES, Core(Spv::DPdy), "F:F"),
        "fwidth" if fragment => one(DERIVATIVES, Core(Spv::Fwidth), "F:F"),
        "dFdxFine" if fragment => one(FINE_DERIVATIVES, Core(Spv::DPdxFine), "F:F"),
        "dFdyFine" if fragment => one(FINE_DERIVATIVES, Core(Spv::DPdyFine), "F:F"),
        "fwidthFine" if fragment => one(FINE_DERIVATIVES, Core(Spv::FwidthFine), "F:F"),
        "dFdxCoarse" if fragment => one(FINE_DERIVATIVES, Core(Spv::DPdxCoarse), "F:F"),
        "dFdyCoarse" if fragment => one(FINE_DERIVATIVES, Core(Spv::DPdyCoarse), "F:F"),
        "fwidthCoarse" if fragment => one(FINE_DERIVATIVES, Core(Spv::FwidthCoarse), "F:F"),
        "interpolateAtCentroid" if fragment => one(Gate::SHADER5, Op::Interpolate(InterpolateAtCentroid), "F:F"),
        "interpolateAtSample" if fragment => one(Gate::SHADER5, Op::Interpolate(InterpolateAtSample), "F:Fi"),
        "interpolateAtOffset" if fragment => one(Gate::SHADER5, Op::Interpolate(InterpolateAtOffset), "F:F2"),
        "noise1" => one(Gate::DESKTOP, Op::Noise, "f:F"),
        "noise2" => one(Gate::DESKTOP, Op::Noise, "2:F"),
        "noise3" => one(Gate::DESKTOP, Op::Noise, "3:F"),
        "noise4" => one(Gate::DESKTOP, Op::Noise, "4:F"),
        "EmitVertex" if geometry => one(ALL, Op::EmitVertex, "v:"),
        "EndPrimitive" if geometry => one(ALL, Op::EndPrimitive, "v:"),
        "barrier" if compute => one(ALL, Op::Barrier, "v:"),
        "memoryBarrier" => barrier(Gate::IMAGES.or(ArbComputeShader), Scope::Device, all_memory),
        "memoryBarrierAtomicCounter" | "memoryBarrierBuffer" => {
            barrier(ATOMICS, Scope::Device, Semantics::UNIFORM_MEMORY)
        }
        "memoryBarrierImage" => barrier(Gate::COMPUTE, Scope::Device, Semantics::IMAGE_MEMORY),
        "memoryBarrierShared" if compute => barrier(ALL, Scope::Workgroup, Semantics::WORKGROUP_MEMORY),
        "groupMemoryBarrier" if compute => barrier(ALL, Scope::Workgroup, all_memory),
        "atomicAdd" => atomic(AtomicOp::Add),
        "atomicMin" => atomic(AtomicOp::Min),
        "atomicMax" => atomic(AtomicOp::Max),
        "atomicAnd" => atomic(AtomicOp::And),
        "atomicOr" => atomic(AtomicOp::Or),
        "atomicXor" => atomic(AtomicOp::Xor),
        "atomicExchange" => atomic(AtomicOp::Exchange),
        "atomicCompSwap" => one(ATOMICS, Atomic(AtomicOp::CompareSwap), "i:&iii u:&uuu"),
        "atomicCounter" => one(Gate::COUNTERS, Op::CounterRead, "u:a"),
        "atomicCounterIncrement" => one(Gate::COUNTERS, Op::CounterIncrement, "u:a"),
        "atomicCounterDecrement" => one(Gate::COUNTERS, Op::CounterDecrement, "u:a"),
        _ => Vec::new(),
    }
}

/// The shapes, as columns and rows, that a signature's generic letters run through.
fn shapes(signature: &str) -> &'static [(u8, u8)] {
    if signature.contains(['M', 'T']) {
        &[(2, 2), (2, 3), (2, 4), (3, 2), (3, 3), (3, 4), (4, 2), (4, 3), (4, 4)]
    } else if signature.contains(['S', 'V', 'J', 'W', 'C']) {
        &[(2, 2), (3, 3), (4, 4)]
    } else if signature.contains(['F', 'I', 'U', 'B']) {
        &[(1, 1), (2, 2), (3, 3), (4, 4)]
    } else {
        &[(1, 1)]
    }
}

fn letter_type(letter: u8, (columns, rows): (u8, u8)) -> Type {
    match letter {
        b'f' => Type::FLOAT,
        b'i' => Type::INT,
        b'u' => Type::UINT,
        b'b' => Type::BOOL,
        b'F' | b'V' | b'c' => Type::vec(rows),
        b'I' | b'J' => Type::vector(Scalar::Int, rows),
        b'U' | b'W' => Type::vector(Scalar::Uint, rows),
        b'B' | b'C' => Type::vector(Scalar::Bool, rows),
        b'2'..=b'4' => Type::vec(letter - b'0'),
        b'r' => Type::vec(columns),
        b'M' | b'S' => Type::matrix(columns, rows),
        b'T' => Type::matrix(rows, columns),
        b'a' => Type::AtomicCounter,
        _ => Type::Void,
    }
}

/// The signatures that a name has in a dialect.
pub fn overloads(name: &str, dialect: &Dialect) -> Vec<Overload> {
    let mut overloads = Vec::new();
    for (gate, op, signatures) in rows(name, dialect) {
        if !dialect.allows(gate) {
            continue;
        }
        for signature in signatures.split(' ') {
            for &shape in shapes(signature) {
                let letters = signature.as_bytes();
                let parameters = letters[1..].windows(2).filter(|pair| pair[1].is_ascii_alphanumeric()).map(|pair| {
                    let direction = match pair[0] {
                        b'>' => Direction::Out,
                        b'&' => Direction::InOut,
                        _ => Direction::In,
                    };
                    (letter_type(pair[1], shape), direction)
                });
                let result = letter_type(letters[0], shape);
                overloads.push(Overload { callee: Callee::Op(op), result, parameters: parameters.collect() });
            }
        }
    }
    overloads
}
