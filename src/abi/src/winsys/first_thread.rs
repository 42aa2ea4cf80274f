//! A pointer that belongs to one thread at a time, and that is quicker for it to read than a thread-local.
//!
//! Nearly every program draws from one thread. Android has no ELF thread-locals before API 29, and the slots that bionic
//! reserves for GL belong to the system's driver, which launchers load too. So the owner is known by its thread pointer,
//! which one instruction reads. Only the owner reads or writes the value.
//!
//! A later thread may get the same thread pointer, so the owner must release the value before it ends.

use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// No thread has a null thread pointer.
const NOBODY: usize = 0;

/// A number that differs for every running thread.
#[inline(always)]
fn thread_pointer() -> usize {
    #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
    // SAFETY: each ABI lets any code read its thread pointer in this way, and it is constant for a thread.
    unsafe {
        let pointer;
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, fs:0", out(reg) pointer, options(pure, nomem, nostack, preserves_flags));
        pointer
    }
    #[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
    // SAFETY: it has no requirement.
    unsafe {
        libc::pthread_self() as usize
    }
}

pub struct FirstThread<T> {
    owner: AtomicUsize,
    value: AtomicPtr<T>,
}

impl<T> FirstThread<T> {
    pub const fn new() -> Self {
        Self { owner: AtomicUsize::new(NOBODY), value: AtomicPtr::new(null_mut()) }
    }

    /// The value, if the calling thread owns it.
    #[inline(always)]
    pub fn get(&self) -> Option<NonNull<T>> {
        NonNull::new(self.value.load(Relaxed)).filter(|_| self.owner.load(Relaxed) == thread_pointer())
    }

    /// Does nothing if some thread owns the value already.
    pub fn claim(&self, value: NonNull<T>) {
        if self.owner.compare_exchange(NOBODY, thread_pointer(), Acquire, Relaxed).is_ok() {
            self.value.store(value.as_ptr(), Relaxed);
        }
    }

    /// Does nothing unless the calling thread is the owner.
    pub fn release(&self) {
        _ = self.owner.compare_exchange(thread_pointer(), NOBODY, Release, Relaxed);
    }

    /// Only for a process that has one thread.
    pub fn clear(&self) {
        self.owner.store(NOBODY, Relaxed);
    }
}
