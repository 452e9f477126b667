//! `secret import` reads Kubernetes Secrets, .env files and sops files, and drops no value
//! silently.
//!
//! In the files below, `CANARY` stands for the canary, and `BASE64` for its base64 encoding.

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::indoc;
use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, LOGIN, Watched};
use crate::support::Run;

#[track_caller]
fn import(watched: &Watched, file: &str) -> Run {
    let file = file
        .replace("CANARY", CANARY)
        .replace("BASE64", &BASE64_STANDARD.encode(CANARY));
    watched.keyless_with(&["secret", "import", APP, "-"], file)
}

/// Imports the file, and asserts that the user is the text `0755` and the password is the canary.
#[track_caller]
fn assert_gives_the_login(file: &str) {
    let watched = Watched::declaring(LOGIN);
    import(&watched, file).ok();
    assert_eq!(watched.get(APP, "user"), b"0755");
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
}

#[test]
fn a_kubernetes_secret_is_imported() {
    assert_gives_the_login(indoc! {"
        apiVersion: v1
        kind: Secret
        metadata: {name: app}
        data: {user: MDc1NQ==, password: BASE64}
    "});
}

#[test]
fn string_data_wins_over_data() {
    assert_gives_the_login(indoc! {"
        apiVersion: v1
        kind: Secret
        metadata: {name: app}
        data: {user: b2xk, password: BASE64}
        stringData: {user: 0755}
    "});
}

#[test]
fn a_secret_is_found_among_other_documents() {
    assert_gives_the_login(indoc! {"
        apiVersion: v1
        kind: ConfigMap
        data: {a: b}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: db}
        data: {user: MDc1NQ==, password: BASE64}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: app}
        data: {user: MDc1NQ==, password: BASE64}
    "});
}

#[test]
fn a_secret_is_found_in_a_json_list() {
    let list = json!({
        "kind": "List",
        "items": [{"kind": "Secret", "data": {"user": "MDc1NQ==", "password": "BASE64"}}],
    });
    assert_gives_the_login(&list.to_string());
}

#[test]
fn plain_yaml_is_imported() {
    assert_gives_the_login(indoc! {"
        user: 0755
        password: CANARY
    "});
}

#[test]
fn an_env_file_is_imported() {
    assert_gives_the_login(indoc! {r#"
        # The login

        export user=0755
        password="CANARY""#
    });
}

#[test]
fn an_env_file_may_have_a_byte_order_mark_windows_line_ends_or_tabs() {
    assert_gives_the_login("\u{feff}user=0755\r\npassword=CANARY\r\n");
    assert_gives_the_login("export\tuser = 0755\npassword\t=\t'CANARY'\n");
}

#[test]
fn env_values_are_read_as_typed_and_never_expanded() {
    let file = indoc! {r#"
        equals=a=b==
        dollars=pa$$word${HOME}
        inner_hash=a#b # a comment
        first_hash=#a
        comment= # only a comment
        single_quotes=' a \n # b ' # a comment
        double_quotes="a\n\"b\" \d"
        two_lines="two
        lines"
        bare=it's C:\new
        json={"a": "é"}
    "#};
    let expected = [
        ("equals", "a=b=="),
        ("dollars", "pa$$word${HOME}"),
        ("inner_hash", "a#b"),
        ("first_hash", "#a"),
        ("comment", ""),
        ("single_quotes", r" a \n # b "),
        ("double_quotes", "a\n\"b\" \\d"),
        ("two_lines", "two\nlines"),
        ("bare", r"it's C:\new"),
        ("json", r#"{"a": "é"}"#),
    ];
    let mut declaration = json!({"keys": {}});
    for (key, _) in expected {
        declaration["keys"][key] = json!("manual");
    }
    let watched = Watched::declaring(&declaration.to_string());

    import(&watched, file).ok();

    for (key, value) in expected {
        assert_eq!(watched.get(APP, key), value.as_bytes(), "{key}");
    }
}

/// The file is refused whole, with `reason`, and none of its values is shown.
#[track_caller]
fn assert_refused(reason: &str, file: &str) {
    let watched = Watched::declaring(LOGIN);
    import(&watched, file).fails(&[reason]);
    assert!(!watched.path(APP_FILE).exists());
}

#[test]
fn a_file_with_no_keys_is_refused() {
    assert_refused("empty", "");
    assert_refused("expected a Secret", "CANARY\n");
}

/// A line of padded base64 reads as `KEY=`, so even the name of a key may be a secret.
#[test]
fn a_stray_line_of_base64_is_refused_without_being_shown() {
    assert_refused("does not declare", "BASE64YQ==\n");
    assert_refused(
        "does not declare",
        indoc! {"
            user=a
            password=first
            BASE64YWI=
        "},
    );
}

#[test]
fn a_key_too_many_or_too_few_is_refused() {
    assert_refused(
        "does not declare `extra`",
        indoc! {"
            user=a
            password=CANARY
            extra=CANARY
        "},
    );
    assert_refused("no value for `user`", "password=CANARY\n");
}

#[test]
fn a_broken_env_file_is_refused() {
    assert_refused(
        "<stdin>:2",
        indoc! {r#"
            user=a
            password="CANARY
        "#},
    );
    assert_refused(
        "quotes",
        indoc! {"
            user=a
            password='a'CANARY
        "},
    );
    assert_refused(
        "typographic quotes",
        indoc! {"
            user=a
            password=“CANARY”
        "},
    );
    assert_refused(
        "<stdin>:3",
        indoc! {"
            user=a
            password=a
            CANARY
        "},
    );
}

#[test]
fn a_key_given_twice_is_refused() {
    assert_refused(
        "given twice",
        indoc! {"
            password=CANARY
            password=b
        "},
    );
    assert_refused(
        "given twice",
        indoc! {"
            user: a
            CANARY: a
            CANARY: b
        "},
    );
}

#[test]
fn broken_yaml_is_refused() {
    assert_refused(
        "<stdin>:",
        indoc! {"
            user: a
            password: [CANARY
        "},
    );
}

#[test]
fn a_secret_with_a_value_of_the_wrong_form_is_refused() {
    assert_refused(
        "not base64",
        indoc! {"
            kind: Secret
            data: {user: YQ==, password: CANARY!}
        "},
    );
    assert_refused(
        "not text",
        indoc! {"
            kind: Secret
            stringData: {user: a, password: {a: CANARY}}
        "},
    );
}

#[test]
fn a_choice_between_secrets_is_left_to_the_user() {
    assert_refused(
        "--name",
        indoc! {"
            kind: Secret
            metadata: {name: a}
            ---
            kind: Secret
            metadata: {name: b}
        "},
    );
}

#[test]
fn an_encrypted_env_file_is_never_imported_as_if_it_were_the_values() {
    assert_refused(
        "sops -d",
        indoc! {"
            user=a
            password=ENC[x]
            sops_mac=ENC[y]
        "},
    );
}

#[test]
fn a_sops_file_needs_an_identity_and_gets_a_data_key_of_its_own() {
    let watched = Watched::with_login();
    let prod = format!("prod: {{ secrets: {{ copy: {LOGIN} }} }}");
    watched.edit("prod: {}", &prod);
    let import_copy = ["secret", "import", "shop/prod/copy", APP_FILE];

    watched
        .keyless(&import_copy)
        .fails(&["none of your age identities"]);
    watched.as_admin(&import_copy).ok();

    assert_eq!(watched.get("shop/prod/copy", "password"), CANARY.as_bytes());
    // A build refuses two files that share a data key.
    watched.keyless(&["build"]).ok();
}

#[test]
fn nested_values_get_dotted_keys() {
    let watched = Watched::declaring("{ keys: { db.password: manual, db.hosts.0: manual } }");
    let file = indoc! {"
        db:
          password: CANARY
          hosts: [1.10]
    "};

    import(&watched, file).ok();

    assert_eq!(watched.get(APP, "db.hosts.0"), b"1.10");
}

/// A Secret with the logins of two registries, of which harbor.example.com has this one.
fn pull_secret(harbor_login: Value) -> String {
    let docker_config = json!({
        "auths": {
            "other.example.com": {"auth": "YTpi"},
            "harbor.example.com": harbor_login,
        },
    });
    let values = json!({".dockerconfigjson": docker_config.to_string()});
    json!({"kind": "Secret", "stringData": values}).to_string()
}

#[test]
fn a_pull_secret_gives_the_login_of_the_declared_registry() {
    let watched = Watched::declaring("{ type: dockerconfigjson, registry: harbor.example.com }");
    import(&watched, &pull_secret(json!({}))).fails(&["no values"]);

    let auth = BASE64_STANDARD.encode(format!("robot:{CANARY}"));
    import(&watched, &pull_secret(json!({"auth": auth}))).ok();

    assert_eq!(watched.get(APP, "username"), b"robot");
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
}
