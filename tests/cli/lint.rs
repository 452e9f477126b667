//! `zonegen lint` on rendered charts: each code, with the nearest input that is clean.

use serde_json::{Value, json};

use crate::spec::{At, text, with, yaml};
use crate::support::{Run, Sandbox, run};

const DNS: &str = "{to: [namespaceSelector: {}], ports: [{port: 53, protocol: UDP}]}";

/// A Job that passes every check.
fn job(annotations: &str) -> Value {
    let mut job = object("batch/v1", "Job", "migrate", annotations);
    job["spec"]["template"] = yaml(
        "
metadata: {labels: {app: api}}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: main
      image: registry.example.com:5000/api:1.0
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
",
    );
    job
}

/// The Job with one field of its pod's spec set.
fn job_with(annotations: &str, pointer: &str, value: &str) -> Value {
    let mut job = job(annotations);
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    job["spec"]["template"]["spec"].pointer_mut(parent).unwrap()[field] = yaml(value);
    job
}

fn object(api: &str, kind: &str, name: &str, annotations: &str) -> Value {
    let annotations = yaml(&format!("{{{annotations}}}"));
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name, "annotations": annotations}})
}

fn policy(annotations: &str, app: &str, egress: &str) -> Value {
    let mut policy = object("networking.k8s.io/v1", "NetworkPolicy", "open", annotations);
    policy["spec"] = yaml(&format!(
        "{{podSelector: {{matchLabels: {{app: {app}}}}}, egress: [{egress}]}}"
    ));
    policy
}

fn helm(hook: &str, weight: i32) -> String {
    format!("helm.sh/hook: '{hook}', helm.sh/hook-weight: '{weight}'")
}

fn lint(sandbox: &Sandbox, arguments: &[&str], manifests: &[Value]) -> Run {
    let input: String = manifests
        .iter()
        .map(|manifest| format!("---\n{manifest:#}\n"))
        .collect();
    run(
        sandbox.zonegen(&["lint", "-"]).args(arguments),
        input.as_bytes(),
    )
}

#[track_caller]
fn finds_in(sandbox: &Sandbox, arguments: &[&str], manifests: &[Value], codes: &[&str]) {
    let run = lint(
        sandbox,
        &[arguments, &["--format", "json"]].concat(),
        manifests,
    );
    let report = run.json();
    let mut found: Vec<&str> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(&it["code"]))
        .collect();
    found.dedup();
    assert_eq!(found, codes, "{}\n{}", json!(manifests), run.stdout);
    run.exits(i32::from(!codes.is_empty()));
}

#[track_caller]
fn finds(manifests: &[Value], codes: &[&str]) {
    finds_in(&Sandbox::empty(), &[], manifests, codes);
}

#[test]
fn a_hook_whose_policy_comes_after_it_is_a_deadlock() {
    let (sandbox, hook) = (Sandbox::empty(), job(&helm("pre-install,pre-upgrade", 0)));
    let deadlock = [policy("", "api", DNS), hook.clone()];
    lint(&sandbox, &[], &deadlock).fails(&[
        "<stdin>:",
        "Job/migrate",
        "NetworkPolicy/open",
        "[hook-late-policy]",
        "help: ",
    ]);
    let finding = &lint(&sandbox, &["--format", "json"], &deadlock).json()["findings"][0];
    assert_eq!(
        [&finding["object"], &finding["related"]["object"]],
        ["Job/migrate", "NetworkPolicy/open"]
    );
    assert_eq!(finding["related"]["line"], 2);
    finds(
        &[
            policy(&helm("pre-install,pre-upgrade", -8), "api", DNS),
            hook,
        ],
        &[],
    );
}

#[test]
fn objects_are_ordered_as_argo_cd_and_helm_order_them() {
    let argo = |hook, wave| {
        format!("argocd.argoproj.io/hook: {hook}, argocd.argoproj.io/sync-wave: '{wave}'")
    };
    let cases = [
        (helm("pre-install", 1), helm("pre-install", 0), true),
        // Helm runs hooks of one weight by name, and `migrate` comes before `open`.
        (helm("pre-install", 0), helm("pre-install", 0), true),
        (helm("post-install", -8), helm("pre-install", 0), true),
        (helm("pre-upgrade", -8), helm("pre-install", 0), true),
        (
            helm("pre-install", -8),
            helm("pre-install,pre-upgrade", 0),
            false,
        ),
        (String::new(), helm("post-install", 0), false),
        (String::new(), helm("test", 0), false),
        (
            "argocd.argoproj.io/sync-wave: '-9'".to_owned(),
            argo("PreSync", 0),
            true,
        ),
        (String::new(), argo("Sync", -1), true),
        (argo("PreSync", 0), argo("PreSync", 0), false),
    ];
    for (on_policy, on_job, is_late) in cases {
        finds(
            &[policy(&on_policy, "api", DNS), job(&on_job)],
            if is_late { &["hook-late-policy"] } else { &[] },
        );
    }
}

#[test]
fn a_hook_cannot_use_what_is_applied_after_it() {
    let uses = [
        ("ServiceAccount", "/serviceAccountName", "needed"),
        (
            "Secret",
            "/containers/0/envFrom",
            "[secretRef: {name: needed}]",
        ),
        (
            "Secret",
            "/containers/0/env",
            "[{name: A, valueFrom: {secretKeyRef: {name: needed, key: a}}}]",
        ),
        ("Secret", "/imagePullSecrets", "[name: needed]"),
        (
            "ConfigMap",
            "/volumes",
            "[{name: v, configMap: {name: needed}}]",
        ),
    ];
    for (kind, pointer, value) in uses {
        let user = job_with(&helm("pre-install", 0), pointer, value);
        finds(
            &[object("v1", kind, "needed", ""), user.clone()],
            &["hook-late-dependency"],
        );
        finds(
            &[object("v1", kind, "needed", &helm("pre-install", -5)), user],
            &[],
        );
    }
    let optional = job_with(
        &helm("pre-install", 0),
        "/containers/0/envFrom",
        "[secretRef: {name: a, optional: true}]",
    );
    finds(&[object("v1", "Secret", "a", ""), optional], &[]);
}

#[test]
fn a_hook_that_is_deleted_on_success_is_gone_for_later_pods() {
    let fleeting = format!(
        "{}, helm.sh/hook-delete-policy: hook-succeeded",
        helm("pre-install", -5)
    );
    let account = object("v1", "ServiceAccount", "runner", &fleeting);
    finds(
        &[
            account.clone(),
            job_with("", "/serviceAccountName", "runner"),
        ],
        &["hook-deleted-early"],
    );
    finds(
        &[
            account,
            job_with(&helm("pre-install", 0), "/serviceAccountName", "runner"),
        ],
        &[],
    );
}

#[test]
fn network_and_platform_rules_have_their_codes() {
    let with_field = |kind, field: &str, value| {
        let mut body = object("v1", kind, "it", "");
        body[field] = yaml(value);
        body
    };
    finds(&[job(&helm("preinstall", 0))], &["hook-unknown"]);
    finds(
        &[policy("", "api", "{ports: [port: 5432]}"), job("")],
        &["no-dns"],
    );
    finds(
        &[policy("", "apl", DNS), job("")],
        &["policy-selects-nothing"],
    );
    for image in ["api:latest", "api", "registry.example.com:5000/api"] {
        finds(
            &[job_with("", "/containers/0/image", image)],
            &["latest-tag"],
        );
    }
    finds(
        &[with_field("Service", "spec", "{type: NodePort}")],
        &["node-port"],
    );
    for data in [
        "{DB_PASSWORD: hunter2}",
        "{app.ini: \"a = 1\\npassword = hunter2\"}",
        "{url: 'pg://me:hunter2@db'}",
    ] {
        let found = lint(
            &Sandbox::empty(),
            &[],
            &[with_field("ConfigMap", "data", data)],
        );
        found
            .fails(&["[configmap-credential]"])
            .never_says("hunter2");
    }
    finds(
        &[with_field(
            "ConfigMap",
            "data",
            "{password: '${PASSWORD}', passwordFile: /run/password}",
        )],
        &[],
    );
    let labels = "{name: it, labels: {pod-security.kubernetes.io/enforced: restricted}}";
    finds(
        &[with_field("Namespace", "metadata", labels)],
        &["pod-security-label"],
    );
}

#[test]
fn a_pod_security_finding_names_the_field_to_set() {
    let context = "/containers/0/securityContext";
    let cases = [
        (
            format!("{context}/capabilities"),
            "{drop: [all]}",
            "containers.0.securityContext.capabilities.drop",
        ),
        (
            format!("{context}/privileged"),
            "true",
            "[pod-security-privileged]",
        ),
        (
            format!("{context}/runAsUser"),
            "0",
            "securityContext.runAsUser",
        ),
        (
            "/initContainers".to_owned(),
            "[{name: bare, image: 'a:1'}]",
            "initContainers.0.securityContext",
        ),
        (
            "/hostNetwork".to_owned(),
            "true",
            "[pod-security-host-namespaces]",
        ),
        (
            "/volumes".to_owned(),
            "[{name: v, hostPath: {path: /}}]",
            "[pod-security-host-path]",
        ),
    ];
    for (pointer, value, words) in cases {
        lint(&Sandbox::empty(), &[], &[job_with("", &pointer, value)])
            .fails(&["Pod Security", words]);
    }
}

#[test]
fn every_kind_of_pod_template_is_found() {
    let spec = job_with("", "/hostPID", "true")["spec"].take();
    let mut kinds = vec![("v1", "Pod", spec["template"]["spec"].clone())];
    kinds.push((
        "batch/v1",
        "CronJob",
        json!({"jobTemplate": {"spec": spec}}),
    ));
    kinds.extend(
        ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"]
            .map(|kind| ("apps/v1", kind, spec.clone())),
    );
    for (api, kind, spec) in kinds {
        let item =
            json!({"apiVersion": api, "kind": kind, "metadata": {"name": "it"}, "spec": spec});
        finds(
            &[json!({"apiVersion": "v1", "kind": "List", "items": [item]})],
            &["pod-security-host-namespaces"],
        );
    }
}

#[test]
fn an_environment_brings_its_policies_level_quota_and_project() {
    let sandbox = with(
        At::Dev,
        "podSecurity: {level: baseline, reason: Old image}\nstrict: true",
    );
    let (dev, prod) = (["--env", "shop/dev"], ["--env", "shop/prod"]);
    let root = [job_with("", "/securityContext", "{runAsUser: 0}")];
    finds_in(&sandbox, &dev, &root, &[]);
    lint(&sandbox, &prod, &root).fails(&["`restricted`"]);

    let late_dns = [policy("", "api", "{ports: [port: 5432]}"), job("")];
    finds_in(&sandbox, &prod, &late_dns, &[]);
    finds_in(&sandbox, &dev, &late_dns, &["forbidden-object"]);
    for (api, kind) in [
        ("v1", "ResourceQuota"),
        ("rbac.authorization.k8s.io/v1", "ClusterRole"),
    ] {
        finds_in(
            &sandbox,
            &prod,
            &[object(api, kind, "it", "")],
            &["forbidden-object"],
        );
    }
    let sized = |resources| [job_with("", "/containers/0/resources", resources)];
    finds_in(
        &sandbox,
        &prod,
        &sized("{limits: {cpu: 2, memory: 4Gi}}"),
        &[],
    );
    finds_in(
        &sandbox,
        &prod,
        &sized("{limits: {memory: 5Gi}}"),
        &["over-quota"],
    );
    finds_in(
        &sandbox,
        &prod,
        &sized("{requests: {cpu: 1}}"),
        &["over-default-limit"],
    );
    lint(&sandbox, &["--env", "shop/prd"], &root).fails(&["did you mean `shop/prod`?"]);
}

#[test]
fn what_helm_prints_around_the_manifests_is_skipped() {
    let input = format!(
        "Pulled: example.com/api:1.0\nDigest: sha256:00\n---\n# Source: empty.yaml\n---\n{}\n",
        job("")
    );
    Sandbox::empty()
        .and_file("chart.yaml", input)
        .line("lint chart.yaml")
        .ok()
        .says(&["0 findings in 1 object"]);
}

#[test]
fn input_that_is_no_manifest_never_passes_and_is_never_quoted() {
    let cases = [
        ("", "did the command before the pipe fail?"),
        ("replicas: 1\npassword: hunter2", "not a manifest"),
        ("kind: Secret\ndata: {a: hunter2: b", "invalid YAML"),
        (
            "apiVersion: v1\nkind: List\nitems: {a: hunter2}",
            "not a manifest",
        ),
    ];
    for (input, words) in cases {
        run(
            &mut Sandbox::empty().zonegen(&["lint", "-"]),
            input.as_bytes(),
        )
        .fails(&[words])
        .never_says("hunter2");
    }
    Sandbox::empty()
        .line("lint absent.yaml")
        .fails(&["cannot read absent.yaml"]);
}
