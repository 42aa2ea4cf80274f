//! Each workaround for a driver bug, with its row of the feature table forced on or the bug injected by
//! `harness::driver`.
//!
//! A test checks both that the workaround acted and that the picture is right. `docs/internals/server.md` lists the bugs.

mod commands;
mod descriptors;
mod framebuffer_reads;
mod pipelines;
mod shaders;
mod vertex_output;

use crate::harness::driver::{self, Interceptor, driver};
use crate::harness::*;

/// A child with no device profile, and with `rows` as its `TUFF_DISABLE`.
fn child(rows: &str) -> Child {
    Child::new().env("TUFF_DEVICE_PROFILE", "").env("TUFF_DISABLE", rows)
}

/// Runs `body` with a row off and then with it on. `others` are forced both times.
fn with_and_without(row: &str, others: &str, body: unsafe fn()) {
    for (sign, is_on) in [("", ""), ("+", "1")] {
        let rows = [format!("{sign}{row}"), others.into()].join(",");
        let outcome = child(rows.trim_end_matches(',')).env("HAS_WORKAROUND", is_on).run(body).assert_passed();
        assert_eq!(outcome.log(), [""; 0]);
    }
}

/// In the body of [`with_and_without`], whether the row is on.
fn has_workaround() -> bool {
    std::env::var("HAS_WORKAROUND").unwrap() == "1"
}

/// Makes a context current, on a driver whose calls `interceptor` sees first.
unsafe fn start_intercepted(interceptor: Interceptor) {
    driver::install();
    driver().interceptor = Some(interceptor);
    Context::current(Api::Core);
}

/// How much a counter grows while `work` runs and completes.
unsafe fn growth(name: &str, work: impl FnOnce()) -> u64 {
    gl::Finish();
    let before = counter(name);
    work();
    gl::Finish();
    counter(name) - before
}

/// Uses a compute program that adds one to the first word of a new storage buffer.
unsafe fn counting_program() -> u32 {
    gl::BindBufferBase(gl::SHADER_STORAGE_BUFFER, 0, buffer(gl::SHADER_STORAGE_BUFFER, &0u32));
    let source = "#version 430\nlayout(local_size_x = 1) in; buffer B { uint total; }; void main() { total++; }";
    link(&[(gl::COMPUTE_SHADER, source)])
}
