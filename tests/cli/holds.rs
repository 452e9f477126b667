//! `paused` and `freeze`: what they hold back, and that nothing nearer lifts them.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, PROD, annotation, list};
use crate::project_files::PROJECT_FILE;
use crate::support::Sandbox;
use crate::zone::{At, zone_with, zone_with_overlay};

const WEEKEND: &str =
    r#"freeze: [{ schedule: "0 18 * * fri", duration: 62h, timeZone: Europe/Paris }]"#;

fn windows(sandbox: &Sandbox, folder: &str, project: &str) -> Value {
    sandbox.object(folder, &format!("AppProject/{project}"))["spec"]["syncWindows"].take()
}

/// Whether every Application of the environment is held back, or none. Anything else fails.
#[track_caller]
fn is_paused(sandbox: &Sandbox, folder: &str) -> bool {
    let mut answers = Vec::new();
    for object in sandbox.objects(folder) {
        if object["kind"] == "Application" {
            answers.push(object["spec"]["syncPolicy"]["automated"].is_null());
        } else if object["kind"] == "AppProject" {
            answers.push(object["spec"]["syncWindows"][0]["schedule"] == "* * * * *");
        }
    }
    answers.dedup();
    assert_eq!(answers.len(), 1, "only a part of {folder} is paused");
    answers[0]
}

#[test]
fn a_pause_holds_its_own_level_and_no_other() {
    for (place, prod_is_paused, addons_are_paused) in [
        (At::Dev, false, false),
        (At::Project, true, false),
        (At::Cluster, true, true),
        (At::Zone, true, true),
    ] {
        let sandbox = zone_with(place, "paused: The database is down").build();

        assert!(is_paused(&sandbox, DEV));
        assert_eq!(is_paused(&sandbox, PROD), prod_is_paused);
        let of_addons = windows(&sandbox, "argocd", "cpin-project");
        assert_eq!(of_addons.is_array(), addons_are_paused);
    }
}

#[test]
fn a_reason_stays_text() {
    let reason = "no: {{ .Values }} <b>down</b> # since 9";
    let sandbox = zone_with(At::Dev, &format!("paused: '{reason}'")).build();

    let application = sandbox.object(DEV, "Application/shop-main-dev-api");
    assert_eq!(annotation(&application, "zonegen/paused"), reason);
    sandbox.run_line("report --output report.html").ok();
    let report = sandbox.read("report.html");
    assert!(report.contains("# since 9") && !report.contains("<b>down"));
}

#[test]
fn a_switch_is_no_reason() {
    for switch in ["true", "false", "No", "''"] {
        zone_with(At::Dev, &format!("paused: {switch}"))
            .is_refused_at("paused:", &["takes a reason"]);
    }
}

#[test]
fn a_projects_file_lifts_nothing_that_the_zones_file_sets() {
    let held = format!("blog:\n  paused: An audit\n  {WEEKEND}");
    let project = "environments: { qa: { freeze: [] } }";
    let sandbox = zone_with(At::Projects, &held)
        .and_file(PROJECT_FILE, project)
        .build();

    let qa = "environments/blog/main/qa";
    assert!(is_paused(&sandbox, qa));
    assert_eq!(list(&windows(&sandbox, qa, "blog-main-qa")).len(), 2);

    for lifting in ["null", "false"] {
        sandbox.write(
            PROJECT_FILE,
            format!("environments: {{ qa: {{ paused: {lifting} }} }}"),
        );
        sandbox.is_refused_in(PROJECT_FILE, "paused", &[]);
    }
}

#[test]
fn nor_does_an_overlay() {
    let overlay = indoc! {"
        patches:
          - target: { kind: AppProject, name: shop-main-dev }
            patch: { spec: { syncWindows: [] } }
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay)
        .and(At::Zone, "paused: An audit")
        .build();
    assert!(is_paused(&sandbox, DEV));
}

#[test]
fn a_freeze_denies_automatic_syncs_and_lets_a_person_sync() {
    let sandbox = zone_with(At::Dev, WEEKEND).build();

    let window = json!([{
        "kind": "deny",
        "schedule": "0 18 * * fri",
        "duration": "62h",
        "manualSync": true,
        "timeZone": "Europe/Paris",
        "applications": ["*"],
    }]);
    for project in ["shop-main-dev", "shop-main-dev-namespace"] {
        assert_eq!(windows(&sandbox, DEV, project), window);
    }
    assert!(windows(&sandbox, PROD, "shop-main-prod").is_null());
}

#[test]
fn a_bad_freeze_is_an_error_at_its_line() {
    let sound = "freeze:\n  - schedule: 0 18 * * fri\n    duration: 62h\n    timeZone: UTC";
    for (old, new, message) in [
        ("0 18 * * fri", "0 18 * *", "invalid schedule"),
        ("0 18 * * fri", "0 25 * * *", "invalid schedule"),
        ("0 18 * * fri", "0 18 * * 7", "Sunday is 0"),
        ("0 18 * * fri", "'@weekly'", "invalid schedule"),
        ("62h", "62 moons", "invalid duration"),
        ("62h", "30M", "invalid duration"),
        ("UTC", "Europe/Pariss", "did you mean `Europe/Paris`?"),
        ("UTC", "CEST", "unknown time zone"),
    ] {
        zone_with(At::Dev, &sound.replace(old, new)).is_refused_at(new, &[message]);
    }
}

#[test]
fn pausing_and_resuming_are_risks_and_need_no_consent() {
    let sandbox = Sandbox::acme().build().and(At::Dev, "paused: An audit");
    sandbox
        .run_line("diff")
        .ok()
        .says(&["1 risk", "! it is paused", "An audit"]);

    let sandbox = sandbox.build();
    sandbox.edit("        paused: An audit\n", "");
    sandbox.run_line("diff").ok().says(&["by itself"]);
    assert!(!is_paused(&sandbox.build(), DEV));
}
