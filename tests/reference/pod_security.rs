//! `zonegen lint` and the API server's admission find the same Pod Security violations in random
//! pods.

use std::collections::{BTreeMap, BTreeSet};

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::manifests::{name, stream};
use crate::random_pods::random_pods;
use crate::support::{Sandbox, documents, find};
use crate::zone::DEV;

/// One rule of Pod Security.
struct Control {
    /// The code of our finding, less `pod-security-`.
    code: &'static str,
    /// The API server's refusal holds one of these texts.
    phrases: &'static [&'static str],
}

const fn control(code: &'static str, phrases: &'static [&'static str]) -> Control {
    Control { code, phrases }
}

const BASELINE: &[Control] = &[
    control("host-namespaces", &["host namespaces ("]),
    control("host-path", &["hostPath volumes (", r#""hostPath""#]),
    control("host-ports", &["hostPort ("]),
    control("host-process", &["hostProcess ("]),
    control("privileged", &["privileged ("]),
    control(
        "capabilities",
        &["non-default capabilities (", "unrestricted capabilities ("],
    ),
    control("apparmor", &["forbidden AppArmor profile"]),
    control("selinux", &["seLinuxOptions ("]),
    control("seccomp", &["seccompProfile ("]),
    control("sysctls", &["forbidden sysctls ("]),
    control("proc-mount", &["procMount ("]),
    control("probe-host", &["probe or lifecycle host ("]),
];

const ONLY_RESTRICTED: &[Control] = &[
    control("volume-types", &[r#""nfs""#, r#""gitRepo""#, r#""fc""#]),
    control(
        "privilege-escalation",
        &["allowPrivilegeEscalation != false ("],
    ),
    control("run-as-non-root", &["runAsNonRoot != true ("]),
    control("run-as-user", &["runAsUser=0 ("]),
];

fn every_control() -> impl Iterator<Item = &'static Control> {
    BASELINE.iter().chain(ONLY_RESTRICTED)
}

/// The codes of some controls.
type Codes = BTreeSet<String>;
/// What each pod breaks, by its name.
type Violations = BTreeMap<String, Codes>;

fn codes<'a>(controls: impl IntoIterator<Item = &'a Control>) -> Codes {
    let controls = controls.into_iter();
    controls.map(|control| control.code.to_owned()).collect()
}

#[test]
#[ignore = "needs the lab"]
fn baseline_agrees_control_by_control() {
    let broken = assert_agreement_on_random_pods("baseline", 34);
    assert_eq!(broken, codes(BASELINE));
}

#[test]
#[ignore = "needs the lab"]
fn restricted_agrees_control_by_control() {
    let broken = assert_agreement_on_random_pods("restricted", 34);
    assert_eq!(broken, codes(every_control()));
}

/// 1.31 allowed a SELinux type, 1.32 two sysctls, and 1.34 forbade a probe's host.
#[test]
#[ignore = "needs the lab"]
fn an_older_cluster_is_judged_by_the_rules_of_its_version() {
    let broken = assert_agreement_on_random_pods("baseline", 30);
    assert!(!broken.contains("probe-host"));
}

// The next three tests expect what Kubernetes' pod-security-admission/policy says, since the lab's
// one version of the API server cannot show it.

#[test]
#[ignore = "runs with the other comparisons"]
fn an_image_volume_is_allowed_from_1_33() {
    let spec = "volumes: [{name: model, image: {reference: 'model:1'}}]";
    assert!(broken_by_pod(spec, 32).contains("volume-types"));
    assert!(!broken_by_pod(spec, 33).contains("volume-types"));
}

#[test]
#[ignore = "runs with the other comparisons"]
fn root_in_a_user_namespace_is_allowed_from_1_35() {
    let spec = indoc! {"
        hostUsers: false
        securityContext: {runAsUser: 0}
    "};
    assert!(broken_by_pod(spec, 34).contains("run-as-user"));
    assert!(!broken_by_pod(spec, 35).contains("run-as-user"));
}

#[test]
#[ignore = "runs with the other comparisons"]
fn the_sysctl_tcp_notsent_lowat_is_allowed_from_1_37() {
    let spec = "securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: '1'}]}";
    assert!(broken_by_pod(spec, 36).contains("sysctls"));
    assert!(!broken_by_pod(spec, 37).contains("sysctls"));
}

/// What `lint` finds in a pod with this spec and one plain container, on Kubernetes 1.`minor`.
fn broken_by_pod(spec: &str, minor: u64) -> Codes {
    let mut spec = documents(spec).remove(0);
    spec["containers"] = json!([{"name": "main", "image": "app:1"}]);
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": spec});

    let sandbox = Sandbox::with_dev("{}");
    sandbox.edit("1.34", &format!("1.{minor}"));
    found_by_lint(&sandbox, &[pod]).remove("pod").unwrap()
}

/// Compares `lint` with the API server at a level of Pod Security, as Kubernetes 1.`minor` defines
/// it. Returns the controls that some pod broke.
fn assert_agreement_on_random_pods(level: &str, minor: u64) -> Codes {
    let namespace = format!("{level}-{minor}");
    let sandbox = Sandbox::with_dev(&formatdoc! {"
        namespace: {namespace}
        podSecurity:
          level: {level}
          reason: A test
    "});
    sandbox.edit("1.34", &format!("1.{minor}"));
    sandbox.run(&["build"]).ok();
    create_the_built_namespace(&sandbox, &namespace);

    let pods = random_pods(minor, 540);
    let by_admission = found_by_admission(&sandbox, &namespace, &pods);
    let by_lint = found_by_lint(&sandbox, &pods);

    let valid = by_admission.len();
    let admitted = by_admission.values().filter(|broken| broken.is_empty());
    assert!(valid >= 500, "only {valid} pods are valid");
    assert!(admitted.count() >= 100, "too few pods are admitted");

    for pod in &pods {
        // An invalid pod never reaches admission.
        let Some(mut theirs) = by_admission.get(name(pod)).cloned() else {
            continue;
        };
        // `lint` does not list a pod that breaks nothing.
        let ours = by_lint.get(name(pod)).cloned().unwrap_or_default();

        // On the host's network the API server makes every port a host port. The fix is the same:
        // leave that network.
        if pod["spec"]["hostNetwork"] == true && !ours.contains("host-ports") {
            theirs.remove("host-ports");
        }
        assert_eq!(ours, theirs, "{pod}");
    }
    by_admission.into_values().flatten().collect()
}

/// Creates the Namespace that zonegen made, with the ServiceAccount that the pods name.
fn create_the_built_namespace(sandbox: &Sandbox, namespace: &str) {
    let built = sandbox.built(&format!("{DEV}/namespace.yaml"));
    let account = json!({
        "apiVersion": "v1",
        "kind": "ServiceAccount",
        "metadata": {"name": "pod"},
    });
    let manifests = stream([find(&built, "Namespace", namespace), &account]);
    sandbox
        .kubectl(&["create", "-n", namespace, "-f", "-"], &manifests)
        .ok();
}

/// What the API server says of each valid pod. One that it admits breaks nothing.
fn found_by_admission(sandbox: &Sandbox, namespace: &str, pods: &[Value]) -> Violations {
    let in_namespace = format!("--namespace={namespace}");
    let dry_run = ["create", &in_namespace, "--dry-run=server", "-oname", "-f-"];
    let answer = sandbox.kubectl(&dry_run, &stream(pods));

    let mut violations = Violations::new();
    for line in answer.stdout.lines() {
        let admitted = line.strip_prefix("pod/").unwrap();
        violations.insert(admitted.to_owned(), Codes::new());
    }
    for line in answer.stderr.lines() {
        let Some((pod, reasons)) = parse_refusal(line) else {
            continue;
        };
        let is_said = |phrase: &&str| reasons.contains(phrase);
        let broken = codes(every_control().filter(|control| control.phrases.iter().any(is_said)));
        assert!(!broken.is_empty(), "an unknown control: {line}");
        violations.insert(pod.to_owned(), broken);
    }
    violations
}

/// The pod's name and the reasons, if Pod Security is what refused it.
fn parse_refusal(line: &str) -> Option<(&str, &str)> {
    let (_, from_the_name_on) = line.split_once(r#"pods ""#)?;
    from_the_name_on.split_once(r#"" is forbidden: violates PodSecurity"#)
}

/// The controls that `lint` says each pod breaks. A pod that breaks nothing is left out.
fn found_by_lint(sandbox: &Sandbox, pods: &[Value]) -> Violations {
    sandbox.write("pods.yaml", stream(pods));
    let lint = ["lint", "--env", "shop/dev", "--format", "json", "pods.yaml"];
    let report = sandbox.run(&lint).exits(1).json();

    let mut violations = Violations::new();
    for finding in report["findings"].as_array().unwrap() {
        let code = finding["code"].as_str().unwrap();
        let Some(control) = code.strip_prefix("pod-security-") else {
            continue;
        };
        let object = finding["object"].as_str().unwrap();
        let pod = object.strip_prefix("Pod/").unwrap();
        let broken = violations.entry(pod.to_owned()).or_default();
        broken.insert(control.to_owned());
    }
    violations
}
