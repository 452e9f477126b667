//! Who may do what in an environment: in Argo CD, and with kubectl.

use serde::Serialize;
use serde_json::Value;

use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::{Lenient, Manifest, kinds};

const READING_VERBS: [&str; 3] = ["get", "list", "watch"];

/// To get one of these is to see a secret, or to get into a pod.
const SENSITIVE_RESOURCES: [&str; 6] = [
    "secrets",
    "pods/attach",
    "pods/exec",
    "pods/portforward",
    "pods/proxy",
    "services/proxy",
];

#[derive(Serialize)]
pub struct Grant {
    /// Groups, and users as `user NAME`.
    who: Vec<String>,
    tool: &'static str,
    role: String,
    /// What the role allows, where the environment defines it.
    allows: Vec<String>,
}

/// `project` is the AppProject of the environment's apps.
pub fn grants(project: &Value, unit: &Unit) -> Vec<Grant> {
    let mut grants = Vec::new();
    for role in project["spec"]["roles"].items() {
        grants.push(Grant {
            who: texts(&role["groups"]).map(str::to_owned).collect(),
            tool: "Argo CD",
            role: role["name"].text().to_owned(),
            allows: texts(&role["policies"]).map(describe_policy).collect(),
        });
    }
    for object in unit.below(Folder::Namespace) {
        if object.body.is(kinds::ROLE_BINDING) {
            grants.push(of_binding(&object.body, unit));
        }
    }
    grants.retain(|grant| !grant.who.is_empty());
    grants
}

/// `applications: sync`, from a line such as `p, ROLE, applications, sync, PROJECT/*, allow`.
fn describe_policy(policy: &str) -> String {
    let fields = Vec::from_iter(policy.split(',').map(str::trim));
    match fields[..] {
        [_, _, resource, action, object, "allow"] if object.ends_with("/*") => {
            format!("{resource}: {action}")
        }
        _ => policy.to_owned(),
    }
}

fn of_binding(binding: &Value, unit: &Unit) -> Grant {
    let mut who = Vec::new();
    for subject in binding["subjects"].items() {
        let name = subject["name"].text();
        match subject["kind"].text() {
            "Group" => who.push(name.to_owned()),
            "User" => who.push(format!("user {name}")),
            _ => {}
        }
    }

    let (kind, name) = (
        binding["roleRef"]["kind"].text(),
        binding["roleRef"]["name"].text(),
    );
    let allows = match unit.find(kinds::ROLE, name) {
        Some(role) if kind == kinds::ROLE.name => describe_rules(role.body["rules"].items()),
        _ => Vec::new(),
    };
    Grant {
        who,
        tool: "kubectl",
        role: format!("{kind}/{name}"),
        allows,
    }
}

/// The rules that only read are summed up, and each other one is spelt out.
fn describe_rules(rules: &[Value]) -> Vec<String> {
    let (reading, others): (Vec<&Value>, _) = rules.iter().partition(|rule| only_reads(rule));
    let mut allowed = Vec::new();
    if !reading.is_empty() {
        allowed.push("read objects other than Secrets".to_owned());
    }
    for rule in others {
        let [verbs, resources] =
            ["verbs", "resources"].map(|field| Vec::from_iter(texts(&rule[field])).join(", "));
        allowed.push(format!("{verbs} on {resources}"));
    }
    allowed
}

fn only_reads(rule: &Value) -> bool {
    let is_sensitive = |name: &str| name.contains('*') || SENSITIVE_RESOURCES.contains(&name);
    texts(&rule["verbs"]).all(|verb| READING_VERBS.contains(&verb))
        && !texts(&rule["resources"]).any(is_sensitive)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.items().iter().map(Lenient::text)
}
