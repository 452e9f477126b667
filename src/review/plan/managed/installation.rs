//! A source whose objects are not in the target's files: a chart, or another repository's folder.
//!
//! They are known only by what selects and names them. If that changes, they are all taken to go.

use std::collections::BTreeMap;

use serde_json::Value;

use super::side::{Side, read_documents};
use crate::kube::{Lenient, application};
use crate::text::RepositoryId;

/// The values by which, in Helm's convention, a chart or a subchart names and places all its objects.
const NAMING_VALUES: [&str; 3] = ["nameOverride", "fullnameOverride", "namespaceOverride"];

pub struct Installation {
    /// As a message calls it: `the chart api`.
    pub title: String,
    /// `None` for the target, and for a repository of charts, in which the chart's name says enough.
    repository: Option<RepositoryId>,
    /// Where its chart comes from, if from a repository of charts.
    download: Option<Download>,
    /// The program that renders it, unless Argo CD is left to choose.
    tool: Option<&'static str>,
    recurses: bool,
    selection: Value,
    values: Texts,
    /// Whether it has `values`, which Argo CD ignores since it has a `valuesObject` too.
    has_ignored_values: bool,
}

struct Download {
    repository: RepositoryId,
    version: Value,
}

/// The values that are text, by their paths: `postgresql.fullnameOverride`.
type Texts = BTreeMap<String, String>;

impl Installation {
    pub fn new(source: &Value, side: &Side) -> Self {
        let source = &with_chart_named(source);
        let is_in_target = side.is_target(&source["repoURL"]);
        let is_chart = source["chart"].is_string();

        let mut selection = application::selection(source);
        // Another revision of zonegen's own folder is no release, and may lack anything.
        if is_in_target
            && side.in_folder(source["path"].text()).is_some()
            && !side.is_watched_branch(&source["targetRevision"])
        {
            selection["targetRevision"] = source["targetRevision"].clone();
        }

        let helm = &source["helm"];
        let mut values = Texts::new();
        for layer in helm_values(helm, side) {
            collect_texts(&layer, "", &mut values);
        }
        Self {
            title: title(source),
            repository: (!is_in_target && !is_chart)
                .then(|| RepositoryId::of(source["repoURL"].text())),
            download: is_chart.then(|| Download {
                repository: RepositoryId::of(source["repoURL"].text()),
                version: source["targetRevision"].clone(),
            }),
            tool: application::TOOLS
                .into_iter()
                .find(|tool| source[tool].is_object()),
            recurses: source["directory"]["recurse"] == true,
            selection,
            values,
            has_ignored_values: helm["values"].is_string() && helm["valuesObject"].is_object(),
        }
    }

    /// Whether `new` is a later release of the same thing.
    pub fn continues_as(&self, new: &Self) -> bool {
        let is_same_repository = match (&self.repository, &new.repository) {
            // A mirror keeps a repository's path, below one of its own.
            (Some(old), Some(new)) if old.host != new.host => {
                old.path.ends_with(&new.path) || new.path.ends_with(&old.path)
            }
            (old, new) => old == new,
        };
        let changes_tool = self.tool.zip(new.tool).is_some_and(|(old, new)| old != new);
        let loses_subfolders = self.recurses && !new.recurses;

        is_same_repository
            && self.selection == new.selection
            && self.names().eq(new.names())
            && !changes_tool
            && !loses_subfolders
    }

    fn names(&self) -> impl Iterator<Item = (&String, &String)> {
        self.values.iter().filter(|(path, _)| {
            let key = path.rsplit('.').next().unwrap_or(path);
            NAMING_VALUES.contains(&key)
        })
    }

    /// Whether a value that gives a Service its type is changed from `LoadBalancer`.
    pub fn loses_load_balancer(&self, new: &Self) -> bool {
        self.values.iter().any(|(path, was)| {
            was == "LoadBalancer" && new.values.get(path).is_some_and(|is| is != was)
        })
    }

    /// Whether `new` may be another vendor's chart of the same name. A mirror has the same version,
    /// which a range does not vouch for.
    pub fn may_change_vendor(&self, new: &Self) -> bool {
        let (Some(old), Some(new)) = (&self.download, &new.download) else {
            return false;
        };
        old.repository != new.repository
            && (old.version != new.version || is_range(new.version.text()))
    }

    /// Whether all the `values` that it has now would be ignored.
    pub fn loses_values(&self, new: &Self) -> bool {
        new.has_ignored_values && !self.has_ignored_values
    }

    /// Whether Argo CD, which chose the program so far, is told to run none. That changes nothing
    /// unless the folder has a kustomization or a chart.
    pub fn becomes_plain(&self, new: &Self) -> bool {
        self.tool.is_none() && new.tool == Some("directory")
    }
}

/// A source at `oci://host/charts/api` as the chart `api` of `oci://host/charts`, so that it is the
/// same chart as in any other repository.
fn with_chart_named(source: &Value) -> Value {
    let mut source = source.clone();
    let url = source["repoURL"].text().trim_end_matches('/').to_owned();
    if url.starts_with("oci://")
        && source["path"] == "."
        && let Some((registry, chart)) = url.rsplit_once('/')
        && let Some(fields) = source.as_object_mut()
    {
        fields.remove("path");
        fields.insert("repoURL".to_owned(), registry.into());
        fields.insert("chart".to_owned(), chart.into());
    }
    source
}

fn is_range(version: &str) -> bool {
    let release = version.split(['-', '+']).next().unwrap_or(version);
    release.contains(['*', 'x', 'X', '<', '>', '~', '^', '|', ' '])
}

fn title(source: &Value) -> String {
    let release = source["helm"]["releaseName"].as_str();
    match source["chart"].as_str() {
        Some(chart) => format!("the chart {}", release.unwrap_or(chart)),
        None => format!("the folder {}", source["path"].text()),
    }
}

/// The layers of values that can be read from here, the weakest first.
fn helm_values(helm: &Value, side: &Side) -> Vec<Value> {
    let mut layers = Vec::new();
    for file in helm["valueFiles"].items() {
        // `$ref/path` and `/path` both start at the top of a repository. Which one that is does not
        // count, so that another spelling of the target's URL cannot hide a change of names.
        if let Some((_reference, path)) = file.text().split_once('/')
            && let Some(path) = side.in_folder(path)
        {
            layers.extend(side.documents(path));
        }
    }
    if helm["valuesObject"].is_object() {
        layers.push(helm["valuesObject"].clone());
    } else {
        layers.extend(read_documents("values", helm["values"].text()).unwrap_or_default());
    }

    let parameters = helm["parameters"].items().iter();
    layers.push(
        parameters
            .map(|parameter| (parameter["name"].text(), parameter["value"].clone()))
            .collect(),
    );
    layers
}

/// Lays the texts at any depth of `values` over those of the weaker layers.
fn collect_texts(values: &Value, prefix: &str, texts: &mut Texts) {
    for (key, value) in values.entries() {
        let path = format!("{prefix}{key}");
        if value.is_object() {
            collect_texts(value, &format!("{path}."), texts);
        } else if value.text().is_empty() {
            texts.remove(&path);
        } else {
            texts.insert(path, value.text().to_owned());
        }
    }
}
