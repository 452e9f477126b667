//! `secret` and its subcommands.

use std::fs;

use crate::fixture;
use crate::transcript::{Transcript, assert_snapshot};

const OTHER_ADMIN: &str = "age1gu4qw0atn73v7zdc60hgmcfs3x03nmlh32g2w247v2qxwrv5fpus58849k";

/// What differs each time that a secret is sealed. Digests are quoted if they start with a digit.
const CIPHERTEXT: [(&str, &str); 5] = [
    (
        r"ENC\[AES256_GCM,data:[^,]*,iv:[^,]*,tag:[^,]*,",
        "ENC[AES256_GCM,...,",
    ),
    (
        r"(?s)(-----BEGIN AGE ENCRYPTED FILE-----).*?(-----END)",
        "$1...$2",
    ),
    (
        r#"lastmodified: "\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ""#,
        "lastmodified: [time]",
    ),
    (
        r#"sealed-for: "?[0-9a-f]{16} [0-9a-f]{16}"?"#,
        "sealed-for: [two digests]",
    ),
    (r"draw [0-9a-f]+\.", "draw [random id]."),
];

/// A zone whose secret `db` has two keys for the user to set.
fn with_manual_keys() -> Transcript {
    let sandbox = fixture::acme();
    sandbox.edit(
        "password: { generate: 32 }",
        "password: manual\n          user: manual",
    );
    Transcript::new(sandbox)
}

#[test]
fn list_every_type() {
    let mut transcript = Transcript::new(fixture::everything());
    transcript.run("secret --zone everything list");
    transcript.run("secret --zone everything list --format json");
    transcript.assert_matches("secret/list");
}

#[test]
fn list_every_state() {
    let mut transcript = Transcript::new(fixture::acme());
    let sandbox = &transcript.sandbox;
    sandbox.edit(
        "dev: {}",
        "dev: {}\n      gone: {}\n      broken: {}\n      moved: {}",
    );
    transcript.run_unrecorded("build");

    sandbox.edit("gone: {}", "new: {}");
    sandbox.edit("moved: {}", "moved: { namespace: elsewhere }");
    sandbox.write("secrets/acme/shop/broken/db.sops.yaml", "kind: Secret\n");
    transcript.run("secret list");
    transcript.run("secret list --format json");
    transcript.run("check --locked");
    transcript.assert_matches("secret/states");
}

#[test]
fn set_and_get() {
    let mut transcript = with_manual_keys();
    transcript.run_with_input("secret set shop/dev/db password", "first");
    transcript.run_with_input(
        "secret set shop/dev/db --from-env-file -",
        "password=a\nuser=b\n",
    );
    transcript.run_as_admin("secret get shop/dev/db", "");

    transcript.run_with_input("secret set shop/dev/db password", "second\n");
    transcript.run_as_admin("secret set shop/dev/db password", "second\n");
    transcript.run_as_admin("secret get shop/dev/db password", "");

    transcript.sandbox.write("../user.txt", "two\nlines\n");
    transcript.run_as_admin("secret set shop/dev/db --from-file user=../user.txt", "");
    transcript.run_as_admin("secret get shop/dev/db", "");
    transcript.run_as_admin("secret set shop/dev/db password --generate", "");

    transcript.run("secret get shop/dev/db password");
    transcript.run_as_admin("secret get shop/dev/db pasword", "");
    transcript.run_as_admin("secret get shop/dev/bd", "");
    transcript.run_as_admin("secret get shop/prod/db", "");
    transcript.run_as_admin("secret set shop/dev/db password=hunter2", "");
    transcript.run_as_admin("secret set shop/dev/db password", "");

    transcript.assert_matches("secret/set-and-get");
}

#[test]
fn the_form_of_a_sealed_file() {
    let mut transcript = Transcript::new(fixture::acme());
    let keys = "labels: { a: b }\n        keys:\n          user: { value: shop }";
    transcript.sandbox.edit("keys:", keys);
    transcript.run_unrecorded("build");
    transcript.show_file("secrets/acme/shop/dev/db.sops.yaml");

    transcript.run_as_admin("secret set shop/dev/db --generate", "");
    transcript.show_file("secrets/acme/shop/dev/db.sops.yaml");

    assert_snapshot("secret/sealed-file", &transcript.into_text(), &CIPHERTEXT);
}

#[test]
fn import() {
    let manifest = "\
apiVersion: v1
kind: Secret
metadata: { name: postgres }
data: { password: b25l }
stringData: { user: two }
";
    let mut transcript = with_manual_keys();
    transcript.run_with_input("secret import shop/dev/db -", manifest);
    transcript.run_as_admin("secret get shop/dev/db", "");
    transcript.run_with_input("secret import shop/dev/db - --name postgre", manifest);
    transcript.run_with_input(
        "secret import shop/dev/db -",
        "password=a\nuser=b\nextra=c\n",
    );
    transcript.run_with_input("secret import shop/dev/db -", "");

    let sealed_file = "secrets/acme/shop/dev/db.sops.yaml";
    transcript.run(&format!("secret import shop/prod/db {sealed_file}"));
    transcript.run_as_admin(&format!("secret import shop/prod/db {sealed_file}"), "");

    transcript.assert_matches("secret/import");
}

#[test]
fn mv() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");
    transcript.run_as_admin("secret mv shop/dev shop/test", "");

    transcript.note("dev is renamed to test");
    transcript.sandbox.edit("dev: {}", "test: {}");
    transcript.run("secret mv shop/dev shop/test");
    transcript.run_as_admin("secret mv shop/dev shop/test", "");
    transcript.run_as_admin("secret mv shop/dev/db shop/test/db", "");
    transcript.run_as_admin("secret mv shop/test/db shop/prod/db", "");
    transcript.run("secret list");

    transcript.assert_matches("secret/mv");
}

#[test]
fn rekey() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");
    transcript.run_as_admin("secret rekey", "");

    transcript.note("An admin joins");
    transcript
        .sandbox
        .edit("admins: [", &format!("admins: [{OTHER_ADMIN}, "));
    transcript.run("check");
    transcript.run("secret rekey");
    transcript.run_as_admin("secret rekey", "");

    transcript.note("The admin leaves");
    transcript.sandbox.edit(&format!("{OTHER_ADMIN}, "), "");
    transcript.run_as_admin("secret rekey", "");
    transcript.run_as_admin("secret rekey shop/prod/db", "");

    transcript.note("A sealed file is lost");
    let sealed_file = transcript
        .sandbox
        .path("secrets/acme/shop/dev/db.sops.yaml");
    fs::remove_file(sealed_file).unwrap();
    transcript.run_as_admin("secret rekey --all", "");

    transcript.assert_matches("secret/rekey");
}
