//! The counters as JSON: in the file that `TUFF_STATS` names, and in the log. Any thread.

use serde_json::Value;
use tuff_wire::{Counter, Link};

use crate::environment::ENVIRONMENT;

const FRAMES_BETWEEN_REPORTS: u64 = 256;

fn json(link: &Link) -> Value {
    let entry = |&counter: &Counter| (counter.name().to_owned(), link.counters.get(counter).into());
    Value::Object(Counter::ALL.iter().map(entry).collect())
}

/// Called at each swap. The log is the only way out of a phone's game, which is killed and has private folders.
pub fn note_frame(link: &Link) {
    let frames = link.counters.get(Counter::Frames);
    if frames > 0 && frames.is_multiple_of(FRAMES_BETWEEN_REPORTS) {
        tracing::info!("{}", json(link));
    }
}

/// Called at exit.
pub fn save(link: &Link) {
    let Some(file) = &ENVIRONMENT.stats_file else { return };
    if let Err(error) = std::fs::write(file, format!("{:#}\n", json(link))) {
        tracing::warn!("TUFF_STATS: cannot write {}: {error}", file.display());
    }
}
