//! Both ends of a measurement in a process of its own, which is this command run again as `tuff bench-child JOB`.
//!
//! The child reports in marked lines on standard output, where the library under test may print too. It leaves its
//! picture in a file.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::ptr::null;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tuff_bench::{Api, Error, Figures, Measurement, Picture, Platform, Progress, Result, Settings, Window};
use x11_dl::xlib::Xlib;

use super::library::Library;
use super::progress::ProgressLine;
use super::workload::Workload;
use crate::{Failure, cannot};

const MARK: &str = "tuff-bench-child ";
/// How long a child may say nothing before it counts as hung. It reports between frames.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
struct Job {
    library: OsString,
    api: Api,
    platform: Platform,
    /// Without a workload, the child only loads the library.
    workload: Option<Workload>,
    settings: Settings,
    picture: OsString,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Progress(f32),
    Done(Result<Measurement>),
}

fn failed(error: impl ToString) -> Error {
    Error::Failed(error.to_string())
}

/// The parent's end.
pub struct Runner {
    settings: Settings,
    picture: NamedTempFile,
    pub line: ProgressLine,
}

impl Runner {
    pub fn new(settings: Settings, steps: usize) -> crate::Result<Self> {
        let picture = NamedTempFile::new().map_err(cannot("make a file in", &std::env::temp_dir()))?;
        Ok(Self { settings, picture, line: ProgressLine::new(steps) })
    }

    /// Checks that the library can be loaded, in its own environment.
    pub fn check(&mut self, library: &Library) -> Result<()> {
        self.run_child(library, None, None).map(drop)
    }

    pub fn run(&mut self, library: &Library, workload: Workload) -> Result<(Measurement, Option<Picture>)> {
        let measurement = match workload {
            Workload::Pacing => self.run_pacing(library)?,
            _ => self.run_child(library, Some(workload), None)?,
        };
        if !measurement.renderer.to_lowercase().contains(&library.renderer) {
            return Err(failed(format!("the renderer is {}, not {}", measurement.renderer, library.renderer)));
        }
        let picture = matches!(workload, Workload::Scene(_)).then(|| {
            let file = std::fs::read(self.picture.path()).map_err(failed)?;
            Picture::from_ppm(&file).ok_or_else(|| failed("the picture's file is damaged"))
        });
        Ok((measurement, picture.transpose()?))
    }

    /// Tuff reads its number of present credits once, so each number needs a process.
    fn run_pacing(&mut self, library: &Library) -> Result<Measurement> {
        let mut whole = Measurement { renderer: String::new(), figures: Figures::new() };
        for credits in 1..=3 {
            let Measurement { renderer, figures } = self.run_child(library, Some(Workload::Pacing), Some(credits))?;
            whole
                .figures
                .extend(figures.into_iter().map(|(name, it)| (format!("pacing.{credits}_credits.{name}"), it)));
            whole.renderer = renderer;
        }
        Ok(whole)
    }

    fn run_child(&mut self, library: &Library, workload: Option<Workload>, credits: Option<u8>) -> Result<Measurement> {
        let (api, platform, settings) = (library.api, library.platform, self.settings);
        let (path, picture) = (library.path.clone().into(), self.picture.path().into());
        let job = serde_json::to_string(&Job { library: path, api, platform, workload, settings, picture });
        let (output, writer) = io::pipe().map_err(failed)?;
        let mut child = Command::new(std::env::current_exe().map_err(failed)?)
            .args(["bench-child", &job.map_err(failed)?])
            .envs(library.variables.iter().cloned())
            .envs(credits.map(|credits| ("TUFF_PRESENT_CREDITS", credits.to_string())))
            .stdin(Stdio::null())
            .stdout(writer.try_clone().map_err(failed)?)
            .stderr(writer)
            .spawn()
            .map_err(|error| failed(format!("cannot start a process: {error}")))?;

        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).split(b'\n').map_while(io::Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut outcome = None;
        loop {
            let line = match lines.recv_timeout(PATIENCE) {
                Ok(line) => String::from_utf8_lossy(&line).into_owned(),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    let _ = child.kill().and_then(|()| child.wait());
                    return Err(failed(format!("the process made no progress in {} seconds", PATIENCE.as_secs())));
                }
            };
            match line.split_once(MARK).and_then(|(_, json)| serde_json::from_str(json).ok()) {
                Some(Message::Progress(share)) => self.line.show(share),
                Some(Message::Done(result)) => outcome = Some(result),
                None => self.line.relay(&library.name, &line),
            }
        }
        let status = child.wait().map_err(failed)?;
        outcome.filter(|_| status.success()).unwrap_or_else(|| Err(failed(format!("the process ended with {status}"))))
    }
}

/// Opens a window that lasts until the process ends.
fn open_window() -> Result<Window> {
    let no_display = || Error::Unsupported("needs an X11 display".into());
    let xlib = Box::leak(Box::new(Xlib::open().map_err(|_| no_display())?));
    // SAFETY: each call is given the open connection, and neither the connection nor the window is ever closed.
    unsafe {
        let display = Some((xlib.XOpenDisplay)(null())).filter(|display| !display.is_null()).ok_or_else(no_display)?;
        let window = (xlib.XCreateSimpleWindow)(display, (xlib.XDefaultRootWindow)(display), 0, 0, 320, 240, 0, 0, 0);
        (xlib.XMapWindow)(display, window);
        (xlib.XSync)(display, 0);
        Ok(Window::new(display.cast(), window as usize))
    }
}

fn send(message: &Message) -> io::Result<()> {
    io::Write::write_all(&mut io::stdout(), format!("{MARK}{}\n", serde_json::to_string(message)?).as_bytes())
}

impl Job {
    fn run(self) -> Result<Measurement> {
        // SAFETY: the user named this library as an implementation of EGL, and this process exists only to run it.
        let library = unsafe { tuff_bench::Library::load(&self.library, self.api, self.platform) }?;
        // The pipe closes if the parent is killed, and then nobody wants the figures.
        let progress = &mut Progress::new(|share| match send(&Message::Progress(share)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
        match self.workload {
            None => Ok(Measurement { renderer: String::new(), figures: Figures::new() }),
            Some(Workload::Calls) => tuff_bench::measure_calls(&library, progress),
            Some(Workload::Compiler) => tuff_bench::measure_compiler(&library, progress),
            Some(Workload::Pacing) => tuff_bench::measure_pacing(&library, open_window()?, progress),
            Some(Workload::Scene(scene)) => {
                let (measurement, picture) = tuff_bench::measure_scene(&library, scene, self.settings, progress)?;
                let path = PathBuf::from(self.picture);
                std::fs::write(&path, picture.to_ppm())
                    .map_err(|error| failed(format!("cannot write {}: {error}", path.display())))?;
                Ok(measurement)
            }
        }
    }
}

/// The child's end.
pub fn measure(job: &str) -> crate::Result {
    let job: Job = serde_json::from_str(job).map_err(|_| Failure::new("only `tuff bench` runs this command"))?;
    send(&Message::Done(job.run())).map_err(|error| Failure::new(format!("cannot report: {error}")))?;
    Ok(std::process::ExitCode::SUCCESS)
}
