//! A secret's `type` decides its keys, and the type of the Secret that the cluster gets.

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::indoc;
use serde_json::{Value, json};

use crate::canary::{APP, APP_FILE, CANARY, Watched};
use crate::support::documents;

const SET_PASSWORD: &[&str] = &["secret", "set", APP, "password"];

/// A secret of this type takes just these keys, and is sealed with the type's full name.
#[track_caller]
fn assert_type_has_keys(short_name: &str, keys: &[&str]) {
    let declaration = format!(r#"{{ type: {short_name}, labels: {{ tier: "no" }} }}"#);
    let watched = Watched::declaring(&declaration);
    // The value is JSON, since one of the types takes nothing else.
    let value_of = |key: &str| json!({key: CANARY}).to_string();

    let mut set = watched.zonegen(&["secret", "set", APP]);
    for key in keys {
        let file = watched.input_file(key, value_of(key));
        set.arg(format!("--from-file={key}={file}"));
    }
    watched.watch(&mut set, "").ok();
    watched.keyless(&["build"]).ok();

    let template = &documents(&watched.read(APP_FILE))[0]["spec"]["secretTemplates"][0];
    assert_eq!(template["type"], format!("kubernetes.io/{short_name}"));
    assert_eq!(template["labels"], json!({"tier": "no"}));
    for key in keys {
        assert_eq!(watched.get(APP, key), value_of(key).as_bytes());
    }
}

#[test]
fn each_type_has_its_full_name_and_its_own_keys() {
    assert_type_has_keys("tls", &["tls.crt", "tls.key"]);
    assert_type_has_keys("basic-auth", &["username", "password"]);
    assert_type_has_keys("ssh-auth", &["ssh-privatekey"]);
    assert_type_has_keys("dockerconfigjson", &[".dockerconfigjson"]);
}

#[track_caller]
fn assert_docker_config_has(watched: &Watched, user: &str, password: &str) {
    let config: Value = serde_json::from_slice(&watched.get(APP, ".dockerconfigjson")).unwrap();
    let login = json!({
        "username": user,
        "password": password,
        "auth": BASE64_STANDARD.encode(format!("{user}:{password}")),
    });
    assert_eq!(config, json!({"auths": {"harbor.example.com": login}}));
}

#[test]
fn a_registry_secret_is_made_from_its_user_and_password() {
    let watched = Watched::declaring("{ type: dockerconfigjson, registry: harbor.example.com }");
    let login = indoc! {r#"
        username=robot$shop:pull
        password='a:"b'
    "#};
    watched
        .keyless_with(&["secret", "set", APP, "--from-env-file", "-"], login)
        .ok();
    assert_docker_config_has(&watched, "robot$shop:pull", r#"a:"b"#);

    watched.as_admin_with(SET_PASSWORD, CANARY).ok();
    assert_docker_config_has(&watched, "robot$shop:pull", CANARY);
    assert_eq!(watched.get(APP, "password"), CANARY.as_bytes());

    watched
        .as_admin_with(SET_PASSWORD, b"\xff\xfe")
        .fails(&["not text"]);
}

#[test]
fn a_docker_config_that_is_given_whole_must_be_json() {
    Watched::declaring("{ type: dockerconfigjson }")
        .keyless_with(&["secret", "set", APP], CANARY)
        .fails(&["is not JSON"]);
}
