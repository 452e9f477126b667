//! Runs kubectl or Helm. Anything secret goes to them on standard input, since every user of the
//! machine can see a program's arguments.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use crate::text::{Context, Result, error};

/// Runs the program with `input` on its standard input, and returns its standard output. It is an
/// error if the program fails.
pub fn run(program: &str, arguments: &[impl AsRef<OsStr>], input: &str) -> Result<String> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|cause| {
            error(format!("cannot run {program}: {cause}")).hint("install it, and put it on PATH")
        })?;

    // The input is written while the output is read, or a full pipe could stall both programs.
    let finished = thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A failed write is ignored: if the program exits without reading, its status says why.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
        }
        child.wait_with_output()
    });
    let finished = finished.context(|| format!("cannot run {program}"))?;

    if !finished.status.success() {
        let stderr = String::from_utf8_lossy(&finished.stderr);
        let failed = error(format!("{program} failed:\n{}", stderr.trim_end()));
        return Err(failed.hint("fix that error, then run this again").into());
    }
    Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
}
