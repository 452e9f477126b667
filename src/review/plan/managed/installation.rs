//! A source whose objects are not in the target's files: a chart, or another repository's folder.
//!
//! They are known only by what selects and names them. If that changes, they are all taken to go.

use serde_json::Value;

use super::side::{Side, read_documents};
use crate::kube::{Lenient, application};

/// The values by which, in Helm's convention, a chart names and places all its objects.
const NAMING_VALUES: [&str; 3] = ["nameOverride", "fullnameOverride", "namespaceOverride"];

pub struct Installation {
    /// As a message calls it: `the chart api`.
    pub title: String,
    /// The repository's path on its server. `None` for the target, and for a repository of charts,
    /// in which the chart's name says enough.
    repository: Option<String>,
    /// The program that renders it, unless Argo CD is left to choose.
    tool: Option<&'static str>,
    recurses: bool,
    selection: Value,
    /// One for each of [`NAMING_VALUES`].
    names: [String; 3],
}

impl Installation {
    pub fn new(source: &Value, side: &Side) -> Self {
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

        let values = helm_values(&source["helm"], side);
        Self {
            title: title(source),
            repository: (!is_in_target && !is_chart)
                .then(|| path_on_server(source["repoURL"].text())),
            tool: application::TOOLS
                .into_iter()
                .find(|tool| source[tool].is_object()),
            recurses: source["directory"]["recurse"] == true,
            selection,
            names: NAMING_VALUES.map(|key| last_given(&values, key)),
        }
    }

    /// Whether `new` is a later release of the same thing.
    pub fn continues_as(&self, new: &Self) -> bool {
        let is_same_repository = match (&self.repository, &new.repository) {
            // A mirror keeps a repository's path, below one of its own.
            (Some(old), Some(new)) => old.ends_with(new) || new.ends_with(old),
            (old, new) => old == new,
        };
        let changes_tool = self.tool.zip(new.tool).is_some_and(|(old, new)| old != new);
        let loses_subfolders = self.recurses && !new.recurses;

        is_same_repository
            && self.selection == new.selection
            && self.names == new.names
            && !changes_tool
            && !loses_subfolders
    }
}

fn title(source: &Value) -> String {
    let release = source["helm"]["releaseName"].as_str();
    match source["chart"].as_str() {
        Some(chart) => format!("the chart {}", release.unwrap_or(chart)),
        None => format!("the folder {}", source["path"].text()),
    }
}

/// `/shop/api`, for `git@host:shop/api.git` as for `https://host/Shop/api/`.
fn path_on_server(address: &str) -> String {
    let path = match gix_url::parse(address) {
        Ok(url) => url.path.to_string(),
        Err(_) => address.to_owned(),
    };
    let bare = path.trim_matches('/').trim_end_matches(".git");
    format!("/{}", bare.to_lowercase())
}

/// The layers of values that can be read from here, the weakest first.
fn helm_values(helm: &Value, side: &Side) -> Vec<Value> {
    let mut layers = Vec::new();
    for file in helm["valueFiles"].items() {
        // A file of another source is written `$ref/path`.
        if let Some((_reference, path)) = file.text().split_once('/')
            && let Some(path) = side.in_folder(path)
        {
            layers.extend(side.documents(path));
        }
    }
    layers.extend(read_documents("values", helm["values"].text()).unwrap_or_default());
    layers.push(helm["valuesObject"].clone());

    let parameters = helm["parameters"].items().iter();
    layers.push(
        parameters
            .map(|parameter| (parameter["name"].text(), parameter["value"].clone()))
            .collect(),
    );
    layers
}

fn last_given(layers: &[Value], key: &str) -> String {
    let given = layers.iter().rev().find_map(|layer| layer.get(key));
    given.map_or("", Lenient::text).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_has_the_same_path() {
        for address in [
            "https://git.test/Shop/api.git",
            "https://git.test:8443/shop/api/",
            "git@git.test:shop/api.git",
            "ssh://git@git.test/shop/api",
        ] {
            assert_eq!(path_on_server(address), "/shop/api");
        }
    }
}
