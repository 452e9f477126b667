//! Small charts of our own that stand in for tenants' apps and for add-ons.

use std::fs;

use serde_json::{Value, json};

use crate::http;
use crate::lab::{Lab, text};
use crate::support::run;

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// A tenant's chart: one ConfigMap.
pub const TENANT: Files = &[
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: tenant, version: 1.0.0}",
    ),
    ("chart/values.yaml", "greeting: hello"),
    (
        "chart/templates/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-settings\ndata:\n  greeting: {{ .Values.greeting }}\n",
    ),
];

impl Lab {
    /// Commits `files` to a git repository beside the spec, and returns its URL.
    pub fn commit(&self, repository: &str, files: Files) -> String {
        let folder = format!("../{repository}");
        self.git(&["init", "--quiet", "--initial-branch=main", &folder]);
        for (path, content) in files {
            self.write(&format!("{folder}/{path}"), content);
        }
        self.git(&["-C", &folder, "add", "."]);
        self.git(&[
            "-C",
            &folder,
            "commit",
            "--quiet",
            "--message",
            "Change the files",
        ]);
        self.refresh();
        format!("file://{}", self.outside(repository).display())
    }

    /// Serves a Helm repository on loopback, and returns its URL.
    pub fn chart_mirror(&self) -> String {
        let folder = self.outside("mirror");
        fs::create_dir(&folder).unwrap();
        http::serve_files(folder)
    }

    /// Fills the mirror with a chart under the name and version that the built add-on asks for.
    pub fn stand_in(&self, addon: &str, files: Files) {
        let source = &self.built(&format!("platform/{addon}/addon.yaml"))[0]["sources"][0];
        self.mirror_chart(
            text(&source["chart"]),
            text(&source["targetRevision"]),
            files,
        );
    }

    pub fn mirror_chart(&self, name: &str, version: &str, files: Files) {
        let folder = format!("../charts/{name}");
        self.write(
            &format!("{folder}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: {version}}}"),
        );
        for (path, content) in files {
            self.write(&format!("{folder}/{path}"), content);
        }
        run(
            &mut self.client("helm", &["package", &folder, "--destination", "../mirror"]),
            b"",
        )
        .ok();
        run(
            &mut self.client("helm", &["repo", "index", "../mirror"]),
            b"",
        )
        .ok();
    }
}

/// A namespaced kind that takes any content.
pub fn crd(api_version: &str, kind: &str) -> Value {
    let ((group, version), plural) = (
        api_version.split_once('/').unwrap(),
        format!("{}s", kind.to_lowercase()),
    );
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    })
}
