//! The back end, which writes one stage of a linked program as a SPIR-V module. It cannot fail, since the linker has
//! made every check.
//!
//! The shader's inputs and outputs become private variables. A generated entry point fills the inputs, calls the
//! shader's `main` and writes the outputs, which is where a [`Variant`] does its work. Drivers inline it all.

mod added_varyings;
mod after_tessellation;
mod builtin;
mod clusters;
mod expression;
mod filled_arrays;
mod framebuffer_fetch;
mod function;
mod image;
mod input;
mod loop_limit;
mod lvalue;
mod modes;
mod one_dimensional;
mod operator;
mod output;
mod pairs;
mod provoking;
mod resource;
mod sampler;
mod smooth_points;
mod statement;
mod subgroup;
mod tessellation;
mod texel;
mod texture;
mod types;
mod vertex;
mod wide;
mod work_group;
mod wrapper;
mod writer;

use crate::ir::{Unit, VariableId};
use crate::link::Linked;
use crate::link::default_block::Owner;
use crate::link::packing::PackedVarying;
use crate::link::stage::LinkedStage;
use crate::types::Type;
use crate::{Descriptor, ShaderFeatures, Stage, Stages, TEXTURE_SET, Variant, Wrapping};
use added_varyings::AddedVaryings;
use function::Instance;
use lvalue::Lvalue;
use resource::Handle;
use rustc_hash::{FxHashMap, FxHashSet};
pub use sampler::Library;
use spirv::{BuiltIn, Decoration, GLOp, Op, StorageClass};
pub use wrapper::FIRST_VARYING_SLOT;
use wrapper::Wrapper;
use writer::{ENTRY, EXTENDED, Id, Section, Writer};

/// The inputs that all the SPIR-V modules of one variant share.
#[derive(Clone, Copy)]
pub struct VariantInputs<'a> {
    program: &'a Linked,
    variant: Variant,
    wrapping: Wrapping,
    pub added_varyings: AddedVaryings,
    /// The binding of colour location 0 when it is read as an input attachment. Later locations follow it.
    pub first_attachment_binding: u32,
    /// The code of the variant's software samplers, and the block of their parameters.
    libraries: &'a [Library],
    pub sampler_block: Option<Descriptor>,
}

impl<'a> VariantInputs<'a> {
    pub fn new(
        program: &'a Linked,
        variant: Variant,
        wrapping: Wrapping,
        libraries: &'a [Library],
    ) -> VariantInputs<'a> {
        let (added_varyings, first_attachment_binding) =
            (AddedVaryings::of(program, &variant, wrapping), program.reflection.next_binding(TEXTURE_SET));
        let has_wrapper = wrapping != Wrapping::default();
        let sampler_block = variant.parameter_block(&program.reflection, &program.limits, has_wrapper);
        VariantInputs { program, variant, wrapping, added_varyings, first_attachment_binding, libraries, sampler_block }
    }

    fn emitter(&self, program: &'a Linked, index: usize) -> Emitter<'a> {
        let stage = &program.stages[index];
        Emitter {
            program,
            stage,
            index,
            variant_inputs: *self,
            variant: self.variant,
            wrapper: None,
            readers: Stages::NONE.with(stage.stage),
            unit: &stage.units[0],
            unit_index: 0,
            library: None,
            sampler_block: None,
            module: Writer::default(),
            body: Body::default(),
            numeric_types: [0; 128],
            narrows_doubles: self.program.narrows_doubles(),
            builtin_variables: FxHashMap::default(),
            patch_variables: Default::default(),
            globals: vec![None; stage.globals.len()],
            descriptors: vec![None; program.reflection.descriptors.len()],
            image_elements: FxHashMap::default(),
            block_types: vec![None; program.reflection.descriptors.len()],
            default_block: [None; 2],
            default_block_members: FxHashMap::default(),
            builtin_inputs: FxHashMap::default(),
            varying_inputs: Vec::new(),
            tables: FxHashMap::default(),
            instances: FxHashMap::default(),
            pending: Vec::new(),
            write_outputs: [0; 4],
            outputs: Default::default(),
            delayed_emission: None,
            coverage: None,
            turns: None,
            spill_buffer: None,
            loop_counts: None,
        }
    }

    /// The module of one stage of `program`, with the fragment wrapper that it calls, if any.
    pub fn stage(&self, program: &'a Linked, index: usize, wrapper: Option<&'a Linked>) -> Vec<u32> {
        let mut emitter = self.emitter(program, index);
        if let Some(mut wrapper) = wrapper.map(|wrapper| self.emitter(wrapper, 0)) {
            emitter.wrapper = Some(wrapper.declare_wrapper_interface());
            wrapper.write_pending();
            emitter.module = wrapper.module;
        }
        emitter.entry_point();
        emitter.write_functions_in_turns();
        emitter.write_pending();
        let model = emitter.execution_modes();
        emitter.module.finish(model)
    }
}

/// The state of the function that is being written.
#[derive(Default)]
struct Body {
    /// The function's `OpVariable`s, which SPIR-V requires at the start of its first block.
    variables: Section,
    code: Section,
    /// The open block, or `None` after a branch or a return.
    block: Option<Id>,
    locals: FxHashMap<VariableId, Id>,
    /// The local arrays that need not start at zero.
    filled_arrays: FxHashSet<VariableId>,
    /// The resource that each opaque parameter stands for in this copy of the function.
    handles: FxHashMap<VariableId, Handle>,
    break_to: Id,
    continue_to: Id,
    precise: bool,
    /// Set if the function is emitted for all the turns of a folded work group at once.
    turns: Option<Box<work_group::TurnsOfBody>>,
}

/// Writes one SPIR-V module. Its methods are spread over this module's files by subject.
struct Emitter<'a> {
    program: &'a Linked,
    stage: &'a LinkedStage,
    /// The index of `stage` among the program's stages.
    index: usize,
    variant_inputs: VariantInputs<'a>,
    variant: Variant,
    wrapper: Option<Wrapper>,
    /// The stages whose code is in the module.
    readers: Stages,
    /// The shader whose code is being written.
    unit: &'a Unit,
    unit_index: usize,
    /// The index of the library that `stage` and `unit` belong to, while a software sampler's function is being
    /// written.
    library: Option<usize>,
    sampler_block: Option<Lvalue>,
    module: Writer,
    body: Body,
    numeric_types: [Id; 128],
    /// Whether doubles are computed as floats, because the device has no `shaderFloat64`.
    narrows_doubles: bool,
    builtin_variables: FxHashMap<(StorageClass, BuiltIn), Lvalue>,
    /// In a tessellation stage, the SPIR-V variable of each input varying, and then of each output varying of a control
    /// shader.
    patch_variables: [Vec<(&'a PackedVarying, Lvalue)>; 2],
    globals: Vec<Option<Id>>,
    descriptors: Vec<Option<Id>>,
    /// By slot, the variable of each image whose array the variant declares element by element.
    image_elements: FxHashMap<u32, Id>,
    /// For each descriptor of a block, the type of one element.
    block_types: Vec<Option<Id>>,
    /// The variables of the default uniform block: its push constants, and then its buffer.
    default_block: [Option<Id>; 2],
    default_block_members: FxHashMap<Owner, Lvalue>,
    builtin_inputs: FxHashMap<BuiltIn, Id>,
    /// The SPIR-V variable of each input varying that is read, other than a back colour. `interpolateAt` calls need
    /// them.
    varying_inputs: Vec<(&'a PackedVarying, Id)>,
    /// For each constant that is indexed dynamically, a private variable that holds it.
    tables: FxHashMap<Id, Id>,
    instances: FxHashMap<Instance, Id>,
    pending: Vec<(Id, Instance)>,
    /// For each stream, the function that a geometry shader calls for each vertex.
    write_outputs: [Id; 4],
    outputs: provoking::Outputs,
    delayed_emission: Option<provoking::DelayedEmission>,
    /// In the fragment shader of a round point or a smooth polygon, its coverage.
    coverage: Option<Id>,
    turns: Option<work_group::Turns>,
    spill_buffer: Option<work_group::SpillBuffer>,
    loop_counts: Option<loop_limit::LoopCounts>,
}

impl Emitter<'_> {
    fn instruction(&mut self, op: Op, operands: &[u32]) {
        self.body.code.push(op, operands, &[]);
    }

    fn op_with_type_id(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.id();
        self.body.code.push(op, &[ty, id], operands);
        // `precise` forbids contraction (section 4.9). The opcodes from `OpFNegate` to `OpDot` are the arithmetic ones.
        if self.body.precise && (Op::FNegate as u32..=Op::Dot as u32).contains(&(op as u32)) {
            self.module.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    fn op(&mut self, op: Op, ty: &Type, operands: &[u32]) -> Id {
        let ty = self.type_id(ty);
        self.op_with_type_id(op, ty, operands)
    }

    fn extended(&mut self, op: GLOp, ty: &Type, operands: &[u32]) -> Id {
        if op == GLOp::NClamp
            && !self.variant_inputs.program.limits.features.contains(ShaderFeatures::VECTOR_CLAMP)
            && let Some(shape) = ty.numeric().filter(|shape| !shape.is_scalar())
        {
            let clamp_component = |index| {
                let parts: Vec<_> = operands.iter().map(|&operand| self.slice(operand, shape, index, 1)).collect();
                self.extended(op, &shape.component().into(), &parts)
            };
            let components: Vec<_> = (0..shape.rows).map(clamp_component).collect();
            return self.op(Op::CompositeConstruct, ty, &components);
        }
        let (ty, id) = (self.type_id(ty), self.module.id());
        self.body.code.push(Op::ExtInst, &[ty, id, EXTENDED, op as u32], operands);
        if self.body.precise && op == GLOp::Fma {
            self.module.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    fn enter_unit(&mut self, index: usize) {
        (self.unit, self.unit_index) = (&self.stage.units[index], index);
    }

    /// Switches to another of the program's stages, whose code goes into the same module.
    fn enter_stage(&mut self, index: usize) {
        (self.stage, self.index) = (&self.program.stages[index], index);
        self.globals = vec![None; self.stage.globals.len()];
        self.instances.clear();
        self.builtin_inputs.clear();
    }

    fn write_pending(&mut self) {
        while let Some((id, instance)) = self.pending.pop() {
            self.enter_library(instance.library);
            self.function(id, &instance);
        }
        self.enter_library(None);
    }

    fn enter_library(&mut self, library: Option<usize>) {
        self.library = library;
        self.stage =
            library.map_or(&self.program.stages[self.index], |index| self.variant_inputs.libraries[index].stage());
    }

    /// Whether the module may have the program's stores in it. Vulkan wants the storage of a vertex stage to be
    /// `NonWritable` on a device that cannot store from there, even if nothing is stored
    /// (VUID-RuntimeSpirv-NonWritable-06341).
    fn may_store(&self) -> bool {
        let storing = self.program.reflection.side_effects.stages;
        self.stage.stage >= Stage::Fragment
            || !self.variant.omits_side_effects && self.readers.iter().any(|stage| storing.contains(stage))
    }

    /// Whether the module itself emits to several streams.
    fn has_streams(&self) -> bool {
        self.stage.streams > 1 && self.wrapper.is_none() && !self.variant.first_stream_only
    }

    fn prepare_emission(&mut self) {
        let streams = if self.has_streams() { self.stage.streams | 1 } else { 1 };
        for stream in (0..4).filter(|stream| streams >> stream & 1 != 0) {
            let id = self.module.id();
            self.write_outputs[stream as usize] = id;
            self.begin_function(id, &Type::Void, &[]);
            if stream == 0 {
                self.outputs()
            } else {
                self.write_stream(stream)
            }
            self.end_function(&Type::Void);
        }
    }

    fn entry_point(&mut self) {
        if self.stage.stage == Stage::Geometry {
            self.prepare_emission();
            self.delayed_emission = self.delay_emission();
        }
        self.module.name(ENTRY, "main");
        self.begin_function(ENTRY, &Type::Void, &[]);
        self.run_stage();
        if let Some(delayed) = self.delayed_emission {
            self.op(Op::FunctionCall, &Type::Void, &[delayed.end_primitive]);
        }
        self.end_function(&Type::Void);
    }

    fn run_stage(&mut self) {
        if let Some(group) = &self.program.emulated_group {
            return self.run_emulated_group(group);
        }
        let mut clipped = if self.stage.stage == Stage::Fragment { self.read_added_varyings() } else { None };
        self.read_inputs();
        if self.stage.stage == Stage::Fragment {
            self.fetch_colors();
        }
        if self.stage.stage == Stage::TessControl {
            self.pass_on_instance(self.stage.layout.vertices.unwrap_or(1));
        }
        if self.stage.stage == Stage::Fragment
            && (self.variant.smooth_points || self.variant_inputs.added_varyings.edges)
        {
            let coverage = if self.variant.smooth_points { self.point_coverage() } else { self.polygon_coverage() };
            (self.coverage, clipped) = (Some(coverage), Some(self.is_uncovered(coverage, clipped)));
        }
        // A fragment that emulated clipping removes must have no side effects, so a shader that stores discards it
        // first. Any other shader discards it last, since its neighbours' derivatives need its values.
        if let Some(clipped) = clipped.take_if(|_| self.stage.stores().next().is_some()) {
            self.discard_if(clipped);
        }
        self.run_main();
        if let Some(clipped) = clipped {
            self.discard_if(clipped);
        }
        if !matches!(self.stage.stage, Stage::Geometry | Stage::TessControl) {
            self.outputs();
        }
    }

    fn run_main(&mut self) {
        self.reset_loop_counts();
        for index in 0..self.stage.units.len() {
            self.enter_unit(index);
            self.body.precise = self.unit.startup.precise;
            self.statements(&self.unit.startup.body);
            if index == 0 && self.stage.stage == Stage::Fragment && self.stage.units.len() > 1 {
                self.replace_inputs();
            }
        }
        let main = self.instance(Instance { library: None, function: self.stage.main, handles: Vec::new() });
        self.op(Op::FunctionCall, &Type::Void, &[main]);
    }
}
