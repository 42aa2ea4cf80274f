//! Lets the suites run on a driver that executes nothing, such as Turnip over a no-op DRM shim.
//!
//! Every picture and readback is blank there, and a query with no result raises a GL error. With
//! `TUFF_TEST_NO_RESULTS` set, the suites' assertions evaluate their arguments and judge nothing, so that a test goes on to
//! make all its calls. It still fails on a validation message, a crash, a program that does not link, or a command that the
//! server drops.
//!
//! The macros here replace the standard ones in the modules that are declared after this one, which are the suites.

use std::sync::LazyLock;

pub fn has_results() -> bool {
    static HAS_RESULTS: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TUFF_TEST_NO_RESULTS").is_none());
    *HAS_RESULTS
}

macro_rules! assert {
    ($condition:expr $(,)?) => { assert!($condition, "assertion failed: {}", stringify!($condition)) };
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        std::assert!(holds || !crate::harness::has_results(), $($message)+)
    }};
}

macro_rules! compare {
    ($standard:ident, $left:expr, $right:expr $(, $($message:tt)*)?) => {
        match (&$left, &$right) {
            (left, right) if crate::harness::has_results() => std::$standard!(*left, *right $(, $($message)*)?),
            _ => {}
        }
    };
}

macro_rules! assert_eq {
    ($($arguments:tt)+) => { compare!(assert_eq, $($arguments)+) };
}

macro_rules! assert_ne {
    ($($arguments:tt)+) => { compare!(assert_ne, $($arguments)+) };
}
