//! Tests of `libtuff.so`, which use only the functions that it exports.
//!
//! Each test's body runs in a child process with the library preloaded, so it has its own server, counters and
//! environment. The suites import the harness and never each other. `docs/internals/testing.md` says how to run and add tests.
//!
//! Bodies and their helpers are `unsafe fn`s, since they consist of C calls. Their one safety requirement is to run in
//! such a child process, where a crash only fails the test.

#![allow(unsafe_op_in_unsafe_fn)]

// This replaces `#[test]` in every module with an attribute that registers the function with `harness::runner`.
#[macro_use]
extern crate tuff_test_attribute;

#[macro_use]
mod harness;

mod cli;
mod emulation;
mod gl;
mod reliability;
mod scaling;
mod wsi;

fn main() -> std::process::ExitCode {
    harness::runner::run()
}
