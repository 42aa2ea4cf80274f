//! `tuff run`: starts a program with the library preloaded.
//!
//! If there is nothing to report afterwards, this process calls `exec`, so that signals and the exit status are the
//! program's own.

mod child;
mod profile;
mod summary;
mod validate;

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::library::{self, DeviceOptions};
use crate::{Failure, Result, cannot};
use profile::Profiler;
use validate::Validator;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    device: DeviceOptions,
    /// The version of desktop OpenGL to report, whatever the device reaches
    #[arg(long, value_name = "VERSION", value_parser = ["3.3", "4.0", "4.1", "4.2", "4.3", "4.4", "4.5", "4.6", "auto"])]
    gl_version: Option<String>,
    /// How many frames the program may run ahead of the GPU
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u8).range(1..=8))]
    credits: Option<u8>,
    /// Waits for the server after each draw, to rule out running ahead as the cause of a fault
    #[arg(long)]
    lockstep: bool,
    /// The budget for GPU memory
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Shows the frame rate and counters over the program's windows
    #[arg(long)]
    hud: bool,
    /// Writes the counters to this file, as JSON, when the program exits
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Adds the Vulkan validation layer, lists what it says, and fails if it says anything
    #[arg(long)]
    validate: bool,
    /// Ends with where the time went
    #[arg(long)]
    profile: bool,
    /// Saves the profile, for `tuff compare`
    #[arg(long, value_name = "FILE", requires = "profile")]
    json: Option<PathBuf>,
    /// Saves the profile's timeline, for ui.perfetto.dev
    #[arg(long, value_name = "FILE", requires = "profile")]
    timeline: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM", value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Options {
    fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(self.device.variables());
        preload(&mut command, &library::folder()?);
        let settings: [(_, Option<OsString>); _] = [
            ("TUFF_GL_VERSION", self.gl_version.clone().map(Into::into)),
            ("TUFF_PRESENT_CREDITS", self.credits.map(|credits| credits.to_string().into())),
            ("TUFF_RUN_AHEAD", self.lockstep.then(|| "0".into())),
            ("TUFF_MEMORY_MB", self.memory.map(|megabytes| megabytes.to_string().into())),
            ("TUFF_HUD", self.hud.then(|| "1".into())),
            // The program may change its directory before it exits.
            ("TUFF_STATS", self.stats.clone().map(|file| std::path::absolute(&file).unwrap_or(file).into())),
        ];
        command.envs(settings.into_iter().filter_map(|(name, value)| Some((name, value?))));
        Ok(command)
    }

    /// The error for a program that could not be started, with the exit status that `env` gives for the same cause.
    fn not_started(&self, error: io::Error) -> Failure {
        let program = self.command[0].display();
        match error.kind() {
            ErrorKind::NotFound => {
                Failure::new(format!("{program} was not found; install it, or give its path")).with_status(127)
            }
            _ => Failure::new(format!("cannot run {program}: {error}")).with_status(126),
        }
    }
}

pub fn run(options: Options) -> Result {
    let mut command = options.command()?;
    if !options.validate && !options.profile {
        return Err(options.not_started(command.exec()));
    }
    let folder = tempfile::tempdir().map_err(cannot("make a folder in", &env::temp_dir()))?;
    let validator = options.validate.then(|| Validator::attach(&mut command, folder.path())).transpose()?;
    let profiler = options.profile.then(|| Profiler::attach(&mut command, folder.path(), &options)).transpose()?;
    let status = child::run(&mut command).map_err(|error| options.not_started(error))?;
    let reports = [profiler.map(Profiler::report), validator.map(Validator::report)];
    drop(folder);
    let failures: Vec<_> = reports.into_iter().flatten().filter_map(Result::err).collect();
    failures.iter().for_each(|failure| eprintln!("tuff: {}", failure.message));
    Ok(if status.success() && !failures.is_empty() { ExitCode::FAILURE } else { child::end_like(status) })
}

fn preload(command: &mut Command, folder: &Path) {
    let inherited = |variable| env::var_os(variable).unwrap_or_default();
    let mut library = folder.join(library::NAME).into_os_string();
    // LD_PRELOAD splits at spaces and has no quoting, but the search path does not split at them.
    if library.as_encoded_bytes().contains(&b' ') {
        command.env("LD_LIBRARY_PATH", join(folder.into(), inherited("LD_LIBRARY_PATH")));
        library = library::NAME.into();
    }
    // Tuff goes last, so that tracers and other preloaded libraries wrap it.
    command.env("LD_PRELOAD", join(inherited("LD_PRELOAD"), library));
}

/// Joins two lists of paths. An empty entry would mean the current directory.
fn join(mut first: OsString, second: OsString) -> OsString {
    if !first.is_empty() && !second.is_empty() {
        first.push(":");
    }
    first.push(second);
    first
}
