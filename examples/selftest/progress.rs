//! A line of progress on standard error, which leaves standard output to the report.

use std::io::{IsTerminal, stderr};

pub struct Progress {
    stage: &'static str,
    total: usize,
    shown: Option<usize>,
    terminal: bool,
}

impl Progress {
    pub fn new(stage: &'static str, total: usize) -> Self {
        Self { stage, total, shown: None, terminal: stderr().is_terminal() }
    }

    /// Rewrites the line at each percent on a terminal, and adds one at each tenth elsewhere.
    pub fn show(&mut self, done: usize) {
        let (steps, end) = if self.terminal { (100, '\r') } else { (10, '\n') };
        let step = Some(done * steps / self.total);
        if step != self.shown {
            self.shown = step;
            eprint!("{}: {done} of {}{end}", self.stage, self.total);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.terminal {
            eprint!("\x1b[K");
        }
    }
}
