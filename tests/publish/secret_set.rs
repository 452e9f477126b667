//! `secret set`, `get` and `list`: where values come from, and that they come back unchanged.

use indoc::indoc;
use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, LOGIN, Watched};
use crate::repositories::PUSH;
use crate::support::documents;

const ONE_KEY: &str = "{ keys: { token: manual } }";

/// The arguments of `secret set` for [`APP`].
fn set<'a>(keys_and_flags: &[&'a str]) -> Vec<&'a str> {
    [&["secret", "set", APP], keys_and_flags].concat()
}

#[test]
fn any_bytes_come_back_exactly() {
    let watched = Watched::declaring(ONE_KEY);
    let assert_comes_back = |value: &[u8]| {
        let sealing = watched.keyless_with(&set(&[]), value);
        sealing.ok().says(&[APP_FILE]);
        assert_eq!(watched.get(APP, "token"), value);
    };

    for text in [
        "0755",
        "1.10",
        "2027-03-01",
        "",
        "a{{b",
        "no",
        "~",
        "line\n",
        "a\r\nb",
        " é🔑\t",
        "\n\n",
        "\u{feff}a",
        CANARY,
    ] {
        assert_comes_back(text.as_bytes());
    }

    let every_byte: Vec<u8> = (0..=255).chain(CANARY.bytes()).collect();
    assert_comes_back(&every_byte);

    // A secret's only key need not be named.
    let printed = watched.run_as_admin(&["secret", "get", APP], b"").ok();
    assert_eq!(printed.bytes, every_byte);
}

#[test]
fn a_value_goes_from_its_origin_to_the_remote_without_a_key_or_a_trace() {
    let watched = Watched::declaring(
        "{ keys: { a: { env: TOKEN }, b: { file: ../inputs/b }, c: { generate: 20 } } }",
    );
    watched.input_file("b", CANARY);
    watched.keyless(&["build"]).fails(&["TOKEN is not set"]);

    watched.git(&["init", "--quiet", "--initial-branch=main"]);
    let mut build = watched.zonegen(&["build"]);
    watched.watch(build.env("TOKEN", CANARY), "").ok();
    watched.commit_spec();

    // Once it is sealed, no command needs the variable.
    watched.keyless(&["check"]).ok();
    watched.keyless(&["diff", "--remote"]).ok();
    watched.keyless(PUSH).ok();
    watched.keyless(&["secret", "list"]).ok();

    assert_eq!(watched.get(APP, "a"), CANARY.as_bytes());
    assert_eq!(watched.get(APP, "b"), CANARY.as_bytes());
    let copy = "out/acme/zone-acme/environments/shop/main/dev/namespace/secret-app.sops.yaml";
    assert_eq!(watched.read(copy), watched.read(APP_FILE));
}

#[test]
fn a_line_break_from_echo_and_an_empty_pipe_are_pointed_out() {
    let watched = Watched::declaring(ONE_KEY);
    watched
        .keyless_with(&set(&[]), format!("{CANARY}\n"))
        .ok()
        .says(&["ends with a line break"]);
    watched
        .keyless_with(&set(&[]), "")
        .ok()
        .says(&["the value is empty"]);
}

#[test]
fn a_value_among_the_arguments_is_refused_without_being_repeated() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);

    watched
        .as_admin_with(&set(&["password", CANARY]), CANARY)
        .fails(&["never taken from arguments"]);
    watched
        .as_admin_with(&set(&[&format!("password={CANARY}")]), CANARY)
        .fails(&["never taken from arguments"]);
    watched
        .as_admin(&set(&["password", &format!("--value={CANARY}")]))
        .exits(2);

    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn values_that_do_not_fit_the_keys_are_refused_without_being_repeated() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    let file = watched.input_file("value", CANARY);
    let for_password = format!("password={file}");
    let try_to_set = |arguments: &[&str]| watched.as_admin_with(&set(arguments), CANARY);

    try_to_set(&[]).fails(&["holds one value"]);
    try_to_set(&["--from-file", &file]).fails(&["KEY=FILE"]);
    try_to_set(&["--from-file", &for_password, "--from-file", &for_password]).fails(&["twice"]);
    try_to_set(&["user", "--from-file", &for_password]).fails(&["no file is given for `user`"]);
    try_to_set(&["--from-env-file", &file]).fails(&["expected KEY=value"]);
    try_to_set(&["--generate"]).fails(&["generates no key"]);

    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn a_secret_or_a_key_that_is_not_there_is_refused() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);

    watched
        .as_admin_with(&["secret", "set", "shop/dev/ap"], CANARY)
        .fails(&["declares no secret", APP]);
    watched
        .as_admin(&["secret", "get", APP, "pasword"])
        .fails(&["has no key", "`password`"]);
    watched
        .as_admin(&["secret", "get", "shop/dev/db"])
        .fails(&["not sealed yet"]);

    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn an_encrypted_env_file_is_never_sealed_as_if_it_were_the_values() {
    let encrypted = indoc! {"
        user=ENC[x]
        password=ENC[y]
        sops_mac=ENC[z]
    "};
    let from_env_file = set(&["user", "password", "--from-env-file", "-"]);

    Watched::declaring(LOGIN)
        .keyless_with(&from_env_file, encrypted)
        .fails(&["sops -d"]);
}

#[test]
fn one_key_of_several_needs_an_identity_and_keeps_the_others() {
    let watched = Watched::with_login();
    watched.keyless_with(&set(&["user"]), "grace").fails(&[
        "needs an age identity",
        "`password`",
        "SOPS_AGE_KEY_FILE",
    ]);

    watched.as_admin_with(&set(&["user"]), "grace").ok();

    let every_key = watched.run_as_admin(&["secret", "get", APP], b"").ok();
    assert_eq!(
        documents(&every_key.stdout),
        [json!({"password": CANARY, "user": "grace"})]
    );
}

fn wrapped_data_key(sealed: &str) -> Value {
    documents(sealed)[0]["sops"]["age"][0]["enc"].clone()
}

#[test]
fn the_same_value_changes_no_byte_and_another_changes_the_data_key() {
    let watched = Watched::with_login();
    let before = watched.read(APP_FILE);

    watched
        .as_admin_with(&set(&["password"]), CANARY)
        .ok()
        .says(&["no change"]);
    assert_eq!(watched.read(APP_FILE), before);

    watched.as_admin_with(&set(&["user"]), "grace").ok();
    let after = watched.read(APP_FILE);
    assert_ne!(wrapped_data_key(&after), wrapped_data_key(&before));
}

#[test]
fn generated_values_are_generated_again_only_when_asked() {
    let watched = Watched::declaring("{ keys: { salt: { generate: 20 }, token: manual } }");
    watched.keyless_with(&set(&["token"]), CANARY).ok();
    let salt = watched.get(APP, "salt");
    assert_eq!(salt.len(), 20);
    assert!(salt.iter().all(u8::is_ascii_alphanumeric));

    watched.keyless(&["build"]).ok();
    watched.as_admin(&["secret", "rekey", "--all"]).ok();
    assert_eq!(watched.get(APP, "salt"), salt);

    // With no key named, `--generate` takes those that the spec says to generate.
    watched.as_admin(&set(&["--generate"])).ok();
    assert_ne!(watched.get(APP, "salt"), salt);
    assert_eq!(watched.get(APP, "token"), CANARY.as_bytes());

    watched.as_admin(&set(&["token", "--generate"])).ok();
    assert_eq!(watched.get(APP, "token").len(), 32);
}

#[test]
fn each_environment_gets_a_generated_value_of_its_own() {
    let watched = Watched::with_login();
    watched.keyless(&["build"]).ok();

    assert_ne!(
        watched.get("shop/dev/db", "password"),
        watched.get("shop/prod/db", "password")
    );
}

#[test]
fn the_limit_of_one_mebibyte_counts_every_key() {
    const HALF_A_MEBIBYTE: usize = 512 * 1024;
    let text = |length| -> Vec<u8> { CANARY.bytes().cycle().take(length).collect() };
    let watched = Watched::declaring("{ keys: { a: manual, b: manual } }");
    let file_a = watched.input_file("a", text(HALF_A_MEBIBYTE));
    let seal_with_b = |value: Vec<u8>| {
        let file_b = watched.input_file("b", value);
        let both = set(&["a", "b", "--from-file", &file_a, "--from-file", &file_b]);
        watched.keyless(&both)
    };

    seal_with_b(text(HALF_A_MEBIBYTE + 1)).fails(&["1 MiB"]);
    // A value that is not text is stored in base64, which is larger.
    seal_with_b(vec![0xFF; HALF_A_MEBIBYTE]).fails(&["too large for etcd"]);
    assert!(!watched.path(APP_FILE).exists());

    seal_with_b(text(HALF_A_MEBIBYTE)).ok();
}

#[test]
fn list_shows_every_state_without_a_key() {
    let watched = Watched::with_login();
    watched.keyless(&["build"]).ok();
    let undeclared = "secrets/acme/shop/old/app.sops.yaml";
    watched.write(undeclared, watched.read(APP_FILE));
    watched.write("secrets/acme/shop/prod/db.sops.yaml", "password: clear\n");
    watched.edit("user: manual", "name: manual");
    watched.add_beside("prod:", "test: {}");

    let listing = watched.keyless(&["secret", "list", "--format=json"]).ok();
    let mut rows = Vec::new();
    for secret in listing.json()["secrets"].as_array().unwrap() {
        rows.push(json!([secret["ref"], secret["state"], secret["keys"]]));
    }
    assert_eq!(
        rows,
        [
            json!([APP, "stale", ["name", "password"]]),
            json!(["shop/dev/db", "sealed", ["password"]]),
            json!(["shop/old/app", "undeclared", ["password", "user"]]),
            json!(["shop/prod/db", "invalid", ["password"]]),
            json!(["shop/test/db", "missing", ["password"]]),
        ]
    );

    watched
        .keyless(&["secret", "list"])
        .ok()
        .says(&["lacks the key `name`", "no longer declared"]);
}
