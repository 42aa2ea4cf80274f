//! Ownership of the server's objects: tracking their last use, and deferring their deletion.
//!
//! A [`Resource`] gives out its handle only while it records the use, so no use is missed. It is busy until the GPU has
//! completed the last use by every context. Any thread may drop it, which puts its handle in the [`DeletionQueue`]. The
//! destruction is recorded once no other context holds an unpublished record that names it.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use smallvec::SmallVec;
use tuff_wire::{BufferHandle, Clocks, ImageHandle, ProgramHandle, SequenceNumber, Stream, SyncPoint, record};

use crate::lock::{Mutex, rank};

pub type SyncPoints = SmallVec<[SyncPoint; 1]>;

/// The last use of a resource by each context. The first context to use it, which is usually the only one, takes no
/// lock.
#[derive(Default)]
#[repr(C)]
pub struct LastUses {
    first: OnceLock<Arc<Clocks>>,
    first_sequence: AtomicU64,
    others: OnceLock<Box<Mutex<Vec<SyncPoint>, rank::LastUses>>>,
}

impl LastUses {
    /// Prefetches the cache line that [`Self::mark`] writes.
    #[inline(always)]
    pub fn expect_mark(&self) {
        tuff_wire::claim_line(&self.first_sequence);
    }

    /// Records a use in the chunk `now`.
    #[inline(always)]
    pub fn mark(&self, now: &SyncPoint) {
        if Arc::ptr_eq(self.first.get_or_init(|| now.clocks.clone()), &now.clocks) {
            self.first_sequence.store(now.sequence.0, Ordering::Relaxed);
        } else {
            self.mark_other(now);
        }
    }

    #[cold]
    fn mark_other(&self, now: &SyncPoint) {
        let mut others = self.others.get_or_init(Box::default).lock();
        others.retain(|other| !Arc::ptr_eq(&other.clocks, &now.clocks) && !other.is_completed());
        others.push(now.clone());
    }

    fn first_pending(&self) -> Option<(&Arc<Clocks>, SequenceNumber)> {
        let sequence = SequenceNumber(self.first_sequence.load(Ordering::Relaxed));
        self.first.get().filter(|clocks| clocks.completed() < sequence).map(|clocks| (clocks, sequence))
    }

    pub fn is_busy(&self) -> bool {
        self.first_pending().is_some()
            || self.others.get().is_some_and(|others| others.lock().iter().any(|other| !other.is_completed()))
    }

    /// Whether a context other than the one whose open chunk is `now` has a use that has not completed.
    #[inline]
    pub fn is_busy_elsewhere(&self, now: &SyncPoint) -> bool {
        let is_other = |clocks: &Arc<Clocks>| !Arc::ptr_eq(clocks, &now.clocks);
        self.first_pending().is_some_and(|(clocks, _)| is_other(clocks))
            || self.others.get().is_some_and(|others| {
                others.lock().iter().any(|other| is_other(&other.clocks) && !other.is_completed())
            })
    }

    /// The uses that have not completed.
    pub fn pending(&self) -> SyncPoints {
        let mut pending = SyncPoints::new();
        pending.extend(self.first_pending().map(|(clocks, sequence)| SyncPoint { clocks: clocks.clone(), sequence }));
        if let Some(others) = self.others.get() {
            pending.extend(others.lock().iter().filter(|other| !other.is_completed()).cloned());
        }
        pending
    }
}

/// A server object that is waiting to be destroyed.
pub enum Deletion {
    Buffer(BufferHandle),
    Image(ImageHandle),
    Program(ProgramHandle),
}

impl Deletion {
    fn record(self, stream: &mut Stream) {
        match self {
            Self::Buffer(buffer) => stream.write(record::DestroyBuffer { buffer }),
            Self::Image(image) => stream.write(record::DestroyImage { image }),
            Self::Program(program) => stream.write(record::DestroyProgram { program }),
        }
    }
}

/// A handle whose object is destroyed through the [`DeletionQueue`].
pub trait Deletable: Copy {
    fn deletion(self) -> Deletion;
}

macro_rules! impl_deletable {
    ($($handle:ty => $variant:ident),*) => {$(
        impl Deletable for $handle {
            fn deletion(self) -> Deletion {
                Deletion::$variant(self)
            }
        }
    )*};
}

impl_deletable!(BufferHandle => Buffer, ImageHandle => Image, ProgramHandle => Program);

/// The owner of one of the server's objects.
#[repr(C)]
pub struct Resource<H: Deletable> {
    handle: H,
    pub last_uses: LastUses,
    deletions: Arc<DeletionQueue>,
}

impl<H: Deletable> Resource<H> {
    pub fn new(handle: H, deletions: &Arc<DeletionQueue>) -> Self {
        Self { handle, last_uses: LastUses::default(), deletions: deletions.clone() }
    }

    /// Returns the handle for records in the stream's open chunk, and makes that chunk the context's last use.
    #[inline(always)]
    pub fn use_in(&self, stream: &Stream) -> H {
        self.last_uses.mark(stream.now());
        self.handle
    }
}

impl<H: Deletable> Drop for Resource<H> {
    fn drop(&mut self) {
        let mut entries = self.deletions.entries.lock();
        entries.unchecked.push((self.handle.deletion(), self.last_uses.pending()));
        self.deletions.occupied.store(true, Ordering::Relaxed);
    }
}

/// An object that has been dropped, with its uses that had not completed.
type Dropped = (Deletion, SyncPoints);

#[derive(Default)]
struct Entries {
    unchecked: Vec<Dropped>,
    /// The objects that another context's open chunk names, grouped by that chunk. A context may stay idle for ever, so
    /// they are looked at again only once the chunk has been published.
    blocked: Vec<(SyncPoint, Vec<Dropped>)>,
}

/// The objects that have been dropped but not yet destroyed.
#[derive(Default)]
pub struct DeletionQueue {
    entries: Mutex<Entries, rank::Deletions>,
    /// Whether the queue has any entry, so that the end of a call can skip the lock.
    occupied: AtomicBool,
}

impl DeletionQueue {
    /// Records the destruction of each object whose uses will all reach the server first. It must be called only
    /// between GL calls, since a call may drop an object that its later records still name.
    #[inline]
    pub fn collect(&self, stream: &mut Stream) {
        if self.occupied.load(Ordering::Relaxed) {
            self.destroy_unused(stream);
        }
    }

    fn destroy_unused(&self, stream: &mut Stream) {
        let own = stream.now().clocks.context();
        let comes_first = |user: &SyncPoint| user.is_published() || user.clocks.context() == own;
        let Entries { unchecked, blocked } = &mut *self.entries.lock();
        unchecked.extend(blocked.extract_if(.., |(chunk, _)| comes_first(chunk)).flat_map(|(_, dropped)| dropped));
        for (deletion, users) in unchecked.drain(..) {
            let Some(user) = users.iter().find(|user| !comes_first(user)).cloned() else {
                deletion.record(stream);
                continue;
            };
            let is_same =
                |chunk: &SyncPoint| Arc::ptr_eq(&chunk.clocks, &user.clocks) && chunk.sequence == user.sequence;
            match blocked.iter_mut().find(|(chunk, _)| is_same(chunk)) {
                Some((_, dropped)) => dropped.push((deletion, users)),
                None => blocked.push((user, vec![(deletion, users)])),
            }
        }
        self.occupied.store(!blocked.is_empty(), Ordering::Relaxed);
    }
}
