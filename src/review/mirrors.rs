//! The charts, git repositories and images that an air-gapped zone must mirror.

use std::collections::BTreeSet;
use std::fmt;

use crate::kube::Image;
use crate::zone::catalog;
use crate::zone::model::{AppSource, Chart, Console, Zone};

/// Something that Argo CD or a node fetches.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Artifact {
    pub kind: ArtifactKind,
    pub upstream: String,
    /// Where the zone fetches it, once its `mirrors` are applied.
    pub taken_from: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum ArtifactKind {
    Chart,
    Git,
    Image,
}

/// All that the spec and the catalogue name. The images inside tenants' charts are not known.
pub fn artifacts(zone: &Zone) -> BTreeSet<Artifact> {
    let mut artifacts = BTreeSet::new();
    for addon in catalog::installed(zone) {
        artifacts.extend(addon.charts.iter().map(Artifact::addon_chart));
        for (upstream, pulled) in &addon.release.images {
            artifacts.insert(Artifact::image(upstream, pulled));
        }
    }

    let addons = zone.clusters.iter().flat_map(|cluster| &cluster.addons);
    for folder in addons.flat_map(|addon| &addon.folders) {
        artifacts.insert(Artifact {
            kind: ArtifactKind::Git,
            upstream: format!("{} {} {}", folder.upstream, folder.path, folder.revision),
            taken_from: folder.repo.clone(),
        });
    }

    if let Some(console) = &zone.console {
        artifacts.insert(Artifact {
            kind: ArtifactKind::Git,
            upstream: Console::UPSTREAM_CHARTS.to_owned(),
            taken_from: console.charts.clone(),
        });
    }

    for environment in &zone.environments {
        for app in &environment.apps {
            artifacts.insert(Artifact::app_source(&app.source));
            if let Some(values) = &app.source.values_from {
                artifacts.insert(Artifact {
                    kind: ArtifactKind::Git,
                    upstream: values.upstream.clone(),
                    taken_from: values.repo.to_string(),
                });
            }
            let of_migration = app.migration.iter().flat_map(|migration| &migration.images);
            let of_source = app.source.images.iter().map(|set| &set.image);
            for image in of_migration.chain(of_source) {
                artifacts.insert(Artifact::image(&image.upstream, &image.pulled));
            }
        }
    }
    artifacts
}

impl Artifact {
    fn addon_chart(chart: &Chart) -> Self {
        let kind = if chart.in_git {
            ArtifactKind::Git
        } else {
            ArtifactKind::Chart
        };
        Self {
            kind,
            upstream: format!("{} {} {}", chart.upstream, chart.name, chart.version),
            taken_from: chart.repo.clone(),
        }
    }

    fn app_source(source: &AppSource) -> Self {
        let kind = if source.is_chart {
            ArtifactKind::Chart
        } else {
            ArtifactKind::Git
        };
        Self {
            kind,
            upstream: source.upstream.clone(),
            taken_from: source.repo.to_string(),
        }
    }

    /// Names the image in full, as `mirrors` matches it: `redis` is `docker.io/library/redis`.
    fn image(upstream: &str, pulled: &str) -> Self {
        let upstream = Image::parse(upstream);
        Self {
            kind: ArtifactKind::Image,
            upstream: format!("{}{}", upstream.name(), upstream.version),
            taken_from: pulled.to_owned(),
        }
    }
}

impl fmt::Display for ArtifactKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Chart => "chart",
            Self::Git => "git",
            Self::Image => "image",
        })
    }
}
