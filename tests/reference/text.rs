//! Random text, made of what YAML parsers are known to disagree on.

use fastrand::Rng;

const WORDS: &str = "a Z y N no On OFF true null NULL ~ nan .inf .NaN 0 1 7 9 0755 089 0x1F 0o7 0b1 1_000 1e3 1.10 \
    1:30 2027-03-01 2027-03-01T10:00:00Z e E _ . + - --- ... : :: # , \" ' \\ \\n { } {{ [ ] << = | > & * ! !! % @ ` ? \
    / é 漢 😀 ENC[ +argocd:skip-file-rendering";
const SPACES: [&str; 8] = [" ", " ", "  ", "\n", "\n", "\n\n", "\n ", ": "];
const INVISIBLE: &str =
    "\t\r\0\u{1b}\u{7f}\u{85}\u{9f}\u{a0}\u{200b}\u{2028}\u{2029}\u{3000}\u{feff}\u{fffd}\u{ffff}";

pub fn random(random: &mut Rng) -> String {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let pieces = if random.u8(..50) == 0 {
        300
    } else {
        random.usize(..7)
    };
    let piece = |_| match random.u8(..40) {
        0 => random.char(..).to_string(),
        1..3 => random
            .choice(INVISIBLE.chars().collect::<Vec<_>>())
            .unwrap()
            .to_string(),
        3..13 => random.choice(SPACES).unwrap().to_owned(),
        _ => (*random.choice(&words).unwrap()).to_owned(),
    };
    (0..pieces).map(piece).collect()
}

/// A YAML string in which every character is an escape, so that no parser can misread it.
pub fn escaped(text: &str) -> String {
    format!(
        "\"{}\"",
        text.chars()
            .map(|c| format!("\\U{:08X}", u32::from(c)))
            .collect::<String>()
    )
}
