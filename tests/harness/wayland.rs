//! A private Weston, whose socket and screenshots are in one folder.
//!
//! It runs inside an X server, since a headless one has no seat, and SDL 2.26 crashes without.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Child, Color, x11::Server};

const SOCKET: &str = "wayland-test";

pub struct Weston {
    process: std::process::Child,
    folder: PathBuf,
    _screen: Server,
}

impl Weston {
    pub fn start(folder: &Path) -> Self {
        let (mut weston, screen) = (Command::new("weston"), Server::start());
        weston.env("DISPLAY", &screen.name);
        weston.args(["--backend=x11-backend.so", "--use-pixman", "--debug", "--idle-time=0"]);
        // With no fading in, the first screenshot has the true colours.
        let settings = folder.join("weston.ini");
        std::fs::write(&settings, "[shell]\nstartup-animation=none\npanel-position=none\n").unwrap();
        weston.arg(format!("--config={}", settings.display())).arg(format!("--socket={SOCKET}"));
        let mut process =
            weston.env("XDG_RUNTIME_DIR", folder).stderr(Stdio::null()).spawn().expect("Weston is installed");
        while !folder.join(SOCKET).exists() {
            assert!(process.try_wait().unwrap().is_none(), "Weston did not start");
            std::thread::sleep(Duration::from_millis(5));
        }
        Self { process, folder: folder.into(), _screen: screen }
    }

    /// On the distribution's lavapipe, since conda-forge's has no Wayland surfaces.
    pub fn client(&self, child: Child) -> Child {
        let driver = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
        let child = child.env("VK_DRIVER_FILES", &driver).env("VK_ICD_FILENAMES", &driver);
        child.env("XDG_RUNTIME_DIR", &self.folder).env("WAYLAND_DISPLAY", SOCKET)
    }

    /// What `weston-screenshooter` left in the folder, top row first.
    pub fn screenshot(&self) -> Vec<Color> {
        let mut files = std::fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        let file = files.find(|path| path.extension().is_some_and(|it| it == "png")).expect("a screenshot was taken");
        let mut reader = png::Decoder::new(File::open(file).unwrap()).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size()];
        let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
        bytes.chunks(channels).map(|pixel| [pixel[0], pixel[1], pixel[2], u8::MAX]).collect()
    }
}

impl Drop for Weston {
    fn drop(&mut self) {
        // SAFETY: the process is our child and has not been reaped. This signal lets it end its own children.
        unsafe { libc::kill(self.process.id() as i32, libc::SIGTERM) };
        self.process.wait().unwrap();
    }
}
