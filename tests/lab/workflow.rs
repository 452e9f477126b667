//! From an empty folder to a synced zone, as a new user goes about it.
//!
//! The lab's Argo CD is already running, so Helm installs a chart that only echoes its values.
//! `sops decrypt` stands in for the operator.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::charts::TENANT;
use crate::http;
use crate::lab::{Lab, items, name, text};
use crate::support::{Run, ZONE_FILE, run};

const PASSWORD: &str = "only-the-sealed-file-knows";

const PROJECT: &str = "
apps:
  api:
    source: { repo: SERVER/api/.git, revision: main, path: chart }
secrets:
  db: { keys: { password: { generate: 32 } } }
environments:
  dev: { cluster: main }
";

const HOME: [&str; 6] = [
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-sops",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];

#[test]
#[ignore = "needs the lab"]
fn four_commands_lead_to_a_synced_zone_and_an_added_cluster_is_deployed_to() {
    Lab::with_argo(|lab| {
        let server = http::serve_git(lab.outside(""), &format!("argo:{PASSWORD}"));
        let repo = format!("{server}/remote.git");
        run(&mut lab.client("git", &["ls-remote", &repo]), b"").exits(128);
        let helper = format!("!printf 'username=argo\\npassword={PASSWORD}\\n' #");
        lab.git(&["config", "--global", "credential.helper", &helper]);
        lab.commit("api", TENANT);

        let init = [
            "init",
            "acme",
            "--repo",
            &repo,
            "--kubernetes",
            "1.34",
            "--git-username",
            "argo",
        ];
        run(
            lab.zonegen(&init).args(["--git-password-file", "-"]),
            PASSWORD.as_bytes(),
        )
        .ok();
        lab.write(
            "zones/acme/projects/shop.yaml",
            PROJECT.replace("SERVER", &server),
        );
        let mirror = lab.chart_mirror();
        let mirrors = json!({"https://isindir.github.io/sops-secrets-operator": mirror, "https://argoproj.github.io/argo-helm": mirror});
        lab.write(
            ZONE_FILE,
            format!("{}mirrors: {mirrors}\n", lab.read(ZONE_FILE)),
        );
        lab.run(&["build"]).ok();
        lab.stand_in("main/sops", &[]);
        lab.publish(&[]);
        zonegen(lab, "status").fails(&["zone-acme", "not created yet"]);

        lab.configure_argo();
        bootstrap_refuses_a_foreign_set(lab);
        zonegen(lab, "bootstrap --apply --context lab --skip-helm")
            .ok()
            .says(&["admin"])
            .never_says(PASSWORD);
        bootstrap_runs_again_and_gives_helm_the_generated_values(lab);
        // The tenant's repository is covered only by the credential that the operator has yet to open.
        lab.until_application("shop-main-dev-api", "is denied its repository", |it| {
            !items(&it["status"]["conditions"]).is_empty()
        });
        zonegen(lab, "status").fails(&[
            "shop-main-dev-api",
            "authentication required",
            "has not converged",
        ]);
        act_as_operator(lab, "argo-cpin", "git");
        act_as_operator(lab, "shop-dev", "db");
        zonegen(lab, "status --wait --timeout 3m --context lab")
            .ok()
            .says(&HOME)
            .says(&["has converged"]);
        lab.converges(&HOME);
        let password = lab.get("-n shop-dev secret/db")["data"]["password"].take();
        assert_eq!(
            password,
            BASE64_STANDARD.encode(
                lab.run(&["secret", "get", "shop/dev/db", "password"])
                    .ok()
                    .bytes
            )
        );
        run(&mut lab.client("grep", &["-r", PASSWORD, "."]), b"").exits(1);

        status_reports_what_argo_cd_does_not_see(lab);
        an_added_cluster_is_deployed_to(lab);
    });
}

fn bootstrap_refuses_a_foreign_set(lab: &Lab) {
    let template = json!({"metadata": {}, "spec": {"project": "theirs", "destination": {}}});
    let set = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "dso-appset"},
        "spec": {"generators": [], "template": template},
    });
    lab.kubectl_with("create -f -", set).ok();
    zonegen(lab, "bootstrap --apply --context lab --skip-helm")
        .fails(&["a dso-appset that zone acme did not make"]);
    assert!(lab.get("application/zone-acme").is_null());
    lab.kubectl("delete applicationset/dso-appset").ok();
}

fn bootstrap_runs_again_and_gives_helm_the_generated_values(lab: &Lab) {
    let echo = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: echo}\ndata: {values: {{ toJson .Values | toJson }} }";
    lab.mirror_chart(
        "argo-cd",
        text(&lab.built("zonegen.yaml")[0]["chart"]),
        &[("templates/echo.yaml", echo)],
    );
    zonegen(lab, "bootstrap --apply --context lab")
        .ok()
        .says(&["already installed"]);
    let values: Value =
        serde_json::from_str(text(&lab.get("configmap/echo")["data"]["values"])).unwrap();
    assert_eq!(values, lab.built("bootstrap/helm/argo-cd-values.yaml")[0]);
}

fn status_reports_what_argo_cd_does_not_see(lab: &Lab) {
    let policy = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: by-hand}, spec: {podSelector: {}}}";
    lab.kubectl_with("create -n shop-dev -f -", format!("---\n{policy}"))
        .ok();
    report(lab, "shop-dev", "db", "Decryption error");
    zonegen(lab, "status")
        .fails(&[
            "NetworkPolicy/by-hand in shop-dev is in no repository",
            "SopsSecret/db in shop-dev: Decryption error",
        ])
        .never_says("default-deny");
    report(lab, "shop-dev", "db", "Healthy");
}

/// The added cluster is the lab again, by its address and with its token. Said to be older, and with no add-on,
/// it gets none of the cluster-wide objects that the first one owns.
fn an_added_cluster_is_deployed_to(lab: &Lab) {
    zonegen(
        lab,
        &format!(
            "cluster add edge -k '{}' --kubernetes 1.29",
            lab.kubeconfig().display()
        ),
    )
    .ok();
    run(
        &mut lab.client(
            "yq",
            &["--inplace", "del(.clusters.edge.addons)", ZONE_FILE],
        ),
        b"",
    )
    .ok();
    let source = lab.get("application/shop-main-dev-api")["spec"]["sources"][0]["repoURL"].take();
    let project = format!(
        "apps: {{ web: {{ source: {{ repo: {source}, revision: main, path: chart }} }} }}\n"
    );
    lab.write(
        "zones/acme/projects/blog.yaml",
        project + "environments: { prod: { cluster: edge } }\n",
    );
    lab.publish(&[]);

    lab.until_application("blog-edge-prod-namespace", "finds no cluster", |it| {
        !items(&it["status"]["conditions"]).is_empty()
    });
    assert!(lab.get("namespace/blog-prod").is_null());
    act_as_operator(lab, "argo-cpin", "cluster-edge");
    zonegen(lab, "status --wait --timeout 3m --cluster-context edge=lab")
        .ok()
        .says(&["blog-edge-prod-web"]);
    assert_eq!(
        lab.get("application/blog-edge-prod-web")["spec"]["destination"]["server"],
        "https://127.0.0.1:6443"
    );
    assert_eq!(
        lab.get("-n blog-prod configmap/web-settings")["data"]["greeting"],
        "hello"
    );
}

fn zonegen(lab: &Lab, line: &str) -> Run {
    run(
        lab.client(env!("CARGO_BIN_EXE_zonegen"), &[])
            .args(shlex::split(line).unwrap()),
        b"",
    )
}

/// Opens a SopsSecret as the cluster holds it, with only the key that `bootstrap` left there.
fn act_as_operator(lab: &Lab, namespace: &str, secret: &str) {
    let sealed = lab.until_there(&format!("-n {namespace} sopssecret/{secret}"));
    let key = BASE64_STANDARD
        .decode(text(
            &lab.get("-n sops-cpin secret/sops-age-key")["data"]["keys.txt"],
        ))
        .unwrap();
    // The API server reorders and adds fields, so the operator cannot check the MAC either.
    let mut sops = lab.client(
        "sops",
        &[
            "decrypt",
            "--ignore-mac",
            "--input-type=json",
            "--output-type=json",
        ],
    );
    sops.env_remove("HOME")
        .env("SOPS_AGE_KEY", String::from_utf8(key).unwrap());
    let opened = run(&mut sops, sealed.to_string().as_bytes()).ok().json();
    for template in items(&opened["spec"]["secretTemplates"]) {
        let metadata = json!({"name": template["name"], "labels": template["labels"]});
        let mut plain = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
        for field in ["type", "data", "stringData"] {
            plain[field] = template.get(field).cloned().unwrap_or(Value::Null);
        }
        lab.kubectl_with(&format!("create -n {namespace} -f -"), plain)
            .ok();
    }
    report(lab, namespace, name(&sealed), "Healthy");
    lab.refresh();
}

fn report(lab: &Lab, namespace: &str, secret: &str, message: &str) {
    let status = json!({"status": {"message": message}});
    lab.kubectl(&format!(
        "patch -n {namespace} sopssecret/{secret} --subresource status --type merge -p '{status}'"
    ))
    .ok();
}
