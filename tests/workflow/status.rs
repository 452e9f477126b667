//! `zonegen status`: whether the cluster has caught up with what was pushed, and if not, why.

use serde_json::{Value, json};

use crate::support::fake_programs::{LISTING_KUBECTL, install_fake, run_with_fakes, serve};
use crate::support::{Run, Sandbox};
use crate::zone::initialised;

/// A zone that has been pushed, and the objects that kubectl lists in its cluster.
struct Cluster {
    sandbox: Sandbox,
    /// A list of objects for each resource.
    objects: Value,
}

impl Cluster {
    /// Every Application is healthy, and synced to the commit that was pushed.
    fn converged() -> Self {
        let sandbox = initialised();
        sandbox.run(&["build", "--push"]).ok();

        let objects = json!({
            "applications": [
                two_source_application(&sandbox, "zone-acme"),
                two_source_application(&sandbox, "cpin-main-guardrails"),
                two_source_application(&sandbox, "cpin-main-sops"),
            ],
            "applicationsets": [],
            "namespaces": [{"metadata": {"name": "shop-dev", "labels": {"zonegen/zone": "acme"}}}],
            "sopssecrets": [],
            "networkpolicies": [],
        });
        Self { sandbox, objects }
    }

    /// The Application of the add-on `sops`.
    fn sops_application(&mut self) -> &mut Value {
        &mut self.objects["applications"][2]
    }

    fn status(&self, flags: &[&str]) -> Run {
        for (resource, objects) in self.objects.as_object().unwrap() {
            serve(&self.sandbox, resource, objects.as_array().unwrap());
        }
        install_fake(&self.sandbox, "kubectl", LISTING_KUBECTL);
        run_with_fakes(&self.sandbox, &[&["status"], flags].concat())
    }

    #[track_caller]
    fn assert_not_converged(&self, reason: &str) {
        self.status(&["--wait", "--timeout", "0"])
            .fails(&[reason, "has not converged"]);
    }
}

/// A synced and healthy Application with two sources: a chart, and the zone's target.
fn two_source_application(sandbox: &Sandbox, name: &str) -> Value {
    let pushed_commit = sandbox.pushed_commit();
    json!({
        "metadata": {"name": name, "labels": {"zonegen/zone": "acme"}},
        "spec": {
            "sources": [{"repoURL": "https://charts.example.com"}, {"repoURL": sandbox.remote()}],
            "syncPolicy": {"automated": {}},
        },
        "status": {
            "sync": {"status": "Synced", "revisions": ["1.0.0", pushed_commit]},
            "health": {"status": "Healthy"},
        },
    })
}

/// Leaves an Application as a failed sync does: with the reason, and with no health.
fn fail_sync(application: &mut Value) {
    application["status"] = json!({
        "sync": application["status"]["sync"],
        "operationState": {"phase": "Failed", "message": "the Job failed"},
    });
}

#[test]
fn a_converged_zone_exits_0() {
    Cluster::converged()
        .status(&["--wait"])
        .ok()
        .says(&["Zone acme has converged"]);
}

#[test]
fn what_argo_cd_warns_of_is_shown_though_the_zone_has_converged() {
    let mut cluster = Cluster::converged();
    let message = "Resource discovery.k8s.io/EndpointSlice db is excluded in the settings";
    cluster.sops_application()["status"]["conditions"] =
        json!([{"type": "ExcludedResourceWarning", "message": message}]);

    cluster
        .status(&["--wait"])
        .ok()
        .says(&["cpin-main-sops", message, "has converged"]);
}

#[test]
fn a_message_from_the_cluster_cannot_steer_the_terminal() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["status"]["conditions"] =
        json!([{"type": "ComparisonError", "message": "no\u{1b}[2J\n  chart"}]);

    cluster.status(&[]).fails(&["no [2J chart"]);
}

#[test]
fn an_application_that_is_missing_is_waited_for() {
    let mut cluster = Cluster::converged();
    *cluster.sops_application() = json!({});

    cluster.assert_not_converged("not created yet");
}

#[test]
fn an_application_at_another_commit_is_waited_for() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["status"]["sync"]["revisions"][1] = json!("0000000");

    cluster.assert_not_converged("has not seen the published commit");
}

#[test]
fn the_target_is_known_however_its_address_is_spelt() {
    let mut cluster = Cluster::converged();
    let address = format!("{}/", cluster.sandbox.remote());
    cluster.sops_application()["spec"]["sources"][1]["repoURL"] = json!(address);
    cluster.sops_application()["status"]["sync"]["revisions"][1] = json!("0000000");

    cluster.assert_not_converged("has not seen the published commit");
}

#[test]
fn an_application_that_is_pinned_to_a_tag_of_the_target_is_not_behind() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["spec"]["sources"][1]["targetRevision"] = json!("v1");
    cluster.sops_application()["status"]["sync"]["revisions"][1] = json!("0000000");

    cluster.status(&["--wait", "--timeout", "0"]).ok();
}

#[test]
fn a_root_that_reads_another_repository_or_branch_has_not_converged() {
    for field in ["repoURL", "targetRevision"] {
        let mut cluster = Cluster::converged();
        cluster.objects["applications"][0]["spec"]["sources"][1][field] = json!("other");

        cluster.assert_not_converged("does not read the spec's `target`");
    }
}

#[test]
fn an_application_whose_automation_is_turned_off_is_not_waited_for() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["spec"]["syncPolicy"]["automated"]["enabled"] = json!(false);
    cluster.sops_application()["status"]["sync"]["status"] = json!("OutOfSync");

    let status = cluster.status(&["--wait", "--timeout", "0"]);
    status.ok().says(&["waits for someone to sync it"]);
}

#[test]
fn an_application_whose_status_is_of_an_older_spec_is_waited_for() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["status"]["sync"]["comparedTo"] =
        json!({"destination": {"namespace": "old"}});

    cluster.assert_not_converged("has not seen the published commit");
}

#[test]
fn the_sickest_resource_is_named_with_its_reason() {
    let mut cluster = Cluster::converged();
    let status = &mut cluster.sops_application()["status"];
    status["health"]["status"] = "Degraded".into();
    status["resources"] = json!([
        {"kind": "Deployment", "name": "api", "health": {"status": "Progressing"}},
        {"kind": "Service", "name": "api", "health": {"status": "Healthy"}},
        {"kind": "Cluster", "name": "db", "health": {"status": "Degraded", "message": "Failing over"}},
    ]);
    cluster.assert_not_converged("Cluster/db is Degraded: Failing over (and 1 more)");
}

#[test]
fn an_argo_cd_that_records_no_health_of_resources_needs_a_bootstrap() {
    let mut cluster = Cluster::converged();
    let status = &mut cluster.sops_application()["status"];
    status["health"]["status"] = "Degraded".into();
    status["resourceHealthSource"] = "appTree".into();
    cluster.assert_not_converged("after `zonegen bootstrap`");
}

#[test]
fn a_sync_that_retries_an_earlier_version_comes_with_the_command_that_ends_it() {
    let mut cluster = Cluster::converged();
    let application = cluster.sops_application();
    let mut sources = application["spec"]["sources"].clone();
    sources[0]["targetRevision"] = "0.9.0".into();
    application["status"]["operationState"] =
        json!({"phase": "Running", "retryCount": 3, "operation": {"sync": {"sources": sources}}});
    cluster.assert_not_converged("patch application cpin-main-sops");
}

#[test]
fn a_failed_sync_is_reported() {
    let mut cluster = Cluster::converged();
    fail_sync(cluster.sops_application());

    cluster.assert_not_converged("the Job failed");
}

#[test]
fn a_failed_sync_is_reported_for_an_application_that_is_synced_by_hand_too() {
    let mut cluster = Cluster::converged();
    let application = cluster.sops_application();
    fail_sync(application);
    application["spec"]["syncPolicy"] = json!({});
    application["status"]["sync"]["status"] = json!("OutOfSync");

    cluster.assert_not_converged("the Job failed");
}

#[test]
fn an_application_that_cannot_be_rendered_is_reported() {
    let mut cluster = Cluster::converged();
    cluster.sops_application()["status"] = json!({
        "conditions": [{"type": "ComparisonError", "message": "no such chart"}],
    });

    cluster.assert_not_converged("no such chart");
}

#[test]
fn an_application_set_that_has_halted_is_reported() {
    let mut cluster = Cluster::converged();
    let error = json!({"type": "ErrorOccurred", "status": "True", "message": "map has no entry"});
    cluster.objects["applicationsets"] = json!([{
        "metadata": {"name": "dso-appset", "labels": {"zonegen/zone": "acme"}},
        "status": {"conditions": [error]},
    }]);

    cluster.assert_not_converged("map has no entry");
}

#[test]
fn an_unused_project_that_holds_up_a_deletion_comes_with_the_command_that_releases_it() {
    let mut cluster = Cluster::converged();
    let deleted = json!("2030-01-01T00:00:00Z");
    cluster.sops_application()["metadata"]["deletionTimestamp"] = deleted.clone();
    cluster.sops_application()["spec"]["project"] = json!("in-use");
    let project = |name: &str, zone: &str, deleted: &Value| {
        json!({"kind": "AppProject", "metadata": {
            "name": name,
            "namespace": "argo-cpin",
            "labels": {"zonegen/zone": zone},
            "deletionTimestamp": deleted,
            "finalizers": ["resources-finalizer.argocd.argoproj.io"],
        }})
    };
    cluster.status(&[]).says(&["being deleted"]);

    let mut held_by_another = project("held-by-another", "acme", &deleted);
    held_by_another["metadata"]["finalizers"] = json!(["example.com/backup"]);
    cluster.objects["appprojects"] = json!([
        held_by_another,
        project("unused", "acme", &deleted),
        project("in-use", "acme", &deleted),
        project("not-deleted", "acme", &Value::Null),
        project("not-ours", "other", &deleted),
    ]);

    let status = cluster.status(&[]);
    assert_eq!(status.stdout.matches("patch appproject").count(), 1);
    status.says(&["kubectl -n argo-cpin patch appproject unused --type merge"]);
}

#[test]
fn a_secret_is_waited_for_once_the_operator_has_decrypted_another() {
    let mut cluster = Cluster::converged();
    let decrypted = json!({"status": {"message": "Healthy"}});
    let with_no_status = json!({"metadata": {"namespace": "shop-dev"}});
    cluster.objects["sopssecrets"] = json!([decrypted, with_no_status]);

    cluster.assert_not_converged("has not reported on");
}

#[test]
fn a_secret_that_the_operator_cannot_decrypt_is_reported() {
    let mut cluster = Cluster::converged();
    cluster.objects["sopssecrets"] = json!([{
        "kind": "SopsSecret",
        "metadata": {"name": "db", "namespace": "shop-dev"},
        "status": {"message": "Decryption error"},
    }]);

    cluster.assert_not_converged(
        "the SOPS operator could not apply SopsSecret/db in shop-dev: Decryption error",
    );
}

#[test]
fn policies_in_our_namespaces_that_no_application_manages_are_named() {
    let mut cluster = Cluster::converged();
    cluster.objects["networkpolicies"] = json!([
        {"kind": "NetworkPolicy", "metadata": {"name": "tracked", "namespace": "shop-dev"}},
        {"kind": "NetworkPolicy", "metadata": {"name": "by-hand", "namespace": "shop-dev"}},
        {"kind": "NetworkPolicy", "metadata": {"name": "theirs", "namespace": "other"}},
    ]);
    cluster.objects["applications"][0]["status"]["resources"] =
        json!([{"kind": "NetworkPolicy", "namespace": "shop-dev", "name": "tracked"}]);

    cluster
        .status(&[])
        .ok()
        .says(&["no Application manages NetworkPolicy/by-hand in shop-dev"])
        .never_says("tracked")
        .never_says("theirs");
}

/// With an Application of shop/dev that has this annotation, and that Argo CD has left out of sync.
fn with_held_application(key: &str, value: &str) -> Cluster {
    let mut cluster = Cluster::converged();
    let mut application = two_source_application(&cluster.sandbox, "shop-main-dev-api");
    application["metadata"]["labels"]["zonegen/project"] = "shop".into();
    application["metadata"]["labels"]["zonegen/environment"] = "dev".into();
    application["metadata"]["annotations"] = json!({key: value});
    application["spec"]["syncPolicy"] = json!({});
    application["status"]["sync"]["status"] = "OutOfSync".into();

    let applications = cluster.objects["applications"].as_array_mut().unwrap();
    applications.push(application);
    cluster
}

#[test]
fn what_is_held_back_on_purpose_is_named_and_not_waited_for() {
    for (key, value, remark) in [
        ("zonegen/paused", "An audit", "shop/dev is paused: An audit"),
        ("zonegen/observed", "true", "shop/dev is only observed"),
        ("zonegen/retired", "Sold", "shop/dev is let go: Sold"),
    ] {
        with_held_application(key, value)
            .status(&["--wait"])
            .ok()
            .says(&[remark]);
    }
}

#[test]
fn a_pause_by_hand_comes_with_the_command_that_ends_it() {
    with_held_application("argocd.argoproj.io/skip-reconcile", "true")
        .assert_not_converged("argocd.argoproj.io/skip-reconcile-");
}
