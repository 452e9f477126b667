//! `zonegen bootstrap`: the few objects that cannot come from git, printed or applied.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::indoc;
use serde_json::{Value, json};

use crate::support::fake_programs::{CALLS_FILE, install_fake, run_with_fakes};
use crate::support::{Key, Run, Sandbox, ZONE_FILE, documents, find};
use crate::zone::{CLUSTER_KEY_FILE, TOKEN, initialised};

/// Answers `kubectl --context=C get RESOURCE.GROUP NAME` with the file `RESOURCE` or `NAME`, or
/// with nothing. Any other call is an apply, whose input it keeps.
const KUBECTL: &str = indoc! {r#"
    case $2 in
        get) cat "../cluster/${3%%.*}" "../cluster/$4" 2>/dev/null || : ;;
        *) cat >../applied ;;
    esac
"#};
const APPLIED_FILE: &str = "../applied";

/// A Helm that saves its input, the values, to [`HELM_VALUES_FILE`].
const HELM: &str = "cat >../values";
const HELM_VALUES_FILE: &str = "../values";

/// Runs `bootstrap --apply`. `cluster` maps a resource, or an object's name, to what kubectl
/// prints for it.
fn apply(sandbox: &Sandbox, cluster: &Value, flags: &[&str]) -> Run {
    if sandbox.outside("cluster").exists() {
        fs::remove_dir_all(sandbox.outside("cluster")).unwrap();
    }
    for (question, answer) in cluster.as_object().unwrap() {
        sandbox.write(&format!("../cluster/{question}"), answer.to_string());
    }
    install_fake(sandbox, "kubectl", KUBECTL);
    install_fake(sandbox, "helm", HELM);

    let arguments = [&["bootstrap", "--apply", "--context", "prod"], flags].concat();
    run_with_fakes(sandbox, &arguments)
}

/// One key of a Secret, as text.
fn secret_value(secret: &Value, key: &str) -> String {
    let encoded = secret["data"][key].as_str().unwrap();
    String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
}

/// The age keys that a successful `bootstrap` gives the SOPS operator.
#[track_caller]
fn operators_keys(bootstrap: Run) -> String {
    let manifests = documents(&bootstrap.ok().stdout);
    secret_value(find(&manifests, "Secret", "sops-age-key"), "keys.txt")
}

#[test]
fn it_prints_what_cannot_come_from_git() {
    let bootstrap = initialised()
        .run(&["bootstrap"])
        .ok()
        .says(&["argocd-initial-admin-secret"]);

    let manifests = documents(&bootstrap.stdout);
    let kinds: Vec<&Value> = manifests.iter().map(|manifest| &manifest["kind"]).collect();
    assert_eq!(
        kinds,
        [
            "Namespace",
            "Namespace",
            "Secret",
            "Secret",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "AppProject",
            "Application"
        ]
    );
}

#[test]
fn the_operator_gets_the_clusters_key_and_no_admins() {
    let sandbox = initialised();

    let keys = operators_keys(sandbox.run(&["bootstrap"]));

    assert_eq!(keys.lines().count(), 1);
    assert!(sandbox.read(CLUSTER_KEY_FILE).contains(&keys));
}

#[test]
fn argo_cd_gets_the_credential_of_the_target() {
    let sandbox = initialised();

    let manifests = documents(&sandbox.run(&["bootstrap"]).ok().stdout);

    let credential = find(&manifests, "Secret", "zonegen-bootstrap");
    let labels = &credential["metadata"]["labels"];
    assert_eq!(labels["argocd.argoproj.io/secret-type"], "repository");
    assert_eq!(secret_value(credential, "url"), sandbox.remote());
    assert_eq!(secret_value(credential, "password"), TOKEN);
}

#[test]
fn argo_cd_gets_the_credential_of_the_operators_chart() {
    for (mirror, url, kind) in [
        ("https://near.test/c", "https://near.test/c", "helm"),
        (
            "oci://near.test/c",
            "oci://near.test/c/sops-secrets-operator",
            "oci",
        ),
    ] {
        let sandbox = initialised();
        let credential = format!("near: {{url: '{mirror}', token: {{generate: 16}}}}");
        sandbox.edit(
            "  credentials:\n",
            &format!("  credentials:\n    {credential}\n"),
        );
        let upstream = "https://isindir.github.io/sops-secrets-operator";
        sandbox.edit(
            "admins:",
            &format!("mirrors: {{'{upstream}': '{mirror}'}}\nadmins:"),
        );
        sandbox.run(&["build"]).ok();

        let manifests = documents(&sandbox.run(&["bootstrap"]).ok().stdout);
        let secret = find(&manifests, "Secret", "zonegen-bootstrap-sops");
        assert_eq!(secret_value(secret, "url"), url);
        assert_eq!(secret_value(secret, "type"), kind);
        assert_eq!(secret_value(secret, "password").len(), 16);
    }
}

#[test]
fn it_needs_the_clusters_own_key() {
    let sandbox = Sandbox::acme();
    sandbox
        .run_as_admin(&["bootstrap"], b"")
        .fails(&["--age-key"])
        .never_says("AGE-SECRET");

    sandbox.write("../cluster.key", &sandbox.cluster.private);
    sandbox
        .run(&["bootstrap", "--age-key", "../cluster.key"])
        .ok()
        .says(&["sops-age-key"]);
}

#[test]
fn a_rotation_gives_the_operator_both_keys_and_takes_the_old_only_after_a_rekey() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    let old = &sandbox.cluster;
    let new = Key::generate();
    let both_keys = format!("{}\n{}\n", old.private, new.private);
    sandbox.write("../keys", &both_keys);
    let bootstrap = || sandbox.run(&["bootstrap", "--age-key", "../keys"]);

    // The cluster has both recipients.
    let both_recipients = format!("{}, {}", old.public, new.public);
    sandbox.edit(&old.public, &both_recipients);
    assert_eq!(operators_keys(bootstrap()), both_keys);

    // It has only the new one, but the secrets are still sealed for the old.
    sandbox.edit(&both_recipients, &new.public);
    bootstrap().fails(&["secret rekey"]);

    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    assert_eq!(operators_keys(bootstrap()).trim(), new.private);
}

#[test]
fn apply_needs_a_context() {
    initialised()
        .run(&["bootstrap", "--apply"])
        .exits(2)
        .says(&["--context"]);
}

#[test]
fn apply_runs_helm_then_kubectl_on_the_named_context_with_no_secret_in_an_argument() {
    let sandbox = initialised();
    let empty_cluster = json!({});

    apply(&sandbox, &empty_cluster, &[])
        .ok()
        .never_says("already installed")
        .never_says(TOKEN);

    let calls = sandbox.read(CALLS_FILE);
    let changes: Vec<&str> = calls
        .lines()
        .filter(|call| !call.starts_with("kubectl --context=prod get "))
        .collect();
    let helm = changes[0];
    let kubectl = changes[1];

    assert!(helm.starts_with(
        "helm upgrade --install argocd argo-cd \
         --repo https://argoproj.github.io/argo-helm --version "
    ));
    assert!(helm.ends_with("--values - --wait --kube-context=prod"));
    let values = sandbox.read(HELM_VALUES_FILE);
    assert!(values.contains("resource.customizations.health.argoproj.io_Application"));

    assert_eq!(
        kubectl,
        "kubectl --context=prod apply --server-side --force-conflicts --field-manager=zonegen -f -"
    );
    assert_eq!(
        sandbox.read(APPLIED_FILE),
        sandbox.run(&["bootstrap"]).stdout
    );
}

fn initialised_with_console() -> Sandbox {
    let sandbox = initialised();
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE) + "console: {}\n");
    sandbox
}

fn cluster_with_application_set(name: &str, labels: Value) -> Value {
    json!({
        "applicationsets": {"items": [{"metadata": {"name": name, "labels": labels}}]},
    })
}

/// Asserts that `bootstrap --apply` fails before it has given anything to Helm or kubectl.
#[track_caller]
fn assert_apply_refused(sandbox: &Sandbox, cluster: &Value, flags: &[&str], message: &str) {
    apply(sandbox, cluster, flags).fails(&[message]);
    assert!(!sandbox.path(APPLIED_FILE).exists());
    assert!(!sandbox.path(HELM_VALUES_FILE).exists());
}

#[test]
fn apply_takes_over_an_installation_that_zonegen_did_not_make_only_with_adopt() {
    let sandbox = initialised_with_console();
    let cluster = cluster_with_application_set("dso-appset", json!({}));

    assert_apply_refused(&sandbox, &cluster, &[], "did not make");

    apply(&sandbox, &cluster, &["--adopt"]).ok();
    assert!(sandbox.read(CALLS_FILE).contains("--take-ownership"));
}

#[test]
fn adopt_does_not_take_over_an_installation_that_manages_addons() {
    let sandbox = initialised_with_console();

    // The add-ons belong to the Application `cpin-appsets`, or to the set `cpin-appset`.
    let mut with_application = cluster_with_application_set("dso-appset", json!({}));
    with_application["cpin-appsets"] = json!({});
    assert_apply_refused(&sandbox, &with_application, &["--adopt"], "did not make");

    let with_set = cluster_with_application_set("cpin-appset", json!({}));
    assert_apply_refused(&sandbox, &with_set, &["--adopt"], "did not make");
}

#[test]
fn apply_replaces_another_clusters_key_only_with_force() {
    let sandbox = initialised_with_console();
    let labels = json!({"zonegen/zone": "acme", "zonegen/cluster": "edge"});
    let cluster = json!({"sops-age-key": {"metadata": {"labels": labels}}});

    assert_apply_refused(&sandbox, &cluster, &[], "the age key of cluster edge");

    apply(&sandbox, &cluster, &["--force"]).ok();
}

#[test]
fn apply_does_not_point_the_root_application_elsewhere() {
    let sandbox = initialised_with_console();
    let cluster = json!({"zone-acme": {"spec": {"source": {"targetRevision": "old"}}}});

    assert_apply_refused(
        &sandbox,
        &cluster,
        &[],
        "another repository, branch or folder",
    );
}

#[test]
fn apply_can_be_run_again_on_its_own_installation() {
    let sandbox = initialised_with_console();
    let cluster = cluster_with_application_set("dso-appset", json!({"zonegen/zone": "acme"}));

    apply(&sandbox, &cluster, &[])
        .ok()
        .says(&["already installed"]);
}
