//! The wording that messages share.

use std::fmt::Display;

/// No column is padded beyond this width, or one long cell would push the next column of every
/// other row off the screen.
const WIDEST_COLUMN: usize = 80;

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
    each_quoted(names).join(", ")
}

/// Names to choose from: `` `a` or `b` ``.
pub fn quoted_choices<S: Display>(names: impl IntoIterator<Item = S>) -> String {
    each_quoted(names).join(" or ")
}

fn each_quoted<S: Display>(names: impl IntoIterator<Item = S>) -> Vec<String> {
    names.into_iter().map(|name| format!("`{name}`")).collect()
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

/// Rows with their columns aligned. The first row is the heading.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let mut widths = [0; COLUMNS];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
        }
    }

    let mut text = String::new();
    for row in rows {
        let cells: Vec<String> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        text += cells.join("  ").trim_end();
        text.push('\n');
    }
    text
}
