//! Runs the `git` program.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::text::{Context, Result};

/// What a hook that runs zonegen would pass down, and what would then point git at another repository.
const INHERITED: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
];

pub struct Git(pub Command);

impl Git {
    pub fn new(git_dir: &Path) -> Self {
        Self::with("--git-dir", git_dir)
    }

    /// For whichever repository a folder is in.
    pub fn within(folder: &Path) -> Self {
        Self::with("-C", folder)
    }

    fn with(flag: &str, path: &Path) -> Self {
        let mut command = Command::new("git");
        INHERITED.iter().fold(&mut command, Command::env_remove);
        command
            .arg(flag)
            .arg(path)
            .args(["-c", "gc.autoDetach=false"])
            .env("LC_ALL", "C");
        if !std::io::stdin().is_terminal() {
            command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            // ssh opens /dev/tty for its questions; this sends them to a program that declines.
            if std::env::var_os("SSH_ASKPASS").is_none() {
                command
                    .env("SSH_ASKPASS", "false")
                    .env("SSH_ASKPASS_REQUIRE", "force");
            }
        }
        Self(command)
    }

    /// Its output if it succeeded, or else all that it said. The outer error is a failure to run it.
    pub fn run(mut self, arguments: &[&str], input: &str) -> Result<Result<String, String>> {
        let child = self
            .0
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let output = child.and_then(|mut child| {
            // If git exits without reading, its status says why.
            let _ = child
                .stdin
                .take()
                .map(|mut stdin| stdin.write_all(input.as_bytes()));
            child.wait_with_output()
        });
        let output = output.context(|| "cannot run git".to_owned())?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let said = || {
            stderr
                .lines()
                .chain(stdout.lines())
                .map(str::trim_end)
                .collect::<Vec<_>>()
                .join("\n")
        };
        Ok(if output.status.success() {
            Ok(stdout.trim().to_owned())
        } else {
            Err(said())
        })
    }
}
