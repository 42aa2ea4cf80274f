//! Loads an EGL library, and makes the context that a measurement draws with.
//!
//! A context is current on the thread that made it for as long as it lives. The library is never unloaded and its
//! display is never terminated, since drivers leave threads behind and an app may be using the same display.

use std::ffi::{CString, OsStr, c_char, c_void};
use std::ptr::{null, null_mut};

use serde::{Deserialize, Serialize};

use crate::gl::{Desktop, FixedFunction, Gl, functions};
use crate::{Error, Figures, Measurement, Result};

const NONE: i32 = 0x3038;
const RED_SIZE: i32 = 0x3024;
const SURFACE_TYPE: i32 = 0x3033;
const PBUFFER_BIT: i32 = 1;
const WINDOW_BIT: i32 = 4;
const RENDERABLE_TYPE: i32 = 0x3040;
const OPENGL_BIT: i32 = 8;
const OPENGL_ES3_BIT: i32 = 0x40;
const OPENGL_ES_API: u32 = 0x30A0;
const OPENGL_API: u32 = 0x30A2;
const HEIGHT: i32 = 0x3056;
const WIDTH: i32 = 0x3057;
const MAJOR_VERSION: i32 = 0x3098;
const MINOR_VERSION: i32 = 0x30FB;
const PLATFORM_X11: u32 = 0x31D5;
const PLATFORM_SURFACELESS: u32 = 0x31DD;
const PLATFORM_ANGLE: u32 = 0x3202;
const ANGLE_TYPE: isize = 0x3203;
const ANGLE_TYPE_VULKAN: isize = 0x3450;
const ANGLE_NATIVE_PLATFORM_TYPE: isize = 0x348F;

/// An EGL display, config, context or surface.
type Handle = *mut c_void;

functions! {
    /// The functions of EGL 1.4. A list of attributes must end with `NONE`.
    Egl {
        fn error() -> i32 = eglGetError();
        fn default_display() -> Handle = eglGetDisplay(null::<c_void>());
        fn bind_api(api: u32) -> u32 = eglBindAPI(api);
    } unsafe {
        fn function(name: *const c_char) -> *const c_void = eglGetProcAddress(name);
        fn initialize(display: Handle) -> u32 = eglInitialize(display, null::<i32>(), null::<i32>());
        fn choose_config(display: Handle, wanted: &[i32], config: &mut Handle) -> u32 =
            eglChooseConfig(display, wanted.as_ptr(), config, 1, &mut 0);
        fn create_context(display: Handle, config: Handle, attributes: &[i32]) -> Handle =
            eglCreateContext(display, config, null::<c_void>(), attributes.as_ptr());
        fn create_pbuffer(display: Handle, config: Handle) -> Handle =
            eglCreatePbufferSurface(display, config, &[WIDTH, 16, HEIGHT, 16, NONE]);
        fn create_window_surface(display: Handle, config: Handle, window: usize) -> Handle =
            eglCreateWindowSurface(display, config, window, null::<i32>());
        fn make_current(display: Handle, surface: Handle, context: Handle) -> u32 =
            eglMakeCurrent(display, surface, surface, context);
        fn swap_interval(display: Handle, interval: i32) -> u32 = eglSwapInterval(display, interval);
        fn swap(display: Handle, surface: Handle) -> u32 = eglSwapBuffers(display, surface);
        fn destroy_surface(display: Handle, surface: Handle) -> u32 = eglDestroySurface(display, surface);
        fn destroy_context(display: Handle, context: Handle) -> u32 = eglDestroyContext(display, context);
    }
}

functions! {
    /// The function of EGL 1.5 that chooses a platform.
    Platforms {} unsafe {
        fn display(platform: u32, native: Handle, attributes: &[isize]) -> Handle =
            eglGetPlatformDisplay(platform, native, attributes.as_ptr());
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Api {
    #[default]
    Desktop,
    Es,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Platform {
    /// The library's default display, or its surfaceless one where the default cannot be opened.
    #[default]
    Default,
    /// ANGLE's Vulkan back end.
    AngleVulkan,
}

/// Whether a workload needs the fixed functions of the compatibility profile.
#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Core,
    Compatibility,
}

/// A native window that the caller has opened.
#[derive(Clone, Copy)]
pub struct Window {
    x11_display: Handle,
    native: usize,
}

impl Window {
    /// # Safety
    /// `native` is a window on the Xlib connection `x11_display` or, if that is null, a window of the default display,
    /// such as an `ANativeWindow`. Both outlive the value.
    pub unsafe fn new(x11_display: *mut c_void, native: usize) -> Self {
        Self { x11_display, native }
    }
}

/// An implementation of EGL, with the way in which it is to be used.
pub struct Library {
    egl: Egl,
    platforms: Option<Platforms>,
    pub(crate) api: Api,
    platform: Platform,
}

impl Library {
    /// # Safety
    /// `path` names a library whose initialisers may be run, and whose EGL functions are what their names say.
    pub unsafe fn load(path: &OsStr, api: Api, platform: Platform) -> Result<Self> {
        // SAFETY: the caller vouches for the library.
        let library = unsafe { libloading::Library::new(path) };
        let library = &*Box::leak(Box::new(library.map_err(|error| Error::Failed(format!("cannot load {error}")))?));
        // SAFETY: a symbol's address is taken as a plain pointer.
        let find = |name: &str| unsafe { library.get::<*const c_void>(name.as_bytes()) }.map_or(null(), |found| *found);
        // SAFETY: the caller vouches for the functions, and the library stays loaded.
        let (egl, platforms) = unsafe { (Egl::load(find), Platforms::load(find).ok()) };
        let egl = egl.map_err(|error| Error::Failed(format!("{} is not an EGL library: {error}", path.display())))?;
        Ok(Self { egl, platforms, api, platform })
    }

    fn failure(&self, what: &str) -> Error {
        Error::Failed(format!("{what} (EGL error {:#x})", self.egl.error()))
    }

    fn open_display(&self, window: Option<Window>) -> Result<Handle> {
        let x11 = window.map_or(null_mut(), |window| window.x11_display);
        let on_platform = |platform, attributes: &[isize]| {
            let attributes = [attributes, &[NONE as isize]].concat();
            // SAFETY: the list is terminated, and the native display is null or the one that a `Window` vouches for.
            self.platforms.as_ref().map_or(null_mut(), |it| unsafe { it.display(platform, x11, &attributes) })
        };
        // SAFETY: the display has just come from this library.
        let ready =
            |display: Handle| (!display.is_null() && unsafe { self.egl.initialize(display) } != 0).then_some(display);
        let display = match (self.platform, window) {
            (Platform::AngleVulkan, Some(_)) => ready(on_platform(PLATFORM_ANGLE, &[ANGLE_TYPE, ANGLE_TYPE_VULKAN])),
            (Platform::AngleVulkan, None) => ready(on_platform(
                PLATFORM_ANGLE,
                &[ANGLE_TYPE, ANGLE_TYPE_VULKAN, ANGLE_NATIVE_PLATFORM_TYPE, PLATFORM_SURFACELESS as isize],
            )),
            (Platform::Default, _) if !x11.is_null() => ready(on_platform(PLATFORM_X11, &[])),
            (Platform::Default, _) => {
                ready(self.egl.default_display()).or_else(|| ready(on_platform(PLATFORM_SURFACELESS, &[])))
            }
        };
        display.ok_or_else(|| self.failure("no EGL display can be opened"))
    }

    /// Makes a context and makes it current, on `window` or else on a small pbuffer.
    pub(crate) fn context(&self, profile: Profile, window: Option<Window>) -> Result<Context<'_>> {
        // A version below 3.2 has no profiles, so asking for it gives the compatibility profile.
        let (api, api_bit, major, minor, name) = match (self.api, profile) {
            (Api::Desktop, Profile::Core) => (OPENGL_API, OPENGL_BIT, 3, 3, "OpenGL 3.3"),
            (Api::Desktop, Profile::Compatibility) => (OPENGL_API, OPENGL_BIT, 2, 1, "OpenGL 2.1"),
            (Api::Es, Profile::Core) => (OPENGL_ES_API, OPENGL_ES3_BIT, 3, 1, "OpenGL ES 3.1"),
            (Api::Es, Profile::Compatibility) => return Err(needs("desktop OpenGL")),
        };
        let (egl, display) = (&self.egl, self.open_display(window)?);
        let surface_bit = if window.is_some() { WINDOW_BIT } else { PBUFFER_BIT };
        let wanted = [SURFACE_TYPE, surface_bit, RENDERABLE_TYPE, api_bit, RED_SIZE, 8, NONE];
        let mut binding = Binding { egl, display, context: null_mut(), surface: null_mut() };
        let mut config = null_mut();
        // SAFETY: each handle is this library's, each list is terminated, and a `Window` vouches for its window.
        unsafe {
            if egl.bind_api(api) != 0 && egl.choose_config(display, &wanted, &mut config) != 0 && !config.is_null() {
                binding.context =
                    egl.create_context(display, config, &[MAJOR_VERSION, major, MINOR_VERSION, minor, NONE]);
            }
            if binding.context.is_null() {
                return Err(needs(name));
            }
            binding.surface = match window {
                Some(window) => egl.create_window_surface(display, config, window.native),
                None => egl.create_pbuffer(display, config),
            };
            if binding.surface.is_null() || egl.make_current(display, binding.surface, binding.context) == 0 {
                return Err(self.failure("the context cannot be made current"));
            }
            egl.swap_interval(display, 0);
        }
        // SAFETY: these are the current context's functions, and the table lives no longer than that context.
        Ok(Context { gl: unsafe { Gl::load(|name| binding.function(name)) }?, library: self, binding })
    }
}

fn needs(what: &str) -> Error {
    Error::Unsupported(format!("needs {what}"))
}

/// Owns a context and its surface, either of which is null until it has been made.
struct Binding<'a> {
    egl: &'a Egl,
    display: Handle,
    context: Handle,
    surface: Handle,
}

impl Binding<'_> {
    fn function(&self, name: &str) -> *const c_void {
        // SAFETY: the name is a C string that outlives the call.
        CString::new(name).map_or(null(), |name| unsafe { self.egl.function(name.as_ptr()) })
    }
}

impl Drop for Binding<'_> {
    fn drop(&mut self) {
        // SAFETY: the handles are this value's own, and EGL answers a null one with an error.
        unsafe {
            self.egl.make_current(self.display, null_mut(), null_mut());
            self.egl.destroy_surface(self.display, self.surface);
            self.egl.destroy_context(self.display, self.context);
        }
    }
}

pub struct Context<'a> {
    pub gl: Gl,
    library: &'a Library,
    binding: Binding<'a>,
}

impl Context<'_> {
    pub fn api(&self) -> Api {
        self.library.api
    }

    pub fn desktop(&self) -> Result<Desktop> {
        match self.api() {
            // SAFETY: these are the current context's functions.
            Api::Desktop => unsafe { Desktop::load(|name| self.binding.function(name)) },
            Api::Es => Err(needs("desktop OpenGL")),
        }
    }

    pub fn fixed_function(&self) -> Result<FixedFunction> {
        // SAFETY: these are the current context's functions.
        unsafe { FixedFunction::load(|name| self.binding.function(name)) }
    }

    pub fn swap(&self) -> Result<()> {
        // SAFETY: the surface is this context's own.
        let swapped = unsafe { self.library.egl.swap(self.binding.display, self.binding.surface) } != 0;
        swapped.then_some(()).ok_or_else(|| self.library.failure("a swap failed"))
    }

    /// Ends a measurement. Its figures count only if GL refused none of its calls.
    pub fn conclude(&self, figures: Figures) -> Result<Measurement> {
        match self.gl.error() {
            0 => Ok(Measurement { renderer: self.gl.renderer(), figures }),
            error => Err(Error::Failed(format!("the workload raised the GL error {error:#x}"))),
        }
    }
}
