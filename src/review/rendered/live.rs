//! What runs in a live namespace, in the form of rendered Applications.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::applied::{Applied, Content, SourceInSpec};
use super::{Application, Stage};
use crate::compile::layout::Folder;
use crate::compile::unit::{Scope, Unit};
use crate::kube::annotations::TRACKING_ID;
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

code! {
    REPLACED_OBJECT {
        name: "replaced-object",
        severity: Warning,
        waivable: true,
        finds: "With `verify --live`: the namespace has a policy, a quota or another object with the \
                name of one that zonegen generates.",
        why: "zonegen's takes its place, and what only the old one allowed is closed.",
        example: "
            # cluster.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata: { name: allow-dns, namespace: shop-dev }
            spec: { podSelector: {}, egress: [to: [ipBlock: { cidr: 169.254.20.10/32 }]] }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Say in the spec what the old one says, or copy it under another name.",
    }
}

code! {
    NOTHING_RUNS {
        name: "nothing-runs",
        severity: Warning,
        waivable: true,
        finds: "With `verify --live`: the environment's namespace has no pod.",
        why: "The context may lead to another cluster, and then the verdict says nothing.",
        example: "
            # cluster.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: settings, namespace: shop-dev }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Check `--context`. For an app that is not deployed yet, leave out `--live`.",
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
        let schemas = self.compiler.schemas(Scope::Environment(environment));
        let mut made = Application::empty(&source.part, schemas);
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
        let mut found = match app {
            Some(app) => other_owners_of_app(&live, environment, app),
            None => Vec::from_iter(other_owner_of_namespace(&live, environment)),
        };
        for object in live.objects_of(environment, app) {
            let body = &object.rendered.body;
            if replaced.contains(&body.id()) {
                let message = format!(
                    "zonegen's {} would replace the one that is there",
                    body.title()
                );
                let hint = "say in the spec what it says, or copy it under another name";
                found.push(REPLACED_OBJECT.finding(message).hint(hint));
            } else {
                made.objects.push(Applied {
                    content: Content::Rendered(object.rendered.clone()),
                    source: Arc::clone(&source),
                });
            }
        }
        if app.is_none() && live.pods.is_empty() {
            let empty = NOTHING_RUNS.finding(format!("no pod runs in {}", environment.namespace));
            found.push(empty.hint("check that the context leads to the right cluster"));
        }
        made.findings = found
            .into_iter()
            .map(|finding| finding.at(source.span).in_part(&source.part))
            .collect();
        made
    }
}

fn other_owner_of_namespace(live: &LiveNamespace, environment: &Environment) -> Option<Finding> {
    let other = live.owner.application.as_ref()?;
    if *other == environment.namespace_application_name() {
        return None;
    }
    let namespace = &environment.namespace;
    let message = format!("Namespace/{namespace} is tracked by the Application {other}");
    let hint =
        format!("once that is gone, run `kubectl annotate namespace {namespace} {TRACKING_ID}-`");
    Some(OTHER_APPLICATION.finding(message).hint(hint))
}

fn other_owners_of_app(live: &LiveNamespace, environment: &Environment, app: &App) -> Vec<Finding> {
    let own = environment.application_name(&app.name);
    let objects = live.objects_of(environment, Some(app));
    let mut others: BTreeSet<&String> = objects
        .flat_map(|object| &object.owner.application)
        .collect();
    others.remove(&own);

    let mut findings = Vec::new();
    for other in others {
        let name = &app.name;
        let message = format!("objects of app `{name}` are tracked by the Application {other}");
        let hint = format!(
            "delete that without its objects, then run `argocd app sync {own}` while the \
             environment is observed"
        );
        findings.push(OTHER_APPLICATION.finding(message).hint(hint));
    }
    findings
}
