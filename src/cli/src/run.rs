//! `tuff run`: replaces this process with a program that has the library preloaded.
//!
//! Since nothing stays behind, the program's signals and exit status need no forwarding.

use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "libtuff.so";

#[derive(clap::Args)]
pub struct Options {
    /// The Vulkan device, by index or part of its name.
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// How many frames the program may run ahead of the GPU.
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u8).range(1..=8))]
    credits: Option<u8>,
    /// Waits for the server after each draw, to rule out running ahead as the cause of a fault.
    #[arg(long)]
    lockstep: bool,
    /// The budget for GPU memory.
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
    /// Writes the counters to this file, as JSON, when the program exits.
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The program and its arguments.
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// Why the program did not start, with the exit status that `env` gives for the same cause.
pub struct Failure {
    pub message: String,
    pub status: u8,
}

/// Returns only if the program could not be started.
pub fn run(options: Options) -> Failure {
    let Some(folder) = library_folder() else {
        let message =
            format!("{LIBRARY} is neither beside this command nor in ../lib; build it with `cargo build --release`");
        return Failure { message, status: 125 };
    };
    let program = &options.command[0];
    let mut command = Command::new(program);
    command.args(&options.command[1..]);
    preload(&mut command, &folder);

    let settings = [
        ("TUFF_DEVICE", options.device.map(OsString::from)),
        ("TUFF_PRESENT_CREDITS", options.credits.map(|credits| credits.to_string().into())),
        ("TUFF_RUN_AHEAD", options.lockstep.then(|| "0".into())),
        ("TUFF_MEMORY_MB", options.memory.map(|megabytes| megabytes.to_string().into())),
        // The program may change its directory before it exits.
        ("TUFF_STATS", options.stats.map(|file| std::path::absolute(&file).unwrap_or(file).into())),
    ];
    command.envs(settings.into_iter().filter_map(|(name, value)| Some((name, value?))));

    let error = command.exec();
    match error.kind() {
        ErrorKind::NotFound => Failure {
            message: format!("{} was not found; install it, or give its path", program.display()),
            status: 127,
        },
        _ => Failure { message: format!("cannot run {}: {error}", program.display()), status: 126 },
    }
}

/// Where the library is: beside the command in a build folder, or in an installed prefix's `lib`.
fn library_folder() -> Option<PathBuf> {
    let command = env::current_exe().ok()?;
    let bin = command.parent()?;
    [bin.to_owned(), bin.with_file_name("lib")].into_iter().find(|folder| folder.join(LIBRARY).is_file())
}

fn preload(command: &mut Command, folder: &Path) {
    let inherited = |variable| env::var_os(variable).unwrap_or_default();
    let mut library = folder.join(LIBRARY).into_os_string();
    // LD_PRELOAD splits at spaces and has no quoting, but the search path does not split at them.
    if library.as_encoded_bytes().contains(&b' ') {
        command.env("LD_LIBRARY_PATH", join(folder.into(), inherited("LD_LIBRARY_PATH")));
        library = LIBRARY.into();
    }
    // Last, so that overlays and tracers that are already there wrap Tuff.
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
