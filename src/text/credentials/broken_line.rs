//! What to hide of a line that is not valid YAML, where it cannot be told which text is a value.

use std::ops::Range;

use super::names::may_hold_credentials;

/// How many lines above are searched for the keys that a line stands under.
const REACH: usize = 200;

/// All but the key of the `line` of `text`, if it or a key that it stands under speaks of secrets.
pub fn secret_in_broken_line(text: &str, line: Range<usize>) -> Option<Range<usize>> {
    let broken = &text[line.clone()];
    let above = &text[..line.start];
    let mut keys_above = enclosing_lines(above, indentation(broken));
    // A flag names the next item of a list, and a key with no value a line that lacks its indentation.
    let names_next =
        |line: &&str| line.contains("--") || line.trim_end().ends_with([':', '|', '>', '-']);
    keys_above.extend(above.lines().next_back().filter(names_next));
    let is_in_secret = |word: &str| word == "data" && text.contains("Secret");

    let mut context = keys_above.into_iter().chain([broken]).flat_map(words);
    if !context.any(|word| may_hold_credentials(word) || is_in_secret(word)) {
        return None;
    }

    let content = broken.trim_start_matches([' ', '\t', '-']);
    let after_word = content.trim_start_matches(is_in_word);
    let word = &content[..content.len() - after_word.len()];
    let is_key = after_word.starts_with(": ") || may_hold_credentials(word);
    let value = if is_key {
        after_word.trim_start_matches([':', ' '])
    } else {
        content
    };
    Some(line.end - value.len()..line.end)
}

/// The lines of `above` that open the blocks around a line which is indented by `depth`.
fn enclosing_lines(above: &str, mut depth: usize) -> Vec<&str> {
    let mut enclosing = Vec::new();
    for line in above.lines().rev().take(REACH) {
        if !line.trim().is_empty() && indentation(line) < depth {
            depth = indentation(line);
            enclosing.push(line);
        }
    }
    enclosing
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter| !is_in_word(letter))
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_.-".contains(letter)
}
