//! The steady draw: a direct draw like the last one, but for its buffers, its uniforms and its counts.
//!
//! Most draws are steady, so this is inlined into the entry points. It skips validating and planning, and binds with the
//! same functions as any other draw. Whatever it does not expect makes it give up before it has written the drawing
//! record, and the caller then makes the draw in the general way.

use tuff_wire::{IndexRewrite, IndexType, IndexedRun, record};

use super::{
    DrawCall, DrawInputs, DrawPath, FixedFunction, Vertices,
    bind::{Sequence, VertexRange},
    plan::CallKindKey,
};
use crate::{
    Result,
    emulate::{Emulations, passes::Route},
    state::{Dirty, Enables},
};

/// What may change between steady draws.
const FREQUENT: Dirty = Dirty::VERTICES
    .union(Dirty::CURRENT_VALUES)
    .union(Dirty::PUSH_CONSTANTS)
    .union(Dirty::LOOSE_BLOCK)
    .union(Dirty::UNIFORM_BUFFERS);

/// What the last draw has found to hold for those like it.
#[derive(Clone, Copy)]
pub struct Steady {
    /// The kind of call that can be steady. It is [`CallKindKey::NONE`] unless the last draw was a plain, direct one.
    kind: CallKindKey,
    /// The dirty flags that a steady draw cannot deal with.
    unsteady: Dirty,
    reasons: Emulations,
    /// The bound indices, if the mode is one of quads.
    sequence: Option<Sequence>,
}

impl Steady {
    pub const NEVER: Self =
        Self { kind: CallKindKey::NONE, unsteady: Dirty::all(), reasons: Emulations::empty(), sequence: None };
}

impl DrawPath {
    /// Called after a direct draw in one command, from indices that were not converted: lets the next be steady if nothing
    /// has to be done again for each draw.
    #[inline]
    pub(super) fn note_steady(&mut self, gl: &mut DrawInputs<impl FixedFunction>) {
        let is_plain = self.plan.route == Route::Single(None)
            && (self.validity.per_draw | self.resources.per_draw()).is_empty()
            && !self.plan.variant.feedback;
        let sequence = self.resources.indices.sequence(self.plan.rewrite);
        if is_plain && (self.plan.rewrite == IndexRewrite::Keep || sequence.is_some()) {
            debug_assert_eq!(
                *gl.dirty,
                Dirty::empty(),
                "a flag that no draw clears would keep every draw from being steady"
            );
            let moves = Dirty::MODEL_VIEW.unless(!self.resources.has_usual_matrices());
            let reasons = self.plan.reasons | self.resources.reasons();
            self.steady = Steady { kind: self.kind, unsteady: !(FREQUENT | moves), reasons, sequence };
        }
    }

    /// Makes a direct draw and ends the call, if the draw is steady. Returns whether it was.
    #[inline(always)]
    pub fn draw_steady(&mut self, call: DrawCall, gl: &mut DrawInputs<impl FixedFunction>) -> Result<bool> {
        self.draw_steady_from(call, &VertexRange::of_buffers(call.instances), gl)
    }

    #[inline(always)]
    pub(super) fn draw_steady_from(
        &mut self,
        call: DrawCall,
        range: &VertexRange,
        gl: &mut DrawInputs<impl FixedFunction>,
    ) -> Result<bool> {
        let base_vertex = match call.vertices {
            Vertices::Indexed { index_type: IndexType::U16 | IndexType::U32, base_vertex, .. }
                if self.steady.sequence.is_none()
                    && !gl
                        .state
                        .enabled
                        .intersects(Enables::PRIMITIVE_RESTART | Enables::PRIMITIVE_RESTART_FIXED_INDEX) =>
            {
                base_vertex
            }
            Vertices::Arrays { .. } => 0,
            _ => return Ok(false),
        };
        if self.steady.kind != call.kind(false).key() {
            return Ok(false);
        }
        self.resources.set_parameters(call.parameters(base_vertex), self.validity.reads_parameters, gl.dirty);
        let is_steady = !gl.dirty.intersects(self.steady.unsteady)
            && self.resources.is_current(gl.recorder)
            && !gl.bindings.queries.condition.fails()
            && call.instances.count > 0;
        if !is_steady || !self.resources.update_steady(range, gl)? {
            return Ok(false);
        }
        let (indices, instances) = (&mut self.resources.indices, call.instances);
        let run = match (call.vertices, self.steady.sequence) {
            (Vertices::Indexed { index_type, count, indices: offset, .. }, _) => {
                let buffer = gl.bindings.vertices.current().elements.as_ref();
                let Some(buffer) = buffer else { return Ok(false) };
                let run = indices.bind_native(gl.recorder, buffer, index_type, count, offset.offset());
                run.map(|run| IndexedRun { base_vertex, ..run })
            }
            (Vertices::Arrays { first, count }, Some(sequence)) => sequence.run(first, count),
            (Vertices::Arrays { first, count: count @ 1.. }, None) => {
                gl.recorder.stream.write(record::Draw { first, count, instances });
                return Ok(self.end_steady(gl));
            }
            _ => None,
        };
        let Some(run) = run.filter(|run| run.count > 0) else { return Ok(false) };
        gl.recorder.stream.write(record::DrawIndexed { run, instances });
        Ok(self.end_steady(gl))
    }

    /// Always returns true, for a draw that has been made.
    #[inline(always)]
    fn end_steady(&self, gl: &mut DrawInputs<impl FixedFunction>) -> bool {
        super::emulated::report(gl.recorder, gl.bindings, self.plan.mode, self.steady.reasons);
        gl.recorder.stream.end_call();
        true
    }
}
