//! Apps: the project's, with the environment's overrides laid over them.

mod claims;
mod migration;
mod readiness;
mod source;
mod source_extras;
mod source_levels;
mod sync;

use super::environment::Scope;
use super::layers::Layers;
use super::network::WrittenRule;
use super::network::links::PendingRule;
use super::{names, values};
use crate::kube::Labels;
use crate::text::{Finding, Findings, Severity, Text, code, nearest};
use crate::zone::model::{App, Policy, Secret};
use crate::zone::names::UNKNOWN_REPO;
use crate::zone::spec;

code! {
    pub NO_SELECTOR {
        name: "no-selector",
        severity: Error,
        waivable: false,
        finds: "An app has network rules, or a rule names it, and it has no `selector`.",
        why: "A network policy knows pods only by their labels.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  web:
                    source: { repo: https://git.example.com/web.git, revision: main, path: chart }
                    ingress: [{ from: ingress-controller }]
        ",
        fix: "Add `selector` with the labels of the app's pods, or `selector: {}` for every pod \
              of the namespace.",
    }
}

code! {
    UNKNOWN_SOURCE {
        name: "unknown-source",
        severity: Error,
        waivable: false,
        finds: "An app's `repo` is still the stand-in that `zonegen adopt` writes, since Helm does not \
                record where a chart came from. While the environment is observed, this is a warning.",
        why: "Argo CD cannot render the app.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { repo: 'https://unknown.invalid' } } } } }
        ",
        fix: "Write the chart's Helm repository, or its git repository with `path` for `chart`.",
    }
}

/// An app as the spec declares it.
struct Declared<'a> {
    name: &'a Text,
    /// What the project says of it, then what the environment does.
    layers: Layers<'a, spec::App>,
}

/// The environment's enabled apps, sorted by name. Their network rules go to `pending_rules`.
pub fn resolve_all<'a>(
    scope: &Scope<'a>,
    secrets: &[Secret],
    pending_rules: &mut Vec<PendingRule<'a>>,
    findings: &mut Findings,
) -> Vec<App> {
    let project = scope.declared.project.spec;

    let declared = Layers::by_name(&project.apps, &scope.declared.spec.apps);
    let mut apps = Vec::with_capacity(declared.len());
    for (name, layers) in declared {
        let app = Declared { name, layers };
        names::check_dns_label("app", name, findings);
        require_source(&app, project, findings);
        if app.layers.nearest(|level| &level.enabled) == Some(&false) {
            continue;
        }

        let index = Some(apps.len());
        pending_rules.extend(app.rules().map(|rule| PendingRule { app: index, rule }));
        apps.push(resolve(scope, &app, secrets, findings));
    }
    apps
}

/// Reports an app with no source. Most often it is an override whose name is misspelt.
fn require_source(app: &Declared, project: &spec::Project, findings: &mut Findings) {
    if app.layers.nearest(|level| &level.source.repo).is_some() {
        return;
    }

    let name = app.name;
    let others = project
        .apps
        .names()
        .map(|other| other.as_str())
        .filter(|other| *other != name.value);
    let hint = match nearest(name, others) {
        Some(meant) => format!("did you mean to override `{meant}`?"),
        None => "give it `source: {repo, revision, path}`".to_owned(),
    };
    let missing = spec::INVALID_SOURCE.finding(format!("app `{name}` has no source"));
    findings.push_root_cause(missing.at(&name.span).hint(hint));
}

fn resolve(scope: &Scope, app: &Declared, secrets: &[Secret], findings: &mut Findings) -> App {
    let policy = empty_policy(app, findings);
    let migration = migration::resolve(scope, app, &policy.selector, secrets, findings);

    let claims = app.layers.nearest_list(|level| &level.pre_sync.claims);
    for claim in claims {
        claims::check(claim, findings);
        claims::warn_of_no_api_server(claim, scope.cluster, findings);
    }

    let inherited_autosync = scope.settings.nearest(|level| &level.autosync);
    let own_autosync = app.layers.nearest(|level| &level.autosync);
    let autosync = own_autosync.or(inherited_autosync);
    let source = source::resolve(scope.context, app, findings);
    if source.upstream == UNKNOWN_REPO {
        findings.push(unknown_source(scope, app.name, &source.repo));
    }
    App {
        name: app.name.clone(),
        source,
        autosync: autosync.is_none_or(|switch| switch.value),
        autosync_span: autosync.map(|switch| switch.span.clone()),
        has_selector: app.layers.nearest(|level| &level.selector).is_some(),
        policy,
        claims: claims.to_vec(),
        migration,
        ignored_differences: sync::ignored_differences(&app.layers, findings),
        sync_options: sync::options(&app.layers, findings),
    }
}

fn unknown_source(scope: &Scope, app: &str, repo: &Text) -> Finding {
    let finding = UNKNOWN_SOURCE
        .finding(format!("the repository of app `{app}` is not known yet"))
        .at(&repo.span)
        .hint("write the one that it was installed from");
    if scope.is_observed() {
        return finding.with_severity(Severity::Warning);
    }
    finding
}

/// The policy for the app's pods. It gets its rules once every environment is known.
fn empty_policy(app: &Declared, findings: &mut Findings) -> Policy {
    let name = app.name;
    let mut policy = Policy {
        name: format!("{name}-allow"),
        selector: Labels::new(),
        rules: Vec::new(),
        span: Some(name.span.clone()),
    };

    if let Some(selector) = app.layers.nearest(|level| &level.selector) {
        policy.selector = values::labels(selector, findings);
        policy.span = Some(selector.span.clone());
    } else if app.rules().next().is_some() {
        let hint = "add `selector` with its pods' labels, or `selector: {}` for every pod of the \
                    namespace";
        findings.push(
            NO_SELECTOR
                .finding(format!("app `{name}` has network rules but no selector"))
                .at(&name.span)
                .hint(hint),
        );
    }
    policy
}

impl<'a> Declared<'a> {
    /// The app's network rules: the project's, then the environment's. Neither replaces the other.
    fn rules(&self) -> impl Iterator<Item = WrittenRule<'a>> {
        self.layers
            .iter()
            .flat_map(|level| WrittenRule::all(&level.ingress, &level.egress))
    }
}
