//! Every wait for something outside zonegen: for a program to end, or for a lock.
//!
//! A [`Wait`] has a time limit, which the user can set, and says what it is for once it gets long.
//! `program` runs a program within one. `descendants` stops that program, and all that it started,
//! when the time is up or zonegen is told to end.

mod descendants;
mod program;

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

use humantime::{DurationError, format_duration};

pub use program::{Bounds, Finished, Program};

use super::platform::files;
use super::platform::processes::is_prompting;
use crate::text::{Context, Finding, Result, error, redact};

/// The environment variable that replaces every default limit.
const LIMIT_VARIABLE: &str = "ZONEGEN_TIMEOUT";

const DEFAULT_LIMIT: Duration = Duration::from_secs(2 * 60);

/// A shorter wait is not mentioned.
const QUIET_PERIOD: Duration = Duration::from_secs(5);

/// How often a wait looks at the clock, and tries a lock again.
const TICK: Duration = Duration::from_millis(20);

struct Wait<'a> {
    /// Completes "waiting for ...".
    awaited: &'a str,
    limit: Duration,
    started: Instant,
    is_announced: bool,
}

impl<'a> Wait<'a> {
    fn start(awaited: &'a str, default_limit: Duration) -> Result<Self> {
        Ok(Self {
            awaited,
            limit: users_limit()?.unwrap_or(default_limit),
            started: Instant::now(),
            is_announced: false,
        })
    }

    /// Fails once the time is up. Call it every [`TICK`].
    fn go_on(&mut self) -> Result<(), Finding> {
        let (awaited, limit) = (self.awaited, format_duration(self.limit));
        let waited = self.started.elapsed();
        if waited >= self.limit {
            let gave_up = error(format!("gave up after {limit} of waiting for {awaited}"));
            return Err(gave_up.hint(format!(
                "run this again; to wait longer, set {LIMIT_VARIABLE}, for example to 30m"
            )));
        }

        if !self.is_announced && waited >= QUIET_PERIOD.min(self.limit / 2) && !is_prompting() {
            self.is_announced = true;
            let notice = redact(&format!("Waiting for {awaited}, for up to {limit}."));
            // If standard error cannot be written, there is nowhere left to say so.
            let _ = writeln!(io::stderr(), "{notice}");
        }
        Ok(())
    }
}

/// Keeps other zonegen processes off a folder, which messages call `name`, until the result is
/// dropped. The system releases the lock when the process ends, however it ends.
pub fn lock(folder: &Path, name: &str) -> Result<File> {
    lock_by(File::try_lock, folder, name)
}

/// Like [`lock`], but keeps off only those that want the folder for themselves.
pub fn lock_shared(folder: &Path, name: &str) -> Result<File> {
    lock_by(File::try_lock_shared, folder, name)
}

fn lock_by(
    try_lock: fn(&File) -> Result<(), TryLockError>,
    folder: &Path,
    name: &str,
) -> Result<File> {
    let cannot_lock = || format!("cannot lock {name}");
    let file = files::open_to_lock(folder).context(cannot_lock)?;

    let awaited = format!("another zonegen to finish with {name}");
    let mut wait = Wait::start(&awaited, DEFAULT_LIMIT)?;
    loop {
        match try_lock(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => wait.go_on()?,
            Err(TryLockError::Error(cause)) => return Err(cause).context(cannot_lock),
        }
        thread::sleep(TICK);
    }
}

/// The limit that the user has set, if any.
pub fn users_limit() -> Result<Option<Duration>> {
    let text = env::var_os(LIMIT_VARIABLE).unwrap_or_default();
    let text = text.to_string_lossy();
    if text.is_empty() {
        return Ok(None);
    }

    match parse_duration(&text) {
        Ok(limit) if !limit.is_zero() => Ok(Some(limit)),
        _ => {
            let invalid = error(format!("{LIMIT_VARIABLE} is not a length of time"));
            Err(invalid.hint("set it to one such as 30s or 10m").into())
        }
    }
}

/// Reads `90s` or `10m`. A bare number is in seconds.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => humantime::parse_duration(text),
    }
}
