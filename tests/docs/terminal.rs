//! The terminal of someone who follows the manual: a shell with zonegen on its PATH, whose output
//! is the same on every run.

use std::os::unix::fs::symlink;

use regex::{Captures, Regex};

use crate::fake_cluster;
use crate::support::fake_programs::path_with_fakes;
use crate::support::{self, Sandbox};

/// The target repository of the manual's examples.
pub const TARGET_URL: &str = "https://gitlab.example.com/infra/acme.git";

/// Commit ids depend on the clock, so a page shows these in their place.
const EXAMPLE_COMMITS: [&str; 6] = [
    "3f9c2ab", "81d07e4", "c54be19", "0a6f3d8", "e27c590", "9b41a7f",
];

pub struct Terminal {
    pub sandbox: Sandbox,
    /// The real ids seen so far. Each is shown as the example at the same position.
    commits: Vec<String>,
}

impl Terminal {
    /// git reaches the sandbox's bare repository at [`TARGET_URL`], and no server at all.
    pub fn new(sandbox: Sandbox) -> Self {
        sandbox.redirect_to_remote(TARGET_URL);
        sandbox.git(&["config", "--global", "user.name", "Test"]);
        sandbox.git(&["config", "--global", "user.email", "test@example.com"]);

        fake_cluster::install(&sandbox);
        let zonegen = env!("CARGO_BIN_EXE_zonegen");
        symlink(zonegen, sandbox.outside("bin/zonegen")).unwrap();

        Self {
            sandbox,
            commits: Vec::new(),
        }
    }

    /// Both streams of a shell command as they would appear, then its exit status unless that is 0.
    pub fn run(&mut self, command: &str) -> String {
        fake_cluster::sync(&self.sandbox);

        let mut shell = self.sandbox.command("sh");
        shell.env("PATH", path_with_fakes(&self.sandbox));
        shell.args(["-c", &format!("exec 2>&1\n{command}")]);
        let run = support::run(&mut shell, b"");

        let mut output = self.mask(&run.stdout);
        let status = run.code.expect("a signal ended the shell");
        if status != 0 {
            output += &format!("[exit status {status}]\n");
        }
        output
    }

    /// Replaces what differs between runs: the home folder, public keys and commit ids.
    fn mask(&mut self, output: &str) -> String {
        let home = self.sandbox.outside("home");
        let output = output.replace(home.to_str().unwrap(), "/home/you");

        let public_key = Regex::new("age1[0-9a-z]{58}").unwrap();
        let output = public_key.replace_all(&output, "age1...");

        let commit = Regex::new(r"(committed|pushed|converged on) ([0-9a-f]{7})\b").unwrap();
        let output = commit.replace_all(&output, |found: &Captures| {
            format!("{} {}", &found[1], self.example_commit(&found[2]))
        });
        output.into_owned()
    }

    fn example_commit(&mut self, real_id: &str) -> &'static str {
        if let Some(position) = self.commits.iter().position(|seen| seen == real_id) {
            return EXAMPLE_COMMITS[position];
        }
        self.commits.push(real_id.to_owned());
        EXAMPLE_COMMITS[self.commits.len() - 1]
    }
}
