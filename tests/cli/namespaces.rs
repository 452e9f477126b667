//! An environment's namespace: its Pod Security level, its limits, and the order in which Argo CD
//! applies what is in it.

use indoc::indoc;
use serde_json::json;

use crate::built::{DEV, annotation, assert_never_mentions, wave};
use crate::support::Sandbox;
use crate::zone::{At, zone_with};

#[test]
fn a_namespace_is_born_restricted() {
    let namespace = Sandbox::acme().build().object(DEV, "Namespace/shop-dev");

    let labels = &namespace["metadata"]["labels"];
    for mode in ["enforce", "audit", "warn"] {
        let label = format!("pod-security.kubernetes.io/{mode}");
        assert_eq!(labels[&label], "restricted");
        assert_eq!(labels[format!("{label}-version")], "v1.34");
    }
}

#[test]
fn a_weaker_level_records_its_reason_and_still_warns() {
    let settings = indoc! {"
        podSecurity: {level: baseline, reason: Runs as root}
        namespace: boutique
    "};
    let namespace = zone_with(At::Dev, settings)
        .build()
        .object(DEV, "Namespace/boutique");

    let labels = &namespace["metadata"]["labels"];
    assert_eq!(labels["pod-security.kubernetes.io/enforce"], "baseline");
    assert_eq!(labels["pod-security.kubernetes.io/audit"], "restricted");
    assert_eq!(labels["pod-security.kubernetes.io/warn"], "restricted");
    assert_eq!(
        annotation(&namespace, "zonegen/pod-security-reason"),
        "Runs as root"
    );
}

#[test]
fn argo_cd_never_deletes_a_namespace_or_its_default_deny() {
    let sandbox = Sandbox::acme().build();

    for name in ["Namespace/shop-dev", "NetworkPolicy/default-deny"] {
        let kept = sandbox.object(DEV, name);
        assert_eq!(
            annotation(&kept, "argocd.argoproj.io/sync-options"),
            "Prune=false,Delete=false"
        );
        assert_eq!(
            annotation(&kept, "argocd.argoproj.io/compare-options"),
            "IgnoreExtraneous"
        );
        assert_never_mentions(&kept, "/hook");
    }
}

#[test]
fn waves_put_the_namespace_first_then_what_is_allowed_then_default_deny() {
    let sandbox = Sandbox::acme().build();
    let wave_of = |name| wave(&sandbox.object(DEV, name));

    assert!(wave_of("Namespace/shop-dev") < wave_of("NetworkPolicy/allow-dns"));
    for allowing_policy in [
        "NetworkPolicy/allow-dns",
        "NetworkPolicy/allow-same-namespace",
        "NetworkPolicy/api-allow",
    ] {
        assert!(wave_of(allowing_policy) < wave_of("NetworkPolicy/default-deny"));
    }
    assert!(wave_of("NetworkPolicy/default-deny") < 0);
}

#[test]
fn waves_put_the_namespace_before_apps() {
    let sandbox = Sandbox::acme().build();
    let wave_of = |name| wave(&sandbox.object(DEV, name));

    assert_eq!(wave_of("AppProject/shop-main-dev"), 0);
    assert_eq!(wave_of("Application/shop-main-dev-namespace"), 1);
    assert_eq!(wave_of("Application/shop-main-dev-api"), 2);
}

#[test]
fn a_container_with_no_resources_gets_defaults() {
    let sandbox = Sandbox::acme().build();

    let limits = &sandbox.object(DEV, "LimitRange/container-defaults")["spec"]["limits"][0];
    assert_eq!(
        limits["defaultRequest"],
        json!({"cpu": "100m", "memory": "128Mi"})
    );
    assert_eq!(limits["default"], json!({"cpu": "500m", "memory": "512Mi"}));
}

#[test]
fn the_defaults_shrink_to_fit_a_small_quota() {
    let sandbox = zone_with(At::Dev, "quota: {cpu: 50m, memory: 64Mi}").build();

    let limits = &sandbox.object(DEV, "LimitRange/container-defaults")["spec"]["limits"][0];
    let whole_quota = json!({"cpu": "50m", "memory": "64Mi"});
    assert_eq!(limits["defaultRequest"], whole_quota);
    assert_eq!(limits["default"], whole_quota);
}
