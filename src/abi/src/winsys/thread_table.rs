//! A small table of pointers by thread, for AArch64, which is quicker to read than a thread-local.
//!
//! Android has no ELF thread-locals before API 29, and the slots that bionic reserves for GL belong to the system's
//! driver, which launchers load too. So a thread is known by its thread pointer, which one instruction reads. An entry
//! is claimed, read and given up by one thread only. A thread that finds its entry taken goes without.
//!
//! A later thread may get the same thread pointer, so a thread must give its entry up before it ends.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const INDEX_BITS: u32 = 6;
/// The owner of a free entry. No thread has a null thread pointer.
const NOBODY: usize = 0;

#[derive(Clone, Copy)]
pub struct ThreadPointer(usize);

#[inline(always)]
pub fn thread_pointer() -> ThreadPointer {
    let pointer;
    // SAFETY: any code may read this register, and it is constant for a thread.
    unsafe { std::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags)) };
    ThreadPointer(pointer)
}

struct Entry<T> {
    owner: AtomicUsize,
    value: AtomicPtr<T>,
}

pub struct ThreadTable<T>([Entry<T>; 1 << INDEX_BITS]);

impl<T> ThreadTable<T> {
    pub const fn new() -> Self {
        Self([const { Entry { owner: AtomicUsize::new(NOBODY), value: AtomicPtr::new(null_mut()) } }; 1 << INDEX_BITS])
    }

    /// Threads' pointers differ by whole stacks, so the bits above the page offset are mixed by Fibonacci hashing.
    #[inline(always)]
    fn entry(&self, thread: ThreadPointer) -> &Entry<T> {
        &self.0[(((thread.0 >> 12) as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - INDEX_BITS)) as usize]
    }

    #[inline(always)]
    pub fn get(&self, thread: ThreadPointer) -> Option<NonNull<T>> {
        let entry = self.entry(thread);
        NonNull::new(entry.value.load(Relaxed)).filter(|_| entry.owner.load(Relaxed) == thread.0)
    }

    pub fn insert(&self, thread: ThreadPointer, value: NonNull<T>) {
        let entry = self.entry(thread);
        if entry.owner.compare_exchange(NOBODY, thread.0, Acquire, Relaxed).is_ok() {
            entry.value.store(value.as_ptr(), Relaxed);
        }
    }

    pub fn remove(&self, thread: ThreadPointer) {
        _ = self.entry(thread).owner.compare_exchange(thread.0, NOBODY, Release, Relaxed);
    }

    /// Only for a process that has one thread.
    pub fn clear(&self) {
        self.0.iter().for_each(|entry| entry.owner.store(NOBODY, Relaxed));
    }
}
