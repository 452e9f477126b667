//! `zonegen explain`: the file that holds an object, and the lines that made it or one field of it.

use indoc::indoc;

use crate::support::{Run, Sandbox, ZONE_FILE};
use crate::zone::{At, OVERLAY_FILE, zone_with, zone_with_overlay};

fn explain(sandbox: &Sandbox, question: &str) -> Run {
    sandbox.run_line(&format!("explain {question}"))
}

/// Asserts that the answer names the line of zone.yaml that holds `origin`.
#[track_caller]
fn assert_traced_to(sandbox: &Sandbox, question: &str, origin: &str) {
    let position = sandbox.position_of(ZONE_FILE, origin);
    explain(sandbox, question).ok().says(&[&position]);
}

/// The spec limits CPU to 2. The zone's overlay raises that to 3, and dev's overlay to 4.
fn zone_with_quota_patched_twice() -> Sandbox {
    let raise_to_3 = indoc! {"
        patches:
          - target: {kind: ResourceQuota}
            patch: {spec: {hard: {limits.cpu: '3'}}}
    "};
    let raise_to_4 = raise_to_3.replace("'3'", "'4'");
    zone_with_overlay(At::Zone, raise_to_3)
        .and(At::Dev, "overlays: [more]")
        .and_file("overlays/more/overlay.yaml", raise_to_4)
}

#[test]
fn a_field_is_traced_from_the_spec_through_each_overlay() {
    let sandbox = zone_with_quota_patched_twice();

    let answer = explain(
        &sandbox,
        "ResourceQuota/quota /spec/hard/limits.cpu --env shop/dev",
    );

    let expected = indoc! {r#"
        ResourceQuota/quota in zone-acme/environments/shop/main/dev/namespace/quota.yaml
          /spec/hard/limits.cpu = "4"
          made by zones/acme/zone.yaml:19
              quota: { cpu: 2, memory: 4Gi }
          /spec/hard/limits.cpu changed by overlays/tweak/overlay.yaml:3
              patch: {spec: {hard: {limits.cpu: '3'}}}
          /spec/hard/limits.cpu changed by overlays/more/overlay.yaml:3
              patch: {spec: {hard: {limits.cpu: '4'}}}
    "#};
    assert_eq!(answer.ok().stdout, expected);
}

#[test]
fn an_unpatched_field_is_shown_in_every_environment_and_names_no_overlay() {
    let sandbox = zone_with_quota_patched_twice();

    explain(&sandbox, "resourcequota/quota /spec/hard/limits.memory")
        .ok()
        .says(&["/dev/", "/prod/"])
        .never_says("overlays/");
}

fn zone_with_issuer_and_override() -> Sandbox {
    let cert_manager = "cert-manager: {options: {issuers: {acme: {email: ops@example.com}}}}";
    zone_with(At::Addons, cert_manager).and(At::Dev, "apps: {api: {source: {revision: next}}}")
}

#[test]
fn an_object_that_no_line_of_the_spec_made_names_its_origin() {
    let sandbox = zone_with_issuer_and_override();

    explain(&sandbox, "NetworkPolicy/default-deny")
        .ok()
        .says(&["made by default: "]);
    explain(&sandbox, "ClusterIssuer/acme")
        .ok()
        .says(&["made by catalogue: cert-manager v"]);
    explain(&sandbox, "Application/cpin-main-sops")
        .ok()
        .says(&["cpin-appset from zone-acme/platform/main/sops/addon.yaml"]);
    explain(&sandbox, "Application/shop-main-dev-parent")
        .ok()
        .says(&["from zone-acme/environments/shop/main/dev/environment.yaml"]);
    explain(&sandbox, "SopsSecret/db")
        .ok()
        .says(&["a copy of secrets/acme/shop/dev/db.sops.yaml"]);
}

#[test]
fn a_field_is_traced_to_the_line_that_set_it() {
    let sandbox = zone_with_issuer_and_override();

    assert_traced_to(
        &sandbox,
        "Application/shop-main-dev-api /spec/sources/0/targetRevision",
        "revision: next",
    );
    assert_traced_to(
        &sandbox,
        "Application/shop-main-prod-api /spec/sources/0/targetRevision",
        "revision: main",
    );
    assert_traced_to(
        &sandbox,
        "Namespace/shop-dev /metadata/labels/pod-security.kubernetes.io~1enforce-version",
        "kubernetes:",
    );
    assert_traced_to(
        &sandbox,
        "NetworkPolicy/api-hook /spec/egress/2",
        "to: api-server",
    );
}

#[test]
fn a_helm_value_is_traced_to_the_catalogue_or_the_spec() {
    let addons = indoc! {"
        cert-manager:
          values:
            webhook:
              replicaCount: 2
        own: {repo: 'https://charts.example.com', chart: own, version: 1.0.0}
    "};
    let sandbox =
        zone_with(At::Addons, addons).and(At::Zone, "argocd: {values: {server: {replicas: 3}}}");

    assert_traced_to(
        &sandbox,
        "HelmValues/cert-manager /webhook/replicaCount",
        "replicaCount",
    );
    assert_traced_to(&sandbox, "HelmValues/own", "own:");
    assert_traced_to(
        &sandbox,
        "HelmValues/argocd /server/replicas",
        "replicas: 3",
    );

    explain(&sandbox, "HelmValues/cert-manager /crds/enabled")
        .ok()
        .says(&["made by catalogue: cert-manager v"]);
    explain(&sandbox, "HelmValues/cert-manager")
        .ok()
        .says(&["platform/main/cert-manager/helm/cert-manager-values.yaml"]);
    explain(&sandbox, "HelmValues/certmanager").fails(&["did you mean `HelmValues/cert-manager`?"]);
}

#[test]
fn what_an_overlay_removed_is_explained_too() {
    let overlay = indoc! {"
        patches:
          - {target: {kind: ResourceQuota}, patch: [{op: remove, path: /spec/hard/limits.cpu}]}
          - {target: {kind: LimitRange}, patch: {$patch: delete}}
    "};
    let sandbox = zone_with_overlay(At::Zone, overlay);

    let removal = sandbox.position_of(OVERLAY_FILE, "remove");
    explain(&sandbox, "ResourceQuota/quota /spec/hard/limits.cpu")
        .ok()
        .says(&["(removed)", &removal]);

    let deletion = sandbox.position_of(OVERLAY_FILE, "delete");
    explain(&sandbox, "LimitRange/container-defaults")
        .ok()
        .says(&["deleted by", &deletion]);
}

#[test]
fn a_question_about_nothing_gets_a_next_step() {
    let sandbox = Sandbox::acme();

    explain(&sandbox, "Namespace/shop-dve").fails(&["did you mean `Namespace/shop-dev`?"]);
    explain(&sandbox, "shop-dev").fails(&["KIND/NAME"]);
    explain(&sandbox, "Deployment/api").fails(&["what charts render"]);
    explain(
        &sandbox,
        "Namespace/shop-dev /metadata/labels/zonegen/project",
    )
    .fails(&["~1"]);
    explain(&sandbox, "Namespace/shop-dev metadata.labels").fails(&["starts with `/`"]);
}
