//! Reads .env files: `KEY=value` lines, with or without `export`.
//!
//! Single quotes keep text as it is, double quotes know `\n` and the like, and both may span
//! lines. Nothing is ever expanded: a `$` in a password is a `$`. No error quotes the file.

use std::sync::Arc;

use super::{Imported, Values, as_typed};
use crate::kube::names;
use crate::text::{Finding, Result, Source, Span, error};

/// Some readers of .env files take these for quotes, and others for part of the value.
const AMBIGUOUS_QUOTES: [(char, char); 4] = [('“', '”'), ('‘', '’'), ('«', '»'), ('`', '`')];

/// Reads the `wanted` variables, or all if none is named.
pub fn read(source: Source, wanted: &[String]) -> Result<Imported> {
    let source = Arc::new(source.private());
    let mut values = Values::new();
    let mut doubts = Vec::new();
    let is_wanted = |key: &str| wanted.is_empty() || wanted.iter().any(|name| name == key);

    let mut rest = skip_comments(source.text());
    while !rest.is_empty() {
        let offset = source.text().len() - rest.len();
        let line = Span::new(&source, offset..offset);

        let (_, typed) = split_key(rest).unwrap_or_default();
        let (key, value) = take_variable(&mut rest).map_err(|fault| fault.at(&line))?;
        if is_wanted(key) {
            doubts.extend(check_as_typed(typed, &line));
        }

        let earlier = values.insert(key.to_owned(), value.into_bytes().into());
        if earlier.is_some() {
            let twice = error(format!("`{key}` is given twice"));
            return Err(twice.at(&line).hint("keep one").into());
        }
        rest = skip_comments(rest);
    }

    values.retain(|key, _| is_wanted(key));
    Ok(Imported::unnamed(values, doubts))
}

/// The finding, if a comment cuts the unquoted value at the start of `text`.
fn check_as_typed(text: &str, line: &Span) -> Option<Finding> {
    let (typed, _) = split_line(text);
    let value = without_comment(typed);
    if value == typed || typed.trim_start().starts_with(['"', '\'']) {
        return None;
    }

    let looks_like_comment = typed[value.len()..].starts_with("# ");
    if value.trim().is_empty() && !looks_like_comment {
        return Some(as_typed::lost_value(line));
    }
    Some(as_typed::cut_at_comment(line))
}

/// Whether the first line that is not blank or a comment is `KEY=...`.
pub fn is_dotenv(text: &str) -> bool {
    split_key(skip_comments(text)).is_some()
}

/// Whether a key and its value may really be a line of base64, whose `=` or `==` padding was read
/// as an assignment. Such a key is part of a secret, and no message may show it.
pub fn may_be_base64(key: &str, value: &[u8]) -> bool {
    let line_length = key.len() + "=".len() + value.len();
    matches!(value, b"" | b"=")
        && line_length.is_multiple_of(4)
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Reads the key and the value at the start of `text`, and leaves in it the lines that follow.
fn take_variable<'a>(text: &mut &'a str) -> Result<(&'a str, String), Finding> {
    let Some((key, after_key)) = split_key(text) else {
        return Err(error("expected KEY=value").hint("quote a value that spans lines"));
    };
    if key == "sops_mac" {
        let encrypted = error("encrypted .env files are not supported");
        return Err(encrypted.hint("pipe `sops -d FILE` in, as `-`"));
    }
    refuse_ambiguous_quotes(after_key)?;
    let Some((value, following_lines)) = split_value(after_key) else {
        return Err(error("the quotes of this value do not pair up").hint("close them"));
    };

    *text = following_lines;
    Ok((key, value))
}

/// The key on the first line of `text`, and all that follows its `=`.
fn split_key(text: &str) -> Option<(&str, &str)> {
    let (line, _) = split_line(text);
    let (name, _) = line.split_once('=')?;
    let after_key = &text[name.len() + "=".len()..];

    let name = name.trim();
    let key = match name.strip_prefix("export") {
        Some(exported) if exported.starts_with([' ', '\t']) => exported.trim_start(),
        _ => name,
    };
    if !names::is_data_key(key) {
        return None;
    }
    Some((key, after_key))
}

/// Refuses an unquoted value that starts with what someone may have meant as quotes.
pub fn refuse_ambiguous_quotes(text: &str) -> Result<(), Finding> {
    let (line, _) = split_line(text);
    let is_quoted = AMBIGUOUS_QUOTES.iter().any(|&(open, close)| {
        let inside = line.trim().strip_prefix(open);
        inside.is_some_and(|inside| inside.contains(close))
    });
    if is_quoted {
        let hint = "use straight quotes in their place, or around them if they are part of it";
        return Err(error("this value is in typographic quotes or backticks").hint(hint));
    }
    Ok(())
}

/// The value at the start of `text`, and the lines that follow it. `None` if a quote is not
/// closed, or has more than a comment after it.
fn split_value(text: &str) -> Option<(String, &str)> {
    let start = text.trim_start_matches([' ', '\t']);
    let (value, after_quote) = if let Some(inside) = start.strip_prefix('"') {
        split_double_quoted(inside)?
    } else if let Some(inside) = start.strip_prefix('\'') {
        let (value, after_quote) = inside.split_once('\'')?;
        (value.to_owned(), after_quote)
    } else {
        let (line, following_lines) = split_line(text);
        return Some((without_comment(line).trim().to_owned(), following_lines));
    };

    let (rest_of_line, following_lines) = split_line(after_quote);
    if !skip_comments(rest_of_line).is_empty() {
        return None;
    }
    Some((value, following_lines))
}

/// The value up to the closing quote, with its escapes resolved, and the text after that quote.
fn split_double_quoted(text: &str) -> Option<(String, &str)> {
    // The string gets its full size at once, since growing would leave copies of the value in
    // memory.
    let mut value = String::with_capacity(text.len());
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '"' => return Some((value, characters.as_str())),
            '\\' => match characters.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                unknown => value.extend(['\\', unknown]),
            },
            character => value.push(character),
        }
    }
}

/// In an unquoted value, a `#` starts a comment only after a space or a tab.
fn without_comment(line: &str) -> &str {
    line.match_indices('#')
        .map(|(offset, _)| &line[..offset])
        .find(|before| before.ends_with([' ', '\t']))
        .unwrap_or(line)
}

/// `text` from its first character that is neither white space nor in a comment.
fn skip_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        let (_, following_lines) = split_line(rest);
        rest = following_lines.trim_start();
    }
    rest
}

/// The first line, and the lines that follow it.
fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    /// Each variable of a file as `KEY=value`, sorted.
    fn variables(text: &str) -> Vec<String> {
        let values = read(Source::new(".env", text), &[]).unwrap().values;
        values
            .iter()
            .map(|(key, value)| format!("{key}={}", str::from_utf8(value.expose_secret()).unwrap()))
            .collect()
    }

    /// Why a file is refused, as `line: message`.
    fn refusal(text: &str) -> String {
        let fault = read(Source::new(".env", text), &[]).err().unwrap();
        let finding = &fault.findings[0];
        format!("{}: {}", finding.span().unwrap().line(), finding.message)
    }

    #[test]
    fn blank_lines_and_comments_are_skipped() {
        assert_eq!(variables("# one\n\n  A=1\n  # B=2\nC=3"), ["A=1", "C=3"]);
        assert!(variables("\n# nothing").is_empty());
    }

    #[test]
    fn export_is_dropped_unless_it_is_part_of_the_key() {
        assert_eq!(variables("export A=1\nexport\tB=2"), ["A=1", "B=2"]);
        assert_eq!(variables("export =1\nexports=2"), ["export=1", "exports=2"]);
    }

    #[test]
    fn an_unquoted_value_is_trimmed_and_ends_at_a_comment() {
        assert_eq!(variables("A = a b  # note"), ["A=a b"]);
        assert_eq!(variables("A=a#b\t# note\nB=#c"), ["A=a#b", "B=#c"]);
        assert_eq!(variables("A= # note\nB=\nC=a=b"), ["A=", "B=", "C=a=b"]);
    }

    #[test]
    fn single_quotes_keep_text_as_it_is() {
        assert_eq!(variables(r#"A=' a\n "b" #c\'"#), [r#"A= a\n "b" #c\"#]);
    }

    #[test]
    fn double_quotes_resolve_the_escapes_that_they_know() {
        assert_eq!(variables(r#"A="\n\r\t\"\\\$""#), ["A=\n\r\t\"\\$"]);
        assert_eq!(variables(r#"A="C:\dir""#), [r"A=C:\dir"]);
    }

    #[test]
    fn a_quoted_value_may_span_lines() {
        let text = "A='one\n# two' # note\nB=\"x\nC=y\"";
        assert_eq!(variables(text), ["A=one\n# two", "B=x\nC=y"]);
    }

    #[test]
    fn nothing_is_expanded() {
        let text = "A=$HOME\nB=\"${A}$(id)\"";
        assert_eq!(variables(text), ["A=$HOME", "B=${A}$(id)"]);
    }

    #[test]
    fn a_line_that_is_no_variable_is_refused() {
        assert_eq!(refusal("A=1\nstray\nB=2"), "2: expected KEY=value");
        assert_eq!(refusal("two words=1"), "1: expected KEY=value");
        assert_eq!(refusal("=1"), "1: expected KEY=value");
    }

    #[test]
    fn quotes_must_pair_up() {
        for text in ["A='a", "A=\"a\\\"", "A=\"a\\", "A='a'b"] {
            assert_eq!(refusal(text), "1: the quotes of this value do not pair up");
        }
    }

    #[test]
    fn ambiguous_quotes_are_refused_unless_they_are_quoted() {
        let expected = "1: this value is in typographic quotes or backticks";
        assert_eq!(refusal("A=“a”"), expected);
        assert_eq!(refusal("A= `a`"), expected);
        assert_eq!(variables("A='`a`'\nB=`b\nC=c`"), ["A=`a`", "B=`b", "C=c`"]);
    }

    #[test]
    fn a_key_may_be_given_only_once() {
        assert_eq!(refusal("A='1\n2'\nexport A=3"), "3: `A` is given twice");
    }

    #[test]
    fn a_file_that_sops_encrypted_is_refused() {
        let text = "A=ENC[...]\nsops_mac=ENC[...]";
        assert_eq!(refusal(text), "2: encrypted .env files are not supported");
    }

    #[test]
    fn an_error_never_shows_a_value() {
        let fault = read(Source::new(".env", "A=opensesame\nB='opensesame"), &[])
            .err()
            .unwrap();
        let shown = fault.to_string();
        assert!(shown.contains(".env:2"), "{shown}");
        assert!(!shown.contains("opensesame"), "{shown}");
    }

    #[test]
    fn yaml_is_not_taken_for_a_dotenv_file() {
        assert!(is_dotenv("# note\n\nexport A=1"));
        assert!(!is_dotenv("url: postgres://db?sslmode=require"));
        assert!(!is_dotenv("---\nA=1"));
        assert!(!is_dotenv(""));
    }

    #[test]
    fn padded_base64_is_told_from_a_key() {
        assert!(may_be_base64("YWJjZGU", b""));
        assert!(may_be_base64("YWJjZA", b"="));
        assert!(!may_be_base64("PASSWORD", b""));
        assert!(!may_be_base64("DB_HOST", b""));
        assert!(!may_be_base64("YWJjZGU", b"text"));
    }
}
