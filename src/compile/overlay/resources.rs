//! Overlays' extra manifests, and where each belongs.
//!
//! A manifest goes to every environment in scope, or only to the one whose namespace it names. One that is
//! cluster-scoped or names another namespace goes once to each cluster, if the overlay is the zone's or a cluster's.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::file::Reader;
use super::{Overlays, Pass};
use crate::compile::generate::{self, EXTRAS_FILE};
use crate::compile::object::{Cause, Object, Role, Scope, Unit};
use crate::kube::{Manifest, kinds, slot};
use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Node};
use crate::text::{Result, Span, Spanned, Text, error};
use crate::zone::model::Zone;

pub struct Resource {
    pub span: Span,
    content: Content,
}

enum Content {
    Fixed(Vec<Spanned<Value>>),
    Template(Box<Template>),
}

impl Resource {
    pub fn load(path: &Text, read: Reader) -> Result<Self> {
        let content = match path.ends_with(".tera") {
            true => Content::Template(Box::new(Template::new(read(path)?)?)),
            false => Content::Fixed(manifests(&yaml::parse(read(path)?)?)?),
        };
        Ok(Self {
            span: path.span.clone(),
            content,
        })
    }

    /// Where each of its manifests was written. A template's are not known until it is rendered.
    pub fn written(&self) -> impl Iterator<Item = &Span> {
        let fixed = if let Content::Fixed(manifests) = &self.content {
            &manifests[..]
        } else {
            &[]
        };
        fixed.iter().map(|manifest| &manifest.span)
    }

    fn manifests(&self, context: &Value) -> Result<Cow<'_, [Spanned<Value>]>> {
        match &self.content {
            Content::Fixed(manifests) => Ok(manifests.into()),
            Content::Template(template) => {
                Ok(manifests(&template.render_strictly(context)?)?.into())
            }
        }
    }
}

fn manifests(documents: &[Node]) -> Result<Vec<Spanned<Value>>> {
    let read = |node: &Node| {
        conceal_secrets(node);
        if node.entries().is_empty() {
            let hint = "give it `apiVersion`, `kind` and `metadata.name`";
            return Err(error("this is not a manifest")
                .at(&node.span)
                .hint(hint)
                .into());
        }
        Spanned::<Value>::from_node(node)
    };
    documents
        .iter()
        .flat_map(Node::unlisted)
        .map(read)
        .collect()
}

/// A plaintext Secret is refused later, and that error must not show it.
pub fn conceal_secrets(manifest: &Node) {
    if manifest
        .text_at("kind")
        .is_some_and(|kind| kind.ends_with("Secret"))
    {
        ["data", "stringData", "spec"]
            .iter()
            .filter_map(|field| manifest.get(field))
            .for_each(Node::conceal);
    }
}

impl Overlays {
    /// Adds what belongs in `unit` of a resource of the overlay at `position` in its chain. False if nothing does.
    pub(super) fn place(
        &self,
        zone: &Zone,
        resource: &Resource,
        position: usize,
        unit: &mut Unit,
        pass: &mut Pass,
    ) -> bool {
        let known = unit.objects.len();
        let object = |file: &'static str, body, span: &Span| {
            Object::new(file, body, Cause::Overlay(span.clone())).with_role(Role::Given)
        };
        match unit.scope {
            Scope::Zone => {}
            // A template that needs an environment fails here, and has its turn in each of them.
            Scope::Cluster(cluster) => {
                let manifests = resource.manifests(pass.context).unwrap_or_default();
                let ours = manifests
                    .iter()
                    .filter(|manifest| self.is_cluster_wide(manifest, cluster.index));
                unit.objects
                    .extend(ours.map(|it| object(EXTRAS_FILE, it.value.clone(), &it.span)));
            }
            Scope::Environment(environment) => {
                let (cluster, namespace) = (environment.cluster, environment.namespace.as_str());
                let is_the_clusters = || {
                    position < zone.clusters[cluster].overlays.len()
                        && resource
                            .manifests(&super::context(
                                zone,
                                Scope::Cluster(&zone.clusters[cluster]),
                            ))
                            .is_ok()
                };
                let Some(manifests) = pass.findings.keep(resource.manifests(pass.context)) else {
                    return true;
                };
                for manifest in manifests.iter() {
                    let body = generate::in_namespace(manifest.value.clone(), namespace);
                    let is_wide = self.is_cluster_wide(&body, cluster);
                    if if is_wide {
                        is_the_clusters()
                    } else {
                        body.namespace() != namespace
                    } {
                        continue;
                    }
                    if kinds::is_cluster_scoped(&body) {
                        allow(
                            unit,
                            &environment.application("namespace"),
                            &body,
                            &manifest.span,
                        );
                    }
                    unit.objects
                        .push(object("namespace/resources.yaml", body, &manifest.span));
                }
            }
        }
        unit.objects.len() > known
    }

    fn is_cluster_wide(&self, body: &Value, cluster: usize) -> bool {
        let namespace = body.namespace();
        kinds::is_cluster_scoped(&body)
            || !(namespace.is_empty() || self.tenants.contains(&(cluster, namespace.to_owned())))
    }
}

/// Lets the namespace Application's AppProject apply just this cluster-scoped object.
fn allow(unit: &mut Unit, project: &str, body: &Value, span: &Span) {
    let is_project = |it: &&mut Object| it.body.kind() == "AppProject" && it.body.name() == project;
    if let Some(project) = unit.objects.iter_mut().find(is_project) {
        let mut widened = project.body.clone();
        let list = slot(&mut widened, &["spec", "clusterResourceWhitelist"]);
        let entry = json!({"group": body.group(), "kind": body.kind(), "name": body.name()});
        *list = list.items().iter().cloned().chain([entry]).collect();
        project.change(widened, span);
    }
}
