//! Renders an entry of the catalogue for one cluster: chooses its version, and runs its template.

use serde_json::{Value, json};

use super::scheduling;
use crate::kube::Image;
use crate::text::yaml::{Map, Node};
use crate::text::{Findings, Result, Text};
use crate::zone::catalog::{self, Entry, Rendered};
use crate::zone::model::{Chart, Cluster, GitFolder, Release};
use crate::zone::resolve::mirrors::Mirrors;
use crate::zone::resolve::{Context, values};
use crate::zone::spec::{self, Cni};

const DEFAULT_TEMPLATE: &str = "render.yaml.tera";

/// An entry of the catalogue, and what the spec asks of it.
pub struct Request<'a> {
    /// The entry's folder in the catalogue.
    pub folder: &'a str,
    pub entry: &'a Entry,
    /// What messages call the add-on. Its span is the line of the spec that they point at.
    pub name: &'a Text,
    pub namespace: &'a str,
    pub pinned_version: Option<&'a Text>,
    /// Its key in `addons.lock`.
    pub lock_key: &'a str,
    /// Every option, with the entry's defaults filled in.
    pub options: Value,
    /// The options that the spec sets, which a version's own defaults must not override.
    pub given_options: Option<&'a Node>,
}

/// The result of rendering a [`Request`].
pub struct Installation {
    pub release: Release,
    pub charts: Vec<Chart>,
    pub folders: Vec<GitFolder>,
    /// The template's whole output.
    pub rendered: Rendered,
}

impl Request<'_> {
    /// Chooses the version and runs its template. A fault that prevents either is returned, and
    /// any other goes to `findings`.
    pub fn render(
        mut self,
        context: &Context,
        cluster: &Cluster,
        findings: &mut Findings,
    ) -> Result<Installation> {
        let pinned = self.pinned_version;
        if let Some(version) = pinned {
            values::check_argument("version", version, findings);
        }
        let locked = context.lock.get(self.lock_key);
        let choice = self
            .entry
            .choose(self.name, &cluster.kubernetes, pinned, locked)?;
        let metadata = choice.metadata;
        self.apply_version_defaults(&metadata.options);

        let mirrors = &context.mirrors;
        let cluster_spec = context.spec_of(cluster);
        let variables = json!({
            "addon": {
                "name": self.name.value,
                "namespace": self.namespace,
                "version": choice.version,
            },
            "zone": {"name": context.spec.name.value},
            "argocd": {"namespace": context.argocd_namespace.value},
            "cluster": describe_cluster(cluster, cluster_spec),
            "options": self.options,
            "images": describe_images(&metadata.images, mirrors),
            "scheduling": scheduling::resolve(&cluster_spec.scheduling, findings),
        });
        let template = metadata.template.as_deref().unwrap_or(DEFAULT_TEMPLATE);
        let rendered = context
            .catalog
            .render(&format!("{}/{template}", self.folder), &variables)
            .map_err(|fault| fault.blamed_on(&self.name.span))?;

        let mut charts = Vec::new();
        for (release, chart) in rendered.charts()? {
            charts.push(resolve_chart(release, chart, &choice.version, mirrors));
        }
        let images = metadata
            .images
            .iter()
            .map(|(_, upstream)| (upstream.clone(), mirrors.image(upstream)))
            .collect();
        let folders = rendered.folders.iter().map(|folder| GitFolder {
            repo: mirrors.url(&folder.repo),
            upstream: folder.repo.clone(),
            revision: folder.revision.clone(),
            path: folder.path.clone(),
        });
        Ok(Installation {
            charts,
            folders: folders.collect(),
            release: Release {
                main_image: self.entry.main_image(&choice.version).map(str::to_owned),
                version: choice.version,
                reason: choice.reason,
                from_catalog: pinned.is_none(),
                images,
            },
            rendered,
        })
    }

    fn apply_version_defaults(&mut self, defaults: &Map<Value>) {
        for (option, default) in defaults.iter() {
            let given = self.given_options.and_then(|given| given.get(option));
            if given.is_none() {
                self.options[option.as_str()] = default.clone();
            }
        }
    }
}

/// The template's variable `cluster`.
fn describe_cluster(cluster: &Cluster, spec: &spec::Cluster) -> Value {
    let cni = match spec.cni {
        None | Some(Cni::Standard) => None,
        Some(cni) => Some(cni.to_string()),
    };
    let addons: Value = spec.addons.names().map(|name| name.as_str()).collect();

    json!({
        "name": cluster.name.value,
        "kubernetes": cluster.kubernetes.short(),
        "minor": cluster.kubernetes.minor,
        "distribution": cluster.distribution.to_string(),
        "cni": cni,
        "knowsApiServer": !cluster.profile.api_server.is_empty(),
        "addons": addons,
    })
}

/// The template's variable `images`: each after mirrors, in all the parts that charts ask for.
fn describe_images(images: &Map<String>, mirrors: &Mirrors) -> Value {
    let mut described = json!({});
    for (key, upstream) in images.iter() {
        let reference = mirrors.image(upstream);
        let image = Image::parse(&reference);
        described[key.as_str()] = json!({
            "registry": image.registry,
            "repository": image.repository,
            "name": image.name(),
            "tag": image.tag(),
            "ref": reference,
        });
    }
    described
}

/// A chart that names no version of its own has the add-on's.
fn resolve_chart(
    release: String,
    chart: catalog::Chart,
    addon_version: &str,
    mirrors: &Mirrors,
) -> Chart {
    let values = match chart.values {
        Some(values) if values.is_object() => values,
        _ => json!({}),
    };
    Chart {
        release,
        repo: mirrors.url(&chart.repo),
        upstream: chart.repo,
        name: chart.chart,
        in_git: false,
        version: chart.version.unwrap_or_else(|| addon_version.to_owned()),
        values,
        given_values: Vec::new(),
    }
}
