//! The libraries that Minecraft reaches GL through.

use crate::harness::*;

/// Each program draws a green shape on blue.
const PICTURE: &str = "Tuff drew 00ff00 0000ff\n";

#[test]
#[ignore = "needs GLFW; scripts/test runs it"]
fn glfw_draws_through_glx_and_egl() {
    let folder = tempfile::tempdir().unwrap();
    let program = c::compile("glfw.c", folder.path(), "glfw", &["-lglfw"]);
    for api in ["glx", "egl"] {
        let outcome = Child::of(&program).args(&[api]).with_x11().output().assert_passed();
        assert!(outcome.output.contains(PICTURE), "{outcome}");
    }
}

#[test]
#[ignore = "needs Java and LWJGL 2; scripts/test runs it"]
fn lwjgl_2_draws_a_display_list() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/programs/Lwjgl2.java");
    let arguments = ["-cp", "/usr/share/java/lwjgl.jar", "-Djava.library.path=/usr/lib/jni", source];
    let outcome = Child::of("java").args(&arguments).with_x11().output().assert_passed();
    assert!(outcome.output.contains(PICTURE), "{outcome}");
}
