//! The contexts of a share group, and a log through which they tell each other what they have changed. Any thread may
//! use it.
//!
//! Each context caches what it knows of shared objects. One load tells it whether the log has grown, so a context that
//! is idle, or busy with other objects, costs the rest nothing. A lone context logs nothing.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{
            AtomicU32, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use crate::lock::{Mutex, rank};

/// The changes that the log keeps. A context that has missed more drops all that it has cached.
const LOG_LENGTH: usize = 1024;

/// Something that other contexts must remove from their caches. Each holds GL's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    DeletedBuffer(u32),
    DeletedTexture(u32),
    Program(u32),
    AnyProgram,
    Lists { first: u32, count: u32 },
}

#[derive(Default)]
struct Group {
    contexts: AtomicU32,
    /// The number of changes that have ever been logged. It is written only under the lock of `log`.
    logged: AtomicU64,
    /// Advances whenever the view or the sampler of some texture may have changed.
    sampling_epoch: AtomicU64,
    log: Mutex<VecDeque<Change>, rank::Changes>,
}

#[derive(Clone, Default)]
pub struct Members(Arc<Group>);

/// One context's place in its share group, which it leaves when this is dropped.
pub struct Member {
    group: Arc<Group>,
    /// The number of logged changes that the context has dealt with.
    seen: u64,
}

impl Members {
    pub fn join(&self) -> Member {
        self.0.contexts.fetch_add(1, Relaxed);
        Member { group: self.0.clone(), seen: self.0.logged.load(Relaxed) }
    }
}

impl Member {
    /// Whether another context can name this one's objects.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.group.contexts.load(Relaxed) > 1
    }

    #[inline]
    pub fn seen(&self) -> u64 {
        self.seen
    }

    #[inline(always)]
    pub fn is_behind(&self) -> bool {
        self.group.logged.load(Relaxed) != self.seen
    }

    /// The changes that the context has not seen yet, or `None` if the log no longer has them all.
    pub fn take_changes(&mut self) -> Option<Vec<Change>> {
        let (log, logged) = (self.group.log.lock(), self.group.logged.load(Relaxed));
        let unseen = logged - std::mem::replace(&mut self.seen, logged);
        let first = (log.len() as u64).checked_sub(unseen)?;
        Some(log.range(first as usize..).copied().collect())
    }

    /// Tells the other contexts of a change. The caller has already updated its own caches.
    #[inline]
    pub fn announce(&mut self, change: Change) {
        if self.is_shared() {
            self.log(change);
        }
    }

    #[cold]
    fn log(&mut self, change: Change) {
        let mut log = self.group.log.lock();
        if log.len() == LOG_LENGTH {
            log.pop_front();
        }
        log.push_back(change);
        let earlier = self.group.logged.load(Relaxed);
        self.group.logged.store(earlier + 1, Relaxed);
        self.seen += u64::from(self.seen == earlier);
    }

    #[inline]
    pub fn sampling_epoch(&self) -> u64 {
        self.group.sampling_epoch.load(Acquire)
    }

    /// Makes the other contexts work out the views and samplers of their textures again, when they next bind one.
    pub fn announce_sampling(&self) {
        if self.is_shared() {
            self.group.sampling_epoch.fetch_add(1, Release);
        }
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.group.contexts.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_context_gets_the_changes_of_the_others_until_it_has_missed_too_many() {
        let members = Members::default();
        let mut first = members.join();
        first.announce(Change::Program(1));
        let mut second = members.join();
        first.announce(Change::Program(2));
        assert!(second.is_behind() && !first.is_behind());
        assert_eq!(second.take_changes(), Some(vec![Change::Program(2)]));
        (0..=LOG_LENGTH).for_each(|_| first.announce(Change::AnyProgram));
        assert_eq!((second.take_changes(), second.is_behind()), (None, false));
    }
}
