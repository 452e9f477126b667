//! `verify` and `render` with the real Helm and kustomize: what only a chart can do wrong.
//! That they render as Argo CD does is tested in `tests/lab`.

use indoc::{formatdoc, indoc};

use crate::support::fake_programs::{CALLS_FILE, install_fake, path_with_fakes};
use crate::support::{Run, Sandbox, run};

pub const SOURCE_FLAG: &str = "--source=https://git.example.com/shop/api.git=../repo";

/// The test zone, whose app is a chart with these files more.
pub fn chart(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit("selector: { app: api }", "selector: {}");
    sandbox.write(
        "../repo/chart/Chart.yaml",
        "{apiVersion: v2, name: api, version: 1.0.0}",
    );
    for (path, text) in files {
        sandbox.write(&format!("../repo/chart/{path}"), text);
    }
    sandbox
}

pub fn verify(sandbox: &Sandbox) -> Run {
    sandbox.run(&["verify", "--only=shop", SOURCE_FLAG])
}

pub fn config_map(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\ndata:\n  a: {data}\n")
}

#[test]
#[ignore = "needs helm"]
fn the_readmes_demo_verifies_until_its_port_is_broken() {
    let readme = include_str!("../../README.md");
    let line = readme
        .lines()
        .find_map(|line| line.strip_prefix("$ zonegen verify "))
        .unwrap();
    let checkout = format!("={}/examples", env!("CARGO_MANIFEST_DIR"));
    let line = line.replace("=examples", &checkout);
    let arguments = Vec::from_iter(["verify"].into_iter().chain(line.split(' ')));

    let sandbox = Sandbox::demo();
    sandbox.run(&arguments).ok().never_says("warning");
    let file = "zones/demo/projects/shop.yaml";
    sandbox.write(
        file,
        sandbox.read(file).replace("ports: [8080]", "ports: [80]"),
    );
    let broken = sandbox.run(&arguments).exits(1);

    let (_, shown) = readme.split_once("\nerror: ").unwrap();
    let (shown, _) = shown.split_once("```").unwrap();
    broken.says(&Vec::from_iter(shown.lines()));
}

#[test]
#[ignore = "needs helm"]
fn a_random_password_is_an_error_and_is_neither_printed_nor_cached() {
    let secret = indoc! {r#"
        {{- $password := .Values.password | default (printf "Canary7%s" (randAlphaNum 16)) }}
        apiVersion: v1
        kind: Secret
        metadata: {name: own}
        data: {password: {{ $password | b64enc }}}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: a, annotations: {checksum/secret: {{ $password | sha256sum | quote }}}}
    "#};
    let sandbox = chart(&[("templates/secret.yaml", secret)]);
    verify(&sandbox)
        .fails(&[
            "Secret/own has another `data.password` at each render",
            "api/templates/secret.yaml",
            "1 error (",
        ])
        .never_says("Canary7");
    // In base64, the password starts with these.
    let mut grep = sandbox.command("grep");
    run(
        grep.args(["-rE", "Canary7|Q2FuYXJ5", "../home/.cache"]),
        b"",
    )
    .exits(1);
}

#[test]
#[ignore = "needs helm"]
fn a_time_is_a_warning() {
    let sandbox = chart(&[(
        "templates/a.yaml",
        &config_map(r#"{{ now | date "15:04:05" | quote }}"#),
    )]);
    verify(&sandbox)
        .ok()
        .says(&["warning", "[unstable-output]"]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_trusted_to_be_stable_only_for_values_that_it_cannot_tell_apart() {
    let template = config_map(r#"{{ eq .Values.mode "random" | ternary (randAlpha 9) "fixed" }}"#);
    let sandbox = chart(&[("templates/a.yaml", &template)]);
    sandbox.edit("path: chart", "path: chart, values: {mode: plain}");
    verify(&sandbox).ok().never_says("unstable");
    sandbox.edit("mode: plain", "mode: random");
    verify(&sandbox).says(&["[unstable-output]"]);
}

#[test]
#[ignore = "needs helm"]
fn only_a_value_that_the_chart_cannot_be_reading_is_unknown() {
    let values = indoc! {"
        image: {tag: '1'}
        resources: {limits: {cpu: 1}}
        labels: {}
    "};
    let template = config_map(indoc! {r#"
        "{{ .Values.image.tag }} {{ .Values.image.digest }} {{ .Values.undocumented }}"
          b: {{ toYaml .Values.resources | quote }}
          c: {{ index .Values "by-index" | quote }}
    "#});
    let sandbox = chart(&[
        ("values.yaml", values),
        ("values-prod.yaml", "replicas: 3"),
        ("templates/a.yaml", &template),
        (
            "charts/db/Chart.yaml",
            "{apiVersion: v2, name: db, version: 1.0.0}",
        ),
        ("charts/db/values.yaml", "size: 1"),
    ]);
    let sound = "image: {digest: a}, resources: {requests: {cpu: 1}}, labels: {any: a}, undocumented: a, \
                 by-index: a, global: {any: a}, db: {size: 2}";
    sandbox.edit("path: chart", &format!("path: chart, values: {{{sound}}}"));
    verify(&sandbox).ok().never_says("warning");

    sandbox.edit(
        sound,
        "image: {tga: a}, tag: a, resources: {limtis: {}}, db: {sise: 2}",
    );
    sandbox.edit("path: chart", "path: chart, valueFiles: [values-prod.yaml]");
    verify(&sandbox).ok().says(&[
        "no value `image.tga`",
        "did you mean `tag`?",
        "no value `tag`",
        "no value `resources.limtis`",
        "no value `db.sise`",
        "no value `replicas`",
        "chart/values-prod.yaml",
        "with 5 warnings",
    ]);
}

#[test]
#[ignore = "needs helm"]
fn a_finding_points_at_the_value_that_causes_it() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: {{ .Values.account }} }}";
    let sandbox = chart(&[("templates/pod.yaml", pod)]);
    sandbox.edit(
        "dev: {}",
        "dev: { apps: { api: { source: { values: { account: nobody } } } } }",
    );
    verify(&sandbox).fails(&[
        "needs ServiceAccount/nobody",
        "values: { account: nobody }",
        "api/templates/pod.yaml",
    ]);
}

#[test]
#[ignore = "needs helm"]
fn helm_runs_only_for_what_has_changed() {
    let sandbox = chart(&[("templates/a.yaml", &config_map("{{ .Values.a | quote }}"))]);
    sandbox.edit("path: chart", "path: chart, values: {a: one}");
    let helm = run(sandbox.command("sh").args(["-c", "command -v helm"]), b"").stdout;
    install_fake(&sandbox, "helm", &format!(r#"exec {} "$@""#, helm.trim()));
    let renders = || {
        sandbox.write(CALLS_FILE, "");
        let mut verify = sandbox.zonegen(&["verify", "--only=shop", SOURCE_FLAG]);
        run(verify.env("PATH", path_with_fakes(&sandbox)), b"").ok();
        sandbox.read(CALLS_FILE).matches("helm template").count()
    };

    assert_eq!(
        renders(),
        2,
        "once for each environment, as nothing in the chart is random"
    );
    assert_eq!(renders(), 0);
    sandbox.edit(
        "dev: {}",
        "dev: { apps: { api: { source: { values: { a: changed } } } } }",
    );
    assert_eq!(renders(), 1);
    assert!(
        !sandbox.read(CALLS_FILE).contains("changed"),
        "values are no arguments"
    );
}

#[test]
#[ignore = "needs helm"]
fn a_failure_names_its_cause_and_no_path_of_the_cache() {
    let sandbox = chart(&[(
        "templates/a.yaml",
        r#"{{ required "set the host" .Values.host }}"#,
    )]);
    verify(&sandbox)
        .fails(&["api/templates/a.yaml", "set the host"])
        .never_says("--debug");

    sandbox.write("../repo/chart/bad.yaml", "a: [");
    sandbox.edit("path: chart", "path: chart, valueFiles: [bad.yaml]");
    verify(&sandbox)
        .fails(&["failed to parse chart/bad.yaml"])
        .never_says(".cache");
    sandbox.edit("bad.yaml", "none.yaml");
    verify(&sandbox).fails(&["the source has no value file `none.yaml`"]);
}

#[test]
#[ignore = "needs helm"]
fn a_lock_is_taken_as_helm_wrote_it_and_refused_once_it_is_stale() {
    let metadata = |condition: &str| {
        formatdoc! {"
            apiVersion: v2
            name: api
            version: 1.0.0
            dependencies:
              - {{name: lib, version: '>=1.0.0 <2', repository: 'file://../lib', condition: {condition}, tags: [a],
                 alias: own, import-values: [{{parent: p, child: c}}]}}
        "}
    };
    let sandbox = chart(&[
        ("Chart.yaml", &metadata("own.enabled")),
        (
            "../lib/Chart.yaml",
            "{apiVersion: v2, name: lib, version: 1.2.0}",
        ),
        ("../lib/templates/a.yaml", &config_map("{{ .Chart.Name }}")),
    ]);
    let script = "helm dependency update ../repo/chart && rm -r ../repo/chart/charts";
    run(sandbox.command("sh").args(["-c", script]), b"").ok();
    sandbox
        .run(&["render", "shop/dev/api", SOURCE_FLAG])
        .ok()
        .says(&["a: own"]);

    sandbox.write("../repo/chart/Chart.yaml", metadata("own.on"));
    verify(&sandbox).fails(&["Chart.lock is out of step"]);
    run(
        sandbox
            .command("helm")
            .args(["dependency", "build", "../repo/chart"]),
        b"",
    )
    .fails(&["out of sync"]);
}

#[test]
#[ignore = "needs helm"]
fn a_dependency_from_a_local_folder_is_read_anew_and_not_kept() {
    let metadata = "{apiVersion: v2, name: api, version: 1.0.0, \
                    dependencies: [{name: sub, version: 1.0.0, repository: 'https://charts.example.com'}]}";
    let sandbox = chart(&[("Chart.yaml", metadata)]);
    sandbox.write(
        "../sub/Chart.yaml",
        "{apiVersion: v2, name: sub, version: 1.0.0}",
    );
    let render = ["render", "shop/dev/api", "--offline", SOURCE_FLAG];
    let with_local = [&render[..], &["--source=https://charts.example.com=../sub"]].concat();

    for text in ["first", "second"] {
        sandbox.write("../sub/templates/a.yaml", config_map(text));
        sandbox.run(&with_local).ok().says(&[text]);
    }
    sandbox.run(&render).fails(&["is not in the cache"]);
}

#[test]
#[ignore = "needs helm"]
fn a_cluster_may_have_thousands_of_kinds() {
    let sandbox = chart(&[(
        "templates/a.yaml",
        &config_map("{{ len .Capabilities.APIVersions | lt 4000 | quote }}"),
    )]);
    let kinds =
        (0..4000).map(|number| format!("ec2.aws.example.com/v1beta1/SecurityGroupRule{number}"));
    let settings = format!(
        "helm: {{apiVersions: [{}]}}",
        Vec::from_iter(kinds).join(", ")
    );
    sandbox.write("../repo/chart/.argocd-source.yaml", settings);
    sandbox
        .run(&["render", "shop/dev/api", SOURCE_FLAG])
        .ok()
        .says(&[r#"a: "true""#]);
}

#[test]
#[ignore = "needs helm"]
fn a_rendered_diff_sees_a_major_version_and_a_lost_value_and_folds_what_is_random() {
    let template = config_map(
        "{{ .Values.size | default 1 | quote }}\n  b: {{ randAlpha 9 }}\n  c: \"id={{ randAlpha 9 }}\\nsize={{ .Values.size }}\\n\"",
    );
    let sandbox = chart(&[("templates/a.yaml", &template), ("values.yaml", "size: 1")]);
    let url = format!("file://{}", sandbox.outside("repo").display());
    sandbox.edit("https://git.example.com/shop/api.git", &url);
    sandbox.edit("path: chart", "path: chart, values: {size: 5}");
    sandbox.git(&["init", "--quiet", "--initial-branch=main", "../repo"]);
    sandbox.git(&["-C", "../repo", "add", "--all"]);
    sandbox.git(&["-C", "../repo", "commit", "--quiet", "--message=Add"]);
    sandbox.run(&["build"]).ok();

    sandbox.write(
        "../repo/chart/Chart.yaml",
        "{apiVersion: v2, name: api, version: 2.0.0}",
    );
    sandbox.write("../repo/chart/values.yaml", "count: 1");
    sandbox.write(
        "../repo/chart/templates/a.yaml",
        template.replace("size", "count"),
    );
    sandbox
        .run(&["diff", "--rendered", &format!("--source={url}=../repo")])
        .ok()
        .says(&[
            "goes from 1.0.0 to 2.0.0, another major version",
            "the chart does not define `size`",
            r#"/data/a: "5" -> "1""#,
            "+ count=1",
        ])
        .never_says("/data/b")
        .never_says("id=");
}
