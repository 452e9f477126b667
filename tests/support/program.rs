//! Runs a program to its end, and asserts on what it printed.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

/// How a program ended, and what it printed. The assertions return the run, so that they chain:
/// `run.ok().says(&["pushed"]).never_says("warning")`.
#[derive(Debug)]
pub struct Run {
    /// The exit code, or `None` if a signal ended the program.
    pub code: Option<i32>,
    /// Standard output byte for byte, for when it may not be text.
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs the command with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|cause| panic!("{:?}: {cause}", command.get_program()));

    // Input is written from another thread, or a program that prints before it has read everything
    // would block. A failed write is no fault: a program may exit without reading its input.
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });

    Run {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        bytes: output.stdout,
    }
}

impl Run {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.both_streams());
        self
    }

    /// Asserts exit code 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts exit code 1, and that each text was printed.
    #[track_caller]
    pub fn fails(self, texts: &[&str]) -> Self {
        self.exits(1).says(texts)
    }

    /// Asserts that each text is in stdout or in stderr.
    #[track_caller]
    pub fn says(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(
                self.either_stream_holds(text),
                "no {text:?} in\n{}",
                self.both_streams()
            );
        }
        self
    }

    /// Asserts that the text is in neither stdout nor stderr.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.either_stream_holds(text),
            "{text:?} in\n{}",
            self.both_streams()
        );
        self
    }

    /// Standard output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(cause) => panic!("{cause}:\n{}", self.both_streams()),
        }
    }

    fn either_stream_holds(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    fn both_streams(&self) -> String {
        format!("stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr)
    }
}

/// The names that a help text lists under any heading before its options, apart from `help`.
pub fn subcommands(help: &str) -> Vec<&str> {
    let (before_options, _) = help.split_once("\nOptions:").unwrap();
    let lists = before_options
        .split("\n\n")
        .filter_map(|part| part.split_once(":\n"));
    lists
        .filter(|(heading, _)| *heading != "Arguments")
        .flat_map(|(_, list)| list.lines())
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}
