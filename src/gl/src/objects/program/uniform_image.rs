//! A context's copy of the default-block uniforms of the executable that draws.
//!
//! The default uniform block holds the uniforms outside any named block. The compiler lays them out in one *uniform
//! image*, whose first [`PUSH_WORDS`] words are push constants and whose rest is a uniform buffer. The copy is what
//! draws send. It also holds the GL state that shaders read, which differs between contexts, and it notes what has
//! changed since the last draw. No uniform straddles the two parts. Only the context's thread uses it.

use std::ops::Range;

use tuff_wire::{BufferRange, SequenceNumber};

use crate::{Result, state::Dirty, stream::Recorder};

const PUSH_WORDS: usize = tuff_wire::PUSH_CONSTANT_BYTES / 4;

#[derive(Default)]
pub struct UniformImage {
    words: Vec<u32>,
    /// A bit for each push-constant word that the server does not have.
    unsent: u32,
    /// A bit for each push-constant word that the executable uses.
    pushed: u32,
    /// The chunk in which the uniform buffer part was last uploaded, and where to, unless it has changed since.
    upload: Option<(SequenceNumber, BufferRange)>,
}

impl UniformImage {
    /// Starts again from an executable's values.
    pub(super) fn load(&mut self, words: impl Iterator<Item = u32>, push_constant_bytes: u32) {
        self.words.clear();
        self.words.extend(words);
        self.pushed = ((1u64 << (push_constant_bytes / 4)) - 1) as u32;
        (self.unsent, self.upload) = (self.pushed, None);
    }

    /// Notes that another program's push constants have replaced these on the server.
    #[inline]
    pub(super) fn resend(&mut self) {
        self.unsent = self.pushed;
    }

    /// Writes `words` from the word `start` on, and returns what that makes dirty.
    #[inline(always)]
    pub fn store(&mut self, start: usize, words: &[u32]) -> Dirty {
        let own = &mut self.words[start..start + words.len()];
        // For so few words, comparing them one by one is faster than calling `memcmp`.
        if own.iter().zip(words).fold(0, |changed, (old, new)| changed | (old ^ new)) == 0 {
            return Dirty::empty();
        }
        own.copy_from_slice(words);
        if start >= PUSH_WORDS {
            self.upload = None;
            return Dirty::LOOSE_BLOCK;
        }
        self.unsent |= ((1 << words.len()) - 1) << start;
        Dirty::PUSH_CONSTANTS
    }

    /// The same for a matrix, whose columns each take four words. Only the columns that change are sent, and a translation changes only the last.
    #[inline(always)]
    pub fn store_matrix<const COLUMNS: usize>(&mut self, start: usize, columns: [u128; COLUMNS]) -> Dirty {
        let own = self.words[start..start + 4 * COLUMNS].as_chunks_mut::<4>().0;
        let mut changed = 0;
        for (index, (own, column)) in own.iter_mut().zip(columns).enumerate() {
            let old: u128 = bytemuck::cast(std::mem::replace(own, bytemuck::cast(column)));
            changed |= (u32::from(old != column) * 0xf) << (4 * index);
        }
        if changed == 0 {
            Dirty::empty()
        } else if start >= PUSH_WORDS {
            self.upload = None;
            Dirty::LOOSE_BLOCK
        } else {
            self.unsent |= changed << start;
            Dirty::PUSH_CONSTANTS
        }
    }

    /// The offset in bytes and the words of the push constants that have changed since the last call.
    #[inline(always)]
    pub fn take_push_constants(&mut self) -> Option<(u32, &[u32])> {
        let unsent = std::mem::take(&mut self.unsent);
        let changed: Range<usize> = unsent.trailing_zeros() as usize..unsent.checked_ilog2()? as usize + 1;
        Some((4 * changed.start as u32, &self.words[changed]))
    }

    /// The uniform buffer part, if there is one, in memory that the open chunk can read.
    #[inline]
    pub fn uploaded_block(&mut self, recorder: &mut Recorder) -> Result<Option<BufferRange>> {
        let block: &[u8] = bytemuck::cast_slice(&self.words[PUSH_WORDS..]);
        if !block.is_empty() && self.upload.is_none_or(|(chunk, _)| chunk != recorder.stream.sequence_number()) {
            let start = recorder.transient_copy(block, recorder.capabilities().limits.uniform_alignment.max(16))?;
            self.upload = Some((recorder.stream.sequence_number(), start.with_size(block.len() as u32)));
        }
        Ok(self.upload.unzip().1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent_image() -> UniformImage {
        let mut image = UniformImage::default();
        image.load([0; PUSH_WORDS + 4].into_iter(), 80);
        assert_eq!(image.take_push_constants(), Some((0, &[0; 20][..])));
        image
    }

    #[test]
    fn only_the_span_of_changed_push_constants_is_sent() {
        let mut image = sent_image();
        assert_eq!(image.store(2, &[0, 0]), Dirty::empty());
        assert_eq!(image.take_push_constants(), None);
        assert_eq!(image.store(2, &[7]) | image.store(4, &[9]), Dirty::PUSH_CONSTANTS);
        assert_eq!(image.take_push_constants(), Some((8, &[7, 0, 9][..])));
        assert_eq!(image.store(PUSH_WORDS, &[1]), Dirty::LOOSE_BLOCK);
        assert_eq!(image.take_push_constants(), None);
    }

    #[test]
    fn a_translation_sends_one_column() {
        let mut image = sent_image();
        image.store_matrix::<4>(4, bytemuck::cast([[0u32; 4], [0; 4], [0; 4], [1, 2, 3, 4]]));
        assert_eq!(image.take_push_constants(), Some((64, &[1, 2, 3, 4][..])));
    }
}
