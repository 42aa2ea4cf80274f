//! What the server reads from a program's SPIR-V: the bytes that it writes before the rasteriser, and its built-ins.
//!
//! Pure functions. Reading the modules, rather than GL's reflection, also counts the outputs that Tuff has added.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use tuff_wire::Stage;

/// Only the GPU knows a patch's tessellation levels. The highest, 64, would end a pass every few hundred patches
/// whatever they really produce, so every patch counts as a quad of this level.
const ASSUMED_TESSELLATION_LEVEL: u64 = 16;
const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OutputSize {
    /// What the vertex shader writes for each vertex.
    pub vertex_bytes: u64,
    /// What the tessellation and geometry shaders write for each input primitive.
    pub primitive_bytes: u64,
    /// Each of these built-in inputs would show where a draw was split.
    pub reads_primitive_id: bool,
    pub reads_base_vertex_or_instance: bool,
    pub reads_draw_index: bool,
}

impl OutputSize {
    pub fn of(stages: &[(Stage, Vec<u32>)]) -> Self {
        let mut size = Self::default();
        let (mut primitives, mut geometry_bytes) = (1, 0);
        for (stage, words) in stages {
            let module = Module::read(words);
            let reads = |builtin: BuiltIn| module.builtins.contains(&(builtin as u32));
            size.reads_primitive_id |= reads(BuiltIn::PrimitiveId);
            size.reads_base_vertex_or_instance |= reads(BuiltIn::BaseVertex) || reads(BuiltIn::BaseInstance);
            size.reads_draw_index |= reads(BuiltIn::DrawIndex);
            match stage {
                Stage::Vertex => size.vertex_bytes = module.output_bytes,
                // A control shader's outputs are arrays that cover the whole patch.
                Stage::TessControl => size.primitive_bytes += module.output_bytes,
                Stage::TessEvaluation => {
                    size.primitive_bytes += module.output_bytes * (ASSUMED_TESSELLATION_LEVEL + 1).pow(2);
                    primitives = 2 * ASSUMED_TESSELLATION_LEVEL.pow(2);
                }
                Stage::Geometry => geometry_bytes = module.output_bytes * module.vertices * module.invocations,
                Stage::Fragment | Stage::Compute => {}
            }
        }
        size.primitive_bytes += primitives * geometry_bytes;
        size
    }
}

/// Whether the fragment shader reads which way its primitive faces.
pub fn reads_facing(stages: &[(Stage, Vec<u32>)]) -> bool {
    let mut fragment = stages.iter().filter(|(stage, _)| *stage == Stage::Fragment);
    fragment.any(|(_, words)| Module::read(words).builtins.contains(&(BuiltIn::FrontFacing as u32)))
}

/// What one module declares.
struct Module {
    output_bytes: u64,
    /// For a geometry shader, the most vertices that an invocation emits, and its invocations for each primitive.
    vertices: u64,
    invocations: u64,
    builtins: Vec<u32>,
}

impl Module {
    fn read(words: &[u32]) -> Self {
        let mut module = Self { output_bytes: 0, vertices: 1, invocations: 1, builtins: Vec::new() };
        // By id: the size of a type, the size of what a pointer type points to, or the value of a constant.
        let mut numbers = FxHashMap::<u32, u64>::default();
        for (op, operands) in instructions(words).take_while(|&(op, _)| op != Some(Op::Function)) {
            let number = |id: &u32| numbers.get(id).copied().unwrap_or(0);
            let definition = match (op, operands) {
                (Some(Op::TypeInt | Op::TypeFloat), &[id, bits, ..]) => Some((id, u64::from(bits / 8))),
                (Some(Op::TypeVector | Op::TypeMatrix), &[id, part, count]) => {
                    Some((id, number(&part) * u64::from(count)))
                }
                (Some(Op::TypeArray), &[id, part, length]) => Some((id, number(&part).saturating_mul(number(&length)))),
                (Some(Op::TypeStruct), &[id, ref parts @ ..]) => {
                    Some((id, parts.iter().map(number).fold(0, u64::saturating_add)))
                }
                (Some(Op::TypePointer), &[id, _, pointee]) => Some((id, number(&pointee))),
                (Some(Op::Constant), &[_, id, value, ..]) => Some((id, value.into())),
                (Some(Op::Variable), &[pointer, _, class, ..]) if class == StorageClass::Output as u32 => {
                    module.output_bytes += number(&pointer);
                    None
                }
                (Some(Op::ExecutionMode), &[_, mode, count]) => {
                    match ExecutionMode::from_u32(mode) {
                        Some(ExecutionMode::OutputVertices) => module.vertices = count.into(),
                        Some(ExecutionMode::Invocations) => module.invocations = count.into(),
                        _ => {}
                    }
                    None
                }
                (Some(Op::Decorate), &[_, decoration, builtin]) if decoration == Decoration::BuiltIn as u32 => {
                    module.builtins.push(builtin);
                    None
                }
                _ => None,
            };
            numbers.extend(definition);
        }
        module
    }
}

/// Each instruction's opcode and operands (SPIR-V 1.3, section 2.3).
fn instructions(words: &[u32]) -> impl Iterator<Item = (Option<Op>, &[u32])> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (instruction, after) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        let (first, operands) = instruction.split_first()?;
        rest = after;
        Some((Op::from_u32(first & 0xffff), operands))
    })
}
