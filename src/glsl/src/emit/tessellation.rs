//! Loads and stores of both tessellation stages' inputs, and of a control shader's outputs.
//!
//! Unlike other inputs and outputs, these are not copied to private variables: a patch is large, and the invocations of
//! a control shader share its outputs. An access goes directly to the packed varyings that it may name. With a dynamic
//! index, each candidate is accessed under a condition.

use super::lvalue::{Lvalue, Root, Step};
use super::writer::{ENTRY, Id};
use super::{Emitter, VariantInputs};
use crate::builtin::Builtin;
use crate::ir::Mode;
use crate::link::default_block::Implicit;
use crate::link::packing::{PackedVarying, is_accessed_in_place};
use crate::link::stage::GlobalId;
use crate::types::Type;
use crate::{Numeric, Scalar, Stage, Stages};
use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op, StorageClass};

/// One component of a varying that an access may name.
struct Candidate<'a> {
    varying: &'a PackedVarying,
    /// The varying's SPIR-V variable, indexed by the access's vertex.
    variable: Lvalue,
    /// The component's index within the varying. `lane` is its index within the accessed vector.
    component: u8,
    lane: u8,
    condition: Option<Id>,
}

impl VariantInputs<'_> {
    /// Writes a pass-through control shader for a program that has none, which GL allows and Vulkan does not. `index`
    /// is that of the evaluation stage.
    pub fn pass_through_control_shader(&self, index: usize) -> Vec<u32> {
        let mut emitter =
            Emitter { readers: Stages::NONE.with(Stage::TessControl), ..self.emitter(self.program, index) };
        let vertices = u32::from(self.variant.patch_vertices).max(1);
        emitter.begin_function(ENTRY, &Type::Void, &[]);
        let own = emitter.device_input(BuiltIn::InvocationId, &Type::INT);
        for varying in emitter.incoming() {
            let source = emitter.patch_variable(StorageClass::Input, varying, self.program.limits.patch_vertices);
            let (value, target) = (
                emitter.load(&source.descend(own, None)),
                emitter.patch_variable(StorageClass::Output, varying, vertices),
            );
            emitter.store(&target.descend(own, None), value);
        }
        for (builtin, state, len) in
            [(BuiltIn::TessLevelOuter, Implicit::OuterLevels, 4), (BuiltIn::TessLevelInner, Implicit::InnerLevels, 2)]
        {
            let (levels, ty) = (
                (0..len).map(|index| emitter.implicit(state, &[index])).collect::<Vec<_>>(),
                Type::array(Type::FLOAT, Some(len)),
            );
            let value = emitter.op(Op::CompositeConstruct, &ty, &levels);
            emitter.write_builtin(builtin, &ty, value);
        }
        emitter.pass_on_instance(vertices);
        emitter.end_function(&Type::Void);
        emitter.module.require(Capability::Tessellation);
        emitter.module.mode(ExecutionMode::OutputVertices, &[vertices]);
        emitter.module.finish(ExecutionModel::TessellationControl)
    }
}

impl<'a> Emitter<'a> {
    fn patch_variable(&mut self, class: StorageClass, varying: &PackedVarying, vertices: u32) -> Lvalue {
        let interface_type = Type::from(varying.interface_type());
        self.varying_variable(
            class,
            varying,
            &if varying.patch { interface_type } else { Type::array(interface_type, Some(vertices)) },
        )
    }

    pub(super) fn declare_patch_variables(&mut self) {
        for varying in self.incoming() {
            let variable = self.patch_variable(StorageClass::Input, varying, self.program.limits.patch_vertices);
            self.patch_variables[0].push((varying, variable));
        }
        let Some(vertices) = self.stage.layout.vertices else { return };
        for varying in &self.program.outputs[self.index] {
            let variable = self.patch_variable(StorageClass::Output, varying, vertices);
            self.patch_variables[1].push((varying, variable));
        }
    }

    /// The lvalue of a tessellation input or output that has no private copy, or `None` for any other variable.
    pub(super) fn shared_by_patch(&mut self, id: GlobalId) -> Option<Lvalue> {
        let variable = &self.stage[id].variable;
        let class = match (self.stage.stage, variable.mode) {
            (Stage::TessControl | Stage::TessEvaluation, Mode::In) => StorageClass::Input,
            (Stage::TessControl, Mode::Out) => StorageClass::Output,
            _ => return None,
        };
        match variable.builtin {
            Some(Builtin::Vulkan(levels)) if variable.mode == Mode::Out => {
                Some(self.builtin_variable(class, levels, &variable.ty))
            }
            _ => is_accessed_in_place(variable)
                .then(|| Lvalue::new(0, class, variable.ty.clone()).through(Root::Varyings(id))),
        }
    }

    /// Adds to `condition` that a dynamic step equals `index`. Returns false if the step is a constant that differs.
    fn may_be(&mut self, (id, known): Step, index: u32, condition: &mut Option<Id>) -> bool {
        if known.is_none() {
            let index = self.uint(index);
            let equal = self.op(Op::IEqual, &Type::BOOL, &[id, index]);
            *condition = Some(condition.map_or(equal, |so_far| self.op(Op::LogicalAnd, &Type::BOOL, &[so_far, equal])));
        }
        known.is_none_or(|known| known == index)
    }

    fn candidates(&mut self, global: GlobalId, vertex: Option<Id>, steps: &[Step], rows: u8) -> Vec<Candidate<'a>> {
        let is_output = self.stage[global].variable.mode == Mode::Out;
        let path = |varying: &'a PackedVarying| if is_output { &varying.path } else { &varying.input_path };
        let own = self.patch_variables[usize::from(is_output)].iter().filter(|&&(varying, _)| {
            let fits =
                path(varying).iter().zip(steps).all(|(&index, &(_, known))| known.is_none_or(|known| known == index));
            fits && if is_output { varying.output == global } else { varying.input == Some(global) }
        });
        let mut candidates = Vec::new();
        for (varying, variable) in own.cloned().collect::<Vec<_>>() {
            let (variable, mut outer) =
                (vertex.into_iter().fold(variable, |variable, vertex| variable.descend(vertex, None)), None);
            path(varying).iter().zip(steps).for_each(|(&index, &step)| _ = self.may_be(step, index, &mut outer));
            for component in 0..varying.count {
                let (lane, mut condition) = (varying.first + component, outer);
                let lane = match steps.get(path(varying).len()) {
                    Some(&step) => self.may_be(step, lane.into(), &mut condition).then_some(0),
                    None => (lane < rows).then_some(lane),
                };
                candidates.extend(lane.map(|lane| Candidate {
                    varying,
                    variable: variable.clone(),
                    component,
                    lane,
                    condition,
                }));
            }
        }
        candidates
    }

    /// The lvalues of a candidate's words: one, or two for a 64-bit component.
    fn cells(&mut self, Candidate { varying, variable, component, .. }: &Candidate) -> Vec<Lvalue> {
        let width = varying.scalar.words();
        let cell = |word| {
            if varying.words() == 1 {
                variable.clone()
            } else {
                self.part(variable.clone(), width * u32::from(*component) + word)
            }
        };
        (0..width).map(cell).collect()
    }

    pub(super) fn load_varyings(&mut self, global: GlobalId, steps: &[Step], ty: Numeric) -> Id {
        let (vertex, steps) = steps.split_at(self.stage[global].variable.is_per_vertex(self.stage.stage).into());
        let candidates = self.candidates(global, vertex.first().map(|step| step.0), steps, ty.rows);
        if let Some(whole) = whole_varying(&candidates, ty) {
            let value = self.load(&whole.variable);
            return self.unpack_varying(whole.varying, value);
        }
        let mut lanes = [self.splat_constant(ty.component(), 0); 4];
        for candidate in &candidates {
            let words: Vec<Id> = self.cells(candidate).iter().map(|cell| self.load(cell)).collect();
            let value = if is_in_words(ty) { self.join_words(&words, ty.component()) } else { words[0] };
            let lane = usize::from(candidate.lane);
            lanes[lane] =
                candidate.condition.map_or(value, |holds| self.pick(holds, value, lanes[lane], ty.component()));
        }
        self.assemble(ty, |_, _, lane| lanes[usize::from(lane)])
    }

    pub(super) fn store_varyings(&mut self, global: GlobalId, steps: &[Step], value: Id, ty: Numeric) {
        // A control shader may index its per-vertex outputs only with `gl_InvocationID`, and drivers expect a direct
        // load of that built-in there.
        let is_per_vertex = self.stage[global].variable.is_per_vertex(self.stage.stage);
        let own = is_per_vertex.then(|| self.device_input(BuiltIn::InvocationId, &Type::INT));
        let candidates = self.candidates(global, own, &steps[is_per_vertex.into()..], ty.rows);
        for group in candidates.chunk_by(|a, b| std::ptr::eq(a.varying, b.varying) && a.condition == b.condition) {
            let merge = group[0].condition.map(|holds| {
                let merge = self.module.id();
                self.begin_selection(holds, merge, merge);
                merge
            });
            if group.len() == group[0].varying.count.into() {
                let part = self.slice(value, ty, group[0].lane, group[0].varying.count);
                let packed = self.pack_varying(group[0].varying, part);
                self.store(&group[0].variable, packed);
            } else {
                group.iter().for_each(|candidate| self.store_component(candidate, value, ty));
            }
            merge.into_iter().for_each(|merge| self.fall_into(merge));
        }
    }

    fn store_component(&mut self, candidate: &Candidate, value: Id, ty: Numeric) {
        let component = self.slice(value, ty, candidate.lane, 1);
        let words = if is_in_words(ty) { self.split_words(component, ty.component()) } else { [component][..].into() };
        for (cell, word) in self.cells(candidate).iter().zip(words) {
            self.store(cell, word);
        }
    }
}

fn is_in_words(ty: Numeric) -> bool {
    ty.scalar.is_wide() || ty.scalar == Scalar::Bool
}

/// Detects the usual case, in which an access is exactly one varying.
fn whole_varying<'c, 'a>(candidates: &'c [Candidate<'a>], ty: Numeric) -> Option<&'c Candidate<'a>> {
    let first = candidates.first()?;
    let is_part = |it: &Candidate| std::ptr::eq(it.varying, first.varying) && it.condition.is_none();
    (first.varying.value() == ty && candidates.len() == ty.rows.into() && candidates.iter().all(is_part))
        .then_some(first)
}
