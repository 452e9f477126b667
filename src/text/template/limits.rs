//! Limits on a template's loops and output, so that a slip in one cannot hang a build.

use std::cell::Cell;
use std::io::{self, Write};

use tera::{Error, Kwargs, State, TeraResult};

pub const MAX_OUTPUT_MIB: usize = 8;
const MAX_RANGE_STEPS: u64 = 1_000_000;

thread_local! {
    /// The steps that `range` has handed out in this thread's current rendering. Tera gives a
    /// function no state of its own in which to count them.
    static RANGE_STEPS: Cell<u64> = const { Cell::new(0) };
}

/// To be called before each rendering.
pub fn reset_range_steps() {
    RANGE_STEPS.set(0);
}

/// Tera's `range`, with one limit for a whole rendering so that nested loops end too.
pub fn range(arguments: Kwargs, _: &State) -> TeraResult<Vec<i64>> {
    let start = arguments.get::<i64>("start")?.unwrap_or(0);
    let end = arguments.must_get::<i64>("end")?;
    let step = arguments.get::<usize>("step_by")?.unwrap_or(1).max(1);

    let distance = end.saturating_sub(start).max(0).unsigned_abs();
    let steps_so_far = RANGE_STEPS.get().saturating_add(distance / step as u64);
    RANGE_STEPS.set(steps_so_far);
    if steps_so_far > MAX_RANGE_STEPS {
        let message = format!("`range` is limited to {MAX_RANGE_STEPS} steps in all");
        return Err(Error::message(message));
    }

    Ok((start..end).step_by(step).collect())
}

/// A buffer that refuses to grow past [`MAX_OUTPUT_MIB`].
#[derive(Default)]
pub struct BoundedOutput(Vec<u8>);

impl BoundedOutput {
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

impl Write for BoundedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_MIB * 1024 * 1024 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
