//! Limits on a template's loops, memory and output, so that a slip in one cannot hang a build.
//!
//! Memory is not measured. Each value is counted when it is made, and never uncounted, which also
//! bounds a rendering's time.

use std::cell::Cell;
use std::io::{self, Write};

use tera::{Error, Kwargs, State, Tera, TeraResult, Value};

/// The limit on the output, and on any one value.
pub const MAX_OUTPUT_MIB: usize = 8;
/// The limit on all the values that one rendering makes.
const MAX_MADE_MIB: usize = 64;
const MAX_RANGE_STEPS: u64 = 1_000_000;
const MAX_DEPTH: usize = 100;

const MIB: usize = 1024 * 1024;
/// What a value counts for beside its text, and so does passing a tag.
const BYTES_PER_VALUE: usize = 32;

/// The filter that counts a value.
pub const MADE: &str = "_made";
/// The function that counts a stretch of the template's own text.
pub const STEP: &str = "_step";
/// Before a filter's name, it calls that filter only if there is room for the result.
pub const LIMITED_PREFIX: &str = "_limited_";

// These are about this thread's current rendering. Tera gives a filter no state of its own.
thread_local! {
    static RANGE_STEPS: Cell<u64> = const { Cell::new(0) };
    static MADE_BYTES: Cell<usize> = const { Cell::new(0) };
    static IS_EXCEEDED: Cell<bool> = const { Cell::new(false) };
}

/// To be called before each rendering.
pub fn reset() {
    RANGE_STEPS.set(0);
    MADE_BYTES.set(0);
    IS_EXCEEDED.set(false);
}

/// Whether a limit stopped the last rendering.
pub fn is_exceeded() -> bool {
    IS_EXCEEDED.get()
}

/// `filters` are those that the template calls in their limited form.
pub fn register<'a>(tera: &mut Tera, filters: impl IntoIterator<Item = &'a String>) {
    tera.register_function("range", range);
    tera.register_function(STEP, step);
    tera.register_filter(MADE, made);

    for name in filters {
        let filter = name.clone();
        let limited = move |input: &Value, arguments: Kwargs, state: &State| {
            let size = size_of(input)?.saturating_add(growth(&filter, input, &arguments));
            count(size)?;
            state.call_filter(&filter, input, arguments)
        };
        tera.register_filter(format!("{LIMITED_PREFIX}{name}"), limited);
    }
}

/// Tera's `range`, with one limit for a whole rendering so that nested loops end too.
fn range(arguments: Kwargs, _: &State) -> TeraResult<Vec<i64>> {
    let start = arguments.get::<i64>("start")?.unwrap_or(0);
    let end = arguments.must_get::<i64>("end")?;
    let step = arguments.get::<usize>("step_by")?.unwrap_or(1).max(1);

    let distance = end.saturating_sub(start).max(0).unsigned_abs();
    let steps_so_far = RANGE_STEPS.get().saturating_add(distance / step as u64);
    RANGE_STEPS.set(steps_so_far);
    if steps_so_far > MAX_RANGE_STEPS {
        let message = format!("`range` is limited to {MAX_RANGE_STEPS} steps in all");
        return Err(exceeded(message));
    }

    Ok((start..end).step_by(step).collect())
}

fn step(arguments: Kwargs, _: &State) -> TeraResult<&'static str> {
    count_in_total(BYTES_PER_VALUE + arguments.must_get::<usize>("text")?)?;
    Ok("")
}

fn made(value: Value, _: Kwargs, _: &State) -> TeraResult<Value> {
    count_value(&value)?;
    Ok(value)
}

pub fn count_value(value: &Value) -> TeraResult<()> {
    count(size_of(value)?)
}

/// What a filter adds to its input. The others multiply it by a small number at most, and their
/// result is counted where it is used.
fn growth(filter: &str, input: &Value, arguments: &Kwargs) -> usize {
    // The filter itself reports an argument of the wrong type.
    let argument = |name| arguments.get::<&str>(name).ok().flatten().unwrap_or("");
    let text = input.as_str().unwrap_or_default();

    let (times, bytes) = match filter {
        "replace" => (text.matches(argument("from")).count(), argument("to").len()),
        "split" => (text.matches(argument("pat")).count(), BYTES_PER_VALUE),
        "join" => (input.len().unwrap_or(0), argument("sep").len()),
        "indent" => {
            let width = arguments.get::<usize>("width").ok().flatten();
            (text.lines().count(), width.unwrap_or(0))
        }
        "truncate" => (1, argument("end").len()),
        "pluralize" => (1, argument("singular").len() + argument("plural").len()),
        _ => (0, 0),
    };
    times.saturating_mul(bytes)
}

/// Counts a value that is shared once for each place that holds it, as printing it would.
fn size_of(value: &Value) -> TeraResult<usize> {
    let mut size = 0;
    add_size(value, 0, &mut size)?;
    Ok(size)
}

fn add_size(value: &Value, depth: usize, size: &mut usize) -> TeraResult<()> {
    if depth > MAX_DEPTH {
        let message = format!("this value is nested more than {MAX_DEPTH} levels deep");
        return Err(exceeded(message));
    }
    *size += BYTES_PER_VALUE + value.as_str().map_or(0, str::len);
    require_small(*size)?;

    for item in value.as_array().unwrap_or_default() {
        add_size(item, depth + 1, size)?;
    }
    for (key, item) in value.as_map().into_iter().flatten() {
        *size += key.as_str().map_or(0, str::len);
        add_size(item, depth + 1, size)?;
    }
    Ok(())
}

fn count(size: usize) -> TeraResult<()> {
    require_small(size)?;
    count_in_total(size)
}

fn require_small(size: usize) -> TeraResult<()> {
    if size > MAX_OUTPUT_MIB * MIB {
        let message = format!("this makes a value of more than {MAX_OUTPUT_MIB} MiB");
        return Err(exceeded(message));
    }
    Ok(())
}

fn count_in_total(size: usize) -> TeraResult<()> {
    MADE_BYTES.set(MADE_BYTES.get() + size);
    if MADE_BYTES.get() > MAX_MADE_MIB * MIB {
        let message = format!("this template works through more than {MAX_MADE_MIB} MiB of values");
        return Err(exceeded(message));
    }
    Ok(())
}

fn exceeded(message: String) -> Error {
    IS_EXCEEDED.set(true);
    Error::message(message)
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
        if self.0.len() + bytes.len() > MAX_OUTPUT_MIB * MIB {
            IS_EXCEEDED.set(true);
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
