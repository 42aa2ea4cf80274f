//! Shares out *slabs*, which are allocations that are cut into equal slots, in constant time.
//!
//! A pure policy; its owner does the locking. The general allocator searches every gap between its allocations, so
//! thousands of small images would make each new one slow. They go into slabs, which leave that allocator few gaps.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

/// The largest size that gets a slot, which is also the least that a slab holds.
const LARGEST_SLOT: u64 = 256 << 10;
const FEWEST_SLOTS: u64 = 4;

/// What the slots of a slab have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Class {
    pub slot_bytes: u64,
    pub alignment: u64,
    pub memory_type: u32,
    /// Whether it holds buffers, which Vulkan's `bufferImageGranularity` keeps apart from images.
    pub is_linear: bool,
}

impl Class {
    /// Rounds a size up by at most an eighth, so that there are few classes. `None` if it is too large for a slot.
    pub fn of(size: u64, alignment: u64, memory_type: u32, is_linear: bool) -> Option<Self> {
        let slot_bytes = size.next_multiple_of((size.next_power_of_two() / 16).max(alignment).max(1));
        (1..=LARGEST_SLOT).contains(&slot_bytes).then_some(Self { slot_bytes, alignment, memory_type, is_linear })
    }

    fn slots(self) -> u64 {
        LARGEST_SLOT.div_ceil(self.slot_bytes).max(FEWEST_SLOTS)
    }

    pub fn slab_bytes(self) -> u64 {
        self.slots() * self.slot_bytes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    slab: u64,
    /// The slot's distance from the start of its slab, in bytes.
    pub offset: u64,
}

struct Slab<M> {
    class: Class,
    memory: M,
    free_offsets: Vec<u64>,
}

/// The slabs of every class. `M` is the memory of one slab.
pub struct Slabs<M> {
    slabs: FxHashMap<u64, Slab<M>>,
    /// The slabs that have a free slot. The oldest is filled first, so that the others can become empty.
    with_room: FxHashMap<Class, BTreeSet<u64>>,
    slabs_made: u64,
}

impl<M> Default for Slabs<M> {
    fn default() -> Self {
        Self { slabs: FxHashMap::default(), with_room: FxHashMap::default(), slabs_made: 0 }
    }
}

impl<M> Slabs<M> {
    /// Takes a slot, and returns it with its slab's memory. `allocate` is called if a new slab is needed.
    pub fn take(&mut self, class: Class, allocate: impl FnOnce() -> Option<M>) -> Option<(Slot, &M)> {
        let with_room = self.with_room.entry(class).or_default();
        if with_room.is_empty() {
            let free_offsets = (0..class.slots()).rev().map(|index| index * class.slot_bytes).collect();
            self.slabs.insert(self.slabs_made, Slab { class, memory: allocate()?, free_offsets });
            with_room.insert(self.slabs_made);
            self.slabs_made += 1;
        }
        let id = *with_room.first()?;
        let slab = self.slabs.get_mut(&id)?;
        let offset = slab.free_offsets.pop()?;
        if slab.free_offsets.is_empty() {
            with_room.remove(&id);
        }
        Some((Slot { slab: id, offset }, &slab.memory))
    }

    /// Frees a slot, and returns the memory of its slab if that is now empty.
    pub fn give_back(&mut self, slot: Slot) -> Option<M> {
        let slab = self.slabs.get_mut(&slot.slab)?;
        let with_room = self.with_room.get_mut(&slab.class)?;
        slab.free_offsets.push(slot.offset);
        if (slab.free_offsets.len() as u64) < slab.class.slots() {
            with_room.insert(slot.slab);
            return None;
        }
        with_room.remove(&slot.slab);
        self.slabs.remove(&slot.slab).map(|slab| slab.memory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_aligned_and_waste_little() {
        for size in (1..=LARGEST_SLOT).step_by(997) {
            let Class { slot_bytes, .. } = Class::of(size, 256, 0, false).unwrap();
            assert!(slot_bytes % 256 == 0 && (size..=size + (size / 8).max(255)).contains(&slot_bytes), "{size}");
        }
        assert_eq!(Class::of(LARGEST_SLOT + 1, 256, 0, false), None);
    }

    #[test]
    fn gaps_are_filled_first_and_an_empty_slab_is_returned() {
        let (mut slabs, class) = (Slabs::default(), Class::of(LARGEST_SLOT, 16, 0, false).unwrap());
        let slots: Vec<_> = (0..5).map(|index| slabs.take(class, || Some(index)).unwrap().0).collect();
        assert_eq!(slabs.give_back(slots[1]), None);
        assert_eq!(slabs.take(class, || None), Some((slots[1], &0)));
        assert_eq!(slabs.give_back(slots[4]), Some(4));
        assert_eq!(slabs.take(class, || None), None);
    }
}
