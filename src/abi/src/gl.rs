//! The GL and GLES entry points, which `build/shims.rs` generates from the lists in `commands`.
//!
//! Each runs on the application's thread, on that thread's current context. Without one it does nothing.

use tuff_gl::{Api, Context, Error, Intercepts, Result};

use crate::guard;
use crate::winsys::current;

/// Runs a command on the current context. If it fails, raises its error and returns `failure`.
#[inline(always)]
fn dispatch<T: Copy>(name: &'static str, failure: T, command: impl FnOnce(&mut Context) -> Result<T>) -> T {
    dispatch_unless(Intercepts::empty(), || failure, name, failure, command)
}

/// The same, but calls `intercepted` instead if any of the `reasons` holds for the context.
#[inline(always)]
fn dispatch_unless<T: Copy>(
    reasons: Intercepts,
    intercepted: impl FnOnce() -> T,
    name: &'static str,
    failure: T,
    command: impl FnOnce(&mut Context) -> Result<T>,
) -> T {
    let outcome = current::with_state(
        #[inline(always)]
        |context| {
            if context.is_intercepted(reasons) {
                return None;
            }
            // After a panic the context's state is undefined, which GL allows only with this error (OpenGL 4.6, section
            // 2.3.1).
            Some(guard(Err(Error::OutOfMemory), || command(context)))
        },
    );
    match outcome {
        Some(Some(Ok(result))) => {
            if reports_on_success(name) {
                deliver_debug_messages();
            }
            result
        }
        Some(Some(Err(error))) => {
            raise(error, name);
            failure
        }
        Some(None) => intercepted(),
        None => failure,
    }
}

/// Whether a command looks for debug messages even when it succeeds. The answer is a constant in each shim, so the
/// other commands pay nothing.
///
/// These commands generate messages, or run other commands, or are where a program expects to have heard of all earlier
/// errors. The only other source is the deferred draw of a `glBegin` batch, whose message waits for one of these
/// commands, an error or a swap.
#[inline(always)]
fn reports_on_success(name: &str) -> bool {
    matches!(name, "glDebugMessageInsert" | "glPushDebugGroup" | "glPopDebugGroup" | "glDebugMessageCallback")
        || matches!(name, "glCallList" | "glCallLists" | "glEndList" | "glSpecializeShader")
        || matches!(name, "glGetError" | "glFlush" | "glFinish")
}

/// Calls the debug callback with each message that is waiting. It must not be called from within `with_state`.
#[inline(never)]
pub fn deliver_debug_messages() {
    while let Some(delivery) = current::with_state(Context::take_debug_delivery).flatten() {
        // SAFETY: `with_state` has returned, so the context is not borrowed.
        guard((), || unsafe { delivery.deliver() });
    }
}

#[cold]
#[inline(never)]
fn raise(error: Error, name: &'static str) {
    guard(None, || current::with_state(|context| context.raise(error, name)));
    deliver_debug_messages();
}

#[inline(never)]
fn refuse(name: &'static str) {
    guard(None, || current::with_state(|context| context.refuse(name)));
    deliver_debug_messages();
}

/// Refuses a command that only the compatibility profile has, in any other context.
fn check_profile(context: &Context) -> Result {
    if context.api() == Api::Compatibility { Ok(()) } else { Err(Error::InvalidOperation) }
}

/// Each name costs memory that cannot be refused gracefully, so one call may ask for only so many.
fn check_name_count(count: i32) -> Result {
    if count <= 1 << 20 { Ok(()) } else { Err(Error::OutOfMemory) }
}

/// A copy of an argument for a display list.
///
/// # Safety
/// `values` is null or points to `length` values.
unsafe fn keep<T: Copy>(values: *const T, length: usize) -> Result<Option<std::sync::Arc<[T]>>> {
    if length > 1 << 20 {
        return Err(Error::OutOfMemory);
    }
    // SAFETY: the caller says so.
    Ok((!values.is_null()).then(|| (0..length).map(|index| unsafe { values.add(index).read_unaligned() }).collect()))
}

/// An entry point's one unsafe act is `FromRaw`, whose requirement GL makes of the entry point's caller.
#[allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::all)]
mod exports {
    use std::{ffi::c_void, sync::Arc};

    use tuff_gl::edge::{FromRaw, IntoRaw, TERMINATED, parameter_count};
    use tuff_gl::{Intercepts, is_proxy};

    use super::{check_name_count, check_profile, dispatch, dispatch_unless, keep, refuse};

    const WAIT_FAILED: u32 = 0x911D;

    include!(concat!(env!("OUT_DIR"), "/gl.rs"));
}
