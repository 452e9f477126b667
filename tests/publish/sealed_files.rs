//! What a build finds out about sealed files without a key: clear values, lost recipients, copies
//! and lost files.
//!
//! The values of a file are encrypted with its own data key, which is wrapped for each recipient.

use std::fs;

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::repositories::{BUILD_IN_CLONE, PREVIEW, PUSH, REMOTE};
use crate::support::{Key, Sandbox, documents};

const DEV_DB_FILE: &str = "secrets/acme/shop/dev/db.sops.yaml";
const PROD_DB_FILE: &str = "secrets/acme/shop/prod/db.sops.yaml";

// Places in a sealed file, as JSON pointers.
const TEMPLATE: &str = "/spec/secretTemplates/0";
const VALUES: &str = "/spec/secretTemplates/0/stringData";
const PASSWORD: &str = "/spec/secretTemplates/0/stringData/password";
const USER: &str = "/spec/secretTemplates/0/stringData/user";

fn read_sealed(sandbox: &Sandbox, path: &str) -> Value {
    documents(&sandbox.read(path)).remove(0)
}

/// Writes a sealed file as JSON, which is YAML too.
fn write_sealed(sandbox: &Sandbox, path: &str, document: &Value) {
    sandbox.write(path, format!("{document:#}\n"));
}

/// The sealed file holds the canary in clear, so only the output is searched for it.
#[track_caller]
fn assert_refused_and_never_printed(sandbox: &Sandbox) {
    let build = sandbox.run(&["build"]);
    build.fails(&[APP_FILE]).never_says(CANARY);
    assert!(!sandbox.path(PREVIEW).exists());

    let list = sandbox.run(&["secret", "list"]);
    list.ok().never_says(CANARY);

    let get = sandbox.run_as_admin(&["secret", "get", APP, "user"], b"");
    get.exits(1).never_says(CANARY);
}

#[test]
fn a_value_in_clear_is_refused_in_any_field_and_never_printed() {
    let watched = Watched::with_login();
    let sealed = read_sealed(&watched, APP_FILE);
    let assert_refused_with = |parent: &str, field: &str, value: Value| {
        let mut changed = sealed.clone();
        changed.pointer_mut(parent).unwrap()[field] = value;
        write_sealed(&watched, APP_FILE, &changed);
        assert_refused_and_never_printed(&watched);
    };

    assert_refused_with(VALUES, "password", json!(CANARY));
    assert_refused_with(VALUES, "password", json!([CANARY]));
    assert_refused_with(VALUES, "password", json!(format!("ENC[{CANARY}]")));
    assert_refused_with(TEMPLATE, "stringdata", json!({"password": CANARY}));
    assert_refused_with(TEMPLATE, "data", json!(CANARY));
    assert_refused_with(TEMPLATE, "annotations", json!({"note": CANARY}));
    assert_refused_with("/metadata", "annotations", json!(CANARY));
    assert_refused_with("/metadata/annotations", "last-applied", json!(CANARY));
    assert_refused_with("", "stringData", json!({"password": CANARY}));
}

#[test]
fn a_value_in_clear_is_refused_in_a_second_document_and_never_printed() {
    let watched = Watched::with_login();
    let second_document = formatdoc! {"
        ---
        password: {CANARY}
    "};
    watched.write(APP_FILE, watched.read(APP_FILE) + &second_document);

    assert_refused_and_never_printed(&watched);
}

#[test]
fn a_password_in_a_comment_is_refused() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    let sealed = sandbox.read(DEV_DB_FILE);

    sandbox.write(DEV_DB_FILE, format!("{sealed}# password: ask the team\n"));
    sandbox.run(&["check"]).ok();
    for comment in ["password: hunter2", "was Bighunter2"] {
        sandbox.write(DEV_DB_FILE, format!("{sealed}# {comment}\n"));
        sandbox
            .run(&["check"])
            .fails(&["this comment looks like a secret"])
            .never_says("hunter2");
    }
}

#[test]
fn a_file_that_is_all_in_clear_is_refused_and_never_printed() {
    let watched = Watched::with_login();
    watched.write(APP_FILE, format!("password: {CANARY}\n"));

    assert_refused_and_never_printed(&watched);
}

/// Overwrites one field of a sealed file with the value of another.
#[track_caller]
fn assert_every_command_refuses_a_copied_field(from: &str, to: &str) {
    let watched = Watched::with_login();
    let mut document = read_sealed(&watched, APP_FILE);
    *document.pointer_mut(to).unwrap() = document.pointer(from).unwrap().clone();
    write_sealed(&watched, APP_FILE, &document);

    let commands: [&[&str]; 5] = [
        &["secret", "get", APP],
        &["secret", "set", APP, "user"],
        &["secret", "edit", APP],
        &["secret", "rekey", APP],
        &["secret", "import", APP, APP_FILE],
    ];
    for command in commands {
        let mut zonegen = watched.zonegen(command);
        zonegen.env("SOPS_AGE_KEY", &watched.admin.private);
        zonegen.env("EDITOR", "true");
        watched.watch(&mut zonegen, "x").fails(&[APP_FILE]);
    }
}

#[test]
fn a_tampered_file_is_refused_by_every_command_that_opens_it() {
    assert_every_command_refuses_a_copied_field(USER, PASSWORD);
    assert_every_command_refuses_a_copied_field(PASSWORD, "/sops/mac");
    assert_every_command_refuses_a_copied_field("/kind", "/metadata/namespace");
}

#[test]
fn a_file_in_another_layout_still_builds_and_is_copied_byte_for_byte() {
    let sandbox = Sandbox::acme().sealed();
    write_sealed(&sandbox, DEV_DB_FILE, &read_sealed(&sandbox, DEV_DB_FILE));

    sandbox.run(&["build"]).ok();

    let copy = "out/acme/zone-acme/environments/shop/main/dev/namespace/secret-db.sops.yaml";
    assert_eq!(sandbox.read(copy), sandbox.read(DEV_DB_FILE));
}

#[test]
fn a_recipient_dropped_without_a_new_data_key_is_refused() {
    let watched = Watched::with_login();
    let leaver = Key::generate().public;
    watched.add_admin(&leaver);
    watched.as_admin(&["secret", "rekey"]).ok();

    // The leaver is taken out of the spec, and out of the file by hand.
    watched.edit(&format!("{leaver}, "), "");
    let mut document = read_sealed(&watched, APP_FILE);
    let wrapped_keys = document["sops"]["age"].as_array_mut().unwrap();
    wrapped_keys.retain(|wrapped| wrapped["recipient"] != leaver);
    write_sealed(&watched, APP_FILE, &document);
    watched
        .keyless(&["build"])
        .fails(&["lost a recipient, who still knows its data key"]);

    watched
        .as_admin(&["secret", "rekey"])
        .ok()
        .says(&["git history", APP]);
    watched.keyless(&["build"]).ok();
}

/// Copies dev's sealed file, as a user does who wants its password in another environment.
fn copy_dev_file_to(sandbox: &Sandbox, environment: &str) {
    let original = sandbox.read(DEV_DB_FILE);
    sandbox.write(
        &format!("secrets/acme/shop/{environment}/db.sops.yaml"),
        original.replace("shop-dev", &format!("shop-{environment}")),
    );
}

#[test]
fn a_rekey_says_whose_values_a_copied_file_brings() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.write(PROD_DB_FILE, sandbox.read(DEV_DB_FILE));
    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .ok()
        .says(&["shop/prod/db gets the values that were sealed for shop-dev/db"]);
}

#[test]
fn a_password_that_comes_from_a_file_is_pointed_out_until_git_ignores_that() {
    let sandbox = Sandbox::acme();
    sandbox.git(&["init", "--quiet"]);
    sandbox.edit("{ generate: 32 }", "{ file: private/db.txt }");
    sandbox.write("private/db.txt", "hunter2");
    sandbox.run(&["check"]).ok().says(&["secret-source-in-git"]);

    sandbox.write(".gitignore", "private/\n");
    sandbox.run(&["check"]).ok().never_says("warning");
    sandbox.edit("private/db.txt", "./private/db.txt");
    sandbox.run(&["check"]).ok().never_says("warning");
}

#[test]
fn two_files_may_not_share_a_data_key() {
    let sandbox = Sandbox::acme().sealed();
    copy_dev_file_to(&sandbox, "prod");

    sandbox
        .run(&["build"])
        .fails(&["shop/dev/db and shop/prod/db share a data key"]);
    sandbox.run(&["secret", "list"]).ok().says(&[
        "it shares a data key with shop/dev/db",
        "it shares a data key with shop/prod/db",
    ]);
    // The copy's namespace was edited, so it no longer matches its MAC.
    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .fails(&["prod/db.sops.yaml", "MAC"]);
}

#[test]
fn every_copy_of_a_file_is_reported_in_one_run() {
    let sandbox = Sandbox::acme();
    sandbox.add_beside("prod:", "test: {}");
    let sandbox = sandbox.sealed();
    copy_dev_file_to(&sandbox, "prod");
    copy_dev_file_to(&sandbox, "test");

    sandbox.run(&["check"]).fails(&[
        "and shop/prod/db share a data key",
        "and shop/test/db share a data key",
    ]);
}

#[test]
fn a_plain_rekey_parts_files_that_share_a_data_key() {
    // With one namespace on two clusters, a copy needs no edit, and so its MAC holds.
    let sandbox = Sandbox::acme();
    let second_cluster = indoc! {"
        edge:
          server: https://edge.example.com
          kubernetes: '1.34'
          recipients: [CLUSTER]
          apiServer: { addresses: [192.0.2.11] }
          addons: { sops: {} }
    "};
    sandbox.add_beside("main:", second_cluster);
    sandbox.add_beside("clusters:", "argocd: { cluster: main }");
    sandbox.edit("dev: {}", "dev: { cluster: main, namespace: shop }");
    sandbox.edit("prod: {}", "prod: { cluster: edge, namespace: shop }");
    let sandbox = sandbox.sealed();
    sandbox.write(PROD_DB_FILE, sandbox.read(DEV_DB_FILE));
    sandbox.run(&["check"]).fails(&["share a data key"]);

    sandbox
        .run_as_admin(&["secret", "rekey"], b"")
        .ok()
        .says(&["Rekeyed 2 secrets"]);

    sandbox.run(&["check"]).ok();
}

/// The zone is published and cloned, and then the sealed file of shop/dev/db is deleted.
fn with_a_lost_file() -> Sandbox {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    fs::remove_file(sandbox.path(DEV_DB_FILE)).unwrap();
    sandbox
}

#[test]
fn a_lost_file_is_not_sealed_again_while_git_or_the_target_has_it() {
    let sandbox = with_a_lost_file();
    sandbox
        .run(&["build"])
        .fails(&["shop/dev/db has no sealed file, but git has it"]);

    sandbox.commit_spec();
    let in_the_target = ["but the target has it"];
    sandbox.run(&["build"]).fails(&in_the_target);
    sandbox.run(BUILD_IN_CLONE).fails(&in_the_target);
    sandbox.run(&["diff", "--remote"]).ok().says(&in_the_target);

    assert!(!sandbox.path(DEV_DB_FILE).exists());
}

#[test]
fn a_lost_file_that_was_sealed_again_is_published_only_once_it_is_set_on_purpose() {
    let sandbox = with_a_lost_file();
    sandbox.commit_spec();

    // A fresh checkout has no preview to tell it, and seals the secret again.
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.run(&["build"]).ok().says(&["Sealed 1 secret"]);
    sandbox.commit_spec();

    // The real target still knows.
    for command in [PUSH, BUILD_IN_CLONE] {
        sandbox.run(command).fails(&[
            "shop/dev/db was generated again",
            "zonegen secret set shop/dev/db",
        ]);
    }
    assert_eq!(sandbox.commit_count(REMOTE), 1);

    sandbox
        .run(&["secret", "set", "shop/dev/db", "--generate"])
        .ok();
    sandbox.run(PUSH).ok().says(&["pushed"]);
}

#[test]
fn setting_one_key_of_a_lost_file_does_not_generate_the_others_again() {
    let watched = Watched::declaring("{ keys: { salt: { generate: 20 }, token: manual } }");
    let set_token = ["secret", "set", APP, "token"];
    watched.keyless_with(&set_token, CANARY).ok();
    watched.git(&["init", "--quiet"]);
    watched.commit_spec();

    fs::remove_file(watched.path(APP_FILE)).unwrap();

    watched
        .as_admin_with(&set_token, CANARY)
        .fails(&["but git has it"]);

    watched.write(".git/config", "[broken");
    let sandbox: &Sandbox = &watched;
    sandbox
        .run_as_admin(&set_token, b"new")
        .fails(&["is new or was lost"]);
}

#[test]
fn an_environment_renamed_in_its_namespace_keeps_its_secrets() {
    let sandbox = Sandbox::acme().published();
    let sealed = sandbox.read(DEV_DB_FILE);

    sandbox.edit("dev: {}", "test: { namespace: shop-dev }");
    let build = ["build", "--allow-delete", "shop/dev"];
    sandbox
        .run(&build)
        .fails(&["shop/test/db has no sealed file", "zonegen secret mv"]);

    sandbox.run(&["secret", "mv", "shop/dev", "shop/test"]).ok();
    sandbox.run(&build).ok();
    sandbox
        .run(&["build", "--allow-delete", "shop/dev", "--push"])
        .ok();
    assert_eq!(sandbox.read("secrets/acme/shop/test/db.sops.yaml"), sealed);
}

#[test]
fn a_file_that_is_no_longer_declared_is_pointed_out_and_not_published() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.remove_setting("dev:");

    sandbox
        .run(&["build"])
        .ok()
        .says(&["shop/dev/db.sops.yaml is no longer declared"]);

    assert!(sandbox.path(DEV_DB_FILE).exists());
    assert!(!sandbox.git_in(PREVIEW, &["ls-files"]).contains("/dev/"));
}
