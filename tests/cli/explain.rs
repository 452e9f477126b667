//! `zonegen explain`: the file, and the chain that made an object or a field.

use crate::spec::{At, OVERLAY_FILE, overlaid, with};
use crate::support::{Sandbox, ZONE_FILE};

#[test]
fn a_field_is_traced_from_the_spec_through_each_overlay() {
    let patch = |cpu| {
        format!(
            "patches:\n  - target: {{kind: ResourceQuota}}\n    patch: {{spec: {{hard: {{limits.cpu: '{cpu}'}}}}}}"
        )
    };
    let sandbox = overlaid(At::Zone, &patch(3)).and(At::Dev, "overlays: [more]");
    let sandbox = sandbox.and_file("overlays/more/overlay.yaml", patch(4));
    let expected = "\
ResourceQuota/quota in zone-acme/environments/shop/main/dev/namespace/quota.yaml
  /spec/hard/limits.cpu = \"4\"
  made by zones/acme/zone.yaml:19
      quota: { cpu: 2, memory: 4Gi }
  /spec/hard/limits.cpu changed by overlays/tweak/overlay.yaml:3
      patch: {spec: {hard: {limits.cpu: '3'}}}
  /spec/hard/limits.cpu changed by overlays/more/overlay.yaml:3
      patch: {spec: {hard: {limits.cpu: '4'}}}
";
    assert_eq!(
        sandbox
            .line("explain ResourceQuota/quota /spec/hard/limits.cpu --env shop/dev")
            .ok()
            .stdout,
        expected
    );
    sandbox
        .line("explain resourcequota/quota /spec/hard/limits.memory")
        .ok()
        .says(&["/dev/", "/prod/"])
        .never_says("overlays/");
}

#[test]
fn each_kind_of_origin_is_named() {
    let issuers = "cert-manager: {options: {issuers: {acme: {email: ops@example.com}}}}";
    let sandbox = with(At::Addons, issuers).and(At::Dev, "apps: {api: {source: {revision: next}}}");
    let line = |text| sandbox.place_of(ZONE_FILE, text);
    let cases = [
        ("NetworkPolicy/default-deny", "made by default: ".to_owned()),
        (
            "ClusterIssuer/acme",
            "made by catalogue: cert-manager v".to_owned(),
        ),
        (
            "Application/cpin-main-sops",
            "cpin-appset from zone-acme/platform/main/sops/addon.yaml".to_owned(),
        ),
        (
            "Application/shop-main-dev-parent",
            "from zone-acme/environments/shop/main/dev/environment.yaml".to_owned(),
        ),
        (
            "SopsSecret/db",
            "a copy of secrets/acme/shop/dev/db.sops.yaml".to_owned(),
        ),
        (
            "Application/shop-main-dev-api /spec/sources/0/targetRevision",
            line("revision: next"),
        ),
        (
            "Application/shop-main-prod-api /spec/sources/0/targetRevision",
            line("revision: main"),
        ),
        (
            "Namespace/shop-dev /metadata/labels/pod-security.kubernetes.io~1enforce-version",
            line("kubernetes:"),
        ),
        (
            "NetworkPolicy/api-hook /spec/egress/2",
            line("to: api-server"),
        ),
    ];
    for (question, origin) in cases {
        sandbox
            .line(&format!("explain {question}"))
            .ok()
            .says(&[&origin]);
    }
}

#[test]
fn a_helm_value_is_traced_to_the_catalogue_or_the_spec() {
    let addons = "cert-manager:\n  values:\n    webhook:\n      replicaCount: 2\n\
        own: {repo: 'https://charts.example.com', chart: own, version: 1.0.0}";
    let sandbox =
        with(At::Addons, addons).and(At::Zone, "argocd: {values: {server: {replicas: 3}}}");
    let line = |text| sandbox.place_of(ZONE_FILE, text);
    let cases = [
        ("cert-manager /webhook/replicaCount", line("replicaCount")),
        (
            "cert-manager /crds/enabled",
            "made by catalogue: cert-manager v".to_owned(),
        ),
        (
            "cert-manager",
            "platform/main/cert-manager/helm/cert-manager-values.yaml".to_owned(),
        ),
        ("own", line("own:")),
        ("argocd /server/replicas", line("replicas: 3")),
    ];
    for (question, origin) in cases {
        sandbox
            .line(&format!("explain HelmValues/{question}"))
            .ok()
            .says(&[&origin]);
    }
    sandbox
        .line("explain HelmValues/certmanager")
        .fails(&["did you mean `HelmValues/cert-manager`?"]);
}

#[test]
fn what_an_overlay_removed_is_explained_too() {
    let overlay = "patches:
  - {target: {kind: ResourceQuota}, patch: [{op: remove, path: /spec/hard/limits.cpu}]}
  - {target: {kind: LimitRange}, patch: {$patch: delete}}";
    let sandbox = overlaid(At::Zone, overlay);
    let (removal, deletion) = (
        sandbox.place_of(OVERLAY_FILE, "remove"),
        sandbox.place_of(OVERLAY_FILE, "delete"),
    );
    sandbox
        .line("explain ResourceQuota/quota /spec/hard/limits.cpu")
        .ok()
        .says(&["(removed)", &removal]);
    sandbox
        .line("explain LimitRange/container-defaults")
        .ok()
        .says(&["deleted by", &deletion]);
}

#[test]
fn a_question_about_nothing_gets_a_next_step() {
    let sandbox = Sandbox::acme();
    let cases = [
        ("Namespace/shop-dve", "did you mean `Namespace/shop-dev`?"),
        ("shop-dev", "KIND/NAME"),
        ("Deployment/api", "what charts render"),
        ("Namespace/shop-dev /metadata/labels/zonegen/project", "~1"),
        ("Namespace/shop-dev metadata.labels", "starts with `/`"),
    ];
    for (question, words) in cases {
        sandbox.line(&format!("explain {question}")).fails(&[words]);
    }
}
