//! Records commands with their stdout, stderr and exit status, and compares the record with a
//! snapshot.

use std::process::Command;

use crate::fixture::TARGET_URL;
use crate::support::fake_programs::path_with_fakes;
use crate::support::{self, Run, Sandbox};

/// Filters that mask commit ids, which depend on the clock. Each is narrow, to mask no digest.
const COMMIT_IDS: [(&str, &str); 3] = [
    (
        r"(committed|pushed|converged on) [0-9a-f]{7}\b",
        "$1 [commit]",
    ),
    (r"(spec commit) [0-9a-f]{12}\b", "$1 [commit]"),
    (r"(Zonegen-Spec:) [0-9a-f]{40}\b", "$1 [commit]"),
];

pub struct Transcript {
    pub sandbox: Sandbox,
    text: String,
}

impl Transcript {
    /// In the sandbox, git reaches the bare repository at [`TARGET_URL`] and no server at all.
    pub fn new(sandbox: Sandbox) -> Self {
        sandbox.redirect_to_remote(TARGET_URL);
        Self {
            sandbox,
            text: String::new(),
        }
    }

    /// Runs zonegen with no age identity. The arguments are split as a shell would split them.
    pub fn run(&mut self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&mut self, arguments: &str, input: &str) -> Run {
        let run = support::run(&mut self.command(arguments), input.as_bytes());
        self.record(&format!("zonegen {arguments}"), &run);
        run
    }

    /// Runs zonegen with the admin's identity.
    pub fn run_as_admin(&mut self, arguments: &str, input: &str) -> Run {
        let mut command = self.command(arguments);
        command.env("SOPS_AGE_KEY", &self.sandbox.admin.private);

        let run = support::run(&mut command, input.as_bytes());
        self.record(&format!("SOPS_AGE_KEY=... zonegen {arguments}"), &run);
        run
    }

    /// Runs zonegen and records nothing. It must succeed.
    #[track_caller]
    pub fn run_unrecorded(&self, arguments: &str) -> Run {
        support::run(&mut self.command(arguments), b"").ok()
    }

    /// Tells the snapshot's reader what happens between two commands.
    pub fn note(&mut self, note: &str) {
        self.text += &format!("# {note}\n");
    }

    pub fn show(&mut self, title: &str, content: &str) {
        self.section(title, content);
        self.text.push('\n');
    }

    pub fn show_file(&mut self, path: &str) {
        self.show(path, &self.sandbox.read(path));
    }

    /// Shows the message of the newest commit on a branch of a repository.
    pub fn show_commit(&mut self, repository: &str, branch: &str) {
        let log = [
            "-C",
            repository,
            "log",
            "-1",
            "--format=%an <%ae>%n%B",
            branch,
        ];
        let message = self.sandbox.git(&log) + "\n";
        self.show(&format!("the tip of {branch} in {repository}"), &message);
    }

    /// The record, with names in place of the sandbox's own path and keys.
    pub fn into_text(self) -> String {
        let scratch = self.sandbox.outside("");
        let real_scratch = scratch.canonicalize().unwrap();

        self.text
            .replace(&format!("{}/", real_scratch.display()), "[scratch]/")
            .replace(scratch.to_str().unwrap(), "[scratch]/")
            .replace(&self.sandbox.admin.public, "[admin's key]")
            .replace(&self.sandbox.cluster.public, "[cluster's key]")
    }

    pub fn assert_matches(self, snapshot: &str) {
        assert_snapshot(snapshot, &self.into_text(), &[]);
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.sandbox.zonegen(&[]);
        command.args(shlex::split(arguments).unwrap());
        command.env("PATH", path_with_fakes(&self.sandbox));
        command
    }

    fn record(&mut self, command_line: &str, run: &Run) {
        self.text += &format!("$ {command_line}\n");
        if !run.stdout.is_empty() {
            self.section("stdout", &run.stdout);
        }
        if !run.stderr.is_empty() {
            self.section("stderr", &run.stderr);
        }

        let status = run.code.expect("a signal ended zonegen");
        self.text += &format!("[exit {status}]\n\n");
    }

    fn section(&mut self, title: &str, content: &str) {
        self.text += &format!("[{title}]\n{content}");
        if !content.ends_with('\n') {
            self.text += "\n[no final newline]\n";
        }
    }
}

/// Compares a text with `expected/<snapshot>.snap`. Each filter is a pattern and its replacement.
pub fn assert_snapshot(snapshot: &str, text: &str, filters: &[(&str, &str)]) {
    let (folder, name) = snapshot.rsplit_once('/').unwrap();

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(format!("expected/{folder}"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for (pattern, replacement) in COMMIT_IDS.iter().chain(filters) {
        settings.add_filter(pattern, *replacement);
    }

    settings.bind(|| insta::assert_snapshot!(name, text));
}
