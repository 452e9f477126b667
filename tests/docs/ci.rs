//! The jobs and the Renovate rule of docs/ci.md.

use std::env;
use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::manual;
use crate::support::{Run, Sandbox, documents, run};

const SETTINGS: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {release: RELEASE}}";

/// The fenced block that starts with this text.
fn block(start: &str) -> String {
    let page = manual::read("docs/ci.md");
    let mut blocks = page
        .split("```")
        .filter_map(|block| Some(block.split_once('\n')?.1));
    blocks
        .find(|block| block.starts_with(start))
        .unwrap()
        .to_owned()
}

fn gitlab() -> String {
    block("# .gitlab-ci.yml\n")
}

fn github() -> String {
    block("# .github/workflows")
}

fn beside_the_chart() -> String {
    block("# .gitlab-ci.yml, beside")
}

/// A published spec, in git, whose app is at the first of two releases of a repository beside it.
fn published() -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.git(&["init", "--quiet", "--initial-branch=main", "../chart"]);
    for release in ["one", "two"] {
        sandbox.write(
            "../chart/app/settings.yaml",
            SETTINGS.replace("RELEASE", release),
        );
        commit(&sandbox, "../chart");
        sandbox.git(&["-C", "../chart", "tag", release]);
    }
    let source = format!(
        "{}, revision: one, path: app, type: directory",
        chart_url(&sandbox)
    );
    sandbox.edit(
        "https://git.example.com/shop/api.git, revision: main, path: chart",
        &source,
    );
    sandbox.edit("selector: { app: api }", "selector: {}");
    // The operator's chart is on the internet.
    sandbox.edit("    addons:\n      sops: {}\n", "");
    sandbox.edit(
        "    secrets:\n      db:\n        keys:\n          password: { generate: 32 }\n",
        "",
    );

    sandbox.write(".gitignore", "out\n");
    sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
    sandbox.run(&["build"]).ok();
    commit(&sandbox, ".");
    sandbox.run(&["build", "--push"]).ok();
    // A job starts from a new checkout.
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox
}

fn chart_url(sandbox: &Sandbox) -> String {
    format!("file://{}", sandbox.outside("chart").display())
}

fn commit(sandbox: &Sandbox, folder: &str) {
    sandbox.git(&["-C", folder, "add", "--all"]);
    sandbox.git(&["-C", folder, "commit", "--quiet", "--message=Change"]);
}

/// Runs lines as a runner does, after the ones that set its variables.
fn shell(sandbox: &Sandbox, variables: &str, lines: &[Value]) -> Run {
    let lines = Vec::from_iter(lines.iter().filter_map(Value::as_str)).join("\n");
    let folder = Path::new(env!("CARGO_BIN_EXE_zonegen")).parent().unwrap();
    let mut bash = sandbox.command("bash");
    bash.env(
        "PATH",
        format!("{}:{}", folder.display(), env::var("PATH").unwrap()),
    );
    run(
        bash.args(["-aeo", "pipefail", "-c", &format!("{variables}\n{lines}")]),
        b"",
    )
}

fn assignments(variables: &Value) -> String {
    let pairs = variables.as_object().unwrap().iter();
    pairs
        .map(|(name, value)| format!("{name}={value}\n"))
        .collect()
}

fn lines(script: &Value) -> &[Value] {
    script.as_array().unwrap()
}

#[test]
fn gitlabs_jobs_review_and_publish() {
    let (sandbox, file) = (published(), documents(&gitlab()).remove(0));
    let before = sandbox.pushed_commit();
    sandbox.edit("revision: one", "revision: two");
    commit(&sandbox, ".");

    let variables = format!("CI_PROJECT_DIR=$PWD\n{}", assignments(&file["variables"]));
    for job in ["review", "publish"] {
        let script = [
            lines(&file["default"]["before_script"]),
            lines(&file[job]["script"]),
        ]
        .concat();
        shell(&sandbox, &variables, &script).ok();
    }
    assert!(
        sandbox
            .read("plan.md")
            .contains(r#"/data/release: "one" -\> "two""#)
    );
    assert_eq!(sandbox.read("findings.json").trim(), "[]");
    assert!(
        sandbox
            .path(file["default"]["cache"]["paths"][0].as_str().unwrap())
            .is_dir()
    );
    assert_ne!(sandbox.pushed_commit(), before);
}

#[test]
fn so_do_githubs_steps() {
    let (sandbox, file) = (published(), documents(&github()).remove(0));
    sandbox.edit("revision: one", "revision: two");
    sandbox.edit("      dev: {}\n", "");
    commit(&sandbox, ".");

    let steps = lines(&file["jobs"]["zonegen"]["steps"]).iter();
    let script = Vec::from_iter(steps.map(|step| step["run"].clone()));
    let variables = "GITHUB_STEP_SUMMARY=summary.md";
    shell(&sandbox, variables, &script).fails(&["::error", "shop/dev"]);

    sandbox.edit(
        "projects:",
        "retired: { shop/dev: { reason: Unused } }\nprojects:",
    );
    commit(&sandbox, ".");
    shell(&sandbox, variables, &script)
        .ok()
        .says(&["acme: pushed"]);
    assert!(sandbox.read("summary.md").contains("as rendered"));
    assert!(sandbox.outside("home/.cache/zonegen").is_dir());
}

#[test]
fn a_charts_own_job_shows_its_change_and_fails_on_a_fault() {
    let (sandbox, job) = (
        published(),
        documents(&beside_the_chart()).remove(0)["zonegen"].take(),
    );
    let variables = format!(
        "SPEC_REPO=$PWD CI_PROJECT_URL={}\ncd ../chart\nrm -rf .zonegen/spec\nCI_PROJECT_DIR=$PWD\n{}",
        chart_url(&sandbox),
        assignments(&job["variables"])
    );
    shell(&sandbox, &variables, lines(&job["script"]))
        .ok()
        .says(&[r#""one" -> "two""#, "acme: verified"]);

    sandbox.write(
        "../chart/app/settings.yaml",
        SETTINGS.replace("RELEASE", "[3]"),
    );
    shell(&sandbox, &variables, lines(&job["script"])).fails(&["is not text"]);
}

#[test]
fn renovate_finds_a_chart_in_either_style_and_no_branch() {
    let rule: Value = serde_json::from_str(&block("{\n")).unwrap();
    let found = |text: &str| {
        lines(&rule["customManagers"]).iter().find_map(|manager| {
            let pattern = Regex::new(manager["matchStrings"][0].as_str()?).unwrap();
            let found = pattern.captures(text)?;
            Some(format!(
                "{} {} {}",
                manager["datasourceTemplate"].as_str()?,
                &found["depName"],
                &found["currentValue"]
            ))
        })
    };
    let flow = "source: { repo: https://charts.example.com, chart: api, revision: 1.4.0 }";
    let block = "repo: 'oci://harbor.example.com/charts'\n  chart: api\n  revision: \"1.4.0\"\n";
    assert_eq!(found(flow).unwrap(), "helm api 1.4.0");
    assert_eq!(found(block).unwrap(), "docker api 1.4.0");
    assert_eq!(
        found("{ repo: https://git.example.com/api.git, revision: 1.4.0, path: chart }"),
        None
    );
}

#[test]
#[ignore = "needs actionlint and check-jsonschema"]
fn each_file_passes_its_services_linter() {
    let sandbox = Sandbox::empty();
    let schema = |name| vec!["check-jsonschema", "--builtin-schema", name];
    for (text, file, linter) in [
        (gitlab(), "gitlab.yml", schema("vendor.gitlab-ci")),
        (beside_the_chart(), "chart.yml", schema("vendor.gitlab-ci")),
        (block("{\n"), "renovate.json", schema("vendor.renovate")),
        (github(), "github.yml", vec!["actionlint"]),
    ] {
        sandbox.write(file, text);
        run(sandbox.command(linter[0]).args(&linter[1..]).arg(file), b"").ok();
    }
}
