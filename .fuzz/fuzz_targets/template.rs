//! No template panics or outgrows its limits, and no text changes the shape of what a template
//! makes. The input serves as both: as a template, and as text that a fixed template prints.
#![no_main]

use std::hint::black_box;

use serde_json::{Value, json};
use zonegen::fuzzing::template::Template;
use zonegen::fuzzing::{Result, Source};

/// Each prints `vars.text` as the value of `a`.
const ROUTES: [&str; 6] = [
    "a: {{ vars.text }}",
    "a: {{ vars.text | yaml }}",
    "a: '{{ vars.text }}'",
    "a: \"{{ vars.text }}\"",
    "{% for text in [vars.text] %}{ a: {{ text }} }{% endfor %}",
    "{% set text %}{{ vars.text }}{% endset %}a: {{ text ~ '' }}",
];

libfuzzer_sys::fuzz_target!(|input: &str| {
    let vars = json!({"text": "a b", "list": [1, "b"], "map": {"c": null}});
    if let Err(error) = render(input, vars) {
        black_box(error.to_string());
    }

    for route in ROUTES {
        let Ok(documents) = render(route, json!({"text": input})) else {
            continue;
        };
        // Text such as `8080` or `true` may be printed as the number or boolean that it spells.
        let value = &documents[0]["a"];
        assert!(
            *value == input || value.is_number() || value.is_boolean(),
            "{route}"
        );
        assert_eq!(documents, [json!({"a": value})], "{route}");
    }
});

fn render(template: &str, vars: Value) -> Result<Vec<Value>> {
    let template = Template::new(Source::new("input.tera", template))?;
    let documents = template.render(&json!({"vars": vars}))?;
    Ok(documents.iter().map(|node| node.to_value()).collect())
}
