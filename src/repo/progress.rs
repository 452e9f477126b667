//! A progress bar for long work. It shows only on a terminal, and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Less work than this is over before a bar could be read.
const FEW: usize = 500;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(doing: &'static str, steps: usize) -> Self {
        if steps < FEW {
            Self(ProgressBar::hidden())
        } else {
            Self::always(doing, steps)
        }
    }

    /// For work that is slow however little of it there is.
    pub fn always(doing: &'static str, steps: usize) -> Self {
        let style = ProgressStyle::with_template("{msg:>10} [{bar:30}] {pos}/{len}");
        let style = style
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        Self(
            ProgressBar::new(steps as u64)
                .with_style(style)
                .with_message(doing)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn step(&self) {
        self.0.inc(1);
    }

    pub fn set(&self, done: usize, steps: usize) {
        self.0.set_length(steps as u64);
        self.0.set_position(done as u64);
    }
}
