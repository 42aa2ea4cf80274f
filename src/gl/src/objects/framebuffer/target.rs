//! Whether a framebuffer is complete, and the images that drawing to it and reading from it use.

use std::sync::Arc;

use tuff_glsl::Policy;
use tuff_wire::{Aspects, FormatUses, record::SetTarget};

use super::{Attached, DEPTH, FRONT, Framebuffer, Framebuffers, Role, STENCIL, Selected};
use crate::{
    Api, Device, Result,
    edge::GlEnum,
    format::InternalFormat,
    gl,
    objects::texture::{LevelShape, Subresource, TextureTarget},
    state::{Dirty, DrawTarget},
    stream::Recorder,
};

gl_enum! {
    Incomplete {
        Undefined = FRAMEBUFFER_UNDEFINED,
        Attachment = FRAMEBUFFER_INCOMPLETE_ATTACHMENT,
        Missing = FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT,
        Unsupported = FRAMEBUFFER_UNSUPPORTED,
        Multisample = FRAMEBUFFER_INCOMPLETE_MULTISAMPLE,
        Layers = FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS,
    }
}

/// What a complete framebuffer's attachments have in common.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub size: [u32; 3],
    pub samples: u8,
    pub fixed_sample_locations: bool,
    pub layered: bool,
}

impl Attached {
    pub fn face(&self) -> usize {
        if self.texture.target == TextureTarget::Cube { self.layer.unwrap_or(0) as usize } else { 0 }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.texture, &other.texture) && (self.level, self.layer) == (other.level, other.layer)
    }

    /// Of the attached layers alone. `None` if they do not exist.
    fn shape(&self) -> Option<LevelShape> {
        let state = self.texture.lock();
        let mut shape = state.shape(self.level, self.face()).filter(|shape| !shape.is_empty())?;
        let faces = self.texture.target.faces();
        let layers = shape.size[2] * faces as u32;
        let (exists, attached) = match self.layer {
            Some(layer) => (layer < layers, 1),
            None => ((1..faces).all(|face| state.shape(self.level, face) == Some(shape)), layers),
        };
        shape.size[2] = attached;
        exists.then_some(shape)
    }

    /// A level after the base level of a mutable texture must be in a complete chain (OpenGL 4.6, section 9.4.1).
    fn has_complete_chain(&self) -> bool {
        let mut state = self.texture.lock();
        state.immutable_levels.is_some() || self.level <= state.base_level || state.chain().mipmap_complete
    }

    fn subresource(&self, recorder: &mut Recorder) -> Result<Subresource> {
        let mut state = self.texture.lock();
        state.sampled_copies.may_be_drawn_to = true;
        match self.layer {
            None => state.gather(recorder, self.level..=self.level),
            Some(face) if state.target == TextureTarget::Cube => state.subresource(recorder, self.level, face as usize),
            Some(layer) => Ok(state.subresource(recorder, self.level, 0)?.layer(layer)),
        }
    }
}

impl Framebuffer {
    /// Checks completeness (OpenGL 4.6, section 9.4.2).
    pub fn geometry(&self, api: Api, device: &Device) -> std::result::Result<Geometry, Incomplete> {
        let capabilities = device.capabilities();
        // NVIDIA's driver draws to any level that exists.
        let needs_chains = device.call_policy() == Policy::Strict;
        let (mut common, mut color_target): (Option<Geometry>, _) = (None, None);
        let mut supported = match (&self.points[DEPTH], &self.points[STENCIL]) {
            (Some(depth), Some(stencil)) => depth.is_same(stencil),
            _ => true,
        };
        for (point, attached) in self.points.iter().enumerate() {
            let Some(attached) = attached else { continue };
            let aspect = match point {
                DEPTH => Aspects::DEPTH,
                STENCIL => Aspects::STENCIL,
                _ => Aspects::COLOR,
            };
            let renderable = |format: &InternalFormat| self.drawable.is_some() || format.is_renderable(api);
            let shape = attached
                .shape()
                .filter(|shape| shape.format.base.aspects().contains(aspect) && renderable(shape.format))
                .filter(|_| !needs_chains || attached.has_complete_chain());
            let LevelShape { size, samples, fixed_sample_locations, stored, .. } =
                shape.ok_or(Incomplete::Attachment)?;
            supported &= capabilities.format(stored).uses.contains(FormatUses::ATTACH)
                && size[2] <= capabilities.limits.framebuffer_layers;
            let own = Geometry { size, samples, fixed_sample_locations, layered: attached.layer.is_none() };
            let common = common.get_or_insert(own);
            if (common.samples, common.fixed_sample_locations) != (samples, fixed_sample_locations) {
                return Err(Incomplete::Multisample);
            } else if common.layered != own.layered
                || (own.layered
                    && point < DEPTH
                    && *color_target.get_or_insert(attached.texture.target) != attached.texture.target)
            {
                return Err(Incomplete::Layers);
            }
            common.size = [0, 1, 2].map(|axis| common.size[axis].min(size[axis]));
        }
        if supported {
            common
                .or_else(|| super::parameter::geometry_without_attachments(self.default_parameters, capabilities))
                .ok_or(Incomplete::Missing)
        } else {
            Err(Incomplete::Unsupported)
        }
    }

    pub fn shape(&self, point: usize) -> Option<LevelShape> {
        self.points[point].as_ref()?.shape()
    }

    pub fn subresource(&self, recorder: &mut Recorder, point: usize) -> Result<Option<Subresource>> {
        if let (Some(drawable), FRONT) = (&self.drawable, point) {
            drawable.use_front(recorder)?;
        }
        self.points[point].as_ref().map(|attached| attached.subresource(recorder)).transpose()
    }

    /// The attachment point that is read for one aspect, or for depth and stencil together.
    pub fn source_point(&self, aspects: Aspects) -> Option<usize> {
        let has = |aspect, point: usize| !aspects.contains(aspect) || self.points[point].is_some();
        match aspects {
            Aspects::COLOR => self.read_point(),
            Aspects::STENCIL => Some(STENCIL),
            _ => has(Aspects::STENCIL, STENCIL).then_some(DEPTH),
        }
    }
}

impl Framebuffers {
    /// The framebuffer that the server was last told to draw to.
    #[inline(always)]
    pub fn target(&self) -> &DrawTarget {
        &self.target
    }

    /// Whether the context has ever drawn or cleared.
    #[inline(always)]
    pub fn has_drawn(&self) -> bool {
        self.target.target.samples != 0
    }

    /// Makes a framebuffer the server's target, and notes the open chunk as the last use of its images.
    /// Returns what a different target makes dirty.
    pub fn bind_target(
        &mut self,
        which: Selected,
        recorder: &mut Recorder,
        api: Api,
        encodes_srgb: bool,
    ) -> Result<Dirty> {
        let framebuffer = self.get(which);
        let Geometry { size, samples, .. } = framebuffer.geometry(api, recorder.device()).map_err(|status| {
            error!(InvalidFramebufferOperation, "the draw framebuffer's status is {enum}", status.raw())
        })?;
        let (has_depth, has_stencil) = (framebuffer.points[DEPTH].is_some(), framebuffer.points[STENCIL].is_some());
        let (outputs, mut new) = (framebuffer.outputs(), DrawTarget::default());
        (new.has_depth, new.has_stencil) = (has_depth, has_stencil);
        new.has_later_draw_buffers = outputs[1..].iter().any(Option::is_some);
        (new.target.size, new.target.samples) = (size, samples.max(1));
        // Giving one attachment its image can move another attachment of the same texture into that image.
        loop {
            let epoch = recorder.device().image_epoch();
            for (slot, point) in outputs.into_iter().enumerate() {
                let color = point.map(|point| framebuffer.subresource(recorder, point)).transpose()?.flatten();
                new.set_color(slot, color.as_ref().map(|color| color.shape.format));
                let is_stand_in = color.as_ref().is_some_and(|it| it.shape.format.has_less_range_than(it.shape.stored));
                new.stand_ins |= u8::from(is_stand_in) << slot;
                new.target.colors[slot] = color.map(|color| color.attachment(&recorder.stream, encodes_srgb));
            }
            let depth_stencil = framebuffer.subresource(recorder, if has_depth { DEPTH } else { STENCIL })?;
            new.target.depth_stencil = depth_stencil.map(|it| it.attachment(&recorder.stream, false));
            if epoch == recorder.device().image_epoch() {
                break;
            }
        }
        self.front_changed |= framebuffer.drawable.is_some() && outputs.contains(&Some(FRONT));
        if new.target != self.target.target {
            recorder.stream.write(SetTarget { target: new.target });
        }
        Ok(if std::mem::replace(&mut self.target, new) == new { Dirty::empty() } else { Dirty::DEPENDS_ON_TARGET })
    }

    pub fn bind_draw_target(&mut self, recorder: &mut Recorder, api: Api, encodes_srgb: bool) -> Result<Dirty> {
        self.bind_target(self.selected(Role::Draw), recorder, api, encodes_srgb)
    }
}

impl Framebuffers {
    pub fn complete(&self, api: Api, device: &Device, which: Selected) -> Result<Geometry> {
        self.get(which)
            .geometry(api, device)
            .map_err(|status| error!(InvalidFramebufferOperation, "the framebuffer's status is {enum}", status.raw()))
    }

    pub fn status(&self, api: Api, device: &Device, which: Selected) -> u32 {
        match self.get(which).geometry(api, device) {
            Ok(_) => gl::FRAMEBUFFER_COMPLETE,
            Err(_) if which.name == 0 => Incomplete::Undefined.raw(),
            Err(reason) => reason.raw(),
        }
    }
}
