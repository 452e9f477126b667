//! YAML as people type and save it, and as other tools read it back.

use std::fs;

use serde_json::json;

use crate::spec::{At, DEV, OVERLAY_FILE, edited, overlaid, with};
use crate::support::{Sandbox, ZONE_FILE};

#[test]
fn text_that_looks_like_something_else_is_written_in_quotes() {
    let labels =
        r#"labels: {country: "no", cache: "on", y: 1_000, mode: 0755, ratio: 1.10, bare: no}"#;
    let sandbox = with(At::Dev, labels).build();
    let file = &sandbox.output()[&format!("{DEV}/namespace/namespace.yaml")];
    for line in [
        r#"country: "no""#,
        r#"cache: "on""#,
        r#""y": "1_000""#,
        r#"mode: "0755""#,
        r#"ratio: "1.10""#,
    ] {
        assert!(file.contains(line), "no {line} in\n{file}");
    }
    assert!(file.contains(r#"bare: "no""#));
}

#[test]
fn an_unquoted_version_keeps_its_last_zero() {
    let sandbox = edited("\"1.34\"", "1.30");
    sandbox.edit("revision: main", "revision: 2.10");
    let sandbox = sandbox.build();
    let labels = &sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["labels"];
    assert_eq!(
        labels["pod-security.kubernetes.io/enforce-version"],
        "v1.30"
    );
    assert_eq!(
        sandbox.object(DEV, "Application/shop-main-dev-api")["spec"]["sources"][0]["targetRevision"],
        "2.10"
    );
}

#[test]
fn a_large_integer_passes_through_a_patch_and_a_template() {
    let overlay = "
resources: [stamp.yaml.tera]
patches:
  - target: {kind: Stamp}
    patch: [{op: add, path: /spec/patched, value: 20270301}]
";
    let template = "{apiVersion: example.com/v1, kind: Stamp, metadata: {name: day}, spec: {day: {{ vars.day }} } }";
    let sandbox = overlaid(At::Dev, overlay).and(At::Zone, "vars: {day: 20270301}");
    let sandbox = sandbox
        .and_file("overlays/tweak/stamp.yaml.tera", template)
        .build();
    assert_eq!(
        sandbox.object(DEV, "Stamp/day")["spec"],
        json!({"day": 20_270_301, "patched": 20_270_301})
    );
}

#[test]
fn free_form_values_that_tools_would_read_differently_are_refused() {
    for (value, words) in [
        ("no", "boolean to some tools"),
        ("1.10", "the number 1.1"),
        ("089", "the number 89"),
    ] {
        let sandbox = with(
            At::Dev,
            &format!("apps: {{api: {{source: {{values: {{tag: {value}}}}}}}}}"),
        );
        sandbox.refuses("tag:", &[words, &format!("\"{value}\"")]);
    }
}

#[test]
fn a_key_given_twice_is_an_error_with_both_lines() {
    let sandbox = with(At::Project, "autosync: true\nautosync: false");
    let first = sandbox.place_of(ZONE_FILE, "autosync: true");
    sandbox.refuses(
        "autosync: false",
        &["`autosync` is given twice", &first, "first given here"],
    );
}

#[test]
fn however_the_file_was_saved_the_output_is_the_same() {
    let sandbox = with(
        At::Project,
        "description: Café\nannotations:\n  note: |\n    two\n    lines",
    )
    .build();
    let (clean, expected) = (sandbox.read(ZONE_FILE), sandbox.output());
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let quota = "quota: { cpu: 2, memory: 4Gi }";
    let merged = clean.replace(quota, "quota: { <<: *small, cpu: 2 }");
    let variants: [(&str, Vec<u8>); 10] = [
        ("BOM", format!("\u{feff}{clean}").into()),
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("CR", clean.replace('\n', "\r").into()),
        (
            "UTF-16LE",
            utf16(
                &format!("\u{feff}{}", clean.replace('\n', "\r\n")),
                u16::to_le_bytes,
            ),
        ),
        ("UTF-16BE with no mark", utf16(&clean, u16::to_be_bytes)),
        ("markers", format!("%YAML 1.2\n---\n{clean}...\n").into()),
        (
            "empty documents",
            format!("# Acme\n---\n{clean}---\n# Nothing\n").into(),
        ),
        ("no final newline", clean.trim_end().into()),
        (
            "anchors",
            format!("x-small: &small {{ cpu: 1, memory: 4Gi }}\n{merged}").into(),
        ),
        (
            "another order",
            clean
                .replace("dev: {}\n      prod: {}", "prod:\n      dev: ~")
                .into(),
        ),
    ];
    for (name, bytes) in variants {
        sandbox.write(ZONE_FILE, bytes);
        sandbox.run(&["build"]).ok();
        assert!(sandbox.output() == expected, "{name} changes the output");
    }
    fs::rename(sandbox.path(ZONE_FILE), sandbox.path("zones/acme/zone.yml")).unwrap();
    sandbox.run(&["build"]).ok();
    assert!(sandbox.output() == expected);
    sandbox.write(ZONE_FILE, clean);
    sandbox
        .run(&["check"])
        .fails(&["both zones/acme/zone.yaml and zones/acme/zone.yml"]);
}

#[test]
fn broken_yaml_names_its_likely_cause() {
    let quota = "    quota: { cpu: 2, memory: 4Gi }";
    let cases = [
        ("\tquota: { cpu: 2 }", "replace the tabs"),
        (
            "<<<<<<< HEAD\n    quota: { cpu: 2 }\n=======\n    quota: { cpu: 3 }\n>>>>>>> other",
            "conflict markers",
        ),
        ("    description: note: two colons", "quote text"),
        ("    description: !vault path", "tags are not supported"),
        ("    description: {{ .Values.name }}", "a key must be text"),
        ("    quota: *nowhere", "&"),
        ("    quota: &own { cpu: *own }", "its own anchor"),
        ("    quota: { <<: 2 }", "merges maps only"),
        ("    quota:\n      cpu:2", "a space after each colon"),
        ("    quota:\n      \u{a0}\u{a0}cpu: 2", "no-break space"),
        ("    quota:\n      cpu:\u{a0}2", "no-break space"),
        ("```", "Markdown"),
    ];
    for (lines, words) in cases {
        edited(quota, lines)
            .run(&["check"])
            .fails(&[words, "--> zones/acme/zone.yaml:", "help: "]);
    }
}

#[test]
fn curly_quotes_from_a_word_processor_are_not_taken_as_part_of_a_name() {
    edited("revision: main", "revision: “main”").refuses("“main”", &["curly"]);
    edited("[/shop/devops]", "[‘/shop/devops’]").refuses("devops", &["curly"]);
}

#[test]
fn a_second_document_is_not_ignored() {
    let sandbox = Sandbox::acme();
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE) + "---\nstrict: true\n");
    sandbox.refuses("strict", &["expected one YAML document"]);
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let sandbox = overlaid(At::Dev, "").and_file(OVERLAY_FILE, b"patches: []\n# caf\xe9\n");
    sandbox
        .run(&["check"])
        .fails(&["overlays/tweak/overlay.yaml:2", "save it as UTF-8"]);
}
