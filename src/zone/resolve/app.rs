//! Apps: the project's, with the environment's overrides.

use super::environment::{Requests, Site};
use super::settings::{Layers, by_name};
use super::{Context, claims, migration, network, values};
use crate::kube::Labels;
use crate::text::yaml;
use crate::text::{Findings, Spanned, Text, error, nearest, quoted};
use crate::zone::model::{App, Cluster, Policy, Source};
use crate::zone::spec::{self, SourceType};

const MAX_RELEASE: usize = 53;

pub fn resolve_all<'a>(
    context: &Context,
    cluster: &Cluster,
    site: &Site<'a>,
    inherited_autosync: Option<&Spanned<bool>>,
    requests: &mut Requests<'a>,
    findings: &mut Findings,
) -> Vec<App> {
    let mut apps = Vec::new();
    for (name, levels) in by_name(&site.project.apps, &site.spec.apps) {
        let layers = Layers(&levels);
        values::dns_label("app", name, findings);
        if levels.iter().all(|level| level.source.repo.is_none()) {
            let others = site
                .project
                .apps
                .names()
                .filter(|other| other.value != name.value)
                .map(|it| it.as_str());
            let hint =
                nearest(name, others).map(|near| format!("did you mean to override `{near}`?"));
            let hint =
                hint.unwrap_or_else(|| "give it `source: {repo, revision, path}`".to_owned());
            findings.push_unreadable(
                error(format!("app `{name}` has no source"))
                    .at(&name.span)
                    .hint(hint),
            );
        }
        if layers.nearest(|it| &it.enabled) == Some(&false) {
            continue;
        }
        let own = levels
            .iter()
            .flat_map(|level| network::requests(&level.ingress, &level.egress));
        let before = requests.len();
        requests.extend(own.map(|request| (Some(apps.len()), request)));
        let selector = layers.nearest(|it| &it.selector);
        if selector.is_none() && requests.len() > before {
            let hint = "add `selector` with its pods' labels, or `selector: {}` for every pod of the namespace";
            findings.push(
                error(format!("app `{name}` has network rules but no selector"))
                    .at(&name.span)
                    .hint(hint),
            );
        }
        let labels =
            selector.map_or_else(Labels::new, |selector| values::labels(selector, findings));
        let migration =
            migration::resolve(context, cluster, site, name, &labels, &layers, findings);
        let sources: Vec<&spec::Source> = levels.iter().map(|level| &level.source).collect();
        let autosync = layers.nearest(|it| &it.autosync).or(inherited_autosync);
        let claims = layers
            .nearest(|it| &it.pre_sync.claims)
            .cloned()
            .unwrap_or_default();
        claims
            .iter()
            .for_each(|claim| claims::check(claim, findings));
        apps.push(App {
            name: name.clone(),
            source: source(context, name, &Layers(&sources), findings),
            autosync: autosync.is_none_or(|switch| switch.value),
            autosync_span: autosync.map(|switch| switch.span.clone()),
            has_selector: selector.is_some(),
            policy: Policy {
                name: format!("{name}-allow"),
                selector: labels,
                rules: Vec::new(),
                span: Some(selector.map_or(&name.span, |it| &it.span).clone()),
            },
            claims,
            migration,
        });
    }
    apps
}

fn source(
    context: &Context,
    app: &Text,
    layers: &Layers<spec::Source>,
    findings: &mut Findings,
) -> Source {
    let (repo, revision) = (
        layers.nearest(|it| &it.repo),
        layers.nearest(|it| &it.revision),
    );
    let (path, chart) = (
        layers.nearest(|it| &it.path),
        layers.nearest(|it| &it.chart),
    );
    let given = [("revision", revision), ("path", path.or(chart))];
    let missing: Vec<&str> = given
        .iter()
        .filter(|(_, value)| value.is_none())
        .map(|(field, _)| *field)
        .collect();
    if !missing.is_empty() {
        let hint = "a source is `repo` and `revision`, with `path` for git or `chart` for a Helm repository";
        findings.push(
            error(format!(
                "the source of app `{app}` lacks {}",
                quoted(missing)
            ))
            .at(&app.span)
            .hint(hint),
        );
    }
    if let Some((path, chart)) = path.zip(chart) {
        findings.push(
            error("a source has `path` or `chart`")
                .at(&chart.span)
                .also(&path.span, "")
                .hint("keep one"),
        );
    }
    repo.inspect(|repo| values::repo(repo, findings));
    given
        .iter()
        .filter_map(|(field, text)| Some((field, (*text)?)))
        .for_each(|(field, text)| values::argument(field, text, findings));
    let kind = layers
        .nearest(|it| &it.r#type)
        .map_or(SourceType::Helm, |kind| kind.value);
    check_fields(kind, layers, findings);

    let release = (kind == SourceType::Helm)
        .then(|| layers.nearest(|it| &it.release_name).unwrap_or(app).clone());
    if let Some(release) = &release
        && values::dns_label("release", release, findings)
        && release.len() > MAX_RELEASE
    {
        let long = error(format!(
            "a Helm release's name has at most {MAX_RELEASE} characters"
        ))
        .at(&release.span);
        findings.push(long.hint("set a shorter `source.releaseName`"));
    }
    let value_files = layers
        .nearest(|it| &it.value_files)
        .map(|files| files.value.clone())
        .unwrap_or_default();
    value_files
        .iter()
        .for_each(|file| values::argument("value file", file, findings));
    let mut helm_values: Option<Spanned<_>> = None;
    for node in layers.0.iter().filter_map(|layer| layer.values.as_ref()) {
        let merged =
            helm_values.get_or_insert_with(|| Spanned::new(serde_json::Value::Null, &node.span));
        yaml::merge(&mut merged.value, &values::helm_values(node, findings));
    }
    if let Some(path) = path {
        check_inside_repo("", path, findings);
        value_files
            .iter()
            .filter(|file| !file.contains("://"))
            .for_each(|file| check_inside_repo(path, file, findings));
    }
    let or_blank = |text: Option<&Text>| text.cloned().unwrap_or_else(|| app.derive(String::new()));
    Source {
        repo: or_blank(
            repo.map(|repo| repo.derive(context.mirrors.url(repo)))
                .as_ref(),
        ),
        upstream: or_blank(repo).value,
        revision: or_blank(revision),
        location: or_blank(path.or(chart)),
        is_chart: chart.is_some(),
        release,
        value_files,
        values: helm_values,
        recurse: layers
            .nearest(|it| &it.recurse)
            .is_some_and(|switch| switch.value),
    }
}

fn check_fields(kind: SourceType, layers: &Layers<spec::Source>, findings: &mut Findings) {
    let fields = [
        (
            "chart",
            SourceType::Helm,
            layers.nearest(|it| &it.chart).map(|it| &it.span),
        ),
        (
            "releaseName",
            SourceType::Helm,
            layers.nearest(|it| &it.release_name).map(|it| &it.span),
        ),
        (
            "valueFiles",
            SourceType::Helm,
            layers.nearest(|it| &it.value_files).map(|it| &it.span),
        ),
        (
            "values",
            SourceType::Helm,
            layers.nearest(|it| &it.values).map(|it| &it.span),
        ),
        (
            "recurse",
            SourceType::Directory,
            layers.nearest(|it| &it.recurse).map(|it| &it.span),
        ),
    ];
    for (field, owner, span) in fields {
        if let Some(span) = span.filter(|_| owner != kind) {
            let hint = format!("remove it, or set `type: {owner}`");
            findings.push(
                error(format!("`{field}` does nothing in a {kind} source"))
                    .at(span)
                    .hint(hint),
            );
        }
    }
}

fn check_inside_repo(base: &str, path: &Text, findings: &mut Findings) {
    let base = if path.starts_with('/') { "" } else { base };
    let mut parts = base
        .split('/')
        .chain(path.split('/'))
        .filter(|part| !matches!(*part, "" | "."));
    let step = |depth: usize, part| {
        if part == ".." {
            depth.checked_sub(1)
        } else {
            Some(depth + 1)
        }
    };
    if parts.try_fold(0, step).is_none() {
        findings.push(
            error("this path leaves the repository")
                .at(&path.span)
                .hint("remove a `..`"),
        );
    }
}
