//! `lint --env`: the chart is judged with an environment's policies, level, quota and AppProject.

use indoc::indoc;

use super::Linter;
use super::chart::{database_policy, job, job_with, object};
use crate::zone::{At, zone_with, zone_with_overlay};

/// Lints against a zone whose dev is `baseline` and strict, and whose prod has the defaults.
fn linter_for(environment: &'static str) -> Linter {
    let dev = indoc! {"
        podSecurity: {level: baseline, reason: Old image}
        strict: true
    "};
    Linter::for_environment(zone_with(At::Dev, dev), environment)
}

#[test]
fn an_environment_brings_its_pod_security_level() {
    let runs_as_root = [job_with("/securityContext", "{runAsUser: 0}")];

    linter_for("shop/dev").passes(&runs_as_root);
    linter_for("shop/prod")
        .run(&runs_as_root)
        .fails(&["`restricted`"]);
}

#[test]
fn an_environment_brings_its_own_policy_for_dns() {
    linter_for("shop/prod").passes(&[database_policy(), job()]);
}

#[test]
fn a_strict_environment_forbids_a_charts_policies() {
    linter_for("shop/dev").finds("forbidden-object", &[database_policy(), job()]);
}

#[test]
fn no_chart_may_bring_a_quota_or_a_cluster_wide_object() {
    let prod = linter_for("shop/prod");

    let quota = object("v1", "ResourceQuota", "more");
    prod.finds("forbidden-object", &[quota]);

    let cluster_role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "admin");
    prod.finds("forbidden-object", &[cluster_role]);
}

#[test]
fn an_environment_brings_its_quota_and_default_limits() {
    let prod = linter_for("shop/prod");
    let job_asking = |resources| job_with("/containers/0/resources", resources);

    prod.passes(&[job_asking("{limits: {cpu: 2, memory: 4Gi}}")]);
    prod.finds("over-quota", &[job_asking("{limits: {memory: 5Gi}}")]);
    prod.finds("over-default-limit", &[job_asking("{requests: {cpu: 1}}")]);
}

#[test]
fn a_default_limit_that_is_a_number_is_named_too() {
    let overlay = indoc! {"
        patches:
        - target: {kind: LimitRange}
          patch: '[{op: replace, path: /spec/limits/0/default/cpu, value: 1}]'
    "};
    Linter::for_environment(zone_with_overlay(At::Dev, overlay), "shop/dev")
        .run(&[job_with("/containers/0/resources", "{requests: {cpu: 2}}")])
        .fails(&["its default limit of 1"]);
}

#[test]
fn an_init_container_is_counted_with_the_sidecars_that_start_before_it() {
    let container = |name: &str, memory: &str| {
        let mut container = job()["spec"]["template"]["spec"]["containers"][0].take();
        container["name"] = name.into();
        container["resources"]["limits"]["memory"] = memory.into();
        container
    };
    let setup = container("setup", "3Gi");
    let mut proxy = container("proxy", "2Gi");
    proxy["restartPolicy"] = "Always".into();
    let prod = linter_for("shop/prod");

    let proxy_last = job_with("/initContainers", &format!("[{setup}, {proxy}]"));
    prod.passes(&[proxy_last]);
    let proxy_first = job_with("/initContainers", &format!("[{proxy}, {setup}]"));
    prod.finds("over-quota", &[proxy_first]);
}

#[test]
fn a_misspelt_environment_gets_a_suggestion() {
    linter_for("shop/prd")
        .run(&[job()])
        .fails(&["did you mean `shop/prod`?"]);
}
