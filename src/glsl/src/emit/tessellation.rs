//! The inputs of both tessellation stages, and a control shader's outputs.
//!
//! These have no private copies: a patch is large, and the invocations of a control shader share its outputs. An access
//! goes to the pieces that it may name, and where an index is not constant each of those is taken on a condition.

use super::place::{Place, Root, Step};
use super::writer::{ENTRY, Id};
use super::{Emitter, Job};
use crate::builtin::Builtin;
use crate::ir::Mode;
use crate::link::image::Implicit;
use crate::link::piece::{Piece, is_in_pieces};
use crate::link::stage::GlobalId;
use crate::types::Type;
use crate::{Numeric, Scalar, Stage, Stages};
use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op, StorageClass};

/// One component of a piece that an access may name.
struct Candidate<'a> {
    piece: &'a Piece,
    /// The piece's variable, at the access's vertex.
    port: Place,
    /// Which of the piece's components, and which of the access's.
    component: u8,
    lane: u8,
    condition: Option<Id>,
}

impl Job<'_> {
    /// The control shader for a program that has none. `index` is that of the evaluation stage.
    pub fn pass_patches(&self, index: usize) -> Vec<u32> {
        let mut emitter =
            Emitter { readers: Stages::NONE.with(Stage::TessControl), ..self.emitter(self.program, index) };
        let vertices = u32::from(self.variant.patch_vertices).max(1);
        emitter.begin_function(ENTRY, &Type::Void, &[]);
        let own = emitter.device_input(BuiltIn::InvocationId, &Type::INT);
        for piece in emitter.incoming() {
            let source = emitter.port(StorageClass::Input, piece, self.program.limits.patch_vertices);
            let (value, target) =
                (emitter.load(&source.descend(own, None)), emitter.port(StorageClass::Output, piece, vertices));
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
        emitter.end_function(&Type::Void);
        emitter.module.require(Capability::Tessellation);
        emitter.module.mode(ExecutionMode::OutputVertices, &[vertices]);
        emitter.module.finish(ExecutionModel::TessellationControl)
    }
}

impl<'a> Emitter<'a> {
    fn port(&mut self, class: StorageClass, piece: &Piece, vertices: u32) -> Place {
        let carrier = Type::from(piece.carrier());
        self.piece_variable(class, piece, &if piece.patch { carrier } else { Type::array(carrier, Some(vertices)) })
    }

    pub(super) fn declare_ports(&mut self) {
        for piece in self.incoming() {
            let port = self.port(StorageClass::Input, piece, self.program.limits.patch_vertices);
            self.ports[0].push((piece, port));
        }
        let Some(vertices) = self.stage.layout.vertices else { return };
        for piece in &self.program.outputs[self.index] {
            let port = self.port(StorageClass::Output, piece, vertices);
            self.ports[1].push((piece, port));
        }
    }

    /// The place of a variable that belongs to the whole patch.
    pub(super) fn shared_by_patch(&mut self, id: GlobalId) -> Option<Place> {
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
            _ => is_in_pieces(variable).then(|| Place::new(0, class, variable.ty.clone()).through(Root::Pieces(id))),
        }
    }

    /// Narrows `condition` to where a step is `index`. False if it never is.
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
        let path = |piece: &'a Piece| if is_output { &piece.path } else { &piece.input_path };
        let own = self.ports[usize::from(is_output)].iter().filter(|&&(piece, _)| {
            let fits =
                path(piece).iter().zip(steps).all(|(&index, &(_, known))| known.is_none_or(|known| known == index));
            fits && if is_output { piece.output == global } else { piece.input == Some(global) }
        });
        let mut candidates = Vec::new();
        for (piece, port) in own.cloned().collect::<Vec<_>>() {
            let (port, mut outer) = (vertex.into_iter().fold(port, |port, vertex| port.descend(vertex, None)), None);
            path(piece).iter().zip(steps).for_each(|(&index, &step)| _ = self.may_be(step, index, &mut outer));
            for component in 0..piece.count {
                let (lane, mut condition) = (piece.first + component, outer);
                let lane = match steps.get(path(piece).len()) {
                    Some(&step) => self.may_be(step, lane.into(), &mut condition).then_some(0),
                    None => (lane < rows).then_some(lane),
                };
                candidates.extend(lane.map(|lane| Candidate { piece, port: port.clone(), component, lane, condition }));
            }
        }
        candidates
    }

    /// The places of a candidate's one or two words.
    fn cells(&mut self, Candidate { piece, port, component, .. }: &Candidate) -> Vec<Place> {
        let width = piece.scalar.words();
        let cell = |word| {
            if piece.words() == 1 {
                port.clone()
            } else {
                self.part(port.clone(), width * u32::from(*component) + word)
            }
        };
        (0..width).map(cell).collect()
    }

    pub(super) fn load_pieces(&mut self, global: GlobalId, steps: &[Step], ty: Numeric) -> Id {
        let (vertex, steps) = steps.split_at(self.stage[global].variable.is_per_vertex(self.stage.stage).into());
        let candidates = self.candidates(global, vertex.first().map(|step| step.0), steps, ty.rows);
        if let Some(whole) = whole_piece(&candidates, ty) {
            let value = self.load(&whole.port);
            return self.unpack_piece(whole.piece, value);
        }
        let mut lanes = [self.uniform_constant(ty.component(), 0); 4];
        for candidate in &candidates {
            let words: Vec<Id> = self.cells(candidate).iter().map(|cell| self.load(cell)).collect();
            let value = if is_in_words(ty) { self.join_words(&words, ty.component()) } else { words[0] };
            let lane = usize::from(candidate.lane);
            lanes[lane] =
                candidate.condition.map_or(value, |holds| self.pick(holds, value, lanes[lane], ty.component()));
        }
        self.assemble(ty, |_, _, lane| lanes[usize::from(lane)])
    }

    pub(super) fn store_pieces(&mut self, global: GlobalId, steps: &[Step], value: Id, ty: Numeric) {
        // Drivers want to see the built-in itself as the index, and the checker lets it be nothing else.
        let is_per_vertex = self.stage[global].variable.is_per_vertex(self.stage.stage);
        let own = is_per_vertex.then(|| self.device_input(BuiltIn::InvocationId, &Type::INT));
        let candidates = self.candidates(global, own, &steps[is_per_vertex.into()..], ty.rows);
        for group in candidates.chunk_by(|a, b| std::ptr::eq(a.piece, b.piece) && a.condition == b.condition) {
            let merge = group[0].condition.map(|holds| {
                let merge = self.module.id();
                self.begin_selection(holds, merge, merge);
                merge
            });
            if group.len() == group[0].piece.count.into() {
                let part = self.slice(value, ty, group[0].lane, group[0].piece.count);
                let packed = self.pack_piece(group[0].piece, part);
                self.store(&group[0].port, packed);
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

/// The usual case: an access that is exactly one piece.
fn whole_piece<'c, 'a>(candidates: &'c [Candidate<'a>], ty: Numeric) -> Option<&'c Candidate<'a>> {
    let first = candidates.first()?;
    let is_part = |it: &Candidate| std::ptr::eq(it.piece, first.piece) && it.condition.is_none();
    (first.piece.value() == ty && candidates.len() == ty.rows.into() && candidates.iter().all(is_part)).then_some(first)
}
