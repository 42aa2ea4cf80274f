//! Records a closing pass into the command buffer: its barriers, its render pass and its commands.
//!
//! Server thread only. Everything that can fail is done before the first command is recorded.
use ash::vk;
use smallvec::SmallVec;
use tuff_wire::{Counter, Counters, MAX_COLOR_ATTACHMENTS, Rect, Target};

use super::commands::RareCommand;
use super::order::PassBreak;
use super::pass::{Rendering, clear_value, to_rect};
use super::scheduler::Scheduler;
use crate::device::Result;
use crate::pipelines::{Framebuffer, attachment_layout, attachments};
use crate::resources::{Access, Encoder, Images, Levels, Ops, PassUse, Plane, Planes, copy_of};

impl Scheduler<'_> {
    /// Does the preparation that can fail, before anything is recorded. Returns `None` for a dispatch.
    fn render_pass(&mut self) -> Result<Option<(Rendering, vk::RenderPass)>> {
        let Some(rendering) = self.passes.open.rendering else { return self.encoder.prepare_dispatch().map(|()| None) };
        let Framebuffer { shape, general, .. } = rendering.framebuffer;
        Ok(Some((rendering, ***self.targets.render_pass(self.device, shape, self.passes.open.history.ops, general)?)))
    }

    pub(super) fn record_pass(&mut self, cause: PassBreak) -> Result<()> {
        let pass = &mut self.passes.open;
        pass.queries.end_all(&mut pass.list);
        if let Some(counters) = pass.feedback.take() {
            pass.list.push_rare(RareCommand::EndTransformFeedback(counters));
        }
        if pass.parts.weight == 0 && pass.list.is_only_state() && pass.history.ops.cleared == Planes::NONE {
            return Ok(());
        }
        // A pipeline that failed costs only its own draws, and not the command for which the pass is closing.
        self.passes.open.list.finish_pipelines().unwrap_or_else(|error| self.reporter.raise(error));
        let prepared = self.finish_parts().and_then(|parts| Ok((parts, self.render_pass()?)));
        let (parts, begin) = prepared.inspect_err(|_| self.encoder.queue.unread.abandon())?;
        self.declare_uses();
        let (device, pass, commands) = (self.device, &self.passes.open, self.encoder.uncounted_commands());
        self.encoder.queue.recorded += pass.weight();
        let Some((Rendering { target, framebuffer, area }, render_pass)) = begin else {
            // SAFETY: the uses were declared, and all that the list names is retired no earlier than now.
            unsafe { pass.list.replay(device, commands, vk::PipelineBindPoint::COMPUTE) };
            return Ok(());
        };
        let area = pass.render_area(area);
        let clear_values: SmallVec<[_; MAX_COLOR_ATTACHMENTS + 1]> = attachments(&target)
            .map(|(plane, _)| {
                let (value, [stencil, ..]) =
                    (pass.history.clear_value(plane), pass.history.clear_value(Plane::STENCIL));
                clear_value(if plane == Plane::DEPTH { [value[0], stencil, 0, 0] } else { value })
            })
            .collect();
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(render_pass)
            .framebuffer(framebuffer.raw)
            .render_area(to_rect(area))
            .clear_values(&clear_values);
        // SAFETY: as above, and the framebuffer has the render pass's shape.
        unsafe {
            if parts.is_empty() {
                device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
                pass.list.replay(device, commands, vk::PipelineBindPoint::GRAPHICS);
            } else {
                device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS);
                device.cmd_execute_commands(commands, &parts);
            }
            device.cmd_end_render_pass(commands);
        }
        self.encoder.queue.open.has_drawn = true;
        device.counters.add(Counter::VulkanCommands, 2 + u64::from(!parts.is_empty()));
        count_traffic(&target, area, pass.history.ops, &self.resources.images, &device.counters);
        device.counters.add(Counter::RenderPasses, 1);
        device.counters.add(cause.counter(), 1);
        Ok(())
    }

    fn declare_uses(&mut self) {
        let pass = &self.passes.open;
        self.encoder.use_buffers(pass.buffer_access);
        if let Some(Rendering { target, framebuffer, .. }) = &pass.rendering {
            let reads_copies = target.reads && self.device.reads_framebuffer_copies();
            if reads_copies {
                declare_reads(target, &mut self.resources.images, self.encoder);
            }
            for (plane, attachment) in attachments(target) {
                let Some(image) = self.resources.images.get_mut(attachment.image) else { continue };
                let (level, used) = (Levels::one(attachment.level), image.in_pass);
                // Two layers of one level may be attached, and one barrier serves both.
                if used.attached.overlaps(level) {
                    image.in_pass.attached = used.attached.without(level);
                    image.in_pass.shaded = used.shaded.without(level);
                    let mut access = if plane == Plane::DEPTH { Access::DEPTH_STENCIL } else { Access::COLOR };
                    if target.reads && !reads_copies && plane != Plane::DEPTH {
                        access |= Access::INPUT_ATTACHMENT;
                    }
                    if used.shaded.overlaps(level) {
                        access |= used.shader_access;
                    }
                    self.encoder.use_image(image, level, access, attachment_layout(plane, framebuffer.general));
                }
            }
        }
        for &handle in &pass.images {
            let Some(image) = self.resources.images.get_mut(handle) else { continue };
            let PassUse { shaded, shader_access, .. } = image.in_pass;
            self.encoder.use_image(image, shaded, shader_access, image.shader_layout());
            pass.note_changes(handle, image);
        }
    }
}

/// Counts what a pass loads and stores, as a tile-based GPU would with no compression.
fn count_traffic(target: &Target, area: Rect, ops: Ops, images: &Images, counters: &Counters) {
    let size = [area.width, area.height, target.size[2].max(1)];
    let (mut loads, mut stores, mut bytes) = (0, 0, 0);
    for (plane, attachment) in Plane::all(target) {
        let [load, store] = [ops.cleared | ops.not_loaded, ops.not_stored].map(|spared| u64::from(!spared.has(plane)));
        (loads, stores) = (loads + load, stores + store);
        bytes += (load + store) * images.get(attachment.image).map_or(0, |image| image.bytes_of(plane.aspect(), size));
    }
    counters.add(Counter::AttachmentLoads, loads);
    counters.add(Counter::AttachmentStores, stores);
    counters.add(Counter::BytesMoved, bytes);
}

/// Orders a pass after the refresh of its copies.
fn declare_reads(target: &Target, images: &mut Images, encoder: &mut Encoder) {
    for &color in target.colors.iter().flatten() {
        if let Some(copy) = copy_of(color, images).and_then(|copy| images.get_mut(copy.image)) {
            // Load and store operations count as colour accesses, even on an attachment that is only an input.
            encoder.use_image(
                copy,
                Levels::one(0u8),
                Access::COLOR | Access::INPUT_ATTACHMENT,
                vk::ImageLayout::GENERAL,
            );
        }
    }
}
