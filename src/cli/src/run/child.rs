//! Standing in for a program while it runs: signals go on to it, and its end becomes this process's.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};

pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    let mut signals =
        SignalsInfo::<WithRawSiginfo>::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // What a terminal sends has reached the program too.
        for signal in signals.wait().filter(|signal| signal.si_signo != SIGCHLD && signal.si_code != libc::SI_KERNEL) {
            // SAFETY: the child has not been reaped, so its number is still its own.
            unsafe { libc::kill(child.id() as i32, signal.si_signo) };
        }
    }
}

/// A shell stops its script only if an interrupted command dies of the signal; for the rest, the number will do.
pub fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal @ (SIGHUP | SIGINT | SIGTERM)) = status.signal() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
