//! YAML as people type and save it, and as other tools read it back.

use std::fs;

use indoc::{formatdoc, indoc};
use serde_json::json;

use crate::built::DEV;
use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, OVERLAY_FILE, zone_replacing, zone_with, zone_with_overlay};

#[test]
fn text_that_looks_like_something_else_is_written_in_quotes() {
    let labels =
        r#"labels: {country: "no", cache: "on", y: 1_000, mode: 0755, ratio: 1.10, bare: no}"#;
    let sandbox = zone_with(At::Dev, labels).build();

    let file = &sandbox.output()[&format!("{DEV}/namespace/namespace.yaml")];
    for line in [
        r#"country: "no""#,
        r#"cache: "on""#,
        r#""y": "1_000""#,
        r#"mode: "0755""#,
        r#"ratio: "1.10""#,
        r#"bare: "no""#,
    ] {
        assert!(file.contains(line), "no {line} in\n{file}");
    }
}

#[test]
fn an_unquoted_version_keeps_its_last_zero() {
    let sandbox = Sandbox::acme();
    sandbox.edit(r#"kubernetes: "1.34""#, "kubernetes: 1.30");
    sandbox.edit("revision: main", "revision: 2.10");
    let sandbox = sandbox.build();

    let labels = &sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["labels"];
    assert_eq!(
        labels["pod-security.kubernetes.io/enforce-version"],
        "v1.30"
    );
    let application = sandbox.object(DEV, "Application/shop-main-dev-api");
    assert_eq!(application["spec"]["sources"][0]["targetRevision"], "2.10");
}

#[test]
fn a_large_integer_passes_through_a_patch_and_a_template() {
    let overlay = indoc! {"
        resources: [stamp.yaml.tera]
        patches:
          - target: {kind: Stamp}
            patch: [{op: add, path: /spec/patched, value: 20270301}]
    "};
    let template = indoc! {"
        apiVersion: example.com/v1
        kind: Stamp
        metadata: {name: day}
        spec: {day: {{ vars.day }} }
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay)
        .and(At::Zone, "vars: {day: 20270301}")
        .and_file("overlays/tweak/stamp.yaml.tera", template)
        .build();

    let stamp = sandbox.object(DEV, "Stamp/day");
    assert_eq!(
        stamp["spec"],
        json!({"day": 20_270_301, "patched": 20_270_301})
    );
}

/// Gives the app an unquoted Helm value. The error must suggest the same value in quotes.
#[track_caller]
fn assert_needs_quotes(value: &str, message: &str) {
    let helm_value = formatdoc! {"
        apps:
          api:
            source:
              values:
                tag: {value}
    "};
    let quoted = format!(r#""{value}""#);
    zone_with(At::Dev, &helm_value).is_refused_at("tag:", &[message, &quoted]);
}

#[test]
fn free_form_values_that_tools_would_read_differently_are_refused() {
    assert_needs_quotes("no", "boolean to some tools");
    assert_needs_quotes("1.10", "the number 1.1");
    assert_needs_quotes("089", "the number 89");
    assert_needs_quotes("0123456", "the number 42798");
    assert_needs_quotes("1234e56", "the number 1.234e+59");
}

#[test]
fn a_files_mode_stays_a_number_by_every_route() {
    let overlay = indoc! {"
        resources: [files.yaml.tera]
        patches:
          - target: {kind: Files}
            patch: [{op: add, path: /spec/mode, value: 0600}]
    "};
    let template = indoc! {"
        apiVersion: example.com/v1
        kind: Files
        metadata: {name: keys}
        spec: {defaultMode: 0644, given: {{ vars.fileMode }} }
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay)
        .and(At::Zone, "vars: {fileMode: 0400}")
        .and_file("overlays/tweak/files.yaml.tera", template)
        .build();

    assert_eq!(
        sandbox.object(DEV, "Files/keys")["spec"],
        json!({"defaultMode": 0o644, "given": 0o400, "mode": 0o600})
    );
}

#[test]
fn a_commit_id_needs_quotes_in_vars_and_patches_too() {
    zone_with(At::Dev, "vars: {commit: 0123456}").is_refused_at("commit:", &["42798"]);

    for patch in [
        "{spec: {a: 1234e56}}",
        "[{op: add, path: /spec/a, value: 1234e56}]",
    ] {
        let overlay = format!("patches: [{{target: {{kind: ResourceQuota}}, patch: {patch}}}]");
        zone_with_overlay(At::Dev, &overlay).is_refused_in(
            OVERLAY_FILE,
            "1234e56",
            &[r#""1234e56""#],
        );
    }
}

#[test]
fn a_key_given_twice_is_an_error_with_both_lines() {
    let twice = indoc! {"
        autosync: true
        autosync: false
    "};
    let sandbox = zone_with(At::Project, twice);

    let first = sandbox.position_of(ZONE_FILE, "autosync: true");
    sandbox.is_refused_at(
        "autosync: false",
        &["`autosync` is given twice", &first, "first given here"],
    );
}

/// A built zone with what a wrong reading would damage: an accent, and text of two lines.
fn built_with_fragile_text() -> Sandbox {
    let settings = indoc! {"
        description: Café
        annotations:
          note: |
            two
            lines
    "};
    zone_with(At::Project, settings).build()
}

/// Saves these bytes as the zone.yaml of a built zone, and asserts that no built file changes.
#[track_caller]
fn assert_builds_the_same(sandbox: &Sandbox, zone: impl AsRef<[u8]>) {
    let before = sandbox.output();
    sandbox.write(ZONE_FILE, zone);
    sandbox.run(&["build"]).ok();
    assert!(sandbox.output() == before, "the output changed");
}

#[test]
fn line_endings_do_not_change_the_output() {
    let sandbox = built_with_fragile_text();
    let zone = sandbox.read(ZONE_FILE);

    assert_builds_the_same(&sandbox, zone.replace('\n', "\r\n"));
    assert_builds_the_same(&sandbox, zone.replace('\n', "\r"));
    assert_builds_the_same(&sandbox, zone.trim_end());
}

const BYTE_ORDER_MARK: char = '\u{feff}';

#[test]
fn a_byte_order_mark_does_not_change_the_output() {
    let sandbox = built_with_fragile_text();
    let zone = sandbox.read(ZONE_FILE);

    assert_builds_the_same(&sandbox, format!("{BYTE_ORDER_MARK}{zone}"));
}

#[test]
fn utf_16_as_windows_saves_it_does_not_change_the_output() {
    let sandbox = built_with_fragile_text();
    let zone = sandbox.read(ZONE_FILE);

    let marked = format!("{BYTE_ORDER_MARK}{}", zone.replace('\n', "\r\n"));
    let little_endian: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_builds_the_same(&sandbox, little_endian);
}

#[test]
fn utf_16_with_no_mark_is_refused_and_named_as_the_cause() {
    let sandbox = Sandbox::acme();
    let zone = sandbox.read(ZONE_FILE);

    let big_endian: Vec<u8> = zone.encode_utf16().flat_map(u16::to_be_bytes).collect();
    sandbox.write(ZONE_FILE, big_endian);

    sandbox.run(&["check"]).fails(&[
        "zones/acme/zone.yaml:1: the file holds a NUL character",
        "UTF-16 with no byte order mark",
        "save it as UTF-8",
    ]);
}

#[test]
fn document_markers_and_empty_documents_do_not_change_the_output() {
    let sandbox = built_with_fragile_text();
    let zone = sandbox.read(ZONE_FILE);
    let zone = zone.trim_end();

    let with_markers = formatdoc! {"
        %YAML 1.2
        ---
        {zone}
        ...
    "};
    assert_builds_the_same(&sandbox, with_markers);

    let with_empty_documents = formatdoc! {"
        # Acme
        ---
        {zone}
        ---
        # Nothing
    "};
    assert_builds_the_same(&sandbox, with_empty_documents);
}

#[test]
fn anchors_do_not_change_the_output() {
    let sandbox = built_with_fragile_text();

    let anchor = "x-small: &small { cpu: 1, memory: 4Gi }";
    let using_it = sandbox.read(ZONE_FILE).replace(
        "quota: { cpu: 2, memory: 4Gi }",
        "quota: { <<: *small, cpu: 2 }",
    );
    assert_builds_the_same(&sandbox, format!("{anchor}\n{using_it}"));
}

#[test]
fn the_order_of_environments_does_not_change_the_output() {
    let sandbox = built_with_fragile_text();

    // dev and prod trade places, and each is written as empty in a different way.
    let swapped = sandbox
        .read(ZONE_FILE)
        .replace("dev: {}", "prod:")
        .replace("prod: {}", "dev: ~");
    assert_builds_the_same(&sandbox, swapped);
}

#[test]
fn the_file_may_be_called_zone_yml_but_cannot_have_both_names() {
    let sandbox = built_with_fragile_text();
    let zone = sandbox.read(ZONE_FILE);
    let before = sandbox.output();

    fs::rename(sandbox.path(ZONE_FILE), sandbox.path("zones/acme/zone.yml")).unwrap();
    sandbox.run(&["build"]).ok();
    assert!(sandbox.output() == before);

    sandbox.write(ZONE_FILE, zone);
    sandbox
        .check()
        .fails(&["both zones/acme/zone.yaml and zones/acme/zone.yml"]);
}

/// Puts broken text in place of the line of the project's quota, which is indented four spaces.
#[track_caller]
fn assert_cause_named(broken: &str, cause: &str) {
    let sandbox = zone_replacing("    quota: { cpu: 2, memory: 4Gi }", broken);
    sandbox
        .check()
        .fails(&[cause, "--> zones/acme/zone.yaml:", "help: "]);
}

#[track_caller]
fn assert_cause_named_under_quota(line: &str, cause: &str) {
    let broken = ["    quota:", &format!("      {line}")].join("\n");
    assert_cause_named(&broken, cause);
}

#[test]
fn wrong_white_space_is_named() {
    assert_cause_named("\tquota: { cpu: 2 }", "replace the tabs");
    assert_cause_named_under_quota("cpu:2", "a space after each colon");
    assert_cause_named_under_quota("\u{a0}\u{a0}cpu: 2", "no-break space");
    assert_cause_named_under_quota("cpu:\u{a0}2", "no-break space");
}

#[test]
fn what_a_merge_or_a_paste_left_behind_is_named() {
    let conflict = indoc! {"
        <<<<<<< HEAD
            quota: { cpu: 2 }
        =======
            quota: { cpu: 3 }
        >>>>>>> other
    "};
    assert_cause_named(conflict, "conflict markers");
    assert_cause_named("```", "Markdown");
}

#[test]
fn text_that_yaml_reads_as_syntax_is_named() {
    assert_cause_named("    description: note: two colons", "quote text");
    assert_cause_named("    description: !vault path", "tags are not supported");
    assert_cause_named("    description: {{ .Values.name }}", "a key must be text");
}

#[test]
fn yaml_that_kubernetes_has_no_form_for_is_named() {
    assert_cause_named("    vars: { : shop }", "this value has no key");
    assert_cause_named("    vars: { a: !!binary aGk= }", "remove `!!binary`");
    assert_cause_named("    vars: !!set { a, b }", "a plain list or map");
}

#[test]
fn a_broken_alias_or_merge_is_named() {
    assert_cause_named("    quota: *nowhere", "&");
    assert_cause_named("    quota: &own { cpu: *own }", "its own anchor");
    assert_cause_named("    quota: { <<: 2 }", "merges maps only");
}

#[test]
fn curly_quotes_from_a_word_processor_are_not_taken_as_part_of_a_name() {
    zone_replacing("revision: main", "revision: “main”").is_refused_at("“main”", &["curly"]);
    zone_replacing("[/shop/devops]", "[‘/shop/devops’]").is_refused_at("devops", &["curly"]);
}

#[test]
fn a_second_document_is_not_ignored() {
    let sandbox = Sandbox::acme();
    let second_document = indoc! {"
        ---
        strict: true
    "};
    sandbox.write(ZONE_FILE, sandbox.read(ZONE_FILE) + second_document);

    sandbox.is_refused_at("strict", &["expected one YAML document"]);
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let latin_1 = indoc! {b"
        patches: []
        # caf\xe9
    "};
    let sandbox = zone_with_overlay(At::Dev, "").and_file(OVERLAY_FILE, latin_1);

    sandbox
        .check()
        .fails(&["overlays/tweak/overlay.yaml:2", "save it as UTF-8"]);
}
