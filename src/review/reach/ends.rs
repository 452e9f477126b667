//! The two ends of a connection: from what the user typed to the pods or hosts that it stands for.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Moment;
use crate::compile::Compiler;
use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::names::is_dns_subdomain;
use crate::kube::pods::Pods;
use crate::kube::traffic::{Endpoint, INTERNET, Pod};
use crate::kube::{Labels, Lenient, NAMESPACE_NAME, Port, kinds, selector};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, Environment, Peer, Zone};
use crate::zone::spec::NamedPeer;

/// FROM or TO: `PROJECT/ENV[/APP][:LABELS]`, `ns/NAME[:LABELS]`, a named peer, an address or a host.
pub struct Argument<'a> {
    text: &'a str,
    /// Absent for an end outside the zone's namespaces.
    pub environment: Option<&'a Environment>,
}

pub enum End<'a> {
    /// A pod of one of the zone's environments, with that environment's final objects.
    Inside {
        pod: Pod,
        unit: Unit<'a>,
        moment: Moment,
    },
    /// A pod of another namespace, whose labels and policies are unknown.
    Foreign(Endpoint),
    /// An address, or a named peer, which may be several. Their policies are unknown.
    Outside(Vec<Endpoint>),
}

impl<'a> Argument<'a> {
    pub fn parse(zone: &'a Zone, text: &'a str) -> Result<Self> {
        if text.parse::<IpNet>().is_ok() {
            return Err(error(format!("`{text}` is a network"))
                .hint("ask about one address in it")
                .into());
        }
        let environment = environment_at(zone, without_labels(text))?;
        Ok(Self { text, environment })
    }

    pub fn is_app(&self) -> bool {
        without_labels(self.text).split('/').count() == 3
    }

    pub fn shares_environment_with(&self, other: &Self) -> bool {
        self.environment.map(Environment::reference)
            == other.environment.map(Environment::reference)
    }

    /// The pods or hosts that the argument stands for. Named peers are looked up on `cluster`.
    pub fn resolve(
        &self,
        compiler: &'a Compiler,
        cluster: &Cluster,
        moment: Moment,
    ) -> Result<End<'a>> {
        // A label's key may hold a slash, so the labels come off first.
        let (path, pairs) = self.text.split_once(':').unwrap_or((self.text, ""));
        let Some((_project_or_ns, name)) = path.split_once('/') else {
            return Ok(End::Outside(address_or_peer(cluster, self.text)?));
        };
        let mut labels = self.parse_labels(pairs)?;

        let Some(environment) = self.environment else {
            let foreign_pod = Peer::in_namespace(name, labels).endpoint();
            return Ok(End::Foreign(foreign_pod));
        };
        let unit = compiler.environment(environment)?;
        if let Some((_environment, app)) = name.split_once('/') {
            labels.extend(app_labels(environment, app, moment)?.clone());
        }

        let pod = Pod {
            namespace_labels: namespace_labels(environment, &unit),
            labels,
        };
        Ok(End::Inside { pod, unit, moment })
    }

    fn parse_labels(&self, pairs: &str) -> Result<Labels> {
        let mut labels = Labels::new();
        for pair in pairs.split(',').filter(|pair| !pair.is_empty()) {
            let Some((key, value)) = pair.split_once('=') else {
                return Err(error(format!("invalid labels in `{}`", self.text))
                    .hint("write KEY=VALUE,KEY=VALUE")
                    .into());
            };
            labels.insert(key.to_owned(), value.to_owned());
        }
        Ok(labels)
    }
}

impl End<'_> {
    /// The port by its number and its name, if a workload of the zone's own gives both.
    pub fn aliases(&self, port: &[Port]) -> Vec<Port> {
        let (Self::Inside { pod, unit, .. }, [asked]) = (self, port) else {
            return port.to_vec();
        };
        let wanted = selector::of(&pod.labels);
        unit.below(Folder::Namespace)
            .filter_map(|object| Pods::of(&object.body))
            .find(|pods| pods.may_match(&wanted) && pods.has_port_in(asked))
            .map_or_else(|| port.to_vec(), |pods| pods.aliases(asked))
    }

    /// The end as the other end's policies see it.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        match self {
            Self::Inside { pod, .. } => vec![Endpoint::Pod(pod.clone())],
            Self::Foreign(pod) => vec![pod.clone()],
            Self::Outside(endpoints) => endpoints.clone(),
        }
    }
}

fn without_labels(argument: &str) -> &str {
    argument.split(':').next().unwrap_or(argument)
}

/// The environment that a path is in, if it is in one.
fn environment_at<'a>(zone: &'a Zone, path: &str) -> Result<Option<&'a Environment>> {
    let steps: Vec<&str> = path.split('/').collect();
    let (project, name) = match steps[..] {
        [] | [_] => return Ok(None),
        [project, name] | [project, name, _] => (project, name),
        _ => {
            return Err(error(format!("`{path}` has too many parts"))
                .hint("write PROJECT/ENV/APP")
                .into());
        }
    };

    // A project may itself be called `ns`, so its environments come first.
    match (
        zone.environment_named(&format!("{project}/{name}")),
        &steps[..],
    ) {
        (Ok(environment), _) => Ok(Some(environment)),
        (Err(_), ["ns", namespace]) => Ok(zone
            .environments
            .iter()
            .find(|environment| environment.namespace.value == *namespace)),
        (Err(unknown), _) => Err(unknown),
    }
}

/// The labels of an app's pods or, before its sync, of its migration if it has one.
fn app_labels<'a>(environment: &'a Environment, name: &str, moment: Moment) -> Result<&'a Labels> {
    let Some(app) = environment.app(name) else {
        let known = environment.apps.iter().map(|app| &app.name);
        let unknown = error(format!("{} has no app `{name}`", environment.reference()));
        return Err(unknown.suggest(name, known).into());
    };

    match &app.migration {
        Some(migration) if moment == Moment::PreSync => Ok(&migration.labels),
        _ => Ok(app.selector()),
    }
}

/// The labels of the final Namespace, with the one that the API server adds.
fn namespace_labels(environment: &Environment, unit: &Unit) -> Labels {
    let name = &environment.namespace.value;
    let mut labels = match unit.find(kinds::NAMESPACE, name) {
        Some(namespace) => namespace.body["metadata"]["labels"].to_labels(),
        None => Labels::new(),
    };
    labels.insert(NAMESPACE_NAME.to_owned(), name.clone());
    labels
}

fn address_or_peer(cluster: &Cluster, text: &str) -> Result<Vec<Endpoint>> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Ok(vec![host(cluster, address)]);
    }
    if let Some((peer, _labels)) = text.split_once(':')
        && NamedPeer::parse(peer).is_some()
    {
        return Err(error(format!("the peer `{peer}` takes no labels"))
            .hint("leave them out, or name its pods as ns/NAME:LABELS")
            .into());
    }
    let name = text.strip_suffix('.').unwrap_or(text).to_lowercase();
    let ends_in_a_word = name
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
    if ends_in_a_word && is_dns_subdomain(&name) {
        return Ok(vec![Endpoint::NamedHost(name)]);
    }
    let Some(named) = NamedPeer::parse(text) else {
        let unknown = error(format!(
            "`{text}` is not a peer, an address, a host name or PROJECT/ENV"
        ));
        return Err(unknown.suggest(text, NamedPeer::WORDS).into());
    };

    let profile = &cluster.profile;
    let peers: &[Peer] = match named {
        NamedPeer::Internet => return Ok(INTERNET.map(Endpoint::Host).into()),
        NamedPeer::IngressController => &profile.ingress_controller,
        NamedPeer::Monitoring => &profile.monitoring,
        NamedPeer::ApiServer => &profile.api_server,
        NamedPeer::Dns => profile.dns.first().map_or(&[], |rule| &rule.peers),
    };
    if peers.is_empty() {
        let undefined = error(format!(
            "cluster `{}` does not say where `{text}` runs",
            cluster.name
        ));
        return Err(undefined
            .at(&cluster.name.span)
            .hint("set the cluster's `apiServer`, `dns`, `ingressController` or `monitoring`")
            .into());
    }
    Ok(peers.iter().map(Peer::endpoint).collect())
}

/// Cilium knows the API server by its identity, and never by its address.
fn host(cluster: &Cluster, address: IpAddr) -> Endpoint {
    let profile = &cluster.profile;
    let holds_it =
        |peer: &Peer| matches!(peer, Peer::Block { cidr, .. } if cidr.contains(&address));
    if profile.is_cilium() && profile.api_server_addresses.iter().any(holds_it) {
        return Endpoint::CiliumApiServer;
    }
    Endpoint::Host(address)
}
