//! `bootstrap`.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, documents, find};
use crate::{TOKEN, initialised, run_with};

fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap()).unwrap()
}

/// Applies to a cluster that has these objects, by the first word of what kubectl is asked for.
fn apply(sandbox: &Sandbox, cluster: &Value, flags: &[&str]) -> Run {
    let _ = std::fs::remove_dir_all(sandbox.outside("cluster"));
    for (resource, answer) in cluster.as_object().unwrap() {
        sandbox.write(&format!("../cluster/{resource}"), answer.to_string());
    }
    let kubectl = r#"case $2 in get) cat "../cluster/${3%%.*}" "../cluster/$4" 2>/dev/null || : ;; *) cat >../applied ;; esac"#;
    let arguments = [&["bootstrap", "--apply", "--context", "prod"], flags].concat();
    run_with(
        sandbox,
        &[("kubectl", kubectl), ("helm", "cat >../values")],
        &arguments,
    )
}

#[test]
fn it_prints_what_cannot_come_from_git_and_no_admin_key() {
    let sandbox = initialised();
    let manifests = documents(
        &sandbox
            .run(&["bootstrap"])
            .ok()
            .says(&["argocd-initial-admin-secret"])
            .stdout,
    );

    let kinds: Vec<&str> = manifests
        .iter()
        .map(|manifest| manifest["kind"].as_str().unwrap())
        .collect();
    assert_eq!(
        kinds,
        [
            "Namespace",
            "Namespace",
            "Secret",
            "Secret",
            "AppProject",
            "Application"
        ]
    );
    let keys = decoded(&find(&manifests, "Secret", "sops-age-key")["data"]["keys.txt"]);
    assert_eq!(keys.lines().count(), 1);
    assert!(
        sandbox
            .read("../home/.config/zonegen/acme/main.agekey")
            .contains(&keys)
    );
    let credential = find(&manifests, "Secret", "zonegen-bootstrap");
    assert_eq!(
        credential["metadata"]["labels"]["argocd.argoproj.io/secret-type"],
        "repository"
    );
    assert_eq!(
        [&credential["data"]["url"], &credential["data"]["password"]].map(decoded),
        [sandbox.remote(), TOKEN.to_owned()]
    );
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
fn apply_runs_helm_then_kubectl_on_the_named_context_with_no_secret_in_an_argument() {
    let sandbox = initialised();
    sandbox
        .run(&["bootstrap", "--apply"])
        .exits(2)
        .says(&["--context"]);
    apply(&sandbox, &json!({}), &[])
        .ok()
        .never_says("already installed")
        .never_says(TOKEN);

    let calls = sandbox.read("../calls");
    let calls: Vec<&str> = calls
        .lines()
        .filter(|call| !call.starts_with("kubectl --context=prod get "))
        .collect();
    assert!(
        calls[0].starts_with(
            "helm upgrade --install argocd argo-cd --repo https://argoproj.github.io/argo-helm --version "
        )
    );
    assert!(calls[0].ends_with("--values - --wait --kube-context=prod"));
    assert_eq!(
        calls[1],
        "kubectl --context=prod apply --server-side --force-conflicts --field-manager=zonegen -f -"
    );
    assert_eq!(
        sandbox.read("../applied"),
        sandbox.run(&["bootstrap"]).stdout
    );
    assert!(
        sandbox
            .read("../values")
            .contains("resource.customizations.health.argoproj.io_Application")
    );
}

#[test]
fn apply_refuses_to_replace_what_is_not_its_own() {
    let sandbox = initialised();
    sandbox.edit("admins:", "console: {}\nadmins:");
    let set = |name: &str, labels: Value| json!({"applicationsets": {"items": [{"metadata": {"name": name, "labels": labels}}]}});
    let mut attached = set("dso-appset", json!({}));
    attached["cpin-appsets"] = json!({});
    let key = json!({"sops-age-key": {"metadata": {"labels": {"zonegen/zone": "acme", "zonegen/cluster": "edge"}}}});
    let cases = [
        (set("dso-appset", json!({})), &[][..], "did not make"),
        (attached, &["--adopt"], "did not make"),
        (set("cpin-appset", json!({})), &["--adopt"], "did not make"),
        (key.clone(), &[], "the age key of cluster edge"),
        (
            json!({"zone-acme": {"spec": {"source": {"targetRevision": "old"}}}}),
            &[],
            "another repository, branch or folder",
        ),
    ];
    for (cluster, flags, message) in cases {
        apply(&sandbox, &cluster, flags).fails(&[message]);
        assert!(!sandbox.path("../applied").exists() && !sandbox.path("../values").exists());
    }
    apply(&sandbox, &key, &["--force"]).ok();
    apply(&sandbox, &set("dso-appset", json!({})), &["--adopt"]).ok();
    assert!(sandbox.read("../calls").contains("--take-ownership"));
    apply(
        &sandbox,
        &set("dso-appset", json!({"zonegen/zone": "acme"})),
        &[],
    )
    .ok()
    .says(&["already installed"]);
}

#[test]
fn a_rotation_gives_the_operator_both_keys_and_takes_the_old_only_after_a_rekey() {
    let (sandbox, new) = (Sandbox::acme(), crate::support::Key::generate());
    sandbox.run(&["build"]).ok();
    sandbox.write(
        "../keys",
        format!("{}\n{}\n", sandbox.cluster.private, new.private),
    );
    let bootstrap = || sandbox.run(&["bootstrap", "--age-key", "../keys"]);
    let keys = || {
        decoded(
            &find(
                &documents(&bootstrap().ok().stdout),
                "Secret",
                "sops-age-key",
            )["data"]["keys.txt"],
        )
    };

    sandbox.edit(&sandbox.cluster.public, &format!("CLUSTER, {}", new.public));
    assert_eq!(keys(), sandbox.read("../keys"));
    sandbox.edit(&format!("{}, ", sandbox.cluster.public), "");
    bootstrap().fails(&["secret rekey"]);
    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    assert_eq!(keys().trim(), new.private);
}
