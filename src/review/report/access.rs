//! Who may do what in an environment, a cluster or the zone: in Argo CD, and with kubectl.

use serde::Serialize;
use serde_json::Value;

use super::deployed::Deployed;
use crate::kube::{Lenient, Manifest, kinds};
use crate::zone::model::Zone;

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
    /// What the role allows, where that is known.
    allows: Vec<String>,
}

/// `project` is the AppProject of the environment's apps.
pub fn of_environment(project: &Value, objects: &[Deployed]) -> Vec<Grant> {
    let mut grants = Vec::new();
    for role in project["spec"]["roles"].items() {
        grants.push(Grant {
            who: texts(&role["groups"]).map(str::to_owned).collect(),
            tool: "Argo CD",
            role: role["name"].text().to_owned(),
            allows: texts(&role["policies"]).map(describe_policy).collect(),
        });
    }
    grants.retain(|grant| !grant.who.is_empty());
    for object in objects {
        if object.body.is(kinds::ROLE_BINDING) || object.body.is(kinds::CLUSTER_ROLE_BINDING) {
            grants.extend(of_binding(object.body, objects));
        }
    }
    grants
}

/// The bindings that hold in every namespace.
pub fn of_cluster(objects: &[Deployed]) -> Vec<Grant> {
    let mut grants = Vec::new();
    for object in objects {
        if object.body.is(kinds::CLUSTER_ROLE_BINDING) {
            grants.extend(of_binding(object.body, objects));
        }
    }
    grants
}

/// Those who have one of Argo CD's own two roles, by a line such as `g, GROUP, role:admin`.
pub fn of_zone(zone: &Zone) -> Vec<Grant> {
    let policy = zone.argocd.chart.values["configs"]["rbac"]["policy.csv"].text();
    let mut grants = Vec::new();
    for line in policy.lines() {
        let fields = Vec::from_iter(line.split(',').map(str::trim));
        let (who, role, allows) = match fields[..] {
            ["g", who, "role:admin"] => (who, "admin", "everything, in the whole zone"),
            ["g", who, "role:readonly"] => (who, "readonly", "see the whole zone"),
            _ => continue,
        };
        grants.push(Grant {
            who: vec![who.to_owned()],
            tool: "Argo CD",
            role: role.to_owned(),
            allows: vec![allows.to_owned()],
        });
    }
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

/// `None` if it is only for service accounts. Its role is looked for among `objects`.
fn of_binding(binding: &Value, objects: &[Deployed]) -> Option<Grant> {
    let mut who = Vec::new();
    for subject in binding["subjects"].items() {
        let name = subject["name"].text();
        match subject["kind"].text() {
            "Group" => who.push(name.to_owned()),
            "User" => who.push(format!("user {name}")),
            _ => {}
        }
    }
    if who.is_empty() {
        return None;
    }

    let kind = binding["roleRef"]["kind"].text();
    let name = binding["roleRef"]["name"].text();
    let mut bodies = objects.iter().map(|object| object.body);
    let allows = match bodies.find(|body| body.kind() == kind && body.name() == name) {
        Some(role) => describe_rules(role["rules"].items()),
        None => Vec::new(),
    };
    let mut role = format!("{kind}/{name}");
    if binding.is(kinds::CLUSTER_ROLE_BINDING) {
        role += ", in the whole cluster";
    }
    Some(Grant {
        who,
        tool: "kubectl",
        role,
        allows,
    })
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
