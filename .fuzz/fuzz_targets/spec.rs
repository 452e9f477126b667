//! No zone.yaml makes the typed decoding, the resolver or the compiler panic, and nor does a question
//! to `reach`. The input is a spec, then `FROM TO PORT`.
#![no_main]

use std::hint::black_box;

use zonegen::fuzzing::reach::{self, Moment, Question};
use zonegen::fuzzing::{Port, Result};
use zonegen_fuzz::{SEPARATOR, ZoneText};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (spec, question) = input.split_once(SEPARATOR).unwrap_or((input, ""));
    if let Err(error) = compile_and_ask(spec, question) {
        black_box(error.to_string());
    }
});

fn compile_and_ask(spec: &str, question: &str) -> Result<()> {
    let zone = ZoneText {
        spec,
        overlay: "labels: [{pairs: {owner: shop}}]",
        overlay_part: "",
    };
    let compiler = zone.compile()?;

    let words: Vec<&str> = question.split_whitespace().collect();
    if let [from, to, port] = words[..]
        && let Some(port) = Port::parse(port)
    {
        let question = Question {
            from,
            to,
            port: &[port],
            moment: Moment::Running,
        };
        reach::ask(&compiler, &question)?;
    }
    Ok(())
}
