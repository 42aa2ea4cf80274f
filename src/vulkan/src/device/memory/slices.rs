//! Cuts one block into slices, in constant time, and joins free neighbours again.
//!
//! A pure policy; its owner does the locking.

use rustc_hash::FxHashMap;

/// A block is taken to be full at this many bytes a slice, which bounds the bookkeeping.
const SMALLEST_AVERAGE_SLICE: u32 = 512;

/// Padding that even the smallest slice may be given.
const SMALL_PADDING: u32 = 512;

pub struct Slices {
    /// Every offset and size is a multiple of this power of two.
    unit: u32,
    free_space: offset_allocator::Allocator,
    live: FxHashMap<u32, offset_allocator::Allocation>,
}

/// The number of units to align a slice to, so that it probably starts a whole number of vertices into the block.
///
/// A draw reaches such a slice by its base vertex alone. The stride is not known yet, but it divides the
/// size. So the size's small odd factors are taken, the most telling first, while the padding stays small.
fn period(size: u32, unit: u32) -> u32 {
    let most_padding = (size / 8).max(SMALL_PADDING);
    [7, 5, 3, 3].into_iter().fold(1, |period, factor| {
        let next = period * factor;
        if size.is_multiple_of(next) && (next - 1) * unit <= most_padding { next } else { period }
    })
}

/// The distance from one slice of `size` bytes to the next that is aligned alike.
pub fn spacing(size: u32, unit: u32) -> u32 {
    size.div_ceil(unit).next_multiple_of(period(size, unit)) * unit
}

impl Slices {
    pub fn new(size: u32, unit: u32) -> Self {
        let free_space = offset_allocator::Allocator::with_max_allocs(size / unit, size / SMALLEST_AVERAGE_SLICE + 2);
        Self { unit, free_space, live: FxHashMap::default() }
    }

    /// The offset of `size` free bytes.
    pub fn take(&mut self, size: u32) -> Option<u32> {
        let period = period(size, self.unit);
        let slice = self.free_space.allocate(size.div_ceil(self.unit) + period - 1)?;
        let offset = slice.offset.next_multiple_of(period) * self.unit;
        self.live.insert(offset, slice);
        Some(offset)
    }

    pub fn give_back(&mut self, offset: u32) {
        if let Some(slice) = self.live.remove(&offset) {
            self.free_space.free(slice);
        }
    }

    pub fn is_unused(&self) -> bool {
        self.live.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_are_aligned_and_apart_and_join_when_freed() {
        let mut slices = Slices::new(1 << 16, 64);
        let mut offsets: Vec<_> = std::iter::from_fn(|| slices.take(1016)).collect();
        offsets.sort_unstable();
        assert_eq!(offsets.len(), 64);
        assert!(offsets.windows(2).all(|pair| pair[0] % 64 == 0 && pair[1] - pair[0] >= 1016));

        offsets.iter().for_each(|&offset| slices.give_back(offset));
        assert!(slices.is_unused());
        assert_eq!(slices.take(1 << 16), Some(0));
    }

    #[test]
    fn meshes_start_a_whole_number_of_vertices_into_the_block() {
        let mut slices = Slices::new(32 << 20, 64);
        for vertices in 5000..5020 {
            for stride in [12, 20, 24, 28, 32, 36] {
                assert_eq!(slices.take(vertices * stride).unwrap() % stride, 0, "{vertices} of {stride} bytes");
            }
        }
    }
}
