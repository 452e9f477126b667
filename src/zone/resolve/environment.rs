//! One environment: its cluster, its namespace, and all that it inherits.

use super::layers::Layers;
use super::names::{self, Part};
use super::network::links::{ENVIRONMENT_POLICY, PendingRule};
use super::network::{WrittenRule, cilium, webhooks};
use super::project::Project;
use super::secret::{self, Destination, Secrets};
use super::{Context, app, cluster, holds, mesh, project_file, resources, waivers};
use crate::kube::Labels;
use crate::kube::traffic::Direction;
use crate::text::finding::Waiver;
use crate::text::{Findings, Span, Spanned, Text, code};
use crate::zone::model::{Cluster, Environment, Holds, Owner, Peer, Policy, Rule};
use crate::zone::spec::{self, Settings, Stage};

code! {
    NO_QUOTA {
        name: "no-quota",
        severity: Warning,
        waivable: true,
        finds: "An environment has no quota for CPU or memory.",
        why: "Its pods could take all that the cluster has, and starve the other projects.",
        example: "
            # zone.yaml
            projects: { blog: { environments: { dev: {} } } }
        ",
        fix: "Set `quota` on the environment, or on its project, cluster or zone.",
    }
}

/// An environment as the spec declares it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub project: &'a Project<'a>,
    pub name: &'a Text,
    pub spec: &'a spec::Environment,
}

/// An environment whose cluster is known: what its apps and secrets are resolved in.
pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub cluster: &'a Cluster,
    pub declared: Declared<'a>,
    /// The settings of the zone, the cluster, the project and the environment, in that order.
    pub settings: Layers<'a, Settings>,
}

pub struct Outcome<'a> {
    pub environment: Environment,
    /// Its network rules, which are not in its policies yet.
    pub pending_rules: Vec<PendingRule<'a>>,
    /// The environment's findings, without those that its waivers silence.
    pub findings: Findings,
}

pub fn resolve<'a>(
    context: &'a Context<'a>,
    clusters: &'a [Cluster],
    declared: Declared<'a>,
) -> Outcome<'a> {
    let mut findings = Findings::default();
    names::check_part(
        context.spec,
        Part::Environment,
        declared.name,
        &mut findings,
    );

    let cluster = find_cluster(clusters, declared, &mut findings);
    let settings = Layers::new([
        &context.spec.settings,
        &context.spec_of(cluster).settings,
        &declared.project.spec.settings,
        &declared.spec.settings,
    ]);
    project_file::check_keys(context.spec, &settings, &mut findings);
    let scope = Scope {
        context,
        cluster,
        declared,
        settings,
    };

    let mut pending_rules = scope.rules_for_every_pod();
    let mut environment = scope.environment(&mut pending_rules, &mut findings);
    mesh::join(&scope, &mut environment, &mut findings);
    for pending in &pending_rules {
        cilium::warn_of_node_address(pending.rule, context.spec_of(cluster), &mut findings);
    }
    webhooks::warn_of_unmatched_callers(&pending_rules, &mut findings);

    findings.waive(&environment.waivers);
    Outcome {
        environment,
        pending_rules,
        findings,
    }
}

/// The cluster that the environment names, or the zone's only one. Failing that, it reports the
/// fault and returns a stand-in. `clusters` is never empty.
fn find_cluster<'a>(
    clusters: &'a [Cluster],
    declared: Declared,
    findings: &mut Findings,
) -> &'a Cluster {
    let cluster_names = clusters.iter().map(|cluster| &cluster.name);
    match (&declared.spec.cluster, clusters) {
        (None, [only]) => return only,
        (None, _) => findings.push(
            cluster::UNKNOWN_CLUSTER
                .finding("missing `cluster`, and the zone has several")
                .at(&declared.name.span)
                // No name was typed, so the hint lists the clusters.
                .suggest("", cluster_names),
        ),
        (Some(name), _) => {
            if let Some(named) = clusters.iter().find(|known| known.name.value == name.value) {
                return named;
            }
            findings.push(cluster::unknown(name, cluster_names));
        }
    }

    // The best equipped cluster stands in, since it causes the fewest further errors.
    let best_equipped = clusters.iter().min_by_key(|cluster| {
        let lacks_key = cluster.own_recipients.is_empty();
        let lacks_api_server = cluster.profile.api_server.is_empty();
        (lacks_key, lacks_api_server)
    });
    best_equipped.unwrap_or(&clusters[0])
}

impl<'a> Scope<'a> {
    fn rules_for_every_pod(&self) -> Vec<PendingRule<'a>> {
        self.settings
            .iter()
            .flat_map(|level| WrittenRule::all(&level.network.ingress, &level.network.egress))
            .map(|rule| PendingRule { app: None, rule })
            .collect()
    }

    /// Builds the environment's model, and adds its apps' network rules to `pending_rules`.
    fn environment(
        &self,
        pending_rules: &mut Vec<PendingRule<'a>>,
        findings: &mut Findings,
    ) -> Environment {
        let Declared { project, name, .. } = self.declared;
        let settings = &self.settings;

        let namespace = self.namespace();
        if self.declared.spec.namespace.is_some() {
            names::check_dns_label("namespace", &namespace, findings);
        }
        let quota = resources::quota(settings, findings);
        self.warn_of_no_quota(findings);
        let secrets = self.secrets(&namespace, findings);
        let container_defaults = resources::container_defaults(settings, &quota, findings);
        let apps = app::resolve_all(self, &secrets.sealed, pending_rules, findings);

        let (pod_security, pod_security_reason) = settings.pod_security();
        let read_write = settings.nearest_list(|level| &level.groups.read_write);
        let read_only = settings.nearest_list(|level| &level.groups.read_only);
        Environment {
            project: project.name.clone(),
            name: name.clone(),
            description: project.spec.description.clone(),
            cluster: self.cluster.index,
            id: format!("{}-{}-{name}", project.name, self.cluster.name),
            namespace,
            siblings: Vec::new(),
            pod_security,
            pod_security_reason,
            quota,
            container_defaults,
            read_write: read_write.to_vec(),
            read_only: read_only.to_vec(),
            kubectl: settings.kubectl(findings),
            is_observed: self.is_observed(),
            namespace_holds: self.namespace_holds(),
            holds: holds::resolve(settings, findings),
            is_limited: self.is_limited(),
            strict: settings.is_on(|level| &level.strict),
            protected: settings.is_on(|level| &level.protected),
            allow_sops_secrets: settings.is_on(|level| &level.allow_sops_secrets),
            is_meshed: settings.is_on(|level| &level.mesh),
            labels: settings.metadata(|level| &level.labels),
            annotations: settings.metadata(|level| &level.annotations),
            policies: self.policies(),
            apps,
            secrets: secrets.sealed,
            external_secrets: secrets.external,
            verifies_before_push: settings.is_on(|level| &level.verify),
            overlays: settings.overlays(),
            vars: settings.vars(),
            waivers: self.waivers(findings),
        }
    }

    fn is_limited(&self) -> bool {
        self.context.spec.limits.is_some() || self.declared.project.spec.limits.is_some()
    }

    /// Under `limits`, a project cannot keep the platform team's changes from its namespace.
    fn namespace_holds(&self) -> Holds {
        let zone = self.context.spec;
        let counts = |span: &Span| !self.is_limited() || !zone.is_asked_by_project(span);
        // The faults are reported with the holds on the apps, which include these.
        holds::resolve_some(&self.settings, counts, &mut Findings::default())
    }

    pub fn is_observed(&self) -> bool {
        let stage = self.settings.nearest(|level| &level.stage);
        stage.is_some_and(|stage| stage.value == Stage::Observe)
    }

    pub fn namespace(&self) -> Text {
        let Declared {
            project,
            name,
            spec,
        } = self.declared;
        let default = || name.derive(format!("{}-{name}", project.name));
        spec.namespace.clone().unwrap_or_else(default)
    }

    fn warn_of_no_quota(&self, findings: &mut Findings) {
        let has_quota = self
            .settings
            .iter()
            .any(|level| level.quota.cpu.is_some() || level.quota.memory.is_some());
        if has_quota {
            return;
        }

        let Declared { project, name, .. } = self.declared;
        let message = format!("{}/{name} has no quota for CPU or memory", project.name);
        findings.push(
            NO_QUOTA
                .finding(message)
                .at(&name.span)
                .hint("set `quota` on it, or on its project, cluster or zone"),
        );
    }

    fn secrets(&self, namespace: &str, findings: &mut Findings) -> Secrets {
        let Declared {
            project,
            name,
            spec,
        } = self.declared;
        let destination = Destination {
            context: self.context,
            recipients: &self.cluster.recipients,
            namespace,
            owner: Owner::Environment {
                project: project.name,
                environment: name,
            },
        };

        let mut secrets = Secrets::default();
        for (name, layers) in Layers::by_name(&project.spec.secrets, &spec.secrets) {
            if layers.is_enabled() {
                secrets.add(&destination, name, &layers, findings);
            } else if project.spec.secrets.get(name).is_none() {
                secret::refuse_undeclared(name, &layers, project.spec.secrets.names(), findings);
            }
        }
        secret::shared::add_copies(self, namespace, &mut secrets, findings);
        secrets
    }

    fn waivers(&self, findings: &mut Findings) -> Vec<Waiver> {
        let own = waivers::resolve(self.context.spec, &self.declared.spec.settings, findings);

        // The cluster's waivers include the zone's already.
        let mut waivers = self.cluster.waivers.clone();
        waivers.extend_from_slice(&self.declared.project.waivers);
        waivers.extend(own);
        waivers
    }

    /// The network policies that belong to no app. One that stays without rules is not written.
    fn policies(&self) -> Vec<Policy> {
        let dns = self.cluster.profile.dns.clone();
        let mut policies = vec![for_every_pod("allow-dns", dns, None)];

        let same_namespace = self.settings.nearest(|level| &level.network.same_namespace);
        if same_namespace.is_none_or(|switch| switch.value) {
            policies.push(allow_same_namespace(same_namespace));
        }

        let span = self.declared.name.span.clone();
        policies.push(for_every_pod(ENVIRONMENT_POLICY, Vec::new(), Some(span)));

        for addon in &self.cluster.addons {
            policies.extend_from_slice(&addon.tenant_policies);
        }
        policies
    }
}

fn allow_same_namespace(switch: Option<&Spanned<bool>>) -> Policy {
    let span = switch.map(|switch| switch.span.clone());
    let mut rules = Vec::new();
    for direction in Direction::BOTH {
        rules.push(Rule {
            direction,
            peers: vec![Peer::in_same_namespace(Labels::new())],
            ports: Vec::new(),
            span: span.clone(),
        });
    }
    for_every_pod("allow-same-namespace", rules, span)
}

fn for_every_pod(name: &str, rules: Vec<Rule>, span: Option<Span>) -> Policy {
    Policy {
        name: name.to_owned(),
        selector: Labels::new(),
        rules,
        span,
    }
}
