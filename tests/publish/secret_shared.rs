//! A secret of the zone is sealed once, and copied to each namespace that `sharedSecrets` names.

use crate::consent::{assert_needs_consent, build_allowing};
use crate::support::{Key, Sandbox, run};

const SEALED: &str = "secrets/acme/all/registry.sops.yaml";

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
argocd: { cluster: main }
quota: { cpu: 2 }
addons: { sops: {} }
secrets:
  registry: { keys: { token: { generate: 32 } } }
clusters:
  main: { kubernetes: "1.34", recipients: [CLUSTER], apiServer: { addresses: [192.0.2.10] } }
  edge:
    kubernetes: "1.34"
    server: https://edge.example.com
    recipients: [EDGE]
    apiServer: { addresses: [192.0.2.20] }
projects:
  blog:
    environments: { live: { cluster: edge } }
  shop:
    sharedSecrets: [registry]
    environments:
      dev: { cluster: main }
      prod: { cluster: main }
"#;

/// With the key of the cluster `edge`, which does not get the secret.
fn built() -> (Sandbox, Key) {
    let edge = Key::generate();
    let sandbox = Sandbox::with(&ZONE.replace("EDGE", &edge.public)).sealed();
    sandbox.run(&["build"]).ok();
    (sandbox, edge)
}

#[track_caller]
fn assert_copied_to(sandbox: &Sandbox, environments: &[&str]) {
    for environment in environments {
        let copy = format!(
            "out/acme/zone-acme/environments/{environment}/namespace/secret-registry.sops.yaml"
        );
        assert_eq!(sandbox.read(&copy), sandbox.read(SEALED));
    }
}

/// The token as the holder of `key` sees it, or nothing.
fn token_seen_with(sandbox: &Sandbox, key: &Key) -> String {
    let mut get = sandbox.zonegen(&["secret", "get", "all/registry", "token"]);
    run(get.env("SOPS_AGE_KEY", &key.private), b"").stdout
}

#[test]
fn a_keyless_build_copies_it_and_only_its_clusters_can_open_it() {
    let (sandbox, edge) = built();

    assert_copied_to(&sandbox, &["shop/main/dev", "shop/main/prod"]);
    assert!(!sandbox.read(SEALED).contains("namespace:"));
    assert_eq!(token_seen_with(&sandbox, &sandbox.cluster).len(), 32);
    assert_eq!(token_seen_with(&sandbox, &edge), "");
    let list = sandbox.run(&["secret", "list"]).ok().stdout;
    assert_eq!(list.matches("registry").count(), 1, "{list}");
}

#[test]
fn one_command_rotates_every_copy() {
    let (sandbox, _) = built();

    let mut set = sandbox.zonegen(&["secret", "set", "all/registry", "token"]);
    run(&mut set, b"rotated-by-set").ok();
    sandbox
        .run(&["diff"])
        .says(&["shop/dev", "shop/prod"])
        .never_says("rotated-by-set")
        .never_says("ENC[");
    sandbox.run(&["build"]).ok();
    assert_copied_to(&sandbox, &["shop/main/dev", "shop/main/prod"]);

    let mut edit = sandbox.zonegen(&["secret", "edit", "all/registry"]);
    edit.env("SOPS_AGE_KEY", &sandbox.admin.private);
    edit.env(
        "EDITOR",
        sandbox.script("../editor", r#"echo 'token: edited' > "$1""#),
    );
    run(&mut edit, b"").ok();
    assert_eq!(token_seen_with(&sandbox, &sandbox.cluster), "edited");
}

#[test]
fn a_new_namespace_needs_no_key_unless_it_is_on_a_new_cluster() {
    let (sandbox, edge) = built();
    let token = token_seen_with(&sandbox, &sandbox.admin);

    sandbox.edit("      dev:", "      qa: { cluster: main }\n      dev:");
    sandbox.run(&["build"]).ok();
    assert_copied_to(&sandbox, &["shop/main/qa"]);

    sandbox.edit("      dev:", "      far: { cluster: edge }\n      dev:");
    sandbox.run(&["build"]).fails(&[
        "shop/far needs it on cluster `edge`",
        "zonegen secret rekey",
    ]);
    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .ok()
        .says(&["Rekeyed 1 secret"]);
    sandbox.run(&["build"]).ok();
    assert_copied_to(&sandbox, &["shop/main/dev", "shop/edge/far"]);
    assert_eq!(token_seen_with(&sandbox, &edge), token);
}

#[test]
fn a_lost_file_is_not_generated_again() {
    let (sandbox, _) = built();
    sandbox.git(&["rm", "--quiet", SEALED]);
    sandbox.git(&["commit", "--quiet", "--message", "Lose it"]);

    let refusal = sandbox
        .run(&["build"])
        .fails(&["all/registry has no sealed file, but the target has it"]);
    assert_eq!(refusal.stderr.matches("has no sealed file").count(), 1);
}

#[test]
fn one_name_consents_to_the_loss_of_every_copy() {
    let (sandbox, _) = built();
    sandbox.edit("sharedSecrets: [registry]", "");
    sandbox.edit(
        "dev: { cluster: main",
        "dev: { sharedSecrets: [registry], cluster: main",
    );
    assert_needs_consent(
        &sandbox,
        &["shop/prod/registry"],
        "secret shop/prod/registry",
    );

    let (sandbox, _) = built();
    sandbox.edit("sharedSecrets: [registry]", "");
    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    build_allowing(&sandbox, &["all/other"]).fails(&["secret shop/dev/registry"]);
    assert_needs_consent(&sandbox, &["all/registry"], "secret shop/prod/registry");
}

#[test]
fn a_project_neither_takes_nor_shadows_one() {
    for (project, message) in [
        ("sharedSecrets: [registry]", "cannot set `sharedSecrets`"),
        (
            "secrets: { registry: { external: true } }",
            "gets the zone's secret `registry`",
        ),
    ] {
        let (sandbox, _) = built();
        let name = if project.starts_with("shared") {
            "blog"
        } else {
            "shop"
        };
        sandbox.write(&format!("zones/acme/projects/{name}.yaml"), project);
        sandbox.run(&["check"]).fails(&[message]);
    }
}

#[test]
fn a_copy_among_a_teams_files_is_resealed_only_by_name() {
    let (sandbox, _) = built();
    sandbox.edit("clusters:", "limits: {}\nclusters:");
    let declared = "secrets: { registry: { keys: { token: manual, other: { generate: 16 } } } }";
    sandbox.write("zones/acme/projects/blog.yaml", declared);
    sandbox.write(
        "secrets/acme/blog/live/registry.sops.yaml",
        sandbox.read(SEALED),
    );

    for command in [
        &["secret", "rekey"][..],
        &["secret", "edit", "blog/live/registry"],
        &["secret", "set", "blog/live/registry", "other"],
    ] {
        sandbox
            .run_as_admin(command, b"value")
            .fails(&["sealed as all/registry, which may be another team's"]);
    }
    sandbox
        .run_as_admin(&["secret", "rekey", "blog/live/registry"], b"")
        .ok();
}
