//! The current program, and this context's copy of its uniform image.
//!
//! The copy is what draws send. It holds the GL state that shaders read, which differs between contexts, and notes
//! which words have changed since the last draw.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use super::{Executable, GlslObject};
use crate::{
    Context, Error, Result,
    draw::Dirty,
    error::require,
    names::{Shared, is_bound, name_of},
};

pub const PUSH_WORDS: usize = tuff_wire::PUSH_CONSTANT_BYTES / 4;

#[derive(Default)]
pub struct CurrentProgram {
    object: Option<Shared<GlslObject>>,
    /// The object's last successful link.
    pub linked: Option<Arc<Executable>>,
    /// What draws, and what `image` is of: `linked`, or a substitute with fixed-function stages.
    pub executable: Option<Arc<Executable>>,
    pub is_substituted: bool,
    pub image: UniformImage,
}

#[derive(Default)]
pub struct UniformImage {
    words: Vec<u32>,
    /// A bit for each push-constant word that the server does not have.
    unsent: u32,
}

impl UniformImage {
    /// Returns what that makes stale.
    #[inline(always)]
    pub fn store(&mut self, start: usize, words: &[u32]) -> Dirty {
        let own = &mut self.words[start..start + words.len()];
        // Word by word, which for these few is faster than calling `memcmp`.
        if own.iter().zip(words).fold(0, |changed, (old, new)| changed | (old ^ new)) == 0 {
            return Dirty::empty();
        }
        own.copy_from_slice(words);
        if start >= PUSH_WORDS {
            return Dirty::LOOSE_BLOCK;
        }
        self.unsent |= ((1 << words.len()) - 1) << start;
        Dirty::PUSH_CONSTANTS
    }

    /// The offset in bytes and the words of the push constants that have changed since the last call.
    #[inline]
    pub fn take_push_constants(&mut self) -> Option<(u32, &[u32])> {
        let unsent = std::mem::take(&mut self.unsent);
        let changed: Range<usize> = unsent.trailing_zeros() as usize..unsent.checked_ilog2()? as usize + 1;
        Some((4 * changed.start as u32, &self.words[changed]))
    }

    /// The uniforms that are not push constants.
    pub fn block(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words[PUSH_WORDS..])
    }
}

impl CurrentProgram {
    pub fn name(&self) -> u32 {
        name_of(&self.object)
    }

    pub fn is(&self, executable: &Arc<Executable>) -> bool {
        self.linked.as_ref().is_some_and(|own| Arc::ptr_eq(own, executable))
    }
}

impl Context {
    pub(super) fn set_linked(&mut self, linked: Option<Arc<Executable>>) {
        self.program.linked.clone_from(&linked);
        self.load_executable(linked, false);
    }

    pub(crate) fn load_executable(&mut self, executable: Option<Arc<Executable>>, is_substitute: bool) {
        let image = &mut self.program.image;
        image.words.clear();
        if let Some(executable) = &executable {
            image.words.extend(executable.values.iter().map(|word| word.load(Relaxed)));
            image.unsent = ((1u64 << (executable.reflection().push_constant_bytes / 4)) - 1) as u32;
        }
        (self.program.executable, self.program.is_substituted) = (executable, is_substitute);
        self.dirty |= Dirty::DEPENDS_ON_PROGRAM;
    }

    /// The object already counts this context among its holders.
    pub(crate) fn set_program(&mut self, program: Option<(Shared<GlslObject>, Arc<Executable>)>) {
        let (object, executable) = program.unzip();
        if let Some(old) = std::mem::replace(&mut self.program.object, object) {
            self.release(&old);
        }
        self.set_linked(executable);
    }

    pub fn use_program(&mut self, name: u32) -> Result {
        require(!self.feedbacks.current().is_capturing(), Error::InvalidOperation)?;
        if name == 0 {
            if !is_bound(&self.program.object, name) {
                self.set_program(None);
            }
            return Ok(());
        }
        let object = self.glsl_object(name)?;
        let mut state = object.program()?;
        let executable = state.executable.as_ref().ok_or(Error::InvalidOperation)?;
        // Using it again is how a context asks to see another's changes.
        if self.program.is(executable) && !self.recorder.is_shared() {
            return Ok(());
        }
        let executable = executable.clone();
        state.lifetime.holders += 1;
        drop(state);
        self.set_program(Some((object, executable)));
        Ok(())
    }
}
