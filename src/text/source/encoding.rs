//! Turns a file's bytes into text whose lines end in `\n`.

use encoding_rs::{DecoderResult, UTF_8};

use crate::text::{Finding, code};

code! {
    INVALID_ENCODING {
        name: "invalid-encoding",
        severity: Error,
        waivable: false,
        finds: "A file is neither UTF-8 nor UTF-16 with a byte order mark, or it holds a NUL \
                character.",
        why: "A wrong guess at its encoding would put garbled text into manifests and secrets.",
        example: r"
            $ printf 'description: caf\351\n' >> zones/acme/zone.yaml
            $ zonegen check
        ",
        fix: "Save the file as UTF-8.",
    }
}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The text in a file's `bytes`. Errors call the file `name`.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Finding> {
    // This decoder turns to UTF-16 if a byte order mark says so, and stops at a malformed byte.
    let mut decoder = UTF_8.new_decoder();
    // The decoder writes only into spare capacity. The size is `None` only if it overflows `usize`.
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.unwrap_or_default());
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
    let text = normalize(text);

    // UTF-16 with no mark is often valid UTF-8, in which every other character is NUL.
    if let Some((before, _)) = text.split_once('\0') {
        let line = last_line_number(before);
        let message = format!(
            "{name}:{line}: the file holds a NUL character, \
             so it may be UTF-16 with no byte order mark"
        );
        return Err(INVALID_ENCODING
            .finding(message)
            .in_file(name, line)
            .hint("save it as UTF-8"));
    }
    if result != DecoderResult::InputEmpty {
        let line = last_line_number(&text);
        let message = format!("{name}:{line}: the file is neither UTF-8 nor UTF-16");
        return Err(INVALID_ENCODING
            .finding(message)
            .in_file(name, line)
            .hint("save it as UTF-8"));
    }
    Ok(text)
}

/// Drops leading byte order marks, and ends every line with `\n`.
fn normalize(mut text: String) -> String {
    // A converter that keeps the old mark and adds its own leaves two.
    if text.starts_with(BYTE_ORDER_MARK) {
        text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned();
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text.shrink_to_fit();
    text
}

fn last_line_number(text: &str) -> usize {
    text.matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn little_endian(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn big_endian(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    }

    fn refusal(bytes: &[u8]) -> String {
        decode("a.yaml", bytes).unwrap_err().message
    }

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text() {
        let text = "a: café\nb: 😀\n";
        let marked = "\u{feff}a: café\r\nb: 😀\r";

        for bytes in [
            text.into(),
            marked.into(),
            format!("\u{feff}{marked}").into(),
            little_endian(marked),
            big_endian(marked),
        ] {
            assert_eq!(decode("a.yaml", &bytes).unwrap(), text);
        }
    }

    #[test]
    fn a_file_may_be_empty_or_shorter_than_a_mark() {
        for text in ["", "a", "é"] {
            assert_eq!(decode("a.yaml", text.as_bytes()).unwrap(), text);
        }
    }

    #[test]
    fn malformed_input_is_refused_with_its_line() {
        // The replacement character on the first line is well formed.
        let latin_1 = ["a: \u{fffd}\nb: caf".as_bytes(), b"\xe9\nc: 1\n"].concat();
        let first_line = little_endian("\u{feff}a: 1\n");
        let half_a_unit = [&first_line[..], b"b"].concat();
        let half_a_pair = [&first_line[..], b"\x00\xd8b\x00"].concat();

        for bytes in [latin_1, half_a_unit, half_a_pair] {
            assert_eq!(
                refusal(&bytes),
                "a.yaml:2: the file is neither UTF-8 nor UTF-16"
            );
        }
    }

    #[test]
    fn utf_16_with_no_mark_is_named_as_the_likely_cause() {
        for text in ["a: 1\n", "a: café\n"] {
            for bytes in [little_endian(text), big_endian(text)] {
                assert!(refusal(&bytes).contains("UTF-16 with no byte order mark"));
            }
        }
    }
}
