//! `retired` is consent that stands in the spec. With `keep: workloads`, zonegen lets go.

use serde_json::Value;

use crate::consent::assert_needs_consent;
use crate::deletions::built;
use crate::support::{Sandbox, ZONE_FILE};

const DEV: &str = "environments/shop/main/dev";
const LET_GO: &str = "shop/dev: { reason: The team runs it, keep: workloads }";

impl Sandbox {
    /// `entries` are those of a flow map.
    pub fn retire(&self, entries: &str) {
        self.add_beside("admins:", &format!("retired: {{ {entries} }}"));
    }
}

fn let_go() -> Sandbox {
    let sandbox = built();
    sandbox.remove_setting("dev:");
    sandbox.retire(LET_GO);
    sandbox.run(&["build"]).ok();
    sandbox
}

fn applications(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.built(&format!("{DEV}/argocd/applications.yaml"))
}

#[test]
fn an_entry_consents_to_what_it_names_and_to_no_lookalike() {
    let sandbox = built();
    sandbox.remove_setting("dev:");
    sandbox.remove_setting("dev2:");
    sandbox.retire("shop/dev: { reason: Merged into prod }");

    let diff = sandbox.run(&["diff", "--format=json"]).ok().json();
    let deletions = &diff["zones"][0]["deletions"];
    assert_eq!(deletions[0]["retired"], "Merged into prod");
    assert!(deletions[1]["retired"].is_null());

    assert_needs_consent(&sandbox, &["shop/dev2"], "environment shop/dev2");
    assert!(!sandbox.path(&format!("out/acme/zone-acme/{DEV}/argocd")).exists());
}

#[test]
fn it_serves_for_all_that_the_flag_does() {
    for (setting, name) in [
        ("blog:", "blog"),
        ("cnpg:", "platform/main/cnpg"),
        ("edge:", "platform/edge"),
        ("console:", "console"),
        ("secrets: { hook:", "argocd/hook"),
    ] {
        let sandbox = built();
        sandbox.retire(&format!("{name}: {{ reason: Unused }}"));
        sandbox.run(&["build"]).fails(&["[retired-but-declared]"]);

        sandbox.remove_setting(setting);
        sandbox.run(&["build"]).ok().says(&["committed"]);
    }
}

#[test]
fn it_consents_to_nothing_wholesale() {
    for name in ["all", "platform", "'shop/*'", "''"] {
        let sandbox = built();
        sandbox.retire(&format!("{name}: {{ reason: Unused }}"));
        sandbox.run(&["check"]).exits(1).says(&["zone.yaml:"]);
    }
}

#[test]
fn a_protected_environment_is_neither_deleted_nor_let_go() {
    for keep in ["", ", keep: workloads"] {
        let sandbox = built();
        sandbox.edit("protected: false", "protected: true");
        sandbox.run(&["build"]).ok();

        sandbox.remove_setting("prod:");
        sandbox.retire(&format!("shop/prod: {{ reason: Sold{keep} }}"));
        sandbox.run(&["build"]).fails(&["[protected-environment]"]);
    }
}

#[test]
fn only_a_whole_environment_can_keep_its_workloads() {
    let sandbox = built();
    sandbox.retire("shop/dev/old: { reason: Unused, keep: workloads }");
    sandbox
        .run(&["check"])
        .fails(&["let go of the whole environment"]);
}

#[test]
fn what_is_let_go_keeps_its_applications_and_they_can_delete_nothing() {
    let sandbox = let_go();

    let applications = applications(&sandbox);
    assert_eq!(applications.len(), 2);
    for application in applications {
        assert!(application["metadata"]["finalizers"].is_null());
        assert!(application["spec"]["syncPolicy"].is_null());
        let folder = application["spec"]["sources"][0]["path"].as_str().unwrap();
        assert!(sandbox.path(&format!("out/acme/{folder}")).is_dir());
    }
    sandbox.run(&["build"]).ok().says(&["no change"]);
}

#[test]
fn its_empty_applications_go_only_with_a_second_consent() {
    let sandbox = let_go();
    sandbox.remove_setting("retired:");
    assert_needs_consent(&sandbox, &["shop/dev"], "the empty Applications of shop/dev");
}

#[test]
fn it_can_be_declared_again() {
    let sandbox = built();
    let (zone, before) = (sandbox.read(ZONE_FILE), applications(&sandbox));
    sandbox.remove_setting("dev:");
    sandbox.retire(LET_GO);
    sandbox.run(&["build"]).ok();

    sandbox.write(ZONE_FILE, zone);
    sandbox.run(&["build"]).ok();
    assert_eq!(applications(&sandbox), before);
}
