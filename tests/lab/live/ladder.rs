//! The order of a first boot and of a release: claim, Secret, network rule, migration, app.

use super::{NAMESPACES, POSTGRES};
use crate::lab::Lab;
use crate::operator::open_as_the_operator;

const MIGRATION: &str = "zonegen/migration=api,job-name=api-migrate";
const HOLD: &str = "argocd.argoproj.io/skip-reconcile";

/// PostgreSQL cannot start without its Secret, which the operator has not opened yet.
pub fn other_apps_start_while_the_migration_waits_for_its_claim(lab: &Lab) {
    for namespace in NAMESPACES {
        lab.until_serving(namespace, "web", "web-1");
        // Its volume is bound only once its pod is there.
        lab.until_serving(namespace, "files", "first");

        lab.running_pod(namespace, "job-name=api-wait");
        assert!(
            lab.get(&format!("-n {namespace} job/api-migrate"))
                .is_null()
        );
    }
}

pub fn the_migration_waits_for_its_secret_and_the_app_for_the_migration(lab: &Lab) {
    for namespace in NAMESPACES {
        open_as_the_operator(lab, namespace, "db");
    }
    for namespace in NAMESPACES {
        lab.until("the migration waits for its second Secret", || {
            let pods = lab.list(&format!("-n {namespace} pods -l {MIGRATION}"));
            let is_waiting = |pod: &serde_json::Value| {
                pod["status"]["initContainerStatuses"][1]["state"]["running"].is_object()
            };
            if pods.iter().any(is_waiting) {
                return Ok(());
            }
            Err(lab.kubectl(&format!("-n {namespace} get pods")).stdout)
        });
        assert!(lab.get(&format!("-n {namespace} deployment/api")).is_null());
        assert_eq!(tables(lab, namespace), "");
        open_as_the_operator(lab, namespace, "licence");
    }

    for namespace in NAMESPACES {
        lab.until_serving(namespace, "api", "api-1");
        assert_eq!(tables(lab, namespace), "orders");
        lab.assert_restricted(namespace);

        let web = lab.running_pod(namespace, "app=web");
        assert_eq!(
            lab.shell_in(&web, "timeout 5 wget -q -O- http://api"),
            "api-1\n"
        );
    }
    lab.run_zonegen("status --wait --timeout 3m").ok();
}

/// The namespaces' own Applications are held back, as by a later poll. So the lasting policy does
/// not come, and `prod`, which has no hook copy, is the control.
pub fn only_the_hook_copy_lets_a_migration_use_a_rule_of_the_same_commit(lab: &Lab) {
    start_a_database_in_another_namespace(lab);
    let held = "applications shop-main-dev-namespace shop-main-prod-namespace";
    lab.kubectl(&format!("annotate {held} {HOLD}=true")).ok();

    let rule = "- { to: { namespace: warehouse }, ports: [5432] }";
    lab.edit(
        "- { to: api-server }",
        &format!("- {{ to: api-server }}\n          {rule}"),
    );
    lab.edit("PGHOST: postgres", "PGHOST: postgres.warehouse");
    lab.edit("secret: db, key", "secret: warehouse, key");
    lab.edit("release: api-1", "release: api-2");
    lab.publish();

    // The parent waits for no Application that says it is synced, held back or not.
    lab.until_serving("shop-dev", "api", "api-2");
    assert_eq!(tables(lab, "warehouse"), "orders");
    let lasting = lab.get("-n shop-dev networkpolicy/api-allow");
    assert!(!lasting["spec"].to_string().contains("warehouse"));

    let control = lab.running_pod("shop-prod", MIGRATION);
    lab.until("the control's connection times out", || {
        let log = lab
            .kubectl(&format!("-n shop-prod logs {} -c migrate", control.name))
            .stdout;
        if log.matches("timeout expired").count() >= 2 {
            return Ok(());
        }
        Err(log)
    });
    lab.until_serving("shop-prod", "api", "api-1");

    lab.kubectl(&format!("annotate {held} {HOLD}-")).ok();
    lab.refresh();
    lab.until_serving("shop-prod", "api", "api-2");
    lab.settles();
}

fn start_a_database_in_another_namespace(lab: &Lab) {
    lab.kubectl("create namespace warehouse").ok();
    for (namespace, secret) in [
        ("warehouse", "db"),
        ("shop-dev", "warehouse"),
        ("shop-prod", "warehouse"),
    ] {
        let create = format!("-n {namespace} create secret generic {secret}");
        lab.kubectl(&format!("{create} --from-literal password=open-sesame"))
            .ok();
    }
    for manifest in POSTGRES {
        lab.kubectl_with("-n warehouse create -f -", format!("---\n{manifest}"))
            .ok();
    }
    lab.kubectl("-n warehouse rollout status deployment/postgres --timeout 3m")
        .ok();
}

fn tables(lab: &Lab, namespace: &str) -> String {
    let postgres = lab.running_pod(namespace, "app=postgres");
    let query = "select tablename from pg_tables where schemaname = 'public'";
    let psql = format!(r#"PGPASSWORD=$PASSWORD psql -h 127.0.0.1 -U postgres -Atc "{query}""#);
    lab.shell_in(&postgres, &psql).trim().to_owned()
}
