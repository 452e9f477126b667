//! The settings that an environment inherits: what they come to, and the checks of each level.

use std::collections::BTreeMap;

use super::layers::Layers;
use super::{names, resources, secret, values};
use crate::kube::Level;
use crate::text::yaml::{Either, Map};
use crate::text::{Findings, Spanned, Text, code};
use crate::zone::model::Vars;
use crate::zone::spec::{self, Kubectl, Settings};

code! {
    RESERVED_NAMESPACE_KEY {
        name: "reserved-namespace-key",
        severity: Error,
        waivable: false,
        finds: "`labels` or `annotations` has a key that Pod Security, Argo CD, a network selector \
                or zonegen reads from a Namespace.",
        why: "It could lower the namespace's protection, or make it match another namespace's \
              network rules.",
        example: "
            # zone.yaml
            labels: { pod-security.kubernetes.io/enforce: privileged }
        ",
        fix: "Remove the key. To change the Pod Security level, set `podSecurity`.",
    }
}

code! {
    POD_SECURITY_WITHOUT_REASON {
        name: "pod-security-without-reason",
        severity: Error,
        waivable: false,
        finds: "`podSecurity` is weaker than `restricted`, and gives no reason.",
        why: "The reason is recorded on the Namespace, for whoever audits the cluster.",
        example: "
            # zone.yaml
            podSecurity: baseline
        ",
        fix: "Write `podSecurity: {level: baseline, reason: ...}`.",
    }
}

/// Keys that would change what Pod Security, Argo CD, a network selector or zonegen makes of a
/// Namespace.
const RESERVED_PREFIXES: [&str; 9] = [
    "pod-security.kubernetes.io/",
    "kubernetes.io/metadata.name",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/",
    "helm.sh/",
    "zonegen/",
    "policy-group.network.openshift.io/",
    "network.openshift.io/",
    "openshift.io/run-level",
];

impl<'a> Layers<'a, Settings> {
    pub fn vars(&self) -> Vars {
        Vars(self.iter().map(|level| level.vars.clone()).collect())
    }

    /// The overlays of every level, the farthest first.
    pub fn overlays(&self) -> Vec<Text> {
        let overlays = self.iter().flat_map(|level| &level.overlays);
        overlays.cloned().collect()
    }

    /// The Namespace's labels or annotations.
    pub fn metadata(
        &self,
        field: impl Fn(&'a Settings) -> &'a Map<Text>,
    ) -> BTreeMap<String, Text> {
        self.merged(field)
            .into_iter()
            .map(|(key, value)| (key.value.clone(), value.clone()))
            .collect()
    }

    /// What the groups may do with kubectl, if anything.
    pub fn kubectl(&self, findings: &mut Findings) -> Option<Spanned<Kubectl>> {
        let access = self.nearest(|level| &level.groups.kubectl)?;
        if access.value == Kubectl::None {
            return None;
        }

        let read_write = self.nearest_list(|level| &level.groups.read_write);
        let read_only = self.nearest_list(|level| &level.groups.read_only);
        for group in read_write.iter().chain(read_only) {
            if group.starts_with("system:") {
                findings.push(
                    values::INVALID_SETTING
                        .finding(format!("`{group}` is one of Kubernetes' own groups"))
                        .at(&group.span)
                        .also(&access.span, "this would open the namespace to it")
                        .hint("name a group of your identity provider"),
                );
            }
        }
        Some(access.clone())
    }

    /// The Pod Security level, with its reason if it is below `restricted`.
    pub fn pod_security(&self) -> (Level, Option<Text>) {
        // Only the map form can lower the level. A bare `baseline` has no reason, and `check`
        // refuses it.
        if let Some(setting) = self.nearest(|level| &level.pod_security)
            && let Either::Map(given) = &setting.value
            && given.level != Level::Restricted
        {
            let reason = given.reason.clone().map(|reason| setting.derive(reason));
            return (given.level, reason);
        }
        (Level::Restricted, None)
    }
}

/// Checks one level by itself, so that a fault shows even where a nearer level overrides it.
/// The quota, labels and annotations are resolved here only for their findings.
pub fn check(zone: &spec::Zone, settings: &Settings, findings: &mut Findings) {
    resources::quota(&Layers::new([settings]), findings);

    let groups = &settings.groups;
    for group in groups.read_write.iter().chain(&groups.read_only).flatten() {
        values::check_group(group, findings);
    }

    values::labels(&settings.labels, findings);
    values::annotations(&settings.annotations, findings);
    for key in settings.labels.names().chain(settings.annotations.names()) {
        refuse_reserved_key(key, findings);
    }

    for overlay in &settings.overlays {
        names::check_dns_label("overlay", overlay, findings);
    }
    secret::shared::check_names(zone, &settings.shared_secrets, findings);
    require_pod_security_reason(settings, findings);
}

fn refuse_reserved_key(key: &Text, findings: &mut Findings) {
    if !RESERVED_PREFIXES.iter().any(|start| key.starts_with(start)) {
        return;
    }

    let hint = if key.starts_with("pod-security") {
        "set `podSecurity` instead"
    } else {
        "remove it"
    };
    let reserved = RESERVED_NAMESPACE_KEY.finding(format!("`{key}` is reserved"));
    findings.push(reserved.at(&key.span).hint(hint));
}

fn require_pod_security_reason(settings: &Settings, findings: &mut Findings) {
    let Some(setting) = &settings.pod_security else {
        return;
    };
    let (level, reason) = match &setting.value {
        Either::Word(level) => (*level, ""),
        Either::Map(given) => (given.level, given.reason.as_deref().unwrap_or_default()),
    };

    if level != Level::Restricted && reason.trim().is_empty() {
        let hint = format!("write `podSecurity: {{level: {level}, reason: ...}}`");
        findings.push(
            POD_SECURITY_WITHOUT_REASON
                .finding(format!("Pod Security level `{level}` needs a reason"))
                .at(&setting.span)
                .hint(hint),
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::zone::spec::from_yaml;

    #[test]
    fn variables_merge_at_every_depth_and_lists_are_replaced() {
        let levels: Vec<Settings> = from_yaml(
            "- vars: {proxy: {host: far, port: 80}, teams: [a, b]}\n\
             - vars: {proxy: {host: near}, teams: [c]}",
        );

        assert_eq!(
            Layers::new(&levels).vars().merged(),
            json!({"proxy": {"host": "near", "port": 80}, "teams": ["c"]})
        );
    }

    #[test]
    fn overlays_add_up_from_the_farthest_level() {
        let levels: Vec<Settings> =
            from_yaml("[{overlays: [z]}, {overlays: []}, {overlays: [b, a]}]");

        let overlays = Layers::new(&levels).overlays();
        let names: Vec<&str> = overlays.iter().map(|name| name.as_str()).collect();
        assert_eq!(names, ["z", "b", "a"]);
    }

    #[test]
    fn going_back_to_restricted_drops_the_inherited_reason() {
        let levels: Vec<Settings> = from_yaml(
            "- podSecurity: {level: baseline, reason: Old image}\n\
             - podSecurity: restricted",
        );

        let (level, reason) = Layers::new(&levels[..1]).pod_security();
        assert_eq!(level, Level::Baseline);
        assert_eq!(reason.unwrap().value, "Old image");

        let (level, reason) = Layers::new(&levels).pod_security();
        assert_eq!(level, Level::Restricted);
        assert!(reason.is_none());
    }
}
