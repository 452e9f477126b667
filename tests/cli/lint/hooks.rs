//! A hook that needs an object which is applied after it, or deleted before it runs.

use super::Linter;
use super::chart::{Annotate, dns_policy, job, job_with, object};

#[test]
fn a_hook_whose_policy_comes_after_it_is_a_deadlock() {
    let chart = [dns_policy(), job().helm_hook("pre-install,pre-upgrade", 0)];

    Linter::standalone().run(&chart).fails(&[
        "<stdin>:",
        "Job/migrate",
        "NetworkPolicy/open",
        "[hook-late-policy]",
        "help: ",
    ]);
}

#[test]
fn a_deadlock_in_json_names_both_objects() {
    let chart = [dns_policy(), job().helm_hook("pre-install,pre-upgrade", 0)];

    let report = Linter::standalone()
        .run_with(&["--format", "json"], &chart)
        .json();

    let finding = &report["findings"][0];
    assert_eq!(finding["object"], "Job/migrate");
    assert_eq!(finding["related"]["object"], "NetworkPolicy/open");
    assert_eq!(finding["related"]["line"], 2);
}

#[test]
fn a_policy_that_is_an_earlier_hook_is_in_time() {
    let lint = Linter::standalone();

    for policy_events in ["pre-install,pre-upgrade", "pre-install"] {
        lint.passes(&[
            dns_policy().helm_hook(policy_events, -8),
            job().helm_hook("pre-install,pre-upgrade", 0),
        ]);
    }
}

#[test]
fn a_policy_that_helm_applies_after_the_hook_is_late() {
    let heavier = dns_policy().helm_hook("pre-install", 1);
    // Helm runs hooks of one weight by name, and `migrate` comes before `open`.
    let same_weight = dns_policy().helm_hook("pre-install", 0);
    let after_install = dns_policy().helm_hook("post-install", -8);
    let only_on_upgrade = dns_policy().helm_hook("pre-upgrade", -8);

    for policy in [heavier, same_weight, after_install, only_on_upgrade] {
        let hook = job().helm_hook("pre-install", 0);
        Linter::standalone().finds("hook-late-policy", &[policy, hook]);
    }
}

#[test]
fn a_hook_that_runs_after_the_install_finds_ordinary_policies_in_place() {
    for event in ["post-install", "test"] {
        Linter::standalone().passes(&[dns_policy(), job().helm_hook(event, 0)]);
    }
}

#[test]
fn argo_cd_orders_by_phase_then_by_wave() {
    let lint = Linter::standalone();

    // However early its wave, an ordinary object comes after PreSync.
    lint.finds(
        "hook-late-policy",
        &[dns_policy().in_wave(-9), job().argo_hook("PreSync", 0)],
    );

    lint.finds(
        "hook-late-policy",
        &[dns_policy(), job().argo_hook("Sync", -1)],
    );

    lint.passes(&[
        dns_policy().argo_hook("PreSync", 0),
        job().argo_hook("PreSync", 0),
    ]);
}

#[test]
fn a_hook_cannot_use_what_is_applied_after_it() {
    /// A field of a pod, whose value refers to the object `needed` of this kind.
    struct Reference {
        kind: &'static str,
        field: &'static str,
        value: &'static str,
    }
    let references = [
        Reference {
            kind: "ServiceAccount",
            field: "/serviceAccountName",
            value: "needed",
        },
        Reference {
            kind: "Secret",
            field: "/containers/0/envFrom",
            value: "[secretRef: {name: needed}]",
        },
        Reference {
            kind: "Secret",
            field: "/containers/0/env",
            value: "[{name: A, valueFrom: {secretKeyRef: {name: needed, key: a}}}]",
        },
        Reference {
            kind: "Secret",
            field: "/imagePullSecrets",
            value: "[name: needed]",
        },
        Reference {
            kind: "ConfigMap",
            field: "/volumes",
            value: "[{name: v, configMap: {name: needed}}]",
        },
    ];
    let lint = Linter::standalone();

    for reference in references {
        let hook = job_with(reference.field, reference.value).helm_hook("pre-install", 0);
        let needed = object("v1", reference.kind, "needed");

        lint.finds("hook-late-dependency", &[needed.clone(), hook.clone()]);
        lint.passes(&[needed.helm_hook("pre-install", -5), hook]);
    }
}

#[test]
fn an_optional_reference_may_come_late() {
    let hook = job_with(
        "/containers/0/envFrom",
        "[secretRef: {name: a, optional: true}]",
    )
    .helm_hook("pre-install", 0);

    Linter::standalone().passes(&[object("v1", "Secret", "a"), hook]);
}

#[test]
fn a_hook_that_is_deleted_on_success_is_gone_for_later_pods() {
    let account = object("v1", "ServiceAccount", "runner")
        .helm_hook("pre-install", -5)
        .annotated("helm.sh/hook-delete-policy", "hook-succeeded");
    let user = job_with("/serviceAccountName", "runner");
    let lint = Linter::standalone();

    lint.finds("hook-deleted-early", &[account.clone(), user.clone()]);
    lint.passes(&[account, user.helm_hook("pre-install", 0)]);
}

#[test]
fn a_misspelt_hook_is_found() {
    Linter::standalone().finds("hook-unknown", &[job().helm_hook("preinstall", 0)]);
}
