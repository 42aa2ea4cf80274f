//! Transient data of one context: uniforms, client arrays and staging.
//!
//! Offsets are virtual and only grow; a byte's place is its offset modulo the capacity. Space comes back when the
//! chunk that took it completes. A full ring doubles, up to a budget, and then waits for its oldest user.

use std::collections::VecDeque;

use tuff_wire::{BufferOffset, Placement, Serial, Stream, WaitCause};

use crate::{Device, Result, recorder::Scratch};

const FIRST_CAPACITY: u64 = 1 << 20;
const BUDGET: u64 = 64 << 20;
/// Anything larger gets a buffer of its own, so that one big upload does not grow the ring for good.
const LARGEST_ITEM: u64 = 4 << 20;

/// Which part of a ring is in use. Knows no memory.
#[derive(Default)]
struct Offsets {
    /// A power of two, or zero.
    capacity: u64,
    head: u64,
    tail: u64,
    /// Each chunk with data in the ring, and where its data ends.
    users: VecDeque<(Serial, u64)>,
}

impl Offsets {
    /// `alignment` is a power of two.
    #[inline]
    fn take(&mut self, size: u64, alignment: u64, user: Serial) -> Option<u32> {
        let mask = self.capacity.checked_sub(1)?;
        let mut start = (self.head + alignment - 1) & !(alignment - 1);
        if (start & mask) + size > self.capacity {
            start = (start | mask) + 1;
        }
        if start + size > self.tail + self.capacity {
            return None;
        }
        self.head = start + size;
        match self.users.back_mut() {
            Some((last, end)) if *last == user => *end = self.head,
            _ => self.users.push_back((user, self.head)),
        }
        Some((start & mask) as u32)
    }

    /// Returns whether any space came back.
    fn reclaim(&mut self, completed: Serial) -> bool {
        let before = self.users.len();
        while let Some((_, end)) = self.users.pop_front_if(|(user, _)| *user <= completed) {
            self.tail = end;
        }
        self.users.len() < before
    }
}

#[derive(Default)]
pub struct Ring {
    offsets: Offsets,
    buffer: Option<Scratch>,
    /// Outgrown rings and oversized items, which stay bound until their chunk ends.
    leaving: Vec<(Serial, Scratch)>,
}

impl Ring {
    #[inline]
    pub fn allocate(
        &mut self,
        stream: &mut Stream,
        device: &Device,
        size: usize,
        alignment: u32,
    ) -> Result<(BufferOffset, &mut [u8])> {
        let (buffer, offset) = if size as u64 > LARGEST_ITEM {
            let own = Scratch::new(stream, device, size as u64, Placement::HostWrite)?;
            self.leaving.push((stream.serial(), own));
            (self.leaving.last_mut().map(|(_, own)| own), 0)
        } else {
            let offset = loop {
                match self.offsets.take(size as u64, alignment.into(), stream.serial()) {
                    Some(offset) => break offset,
                    None => self.make_room(stream, device, size as u64)?,
                }
            };
            stream.hold(size as u64);
            (self.buffer.as_mut(), offset)
        };
        let buffer = buffer.expect("there is a buffer where there is room");
        Ok((buffer.at(stream, offset), buffer.mapping().bytes_mut(offset as usize..offset as usize + size)))
    }

    #[cold]
    fn make_room(&mut self, stream: &mut Stream, device: &Device, size: u64) -> Result {
        if self.offsets.reclaim(stream.now().clocks.completed()) {
            return Ok(());
        }
        let published_user = self.offsets.users.front().map(|&(user, _)| user).filter(|&user| user < stream.serial());
        let capacity = (2 * self.offsets.capacity).max(FIRST_CAPACITY).max((2 * size).next_power_of_two());
        if let Some(oldest) = published_user.filter(|_| capacity > BUDGET) {
            stream.wait_published(oldest, WaitCause::RingFull);
            self.offsets.reclaim(oldest);
            return Ok(());
        }
        let capacity = capacity.min(BUDGET);
        let larger = Scratch::new(stream, device, capacity, Placement::HostWrite)?;
        self.leaving.extend(self.buffer.replace(larger).map(|old| (stream.serial(), old)));
        self.offsets = Offsets { capacity, ..Offsets::default() };
        Ok(())
    }

    /// Lets go of the buffers that only earlier chunks use.
    #[inline]
    pub fn retire(&mut self, stream: &Stream) {
        if !self.leaving.is_empty() {
            self.leaving.retain(|(user, _)| *user >= stream.serial());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn space_returns_only_when_its_user_completes_and_items_never_wrap() {
        let mut ring = Offsets { capacity: 256, ..Offsets::default() };
        assert_eq!(ring.take(100, 16, Serial(1)), Some(0));
        assert_eq!(ring.take(100, 16, Serial(2)), Some(112));
        assert_eq!(ring.take(100, 16, Serial(3)), None);
        assert!(!ring.reclaim(Serial(0)));
        assert!(ring.reclaim(Serial(1)));
        assert_eq!(ring.take(100, 16, Serial(3)), Some(0));
        assert_eq!(ring.take(16, 16, Serial(3)), None);
    }
}
