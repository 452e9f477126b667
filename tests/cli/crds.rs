//! Custom kinds get their schemas from `crds/`, from overlays, or not at all.

use indoc::indoc;
use serde_json::json;

use crate::support::fake_programs::{LISTING_KUBECTL, install_fake, run_with_fakes, serve};
use crate::support::{Sandbox, documents};
use crate::zone::{At, zone_with_overlay};

const QUEUE_FILE: &str = "overlays/tweak/queue.yaml";
const CRD_FILE: &str = "zones/acme/crds/queues.example.com.yaml";

const CRD: &str = indoc! {"
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: queues.example.com}
    spec:
      group: example.com
      names: {kind: Queue, plural: queues}
      scope: Namespaced
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  description: Prose that is not saved
                  type: object
                  required: [min, max]
                  x-kubernetes-validations: [{rule: self.min <= self.max, message: min is above max}]
                  properties:
                    description: {type: string}
                    min: {type: integer}
                    max: {type: integer, default: 3}
"};

fn zone_with_queue(spec: &str) -> Sandbox {
    let queue = format!(
        "apiVersion: example.com/v1\nkind: Queue\nmetadata: {{name: mail}}\nspec: {spec}\n"
    );
    zone_with_overlay(At::Cluster, "resources: [queue.yaml]").and_file(QUEUE_FILE, queue)
}

#[test]
fn a_kind_with_no_schema_passes_and_is_listed() {
    let sandbox = zone_with_queue("{anything: goes}");
    sandbox
        .run_line("check --deny-warnings")
        .ok()
        .says(&["Not checked", "Queue (example.com/v1)"]);

    let report = sandbox.run_line("check --format json").ok().json();
    assert_eq!(report["notChecked"], json!(["Queue (example.com/v1)"]));
    assert_eq!(report["findings"], json!([]));
    sandbox
        .run(&["lint", QUEUE_FILE])
        .ok()
        .says(&["Not checked"]);
}

#[test]
fn defaults_are_filled_in_before_required_fields_and_rules_are_checked() {
    let checked = |spec: &str| zone_with_queue(spec).and_file(CRD_FILE, CRD).check();
    checked("{min: 3, max: null}")
        .ok()
        .never_says("Not checked");
    checked("{min: 4}").fails(&["min is above max"]);
    checked("{max: 4}").fails(&["`spec` of Queue/mail lacks `min`"]);
}

#[test]
fn a_crd_in_an_overlay_or_beside_a_linted_object_counts_too() {
    let sandbox = zone_with_queue("{min: 1, mac: 2}");
    sandbox.write(
        QUEUE_FILE,
        format!("{}---\n{CRD}", sandbox.read(QUEUE_FILE)),
    );

    sandbox.is_refused_in(QUEUE_FILE, "mac", &["did you mean `max`?"]);
    sandbox
        .run(&["lint", QUEUE_FILE])
        .fails(&["did you mean `max`?"]);
}

#[test]
fn a_rule_that_cannot_be_trusted_is_listed_and_refuses_nothing() {
    let many_loops = "[1, 2, 3, 4].all(n, ".repeat(30) + "n > 0" + &")".repeat(30);
    let many_terms = "1 + ".repeat(20_000) + "1 < 0";
    for rule in [
        "self.min.fromALaterVersion()",
        "size(self.description) == 3",
        "has(self.namespace)",
        "size(lists.range(2000000000)) < 0",
        "quantity('1e2000000000').isInteger()",
        &many_loops,
        &many_terms,
    ] {
        let crd = CRD.replace("self.min <= self.max", &format!("{rule:?}"));
        let sandbox = zone_with_queue("{min: 9, description: été}").and_file(CRD_FILE, crd);
        sandbox.check().ok().says(&["some rules of Queue"]);
    }
}

#[test]
fn the_longest_rule_that_is_evaluated_overflows_no_stack() {
    let chained = "1+".repeat(495) + "1<0";
    let nested = "!".repeat(991) + "true";
    for rule in [chained, nested] {
        let crd = CRD.replace("self.min <= self.max", &format!("{rule:?}"));
        zone_with_queue("{min: 1}")
            .and_file(CRD_FILE, crd)
            .check()
            .fails(&["breaks a rule"]);
    }
}

#[test]
fn a_pattern_that_go_reads_otherwise_refuses_nothing() {
    for (pattern, text) in [(r"^\W$", "é"), ("^[a&&b]$", "&"), (r"^\Qa\E$", "a")] {
        let crd = CRD.replace(
            "{type: string}",
            &format!("{{type: string, pattern: '{pattern}'}}"),
        );
        let sandbox = zone_with_queue(&format!("{{min: 1, description: '{text}'}}"));
        sandbox
            .and_file(CRD_FILE, crd)
            .check()
            .ok()
            .says(&["some rules of Queue"]);
    }
}

#[test]
fn a_broken_crd_is_refused_at_its_line() {
    for (right, wrong, message) in [
        (
            "min: {type: integer}",
            "min: {type: int}",
            "not a valid schema",
        ),
        ("min: {type: integer}", "min: 7", "not a valid schema"),
        (
            "required: [min, max]",
            "required: min",
            "not a valid schema",
        ),
        (
            "kind: CustomResourceDefinition",
            "kind: ConfigMap",
            "not a CustomResourceDefinition",
        ),
    ] {
        let sandbox = zone_with_queue("{min: 1}").and_file(CRD_FILE, CRD.replace(right, wrong));
        sandbox
            .check()
            .fails(&[message, &sandbox.position_of(CRD_FILE, wrong)]);
    }
}

#[test]
fn cluster_crds_saves_what_a_check_needs_and_mends_a_broken_file() {
    let sandbox = zone_with_queue("{min: 4, description: Mail}").and_file(CRD_FILE, "{ broken");
    install_fake(&sandbox, "kubectl", LISTING_KUBECTL);
    serve(&sandbox, "customresourcedefinitions", &documents(CRD));
    let save = || run_with_fakes(&sandbox, &["cluster", "crds"]).ok();

    save().says(&["Saved 1 CRD in zones/acme/crds; 0 unchanged."]);
    assert!(!sandbox.read(CRD_FILE).contains("Prose"));
    sandbox
        .check()
        .fails(&["min is above max"])
        .never_says("unknown field");
    save().says(&["Saved 0 CRDs in zones/acme/crds; 1 unchanged."]);

    run_with_fakes(&sandbox, &["cluster", "crds", "--group", "exemple.com"])
        .fails(&["did you mean `example.com`?"]);
}
