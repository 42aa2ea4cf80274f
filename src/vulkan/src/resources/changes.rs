//! Which texels of an image have changed since something was derived from it, so that only those are derived again.
//!
//! Server thread only. An image may have a *shadow copy*, which draws sample while it is attached, and generated
//! mipmaps. Whatever writes an image says so here, which costs two tests if the image has neither.

use tuff_wire::{Attachment, ImageDescription, ImageHandle, Rect, View};

use super::image::{Image, Levels};

/// A box of texels. The third coordinate is a slice or a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelBox {
    pub origin: [u32; 3],
    pub size: [u32; 3],
}

impl TexelBox {
    /// A rectangle in every layer of an attachment. It has no negative corner.
    pub fn of_attachment(attachment: Attachment, area: Rect) -> Self {
        Self {
            origin: [area.x as u32, area.y as u32, attachment.first_layer.into()],
            size: [area.width, area.height, attachment.layers.into()],
        }
    }

    fn union(self, other: Self) -> Self {
        let origin = [0, 1, 2].map(|axis| self.origin[axis].min(other.origin[axis]));
        let end = |axis: usize| (self.origin[axis] + self.size[axis]).max(other.origin[axis] + other.size[axis]);
        Self { origin, size: [0, 1, 2].map(|axis| end(axis) - origin[axis]) }
    }
}

pub struct Shadow {
    pub image: ImageHandle,
    /// For each level, a box around the texels that differ from the original's.
    stale: Vec<Option<TexelBox>>,
    /// The levels whose changes a draw must see. Those of the others were all made by draws that sampled the copy,
    /// and no barrier has followed.
    pub due: Levels,
    /// How often the copy may still be refreshed although nothing is due.
    pub spare_refreshes: u8,
}

impl Shadow {
    /// A copy that holds nothing yet.
    pub fn new(image: ImageHandle, description: &ImageDescription) -> Self {
        let whole = |level| Some(TexelBox { origin: [0; 3], size: description.level_size(level) });
        let stale = (0..description.levels.into()).map(whole).collect();
        Self { image, stale, due: Levels::range(0, description.levels), spare_refreshes: 0 }
    }

    pub fn is_stale(&self, levels: Levels) -> bool {
        levels.iter().any(|level| self.stale[level as usize].is_some())
    }

    pub fn add_stale(&mut self, level: u32, changed: TexelBox) {
        let stale = &mut self.stale[level as usize];
        *stale = Some(stale.map_or(changed, |stale| stale.union(changed)));
    }

    /// Makes whatever is out of date in a level due.
    pub fn expose(&mut self, level: u32) {
        if self.stale[level as usize].is_some() {
            self.due = self.due.with(Levels::one(level));
        }
    }

    /// Returns the box that the caller must copy to bring a level up to date.
    pub fn take_stale(&mut self, level: u32) -> Option<TexelBox> {
        self.due = self.due.without(Levels::one(level));
        self.stale[level as usize].take()
    }
}

/// The levels of `view` after the first were generated from the first.
pub struct GeneratedMipmaps {
    pub view: View,
    /// A box around the texels of the first level that have changed since.
    pub changed: Option<TexelBox>,
}

impl Image {
    /// Whether anything has been derived from the image's texels.
    #[inline]
    pub fn tracks_changes(&self) -> bool {
        self.shadow.is_some() || self.mipmaps.is_some()
    }

    /// Notes a write that every later draw must see.
    #[inline]
    pub fn note_change(&mut self, level: u32, changed: TexelBox) {
        if let Some(shadow) = &mut self.shadow {
            shadow.add_stale(level, changed);
            shadow.expose(level);
        }
        self.mipmaps.take_if(|mipmaps| level != u32::from(mipmaps.view.first_level));
        if let Some(mipmaps) = &mut self.mipmaps {
            mipmaps.changed = Some(mipmaps.changed.map_or(changed, |earlier| earlier.union(changed)));
        }
    }

    pub fn note_attachment_change(&mut self, attachment: Attachment) {
        let [width, height, _] = self.description.level_size(attachment.level.into());
        self.note_change(attachment.level.into(), TexelBox::of_attachment(attachment, Rect::of_size(width, height)));
    }

    pub fn note_level_changes(&mut self, levels: Levels) {
        for level in levels.iter() {
            self.note_change(level, TexelBox { origin: [0; 3], size: self.description.level_size(level) });
        }
    }
}
