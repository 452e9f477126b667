//! Mistakes in an overlay: none is ignored, and each is shown at the overlay's own line.

use indoc::{formatdoc, indoc};

use crate::zone::{At, OVERLAY_FILE, zone_with, zone_with_overlay};

/// A patch that `check` refuses, and what it must say.
pub struct RefusedPatch<'a> {
    pub target: &'a str,
    pub patch: &'a str,
    pub message: &'a str,
}

impl RefusedPatch<'_> {
    /// Attaches an overlay of this one patch, and asserts that the error points at it.
    #[track_caller]
    pub fn assert_at(&self, place: At) {
        let Self {
            target,
            patch,
            message,
        } = self;
        let overlay = formatdoc! {"
            patches:
              - {{target: {target}, patch: {patch}}}
        "};
        zone_with_overlay(place, &overlay).is_refused_in(OVERLAY_FILE, "target", &[message]);
    }
}

#[test]
fn a_target_must_select_something() {
    let cases = [
        RefusedPatch {
            target: "{kind: Deployment}",
            patch: "{spec: {}}",
            message: "matches no object",
        },
        // It exists, but an overlay on dev does not reach it.
        RefusedPatch {
            target: "{kind: Namespace, name: shop-prod}",
            patch: "{spec: {}}",
            message: "matches no object",
        },
        RefusedPatch {
            target: "{kind: Namespace, name: '*'}",
            patch: "{spec: {}}",
            message: "write `.*`",
        },
        RefusedPatch {
            target: "{kinds: Namespace}",
            patch: "{spec: {}}",
            message: "did you mean `kind`?",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn an_operation_that_does_not_apply_is_an_error() {
    let cases = [
        RefusedPatch {
            target: "{kind: ResourceQuota}",
            patch: "[{op: replace, path: /spec/hard/pods, value: '9'}]",
            message: "ResourceQuota/quota has no",
        },
        RefusedPatch {
            target: "{kind: Namespace}",
            patch: "[{op: add, path: /metadata/labels/example.com/team, value: a}]",
            message: "example.com~1team",
        },
        RefusedPatch {
            target: "{name: api-allow}",
            patch: "[{op: add, path: /spec/egress/5, value: {}}]",
            message: "appends at /spec/egress/-",
        },
        RefusedPatch {
            target: "{kind: Namespace}",
            patch: "[{op: add, path: /spec/a/b, value: a}]",
            message: "does not create parent fields",
        },
        RefusedPatch {
            target: "{kind: Namespace}",
            patch: "[{op: test, path: /kind, value: Pod}]",
            message: "fails on Namespace/shop-dev",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn a_malformed_patch_is_an_error() {
    let target = "{kind: Namespace}";
    let cases = [
        RefusedPatch {
            target,
            patch: "[{op: add, path: /spec}]",
            message: "incomplete `add`",
        },
        RefusedPatch {
            target,
            patch: "[{op: delete, path: /spec}]",
            message: "`remove`",
        },
        RefusedPatch {
            target,
            patch: "{op: add, path: /spec, value: {}}",
            message: "a list",
        },
        RefusedPatch {
            target,
            patch: "''",
            message: "is empty",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn a_failed_operation_is_shown_on_its_own_line() {
    let overlay = indoc! {"
        patches:
          - target: {kind: ResourceQuota}
            patch: |
              - op: add
                path: /spec/hard/pods
                value: '9'

              - op: remove
                path: /spec/scopes
    "};

    zone_with_overlay(At::Dev, overlay).is_refused_in(
        OVERLAY_FILE,
        "op: remove",
        &["ResourceQuota/quota has no /spec/scopes"],
    );
}

#[track_caller]
fn assert_overlay_refused(overlay: &str, message: &str) {
    zone_with_overlay(At::Dev, overlay).is_refused_in(OVERLAY_FILE, overlay, &[message]);
}

#[test]
fn what_kustomize_has_and_overlays_lack_is_not_ignored() {
    assert_overlay_refused("namePrefix: a-", "unknown field");
    assert_overlay_refused("commonLabels: {a: b}", "`labels`");
    assert_overlay_refused("resources: [https://example.com/base.yaml]", "copy");
    assert_overlay_refused("resources: [../tweak]", "list each");
}

#[test]
fn a_missing_resource_is_named_by_its_whole_path() {
    assert_overlay_refused("resources: [absent.yaml]", "overlays/tweak/absent.yaml");
}

#[test]
fn a_misspelt_overlay_gets_a_suggestion() {
    zone_with(At::Dev, "overlays: [twaek]")
        .and_file(OVERLAY_FILE, "")
        .is_refused_at("twaek", &["did you mean `tweak`?"]);
}

#[test]
fn an_empty_overlay_gets_a_warning() {
    zone_with_overlay(At::Dev, "")
        .check()
        .ok()
        .says(&["warning: overlay `tweak` does nothing"]);
}

#[test]
fn an_overlay_cannot_apply_twice() {
    // The spaces tell this line from the zone's own `overlays: [tweak]`.
    zone_with_overlay(At::Zone, "")
        .and(At::Dev, "overlays: [ tweak ]")
        .is_refused_at("[ tweak ]", &["applied twice"]);
}

#[test]
fn an_overlays_name_is_not_a_path() {
    zone_with(At::Dev, "overlays: [../zones]").is_refused_at("../zones", &["invalid overlay name"]);
}

#[test]
fn a_kustomization_file_is_not_taken_for_an_overlay() {
    zone_with(At::Dev, "overlays: [tweak]")
        .and_file("overlays/tweak/kustomization.yaml", "")
        .is_refused_at("tweak", &["overlays/tweak/overlay.yaml does not exist"]);
}
