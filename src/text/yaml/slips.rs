//! Finds valid YAML that is unlikely to be what was meant: quotes and invisible characters that came
//! with a paste, and a colon with no space after it. No message quotes the text, which may be a
//! secret.

use super::{Kind, Node};
use crate::text::{Finding, Findings, Span, Text, code};

code! {
    MISTYPED_YAML {
        name: "mistyped-yaml",
        severity: Warning,
        waivable: true,
        finds: "In Helm values, `vars`, options, a manifest or a patch, unquoted text is in curly \
                quotes or has an invisible character at one end, or `{ key:value }` lacks the \
                space after its colon.",
        why: "YAML keeps such characters as part of the text, and reads `key:value` as one key \
              with no value.",
        example: "
            # zones/acme/projects/blog.yaml
            vars: { port: “5432” }
            environments: { dev: {} }
        ",
        fix: "Retype it with straight quotes, or with the space. Text in straight quotes is taken \
              as it is.",
    }
}

/// What word processors put in place of straight quotes.
pub const CURLY_QUOTES: [char; 7] = ['“', '”', '‘', '’', '„', '«', '»'];

/// Whether a character shows as nothing, or as an ordinary space. Web pages and chats add these.
pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{a0}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}'
            | '\u{2060}'..='\u{2069}' | '\u{feff}'
    )
}

/// Warns of each slip in and below `node`.
pub fn warn_of_slips(node: &Node, findings: &mut Findings) {
    if let Kind::Scalar { text, plain: true } = &node.kind {
        findings.extend(check_unquoted(text, &node.span));
    }
    for item in node.items() {
        warn_of_slips(item, findings);
    }
    for (key, value) in node.entries() {
        let is_unquoted = key.span.text() == key.value;
        if is_unquoted {
            findings.extend(check_unquoted(key, &key.span));
            if value.is_null() {
                findings.extend(check_lone_key(key));
            }
        }
        warn_of_slips(value, findings);
    }
}

fn check_unquoted(text: &str, span: &Span) -> Option<Finding> {
    let slip = if text.starts_with(CURLY_QUOTES) && text.ends_with(CURLY_QUOTES) {
        MISTYPED_YAML
            .finding("these curly quotes would be part of the text")
            .hint("use straight quotes in their place, or around them if they are part of it")
    } else if text.starts_with(is_invisible) || text.ends_with(is_invisible) {
        MISTYPED_YAML
            .finding("this starts or ends with an invisible character")
            .hint("delete the text, and type it again")
    } else {
        return None;
    };
    Some(slip.at(span))
}

/// `key` is unquoted, and has no value.
fn check_lone_key(key: &Text) -> Option<Finding> {
    let separator = key.find([':', '='])?;
    let (source, range) = (key.span.source(), key.span.range());
    // As in `system:masters: null`.
    if source.text()[range.end..].trim_start().starts_with(':') {
        return None;
    }

    Span::new(source, range.start + separator + 1..range.end).conceal();
    let slip = MISTYPED_YAML.finding("all of this is read as a key, with no value");
    Some(
        slip.at(&key.span)
            .hint("write `key: value`, with a space after the colon"),
    )
}
