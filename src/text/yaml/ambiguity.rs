//! Finds unquoted scalars whose text would not survive being read: `no`, `1.10`, `0123456`.
//!
//! One that is most likely text is an error. One that is most likely the number gets a warning.

use serde_json::Value;

use super::{Kind, Node, Scalar};
use crate::text::{Finding, Findings, code};

code! {
    AMBIGUOUS_VALUE {
        name: "ambiguous-value",
        severity: Error,
        waivable: false,
        finds: "An unquoted value in Helm values, `vars`, options, a manifest or a patch may not \
                mean what it says: `no` and `on` are booleans to some tools, `1.10` is the number \
                1.1, `0123456` is the octal number 42798, and `1234e56` has 60 digits. A file's \
                mode, as in `defaultMode: 0644`, is accepted.",
        why: "The cluster could get a different value from the one you typed.",
        example: "
            # zones/acme/projects/blog.yaml
            vars: { version: 1.10 }
            environments: { dev: {} }
        ",
        fix: "Put text in quotes. Write a boolean as `true` or `false`, and a number in its \
              shortest form.",
    }
}

code! {
    RESPELLED_NUMBER {
        name: "respelled-number",
        severity: Warning,
        waivable: false,
        finds: "An unquoted number in the spec will be written in another way, as `0x1F`, `1e3` \
                and `+5` are. Or an image's `tag` is a number that Helm prints in another way: \
                `2.0` as 2, and `1234567` as 1.234567e+06.",
        why: "If it was meant as text, the cluster gets different text.",
        example: "
            # zones/acme/projects/blog.yaml
            vars: { colour: 0x1F }
            environments: { dev: {} }
        ",
        fix: "Put text in quotes, and write a number as the message does.",
    }
}

/// A key that holds one of these may have a file's mode, which everyone writes in octal.
const MODE_WORDS: [&str; 3] = ["mode", "perm", "mask"];
const LARGEST_MODE: i64 = 0o7777;
/// From this length on, hex digits are taken for a commit id or a hash. `129e6` is an amount.
const SHORTEST_HASH: usize = 6;
/// Helm reads every number as a float, and prints one from here on with an exponent.
const HELM_EXPONENT_FROM: i64 = 1_000_000;

/// Reports each such scalar in and below `node`, which is the value of `key`.
pub fn report(key: &str, node: &Node, findings: &mut Findings) {
    match &node.kind {
        Kind::Scalar { text, plain: true } => {
            if let Some(mut finding) = judge(key, text) {
                if node.span.may_be_secret() {
                    // The usual message gives the value away in its other spelling.
                    finding.message = "this would not be read as the text that it is".to_owned();
                    finding = finding.hint("put it in quotes");
                }
                findings.push(finding.at(&node.span));
            }
        }
        Kind::Scalar { plain: false, .. } => {}
        Kind::List(items) => {
            for item in items {
                report(key, item, findings);
            }
        }
        Kind::Map(entries) => {
            for (key, value) in entries {
                report(key, value, findings);
            }
        }
    }
}

fn judge(key: &str, text: &str) -> Option<Finding> {
    match Scalar::of(text) {
        Scalar::OldBool(boolean) => {
            let message = format!("`{text}` is a boolean to some tools and text to others");
            let hint = either_spelling(&boolean.to_string(), text);
            Some(AMBIGUOUS_VALUE.finding(message).hint(hint))
        }
        Scalar::Int(number) if is_file_mode(key, text, number) => None,
        Scalar::Int(number) => judge_integer(key, text, number),
        Scalar::Float(number) => judge_float(key, text, number),
        Scalar::Null | Scalar::Bool(_) | Scalar::Text => None,
    }
}

fn judge_integer(key: &str, text: &str, number: i64) -> Option<Finding> {
    let spelling = number.to_string();
    if spelling != text {
        return Some(respelled(text, &spelling, is_identifier(text)));
    }
    (is_tag(key) && number >= HELM_EXPONENT_FROM).then(|| reprinted_by_helm(text))
}

fn judge_float(key: &str, text: &str, number: f64) -> Option<Finding> {
    // JSON keeps a `.0`, and gives a huge or a tiny number an exponent.
    let (plain, shortest) = (number.to_string(), Value::from(number).to_string());
    let is_likely_text = is_identifier(text) || loses_digits(text);
    if is_likely_text || (text != plain && text != shortest) {
        return Some(respelled(
            text,
            shortest.trim_end_matches(".0"),
            is_likely_text,
        ));
    }
    (is_tag(key) && text.ends_with(".0")).then(|| reprinted_by_helm(text))
}

fn respelled(text: &str, spelling: &str, is_likely_text: bool) -> Finding {
    let code = if is_likely_text {
        &AMBIGUOUS_VALUE
    } else {
        &RESPELLED_NUMBER
    };
    code.finding(format!("`{text}` would be read as the number {spelling}"))
        .hint(either_spelling(spelling, text))
}

fn reprinted_by_helm(text: &str) -> Finding {
    RESPELLED_NUMBER
        .finding(format!(
            "the tag `{text}` is a number, which Helm prints in another way"
        ))
        .hint(format!("write \"{text}\""))
}

fn either_spelling(unambiguous: &str, text: &str) -> String {
    format!("write `{unambiguous}`, or \"{text}\" for the text")
}

fn is_file_mode(key: &str, text: &str, number: i64) -> bool {
    let is_octal = has_leading_zero(text) || text.starts_with("0o");
    if !is_octal || !(0..=LARGEST_MODE).contains(&number) {
        return false;
    }
    let key = key.to_lowercase();
    MODE_WORDS.iter().any(|word| key.contains(word))
}

fn is_tag(key: &str) -> bool {
    key == "tag" || key.ends_with("Tag")
}

/// Whether a number looks like an account, a postcode or a commit id.
fn is_identifier(number: &str) -> bool {
    let is_hex = number.bytes().all(|byte| byte.is_ascii_hexdigit());
    has_leading_zero(number) || (is_hex && number.len() >= SHORTEST_HASH)
}

fn has_leading_zero(number: &str) -> bool {
    let unsigned = number.trim_start_matches(['-', '+']);
    matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Whether reading the text as a float drops digits that were probably meant. `1.10` is most often
/// a version. A float with no point, such as thirty digits, is most often an identifier.
fn loses_digits(float: &str) -> bool {
    if float.contains(['e', 'E']) {
        return false;
    }
    match float.split_once('.') {
        Some((_, fraction)) => fraction.len() > 1 && fraction.ends_with('0'),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;
    use crate::text::yaml::parse_one;

    /// The code of what is found in each of the `key: value` pairs.
    #[track_caller]
    fn assert_each_gets(code: Option<&str>, pairs: &[&str]) {
        for pair in pairs {
            let mut findings = Findings::default();
            let node = parse_one(Source::new("a.yaml", *pair)).unwrap();
            report("", &node, &mut findings);

            let found = findings.take().findings;
            let found = found.first().map(|finding| finding.code.name);
            assert_eq!(found, code, "{pair}");
        }
    }

    #[test]
    fn what_is_most_likely_text_is_an_error() {
        let pairs = [
            "a: no",
            "a: 1.10",
            "a: 089",
            "a: 007",
            "a: -01",
            "a: 01.5",
            "a: [0644]",
            "tag: 0123456",
            "tag: 1234e56",
            "tag: 0b10110",
            "tag: 123456789012345678901234567890",
            "mode: 0123456",
        ];
        assert_each_gets(Some("ambiguous-value"), &pairs);
    }

    #[test]
    fn a_number_that_only_changes_its_spelling_is_a_warning() {
        let pairs = [
            "a: 0x1F",
            "a: 129e6",
            "a: 1.5e3",
            "a: +33123456789",
            "a: .5",
            "a: 0.12345678901234567891",
            "tag: 2.0",
            "imageTag: 1234567",
        ];
        assert_each_gets(Some("respelled-number"), &pairs);
    }

    #[test]
    fn plain_numbers_modes_and_quoted_text_pass() {
        let pairs = [
            "a: [0, -1, 1234567, 1.0, 1.5, 0.0000001, 1e-7, true, ~]",
            "a: ['no', '007', 1_000, 2027-03-01, 12:30]",
            "tag: 16",
            "defaultMode: 0644",
            "items: [{mode: 0o400}]",
            "permissions: 02775",
            "umask: 0022",
        ];
        assert_each_gets(None, &pairs);
    }

    #[test]
    fn a_number_that_passes_in_silence_is_written_as_it_was_typed() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(1..6))
                .map(|_| char::from(*random.choice(b"00119.+-ebxo").unwrap()))
                .collect();
            let written = match Scalar::of(&text) {
                Scalar::Int(number) => number.to_string(),
                Scalar::Float(number) => Value::from(number).to_string(),
                _ => continue,
            };
            assert!(
                written == text || judge("a", &text).is_some(),
                "{text} becomes {written}"
            );
        }
    }
}
