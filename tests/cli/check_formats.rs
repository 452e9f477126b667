//! What `check` prints for programs to read, and `--deny-warnings`.

use indoc::indoc;
use serde_json::json;

use crate::built::list;
use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_replacing, zone_with};

/// A zone with one warning, on line 16.
fn with_a_warning() -> Sandbox {
    zone_with(At::Projects, "idle: {}")
}

/// A zone with one error, on line 33.
fn with_an_error() -> Sandbox {
    zone_with(At::Dev, "namesapce: shop")
}

#[test]
fn json_has_every_field_of_a_finding() {
    let run = with_an_error().run_line("check --format json").exits(1);

    let expected = json!({
        "version": 1,
        "findings": [{
            "code": "unknown-field",
            "severity": "error",
            "message": "unknown field `namesapce`",
            "hint": "did you mean `namespace`?",
            "pointer": null,
            "object": null,
            "file": ZONE_FILE,
            "line": 33,
            "column": 9,
            "related": null,
        }],
    });
    assert_eq!(run.json(), expected);
}

#[test]
fn a_clean_zone_gives_an_empty_report_in_each_format() {
    let sandbox = Sandbox::acme();

    let json = sandbox.run_line("check --format json").ok();
    assert_eq!(json.json(), json!({"version": 1, "findings": []}));
    assert_eq!(
        sandbox.run_line("check --format gitlab").ok().json(),
        json!([])
    );
    assert_eq!(sandbox.run_line("check --format github").ok().stdout, "");
}

#[test]
fn a_failure_of_the_command_itself_is_in_the_report() {
    let run = Sandbox::empty().run_line("check --format json").exits(1);

    let finding = &run.json()["findings"][0];
    assert_eq!(finding["code"], "command-failed");
    assert!(finding["file"].is_null());
}

#[test]
fn a_refused_deletion_is_reported_beside_the_warnings() {
    let sandbox = with_a_warning().build();
    sandbox.edit("      dev: {}\n", "");

    let report = sandbox.run_line("check --format json").exits(1).json();

    let findings = list(&report["findings"]);
    assert_eq!(findings.first().unwrap()["severity"], "warning");
    assert_eq!(findings.last().unwrap()["code"], "deletion-without-consent");
}

#[test]
fn a_warning_fails_only_with_deny_warnings() {
    let sandbox = with_a_warning();

    sandbox.check().ok().says(&["warning: project `idle`"]);
    sandbox
        .run_line("check --deny-warnings")
        .fails(&["1 warning"]);
    Sandbox::acme().run_line("check --deny-warnings").ok();
}

#[test]
fn github_gets_one_annotation_on_the_line() {
    let run = with_an_error().run_line("check --format github").exits(1);

    let expected = indoc! {"
        ::error title=unknown-field,file=zones/acme/zone.yaml,line=33,col=9::\
        unknown field `namesapce`%0Ahelp: did you mean `namespace`?
    "};
    assert_eq!(run.stdout, expected);
}

#[test]
fn users_text_cannot_start_a_github_command() {
    let sandbox = zone_with(At::Dev, r#"cluster: "100%\n::add-mask::x""#);

    let run = sandbox.run_line("check --format github").exits(1);

    assert_eq!(run.stdout.lines().count(), 1, "{}", run.stdout);
    assert!(
        run.stdout.contains("100%25%0A::add-mask::x"),
        "{}",
        run.stdout
    );
    // The runner reads commands from stderr too.
    assert_eq!(run.stderr, "");
}

#[test]
fn gitlab_knows_a_finding_again_after_it_moves_to_another_line() {
    let sandbox = with_an_error();
    let before = sandbox.run_line("check --format gitlab").exits(1).json();
    sandbox.edit("name: acme\n", "name: acme\n\n");
    let after = sandbox.run_line("check --format gitlab").exits(1).json();

    assert_eq!(before[0]["check_name"], "unknown-field");
    assert_eq!(before[0]["severity"], "critical");
    assert_eq!(
        before[0]["location"],
        json!({"path": ZONE_FILE, "lines": {"begin": 33}})
    );
    assert_eq!(after[0]["location"]["lines"]["begin"], 34);
    assert_eq!(after[0]["fingerprint"], before[0]["fingerprint"]);
}

#[test]
fn gitlab_tells_two_findings_with_one_message_apart() {
    let sandbox = with_an_error();
    sandbox.edit("prod: {}", "prod: { namesapce: shop }");

    let report = sandbox.run_line("check --format gitlab").exits(1).json();

    assert_eq!(report[0]["description"], report[1]["description"]);
    assert_ne!(report[0]["fingerprint"], report[1]["fingerprint"]);
}

#[test]
fn no_format_prints_a_credential() {
    let url = "https://me:hunter2@git.example.com/shop/api.git";
    let sandbox = zone_replacing("https://git.example.com/shop/api.git", url)
        .and(At::Dev, &format!("cluster: {url}"));

    for format in ["text", "json", "github", "gitlab"] {
        sandbox
            .run(&["check", "--format", format])
            .exits(1)
            .never_says("hunter2");
    }
}

#[test]
fn a_forge_gets_paths_from_the_top_of_the_git_repository() {
    let sandbox = with_an_error().and_file("chart/sftp.yaml", "{kind: Service");
    sandbox.git(&["init", "--quiet", ".."]);

    let checked = sandbox.run_line("check --format github").exits(1);
    checked.says(&["file=spec/zones/acme/zone.yaml,"]);
    let linted = sandbox
        .run_line("lint --format gitlab ./chart/sftp.yaml")
        .exits(1);
    assert_eq!(linted.json()[0]["location"]["path"], "spec/chart/sftp.yaml");
}

#[test]
fn a_file_that_cannot_be_decoded_is_still_named() {
    let file = "zones/acme/projects/blog.yaml";
    let sandbox = Sandbox::acme().and_file(file, b"# Blog\ndescription: caf\xe9\n");

    let report = sandbox.run_line("check --format json").exits(1).json();

    assert_eq!(report["findings"][0]["file"], file);
    assert_eq!(report["findings"][0]["line"], 2);
}
