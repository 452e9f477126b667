//! How an environment's `source` is laid over its project's, when it is of another type or has a
//! chart in place of a path.

use crate::text::{Findings, Text};
use crate::zone::resolve::layers::Layers;
use crate::zone::spec::{self, Location, SourceType};

/// What the project and the environment say of a source.
pub struct Levels<'a> {
    pub r#type: SourceType,
    pub all: Layers<'a, spec::Source>,
    /// From the level that last changed the type.
    since_type: Layers<'a, spec::Source>,
}

impl<'a> Levels<'a> {
    pub fn new(all: Layers<'a, spec::Source>) -> Self {
        let mut r#type = SourceType::Helm;
        let mut since_type = Vec::new();
        for level in all.iter() {
            let implied = text_of(&level.chart).map(|_| SourceType::Helm);
            let given = level.r#type.as_ref().map(|given| given.value).or(implied);
            if let Some(given) = given
                && given != r#type
            {
                r#type = given;
                since_type.clear();
            }
            since_type.push(level);
        }

        Self {
            r#type,
            all,
            since_type: Layers::new(since_type),
        }
    }

    /// The levels at which the fields of one type count. A project's Helm values are no fault in an
    /// environment that deploys a kustomization instead.
    pub fn for_fields_of(&self, r#type: SourceType) -> &Layers<'a, spec::Source> {
        if r#type == self.r#type {
            &self.all
        } else {
            &self.since_type
        }
    }
}

fn text_of(location: &Option<Location>) -> Option<&Text> {
    location.as_ref()?.0.as_ref()
}

/// The `path` and the `chart`. A level that gives either replaces both.
pub fn nearest_location<'a>(
    layers: &Layers<'a, spec::Source>,
) -> (Option<&'a Text>, Option<&'a Text>) {
    let (mut path, mut chart) = (None, None);
    for level in layers.iter() {
        let given = (text_of(&level.path), text_of(&level.chart));
        if given.0.is_some() || given.1.is_some() {
            (path, chart) = given;
        } else {
            if level.path.is_some() {
                path = None;
            }
            if level.chart.is_some() {
                chart = None;
            }
        }
    }
    (path, chart)
}

/// Refuses a level that goes from a folder to a chart, or back, and keeps the other's repository.
pub fn refuse_inherited_repo(layers: &Layers<spec::Source>, findings: &mut Findings) {
    for (farther, nearer) in layers.iter().zip(layers.iter().skip(1)) {
        let to_chart = text_of(&farther.path).and(text_of(&nearer.chart));
        let to_path = text_of(&farther.chart).and(text_of(&nearer.path));
        if let Some(location) = to_chart.or(to_path)
            && let Some(repo) = &farther.repo
            && nearer.repo.is_none()
        {
            findings.push(spec::inherited_repo_error(&location.span, &repo.span));
        }
    }
}
