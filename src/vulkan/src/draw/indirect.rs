//! Draws and dispatches whose arguments are in a buffer.
//!
//! Server thread only. Other draws reach a slice of a block by adding to their arguments. These cannot, so they bind
//! the slice itself. That serves later draws too, until the binding changes.

use ash::vk;
use tuff_wire::{BufferOffset, IndirectDraws, Storage, record};

use super::output_limit::ASSUMED_VERTICES;
use super::state::StridedBinding;
use super::{Drawer, Interruption};
use crate::device::{Feature, Result, Skip};
use crate::passes::{Address, Dirty, Indirect, RareCommand};
use crate::resources::Access;

impl Drawer<'_> {
    pub fn draw_indirect(&mut self, &record::DrawIndirect { draws, limit }: &record::DrawIndirect) {
        let needed = if draws.is_indexed { Dirty::all() } else { Dirty::all() - Dirty::INDICES };
        if !self.prepare(needed) {
            return;
        }
        match self.scheduler.passes.open.bound.output_bytes {
            0 => self.record_indirect(draws, limit),
            _ => self.draw_indirect_within_limit(draws, limit, needed),
        }
    }

    /// Adds indirect draws to the open pass. They have been prepared.
    pub(super) fn record_indirect(&mut self, draws: IndirectDraws, limit: Option<BufferOffset>) {
        let IndirectDraws { start, count, stride, is_indexed } = draws;
        let mut record = || {
            self.unshift_vertices()?;
            if is_indexed {
                self.unshift_indices()?;
            }
            let arguments = self.arguments(start, draws.span())?;
            let limit = limit.map(|limit| self.arguments(limit, 4)).transpose()?;
            self.scheduler.passes.open.list.push_rare(RareCommand::DrawIndirect(Indirect {
                arguments,
                count,
                stride,
                is_indexed,
                limit,
            }));
            Ok(())
        };
        record().unwrap_or_else(|interruption| self.skip_draw(interruption));
    }

    pub fn draw_feedback(
        &mut self,
        &record::DrawTransformFeedback { position, stride, instances }: &record::DrawTransformFeedback,
    ) {
        let needed = Dirty::all() - Dirty::INDICES;
        if !(self.prepare(needed) && self.charge_vertices(ASSUMED_VERTICES * u64::from(instances), needed)) {
            return;
        }
        match self.unshift_vertices().and_then(|()| self.arguments(position, 4)) {
            Ok((counter, offset)) => {
                self.scheduler.passes.open.buffer_access |= Access::FEEDBACK_COUNTER;
                self.scheduler.passes.open.list.push_rare(RareCommand::DrawTransformFeedback {
                    counter,
                    offset,
                    stride,
                    instances,
                });
            }
            Err(interruption) => self.skip_draw(interruption),
        }
    }

    pub fn dispatch_indirect(&mut self, groups: BufferOffset) -> Result<()> {
        self.dispatch(|drawer| {
            drawer.arguments(groups, 12).map(|(block, offset)| RareCommand::DispatchIndirect(block, offset))
        })
    }

    /// Marks `bytes` of a buffer as indirect arguments of the open pass, and returns their address. It fails if another
    /// context has shrunk the buffer.
    pub(super) fn arguments(&mut self, start: BufferOffset, bytes: u64) -> Result<Address, Interruption> {
        let buffer = self.scheduler.resources.buffers.map.get_mut(start.buffer).ok_or(Skip::DestroyedBuffer)?;
        if u64::from(start.offset) + bytes > buffer.storage.size.into() {
            return Err(Skip::OutOfRange.into());
        }
        buffer.used_in = self.scheduler.passes.open.id;
        self.scheduler.passes.open.buffer_access |= Access::INDIRECT;
        Ok((buffer.block.raw, buffer.address(start.offset)))
    }

    /// Binds the vertex buffer at its own offset, since an indirect draw's base vertex cannot be adjusted to reach it.
    /// The draw has been prepared.
    pub(super) fn unshift_vertices(&mut self) -> Result<(), Interruption> {
        let (state, pass) = (&mut *self.state, &mut self.scheduler.passes.open);
        if let Some(StridedBinding { binding, .. }) = state.shifted.filter(|_| pass.bound.vertex_shift != 0) {
            let start = state.vertex_buffers[usize::from(binding)].ok_or(Skip::UnboundVertexBuffer)?;
            let buffer = self.scheduler.resources.buffers.map.get(start.buffer).ok_or(Skip::DestroyedBuffer)?;
            pass.bound.use_vertices(binding, buffer.block.raw, buffer.address(start.offset), &mut pass.list);
            pass.bound.vertex_shift = 0;
        }
        Ok(())
    }

    fn unshift_indices(&mut self) -> Result<(), Interruption> {
        let (bound, Some((handle, _))) = (&mut self.scheduler.passes.open.bound, self.state.indices) else {
            return Ok(());
        };
        if bound.index_shift == 0 {
            return Ok(());
        }
        let Storage { block, offset, .. } =
            self.scheduler.resources.buffers.map.get(handle).ok_or(Skip::DestroyedBuffer)?.storage;
        let mut start = (bound.indices.0, offset);
        if self.scheduler.device.has(Feature::AliasIndirectIndices) {
            let alias = self.scheduler.resources.heap.alias(block, offset, vk::BufferUsageFlags::INDEX_BUFFER)?;
            start = (*alias, 0);
            self.scheduler.encoder.garbage().object(alias);
        }
        (bound.indices.0, bound.index_shift) = (vk::Buffer::null(), 0);
        self.scheduler.passes.open.list.push_rare(RareCommand::Indices(start.0, start.1, bound.indices.1));
        Ok(())
    }
}
