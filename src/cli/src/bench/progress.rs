//! The progress line, on standard error. A terminal has it redrawn in place, and a log gets a line for each step.

use std::collections::HashSet;
use std::io::{IsTerminal, stderr};

pub struct ProgressLine {
    is_terminal: bool,
    /// The steps that have been started, and how many there are.
    started: usize,
    steps: usize,
    label: String,
    /// What the libraries have printed. Each round prints the same again.
    relayed: HashSet<String>,
}

impl ProgressLine {
    pub fn new(steps: usize) -> Self {
        Self { is_terminal: stderr().is_terminal(), started: 0, steps, label: String::new(), relayed: HashSet::new() }
    }

    pub fn next(&mut self, label: String) {
        self.started += 1;
        self.label = format!("[{}/{}] {label}", self.started, self.steps);
        if self.is_terminal { self.show(0.0) } else { eprintln!("{}", self.label) }
    }

    /// Shows the share of the current step that is done.
    pub fn show(&self, share: f32) {
        if self.is_terminal {
            eprint!("\r{}: {:.0}%\x1b[K", self.label, share * 100.0);
        }
    }

    pub fn clear(&self) {
        if self.is_terminal {
            eprint!("\r\x1b[K");
        }
    }

    /// Passes on a line that a library printed, the first time that it does.
    pub fn relay(&mut self, library: &str, line: &str) {
        let line = format!("{library}: {line}");
        if !self.relayed.contains(&line) {
            self.clear();
            eprintln!("{line}");
            self.relayed.insert(line);
        }
    }
}
