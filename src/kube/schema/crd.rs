//! The schemas that CustomResourceDefinitions give.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_path_to_error::Segment;

use super::node::{Child, Schema};
use crate::kube::kinds::KindScopes;
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::pointer;

#[derive(Default)]
pub struct Crds {
    /// By API group and kind, the schema of each version that is served.
    kinds: BTreeMap<(String, String), Versions>,
    pub(super) scopes: KindScopes,
}

pub(super) type Versions = BTreeMap<String, Schema>;

/// Why a document gives no schema.
pub struct InvalidCrd {
    pub pointer: String,
    pub reason: String,
}

impl Crds {
    /// Those among the manifests. One that is broken gives no schema, and is judged as a manifest.
    pub fn among<'a>(manifests: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut crds = Self::default();
        for manifest in manifests {
            crds.add(manifest).ok();
        }
        crds
    }

    /// Adds a CRD, in place of any earlier one of its kind.
    pub fn add(&mut self, crd: &Value) -> Result<(), InvalidCrd> {
        let invalid = |pointer: &str, reason: &str| InvalidCrd {
            pointer: pointer.to_owned(),
            reason: reason.to_owned(),
        };
        if !crd.is(kinds::CUSTOM_RESOURCE_DEFINITION) {
            return Err(invalid("/kind", "this is not a CustomResourceDefinition"));
        }
        let spec = &crd["spec"];
        let (group, kind) = (spec["group"].text(), spec["names"]["kind"].text());
        if group.is_empty() || kind.is_empty() || spec["versions"].items().is_empty() {
            return Err(invalid(
                "/spec",
                "this CRD lacks its `group`, `names.kind` or `versions`",
            ));
        }

        let mut versions = Versions::new();
        for (position, version) in spec["versions"].items().iter().enumerate() {
            let at = format!("/spec/versions/{position}/schema/openAPIV3Schema");
            let declared = &version["schema"]["openAPIV3Schema"];
            if !declared.is_object() {
                return Err(invalid(&at, "this version has no `schema.openAPIV3Schema`"));
            }
            if version["served"] != false {
                versions.insert(version["name"].text().to_owned(), read(declared, at)?);
            }
        }
        self.kinds
            .insert((group.to_owned(), kind.to_owned()), versions);
        self.scopes.learn(crd);
        Ok(())
    }

    pub fn append(&mut self, mut later: Self) {
        self.kinds.append(&mut later.kinds);
        self.scopes.append(later.scopes);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    /// Each kind that is served, after its API version.
    pub(super) fn served(&self) -> impl Iterator<Item = (String, &str)> {
        self.kinds.iter().flat_map(|((group, kind), versions)| {
            let versions = versions.keys();
            versions.map(move |version| (format!("{group}/{version}"), kind.as_str()))
        })
    }

    pub(super) fn versions(&self, group: &str, kind: &str) -> Option<&Versions> {
        self.kinds.get(&(group.to_owned(), kind.to_owned()))
    }
}

fn read(declared: &Value, mut at: String) -> Result<Schema, InvalidCrd> {
    let fault = match serde_path_to_error::deserialize::<_, Schema>(declared) {
        Ok(mut schema) => {
            // The server drops or ignores the status that a manifest brings.
            let anything = Child::Own(Box::new(Schema::anything()));
            schema.properties.insert("status".to_owned(), anything);
            return Ok(schema);
        }
        Err(fault) => fault,
    };

    for segment in fault.path() {
        at = match segment {
            Segment::Seq { index } => format!("{at}/{index}"),
            Segment::Map { key } => pointer::child(&at, key),
            _ => at,
        };
    }
    Err(InvalidCrd {
        pointer: at,
        reason: format!("this is not a valid schema: {}", fault.inner()),
    })
}
