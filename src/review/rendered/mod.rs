//! What Argo CD would apply: each Application's sources, rendered and put together as it does.
//!
//! A [`Renderer`] does the work that touches the outside world, one source at a time. [`Stage`] asks
//! it for the Applications of a zone, and gives each as an [`Application`] of [`Applied`] objects.

mod application;
mod applied;
mod hide;
mod live;
mod print;
mod selection;
mod stage;
mod unstable;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use application::Application;
pub use applied::Applied;
pub use hide::hide_secrets;
pub use print::print;
pub use selection::Selection;
pub use stage::Stage;

use super::live::Estate;
use crate::kube::schema::Schemas;
use crate::kube::{Manifest, slot};
use crate::text::{Result, code};

code! {
    pub SOURCE_UNAVAILABLE {
        name: "source-unavailable",
        severity: Error,
        waivable: true,
        finds: "A repository, a revision or a chart cannot be fetched, or with `--offline` is not in \
                the cache.",
        why: "What is not rendered is not judged, and Argo CD may fail on it too.",
        example: "$ zonegen verify --offline",
        fix: "Check the URL, the revision, and your own login for git or Helm. `--source URL=DIR` \
              reads a local checkout in its place.",
    }
}

code! {
    pub RENDER_FAILED {
        name: "render-failed",
        severity: Error,
        waivable: true,
        finds: "Helm or kustomize fails on a source, a file of it is no manifest, or it passes one of \
                zonegen's limits. A source that needs a plug-in or Jsonnet is not rendered either.",
        why: "Argo CD could not sync the app, or else zonegen cannot tell what it would apply.",
        example: "
            # api/README.md
            There is no chart here.
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Follow the message. Waive this for a source that only Argo CD can render.",
    }
}

pub trait Renderer: Sync {
    fn render(&self, request: &Request) -> Result<Rendering>;

    fn has_checkouts(&self) -> bool;

    /// Whether it reads this source of an Application from a checkout, in place of its repository.
    fn is_local(&self, source: &Value) -> bool;

    /// The cluster whose objects are judged in place of the apps' sources, if there is one.
    fn estate(&self) -> Option<&dyn Estate> {
        None
    }
}

/// One source of an Application.
pub struct Request<'a> {
    pub application: &'a Value,
    pub source: &'a Value,
    /// The value files that the build itself writes, by the names that the source gives them.
    pub built_files: BTreeMap<&'a str, String>,
    pub capabilities: &'a Capabilities,
}

/// What Argo CD knows beside the source when it renders one.
#[derive(Serialize)]
pub struct Capabilities {
    /// The cluster's version, such as `1.34.3`.
    pub kubernetes: String,
    /// Each as `group/version`, and as `group/version/Kind`.
    pub api_versions: Vec<String>,
    /// Whether its settings let a kustomization use charts.
    pub lets_kustomize_run_helm: bool,
    /// Whether they let a kustomization read files outside its folder.
    pub lets_kustomize_read_anywhere: bool,
}

/// What a source gives. It holds no secret, and so may be cached.
#[derive(Default, Serialize, Deserialize)]
pub struct Rendering {
    pub objects: Vec<RenderedObject>,
    pub undefined_values: Vec<UndefinedValue>,
    pub chart_version: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RenderedObject {
    pub body: Value,
    /// The template or the file that it came from.
    pub template: String,
    /// The fields that differ from one render to the next.
    pub unstable_fields: Vec<String>,
    /// Those of them in which the lines that differ are masked already.
    masked_fields: Vec<String>,
    /// If it is a ConfigMap, the keys that held a credential before that was hidden.
    pub credential_keys: Vec<String>,
    /// For each field with something hidden, 16 bits of a digest. They tell whether it has changed,
    /// and fit one in 65,536 of all values. They are never printed.
    pub marks: BTreeMap<String, u16>,
}

/// A value that is given to a chart, which neither defines nor reads it.
#[derive(Serialize, Deserialize)]
pub struct UndefinedValue {
    pub pointer: String,
    /// The value file that gives it. `None` for one that the spec gives.
    pub file: Option<String>,
    /// The key that was likely meant.
    pub meant: Option<String>,
}

impl RenderedObject {
    pub fn new(body: Value, template: String) -> Self {
        Self {
            body,
            template,
            unstable_fields: Vec::new(),
            masked_fields: Vec::new(),
            credential_keys: Vec::new(),
            marks: BTreeMap::new(),
        }
    }

    /// A namespaced object with no namespace gets the destination's. Any other loses its own.
    pub fn put_in_namespace(&mut self, destination: &str, schemas: &Schemas) {
        let body = &mut self.body;
        if !schemas.is_cluster_scoped(body) {
            if body.namespace().is_empty() {
                *slot(body, &["metadata", "namespace"]) = destination.into();
            }
        } else if let Some(Value::Object(metadata)) = body.get_mut("metadata") {
            metadata.shift_remove("namespace");
        }
    }
}
