//! What a source takes from elsewhere: value files from another repository, and images.

use std::collections::BTreeMap;

use super::source::{REPO_ROOT, check_inside_repo};
use crate::kube::Image;
use crate::text::{Findings, RepositoryId, Text};
use crate::zone::model::{AppSource, KustomizeImage, ValuesSource};
use crate::zone::resolve::layers::Layers;
use crate::zone::resolve::mirrors::Mirrors;
use crate::zone::resolve::values;
use crate::zone::spec::{self, INVALID_SOURCE};

/// `valuesFrom`, each field from the nearest level that sets it.
pub fn values_from(
    layers: &Layers<spec::Source>,
    source: &AppSource,
    mirrors: &Mirrors,
    findings: &mut Findings,
) -> Option<ValuesSource> {
    let span = &layers.nearest(|level| &level.values_from)?.span;
    let given = layers.iter().flat_map(|level| &level.values_from);
    let layers = Layers::new(given.map(|level| &level.value));
    let repo = layers.nearest(|level| &level.repo);
    let files = layers.nearest(|level| &level.files);
    // An environment does without what its project has.
    if files.is_some_and(Vec::is_empty) {
        return None;
    }

    let is_charts_repo = !source.is_chart
        && repo.is_some_and(|repo| RepositoryId::of(repo) == RepositoryId::of(&source.upstream));
    let of_chart = is_charts_repo.then_some(&source.revision);
    let revision = layers.nearest(|level| &level.revision).or(of_chart);
    let (Some(repo), Some(revision), Some(files)) = (repo, revision, files) else {
        let incomplete = INVALID_SOURCE
            .finding("`valuesFrom` is incomplete")
            .at(span);
        findings.push(incomplete.hint("give it `repo`, `revision` and `files`"));
        return None;
    };

    if of_chart.is_some_and(|of_chart| of_chart.value != revision.value) {
        findings.push(
            INVALID_SOURCE
                .finding("Argo CD cannot take a chart and its values from two revisions of one repository")
                .at(&revision.span)
                .also(&source.revision.span, "the chart's")
                .hint("leave this one out, and the values follow the chart"),
        );
    }
    values::check_repo(repo, findings);
    values::check_argument("revision", revision, findings);
    for file in files {
        values::check_argument("value file", file, findings);
        check_inside_repo(REPO_ROOT, file, findings);
    }

    Some(ValuesSource {
        repo: repo.derive(mirrors.url(repo)),
        upstream: repo.value.clone(),
        revision: revision.clone(),
        files: files.clone(),
    })
}

/// `images`, sorted by the name that each replaces. Of two for one name, the later wins.
pub fn images(
    layers: &Layers<spec::Source>,
    mirrors: &Mirrors,
    findings: &mut Findings,
) -> Vec<KustomizeImage> {
    let mut by_name = BTreeMap::new();
    for written in layers
        .iter()
        .flat_map(|level| &level.images)
        .flat_map(|list| &list.value)
    {
        let Some((name, replacement)) = split(written) else {
            findings.push(
                INVALID_SOURCE
                    .finding("this is not an image to set")
                    .at(&written.span)
                    .hint("write `name:tag`, `name@digest` or `old=new:tag`"),
            );
            continue;
        };

        let image = mirrors.mirrored_image(replacement);
        let argument = if image.pulled == replacement {
            written.clone()
        } else {
            written.derive(format!("{name}={}", image.pulled))
        };
        by_name.insert(name, KustomizeImage { argument, image });
    }
    by_name.into_values().collect()
}

/// The name that the kustomization has, and the image that takes its place.
fn split(written: &Text) -> Option<(&str, &str)> {
    let is_reference = |text: &str| {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-/:@".contains(letter);
        text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && !text.ends_with([':', '@'])
            && text.chars().all(is_allowed)
    };
    let (name, replacement) = match written.split_once('=') {
        Some(pair) => pair,
        None => match Image::parse(written).version {
            "" => return None,
            version => (written.strip_suffix(version)?, written.as_str()),
        },
    };
    (is_reference(name) && is_reference(replacement)).then_some((name, replacement))
}
