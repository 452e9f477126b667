use serde_json::json;

use super::*;

fn render(template: &str, text: &str) -> Result<Value> {
    let context = json!({"vars": {
        "text": text,
        "list": [text],
        "map": {text: 1},
        "ports": [80, 443],
    }});
    let documents = Template::new(Source::new("a.tera", template))?.render(&context)?;
    Ok(documents.iter().map(Node::to_value).collect())
}

#[track_caller]
fn refusal(template: &str, text: &str) -> Finding {
    match render(template, text) {
        Ok(documents) => panic!("{template} with {text:?} made {documents}"),
        Err(mut error) => error.findings.remove(0),
    }
}

/// The part of the template that a finding points at.
fn blamed(finding: &Finding) -> &str {
    finding.span().unwrap().text()
}

/// Each prints `vars.text` as the value of `a`.
const ROUTES: [&str; 12] = [
    "a: {{ vars.text }}",
    "a: {{- ' ' | safe }}{{ vars['text'] -}}",
    "{% for team in vars.list %}a: {{ team }}{% endfor %}",
    "{% for key, _ in vars.map %}a: {{ key }}{% endfor %}",
    "{% set team = vars.text %}a: {{ team }}",
    "{% set line %}a: {{ vars.text }}{% endset %}{{ line }}",
    "a: {{ vars.absent | default(value=vars.text) | str }}",
    "a: {{ vars.list | join(sep=', ') }}",
    "{{ 'a: ' ~ vars.text }}",
    "{% component pair(v) %}a: {{ v }}{% endcomponent %}{{ <pair v={vars.text} /> }}",
    "{ a: '{{ vars.text }}' }",
    "a: \"{{ vars.text }}\"",
];

#[test]
fn text_stays_text_or_is_refused_by_every_route() {
    let pieces = [
        "a", "b", " ", "\n", "#", ":", ",", "'", "\"", "\\", "[", "}", "&", "*", "!", "|", "~",
        "- ", "null",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let middle: String = (0..random.usize(1..4))
            .map(|_| random.choice(pieces).unwrap())
            .collect();
        let text = middle + random.choice(["", "z"]).unwrap();

        for route in ROUTES {
            match render(route, &text) {
                Ok(documents) => assert_eq!(documents, json!([{"a": text}]), "{route}"),
                Err(error) => assert_eq!(error.findings[0].code.name, "unquoted-variable"),
            }
        }
    }
}

#[test]
fn text_that_is_harmless_where_it_stands_passes_by_every_route() {
    for route in ROUTES {
        let text = "Shop, team#1 (https://example.com)";
        assert_eq!(
            render(route, text).unwrap(),
            json!([{"a": text}]),
            "{route}"
        );
    }
}

#[test]
fn a_users_own_private_use_character_is_kept() {
    let text = "a\u{10FF28}b";
    for template in ["a: {{ vars.text }}", "a: {{ vars.text | yaml }}"] {
        assert_eq!(render(template, text).unwrap(), json!([{"a": text}]));
    }
}

#[test]
fn the_print_that_is_at_fault_is_named() {
    let template = "p: [{{ vars.ports | join(sep=', ') }}]\n\
                    q: '{{ vars.text }}'\n\
                    {% for team in vars.list %}r: {{ team }}{% endfor %}";
    let finding = refusal(template, "team #1");

    assert_eq!(blamed(&finding), "team");
    assert!(finding.hint.unwrap().contains("{{ team | yaml }}"));
}

#[test]
fn text_in_a_printed_list_stays_text() {
    let listed = render("a: {{ vars.list }}", "team #1").unwrap();
    assert_eq!(listed, json!([{"a": ["team #1"]}]));
    assert_eq!(
        blamed(&refusal("a: x {{ vars.list }}", "team #1")),
        "vars.list"
    );
}

#[test]
fn quoted_text_that_follows_other_text_stays_text_or_is_refused() {
    let in_block = "a: echo {{ vars.text | quote }}";
    let in_braces = "{ a: echo {{ vars.text | yaml }} }";
    assert_eq!(blamed(&refusal(in_block, "build #42")), "vars.text | quote");
    assert_eq!(
        blamed(&refusal(in_braces, "b\\\", c: d")),
        "vars.text | yaml"
    );

    let harmless = render(in_block, "b, c#1").unwrap();
    assert_eq!(harmless, json!([{"a": "echo \"b, c#1\""}]));
    let joined = render(r#"a: {{ ("echo " ~ vars.text) | yaml }}"#, "build #42").unwrap();
    assert_eq!(joined, json!([{"a": "echo build #42"}]));
}

#[test]
fn a_negative_number_can_be_joined_to_text() {
    let joined = render("a: {{ vars.text ~ -1 }}", "b").unwrap();
    assert_eq!(joined, json!([{"a": "b-1"}]));
}

#[test]
fn empty_text_does_not_become_null() {
    assert_eq!(blamed(&refusal("a: {{ vars.text }}", "")), "vars.text");
    assert_eq!(
        render("a: {{ vars.text }} b{{ vars.text }}", "").unwrap(),
        json!([{"a": "b"}])
    );
}

#[test]
fn yaml_between_single_quotes_cannot_end_them() {
    let template = "a: ['{{ vars.text | yaml }}']";
    assert_eq!(blamed(&refusal(template, "b', 'c")), "vars.text | yaml");
    assert_eq!(render(template, "b").unwrap(), json!([{"a": ["\"b\""]}]));
}

#[test]
fn a_template_may_put_yaml_together_itself() {
    for (template, text, expected) in [
        (
            "a: [{{ vars.ports | join(sep=', ') }}]",
            "",
            json!([80, 443]),
        ),
        ("a: {{ vars.absent | default(value='{}') }}", "", json!({})),
        ("a: {{ vars.list }}", "b: c", json!(["b: c"])),
        ("a: {{ vars.text | safe }}", "{b: c}", json!({"b": "c"})),
        ("a: {{ vars.text | base64 }}", "b: c", json!("YjogYw==")),
        ("a: {{ vars.text }}", "8080", json!(8080)),
        (
            "{{ 'a: ' ~ vars.text | yaml }}",
            "it's #1",
            json!("it's #1"),
        ),
        (
            "a: |\n  {{ vars.text | indent(width=2) }}\n",
            "b: c\n  # d\n",
            json!("b: c\n  # d\n"),
        ),
        (
            "a:{% for part in vars.text | split(pat=',') %}\n- {{ part }}{% endfor %}",
            "b c,d",
            json!(["b c", "d"]),
        ),
    ] {
        let rendered = render(template, text).unwrap();
        assert_eq!(rendered, json!([{"a": expected}]), "{template}");
    }
}

#[test]
fn the_added_calls_do_not_change_what_a_template_makes() {
    let context = json!({"rule": {"for": "5m"}, "list": [3, 1, 2], "text": "abc"});
    for expression in [
        "{{ rule.for ~ rule?.for ~ 1.5 ~ text | upper | truncate(length=2) }}",
        "{{ [rule.for] | first }} {{ list[1:][0] }} {{ -list[1:][0] }} {{ text[::-1] }}",
        "{{ [n * 2 for n in [...list, 4] if n > 1] | sort | join(sep='~') }}",
        "{{ [k ~ v for k, v in {...rule, 'a': 1 + 2} ] | length }}",
        "{{ 'x' if text ~ 'd' == 'abcd' else 'y' }}{{ '}} \\' %}' | length }}",
        "x  {%- if list -%}  y  {%- else %} z {% endif %} {{- 1 -}}  w {{- rule.for -}} {{ true }} {{ none }}.",
        "x{# {{ #}{% raw %}{{ a ~ b }}{% if %}{%- endraw %} {y}",
        "{% filter replace(from='a', to='b') %}aa{% endfilter %}",
        "{% set s | upper %}a{% endset %}{% set_global t = s ~ s %}{{ t }}",
        "{% for n in list %}{% if n == 1 %}{% continue %}{% endif %}{{ loop.index }}{% endfor %}",
        "{% component c(n = [1]) %}{{ n[0] }}{% endcomponent c %}{{ 'a' ~ <c n={list[1:]} /> }}",
        "{% component c() %}({{ body }}){% endcomponent %}{% <c> %}a{% </c> %}",
    ] {
        let template = format!("a: |-\n  {expression}");
        let plain = tera::Context::from_serialize(&context).unwrap();
        let expected = Tera::one_off(&template, &plain, false).unwrap();

        let template = Template::new(Source::new("a.tera", template)).unwrap();
        let rendered = template.render(&context).unwrap();
        let text = rendered[0].text_at("a");
        assert_eq!(text, expected.strip_prefix("a: |-\n  "), "{expression}");
    }
}

#[test]
fn an_error_points_at_the_text_as_typed() {
    let before = "{% set a = 'b' ~ 'c' | upper %}a: {{ a }} ";
    for (expression, at) in [("a ~ nope.b", "nope"), ("a | upper | abs", "abs")] {
        let finding = refusal(&format!("{before}{{{{ {expression} }}}}"), "");
        assert_eq!(blamed(&finding), at);
    }
}

#[test]
fn no_way_of_growing_a_value_is_without_limit() {
    let repeated = |growth: &str| {
        format!(
            "{{% set_global s = 'aa' %}}{{% set_global l = [1] %}}\
             {{% for i in range(end=200) %}}{growth}{{% endfor %}}"
        )
    };
    let big = "{% set_global s = 'a\na' %}\
               {% for i in range(end=19) %}{% set_global s = s ~ s %}{% endfor %}";
    let with_big = |expression: &str| format!("{big}{{% if {expression} %}}{{% endif %}}");

    for template in [
        repeated("{% set_global s = s ~ s %}"),
        repeated("{% set_global s = [s, s] | join %}"),
        repeated("{% set_global s = s | replace(from='a', to=s) %}"),
        repeated("{% set_global s %}{{ s }}{{ s }}{% endset %}"),
        repeated("{% set_global l = [...l, ...l] %}"),
        repeated("{% set_global l = [l, l] %}"),
        repeated("{% set_global l = {'a': l} %}"),
        with_big("s | indent(width=1000)"),
        with_big("range(end=9999) | join(sep=s)"),
        with_big("[s[1:] for i in range(end=9999)]"),
        with_big("[s, s, s, s, s, s, s, s] ~ ''"),
        format!(
            "{{% set s %}}{{% for i in range(end=999999) %}}{}{{% endfor %}}{{% endset %}}",
            "a".repeat(9999)
        ),
        "{% component c(s) %}{{ <c s={s ~ s ~ s ~ s} /> }}{% endcomponent %}{{ <c s='aa' /> }}"
            .to_owned(),
    ] {
        let finding = refusal(&template, "");
        assert_eq!(finding.hint.unwrap(), "check its loops", "{template}");
    }
}
