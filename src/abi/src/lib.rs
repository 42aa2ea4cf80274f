//! `libtuff.so`: the entry points of GL, GLES, EGL and GLX, and how programs come to use them.
//!
//! This crate joins the client (`tuff-gl`) to the server (`tuff-vulkan`). Entry points run on the
//! application's threads, and no panic leaves one. Loading the library runs no code of Tuff's.
//!
//! The exports' safety requirements are those of their specifications.

mod addresses;
mod capture;
mod control;
mod describe;
mod device;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod dlopen;
mod egl;
mod environment;
mod exit;
mod fork;
mod gl;
#[cfg(target_os = "linux")]
mod glvnd;
mod glx;
mod launcher;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linker;
mod log;
mod selftest;
mod signature;
mod stats;
mod timeline;
mod winsys;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `body`, and gives `failure` if it panics. The panic hook has logged the message by then.
#[inline(always)]
fn guard<T>(failure: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).map_err(|payload| discard(payload)).unwrap_or(failure)
}

/// Drops a panic's payload. An entry point that did so itself, or called something that could unwind, would save three
/// more registers on every call.
#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "only Rust calls it, and the C ABI is there to rule out unwinding")]
extern "C" fn discard(_payload: Box<dyn std::any::Any + Send>) {}

/// Stores an output of a C function that allows it to be left out.
fn store<T>(output: Output<T>, value: T) {
    if let Some(output) = output {
        output.write(value);
    }
}

/// A pointer through which a C function returns a value, or null.
type Output<'a, T> = Option<&'a mut std::mem::MaybeUninit<T>>;
