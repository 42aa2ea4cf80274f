//! Drawing as many vertices as a transform feedback object captured.
//!
//! The GPU reads the count itself. Only a draw that Tuff must size on the CPU waits for it.

use tuff_wire::{
    BufferOffset, Features, IndexRewrite, Instances, Placement,
    record::{CopyBuffer, DrawCaptured},
};

use super::Mode;
use crate::{
    Context, Error, Result,
    error::{index_below, require},
    feedback::{Captured, Count},
};

impl Context {
    fn captured(&self, feedback: u32) -> Result<&Captured> {
        self.feedbacks.objects.get(feedback).ok_or(Error::InvalidValue)?.ended.as_ref().ok_or(Error::InvalidOperation)
    }

    fn position(&self, feedback: u32, offset: u32) -> Result<BufferOffset> {
        Ok(self.captured(feedback)?.positions.at(&self.recorder.stream, offset))
    }

    /// Returns whether the draw is done with.
    fn draw_by_position(
        &mut self,
        mode: Mode,
        feedback: u32,
        [offset, stride]: [u32; 2],
        instances: u32,
    ) -> Result<bool> {
        let is_plain = mode.rewrite(self.order()) == IndexRewrite::Keep
            && !self.diverts(mode)
            && !self.vertices.current().reads_caller_memory();
        if !(is_plain && self.recorder.capabilities().has(Features::DRAW_CAPTURED)) {
            return Ok(false);
        }
        (self.draws.vertices.instances, self.draws.parameters.base_vertex) =
            (Instances { first: 0, count: instances }, 0);
        let position = self.prepare_draw(mode, false, |context| context.position(feedback, offset))?;
        match position.filter(|_| instances > 0) {
            Some(_) if !self.draws.detours.is_empty() => return Ok(false),
            Some(position) => self.recorder.stream.write(DrawCaptured { position, stride, instances }),
            None => {}
        }
        self.recorder.end_call();
        Ok(true)
    }

    /// Waits for the GPU.
    fn read_position(&mut self, feedback: u32, offset: u32) -> Result<u32> {
        let mut copy = self.recorder.scratch(4, Placement::HostRead)?;
        let (source, destination) = (self.position(feedback, offset)?, copy.at(&self.recorder.stream, 0));
        self.recorder.stream.write(CopyBuffer { source, destination, size: 4 });
        Ok(bytemuck::pod_read_unaligned(&copy.read_back(&mut self.recorder)[..4]))
    }

    pub fn draw_transform_feedback_stream_instanced(
        &mut self,
        mode: Mode,
        feedback: u32,
        stream: u32,
        instances: u32,
    ) -> Result {
        require(mode.exists_in(self.api(), self.recorder.capabilities().features), Error::InvalidEnum)?;
        let stream = index_below(stream, self.recorder.device().limits.vertex_streams as usize)?;
        let count = self.captured(feedback)?.counts[stream];
        let count = match count {
            Count::Known(count) => count,
            Count::Bytes { offset, stride }
                if self.draw_by_position(mode, feedback, [offset, stride], instances)? =>
            {
                return Ok(());
            }
            Count::Bytes { offset, stride } => self.read_position(feedback, offset)? / stride,
            Count::Primitives { shape, known } => {
                (known + self.read_position(feedback, 4 * stream as u32)?) * shape.vertices()
            }
        };
        if let Some(ended) = self.feedbacks.objects.get_mut(feedback).and_then(|it| it.ended.as_mut()) {
            ended.counts[stream] = Count::Known(count);
        }
        self.draw_arrays_instanced(mode, 0, count, instances)
    }

    pub fn draw_transform_feedback_stream(&mut self, mode: Mode, feedback: u32, stream: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, stream, 1)
    }

    pub fn draw_transform_feedback_instanced(&mut self, mode: Mode, feedback: u32, instances: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, 0, instances)
    }

    pub fn draw_transform_feedback(&mut self, mode: Mode, feedback: u32) -> Result {
        self.draw_transform_feedback_stream_instanced(mode, feedback, 0, 1)
    }
}
