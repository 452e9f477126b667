//! The kinds that Argo CD neither watches nor applies.

use serde_json::Value;
use wildmatch::WildMatch;

use super::{Lenient, Manifest};
use crate::text::{Source, yaml};

/// What Argo CD excludes whatever its settings say, by API group. No kind stands for all.
const ALWAYS: [(&str, &[&str]); 4] = [
    ("", &["Event"]),
    ("coordination.k8s.io", &["Lease"]),
    ("events.k8s.io", &[]),
    ("metrics.k8s.io", &[]),
];

/// Of the chart's default `resource.exclusions`, the kinds that people write. The rest are reviews
/// and reports, which only programs make.
const BY_DEFAULT: [(&str, &[&str]); 4] = [
    ("", &["Endpoints"]),
    ("discovery.k8s.io", &["EndpointSlice"]),
    ("certificates.k8s.io", &["CertificateSigningRequest"]),
    ("cert-manager.io", &["CertificateRequest"]),
];

/// `settings` are what is given to Argo CD's chart as `configs.cm`.
pub fn is_excluded(settings: &Value, object: &Value) -> bool {
    let is_left_out = match settings.get("resource.exclusions") {
        Some(filters) => any_matches(&read_filters(filters), object),
        None => is_listed(&BY_DEFAULT, object),
    };
    let inclusions = read_filters(&settings["resource.inclusions"]);
    let is_not_let_in = !inclusions.items().is_empty() && !any_matches(&inclusions, object);
    is_listed(&ALWAYS, object) || is_left_out || is_not_let_in
}

fn is_listed(list: &[(&str, &[&str])], object: &Value) -> bool {
    list.iter().any(|(group, kinds)| {
        object.group() == *group && (kinds.is_empty() || kinds.contains(&object.kind()))
    })
}

/// A setting is YAML in a string. One that cannot be read filters nothing.
fn read_filters(setting: &Value) -> Value {
    let Some(text) = setting.as_str() else {
        return Value::Null;
    };
    let filters = yaml::parse_one(Source::new("argocd-cm", text));
    filters
        .map(|filters| filters.to_value())
        .unwrap_or_default()
}

/// A filter's `clusters` are not compared, so it counts for every cluster.
fn any_matches(filters: &Value, object: &Value) -> bool {
    let matches = |patterns: &Value, name: &str| {
        let mut patterns = patterns.items().iter().peekable();
        patterns.peek().is_none()
            || patterns.any(|pattern| WildMatch::new(pattern.text()).matches(name))
    };
    filters.items().iter().any(|filter| {
        matches(&filter["apiGroups"], object.group()) && matches(&filter["kinds"], object.kind())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn settings_replace_the_charts_list_and_not_argo_cds_own() {
        let slice = json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice"});
        let backup = json!({"apiVersion": "velero.io/v1", "kind": "Backup"});
        let lease = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease"});
        assert!(is_excluded(&Value::Null, &slice));
        assert!(!is_excluded(&Value::Null, &backup));

        let settings = json!({"resource.exclusions": "- apiGroups: ['velero.*']"});
        assert!(!is_excluded(&settings, &slice));
        assert!(is_excluded(&settings, &backup));
        assert!(is_excluded(&settings, &lease));
    }

    #[test]
    fn inclusions_exclude_all_else() {
        let settings = json!({"resource.inclusions": "- kinds: [Service]"});
        assert!(!is_excluded(&settings, &json!({"kind": "Service"})));
        assert!(is_excluded(&settings, &json!({"kind": "ConfigMap"})));
    }
}
