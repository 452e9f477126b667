//! Puts each environment's rules into its policies, once every environment is known.
//!
//! A link is a rule whose peer is an app or an environment of the zone. Within a project, one line
//! opens both ends. Across projects each end needs its own line, so that no project can widen
//! another's access.

use std::collections::HashMap;

use super::{WrittenRule, ports};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Port};
use crate::text::yaml::Either;
use crate::text::{Finding, Findings, Span, Text, code};
use crate::zone::model::{App, Cluster, Environment, Peer, Policy, Rule};
use crate::zone::resolve::app::NO_SELECTOR;
use crate::zone::spec::{PeerForm, PeerSpec};

code! {
    UNKNOWN_PEER {
        name: "unknown-peer",
        severity: Error,
        waivable: false,
        finds: "A rule names a project, an environment or an app that the zone does not have on \
                the same cluster.",
        why: "The rule would select no pod, so the connection would stay closed.",
        example: "
            # zone.yaml
            network: { egress: [{ to: { app: postgres } }] }
        ",
        fix: "Correct the name. For a peer on another cluster, give its `cidr`.",
    }
}

code! {
    ONE_SIDED_CONNECTION {
        name: "one-sided-connection",
        severity: Error,
        waivable: false,
        finds: "An egress rule leads to another project, which has no ingress rule to match it.",
        why: "No project can open another's namespace, so the connection would be dropped.",
        example: "
            # zone.yaml
            projects:
              blog:
                network: { egress: [{ to: { project: shop, app: api } }] }
                environments: { dev: {} }
        ",
        fix: "Have the other project add the line from the message to its `ingress`.",
    }
}

/// The policy for an environment's own rules, and for the far end of links that name no app.
pub const ENVIRONMENT_POLICY: &str = "allow-environment";

/// A rule of an environment that is not in a policy yet.
pub struct PendingRule<'a> {
    /// The index of the app whose rule it is. Without one, it is for every pod.
    pub app: Option<usize>,
    pub rule: WrittenRule<'a>,
}

/// An environment's pods, or one app's. These are indices because the environments change while
/// the links between them are held.
#[derive(Clone, Copy)]
struct End {
    environment: usize,
    app: Option<usize>,
}

struct Link<'a> {
    /// Where the rule is written.
    near: End,
    /// The peer that it names.
    far: End,
    direction: Direction,
    ports: Vec<Port>,
    span: &'a Span,
}

/// Resolves the pending rules, and adds each to the policy of its app or environment. `pending`
/// has the rules of each of `environments`, in the same order.
pub fn add_rules(
    clusters: &[Cluster],
    environments: &mut [Environment],
    pending: Vec<Vec<PendingRule>>,
    findings: &mut Findings,
) {
    let mut links = Vec::new();
    for (environment, rules) in pending.into_iter().enumerate() {
        let cluster = &clusters[environments[environment].cluster];
        for PendingRule { app, rule } in rules {
            let near = End { environment, app };
            if let Either::Map(peer) = &rule.peer.value
                && peer.form() == PeerForm::PartOfZone
            {
                let far = find_end(environments, near, peer, &rule.peer.span);
                if let Some(far) = findings.ok_or_report(far) {
                    links.push(Link::new(near, far, rule, findings));
                }
            } else {
                for resolved in rule.resolve(cluster, findings) {
                    add_rule(environments, near, resolved);
                }
            }
        }
    }
    add_links(environments, &links, findings);
}

/// Opens the near end of each link, and within a project the far end too. An egress link to another
/// project is reported unless that project has an ingress link to match.
fn add_links(environments: &mut [Environment], links: &[Link], findings: &mut Findings) {
    // The ingress links, by the environment that receives and the one that connects.
    let mut ingress: HashMap<(usize, usize), Vec<&Link>> = HashMap::new();
    for link in links {
        if link.direction == Direction::Ingress {
            let ends = (link.near.environment, link.far.environment);
            ingress.entry(ends).or_default().push(link);
        }
    }

    for link in links {
        let (near, far) = (link.near, link.far);
        let outward = link.rule(link.direction, far.as_peer_of(near, environments));
        add_rule(environments, near, outward);

        let (here, there) = (
            &environments[near.environment],
            &environments[far.environment],
        );
        if here.project.value == there.project.value {
            let back = link.rule(
                link.direction.opposite(),
                near.as_peer_of(far, environments),
            );
            add_rule(environments, far, back);
        } else if link.direction == Direction::Egress {
            let receivers_rules = ingress.get(&(far.environment, near.environment));
            if !receivers_rules.is_some_and(|rules| link.is_allowed_by(rules)) {
                findings.push(one_sided_connection(environments, link));
            }
        }
    }

    for environment in environments {
        environment
            .policies
            .iter_mut()
            .for_each(Policy::drop_repeated_rules);
        for app in &mut environment.apps {
            app.policy.drop_repeated_rules();
            if let Some(migration) = &mut app.migration {
                migration.policy.drop_repeated_rules();
            }
        }
    }
}

fn add_rule(environments: &mut [Environment], end: End, rule: Rule) {
    if let Some(policy) = end.policy(environments) {
        policy.rules.push(rule);
    }
}

/// The pods that `peer` names. If it leaves out the project or the environment, that of `near` is
/// meant. `environments` must be sorted by project and then by name.
fn find_end(
    environments: &[Environment],
    near: End,
    peer: &PeerSpec,
    span: &Span,
) -> Result<End, Finding> {
    let here = &environments[near.environment];
    let project = peer.project.as_ref().unwrap_or(&here.project);
    let name = peer.environment.as_ref().unwrap_or(&here.name);

    let wanted = (project.as_str(), name.as_str());
    let search = environments
        .binary_search_by(|other| (other.project.as_str(), other.name.as_str()).cmp(&wanted));
    let Ok(index) = search else {
        let span = peer.environment.as_ref().map_or(span, |name| &name.span);
        return Err(unknown_environment(environments, project, name, span));
    };

    let there = &environments[index];
    if there.cluster != here.cluster {
        let (here, there) = (here.reference(), there.reference());
        return Err(UNKNOWN_PEER
            .finding(format!("{here} and {there} are on different clusters"))
            .at(span)
            .hint(
                "a NetworkPolicy cannot select pods on another cluster: give the other side's \
                 `cidr`",
            ));
    }

    let app = match &peer.app {
        Some(name) => Some(find_app(there, name)?),
        None => None,
    };
    Ok(End {
        environment: index,
        app,
    })
}

fn find_app(environment: &Environment, name: &Text) -> Result<usize, Finding> {
    let apps = &environment.apps;
    let Some(index) = apps.iter().position(|app| app.name.value == name.value) else {
        return Err(UNKNOWN_PEER
            .finding(format!("{} has no app `{name}`", environment.reference()))
            .at(&name.span)
            .suggest(name, apps.iter().map(|app| &app.name)));
    };

    let app = &apps[index];
    if !app.has_selector {
        return Err(NO_SELECTOR
            .finding(format!("the pods of app `{name}` are unknown"))
            .at(&name.span)
            .also(&app.name.span, "this app")
            .hint("give it a `selector`"));
    }
    Ok(index)
}

fn unknown_environment(
    environments: &[Environment],
    project: &Text,
    name: &str,
    span: &Span,
) -> Finding {
    let of_project: Vec<&Text> = environments
        .iter()
        .filter(|environment| environment.project.value == project.value)
        .map(|environment| &environment.name)
        .collect();
    if !of_project.is_empty() {
        return UNKNOWN_PEER
            .finding(format!("project `{project}` has no environment `{name}`"))
            .at(span)
            .suggest(name, of_project);
    }

    let mut projects: Vec<&str> = environments
        .iter()
        .map(|environment| environment.project.as_str())
        .collect();
    projects.dedup();
    UNKNOWN_PEER
        .finding(format!("no project named `{project}`"))
        .at(&project.span)
        .suggest(project, projects)
}

/// The error for an egress link that the receiving project has not agreed to.
fn one_sided_connection(environments: &[Environment], egress: &Link) -> Finding {
    let sender = &environments[egress.near.environment];
    let receiver = &environments[egress.far.environment];

    let mut peer = format!("project: {}, environment: {}", sender.project, sender.name);
    if let Some(app) = egress.near.app(environments) {
        peer += &format!(", app: {}", app.name);
    }
    let mut line = format!("from: {{{peer}}}");
    if !egress.ports.is_empty() {
        line += &format!(", ports: [{}]", Port::describe(&egress.ports));
    }

    let receivers_name = match egress.far.app(environments) {
        Some(app) => &app.name,
        None => &receiver.name,
    };
    let message = format!(
        "{} has not agreed to this connection from {}",
        receiver.reference(),
        sender.reference()
    );
    ONE_SIDED_CONNECTION
        .finding(message)
        .at(egress.span)
        .also(&receivers_name.span, "the receiver")
        .hint(format!("add `{{{line}}}` to the receiver's `ingress`"))
}

impl End {
    fn app(self, environments: &[Environment]) -> Option<&App> {
        Some(&environments[self.environment].apps[self.app?])
    }

    fn policy(self, environments: &mut [Environment]) -> Option<&mut Policy> {
        let environment = &mut environments[self.environment];
        match self.app {
            Some(app) => Some(&mut environment.apps[app].policy),
            None => environment
                .policies
                .iter_mut()
                .find(|policy| policy.name == ENVIRONMENT_POLICY),
        }
    }

    /// These pods, as the policy of `other` selects them.
    fn as_peer_of(self, other: Self, environments: &[Environment]) -> Peer {
        let pods = match self.app(environments) {
            Some(app) => app.selector().clone(),
            None => Labels::new(),
        };
        if self.environment == other.environment {
            return Peer::in_same_namespace(pods);
        }
        Peer::in_namespace(&environments[self.environment].namespace, pods)
    }

    /// Whether two ends in one environment have pods in common.
    fn overlaps(self, other: Self) -> bool {
        self.app.is_none() || other.app.is_none() || self.app == other.app
    }
}

impl<'a> Link<'a> {
    fn new(near: End, far: End, rule: WrittenRule<'a>, findings: &mut Findings) -> Self {
        Self {
            near,
            far,
            direction: rule.direction,
            ports: ports::resolve_all(rule.ports, findings),
            span: rule.span,
        }
    }

    fn rule(&self, direction: Direction, peer: Peer) -> Rule {
        Rule {
            direction,
            peers: vec![peer],
            ports: self.ports.clone(),
            span: Some(self.span.clone()),
        }
    }

    /// Whether the receiver's `ingress` from this environment opens every port of this egress link.
    fn is_allowed_by(&self, ingress: &[&Link]) -> bool {
        let matching: Vec<&&Link> = ingress
            .iter()
            .filter(|link| link.near.overlaps(self.far) && link.far.overlaps(self.near))
            .collect();
        let is_open = |port| matching.iter().any(|link| link.opens(port));
        !matching.is_empty() && self.ports.iter().all(is_open)
    }

    fn opens(&self, port: &Port) -> bool {
        self.ports.is_empty() || self.ports.iter().any(|open| open.covers(port))
    }
}
