//! Projects. Their environments are resolved in parallel, each by itself, and then connected by
//! the network rules that name one another.

use rayon::prelude::*;

use super::environment::{self, Declared};
use super::names::{self, Part};
use super::network::links;
use super::{Context, collisions, project_file, settings, waivers};
use crate::text::finding::Waiver;
use crate::text::{Findings, Text, code};
use crate::zone::model::{Cluster, Environment};
use crate::zone::spec;

code! {
    EMPTY_PROJECT {
        name: "empty-project",
        severity: Warning,
        waivable: true,
        finds: "A project has no environment.",
        why: "Its apps and secrets are deployed nowhere.",
        example: "
            # zone.yaml
            projects: { blog: { description: The company's blog } }
        ",
        fix: "Add one under `environments`, or remove the project.",
    }
}

/// Names that no project may have. They mean something else at the start of a secret's reference,
/// such as `argocd/oidc`, or of an argument of `--allow-delete`.
const RESERVED_NAMES: [&str; 4] = ["all", "argocd", "console", "platform"];

/// A project whose own checks are done.
pub struct Project<'a> {
    pub name: &'a Text,
    pub spec: &'a spec::Project,
    /// The project's own waivers, without the zone's.
    pub waivers: Vec<Waiver>,
}

/// The environments of every project, sorted by project and then by name.
pub fn resolve_all(
    context: &Context,
    clusters: &[Cluster],
    findings: &mut Findings,
) -> Vec<Environment> {
    let mut projects = Vec::new();
    for (name, spec) in context.spec.projects.iter() {
        let mut own_findings = Findings::default();
        let project = resolve_one(context.spec, name, spec, &mut own_findings);
        own_findings.waive(&context.waivers);
        own_findings.waive(&project.waivers);
        findings.absorb(own_findings);
        projects.push(project);
    }

    let declared: Vec<Declared> = projects.iter().flat_map(Project::environments).collect();
    let outcomes: Vec<_> = declared
        .into_par_iter()
        .map(|declared| environment::resolve(context, clusters, declared))
        .collect();

    let mut environments = Vec::with_capacity(outcomes.len());
    let mut pending_rules = Vec::with_capacity(outcomes.len());
    for outcome in outcomes {
        findings.absorb(outcome.findings);
        environments.push(outcome.environment);
        pending_rules.push(outcome.pending_rules);
    }

    links::add_rules(clusters, &mut environments, pending_rules, findings);
    for of_one_project in environments.chunk_by_mut(|a, b| a.project.value == b.project.value) {
        note_siblings(of_one_project);
    }
    environments
}

/// Checks what a project says by itself, and resolves its waivers.
fn resolve_one<'a>(
    zone: &spec::Zone,
    name: &'a Text,
    spec: &'a spec::Project,
    findings: &mut Findings,
) -> Project<'a> {
    names::check_part(zone, Part::Project, name, findings);
    if RESERVED_NAMES.contains(&name.as_str()) {
        findings.push(
            collisions::RESERVED_NAME
                .finding(format!("the project name `{name}` is reserved"))
                .at(&name.span)
                .hint("choose another"),
        );
    }
    if spec.environments.is_empty() {
        let message = format!("project `{name}` has no environment, so nothing is deployed for it");
        let empty = EMPTY_PROJECT.finding(message).at(&name.span);
        findings.push(empty.hint("add one under `environments`"));
    }

    settings::check(zone, &spec.settings, findings);
    for (_, environment) in spec.environments.iter() {
        settings::check(zone, &environment.settings, findings);
    }
    project_file::check_fields(zone, name, spec, findings);

    Project {
        name,
        spec,
        waivers: waivers::resolve(zone, &spec.settings, findings),
    }
}

impl Project<'_> {
    fn environments(&self) -> impl Iterator<Item = Declared<'_>> {
        self.spec.environments.iter().map(|(name, spec)| Declared {
            project: self,
            name,
            spec,
        })
    }
}

/// Fills in `siblings` for the environments of one project. The admission policies take a namespace
/// that starts with `<project>-` to be the project's, and must be told of any other.
fn note_siblings(environments: &mut [Environment]) {
    let mut exceptions = Vec::new();
    for environment in environments.iter() {
        let usual_prefix = format!("{}-", environment.project);
        if !environment.namespace.starts_with(&usual_prefix) {
            exceptions.push((environment.cluster, environment.namespace.value.clone()));
        }
    }

    for environment in environments {
        for (cluster, namespace) in &exceptions {
            if *cluster == environment.cluster && *namespace != environment.namespace.value {
                environment.siblings.push(namespace.clone());
            }
        }
    }
}
