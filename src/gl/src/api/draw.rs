//! The entry points of the direct drawing commands (OpenGL 4.6, sections 10.4 and 13.3.3).
//!
//! Each checks its arguments and makes a [`DrawCall`] of them. [`crate::draw`] does the rest.

use tuff_wire::{IndexType, Instances};

use super::{
    context::draw_inputs,
    legacy::{divert_draw, diverts},
};
use crate::{
    Context, Result,
    draw::{DirectCalls, DrawCall, MultiIndexed, Vertices},
    edge::{In, OffsetOrPointer},
    error::{index_below, require},
    state::Mode,
};

/// Makes any draw.
#[inline(never)]
pub(super) fn draw(context: &mut Context, call: DrawCall) -> Result {
    if diverts(context) {
        draw_through_legacy(context, call)
    } else {
        context.draws.draw(call, &mut draw_inputs!(context))
    }
}

/// Makes a direct draw, by the inlined path if it is steady. Each path builds its own `call`, so that the inlined one need
/// not store it.
#[inline(always)]
fn draw_direct<'a>(context: &mut Context, call: impl Fn() -> DrawCall<'a>) -> Result {
    if !diverts(context) && context.draws.draw_steady(call(), &mut draw_inputs!(context))? {
        return Ok(());
    }
    draw(context, call())
}

/// A display list that is being compiled, and the selection and feedback modes, take the draw's vertices instead.
#[cold]
fn draw_through_legacy(context: &mut Context, call: DrawCall) -> Result {
    let result = DirectCalls::of(call, &context.bindings, &mut context.recorder)?.try_for_each(|call| {
        let runs = call.vertex_runs(&context.pipeline, context.bindings.vertices.current(), &mut context.recorder)?;
        divert_draw(context, call, &runs)
    });
    context.recorder.end_call();
    result
}

#[inline(always)]
fn check_not_negative(numbers: &[i32]) -> Result {
    require(
        numbers.iter().fold(0, |signs, number| signs | number) >= 0,
        error!(InvalidValue, "a count or a first vertex is negative"),
    )
}

fn multi_draw_elements(context: &mut Context, mode: Mode, runs: &MultiIndexed) -> Result {
    check_not_negative(runs.counts)?;
    draw(context, DrawCall::new(mode, Vertices::MultiIndexed(runs), Instances::ONE))
}

impl Context {
    #[inline(always)]
    pub fn draw_arrays(&mut self, mode: Mode, first: u32, count: u32) -> Result {
        self.draw_arrays_instanced(mode, first, count, 1)
    }

    #[inline(always)]
    pub fn draw_arrays_instanced(&mut self, mode: Mode, first: u32, count: u32, instances: u32) -> Result {
        draw_direct(self, || {
            DrawCall::new(mode, Vertices::Arrays { first, count }, Instances { first: 0, count: instances })
        })
    }

    pub fn draw_arrays_instanced_base_instance(
        &mut self,
        mode: Mode,
        first: u32,
        count: u32,
        instances: u32,
        base_instance: u32,
    ) -> Result {
        draw(
            self,
            DrawCall::new(
                mode,
                Vertices::Arrays { first, count },
                Instances { first: base_instance, count: instances },
            ),
        )
    }

    pub fn draw_elements(&mut self, mode: Mode, count: u32, index_type: IndexType, indices: OffsetOrPointer) -> Result {
        self.draw_elements_instanced_base_vertex(mode, count, index_type, indices, 1, 0)
    }

    pub fn draw_elements_instanced(
        &mut self,
        mode: Mode,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        instances: u32,
    ) -> Result {
        self.draw_elements_instanced_base_vertex(mode, count, index_type, indices, instances, 0)
    }

    pub fn draw_elements_base_vertex(
        &mut self,
        mode: Mode,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        base_vertex: i32,
    ) -> Result {
        self.draw_elements_instanced_base_vertex(mode, count, index_type, indices, 1, base_vertex)
    }

    #[inline]
    pub fn draw_elements_instanced_base_vertex(
        &mut self,
        mode: Mode,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        instances: u32,
        base_vertex: i32,
    ) -> Result {
        let vertices = || Vertices::Indexed { index_type, count, indices, base_vertex };
        draw_direct(self, || DrawCall::new(mode, vertices(), Instances { first: 0, count: instances }))
    }

    pub fn draw_elements_instanced_base_instance(
        &mut self,
        mode: Mode,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        instances: u32,
        base_instance: u32,
    ) -> Result {
        self.draw_elements_instanced_base_vertex_base_instance(
            mode,
            count,
            index_type,
            indices,
            instances,
            0,
            base_instance,
        )
    }

    pub fn draw_elements_instanced_base_vertex_base_instance(
        &mut self,
        mode: Mode,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        instances: u32,
        base_vertex: i32,
        base_instance: u32,
    ) -> Result {
        let vertices = || Vertices::Indexed { index_type, count, indices, base_vertex };
        draw_direct(self, || DrawCall::new(mode, vertices(), Instances { first: base_instance, count: instances }))
    }

    pub fn draw_range_elements(
        &mut self,
        mode: Mode,
        least: u32,
        most: u32,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
    ) -> Result {
        self.draw_range_elements_base_vertex(mode, least, most, count, index_type, indices, 0)
    }

    /// The range is checked but not used, because programs get it wrong too often.
    pub fn draw_range_elements_base_vertex(
        &mut self,
        mode: Mode,
        least: u32,
        most: u32,
        count: u32,
        index_type: IndexType,
        indices: OffsetOrPointer,
        base_vertex: i32,
    ) -> Result {
        require(least <= most, error!(InvalidValue, "the range ends at {}, before its start", most))?;
        self.draw_elements_base_vertex(mode, count, index_type, indices, base_vertex)
    }

    pub fn multi_draw_arrays(&mut self, mode: Mode, firsts: In<i32>, counts: In<i32>, draws: u32) -> Result {
        let (firsts, counts) = (&*firsts.slice(draws as usize)?, &*counts.slice(draws as usize)?);
        check_not_negative(firsts).and(check_not_negative(counts))?;
        draw(self, DrawCall::new(mode, Vertices::MultiArrays { firsts, counts }, Instances::ONE))
    }

    pub fn multi_draw_elements(
        &mut self,
        mode: Mode,
        counts: In<i32>,
        index_type: IndexType,
        indices: In<OffsetOrPointer>,
        draws: u32,
    ) -> Result {
        let (counts, indices) = (&*counts.slice(draws as usize)?, &*indices.slice(draws as usize)?);
        multi_draw_elements(self, mode, &MultiIndexed { index_type, counts, indices, base_vertices: &[] })
    }

    pub fn multi_draw_elements_base_vertex(
        &mut self,
        mode: Mode,
        counts: In<i32>,
        index_type: IndexType,
        indices: In<OffsetOrPointer>,
        draws: u32,
        base_vertices: In<i32>,
    ) -> Result {
        let draws = draws as usize;
        let (counts, indices, base_vertices) =
            (&*counts.slice(draws)?, &*indices.slice(draws)?, &*base_vertices.slice(draws)?);
        multi_draw_elements(self, mode, &MultiIndexed { index_type, counts, indices, base_vertices })
    }

    pub fn draw_transform_feedback(&mut self, mode: Mode, feedback: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, 0, 1)
    }

    pub fn draw_transform_feedback_instanced(&mut self, mode: Mode, feedback: u32, instances: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, 0, instances)
    }

    pub fn draw_transform_feedback_stream(&mut self, mode: Mode, feedback: u32, stream: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, stream, 1)
    }

    pub fn draw_transform_feedback_stream_instanced(
        &mut self,
        mode: Mode,
        feedback: u32,
        stream: u32,
        instances: u32,
    ) -> Result {
        require(
            mode.exists_in(self.options.api, self.recorder.capabilities().features),
            error!(InvalidEnum, "this context has no such primitive"),
        )?;
        let stream = index_below(stream, self.recorder.device().limits.vertex_streams as usize)?;
        let instances = Instances { first: 0, count: instances };
        draw(self, DrawCall::new(mode, Vertices::Feedback { object: feedback, stream }, instances))
    }
}
