//! What `lint` prints for people and for programs, and what `--waive` takes out of that.

use indoc::indoc;
use serde_json::json;

use crate::built::{list, text};
use crate::support::{Run, Sandbox};
use crate::zone::{At, OVERLAY_FILE, zone_with_overlay};

/// Causes the warning `node-port`.
const NODE_PORT: &str = indoc! {"
    apiVersion: v1
    kind: Service
    metadata: {name: api}
    spec: {type: NodePort, ports: [{port: 80}]}
"};

/// Causes the error `hook-late-dependency`, which involves both objects.
const LATE_ACCOUNT: &str = indoc! {"
    apiVersion: v1
    kind: ServiceAccount
    metadata: {name: api}
    ---
    apiVersion: v1
    kind: Pod
    metadata:
      name: migrate
      annotations: {helm.sh/hook: pre-install}
    spec: {serviceAccountName: api,
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
      containers: [{name: main, image: 'api:1',
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}
"};

const LATE_MESSAGE: &str =
    "Pod/migrate needs ServiceAccount/api, which Argo CD applies only after it";
const LATE_HINT: &str = "make ServiceAccount/api a hook of the same phase with a lower weight, \
                         or an earlier wave";

/// Runs `zonegen lint` with these words, among which `service.yaml` and `hook.yaml` are files.
fn lint(arguments: &str) -> Run {
    let sandbox = Sandbox::empty();
    sandbox.write("service.yaml", NODE_PORT);
    sandbox.write("hook.yaml", LATE_ACCOUNT);

    let mut words = vec!["lint"];
    words.extend(arguments.split(' '));
    sandbox.run(&words)
}

#[test]
fn a_warning_alone_fails_in_every_format() {
    for format in ["text", "json", "github", "gitlab"] {
        lint(&format!("--format {format} service.yaml")).fails(&["node-port"]);
    }
}

#[test]
fn json_has_the_severity_and_both_places() {
    let report = lint("--format json hook.yaml service.yaml").exits(1).json();

    let late_account = json!({
        "code": "hook-late-dependency",
        "severity": "error",
        "message": LATE_MESSAGE,
        "hint": LATE_HINT,
        "pointer": "/spec/serviceAccountName",
        "object": "Pod/migrate",
        "file": "hook.yaml",
        "line": 10,
        "column": 28,
        "related": {"object": "ServiceAccount/api", "file": "hook.yaml", "line": 1, "column": 1},
    });
    let node_port = json!({
        "code": "node-port",
        "severity": "warning",
        "message": "Service/api opens a port on every node",
        "hint": "use ClusterIP and an Ingress",
        "pointer": "/spec/type",
        "object": "Service/api",
        "file": "service.yaml",
        "line": 4,
        "column": 14,
        "related": null,
    });
    assert_eq!(
        report,
        json!({"version": 1, "findings": [late_account, node_port]})
    );
}

#[test]
fn github_gets_one_annotation_for_each_finding() {
    let run = lint("--format github hook.yaml service.yaml").exits(1);

    let error = format!(
        "::error title=hook-late-dependency,file=hook.yaml,line=10,col=28\
         ::{LATE_MESSAGE}%0Ahelp: {LATE_HINT}"
    );
    let warning = "::warning title=node-port,file=service.yaml,line=4,col=14\
                   ::Service/api opens a port on every node%0Ahelp: use ClusterIP and an Ingress";
    assert_eq!(run.stdout, format!("{error}\n{warning}\n"));
}

#[test]
fn gitlab_gets_a_code_quality_report() {
    let report = lint("--format gitlab hook.yaml service.yaml")
        .exits(1)
        .json();

    let [error, warning] = list(&report) else {
        panic!("not two issues: {report}");
    };
    assert_eq!(error["check_name"], "hook-late-dependency");
    assert_eq!(error["severity"], "critical");
    assert_eq!(
        error["location"],
        json!({"path": "hook.yaml", "lines": {"begin": 10}})
    );
    assert_eq!(warning["severity"], "minor");
    assert_ne!(text(&error["fingerprint"]), text(&warning["fingerprint"]));
}

#[test]
fn a_waiver_takes_out_its_own_code_and_is_counted() {
    let run = lint("--waive node-port hook.yaml service.yaml")
        .fails(&["[hook-late-dependency]"])
        .never_says("node-port");

    assert_eq!(run.stderr, "1 finding in 3 objects, 1 waived\n");
}

#[test]
fn with_every_finding_waived_lint_passes_in_every_format() {
    let waived = "--waive node-port --waive hook-late-dependency hook.yaml service.yaml";
    let in_format = |format| lint(&format!("--format {format} {waived}")).ok();

    assert_eq!(
        in_format("text").stderr,
        "0 findings in 3 objects, 2 waived\n"
    );
    assert_eq!(
        in_format("json").json(),
        json!({"version": 1, "findings": []})
    );
    assert_eq!(in_format("github").stdout, "");
    assert_eq!(in_format("gitlab").json(), json!([]));
}

#[test]
fn a_waiver_that_matches_nothing_changes_nothing() {
    let run = lint("--waive latest-tag service.yaml").fails(&["[node-port]"]);

    assert_eq!(run.stderr, "1 finding in 1 object\n");
}

#[test]
fn a_misspelt_code_gets_a_suggestion() {
    lint("--waive nodeport service.yaml")
        .fails(&["the code `nodeport`", "did you mean `node-port`?"])
        .never_says("opens a port");
}

#[test]
fn only_a_rule_can_be_waived() {
    for code in ["invalid-manifest", "secret-in-overlay"] {
        lint(&format!("--waive {code} service.yaml")).fails(&["lint has no rule with the code"]);
    }
}

#[test]
fn in_a_zones_own_objects_a_warning_is_an_error() {
    let sandbox = zone_with_overlay(At::Dev, "resources: [service.yaml]");
    sandbox.write(
        &OVERLAY_FILE.replace("overlay.yaml", "service.yaml"),
        NODE_PORT,
    );

    let report = sandbox.run(&["check", "--format", "json"]).exits(1).json();

    let finding = &report["findings"][0];
    assert_eq!(finding["code"], "node-port");
    assert_eq!(finding["severity"], "error");
    assert_eq!(finding["object"], "Service/api");
    assert_eq!(finding["message"], "Service/api opens a port on every node");
}
