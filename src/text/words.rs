//! The wording that messages share.

use std::fmt::Display;

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = without_case_or_separators(typed);
    let tolerance = (typed.len() / 3).clamp(1, 4);

    known
        .into_iter()
        // The distance is costly, and cannot be small where the lengths are far apart.
        .filter(|name| name.len().abs_diff(typed.len()) <= 2 * tolerance + 2)
        .map(|name| {
            let distance = strsim::osa_distance(&typed, &without_case_or_separators(name));
            (distance, name)
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

fn without_case_or_separators(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

/// Names as a message lists them: `` `a`, `b` ``.
pub fn quoted<S: Display>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    names.join(", ")
}

/// `1 secret`, `2 secrets`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// A user's text with a space for each control character, so that it can neither start a line of
/// its own nor steer a terminal.
pub fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
