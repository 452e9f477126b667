//! `zonegen render`: the objects of the chosen parts, as YAML.

use rayon::prelude::*;
use serde_json::Value;

use super::{Application, Selection, Stage};
use crate::compile::layout::Folder;
use crate::kube::annotations::{TRACKING_ID, is_never_applied};
use crate::kube::application::Destination;
use crate::kube::{Manifest, kinds, slot};
use crate::rules::Located;
use crate::text::credentials::hide_likely;
use crate::text::{Findings, Result, yaml};
use crate::zone::model::Environment;

/// The objects, each under a comment that says where it is from. It is an error if any source fails,
/// since a part of the objects could be taken for all.
pub fn print(stage: &Stage, selection: &Selection) -> Result<String> {
    let zone = &stage.compiler.zone;
    let environments = zone.environments.par_iter();
    let mut texts: Vec<Result<String>> = environments
        .filter(|environment| selection.touches(&environment.reference()))
        .map(|environment| of_environment(stage, environment, selection))
        .collect();
    for cluster in &zone.clusters {
        for addon in &cluster.addons {
            if selection.includes(&cluster.addon_reference(addon)) {
                texts.extend(stage.addon(cluster, addon).map(of_application));
            }
        }
    }

    let mut failures = Findings::default();
    let texts = texts
        .into_iter()
        .filter_map(|text| failures.ok_or_report(text));
    let text = texts.collect();
    failures.checkpoint()?;
    Ok(text)
}

fn of_environment(
    stage: &Stage,
    environment: &Environment,
    selection: &Selection,
) -> Result<String> {
    let unit = stage.compiler.environment(environment)?;
    let (part, mut text) = (environment.reference(), String::new());
    if selection.includes(&part) {
        let name = environment.namespace_application_name();
        for object in unit.below(Folder::Namespace) {
            let body = tracked(hide_likely(&object.body), &name, &environment.namespace);
            append(&mut text, &part, &body);
        }
    }
    for app in &environment.apps {
        if selection.includes(&environment.app_reference(app))
            && let Some(application) = stage.app(environment, &unit, app)
        {
            text += &of_application(application)?;
        }
    }
    Ok(text)
}

fn of_application(application: Application) -> Result<String> {
    if !application.failures.is_empty() {
        return Err(application.failures.into());
    }
    let namespace = Destination::of(&application.body).namespace;
    let mut text = String::new();
    for object in &application.objects {
        let (origin, body) = match object.template() {
            Some(template) => (
                format!("{}: {template}", object.part()),
                object.body().clone(),
            ),
            None => (object.part().to_owned(), hide_likely(object.body())),
        };
        append(
            &mut text,
            &origin,
            &tracked(body, application.body.name(), &namespace),
        );
    }
    Ok(text)
}

/// With the annotation by which Argo CD knows the Application's objects.
fn tracked(mut object: Value, application: &str, destination: &str) -> Value {
    if !object.is(kinds::CUSTOM_RESOURCE_DEFINITION) {
        let namespace = match object.namespace() {
            "" => destination,
            own => own,
        };
        let (group, kind, name) = (object.group(), object.kind(), object.name());
        let id = format!("{application}:{group}/{kind}:{namespace}/{name}");
        *slot(&mut object, &["metadata", "annotations", TRACKING_ID]) = id.into();
    }
    object
}

fn append(text: &mut String, origin: &str, object: &Value) {
    *text += &format!("---\n{}\n", yaml::comment(origin));
    if is_never_applied(object) {
        *text += "# Argo CD lists this hook, and never applies it.\n";
    }
    yaml::emit(text, object);
}
