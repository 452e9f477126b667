//! What an Argo CD AppProject permits: the sources and destinations of its Applications, and the
//! objects that they apply.

use serde_json::Value;

use super::application::Destination;
use super::{Lenient, Manifest, kinds};

/// Why an AppProject refuses something.
#[derive(Debug)]
pub struct Refusal {
    /// As a message names it: `the kind ClusterRole`.
    pub what: String,
    /// The pointer to the AppProject's field that decides.
    pub field: &'static str,
}

/// Why `project` refuses an Application with this `spec`, if it does.
pub fn refuses_application(project: &Value, spec: &Value) -> Option<Refusal> {
    for source in sources(spec) {
        let repo = source["repoURL"].text();
        if !permits_source(project, repo) {
            return Some(Refusal {
                what: format!("the source {repo}"),
                field: "/spec/sourceRepos",
            });
        }
    }

    let Destination { cluster, namespace } = Destination::in_spec(spec);
    if !permits_destination(project, &cluster, &namespace) {
        return Some(Refusal {
            what: format!("the destination {namespace} on {cluster}"),
            field: "/spec/destinations",
        });
    }
    None
}

/// Why `project` refuses an object that one of its Applications would apply, if it does.
pub fn refuses_object(project: &Value, object: &Value) -> Option<Refusal> {
    let namespace = object.namespace();
    let is_cluster_scoped = kinds::is_cluster_scoped(object);

    let refusing_list = if is_cluster_scoped {
        list_refusing_cluster_kind(&project["spec"], object)
    } else {
        list_refusing_namespaced_kind(&project["spec"], object)
    };
    if let Some(field) = refusing_list {
        let what = format!("the kind {}", object.kind());
        return Some(Refusal { what, field });
    }

    if !is_cluster_scoped && !namespace.is_empty() && !permits_namespace(project, namespace) {
        return Some(Refusal {
            what: format!("the namespace {namespace}"),
            field: "/spec/destinations",
        });
    }
    None
}

/// An Application's sources, whichever field holds them.
pub fn sources(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.get("source")
        .into_iter()
        .chain(spec["sources"].items())
}

/// `text` as a pattern that matches nothing else. Only brackets are escaped, since the address of
/// an IPv6 server has them.
pub fn literal(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]")
}

/// The pointer to the list to blame, if the object's kind is refused. A cluster-scoped kind must be
/// on the whitelist, and not on the blacklist.
fn list_refusing_cluster_kind(spec: &Value, object: &Value) -> Option<&'static str> {
    if is_listed_in(&spec["clusterResourceWhitelist"], object)
        && !is_listed_in(&spec["clusterResourceBlacklist"], object)
    {
        return None;
    }
    Some("/spec/clusterResourceWhitelist")
}

/// The pointer to the list to blame, if the object's kind is refused. A namespaced kind must not be
/// on the blacklist, and must be on the whitelist if there is one.
fn list_refusing_namespaced_kind(spec: &Value, object: &Value) -> Option<&'static str> {
    if is_listed_in(&spec["namespaceResourceBlacklist"], object) {
        return Some("/spec/namespaceResourceBlacklist");
    }
    let whitelist = &spec["namespaceResourceWhitelist"];
    if whitelist.is_array() && !is_listed_in(whitelist, object) {
        return Some("/spec/namespaceResourceWhitelist");
    }
    None
}

fn is_listed_in(resources: &Value, object: &Value) -> bool {
    resources.items().iter().any(|resource| {
        let name = resource["name"].as_str().unwrap_or("*");
        matches_name(resource["group"].text(), object.group())
            && matches_name(resource["kind"].text(), object.kind())
            && matches_name(name, object.name())
    })
}

/// A pattern that starts with `!` refuses what it matches, and permits everything else.
fn permits_source(project: &Value, repo: &str) -> bool {
    let mut is_permitted = false;
    for pattern in project["spec"]["sourceRepos"].items() {
        match pattern.text().strip_prefix('!') {
            Some(refused) if matches_repo(refused, repo) => return false,
            Some(_) => is_permitted = true,
            None => is_permitted = is_permitted || matches_repo(pattern.text(), repo),
        }
    }
    is_permitted
}

/// `cluster` is a server or a cluster's name.
fn permits_destination(project: &Value, cluster: &str, namespace: &str) -> bool {
    destinations(project).iter().any(|destination| {
        let is_cluster =
            permits(&destination["server"], cluster) || permits(&destination["name"], cluster);
        is_cluster && permits(&destination["namespace"], namespace)
    })
}

/// Whether some destination, on whichever cluster, permits the namespace.
fn permits_namespace(project: &Value, namespace: &str) -> bool {
    destinations(project)
        .iter()
        .any(|destination| permits(&destination["namespace"], namespace))
}

fn destinations(project: &Value) -> &[Value] {
    project["spec"]["destinations"].items()
}

/// Whether one field of a destination, which `!` negates, permits `text`.
fn permits(pattern: &Value, text: &str) -> bool {
    match pattern.text().strip_prefix('!') {
        Some(refused) => !matches_name(refused, text),
        None => matches_name(pattern.text(), text),
    }
}

fn matches_name(pattern: &str, name: &str) -> bool {
    matches_glob(pattern, name, None)
}

/// In a URL `*` stops at a slash, and `**` does not.
fn matches_repo(pattern: &str, repo: &str) -> bool {
    matches_glob(&normal_url(pattern), &normal_url(repo), Some('/'))
}

fn normal_url(url: &str) -> String {
    url.trim_end_matches('/')
        .trim_end_matches(".git")
        .to_lowercase()
}

/// A single `*` stops at the `separator`, unless it is the whole pattern.
fn matches_glob(pattern: &str, text: &str, separator: Option<char>) -> bool {
    if pattern == "*" {
        return true;
    }
    if !pattern.contains(['*', '?']) {
        return pattern == literal(text);
    }

    let text: Vec<char> = text.chars().collect();
    // For each length, whether the pattern so far matches that much of the text.
    let mut matched = vec![false; text.len() + 1];
    matched[0] = true;

    let mut signs = pattern.chars().peekable();
    while let Some(sign) = signs.next() {
        if sign == '*' {
            let is_double = signs.next_if_eq(&'*').is_some();
            for (at, &letter) in text.iter().enumerate() {
                matched[at + 1] |= matched[at] && (is_double || Some(letter) != separator);
            }
        } else {
            for (at, &letter) in text.iter().enumerate().rev() {
                matched[at + 1] = matched[at] && (sign == '?' || sign == letter);
            }
            matched[0] = false;
        }
    }
    matched[text.len()]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_star_in_a_source_stops_at_a_slash() {
        let permits = |pattern: &str, repo| {
            permits_source(&json!({"spec": {"sourceRepos": [pattern]}}), repo)
        };
        assert!(permits(
            "https://git.test/shop/*",
            "https://git.test/Shop/api.git"
        ));
        assert!(!permits("https://git.test/*", "https://git.test/shop/api"));
        assert!(permits("https://git.test/**", "https://git.test/shop/api"));
        assert!(permits("*", "https://git.test/shop/api"));
    }

    #[test]
    fn a_refused_source_stays_refused_whatever_else_is_listed() {
        let project = json!({"spec": {"sourceRepos": ["*", "!https://git.test/old"]}});
        assert!(!permits_source(&project, "https://git.test/old.git"));
        assert!(permits_source(&project, "https://git.test/new.git"));
    }

    #[test]
    fn a_literal_server_matches_itself() {
        let server = "https://[2001:db8::1]:6443";
        assert!(matches_name(&literal(server), server));
    }

    #[test]
    fn with_no_lists_only_namespaced_kinds_are_permitted() {
        let project = json!({"spec": {"destinations": [{"namespace": "shop-*"}]}});
        let refused = |kind: &str, namespace: &str| {
            let metadata = json!({"namespace": namespace});
            let object = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
            refuses_object(&project, &object).map(|refusal| refusal.what)
        };
        assert_eq!(refused("Service", "shop-dev"), None);
        assert_eq!(refused("Service", ""), None);
        assert_eq!(refused("Service", "blog").unwrap(), "the namespace blog");
        assert_eq!(refused("Node", "").unwrap(), "the kind Node");
    }
}
