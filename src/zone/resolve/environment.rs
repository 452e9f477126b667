//! Projects and their environments.

use rayon::prelude::*;

use super::links::{self, ENVIRONMENT_POLICY, End};
use super::network::{self, Request};
use super::settings::{self, Layers};
use super::{Context, app, secret, values};
use crate::kube::Labels;
use crate::kube::traffic::Direction;
use crate::text::{Findings, Text, error, warning};
use crate::zone::model::{Cluster, Environment, Peer, Policy, Rule};
use crate::zone::model::{Mesh, Owner};
use crate::zone::spec::{self, Settings};

/// The first words of secrets' references and of `--allow-delete`.
const RESERVED_PROJECTS: [&str; 4] = ["all", "argocd", "console", "platform"];

/// One environment in the spec.
pub struct Site<'a> {
    pub project_name: &'a Text,
    pub project: &'a spec::Project,
    pub name: &'a Text,
    pub spec: &'a spec::Environment,
}

/// Network rules wait until every environment is known. Each is for the app with that index, or for every pod.
pub type Requests<'a> = Vec<(Option<usize>, Request<'a>)>;

pub fn resolve_all(
    context: &Context,
    clusters: &[Cluster],
    findings: &mut Findings,
) -> Vec<Environment> {
    let spec = context.spec;
    settings::check(&spec.settings, findings);
    spec.clusters
        .iter()
        .for_each(|(_, cluster)| settings::check(&cluster.settings, findings));
    spec.projects
        .iter()
        .for_each(|(name, project)| check_project(context, name, project, findings));
    let sites = spec.projects.iter().flat_map(|(project_name, project)| {
        project.environments.iter().map(move |(name, spec)| Site {
            project_name,
            project,
            name,
            spec,
        })
    });
    let resolve_one = |site| {
        let mut findings = Findings::default();
        (resolve(context, clusters, &site, &mut findings), findings)
    };
    let resolved: Vec<_> = sites
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(resolve_one)
        .collect();
    let (mut environments, mut requests) = (Vec::with_capacity(resolved.len()), Vec::new());
    for (index, ((environment, wanted), found)) in resolved.into_iter().enumerate() {
        findings.absorb(found);
        environments.push(environment);
        requests.extend(wanted.into_iter().map(|(app, request)| {
            (
                End {
                    environment: index,
                    app,
                },
                request,
            )
        }));
    }
    links::attach(clusters, &mut environments, requests, findings);
    environments
        .chunk_by_mut(|a, b| a.project.value == b.project.value)
        .for_each(note_siblings);
    environments
}

fn check_project(context: &Context, name: &Text, project: &spec::Project, findings: &mut Findings) {
    context.check_name("project", name, findings);
    if RESERVED_PROJECTS.contains(&name.as_str()) {
        findings.push(
            error(format!("the project name `{name}` is reserved"))
                .at(&name.span)
                .hint("choose another"),
        );
    }
    if project.environments.is_empty() {
        let idle = warning(format!(
            "project `{name}` has no environment, so nothing of it is deployed"
        ));
        findings.push(idle.at(&name.span).hint("add one under `environments`"));
    }
    let environments = || {
        project
            .environments
            .iter()
            .map(|(_, environment)| environment)
    };
    let levels = || std::iter::once(&project.settings).chain(environments().map(|it| &it.settings));
    levels().for_each(|level| settings::check(level, findings));
    let namespaces =
        environments().filter_map(|it| Some(("namespace", &it.namespace.as_ref()?.span)));
    let zone_file = context.spec.name.span.file();
    for (guard, span) in levels()
        .flat_map(Settings::guards)
        .chain(namespaces)
        .filter(|it| it.1.file() != zone_file)
    {
        let hint = format!("set it in {zone_file}, under `projects.{name}`; the two are merged");
        findings.push(
            error(format!("a project's own file cannot set `{guard}`"))
                .at(span)
                .hint(hint),
        );
    }
}

fn resolve<'a>(
    context: &Context<'a>,
    clusters: &[Cluster],
    site: &Site<'a>,
    findings: &mut Findings,
) -> (Environment, Requests<'a>) {
    let Site {
        project_name,
        project,
        name,
        spec,
    } = *site;
    context.check_name("environment", name, findings);
    let index = cluster_index(clusters, site, findings);
    let cluster = &clusters[index];
    let levels = [
        &context.spec.settings,
        &context.spec.clusters[index].1.settings,
        &project.settings,
        &spec.settings,
    ];
    let layers = Layers(&levels);
    layers.check_project_file(context.spec.name.span.file(), findings);
    let namespace = spec
        .namespace
        .clone()
        .unwrap_or_else(|| name.derive(format!("{project_name}-{name}")));
    if let Some(namespace) = &spec.namespace {
        values::dns_label("namespace", namespace, findings);
    }
    let quota = layers.quota(findings);
    if levels
        .iter()
        .all(|level| level.quota.cpu.is_none() && level.quota.memory.is_none())
    {
        let unbounded = warning(format!(
            "{project_name}/{name} has no quota for CPU or memory"
        ))
        .at(&name.span);
        findings.push(unbounded.hint("set `quota` on it, or on its project, cluster or zone"));
    }
    let requests = levels
        .into_iter()
        .flat_map(|level| network::requests(&level.network.ingress, &level.network.egress));
    let mut requests: Requests = requests.map(|request| (None, request)).collect();
    let (pod_security, pod_security_reason) = layers.pod_security();
    let owner = Owner::Environment {
        project: project_name,
        environment: name,
    };
    let secrets = settings::by_name(&project.secrets, &spec.secrets).into_iter();
    let secrets = secrets.map(|(name, layers)| {
        secret::resolve(context, cluster, owner, &namespace, name, &layers, findings)
    });
    let mut environment = Environment {
        secrets: secrets.collect(),
        project: project_name.clone(),
        name: name.clone(),
        description: project.description.clone(),
        cluster: index,
        id: format!("{project_name}-{}-{name}", cluster.name),
        namespace,
        siblings: Vec::new(),
        pod_security,
        pod_security_reason,
        container_defaults: layers.container_defaults(&quota, findings),
        quota,
        read_write: layers
            .nearest(|it| &it.groups.read_write)
            .cloned()
            .unwrap_or_default(),
        read_only: layers
            .nearest(|it| &it.groups.read_only)
            .cloned()
            .unwrap_or_default(),
        strict: layers.is_on(|it| &it.strict),
        protected: layers.is_on(|it| &it.protected),
        allow_sops_secrets: layers.is_on(|it| &it.allow_sops_secrets),
        labels: layers.metadata(|it| &it.labels),
        annotations: layers.metadata(|it| &it.annotations),
        policies: baseline(cluster, &layers, name),
        apps: app::resolve_all(
            context,
            cluster,
            site,
            layers.nearest(|it| &it.autosync),
            &mut requests,
            findings,
        ),
        overlays: levels
            .iter()
            .flat_map(|level| level.overlays.iter().cloned())
            .collect(),
        vars: layers.vars(),
    };
    if let Some(wish) = layers.nearest(|it| &it.mesh).filter(|wish| wish.value) {
        match cluster.addons.iter().find_map(|addon| addon.mesh.as_ref()) {
            Some(Mesh {
                namespace_labels: labels,
                policies,
            }) => {
                environment.labels.extend(
                    labels
                        .iter()
                        .map(|(key, value)| (key.clone(), wish.derive(value.clone()))),
                );
                environment.policies.extend(policies.iter().cloned());
            }
            None => {
                let absent =
                    error(format!("cluster `{}` has no service mesh", cluster.name)).at(&wish.span);
                findings.push(absent.hint("add `istio: {}` to its `addons`"));
            }
        }
    }
    (environment, requests)
}

fn cluster_index(clusters: &[Cluster], site: &Site, findings: &mut Findings) -> usize {
    let names = clusters.iter().map(|cluster| &cluster.name);
    let index = match &site.spec.cluster {
        Some(name) => names
            .clone()
            .position(|it| it.value == name.value)
            .ok_or_else(|| {
                error(format!("no cluster named `{name}`"))
                    .at(&name.span)
                    .suggest(name, names)
            }),
        None if clusters.len() == 1 => Ok(0),
        None => Err(error("missing `cluster`, and the zone has several")
            .at(&site.name.span)
            .suggest("", names)),
    };
    // The best equipped cluster stands in, since it draws the fewest errors that are not the user's.
    let lacks = |index: &usize| {
        (
            clusters[*index].own_recipients.is_empty(),
            clusters[*index].profile.api_server.is_empty(),
        )
    };
    findings
        .keep(index)
        .or_else(|| (0..clusters.len()).min_by_key(lacks))
        .unwrap_or(0)
}

/// The allowances that belong to no app. Those that stay without rules are not written.
fn baseline(cluster: &Cluster, layers: &Layers<Settings>, name: &Text) -> Vec<Policy> {
    let policy = |name: &str, rules, span| Policy {
        name: name.to_owned(),
        selector: Labels::new(),
        rules,
        span,
    };
    let mut policies = vec![policy("allow-dns", cluster.profile.dns.clone(), None)];
    let wish = layers.nearest(|it| &it.network.same_namespace);
    if wish.is_none_or(|wish| wish.value) {
        let (peer, span) = (
            Peer::Pods {
                namespaces: None,
                pods: Labels::new(),
            },
            wish.map(|it| it.span.clone()),
        );
        let rule = |direction| Rule {
            direction,
            peers: vec![peer.clone()],
            ports: Vec::new(),
            span: span.clone(),
        };
        policies.push(policy(
            "allow-same-namespace",
            Direction::BOTH.map(rule).into(),
            span.clone(),
        ));
    }
    policies.push(policy(
        ENVIRONMENT_POLICY,
        Vec::new(),
        Some(name.span.clone()),
    ));
    policies.extend(
        cluster
            .addons
            .iter()
            .flat_map(|addon| addon.tenant_policies.iter().cloned()),
    );
    policies
}

/// The guardrails know a project's ServiceAccounts by their namespace's name, and must be told of the exceptions.
fn note_siblings(project: &mut [Environment]) {
    let is_unusual = |it: &&Environment| !it.namespace.starts_with(&format!("{}-", it.project));
    let unusual: Vec<_> = project
        .iter()
        .filter(is_unusual)
        .map(|it| (it.cluster, it.namespace.value.clone()))
        .collect();
    for environment in project {
        let others = unusual
            .iter()
            .filter(|it| it.0 == environment.cluster && it.1 != environment.namespace.value);
        environment.siblings = others.map(|(_, namespace)| namespace.clone()).collect();
    }
}
