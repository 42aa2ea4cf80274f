//! The time between swaps in a window. Each number of credits gets a process, since it is read once.

use std::error::Error;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::harness::{draws::Scene, x11::Window, *};
use crate::{Figures, percentile};

const WARM_UP: usize = 30;
const FRAMES: usize = 300;
const DRAWS: u32 = 2000;

pub fn measure() -> Result<Figures, Box<dyn Error>> {
    let (mut figures, saved) = (Figures::new(), tempfile::NamedTempFile::new()?);
    for credits in 1..=3 {
        let mut child = Command::new(std::env::current_exe()?);
        child.args(["window", "--json"]).arg(saved.path()).env("TUFF_PRESENT_CREDITS", credits.to_string());
        if !child.stdout(Stdio::null()).status()?.success() {
            return Err(format!("the window with {credits} credits failed").into());
        }
        let named = |(name, figure)| (format!("pacing.{credits}_credits.{name}"), figure);
        figures.extend(crate::read(saved.path())?.into_iter().map(named));
    }
    Ok(figures)
}

pub unsafe fn measure_window() -> Figures {
    let window = Window::open(320, 240);
    window.sync();
    let display = egl::GetPlatformDisplay(egl::PLATFORM_X11_KHR, window.display.cast(), null());
    assert_eq!(egl::Initialize(display, null_mut(), null_mut()), egl::TRUE);
    let context = Context::new(display, Api::Core, null());
    let surface = egl::CreateWindowSurface(display, context.config, window.id, null());
    Context { surface, ..context }.make_current();
    egl::SwapInterval(display, 0);
    gl::BindVertexArray(generate(gl::GenVertexArrays));
    let step = Scene::VertexArray.set_up();
    let frame = |_| {
        let start = Instant::now();
        clear(CLEAR);
        (0..DRAWS).for_each(&step);
        swap();
        start.elapsed().as_secs_f64() * 1e3
    };
    let times = (0..WARM_UP + FRAMES).map(frame).collect::<Vec<_>>().split_off(WARM_UP);
    [("median.ms", 0.5), ("p99.ms", 0.99)].map(|(name, share)| (name.into(), percentile(times.clone(), share))).into()
}
