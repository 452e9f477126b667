//! `secret set`, `get` and `list`: where values come from, their types and their limits.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::support::documents;

const SET: [&str; 3] = ["secret", "set", APP];
const ONE_KEY: &str = "{ keys: { token: manual } }";

fn set<'a>(more: &[&'a str]) -> Vec<&'a str> {
    [&SET, more].concat()
}

#[test]
fn any_bytes_come_back_exactly() {
    let watched = Watched::declaring(ONE_KEY);
    let every_byte: Vec<u8> = (0..=255).chain(CANARY.bytes()).collect();
    let texts = [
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
    ];
    for value in texts
        .iter()
        .map(|text| text.as_bytes())
        .chain([CANARY.as_bytes(), &every_byte])
    {
        watched.keyless(&SET, value).ok().says(&[APP_FILE]);
        assert_eq!(watched.get(APP, "token"), value);
    }
    assert_eq!(
        watched
            .run_as_admin(&["secret", "get", APP], b"")
            .ok()
            .bytes,
        every_byte
    );
}

#[test]
fn a_value_goes_from_its_origin_to_the_remote_without_a_key_or_a_trace() {
    let watched = Watched::declaring(
        "{ keys: { a: { env: TOKEN }, b: { file: ../inputs/b }, c: { generate: 20 } } }",
    );
    watched.input("b", CANARY);
    watched.keyless(&["build"], "").fails(&["TOKEN is not set"]);
    watched.git(&["init", "--quiet", "--initial-branch=main"]);
    watched
        .watch(watched.zonegen(&["build"]).env("TOKEN", CANARY), "")
        .ok();
    watched.commit_spec();
    for arguments in [
        &["check"][..],
        &["diff", "--remote"],
        &["build", "--push"],
        &["secret", "list"],
    ] {
        watched.keyless(arguments, "").ok();
    }
    assert_eq!(
        [watched.get(APP, "a"), watched.get(APP, "b")],
        [CANARY.as_bytes(); 2]
    );
    let published = watched
        .read("out/acme/zone-acme/environments/shop/main/dev/namespace/secret-app.sops.yaml");
    assert_eq!(published, watched.read(APP_FILE));
}

#[test]
fn a_line_break_from_echo_and_an_empty_pipe_are_pointed_out() {
    let watched = Watched::declaring(ONE_KEY);
    watched
        .keyless(&SET, format!("{CANARY}\n"))
        .ok()
        .says(&["ends with a line break"]);
    watched.keyless(&SET, "").ok().says(&["the value is empty"]);
}

#[test]
fn misuse_is_refused_without_repeating_the_value_or_changing_the_file() {
    let watched = Watched::with_login();
    let (sealed, assignment) = (watched.read(APP_FILE), format!("password={CANARY}"));
    let file = watched.input("value", CANARY);
    let for_password = format!("password={file}");
    let cases: [(&[&str], &str); 8] = [
        (&["password", CANARY], "never taken from arguments"),
        (&[&assignment], "never taken from arguments"),
        (&[], "holds one value"),
        (&["--from-file", &file], "KEY=FILE"),
        (
            &["--from-file", &for_password, "--from-file", &for_password],
            "twice",
        ),
        (
            &["user", "--from-file", &for_password],
            "no file is given for `user`",
        ),
        (&["--from-env-file", &file], "expected KEY=value"),
        (&["--generate"], "generates no key"),
    ];
    for (arguments, why) in cases {
        watched.admin(&set(arguments), CANARY).fails(&[why]);
    }
    watched
        .admin(&set(&["password", &format!("--value={CANARY}")]), "")
        .exits(2);
    watched
        .admin(&["secret", "set", "shop/dev/ap"], CANARY)
        .fails(&["declares no secret", APP]);
    watched
        .admin(&["secret", "get", APP, "pasword"], "")
        .fails(&["has no key", "`password`"]);
    watched
        .admin(&["secret", "get", "shop/dev/db"], "")
        .fails(&["not sealed yet"]);
    assert_eq!(watched.read(APP_FILE), sealed);
}

#[test]
fn one_key_of_several_needs_an_identity_and_keeps_the_others() {
    let watched = Watched::with_login();
    watched.keyless(&set(&["user"]), "grace").fails(&[
        "needs an age identity",
        "`password`",
        "SOPS_AGE_KEY_FILE",
    ]);
    watched.admin(&set(&["user"]), "grace").ok();
    let all = watched
        .run_as_admin(&["secret", "get", APP], b"")
        .ok()
        .stdout;
    assert_eq!(
        documents(&all),
        [json!({"password": CANARY, "user": "grace"})]
    );
}

#[test]
fn the_same_value_changes_no_byte_and_another_changes_the_data_key() {
    let watched = Watched::with_login();
    let sealed = watched.read(APP_FILE);
    watched
        .admin(&set(&["password"]), CANARY)
        .ok()
        .says(&["no change"]);
    assert_eq!(watched.read(APP_FILE), sealed);
    watched.admin(&set(&["user"]), "grace").ok();
    let wrapped = |text: &str| documents(text)[0]["sops"]["age"][0]["enc"].clone();
    assert_ne!(wrapped(&watched.read(APP_FILE)), wrapped(&sealed));
}

#[test]
fn generated_values_are_drawn_again_only_when_asked() {
    let watched = Watched::declaring("{ keys: { salt: { generate: 20 }, token: manual } }");
    watched.keyless(&set(&["token"]), CANARY).ok();
    let salt = watched.get(APP, "salt");
    assert!(salt.len() == 20 && salt.iter().all(u8::is_ascii_alphanumeric));
    watched.keyless(&["build"], "").ok();
    watched.admin(&["secret", "rekey", "--all"], "").ok();
    assert_eq!(watched.get(APP, "salt"), salt);
    assert_ne!(
        watched.get("shop/dev/db", "password"),
        watched.get("shop/prod/db", "password")
    );

    watched.admin(&set(&["--generate"]), "").ok();
    assert_ne!(watched.get(APP, "salt"), salt);
    assert_eq!(watched.get(APP, "token"), CANARY.as_bytes());
    watched.admin(&set(&["token", "--generate"]), "").ok();
    assert_eq!(watched.get(APP, "token").len(), 32);
}

#[test]
fn each_type_has_its_full_name_and_its_own_keys() {
    let cases: [(&str, &[&str]); 4] = [
        ("tls", &["tls.crt", "tls.key"]),
        ("basic-auth", &["username", "password"]),
        ("ssh-auth", &["ssh-privatekey"]),
        ("dockerconfigjson", &[".dockerconfigjson"]),
    ];
    for (kind, keys) in cases {
        let watched =
            Watched::declaring(&format!("{{ type: {kind}, labels: {{ tier: \"no\" }} }}"));
        let value = |key: &str| json!({key: CANARY}).to_string();
        let files: Vec<String> = keys
            .iter()
            .map(|key| format!("--from-file={key}={}", watched.input(key, value(key))))
            .collect();
        watched
            .keyless(
                &set(&files.iter().map(String::as_str).collect::<Vec<_>>()),
                "",
            )
            .ok();
        watched.keyless(&["build"], "").ok();
        let template = &documents(&watched.read(APP_FILE))[0]["spec"]["secretTemplates"][0];
        assert_eq!(template["type"], format!("kubernetes.io/{kind}"));
        assert_eq!(template["labels"], json!({"tier": "no"}));
        keys.iter()
            .for_each(|key| assert_eq!(watched.get(APP, key), value(key).as_bytes()));
    }
}

#[test]
fn a_registry_secret_is_made_from_its_user_and_password() {
    let watched = Watched::declaring("{ type: dockerconfigjson, registry: harbor.example.com }");
    let login = |user: &str, password: &str| {
        let auth = BASE64_STANDARD.encode(format!("{user}:{password}"));
        json!({"auths": {"harbor.example.com": {"username": user, "password": password, "auth": auth}}})
    };
    let config =
        || serde_json::from_slice::<Value>(&watched.get(APP, ".dockerconfigjson")).unwrap();
    watched
        .keyless(
            &set(&["--from-env-file", "-"]),
            "username=robot$shop:pull\npassword='a:\"b'\n",
        )
        .ok();
    assert_eq!(config(), login("robot$shop:pull", "a:\"b"));
    watched.admin(&set(&["password"]), CANARY).ok();
    assert_eq!(config(), login("robot$shop:pull", CANARY));
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());
    watched
        .admin(&set(&["password"]), b"\xff\xfe")
        .fails(&["not text"]);

    let whole = Watched::declaring("{ type: dockerconfigjson }");
    whole.keyless(&SET, CANARY).fails(&["is not JSON"]);
}

#[test]
fn the_limit_of_one_mebibyte_counts_every_key() {
    let watched = Watched::declaring("{ keys: { a: manual, b: manual } }");
    let half = CANARY.bytes().cycle().take(1 << 19).collect::<Vec<_>>();
    let seal = |b: &[u8]| {
        let (a, b) = (watched.input("a", &half), watched.input("b", b));
        watched.keyless(&set(&["a", "b", "--from-file", &a, "--from-file", &b]), "")
    };
    seal(&[&half[..], b"x"].concat()).fails(&["1 MiB"]);
    seal(&[0xFF; 1 << 19]).fails(&["too large for etcd"]);
    assert!(!watched.path(APP_FILE).exists());
    seal(&half).ok();
}

#[test]
fn list_shows_every_state_without_a_key() {
    let watched = Watched::with_login();
    watched.keyless(&["build"], "").ok();
    watched.write(
        "secrets/acme/shop/old/app.sops.yaml",
        watched.read(APP_FILE),
    );
    watched.write("secrets/acme/shop/prod/db.sops.yaml", "password: clear\n");
    watched.edit("user: manual", "name: manual");
    watched.edit("prod: {}", "prod: {}\n      test: {}");
    let listed = watched
        .keyless(&["secret", "list", "--format=json"], "")
        .ok()
        .json();
    let rows = listed["secrets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["ref"], it["state"], it["keys"]]));
    let expected = json!([
        [APP, "stale", ["name", "password"]],
        ["shop/dev/db", "sealed", ["password"]],
        ["shop/old/app", "undeclared", ["password", "user"]],
        ["shop/prod/db", "invalid", ["password"]],
        ["shop/test/db", "missing", ["password"]],
    ]);
    assert_eq!(rows.collect::<Value>(), expected);
    watched
        .keyless(&["secret", "list"], "")
        .ok()
        .says(&["lacks the key `name`", "no longer declared"]);
}
