//! What a chart or a kustomization must not be able to do to the machine that renders it.

use super::helm::{SOURCE_FLAG, chart, config_map, verify};
use crate::support::run;

#[test]
#[ignore = "needs helm"]
fn a_chart_gets_only_so_much_time_output_and_memory() {
    let forever = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}";
    let sandbox = chart(&[("templates/a.yaml", forever)]);
    let mut render = sandbox.zonegen(&["render", "shop/dev/api", SOURCE_FLAG]);
    run(render.env("ZONEGEN_TIMEOUT", "3s"), b"")
        .fails(&["gave up after 3s of waiting for helm", "[render-failed]"]);

    for (template, limit) in [
        (
            config_map(r#"{{ repeat 34000000 "a" }}"#),
            "printed over 32",
        ),
        (
            config_map(r#"{{ repeat 3000000000 "a" | len | quote }}"#),
            "of memory",
        ),
    ] {
        sandbox.write("../repo/chart/templates/a.yaml", template);
        sandbox
            .run(&["render", "shop/dev/api", SOURCE_FLAG])
            .fails(&[limit]);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_chart_reads_no_file_outside_its_repository_and_runs_no_plug_in() {
    let dependency = "{apiVersion: v2, name: api, version: 1.0.0, \
                      dependencies: [{name: a, version: 1.0.0, repository: 'file://../../outside'}]}";
    for (path, text, refusal) in [
        (
            ".argocd-source.yaml",
            "helm: {valueFiles: [../../outside/values.yaml]}",
            "outside the repository",
        ),
        (
            ".argocd-source.yaml",
            "helm: {valueFiles: ['/../outside/*.yaml']}",
            "outside the repository",
        ),
        (
            ".argocd-source.yaml",
            "helm: {valueFiles: ['file:///etc/hosts']}",
            "needs a plug-in",
        ),
        (
            ".argocd-source.yaml",
            "helm: {valueFiles: ['secrets://a.yaml']}",
            "needs a plug-in",
        ),
        (
            ".argocd-source.yaml",
            "helm: {fileParameters: [{name: a, path: ../../outside/values.yaml}]}",
            "outside the repository",
        ),
        (
            ".argocd-source.yaml",
            "helm: {fileParameters: [{name: 'a=/etc/hosts,b', path: Chart.yaml}]}",
            "no name for a file",
        ),
        (
            ".argocd-source.yaml",
            r#"helm: {releaseName: '{{ env "USER" }}'}"#,
            "is a template",
        ),
        (
            ".argocd-source.yaml",
            "{helm: null, plugin: {name: any}}",
            "needs a plug-in",
        ),
        (
            "values.schema.json",
            r#"{"$ref": "file:///etc/hosts"}"#,
            "outside the repository",
        ),
        (
            "values.schema.json",
            r#"{"$ref": "etc/hosts"}"#,
            "outside the repository",
        ),
        (
            "values.schema.json",
            r#"{"a": 1e999, "$ref": "etc/hosts"}"#,
            "cannot read values.schema.json",
        ),
        ("Chart.yaml", dependency, "outside the repository"),
    ] {
        let sandbox = chart(&[(path, text)]);
        sandbox.write("../outside/values.yaml", "a: b");
        verify(&sandbox).fails(&[refusal, "[render-failed]"]);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn nor_does_a_kustomization() {
    let exec = "{apiVersion: a/v1, kind: A, metadata: {name: a, annotations: \
                {config.kubernetes.io/function: 'exec: {path: /bin/true}'}}}";
    let sandbox = chart(&[("exec.yaml", exec)]);
    sandbox.edit("path: chart", "path: chart, type: kustomize");
    sandbox.write(
        "../outside/kustomization.yaml",
        "configMapGenerator: [name: canary]",
    );
    let outside = sandbox.outside("outside").display().to_string();

    for (kustomization, refusal) in [
        (
            "resources: [../../outside]".to_owned(),
            "outside the repository",
        ),
        (format!("resources: [{outside}]"), "outside the repository"),
        (format!("ReſourceS: [{outside}]"), "outside the repository"),
        (
            r#"resources: ["a\n/../../../outside"]"#.to_owned(),
            "outside the repository",
        ),
        (
            format!("resources: ['FILE://{outside}']"),
            "outside the repository",
        ),
        (
            format!("components: ['file://{outside}']"),
            "outside the repository",
        ),
        (
            format!("configMapGenerator: [{{name: a, files: [{outside}/kustomization.yaml]}}]"),
            "security",
        ),
        (
            "generators: [exec.yaml]".to_owned(),
            "external plugins disabled",
        ),
    ] {
        sandbox.write("../repo/chart/kustomization.yaml", kustomization);
        verify(&sandbox).fails(&[refusal]).never_says("canary");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn nor_does_a_chart_that_a_kustomization_uses() {
    let sandbox = chart(&[
        (
            "charts/a/Chart.yaml",
            "{apiVersion: v2, name: a, version: 1.0.0}",
        ),
        ("charts/a/values.yaml", "{}"),
        (
            "charts/a/templates/a.yaml",
            &config_map("{{ .Release.Name }}"),
        ),
    ]);
    sandbox.edit("path: chart", "path: chart, type: kustomize");
    let options = "argocd: {values: {configs: {cm: {kustomize.buildOptions: --enable-helm}}}}";
    sandbox.edit("\nprojects:", &format!("\n{options}\nprojects:"));
    let render = |kustomization: &str| {
        sandbox.write("../repo/chart/kustomization.yaml", kustomization);
        let mut zonegen = sandbox.command(env!("CARGO_BIN_EXE_zonegen"));
        zonegen.env("DEPLOY_TOKEN", "canary");
        run(zonegen.args(["render", "shop/dev/api", SOURCE_FLAG]), b"")
    };

    render(r#"helmCharts: [{name: a, nameTemplate: 'in{{ env "DEPLOY_TOKEN" }}side'}]"#)
        .ok()
        .says(&["a: inside"]);
    render("helmCharts: [name: ../../../outside]").fails(&["outside the repository"]);
    render("generators: ['{kind: HelmChartInflationGenerator, metadata: {name: a}}']")
        .fails(&["which zonegen does not run"]);
    sandbox.write(
        "../repo/chart/charts/a/values.schema.json",
        r#"{"$ref": "file:///etc/hosts"}"#,
    );
    render("helmCharts: [name: a]").fails(&["outside the repository"]);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn a_failure_quotes_no_password() {
    let schema = r#"{"properties": {"password": {"pattern": "^[0-9]+$"}}}"#;
    let sandbox = chart(&[
        ("values.schema.json", schema),
        ("own.yaml", "password: a-canary"),
    ]);
    sandbox.edit("path: chart", "path: chart, valueFiles: [own.yaml]");
    verify(&sandbox).fails(&["password"]).never_says("canary");
    sandbox.write("../repo/chart/own.yaml", "password: *canary");
    verify(&sandbox)
        .fails(&["unknown anchor"])
        .never_says("canary");

    sandbox.edit("valueFiles: [own.yaml]", "type: kustomize");
    let generator = "secretGenerator: [{name: a, literals: [pin=canary, broken]}]";
    sandbox.write("../repo/chart/kustomization.yaml", generator);
    verify(&sandbox)
        .fails(&["literal source"])
        .never_says("canary");
}
