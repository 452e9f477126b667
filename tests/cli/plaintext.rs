//! No route leads a secret into the target, or into what zonegen prints.

use indoc::indoc;

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, OVERLAY_FILE, zone_replacing, zone_with, zone_with_overlay};

const SECRET: &str = "hunter2";
const RESOURCES: &str = "overlays/tweak/resources.yaml";

fn zone_with_values(values: &str) -> Sandbox {
    let source = format!("path: chart, values: {values} }}");
    zone_replacing("path: chart }", &source)
}

fn zone_with_resources(place: At, resources: &str) -> Sandbox {
    zone_with_overlay(place, "resources: [resources.yaml]").and_file(RESOURCES, resources)
}

/// Asserts that the line of `file` with the secret is refused, and that nothing repeats it.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, file: &str) {
    sandbox.is_refused_in(file, SECRET, &[]).never_says(SECRET);
    for format in ["json", "github", "gitlab"] {
        let run = sandbox.run(&["check", "--format", format]);
        run.exits(1).never_says(SECRET);
    }
    sandbox.run(&["build"]).exits(1).never_says(SECRET);
    assert!(!sandbox.path("out").exists());
    assert!(!sandbox.path("secrets").exists());
}

#[test]
fn a_secret_anywhere_in_the_spec_is_refused_at_its_line() {
    let cases = [
        (
            At::Zone,
            "argocd:\n  values:\n    configs:\n      secret:\n        gitlabSecret: hunter2",
        ),
        (
            At::Zone,
            "annotations: {example.com/db: 'pg://me:hunter2@db'}",
        ),
        (
            At::Dev,
            "apps:\n  api:\n    source:\n      values:\n        a: b\n        url: jdbc:mysql://db/shop?password=hunter2",
        ),
        (
            At::Dev,
            "secrets:\n  db:\n    annotations: {password: hunter2}",
        ),
        (
            At::Dev,
            "secrets:\n  db:\n    keys:\n      password: {value: hunter2}",
        ),
        (
            At::App,
            "preSync:\n  migration:\n    image: migrate:1\n    command: [migrate, --password, hunter2]",
        ),
        (
            At::App,
            "preSync:\n  migration:\n    image: migrate:1\n    env:\n      DB_PASS: hunter2",
        ),
        (
            At::Addons,
            "grafana:\n  values:\n    adminPassword: hunter2",
        ),
        (
            At::Addons,
            "vso:\n  options:\n    address: https://me:hunter2@vault.example.com",
        ),
        (
            At::Addons,
            "cnpg:\n  resources:\n    - apiVersion: example.com/v1\n      kind: Backup\n      metadata: {name: db}\n      spec: {apiKey: hunter2}",
        ),
    ];
    for (place, lines) in cases {
        assert_refused(&zone_with(place, lines), ZONE_FILE);
    }
}

#[test]
fn a_repository_with_a_password_is_refused_however_it_is_written() {
    for url in [
        "https://me:a/hunter2@git.example.com/shop/api.git",
        "'https://git.example.com/shop/api.git?private_token=hunter2'",
    ] {
        let sandbox = zone_replacing("https://git.example.com/shop/api.git", url);
        assert_refused(&sandbox, ZONE_FILE);
    }
}

#[test]
fn a_secret_that_a_patch_adds_is_refused_in_the_overlay() {
    for operation in [
        "{op: add, path: /spec/sources/0/helm/values, value: 'password: hunter2'}",
        "{op: add, path: /spec/sources/0/helm/valuesObject, value: {password: hunter2}}",
        "{op: add, path: /spec/sources/0/helm/parameters, value: [{name: db.password, value: hunter2}]}",
    ] {
        let overlay = format!(
            "patches:\n- target: {{kind: Application, name: shop-main-dev-api}}\n  patch:\n  - {operation}\n"
        );
        assert_refused(&zone_with_overlay(At::Dev, &overlay), OVERLAY_FILE);
    }
}

#[test]
fn a_secret_that_a_patch_adds_to_a_generated_secrets_metadata_is_refused() {
    let overlay = indoc! {"
        patches:
          - target: {kind: Secret, name: cluster-main}
            patch: {metadata: {annotations: {password: hunter2}}}
    "};
    let sandbox = zone_with_overlay(At::Zone, overlay).and(At::Zone, "console: {}");
    assert_refused(&sandbox, OVERLAY_FILE);
}

#[test]
fn a_config_map_is_searched_in_any_namespace() {
    let settings = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: kube-system}
        data:
          app.ini: |
            user = app
            password = hunter2
    "};
    assert_refused(&zone_with_resources(At::Cluster, settings), RESOURCES);
}

#[test]
fn a_secret_that_a_template_prints_is_refused_at_its_variable() {
    let template = indoc! {"
        apiVersion: example.com/v1
        kind: Database
        metadata: {name: db}
        spec: {password: {{ vars.word | yaml }} }
    "};
    let sandbox = zone_with_overlay(At::Dev, "resources: [db.yaml.tera]")
        .and_file("overlays/tweak/db.yaml.tera", template)
        .and(At::Project, "vars: {word: hunter2}");

    assert_refused(&sandbox, ZONE_FILE);
}

#[test]
fn references_to_secrets_build() {
    zone_with_values(
        "{existingSecret: db, passwordKey: password, secretKeys: {password: db-password}}",
    )
    .build();
}

#[test]
fn another_fault_on_the_line_does_not_print_the_secret() {
    for (values, secret) in [
        ("{password: hunter2, debug: no}", SECRET),
        (
            "{env: [{name: DB_PASS, value: hunter2}], debug: no}",
            SECRET,
        ),
        ("{password: 08912345}", "8912345"),
        ("{password: abc,hunter2}", SECRET),
        ("{args: [--password, hunter2, --debug, on]}", SECRET),
    ] {
        zone_with_values(values).check().exits(1).never_says(secret);
    }
}

#[test]
fn a_line_that_is_not_yaml_does_not_print_the_secret() {
    for lines in [
        "spec:\n  user: me\n  password:hunter2\n  host: db",
        "spec:\n  user: me\n  password hunter2\n  host: db",
        "spec:\n  password: !vault |\n    hunter2",
        "spec:\n  password:\n  hunter2\n  host: db",
        "args:\n- --password\n- @hunter2",
        "kind: Secret\nstringData:\n  db: @hunter2",
        "kind: Secret\ndata:\n  db: @hunter2",
    ] {
        zone_with_resources(At::Dev, lines)
            .check()
            .fails(&[RESOURCES])
            .never_says(SECRET);
    }
}

#[test]
fn a_value_in_place_of_a_secrets_declaration_is_not_printed() {
    const RANDOM: &str = "q7Zx2LmP9vKc4TnB";
    for (declaration, secret) in [
        ("hunter2", SECRET),
        ("{stringData: {DB: hunter2}}", SECRET),
        ("{keys: {db: {generate: hunter2}}}", SECRET),
        (&format!("{{keys: {{db: {{env: {RANDOM}}}}}}}"), RANDOM),
        (&format!("{{keys: {{db: {{file: {RANDOM}}}}}}}"), RANDOM),
    ] {
        zone_with(At::Dev, &format!("secrets:\n  other: {declaration}"))
            .run(&["build"])
            .fails(&[ZONE_FILE])
            .never_says(secret);
    }
}

#[test]
fn a_templates_error_does_not_print_a_variable_that_is_a_secret() {
    zone_with_overlay(At::Dev, "resources: [db.yaml.tera]")
        .and_file(
            "overlays/tweak/db.yaml.tera",
            "a: {{ vars.password | int }}",
        )
        .and(At::Project, "vars: {password: hunter2}")
        .check()
        .fails(&["cannot be converted"])
        .never_says(SECRET);
}

const WAIVER: &str = "waive:
- code: secret-in-spec
  object: Application/shop-main-*-api
  field: /spec/sources/0/helm/values/csrfToken
  reason: It is the name of a header";

#[test]
fn zone_yaml_can_waive_one_field() {
    let refused = zone_with_values("{csrfToken: 2-Csrf}");
    refused
        .check()
        .fails(&["field: /spec/sources/0/helm/values/csrfToken"]);
    refused.and(At::Project, WAIVER).build();

    let other_field = zone_with_values("{csrfToken: X-Csrf, password: hunter2}");
    assert_refused(&other_field.and(At::Project, WAIVER), ZONE_FILE);
}

#[test]
fn a_projects_own_file_cannot_waive_a_secret() {
    zone_with_values("{csrfToken: X-Csrf}")
        .and_file("zones/acme/projects/shop.yaml", WAIVER)
        .check()
        .fails(&["a project's own file cannot waive"]);
}

#[test]
fn a_private_key_cannot_be_waived() {
    let key = crate::support::Key::generate().private;
    zone_with_values(&format!("{{csrfToken: {key}}}"))
        .and(At::Project, WAIVER)
        .check()
        .fails(&["a private key"])
        .never_says(&key);
}

#[test]
fn explain_hides_what_may_be_a_secret() {
    zone_with_values("{secret: hunter2, replicas: 3}")
        .run_line("explain Application/shop-main-dev-api /spec/sources/0")
        .ok()
        .says(&["replicas: 3", "(hidden)"])
        .never_says(SECRET);
}

#[test]
fn a_value_given_as_a_file_is_not_repeated() {
    for argument in ["password=hunter2", "hunter2"] {
        Sandbox::acme()
            .run(&["secret", "set", "shop/dev/db", "--from-file", argument])
            .fails(&["the file for `password`"])
            .never_says(SECRET);
    }
}

#[test]
fn a_files_content_given_as_its_path_is_not_repeated() {
    let encoded = "YXBpVmVyc2lvbjogdjEK/".repeat(12);
    Sandbox::acme()
        .run(&["cluster", "add", "edge", "-k", &encoded])
        .fails(&["not what it holds"])
        .never_says("YXBp");
}

#[test]
fn a_value_that_is_declared_not_to_be_secret_may_be_any_name() {
    zone_with(
        At::Dev,
        "secrets:\n  db:\n    keys:\n      database: {value: shop2024}",
    )
    .build();
}

#[test]
fn a_secret_with_a_slip_is_refused_all_the_same() {
    let start = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n";
    for values in ["stringData:\ndb: hunter2", "stringdata:\n  db: hunter2"] {
        zone_with_resources(At::Dev, &format!("{start}{values}"))
            .check()
            .fails(&[RESOURCES, "would put a secret in git"])
            .never_says(SECRET);
    }
}

#[test]
fn the_rest_of_the_line_does_not_give_the_secret_away() {
    let repeated = zone_with_values("{passwords: [hunter2, hunter2]}");
    assert_refused(&repeated, ZONE_FILE);

    let commented = zone_with(
        At::Cluster,
        "annotations: {password: correct-horse} # was hunter2",
    );
    commented.check().exits(1).never_says(SECRET);
}

#[test]
fn a_clear_value_is_known_by_its_secrets_name() {
    let secrets = "secrets:\n  db-password: {keys: {value: {value: hunter2}}}";
    assert_refused(&zone_with(At::Dev, secrets), ZONE_FILE);
}

/// Asserts what `diff` prints in each of its formats.
#[track_caller]
fn assert_diff(sandbox: &Sandbox, shown: &[&str]) {
    for format in ["text", "markdown", "json"] {
        let run = sandbox.run(&["diff", "--format", format]);
        run.says(shown).never_says(SECRET);
    }
}

#[test]
fn diff_hides_a_password_that_was_edited_into_helm_values() {
    let sandbox = zone_with_values("{replicas: 3}").build();
    let file = "out/acme/zone-acme/environments/shop/main/dev/argocd/applications.yaml";
    let edited = sandbox
        .read(file)
        .replace("replicas: 3", "{replicas: 3, password: hunter2}");
    sandbox.write(file, edited);
    sandbox.git(&["-C", "out/acme", "commit", "--all", "--message=Edit"]);

    assert_diff(&sandbox, &["password: (hidden)"]);
}

#[test]
fn diff_shows_which_key_an_external_secret_reads() {
    let external = indoc! {"
        apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: {name: ledger}
        spec:
          data: [{secretKey: password, remoteRef: {key: shop/ledger}}]
    "};
    let sandbox = zone_with_resources(At::Dev, external).build();
    sandbox.write(RESOURCES, external.replace("shop/ledger", "billing/admin"));

    assert_diff(&sandbox, &["shop/ledger", "billing/admin"]);
}

#[test]
fn diff_shows_where_two_long_values_differ() {
    let ranges = "192.0.2.0/24 ".repeat(20);
    let annotation = format!("annotations: {{allow: '{ranges}10.0.0.0/8 {ranges}end'}}");
    let sandbox = zone_with(At::Dev, &annotation).build();
    sandbox.edit("10.0.0.0/8", "0.0.0.0/0");

    assert_diff(&sandbox, &[" 10.0.0.0/8 ", " 0.0.0.0/0 "]);
    sandbox.run(&["diff"]).never_says(&ranges);
}

#[test]
fn a_sealed_file_has_no_annotation_but_zonegens() {
    let path = "secrets/acme/shop/dev/db.sops.yaml";
    let sandbox = Sandbox::acme().build();
    let own = "    zonegen/sealed-for:";
    let edited = sandbox
        .read(path)
        .replace(own, &format!("    name: correct-horse\n{own}"));

    sandbox
        .and_file(path, edited)
        .check()
        .fails(&["may hold a value in clear"]);
}
