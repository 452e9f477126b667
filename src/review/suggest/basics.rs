//! A selector for each app that has none that works, and a quota to start from.

use serde_json::{Value, json};

use super::Suggestion;
use crate::kube::annotations::is_never_applied;
use crate::kube::pods::{Pods, selector_of_service};
use crate::kube::{Labels, Lenient, Manifest, kinds, selector};
use crate::review::rendered::Application;
use crate::rules::{self, Located};
use crate::text::finding::{Edit, Remedy};
use crate::zone::model::{App, Environment};

/// The pods of one workload, and those of their labels that no release changes.
struct Labelled {
    pods: Pods,
    stable: Labels,
}

/// `applications` are those of the environment's apps.
pub fn basics(environment: &Environment, applications: &[(&App, Application)]) -> Vec<Suggestion> {
    let of_each: Vec<(&App, Vec<Labelled>)> = applications
        .iter()
        .map(|(app, application)| (*app, workloads_of(application)))
        .collect();

    let mut suggestions = Vec::new();
    for (app, own) in &of_each {
        let given = selector::of(app.selector());
        if app.has_selector && own.iter().any(|workload| workload.pods.may_match(&given)) {
            continue;
        }
        let others = of_each
            .iter()
            .filter(|(other, _)| other.name.value != app.name.value);
        let others = Vec::from_iter(others.flat_map(|(_, workloads)| workloads));
        suggestions.extend(selector_for(environment, app, own, &others));
    }
    suggestions.extend(least_quota(environment));
    suggestions
}

/// Those behind an Ingress or a route come first, and hooks last.
fn workloads_of(application: &Application) -> Vec<Labelled> {
    let objects = application
        .objects
        .iter()
        .filter(|object| !object.is_built());
    let objects = Vec::from_iter(
        objects
            .map(Located::body)
            .filter(|body| !is_never_applied(body)),
    );

    let mut workloads = Vec::new();
    for body in &objects {
        for pods in Pods::of(body).into_iter().chain(rules::operated_pods(body)) {
            // A workload's own selector cannot change.
            let mut stable = body["spec"]["selector"]["matchLabels"].to_labels();
            if stable.is_empty() {
                stable = pods.identifying_labels();
            }
            workloads.push(Labelled { pods, stable });
        }
    }
    workloads.dedup_by(|one, other| one.pods.title == other.pods.title);

    let routed = routed_selectors(&objects);
    let is_routed = |pods: &Pods| routed.iter().any(|selector| pods.may_match(selector));
    workloads.sort_by_key(|workload| (workload.pods.is_hook, !is_routed(&workload.pods)));
    workloads
}

/// The selectors of the Services that an Ingress or a route names.
fn routed_selectors(objects: &[&Value]) -> Vec<Value> {
    let routed = Vec::from_iter(
        objects
            .iter()
            .flat_map(|route| rules::routed_services(route)),
    );
    let services = objects
        .iter()
        .filter(|object| object.is(kinds::SERVICE) && routed.contains(&object.name()));
    services
        .filter_map(|service| selector_of_service(service))
        .collect()
}

/// Takes the labels of the first workload, and keeps those that each further one has too, for as
/// long as they match no other app's pods.
fn selector_for(
    environment: &Environment,
    app: &App,
    own: &[Labelled],
    others: &[&Labelled],
) -> Option<Suggestion> {
    let matches =
        |labels: &Labels, workload: &Labelled| workload.pods.may_match(&selector::of(labels));
    let stranger = |labels: &Labels| others.iter().find(|other| matches(labels, other));

    let mut labels = own
        .iter()
        .find(|first| !first.stable.is_empty())?
        .stable
        .clone();
    for workload in own {
        let mut shared = labels.clone();
        shared.retain(|key, value| workload.pods.labels.get(key) == Some(value));
        if !shared.is_empty() && stranger(&shared).is_none() {
            labels = shared;
        }
    }

    let (matched, missed): (Vec<&Labelled>, Vec<&Labelled>) =
        own.iter().partition(|workload| matches(&labels, workload));
    let keys = ["apps", &app.name, "selector"];
    let mut remedy = Remedy::new(environment.reference(), &keys, Edit::Set(json!(labels)));
    if !missed.is_empty() {
        remedy = remedy.guessing(&format!(
            "it need not match {}, whose labels are others",
            titles(&missed)
        ));
    }
    if let Some(other) = stranger(&labels) {
        remedy = remedy.guessing(&format!(
            "it may match {} of another app too",
            other.pods.title
        ));
    }
    let evidence = vec![format!(
        "the pods of {} have these labels",
        titles(&matched)
    )];
    Some(Suggestion { remedy, evidence })
}

fn titles(workloads: &[&Labelled]) -> String {
    Vec::from_iter(
        workloads
            .iter()
            .map(|workload| workload.pods.title.as_str()),
    )
    .join(", ")
}

/// Room for one container, for each resource that has no quota. Verifying then raises it.
fn least_quota(environment: &Environment) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for (resource, limit) in &environment.container_defaults.limits {
        if !environment.quota.contains_key(resource) {
            let edit = Edit::Set(limit.quantity.to_value());
            suggestions.push(Suggestion {
                remedy: Remedy::new(
                    environment.reference(),
                    &["quota", &resource.to_string()],
                    edit,
                ),
                evidence: vec![format!(
                    "there is no quota for {resource}, and this has room for every pod"
                )],
            });
        }
    }
    suggestions
}
