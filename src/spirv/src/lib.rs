//! SPIR-V in, GLSL out.
//!
//! An application's module is checked, specialised and then written as GLSL by SPIRV-Cross, so that it takes the same
//! way through Tuff's compiler as any shader does. No global state; any thread.

#![forbid(unsafe_code)]

mod check;
mod names;

use rspirv::{
    binary::Assemble,
    dr::{self, Operand},
    spirv::{Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, Op},
};
use spirv_cross2::{
    Compiler, SpirvCrossError,
    compile::{CompilableTarget, glsl::GlslVersion},
    targets::Glsl,
};
use tuff_glsl::Stage;

/// The extensions of SPIR-V that a module may use.
pub const EXTENSIONS: [&std::ffi::CStr; 3] =
    [c"SPV_KHR_shader_draw_parameters", c"SPV_KHR_storage_buffer_storage_class", c"SPV_KHR_subgroup_vote"];

/// A module that is well formed.
pub struct Module(dr::Module);

/// Why a module gave no GLSL.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    NoEntryPoint,
    NoConstant(u32),
    Untranslatable(String),
}

fn model(stage: Stage) -> ExecutionModel {
    match stage {
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::TessControl => ExecutionModel::TessellationControl,
        Stage::TessEvaluation => ExecutionModel::TessellationEvaluation,
        Stage::Geometry => ExecutionModel::Geometry,
        Stage::Fragment => ExecutionModel::Fragment,
        Stage::Compute => ExecutionModel::GLCompute,
    }
}

/// The number that a decoration of `id` has.
fn decoration(module: &dr::Module, id: u32, wanted: Decoration) -> Option<u32> {
    module.annotations.iter().find_map(|annotation| match annotation.operands[..] {
        [Operand::IdRef(target), Operand::Decoration(kind), Operand::LiteralBit32(value)]
            if (target, kind) == (id, wanted) =>
        {
            Some(value)
        }
        _ => None,
    })
}

fn set_constant(module: &mut dr::Module, number: u32, value: u32) -> Result<(), Failure> {
    let is_wanted =
        |it: &dr::Instruction| it.result_id.and_then(|id| decoration(module, id, Decoration::SpecId)) == Some(number);
    let index = module.types_global_values.iter().position(is_wanted).ok_or(Failure::NoConstant(number))?;
    let constant = &mut module.types_global_values[index];
    match &mut constant.operands[..] {
        [Operand::LiteralBit32(own)] => *own = value,
        [Operand::LiteralBit64(own)] => *own = value.into(),
        _ => {
            let op = if value == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            *constant = dr::Instruction::new(op, constant.result_type, constant.result_id, Vec::new());
        }
    }
    Ok(())
}

/// SPIRV-Cross leaves these modes out of its GLSL.
fn coordinate_conventions(module: &dr::Module) -> Option<String> {
    let has = |mode| module.execution_modes.iter().any(|it| it.operands.contains(&Operand::ExecutionMode(mode)));
    let all = [
        (ExecutionMode::OriginUpperLeft, "origin_upper_left"),
        (ExecutionMode::PixelCenterInteger, "pixel_center_integer"),
    ];
    let chosen: Vec<_> = all.into_iter().filter(|&(mode, _)| has(mode)).map(|(_, qualifier)| qualifier).collect();
    (!chosen.is_empty()).then(|| format!("layout({}) in vec4 gl_FragCoord;", chosen.join(", ")))
}

fn write_glsl(words: &[u32], for_vulkan: bool, header: Option<String>) -> Result<String, SpirvCrossError> {
    let mut compiler = Compiler::<Glsl>::new(spirv_cross2::Module::from_words(words))?;
    let mut options = Glsl::options();
    (options.version, options.vulkan_semantics) = (GlslVersion::Glsl460, for_vulkan);
    options.common.enable_storage_image_qualifier_deduction = false;
    header.map(|line| compiler.add_header_line(line)).transpose()?;
    Ok(compiler.compile(&options)?.to_string())
}

impl Module {
    /// Takes either byte order. The error says what is wrong.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (words, []) = bytes.as_chunks() else { return Err("its length is not a whole number of words".into()) };
        let is_swapped = words.first() == Some(&MAGIC_NUMBER.to_be_bytes());
        let read = if is_swapped { u32::from_be_bytes } else { u32::from_le_bytes };
        check::load(&words.iter().copied().map(read).collect::<Vec<_>>()).map(Self)
    }

    /// GLSL 4.60 for one entry point, with each of `constants`, a number and its value, in place of the default.
    pub fn specialize(&self, stage: Stage, entry: &str, constants: &[(u32, u32)]) -> Result<String, Failure> {
        let mut module = self.0.clone();
        module.entry_points.retain(|point| {
            matches!(&point.operands[..], [Operand::ExecutionModel(own), _, Operand::LiteralString(name), ..] if *own == model(stage) && name == entry)
        });
        module.entry_points.truncate(1);
        let function = &module.entry_points.first().ok_or(Failure::NoEntryPoint)?.operands[1];
        module.execution_modes.retain(|mode| mode.operands.first() == Some(function));
        constants.iter().try_for_each(|&(number, value)| set_constant(&mut module, number, value))?;
        names::rename(&mut module);
        write_glsl(&module.assemble(), false, coordinate_conventions(&module))
            .map_err(|error| Failure::Untranslatable(error.to_string()))
    }
}

/// GLSL for a person to read, from a module of Tuff's compiler.
pub fn readable(words: &[u32]) -> String {
    write_glsl(words, true, None).unwrap_or_else(|error| format!("// SPIRV-Cross cannot write this module: {error}\n"))
}
