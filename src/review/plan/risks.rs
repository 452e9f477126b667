//! What a reviewer must not miss in a group's changes.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{ADDON_FILE, ENVIRONMENT_FILE, MARKER_FILE};
use super::{Entry, Group, Objects, Part, Sides, secrets};
use crate::compile::generate::is_kept;
use crate::kube::annotations::is_hook;
use crate::kube::traffic::{self, Direction, Flow};
use crate::kube::{Level, Manifest, POD_SECURITY, app_project, kinds, selector};
use crate::zone::names::POD_SECURITY_REASON;

pub struct Risk {
    /// Stable, for scripts to match.
    pub kind: &'static str,
    pub message: String,
}

/// Every kind, the gravest first.
const KINDS: [&str; 12] = [
    "deleted",
    "kept",
    "network-opened",
    "pod-security",
    "role",
    "source",
    "permission",
    "recipients",
    "protection",
    "bootstrap",
    "upgrade",
    "network-closed",
];

struct Risks(Vec<Risk>);

impl Risks {
    fn add(&mut self, kind: &'static str, message: String) {
        if !self.0.iter().any(|risk| risk.message == message) {
            self.0.push(Risk { kind, message });
        }
    }
}

impl Group<'_> {
    pub(super) fn risks(&self, sides: &Sides) -> Vec<Risk> {
        let mut risks = Risks(Vec::new());
        self.removals(sides, &mut risks);
        self.network(sides, &mut risks);
        for (old, new) in sides.written() {
            let (old, new) = (old.map_or(&Value::Null, |old| &old.body), &new.body);
            match new.kind() {
                "Namespace" => pod_security(old, new, &mut risks),
                "AppProject" => project(old, new, &mut risks),
                "SopsSecret" if !old.is_null() => recipients(old, new, &mut risks),
                "RoleBinding" | "ClusterRoleBinding" | "Role" | "ClusterRole" => {
                    risks.add("role", format!("{} is new or changed", new.title()));
                }
                _ => {}
            }
        }
        let [old, new] = sides.file(ENVIRONMENT_FILE);
        if old["protected"] == true && new["protected"] == false {
            risks.add(
                "protection",
                "it is no longer protected from removal".to_owned(),
            );
        }
        let [old, new] = sides.file(ADDON_FILE);
        for source in app_project::sources(new).filter(|source| source["helm"].is_object()) {
            let release = &source["helm"]["releaseName"];
            let before = app_project::sources(old)
                .find(|it| it["helm"]["releaseName"] == *release)
                .map(|it| &it["targetRevision"]);
            if let Some(before) = before.filter(|before| **before != source["targetRevision"]) {
                risks.add(
                    "upgrade",
                    format!(
                        "{} goes from {} to {}",
                        release.text(),
                        before.text(),
                        source["targetRevision"].text()
                    ),
                );
            }
        }
        if let Some((old, new)) = sides.field(MARKER_FILE, "/chart") {
            risks.add(
                "upgrade",
                format!("Argo CD's chart goes from {old} to {new}"),
            );
        }
        if self.needs_bootstrap() {
            risks.add(
                "bootstrap",
                "Argo CD does not sync this: run `zonegen bootstrap` again".to_owned(),
            );
        }
        risks
            .0
            .sort_by_key(|risk| KINDS.iter().position(|kind| *kind == risk.kind));
        risks.0
    }

    /// What Argo CD does with each object that leaves the repository.
    fn removals(&self, sides: &Sides, risks: &mut Risks) {
        let is_gone = self.action() == "delete";
        if let Some(parent) = sides.file(ENVIRONMENT_FILE)[0]["name"]
            .as_str()
            .filter(|_| is_gone)
        {
            risks.add("deleted", format!("Application/{parent} is deleted"));
        }
        if let Some(application) = sides.file(ADDON_FILE)[0]["name"]
            .as_str()
            .filter(|_| is_gone)
        {
            risks.add("deleted", format!("Application/{application} is deleted"));
            risks.add(
                "kept",
                "what its charts installed stays, unmanaged".to_owned(),
            );
        }
        if sides.file(MARKER_FILE)[0]["console"].is_string()
            && sides.file(MARKER_FILE)[1]["console"].is_null()
        {
            risks.add(
                "deleted",
                "every Application of the console is deleted, with what it deployed".to_owned(),
            );
        }
        // Argo CD lets go of whatever lies outside its AppProject's destinations.
        let left = sides
            .field(ENVIRONMENT_FILE, "/namespace")
            .or(sides.field(ADDON_FILE, "/destination/namespace"))
            .map(|it| it.0);
        left.inspect(|namespace| {
            risks.add(
                "kept",
                format!("all that runs in namespace {namespace} stays there, unmanaged"),
            )
        });
        // A hook leaves the cluster when its sync ends.
        for entry in sides
            .removed()
            .filter(|entry| entry.is_manifest() && !is_hook(&entry.body))
        {
            let (body, title) = (&entry.body, entry.body.title());
            let is_let_go = match self.part {
                Part::Addon { .. } | Part::ConsoleBaseline { .. } => is_gone,
                Part::Bootstrap => true,
                Part::Marker | Part::Zone(_) => false,
                // The AppProject loses a cluster-scoped kind along with the object.
                Part::Environment { .. } => !is_gone && kinds::is_cluster_scoped(body),
            };
            if is_kept(body) || is_let_go || left == Some(body.namespace()) {
                risks.add("kept", format!("{title} stays in the cluster"));
            } else if body.kind() == "Application" && !body.name().ends_with("-namespace") {
                risks.add(
                    "deleted",
                    format!("{title} is deleted, with everything that it deployed"),
                );
            } else {
                risks.add("deleted", format!("{title} is deleted"));
            }
        }
    }

    fn network(&self, sides: &Sides, risks: &mut Risks) {
        if self.action() == "delete" {
            return;
        }
        let is_new = self.action() == "create";
        let lasting = |side: &'_ Objects| -> Vec<Value> {
            let policies = side
                .values()
                .filter(|it| kinds::is_network_policy(&it.body) && !it.file.starts_with("hooks/"));
            let is_usual = |it: &Entry| {
                is_new && ["allow-dns", "allow-same-namespace"].contains(&it.body.name())
            };
            policies
                .filter(|it| !is_usual(it))
                .map(|it| it.body.clone())
                .collect()
        };
        let (old, new) = (lasting(&sides.old), lasting(&sides.new));
        let [before, after] = [&old, &new].map(|policies| {
            policies
                .iter()
                .flat_map(traffic::flows)
                .collect::<Vec<Flow>>()
        });
        for (kind, verb, ours, theirs) in [
            ("network-opened", "opens", &after, &before),
            ("network-closed", "closes", &before, &after),
        ] {
            for flow in ours {
                let ports = flow.ports_beyond(
                    theirs
                        .iter()
                        .filter(|other| selector::covers(other.pods, flow.pods)),
                );
                if !ports.is_empty() {
                    risks.add(
                        kind,
                        format!(
                            "{verb} {}: {}",
                            flow.direction.rules(),
                            flow.describe(&ports)
                        ),
                    );
                }
            }
        }
        let closes = |policies: &[Value], direction| {
            policies
                .iter()
                .any(|it| traffic::isolates(it, &Default::default(), direction))
        };
        for direction in Direction::BOTH
            .into_iter()
            .filter(|it| closes(&old, *it) && !closes(&new, *it))
        {
            risks.add("network-opened", format!("opens all {}", direction.rules()));
        }
    }
}

fn pod_security(old: &Value, new: &Value, risks: &mut Risks) {
    let label = |body: &'_ Value, name: &str| {
        body["metadata"]["labels"][format!("{POD_SECURITY}/{name}")]
            .text()
            .to_owned()
    };
    let [before, after] = [old, new].map(|body| Level::parse(&label(body, "enforce")));
    if let Some(level) = after.filter(|after| *after > before.unwrap_or(Level::Restricted)) {
        let reason = Some(new.annotation(POD_SECURITY_REASON))
            .filter(|it| !it.is_empty())
            .map(|it| format!(": {it}"));
        risks.add(
            "pod-security",
            format!(
                "{} is only `{level}`{}",
                new.title(),
                reason.unwrap_or_default()
            ),
        );
    }
    let [before, after] =
        [old, new].map(|body| crate::kube::Version::parse(&label(body, "enforce-version")));
    if let Some((before, after)) = before
        .zip(after)
        .filter(|(before, after)| after.minor < before.minor)
    {
        risks.add(
            "pod-security",
            format!(
                "{} goes back from the rules of {before} to those of {after}",
                new.title()
            ),
        );
    }
}

fn project(old: &Value, new: &Value, risks: &mut Risks) {
    let name = new.title();
    let gained = |from: &'_ Value, to: &'_ Value, field: &str| -> Vec<Value> {
        to["spec"][field]
            .items()
            .iter()
            .filter(|item| !from["spec"][field].items().contains(item))
            .cloned()
            .collect()
    };
    let is_tenants = new["spec"]["namespaceResourceBlacklist"].is_array();
    for repo in gained(old, new, "sourceRepos")
        .iter()
        .filter(|_| is_tenants || !old.is_null())
    {
        risks.add("source", format!("{name} may deploy from {}", repo.text()));
    }
    for role in new["spec"]["roles"].items() {
        let before = old["spec"]["roles"]
            .items()
            .iter()
            .find(|it| it["name"] == role["name"])
            .unwrap_or(&Value::Null);
        for group in role["groups"]
            .items()
            .iter()
            .filter(|it| !before["groups"].items().contains(it))
        {
            risks.add(
                "role",
                format!(
                    "group {} becomes {} in {name}",
                    group.text(),
                    role["name"].text()
                ),
            );
        }
        for policy in role["policies"]
            .items()
            .iter()
            .filter(|it| !before.is_null() && !before["policies"].items().contains(it))
        {
            risks.add("role", format!("{name} gains the right {}", policy.text()));
        }
    }
    if old.is_null() {
        return;
    }
    for kind in gained(new, old, "namespaceResourceBlacklist")
        .iter()
        .chain(&gained(old, new, "clusterResourceWhitelist"))
    {
        risks.add(
            "permission",
            format!("{name} may now apply the kind {}", kind.kind()),
        );
    }
    for destination in gained(old, new, "destinations") {
        risks.add(
            "permission",
            format!(
                "{name} may now deploy to namespace {}",
                destination["namespace"].text()
            ),
        );
    }
}

fn recipients(old: &Value, new: &Value, risks: &mut Risks) {
    let [before, after] = [old, new].map(|body| {
        secrets::recipients(body)
            .into_iter()
            .collect::<BTreeSet<_>>()
    });
    for (verb, recipients) in [
        ("now opens", after.difference(&before)),
        ("no longer opens", before.difference(&after)),
    ] {
        recipients.for_each(|it| {
            risks.add(
                "recipients",
                format!("{} {verb} for {}", new.title(), crate::sops::abbreviate(it)),
            )
        });
    }
}
