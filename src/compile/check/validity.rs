//! Objects that the API server would refuse.

use crate::compile::object::{Object, Role};
use crate::compile::unit::{Scope, Unit};
use crate::kube::schema::Schemas;
use crate::kube::{Lenient, Manifest};
use crate::rules::server::{self, Server};
use crate::rules::{INVALID_MANIFEST, Located};
use crate::text::{Finding, Findings};

/// Refuses what is not one whole object. No other check could make sense of it.
pub fn require_manifest(object: &Object) -> Result<(), Finding> {
    let body = &object.body;
    if body["apiVersion"].text().is_empty() || body.kind().is_empty() || body.name().is_empty() {
        let finding = INVALID_MANIFEST
            .finding("this is not a manifest")
            .hint("give it `apiVersion`, `kind` and `metadata.name`");
        return Err(object.locate("/kind", finding));
    }
    // A list is refused, since Argo CD would unpack it and apply items that have passed no check.
    if body["items"].is_array() {
        let finding = INVALID_MANIFEST
            .finding(format!("{} is a list of manifests", body.title()))
            .hint("write each of them by itself");
        return Err(object.locate("/items", finding));
    }
    Ok(())
}

pub fn check(unit: &Unit, object: &Object, schemas: &Schemas, findings: &mut Findings) {
    // It only stands for a file, whose shape was checked when it was read.
    if matches!(object.role, Role::Sealed(_)) {
        return;
    }
    let server = Server {
        schemas,
        may_have_object: matches!(unit.scope, Scope::Cluster(_))
            && object.role == Role::UserWritten,
    };
    server::check(object, server, findings);
}
