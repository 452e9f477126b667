//! Whether each AppProject permits its Applications and what they apply. One refusal fails a whole sync.

use serde_json::Value;

use crate::compile::object::{Cause, Object, Role, Unit};
use crate::kube::kinds;
use crate::kube::{Manifest, app_project};
use crate::text::{Findings, error};
use crate::zone::model::Zone;
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_PROJECT};

pub fn check(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    if unit.deleted.is_empty() && !unit.objects.iter().any(Object::is_users_work) {
        return;
    }
    let prefix = format!("{}/{}", zone.target.path, unit.folder);
    for object in unit
        .objects
        .iter()
        .filter(|object| object.role == Role::Generated)
    {
        let (spec, at) = match object.body.kind() {
            "Application" => (&object.body["spec"], "/spec"),
            "ApplicationSet" if object.body.name() == ENVIRONMENT_SET => {
                (&object.body["spec"]["template"]["spec"], "/spec/template")
            }
            _ => continue,
        };
        let Some(project) = unit.find(kinds::APP_PROJECT, spec["project"].text()) else {
            let orphan = error(format!("{} has no AppProject", object.body.title()))
                .hint("leave its project in place");
            let deleted = unit
                .deleted
                .iter()
                .find(|it| it.id.to_string() == format!("AppProject/{}", spec["project"].text()));
            findings.push(match deleted {
                Some(it) => orphan.at(&it.patch),
                None => object.blame(at, orphan),
            });
            continue;
        };
        let mut refuse = |subject: &Object, at: &str, (what, field): (String, &str)| {
            let refused = error(format!(
                "AppProject {} refuses {what} of {}",
                project.body.name(),
                subject.body.title()
            ));
            let refused = refused.hint("remove that, or patch the AppProject to allow it");
            let project_was_patched =
                matches!(project.cause(field), Cause::Overlay(_)) && !subject.is_users_work();
            findings.push(if project_was_patched {
                project.blame(field, refused)
            } else {
                subject.blame(at, refused)
            });
        };
        app_project::refuses_application(&project.body, spec)
            .into_iter()
            .for_each(|refusal| refuse(object, at, refusal));
        let folders = app_project::sources(spec)
            .filter_map(|source: &Value| source["path"].text().strip_prefix(&prefix));
        for applied in folders.flat_map(|folder| {
            unit.objects
                .iter()
                .filter(|it| crate::text::is_within(&it.file, folder))
        }) {
            app_project::refuses_object(&project.body, &applied.body)
                .into_iter()
                .for_each(|it| refuse(applied, "/kind", it));
        }
    }
}

/// The same for cpin-project, whose Applications Argo CD makes from the clusters' parameters.
pub fn platform(root: &Unit, clusters: &[Unit], findings: &mut Findings) {
    let Some(project) = root.find(kinds::APP_PROJECT, PLATFORM_PROJECT) else {
        return;
    };
    for unit in clusters {
        let applications = unit
            .addons()
            .map(|it| app_project::refuses_application(&project.body, &serde_json::json!(it)));
        let objects = unit
            .objects
            .iter()
            .map(|object| app_project::refuses_object(&project.body, &object.body));
        for (what, field) in applications.chain(objects).flatten() {
            let refused = error(format!(
                "AppProject cpin-project refuses {what}, which an add-on needs"
            ));
            findings.push(project.blame(field, refused.hint("leave it in the AppProject")));
        }
    }
}
