//! Sets a value in a file of the spec. It changes as little of the text as it can, so that the
//! user's comments and layout stay.

use serde_json::{Value, json};

use super::disk;
use super::workspace::Workspace;
use crate::kube::slot;
use crate::text::yaml::{self, Node};
use crate::text::{Finding, Result, Source, error};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct SpecFile {
    /// From the root of the spec repository.
    pub path: String,
    /// With no byte order mark, and with `\n` for every line ending.
    text: String,
    has_byte_order_mark: bool,
    line_ending: &'static str,
}

impl SpecFile {
    pub fn read(workspace: &Workspace, path: &str) -> Result<Self> {
        let bytes = disk::read_file(&workspace.confine(path)?, path)?;
        Self::decode(path, bytes)
    }

    fn decode(path: &str, bytes: Vec<u8>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            has_byte_order_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            line_ending: if bytes.contains(&b'\r') { "\r\n" } else { "\n" },
            text: Source::decode(path, bytes)?.text().to_owned(),
        })
    }

    /// The file as UTF-8, with the byte order mark and the line endings that it was saved with.
    pub fn bytes(&self) -> Vec<u8> {
        let mut text = self.text.replace('\n', self.line_ending);
        if self.has_byte_order_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        text.into_bytes()
    }

    /// Sets the field that `keys` lead to, and adds the maps that are missing on the way.
    ///
    /// The new text is read back, and refused unless just that field has changed. An edit inside a
    /// YAML anchor, for example, also changes every alias of it.
    pub fn set(&mut self, keys: &[&str], value: Value) -> Result<()> {
        let root = self.parse(&self.text)?;
        let mut expected = root.to_value();
        let field = slot(&mut expected, keys);
        if *field == value {
            return Ok(());
        }
        *field = value.clone();

        let edited = with_field_set(&self.text, &root, keys, &value);
        let read_back = self.parse(&edited).map(|root| root.to_value());
        if read_back.ok() != Some(expected) {
            return Err(self.cannot_set(keys, &value).into());
        }
        self.text = edited;
        Ok(())
    }

    fn parse(&self, text: &str) -> Result<Node> {
        yaml::parse_one(Source::new(&self.path, text))
    }

    fn cannot_set(&self, keys: &[&str], value: &Value) -> Finding {
        let path = &self.path;
        let field = keys.join(".");
        let value = yaml::emit_inline(value);

        let message = format!("{path} is laid out in a way that zonegen cannot edit safely");
        let hint = format!("set `{field}` to {value} yourself, then run this again");
        error(message).hint(hint)
    }
}

/// The text with the field set. It is right for the usual layouts, and the caller checks it.
fn with_field_set(text: &str, root: &Node, keys: &[&str], value: &Value) -> String {
    let (node, missing_keys) = deepest_existing(root, keys);
    let addition = nest(missing_keys, value);

    let mut edited = text.to_owned();
    if missing_keys.is_empty() {
        edited.replace_range(node.span.range(), &yaml::emit_inline(value));
    } else if missing_keys == keys {
        // A new field at the top level goes last, after a blank line.
        edited += &format!("\n{}\n", block_style(&addition, 0));
    } else {
        add_first_entry(&mut edited, node, &addition);
    }
    edited
}

/// The last node that exists along `keys`, and the keys that are left from there.
fn deepest_existing<'n, 'k>(node: &'n Node, keys: &'k [&str]) -> (&'n Node, &'k [&'k str]) {
    if let [key, rest @ ..] = keys
        && let Some(child) = node.get(key)
    {
        return deepest_existing(child, rest);
    }
    (node, keys)
}

/// `{a: {b: value}}` for the keys `a` and `b`.
fn nest(keys: &[&str], value: &Value) -> Value {
    match keys {
        [] => value.clone(),
        [key, rest @ ..] => json!({*key: nest(rest, value)}),
    }
}

/// Puts the one entry of `addition` at the start of `map`, in the style that the map has. The start
/// is easy to find, next to the map's key, whereas the end is hard to tell from the comments after
/// it.
fn add_first_entry(text: &mut String, map: &Node, addition: &Value) {
    // The span of a map, or of an empty value, is that of its key.
    let key_end = map.span.range().end;
    let rest_of_line = text[key_end..].split('\n').next().unwrap_or_default();
    let line_end = key_end + rest_of_line.len();
    let before_comment = rest_of_line.split('#').next().unwrap_or_default();

    if let Some(brace) = before_comment.find('{') {
        let in_braces = yaml::emit_inline(addition);
        let entry = &in_braces[1..in_braces.len() - 1];
        let separator = if map.entries().is_empty() { " " } else { "," };
        text.insert_str(key_end + brace + 1, &format!(" {entry}{separator}"));
    } else {
        let lines = block_style(addition, indentation_of_entries(map));
        text.insert_str(line_end, &format!("\n{lines}"));
    }
}

/// The indentation of the map's first entry. For an empty map, two spaces more than that of its
/// key.
fn indentation_of_entries(map: &Node) -> usize {
    match map.entries().first() {
        Some((key, _)) => key.span.column() - 1,
        None => map.span.column() - 1 + 2,
    }
}

/// `value` as indented lines, with no line break after the last.
fn block_style(value: &Value, indentation: usize) -> String {
    let mut text = String::new();
    yaml::emit(&mut text, value);

    let margin = " ".repeat(indentation);
    let lines: Vec<String> = text.lines().map(|line| format!("{margin}{line}")).collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use indoc::indoc;

    use super::*;

    fn file(text: &str) -> SpecFile {
        SpecFile::decode("zone.yaml", text.into()).unwrap()
    }

    fn with_server(text: &str) -> String {
        let mut file = file(text);
        file.set(&["edge", "server"], json!("new")).unwrap();
        String::from_utf8(file.bytes()).unwrap()
    }

    #[test]
    fn a_value_is_replaced_where_it_stands() {
        assert_eq!(
            with_server("edge:\n  server:   'old'  # by VPN\n"),
            "edge:\n  server:   \"new\"  # by VPN\n"
        );
    }

    #[test]
    fn a_value_that_is_right_already_keeps_its_spelling() {
        let text = "edge: { server: 'new' }\n";
        assert_eq!(with_server(text), text);
    }

    #[test]
    fn a_new_field_takes_the_style_of_its_map() {
        assert_eq!(
            with_server("edge: # {not a map}\n    cni: cilium\n"),
            "edge: # {not a map}\n    server: new\n    cni: cilium\n"
        );
        assert_eq!(with_server("edge:\n"), "edge:\n  server: new\n");
        assert_eq!(
            with_server("edge: { cni: cilium }\n"),
            "edge: { \"server\": \"new\", cni: cilium }\n"
        );
        assert_eq!(with_server("edge: {}\n"), "edge: { \"server\": \"new\" }\n");
    }

    #[test]
    fn a_new_section_goes_last_with_the_files_own_line_endings() {
        assert_eq!(
            with_server("\u{feff}name: acme\r\n"),
            "\u{feff}name: acme\r\n\r\nedge:\r\n  server: new\r\n"
        );
    }

    #[test]
    fn an_edit_that_an_anchor_would_spread_is_refused() {
        let text = indoc! {"
            edge: &usual
              server: old
            cloud: *usual
        "};
        let mut file = file(text);

        let fault = file.set(&["edge", "server"], json!("new")).unwrap_err();
        assert_eq!(
            fault.findings[0].hint.as_deref(),
            Some("set `edge.server` to \"new\" yourself, then run this again")
        );
        assert_eq!(file.text, text);
    }

    const KEYS: [&str; 3] = ["a", "b", "é"];

    /// A block map whose values are scalars, nothing, flow maps and further block maps.
    fn random_map(random: &mut Rng, indentation: usize) -> String {
        let mut text = String::new();
        for key in &KEYS[..random.usize(1..=KEYS.len())] {
            let start = format!("{}{key}:", " ".repeat(indentation));
            let comment = random.choice(["", " # why", " # {why}"]).unwrap();
            if indentation < 5 && random.bool() {
                let deeper = indentation + random.usize(1..=4);
                text += &format!("{start}{comment}\n{}", random_map(random, deeper));
            } else {
                let values = ["", " 1", " 'one'", " {}", " { a: 1 }", " {a: {b: 1}, b: 2}"];
                text += &format!("{start}{}{comment}\n", random.choice(values).unwrap());
            }
        }
        text
    }

    #[test]
    fn any_edit_changes_one_field_and_no_comment_or_else_changes_nothing() {
        let values = [json!("no"), json!("a: b"), json!({"list": [1, {}]})];
        let mut random = Rng::with_seed(1);
        for _ in 0..2_000 {
            let text = random_map(&mut random, 0);
            let keys: Vec<&str> = (0..random.usize(1..=3))
                .map(|_| random.choice(KEYS).unwrap())
                .collect();
            let value = random.choice(&values).unwrap();
            let case = format!("{keys:?} = {value} in\n{text}");

            let mut file = file(&text);
            let root = file.parse(&text).unwrap();
            if file.set(&keys, value.clone()).is_ok() {
                let mut expected = root.to_value();
                *slot(&mut expected, &keys) = value.clone();
                let edited = file.parse(&file.text).unwrap();
                assert_eq!(edited.to_value(), expected, "{case}");
                let comments = |text: &str| text.matches("why").count();
                assert_eq!(comments(&file.text), comments(&text), "{case}");
            } else {
                assert_eq!(file.text, text, "{case}");
                // Replacing a scalar, and adding to a map, must always work.
                let (node, missing_keys) = deepest_existing(&root, &keys);
                let is_scalar = node.text().is_some();
                assert_ne!(is_scalar, missing_keys.is_empty(), "{case}");
            }
        }
    }
}
