//! The example of every code really causes a finding of that code.
//!
//! An example starts from the zone of `support::ZONE`, already built once, and is made of:
//!
//! - `# zone.yaml` and YAML, which is merged into that zone. `null` removes a key.
//! - `# cluster.yaml` and the objects that kubectl finds.
//! - `# PATH` and the text of any other file, where the path ends in a file's extension.
//! - `$ COMMAND` lines, which a shell runs in order.
//!
//! Unless it ends with a command, `zonegen lint manifests.yaml` is run if it has that file, and
//! `zonegen check` if not. The last command is given `--format json`.

use std::path::Path;

use serde_json::Value;

use crate::support::fake_programs::{path_with_fakes, serve_cluster};
use crate::support::{self, Sandbox, ZONE_FILE, documents};

const NEED_HELM: [&str; 2] = ["unknown-chart-value", "unstable-output"];

enum Step {
    Write { path: String, text: String },
    Run(String),
}

#[test]
fn every_example_causes_its_code() {
    try_examples(|code| !NEED_HELM.contains(&code));
}

#[test]
#[ignore = "needs helm"]
fn so_does_every_example_that_renders_a_chart() {
    try_examples(|code| NEED_HELM.contains(&code));
}

fn try_examples(is_wanted: impl Fn(&str) -> bool) {
    let page = Sandbox::empty().run(&["codes"]).ok().stdout;
    let mut failures = Vec::new();

    let entries: Vec<&str> = page.split("\n### ").skip(1).collect();
    assert!(!entries.is_empty());
    for entry in entries {
        let code = entry.lines().next().unwrap();
        if !is_wanted(code) {
            continue;
        }
        let example = entry.split("```text\n").nth(1).unwrap();
        let example = example.split("```").next().unwrap();

        let output = try_example(example);
        if !output.contains(&format!(r#""code": "{code}""#)) {
            failures.push(format!("The example of {code} gave:\n{output}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_two_codes_share_a_name() {
    let page = Sandbox::empty().run(&["codes"]).ok().stdout;
    let mut names: Vec<&str> = page
        .lines()
        .filter(|line| line.starts_with("### "))
        .collect();
    names.sort_unstable();

    for pair in names.windows(2) {
        assert_ne!(pair[0], pair[1]);
    }
}

/// All that the example's last command prints.
fn try_example(example: &str) -> String {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();

    let mut steps = steps(example);
    if let Some(Step::Run(last)) = steps.last_mut() {
        last.push_str(" --format json");
    }

    let mut output = String::new();
    for step in steps {
        match step {
            Step::Write { path, text } if path == "zone.yaml" => merge_into_zone(&sandbox, &text),
            Step::Write { path, text } if path == "cluster.yaml" => {
                serve_cluster(&sandbox, &documents(&text));
            }
            Step::Write { path, text } => sandbox.write(&path, text),
            Step::Run(command) => output = shell(&sandbox, &command),
        }
    }
    output
}

fn steps(example: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    for line in example.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step::Run(command.to_owned()));
        } else if let Some(path) = heading(line) {
            steps.push(Step::Write {
                path: path.to_owned(),
                text: String::new(),
            });
        } else if let Some(Step::Write { text, .. }) = steps.last_mut() {
            text.push_str(line);
            text.push('\n');
        }
    }

    if !matches!(steps.last(), Some(Step::Run(_))) {
        let command = if example.contains("# manifests.yaml") {
            "zonegen lint manifests.yaml"
        } else {
            "zonegen check"
        };
        steps.push(Step::Run(command.to_owned()));
    }
    steps
}

/// The path in a `# PATH` line.
fn heading(line: &str) -> Option<&str> {
    let path = line.strip_prefix("# ")?;
    let is_path = !path.contains(' ') && Path::new(path).extension().is_some();
    if is_path { Some(path) } else { None }
}

fn merge_into_zone(sandbox: &Sandbox, fragment: &str) {
    let mut zone: Value = documents(&sandbox.read(ZONE_FILE)).remove(0);
    json_patch::merge(&mut zone, &documents(fragment).remove(0));
    sandbox.write(ZONE_FILE, format!("{zone:#}"));
}

fn shell(sandbox: &Sandbox, command: &str) -> String {
    let script = format!("zonegen() {{ \"$0\" \"$@\"; }}; {command}");
    let mut shell = sandbox.command("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_zonegen")]);
    shell.env("PATH", path_with_fakes(sandbox));
    let run = support::run(&mut shell, b"");
    run.stdout + &run.stderr
}
