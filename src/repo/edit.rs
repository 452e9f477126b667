//! Sets a value in a file of the spec by changing as little of its text as possible, so comments and layout stay.

use serde_json::{Value, json};

use crate::kube::slot;
use crate::repo::workspace::Workspace;
use crate::text::yaml::{self, Node};
use crate::text::{Context, Result, Source, error};

pub struct SpecFile {
    pub path: String,
    text: String,
    /// The byte order mark and the line ending that it was saved with.
    style: (&'static str, &'static str),
}

impl SpecFile {
    pub fn read(workspace: &Workspace, path: &str) -> Result<Self> {
        let path = path.to_owned();
        let raw = std::fs::read(workspace.path(&path)).context(|| format!("cannot read {path}"))?;
        let mark = if raw.starts_with("\u{feff}".as_bytes()) {
            "\u{feff}"
        } else {
            ""
        };
        let style = (mark, if raw.contains(&b'\r') { "\r\n" } else { "\n" });
        Ok(Self {
            text: workspace.read(&path)?.text().to_owned(),
            path,
            style,
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        format!("{}{}", self.style.0, self.text.replace('\n', self.style.1)).into_bytes()
    }

    fn parse(&self, text: &str) -> Result<Node> {
        yaml::parse_one(Source::new(&self.path, text))
    }

    /// The edit is read back, and refused unless it changed just that: anchors can make one reach elsewhere.
    pub fn set(&mut self, path: &[&str], value: Value) -> Result<()> {
        let root = self.parse(&self.text)?;
        let mut expected = root.to_value();
        if *slot(&mut expected, path) == value {
            return Ok(());
        }
        *slot(&mut expected, path) = value.clone();
        let edited = self.splice(&root, path, value.clone());
        if !self
            .parse(&edited)
            .is_ok_and(|node| node.to_value() == expected)
        {
            let hint = format!(
                "set `{}` to {} yourself, then run this again",
                path.join("."),
                yaml::emit_inline(&value)
            );
            return Err(error(format!(
                "{} is laid out in a way that zonegen cannot edit safely",
                self.path
            ))
            .hint(hint)
            .into());
        }
        self.text = edited;
        Ok(())
    }

    fn splice(&self, root: &Node, path: &[&str], value: Value) -> String {
        let (mut node, mut rest) = (root, path);
        while let Some(child) = rest.first().and_then(|key| node.get(key)) {
            (node, rest) = (child, &rest[1..]);
        }
        let addition = rest
            .iter()
            .rev()
            .fold(value, |value, key| json!({*key: value}));
        let (mut text, span) = (self.text.clone(), node.span.range());
        let line_end = text[span.end..]
            .find('\n')
            .map_or(text.len(), |at| span.end + at);
        let first = node.entries().first().map(|(key, _)| &key.span);
        let brace = text[span.end..line_end]
            .split('#')
            .next()
            .and_then(|line| line.find('{'));
        match brace {
            _ if rest.is_empty() => text.replace_range(span, &yaml::emit_inline(&addition)),
            _ if rest.len() == path.len() => text += &format!("\n{}\n", block(&addition, 0)),
            Some(brace) => {
                let entry = yaml::emit_inline(&addition);
                let comma = if first.is_some() { "," } else { " " };
                text.insert_str(
                    span.end + brace + 1,
                    &format!(" {}{comma}", &entry[1..entry.len() - 1]),
                );
            }
            None => {
                let margin = first.map_or(node.span.column() + 1, |key| key.column() - 1);
                text.insert_str(line_end, &format!("\n{}", block(&addition, margin)));
            }
        }
        text
    }
}

fn block(value: &Value, margin: usize) -> String {
    let mut text = String::new();
    yaml::emit(&mut text, value);
    text.lines()
        .map(|line| format!("{:margin$}{line}", ""))
        .collect::<Vec<_>>()
        .join("\n")
}
