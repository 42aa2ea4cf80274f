//! Records, packed for the trip to the server.
//!
//! One thread owns a chunk at a time: a client fills it, the server reads it, and it goes back to be filled again.
//! A record is a header word (opcode, and the length of its tail), its fields, then its tail. Only
//! [`Chunk::push_with_tail`] writes words, and only whole records are removed, which makes reading them back sound.

use std::{any::Any, fmt, marker::PhantomData, mem::MaybeUninit, ops::Range, slice, sync::Arc};

use crate::record::{Payload, Record};

type Word = MaybeUninit<u32>;

/// Small enough to stay in cache between the two threads, large enough that publishing costs nothing by comparison.
const FULL_WORDS: usize = 64 * 1024 / size_of::<Word>();
/// A chunk ends between calls, so the call that fills it needs room to finish.
const SLACK_WORDS: usize = FULL_WORDS / 8;
const OPCODE_BITS: u32 = 8;

/// How far ahead a chunk is prefetched. The other thread's core used its lines last, and taking one over is as slow as
/// several draws.
const PREFETCHED_BYTES: usize = 512;

/// Asks for the cache line, to write to it soon. Any address will do.
#[inline(always)]
pub fn claim_line<T>(address: *const T) {
    // SAFETY: a prefetch changes nothing and never faults.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
}

/// Asks for the cache line, to read it soon. Any address will do.
#[inline(always)]
fn fetch_line<T>(address: *const T) {
    // SAFETY: a prefetch changes nothing and never faults.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetcht0 [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
}

#[inline(always)]
const fn words_for(bytes: usize) -> usize {
    bytes.div_ceil(size_of::<Word>())
}

/// Stands in a record for a value that is not plain data and travels beside it.
pub struct Parcel<T>(u32, PhantomData<fn() -> T>);

impl<T> Clone for Parcel<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Parcel<T> {}

impl<T> fmt::Debug for Parcel<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Parcel({})", self.0)
    }
}

pub struct Chunk {
    words: Vec<Word>,
    parcels: Vec<Arc<dyn Any + Send + Sync>>,
    pub(crate) draws: u32,
    /// The words of the latest record that may be revoked.
    revocable: Option<Range<usize>>,
}

impl Default for Chunk {
    fn default() -> Self {
        Self { words: Vec::with_capacity(FULL_WORDS + SLACK_WORDS), parcels: Vec::new(), draws: 0, revocable: None }
    }
}

impl Chunk {
    /// The most items in the tail of one record.
    pub const MAX_TAIL: usize = (1 << (32 - OPCODE_BITS)) - 1;

    #[inline(always)]
    pub(crate) fn push_with_tail<R: Payload>(&mut self, record: R, tail: &[R::Tail]) {
        const { assert!(align_of::<R>() <= align_of::<Word>() && align_of::<R::Tail>() <= align_of::<Word>()) };
        assert!(tail.len() <= Self::MAX_TAIL);
        let tail_at = 1 + words_for(size_of::<R>());
        let length = tail_at + words_for(size_of_val(tail));
        self.words.reserve(length);
        // SAFETY: `length` words are reserved, words align both types, and `Word` may be uninitialised.
        unsafe {
            let start = self.words.as_mut_ptr().add(self.words.len());
            claim_line(start.wrapping_byte_add(PREFETCHED_BYTES));
            start.write(Word::new(R::OPCODE as u32 | (tail.len() as u32) << OPCODE_BITS));
            start.add(1).cast::<R>().write(record);
            start.add(tail_at).cast::<R::Tail>().copy_from_nonoverlapping(tail.as_ptr(), tail.len());
            self.words.set_len(self.words.len() + length);
        }
    }

    pub(crate) fn push_revocable<R: Payload<Tail = ()>>(&mut self, record: R) {
        let start = self.words.len();
        self.push_with_tail(record, &[]);
        self.revocable = Some(start..self.words.len());
    }

    /// Removes the last record if it is revocable, and returns whether it was.
    pub(crate) fn revoke(&mut self) -> bool {
        let last = self.revocable.take().filter(|words| words.end == self.words.len());
        last.inspect(|words| self.words.truncate(words.start)).is_some()
    }

    pub(crate) fn enclose<T: Any + Send + Sync>(&mut self, value: Arc<T>) -> Parcel<T> {
        self.parcels.push(value);
        Parcel(self.parcels.len() as u32 - 1, PhantomData)
    }

    /// The value that a record of this chunk refers to.
    pub fn open<T: Any + Send + Sync>(&self, parcel: Parcel<T>) -> Arc<T> {
        self.parcels[parcel.0 as usize].clone().downcast().expect("a parcel is opened in the chunk that enclosed it")
    }

    #[inline]
    pub fn records(&self) -> Records<'_> {
        Records(&self.words)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.words.as_slice())
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.words.len() >= FULL_WORDS
    }

    /// Empties the chunk, and gives up what one huge record made it grow by.
    pub(crate) fn reset(&mut self) {
        self.words.clear();
        self.words.shrink_to(2 * (FULL_WORDS + SLACK_WORDS));
        self.parcels.clear();
        (self.draws, self.revocable) = (0, None);
    }
}

/// The records of a chunk, in order. Always starts at a header.
pub struct Records<'a>(&'a [Word]);

impl<'a> Records<'a> {
    /// # Safety
    /// The next record is an `R`, pushed with `tail_length` items.
    #[inline(always)]
    pub(crate) unsafe fn take<R: Payload>(&mut self, tail_length: usize) -> (&'a R, &'a [R::Tail]) {
        let tail_at = 1 + words_for(size_of::<R>());
        let start = self.0.as_ptr();
        // SAFETY: this is the layout that `push_with_tail::<R>` wrote.
        unsafe {
            self.0 = self.0.get_unchecked(tail_at + words_for(tail_length * size_of::<R::Tail>())..);
            (&*start.add(1).cast(), slice::from_raw_parts(start.add(tail_at).cast(), tail_length))
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        let header = self.0.first()?;
        fetch_line(self.0.as_ptr().wrapping_byte_add(PREFETCHED_BYTES));
        // SAFETY: the iterator rests on a header, which holds the opcode and tail length of the record after it.
        unsafe {
            let header = header.assume_init();
            Some(Record::take(self, header as u8, (header >> OPCODE_BITS) as usize))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{QueryResult, record::*};

    #[test]
    fn records_come_back_in_order_with_their_tails_and_parcels() {
        let mut chunk = Chunk::default();
        let result = Arc::new(QueryResult::default());
        let parcel = chunk.enclose(result.clone());
        chunk.push_with_tail(PushConstants { offset: 16 }, &[1, 2, 3]);
        chunk.push_with_tail(Barrier {}, &[]);
        chunk.push_with_tail(WriteTimestamp { result: parcel }, &[]);
        chunk.push_with_tail(Dispatch { groups: [4, 5, 6] }, &[]);

        let records: Vec<_> = chunk.records().collect();
        let [
            Record::PushConstants(PushConstants { offset: 16 }, [1, 2, 3]),
            Record::Barrier(_),
            Record::WriteTimestamp(timestamp),
            Record::Dispatch(Dispatch { groups: [4, 5, 6] }),
        ] = records[..]
        else {
            panic!("{records:?}");
        };
        assert!(Arc::ptr_eq(&chunk.open(timestamp.result), &result));
    }

    #[test]
    fn a_record_larger_than_a_chunk_fits_and_is_not_kept_for() {
        let mut chunk = Chunk::default();
        let words = vec![7; 10 * FULL_WORDS];
        chunk.push_with_tail(PushConstants { offset: 0 }, &words);
        assert!(chunk.is_full());
        assert!(matches!(chunk.records().next(), Some(Record::PushConstants(_, tail)) if tail == words));
        chunk.reset();
        assert!(chunk.is_empty() && chunk.words.capacity() < words.len());
    }
}
