//! A progress bar for long work. It shows only on a terminal, and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Work of fewer steps than this gets no bar: it is over before one could be read.
const FEWEST_STEPS_SHOWN: usize = 500;

const TEMPLATE: &str = "{msg:>10} [{bar:30}] {pos}/{len}";

/// The bar is cleared when this is dropped.
pub struct Progress {
    bar: ProgressBar,
}

impl Progress {
    /// A bar that shows only if there are many steps.
    pub fn new(label: &'static str, steps: usize) -> Self {
        if steps < FEWEST_STEPS_SHOWN {
            return Self {
                bar: ProgressBar::hidden(),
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
        Self { bar }
    }

    /// Counts one more step as done.
    pub fn step(&self) {
        self.bar.inc(1);
    }

    /// For work whose number of steps changes as it goes.
    pub fn set(&self, done: usize, steps: usize) {
        self.bar.set_length(steps as u64);
        self.bar.set_position(done as u64);
    }
}
