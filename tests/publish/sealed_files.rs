//! What a build finds out about sealed files without a key: clear values, lost recipients, copies and lost files.

use std::fs;

use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::repositories::{CLONE, OUT, REMOTE};
use crate::support::{Key, Sandbox, documents};

const DB_FILE: &str = "secrets/acme/shop/dev/db.sops.yaml";
const PASSWORD: &str = "/spec/secretTemplates/0/stringData/password";

/// Rewrites a sealed file as JSON, which is YAML too.
fn rewrite(sandbox: &Sandbox, path: &str, change: impl FnOnce(&mut Value)) {
    let mut document = documents(&sandbox.read(path)).remove(0);
    change(&mut document);
    sandbox.write(path, format!("{document:#}\n"));
}

#[test]
fn a_value_in_clear_is_refused_wherever_it_is_and_never_printed() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let places = [
        (
            "/spec/secretTemplates/0/stringData",
            "password",
            json!(CANARY),
        ),
        (
            "/spec/secretTemplates/0/stringData",
            "password",
            json!([CANARY]),
        ),
        (
            "/spec/secretTemplates/0/stringData",
            "password",
            json!(format!("ENC[{CANARY}]")),
        ),
        (
            "/spec/secretTemplates/0",
            "stringdata",
            json!({"password": CANARY}),
        ),
        ("/spec/secretTemplates/0", "data", json!(CANARY)),
        (
            "/spec/secretTemplates/0",
            "annotations",
            json!({"note": CANARY}),
        ),
        ("/metadata", "annotations", json!(CANARY)),
        ("/metadata/annotations", "last-applied", json!(CANARY)),
        ("", "stringData", json!({"password": CANARY})),
    ];
    let mut texts = vec![
        format!("{sealed}---\npassword: {CANARY}\n"),
        format!("password: {CANARY}\n"),
    ];
    for (pointer, key, value) in places {
        watched.write(APP_FILE, &sealed);
        rewrite(&watched, APP_FILE, |document| {
            document.pointer_mut(pointer).unwrap()[key] = value
        });
        texts.push(watched.read(APP_FILE));
    }
    for text in texts {
        watched.write(APP_FILE, &text);
        watched
            .run(&["build"])
            .fails(&[APP_FILE])
            .never_says(CANARY);
        watched.run(&["secret", "list"]).ok().never_says(CANARY);
        watched
            .run_as_admin(&["secret", "get", APP, "user"], b"")
            .exits(1)
            .never_says(CANARY);
    }
    assert!(!watched.path(OUT).exists());
}

#[test]
fn a_tampered_file_is_refused_by_every_command_that_opens_it() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let swaps = [
        (PASSWORD, "/spec/secretTemplates/0/stringData/user"),
        ("/sops/mac", PASSWORD),
        ("/metadata/namespace", "/kind"),
    ];
    for (to, from) in swaps {
        watched.write(APP_FILE, &sealed);
        rewrite(&watched, APP_FILE, |it| {
            *it.pointer_mut(to).unwrap() = it.pointer(from).unwrap().clone()
        });
        let commands: [&[&str]; 5] = [
            &["get", APP],
            &["set", APP, "user"],
            &["edit", APP],
            &["rekey", APP],
            &["import", APP, APP_FILE],
        ];
        for command in commands {
            let mut zonegen = watched.zonegen(&[&["secret"], command].concat());
            zonegen
                .env("SOPS_AGE_KEY", &watched.admin.private)
                .env("EDITOR", "true");
            watched.watch(&mut zonegen, "x").fails(&[APP_FILE]);
        }
    }
}

#[test]
fn a_file_in_another_layout_still_builds_and_is_copied_byte_for_byte() {
    let sandbox = Sandbox::acme().sealed();
    rewrite(&sandbox, DB_FILE, |_| ());
    sandbox.run(&["build"]).ok();
    let built =
        sandbox.read("out/acme/zone-acme/environments/shop/main/dev/namespace/secret-db.sops.yaml");
    assert_eq!(built, sandbox.read(DB_FILE));
}

#[test]
fn a_recipient_dropped_without_a_new_data_key_is_refused() {
    let (watched, leaver) = (Watched::with_login(), Key::generate().public);
    watched.edit("admins: [", &format!("admins: [{leaver}, "));
    watched.admin(&["secret", "rekey"], "").ok();
    watched.edit(&format!("{leaver}, "), "");
    rewrite(&watched, APP_FILE, |it| {
        it["sops"]["age"]
            .as_array_mut()
            .unwrap()
            .retain(|it| it["recipient"] != leaver)
    });
    watched
        .keyless(&["build"], "")
        .fails(&["lost a recipient, who still knows its data key"]);
    watched
        .admin(&["secret", "rekey"], "")
        .ok()
        .says(&["git history", APP]);
    watched.keyless(&["build"], "").ok();
}

#[test]
fn two_files_may_not_share_a_data_key() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.write(
        "secrets/acme/shop/prod/db.sops.yaml",
        sandbox.read(DB_FILE).replace("shop-dev", "shop-prod"),
    );
    sandbox
        .run(&["build"])
        .fails(&["shop/dev/db and shop/prod/db share a data key"]);
    let why = [
        "it shares a data key with shop/dev/db",
        "it shares a data key with shop/prod/db",
    ];
    sandbox.run(&["secret", "list"]).ok().says(&why);
    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .fails(&["prod/db.sops.yaml", "MAC"]);
}

#[test]
fn every_copy_of_a_file_is_reported_in_one_run() {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: {}\n      test: {}");
    let sandbox = sandbox.sealed();
    for name in ["prod", "test"] {
        let copy = sandbox
            .read(DB_FILE)
            .replace("shop-dev", &format!("shop-{name}"));
        sandbox.write(&format!("secrets/acme/shop/{name}/db.sops.yaml"), copy);
    }
    sandbox.run(&["check"]).fails(&[
        "and shop/prod/db share a data key",
        "and shop/test/db share a data key",
    ]);
}

#[test]
fn a_plain_rekey_parts_files_that_share_a_data_key() {
    let sandbox = Sandbox::acme();
    let edge = "{ server: 'https://edge.example.com', kubernetes: '1.34', recipients: [CLUSTER], \
        apiServer: { addresses: [192.0.2.11] }, addons: { sops: {} } }";
    sandbox.edit(
        "clusters:",
        &format!("argocd: {{ cluster: main }}\nclusters:\n  edge: {edge}"),
    );
    sandbox.edit("dev: {}", "dev: { cluster: main, namespace: shop }");
    sandbox.edit("prod: {}", "prod: { cluster: edge, namespace: shop }");
    let sandbox = sandbox.sealed();
    sandbox.write("secrets/acme/shop/prod/db.sops.yaml", sandbox.read(DB_FILE));
    sandbox.run(&["check"]).fails(&["share a data key"]);
    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .ok()
        .says(&["Rekeyed 2 secrets"]);
    sandbox.run(&["check"]).ok();
}

#[test]
fn a_lost_file_never_becomes_a_new_password() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    fs::remove_file(sandbox.path(DB_FILE)).unwrap();
    sandbox
        .run(&["build"])
        .fails(&["shop/dev/db has no sealed file, but git has it"]);
    sandbox.commit_spec();
    sandbox.run(&["build"]).fails(&["but the target has it"]);
    sandbox
        .run(&["build", "--repo", CLONE])
        .fails(&["but the target has it"]);
    sandbox
        .run(&["diff", "--remote"])
        .ok()
        .says(&["but the target has it"]);
    assert!(!sandbox.path(DB_FILE).exists());

    // A fresh checkout has no preview to tell it, and seals the secret again. The real target still knows.
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.run(&["build"]).ok().says(&["Sealed 1 secret"]);
    sandbox.commit_spec();
    for arguments in [&["build", "--push"][..], &["build", "--repo", CLONE]] {
        sandbox.run(arguments).fails(&[
            "shop/dev/db was sealed anew",
            "zonegen secret set shop/dev/db",
        ]);
    }
    assert_eq!(sandbox.commit_count(REMOTE), 1);

    sandbox
        .run(&["secret", "set", "shop/dev/db", "--generate"])
        .ok();
    sandbox.run(&["build", "--push"]).ok().says(&["pushed"]);
}

#[test]
fn setting_one_key_of_a_lost_file_does_not_redraw_the_others() {
    let watched = Watched::declaring("{ keys: { salt: { generate: 20 }, token: manual } }");
    watched
        .keyless(&["secret", "set", APP, "token"], CANARY)
        .ok();
    watched.git(&["init", "--quiet"]);
    watched.commit_spec();
    fs::remove_file(watched.path(APP_FILE)).unwrap();
    watched
        .admin(&["secret", "set", APP, "token"], CANARY)
        .fails(&["but git has it"]);
}

#[test]
fn an_environment_renamed_in_its_namespace_keeps_its_secrets() {
    let sandbox = Sandbox::acme().published();
    let sealed = sandbox.read(DB_FILE);
    sandbox.edit("dev: {}", "test: { namespace: shop-dev }");
    let build = ["build", "--allow-delete", "shop/dev"];
    sandbox
        .run(&build)
        .fails(&["shop/test/db has no sealed file", "zonegen secret mv"]);
    sandbox.run(&["secret", "mv", "shop/dev", "shop/test"]).ok();
    sandbox.run(&build).ok();
    sandbox.run(&[&build[..], &["--push"]].concat()).ok();
    assert_eq!(sandbox.read("secrets/acme/shop/test/db.sops.yaml"), sealed);
}

#[test]
fn a_file_that_is_no_longer_declared_is_pointed_out_and_not_published() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.edit("      dev: {}\n", "");
    sandbox
        .run(&["build"])
        .ok()
        .says(&["shop/dev/db.sops.yaml is no longer declared"]);
    assert!(sandbox.path(DB_FILE).exists());
    assert!(!sandbox.git_in(OUT, &["ls-files"]).contains("/dev/"));
}
