//! The `tuff` command. One thread; it never loads the library itself.

#![forbid(unsafe_code)]

mod run;

use std::process::ExitCode;

use clap::Parser;

/// OpenGL and OpenGL ES on Vulkan.
#[derive(Parser)]
#[command(name = "tuff", version)]
enum Command {
    /// Runs a program with Tuff as its OpenGL.
    Run(run::Options),
}

fn main() -> ExitCode {
    let failure = match Command::parse() {
        Command::Run(options) => run::run(options),
    };
    eprintln!("tuff: {}", failure.message);
    ExitCode::from(failure.status)
}
