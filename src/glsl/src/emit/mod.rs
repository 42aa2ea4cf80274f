//! Writes one stage of a linked program as SPIR-V.
//!
//! The shader's inputs and outputs become private variables. A generated entry point fills the inputs, calls the
//! shader's `main` and writes the outputs, which is where a [`Variant`] does its work. Drivers inline it all.

mod builtin;
mod expression;
mod function;
mod input;
mod operator;
mod output;
mod place;
mod resource;
mod statement;
mod texture;
mod types;
mod writer;

use crate::ir::{Unit, VariableId};
use crate::link::Linked;
use crate::link::stage::LinkedStage;
use crate::link::varying::Piece;
use crate::types::{DepthLayout, Type};
use crate::{InputPrimitive, OutputPrimitive, Stage, Variant};
use function::Instance;
use resource::Handle;
use rustc_hash::FxHashMap;
use spirv::{Capability, ExecutionMode, ExecutionModel, GLOp, Op};
use writer::{ENTRY, EXTENDED, Id, Section, Writer};

pub fn emit(program: &Linked, index: usize, variant: &Variant) -> Vec<u32> {
    let stage = &program.stages[index];
    let mut emitter = Emitter {
        program,
        stage,
        index,
        variant: *variant,
        unit: &stage.units[0],
        unit_index: 0,
        module: Writer::default(),
        body: Body::default(),
        numeric_types: [0; 64],
        globals: vec![None; stage.globals.len()],
        descriptors: vec![None; program.reflection.descriptors.len()],
        block_types: vec![None; program.reflection.descriptors.len()],
        loose: [None; 2],
        builtin_inputs: FxHashMap::default(),
        piece_inputs: Vec::new(),
        tables: FxHashMap::default(),
        instances: FxHashMap::default(),
        pending: Vec::new(),
        write_outputs: 0,
    };
    emitter.entry_point();
    while let Some((id, instance)) = emitter.pending.pop() {
        emitter.function(id, &instance);
    }
    let model = emitter.execution_modes();
    emitter.module.finish(model)
}

/// The function being written.
#[derive(Default)]
struct Body {
    /// SPIR-V wants all of them first.
    variables: Section,
    code: Section,
    /// The open block, or `None` after a branch or a return.
    block: Option<Id>,
    locals: FxHashMap<VariableId, Id>,
    /// What the opaque parameters stand for.
    handles: FxHashMap<VariableId, Handle>,
    break_to: Id,
    continue_to: Id,
}

struct Emitter<'a> {
    program: &'a Linked,
    stage: &'a LinkedStage,
    /// Of the stage in the program.
    index: usize,
    variant: Variant,
    /// The shader whose code is being written.
    unit: &'a Unit,
    unit_index: usize,
    module: Writer,
    body: Body,
    numeric_types: [Id; 64],
    globals: Vec<Option<Id>>,
    descriptors: Vec<Option<Id>>,
    /// For each descriptor of a block, the type of one element.
    block_types: Vec<Option<Id>>,
    /// The push-constant block, then the loose uniforms' buffer.
    loose: [Option<Id>; 2],
    builtin_inputs: FxHashMap<spirv::BuiltIn, Id>,
    /// The variable of each piece that is read, other than a back colour.
    piece_inputs: Vec<(&'a Piece, Id)>,
    /// For each constant that is indexed by a variable, a variable that holds it.
    tables: FxHashMap<Id, Id>,
    instances: FxHashMap<Instance, Id>,
    pending: Vec<(Id, Instance)>,
    /// The function that a geometry shader calls for each vertex.
    write_outputs: Id,
}

impl Emitter<'_> {
    fn instruction(&mut self, op: Op, operands: &[u32]) {
        self.body.code.push(op, operands, &[]);
    }

    fn op_with_type_id(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.id();
        self.body.code.push(op, &[ty, id], operands);
        id
    }

    fn op(&mut self, op: Op, ty: &Type, operands: &[u32]) -> Id {
        let ty = self.type_id(ty);
        self.op_with_type_id(op, ty, operands)
    }

    fn extended(&mut self, op: GLOp, ty: &Type, operands: &[u32]) -> Id {
        let (ty, id) = (self.type_id(ty), self.module.id());
        self.body.code.push(Op::ExtInst, &[ty, id, EXTENDED, op as u32], operands);
        id
    }

    fn enter_unit(&mut self, index: usize) {
        (self.unit, self.unit_index) = (&self.stage.units[index], index);
    }

    fn entry_point(&mut self) {
        let is_geometry = self.stage.stage == Stage::Geometry;
        if is_geometry {
            self.write_outputs = self.module.id();
            self.begin_function(self.write_outputs, &Type::Void, &[]);
            self.outputs();
            self.end_function(&Type::Void);
        }
        self.module.name(ENTRY, "main");
        self.begin_function(ENTRY, &Type::Void, &[]);
        self.inputs();
        for index in 0..self.stage.units.len() {
            self.enter_unit(index);
            self.statements(&self.unit.startup.body);
        }
        let main = self.instance(Instance { function: self.stage.main, handles: Vec::new() });
        self.op(Op::FunctionCall, &Type::Void, &[main]);
        if !is_geometry {
            self.outputs();
        }
        self.end_function(&Type::Void);
    }

    fn execution_modes(&mut self) -> ExecutionModel {
        let (module, layout, reflection) = (&mut self.module, self.stage.layout, &self.program.reflection);
        if self.variant.feedback
            && !reflection.feedback.varyings.is_empty()
            && self.program.feeds_rasteriser(self.stage.stage)
        {
            module.require(Capability::TransformFeedback);
            module.mode(ExecutionMode::Xfb, &[]);
        }
        match self.stage.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Geometry => {
                module.require(Capability::Geometry);
                let input = match layout.input {
                    Some(InputPrimitive::Points) | None => ExecutionMode::InputPoints,
                    Some(InputPrimitive::Lines) => ExecutionMode::InputLines,
                    Some(InputPrimitive::LinesAdjacency) => ExecutionMode::InputLinesAdjacency,
                    Some(InputPrimitive::Triangles) => ExecutionMode::Triangles,
                    Some(InputPrimitive::TrianglesAdjacency) => ExecutionMode::InputTrianglesAdjacency,
                };
                let output = match layout.output {
                    Some(OutputPrimitive::Points) | None => ExecutionMode::OutputPoints,
                    Some(OutputPrimitive::LineStrip) => ExecutionMode::OutputLineStrip,
                    Some(OutputPrimitive::TriangleStrip) => ExecutionMode::OutputTriangleStrip,
                };
                module.mode(input, &[]);
                module.mode(ExecutionMode::Invocations, &[layout.invocations.unwrap_or(1)]);
                module.mode(output, &[]);
                // Vulkan does not take 0.
                module.mode(ExecutionMode::OutputVertices, &[layout.max_vertices.unwrap_or(1).max(1)]);
                ExecutionModel::Geometry
            }
            Stage::Fragment => {
                module.mode(ExecutionMode::OriginUpperLeft, &[]);
                if layout.early_fragment_tests {
                    module.mode(ExecutionMode::EarlyFragmentTests, &[]);
                }
                if let Some(depth) = self.stage.builtin(crate::ir::Mode::Out, crate::builtin::Builtin::FragDepth) {
                    module.mode(ExecutionMode::DepthReplacing, &[]);
                    match self.stage[depth].variable.qualifiers.depth {
                        Some(DepthLayout::Greater) => module.mode(ExecutionMode::DepthGreater, &[]),
                        Some(DepthLayout::Less) => module.mode(ExecutionMode::DepthLess, &[]),
                        Some(DepthLayout::Unchanged) => module.mode(ExecutionMode::DepthUnchanged, &[]),
                        Some(DepthLayout::Any) | None => {}
                    }
                }
                ExecutionModel::Fragment
            }
            Stage::Compute => {
                module.mode(ExecutionMode::LocalSize, &layout.local_size.unwrap_or([1; 3]));
                ExecutionModel::GLCompute
            }
        }
    }
}
