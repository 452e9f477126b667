//! Rules between parts of the zone. Within a project one line opens both ends.
//! Across projects each end needs its own line, so that no project can widen another's access.

use super::network::{self, Request};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Port};
use crate::text::yaml::Either;
use crate::text::{Finding, Findings, Span, error};
use crate::zone::model::{Cluster, Environment, Peer, Rule};
use crate::zone::spec::PeerSpec;

/// The policy for an environment's own rules, and for the far end of rules that name no app.
pub const ENVIRONMENT_POLICY: &str = "allow-environment";

/// An environment's pods, or one app's, by index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct End {
    pub environment: usize,
    pub app: Option<usize>,
}

struct Link<'a> {
    near: End,
    far: End,
    direction: Direction,
    ports: Vec<Port>,
    span: &'a Span,
}

/// Gives every request's rules to the policies that they belong in.
pub fn attach(
    clusters: &[Cluster],
    environments: &mut [Environment],
    requests: Vec<(End, Request)>,
    findings: &mut Findings,
) {
    let mut links = Vec::new();
    for (near, request) in requests {
        match &request.peer.value {
            Either::Map(peer) if peer.forms() == [true, false, false] => {
                let Some(far) = findings.keep(find(environments, near, peer, &request.peer.span))
                else {
                    continue;
                };
                let ports = network::ports(request.ports, findings);
                links.push(Link {
                    near,
                    far,
                    direction: request.direction,
                    ports,
                    span: request.span,
                });
            }
            _ => {
                let rules = network::rules(
                    &clusters[environments[near.environment].cluster],
                    request,
                    findings,
                );
                rules
                    .into_iter()
                    .for_each(|rule| add(environments, near, rule));
            }
        }
    }
    let pair = |link: &Link| (link.near.environment, link.far.environment);
    let mut consents: Vec<&Link> = links
        .iter()
        .filter(|link| link.direction == Direction::Ingress)
        .collect();
    consents.sort_by_key(|link| pair(link));
    for link in &links {
        add(
            environments,
            link.near,
            rule(environments, link, link.near, link.far),
        );
        if environments[link.near.environment].project.value
            == environments[link.far.environment].project.value
        {
            let mirrored = Rule {
                direction: link.direction.opposite(),
                ..rule(environments, link, link.far, link.near)
            };
            add(environments, link.far, mirrored);
        } else if link.direction == Direction::Egress {
            let back = (link.far.environment, link.near.environment);
            let answers = consents[consents.partition_point(|it| pair(it) < back)..].iter();
            if !is_agreed(link, answers.take_while(|it| pair(it) == back).copied()) {
                findings.push(not_agreed(environments, link));
            }
        }
    }
}

fn find(
    environments: &[Environment],
    near: End,
    peer: &PeerSpec,
    span: &Span,
) -> Result<End, Finding> {
    let here = &environments[near.environment];
    let project = peer.project.as_ref().unwrap_or(&here.project);
    let name = peer.environment.as_ref().unwrap_or(&here.name);
    let key = (project.as_str(), name.as_str());
    let index = environments
        .binary_search_by(|it| (it.project.as_str(), it.name.as_str()).cmp(&key))
        .map_err(|_| {
            let siblings: Vec<_> = environments
                .iter()
                .filter(|it| it.project.value == project.value)
                .collect();
            if siblings.is_empty() {
                let mut projects: Vec<&str> =
                    environments.iter().map(|it| it.project.as_str()).collect();
                projects.dedup();
                return error(format!("no project named `{project}`"))
                    .at(&project.span)
                    .suggest(project, projects);
            }
            let missing = error(format!("project `{project}` has no environment `{name}`"));
            missing
                .at(peer.environment.as_ref().map_or(span, |it| &it.span))
                .suggest(name, siblings.iter().map(|it| &it.name))
        })?;
    let there = &environments[index];
    if there.cluster != here.cluster {
        let apart = error(format!(
            "{} and {} are on different clusters",
            here.reference(),
            there.reference()
        ));
        return Err(apart
            .at(span)
            .hint("selectors end at the cluster's edge: give the other side's `cidr`"));
    }
    let Some(app) = &peer.app else {
        return Ok(End {
            environment: index,
            app: None,
        });
    };
    let position = there
        .apps
        .iter()
        .position(|it| it.name.value == app.value)
        .ok_or_else(|| {
            let missing = error(format!("{} has no app `{app}`", there.reference())).at(&app.span);
            missing.suggest(app, there.apps.iter().map(|it| &it.name))
        })?;
    if !there.apps[position].has_selector {
        let unknown = error(format!("the pods of app `{app}` are unknown")).at(&app.span);
        return Err(unknown
            .also(&there.apps[position].name.span, "this app")
            .hint("give it a `selector`"));
    }
    Ok(End {
        environment: index,
        app: Some(position),
    })
}

/// The rule at `near` whose peer is `far`.
fn rule(environments: &[Environment], link: &Link, near: End, far: End) -> Rule {
    let there = &environments[far.environment];
    let pods = far
        .app
        .map_or_else(Labels::new, |app| there.apps[app].selector().clone());
    let peer = match near.environment == far.environment {
        true => Peer::Pods {
            namespaces: None,
            pods,
        },
        false => Peer::in_namespace(&there.namespace, pods),
    };
    Rule {
        direction: link.direction,
        peers: vec![peer],
        ports: link.ports.clone(),
        span: Some(link.span.clone()),
    }
}

fn add(environments: &mut [Environment], end: End, rule: Rule) {
    let environment = &mut environments[end.environment];
    let policy = match end.app {
        Some(app) => Some(&mut environment.apps[app].policy),
        None => environment
            .policies
            .iter_mut()
            .find(|policy| policy.name == ENVIRONMENT_POLICY),
    };
    let same = |it: &Rule| {
        it.direction == rule.direction && it.peers == rule.peers && it.ports == rule.ports
    };
    if let Some(policy) = policy.filter(|policy| !policy.rules.iter().any(same)) {
        policy.rules.push(rule);
    }
}

fn is_agreed<'a>(wish: &Link, answers: impl Iterator<Item = &'a Link<'a>>) -> bool {
    let overlap = |a: End, b: End| a.app.is_none() || b.app.is_none() || a.app == b.app;
    let answers: Vec<&Link> = answers
        .filter(|it| overlap(it.near, wish.far) && overlap(it.far, wish.near))
        .collect();
    let is_open = |port| {
        answers
            .iter()
            .any(|it| it.ports.is_empty() || it.ports.iter().any(|open| open.covers(port)))
    };
    !answers.is_empty() && wish.ports.iter().all(is_open)
}

fn not_agreed(environments: &[Environment], link: &Link) -> Finding {
    let (here, there) = (
        &environments[link.near.environment],
        &environments[link.far.environment],
    );
    let app = link
        .near
        .app
        .map(|app| format!(", app: {}", here.apps[app].name))
        .unwrap_or_default();
    let ports = if link.ports.is_empty() {
        String::new()
    } else {
        format!(", ports: [{}]", Port::describe(&link.ports))
    };
    let line = format!(
        "{{from: {{project: {}, environment: {}{app}}}{ports}}}",
        here.project, here.name
    );
    error(format!(
        "{} has not agreed to this connection from {}",
        there.reference(),
        here.reference()
    ))
    .at(link.span)
    .also(
        link.far
            .app
            .map_or(&there.name.span, |app| &there.apps[app].name.span),
        "the receiver",
    )
    .hint(format!("add `{line}` to the receiver's `ingress`"))
}
