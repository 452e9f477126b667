//! Faults in the spec: each is shown with its file, line and a next step, and one run shows them all.

use crate::spec::{At, SOURCE, edited, with};
use crate::support::{Sandbox, ZONE_FILE};

#[test]
fn an_error_reads_like_a_compilers() {
    let run = with(At::Dev, "namesapce: shop").run(&["build"]).exits(1);
    let expected = "\
error: unknown field `namesapce`
  --> zones/acme/zone.yaml:33:9
   |
33 |         namesapce: shop
   |         ^^^^^^^^^
   |
   = help: did you mean `namespace`?
";
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("", expected));
}

#[test]
fn one_run_reports_every_fault_once_and_writes_nothing() {
    let sandbox =
        with(At::Dev, "namesapce: shop\ncluster: mian").and(At::Zone, "overlays: [absent]");
    sandbox.edit("memory: 4Gi", "memory: 4");
    sandbox.edit("ports: [8000]", "ports: [80000]");
    sandbox.edit("distribution: rke2", "distribution: rke");
    let run = sandbox.run(&["build"]).fails(&[
        "namesapce",
        "mian",
        "overlays/absent",
        "`4Gi`",
        "80000",
        "`rke2`",
    ]);
    assert_eq!(run.stderr.matches("error: ").count(), 6, "{}", run.stderr);
    assert!(!sandbox.path("out").exists() && !sandbox.path("secrets").exists());
}

#[test]
fn the_faults_of_every_zone_are_reported_together() {
    let sandbox = with(At::Dev, "protect: true");
    sandbox.write(
        "zones/beta/zone.yaml",
        sandbox.read(ZONE_FILE).replace("name: acme", "name: beta"),
    );
    sandbox
        .run(&["check"])
        .fails(&["zones/acme/zone.yaml:", "zones/beta/zone.yaml:"]);
    sandbox.line("check beta").exits(1).never_says("zones/acme");
    sandbox.line("check betta").fails(&["did you mean `beta`?"]);
    sandbox.line("reach").fails(&["--zone"]);
}

#[test]
fn a_wrong_value_is_refused_where_it_stands() {
    let cases = [
        (
            "apiVersion: zonegen/v1",
            "apiVersion: zonegen/v2",
            "upgrade zonegen",
        ),
        ("apiVersion: zonegen/v1", "apiVersion: ''", "zonegen/v1"),
        ("kind: Zone", "kind: zone", "kind: Zone"),
        ("name: acme", "name: other", "rename the folder"),
        ("memory: 4Gi", "memory: 4", "did you mean `4Gi`"),
        ("memory: 4Gi", "memory: 512m", "did you mean `512Mi`"),
        ("memory: 4Gi", "memory: 4GB", "is not a size"),
        ("memory: 4Gi", "memory: -4Gi", "is not a size"),
        ("memory: 4Gi", "gpu: 0.5", "whole number"),
        ("cpu: 2", "cpu: 2Gi", "not an amount of CPU"),
        ("cpu: 2", "cpu: -1", "not an amount of CPU"),
        ("cpu: 2", "cpu: 2k", "not an amount of CPU"),
        ("cpu: 2", "cpu: [2]", "expected text, found a list"),
        ("cpu: 2", "cpu: null", "found nothing"),
        ("cpu: 2", "cpu: 1,5", "decimal"),
        ("\"1.34\"", "1.3", "1.25 or later"),
        ("\"1.34\"", "latest", "unsupported Kubernetes version"),
        (
            "distribution: rke2",
            "distribution: eks",
            "`vanilla`, `rke2`",
        ),
        ("recipients: [", "recipients: [age1nonsense, ", "age"),
        ("[/shop/devops]", "/shop/devops", "expected a list"),
        (
            "https://git.example.com/shop/api.git",
            "https://git.example.com/*",
            "no wildcard",
        ),
        ("revision: main", "revision: --force", "invalid revision"),
        ("path: chart", "path: ../chart", "leaves the repository"),
        (
            "path: chart",
            "path: chart, valueFiles: [../../a.yaml]",
            "leaves the repository",
        ),
        (
            "path: chart",
            "path: chart, chart: api",
            "`path` or `chart`",
        ),
        (
            "path: chart",
            "path: chart, type: kustomize, valueFiles: [a.yaml]",
            "does nothing in a kustomize source",
        ),
        (
            "selector: { app: api }",
            "selector: { app: a b }",
            "invalid label value",
        ),
        ("generate: 32", "generate: 4", "8 to 4096"),
        ("generate: 32", "generate: 32, env: X", "exactly one origin"),
    ];
    for (old, new, words) in cases {
        edited(old, new).refuses(new, &[words]);
    }
}

#[test]
fn a_wrong_setting_is_refused_where_it_stands() {
    let cases = [
        (At::Zone, "argocd: {cluster: mian}", "did you mean `main`?"),
        (At::Zone, "argocd: {ingress: {}}", "argocd.domain"),
        (
            At::Zone,
            "argocd: {credentials: {git: {url: https://git.example.com/}}}",
            "exactly one way to sign in",
        ),
        (
            At::Zone,
            "labels: {pod-security.kubernetes.io/enforce: privileged}",
            "is reserved",
        ),
        (
            At::Zone,
            "annotations: {argocd.argoproj.io/hook: PreSync}",
            "is reserved",
        ),
        (At::Cluster, "server: edge.example.com", "https://host:6443"),
        (
            At::Cluster,
            "scheduling: {tolerations: [{key: gpu, operator: exist}]}",
            "did you mean `Exists`?",
        ),
        (
            At::Cluster,
            "scheduling: {tolerations: [{key: gpu, effect: NoShedule}]}",
            "did you mean `NoSchedule`?",
        ),
        (At::Project, "autosync: sometimes", "`true` or `false`"),
        (At::Project, "podSecurity: baseline", "needs a reason"),
        (
            At::Project,
            "podSecurity: {level: privileged, reason: ' '}",
            "needs a reason",
        ),
        (At::Project, "mesh: true", "no service mesh"),
        (
            At::Project,
            "containerDefaults: {limits: {cpu: 3}}",
            "more than the whole quota",
        ),
        (
            At::Project,
            "containerDefaults: {requests: {cpu: 2}, limits: {cpu: 1}}",
            "more than the limit",
        ),
        (At::Apps, "web: {}", "has no source"),
        (
            At::Apps,
            "web: {source: {repo: https://git.example.com/web.git}}",
            "lacks `revision`, `path`",
        ),
        (
            At::Dev,
            "apps: {aip: {autosync: false}}",
            "did you mean to override `api`?",
        ),
        (At::Dev, "secrets: {empty: {}}", "has no keys"),
        (
            At::Dev,
            "secrets: {web: {type: tls, keys: {tls.crt: manual}}}",
            "`tls.key`",
        ),
    ];
    for (place, line, words) in cases {
        with(place, line).refuses(line, &[words]);
    }
    let line = format!("web: {{{SOURCE}, egress: [{{to: internet}}]}}");
    with(At::Apps, &line).refuses(&line, &["no selector"]);
}

#[test]
fn nothing_that_matters_has_a_placeholder_default() {
    edited("    kubernetes: \"1.34\"\n", "").refuses("  main:", &["missing `kubernetes`"]);
    Sandbox::with("apiVersion: zonegen/v1\nkind: Zone\nname: acme\n")
        .run(&["check"])
        .fails(&["missing `target`"]);
    Sandbox::with("")
        .run(&["check"])
        .fails(&["missing `apiVersion`", ZONE_FILE]);
    Sandbox::empty()
        .run(&["check"])
        .fails(&["no zone in", "zonegen init"]);
    edited("      sops: {}\n", "").refuses("  main:", &["no SOPS operator", "`sops: {}`"]);
    let two = with(At::Clusters, "edge: {kubernetes: '1.33'}");
    two.refuses("dev: {}", &["which runs Argo CD", "missing `cluster`"])
        .never_says("has secrets but");
    two.and(At::Zone, "argocd: {cluster: main}")
        .refuses("edge:", &["no address for cluster `edge`"]);
}

#[test]
fn a_secret_typed_into_the_spec_is_refused_and_not_repeated() {
    let cases = [
        ("{ generate: 32 }", "hunter2hunter2"),
        ("{ generate: 32 }", "{ value: hunter2hunter2 }"),
        ("{ generate: 32 }", "{ literal: hunter2hunter2 }"),
        (
            "https://git.example.com",
            "https://me:hunter2hunter2@git.example.com",
        ),
        (
            "path: chart",
            "path: chart, values: {db: {password: hunter2hunter2}}",
        ),
        (
            "path: chart",
            "path: chart, values: {env: [{name: API_TOKEN, value: hunter2hunter2}]}",
        ),
        ("path: chart", "path: chart, password: hunter2hunter2"),
        (
            "recipients: [",
            "recipients: [AGE-SECRET-KEY-1hunter2hunter2, ",
        ),
    ];
    for (old, new) in cases {
        edited(old, new).refuses(new, &[]).never_says("hunter2");
    }
}

#[test]
fn warnings_do_not_stop_a_build() {
    let sandbox = edited("    quota: { cpu: 2, memory: 4Gi }\n", "").and(At::Projects, "idle: {}");
    sandbox.run(&["build"]).ok().says(&[
        "warning: shop/dev has no quota",
        "warning: project `idle` has no environment",
    ]);
}
