//! Small charts of our own that stand in for tenants' apps and for add-ons.

use std::fs;

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::http;
use crate::json::text;
use crate::lab::Lab;

/// Each file's path, with its text.
pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A tenant's chart. It makes one ConfigMap, `<release>-settings`, which holds a greeting.
pub const TENANT_CHART: Files = &[
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: tenant, version: 1.0.0}",
    ),
    ("chart/values.yaml", "greeting: hello"),
    ("chart/templates/settings.yaml", SETTINGS_TEMPLATE),
];

const SETTINGS_TEMPLATE: &str = indoc! {"
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Release.Name }}-settings
    data:
      greeting: {{ .Values.greeting }}
"};

impl Lab {
    /// Commits `files` to a git repository beside the spec, which is made if need be, and tells
    /// Argo CD. Returns the repository's URL.
    pub fn commit(&self, repository: &str, files: Files) -> String {
        let folder = format!("../{repository}");
        self.git(&["init", "--quiet", "--initial-branch=main", &folder]);
        self.write_files(&folder, files);
        self.git(&["-C", &folder, "add", "."]);
        self.git(&["-C", &folder, "commit", "-q", "-m", "Change the files"]);

        self.refresh();
        format!("file://{}", self.outside(repository).display())
    }

    /// Serves an empty Helm repository on loopback, and returns its URL.
    pub fn start_chart_mirror(&self) -> String {
        let folder = self.outside("mirror");
        fs::create_dir(&folder).unwrap();
        http::serve_files(folder)
    }

    /// Puts a chart in the mirror, under the name and version that a built add-on asks for.
    /// The add-on is named as in `main/sops`.
    pub fn mirror_addon_chart(&self, addon: &str, files: Files) {
        let source = &self.built(&format!("platform/{addon}/addon.yaml"))[0]["sources"][0];
        let name = text(&source["chart"]);
        let version = text(&source["targetRevision"]);
        self.mirror_chart(name, version, files);
    }

    pub fn mirror_chart(&self, name: &str, version: &str, files: Files) {
        let folder = format!("../charts/{name}");
        let chart_yaml = formatdoc! {"
            apiVersion: v2
            name: {name}
            version: {version}
        "};
        self.write(&format!("{folder}/Chart.yaml"), chart_yaml);
        self.write_files(&folder, files);

        let package = format!("package {folder} --destination ../mirror");
        self.run_client("helm", &package).ok();
        self.run_client("helm", "repo index ../mirror").ok();
    }

    fn write_files(&self, folder: &str, files: Files) {
        for (path, content) in files {
            self.write(&format!("{folder}/{path}"), content);
        }
    }
}

/// The definition of a namespaced kind that takes any content.
pub fn crd(api_version: &str, kind: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = format!("{}s", kind.to_lowercase());
    let any_content = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": any_content},
            }],
        },
    })
}
