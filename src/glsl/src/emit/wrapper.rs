//! Emits the program's side of the interface to a wrapper shader, which [`crate::wrapper`] describes.
//!
//! The wrapper shader is written first, by an emitter of its own, which then hands the module to the program's emitter.

use super::function::Instance;
use super::lvalue::Lvalue;
use super::vertex::Vertex;
use super::writer::{ENTRY, Id};
use super::{Emitter, VariantInputs};
use crate::builtin::Builtin;
use crate::ir::{FunctionId, Mode};
use crate::link::Linked;
use crate::link::stage::GlobalId;
use crate::types::Type;
use crate::{Numeric, Points, Scalar, Stage, Stages, TEXTURE_SET, VertexRole};
use rustc_hash::FxHashMap;
use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, ImageFormat, ImageOperands, Op, StorageClass,
};

const POSITION_SLOT: u32 = 0;
/// The slot of a vertex record that holds the point size, the layer and viewport, the primitive ID, and the cull bits
/// or facing.
const BUILTINS_SLOT: u32 = 1;
pub(super) const FIRST_DISTANCE_SLOT: u32 = 2;
pub const FIRST_VARYING_SLOT: u32 = 4;

pub(super) const WORDS: Numeric = Numeric::vector(Scalar::Uint, 4);
const PROGRAM_FUNCTIONS: [&str; 4] = ["run_vertex", "read_corners", "run_geometry", "rasterise"];
const WRAPPER_FUNCTIONS: [&str; 7] =
    ["cover_polygon", "emit", "cut", "combine", "to_window", "clamp_depth", "stipple_line"];

/// The globals and functions through which the wrapper shader and the program communicate, by name.
#[derive(Default)]
pub struct Wrapper {
    globals: FxHashMap<String, Lvalue>,
    functions: FxHashMap<String, Id>,
}

impl Wrapper {
    pub fn declares(&self, global: &str) -> bool {
        self.globals.contains_key(global)
    }
}

impl VariantInputs<'_> {
    /// Writes the module in which the wrapper shader runs the vertex stage, and also the geometry stage if it calls
    /// that.
    pub fn vertex_wrapper(&self, wrapper: &Linked, stage: Stage) -> Vec<u32> {
        let mut outer = self.emitter(wrapper, 0);
        outer.wrapper = Some(outer.declare_wrapper_interface());
        outer.wrapper_entry_point(stage);
        outer.write_pending();
        let model = match stage {
            Stage::Compute => outer.execution_modes(),
            Stage::Fragment => {
                outer.module.mode(ExecutionMode::OriginUpperLeft, &[]);
                ExecutionModel::Fragment
            }
            Stage::Geometry => outer.modes_after_tessellation(),
            _ => ExecutionModel::Vertex,
        };

        let mut inner = Emitter { module: outer.module, wrapper: outer.wrapper, ..self.emitter(self.program, 0) };
        if !self.wrapping.assembles_primitives() {
            inner.define_for_wrapper("run_vertex", Emitter::run_stage);
            inner.define_for_wrapper("rasterise", Emitter::pass_on_recorded_vertex);
            let model = inner.execution_modes();
            return inner.module.finish(model);
        }
        inner.readers = self.wrapping.vertex.map_or(Stages::NONE, VertexRole::absorbs);
        inner.define_for_wrapper("run_vertex", Emitter::run_stage_afresh);
        inner.define_for_wrapper("read_corners", Emitter::read_corners);
        let last = self.program.stages.iter().rposition(|it| it.stage < Stage::Fragment);
        if let Some(last) = last.filter(|&last| last > 0) {
            inner.enter_stage(last);
            if inner.wrapper().functions.contains_key("run_geometry") {
                inner.prepare_emission();
                inner.define_for_wrapper("run_geometry", Emitter::run_stage_afresh);
            }
        }
        inner.define_for_wrapper("rasterise", Emitter::rasterise);
        inner.module.finish(model)
    }
}

impl Emitter<'_> {
    /// Gives IDs to the globals and functions of the interface. It is called on the wrapper shader's emitter.
    pub(super) fn declare_wrapper_interface(&mut self) -> Wrapper {
        let mut wrapper = Wrapper::default();
        for (id, global) in self.stage.with_mode(Mode::Global) {
            wrapper.globals.insert(global.variable.name.clone(), self.global(id));
        }
        for (index, function) in (0..).zip(&self.unit.functions) {
            let Some(defined) = self.stage.resolve(0, FunctionId(index)) else { continue };
            let instance = Instance { library: None, function: defined, handles: Vec::new() };
            let id = match function.name.as_str() {
                name if WRAPPER_FUNCTIONS.contains(&name) => self.instance(instance),
                name if PROGRAM_FUNCTIONS.contains(&name) => {
                    let id = self.module.id();
                    *self.instances.entry(instance).or_insert(id)
                }
                _ => continue,
            };
            wrapper.functions.insert(function.name.clone(), id);
        }
        wrapper
    }

    fn wrapper_entry_point(&mut self, stage: Stage) {
        self.begin_function(ENTRY, &Type::Void, &[]);
        if stage != Stage::Geometry {
            let invocation = self.wrapper_invocation(stage);
            self.store_to_wrapper("invocation", &[], invocation);
        }
        self.run_main();
        if stage == Stage::Fragment {
            // The fragment only lends its invocation, and an occlusion query must not count it.
            self.terminate(Op::Kill, &[]);
        }
        self.end_function(&Type::Void);
    }

    fn wrapper_invocation(&mut self, stage: Stage) -> Id {
        let pair = Numeric::vector(Scalar::Uint, 2);
        match stage {
            Stage::Compute => {
                let global = self.device_input(BuiltIn::GlobalInvocationId, &Type::vector(Scalar::Uint, 3));
                self.slice(global, Numeric::vector(Scalar::Uint, 3), 0, 2)
            }
            Stage::Fragment => {
                // A helper invocation's atomic operations return any value, on which a loop might never end.
                let is_helper = self.device_input(BuiltIn::HelperInvocation, &Type::BOOL);
                self.discard_if(is_helper);
                let pixel = self.device_input(BuiltIn::FragCoord, &Type::VEC4);
                let pixel = self.slice(pixel, Numeric::vector(Scalar::Float, 4), 0, 2);
                self.convert(pixel, pair.with_scalar(Scalar::Float), Scalar::Uint)
            }
            _ => {
                let indices =
                    [BuiltIn::VertexIndex, BuiltIn::InstanceIndex].map(|it| self.device_input(it, &Type::UINT));
                self.op(Op::CompositeConstruct, &pair.into(), &indices)
            }
        }
    }

    fn wrapper(&self) -> &Wrapper {
        self.wrapper.as_ref().expect("only wrapped code calls its wrapper shader")
    }

    /// Writes one of the program's functions, if the wrapper shader declares it.
    fn define_for_wrapper(&mut self, name: &str, write: fn(&mut Self)) {
        let Some(&id) = self.wrapper().functions.get(name) else { return };
        self.begin_function(id, &Type::Void, &[]);
        write(self);
        self.end_function(&Type::Void);
        self.write_pending();
    }

    pub(super) fn call_wrapper(&mut self, name: &str) -> Id {
        self.op(Op::FunctionCall, &Type::Void, &[self.wrapper().functions[name]])
    }

    pub(super) fn load_from_wrapper(&mut self, name: &str, path: &[u32]) -> Id {
        let lvalue = self.follow(self.wrapper().globals[name].clone(), path);
        self.load(&lvalue)
    }

    pub(super) fn store_to_wrapper(&mut self, name: &str, path: &[u32], value: Id) {
        let lvalue = self.follow(self.wrapper().globals[name].clone(), path);
        self.store(&lvalue, value);
    }

    /// The first components of one of the wrapper shader's `uvec4`s, as a `ty`.
    pub(super) fn load_wrapper_words(&mut self, name: &str, path: &[u32], ty: Numeric) -> Id {
        let words = self.load_from_wrapper(name, path);
        let words = self.slice(words, WORDS, 0, ty.rows);
        self.reinterpret(words, ty.with_scalar(Scalar::Uint), ty)
    }

    pub(super) fn store_wrapper_words(&mut self, name: &str, path: &[u32], value: Id, ty: Numeric) {
        let words = self.reinterpret(value, ty, ty.with_scalar(Scalar::Uint));
        let words = self.shuffle(words, ty.with_scalar(Scalar::Uint), &[0, 1, 2, 3].map(|lane| lane % ty.rows));
        self.store_to_wrapper(name, path, words);
    }

    /// Emits one invocation of the stage. Its globals are reset first, since the wrapper shader runs many invocations
    /// in the same variables.
    fn run_stage_afresh(&mut self) {
        for (index, global) in self.stage.globals.iter().enumerate() {
            let ty = &global.variable.ty;
            let is_private = matches!(global.variable.mode, Mode::Global | Mode::Out) && !ty.is_block();
            if is_private && global.active && global.variable.written {
                let initial = match &global.value {
                    Some(value) => self.constant(ty, value),
                    None => self.null(ty),
                };
                let lvalue = self.global(GlobalId(index));
                self.store(&lvalue, initial);
            }
        }
        self.run_stage();
    }

    pub(super) fn record_vertex(&mut self, vertex: &Vertex) {
        for ((slot, varying), &value) in
            (FIRST_VARYING_SLOT..).zip(&self.program.outputs[self.index]).zip(&vertex.varyings)
        {
            self.store_wrapper_words("vertex", &[slot], value, varying.interface_type());
        }
        for (slot, words) in (0..).zip(self.builtin_slots(vertex)) {
            self.store_to_wrapper("vertex", &[slot], words);
        }
    }

    /// The slots of a vertex record that come before the varyings, as far as they hold anything.
    pub(super) fn builtin_slots(&mut self, vertex: &Vertex) -> Vec<Id> {
        let Some(position) = vertex.position else { return Vec::new() };
        let mut slots = vec![self.op(Op::Bitcast, &WORDS.into(), &[position])];
        let [layer, viewport, primitive] = [BuiltIn::Layer, BuiltIn::ViewportIndex, BuiltIn::PrimitiveId]
            .map(|it| self.written(Builtin::Vulkan(it), &[]));
        let [size, layer, viewport, primitive] = [vertex.point_size, layer, viewport, primitive]
            .map(|fact| fact.map(|fact| self.op(Op::Bitcast, &Type::UINT, &[fact])).unwrap_or_else(|| self.uint(0)));
        let half = self.uint(16);
        let layer_and_viewport = self.op(Op::BitFieldInsert, &Type::UINT, &[layer, viewport, half, half]);
        let words = [size, layer_and_viewport, primitive, self.sign_bits(&vertex.cull_distances)];
        slots.push(self.op(Op::CompositeConstruct, &WORDS.into(), &words));
        for distances in vertex.distances.chunks(4) {
            let floats = self.op(
                Op::CompositeConstruct,
                &Type::VEC4,
                &[0, 1, 2, 3].map(|lane| distances[lane % distances.len()]),
            );
            slots.push(self.op(Op::Bitcast, &WORDS.into(), &[floats]));
        }
        slots
    }

    /// A word with a bit for each of the `distances` that is negative.
    fn sign_bits(&mut self, distances: &[Id]) -> Id {
        let (none, zero) = (self.uint(0), self.float(0.0));
        (0..).zip(distances).fold(none, |all, (index, &distance)| {
            let (is_negative, bit) = (self.op(Op::FOrdLessThan, &Type::BOOL, &[distance, zero]), self.uint(1 << index));
            let bit = self.op(Op::Select, &Type::UINT, &[is_negative, bit, none]);
            self.op(Op::BitwiseOr, &Type::UINT, &[all, bit])
        })
    }

    fn recorded_float(&mut self, slot: u32, lane: u32) -> Id {
        let word = self.load_from_wrapper("vertex", &[slot, lane]);
        self.op(Op::Bitcast, &Type::FLOAT, &[word])
    }

    /// The wrapper shader's `vertex`, without its cull distances.
    fn recorded_vertex(&mut self, is_point: bool) -> Vertex {
        let slots = (FIRST_VARYING_SLOT..).zip(&self.program.outputs[self.index]);
        let varyings =
            slots.map(|(slot, varying)| self.load_wrapper_words("vertex", &[slot], varying.interface_type())).collect();
        if !self.program.is_last_before_rasteriser(self.stage.stage) {
            return Vertex { varyings, ..Vertex::default() };
        }
        let distances = 0..self.program.enabled_distances(&self.variant).count() as u32;
        Vertex {
            varyings,
            position: Some(self.load_wrapper_words("vertex", &[POSITION_SLOT], Numeric::vector(Scalar::Float, 4))),
            point_size: is_point.then(|| self.recorded_float(BUILTINS_SLOT, 0)),
            distances: distances.map(|index| self.recorded_float(FIRST_DISTANCE_SLOT + index / 4, index % 4)).collect(),
            cull_distances: Vec::new(),
        }
    }

    /// The bits from `first` on of one word of the built-ins in the wrapper shader's `vertex`.
    fn recorded_bits(&mut self, lane: u32, first: u32, count: u32) -> Id {
        let operands = [self.load_from_wrapper("vertex", &[BUILTINS_SLOT, lane]), self.uint(first), self.uint(count)];
        self.op(Op::BitFieldUExtract, &Type::UINT, &operands)
    }

    /// Makes the wrapper shader's `vertex` the vertex stage's outputs, for the device to assemble.
    fn pass_on_recorded_vertex(&mut self) {
        let mut vertex = self.recorded_vertex(self.variant.points != Points::NotDrawn);
        let usage = self.program.reflection.usage;
        // Culling needs only the signs.
        for index in (0..usage.cull_distances).filter(|_| vertex.position.is_some()) {
            let is_negative = self.recorded_bits(3, index, 1);
            let magnitude = self.op(Op::ConvertUToF, &Type::FLOAT, &[is_negative]);
            vertex.cull_distances.push(self.op(Op::FNegate, &Type::FLOAT, &[magnitude]));
        }
        self.write_vertex(&vertex);
        for (builtin, first_bit, is_written) in
            [(BuiltIn::Layer, 0, usage.writes_layer), (BuiltIn::ViewportIndex, 16, usage.writes_viewport_index)]
        {
            if is_written && self.is_given_to_device(builtin) {
                let value = self.recorded_bits(1, first_bit, 16);
                self.write_builtin(builtin, &Type::UINT, value);
            }
        }
    }

    fn rasterise(&mut self) {
        let vertex = self.recorded_vertex(self.variant_inputs.wrapping.vertex == Some(VertexRole::DrawsPoints));
        self.write_vertex(&vertex);
        if self.variant_inputs.added_varyings.primitive_values {
            let (primitive_values, lvalue) = (
                self.load_from_wrapper("vertex", &[BUILTINS_SLOT]),
                self.primitive_values_variable(StorageClass::Output),
            );
            self.store(&lvalue, primitive_values);
        }
        if self.variant_inputs.added_varyings.edges {
            let (edges, lvalue) = (self.load_from_wrapper("edges", &[]), self.edges_variable(StorageClass::Output));
            self.store(&lvalue, edges);
        }
    }

    /// Passes the colour of one location through the wrapper shader's `combine`, which emulates blending or a logic op.
    pub(super) fn combine(&mut self, location: u32, value: Id, second: Option<Id>, scalar: Scalar) -> Id {
        let (ty, index) = (Numeric::vector(scalar, 4), self.int(location));
        self.store_to_wrapper("location", &[], index);
        self.store_wrapper_words("source", &[], value, ty);
        if let Some(second) = second {
            self.store_wrapper_words("second", &[], second, ty);
        }
        if self.variant_inputs.wrapping.read >> location & 1 != 0 {
            let destination = self.read_attachment(location, ty);
            self.store_wrapper_words("destination", &[], destination, ty);
            if self.variant_inputs.wrapping.reads_samples {
                let sample = self.builtin_input(BuiltIn::SampleId, &Type::INT);
                self.store_to_wrapper("sample_index", &[], sample);
            }
        }
        self.call_wrapper("combine");
        self.load_wrapper_words("source", &[], ty)
    }

    pub(super) fn read_attachment(&mut self, location: u32, ty: Numeric) -> Id {
        let (texel, multisampled) = (self.numeric_id(ty.component()), self.variant_inputs.wrapping.reads_samples);
        let (dim, format) = (spirv::Dim::DimSubpassData as u32, ImageFormat::Unknown as u32);
        let image_type = self.module.ty(Op::TypeImage, &[texel, dim, 0, 0, multisampled.into(), 2, format]);
        let variable = self.module_variable(StorageClass::UniformConstant, image_type, None);
        self.module.require(Capability::InputAttachment);
        self.module.decorate(variable, Decoration::DescriptorSet, &[TEXTURE_SET]);
        self.module.decorate(variable, Decoration::Binding, &[self.variant_inputs.first_attachment_binding + location]);
        self.module.decorate(variable, Decoration::InputAttachmentIndex, &[location]);
        let here = self.splat_constant(Numeric::vector(Scalar::Int, 2), 0);
        let mut operands = vec![self.op_with_type_id(Op::Load, image_type, &[variable]), here];
        if multisampled {
            let sample = self.builtin_input(BuiltIn::SampleId, &Type::INT);
            operands.extend([ImageOperands::SAMPLE.bits(), sample]);
        }
        self.op(Op::ImageRead, &ty.into(), &operands)
    }
}
