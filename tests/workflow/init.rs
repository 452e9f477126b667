//! `init` and `handoff`.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Sandbox, ZONE_FILE, documents};
use crate::{TOKEN, initialised, is_on_disk};

const ADMIN_KEY: &str = "../home/.config/sops/age/keys.txt";
const CLUSTER_KEY: &str = "../home/.config/zonegen/acme/main.agekey";

#[test]
fn what_init_writes_pushes_at_once_with_no_plaintext_but_the_keys() {
    let sandbox = initialised();
    sandbox.run(&["build", "--push"]).ok().says(&["pushed"]);

    assert!(
        sandbox
            .read(ZONE_FILE)
            .starts_with("# yaml-language-server: $schema=../zone.schema.json\n")
    );
    assert_eq!(
        sandbox.read("zones/zone.schema.json"),
        sandbox.run(&["schema"]).ok().stdout
    );
    assert!(sandbox.read(".gitignore").contains("/out/\n"));
    assert!(!is_on_disk(&sandbox, TOKEN) && !is_on_disk(&sandbox, "AGE-SECRET-KEY"));
    for key in [ADMIN_KEY, CLUSTER_KEY] {
        assert_eq!(
            sandbox.path(key).metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    assert_eq!(
        sandbox
            .run(&["secret", "get", "argocd/git", "password"])
            .ok()
            .stdout,
        TOKEN
    );
}

#[test]
fn the_commented_project_builds_once_uncommented() {
    let sandbox = initialised();
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE).replace("\n#  ", "\n  "));
    sandbox.run(&["check"]).ok().says(&["1 environment, 1 app"]);
}

#[test]
fn existing_keys_and_files_are_reused_and_never_overwritten() {
    let sandbox = Sandbox::empty();
    sandbox.write(ADMIN_KEY, &sandbox.admin.private);
    sandbox.write(CLUSTER_KEY, &sandbox.cluster.private);
    sandbox.write(".gitignore", "mine");
    let init = [
        "init",
        "acme",
        "--repo",
        "git@git.example.com:infra/acme.git",
    ];
    sandbox.run(&init).ok().says(&["reused"]);

    let zone = &documents(&sandbox.read(ZONE_FILE))[0];
    assert_eq!(zone["admins"][0], sandbox.admin.public);
    assert_eq!(
        zone["clusters"]["main"]["recipients"][0],
        sandbox.cluster.public
    );
    assert_eq!(sandbox.read(ADMIN_KEY), sandbox.admin.private);
    assert_eq!(sandbox.read(CLUSTER_KEY), sandbox.cluster.private);
    assert!(sandbox.read(".gitignore").starts_with("mine\n/out/\n"));
    sandbox.run(&init).fails(&["exists already"]);
}

#[test]
fn a_refused_init_writes_nothing() {
    let cases: [(&[&str], &str); 7] = [
        (
            &["acme", "--repo", "git@h:a.git", "--git-password-file", "-"],
            "does not go with",
        ),
        (
            &["acme", "--repo", "https://h/a", "--console"],
            "must end in .git",
        ),
        (&["acme"], "--repo"),
        (&["../acme", "--repo", "https://h/a.git"], "invalid name"),
        (
            &["acme", "--repo", "https://me:hunter2@h/a.git"],
            "holds a credential",
        ),
        (
            &["acme", "--repo", "https://h/a.git", "--kubernetes", "2"],
            "unsupported Kubernetes version",
        ),
        (
            &[
                "far-too-long-a-name",
                "--repo",
                "https://h/a.git",
                "--console",
            ],
            "the console would refuse",
        ),
    ];
    for (arguments, message) in cases {
        let sandbox = Sandbox::empty();
        sandbox
            .run(&[&["init"], arguments].concat())
            .fails(&[message])
            .never_says("hunter2");
        for folder in ["spec", "home"] {
            assert_eq!(
                sandbox.outside(folder).read_dir().unwrap().count(),
                0,
                "{arguments:?}"
            );
        }
    }
}

#[test]
fn argocd_gets_its_client_secret_by_reference() {
    let sandbox = Sandbox::empty();
    sandbox.write("../client", "s3cret-of-the-client\r\n");
    let issuer = "https://sso.example.com/realms/dso";
    let flags = [
        "--domain",
        "argocd.example.com",
        "--oidc-issuer",
        issuer,
        "--oidc-secret-file",
        "../client",
    ];
    sandbox
        .run(
            &[
                &["init", "acme", "--repo", "https://git.example.com/acme.git"],
                &flags[..],
            ]
            .concat(),
        )
        .ok();
    sandbox.run(&["build"]).ok();

    let values = &sandbox.built("bootstrap/helm/argo-cd-values.yaml")[0];
    let oidc = &documents(values["configs"]["cm"]["oidc.config"].as_str().unwrap())[0];
    assert_eq!(oidc["clientID"], "argocd-acme-zone");
    assert_eq!(oidc["clientSecret"], "$oidc:clientSecret");
    assert_eq!(
        oidc["requestedScopes"],
        serde_json::json!(["openid", "groups"])
    );
    assert_eq!(values["server"]["ingress"]["enabled"], true);
    let template = &sandbox.built("argocd/secret-oidc.sops.yaml")[0]["spec"]["secretTemplates"][0];
    assert_eq!(template["labels"]["app.kubernetes.io/part-of"], "argocd");
    assert_eq!(
        sandbox.run(&["secret", "get", "argocd/oidc"]).ok().stdout,
        "s3cret-of-the-client"
    );
}

#[test]
fn handoff_fills_in_the_sheet() {
    let sandbox = Sandbox::acme();
    sandbox.edit(&sandbox.remote(), "https://gitlab.example.com/infra/acme");
    sandbox.edit(
        "admins:",
        "argocd: {domain: cd.example.com, oidc: {issuer: 'https://sso.example.com/realms/dso'}}\nadmins:",
    );
    sandbox.run(&["handoff"]).ok().says(&[
        "| Zone | `acme` |",
        "| Cluster | `main` |",
        "https://nohost",
        "`argocd-acme-zone`",
        "`https://cd.example.com/auth/callback`",
        "must end in .git",
        "GitLab, `gitlab.example.com`",
        "Keycloak, `sso.example.com`",
        "Vault",
        "| `argocd/oidc` | `zonegen secret set argocd/oidc clientSecret` |",
        "| `shop/dev/db` | `zonegen build` |",
    ]);
}
