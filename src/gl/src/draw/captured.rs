//! Drawing as many vertices as a transform feedback object captured.

use tuff_wire::{BufferOffset, Placement, record::CopyBuffer};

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
        let count = match self.captured(feedback)?.counts[stream] {
            Count::Known(count) => count,
            Count::Bytes { offset, stride } => self.read_position(feedback, offset)? / stride,
            Count::Primitives(shape) => self.read_position(feedback, 0)? * shape.vertices(),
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
