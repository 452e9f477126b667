//! Input far beyond real use is refused clearly, within caps on memory and processor time.

use std::fs::File;

use indoc::formatdoc;

use crate::support::{Run, Sandbox, ZONE_FILE, run};
use crate::zone::{At, zone_with, zone_with_overlay};

const CHECK: &[&str] = &["check"];
const LINT_ZONE_FILE: &[&str] = &["lint", ZONE_FILE];

/// Runs zonegen with 1 GiB of address space and 20 s of processor time.
fn run_capped(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let script = r#"ulimit -v 1048576; ulimit -t 20; exec "$@""#;
    let mut shell = sandbox.command("sh");
    shell.args(["-c", script, "sh", env!("CARGO_BIN_EXE_zonegen")]);
    shell.args(arguments);
    // Threads are limited, since each takes address space and many would exceed the cap.
    shell.env("RAYON_NUM_THREADS", "2");
    run(&mut shell, b"")
}

/// Asserts that the command fails within the caps, with these messages and not much else.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, arguments: &[&str], messages: &[&str]) {
    let refusal = run_capped(sandbox, arguments).fails(messages).stderr;
    print!("{refusal}");
    assert!(
        refusal.len() < 100_000,
        "the refusal has {} bytes",
        refusal.len()
    );
}

#[test]
fn a_huge_file_is_not_read_to_its_end() {
    let sandbox = Sandbox::acme();
    let eight_gibibytes = 8 << 30;
    let sparse_file = File::create(sandbox.path(ZONE_FILE)).unwrap();
    sparse_file.set_len(eight_gibibytes).unwrap();

    assert_refused(&sandbox, CHECK, &[ZONE_FILE, "32 MiB"]);
    assert_refused(&sandbox, LINT_ZONE_FILE, &["32 MiB"]);
}

#[test]
fn deep_nesting_is_refused() {
    for opening in ["[", "{a: ", "- "] {
        let sandbox = Sandbox::with(&opening.repeat(100_000));

        assert_refused(&sandbox, CHECK, &["100 levels"]);
        assert_refused(&sandbox, LINT_ZONE_FILE, &["100 levels"]);
    }
}

#[test]
fn nesting_just_under_the_limit_is_accepted() {
    let ninety_lists = "[".repeat(90) + &"]".repeat(90);

    zone_with(At::Zone, &format!("vars: {{deep: {ninety_lists}}}"))
        .check()
        .ok();
}

/// A zone.yaml of 200 anchors, each a list of `width` aliases of the one before. For a width of 2:
///
/// ```yaml
/// x-0: &a0 lol
/// x-1: &a1 [*a0, *a0]
/// x-2: &a2 [*a1, *a1]
/// ```
fn zone_of_chained_aliases(width: usize) -> Sandbox {
    let mut zone = String::from("x-0: &a0 lol\n");
    for level in 1..200 {
        let alias = format!("*a{}", level - 1);
        let aliases = vec![alias; width].join(", ");
        zone += &format!("x-{level}: &a{level} [{aliases}]\n");
    }
    Sandbox::with(&zone)
}

#[test]
fn aliases_cannot_multiply_without_end() {
    assert_refused(&zone_of_chained_aliases(9), CHECK, &["aliases expand"]);
}

#[test]
fn aliases_cannot_nest_without_end() {
    assert_refused(&zone_of_chained_aliases(1), CHECK, &["100 levels"]);
}

/// `count` lines of a map, each with the same value.
fn numbered(prefix: &str, count: usize, value: &str) -> String {
    let lines = (0..count).map(|number| format!("  {prefix}{number}: {value}\n"));
    lines.collect()
}

/// A project's file with `count` environments, in which `*big` is a list of 100,000 values.
fn zone_with_big_alias(settings: &str, count: usize) -> Sandbox {
    let hundred = ["a"; 100].join(", ");
    let aliases = ["*hundred"; 1000].join(", ");
    let environments = numbered("e", count, "{}");
    let project = formatdoc! {"
        x-hundred: &hundred [{hundred}]
        x-big: &big [{aliases}]
        {settings}
        environments:
        {environments}
    "};
    Sandbox::acme().and_file("zones/acme/projects/blog.yaml", project)
}

#[test]
fn environments_share_their_projects_vars() {
    let sandbox = zone_with_big_alias("vars: {big: *big}", 300);

    run_capped(&sandbox, CHECK).ok();
}

#[test]
fn inherited_values_cannot_multiply_without_end() {
    let sandbox = zone_with_big_alias("apps: {api: {source: {values: {big: *big}}}}", 300);

    assert_refused(&sandbox, CHECK, &["project `blog`", "25000000 values"]);
}

#[test]
fn a_thousand_apps_in_each_of_a_thousand_environments_are_refused() {
    let app = "{source: {repo: 'https://git.example.com/a.git', path: a}}";
    let (apps, environments) = (numbered("a", 1000, app), numbered("e", 1000, "{}"));
    let project = format!("apps:\n{apps}environments:\n{environments}");
    let sandbox = Sandbox::acme().and_file("zones/acme/projects/blog.yaml", project);

    assert_refused(&sandbox, CHECK, &["blog.yaml", "250000 environments, apps"]);
}

#[track_caller]
fn assert_template_refused(template: &str, message: &str) {
    let sandbox = zone_with_overlay(At::Dev, "resources: [big.yaml.tera]")
        .and_file("overlays/tweak/big.yaml.tera", template);
    assert_refused(&sandbox, CHECK, &[message, "help: "]);
}

#[test]
fn a_template_cannot_write_without_end() {
    let long_comment = format!("# {}\n", "x".repeat(999));
    let template = [
        "{% for i in range(end=99999) %}",
        &long_comment,
        "{% endfor %}",
    ]
    .concat();

    assert_template_refused(&template, "8 MiB");
}

#[test]
fn a_template_cannot_loop_without_end() {
    assert_template_refused("{% for i in range(end=9999999999) %}{% endfor %}", "steps");
    assert_template_refused(
        "{% for i in range(end=9999) %}{% for j in range(end=9999) %}{% endfor %}{% endfor %}",
        "steps",
    );
}

#[test]
fn a_template_cannot_double_a_variable_without_end() {
    let doubling = "{% set_global s = s ~ s %}".repeat(40);

    assert_template_refused(
        &format!("{{% set s = 'a' %}}{doubling}"),
        "overlays/tweak/big.yaml.tera:1",
    );
}

#[test]
fn a_template_cannot_nest_without_end() {
    let deep_expression = ["{{ ", &"(".repeat(100_000), "1 }}"].concat();
    assert_template_refused(&deep_expression, "big.yaml.tera");

    let includes_itself = "{% include 'overlays/tweak/big.yaml.tera' %}";
    assert_template_refused(includes_itself, "big.yaml.tera");
}

#[test]
fn a_patch_cannot_double_an_object_without_end() {
    // Each operation copies `spec` into itself.
    let doublings: String = (0..60)
        .map(|key| format!("{{op: copy, from: /spec, path: /spec/{key}}}, "))
        .collect();
    let overlay = formatdoc! {"
        patches:
          - target:
              kind: ResourceQuota
            patch: [{doublings}]
    "};

    assert_refused(&zone_with_overlay(At::Dev, &overlay), CHECK, &["too large"]);
}

#[test]
fn an_object_that_etcd_would_refuse_is_refused() {
    let long_value = "x".repeat(1_600_000);
    // One long line, so that the refusal must shorten the line that it quotes.
    let head = "apiVersion: v1, kind: ConfigMap, metadata: {name: big}";
    let resource = format!("{{{head}, data: {{a: {long_value}}}}}");
    let sandbox = zone_with_overlay(At::Dev, "resources: [big.yaml]")
        .and_file("overlays/tweak/big.yaml", resource);

    assert_refused(&sandbox, CHECK, &["ConfigMap/big is too large"]);
}

#[test]
fn a_flood_of_errors_on_one_line_is_cut_short() {
    let unknown_fields: String = (0..5000)
        .map(|number| format!("password{number}token: x, "))
        .collect();
    let sandbox = zone_with(At::Dev, &format!("quota: {{{unknown_fields}}}"));

    assert_refused(&sandbox, CHECK, &["4900 more errors not shown"]);
}

#[test]
fn presets_that_multiply_are_refused() {
    let mut presets = "presets:\n  p0: {labels: {a: b}}\n".to_owned();
    for level in 1..30 {
        let below = level - 1;
        presets +=
            &format!("  p{level}: {{apps: {{a: {{use: [p{below}]}}, b: {{use: [p{below}]}}}}}}\n");
    }
    assert_refused(
        &zone_with(At::Zone, &presets),
        CHECK,
        &["presets expand to more than"],
    );
}

#[test]
fn a_long_chain_of_presets_is_refused() {
    let mut presets = "presets:\n  p0: {}\n".to_owned();
    for level in (1..5000).rev() {
        presets += &format!("  p{level}: {{use: [p{}]}}\n", level - 1);
    }
    assert_refused(
        &zone_with(At::Zone, &presets),
        CHECK,
        &["more than 32 deep"],
    );
}
