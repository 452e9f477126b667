//! What teams get from a few lines: values from another repository, images, Argo CD's own settings,
//! a shared secret and kubectl.

use indoc::indoc;
use serde_json::json;

use crate::charts::{Files, TENANT_CHART};
use crate::json::text;
use crate::lab::Lab;
use crate::manifests::rendered_by_zonegen;
use crate::operator::opened_by_sops;
use crate::presync::{let_succeed, make_the_migration_fail, until_migration_starts};
use crate::support::run;

const ZONE_BODY: &str = r#"
mirrors:
  https://isindir.github.io/sops-secrets-operator: MIRROR
addons: { sops: {} }
secrets:
  licence: { keys: { key: { generate: 32 } } }
sharedSecrets: [licence]
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
presets:
  tolerant:
    syncOptions: [ServerSideApply=true, RespectIgnoreDifferences=true, PruneLast=true]
    ignoreDifferences:
      - { group: "", kind: ConfigMap, name: worker, jsonPointers: [/data/tuned] }
projects:
  blog:
    environments: { dev: {} }
  shop:
    groups: { readWrite: [/shop/devops], readOnly: [/shop/developers], kubectl: debug }
    apps:
      api:
        use: [tolerant]
        source:
          repo: APPS
          revision: main
          path: chart
          valuesFrom: { repo: CONFIG, revision: main, files: [all.yaml, dev/api.yaml] }
        preSync: { migration: { image: "registry.example.com/api:1" } }
      worker:
        use: [tolerant]
        source:
          repo: APPS
          revision: main
          path: worker
          type: kustomize
          images: ["worker=registry.example.com/worker:2"]
    environments: { dev: {} }
"#;

const WORKER: Files = &[
    ("worker/kustomization.yaml", "resources: [objects.yaml]"),
    ("worker/objects.yaml", WORKER_OBJECTS),
];

const WORKER_OBJECTS: &str = indoc! {"
    apiVersion: v1
    kind: ConfigMap
    metadata: { name: worker }
    data: { tuned: 'no', release: one }
    ---
    apiVersion: v1
    kind: PodTemplate
    metadata: { name: worker }
    template:
      spec:
        securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
        containers:
          - name: worker
            image: worker
            securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
"};

const APPLICATIONS: &[&str] = &[
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-sops",
    "blog-main-dev-parent",
    "blog-main-dev-namespace",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
    "shop-main-dev-worker",
];

#[test]
#[ignore = "needs the lab"]
fn a_teams_settings_sync_and_its_groups_get_just_their_rights() {
    Lab::with_argo(|lab| {
        lab.commit("apps", TENANT_CHART);
        let apps = lab.commit("apps", WORKER);
        let values = [
            ("all.yaml", "greeting: all"),
            ("dev/api.yaml", "greeting: dev"),
        ];
        let config = lab.commit("config", &values);
        lab.declare_with_mirror(&ZONE_BODY.replace("APPS", &apps).replace("CONFIG", &config));
        lab.mirror_addon_chart("main/sops", &[]);
        lab.bootstrap();

        a_failed_migration_is_replaced_under_server_side_apply(lab);
        values_and_images_arrive_and_render_agrees(lab);
        an_ignored_field_is_neither_drift_nor_overwritten(lab);
        each_namespace_has_a_copy_of_the_shared_secret(lab);
        the_groups_may_do_just_what_is_promised(lab);
    });
}

fn a_failed_migration_is_replaced_under_server_side_apply(lab: &Lab) {
    until_migration_starts(lab, "api:1");
    make_the_migration_fail(lab);

    lab.edit("api:1", "api:2");
    lab.publish();
    let_succeed(lab, &until_migration_starts(lab, "api:2"));
    lab.converges(APPLICATIONS);
}

fn values_and_images_arrive_and_render_agrees(lab: &Lab) {
    let settings = lab.get("-n shop-dev configmap/api-settings");
    assert_eq!(settings["data"]["greeting"], "dev");
    let worker = lab.get("-n shop-dev podtemplate/worker");
    assert_eq!(
        worker["template"]["spec"]["containers"][0]["image"],
        "registry.example.com/worker:2"
    );

    let api = lab.start_argo_api();
    for app in ["api", "worker"] {
        let ours = rendered_by_zonegen(lab.run(&["render", &format!("shop/dev/{app}")]));
        let theirs = lab.rendered_by_argo(api, &format!("shop-main-dev-{app}"));
        assert_eq!(ours.unwrap(), theirs.unwrap());
    }
    lab.run(&["verify", "--only=shop"]).ok();
}

fn an_ignored_field_is_neither_drift_nor_overwritten(lab: &Lab) {
    let tuned = json!({"data": {"tuned": "yes"}});
    lab.kubectl(&format!("patch -n shop-dev configmap/worker -p '{tuned}'"))
        .ok();
    lab.reconcile("shop-main-dev-worker");

    let (path, objects) = WORKER[1];
    lab.commit(
        "apps",
        &[(path, &objects.replace("release: one", "release: two"))],
    );
    let data = lab.until("the next release is out", || {
        let data = lab.get("-n shop-dev configmap/worker")["data"].take();
        if data["release"] == "two" {
            Ok(data)
        } else {
            Err(data.to_string())
        }
    });
    assert_eq!(data["tuned"], "yes");
    lab.converges(APPLICATIONS);
}

fn each_namespace_has_a_copy_of_the_shared_secret(lab: &Lab) {
    run(
        &mut lab.zonegen(&["secret", "set", "all/licence", "key"]),
        b"rotated",
    )
    .ok();
    lab.publish();
    lab.converges(APPLICATIONS);

    for namespace in ["blog-dev", "shop-dev"] {
        let copy = lab.get(&format!("-n {namespace} sopssecret/licence"));
        let opened = opened_by_sops(lab, &lab.cluster.private, &copy);
        assert_eq!(
            text(&opened["spec"]["secretTemplates"][0]["stringData"]["key"]),
            "rotated"
        );
    }
}

fn the_groups_may_do_just_what_is_promised(lab: &Lab) {
    let may = |group: &str, what: &str| {
        let question = format!("auth can-i --as=someone --as-group=/shop/{group} {what}");
        match lab.kubectl(&question).stdout.trim() {
            "yes" => true,
            "no" => false,
            other => panic!("{question}: {other}"),
        }
    };

    for (what, reader_may, writer_may) in [
        ("-n shop-dev list pods", true, true),
        ("-n shop-dev get pods --subresource=log", true, true),
        ("-n shop-dev watch deployments", true, true),
        ("-n shop-dev create pods --subresource=exec", false, true),
        ("-n shop-dev get pods --subresource=exec", false, true),
        (
            "-n shop-dev create pods --subresource=portforward",
            false,
            true,
        ),
        ("-n shop-dev get secrets", false, false),
        ("-n shop-dev list secrets", false, false),
        ("-n shop-dev watch secrets", false, false),
        ("-n shop-dev get sopssecrets", false, false),
        ("-n shop-dev create pods", false, false),
        (
            "-n shop-dev patch pods --subresource=ephemeralcontainers",
            false,
            false,
        ),
        (
            "-n shop-dev create serviceaccounts --subresource=token",
            false,
            false,
        ),
        ("-n shop-dev delete networkpolicies", false, false),
        ("-n blog-dev list pods", false, false),
    ] {
        assert_eq!(may("developers", what), reader_may, "a reader: {what}");
        assert_eq!(may("devops", what), writer_may, "a writer: {what}");
    }

    lab.edit("kubectl: debug", "kubectl: view");
    lab.publish();
    lab.until_gone("-n shop-dev rolebinding/zonegen-debug");
    assert!(!may("devops", "-n shop-dev create pods --subresource=exec"));
    assert!(may("devops", "-n shop-dev list pods"));
}
