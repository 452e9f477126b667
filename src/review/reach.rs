//! Answers questions about connections from the final policies, overlays included.

use serde_json::Value;

use crate::compile::Compiler;
use crate::compile::layout::Folder;
use crate::compile::object::{Cause, Object, Unit};
use crate::kube::traffic::{self, Direction, Endpoint, Pod, Verdict};
use crate::kube::{Labels, Manifest, NAMESPACE_NAME, Port, kinds};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, Peer, Zone};
use crate::zone::spec::NamedPeer;

/// Addresses from three unrelated blocks stand for the internet: one `cidr` rule does not open them all.
const PUBLIC: [[u8; 4]; 3] = [[192, 0, 2, 251], [198, 51, 100, 251], [203, 0, 113, 251]];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Moment {
    Presync,
}

pub struct Ruling {
    pub is_allowed: bool,
    pub reasons: Vec<String>,
}

/// One end of a question.
struct Party<'a> {
    /// A named peer may be several things, and a connection is allowed only if it is for each.
    endpoints: Vec<Endpoint>,
    /// For a pod of the zone: its environment's final objects.
    unit: Option<Unit<'a>>,
}

/// A unit's policies. The namespace Application has synced before any app starts, so the lasting ones always count.
pub fn policies<'a>(unit: &'a Unit, moment: Option<Moment>) -> impl Iterator<Item = &'a Object> {
    let hooks = unit
        .below(Folder::AllHooks)
        .filter(move |_| moment.is_some());
    hooks
        .chain(unit.below(Folder::Namespace))
        .filter(|object| kinds::is_network_policy(&object.body))
}

/// What last decided one rule of a policy.
pub fn cause(policy: &Object, direction: Direction, rule: usize) -> Cause {
    policy
        .cause(&format!("/spec/{}/{rule}", direction.rules()))
        .clone()
}

pub fn ask(
    compiler: &Compiler,
    from: &str,
    to: &str,
    port: &Port,
    moment: Option<Moment>,
) -> Result<Ruling> {
    let zone = &compiler.zone;
    let places = [locate(zone, from)?, locate(zone, to)?];
    let clusters: Vec<usize> = places
        .iter()
        .flatten()
        .map(|index| zone.environments[*index].cluster)
        .collect();
    let cluster = match clusters[..] {
        [] => {
            return Err(error("neither end is an environment of the zone")
                .hint("name one as PROJECT/ENV or PROJECT/ENV/APP")
                .into());
        }
        [a, b] if a != b => {
            return Err(error("the two are on different clusters")
                .hint("ask for each side, with the other's address")
                .into());
        }
        [cluster, ..] => &zone.clusters[cluster],
    };
    let source = Party::new(compiler, cluster, from, places[0], moment)?;
    let target = Party::new(compiler, cluster, to, places[1], None)?;
    let mut ruling = Ruling {
        is_allowed: true,
        reasons: Vec::new(),
    };
    for (party, other, direction, moment) in [
        (&source, &target, Direction::Egress, moment),
        (&target, &source, Direction::Ingress, None),
    ] {
        let (is_allowed, reason) = party.judge(other, direction, port, moment);
        ruling.is_allowed &= is_allowed;
        ruling
            .reasons
            .push(format!("{}: {reason}", direction.rules()));
    }
    if moment.is_some()
        && places[0] == places[1]
        && to
            .split(':')
            .take(1)
            .any(|path| path.split('/').count() == 3)
    {
        ruling.reasons.push(
            "apps of one environment start together, so its pods may not be there yet".to_owned(),
        );
    }
    Ok(ruling)
}

/// The environment that an end is in, if it is in one.
fn locate(zone: &Zone, text: &str) -> Result<Option<usize>> {
    if text.parse::<ipnet::IpNet>().is_ok() {
        return Err(error(format!("`{text}` is a network"))
            .hint("ask about one address in it")
            .into());
    }
    let path = text.split(':').next().unwrap_or(text);
    let find = |project: &str, name: &str| {
        zone.environments
            .iter()
            .position(|it| it.project.value == project && it.name.value == name)
    };
    match path.split('/').collect::<Vec<_>>()[..] {
        [project, name] | [project, name, _] if find(project, name).is_some() => {
            Ok(find(project, name))
        }
        ["ns", namespace] => Ok(zone
            .environments
            .iter()
            .position(|it| it.namespace.value == namespace)),
        [_] => Ok(None),
        [_, _, _, _, ..] => Err(error(format!("`{path}` has too many parts"))
            .hint("write PROJECT/ENV/APP")
            .into()),
        _ => {
            let reference = path.split('/').take(2).collect::<Vec<_>>().join("/");
            let known = zone
                .environments
                .iter()
                .map(|environment| environment.reference());
            Err(error(format!(
                "zone {} has no environment `{reference}`",
                zone.name
            ))
            .suggest(&reference, known)
            .into())
        }
    }
}

impl<'a> Party<'a> {
    fn new(
        compiler: &'a Compiler,
        cluster: &Cluster,
        text: &str,
        place: Option<usize>,
        moment: Option<Moment>,
    ) -> Result<Self> {
        let Some((_, rest)) = text.split_once('/') else {
            return Ok(Self {
                endpoints: outsiders(cluster, text)?,
                unit: None,
            });
        };
        let (path, pairs) = rest.split_once(':').unwrap_or((rest, ""));
        let pair = |pair: &str| {
            pair.split_once('=')
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
        };
        let labels: Option<Labels> = pairs
            .split(',')
            .filter(|it| !it.is_empty())
            .map(pair)
            .collect();
        let mut labels = labels.ok_or_else(|| {
            error(format!("invalid labels in `{text}`")).hint("write KEY=VALUE,KEY=VALUE")
        })?;
        let Some(index) = place else {
            return Ok(Self {
                endpoints: vec![endpoint(&Peer::in_namespace(path, labels))],
                unit: None,
            });
        };
        let (environment, unit) = (
            &compiler.zone.environments[index],
            compiler.environment(&compiler.zone.environments[index])?,
        );
        if let Some((_, name)) = path.split_once('/') {
            let known = environment.apps.iter().map(|app| &app.name);
            let app = environment.app(name).ok_or_else(|| {
                error(format!("{} has no app `{name}`", environment.reference()))
                    .suggest(name, known)
            })?;
            let migration = app.migration.as_ref().filter(|_| moment.is_some());
            labels.extend(
                migration
                    .map_or(app.selector(), |migration| &migration.policy.selector)
                    .clone(),
            );
        }
        let mut namespace_labels = unit
            .find(kinds::NAMESPACE, &environment.namespace)
            .map(|it| it.body["metadata"]["labels"].to_labels())
            .unwrap_or_default();
        namespace_labels.insert(
            NAMESPACE_NAME.to_owned(),
            environment.namespace.value.clone(),
        );
        Ok(Self {
            endpoints: vec![Endpoint::Pod(Pod {
                namespace_labels,
                labels,
            })],
            unit: Some(unit),
        })
    }

    fn judge(
        &self,
        other: &Self,
        direction: Direction,
        port: &Port,
        moment: Option<Moment>,
    ) -> (bool, String) {
        let (Some(unit), [Endpoint::Pod(pod)]) = (&self.unit, &self.endpoints[..]) else {
            return (
                true,
                "that end is outside the zone's namespaces, so its policies are unknown".to_owned(),
            );
        };
        let objects: Vec<&Object> = policies(unit, moment).collect();
        let bodies: Vec<&Value> = objects.iter().map(|object| &object.body).collect();
        let verdicts = other
            .endpoints
            .iter()
            .map(|peer| traffic::judge(&bodies, pod, direction, peer, port));
        let named =
            |index: usize| format!("{} in {}", bodies[index].title(), bodies[index].namespace());
        match verdicts.min_by_key(|verdict| !matches!(verdict, Verdict::Denied { .. })) {
            Some(Verdict::Allowed { policy, rule }) => (
                true,
                format!(
                    "allowed by {} ({})",
                    named(policy),
                    cause(objects[policy], direction, rule)
                ),
            ),
            Some(Verdict::Denied { policy }) => (
                false,
                format!(
                    "blocked: {} isolates the pod, and no rule allows this",
                    named(policy)
                ),
            ),
            Some(Verdict::Unisolated) | None => (true, "no policy selects the pod".to_owned()),
        }
    }
}

/// What an address or a named peer stands for.
fn outsiders(cluster: &Cluster, text: &str) -> Result<Vec<Endpoint>> {
    if let Ok(address) = text.parse() {
        return Ok(vec![Endpoint::Host(address)]);
    }
    let unknown = || {
        error(format!("`{text}` is no peer, address or PROJECT/ENV"))
            .suggest(text, NamedPeer::WORDS)
    };
    let profile = &cluster.profile;
    let peers = match NamedPeer::parse(text).ok_or_else(unknown)? {
        NamedPeer::Internet => {
            return Ok(PUBLIC.map(|address| Endpoint::Host(address.into())).into());
        }
        NamedPeer::IngressController => &profile.ingress_controller[..],
        NamedPeer::Monitoring => &profile.monitoring,
        NamedPeer::ApiServer => &profile.api_server,
        NamedPeer::Dns => profile.dns.first().map_or(&[][..], |rule| &rule.peers),
    };
    if peers.is_empty() {
        return Err(
            error(format!("`{text}` is nobody on cluster `{}`", cluster.name))
                .at(&cluster.name.span)
                .hint("say where it runs")
                .into(),
        );
    }
    Ok(peers.iter().map(endpoint).collect())
}

fn endpoint(peer: &Peer) -> Endpoint {
    match peer {
        Peer::Pods { namespaces, pods } => Endpoint::Pod(Pod {
            namespace_labels: namespaces.clone().unwrap_or_default(),
            labels: pods.clone(),
        }),
        Peer::Block { cidr, .. } => Endpoint::Host(cidr.addr()),
        Peer::CiliumApiServer => Endpoint::CiliumApiServer,
    }
}
