//! `limits`: what a project's own file may ask, so that its team can own that file.
//!
//! Only what the file asks for is judged, by writing it or by using a preset. The limits on sums
//! count all that the project has, once that file has a part in it.

mod isolation;
mod peers;
mod repos;

use super::layers::Layers;
use super::project_file::at_request;
use super::{cluster, resources};
use crate::kube::Quantity;
use crate::text::{Finding, Findings, Span, Spanned, Text, code, count};
use crate::zone::model::{Environment, Resource, Zone};
use crate::zone::spec::{self, Limits};

code! {
    pub OVER_LIMIT {
        name: "over-limit",
        severity: Error,
        waivable: false,
        finds: "A project's own file asks for more quota or environments than its `limits` allow, or \
                for a cluster, a repository or a peer that they do not list.",
        why: "The limits are what lets a team change its file with no review by the platform team.",
        example: "
            # zone.yaml
            limits: { clusters: [] }
            # zones/acme/projects/blog.yaml
            environments: { dev: {} }
        ",
        fix: "Ask for less, or have the platform team raise the limit under \
              `projects.<name>.limits` in zone.yaml.",
    }
}

/// A project that has limits.
struct Limited<'a> {
    zone: &'a spec::Zone,
    name: &'a Text,
    spec: &'a spec::Project,
    environments: &'a [Environment],
    /// The zone's, then the project's.
    limits: Layers<'a, Limits>,
    /// The nearest `limits`.
    span: &'a Span,
}

pub fn check(spec: &spec::Zone, zone: &Zone, findings: &mut Findings) {
    let of_projects = spec
        .projects
        .iter()
        .flat_map(|(_, project)| &project.limits);
    let mut all = spec.limits.iter().chain(of_projects).peekable();
    if all.peek().is_none() {
        return;
    }
    for limits in all {
        check_ceilings(limits, spec, findings);
    }

    let neighbours = isolation::Neighbours::of(spec, zone);
    for environments in zone
        .environments
        .chunk_by(|a, b| a.project.value == b.project.value)
    {
        let Some(project) = Limited::new(spec, environments) else {
            continue;
        };
        project.check_environments(findings);
        project.check_clusters(zone, findings);
        project.check_quota(findings);
        repos::check(&project, zone, findings);
        peers::check(&project, findings);
        neighbours.check(&project, findings);
    }
}

/// Checks the limits themselves, so that a fault shows before a project meets it.
fn check_ceilings(limits: &Limits, zone: &spec::Zone, findings: &mut Findings) {
    resources::amounts(&Layers::new([&limits.quota]), findings);
    for name in limits.clusters.iter().flat_map(|names| &names.value) {
        if zone.clusters.get(name).is_none() {
            findings.push(cluster::unknown(name, zone.clusters.names()));
        }
    }
    for prefix in limits.repos.iter().flat_map(|prefixes| &prefixes.value) {
        findings.ok_or_report(repos::check_prefix(prefix));
    }
    for peer in limits.peers.iter().flat_map(|peers| &peers.value) {
        peers::check_ceiling(peer, findings);
    }
}

impl<'a> Limited<'a> {
    /// `environments` are those of one project. `None` if it has no limits.
    fn new(zone: &'a spec::Zone, environments: &'a [Environment]) -> Option<Self> {
        let name = &environments.first()?.project;
        let spec = zone.projects.get(name)?;
        let levels = zone.limits.iter().chain(&spec.limits);
        Some(Self {
            zone,
            name,
            spec,
            environments,
            span: &levels.clone().last()?.span,
            limits: Layers::new(levels.map(|limits| &limits.value)),
        })
    }

    fn asks(&self, span: &Span) -> bool {
        self.zone.is_asked_by_project(span)
    }

    /// The project's settings, then each environment's.
    fn settings(&self) -> impl Iterator<Item = &'a spec::Settings> + use<'a> {
        let environments = self.spec.environments.iter();
        let of_environments = environments.map(|(_, environment)| &environment.settings);
        [&self.spec.settings].into_iter().chain(of_environments)
    }

    /// What the project says of each app, then what each environment does.
    fn apps(&self) -> impl Iterator<Item = &'a spec::App> + use<'a> {
        let environments = self.spec.environments.iter();
        let of_environments = environments.flat_map(|(_, environment)| environment.apps.iter());
        self.spec
            .apps
            .iter()
            .chain(of_environments)
            .map(|(_, app)| app)
    }

    fn over_limit(&self, message: String, request: &Span, ceiling: &Span) -> Finding {
        let hint = format!(
            "ask for less, or have `projects.{}.limits` raised in {}",
            self.name,
            self.zone.file()
        );
        let finding = at_request(OVER_LIMIT.finding(message), request);
        finding.also(ceiling, "the limit").hint(hint)
    }

    /// Each environment, with the place at which the project's file declares it or chooses its cluster,
    /// if it does either. It then answers for what the environment inherits.
    fn placements(&self) -> impl Iterator<Item = (&'a Environment, Option<&'a Span>)> {
        let written = self.spec.environments.iter();
        written
            .zip(self.environments)
            .map(|((name, spec), environment)| {
                let mut places = [name]
                    .into_iter()
                    .chain(&spec.cluster)
                    .map(|text| &text.span);
                (environment, places.find(|span| self.asks(span)))
            })
    }

    /// Of the environments that the project's file asks for, the lowest in that file.
    fn last_environment(&self) -> Option<&'a Span> {
        let requests = self.placements().filter_map(|(_, request)| request);
        requests.max_by_key(|span| span.asked_at().range().start)
    }

    fn check_environments(&self, findings: &mut Findings) {
        let total = self.environments.len();
        if let Some(most) = self.limits.nearest(|limits| &limits.environments)
            && total > most.value as usize
            && let Some(request) = self.last_environment()
        {
            let total = count(total, "environment");
            let message = format!("project `{}` has {total}, and may have {most}", self.name);
            findings.push(self.over_limit(message, request, &most.span));
        }
    }

    fn check_clusters(&self, zone: &Zone, findings: &mut Findings) {
        let Some(allowed) = self.limits.nearest(|limits| &limits.clusters) else {
            return;
        };
        for ((name, spec), environment) in self.spec.environments.iter().zip(self.environments) {
            let request = &spec.cluster.as_ref().unwrap_or(name).span;
            let cluster = &zone.cluster_of(environment).name;
            if self.asks(request) && allowed.iter().all(|known| known.value != cluster.value) {
                let message = format!("project `{}` may not use cluster `{cluster}`", self.name);
                findings.push(self.over_limit(message, request, &allowed.span));
            }
        }
    }

    fn check_quota(&self, findings: &mut Findings) {
        // A faulty amount is reported with its level.
        let ceilings = resources::amounts(
            &self.limits.of(|limits| &limits.quota),
            &mut Findings::default(),
        );
        for (resource, ceiling) in &ceilings {
            findings.extend(
                self.unbounded(*resource, ceiling)
                    .or_else(|| self.excess(*resource, ceiling)),
            );
        }
    }

    /// The error for an environment that has no quota for the resource, and so could take any amount.
    fn unbounded(&self, resource: Resource, ceiling: &Spanned<Quantity>) -> Option<Finding> {
        let (environment, request) = self.placements().find(|(environment, request)| {
            request.is_some() && !environment.quota.contains_key(&resource)
        })?;
        let message = format!(
            "{} has no quota for {resource}, so it could pass the limit of {ceiling}",
            environment.reference()
        );
        let finding = self.over_limit(message, request?, &ceiling.span);
        Some(finding.hint(format!(
            "set `quota.{resource}` on it, or on its project, cluster or zone"
        )))
    }

    fn excess(&self, resource: Resource, ceiling: &Spanned<Quantity>) -> Option<Finding> {
        let amounts =
            (self.environments.iter()).filter_map(|environment| environment.quota.get(&resource));
        let sum = amounts.clone().map(|quantity| quantity.amount).sum();
        let total = ceiling.with_amount(sum);
        if !total.is_above(ceiling.value) {
            return None;
        }

        let by_amount =
            |a: &&Spanned<Quantity>, b: &&Spanned<Quantity>| a.amount.total_cmp(&b.amount);
        let asked = amounts.clone().filter(|quantity| self.asks(&quantity.span));
        let largest = asked.max_by(by_amount);
        // An inherited quota is asked for by each environment that the file declares.
        let request = largest
            .map(|quantity| &quantity.span)
            .or_else(|| self.last_environment())?;
        let message = format!(
            "the {resource} quotas of project `{}` add up to {total}, and its limit is {ceiling}",
            self.name
        );
        let finding = self.over_limit(message, request, &ceiling.span);
        Some(match amounts.max_by(by_amount) {
            Some(given) if !self.asks(&given.span) => finding.also(&given.span, "this counts too"),
            _ => finding,
        })
    }
}
