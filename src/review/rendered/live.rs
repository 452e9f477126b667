//! What runs in a live namespace, in the form of rendered Applications.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::applied::{Applied, Content, SourceInSpec};
use super::{Application, Stage};
use crate::compile::layout::Folder;
use crate::compile::unit::{Scope, Unit};
use crate::kube::{Manifest, ObjectId};
use crate::review::live::{Estate, LiveNamespace};
use crate::text::{Finding, code};
use crate::zone::model::{App, Environment};

code! {
    OTHER_APPLICATION {
        name: "other-application",
        severity: Error,
        waivable: true,
        finds: "With `verify --live`: an app's objects, or the Namespace, are tracked by another Argo \
                CD Application, which may be gone already.",
        why: "zonegen's Applications take nothing from another by themselves, so their sync fails \
              with \"Shared resource found\".",
        example: "
            # cluster.yaml
            apiVersion: v1
            kind: Service
            metadata:
              name: api
              namespace: shop-dev
              annotations: { argocd.argoproj.io/tracking-id: 'shop-api:/Service:shop-dev/api' }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "While the environment is observed, delete the other Application without its objects, \
              and sync the new one once. `zonegen adopt` prints the commands.",
    }
}

impl Stage<'_> {
    /// The objects of one app. With no app, those of none, and what concerns the whole namespace.
    pub(super) fn running<'u>(
        &self,
        estate: &dyn Estate,
        environment: &'u Environment,
        unit: &Unit,
        app: Option<&'u App>,
    ) -> Application<'u> {
        let source = Arc::new(SourceInSpec {
            part: app.map_or(environment.reference(), |app| {
                environment.app_reference(app)
            }),
            app,
            span: app.map_or(&environment.name.span, |app| &app.name.span),
            values: &Value::Null,
            given_values: &[],
        });
        let mut made = Application {
            part: source.part.clone(),
            body: Value::Null,
            objects: Vec::new(),
            schemas: self
                .compiler
                .schemas(Scope::Environment(environment))
                .clone(),
            failures: Vec::new(),
            findings: Vec::new(),
        };
        let live = match estate.namespace(&environment.namespace) {
            Ok(live) => live,
            Err(fault) => {
                made.failures = fault.findings;
                return made;
            }
        };

        // zonegen's own objects take the place of any that have their names.
        let replaced: HashSet<ObjectId> = unit
            .below(Folder::Namespace)
            .map(|own| own.body.id())
            .collect();
        for object in live.objects_of(environment, app) {
            if !replaced.contains(&object.rendered.body.id()) {
                made.objects.push(Applied {
                    content: Content::Rendered(object.rendered.clone()),
                    source: Arc::clone(&source),
                });
            }
        }
        let found = other_applications(&live, environment, app).into_iter();
        made.findings = found
            .map(|finding| finding.at(source.span).in_part(&source.part))
            .collect();
        made
    }
}

fn other_applications(
    live: &LiveNamespace,
    environment: &Environment,
    app: Option<&App>,
) -> Vec<Finding> {
    let namespace = &environment.namespace;
    let Some(app) = app else {
        let own = environment.namespace_application_name();
        let others = live.owner.application.iter().filter(|other| **other != own);
        let finding = |other| {
            OTHER_APPLICATION
                .finding(format!("Namespace/{namespace} is tracked by the Application {other}"))
                .hint(format!(
                    "once that is gone, run `kubectl annotate namespace {namespace} argocd.argoproj.io/tracking-id-`"
                ))
        };
        return others.map(finding).collect();
    };

    let own = environment.application_name(&app.name);
    let objects = live.objects_of(environment, Some(app));
    let mut others: BTreeSet<&String> = objects
        .flat_map(|object| &object.owner.application)
        .collect();
    others.remove(&own);
    let finding = |other| {
        OTHER_APPLICATION
            .finding(format!("objects of app `{}` are tracked by the Application {other}", app.name))
            .hint(format!(
                "delete that without its objects, then run `argocd app sync {own}` while the environment is observed"
            ))
    };
    others.into_iter().map(finding).collect()
}
