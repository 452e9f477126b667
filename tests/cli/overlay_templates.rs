//! An overlay's templates: what they see, what they do not, and how values are kept from breaking
//! the YAML around them.

use indoc::{formatdoc, indoc};
use serde_json::json;

use crate::built::DEV;
use crate::support::{Sandbox, run};
use crate::zone::{At, zone_with_overlay};

const TEMPLATE_FILE: &str = "overlays/tweak/extra.yaml.tera";

/// A zone whose dev gets one more resource, from this template.
fn zone_with_template(template: &str) -> Sandbox {
    zone_with_overlay(At::Dev, "resources: [extra.yaml.tera]").and_file(TEMPLATE_FILE, template)
}

#[test]
fn a_template_sees_its_place_and_makes_any_value_safe() {
    let template = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: extra
        data:
          place: {{ zone.name }}/{{ cluster.name }}/{{ project.name }}/{{ environment.name }}
          hostile: {{ vars.hostile | yaml }}
          number: {{ vars.nested.near | quote }}
          far: {{ vars.nested.far | yaml }}
          argo: '{% raw %}{{ .name }}{% endraw %}'
    "};
    let sandbox = zone_with_template(template)
        .and(At::Zone, "vars: {nested: {near: 1, far: 'no'}}")
        .and(
            At::Dev,
            r#"vars: {hostile: "a\nkind: Secret # \"", nested: {near: 2}}"#,
        )
        .build();

    let expected = json!({
        "place": "acme/main/shop/dev",
        "hostile": "a\nkind: Secret # \"",
        "number": "2",
        "far": "no",
        "argo": "{{ .name }}",
    });
    assert_eq!(sandbox.object(DEV, "ConfigMap/extra")["data"], expected);
}

#[test]
fn a_template_sees_no_variable_clock_file_or_secret() {
    let expressions = [
        "{{ get_env(name='TOKEN') }}",
        "{{ now() }}",
        "{{ get_random(start=0, end=9) }}",
        "{% include 'other.txt' %}",
        "{{ secrets.db | yaml }}",
        "{{ vars.absent }}",
        "{{ .name }}",
    ];
    for expression in expressions {
        let template = formatdoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: extra
            data:
              leak: {expression}
        "};
        let sandbox = zone_with_template(&template).and_file("overlays/tweak/other.txt", "hunter2");

        let refusal = run(sandbox.zonegen(&["check"]).env("TOKEN", "hunter2"), b"");

        print!("{}", refusal.stderr);
        refusal
            .fails(&[TEMPLATE_FILE, "help: "])
            .never_says("hunter2");
    }
}

#[test]
fn a_bare_variable_cannot_inject_yaml() {
    let template = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: extra
        data:
          note: {{ vars.note }}
    "};
    let sandbox = zone_with_template(template).and(At::Dev, r#"vars: {note: "a\n  admin: b"}"#);

    sandbox.is_refused_in(TEMPLATE_FILE, "vars.note", &["{{ vars.note | yaml }}"]);
}

#[test]
fn a_loops_variable_does_not_lose_its_end_to_a_comment() {
    let template = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: extra
        data:
        {%- for team in vars.teams %}
          team{{ loop.index }}: {{ team }}
        {%- endfor %}
    "};
    let sandbox = zone_with_template(template).and(At::Dev, "vars: {teams: [shop, 'team #1']}");

    sandbox.is_refused_in(TEMPLATE_FILE, "{{ team }}", &["{{ team | yaml }}"]);
}
