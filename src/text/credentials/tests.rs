use serde_json::{Value, json};

use super::*;
use crate::text::{Source, yaml};

/// Stands in the examples for each secret.
const SECRET: &str = "hunter2";
const RANDOM: &str = "q7Zx2LmP9vKc4TnB8wRd5YhG";

fn data(text: &str) -> Value {
    let text = text.replace("RANDOM", RANDOM);
    let document = yaml::parse_one(Source::new("a.yaml", text)).unwrap();
    document.to_value()
}

#[track_caller]
fn assert_hidden(data: &Value) {
    let shown = hide(data).to_string();
    assert!(shown.contains("(hidden)"), "{shown}");
    assert!(!shown.contains(SECRET), "{shown}");
    assert!(!shown.contains(RANDOM), "{shown}");
}

#[track_caller]
fn assert_refused(data: &Value) {
    assert_eq!(find_credentials(data).len(), 1, "{data}");
    assert_hidden(data);
}

#[track_caller]
fn assert_accepted(data: &Value) {
    assert_eq!(find_credentials(data).len(), 0, "{data}");
}

#[test]
fn a_name_gives_a_credential_away() {
    for text in [
        "admin_password: hunter2",
        "PGPASSWORD: hunter2",
        "DB_PASS: hunter2",
        "password2: hunter2",
        "passwordBase64: aHVudGVyMg==",
        "password: 123456",
        "password: correct horse",
        "password: $hunter2!",
        "password: /RANDOM",
        "password: $RANDOM",
        "password: 'a$(hunter2'",
        "password: 'a{%hunter2'",
        "password: correct/horse",
        "password: '${PASSWORD:-hunter2}'",
        r#"password: '{{ .Values.password | default "hunter2" }}'"#,
        r#"password: '{{ "hunter2" | b64enc }}'"#,
        "password: {prod: RANDOM}",
        "passwords: {app: hunter2}",
        "auth: {password:hunter2}",
        "auth: password:hunter2",
        "bindpw: hunter2",
        "password: $Ahunter2",
        "env: [{name: DB_PASSWORD}, {value: hunter2}]",
        "env: [{name: DB_PASSWORD, vaule: RANDOM}]",
        "set: [{name: 'env[0].name', value: DB_PASSWORD}, {name: 'env[0].value', value: hunter2}]",
        "configs: {secret: {extra: {dex.github.cs: hunter2}}}",
        "PASSWORD_DB: Winter-2026",
        "password: {prod: Tr0ub4dor-hunter2}",
        "HTTP_PROXY: me:hunter2@proxy:3128",
        "run: echo hunter2 | docker login -u me",
        "DB_PASSWORD_PROD: Winter2026",
        "basicAuth: admin:Winter2026",
        "secretEnv: {DB: RANDOM}",
        "VAULT_SECRET_ID: 1234abcd-12ab-34cd-56ef-1234567890ab",
        "DB_MOT_DE_PASSE: hunter2",
        "credentials: [{type: password, value: hunter2}]",
        "extra: [{kind: Secret, stringData: {user: admin, host: 'db:5432', db: hunter2}}]",
        "extra: [{kind: Secret, data: {user: YWRtaW4=, db: aHVudGVyMg==}}]",
        r#"extra: ["kind: Secret\nstringData:\n  db: hunter2\n"]"#,
        "password: {value: hunter2}",
        "passwords: [hunter2]",
        "sitePassword: hunter2",
        "SECRET_KEY: hunter2",
        "JWT_SECRET: my-secret",
        "configs: {secret: {gitlabSecret: hunter2}}",
        "webhook.gitlab.secret: hunter2",
        "s3: {accessKey: minio, secretKey: supersecret}",
        "secretKey: hunter2",
        "secret: RANDOM",
        "smtpSecret: Hunter22",
        "authorization: {credentials: Hunter22}",
        "STRIPE_KEY: RANDOM",
        "DB_PASSWORD_OLD: 'Tr0ub4dor&3'",
        "secrets: {db: RANDOM}",
        "existingSecret: {password: hunter2}",
        "env: [{name: DB_PASSWORD, value: hunter2}]",
        "parameters: [{name: auth.token, value: hunter2}]",
        "patch: [{op: add, path: /auth/password, value: hunter2}]",
        "args: [--verbose, --password, hunter2]",
        "args: [--tls, true, --password, hunter2]",
        "args: [--db-password=hunter2]",
        "command: [mysql, -uroot, -phunter2]",
    ] {
        assert_refused(&data(text));
    }
}

#[test]
fn a_reference_is_neither_refused_nor_hidden() {
    for text in [
        "existingSecret: db",
        "existingSecretPassword: db2pass",
        "passwordKey: password",
        "secretKey: password",
        "tokenSecretKey: token",
        "tlsSecret: grafana.local-tls",
        "secret: oauth2-proxy",
        "imagePullSecrets: [registry]",
        "secretKeys: {password: db-password}",
        "secretKeyRef: {name: db, key: password}",
        "token: /var/run/token",
        "token: secret/data/shop#token",
        "privateKey: tls.key",
        "password: ''",
        "password: $PASSWORD",
        "password: $(PASSWORD)",
        "password: '{{ .Values.password }}'",
        "password: <path:shop/db#password>",
        "password: vault:secret/data/db#password",
        "clientSecret: $argocd-oidc:clientSecret",
        "password: '${env:DB2_PASSWORD}'",
        "password: '${PASSWORD:?unset}'",
        "password: '%%env_PASSWORD%%'",
        "password: '%env(PASSWORD)%'",
        "passwordSecret: {secretName: db, password: password}",
        "envFromSecret: {DB_PASSWORD: db-secret}",
        "names: {X-Api-Key: redact}",
        "kmsKey: 1234abcd-12ab-34cd-56ef-1234567890ab",
        "secretKeys: {accessKey: access-key, secretKey: secret-key}",
        "rotatePassword: '0 3 * * *'",
        "url: postgres://db:5432/shop?user=me@example",
        "PAD_TOKEN: '[PAD]'",
        "usePassword: 'true'",
        "accessToken: 15m",
        "maxTokens: 4096",
        "tokenUrl: https://id.example.com/token",
        "proxy_pass: backend",
        "publicKey: RANDOM",
        "checksum/secret: 9f86d081884c7d659a2feaa0c55ad015",
        "revision: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "topologyKey: kubernetes.io/hostname",
        "url: postgres://app:$PASSWORD@db/shop",
        "url: https://npm.example.com:4873/@shop/api",
        "url: oci://registry:5000/api@sha256:9f86d0",
        "args: [--token-file, /run/token, --no-password, shop]",
        "{kind: ExternalSecret, spec: {data: [{secretKey: db2url, remoteRef: {key: a/b}}]}}",
        "{kind: ExternalSecret, spec: {template: {data: {password: '{{ .db }}'}}}}",
        "openAPIV3Schema: {description: 'as in pg://user:password@host'}",
    ] {
        let data = data(text);
        assert_accepted(&data);
        if !text.contains("db2url") {
            assert_eq!(hide(&data), data);
        }
    }
}

#[test]
fn what_may_be_a_credential_is_hidden_and_not_refused() {
    let sealed = format!("password: Ag{}", RANDOM.repeat(8));
    for text in [
        "secret: hunter2",
        "DB_PASSWORD_OLD: hunter2",
        "anything: RANDOM",
        "adminPassword: $2a$10$RANDOM",
        "dsn: https://RANDOM@sentry.example.com/1",
        "{kind: ClusterSecret, data: {anything: hunter2}}",
        "script: '# password = hunter2'",
        &sealed,
    ] {
        assert_accepted(&data(text));
        assert_hidden(&data(text));
    }
}

#[test]
fn a_credential_is_found_in_text_of_any_format() {
    for text in [
        "postgres://app:hunter2@db/shop",
        "redis://:hunter2@cache",
        r#"db.createUser({user:"a",pwd:"hunter2"})"#,
        "db:\n  password: >-\n    hunter2\n",
        "<password>\n  hunter2\n</password>",
        "CREATE USER a WITH PASSWORD\n  'hunter2';",
        "https://me:a/hunter2@git.example.com/a.git",
        "https://me:12/hunter2@git.example.com/a.git",
        "https://me:p@hunter2@host/a.git",
        "jdbc:postgresql://db/shop?user=app&password=hunter2&ssl=true",
        "jdbc:oracle:thin:app/hunter2@db:1521/shop",
        "https://git.example.com/a.git?private_token=hunter2",
        "Server=db;User Id=app;Pwd=hunter2;",
        "host=db password=hunter2 dbname=shop",
        "app:hunter2@tcp(db:3306)/shop",
        "[db]\nuser = app\npassword = hunter2\n",
        "export API_TOKEN='hunter2'",
        "db:\n  password: hunter2 # for now\n",
        "- name: DB_PASSWORD\n  value: hunter2\n",
        r#"{"db":{"password":"hunter2"}}"#,
        "<password>hunter2</password>",
        "maxmemory 1gb\nrequirepass hunter2\n",
        "machine git.example.com login me password hunter2",
        "CREATE USER app WITH PASSWORD 'hunter2';",
        "curl -s -u me:hunter2 https://example.com",
        "redis-cli -h cache -a hunter2 ping",
        "migrate --password hunter2",
        "-Dspring.datasource.password=hunter2",
        "Authorization: Bearer hunter2",
        "# token: RANDOM",
        "[OUTPUT]\n    HTTP_Passwd hunter2\n",
        "proxy_set_header X-Api-Key \"hunter2\";",
        "stats auth admin:hunter2",
        "user app on ~* >hunter2",
        "spring:\n  password: ${PASSWORD:hunter2}\n",
        "password=a1b2c3 horse hunter2",
        "PGPASSWORD=secret psql hunter2",
        "postgres://app:7/hunter2@db/shop",
        "postgres://app:/hunter2@db:5432/shop",
        "db:5432:shop:app:hunter2",
        "sqlcmd -S db -U sa -P hunter2",
        "mc alias set s3 https://minio:9000 admin hunter2",
        r#"os.environ.get("DB_PASSWORD", "hunter2")"#,
        "<name>db.password</name>\n<value>hunter2</value>",
        "# password: Winter2026",
        "postgres://app:12#RANDOM@db:5432/shop",
        "exporter:hunter2@(db:3306)/",
        "https://RANDOM@git.example.com/a.git",
        "CREATE USER app IDENTIFIED WITH mysql_native_password BY 'hunter2';",
        "docker login -u me -p hunter2 registry",
        "sshpass -p hunter2 ssh -p 2222 host",
        "define('DB_PASSWORD', 'hunter2');",
        "app.config['SECRET_KEY'] = 'hunter2'",
        r#"<property name="password" value="hunter2"/>"#,
    ] {
        assert_refused(&json!({"text": text.replace("RANDOM", RANDOM)}));
    }
}

#[test]
fn prose_and_programs_are_not_refused() {
    for text in [
        "# password: ask your admin",
        "# requirepass foobared",
        "passwd: files",
        "echo \"no token: retrying\"",
        "password = os.environ['PASSWORD']",
        "token = args.token",
        "password: process.env.PASSWORD,",
        "Password reset",
        "login.password=Mot de passe",
        r#"os.environ.get("DB_PASSWORD", None)"#,
        "read -r token",
        "password required pam_unix.so",
        "connect(user=user, password=password)",
        "if token == expected:",
        "TOKEN=$(cat /run/token)",
        "PGPASSWORD=\"$1\" psql",
        "mysql -p\"$PASSWORD\" shop",
        "usage: migrate --password PASSWORD",
        "Basic authentication is off",
        "-----END RSA PRIVATE KEY-----\nnext: line",
        "grep -- '-----BEGIN RSA PRIVATE KEY-----' *",
    ] {
        assert_accepted(&json!({"text": text}));
    }
}

#[test]
fn keys_and_tokens_are_found_under_any_name() {
    use base64::Engine;

    let key = format!(
        "-----BEGIN {0}-----\n{RANDOM}\n-----END {0}-----\n",
        "PRIVATE KEY"
    );
    let encoded = base64::engine::general_purpose::STANDARD.encode(&key);
    for text in [
        key,
        encoded,
        format!("AGE-SECRET-KEY-1{RANDOM}"),
        format!("glpat-{RANDOM}"),
        format!("ghp_{RANDOM}{RANDOM}"),
        format!("eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        format!("https://discord.com/api/webhooks/123/{RANDOM}{RANDOM}"),
        format!("https://a.blob.core.windows.net/b?sv=1&sig={RANDOM}{RANDOM}"),
        format!("https://hooks.slack.com/services/{RANDOM}/{RANDOM}"),
    ] {
        assert_refused(&json!({"existingNote": text}));
    }
}

#[test]
fn helm_values_in_text_are_searched_as_data() {
    let values = "secretKeys:\n  password: db-password\nauth:\n  url: pg://me:hunter2@db\n";
    let helm = json!({"values": values});

    let found = find_credentials(&helm);
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].pointer, "/values/auth/url");
    assert!(
        hide(&helm)["values"]
            .to_string()
            .contains("pg://me:(hidden)@db")
    );
}

#[test]
fn a_hidden_part_of_a_text_is_seen_to_change() {
    let (old, new) = hide_both(
        &json!({"ini": "token=first1\npassword=hunter2"}),
        &json!({"ini": "token=first1\npassword=hunter3"}),
    );
    assert_eq!(old["ini"], "token=(hidden)\npassword=(hidden)");
    assert_eq!(new["ini"], "token=(hidden)\npassword=(hidden, changed)");
}

#[test]
fn a_message_is_masked_in_place() {
    for (message, masked) in [
        ("- AGE-SECRET-KEY-1ABC # me", "- AGE-SECRET-KEY-**** # me"),
        ("at https://me:p@ss@host/x", "at https://me:****@host/x"),
        ("at https://tok@host/x", "at https://***@host/x"),
        ("`a?private_token=abc`", "`a?private_token=***`"),
    ] {
        assert_eq!(redact(message), masked);
    }
    for message in [
        "ssh://git@host/x",
        "cannot read token: No such file",
        "add --from-file password=FILE",
    ] {
        assert_eq!(redact(message), message);
    }
}

#[test]
fn sees_a_credential_in_an_address_even_where_git_would_not_use_it() {
    for address in [
        "https://me:p@ss@host/a.git",
        "https://me:p/ss@host/a.git",
        "https://to#ken@host/a.git",
        "me:password@host/a.git",
        "file://me:password@host/a.git",
        "ssh://git:password@host",
    ] {
        assert!(address_holds_credential(address), "{address}");
    }
    for address in [
        "git@host:group/a.git",
        "ssh://git@host/a.git",
        "https://host/a@b.git",
        "registry.example.com:5000/charts",
    ] {
        assert!(!address_holds_credential(address), "{address}");
    }
}

#[test]
fn any_text_can_be_searched_and_what_is_refused_is_hidden() {
    let pieces = [
        "password", "token", "=", ": ", " ", "\n", "\"", "'", "\\", "é", "😀", "://", "@", ":",
        "{", "}", "--", "-", "<", ">", "#", "value", "name", ",", "|", "&a ", "*a", "\r", SECRET,
    ];
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..3000 {
        let mut text = || -> String {
            let length = random.usize(..12);
            (0..length)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect()
        };
        let (first, second) = (text(), text());
        let data = json!({"values": first, "args": ["--token", first, second]});

        assert_eq!(redact(&first).len(), first.len());
        if !find_credentials(&data).is_empty() {
            assert_ne!(hide(&data), data);
        }
    }
}

#[test]
fn a_pages_text_about_a_password_is_not_refused() {
    assert_accepted(&data("forgotPassword: Forgot your password?"));
}

#[test]
fn a_generated_word_after_a_credentials_name_is_refused_in_any_syntax() {
    for text in [
        r#"bind_password = """Ahunter2x""""#,
        r#"DB_PASSWORD: str = "Ahunter2x""#,
        "SECRET_KEY = (\n    'Ahunter2x'\n)",
        r#"os.environ.setdefault("DB_PASSWORD", "Ahunter2x")"#,
        "ALTER USER app WITH PASSWORD $$Ahunter2x$$;",
        "CREATE USER app IDENTIFIED BY Ahunter2x;",
        "<password><![CDATA[Ahunter2x]]></password>",
    ] {
        assert_refused(&json!({"settings": text}));
    }
    assert_refused(&data("secureJsonData: {httpHeaderValue1: Ahunter2x}"));
}

#[test]
fn an_age_key_is_beyond_doubt_however_few_digits_it_has() {
    let start = bech32::Hrp::parse("age-secret-key-").unwrap();
    for byte in 0..=u8::MAX {
        let key = bech32::encode_upper::<bech32::Bech32>(start, &[byte; 32]).unwrap();
        let found = find_credentials(&serde_json::json!({ "note": key }));
        assert!(found[0].is_beyond_doubt(), "{byte}");
    }
}
