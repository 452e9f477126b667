//! `secret rekey` and `secret mv` bring the sealed files in line with the spec, and keep their
//! values.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::disk::assert_untouched;
use crate::support::{Key, Sandbox, run};

const REKEY: &[&str] = &["secret", "rekey"];

/// Three secrets are sealed: the login, shop/dev/db and shop/prod/db.
fn built() -> Watched {
    let watched = Watched::with_login();
    watched.keyless(&["build"]).ok();
    watched
}

/// The login's user, as the holder of `key` sees it: `ada`, or nothing.
fn user_seen_with(sandbox: &Sandbox, key: &Key) -> String {
    let mut get = sandbox.zonegen(&["secret", "get", APP, "user"]);
    run(get.env("SOPS_AGE_KEY", &key.private), b"").stdout
}

#[test]
fn a_cluster_key_is_rotated_with_no_moment_at_which_neither_opens() {
    let watched = built();
    let old = &watched.cluster;
    let new = &Key::generate();

    // First the new key is added.
    watched.edit("recipients: [", &format!("recipients: [{}, ", new.public));
    let stale = watched.keyless(&["build"]);
    stale.fails(&["is stale", "is not encrypted for", "zonegen secret rekey"]);
    watched
        .as_admin(REKEY)
        .ok()
        .says(&["Rekeyed 3 secrets"])
        .never_says("git history");
    watched.keyless(&["build"]).ok();
    assert_eq!(user_seen_with(&watched, old), "ada");
    assert_eq!(user_seen_with(&watched, new), "ada");

    // Then the old one is dropped. It still opens what is in git's history, and rekey says so.
    watched.edit(&format!(", {}", old.public), "");
    watched
        .keyless(&["build"])
        .fails(&["is still encrypted for"]);
    watched.as_admin(REKEY).ok().says(&[
        "git history",
        "shop/dev/app: password user",
        "shop/prod/db: password",
    ]);
    watched.keyless(&["build"]).ok();
    assert_eq!(user_seen_with(&watched, old), "");
    assert_eq!(user_seen_with(&watched, new), "ada");

    // Nothing is left to do.
    assert_untouched(&watched.path("secrets"), || {
        watched.keyless(REKEY).ok().says(&["matches the spec"]);
    });
}

#[test]
fn a_late_branch_on_the_old_key_fails_the_build() {
    let watched = built();
    let sealed_for_the_old_key = watched.read(APP_FILE);
    watched.edit(&watched.cluster.public, &Key::generate().public);
    watched.as_admin(REKEY).ok();

    watched.write(APP_FILE, sealed_for_the_old_key);

    watched
        .keyless(&["build"])
        .fails(&["shop/dev/app is stale", "is still encrypted for"])
        .never_says("shop/dev/db");
}

/// All three secrets need a rekey, for a new admin.
fn with_stale_secrets() -> Watched {
    let watched = built();
    watched.add_admin(&Key::generate().public);
    watched
}

#[test]
fn a_rekey_with_no_identity_changes_no_file() {
    let watched = with_stale_secrets();

    assert_untouched(&watched.path("secrets"), || {
        watched
            .keyless(REKEY)
            .fails(&["none of your age identities", "no file was changed"]);
    });
}

#[test]
fn a_rekey_that_fills_the_disk_changes_no_file() {
    let watched = with_stale_secrets();
    let mut rekey = watched.zonegen_on_a_full_disk(1, REKEY);
    rekey.env("SOPS_AGE_KEY", &watched.admin.private);

    assert_untouched(&watched.path("secrets"), || {
        watched.watch(&mut rekey, "").fails(&["cannot write"]);
    });
}

#[test]
fn a_rekey_that_meets_one_tampered_file_changes_no_file() {
    let watched = with_stale_secrets();
    watched.write(APP_FILE, watched.read(APP_FILE).replace("Opaque", "Other"));

    assert_untouched(&watched.path("secrets"), || {
        watched
            .as_admin(REKEY)
            .fails(&["MAC", "no file was changed"]);
    });
}

#[test]
fn rekey_follows_a_new_namespace_new_keys_and_a_new_value_in_the_spec() {
    let watched = Watched::with_login();
    watched.edit("dev: {", "dev: { namespace: other,");
    watched.edit(
        "user: manual",
        "salt: { generate: 12 }, host: { value: db.example.com }",
    );

    watched.as_admin(REKEY).ok().says(&["loses `user`"]);
    assert!(watched.read(APP_FILE).contains("namespace: other"));
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
    assert_eq!(watched.get(APP, "salt").len(), 12);

    watched.edit("db.example.com", "pg.example.com");
    watched
        .keyless(&["check"])
        .fails(&["a value given in the spec has changed"]);
    watched.as_admin(REKEY).ok();
    assert_eq!(watched.get(APP, "host"), b"pg.example.com");
}

#[test]
fn a_secret_that_is_not_sealed_yet_cannot_be_rekeyed() {
    Watched::with_login()
        .as_admin(&["secret", "rekey", "shop/prod/db"])
        .fails(&["not sealed yet"]);
}

#[test]
fn what_a_killed_rekey_left_is_cleared_away_by_the_next() {
    let sandbox = Sandbox::acme().sealed();
    // The file left over is a link here, to show that the next rekey does not write through it.
    let left_over = sandbox.path("secrets/acme/shop/dev/.db.sops.yaml.new");
    sandbox.write("../precious", "kept");
    symlink(sandbox.outside("precious"), &left_over).unwrap();

    sandbox
        .run_as_admin(&["secret", "rekey", "--all"], b"")
        .ok();

    assert!(left_over.symlink_metadata().is_err());
    assert_eq!(sandbox.read("../precious"), "kept");
}

/// Runs a rekey that replaces every file and cannot report it, as if it were killed at its very
/// end. Then puts back one old file, as if it had been killed before it came to that one.
fn interrupt_rekey(watched: &Watched, arguments: &[&str]) -> String {
    let old_file = watched.read(APP_FILE);
    let mut rekey = watched.zonegen(arguments);
    rekey.env("SOPS_AGE_KEY", &watched.admin.private);
    rekey.stdout(File::create("/dev/full").unwrap());
    assert!(!rekey.output().unwrap().status.success());

    watched.write(APP_FILE, &old_file);
    old_file
}

#[test]
#[cfg(target_os = "linux")]
fn the_run_after_a_killed_rekey_lists_every_value_that_the_old_key_opens() {
    let watched = built();
    watched.edit(&watched.cluster.public, &Key::generate().public);
    interrupt_rekey(&watched, REKEY);

    watched.as_admin(REKEY).ok().says(&[
        "Rekeyed 3 secrets",
        "shop/dev/app: password user",
        "shop/dev/db: password",
        "shop/prod/db: password",
    ]);
    watched.keyless(REKEY).ok().says(&["matches the spec"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_rekey_of_files_that_are_not_stale_is_finished_too() {
    let watched = built();
    let old_file = interrupt_rekey(&watched, &["secret", "rekey", "--all"]);

    watched.as_admin(REKEY).ok().never_says("git history");

    assert_ne!(watched.read(APP_FILE), old_file);
}

#[test]
fn set_and_mv_name_the_values_that_a_later_rekey_no_longer_could() {
    let watched = built();
    watched.edit(&watched.cluster.public, &Key::generate().public);

    watched
        .as_admin_with(&["secret", "set", APP, "user"], "grace")
        .ok()
        .says(&["can still read `password` of shop/dev/app"]);

    watched.edit("prod:", "live:");
    watched
        .as_admin(&["secret", "mv", "shop/prod", "shop/live"])
        .ok()
        .says(&["can still read `password` of shop/live/db"]);
}

#[test]
fn mv_needs_an_identity_and_a_new_name_that_is_declared_and_free() {
    let watched = built();
    watched
        .as_admin(&["secret", "mv", APP, "shop/dev/login"])
        .fails(&["rename it in the spec first"]);

    watched.edit("app: { keys", "login: { keys");
    watched
        .keyless(&["secret", "mv", APP, "shop/dev/login"])
        .fails(&["none of your age identities"]);
    watched
        .as_admin(&["secret", "mv", APP, "shop/dev/logn"])
        .fails(&["declares no secret", "shop/dev/login"]);
    watched
        .as_admin(&["secret", "mv", APP, "shop/dev/db"])
        .fails(&["exists already"]);

    watched
        .as_admin(&["secret", "mv", APP, "shop/dev/login"])
        .ok();
}

#[test]
fn mv_follows_the_rename_of_a_secret_and_then_of_its_environment() {
    let watched = built();
    let db_password = watched.get("shop/dev/db", "password");

    watched.edit("app: { keys", "login: { keys");
    watched
        .as_admin(&["secret", "mv", APP, "shop/dev/login"])
        .ok();
    assert!(!watched.path(APP_FILE).exists());

    watched.edit("dev: {", "test: {");
    watched
        .as_admin(&["secret", "mv", "shop/dev", "shop/test"])
        .ok()
        .says(&["shop/dev/db -> shop/test/db"]);
    assert!(!watched.path("secrets/acme/shop/dev").exists());

    watched
        .keyless(&["build", "--allow-delete", "shop/dev"])
        .ok()
        .never_says("Sealed");
    assert_eq!(
        watched.get("shop/test/login", "password"),
        CANARY.as_bytes()
    );
    assert_eq!(watched.get("shop/test/db", "password"), db_password);
}
