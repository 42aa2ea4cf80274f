//! What the tests are made of: child processes, bindings, contexts, things to draw, and X11.

mod bindings;
pub mod c;
mod child;
mod context;
pub mod draws;
mod scene;
pub mod wayland;
pub mod x11;

pub use std::ptr::{null, null_mut};

pub use bindings::{counter, egl, gl, hold_server, release_server, symbol};
pub use child::{Child, built, effort};
pub use context::*;
pub use scene::*;

/// Makes a test of each function, which runs [`on_each_device`].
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
    on_each_device(Child::new, body);
}

pub fn with_x11(body: unsafe fn()) {
    on_each_device(|| Child::new().with_x11(), body);
}

pub fn in_each_api(body: unsafe fn()) {
    on_each_device(|| Child::new().in_each_api(), body);
}

pub fn on_desktop(body: unsafe fn()) {
    on_each_device(|| Child::new().in_apis(&[Api::Core, Api::Compatibility]), body);
}

pub fn in_compatibility(body: unsafe fn()) {
    on_each_device(|| Child::new().in_apis(&[Api::Compatibility]), body);
}

pub const PROFILES: [&str; 4] = ["baseline", "adreno6", "mali", "powervr"];

/// The device profile of this run, which children inherit.
pub fn profile() -> Option<String> {
    std::env::var("TUFF_DEVICE_PROFILE").ok().filter(|name| !name.is_empty())
}

/// Whether the current context may lack part of OpenGL 4.6. On lavapipe with no profile it may not.
pub unsafe fn is_restricted() -> bool {
    profile().is_some() || !string(gl::RENDERER).contains("llvmpipe")
}

/// Whether the device does without this row of the feature table. It needs no context.
pub fn device_lacks(row: &str) -> bool {
    let info = std::process::Command::new(built("tuff")).arg("info").output().unwrap().stdout;
    String::from_utf8(info).unwrap().contains(&format!(" {row} "))
}

/// Runs the body as on a discrete GPU, as with unified memory, and as on a phone that needs the fallbacks.
/// Under a profile it runs once, as that phone.
pub fn on_each_device(child: impl Fn() -> Child, body: unsafe fn()) {
    const FALLBACKS: &str = "format_list,byte_indices,list_restart,multi_draw,multi_draw_indirect,depth_clip_control,\
        bresenham_lines,cube_seams,custom_border,native_blits,draw_by_offset,mapped_video_memory,+clear_by_drawing";
    if profile().is_some() {
        child().run(body).assert_passed();
        return;
    }
    for (layout, disabled) in [("discrete", ""), ("unified", ""), ("unified", FALLBACKS)] {
        child().env("TUFF_MEMORY_LAYOUT", layout).env("TUFF_DISABLE", disabled).run(body).assert_passed();
    }
}
