//! Sharing out a ring of transient data between a stream's chunks. It belongs to the stream's thread.
//!
//! Offsets are virtual and only grow; a byte's place is its offset modulo the capacity. Space comes back when the
//! chunk that took it completes. A full ring doubles, up to a budget, and then waits for its oldest user.

use std::{collections::VecDeque, ops::RangeInclusive};

use crate::{SequenceNumber, Stream, WaitCause};

/// Which part of a ring is in use. Knows no memory.
#[derive(Default)]
pub struct RingSpace {
    /// A power of two, or zero.
    capacity: u64,
    head: u64,
    tail: u64,
    /// Each chunk with data in the ring, and where its data ends.
    users: VecDeque<(SequenceNumber, u64)>,
}

impl RingSpace {
    /// `capacity` is a power of two.
    pub fn new(capacity: u64) -> Self {
        Self { capacity, ..Self::default() }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// `alignment` is a power of two.
    #[inline(always)]
    pub fn take(&mut self, size: u64, alignment: u64, user: SequenceNumber) -> Option<u32> {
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

    /// After a failed [`Self::take`]: frees space, waiting for it if the ring is as large as `capacities` allow.
    /// Or else returns the capacity of a new ring to move to.
    pub fn make_room(&mut self, stream: &Stream, size: u64, capacities: RangeInclusive<u64>) -> Option<u64> {
        if self.reclaim(stream.now().clocks.completed()) {
            return None;
        }
        let published_user = self.users.front().map(|&(user, _)| user).filter(|&user| user < stream.sequence_number());
        let capacity = (2 * self.capacity).max(*capacities.start()).max((2 * size).next_power_of_two());
        if let Some(oldest) = published_user.filter(|_| capacity > *capacities.end()) {
            stream.wait_published(oldest, WaitCause::RingFull);
            self.reclaim(oldest);
            return None;
        }
        Some(capacity.min(*capacities.end()))
    }

    /// Returns whether any space came back.
    fn reclaim(&mut self, completed: SequenceNumber) -> bool {
        let before = self.users.len();
        while let Some((_, end)) = self.users.pop_front_if(|(user, _)| *user <= completed) {
            self.tail = end;
        }
        self.users.len() < before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn space_returns_only_when_its_user_completes_and_items_never_wrap() {
        let mut ring = RingSpace::new(256);
        assert_eq!(ring.take(100, 16, SequenceNumber(1)), Some(0));
        assert_eq!(ring.take(100, 16, SequenceNumber(2)), Some(112));
        assert_eq!(ring.take(100, 16, SequenceNumber(3)), None);
        assert!(!ring.reclaim(SequenceNumber(0)));
        assert!(ring.reclaim(SequenceNumber(1)));
        assert_eq!(ring.take(100, 16, SequenceNumber(3)), Some(0));
        assert_eq!(ring.take(16, 16, SequenceNumber(3)), None);
    }
}
