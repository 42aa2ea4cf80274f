//! Working out a query's result on the GPU, so that storing it in a buffer waits for nothing.
//!
//! Server thread only. It starts from the parts that the host has read, and a dispatch adds each of the others.
//! Only a pass that is still to write one of those has to end.

use ash::vk;
use tuff_wire::{BufferOffset, QUERY_SUM_BYTES, QueryResult, record::SumQuery};

use crate::error::Result;
use crate::hazard::Access;
use crate::internal::Shader;
use crate::pass::Break;
use crate::queue::{QuerySlot, Term, fixed_period};
use crate::server::Server;

/// The byte of the room at which a slot's values go, after the result and the sum.
const VALUES: u32 = 16;

/// What one dispatch does to the sum.
#[derive(Clone, Copy)]
enum Step {
    Start(u64),
    AddWord,
    Add(Term),
}

impl Step {
    /// As `shaders/query.comp` reads it.
    fn words(self, period: f32) -> [u32; 4] {
        let (number, operand) = match self {
            Self::Start(known) => (0, known),
            Self::AddWord => (1, 0),
            Self::Add(term) => (2 + term as u64, fixed_period(period)),
        };
        bytemuck::cast([number, operand])
    }
}

impl Server {
    pub fn sum_query(&mut self, record: &SumQuery, result: &QueryResult, words: &[BufferOffset]) -> Result<()> {
        let (known, parts) = self.encoder.queue.unread.snapshot(result);
        parts.iter().try_for_each(|part| self.close_passes(self.stamped(part.pass), Break::Read))?;
        self.take_step(record, Step::Start(known), record.sum)?;
        words.iter().try_for_each(|&word| self.take_step(record, Step::AddWord, word))?;
        parts.iter().try_for_each(|part| {
            let (index, term) = part.measure.term();
            self.copy_values(part.slot, record.sum);
            let value = BufferOffset { offset: record.sum.offset + VALUES + 8 * index as u32, ..record.sum };
            self.take_step(record, Step::Add(term), value)
        })
    }

    fn take_step(&mut self, record: &SumQuery, step: Step, source: BufferOffset) -> Result<()> {
        let parameters = [step.words(self.device.limits().timestamp_period), bytemuck::cast(record.bounds)];
        self.convert(Shader::SumQuery, &[source, record.sum], 1, QUERY_SUM_BYTES, parameters)
    }

    fn copy_values(&mut self, slot: QuerySlot, room: BufferOffset) {
        let Some(&buffer) = self.buffers.map.get(room.buffer) else { return };
        self.encoder.use_buffers(Access::TRANSFER_WRITE);
        let (commands, flags) = (self.encoder.commands(), vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        let (offset, stride) = (buffer.address(room.offset + VALUES).into(), (QUERY_SUM_BYTES - VALUES).into());
        // SAFETY: the use was declared, the room holds any slot's values, and an earlier command writes the slot.
        unsafe {
            self.device.cmd_copy_query_pool_results(
                commands,
                slot.pool,
                slot.index,
                1,
                buffer.block.raw,
                offset,
                stride,
                flags,
            )
        };
    }
}
