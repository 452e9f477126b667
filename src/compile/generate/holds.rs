//! Pauses and freezes, as sync windows of AppProjects. They are added after the overlays, so that
//! no patch lifts one by accident.
//!
//! The root Application and the environments' parents are never held, since it is through them that
//! a hold is lifted. Nor may a parent wait for a child that is held, or it would take no new commit.

use serde_json::{Value, json};

use super::applications::APP_WAVE;
use super::argo;
use super::manifest::annotate;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::{Lenient, Manifest, app_project, application, kinds, slot};
use crate::text::Span;
use crate::zone::model::{Environment, Holds, Zone};
use crate::zone::names::{FREEZES, PAUSED, PLATFORM_PROJECT};

pub fn hold_environment(environment: &Environment, unit: &mut Unit) {
    let holds = &environment.holds;
    if holds.paused.is_none() && holds.freezes.is_empty() {
        return;
    }

    for object in &mut unit.objects {
        if object.body.is(kinds::APP_PROJECT) {
            let holds = environment.holds_on(object.body.name());
            add_windows(object, holds, ("applications", "*"));
        } else if object.body.is(kinds::APPLICATION) {
            hold_application(object, environment);
        }
    }
}

/// `unit` is the zone's own, whose one AppProject has the add-ons of every cluster.
pub fn hold_addons(zone: &Zone, unit: &mut Unit) {
    let Some(project) = unit.find_mut(kinds::APP_PROJECT, PLATFORM_PROJECT) else {
        return;
    };
    for cluster in &zone.clusters {
        let server = app_project::literal(&cluster.server);
        add_windows(project, &cluster.holds, ("clusters", &server));
    }
}

/// A paused Application also loses its automatic sync, so that the waves bring each back in turn.
fn hold_application(application: &mut Object, environment: &Environment) {
    let is_for_namespace = application.body.name() == environment.namespace_application_name();
    let holds = environment.holds_on(application.body.name());
    if is_for_namespace && !holds.freezes.is_empty() {
        // Argo CD's health check reads this, and does not have the parent wait out a freeze.
        annotate(&mut application.body, FREEZES, "true");
    }

    let Some(reason) = &holds.paused else {
        return;
    };
    annotate(&mut application.body, PAUSED, reason);
    application::stop_automation(&mut application.body);
    application.record_cause("/spec/syncPolicy", &reason.span);
    if is_for_namespace {
        // A sync does not wait for the health of its last wave.
        argo::set_wave(&mut application.body, APP_WAVE);
    }
}

/// `scope` is the field by which the windows select Applications, and its pattern.
fn add_windows(project: &mut Object, holds: &Holds, scope: (&str, &str)) {
    let (field, pattern) = scope;
    let mut add = |mut window: Value, cause: &Span| {
        window[field] = json!([pattern]);
        let windows = slot(&mut project.body, &["spec", "syncWindows"]);
        let position = windows.items().len();
        *windows = Value::from_iter(windows.items().iter().cloned().chain([window]));
        project.record_cause(format!("/spec/syncWindows/{position}"), cause);
    };

    if let Some(reason) = &holds.paused {
        // Unlike the lack of an automatic sync, this also stops a sync that is retrying.
        add(deny_window("* * * * *", "1h"), &reason.span);
    }
    for freeze in &holds.freezes {
        let mut window = deny_window(&freeze.cron, &freeze.length());
        window["timeZone"] = freeze.time_zone_name().into();
        add(window, &freeze.cron.span);
    }
}

fn deny_window(schedule: &str, duration: &str) -> Value {
    json!({"kind": "deny", "schedule": schedule, "duration": duration, "manualSync": true})
}
