//! Storage for a small buffer that is filled again before each of many draws. It is used under the buffer's lock.
//!
//! Allocating for each rename takes the heap's lock, for which the thread that frees storage competes. So a buffer that
//! keeps being renamed gets a larger slice, and the next renames move along that. They do so only until the context next
//! sends records, so the server learns of the slice and of all the moves together, and cannot free it in between.

use tuff_wire::{Allocation, ContextId, Memory, Stream};

/// The largest buffer that is streamed, and the largest slice that it gets.
const LARGEST_BUFFER: u32 = 32 << 10;
const LARGEST_SLICE: u32 = 256 << 10;

#[derive(Default)]
pub struct Streaming {
    /// The context that last renamed the buffer, and how often it had sent records by then.
    renamed_in: Option<(ContextId, u64)>,
    /// The bytes that those renames have taken, up to [`LARGEST_SLICE`].
    taken: u32,
    /// How far the next rename moves along the slice, and the bytes of the slice from there on.
    step: u32,
    room: u32,
    /// The last size, and [`Memory::spacing`] for it.
    spacing: (u32, u32),
}

/// Where a rename finds its storage.
#[derive(Debug, PartialEq)]
pub enum NextStorage {
    /// This many bytes further along the buffer's slice.
    Further(u32),
    /// At the start of a new slice of this size.
    InSlice(u32),
    Own,
}

impl Streaming {
    /// Decides where `size` new bytes go. A caller that gives the buffer other storage must call [`Self::leave_slice`].
    #[inline]
    pub fn next(&mut self, size: u64, stream: &Stream) -> NextStorage {
        let now = (stream.now().clocks.context(), stream.sends());
        let is_unsent = self.renamed_in.replace(now) == Some(now);
        self.decide(size, is_unsent, |size| Memory::spacing(&*stream.channel().memory, size))
    }

    pub fn leave_slice(&mut self) {
        self.room = 0;
    }

    /// `is_unsent` says that the last rename is among the records that this context has yet to send.
    #[inline]
    fn decide(&mut self, size: u64, is_unsent: bool, spacing: impl FnOnce(u32) -> u32) -> NextStorage {
        if !is_unsent || size > LARGEST_BUFFER.into() {
            (self.taken, self.room) = (0, 0);
            return NextStorage::Own;
        }
        let size = size as u32;
        if self.spacing.0 != size {
            self.spacing = (size, spacing(size));
        }
        let step = std::mem::replace(&mut self.step, self.spacing.1);
        self.taken = (self.taken + self.step).min(LARGEST_SLICE);
        if let Some(room) = self.room.checked_sub(self.step) {
            self.room = room;
            return NextStorage::Further(step);
        }
        // A slice is at most twice what has been used, which bounds the memory that a buffer may hold on to.
        self.room = ((2 * self.taken).min(LARGEST_SLICE) / self.step - 1) * self.step;
        NextStorage::InSlice(self.room + self.step)
    }
}

/// Makes an allocation `size` bytes that start `step` further on.
pub fn advance(allocation: &mut Allocation, step: u32, size: u32) {
    (allocation.storage.offset, allocation.storage.size) = (allocation.storage.offset + step, size);
    if let Some(mapping) = &mut allocation.mapping {
        mapping.skip(step as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::{NextStorage::*, *};

    #[test]
    fn slices_grow_with_use_and_last_only_until_records_are_sent() {
        let mut streaming = Streaming::default();
        let mut next = |size, is_unsent| streaming.decide(size, is_unsent, |size| size.next_multiple_of(64));
        let steps = [100, 100, 50, 50, 200, 1 << 20, 100].map(|size| next(size, true));
        assert_eq!(steps, [InSlice(256), Further(128), InSlice(640), Further(64), Further(64), Own, InSlice(256)]);
        assert_eq!([next(100, false), next(100, true)], [Own, InSlice(256)]);
    }
}
