//! Ending the process while the server still has work.
//!
//! `exit` runs the calling thread's thread-local destructors, then the exit handlers, newest first.
//! Vulkan drivers and layers register handlers late, as they first need things, so the server must
//! be idle before any handler runs: a thread-local's destructor sees to that. The application's
//! handlers may still call GL after it, until Tuff's own handler stops the server.

use std::sync::atomic::{AtomicU32, Ordering};

use tuff_wire::{Counter, Link, Stream, WaitCause};

use crate::environment::ENVIRONMENT;
use crate::{device, guard};

/// The process that has the server. A forked child has its memory but not its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

fn own_device() -> Option<&'static std::sync::Arc<Link>> {
    device::running().filter(|_| OWNER.load(Ordering::Relaxed) == std::process::id())
}

/// Called once the server has started.
pub fn watch_process() {
    OWNER.store(std::process::id(), Ordering::Relaxed);
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(stop_server) };
    watch_thread();
}

/// Called on each thread that uses GL. Only the main one is watched, since its end is the process's.
pub fn watch_thread() {
    struct Drain;
    impl Drop for Drain {
        fn drop(&mut self) {
            guard((), drain_server);
        }
    }
    thread_local!(static DRAIN: Drain = const { Drain });
    // SAFETY: gettid has no preconditions.
    if unsafe { libc::gettid() } as u32 == std::process::id() {
        // It is gone already if this call comes from an exit handler.
        let _ = DRAIN.try_with(|_| ());
    }
}

fn drain_server() {
    if let Some(link) = own_device() {
        link.hold_server(false);
        // All streams feed one queue, so the end of a new one comes after everything published.
        let last = Stream::new(link.clone()).now().clone();
        link.wait_completed(&last, WaitCause::Finish, None);
    }
}

extern "C" fn stop_server() {
    guard((), || {
        if let Some(link) = own_device() {
            link.stop_server();
            write_stats(link);
        }
    });
}

fn write_stats(link: &Link) {
    let Some(file) = &ENVIRONMENT.stats_file else { return };
    let entry = |&counter: &Counter| (counter.name().to_owned(), link.counters.get(counter).into());
    let stats = serde_json::Value::Object(Counter::ALL.iter().map(entry).collect());
    if let Err(error) = std::fs::write(file, format!("{stats:#}\n")) {
        tracing::warn!("TUFF_STATS: cannot write {}: {error}", file.display());
    }
}
