//! `zonegen render` against the real Argo CD, on each source of `rendering.yaml`.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use indoc::indoc;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::charts::{TENANT_CHART, crd};
use crate::lab::Lab;
use crate::manifests::{Objects, rendered_by_zonegen};
use crate::support::documents;

/// `rendering.yaml` says what each field is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    chart: bool,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    links: BTreeMap<String, String>,
    source: Option<Value>,
    #[serde(default)]
    more: Vec<Value>,
    #[serde(default)]
    single: bool,
    shows: Option<String>,
    fails: Option<String>,
}

/// A chart that prints all that it is told.
const ECHO_CHART: [(&str, &str); 3] = [
    ("Chart.yaml", "{apiVersion: v2, name: echo, version: 1.0.0}"),
    (
        "values.yaml",
        "{from: chart, nested: {kept: chart, changed: chart}}",
    ),
    ("templates/echo.yaml", ECHO),
];

const ECHO: &str = indoc! {r#"
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: {{ .Release.Name }}-{{ .Chart.Name }}}
    data:
      values: {{ toJson .Values | quote }}
      chart: v{{ .Chart.Version }}
      release: {{ .Release.Namespace }} {{ .Release.IsInstall }} {{ .Release.Revision }} {{ .Release.Service }}
      kubernetes: {{ .Capabilities.KubeVersion.Version }}
      apis: '{{ range .Values.ask }}{{ . }}={{ $.Capabilities.APIVersions.Has . }} {{ end }}'
"#};

const ZONE_BODY: &str = indoc! {r#"
    autosync: false
    quota: { cpu: 1 }
    overlays: [sources]
    argocd:
      values: { configs: { cm: { kustomize.buildOptions: --enable-helm } } }
    clusters:
      main:
        kubernetes: 1.34.3
        addons:
          widgets: { repo: WIDGETS, path: chart, version: main, values: { greeting: from the spec } }
    projects:
      hooked:
        apps: { api: { source: { repo: WIDGETS, revision: main, path: chart } } }
        environments: { dev: {} }
      shop:
        strict: true
        environments: { dev: {} }
        apps:
"#};

#[test]
#[ignore = "needs the lab"]
fn render_gives_what_argo_cd_gives() {
    Lab::with_argo(|lab| {
        let cases = publish_the_sources(lab);
        declare_an_app_for_each(lab, &cases);
        lab.bootstrap();
        lab.until_there("crd/widgets.example.com");
        let api = lab.start_argo_api();

        let both = |part: &str, application: &str| {
            let theirs = lab.rendered_by_argo(api, application);
            (rendered_by_zonegen(lab.run(&["render", part])), theirs)
        };
        for (part, application) in [
            ("platform/main/widgets", "cpin-main-widgets"),
            ("hooked/dev/api", "hooked-main-dev-api"),
        ] {
            let (ours, theirs) = both(part, application);
            assert_eq!(ours.unwrap(), theirs.unwrap());
        }

        let mut differences = Vec::new();
        for (name, case) in &cases {
            let compare = || {
                let (ours, theirs) = both(
                    &format!("shop/dev/{name}"),
                    &format!("shop-main-dev-{name}"),
                );
                if case.agrees(&ours, &theirs) {
                    return Ok(());
                }
                let (ours, theirs) = (json!(ours), json!(theirs));
                Err(format!("{name}\n  zonegen: {ours}\n  Argo CD: {theirs}"))
            };
            if case.single {
                // The controller drops a single source's empty blocks when it first compares the
                // Application. Until then the API renders a source that is never synced.
                lab.until(&format!("both render {name} alike"), compare);
            } else {
                differences.extend(compare().err());
            }
        }
        assert!(differences.is_empty(), "{}", differences.join("\n"));
        assert!(cases.len() >= 40);
    });
}

impl Case {
    /// `shows` proves that the case does what it is there for, and that not both ignore it.
    fn agrees(&self, ours: &Result<Objects, String>, theirs: &Result<Objects, String>) -> bool {
        match (ours, theirs, &self.shows, &self.fails) {
            (Ok(ours), Ok(theirs), Some(shown), None) => {
                ours == theirs
                    && json!(theirs)
                        .to_string()
                        .replace("\\\"", "")
                        .contains(shown)
            }
            (Err(ours), Err(_), None, Some(cause)) => ours.contains(cause),
            _ => false,
        }
    }
}

/// Returns the cases, with the URLs and the commit that they name filled in.
fn publish_the_sources(lab: &Lab) -> BTreeMap<String, Case> {
    let mirror = lab.start_chart_mirror();
    for version in ["1.2.0", "1.2.5", "1.3.0", "2.0.0-rc.1"] {
        lab.mirror_chart("echo", version, &ECHO_CHART[1..]);
    }
    let first_commit = publish_releases(lab);
    let url = |repository: &str| format!("file://{}", lab.outside(repository).display());
    let text = include_str!("rendering.yaml")
        .replace("MIRROR", &mirror)
        .replace("RELEASES", &url("releases"))
        .replace("SOURCES", &url("sources"))
        .replace("FIRST_COMMIT", &first_commit)
        .replace("SHORT_COMMIT", &format!("'{first_commit:.10}'"));
    let cases: BTreeMap<String, Case> = serde_json::from_value(documents(&text).remove(0)).unwrap();

    for (name, case) in &cases {
        if case.chart {
            for (path, text) in ECHO_CHART {
                lab.write(&format!("../sources/{name}/{path}"), text);
            }
        }
        for (path, text) in &case.files {
            lab.write(&format!("../sources/{name}/{path}"), text);
        }
        for (path, target) in &case.links {
            symlink(target, lab.outside(&format!("sources/{name}/{path}"))).unwrap();
        }
    }
    let locked = "../sources/dependency-locked";
    lab.run_client("helm", &format!("dependency update {locked}"))
        .ok();
    lab.run_client("rm", &format!("-r {locked}/charts")).ok();
    lab.commit("sources", &[]);
    cases
}

/// A repository with a commit for each of several tags and branches. Returns the first commit.
fn publish_releases(lab: &Lab) -> String {
    let git = |arguments: &[&str]| lab.git(&[&["-C", "../releases"], arguments].concat());
    let mut commits = Vec::new();
    for (release, mark) in [
        ("untagged", &[][..]),
        ("v1.0.0", &["tag", "--annotate", "--message=One"]),
        ("v1.1.0", &["tag"]),
        ("v1.2.0-rc.1", &["tag"]),
        ("1.x", &["branch"]),
        ("tip", &[]),
    ] {
        let object = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{at: at-{release}}}}}"
        );
        lab.commit(
            "releases",
            &[
                ("app/a.yaml", &object),
                ("values.yaml", "from: another repository"),
            ],
        );
        if !mark.is_empty() {
            git(&[mark, &[release]].concat());
        }
        commits.push(git(&["rev-parse", "HEAD"]));
    }
    commits.remove(0)
}

/// The spec has few of a source's fields, so an overlay gives each app those of its case.
fn declare_an_app_for_each(lab: &Lab, cases: &BTreeMap<String, Case>) {
    let sources = format!("file://{}", lab.outside("sources").display());
    let mut apps = String::new();
    let mut repositories = vec![json!(sources)];
    let mut patches = Vec::new();
    for (name, case) in cases {
        apps += &format!(
            "      {name}: {{ source: {{ repo: '{sources}', revision: main, path: {name} }} }}\n"
        );

        let mut source = json!({"repoURL": sources, "targetRevision": "main", "path": name});
        json_patch::merge(&mut source, case.source.as_ref().unwrap_or(&json!({})));
        let all = [&[source][..], &case.more].concat();
        repositories.extend(all.iter().map(|source| source["repoURL"].clone()));
        let (field, value) = if case.single {
            ("source", all[0].clone())
        } else {
            ("sources", all.into())
        };
        patches.push(json!({
            "target": {"kind": "Application", "name": format!("shop-main-dev-{name}")},
            "patch": [
                {"op": "remove", "path": "/spec/sources"},
                {"op": "add", "path": format!("/spec/{field}"), "value": value},
            ],
        }));
    }
    repositories.sort_by_key(Value::to_string);
    repositories.dedup();
    patches.push(json!({
        "target": {"kind": "AppProject", "name": "shop-main-dev"},
        "patch": [{"op": "replace", "path": "/spec/sourceRepos", "value": repositories}],
    }));
    lab.write(
        "overlays/sources/overlay.yaml",
        format!("{:#}", json!({"patches": patches})),
    );

    lab.commit("widgets", TENANT_CHART);
    let widgets = lab.commit(
        "widgets",
        &[(
            "chart/crds/widgets.yaml",
            &crd("example.com/v1", "Widget").to_string(),
        )],
    );
    lab.declare(&(ZONE_BODY.replace("WIDGETS", &widgets) + &apps));
}
