//! Whether each generated AppProject permits its Applications, and what they apply. One refusal
//! fails a whole sync.

use serde_json::{Value, json};

use crate::compile::object::{Cause, Object, Role};
use crate::compile::unit::Unit;
use crate::kube::app_project::{self, Refusal};
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::Located;
use crate::text::{Finding, Findings, code, is_within};
use crate::zone::model::Zone;
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_PROJECT};

/// Checks each of the unit's generated Applications against its AppProject.
pub fn check_unit(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    // What zonegen generates agrees with itself, so only a user's changes need the check.
    if unit.deleted.is_empty() && !unit.objects.iter().any(Object::is_users_work) {
        return;
    }

    let unit_path = format!("{}/{}", zone.target.path, unit.folder);
    for application in unit.objects.iter().filter_map(Application::of) {
        let Some(project) = unit.find(kinds::APP_PROJECT, application.project()) else {
            findings.push(missing_project_finding(&application, unit));
            continue;
        };

        if let Some(refusal) = app_project::refuses_application(&project.body, application.spec) {
            findings.push(refusal_finding(
                project,
                &refusal,
                application.object,
                application.pointer,
            ));
        }
        for applied in application.applied_objects(unit, &unit_path) {
            if let Some(refusal) = app_project::refuses_object(&project.body, &applied.body) {
                findings.push(refusal_finding(project, &refusal, applied, "/kind"));
            }
        }
    }
}

/// Checks that the add-ons' AppProject, cpin-project, permits each add-on and its objects. Their
/// Applications are in no unit, since Argo CD makes them, so their parameters are checked instead.
pub fn check_platform_project(root: &Unit, clusters: &[Unit], findings: &mut Findings) {
    // `safeguards` reports the loss of this AppProject.
    let Some(project) = root.find(kinds::APP_PROJECT, PLATFORM_PROJECT) else {
        return;
    };
    for cluster in clusters {
        for parameters in cluster.addons() {
            // The parameters have the `sources` and `destination` of an Application's spec.
            let spec = json!(parameters);
            if let Some(refusal) = app_project::refuses_application(&project.body, &spec) {
                findings.push(addon_refusal_finding(project, &refusal));
            }
        }
        for object in &cluster.objects {
            if let Some(refusal) = app_project::refuses_object(&project.body, &object.body) {
                findings.push(addon_refusal_finding(project, &refusal));
            }
        }
    }
}

/// A generated Application, or the template of those that dso-appset makes.
struct Application<'a> {
    object: &'a Object,
    spec: &'a Value,
    /// The field of `object` that findings are about.
    pointer: &'static str,
}

impl<'a> Application<'a> {
    /// `None` for any other object. Kinds match in any API group, so that a patch to the
    /// `apiVersion` cannot take an Application out of this check.
    fn of(object: &'a Object) -> Option<Self> {
        if object.role != Role::Generated {
            return None;
        }
        let body = &object.body;
        let (spec, pointer) = if body.is_in_any_group(kinds::APPLICATION) {
            (&body["spec"], "/spec")
        } else if body.is_in_any_group(kinds::APPLICATION_SET) && body.name() == ENVIRONMENT_SET {
            (&body["spec"]["template"]["spec"], "/spec/template")
        } else {
            return None;
        };
        Some(Self {
            object,
            spec,
            pointer,
        })
    }

    fn project(&self) -> &str {
        self.spec["project"].text()
    }

    /// The unit's objects in the folders that this Application syncs. `unit_path` is the unit's
    /// folder from the top of the target repository.
    fn applied_objects(&self, unit: &'a Unit, unit_path: &str) -> Vec<&'a Object> {
        let mut applied = Vec::new();
        for source in app_project::sources(self.spec) {
            if let Some(folder) = source["path"].text().strip_prefix(unit_path) {
                let objects = unit.objects.iter();
                applied.extend(objects.filter(|object| is_within(&object.file, folder)));
            }
        }
        applied
    }
}

code! {
    MISSING_APP_PROJECT {
        name: "missing-app-project",
        severity: Error,
        waivable: false,
        finds: "A patch deletes an Application's AppProject, or moves it to another one.",
        why: "The AppProject is what keeps a tenant to its own namespace and repositories.",
        example: "
            # zone.yaml
            overlays: [shared]
            # overlays/shared/overlay.yaml
            patches:
              - target: { kind: Application, name: .*-dev-api }
                patch: { spec: { project: default } }
        ",
        fix: "Leave the Application in its AppProject, and patch that to permit what is needed.",
    }
}

/// Points at the patch that deleted the AppProject, or else at whatever changed the Application.
fn missing_project_finding(application: &Application, unit: &Unit) -> Finding {
    let title = application.object.body.title();
    let finding = MISSING_APP_PROJECT
        .finding(format!("{title} has no AppProject"))
        .hint("leave its project in place");

    let deletion = unit.deleted.iter().find(|deleted| {
        deleted.id.is(kinds::APP_PROJECT) && deleted.id.name == application.project()
    });
    match deletion {
        Some(deleted) => finding.about(title, application.pointer).at(&deleted.patch),
        None => application.object.locate(application.pointer, finding),
    }
}

code! {
    REFUSED_BY_APP_PROJECT {
        name: "refused-by-app-project",
        severity: Error,
        waivable: false,
        finds: "After the overlays, an AppProject does not permit a source or the destination of \
                one of its Applications, or an object that it applies.",
        why: "Argo CD would refuse to sync that Application.",
        example: "
            # zone.yaml
            overlays: [elsewhere]
            # overlays/elsewhere/overlay.yaml
            patches:
              - target: { kind: Application, name: .*-dev-api }
                patch: { spec: { destination: { namespace: kube-system } } }
        ",
        fix: "Undo the change, or patch the AppProject to permit it.",
    }
}

/// Points at the field of `subject`, unless it is only the AppProject that was changed.
fn refusal_finding(
    project: &Object,
    refusal: &Refusal,
    subject: &Object,
    pointer: &str,
) -> Finding {
    let (name, title) = (project.body.name(), subject.body.title());
    let finding = REFUSED_BY_APP_PROJECT
        .finding(format!(
            "AppProject {name} refuses {} of {title}",
            refusal.what
        ))
        .hint("remove that, or patch the AppProject to allow it");

    let project_was_patched = matches!(project.cause(refusal.field), Cause::Overlay(_));
    if project_was_patched && !subject.is_users_work() {
        project.locate(refusal.field, finding)
    } else {
        subject.locate(pointer, finding)
    }
}

fn addon_refusal_finding(project: &Object, refusal: &Refusal) -> Finding {
    let what = &refusal.what;
    let finding = REFUSED_BY_APP_PROJECT
        .finding(format!(
            "AppProject {PLATFORM_PROJECT} refuses {what}, which an add-on needs"
        ))
        .hint("leave it in the AppProject");
    project.locate(refusal.field, finding)
}
