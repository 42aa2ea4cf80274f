//! `TUFF_GL_VERSION`: the numbers that follow it, and what stays true. The `powervr` profile reaches only 3.3.

use x11_dl::glx::Glx;

use super::windows::glx_context;
use crate::harness::x11::Window;
use crate::harness::*;

fn reporting(version: &str) -> Child {
    Child::new().env("TUFF_DEVICE_PROFILE", "powervr").env("TUFF_GL_VERSION", version)
}

unsafe fn egl_grants(context: &Context, [major, minor]: [i32; 2]) -> bool {
    let request = attributes(&[(egl::CONTEXT_MAJOR_VERSION, major), (egl::CONTEXT_MINOR_VERSION, minor)]);
    !egl::CreateContext(context.display, context.config, null(), request.as_ptr()).is_null()
}

unsafe fn assert_reports([major, minor]: [i32; 2]) {
    for api in [Api::Core, Api::Compatibility] {
        let context = Context::current(api);
        assert_eq!([integer(gl::MAJOR_VERSION), integer(gl::MINOR_VERSION)], [major, minor]);
        assert!(string(gl::VERSION).starts_with(&format!("{major}.{minor} (")));
        assert_eq!(string(gl::SHADING_LANGUAGE_VERSION), format!("{major}.{minor}0"));
        assert!(egl_grants(&context, [major, minor]) && !egl_grants(&context, [4, 6]));
    }
}

#[test]
fn a_higher_version_changes_the_numbers_but_not_the_extensions_or_es() {
    unsafe fn body() {
        assert_reports([4, 5]);
        assert!(!offers("ARB_tessellation_shader"));
        let shader = gl::CreateShader(gl::VERTEX_SHADER);
        gl::ShaderSource(shader, 1, &c"#version 450\nvoid main() { gl_Position = vec4(0.0); }".as_ptr(), null());
        gl::CompileShader(shader);
        let mut is_compiled = 0;
        gl::GetShaderiv(shader, gl::COMPILE_STATUS, &mut is_compiled);
        assert_eq!(is_compiled, 1);
        Context::current(Api::Es);
        assert!(string(gl::VERSION).starts_with("OpenGL ES 3."));
    }
    reporting("4.5").env("TUFF_GLSL", "strict").run(body).assert_passed();
}

#[test]
fn a_lower_version_refuses_the_contexts_above_it() {
    unsafe fn body() {
        assert_reports([4, 1]);
        assert!(offers("ARB_compute_shader"));
    }
    reporting("4.1").env("TUFF_DEVICE_PROFILE", "").run(body).assert_passed();
}

#[test]
fn auto_gives_the_devices_own_version() {
    unsafe fn body() {
        assert_reports([3, 3]);
    }
    let outcome = reporting("auto").run(body).assert_passed();
    assert!(outcome.log().is_empty(), "{outcome}");
}

#[test]
fn glx_grants_the_reported_version() {
    unsafe fn body() {
        let (glx, window) = (Glx::open().unwrap(), Window::open(1, 1));
        assert!(!glx_context(&glx, &window, [4, 6]).1.is_null());
    }
    reporting("4.6").with_x11().run(body).assert_passed();
}
