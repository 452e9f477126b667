//! One zone whose pods run and whose packets are filtered, from its first boot to its removals.
//!
//! Two things are stand-ins: the enforcer of NetworkPolicies, and the SOPS operator.

mod claims;
mod ladder;
mod reach;
mod removal;

use indoc::indoc;

use crate::lab::Lab;
use crate::node::{API_SERVER, SERVER_CHART};

/// `prod` is `strict`, and so has no hook copies.
const ZONE_BODY: &str = r#"
mirrors:
  https://isindir.github.io/sops-secrets-operator: MIRROR
containerDefaults: { requests: { cpu: 10m, memory: 16Mi } }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    apiServer: { addresses: [API_SERVER] }
    addons:
      sops: {}
      widgets: { repo: CHARTS, path: server, version: main, values: { farewell: true } }
projects:
  shop:
    quota: { cpu: 8, memory: 8Gi }
    network:
      sameNamespace: false
      ingress: [{ from: { pods: { app: api } }, ports: [5432] }]
    secrets:
      db: { keys: { password: { generate: 32 } } }
      licence: { keys: { text: { generate: 32 } } }
    apps:
      api:
        source: { repo: CHARTS, revision: main, path: server, values: { release: api-1 } }
        selector: { app: api }
        egress:
          - { to: { pods: { app: postgres } }, ports: [5432] }
          - { to: api-server }
          - { to: { app: files }, ports: [9000] }
        preSync:
          waitForSecrets: [licence]
          migration:
            image: lab.invalid/postgres:1
            command: [sh, -c, "until psql -c 'create table if not exists orders ()'; do sleep 1; done"]
            env:
              PGHOST: postgres
              PGUSER: postgres
              PGPASSWORD: { secret: db, key: password }
              PGCONNECT_TIMEOUT: 2
          claims: [POSTGRES_CLAIMS]
      web:
        source: { repo: CHARTS, revision: main, path: server, values: { release: web-1, farewell: true } }
        selector: { app: web }
        ingress: [{ from: { namespace: warehouse }, ports: [admin] }]
        egress: [{ to: { app: api }, ports: [web] }]
      files:
        source: { repo: CHARTS, revision: main, path: server, values: { claim: files } }
        selector: { app: files }
        preSync:
          claims:
            - apiVersion: v1
              kind: PersistentVolumeClaim
              metadata: { name: files }
              spec: { storageClassName: late, accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Mi } } }
            - apiVersion: v1
              kind: ConfigMap
              metadata: { name: after-the-volume, annotations: { argocd.argoproj.io/sync-wave: "1" } }
    environments:
      dev:
        apps:
          web: { egress: [{ to: { environment: prod, app: api }, ports: [8000] }] }
      prod: { strict: true }
"#;

/// A real PostgreSQL, whose password is in the Secret `db`.
const POSTGRES: [&str; 2] = [
    indoc! {"
        {apiVersion: apps/v1, kind: Deployment, metadata: {name: postgres}, spec: {
            selector: {matchLabels: {app: postgres}},
            template: {metadata: {labels: {app: postgres}}, spec: {containers: [{
                name: postgres,
                image: 'lab.invalid/postgres:1',
                env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}],
                readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 1},
                securityContext: {
                    runAsNonRoot: true, runAsUser: 10001, allowPrivilegeEscalation: false,
                    capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}}}}
    "},
    "{apiVersion: v1, kind: Service, metadata: {name: postgres}, \
      spec: {selector: {app: postgres}, ports: [{port: 5432}]}}",
];

const NAMESPACES: [&str; 2] = ["shop-dev", "shop-prod"];

#[test]
#[ignore = "needs the lab, and root"]
fn a_zone_runs_filters_its_packets_outlasts_a_sick_claim_and_lets_its_apps_go() {
    Lab::with_node(|lab| {
        lab.add_kubectl_image();
        lab.run_on_node("lab-postgres", &["lab.invalid/postgres:1"]);
        claims::offer_volumes_that_wait_for_their_consumers(lab);
        declare_the_zone_and_bootstrap(lab);

        ladder::other_apps_start_while_the_migration_waits_for_its_claim(lab);
        ladder::the_migration_waits_for_its_secret_and_the_app_for_the_migration(lab);
        ladder::only_the_hook_copy_lets_a_migration_use_a_rule_of_the_same_commit(lab);

        reach::agrees_with_every_real_connection(lab);

        claims::a_sick_one_holds_up_no_release_and_no_rollback(lab);
        claims::nor_does_one_that_cannot_be_applied(lab);
        claims::nor_does_one_that_keeps_the_namespaces_sync_waiting(lab);

        removal::an_app_goes_after_its_delete_hooks(lab);
        removal::so_does_its_whole_environment(lab);
        removal::an_add_on_goes_without_them_and_runs_on(lab);
    });
}

fn declare_the_zone_and_bootstrap(lab: &Lab) {
    let body = ZONE_BODY
        .replace("API_SERVER", API_SERVER)
        .replace("CHARTS", &lab.commit("charts", SERVER_CHART))
        .replace("POSTGRES_CLAIMS", &POSTGRES.join(", ").replace('\n', " "));
    lab.declare_with_mirror(&body);
    lab.mirror_addon_chart("main/sops", &[]);
    lab.publish();

    lab.configure_argo();
    lab.write("../cluster.key", &lab.cluster.private);
    lab.run_zonegen("bootstrap --apply --context lab --skip-helm --age-key ../cluster.key")
        .ok();
}
