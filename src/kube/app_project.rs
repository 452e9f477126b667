//! What an Argo CD AppProject permits.

use serde_json::Value;

use super::{Manifest, kinds};

/// Why `project` refuses an Application with this `spec`, with the pointer to the project's field that does.
pub fn refuses_application(project: &Value, spec: &Value) -> Option<(String, &'static str)> {
    let mut repos = sources(spec).map(|source| source["repoURL"].text());
    let patterns = project["spec"]["sourceRepos"].items();
    let tidy = |url: &str| {
        url.trim_end_matches('/')
            .trim_end_matches(".git")
            .to_lowercase()
    };
    let is_allowed = |repo: &str| {
        let hit = |pattern: &str| pattern == "*" || glob(&tidy(pattern), &tidy(repo), Some('/'));
        let denied = patterns
            .iter()
            .filter_map(|it| it.text().strip_prefix('!'))
            .any(hit);
        !denied
            && patterns
                .iter()
                .any(|it| it.text().starts_with('!') || hit(it.text()))
    };
    if let Some(repo) = repos.find(|repo| !is_allowed(repo)) {
        return Some((format!("the source {repo}"), "/spec/sourceRepos"));
    }
    let destination = &spec["destination"];
    let cluster = destination["server"]
        .as_str()
        .unwrap_or_else(|| destination["name"].text());
    let namespace = destination["namespace"].text();
    (!has_destination(project, Some(cluster), namespace)).then(|| {
        (
            format!("the destination {namespace} on {cluster}"),
            "/spec/destinations",
        )
    })
}

/// The same for an object that one of its Applications would apply.
pub fn refuses_object(project: &Value, object: &Value) -> Option<(String, &'static str)> {
    let lists = |field: &str| {
        project["spec"][field].items().iter().any(|entry| {
            glob(entry["group"].text(), object.group(), None)
                && glob(entry["kind"].text(), object.kind(), None)
                && entry["name"]
                    .as_str()
                    .is_none_or(|name| glob(name, object.name(), None))
        })
    };
    let refused = |pointer| Some((format!("the kind {}", object.kind()), pointer));
    if kinds::is_cluster_scoped(object) {
        let allowed = lists("clusterResourceWhitelist") && !lists("clusterResourceBlacklist");
        return if allowed {
            None
        } else {
            refused("/spec/clusterResourceWhitelist")
        };
    }
    if lists("namespaceResourceBlacklist") {
        return refused("/spec/namespaceResourceBlacklist");
    }
    if project["spec"]["namespaceResourceWhitelist"].is_array()
        && !lists("namespaceResourceWhitelist")
    {
        return refused("/spec/namespaceResourceWhitelist");
    }
    let namespace = object.namespace();
    (!namespace.is_empty() && !has_destination(project, None, namespace))
        .then(|| (format!("the namespace {namespace}"), "/spec/destinations"))
}

/// An Application's sources, whichever field holds them.
pub fn sources(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.get("source")
        .into_iter()
        .chain(spec["sources"].items())
}

fn has_destination(project: &Value, cluster: Option<&str>, namespace: &str) -> bool {
    let hit = |pattern: &Value, text: &str| match pattern.text().strip_prefix('!') {
        Some(denied) => !glob(denied, text, None),
        None => glob(pattern.text(), text, None),
    };
    project["spec"]["destinations"].items().iter().any(|entry| {
        cluster.is_none_or(|it| hit(&entry["server"], it) || hit(&entry["name"], it))
            && hit(&entry["namespace"], namespace)
    })
}

/// `text` as a pattern that matches nothing else. An IPv6 server has brackets.
pub fn literal(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]")
}

/// `*` stops at `separator` and `**` does not.
fn glob(pattern: &str, text: &str, separator: Option<char>) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern == literal(text);
    }
    let part = separator.map_or(".*".to_owned(), |separator| format!("[^{separator}]*"));
    let expression = regex::escape(pattern)
        .replace(r"\*\*", ".*")
        .replace(r"\*", &part)
        .replace(r"\?", ".");
    pattern == "*"
        || regex::Regex::new(&format!("^{expression}$"))
            .is_ok_and(|expression| expression.is_match(text))
}
