//! Generates the tests' GL and EGL bindings, with a generator that shares no code with Tuff's own.

use std::fs::File;
use std::path::PathBuf;

use gl_generator::{Api, Fallbacks, GlobalGenerator, Profile, Registry};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let gl = Registry::new(Api::Gl, (4, 6), Profile::Compatibility, Fallbacks::None, []);
    let egl = Registry::new(
        Api::Egl,
        (1, 5),
        Profile::Core,
        Fallbacks::None,
        ["EGL_MESA_platform_surfaceless", "EGL_KHR_platform_x11", "EGL_EXT_device_base", "EGL_EXT_platform_device"],
    );
    gl.write_bindings(GlobalGenerator, &mut File::create(out.join("gl.rs"))?)?;
    egl.write_bindings(GlobalGenerator, &mut File::create(out.join("egl.rs"))?)
}
