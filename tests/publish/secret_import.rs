//! `secret import` reads Kubernetes Secrets, .env files and sops files, and drops no value silently.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::canary::{APP, APP_FILE, CANARY, Watched};

const IMPORT: [&str; 4] = ["secret", "import", APP, "-"];
const LOGIN: &str = "{ keys: { user: manual, password: manual } }";

fn filled(text: &str) -> String {
    text.replace("BASE64", &BASE64_STANDARD.encode(CANARY))
        .replace("VALUE", CANARY)
}

#[test]
fn every_kind_of_file_gives_the_same_values() {
    let watched = Watched::declaring(LOGIN);
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\ndata: {user: MDc1NQ==, password: BASE64}\n";
    let files = [
        secret.to_owned(),
        secret.replace("MDc1NQ==", "b2xk") + "stringData: {user: 0755}\n",
        format!("apiVersion: v1\nkind: ConfigMap\ndata: {{a: b}}\n---\n{}---\n{secret}", secret.replace("app", "db")),
        json!({"kind": "List", "items": [{"kind": "Secret", "data": {"user": "MDc1NQ==", "password": "BASE64"}}]})
            .to_string(),
        "user: 0755\npassword: VALUE\n".to_owned(),
        "# The login\n\nexport user=0755\npassword=\"VALUE\"".to_owned(),
        "\u{feff}user=0755\r\npassword=VALUE\r\n".to_owned(),
        "export\tuser = 0755\npassword\t=\t'VALUE'\n".to_owned(),
    ];
    for file in files {
        watched.keyless(&IMPORT, filled(&file)).ok();
        assert_eq!(
            [watched.get(APP, "user"), watched.get(APP, "password")],
            [b"0755", CANARY.as_bytes()],
            "{file}"
        );
        std::fs::remove_file(watched.path(APP_FILE)).unwrap();
    }
}

#[test]
fn env_values_are_read_as_typed_and_never_expanded() {
    let cases = [
        ("a=b==", "a=b=="),
        ("pa$$word${HOME}", "pa$$word${HOME}"),
        ("a#b # a comment", "a#b"),
        ("#a", "#a"),
        (" # only a comment", ""),
        ("' a \\n # b ' # a comment", " a \\n # b "),
        ("\"a\\n\\\"b\\\" \\d\"", "a\n\"b\" \\d"),
        ("\"two\nlines\"", "two\nlines"),
        ("it's C:\\new", "it's C:\\new"),
        ("{\"a\": \"é\"}", "{\"a\": \"é\"}"),
    ];
    let keys: Vec<String> = (0..cases.len())
        .map(|at| format!("k{at}: manual"))
        .collect();
    let watched = Watched::declaring(&format!("{{ keys: {{ {} }} }}", keys.join(", ")));
    let file: String = cases
        .iter()
        .enumerate()
        .map(|(at, (typed, _))| format!("k{at}={typed}\n"))
        .collect();
    watched.keyless(&IMPORT, file).ok();
    for (at, (typed, value)) in cases.iter().enumerate() {
        assert_eq!(
            watched.get(APP, &format!("k{at}")),
            value.as_bytes(),
            "{typed}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_taken_whole_is_refused_without_a_value_being_shown() {
    let watched = Watched::declaring(LOGIN);
    let cases = [
        ("", "empty"),
        ("VALUE\n", "expected a Secret"),
        ("BASE64YQ==\n", "does not declare"),
        ("user=a\npassword=first\nBASE64YWI=\n", "does not declare"),
        (
            "user=a\npassword=VALUE\nextra=VALUE\n",
            "does not declare `extra`",
        ),
        ("password=VALUE\n", "no value for `user`"),
        ("user=a\npassword=\"VALUE\n", "<stdin>:2"),
        ("user=a\npassword='a'VALUE\n", "quotes"),
        ("user=a\npassword=“VALUE”\n", "typographic quotes"),
        ("user=a\npassword=a\nVALUE\n", "<stdin>:3"),
        ("password=VALUE\npassword=b\n", "given twice"),
        ("user: a\nVALUE: a\nVALUE: b\n", "given twice"),
        ("user=a\npassword=ENC[x]\nsops_mac=ENC[y]\n", "sops -d"),
        ("user: a\npassword: [VALUE\n", "<stdin>:"),
        (
            "kind: Secret\ndata: {user: YQ==, password: VALUE!}\n",
            "not base64",
        ),
        (
            "kind: Secret\nstringData: {user: a, password: {a: VALUE}}\n",
            "not text",
        ),
        (
            "kind: Secret\nmetadata: {name: a}\n---\nkind: Secret\nmetadata: {name: b}\n",
            "--name",
        ),
    ];
    for (file, why) in cases {
        watched.keyless(&IMPORT, filled(file)).fails(&[why]);
    }
    assert!(!watched.path(APP_FILE).exists());
}

#[test]
fn an_encrypted_env_file_is_never_sealed_as_if_it_were_the_values() {
    let watched = Watched::declaring(LOGIN);
    let file = "user=ENC[x]\npassword=ENC[y]\nsops_mac=ENC[z]\n";
    watched
        .keyless(
            &[
                "secret",
                "set",
                APP,
                "user",
                "password",
                "--from-env-file",
                "-",
            ],
            file,
        )
        .fails(&["sops -d"]);
}

#[test]
fn a_sops_file_needs_an_identity_and_gets_a_data_key_of_its_own() {
    let watched = Watched::with_login();
    watched.edit(
        "prod: {}",
        &format!("prod: {{ secrets: {{ copy: {LOGIN} }} }}"),
    );
    let import = ["secret", "import", "shop/prod/copy", APP_FILE];
    watched
        .keyless(&import, "")
        .fails(&["none of your age identities"]);
    watched.admin(&import, "").ok();
    assert_eq!(watched.get("shop/prod/copy", "password"), CANARY.as_bytes());
    watched.keyless(&["build"], "").ok();
}

#[test]
fn nested_values_get_dotted_keys() {
    let watched = Watched::declaring("{ keys: { db.password: manual, db.hosts.0: manual } }");
    watched
        .keyless(&IMPORT, filled("db:\n  password: VALUE\n  hosts: [1.10]\n"))
        .ok();
    assert_eq!(watched.get(APP, "db.hosts.0"), b"1.10");
}

#[test]
fn a_pull_secret_gives_the_login_of_the_declared_registry() {
    let watched = Watched::declaring("{ type: dockerconfigjson, registry: harbor.example.com }");
    let import = |login| {
        let config =
            json!({"auths": {"other.example.com": {"auth": "YTpi"}, "harbor.example.com": login}});
        let secret =
            json!({"kind": "Secret", "stringData": {".dockerconfigjson": config.to_string()}});
        watched.keyless(&IMPORT, secret.to_string())
    };
    import(json!({})).fails(&["no values"]);
    import(json!({"auth": BASE64_STANDARD.encode(format!("robot:{CANARY}"))})).ok();
    assert_eq!(
        [watched.get(APP, "username"), watched.get(APP, "password")],
        [b"robot", CANARY.as_bytes()]
    );
}
