//! Runs the `git` program, so that it works on the repository that we name, and never waits for an
//! answer that no one is there to give.

use std::env;
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use crate::repo::wait::{Finished, Program};
use crate::text::Result;

/// Variables that are removed from git's environment. A git hook that runs zonegen passes them
/// down, and they would point git at the hook's repository.
const REPOSITORY_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
];

/// One call of `git`, yet to be run.
pub struct Git {
    command: Command,
    /// What a long wait is said to be for.
    awaited: String,
}

/// How a call ended, once git could be started at all.
pub enum Outcome {
    Succeeded {
        /// Trimmed.
        stdout: String,
        /// Where git passes on what a server said.
        stderr: String,
    },
    Failed {
        /// All that git printed, standard error first.
        output: String,
    },
}

impl Git {
    /// For the repository with this `.git` folder.
    pub fn at(git_dir: &Path) -> Self {
        Self::new("--git-dir", git_dir)
    }

    /// For whichever repository a folder is in.
    pub fn within(folder: &Path) -> Self {
        Self::new("-C", folder)
    }

    /// For no repository, even if the current folder is in one.
    pub fn without_repository() -> Self {
        // Windows has no such file, and that is no repository either.
        Self::at(Path::new("/dev/null"))
    }

    fn new(location_flag: &str, location: &Path) -> Self {
        let mut command = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.arg(location_flag).arg(location);

        // Garbage collection is kept in the foreground, or it would outlive our lock on the
        // repository.
        command.args(["-c", "gc.autoDetach=false"]);
        // Some failures are told apart by git's words, so those must not be translated.
        command.env("LC_ALL", "C");

        if !io::stdin().is_terminal() {
            forbid_prompts(&mut command);
        }
        Self {
            command,
            awaited: format!("git in {}", location.display()),
        }
    }

    /// Completes "waiting for ...", should git take long.
    pub fn awaited(mut self, awaited: String) -> Self {
        self.awaited = awaited;
        self
    }

    pub fn envs<S: AsRef<OsStr>>(mut self, variables: impl IntoIterator<Item = (S, S)>) -> Self {
        self.command.envs(variables);
        self
    }

    /// What git prints, or `None` if it fails for any reason.
    pub fn ask(self, arguments: &[&str]) -> Option<String> {
        match self.run(arguments) {
            Ok(Outcome::Succeeded { stdout, .. }) => Some(stdout),
            Ok(Outcome::Failed { .. }) | Err(_) => None,
        }
    }

    /// Runs git. A git that fails is an [`Outcome`]; only one that cannot be run, or takes too
    /// long, is an error.
    pub fn run(self, arguments: &[&str]) -> Result<Outcome> {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(mut self, arguments: &[&str], input: &str) -> Result<Outcome> {
        self.command.args(arguments);
        let finished = Program::new(self.command, self.awaited)
            .input(input)
            .run()?;
        Ok(Outcome::of(&finished))
    }
}

fn forbid_prompts(command: &mut Command) {
    command.env("GIT_TERMINAL_PROMPT", "0");
    command.env("GCM_INTERACTIVE", "never");

    // ssh opens /dev/tty for its questions. This sends them to a program that declines.
    if env::var_os("SSH_ASKPASS").is_none() {
        command.env("SSH_ASKPASS", "false");
        command.env("SSH_ASKPASS_REQUIRE", "force");
    }
}

impl Outcome {
    fn of(finished: &Finished) -> Self {
        let stdout = String::from_utf8_lossy(&finished.stdout);
        let stderr = String::from_utf8_lossy(&finished.stderr);
        if finished.status.success() {
            return Self::Succeeded {
                stdout: stdout.trim().to_owned(),
                stderr: stderr.into_owned(),
            };
        }

        let lines: Vec<&str> = stderr
            .lines()
            .chain(stdout.lines())
            .map(str::trim_end)
            .collect();
        Self::Failed {
            output: lines.join("\n"),
        }
    }
}
