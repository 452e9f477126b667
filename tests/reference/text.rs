//! Random text, made of what YAML parsers are known to disagree on.

use fastrand::Rng;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "Z", "y", "N", "no", "On", "OFF", "true", "null", "NULL", "~", "nan", ".inf", ".NaN",
    "0", "1", "7", "9", "0755", "089", "0x1F", "0o7", "0b1", "1_000", "1e3", "1.10", "1:30",
    "2027-03-01", "2027-03-01T10:00:00Z", "e", "E", "_", ".", "+", "-", "---", "...", ":", "::",
    "#", ",", "\"", "'", "\\", "\\n", "{", "}", "{{", "[", "]", "<<", "=", "|", ">", "&", "*",
    "!", "!!", "%", "@", "`", "?", "/", "é", "漢", "😀", "ENC[", "+argocd:skip-file-rendering",
];
const SPACES: &[&str] = &[" ", " ", "  ", "\n", "\n", "\n\n", "\n ", ": "];
const INVISIBLE: &[char] = &[
    '\t', '\r', '\0', '\u{1b}', '\u{7f}', '\u{85}', '\u{9f}', '\u{a0}', '\u{200b}', '\u{2028}',
    '\u{2029}', '\u{3000}', '\u{feff}', '\u{fffd}', '\u{ffff}',
];

/// Most texts are a few pieces long, and one in fifty is very long.
pub fn random_text(random: &mut Rng) -> String {
    let is_long = random.u8(..50) == 0;
    let pieces = if is_long { 300 } else { random.usize(..7) };

    let mut text = String::new();
    for _ in 0..pieces {
        match random.u8(..40) {
            0 => text.push(random.char(..)),
            1..3 => text.push(*random.choice(INVISIBLE).unwrap()),
            3..13 => text.push_str(random.choice(SPACES).unwrap()),
            _ => text.push_str(random.choice(WORDS).unwrap()),
        }
    }
    text
}

/// A YAML string in which every character is an escape, so that no parser can misread it.
pub fn escaped(text: &str) -> String {
    let mut escapes = String::new();
    for character in text.chars() {
        escapes += &format!(r"\U{:08X}", u32::from(character));
    }
    format!(r#""{escapes}""#)
}
