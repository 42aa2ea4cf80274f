//! The `dlopen` hook, which lets `LD_PRELOAD` serve programs that open GL at run time.
//!
//! Any thread, and possibly before `main`, so it allocates nothing and takes no lock. The export
//! ends in a jump, not a call: the real `dlopen` finds its caller's RUNPATH by the return address.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

type Dlopen = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;

const GL_LIBRARIES: [&[u8]; 5] = [b"libGL.so", b"libGLX.so", b"libOpenGL.so", b"libEGL.so", b"libGLESv2.so"];

/// Two words, which both ABIs return in registers.
#[repr(C)]
struct Route {
    path: *const c_char,
    dlopen: Dlopen,
}

#[cfg(target_arch = "x86_64")]
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    naked_asm!(
        "push rsi",
        "mov rsi, [rsp + 8]",
        "call {route}",
        "pop rsi",
        "mov rdi, rax",
        "jmp rdx",
        route = sym route,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void {
    naked_asm!(
        "stp x1, x30, [sp, #-16]!",
        "mov x1, x30",
        "bl {route}",
        "mov x16, x1",
        "ldp x1, x30, [sp], #16",
        "br x16",
        route = sym route,
    )
}

/// Decides what a `dlopen` of `path` from the code at `caller` really opens.
unsafe extern "C" fn route(path: *const c_char, caller: *const c_void) -> Route {
    // SAFETY: the argument of dlopen is null or a C string.
    let wants_gl = !path.is_null() && is_gl_library(base_name(unsafe { CStr::from_ptr(path) }));
    let own_path = if wants_gl && !is_vulkan_driver(caller) { object_at(route as *const c_void) } else { None };
    Route { path: own_path.map_or(path, CStr::as_ptr), dlopen: next_dlopen() }
}

fn next_dlopen() -> Dlopen {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    if NEXT.load(Ordering::Relaxed).is_null() {
        // SAFETY: the name is a C string.
        NEXT.store(unsafe { libc::dlsym(libc::RTLD_NEXT, c"dlopen".as_ptr()) }, Ordering::Relaxed);
    }
    // SAFETY: the C runtime, which this library links, defines dlopen with this signature.
    unsafe { std::mem::transmute::<*mut c_void, Dlopen>(NEXT.load(Ordering::Relaxed)) }
}

fn base_name(path: &CStr) -> &[u8] {
    path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

fn is_gl_library(name: &[u8]) -> bool {
    let is_version = |rest: &[u8]| rest.iter().all(|byte| *byte == b'.' || byte.is_ascii_digit());
    GL_LIBRARIES.iter().any(|library| name.strip_prefix(*library).is_some_and(is_version))
}

/// The path of the loaded object that holds `address`, valid while that object stays loaded.
fn object_at<'a>(address: *const c_void) -> Option<&'a CStr> {
    // SAFETY: Dl_info is plain pointers, and dladdr accepts any address and reports a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null()).then(|| CStr::from_ptr(info.dli_fname))
    }
}

/// NVIDIA's Vulkan driver opens `libEGL.so.1` for its own use, and must get the real one.
fn is_vulkan_driver(caller: *const c_void) -> bool {
    let Some(path) = object_at(caller) else { return false };
    // That driver is split over several libraries, and only the first has the loader's entry point.
    if base_name(path).starts_with(b"libnvidia-") {
        return true;
    }
    // SAFETY: the names are C strings, and NOLOAD only takes a reference, which dlclose returns.
    unsafe {
        let object = next_dlopen()(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if object.is_null() {
            return false;
        }
        let is_driver = !libc::dlsym(object, c"vk_icdGetInstanceProcAddr".as_ptr()).is_null();
        libc::dlclose(object);
        is_driver
    }
}
