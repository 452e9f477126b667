//! What sops encrypts, `zonegen secret import` opens; and sops then opens what zonegen sealed of it.

use fastrand::Rng;

use crate::support::{Run, Sandbox};
use crate::tools::{SEALED, Values};

/// A scalar as typed, and the bytes that a Secret holds for it once sops has had it.
const SCALARS: [(&str, &str); 34] = [
    ("word", "word"),
    ("two words", "two words"),
    ("\"\"", ""),
    ("\" \"", " "),
    ("null", ""),
    ("~", ""),
    ("\"null\"", "null"),
    ("true", "true"),
    ("False", "false"),
    ("\"True\"", "True"),
    ("yes", "yes"),
    ("0", "0"),
    ("-17", "-17"),
    ("20270301", "20270301"),
    ("0x10", "16"),
    ("1_000", "1000"),
    ("1.50", "1.5"),
    ("2.0", "2"),
    ("-1.5e3", "-1500"),
    ("0.001", "0.001"),
    ("\"0755\"", "0755"),
    ("\"1.10\"", "1.10"),
    ("\"1e3\"", "1e3"),
    ("1:30", "1:30"),
    ("\"2027-03-01\"", "2027-03-01"),
    ("2027-03-01", "2027-03-01T00:00:00Z"),
    (
        "2027-03-01T10:00:00.50+02:00",
        "2027-03-01T10:00:00.5+02:00",
    ),
    ("a{{b", "a{{b"),
    ("'# no comment: really'", "# no comment: really"),
    ("é漢😀", "é漢😀"),
    (r#""one\ntwo""#, "one\ntwo"),
    (r#""one\n  two\n\n""#, "one\n  two\n\n"),
    (r#""tab\there\r\n""#, "tab\there\r\n"),
    (r#""\0\e\N\L""#, "\0\u{1b}\u{85}\u{2028}"),
];
const KEYS: [&str; 7] = [
    "host",
    "user",
    "data",
    "port_unencrypted",
    "token_secret",
    "public",
    "x-y",
];
const COMMENTS: [&str; 3] = ["# A comment", "# sops:enc", "# sops:clear"];
const SELECTORS: [&str; 7] = [
    "",
    "unencrypted_suffix: c",
    "encrypted_suffix: _secret",
    "unencrypted_regex: ^(host|public)",
    "encrypted_regex: ^(data|user)$",
    "encrypted_comment_regex: sops:enc",
    "unencrypted_comment_regex: sops:clear",
];

/// Random YAML, with the values that it holds.
struct Writer {
    random: Rng,
    has_comments: bool,
    yaml: String,
    values: Values,
}

impl Writer {
    /// Writes what follows a `key:` or a `-`.
    fn node(&mut self, path: &str, depth: usize) {
        if depth > 3 || (depth > 1 && self.random.bool()) {
            let (typed, value) = self.random.choice(SCALARS).unwrap();
            let remark = if self.has_comments && self.random.u8(..8) == 0 {
                " # A remark"
            } else {
                ""
            };
            self.yaml += &format!(" {typed}{remark}\n");
            self.values.insert(path.to_owned(), value.into());
            return;
        }
        self.yaml.push('\n');
        let (margin, is_list, mut keys) = ("  ".repeat(depth), self.random.u8(..3) == 0, KEYS);
        self.random.shuffle(&mut keys);
        for (index, key) in keys.iter().enumerate().take(self.random.usize(2..5)) {
            if self.has_comments && self.random.u8(..3) == 0 {
                self.yaml += &format!("{margin}{}\n", self.random.choice(COMMENTS).unwrap());
            }
            let (mark, step) = if is_list {
                ("-".to_owned(), index.to_string())
            } else {
                (format!("{key}:"), (*key).to_owned())
            };
            self.yaml += &format!("{margin}{mark}");
            self.node(&format!("{path}.{step}"), depth + 1);
        }
    }
}

impl Sandbox {
    /// Has sops encrypt `yaml` for the admin, under more settings of a creation rule, into the file `old`.
    fn encrypt(&self, yaml: &str, settings: &[&str], format: &str) {
        self.write(
            ".sops.yaml",
            format!(
                "creation_rules:\n  - age: {}\n    {}\n",
                self.admin.public,
                settings.join("\n    ")
            ),
        );
        self.write("plain.yaml", yaml);
        self.write(
            "old",
            self.sops("", &["encrypt", "--output-type", format, "plain.yaml"])
                .ok()
                .bytes,
        );
    }

    fn import(&self, more: &[&str]) -> Run {
        self.run_as_admin(
            &[&["secret", "import", "shop/dev/db", "old"], more].concat(),
            b"",
        )
    }
}

fn readable(values: &Values) -> Vec<(&String, String)> {
    values
        .iter()
        .map(|(key, value)| (key, value.escape_ascii().to_string()))
        .collect()
}

#[test]
#[ignore = "needs sops"]
fn random_documents_keep_their_values_under_every_selector() {
    for seed in 0..84 {
        let selector = SELECTORS[seed % 7];
        let mac = ["", "mac_only_encrypted: true"][seed / 7 % 2];
        let is_json = seed / 14 % 3 == 2 && !selector.contains("comment");
        let mut writer = Writer {
            random: Rng::with_seed(seed as u64),
            has_comments: !is_json,
            yaml: String::new(),
            values: Values::new(),
        };
        for document in 0..if is_json {
            1
        } else {
            writer.random.usize(1..4)
        } {
            writer.yaml += &format!("---\npart{document}:");
            writer.node(&format!("part{document}"), 1);
        }
        let sandbox = Sandbox::empty();
        sandbox.declare(writer.values.keys());
        sandbox.encrypt(
            &writer.yaml,
            &[selector, mac],
            if is_json { "json" } else { "yaml" },
        );
        let imported = sandbox.import(&[]);
        assert_eq!(
            imported.code,
            Some(0),
            "seed {seed}: {}\n{}",
            imported.stderr,
            sandbox.read("old")
        );
        let opened = sandbox.opened_by_sops(&sandbox.cluster.private, SEALED);
        assert_eq!(
            readable(&opened),
            readable(&writer.values),
            "seed {seed}:\n{}",
            sandbox.read("old")
        );
    }
}

/// sops hashes a clear value in a form of its own, which is not always the one that it writes.
#[test]
#[ignore = "needs sops"]
fn the_mac_holds_over_unusual_clear_values() {
    let unusual = "1e21, 1e-7, 123456789.125, -0.0, .inf, -.inf, .nan, 9223372036854775807, 0o17, 0b11, 0X1F, 1e999, \
        0x, 2027-03-01 10:00:00, 0xFFFFFFFFFFFFFFFFFF, 99999999999999999999999, '.inf', +1, 1., !!binary aGk=";
    let sandbox = Sandbox::empty();
    sandbox.declare(["password", "n_unencrypted"]);
    for scalar in unusual.split(", ") {
        sandbox.encrypt(
            &format!("password: hunter2\nn_unencrypted: {scalar}\n"),
            &[],
            "yaml",
        );
        let imported = sandbox.import(&[]);
        // sops cannot open all that it writes: it hashes -0.0 as "-0", and reads that back as 0.
        let theirs = sandbox.sops(
            &sandbox.admin.private,
            &["decrypt", "--input-type=yaml", "--output-type=yaml", "old"],
        );
        assert_eq!(
            imported.code == Some(0),
            theirs.code == Some(0),
            "{scalar}: {}{}",
            imported.stderr,
            theirs.stderr
        );
    }
}

#[test]
#[ignore = "needs sops"]
fn a_sops_secret_made_as_the_operators_readme_says_is_imported() {
    let sandbox = Sandbox::empty();
    sandbox.declare(["password", "blob"]);
    let old = "\
apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata: {name: all}
spec:
  suspend: false
  secretTemplates:
    # The cache
    - name: redis
      stringData: {token: other}
    - name: postgres
      labels: {app: db}
      stringData: {password: \"0755\"}
      data: {blob: AP8K}
";
    sandbox.encrypt(old, &["encrypted_suffix: Templates"], "yaml");
    assert!(!sandbox.read("old").contains("postgres"));
    sandbox
        .import(&[])
        .fails(&["--name", "`redis`, `postgres`"]);
    sandbox.import(&["--name", "postgres"]).ok();
    sandbox.run(&["build"]).ok();
    let wanted = Values::from([
        ("password".into(), b"0755".into()),
        ("blob".into(), b"\0\xff\n".into()),
    ]);
    assert_eq!(
        sandbox.opened_by_sops(&sandbox.cluster.private, SEALED),
        wanted
    );
}

#[test]
#[ignore = "needs sops"]
fn what_a_misspelt_suffix_leaves_in_clear_is_refused_unseen() {
    let sandbox = Sandbox::empty();
    sandbox.declare(["password"]);
    let plain = "\
apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata: {name: db, namespace: shop-dev}
spec:
  secretTemplates: [{name: db, stringData: {password: hunter2}}]
";
    sandbox.encrypt(plain, &["encrypted_suffix: Tempaltes"], "yaml");
    assert!(
        sandbox.read("old").contains("hunter2"),
        "sops itself sees no fault"
    );
    sandbox.write(SEALED, sandbox.read("old"));
    sandbox
        .run(&["build"])
        .fails(&["`password` is not encrypted"])
        .never_says("hunter2");
}

#[test]
#[ignore = "needs sops"]
fn a_document_cut_from_its_file_or_a_changed_clear_value_is_refused() {
    let sandbox = Sandbox::empty();
    sandbox.declare(["a", "b", "host_unencrypted"]);
    sandbox.encrypt(
        "a: one\nhost_unencrypted: db.example.com\n---\nb: two\n",
        &[],
        "yaml",
    );
    let whole = sandbox.read("old");
    for changed in [
        whole.split("\n---\n").next().unwrap(),
        &whole.replace("db.example.com", "db.example.org"),
    ] {
        sandbox.write("old", changed);
        sandbox
            .sops(
                &sandbox.admin.private,
                &[
                    "decrypt",
                    "--input-type",
                    "yaml",
                    "--output-type",
                    "yaml",
                    "old",
                ],
            )
            .says(&["MAC mismatch"]);
        sandbox.import(&[]).fails(&["MAC does not match"]);
    }
    assert!(!sandbox.path(SEALED).exists());
}
