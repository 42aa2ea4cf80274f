//! The server's own connection to the X server.
//!
//! Server thread only. The application's connection is never shared, since it may not be
//! thread-safe and may close first. XCB is loaded at run time, so headless programs do not need it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use libloading::Library;

use crate::error::{Error, Result};

type Connect = unsafe extern "C" fn(*const c_char, *mut c_int) -> *mut c_void;
type HasError = unsafe extern "C" fn(*mut c_void) -> c_int;
type Disconnect = unsafe extern "C" fn(*mut c_void);

pub struct Connection {
    raw: *mut c_void,
    disconnect: Disconnect,
    _library: Library,
}

impl Connection {
    /// Connects to `display`, or to the one in `$DISPLAY`.
    pub fn open(display: Option<&CStr>) -> Result<Self> {
        let missing = |error: libloading::Error| Error::Missing(format!("XCB could not be loaded: {error}"));
        // SAFETY: these are XCB's own signatures, and the library is kept for as long as its pointers.
        unsafe {
            let library = Library::new("libxcb.so.1").map_err(missing)?;
            let connect = *library.get::<Connect>(b"xcb_connect\0").map_err(missing)?;
            let has_error = *library.get::<HasError>(b"xcb_connection_has_error\0").map_err(missing)?;
            let disconnect = *library.get::<Disconnect>(b"xcb_disconnect\0").map_err(missing)?;
            let raw = connect(display.map_or(ptr::null(), CStr::as_ptr), ptr::null_mut());
            let connection = Self { raw, disconnect, _library: library };
            match has_error(raw) {
                0 => Ok(connection),
                _ => Err(Error::Missing("the X server refused a second connection".into())),
            }
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: surfaces keep their connection alive, and XCB frees failed connections too.
        unsafe { (self.disconnect)(self.raw) }
    }
}
