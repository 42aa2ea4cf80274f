//! Recording a long pass in parts, on workers, while its later draws are still arriving.
//!
//! The server cuts the list between chunks and where the program changes. Each part becomes a secondary command buffer,
//! and closing the pass runs them in order. A part's lock is held by whoever records it: a worker, or the server if it
//! gets there first. A part stays with its submission until the GPU has finished, and is then used again.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use smallvec::SmallVec;
use tuff_threads::Workers;
use tuff_wire::Counter;

use super::commands::CommandList;
use super::scheduler::Scheduler;
use crate::device::{Device, Feature, Owned, Result};
use crate::pipelines::RenderPass;
use crate::queue::{Retained, command_buffer};

/// Enough commands that recording them takes far longer than waking a worker.
const PART_WEIGHT: usize = 1024;
const MAX_WORKERS: usize = 3;

pub type SharedPart = Arc<Mutex<Secondary>>;

/// One part of a pass, and the secondary command buffer that it is recorded into.
pub struct Secondary {
    list: CommandList,
    /// Until the list has been recorded, a render pass that is compatible with the list's own.
    unrecorded: Option<RenderPass>,
    /// Whether the list's pipelines compiled, and then whether it was recorded. A failed pipeline costs only its own
    /// draws, but a part that was not recorded cannot run at all.
    compiled: Result<()>,
    outcome: Result<()>,
    commands: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    device: Arc<Device>,
}

impl Secondary {
    fn new(device: &Arc<Device>) -> Result<SharedPart> {
        let (pool, commands) = command_buffer(device, vk::CommandBufferLevel::SECONDARY)?;
        let (list, device) = (CommandList::default(), device.clone());
        Ok(Arc::new(Mutex::new(Self {
            list,
            unrecorded: None,
            compiled: Ok(()),
            outcome: Ok(()),
            commands,
            pool,
            device,
        })))
    }

    fn record(&mut self) {
        let Some(pass) = self.unrecorded.take() else { return };
        // A panic leaves this error in place, so that no half-recorded command buffer is run.
        self.outcome = Err(vk::Result::ERROR_UNKNOWN.into());
        self.compiled = self.list.finish_pipelines();
        self.outcome = self.replay(&pass);
        self.list.clear();
    }

    fn replay(&mut self, pass: &RenderPass) -> Result<()> {
        use vk::CommandBufferUsageFlags as Usage;
        let (device, inherited) = (&self.device, vk::CommandBufferInheritanceInfo::default().render_pass(***pass));
        let flags = Usage::ONE_TIME_SUBMIT | Usage::RENDER_PASS_CONTINUE;
        let info = vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&inherited);
        // SAFETY: the part is new or its submission has completed, the lock keeps the pool to this thread, and the
        // server retires nothing that the list names before it has closed the pass.
        unsafe {
            device.reset_command_pool(*self.pool, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(self.commands, &info)?;
            self.list.replay(device, self.commands, vk::PipelineBindPoint::GRAPHICS);
            Ok(device.end_command_buffer(self.commands)?)
        }
    }
}

/// The parts that have been cut from one pass.
#[derive(Default)]
pub struct Parts {
    cut: Vec<SharedPart>,
    pub weight: usize,
}

impl Parts {
    pub fn clear(&mut self) {
        self.cut.clear();
        self.weight = 0;
    }
}

pub fn recorders() -> Workers {
    Workers::new("tuff-record", MAX_WORKERS)
}

impl Scheduler<'_> {
    /// Hands the open pass's commands to a worker, if there are enough. It does nothing during transform
    /// feedback, which cannot go on in another command buffer without a barrier.
    pub fn share_recording(&mut self) -> Result<()> {
        let pass = &mut self.passes.open;
        if pass.list.weight() < PART_WEIGHT || pass.feedback.is_some() || !self.device.has(Feature::ParallelRecording) {
            return Ok(());
        }
        let Some(part) = self.cut_part()? else { return Ok(()) };
        self.passes.recorders.start(move || part.lock().record());
        self.passes.open.bound.start_command_buffer();
        self.passes.mark_all();
        Ok(())
    }

    /// Moves the list into a part. `None` outside a render pass.
    fn cut_part(&mut self) -> Result<Option<SharedPart>> {
        let Some(rendering) = &self.passes.open.rendering else { return Ok(None) };
        let compatible = self.targets.compatible_pass(self.device, rendering.framebuffer.shape)?.clone();
        let idle = self.encoder.queue.idle_secondaries.pop().and_then(|idle| idle.downcast().ok());
        let shared = idle.map_or_else(|| Secondary::new(self.device), Ok)?;
        let (pass, mut part) = (&mut self.passes.open, shared.lock());
        pass.queries.end_all(&mut pass.list);
        pass.parts.weight += pass.list.weight();
        std::mem::swap(&mut part.list, &mut pass.list);
        part.unrecorded = Some(compatible);
        drop(part);
        pass.parts.cut.push(shared.clone());
        self.device.counters.add(Counter::PassParts, 1);
        Ok(Some(shared))
    }

    /// Returns the secondary command buffers that make up the open pass. There are none if it was never cut.
    pub(super) fn finish_parts(&mut self) -> Result<SmallVec<[vk::CommandBuffer; 32]>> {
        if self.passes.open.parts.cut.is_empty() {
            return Ok(SmallVec::new());
        }
        let tail = self.cut_part();
        let (cut, kept) = (&mut self.passes.open.parts.cut, &mut self.encoder.queue.open.secondaries);
        // Workers take them first to last, so going backwards meets the least work in progress.
        cut.iter().rev().for_each(|part| part.lock().record());
        let finished = |part: &SharedPart| {
            let part = part.lock();
            part.outcome.clone().map(|()| part.commands)
        };
        let buffers = tail.and_then(|_| cut.iter().map(finished).collect());
        let compiled = cut.iter().try_for_each(|part| part.lock().compiled.clone());
        kept.extend(cut.drain(..).map(|part| part as Retained));
        compiled.unwrap_or_else(|error| self.reporter.raise(error));
        buffers
    }
}
