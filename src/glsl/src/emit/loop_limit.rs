//! Counts an invocation's loop iterations, and leaves every loop once there have been too many.
//!
//! Loops that reach a `barrier` have a count of their own. All of a work group's invocations run those equally often,
//! so they leave them together, and none is left waiting for the others.

use super::Emitter;
use super::lvalue::Lvalue;
use super::types::BufferMember;
use super::writer::Id;
use crate::ir::Statement;
use crate::layout::Layout;
use crate::link::work_group::Barriers;
use crate::log::Position;
use crate::qualifiers::Memory;
use crate::types::Type;
use crate::{LoopPlace, Stage};
use spirv::{Decoration, Op, StorageClass};

pub struct LoopCounts {
    plain: Lvalue,
    with_barrier: Lvalue,
    barriers: Barriers,
    /// The variable of the buffer for reports, once it has been declared.
    report: Option<Id>,
}

impl Emitter<'_> {
    /// Starts an invocation's counts.
    pub(super) fn reset_loop_counts(&mut self) {
        if self.program.loop_limit.is_none() {
            return;
        }
        let counts = self.loop_counts.take().unwrap_or_else(|| LoopCounts {
            plain: self.private_word(),
            with_barrier: self.private_word(),
            barriers: Barriers::of(self.stage),
            report: None,
        });
        let zero = self.uint(0);
        self.store(&counts.plain, zero);
        self.store(&counts.with_barrier, zero);
        self.loop_counts = Some(counts);
    }

    /// Counts one iteration of the loop at `position`, and branches to its `merge` block if that is one too many.
    pub(super) fn count_iteration(&mut self, position: Position, body: &[Statement], merge: Id) {
        let Some((limit, counts)) = self.program.loop_limit.zip(self.loop_counts.as_ref()) else { return };
        if self.library.is_some() {
            return;
        }
        let has_barrier =
            self.stage.stage == Stage::Compute && counts.barriers.in_statements(self.stage, self.unit_index, body);
        // Turns that advance together share one count, to which each adds its own plain loops.
        let turns =
            self.program.emulated_group.as_ref().filter(|_| self.turns.is_some()).map_or(1, |it| it.folding.turns);
        let (count, limit) = match has_barrier {
            true => (counts.with_barrier.clone(), limit),
            false => (counts.plain.clone(), limit.saturating_mul(turns).min(i32::MAX as u32)),
        };
        let (before, one, limit) = (self.load(&count), self.uint(1), self.uint(limit));
        let after = self.op(Op::IAdd, &Type::UINT, &[before, one]);
        self.store(&count, after);
        let (is_over, inside) = (self.op(Op::UGreaterThan, &Type::BOOL, &[after, limit]), self.module.id());
        self.begin_selection(is_over, inside, inside);
        // The loops around this one end too, but this one is reported.
        let (is_first, reported) = (self.op(Op::IEqual, &Type::BOOL, &[before, limit]), self.module.id());
        self.begin_selection(is_first, reported, reported);
        self.report_loop(position);
        self.fall_into(reported);
        self.terminate(Op::Branch, &[merge]);
        self.open(inside);
    }

    fn report_loop(&mut self, position: Position) {
        let stage = self.stage.stage;
        // A wrapper shader runs the vertex stages in another stage, or as part of its own.
        let is_in_own_stage = stage >= Stage::Fragment
            || self.variant_inputs.wrapping.vertex.is_none_or(|role| !role.absorbs().contains(stage));
        let descriptor = self.program.reflection.loop_report.filter(|it| it.stages.contains(stage) && is_in_own_stage);
        let Some(descriptor) = descriptor else { return };
        let variable = self.loop_counts.as_ref().and_then(|counts| counts.report).unwrap_or_else(|| {
            let ty = &Type::array(Type::UINT, None);
            let member = BufferMember { ty, layout: Layout::STD430, offset: 0, memory: Memory::COHERENT };
            let block = self.buffer_struct_id(&[member], true);
            let variable = self.module_variable(StorageClass::StorageBuffer, block, None);
            self.module.decorate(variable, Decoration::DescriptorSet, &[descriptor.set]);
            self.module.decorate(variable, Decoration::Binding, &[descriptor.binding]);
            variable
        });
        self.loop_counts.iter_mut().for_each(|counts| counts.report = Some(variable));
        let (word, member, index) = (self.type_id(&Type::UINT), self.uint(0), self.uint(stage as u32));
        let pointer = self.pointer_id(StorageClass::StorageBuffer, word);
        let pointer = self.op_with_type_id(Op::AccessChain, pointer, &[variable, member, index]);
        let place = self.uint(LoopPlace { source: position.source.into(), line: position.line }.word());
        self.instruction(Op::Store, &[pointer, place]);
    }
}
