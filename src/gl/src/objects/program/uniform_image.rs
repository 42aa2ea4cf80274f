//! A context's copy of the default-block uniforms of the executable that draws.
//!
//! The default uniform block holds the uniforms outside any named block. The compiler lays them out in one *uniform
//! image*, whose first [`PUSH_WORDS`] words are push constants and whose rest is a uniform buffer. The copy is what
//! draws send. It also holds the GL state that shaders read, which differs between contexts, and it notes what has
//! changed since the last draw. No uniform straddles the two parts. Only the context's thread uses it.

use std::ops::Range;

use glam::{BVec4A, Vec4};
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
        self.note_change(start, (1 << words.len()) - 1)
    }

    /// The same for words whose number is a constant, which are then compared and copied in vector registers.
    #[inline(always)]
    pub fn store_array<const N: usize>(&mut self, start: usize, words: [u32; N]) -> Dirty {
        let own: &mut [u32; N] = self.words[start..].first_chunk_mut().expect("a uniform lies inside its image");
        let mut changed = 0;
        for index in 0..N {
            changed |= own[index] ^ words[index];
        }
        *own = words;
        if changed == 0 { Dirty::empty() } else { self.note_change(start, (1 << N) - 1) }
    }

    /// The same for a matrix, whose columns each take four words. A translation changes only the last, and then only that
    /// is sent. A zero that only changes its sign does not count as a change.
    #[inline(always)]
    pub fn store_matrix<const COLUMNS: usize>(&mut self, start: usize, columns: [Vec4; COLUMNS]) -> Dirty {
        let own: &mut [[f32; 4]] = bytemuck::cast_slice_mut(&mut self.words[start..start + 4 * COLUMNS]);
        let (mut leading, mut last) = (BVec4A::FALSE, BVec4A::FALSE);
        for index in 0..COLUMNS {
            leading |= last;
            last = Vec4::from_array(own[index]).cmpne(columns[index]);
            own[index] = columns[index].to_array();
        }
        match (last.any(), leading.any()) {
            (_, true) => self.note_change(start, (1 << (4 * COLUMNS)) - 1),
            (true, false) => self.note_change(start, 0xf << (4 * (COLUMNS - 1))),
            (false, false) => Dirty::empty(),
        }
    }

    /// `changed` has a bit for each word from `start` on.
    #[inline(always)]
    fn note_change(&mut self, start: usize, changed: u32) -> Dirty {
        if start >= PUSH_WORDS {
            self.upload = None;
            return Dirty::LOOSE_BLOCK;
        }
        self.unsent |= changed << start;
        Dirty::PUSH_CONSTANTS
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
        image.store_matrix(4, [Vec4::ZERO, Vec4::ZERO, Vec4::ZERO, Vec4::ONE]);
        assert_eq!(image.take_push_constants(), Some((64, &[1f32.to_bits(); 4][..])));
    }
}
