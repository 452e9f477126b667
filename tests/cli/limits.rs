//! Input far beyond real use is refused clearly, within caps on memory and processor time.

use std::fs::File;

use crate::spec::{At, overlaid, with};
use crate::support::{Run, Sandbox, ZONE_FILE, run};

/// With 1 GiB of address space and 20 s of processor time.
fn capped(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut shell = sandbox.command("sh");
    shell.args([
        "-c",
        r#"ulimit -v 1048576; ulimit -t 20; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_zonegen"),
    ]);
    run(shell.args(arguments).env("RAYON_NUM_THREADS", "2"), b"")
}

#[track_caller]
fn refuses(sandbox: &Sandbox, arguments: &[&str], words: &[&str]) {
    let run = capped(sandbox, arguments).fails(words);
    print!("{}", run.stderr);
    assert!(
        run.stderr.len() < 100_000,
        "the refusal has {} bytes",
        run.stderr.len()
    );
}

#[test]
fn a_huge_file_is_not_read_to_its_end() {
    let sandbox = Sandbox::acme();
    File::create(sandbox.path(ZONE_FILE))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    refuses(&sandbox, &["check"], &[ZONE_FILE, "32 MiB"]);
    refuses(&sandbox, &["lint", ZONE_FILE], &["32 MiB"]);
}

#[test]
fn deep_nesting_is_refused() {
    for nested in [
        "[".repeat(100_000),
        "{a: ".repeat(100_000),
        "- ".repeat(100_000),
    ] {
        let sandbox = Sandbox::with(&nested);
        refuses(&sandbox, &["check"], &["100 levels"]);
        refuses(&sandbox, &["lint", ZONE_FILE], &["100 levels"]);
    }
    with(
        At::Zone,
        &format!("vars: {{deep: {}{}}}", "[".repeat(90), "]".repeat(90)),
    )
    .run(&["check"])
    .ok();
}

#[test]
fn aliases_cannot_multiply_or_nest_without_end() {
    let chain = |link: fn(usize) -> String| {
        (1..200)
            .map(|n| format!("x-{n}: &a{n} {}\n", link(n - 1)))
            .collect::<String>()
    };
    let wide = chain(|n| format!("[{}]", format!("*a{n}, ").repeat(9)));
    refuses(
        &Sandbox::with(&format!("x-0: &a0 lol\n{wide}")),
        &["check"],
        &["aliases expand"],
    );
    refuses(
        &Sandbox::with(&format!("x-0: &a0 lol\n{}", chain(|n| format!("[*a{n}]")))),
        &["check"],
        &["100 levels"],
    );
}

#[test]
fn a_template_cannot_write_or_loop_without_end() {
    let cases = [
        (
            format!(
                "{{% for i in range(end=99999) %}}# {}\n{{% endfor %}}",
                "x".repeat(999)
            ),
            "8 MiB",
        ),
        (
            "{% for i in range(end=9999999999) %}{% endfor %}".to_owned(),
            "steps",
        ),
        (
            "{% for i in range(end=9999) %}{% for j in range(end=9999) %}{% endfor %}{% endfor %}"
                .to_owned(),
            "steps",
        ),
        (
            format!("{{{{ {}1 }}}}", "(".repeat(100_000)),
            "big.yaml.tera",
        ),
        (
            "{% include 'overlays/tweak/big.yaml.tera' %}".to_owned(),
            "big.yaml.tera",
        ),
    ];
    for (template, words) in cases {
        let sandbox = overlaid(At::Dev, "resources: [big.yaml.tera]")
            .and_file("overlays/tweak/big.yaml.tera", template);
        refuses(&sandbox, &["check"], &[words, "help: "]);
    }
}

#[test]
fn a_patch_cannot_double_an_object_without_end() {
    let copies: String = (0..60)
        .map(|n| format!("{{op: copy, from: /spec, path: /spec/{n}}}, "))
        .collect();
    let overlay = format!("patches: [{{target: {{kind: ResourceQuota}}, patch: [{copies}]}}]");
    refuses(&overlaid(At::Dev, &overlay), &["check"], &["too large"]);
}

#[test]
fn an_object_that_etcd_would_refuse_is_refused() {
    let resource = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: big}}, data: {{a: {}}}}}",
        "x".repeat(1_600_000)
    );
    let sandbox =
        overlaid(At::Dev, "resources: [big.yaml]").and_file("overlays/tweak/big.yaml", resource);
    refuses(&sandbox, &["check"], &["ConfigMap/big is too large"]);
}

#[test]
fn a_flood_of_errors_on_one_line_is_cut_short() {
    let fields: String = (0..5000)
        .map(|n| format!("password{n}token: x, "))
        .collect();
    refuses(
        &with(At::Dev, &format!("quota: {{{fields}}}")),
        &["check"],
        &["4900 more errors not shown"],
    );
}
