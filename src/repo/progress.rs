//! A progress bar for long work. It shows only on a terminal, and leaves nothing behind.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work of fewer steps than this gets no bar: it is over before one could be read.
const FEWEST_STEPS_SHOWN: usize = 500;

const SECONDS_BETWEEN_LINES: u64 = 10;

const TEMPLATE: &str = "{msg:>10} [{bar:30}] {pos}/{len}";

/// The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    /// How many lines were written in the bar's place. `None` where none ever is.
    lines_written: Option<AtomicU64>,
}

impl Progress {
    /// A bar that shows only if there are many steps.
    pub fn new(label: &'static str, steps: usize) -> Self {
        if steps < FEWEST_STEPS_SHOWN {
            return Self {
                bar: ProgressBar::hidden(),
                lines_written: None,
            };
        }
        Self::always(label, steps)
    }

    /// A bar for work that is slow however little of it there is.
    pub fn always(label: &'static str, steps: usize) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let bar = ProgressBar::new(steps as u64)
            .with_style(style)
            .with_message(label)
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            lines_written: None,
        }
    }

    /// Like [`Self::always`], with a line now and then where there is no terminal, as in a CI job.
    pub fn logged(label: &'static str, steps: usize) -> Self {
        let mut progress = Self::always(label, steps);
        progress.lines_written = progress.bar.is_hidden().then(AtomicU64::default);
        progress
    }

    /// Counts one more step as done.
    pub fn step(&self) {
        let bar = &self.bar;
        bar.inc(1);

        let Some(written) = &self.lines_written else {
            return;
        };
        let due = bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if written.fetch_max(due, Ordering::Relaxed) < due {
            let (label, steps) = (bar.message(), bar.length().unwrap_or_default());
            // If standard error cannot be written, there is nowhere left to say so.
            let _ = writeln!(io::stderr(), "{label}: {} of {steps}", bar.position());
        }
    }

    /// Like [`Self::step`], where the number of steps was not known at first.
    pub fn step_of(&self, steps: usize) {
        self.bar.set_length(steps as u64);
        self.step();
    }

    /// For work whose number of steps changes as it goes.
    pub fn set(&self, done: usize, steps: usize) {
        self.bar.set_length(steps as u64);
        self.bar.set_position(done as u64);
    }
}
