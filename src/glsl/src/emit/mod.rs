//! Writes one stage of a linked program as SPIR-V.
//!
//! The shader's inputs and outputs become private variables. A generated entry point fills the inputs, calls the
//! shader's `main` and writes the outputs, which is where a [`Variant`] does its work. Drivers inline it all.

mod builtin;
mod expression;
mod extras;
mod function;
mod host;
mod input;
mod operator;
mod output;
mod place;
mod resource;
mod statement;
mod texture;
mod types;
mod vertex;
mod writer;

use crate::ir::{Unit, VariableId};
use crate::link::Linked;
use crate::link::stage::LinkedStage;
use crate::link::varying::Piece;
use crate::types::{DepthLayout, Type};
use crate::{Hosting, InputPrimitive, OutputPrimitive, Stage, Stages, TEXTURE_SET, Variant};
use extras::Extras;
use function::Instance;
pub use host::FIRST_VARYING_SLOT;
use host::Host;
use resource::Handle;
use rustc_hash::FxHashMap;
use spirv::{Capability, ExecutionMode, ExecutionModel, GLOp, Op};
use writer::{ENTRY, EXTENDED, Id, Section, Writer};

/// What all the modules of one variant have in common.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    program: &'a Linked,
    variant: Variant,
    hosting: Hosting,
    pub extras: Extras,
    /// That of colour location 0 as an input attachment.
    pub first_attachment_binding: u32,
}

impl<'a> Job<'a> {
    pub fn new(program: &'a Linked, variant: Variant, hosting: Hosting) -> Job<'a> {
        let (extras, first_attachment_binding) =
            (Extras::of(program, &variant, hosting), program.reflection.next_binding(TEXTURE_SET));
        Job { program, variant, hosting, extras, first_attachment_binding }
    }

    fn emitter(&self, program: &'a Linked, index: usize) -> Emitter<'a> {
        let stage = &program.stages[index];
        Emitter {
            program,
            stage,
            index,
            job: *self,
            variant: self.variant,
            host: None,
            readers: Stages::NONE.with(stage.stage),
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
        }
    }

    /// The module of one stage of `program`, with the fragment host that it calls, if any.
    pub fn stage(&self, program: &'a Linked, index: usize, host: Option<&'a Linked>) -> Vec<u32> {
        let mut emitter = self.emitter(program, index);
        if let Some(mut host) = host.map(|host| self.emitter(host, 0)) {
            emitter.host = Some(host.introduce());
            host.write_pending();
            emitter.module = host.module;
        }
        emitter.entry_point();
        emitter.write_pending();
        let model = emitter.execution_modes();
        emitter.module.finish(model)
    }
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
    job: Job<'a>,
    variant: Variant,
    host: Option<Host>,
    /// The stages whose code is in the module.
    readers: Stages,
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

    /// Goes on in the same module with another of the program's stages.
    fn enter_stage(&mut self, index: usize) {
        (self.stage, self.index) = (&self.program.stages[index], index);
        self.globals = vec![None; self.stage.globals.len()];
        self.instances.clear();
        self.builtin_inputs.clear();
    }

    fn write_pending(&mut self) {
        while let Some((id, instance)) = self.pending.pop() {
            self.function(id, &instance);
        }
    }

    fn prepare_emission(&mut self) {
        self.write_outputs = self.module.id();
        self.begin_function(self.write_outputs, &Type::Void, &[]);
        self.outputs();
        self.end_function(&Type::Void);
    }

    fn entry_point(&mut self) {
        if self.stage.stage == Stage::Geometry {
            self.prepare_emission();
        }
        self.module.name(ENTRY, "main");
        self.begin_function(ENTRY, &Type::Void, &[]);
        self.run_stage();
        self.end_function(&Type::Void);
    }

    fn run_stage(&mut self) {
        let mut clipped = if self.stage.stage == Stage::Fragment { self.read_extras() } else { None };
        self.inputs();
        // A clipped fragment must not store, but otherwise it runs, since its neighbours' derivatives need it.
        if let Some(clipped) = clipped.take_if(|_| self.stage.stores().next().is_some()) {
            self.discard_if(clipped);
        }
        self.run_main();
        if let Some(clipped) = clipped {
            self.discard_if(clipped);
        }
        if self.stage.stage != Stage::Geometry {
            self.outputs();
        }
    }

    fn run_main(&mut self) {
        for index in 0..self.stage.units.len() {
            self.enter_unit(index);
            self.statements(&self.unit.startup.body);
        }
        let main = self.instance(Instance { function: self.stage.main, handles: Vec::new() });
        self.op(Op::FunctionCall, &Type::Void, &[main]);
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
            Stage::TessControl => ExecutionModel::TessellationControl,
            Stage::TessEvaluation => ExecutionModel::TessellationEvaluation,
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
                if self.job.extras.depth {
                    module.mode(ExecutionMode::DepthReplacing, &[]);
                } else if let Some(depth) = self.stage.builtin(crate::ir::Mode::Out, crate::builtin::Builtin::FragDepth)
                {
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
