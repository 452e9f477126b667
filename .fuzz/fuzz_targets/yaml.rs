//! The YAML reader never panics, its errors can be printed, and whatever it reads comes back the
//! same after the emitter, in both styles.
#![no_main]

use std::hint::black_box;

use serde_json::{Value, json};
use zonegen::fuzzing::{Findings, Result, Source, yaml};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Err(error) = read(input) {
        black_box(error.to_string());
    }
    // Any text at all, as a key and as a value.
    if let Ok(text) = str::from_utf8(input) {
        assert_survives_emitter(&json!({text: [text], "value": text}));
    }
});

fn read(input: &[u8]) -> Result<()> {
    let mut findings = Findings::default();
    let mut merged = json!({});
    for document in yaml::parse(Source::decode("input", input.to_vec())?)? {
        let value = document.to_exact_value(&mut findings);
        assert_survives_emitter(&value);
        yaml::merge(&mut merged, &value);
    }
    findings.checkpoint()
}

fn assert_survives_emitter(value: &Value) {
    let mut block = String::new();
    yaml::emit(&mut block, value);

    for text in [block, yaml::emit_inline(value)] {
        let source = Source::decode("emitted", text.into_bytes()).unwrap();
        assert_eq!(yaml::parse_one(source).unwrap().to_value(), *value);
    }
}
