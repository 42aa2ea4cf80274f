//! The open pass: when it starts, what it has used, and how it is closed.
//!
//! Server thread only. A pass opens at the first draw to a target and stays open, across contexts
//! and target changes that draw nothing, until something must come after it. Everything that it
//! uses is stamped with its id, which is how other commands learn whether they may run ahead of it.

mod commands;
mod planes;
mod targets;

use std::mem;

use ash::vk;
use smallvec::SmallVec;
use tuff_wire::{Attachment, Counter, ImageHandle, MAX_COLOR_ATTACHMENTS, Rect, Target};

use crate::draw::Bound;
use crate::error::Result;
use crate::hazard::Access;
use crate::image::{Image, Levels, PassUse};
use crate::query::OpenSlots;
use crate::server::Server;
pub use commands::{CaptureCounters, Command, CommandList, Rare};
pub use planes::{History, Plane, Planes};
use targets::{Framebuffer, attachment_layout, attachments};
pub use targets::{RenderPass, Shape, Targets};

/// Once this many commands are recorded, they are submitted before the next pass, to keep the GPU fed.
const EARLY_SUBMIT_WEIGHT: usize = 4096;

/// Names one pass. A stale stamp that comes round again costs only a needless break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassId(u32);

impl PassId {
    pub const NEVER: Self = Self(0);
}

#[derive(Clone, Copy)]
pub struct Rendering {
    pub target: Target,
    pub framebuffer: Framebuffer,
}

pub struct Pass {
    /// Of the open pass, or of the next if none is open.
    pub id: PassId,
    pub list: CommandList,
    pub bound: Bound,
    /// `None` between passes, and while a dispatch is being put together.
    pub rendering: Option<Rendering>,
    pub history: History,
    pub buffer_access: Access,
    pub images: Vec<ImageHandle>,
    /// Images that were destroyed while the pass was using them.
    pub doomed: Vec<ImageHandle>,
    pub queries: OpenSlots,
    pub capture: Option<CaptureCounters>,
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            id: PassId(1),
            list: CommandList::default(),
            bound: Bound::default(),
            rendering: None,
            history: History::default(),
            buffer_access: Access::NONE,
            images: Vec::new(),
            doomed: Vec::new(),
            queries: OpenSlots::default(),
            capture: None,
        }
    }
}

impl Pass {
    /// The record of what this pass does with `image`.
    #[inline]
    pub fn enlist<'a>(&mut self, handle: ImageHandle, image: &'a mut Image) -> &'a mut PassUse {
        if image.in_pass.pass != self.id {
            image.in_pass = PassUse { pass: self.id, ..PassUse::default() };
            self.images.push(handle);
        }
        &mut image.in_pass
    }

    /// Whether the pass has changed an attachment of `image`.
    pub fn has_written(&self, image: ImageHandle) -> bool {
        let changed =
            |(plane, attachment): (Plane, Attachment)| attachment.image == image && self.history.written.has(plane);
        self.rendering.as_ref().is_some_and(|rendering| Plane::all(&rendering.target).any(changed))
    }
}

pub fn to_rect(rect: Rect) -> vk::Rect2D {
    vk::Rect2D {
        offset: vk::Offset2D { x: rect.x, y: rect.y },
        extent: vk::Extent2D { width: rect.width, height: rect.height },
    }
}

/// Whether drawing to all of `target` reaches every texel of `attachment`.
pub fn covers(target: &Target, attachment: Attachment, image: &Image) -> bool {
    let [width, height, _] = image.description.level_size(attachment.level.into());
    [width, height, attachment.layers.into()] == [target.size[0], target.size[1], target.size[2].max(1)]
}

impl Server {
    /// Makes the current target the open pass's. Returns false if there is nothing to draw into.
    pub fn enter_target(&mut self) -> Result<bool> {
        if self.pass.rendering.as_ref().is_some_and(|open| open.target == self.state.target) {
            return Ok(true);
        }
        let target = self.state.target;
        if target.size[..2].contains(&0) {
            return Ok(false);
        }
        self.close_pass()?;
        if self.encoder.queue.recorded >= EARLY_SUBMIT_WEIGHT {
            self.submit(None)?;
        }
        let Some(framebuffer) = self.targets.framebuffer(&self.device, &mut self.images, &target)? else {
            return Ok(false);
        };
        self.pass.rendering = Some(Rendering { target, framebuffer });
        for (plane, attachment) in Plane::all(&target) {
            self.attach(&target, plane, attachment);
        }
        Ok(true)
    }

    /// Turns what is deferred on one plane into its load op.
    fn attach(&mut self, target: &Target, plane: Plane, attachment: Attachment) {
        let Some(image) = self.images.get_mut(attachment.image) else { return };
        let level = Levels::one(attachment.level);
        let mut on_level = image.deferred.iter().filter(|it| it.attachment.level == attachment.level);
        if !(covers(target, attachment, image) && on_level.all(|it| it.attachment == attachment)) {
            image.settle(level, &mut self.encoder);
        }
        let deferred = image.deferred.iter().position(|it| it.attachment == attachment && it.aspect == plane.aspect());
        match deferred.map(|index| image.deferred.remove(index).value) {
            Some(Some(value)) => _ = self.pass.history.clear_on_load(plane, value),
            Some(None) => self.pass.history.skip_load(plane),
            None if image.levels[usize::from(attachment.level)].layout == vk::ImageLayout::UNDEFINED => {
                self.pass.history.skip_load(plane);
            }
            None => {}
        }
        let used = self.pass.enlist(attachment.image, image);
        used.attached = used.attached.with(level);
    }

    /// Records the open pass, if there is one, and starts afresh whether or not that worked.
    pub fn close_pass(&mut self) -> Result<()> {
        let pass = &mut self.pass;
        if pass.rendering.is_none() && pass.list.weight() == 0 && pass.images.is_empty() {
            return Ok(());
        }
        pass.queries.end_all(&mut pass.list);
        if let Some(counters) = pass.capture.take() {
            pass.list.push_rare(Rare::EndCapture(counters));
        }
        let has_effect = pass.list.weight() > 0 || pass.history.ops.cleared != Planes::NONE;
        let recorded = if has_effect { self.record_pass() } else { Ok(()) };

        let pass = &mut self.pass;
        pass.id = PassId(pass.id.0.checked_add(1).unwrap_or(1));
        pass.list.clear();
        pass.images.clear();
        pass.bound.reset();
        (pass.rendering, pass.history, pass.buffer_access) = (None, History::default(), Access::NONE);
        self.state.mark_all();
        for image in mem::take(&mut self.pass.doomed) {
            self.destroy_image(image);
        }
        recorded
    }

    /// Hazards between passes are tracked, so only stores in the open one need anything.
    pub fn order_stores(&mut self) -> Result<()> {
        let stores = |&image| self.images.get(image).is_some_and(|image| image.in_pass.shader_access.writes());
        if self.pass.buffer_access.writes() || self.pass.images.iter().any(stores) { self.close_pass() } else { Ok(()) }
    }

    fn record_pass(&mut self) -> Result<()> {
        let compiled = self.pass.list.finish_pipelines();
        let begin = match self.pass.rendering {
            Some(rendering @ Rendering { framebuffer: Framebuffer { shape, general, .. }, .. }) => {
                Some((rendering, ***self.targets.render_pass(&self.device, shape, self.pass.history.ops, general)?))
            }
            None => None,
        };
        self.declare_uses();
        let (device, pass, commands) = (&self.device, &self.pass, self.encoder.commands());
        self.encoder.queue.recorded += pass.list.weight();
        let Some((Rendering { target, framebuffer }, render_pass)) = begin else {
            // SAFETY: the uses were declared, and all that the list names is retired no earlier than now.
            unsafe { pass.list.replay(device, commands, vk::PipelineBindPoint::COMPUTE) };
            return compiled;
        };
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
            .render_area(to_rect(Rect::of_size(target.size[0], target.size[1])))
            .clear_values(&clear_values);
        // SAFETY: as above, and the framebuffer has the render pass's shape.
        unsafe {
            device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
            pass.list.replay(device, commands, vk::PipelineBindPoint::GRAPHICS);
            device.cmd_end_render_pass(commands);
        }
        device.counters.add(Counter::RenderPasses, 1);
        compiled
    }

    fn declare_uses(&mut self) {
        let pass = &self.pass;
        self.encoder.use_buffers(pass.buffer_access);
        if let Some(Rendering { target, framebuffer }) = &pass.rendering {
            for (plane, attachment) in attachments(target) {
                let Some(image) = self.images.get_mut(attachment.image) else { continue };
                let (level, used) = (Levels::one(attachment.level), image.in_pass);
                // Two layers of one level may be attached, and one barrier serves both.
                if used.attached.overlaps(level) {
                    image.in_pass.attached = used.attached.without(level);
                    image.in_pass.shaded = used.shaded.without(level);
                    let mut access = if plane == Plane::DEPTH { Access::DEPTH_STENCIL } else { Access::COLOR };
                    if used.shaded.overlaps(level) {
                        access |= used.shader_access;
                    }
                    self.encoder.use_image(image, level, access, attachment_layout(plane, framebuffer.general));
                }
            }
        }
        for &handle in &pass.images {
            let Some(image) = self.images.get_mut(handle) else { continue };
            let PassUse { shaded, shader_access, .. } = image.in_pass;
            self.encoder.use_image(image, shaded, shader_access, image.shader_layout());
            image.version += u64::from(shader_access.writes() || pass.has_written(handle));
        }
    }
}

/// A colour, or a depth and a stencil in the first two words, which is how Vulkan's union lays them out.
pub fn clear_value(words: [u32; 4]) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { uint32: words } }
}
