//! Ending the process while the server still has work.
//!
//! `exit` runs the calling thread's thread-local destructors, then the exit handlers, newest first.
//! Vulkan drivers and layers register destructors late, as they first need things, and the server
//! must have stopped before any of them runs. So when a thread that used GL ends, or a context does, Tuff lets the work
//! so far finish and then registers its handler again, which puts it first. Java can exit from a thread of its own while
//! a context lives, so swaps renew the handler too.
//!
//! GL calls from later handlers find the device lost: they return, and draw nothing.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::{device, guard, stats};

/// The process that has a running server, or zero. A forked child has its memory but not its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

/// Called once the server has started.
pub fn watch_process() {
    OWNER.store(std::process::id(), Ordering::Relaxed);
    renew_handler();
    watch_thread();
}

/// Called on each thread that uses GL.
pub fn watch_thread() {
    struct Ending;
    impl Drop for Ending {
        fn drop(&mut self) {
            guard((), prepare);
        }
    }
    thread_local!(static ENDING: Ending = const { Ending });
    // It is gone already if this call comes from an exit handler.
    let _ = ENDING.try_with(|_| ());
}

/// Called at each swap. A handler cannot be removed, so renewals grow rarer.
pub fn note_frame() {
    static FRAMES: AtomicU64 = AtomicU64::new(0);
    if FRAMES.fetch_add(1, Ordering::Relaxed).is_power_of_two() {
        renew_handler();
    }
}

/// Puts Tuff's exit handler ahead of all that the work so far can register.
pub fn prepare() {
    if OWNER.load(Ordering::Relaxed) == std::process::id() {
        device::running().iter().for_each(|link| link.settle());
        renew_handler();
    }
}

/// Puts it ahead of all that have been registered.
fn renew_handler() {
    // Android's `atexit` is not in its C library but in the NDK's start-up files, which Tuff can be linked without.
    unsafe extern "C" {
        fn __cxa_atexit(handler: extern "C" fn(*mut c_void), argument: *mut c_void, library: *mut c_void) -> c_int;
    }
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { __cxa_atexit(stop_server, null_mut(), null_mut()) };
}

extern "C" fn stop_server(_: *mut c_void) {
    if OWNER.swap(0, Ordering::Relaxed) == std::process::id()
        && let Some(device) = device::take_for_exit()
    {
        guard((), || {
            device.link().stop_server();
            stats::save(device.link());
            device.finish_caching();
        });
    }
}
