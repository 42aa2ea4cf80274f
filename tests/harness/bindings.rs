//! GL and EGL bindings, and Tuff's own exports, loaded from the process that has the library preloaded.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute;

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, unused)]
pub mod gl {
    include!(concat!(env!("OUT_DIR"), "/gl.rs"));
}

#[allow(clippy::all, clippy::undocumented_unsafe_blocks, unused, non_camel_case_types)]
pub mod egl {
    use std::ffi::{c_ulong, c_void};

    pub type khronos_utime_nanoseconds_t = u64;
    pub type khronos_uint64_t = u64;
    pub type khronos_ssize_t = isize;
    pub type EGLint = i32;
    pub type EGLNativeDisplayType = *const c_void;
    pub type EGLNativePixmapType = c_ulong;
    pub type EGLNativeWindowType = c_ulong;
    pub type NativeDisplayType = EGLNativeDisplayType;
    pub type NativePixmapType = EGLNativePixmapType;
    pub type NativeWindowType = EGLNativeWindowType;

    include!(concat!(env!("OUT_DIR"), "/egl.rs"));
}

pub unsafe fn symbol(name: &str) -> *const c_void {
    let address = libc::dlsym(libc::RTLD_DEFAULT, CString::new(name).unwrap().as_ptr());
    assert!(!address.is_null(), "{name} is not exported");
    address
}

pub(super) unsafe fn load() {
    // Another GL, preloaded as a reference, exports less than Tuff does.
    let find = transmute::<*const c_void, extern "C" fn(*const c_char) -> *const c_void>(symbol("eglGetProcAddress"));
    gl::load_with(|name| find(CString::new(name).unwrap().as_ptr()));
    egl::load_with(|name| find(CString::new(name).unwrap().as_ptr()));
}

pub unsafe fn counter(name: &str) -> u64 {
    let read =
        transmute::<*const c_void, unsafe extern "C" fn(*const c_char, &mut u64) -> c_int>(symbol("tuff_counter"));
    let mut value = 0;
    assert_eq!(read(CString::new(name).unwrap().as_ptr(), &mut value), 1, "there is no counter {name}");
    value
}

pub unsafe fn counter_names() -> Vec<&'static str> {
    let name = transmute::<*const c_void, extern "C" fn(u32) -> *const c_char>(symbol("tuff_counter_name"));
    let names = (0..).map(|index| name(index)).take_while(|name| !name.is_null());
    names.map(|name| CStr::from_ptr(name).to_str().unwrap()).collect()
}

pub unsafe fn hold_server() {
    assert_eq!(transmute::<*const c_void, extern "C" fn() -> c_int>(symbol("tuff_hold_server"))(), 1);
}

pub unsafe fn release_server() {
    transmute::<*const c_void, extern "C" fn()>(symbol("tuff_release_server"))();
}
