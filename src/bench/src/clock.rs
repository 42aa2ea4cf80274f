//! Reads the clocks and the memory use of this process, on any thread.

use std::time::{Duration, Instant, SystemTime};

/// Times that pass together: on the wall clock, on the calling thread's CPU and on the CPUs of all threads.
pub struct Times {
    pub wall: Duration,
    pub caller: Duration,
    pub cpu: Duration,
}

pub struct Stopwatch {
    wall: Instant,
    caller: Duration,
    cpu: Duration,
}

fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a value of the type that the call fills.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Stopwatch {
    pub fn start() -> Self {
        let cpu = read(libc::CLOCK_PROCESS_CPUTIME_ID);
        Self { wall: Instant::now(), caller: read(libc::CLOCK_THREAD_CPUTIME_ID), cpu }
    }

    pub fn elapsed(&self) -> Times {
        let now = Self::start();
        Times { wall: now.wall - self.wall, caller: now.caller - self.caller, cpu: now.cpu - self.cpu }
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// The most memory that the process has had resident, in MiB. `getrusage` would include its parent's before the `exec`.
pub fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? / 1024.0)
}

/// A number below a million that differs from run to run. A shader that holds it is in no driver's disk cache.
pub fn unique_number() -> u32 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_micros()
}

/// The sample that `share` of the others lie below. A rank between two samples gives a value between them.
///
/// # Panics
/// If there are no samples.
pub fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    let rank = (samples.len() - 1) as f64 * share;
    let (below, above) = (samples[rank.floor() as usize], samples[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}

#[test]
fn a_percentile_lies_between_its_neighbours() {
    assert_eq!(percentile(&mut [9.0, 1.0, 2.0], 0.5), 2.0);
    assert_eq!(percentile(&mut [4.0, 2.0], 0.5), 3.0);
    assert_eq!(percentile(&mut [7.0], 0.99), 7.0);
}
