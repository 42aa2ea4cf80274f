//! What a pass does to each plane of its target, and the load and store ops that follow from it.
//!
//! A pure policy. A plane is one colour attachment, the depth, or the stencil.

use std::ops::{BitOr, BitOrAssign};

use tuff_wire::{Aspects, Attachment, MAX_COLOR_ATTACHMENTS, Target};

use crate::format::aspects_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plane(u8);

impl Plane {
    pub const DEPTH: Self = Self(MAX_COLOR_ATTACHMENTS as u8);
    pub const STENCIL: Self = Self(MAX_COLOR_ATTACHMENTS as u8 + 1);
    const COUNT: usize = MAX_COLOR_ATTACHMENTS + 2;

    pub fn color(slot: usize) -> Self {
        Self(slot as u8)
    }

    /// The colour slot, if it is one.
    pub fn slot(self) -> Option<usize> {
        Some(self.0.into()).filter(|&slot| slot < MAX_COLOR_ATTACHMENTS)
    }

    pub fn aspect(self) -> Aspects {
        match self {
            Self::DEPTH => Aspects::DEPTH,
            Self::STENCIL => Aspects::STENCIL,
            _ => Aspects::COLOR,
        }
    }

    pub fn of(self, target: &Target) -> Option<Attachment> {
        match self.slot() {
            Some(slot) => target.colors[slot],
            None => target.depth_stencil.filter(|attachment| aspects_of(attachment.format).contains(self.aspect())),
        }
    }

    /// Every plane that `target` has.
    pub fn all(target: &Target) -> impl Iterator<Item = (Self, Attachment)> {
        (0..Self::COUNT as u8).map(Self).filter_map(|plane| Some((plane, plane.of(target)?)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Planes(u16);

impl Planes {
    pub const NONE: Self = Self(0);
    const ALL: Self = Self(u16::MAX);

    pub fn has(self, plane: Plane) -> bool {
        self.0 & 1 << plane.0 != 0
    }

    fn remove(&mut self, other: impl Into<Self>) {
        self.0 &= !other.into().0;
    }
}

impl From<Plane> for Planes {
    fn from(plane: Plane) -> Self {
        Self(1 << plane.0)
    }
}

impl<T: Into<Planes>> BitOr<T> for Planes {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Planes>> BitOrAssign<T> for Planes {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

/// The planes whose ops are not a plain load and store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ops {
    pub cleared: Planes,
    pub not_loaded: Planes,
    pub not_stored: Planes,
}

#[derive(Clone, Copy, Default)]
pub struct History {
    pub ops: Ops,
    pub written: Planes,
    /// The planes that a recorded command may have read or written, whose load op is therefore settled.
    touched: Planes,
    values: [[u32; 4]; Plane::COUNT],
}

impl History {
    #[inline]
    pub fn draw(&mut self, writes: Planes) {
        self.touched = Planes::ALL;
        self.write(writes);
    }

    pub fn write(&mut self, planes: Planes) {
        self.touched |= planes;
        self.written |= planes;
        self.ops.not_stored.remove(planes);
    }

    /// Makes a clear of the whole plane its load op, unless it is too late for that.
    pub fn clear_on_load(&mut self, plane: Plane, value: [u32; 4]) -> bool {
        if self.touched.has(plane) {
            return false;
        }
        self.values[usize::from(plane.0)] = value;
        self.written |= plane;
        self.ops.cleared |= plane;
        self.ops.not_loaded.remove(plane);
        self.ops.not_stored.remove(plane);
        true
    }

    /// What the plane held before the pass does not matter.
    pub fn skip_load(&mut self, plane: Plane) {
        if !self.touched.has(plane) {
            self.ops.cleared.remove(plane);
            self.ops.not_loaded |= plane;
        }
    }

    /// What the plane holds now does not matter.
    pub fn discard(&mut self, plane: Plane) {
        self.skip_load(plane);
        self.ops.not_stored |= plane;
    }

    pub fn clear_value(&self, plane: Plane) -> [u32; 4] {
        self.values[usize::from(plane.0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_is_a_load_op_only_before_the_first_draw() {
        let (mut history, color) = (History::default(), Plane::color(0));
        assert!(history.clear_on_load(color, [1; 4]) && history.clear_on_load(color, [2; 4]));
        history.draw(color.into());
        assert!(!history.clear_on_load(color, [3; 4]) && !history.clear_on_load(Plane::DEPTH, [0; 4]));
        assert_eq!((history.ops.cleared, history.clear_value(color)), (color.into(), [2; 4]));
    }

    #[test]
    fn a_discard_holds_until_the_plane_is_written_again() {
        let mut history = History::default();
        history.clear_on_load(Plane::DEPTH, [0; 4]);
        history.draw(Plane::DEPTH.into());
        history.discard(Plane::DEPTH);
        history.draw(Plane::color(0).into());
        let depth = Plane::DEPTH.into();
        assert_eq!(history.ops, Ops { cleared: depth, not_loaded: Planes::NONE, not_stored: depth });
        history.draw(depth);
        assert_eq!(history.ops.not_stored, Planes::NONE);
    }
}
