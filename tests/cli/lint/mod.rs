//! `zonegen lint` on rendered charts: each code, with the nearest input that is clean.
//!
//! This file runs the command. [`chart`] makes the objects that it is given.

mod chart;

mod environment;
mod false_alarms;
mod hooks;
mod input;
mod rules;

use serde_json::{Value, json};

use crate::built::{list, text};
use crate::support::{Run, Sandbox, run};

/// `zonegen lint -`, ready to be given manifests.
struct Linter {
    sandbox: Sandbox,
    /// The value of `--env`.
    environment: Option<&'static str>,
}

impl Linter {
    /// Outside any spec repository.
    fn standalone() -> Self {
        Self {
            sandbox: Sandbox::empty(),
            environment: None,
        }
    }

    /// Against an environment of the sandbox's zone.
    fn for_environment(sandbox: Sandbox, environment: &'static str) -> Self {
        Self {
            sandbox,
            environment: Some(environment),
        }
    }

    fn run(&self, manifests: &[Value]) -> Run {
        self.run_with(&[], manifests)
    }

    fn run_with(&self, flags: &[&str], manifests: &[Value]) -> Run {
        let mut lint = self.sandbox.zonegen(&["lint", "-"]);
        if let Some(environment) = self.environment {
            lint.args(["--env", environment]);
        }
        lint.args(flags);

        let stream: String = manifests
            .iter()
            .map(|manifest| format!("---\n{manifest:#}\n"))
            .collect();
        run(&mut lint, stream.as_bytes())
    }

    /// Asserts that there is no finding.
    #[track_caller]
    fn passes(&self, manifests: &[Value]) {
        self.run_expecting_codes(manifests, &[]).exits(0);
    }

    /// Asserts that there are findings with this code, and none with another.
    #[track_caller]
    fn finds(&self, code: &str, manifests: &[Value]) {
        self.run_expecting_codes(manifests, &[code]).exits(1);
    }

    #[track_caller]
    fn run_expecting_codes(&self, manifests: &[Value], expected: &[&str]) -> Run {
        let run = self.run_with(&["--format", "json"], manifests);
        let report = run.json();

        let findings = list(&report["findings"]);
        let mut codes: Vec<&str> = findings
            .iter()
            .map(|finding| text(&finding["code"]))
            .collect();
        codes.dedup();
        assert_eq!(codes, expected, "{}\n{}", json!(manifests), run.stdout);
        run
    }
}
