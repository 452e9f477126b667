//! What sops encrypts, `zonegen secret import` opens; and sops then opens what zonegen sealed of
//! it.

use indoc::{formatdoc, indoc};

use crate::programs::{Values, printable};
use crate::random_documents::{Format, random_documents};
use crate::support::{Run, Sandbox};
use crate::zone::SEALED;

/// The file that sops writes and zonegen imports.
const ENCRYPTED: &str = "encrypted";

/// Has sops encrypt `yaml` for the admin. `settings` are more lines for its creation rule.
fn encrypt(sandbox: &Sandbox, yaml: &str, settings: &[&str], format: Format) {
    let admin = &sandbox.admin.public;
    let mut configuration = formatdoc! {"
        creation_rules:
          - age: {admin}
    "};
    for setting in settings {
        configuration += &format!("    {setting}\n");
    }
    sandbox.write(".sops.yaml", configuration);
    sandbox.write("plain.yaml", yaml);

    let output_type = match format {
        Format::Yaml => "yaml",
        Format::Json => "json",
    };
    let no_identity = "";
    let arguments = ["encrypt", "--output-type", output_type, "plain.yaml"];
    sandbox.write(ENCRYPTED, sandbox.sops(no_identity, &arguments).ok().bytes);
}

fn decrypt(sandbox: &Sandbox) -> Run {
    sandbox.sops_as_admin(&[
        "decrypt",
        "--input-type=yaml",
        "--output-type=yaml",
        ENCRYPTED,
    ])
}

fn import(sandbox: &Sandbox, flags: &[&str]) -> Run {
    let mut arguments = vec!["secret", "import", "shop/dev/db", ENCRYPTED];
    arguments.extend(flags);
    sandbox.run_as_admin(&arguments, b"")
}

/// The settings by which sops chooses the values to encrypt. The first leaves it to its default.
const SELECTORS: [&str; 7] = [
    "",
    "unencrypted_suffix: c",
    "encrypted_suffix: _secret",
    "unencrypted_regex: ^(host|public)",
    "encrypted_regex: ^(data|user)$",
    "encrypted_comment_regex: sops:enc",
    "unencrypted_comment_regex: sops:clear",
];

#[test]
#[ignore = "needs sops"]
fn random_documents_keep_their_values_under_every_selector() {
    use Format::{Json, Yaml};

    let mut seed = 0;
    for format in [Yaml, Yaml, Json, Yaml, Yaml, Json] {
        for mac in ["", "mac_only_encrypted: true"] {
            for selector in SELECTORS {
                let needs_comments = selector.contains("comment");
                let format = if needs_comments { Yaml } else { format };
                assert_values_survive_an_import(seed, &[selector, mac], format);
                seed += 1;
            }
        }
    }
}

fn assert_values_survive_an_import(seed: u64, settings: &[&str], format: Format) {
    let documents = random_documents(seed, format);
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(documents.values.keys());
    encrypt(&sandbox, &documents.yaml, settings, format);
    let case = format!("seed {seed}:\n{}", sandbox.read(ENCRYPTED));

    let imported = import(&sandbox, &[]);
    assert_eq!(imported.code, Some(0), "{}\n{case}", imported.stderr);

    let opened = sandbox.opened_by_sops(&sandbox.cluster.private, SEALED);
    assert_eq!(printable(&opened), printable(&documents.values), "{case}");
}

/// sops hashes a clear value in a form of its own, which is not always the one that it writes.
#[test]
#[ignore = "needs sops"]
fn the_mac_holds_over_unusual_clear_values() {
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(["password", "n_unencrypted"]);

    for scalar in [
        "1e21",
        "1e-7",
        "123456789.125",
        "-0.0",
        ".inf",
        "-.inf",
        ".nan",
        "9223372036854775807",
        "0o17",
        "0b11",
        "0X1F",
        "1e999",
        "0x",
        "2027-03-01 10:00:00",
        "0xFFFFFFFFFFFFFFFFFF",
        "99999999999999999999999",
        "'.inf'",
        "+1",
        "1.",
        "!!binary aGk=",
    ] {
        let plain = formatdoc! {"
            password: hunter2
            n_unencrypted: {scalar}
        "};
        encrypt(&sandbox, &plain, &[], Format::Yaml);

        // sops cannot open all that it writes: it hashes -0.0 as "-0", and reads that back as 0.
        // So zonegen must open a file just when sops does.
        let ours = import(&sandbox, &[]);
        let theirs = decrypt(&sandbox);
        assert_eq!(
            ours.code == Some(0),
            theirs.code == Some(0),
            "{scalar}: {}{}",
            ours.stderr,
            theirs.stderr
        );
    }
}

#[test]
#[ignore = "needs sops"]
fn a_sops_secret_made_as_the_operators_readme_says_is_imported() {
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(["password", "blob"]);
    let plain = indoc! {r#"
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
              stringData: {password: "0755"}
              data: {blob: AP8K}
    "#};
    let suffix = "encrypted_suffix: Templates";
    encrypt(&sandbox, plain, &[suffix], Format::Yaml);
    assert!(!sandbox.read(ENCRYPTED).contains("postgres"));

    import(&sandbox, &[]).fails(&["--name", "`redis`, `postgres`"]);
    import(&sandbox, &["--name", "postgres"]).ok();
    sandbox.run(&["build"]).ok();

    assert_eq!(
        sandbox.opened_by_sops(&sandbox.cluster.private, SEALED),
        Values::from([
            ("password".into(), b"0755".into()),
            ("blob".into(), b"\0\xff\n".into()),
        ])
    );
}

#[test]
#[ignore = "needs sops"]
fn what_a_misspelt_suffix_leaves_in_clear_is_refused_unseen() {
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(["password"]);
    let plain = indoc! {"
        apiVersion: isindir.github.com/v1alpha3
        kind: SopsSecret
        metadata: {name: db, namespace: shop-dev}
        spec:
          secretTemplates: [{name: db, stringData: {password: hunter2}}]
    "};
    let misspelt_suffix = "encrypted_suffix: Tempaltes";
    encrypt(&sandbox, plain, &[misspelt_suffix], Format::Yaml);
    let encrypted = sandbox.read(ENCRYPTED);
    assert!(encrypted.contains("hunter2"), "sops itself sees no fault");

    sandbox.write(SEALED, encrypted);

    sandbox
        .run(&["build"])
        .fails(&["`password` is not encrypted"])
        .never_says("hunter2");
}

#[test]
#[ignore = "needs sops"]
fn a_document_cut_from_its_file_or_a_changed_clear_value_is_refused() {
    let sandbox = Sandbox::empty();
    sandbox.declare_secret(["a", "b", "host_unencrypted"]);
    let plain = indoc! {"
        a: one
        host_unencrypted: db.example.com
        ---
        b: two
    "};
    encrypt(&sandbox, plain, &[], Format::Yaml);

    let whole = sandbox.read(ENCRYPTED);
    let (first_document, _) = whole.split_once("\n---\n").unwrap();
    let another_host = whole.replace("db.example.com", "db.example.org");
    for changed in [first_document, &another_host] {
        sandbox.write(ENCRYPTED, changed);
        decrypt(&sandbox).says(&["MAC mismatch"]);
        import(&sandbox, &[]).fails(&["MAC does not match"]);
    }
    assert!(!sandbox.path(SEALED).exists());
}
