//! The syntax of Kubernetes names and labels.

pub const MAX_LABEL: usize = 63;

fn is_shaped(text: &str, max: usize, inner: impl Fn(u8) -> bool) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= max
        && [bytes.first(), bytes.last()]
            .iter()
            .all(|edge| edge.is_some_and(u8::is_ascii_alphanumeric))
        && bytes.iter().all(|byte| inner(*byte))
}

pub fn is_dns_label(text: &str) -> bool {
    is_shaped(
        text,
        MAX_LABEL,
        |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'),
    )
}

pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_shaped(text, MAX_LABEL, is_key_byte)
}

/// The key of a label or an annotation.
pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

/// A key of a Secret or a ConfigMap.
pub fn is_data_key(text: &str) -> bool {
    (1..=253).contains(&text.len())
        && text.bytes().all(is_key_byte)
        && text != "."
        && !text.starts_with("..")
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
}
