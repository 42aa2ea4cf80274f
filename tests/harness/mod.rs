//! What the tests are made of: child processes, bindings, contexts, things to draw, and X11.

mod bindings;
pub mod c;
mod child;
mod context;
mod scene;
pub mod x11;

pub use std::ptr::{null, null_mut};

pub use bindings::{counter, egl, gl, hold_server, release_server, symbol};
pub use child::{Child, built};
pub use context::*;
pub use scene::*;

/// Makes a test of each function, which runs once with each memory layout.
///
/// The setting is `alone`, `with_x11` for an X server, or `in_each_api` for a current context of each API in turn.
macro_rules! tests {
    ($setting:ident: $($name:ident),* $(,)?) => {
        mod $setting {
            $(
                #[test]
                fn $name() {
                    crate::harness::$setting(super::$name);
                }
            )*
        }
    };
}

pub fn alone(body: unsafe fn()) {
    in_each_layout(Child::new, body);
}

pub fn with_x11(body: unsafe fn()) {
    in_each_layout(|| Child::new().with_x11(), body);
}

pub fn in_each_api(body: unsafe fn()) {
    in_each_layout(|| Child::new().in_each_api(), body);
}

pub fn in_each_layout(child: impl Fn() -> Child, body: unsafe fn()) {
    for layout in ["discrete", "unified"] {
        child().env("TUFF_MEMORY_LAYOUT", layout).run(body).assert_passed();
    }
}
