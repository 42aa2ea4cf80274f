//! Emits what joins the program to a wrapper shader that [follows tessellation](VertexRole::FollowsTessellation).
//!
//! The device may run that wrapper on the primitives in any order, so each vertex tells it where it comes from. That goes
//! in Vulkan's position, which is free: nothing is rasterised, and GL's position goes between stages as a varying.

use super::lvalue::Lvalue;
use super::wrapper::{FIRST_DISTANCE_SLOT, WORDS};
use super::writer::Id;
use super::{Emitter, FIRST_VARYING_SLOT};
use crate::types::Type;
use crate::{Domain, InputPrimitive, Numeric, Scalar, Stage, VertexRole};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// An integer in the position has this added, which makes it a normal float that no driver flushes to zero.
const SMALLEST_NORMAL: u32 = f32::MIN_POSITIVE.to_bits();
const FLOATS: Numeric = Numeric::vector(Scalar::Float, 4);

impl Emitter<'_> {
    /// Whether this is one of the device's own stages, before such a wrapper.
    pub(super) fn precedes_wrapper(&self) -> bool {
        self.variant_inputs.wrapping.follows_tessellation() && self.wrapper.is_none()
    }

    fn passes_instance(&self) -> bool {
        matches!(self.variant_inputs.wrapping.vertex, Some(VertexRole::FollowsTessellation { is_instanced: true, .. }))
    }

    /// Whether the evaluation shader passes the slots of its built-in outputs as varyings. It has none if the program has a
    /// geometry shader.
    fn passes_builtins(&self) -> bool {
        matches!(
            self.variant_inputs.wrapping.vertex,
            Some(VertexRole::FollowsTessellation { reads_builtins: true, .. })
        ) && self.program.reflection.geometry.is_none()
    }

    fn builtins_variable(&mut self, class: StorageClass, slot: u32, ty: &Type) -> Lvalue {
        let lvalue = self.interface_variable(class, ty);
        self.module.decorate(lvalue.chain[0], Decoration::Location, &[self.program.capacity.free_location() + slot]);
        lvalue
    }

    fn tessellated_primitive(&self) -> InputPrimitive {
        match self.variant_inputs.program.reflection.tessellation {
            Some(it) if it.point_mode => InputPrimitive::Points,
            Some(it) if it.domain == Domain::Isolines => InputPrimitive::Lines,
            _ => InputPrimitive::Triangles,
        }
    }

    fn as_normal_float(&mut self, builtin: BuiltIn) -> Id {
        let operands = [self.device_input(builtin, &Type::INT), self.int(SMALLEST_NORMAL)];
        let bits = self.op(Op::IAdd, &Type::INT, &operands);
        self.op(Op::Bitcast, &Type::FLOAT, &[bits])
    }

    /// The position of one of the stage's `vertices` inputs.
    fn input_position(&mut self, vertex: u32, vertices: u32) -> Id {
        let all =
            self.builtin_variable(StorageClass::Input, BuiltIn::Position, &Type::array(Type::VEC4, Some(vertices)));
        let own = self.part(all, vertex);
        self.load(&own)
    }

    /// Writes the outputs of the vertex or the evaluation shader.
    pub(super) fn write_for_wrapper(&mut self) {
        let vertex = self.shaded_vertex();
        for (varying, &value) in self.program.outputs[self.index].iter().zip(&vertex.varyings) {
            self.write_varying(varying, value);
        }
        if self.passes_builtins() {
            for (slot, words) in (0..).zip(self.builtin_slots(&vertex)) {
                let lvalue = self.builtins_variable(StorageClass::Output, slot, &WORDS.into());
                self.store(&lvalue, words);
            }
        }
        let origin = match self.stage.stage {
            Stage::Vertex if !self.passes_instance() => return,
            Stage::Vertex => [self.as_normal_float(BuiltIn::InstanceIndex); 4],
            _ => {
                let coordinates = self.device_input(BuiltIn::TessCoord, &Type::vec(3));
                let [u, v] = [0, 1].map(|lane| self.op(Op::CompositeExtract, &Type::FLOAT, &[coordinates, lane]));
                let instance = match self.passes_instance() {
                    true => self.input_position(0, self.program.limits.patch_vertices),
                    false => self.null(&Type::VEC4),
                };
                [u, v, self.as_normal_float(BuiltIn::PrimitiveId), self.slice(instance, FLOATS, 0, 1)]
            }
        };
        let origin = self.op(Op::CompositeConstruct, &Type::VEC4, &origin);
        self.write_builtin(BuiltIn::Position, &Type::VEC4, origin);
    }

    /// The control shader's part, for a patch of this many output vertices.
    pub(super) fn pass_on_instance(&mut self, vertices: u32) {
        if self.passes_instance() {
            let instance = self.input_position(0, self.program.limits.patch_vertices);
            let all = self.builtin_variable(
                StorageClass::Output,
                BuiltIn::Position,
                &Type::array(Type::VEC4, Some(vertices)),
            );
            let own = self.device_input(BuiltIn::InvocationId, &Type::INT);
            self.store(&all.descend(own, None), instance);
        }
    }

    /// Fills the wrapper shader's `corners` and `order`.
    pub(super) fn read_corners(&mut self) {
        let mut outputs = self.program.stages.iter().zip(&self.program.outputs);
        let Some((_, varyings)) = outputs.find(|(it, _)| it.stage == Stage::TessEvaluation) else { return };
        let vertices = self.tessellated_primitive().vertices();
        let (array, mut inputs) = (|ty: Numeric| Type::array(ty.into(), Some(vertices)), Vec::new());
        for (slot, varying) in (FIRST_VARYING_SLOT..).zip(varyings) {
            let ty = varying.interface_type();
            inputs.push((slot, ty, self.varying_variable(StorageClass::Input, varying, &array(ty))));
        }
        if self.passes_builtins() {
            let slots = FIRST_DISTANCE_SLOT + self.program.enabled_distances(&self.variant).count().div_ceil(4) as u32;
            inputs.extend(
                (0..slots).map(|slot| (slot, WORDS, self.builtins_variable(StorageClass::Input, slot, &array(WORDS)))),
            );
        }
        for (slot, ty, all) in inputs {
            for vertex in 0..vertices {
                let own = self.part(all.clone(), vertex);
                let value = self.load(&own);
                self.store_wrapper_words("corners", &[vertex, slot], value, ty);
            }
        }
        for vertex in 0..vertices {
            let origin = self.input_position(vertex, vertices);
            self.store_wrapper_words("order", &[vertex], origin, FLOATS);
        }
    }

    /// The wrapper emits nothing. It declares triangles, since a shader that makes points must write their size.
    pub(super) fn modes_after_tessellation(&mut self) -> ExecutionModel {
        let input = match self.tessellated_primitive() {
            InputPrimitive::Points => ExecutionMode::InputPoints,
            InputPrimitive::Lines => ExecutionMode::InputLines,
            _ => ExecutionMode::Triangles,
        };
        self.module.require(Capability::Geometry);
        self.module.mode(input, &[]);
        self.module.mode(ExecutionMode::Invocations, &[1]);
        self.module.mode(ExecutionMode::OutputTriangleStrip, &[]);
        self.module.mode(ExecutionMode::OutputVertices, &[1]);
        ExecutionModel::Geometry
    }
}
