//! What zonegen seals, stock sops opens and edits; and what sops refuses, zonegen refuses.

use fastrand::Rng;

use crate::programs::{Values, printable, secret_values};
use crate::support::{Key, Sandbox, run};
use crate::text::random_text;
use crate::zone::{SEALED, built_path};

/// Seals shop/dev/db, with no private key available.
fn seal(sandbox: &Sandbox, values: &Values) {
    let mut set = sandbox.zonegen(&["secret", "set", "shop/dev/db"]);
    for (key, value) in values {
        let file = format!("../values/{key}");
        sandbox.write(&file, value);
        set.args(["--from-file", &format!("{key}={file}")]);
    }
    run(&mut set, b"").ok();
}

/// shop/dev/db is sealed, with the user `shop` and the password `hunter2`.
fn with_sealed_login() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(["password", "user"]);
    let login = Values::from([
        ("password".into(), "hunter2".into()),
        ("user".into(), "shop".into()),
    ]);
    seal(&sandbox, &login);
    sandbox
}

fn only_password(password: &str) -> Values {
    Values::from([("password".into(), password.into())])
}

fn password_opened_by_zonegen(sandbox: &Sandbox) -> String {
    let get = ["secret", "get", "shop/dev/db", "password"];
    sandbox.run_as_admin(&get, b"").ok().stdout
}

/// What sops finds in the built repository's copy of the sealed file.
fn built_copy_opened_by_sops(sandbox: &Sandbox, key: &Key) -> Values {
    let copy = built_path("secret-db.sops.yaml");
    assert!(
        sandbox.read(&copy) == sandbox.read(SEALED),
        "the sealed file is copied byte for byte"
    );
    sandbox.opened_by_sops(&key.private, &copy)
}

/// Values that are known to be hard for YAML or for sops, and a thousand random ones.
fn awkward_values() -> Values {
    let mut values: Vec<Vec<u8>> = vec![
        b"0755".into(),
        b"1.10".into(),
        b"2027-03-01".into(),
        b"".into(),
        b"a{{b".into(),
        b"\0\xff\xfe\x80".into(),
        b"line\n".into(),
        b"true".into(),
        b"null".into(),
        b"\n indented".into(),
    ];
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        values.push(random_text(&mut random).into_bytes());
    }

    let numbered = values.into_iter().enumerate();
    numbered
        .map(|(index, value)| (format!("key{index}"), value))
        .collect()
}

#[test]
#[ignore = "needs sops"]
fn any_value_decrypts_to_the_same_bytes() {
    let sealed = awkward_values();
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(sealed.keys());
    seal(&sandbox, &sealed);
    sandbox.run(&["build"]).ok();

    // As the operator opens it.
    let through_json = built_copy_opened_by_sops(&sandbox, &sandbox.cluster);
    // As in `sops -d FILE | kubectl apply -f -`.
    let decrypted = sandbox.sops_as_admin(&["decrypt", SEALED]).ok();
    sandbox.write("decrypted.yaml", decrypted.bytes);
    let through_yaml = secret_values(&sandbox.read_by_kubectl("decrypted.yaml").json());

    for opened in [through_json, through_yaml] {
        assert_eq!(opened.len(), sealed.len());
        let opened = printable(&opened);
        for (key, value) in printable(&sealed) {
            assert_eq!(opened[key], value);
        }
    }
}

fn post_quantum_key(sandbox: &Sandbox) -> Key {
    let key_file = run(sandbox.command("age-keygen").arg("-pq"), b"").ok();
    let word_starting = |prefix| {
        let mut words = key_file.stdout.split_whitespace();
        words.find(|word| word.starts_with(prefix)).unwrap()
    };
    Key {
        public: word_starting("age1pq1").to_owned(),
        private: word_starting("AGE-SECRET-KEY-PQ-1").to_owned(),
    }
}

fn assert_only_the_admin_and_the_cluster_open_a_secret(sandbox: &Sandbox) {
    sandbox.declare_secret(["password"]);
    sandbox.edit("manual", "{generate: 32}");
    sandbox.run(&["build"]).ok();
    let password = password_opened_by_zonegen(sandbox);
    assert_eq!(password.len(), 32);

    for key in [&sandbox.admin, &sandbox.cluster] {
        let opened = built_copy_opened_by_sops(sandbox, key);
        assert_eq!(opened, only_password(&password));
    }
    let stranger = Key::generate();
    sandbox
        .sops(&stranger.private, &["decrypt", SEALED])
        .exits(128);

    // The other direction: sops wraps a new data key for the same recipients.
    sandbox
        .sops(&sandbox.cluster.private, &["rotate", "--in-place", SEALED])
        .ok();
    assert_eq!(password_opened_by_zonegen(sandbox), password);
    sandbox.run(&["build"]).ok();
}

#[test]
#[ignore = "needs sops"]
fn the_admin_and_the_cluster_open_it_with_x25519_keys_and_nobody_else() {
    assert_only_the_admin_and_the_cluster_open_a_secret(&Sandbox::empty());
}

#[test]
#[ignore = "needs sops and age-keygen"]
fn the_admin_and_the_cluster_open_it_with_one_key_of_each_kind_and_nobody_else() {
    let mut sandbox = Sandbox::empty();
    sandbox.admin = post_quantum_key(&sandbox);
    assert_only_the_admin_and_the_cluster_open_a_secret(&sandbox);
}

#[test]
#[ignore = "needs sops and age-keygen"]
fn the_admin_and_the_cluster_open_it_with_post_quantum_keys_and_nobody_else() {
    let mut sandbox = Sandbox::empty();
    sandbox.admin = post_quantum_key(&sandbox);
    sandbox.cluster = post_quantum_key(&sandbox);
    assert_only_the_admin_and_the_cluster_open_a_secret(&sandbox);
}

fn set_password_with_sops(sandbox: &Sandbox, password: &str) {
    let place = r#"["spec"]["secretTemplates"][0]["stringData"]["password"]"#;
    let json = serde_json::to_string(password).unwrap();
    sandbox.sops_as_admin(&["set", SEALED, place, &json]).ok();
}

/// `sops edit`, with a sed script for an editor.
fn edit_with_sops(sandbox: &Sandbox, script: &str) {
    let mut sops = sandbox.command("sops");
    sops.env("SOPS_AGE_KEY", &sandbox.admin.private);
    sops.env("EDITOR", format!("sed -i -e '{script}'"));
    run(sops.args(["edit", SEALED]), b"").ok();
}

#[track_caller]
fn assert_builds_with_password(sandbox: &Sandbox, password: &str) {
    sandbox.run(&["build"]).ok();
    assert_eq!(password_opened_by_zonegen(sandbox), password);
    let opened = built_copy_opened_by_sops(sandbox, &sandbox.cluster);
    assert_eq!(opened["password"], password.as_bytes());
}

#[test]
#[ignore = "needs sops"]
fn a_file_changed_with_sops_set_or_sops_edit_still_builds() {
    let sandbox = with_sealed_login();
    for password in ["", "two\nlines\n", "first"] {
        set_password_with_sops(&sandbox, password);
        assert_builds_with_password(&sandbox, password);
    }

    edit_with_sops(&sandbox, "s/first/second/");
    assert_builds_with_password(&sandbox, "second");
    edit_with_sops(&sandbox, "s/second/third # Changed in March/");
    assert_builds_with_password(&sandbox, "third");

    // The operator's schema takes strings only.
    edit_with_sops(&sandbox, "s/third/1234/");
    sandbox
        .run(&["build"])
        .fails(&["`password` is not text"])
        .never_says("1234");
}

/// The first line of a sealed file that has this key.
fn line_of<'a>(sealed: &'a str, key: &str) -> &'a str {
    let start = format!("{key}:");
    let mut lines = sealed.lines();
    lines
        .find(|line| line.trim_start().starts_with(&start))
        .unwrap()
}

/// The value on that line, as it is written.
fn value_of<'a>(sealed: &'a str, key: &str) -> &'a str {
    let (_, value) = line_of(sealed, key).split_once(": ").unwrap();
    value
}

#[test]
#[ignore = "needs sops"]
fn a_recipient_dropped_with_sops_updatekeys_is_refused_until_the_file_is_rekeyed() {
    let sandbox = Sandbox::empty();
    let leaver = Key::generate();
    let admins_with_leaver = format!("admins: [{}, ", leaver.public);
    sandbox.declare_secret(["password"]);
    sandbox.edit("admins: [", &admins_with_leaver);
    seal(&sandbox, &only_password("hunter2"));
    let original = sandbox.read(SEALED);

    // sops takes the leaver off the file, but the values stay under the data key that they know.
    sandbox.edit(&admins_with_leaver, "admins: [");
    let remaining_recipients = sandbox.fill("creation_rules: [age: 'ADMIN,CLUSTER']");
    sandbox.write(".sops.yaml", remaining_recipients);
    sandbox.sops_as_admin(&["updatekeys", "--yes", SEALED]).ok();
    let updated = sandbox.read(SEALED);
    assert!(!updated.contains(&leaver.public));
    assert_eq!(
        value_of(&updated, "password").trim_matches('"'),
        value_of(&original, "password").trim_matches('"'),
        "sops keeps the data key"
    );
    sandbox
        .run(&["build"])
        .fails(&["lost a recipient", "rekey"]);

    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    sandbox.run(&["build"]).ok();
    let opened = sandbox.opened_by_sops(&sandbox.cluster.private, SEALED);
    assert_eq!(opened["password"], b"hunter2");

    // The old wrapped keys with the new values: this would open, had the data key been kept.
    let rekeyed = sandbox.read(SEALED);
    let (new_values, _) = rekeyed.split_once("\nsops:").unwrap();
    let (_, old_keys) = original.split_once("\nsops:").unwrap();
    sandbox.write("spliced.yaml", format!("{new_values}\nsops:{old_keys}"));
    let decrypt = ["decrypt", "--ignore-mac", "spliced.yaml"];
    sandbox
        .sops(&leaver.private, &decrypt)
        .says(&["authentication failed"]);

    // A branch that is merged late could bring the original back.
    sandbox.write(SEALED, original);
    sandbox.run(&["build"]).fails(&["is still encrypted for"]);
}

/// The file with one character changed in the value of `key`, which reads
/// `ENC[AES256_GCM,data:...,iv:...,tag:...]`. `part` is `data`, `iv` or `tag`.
fn corrupted(sealed: &str, key: &str, part: &str) -> String {
    let value = value_of(sealed, key);
    let (before, base64) = value.split_once(&format!("{part}:")).unwrap();
    let other = if base64.starts_with('A') { 'B' } else { 'A' };
    sealed.replace(value, &format!("{before}{part}:{other}{}", &base64[1..]))
}

/// Makes `change` to a sealed file, as someone without the key could. sops must refuse the result,
/// and so must zonegen, without showing a value or writing to the file.
#[track_caller]
fn assert_both_refuse(change: impl FnOnce(&str) -> String) {
    let sandbox = with_sealed_login();
    let sealed = sandbox.read(SEALED);
    let changed = change(&sealed);
    assert_ne!(changed, sealed);
    sandbox.write("changed.yaml", &changed);

    let by_sops = sandbox.sops_as_admin(&["decrypt", "changed.yaml"]);
    assert_ne!(by_sops.code, Some(0));

    let zonegen_refuses = |arguments: &[&str]| {
        sandbox
            .run_as_admin(arguments, b"new")
            .exits(1)
            .never_says("hunter2")
            .never_says("planted");
    };
    zonegen_refuses(&["secret", "import", "shop/dev/db", "changed.yaml"]);

    sandbox.write(SEALED, &changed);
    zonegen_refuses(&["secret", "get", "shop/dev/db", "password"]);
    zonegen_refuses(&["secret", "set", "shop/dev/db", "user"]);
    assert_eq!(sandbox.read(SEALED), changed);
}

#[test]
#[ignore = "needs sops"]
fn a_corrupted_value_is_refused_by_both() {
    assert_both_refuse(|sealed| corrupted(sealed, "password", "data"));
    assert_both_refuse(|sealed| corrupted(sealed, "password", "iv"));
    assert_both_refuse(|sealed| corrupted(sealed, "password", "tag"));
}

#[test]
#[ignore = "needs sops"]
fn a_corrupted_missing_or_narrowed_mac_is_refused_by_both() {
    assert_both_refuse(|sealed| corrupted(sealed, "mac", "data"));
    assert_both_refuse(|sealed| sealed.replace(&format!("{}\n", line_of(sealed, "mac")), ""));
    assert_both_refuse(|sealed| {
        sealed.replace("\nsops:\n", "\nsops:\n  mac_only_encrypted: true\n")
    });
}

#[test]
#[ignore = "needs sops"]
fn a_value_replaced_by_another_by_a_blank_or_by_clear_text_is_refused_by_both() {
    let with_password = |sealed: &str, new: &str| sealed.replace(value_of(sealed, "password"), new);

    assert_both_refuse(|sealed| with_password(sealed, value_of(sealed, "user")));
    assert_both_refuse(|sealed| with_password(sealed, r#""""#));
    assert_both_refuse(|sealed| with_password(sealed, "planted"));
}

#[test]
#[ignore = "needs sops"]
fn a_dropped_value_or_a_new_order_of_values_is_refused_by_both() {
    assert_both_refuse(|sealed| sealed.replace(&format!("{}\n", line_of(sealed, "user")), ""));
    assert_both_refuse(|sealed| {
        let password = line_of(sealed, "password");
        let user = line_of(sealed, "user");
        sealed.replace(
            &format!("{password}\n{user}"),
            &format!("{user}\n{password}"),
        )
    });
}

#[test]
#[ignore = "needs sops"]
fn another_time_or_another_namespace_is_refused_by_both() {
    let long_ago = r#""2001-01-01T00:00:00Z""#;
    assert_both_refuse(|sealed| sealed.replace(value_of(sealed, "lastmodified"), long_ago));
    assert_both_refuse(|sealed| sealed.replace("shop-dev", "shop-prod"));
}

#[test]
#[ignore = "needs sops"]
fn sops_opens_every_copy_of_a_shared_secret() {
    let sandbox = Sandbox::acme();
    let shared = "secrets: {pull: {keys: {password: manual}}}\nsharedSecrets: [pull]\nclusters:";
    sandbox.edit("clusters:", shared);
    let mut set = sandbox.zonegen(&["secret", "set", "all/pull", "password"]);
    run(&mut set, b"hunter2").ok();
    sandbox.run(&["build"]).ok();

    for environment in ["dev", "prod"] {
        let copy =
            built_path("secret-pull.sops.yaml").replace("/dev/", &format!("/{environment}/"));
        let opened = sandbox.opened_by_sops(&sandbox.cluster.private, &copy);
        assert_eq!(opened, only_password("hunter2"));
    }
}
