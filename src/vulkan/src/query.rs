//! Queries, which may span any number of passes and submissions.
//!
//! Server thread only. A Vulkan query lives within one pass, so an open query takes a new slot in
//! each pass that its context draws in, and its result is the sum of the slots.

use std::sync::Arc;

use ash::vk;
use tuff_wire::{QueryKind, QueryResult};

use crate::device::Feature;
use crate::draw::Dirty;
use crate::error::Result;
use crate::pass::{Break, CommandList, Rare};
use crate::queue::{Measure, QuerySlot};
use crate::server::Server;

/// The kinds that count what draws do.
const COUNTED: [Measure; 3] = [Measure::Samples, Measure::Generated, Measure::Captured];

/// The place of a kind in [`COUNTED`].
fn turn(kind: QueryKind) -> Option<usize> {
    match kind {
        QueryKind::Samples | QueryKind::AnySamples => Some(0),
        QueryKind::PrimitivesGenerated => Some(1),
        QueryKind::PrimitivesCaptured => Some(2),
        QueryKind::TimeElapsed => None,
    }
}

/// A context's open queries.
#[derive(Default)]
pub struct OpenQueries {
    counted: [Option<(QueryKind, Arc<QueryResult>)>; COUNTED.len()],
    timer: Option<Arc<QueryResult>>,
}

/// The slots that are counting in the open pass.
#[derive(Default)]
pub struct OpenSlots([Option<QuerySlot>; COUNTED.len()]);

impl OpenSlots {
    pub fn end_all(&mut self, list: &mut CommandList) {
        self.0.iter_mut().filter_map(Option::take).for_each(|slot| list.push_rare(Rare::EndQuery(slot)));
    }
}

impl Server {
    pub fn begin_query(&mut self, kind: QueryKind, result: Arc<QueryResult>) -> Result<()> {
        let Some(turn) = turn(kind) else {
            self.state.queries.timer = Some(result.clone());
            return self.write_timestamp(Measure::StartTime, result);
        };
        self.state.queries.counted[turn] = Some((kind, result));
        self.state.dirty |= Dirty::QUERIES;
        Ok(())
    }

    pub fn end_query(&mut self, kind: QueryKind) -> Result<()> {
        let Some(turn) = turn(kind) else {
            return self
                .state
                .queries
                .timer
                .take()
                .map_or(Ok(()), |result| self.write_timestamp(Measure::Time, result));
        };
        self.state.queries.counted[turn] = None;
        if let Some(slot) = self.pass.queries.0[turn].take() {
            self.pass.list.push_rare(Rare::EndQuery(slot));
        }
        Ok(())
    }

    /// Starts a slot in the open pass for each open query that has none.
    pub fn resume_queries(&mut self) -> Result<()> {
        for (turn, measure) in COUNTED.into_iter().enumerate() {
            if let (Some((kind, result)), None) = (&self.state.queries.counted[turn], self.pass.queries.0[turn]) {
                let precise = *kind == QueryKind::Samples && self.device.has(Feature::PreciseOcclusion);
                let flags = if precise { vk::QueryControlFlags::PRECISE } else { vk::QueryControlFlags::empty() };
                let slot = self.take_slot(measure, result.clone())?;
                self.pass.list.push_rare(Rare::BeginQuery(slot, flags));
                self.pass.queries.0[turn] = Some(slot);
            }
        }
        Ok(())
    }

    pub fn write_timestamp(&mut self, measure: Measure, result: Arc<QueryResult>) -> Result<()> {
        if !self.device.has(Feature::Timestamps) {
            self.encoder.queue.open.queries.time_on_host(measure, result);
            return Ok(());
        }
        self.close_parked(Break::Target)?;
        let slot = self.take_slot(measure, result)?;
        if self.pass.rendering.is_some() {
            self.pass.list.push_rare(Rare::Timestamp(slot));
        } else {
            let (commands, stage) = (self.encoder.commands(), vk::PipelineStageFlags::BOTTOM_OF_PIPE);
            // SAFETY: the slot was reset earlier in this command buffer.
            unsafe { self.device.cmd_write_timestamp(commands, stage, slot.pool, slot.index) };
        }
        Ok(())
    }

    fn take_slot(&mut self, measure: Measure, result: Arc<QueryResult>) -> Result<QuerySlot> {
        // A reset depends on nothing, so the batch of uploads need not be recorded first.
        let queue = &mut self.encoder.queue;
        queue.recorded += 1;
        queue.open.queries.take(&self.device, queue.open.commands, measure, result)
    }
}
