//! The counters and the timeline, in the files that `TUFF_STATS` and `TUFF_TIMELINE` name and in the log. Any thread.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tuff_wire::{Activity, Counter, Link, Timeline};

use crate::environment::ENVIRONMENT;
use crate::timeline::TraceFile;

const FRAMES_BETWEEN_REPORTS: u64 = 256;
const TIME_BETWEEN_FLUSHES: Duration = Duration::from_millis(50);

fn json(link: &Link) -> Value {
    let entry = |&counter: &Counter| (counter.name().to_owned(), link.counters.get(counter).into());
    Value::Object(Counter::ALL.iter().map(entry).collect())
}

static TRACE: LazyLock<Option<TraceFile>> = LazyLock::new(|| {
    let file = ENVIRONMENT.timeline_file.as_ref()?;
    TraceFile::open(file)
        .inspect_err(|error| tracing::warn!("TUFF_TIMELINE: cannot write {}: {error}", file.display()))
        .ok()
});

/// Called once a server has started.
pub fn start(link: &Link) {
    TRACE.iter().for_each(|trace| _ = link.counters.timeline.set(trace));
}

/// Called after each swap.
pub fn note_frame(link: &Link) {
    // The log is the only way out of a phone's game, which is killed and has private folders.
    if link.counters.get(Counter::Frames).is_multiple_of(FRAMES_BETWEEN_REPORTS) {
        tracing::info!("{}", json(link));
    }
    if let Some(timeline) = &*TRACE {
        // When this thread last swapped, and last flushed.
        thread_local!(static LAST: Cell<Option<[Instant; 2]>> = const { Cell::new(None) });
        LAST.get().into_iter().for_each(|[swapped, _]| timeline.record(Activity::Frame, "frame", swapped));
        let now = Instant::now();
        let flushed = LAST.get().map(|[_, flushed]| flushed).filter(|&flushed| now - flushed < TIME_BETWEEN_FLUSHES);
        LAST.set(Some([now, flushed.unwrap_or(now)]));
        if flushed.is_none() {
            timeline.flush(json(link));
        }
    }
}

/// Called at exit.
pub fn save(link: &Link) {
    TRACE.iter().for_each(|timeline| timeline.flush(json(link)));
    let Some(file) = &ENVIRONMENT.stats_file else { return };
    if let Err(error) = std::fs::write(file, format!("{:#}\n", json(link))) {
        tracing::warn!("TUFF_STATS: cannot write {}: {error}", file.display());
    }
}
