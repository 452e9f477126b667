//! `zonegen adopt`: what it drafts, what it leaves out, and that it only reads.

use serde_json::{Value, json};

use crate::running::{installed_by_helm, object, run_beside, secret, synced_by_argo, tier};
use crate::support::fake_programs::{CALLS_FILE, install_fake, run_with_fakes};
use crate::support::{Sandbox, ZONE_FILE, documents};
use crate::zone::{TOKEN, is_on_disk};

const ADOPT: &str = "adopt store/live --namespace webshop";

/// The project `store` as zone.yaml has it.
fn adopted(sandbox: &Sandbox) -> Value {
    documents(&sandbox.read(ZONE_FILE))[0]["projects"]["store"]["environments"]["live"].take()
}

fn web_release(values: &Value) -> Vec<Value> {
    installed_by_helm("web", values, &tier("web", &json!([])))
}

#[test]
fn helm_releases_become_an_observed_environment_that_verifies() {
    let sandbox = Sandbox::acme();
    let calls_the_db = json!([{"name": "DB_URL", "value": "http://db"}]);
    let mut caller = tier(
        "till",
        &json!([{"name": "SHOP_URL", "value": "http://web.webshop.svc"}]),
    );
    caller[0]["metadata"]["namespace"] = "tills".into();
    let cluster = [
        installed_by_helm("web", &json!({"replicas": 1}), &tier("web", &calls_the_db)),
        installed_by_helm("db", &json!({}), &tier("db", &json!([]))),
        vec![secret("login", "password", TOKEN), caller[0].clone()],
    ]
    .concat();

    run_beside(&sandbox, &cluster, ADOPT).ok().says(&[
        "does not know its repository",
        "Never run `helm uninstall web`",
    ]);

    let draft = adopted(&sandbox);
    assert_eq!(draft["stage"], "observe");
    assert_eq!(draft["namespace"], "webshop");
    assert_eq!(draft["secrets"], json!({"login": {"external": true}}));
    assert_eq!(
        draft["apps"]["web"],
        json!({
            "source": {
                "repo": "https://unknown.invalid",
                "chart": "web",
                "revision": "1.4.0",
                "values": {"replicas": 1},
            },
            "selector": {"app": "web"},
            "ingress": [{"from": {"namespace": "tills", "pods": {"app": "till"}}, "ports": [8000]}],
        })
    );
    run_beside(&sandbox, &cluster, "verify --live --only store").ok();
}

#[test]
fn a_source_that_is_still_unknown_cannot_be_enforced() {
    let sandbox = Sandbox::acme();
    run_beside(&sandbox, &web_release(&json!({})), ADOPT).ok();
    sandbox.run(&["check"]).ok();

    sandbox.edit("stage: observe", "stage: enforce");
    sandbox.run(&["check"]).fails(&["is not known yet"]);
}

#[test]
fn no_password_is_printed_or_copied_whatever_its_key() {
    let sandbox = Sandbox::acme();
    let values = json!({
        "auth": {"password": "hunter-two", "user": "shop"},
        "motto": TOKEN,
        "urls": [format!("postgres://shop:{TOKEN}@db")],
        "phrase": "open sesame now",
        "door": {"code": 84731902},
    });
    let mut cluster = web_release(&values);
    cluster.push(secret("login", "password", TOKEN));
    cluster.push(secret("door", "word", "open sesame now"));

    let mut run = run_beside(&sandbox, &cluster, ADOPT)
        .ok()
        .says(&["`auth.password`", "may be secret"]);
    for password in [TOKEN, "hunter-two", "sesame", "84731902"] {
        run = run.never_says(password);
        assert!(!is_on_disk(&sandbox, password));
    }
    let app = adopted(&sandbox)["apps"]["web"].take();
    assert_eq!(app["source"]["values"], json!({"auth": {"user": "shop"}}));
    assert_eq!(app["autosync"], false);
}

#[test]
fn an_application_gives_its_source_and_the_steps_that_retire_it() {
    let sandbox = Sandbox::acme();
    let source = json!({
        "repoURL": "https://git.example.com/web.git",
        "targetRevision": "v3",
        "path": "chart",
        "helm": {"values": "size: small", "parameters": [{"name": "image.tag", "value": "1.10"}]},
    });
    let cluster = synced_by_argo("store-web", &source, &tier("web", &json!([])));

    run_beside(&sandbox, &cluster, ADOPT).ok().says(&[
        "kubectl -n argocd delete application store-web",
        "argocd app sync store-main-live-web",
    ]);
    assert_eq!(
        adopted(&sandbox)["apps"]["web"]["source"],
        json!({
            "repo": "https://git.example.com/web.git",
            "path": "chart",
            "revision": "v3",
            "releaseName": "store-web",
            "values": {"size": "small", "image": {"tag": "1.10"}},
        })
    );
    run_beside(&sandbox, &cluster, "verify --live --only store").fails(&["[other-application]"]);
}

#[test]
fn what_the_spec_cannot_say_is_listed_and_keeps_the_app_from_syncing() {
    let sandbox = Sandbox::acme();
    let source = json!({
        "repoURL": "https://git.example.com/web.git",
        "kustomize": {"namePrefix": "old-"},
    });
    let mut cluster = synced_by_argo("web", &source, &tier("web", &json!([])));
    cluster.extend(tier("by-hand", &json!([])));

    run_beside(&sandbox, &cluster, ADOPT)
        .ok()
        .says(&["`kustomize.namePrefix`", "StatefulSet/by-hand"]);
    assert_eq!(adopted(&sandbox)["apps"]["web"]["autosync"], false);
}

#[test]
fn a_projects_own_file_gets_all_that_it_may_hold() {
    let sandbox = Sandbox::acme();
    let file = "zones/acme/projects/store.yaml";
    sandbox.write(file, "# Ours\nenvironments:\n  test: {}\n");

    run_beside(&sandbox, &web_release(&json!({})), ADOPT).ok();
    assert_eq!(
        adopted(&sandbox),
        json!({"stage": "observe", "namespace": "webshop"})
    );
    assert!(sandbox.read(file).starts_with("# Ours\n"));
    assert!(sandbox.read(file).contains("chart: web"));
}

#[test]
fn what_the_project_declares_for_its_other_environments_is_switched_off() {
    let sandbox = Sandbox::acme();
    run_beside(
        &sandbox,
        &web_release(&json!({})),
        "adopt shop/old -n webshop",
    )
    .ok();

    let zone = documents(&sandbox.read(ZONE_FILE)).remove(0);
    let draft = &zone["projects"]["shop"]["environments"]["old"];
    assert_eq!(draft["apps"]["api"], json!({"enabled": false}));
    assert_eq!(draft["secrets"]["db"], json!({"enabled": false}));
}

#[test]
fn a_dry_run_changes_no_file_and_kubectl_only_gets() {
    let sandbox = Sandbox::acme();
    let zone = sandbox.read(ZONE_FILE);

    run_beside(
        &sandbox,
        &web_release(&json!({})),
        &format!("{ADOPT} --dry-run"),
    )
    .ok()
    .says(&["stage: observe"]);
    assert_eq!(sandbox.read(ZONE_FILE), zone);
    let calls = sandbox.read(CALLS_FILE);
    assert!(
        calls.lines().all(|call| call.starts_with("kubectl get ")),
        "{calls}"
    );
}

#[test]
fn a_refusal_names_its_cause_and_changes_no_file() {
    let sandbox = Sandbox::acme();
    let (zone, cluster) = (sandbox.read(ZONE_FILE), web_release(&json!({})));
    for (command, cause) in [
        ("adopt shop/dev -n webshop", "shop/dev is declared already"),
        ("adopt store -n webshop", "write PROJECT/ENV"),
        ("adopt store/live -n ../secrets", "invalid name"),
        (
            "adopt store/live --context prod",
            "context prod for the namespace store-live",
        ),
    ] {
        run_beside(&sandbox, &cluster, command).fails(&[cause]);
    }

    install_fake(&sandbox, "kubectl", "echo 'connection refused' >&2; exit 1");
    run_with_fakes(&sandbox, &["adopt", "store/live"])
        .fails(&["the current context", "connection refused"]);
    assert_eq!(sandbox.read(ZONE_FILE), zone);
}

#[test]
fn a_password_that_the_chart_made_up_keeps_it_from_syncing() {
    let sandbox = Sandbox::acme();
    let cluster = installed_by_helm("db", &json!({}), &[secret("db", "password", TOKEN)]);

    run_beside(&sandbox, &cluster, ADOPT)
        .ok()
        .says(&["made up `password` of Secret/db"]);
    assert_eq!(adopted(&sandbox)["apps"]["db"]["autosync"], false);
}

#[test]
fn a_release_keeps_a_name_that_no_app_can_have() {
    let sandbox = Sandbox::acme();
    let long = "exporter-of-every-metric-that-anyone-has-asked-for";
    let names = ["my.web", &format!("{long}-a"), &format!("{long}-b")];
    let releases = names.iter().zip(["one", "two", "three"]);
    let cluster = releases
        .flat_map(|(name, own)| installed_by_helm(name, &json!({}), &tier(own, &json!([]))));

    run_beside(&sandbox, &Vec::from_iter(cluster), ADOPT).ok();
    let apps = adopted(&sandbox)["apps"].take();
    for name in names {
        let mut apps = apps.as_object().unwrap().values();
        assert!(
            apps.any(|app| app["source"]["releaseName"] == name),
            "{name}"
        );
    }
}

#[test]
fn a_repository_loses_its_credential() {
    let sandbox = Sandbox::acme();
    let source = json!({"repoURL": format!("https://ci:{TOKEN}@git.example.com/web.git")});
    let cluster = synced_by_argo("web", &source, &tier("web", &json!([])));

    run_beside(&sandbox, &cluster, ADOPT)
        .ok()
        .says(&["https://git.example.com/web.git", "argocd.credentials"])
        .never_says(TOKEN);
}

#[test]
fn plain_manifests_get_rules_for_every_pod_with_the_pods_own_ports() {
    let sandbox = Sandbox::acme();
    let mut cluster = tier("ledger", &json!([])).to_vec();
    for object in &mut cluster {
        object["metadata"]["namespace"] = "bank".into();
    }
    cluster.extend(tier(
        "web",
        &json!([{"name": "BANK_URL", "value": "http://ledger.bank"}]),
    ));
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let spec = json!({"spec": {"defaultBackend": backend}});
    cluster.push(object("networking.k8s.io/v1", "Ingress", "web", spec));

    run_beside(&sandbox, &cluster, ADOPT)
        .ok()
        .says(&["controller-not-found: 1 warning"]);
    assert_eq!(
        adopted(&sandbox)["network"],
        json!({
            "ingress": [{"from": "ingress-controller", "ports": [8000]}],
            "egress": [{"to": {"namespace": "bank", "pods": {"app": "ledger"}}, "ports": [8000]}],
        })
    );
}
