//! EGL contexts, on pbuffers unless a test brings a window.

use std::ffi::{CStr, c_void};

use super::x11::Window;
use super::{egl, generate, gl, null, null_mut};

/// The width and height of a test's framebuffer.
pub const SIZE: i32 = 8;

pub type Handle = *const c_void;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy)]
pub struct Context {
    pub display: Handle,
    pub config: Handle,
    pub handle: Handle,
    pub surface: Handle,
}

// SAFETY: EGL's handles may be used on any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// An EGL attribute list.
pub fn attributes(pairs: &[(u32, i32)]) -> Vec<i32> {
    pairs.iter().flat_map(|&(name, value)| [name as i32, value]).chain([egl::NONE as i32]).collect()
}

pub unsafe fn surfaceless_display() -> Handle {
    let display = egl::GetPlatformDisplay(egl::PLATFORM_SURFACELESS_MESA, null_mut(), null());
    assert_eq!(egl::Initialize(display, null_mut(), null_mut()), egl::TRUE);
    display
}

impl Context {
    pub unsafe fn current(api: Api) -> Self {
        let context = Self::new(surfaceless_display(), api, null());
        context.make_current();
        // Only the core profile needs a vertex array object, but this way a test means the same in every API.
        gl::BindVertexArray(generate(gl::GenVertexArrays));
        context
    }

    /// Creates a context with an RGBA8 pbuffer that has depth and stencil.
    pub unsafe fn new(display: Handle, api: Api, share: Handle) -> Self {
        let sizes = [
            (egl::ALPHA_SIZE, 8),
            (egl::DEPTH_SIZE, 24),
            (egl::STENCIL_SIZE, 8),
            (egl::SURFACE_TYPE, egl::PBUFFER_BIT as i32),
        ];
        let (mut config, mut count) = (null(), 0);
        assert_eq!(egl::ChooseConfig(display, attributes(&sizes).as_ptr(), &mut config, 1, &mut count), egl::TRUE);
        let desktop = |profile: u32| {
            let version = [(egl::CONTEXT_MAJOR_VERSION, 3), (egl::CONTEXT_MINOR_VERSION, 3)];
            attributes(&[version[0], version[1], (egl::CONTEXT_OPENGL_PROFILE_MASK, profile as i32)])
        };
        let request = match api {
            Api::Core => desktop(egl::CONTEXT_OPENGL_CORE_PROFILE_BIT),
            Api::Compatibility => desktop(egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT),
            Api::Es => attributes(&[(egl::CONTEXT_MAJOR_VERSION, 3)]),
        };
        egl::BindAPI(if api == Api::Es { egl::OPENGL_ES_API } else { egl::OPENGL_API });
        let handle = egl::CreateContext(display, config, share, request.as_ptr());
        let size = attributes(&[(egl::WIDTH, SIZE), (egl::HEIGHT, SIZE)]);
        let surface = egl::CreatePbufferSurface(display, config, size.as_ptr());
        assert!(!handle.is_null() && !surface.is_null());
        Self { display, config, handle, surface }
    }

    pub unsafe fn make_current(&self) {
        assert_eq!(egl::MakeCurrent(self.display, self.surface, self.surface, self.handle), egl::TRUE);
    }

    pub unsafe fn release(&self) {
        assert_eq!(egl::MakeCurrent(self.display, null(), null(), null()), egl::TRUE);
    }

    pub unsafe fn destroy(self) {
        self.release();
        assert_eq!(egl::DestroySurface(self.display, self.surface), egl::TRUE);
        assert_eq!(egl::DestroyContext(self.display, self.handle), egl::TRUE);
    }
}

/// Swaps the current EGL surface.
pub unsafe fn swap() {
    assert_eq!(egl::SwapBuffers(egl::GetCurrentDisplay(), egl::GetCurrentSurface(egl::DRAW as i32)), egl::TRUE);
}

pub unsafe fn string(name: u32) -> String {
    CStr::from_ptr(gl::GetString(name).cast()).to_str().unwrap().to_owned()
}

pub unsafe fn is_es() -> bool {
    string(gl::VERSION).starts_with("OpenGL ES")
}

pub unsafe fn integer(name: u32) -> i32 {
    let mut values = [-1; 4];
    gl::GetIntegerv(name, values.as_mut_ptr());
    values[0]
}

/// Opens an X11 window, and makes a core context current on it through EGL.
pub unsafe fn egl_window(width: u32, height: u32) -> (Window, Context) {
    let window = Window::open(width, height);
    let context = enter_window(egl::GetPlatformDisplay(egl::PLATFORM_X11_KHR, window.display.cast(), null()), &window);
    (window, context)
}

/// Makes a new core context current on `window`.
pub unsafe fn enter_window(display: Handle, window: &Window) -> Context {
    assert_eq!(egl::Initialize(display, null_mut(), null_mut()), egl::TRUE);
    let mut context = Context::new(display, Api::Core, null());
    context.surface = egl::CreateWindowSurface(display, context.config, window.id, null());
    context.make_current();
    gl::BindVertexArray(generate(gl::GenVertexArrays));
    context
}

/// The current context's extensions, with their `GL_` prefix.
pub unsafe fn extensions() -> Vec<String> {
    let name = |index| CStr::from_ptr(gl::GetStringi(gl::EXTENSIONS, index).cast()).to_str().unwrap().to_owned();
    (0..integer(gl::NUM_EXTENSIONS) as u32).map(name).collect()
}

/// Whether the current context lists an extension. A name with no vendor, such as `gpu_shader5`, matches any vendor's.
pub unsafe fn offers(name: &str) -> bool {
    let matches = |listed: &str| listed == name || listed.split_once('_').is_some_and(|(_, rest)| rest == name);
    extensions().iter().filter_map(|listed| listed.strip_prefix("GL_")).any(matches)
}

#[track_caller]
pub unsafe fn assert_error(expected: u32) {
    let error = gl::GetError();
    if super::has_results() {
        assert_eq!(error, expected);
    }
}

/// Takes every GL error that is pending.
pub unsafe fn take_errors() -> Vec<u32> {
    std::iter::from_fn(|| Some(gl::GetError()).filter(|&error| error != gl::NO_ERROR)).take(8).collect()
}
