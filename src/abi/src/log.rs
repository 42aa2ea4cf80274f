//! The log on standard error, filtered by `TUFF_LOG`. Any thread.

use std::collections::BTreeSet;
use std::sync::Once;

use parking_lot::Mutex;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Starts the log, unless it has been started.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let value = std::env::var("TUFF_LOG").unwrap_or_default();
        let parsed = (!value.is_empty()).then(|| parse_filter(&value));
        let is_bad = matches!(parsed, Some(None));
        let filter = parsed.flatten().unwrap_or_else(|| Targets::new().with_default(Level::WARN));
        let lines = tracing_subscriber::fmt::layer().without_time().with_writer(std::io::stderr);
        tracing_subscriber::registry().with(lines).with(filter).init();
        if is_bad {
            tracing::warn!("TUFF_LOG={value} is ignored: it takes a level, or a list like warn,tuff_vulkan=debug");
        }
    });
}

fn parse_filter(value: &str) -> Option<Targets> {
    // Any word parses as a target, so a misspelt level would silence the log.
    value.parse().ok().filter(|targets: &Targets| targets.iter().all(|(target, _)| target.starts_with("tuff")))
}

/// Says, once for each name, that a window-system function is not built.
pub fn refusal(name: &'static str) {
    static REPORTED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    start();
    if REPORTED.lock().insert(name) {
        tracing::warn!("{name} is not supported");
    }
}
