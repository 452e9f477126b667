//! What the owner of a project's file cannot do to the rest of the zone.

use std::os::unix::fs::symlink;

use indoc::{formatdoc, indoc};

use crate::project_files::PROJECT_FILE;
use crate::support::{Key, Sandbox, run};
use crate::zone::{At, OVERLAY_FILE, SOURCE, zone_with};

/// Settings that weaken a guard, which only zone.yaml may hold.
const WEAKER_GUARDS: [&str; 5] = [
    "podSecurity: {level: privileged, reason: Ours}",
    "strict: false",
    "protected: false",
    "allowSopsSecrets: true",
    "overlays: [tweak]",
];

#[track_caller]
fn assert_only_zone_file_may_set(setting: &str, project: &str) {
    let sandbox = Sandbox::acme()
        .and_file(OVERLAY_FILE, "")
        .and_file(PROJECT_FILE, project);
    let messages = ["a project's own file cannot set", "zones/acme/zone.yaml"];
    sandbox.is_refused_in(PROJECT_FILE, setting, &messages);
}

#[test]
fn only_the_zones_file_can_lower_a_guard() {
    for setting in WEAKER_GUARDS {
        let project = formatdoc! {"
            environments:
              qa:
            {setting}
        "};
        assert_only_zone_file_may_set(setting, &project);
    }
}

#[test]
fn a_guard_cannot_be_lowered_through_an_anchor() {
    for setting in WEAKER_GUARDS {
        let project = formatdoc! {"
            x-hidden: &hidden
              {setting}
            environments:
              qa:
                <<: *hidden
        "};
        assert_only_zone_file_may_set(setting, &project);
    }
}

#[test]
fn only_the_zones_file_can_choose_a_namespace() {
    let project = indoc! {"
        environments:
          qa:
            namespace: elsewhere
    "};
    assert_only_zone_file_may_set("namespace", project);
}

/// Asserts that a claim in the project `blog`, whose namespace is `blog-qa`, is refused.
#[track_caller]
fn assert_claim_escapes(claim: &str, message: &str) {
    let project = formatdoc! {"
        environments: {{qa: }}
        apps:
          web:
            {SOURCE}
            preSync: {{claims: [{claim}]}}
    "};
    let sandbox = Sandbox::acme().and_file(PROJECT_FILE, project);
    sandbox.check().fails(&[message, "projects/blog.yaml:5:"]);
}

#[test]
fn a_projects_claims_stay_in_its_namespace() {
    assert_claim_escapes(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: shop-prod}}",
        "refuses",
    );
    assert_claim_escapes(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: x}}",
        "must be namespaced",
    );
    assert_claim_escapes(
        "{apiVersion: v1, kind: Namespace, metadata: {name: blog-qa}}",
        "must be namespaced",
    );
    assert_claim_escapes(
        "{apiVersion: isindir.github.com/v1alpha3, kind: SopsSecret, metadata: {name: x}}",
        "has not sealed",
    );

    let namespace = "{apiVersion: v1, kind: Namespace}";
    assert_claim_escapes(
        &format!("{{apiVersion: v1, kind: List, metadata: {{name: x}}, items: [{namespace}]}}"),
        "list",
    );
}

/// A zone that sets a quota, a label and a variable for everyone. The project `blog` has one
/// environment, `dev`, and from the second line of its file these settings.
fn zone_with_blog(settings: &str) -> Sandbox {
    let for_everyone = indoc! {"
        quota: {cpu: 1}
        labels: {tier: low}
        vars: {balancers: 0}
    "};
    let project = formatdoc! {"
        environments: {{dev: {{}}}}
        {settings}
    "};
    zone_with(At::Zone, for_everyone).and_file(PROJECT_FILE, project)
}

#[test]
fn a_claim_cannot_loosen_its_namespace_or_leak_a_secret() {
    struct Claim {
        kind: &'static str,
        metadata: &'static str,
        spec: &'static str,
        message: &'static str,
    }
    let claims = [
        Claim {
            kind: "Namespace",
            metadata: "{name: blog-dev, namespace: blog-dev}",
            spec: "{}",
            message: "a claim must be namespaced",
        },
        Claim {
            kind: "NetworkPolicy",
            metadata: "{name: open}",
            spec: "{ingress: [{}]}",
            message: "cannot be a claim",
        },
        Claim {
            kind: "LimitRange",
            metadata: "{name: large}",
            spec: "{}",
            message: "cannot be a claim",
        },
        Claim {
            kind: "Database",
            metadata: "{name: c, annotations: [x]}",
            spec: "{}",
            message: "are not a map",
        },
        Claim {
            kind: "Database",
            metadata: "{name: c, annotations: {argocd.argoproj.io/sync-wave: '-10'}}",
            spec: "{}",
            message: "before the namespace's default-deny policy",
        },
        Claim {
            kind: "PersistentVolumeClaim",
            metadata: "{name: c, annotations: \
                {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}",
            spec: "{}",
            message: "would delete the claim",
        },
        Claim {
            kind: "Database",
            metadata: "{name: c}",
            spec: "{password: canary123}",
            message: "looks like a secret",
        },
    ];

    for Claim {
        kind,
        metadata,
        spec,
        message,
    } in claims
    {
        let sandbox = zone_with_blog(&formatdoc! {"
            apps:
              web:
                {SOURCE}
                preSync:
                  claims:
                    - {{apiVersion: v1, kind: {kind}, metadata: {metadata}, spec: {spec}}}
        "});

        sandbox
            .check()
            .fails(&[message, "blog.yaml:7"])
            .never_says("canary");
    }
}

#[track_caller]
fn assert_setting_refused(setting: &str, message: &str) {
    zone_with_blog(setting)
        .check()
        .fails(&[message, "blog.yaml:2"]);
}

#[test]
fn a_project_cannot_override_the_zones_labels_and_vars() {
    assert_setting_refused("labels: {tier: trusted}", "cannot override `tier`");
    assert_setting_refused("vars: {balancers: 99}", "cannot override `balancers`");
}

#[test]
fn a_project_cannot_set_the_platforms_annotations() {
    for setting in [
        "annotations: {openshift.io/sa.scc.uid-range: 0/10000}",
        "annotations: {scheduler.alpha.kubernetes.io/node-selector: ''}",
    ] {
        assert_setting_refused(setting, "which the platform reads");
    }
}

#[test]
fn a_project_may_add_labels_and_vars_of_its_own() {
    let sandbox = zone_with_blog(indoc! {"
        labels: {team: blog, app.kubernetes.io/part-of: blog}
        vars: {colour: red}
    "});

    sandbox.check().ok();
}

#[test]
fn a_project_cannot_have_the_builders_files_sealed_for_it() {
    for secret in [
        "secrets: {loot: {keys: {k: {file: link}}}}",
        "secrets: {loot: {keys: {k: {file: .git/config}}}}",
    ] {
        let sandbox = zone_with_blog(secret);
        sandbox.git(&["init", "--quiet"]);
        sandbox.write("../token", "canary");
        symlink("../token", sandbox.path("link")).unwrap();

        sandbox
            .run(&["build"])
            .fails(&["leads out of the spec repository"]);
    }
}

#[test]
fn a_project_cannot_have_the_builders_age_key_sealed_for_it() {
    let sandbox = zone_with_blog("secrets: {loot: {keys: {k: {env: SOPS_AGE_KEY}}}}");
    let mut build = sandbox.zonegen(&["build"]);
    build.env("SOPS_AGE_KEY", Key::generate().private);

    run(&mut build, b"").fails(&["holds an age private key"]);
}
