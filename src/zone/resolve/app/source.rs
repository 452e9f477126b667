//! Where an app's manifests come from: a folder in git, or a chart in a Helm repository.

use serde_json::Value;

use super::source_levels::{Levels, nearest_location, refuse_inherited_repo};
use super::{Declared, source_extras};
use crate::kube::names::is_dns_subdomain;
use crate::text::yaml;
use crate::text::{Findings, Span, Spanned, Text, quoted};
use crate::zone::model::{AppSource, Location};
use crate::zone::resolve::layers::Layers;
use crate::zone::resolve::{Context, chart, names, values};
use crate::zone::spec::{self, INVALID_SOURCE, SourceType};

/// Helm's own limit.
const MAX_RELEASE_LENGTH: usize = 53;

/// The top folder of a repository, as [`check_inside_repo`] takes it.
pub const REPO_ROOT: &str = "";

/// Each field of the source, from the nearest level that sets it.
struct Fields<'a> {
    r#type: SourceType,
    repo: Option<&'a Text>,
    revision: Option<&'a Text>,
    path: Option<&'a Text>,
    chart: Option<&'a Text>,
    release_name: Option<&'a Text>,
    value_files: Option<&'a Spanned<Vec<Text>>>,
    dependencies: Option<&'a Spanned<Vec<Text>>>,
    /// Only the place of the nearest `values`. Their content comes from [`merged_values`].
    values: Option<&'a Span>,
    values_from: Option<&'a Span>,
    recurse: Option<&'a Spanned<bool>>,
    images: Option<&'a Span>,
}

pub(super) fn resolve(context: &Context, app: &Declared, findings: &mut Findings) -> AppSource {
    let levels = Levels::new(app.layers.of(|level| &level.source));
    let helm_layers = levels.for_fields_of(SourceType::Helm);
    let fields = Fields::nearest(&levels);
    refuse_inherited_repo(&levels.all, findings);
    fields.check_location(app.name, findings);
    fields.refuse_fields_of_other_types(findings);

    let release = fields.release(app.name, findings);
    let value_files = fields.value_files.map_or(&[][..], |files| &files.value);
    for file in value_files {
        values::check_argument("value file", file, findings);
    }
    let values = merged_values(helm_layers, findings);

    if let Some(path) = fields.path {
        check_inside_repo(REPO_ROOT, path, findings);
        for file in value_files {
            if !file.contains("://") {
                check_inside_repo(path, file, findings);
            }
        }
    }

    // A missing field is reported already, and empty text takes its place.
    let stand_in = app.name.derive(String::new());
    let repo = fields.repo.unwrap_or(&stand_in);
    let mirrored = repo.derive(context.mirrors.url(repo));
    if let (Some(name), Some(version), None) = (fields.chart, fields.revision, fields.path) {
        let location = Location {
            repo: &mirrored,
            name,
            is_chart: true,
        };
        chart::check_repo(location, repo, &repo.span, findings);
        chart::check_version(location, version, findings);
    }
    let dependencies = fields.dependencies.map_or(&[][..], |repos| &repos.value);

    let kustomize_layers = levels.for_fields_of(SourceType::Kustomize);
    let mut source = AppSource {
        r#type: fields.r#type,
        repo: mirrored,
        upstream: repo.value.clone(),
        revision: fields.revision.unwrap_or(&stand_in).clone(),
        location: fields.location().unwrap_or(&stand_in).clone(),
        is_chart: fields.chart.is_some(),
        release,
        value_files: value_files.to_vec(),
        values_from: None,
        values,
        given_values: helm_layers
            .iter()
            .filter_map(|source| source.values.as_ref())
            .flat_map(values::places_of)
            .collect(),
        recurse: fields.recurse.is_some_and(|switch| switch.value),
        dependency_repos: chart::dependency_repos(&context.spec.argocd, dependencies, findings),
        images: source_extras::images(kustomize_layers, &context.mirrors, findings),
    };
    source.values_from =
        source_extras::values_from(helm_layers, &source, &context.mirrors, findings);
    source
}

impl<'a> Fields<'a> {
    fn nearest(levels: &Levels<'a>) -> Self {
        let (path, chart) = nearest_location(&levels.all);
        let helm = levels.for_fields_of(SourceType::Helm);
        let directory = levels.for_fields_of(SourceType::Directory);
        let kustomize = levels.for_fields_of(SourceType::Kustomize);
        let values = helm.nearest(|source| &source.values);
        Self {
            r#type: levels.r#type,
            repo: levels.all.nearest(|source| &source.repo),
            revision: levels.all.nearest(|source| &source.revision),
            path,
            chart,
            release_name: helm.nearest(|source| &source.release_name),
            value_files: helm.nearest(|source| &source.value_files),
            dependencies: helm.nearest(|source| &source.dependencies),
            values: values.map(|values| &values.span),
            values_from: span_of(helm.nearest(|source| &source.values_from)),
            recurse: directory.nearest(|source| &source.recurse),
            images: span_of(kustomize.nearest(|source| &source.images)),
        }
    }

    /// The folder or the chart.
    fn location(&self) -> Option<&'a Text> {
        self.path.or(self.chart)
    }

    fn check_location(&self, app: &Text, findings: &mut Findings) {
        let required = [("revision", self.revision), ("path", self.location())];

        let mut missing = Vec::new();
        for (field, text) in required {
            if text.is_none() {
                missing.push(field);
            }
        }
        if !missing.is_empty() {
            let message = format!("the source of app `{app}` lacks {}", quoted(missing));
            let hint = "a source is `repo` and `revision`, with `path` for git or `chart` for a \
                        Helm repository";
            findings.push(INVALID_SOURCE.finding(message).at(&app.span).hint(hint));
        }
        if let (Some(path), Some(chart)) = (self.path, self.chart) {
            findings.push(
                INVALID_SOURCE
                    .finding("a source has `path` or `chart`")
                    .at(&chart.span)
                    .also(&path.span, "")
                    .hint("keep one"),
            );
        }

        if let Some(repo) = self.repo {
            values::check_repo(repo, findings);
        }
        for (field, text) in required {
            if let Some(text) = text {
                values::check_argument(field, text, findings);
            }
        }
    }

    /// Refuses the fields that belong to another type of source.
    fn refuse_fields_of_other_types(&self, findings: &mut Findings) {
        use SourceType::{Directory, Helm, Kustomize};

        let fields = [
            ("chart", Helm, span_of(self.chart)),
            ("releaseName", Helm, span_of(self.release_name)),
            ("valueFiles", Helm, span_of(self.value_files)),
            ("dependencies", Helm, span_of(self.dependencies)),
            ("values", Helm, self.values),
            ("valuesFrom", Helm, self.values_from),
            ("images", Kustomize, self.images),
            ("recurse", Directory, span_of(self.recurse)),
        ];
        for (field, needed_type, span) in fields {
            if let Some(span) = span
                && needed_type != self.r#type
            {
                findings.push(
                    INVALID_SOURCE
                        .finding(format!(
                            "`{field}` does nothing in a {} source",
                            self.r#type
                        ))
                        .at(span)
                        .hint(format!("remove it, or set `type: {needed_type}`")),
                );
            }
        }
    }

    /// The name of the release, for a Helm source.
    fn release(&self, app: &Text, findings: &mut Findings) -> Option<Text> {
        if self.r#type != SourceType::Helm {
            return None;
        }

        let release = self.release_name.unwrap_or(app);
        // Helm allows dots too.
        let is_valid =
            is_dns_subdomain(release) || names::check_dns_label("release", release, findings);
        if is_valid && release.len() > MAX_RELEASE_LENGTH {
            let message =
                format!("a Helm release's name has at most {MAX_RELEASE_LENGTH} characters");
            let too_long = names::INVALID_NAME.finding(message).at(&release.span);
            findings.push(too_long.hint("set a shorter `source.releaseName`"));
        }
        Some(release.clone())
    }
}

fn span_of<T>(field: Option<&Spanned<T>>) -> Option<&Span> {
    field.map(|given| &given.span)
}

/// The project's Helm values with the environment's merged over them, at the place of the first.
fn merged_values(layers: &Layers<spec::Source>, findings: &mut Findings) -> Option<Spanned<Value>> {
    let mut merged = None;
    for node in layers.iter().filter_map(|source| source.values.as_ref()) {
        let merged = merged.get_or_insert_with(|| Spanned::new(Value::Null, &node.span));
        yaml::merge(&mut merged.value, &values::helm_values(node, findings));
    }
    merged
}

/// Refuses a `path` whose `..` lead out of the repository. The path is relative to `folder`, or to
/// the repository's root if it starts with `/`.
pub fn check_inside_repo(folder: &str, path: &Text, findings: &mut Findings) {
    let folder = if path.starts_with('/') {
        REPO_ROOT
    } else {
        folder
    };

    let mut depth = 0_usize;
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if depth == 0 => {
                let outside = INVALID_SOURCE.finding("this path leaves the repository");
                findings.push(outside.at(&path.span).hint("remove a `..`"));
                return;
            }
            ".." => depth -= 1,
            _ => depth += 1,
        }
    }
}
