//! The copy of an image that a draw samples in its place while the image is attached.
//!
//! Server thread only. Vulkan leaves it undefined to sample a level that is attached, so such a draw samples a *shadow*
//! copy. Only the texels that may have changed are copied again, but doing so ends the pass.
//!
//! A draw always sees what was written before a texture barrier, a change of target or the end of a pass, and whatever
//! was written by a command that did not sample the image. GL does not define whether it sees the writes of other
//! draws in the same feedback loop (OpenGL 4.6, section 9.3.1). Desktop drivers mostly show them, so the first few
//! draws of a loop see them too.

use tuff_wire::{Attachment, ImageDescription, ImageHandle, ImageUsage, Rect, View};

use super::{Drawer, Interruption};
use crate::device::{Feature, Result, Skip, aspects_of};
use crate::passes::{Dirty, PassBreak, Scheduler};
use crate::resources::{Image, Levels, Plane, Planes, Shadow, TexelBox};
use crate::transfer::{TexelPosition, copy_texels};

/// How often one feedback loop refreshes the copy where GL does not require it.
const SPARE_REFRESHES: u8 = 4;

impl Drawer<'_> {
    /// If the image of `view` is attached, returns the same view of the shadow copy, which must be sampled instead.
    #[inline]
    pub fn view_if_attached(&mut self, view: &View) -> Result<Option<View>, Interruption> {
        let image = self.scheduler.resources.images.get(view.image).ok_or(Skip::DestroyedImage)?;
        let levels = Levels::range(view.first_level, view.levels);
        if image.in_pass.pass == self.scheduler.passes.open.id && image.in_pass.attached.overlaps(levels) {
            self.view_of_copy(*view, levels).map(Some)
        } else {
            Ok(None)
        }
    }

    #[inline(never)]
    fn view_of_copy(&mut self, view: View, levels: Levels) -> Result<View, Interruption> {
        let own = Plane::all(&self.state.target).filter(|(_, attachment)| attachment.image == view.image);
        let planes = own.fold(Planes::NONE, |all, (plane, _)| all | plane);
        if planes == Planes::NONE {
            // Only earlier draws of the pass needed the image attached, so a new pass can sample it directly.
            self.scheduler.close_pass(PassBreak::Target)?;
            return Err(Interruption::Restart);
        }
        let Scheduler { passes, resources, device, .. } = &mut self.scheduler;
        let shadow = resources.images.get(view.image).ok_or(Skip::DestroyedImage)?.shadow.as_ref();
        let is_changing = passes.parked.has_written(view.image)
            || passes.open.attachments_in(passes.open.history.written_unsampled).any(|it| it.image == view.image);
        let spare_refreshes = match shadow.filter(|shadow| !is_changing && !shadow.due.overlaps(levels)) {
            Some(shadow) if shadow.spare_refreshes == 0 || !shadow.is_stale(levels) => {
                passes.open.history.sampling |= planes;
                return Ok(View { image: shadow.image, ..view });
            }
            Some(shadow) if device.has(Feature::BoundedFeedbackLoops) => shadow.spare_refreshes - 1,
            _ => SPARE_REFRESHES,
        };
        self.scheduler.close_all_passes(PassBreak::SelfSampling)?;
        shadow_of(&mut self.scheduler, view.image)?.spare_refreshes = spare_refreshes;
        for level in levels.iter() {
            if let Some(stale) = shadow_of(&mut self.scheduler, view.image)?.take_stale(level) {
                copy_to_shadow(&mut self.scheduler, view.image, level, stale)?;
            }
        }
        self.scheduler.passes.mark_all();
        Err(Interruption::Restart)
    }

    /// Notes what the prepared draw may write of the attachments that it samples.
    #[cold]
    pub(super) fn note_feedback_loop(&mut self) {
        let (area, writes) =
            (self.reachable_area(&self.state.target), self.state.color_writes | self.state.depth_stencil_writes);
        let Scheduler { passes, resources, .. } = &mut self.scheduler;
        let history = &mut passes.open.history;
        history.sampled |= history.sampling;
        for (plane, attachment) in Plane::all(&self.state.target) {
            let shadow = resources.images.get_mut(attachment.image).and_then(|image| image.shadow.as_mut());
            if let Some(shadow) = shadow.filter(|_| history.sampling.has(plane) && writes.has(plane)) {
                shadow.add_stale(attachment.level.into(), TexelBox::of_attachment(attachment, area));
            }
        }
        // The next draw must check the copy again or, if it samples none, note its writes as those of any other draw.
        passes.dirty |= Dirty::TEXTURES | Dirty::PIPELINE;
    }
}

/// Copies an area of an attachment into its image's shadow copy, and returns the copy. A blit within one level reads
/// from there.
pub fn copy_for_blit(scheduler: &mut Scheduler, source: Attachment, area: Rect) -> Result<ImageHandle> {
    copy_to_shadow(scheduler, source.image, source.level.into(), TexelBox::of_attachment(source, area))
}

/// The shadow copy of an image, which the first call creates.
fn shadow_of<'a>(scheduler: &'a mut Scheduler, original: ImageHandle) -> Result<&'a mut Shadow> {
    let resources = &mut *scheduler.resources;
    let image = resources.images.get_mut(original).ok_or(Skip::DestroyedImage)?;
    let description = ImageDescription { usage: image.description.usage - ImageUsage::STORAGE, ..image.description };
    let shadow = match image.shadow.take() {
        Some(shadow) => shadow,
        None => {
            let copy = Image::charged(scheduler.device, &resources.heap, description, description.bytes())?;
            Box::new(Shadow::new(resources.adopt_image(copy), &description))
        }
    };
    Ok(resources.images.get_mut(original).ok_or(Skip::DestroyedImage)?.shadow.insert(shadow))
}

fn copy_to_shadow(scheduler: &mut Scheduler, original: ImageHandle, level: u32, part: TexelBox) -> Result<ImageHandle> {
    let copy = shadow_of(scheduler, original)?.image;
    let format = scheduler.resources.images.get(original).ok_or(Skip::DestroyedImage)?.description.format;
    let [from, to] = [original, copy].map(|image| TexelPosition { image, level, origin: part.origin });
    copy_texels(scheduler, from, to, part.size, aspects_of(format)).map(|()| copy)
}
