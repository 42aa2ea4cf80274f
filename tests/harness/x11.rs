//! A private X server for each test that needs one, and windows on it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use x11_dl::xlib::{self, Xlib};

use super::{Color, null, null_mut};

pub struct Server {
    process: Child,
    pub name: String,
}

impl Server {
    pub fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "320x240x24", "-nolisten", "tcp", "-noreset"]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let number = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        Self { process, name: format!(":{number}") }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // SAFETY: the process is our child and has not been reaped. This signal lets it remove its socket.
        unsafe { libc::kill(self.process.id() as i32, libc::SIGTERM) };
        self.process.wait().unwrap();
    }
}

/// A mapped window, on a connection of its own.
pub struct Window {
    pub xlib: Xlib,
    pub display: *mut xlib::Display,
    pub id: xlib::Window,
}

impl Window {
    pub unsafe fn open(width: u32, height: u32) -> Self {
        let xlib = Xlib::open().unwrap();
        let display = (xlib.XOpenDisplay)(null());
        assert!(!display.is_null());
        let id = (xlib.XCreateSimpleWindow)(display, (xlib.XDefaultRootWindow)(display), 0, 0, width, height, 0, 0, 0);
        (xlib.XMapWindow)(display, id);
        Self { xlib, display, id }
    }

    pub unsafe fn resize(&self, width: u32, height: u32) {
        (self.xlib.XResizeWindow)(self.display, self.id, width, height);
        self.sync();
    }

    /// Minimising a window unmaps it.
    pub unsafe fn set_mapped(&self, mapped: bool) {
        (if mapped { self.xlib.XMapWindow } else { self.xlib.XUnmapWindow })(self.display, self.id);
        self.sync();
    }

    pub unsafe fn sync(&self) {
        (self.xlib.XSync)(self.display, 0);
    }

    /// Returns once the X server shows `color` at (`x`, `y`), counted from the top left.
    ///
    /// No GL call waits for a present to reach the screen. If it never does, this says what is there instead.
    pub unsafe fn await_pixel(&self, x: i32, y: i32, [red, green, blue, _]: Color) {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let image = (self.xlib.XGetImage)(self.display, self.id, x, y, 1, 1, !0, xlib::ZPixmap);
            assert_ne!(image, null_mut());
            let pixel = (self.xlib.XGetPixel)(image, 0, 0) as u32;
            (self.xlib.XDestroyImage)(image);
            if pixel.to_be_bytes()[1..] == [red, green, blue] {
                return;
            }
            assert!(Instant::now() < deadline, "({x}, {y}) is {pixel:06x}, not {red:02x}{green:02x}{blue:02x}");
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
