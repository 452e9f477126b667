//! Runs kubectl or Helm. Anything secret goes to them on standard input, since every user of the
//! machine can see a program's arguments.

use crate::repo::wait::Program;
use crate::text::{Result, error};

/// Runs the program, which messages call `name`, and returns its standard output. It is an error if
/// the program fails.
pub fn run(name: &str, program: Program) -> Result<String> {
    let finished = program.run()?;
    if !finished.status.success() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let failed = error(format!("{name} failed:\n{}", stderr.trim_end()));
        return Err(failed.hint("fix that error, then run this again").into());
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}
