//! `zonegen init`: a new zone, its keys, and its first secrets.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Sandbox, ZONE_FILE, documents};
use crate::zone::{ADMIN_KEY_FILE, CLUSTER_KEY_FILE, TOKEN, initialised, is_on_disk};

#[test]
fn what_init_writes_pushes_at_once_with_no_secret_in_the_clear() {
    let sandbox = initialised();

    sandbox.run(&["build", "--push"]).ok().says(&["pushed"]);

    assert!(!is_on_disk(&sandbox, TOKEN));
    assert!(!is_on_disk(&sandbox, "AGE-SECRET-KEY"));
    let sealed = sandbox
        .run(&["secret", "get", "argocd/git", "password"])
        .ok();
    assert_eq!(sealed.stdout, TOKEN);
}

#[test]
fn editors_get_the_schema() {
    let sandbox = initialised();

    let zone = sandbox.read(ZONE_FILE);
    assert!(zone.starts_with("# yaml-language-server: $schema=../zone.schema.json\n"));
    assert_eq!(
        sandbox.read("zones/zone.schema.json"),
        sandbox.run(&["schema"]).ok().stdout
    );
}

#[test]
fn git_ignores_the_preview() {
    assert!(initialised().read(".gitignore").contains("/out/\n"));
}

#[test]
fn only_their_owner_can_read_the_private_keys() {
    let sandbox = initialised();

    for key_file in [ADMIN_KEY_FILE, CLUSTER_KEY_FILE] {
        let permissions = sandbox.path(key_file).metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o600);
    }
}

#[test]
fn the_commented_project_builds_once_uncommented() {
    let sandbox = initialised();

    let uncommented = sandbox.read(ZONE_FILE).replace("\n#  ", "\n  ");
    sandbox.write(ZONE_FILE, uncommented);

    sandbox.run(&["check"]).ok().says(&["1 environment, 1 app"]);
}

#[test]
fn existing_keys_and_files_are_reused_and_never_overwritten() {
    let sandbox = Sandbox::empty();
    sandbox.write(ADMIN_KEY_FILE, &sandbox.admin.private);
    sandbox.write(CLUSTER_KEY_FILE, &sandbox.cluster.private);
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
    assert_eq!(sandbox.read(ADMIN_KEY_FILE), sandbox.admin.private);
    assert_eq!(sandbox.read(CLUSTER_KEY_FILE), sandbox.cluster.private);
    assert!(sandbox.read(".gitignore").starts_with("mine\n/out/\n"));

    sandbox.run(&init).fails(&["exists already"]);
}

#[test]
fn a_gitignore_that_cannot_be_read_is_not_replaced() {
    let sandbox = Sandbox::empty();
    std::os::unix::fs::symlink("../unmounted/gitignore", sandbox.path(".gitignore")).unwrap();

    sandbox
        .run(&[
            "init",
            "acme",
            "--repo",
            "https://git.example.com/infra/acme.git",
        ])
        .fails(&["cannot read .gitignore"]);

    assert!(sandbox.path(".gitignore").is_symlink());
    assert!(!sandbox.path("zones").exists());
}

/// Asserts that the command fails, repeats no password, and writes neither a spec nor a key.
#[track_caller]
fn assert_refused(command_line: &str, message: &str) {
    let sandbox = Sandbox::empty();
    let arguments: Vec<&str> = command_line.split(' ').collect();

    sandbox
        .run(&arguments)
        .fails(&[message])
        .never_says("hunter2");

    for folder in ["spec", "home"] {
        let files = sandbox.outside(folder).read_dir().unwrap();
        assert_eq!(files.count(), 0, "something was written in {folder}");
    }
}

#[test]
fn a_repository_that_is_missing_or_unusable_is_refused() {
    assert_refused("init acme", "--repo");
    assert_refused(
        "init acme --repo git@h:a.git --git-password-file -",
        "does not go with",
    );
    assert_refused(
        "init acme --repo https://me:hunter2@h/a.git",
        "holds a credential",
    );
}

#[test]
fn a_wrong_name_or_version_is_refused() {
    assert_refused("init ../acme --repo https://h/a.git", "invalid name");
    assert_refused(
        "init acme --repo https://h/a.git --kubernetes 2",
        "unsupported Kubernetes version",
    );
}

#[test]
fn what_the_console_would_not_take_is_refused() {
    assert_refused("init acme --repo https://h/a --console", "must end in .git");
    assert_refused(
        "init far-too-long-a-name --repo https://h/a.git --console",
        "the console would refuse",
    );
}

#[test]
fn argocd_gets_its_client_secret_by_reference() {
    let sandbox = Sandbox::empty();
    sandbox.write("../client", "s3cret-of-the-client\r\n");
    let init = [
        "init",
        "acme",
        "--repo",
        "https://git.example.com/acme.git",
        "--domain",
        "argocd.example.com",
        "--oidc-issuer",
        "https://sso.example.com/realms/dso",
        "--oidc-secret-file",
        "../client",
    ];
    sandbox.run(&init).ok();
    sandbox.run(&["build"]).ok();

    let values = &sandbox.built("bootstrap/helm/argo-cd-values.yaml")[0];
    assert_eq!(values["server"]["ingress"]["enabled"], true);

    let oidc = &documents(values["configs"]["cm"]["oidc.config"].as_str().unwrap())[0];
    assert_eq!(oidc["clientID"], "argocd-acme-zone");
    assert_eq!(oidc["clientSecret"], "$oidc:clientSecret");
    assert_eq!(oidc["requestedScopes"], json!(["openid", "groups"]));

    // Argo CD follows such a reference only to a Secret with this label.
    let sealed = &sandbox.built("argocd/secret-oidc.sops.yaml")[0];
    let labels = &sealed["spec"]["secretTemplates"][0]["labels"];
    assert_eq!(labels["app.kubernetes.io/part-of"], "argocd");

    let client_secret = sandbox.run(&["secret", "get", "argocd/oidc"]).ok().stdout;
    assert_eq!(client_secret, "s3cret-of-the-client");
}

#[test]
fn a_zone_with_the_console_gets_the_vault_operator() {
    let sandbox = Sandbox::empty();
    let repo = "https://git.example.com/acme.git";
    let vault = "--vault-address=https://vault.example.com";
    sandbox
        .run(&["init", "acme", "--repo", repo, "--console", vault])
        .ok();

    sandbox.run(&["build"]).ok().never_says("warning");
    let values = &sandbox.built("platform/main/vso/helm/vault-secrets-operator-values.yaml")[0];
    assert_eq!(
        values["defaultVaultConnection"]["address"],
        "https://vault.example.com"
    );
}

#[test]
fn a_private_forge_is_known_by_what_ssh_keyscan_printed() {
    let sandbox = Sandbox::empty();
    let scanned = "# forge.test:22 SSH-2.0\r\nforge.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5\r\n";
    sandbox.write("../keys", scanned);
    let repo = "git@forge.test:acme.git";
    sandbox
        .run(&[
            "init",
            "acme",
            "--repo",
            repo,
            "--git-known-hosts-file",
            "../keys",
        ])
        .ok();

    sandbox.run(&["check"]).ok().never_says("warning");
}

#[test]
fn a_private_key_is_not_taken_for_a_certificate() {
    let sandbox = Sandbox::empty();
    sandbox.write("../ca", "-----BEGIN PRIVATE KEY-----\nhunter2\n");
    let repo = "https://forge.test/acme.git";
    sandbox
        .run(&["init", "acme", "--repo", repo, "--git-ca-file", "../ca"])
        .fails(&["holds a private key"])
        .never_says("hunter2");
}
