//! Sets a value in a file of the spec. It changes as little of the text as it can, so that the
//! user's comments, order and layout stay.

mod layout;
mod projects;
#[cfg(test)]
mod tests;

use path_slash::PathExt;
use serde_json::Value;

pub use projects::{ProjectFiles, Spot};

use self::layout::Layout;
use super::disk;
use super::workspace::{FileEdit, Workspace};
use crate::kube::{Lenient, slot};
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, error};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone)]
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
        let count = |wanted: u8| bytes.iter().filter(|byte| **byte == wanted).count();
        Ok(Self {
            path: path.to_owned(),
            has_byte_order_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            line_ending: if 2 * count(b'\r') > count(b'\n') {
                "\r\n"
            } else {
                "\n"
            },
            text: Source::decode(path, bytes)?.text().to_owned(),
        })
    }

    /// Where the file is a link, this writes the one that it leads to.
    pub fn to_edit(&self, workspace: &Workspace) -> Result<FileEdit> {
        let real = workspace.confine(&self.path)?;
        let path = real.strip_prefix(workspace.root()).unwrap_or(&real);
        Ok(FileEdit::write(path.to_slash_lossy(), self.bytes()))
    }

    /// The file as UTF-8, with the byte order mark and the line endings that it was saved with.
    fn bytes(&self) -> Vec<u8> {
        let mut text = self.text.replace('\n', self.line_ending);
        if self.has_byte_order_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        text.into_bytes()
    }

    /// Sets the field that `keys` lead to, and adds the maps that are missing on the way.
    pub fn set(&mut self, keys: &[&str], value: Value) -> Result<()> {
        let root = self.parse(&self.text)?;
        let mut expected = root.to_value();
        let field = slot(&mut expected, keys);
        if *field == value {
            return Ok(());
        }
        *field = value.clone();

        let edited = Layout::new(&self.text).with_field(&root, keys, &value);
        let by_hand = format!("set `{}` to {}", keys.join("."), yaml::emit_flow(&value));
        self.accept(edited, &expected, &by_hand)
    }

    /// Adds an item to the end of the list that `keys` lead to, or starts that list.
    pub fn append(&mut self, keys: &[&str], item: Value) -> Result<()> {
        let root = self.parse(&self.text)?;
        let mut expected = root.to_value();
        let list = slot(&mut expected, keys);
        if list.items().is_empty() {
            return self.set(keys, Value::Array(vec![item]));
        }
        *list = Value::from_iter(list.items().iter().chain([&item]).cloned());

        let edited = Layout::new(&self.text).with_item(&root, keys, &item);
        let by_hand = format!("add {} to `{}`", yaml::emit_flow(&item), keys.join("."));
        self.accept(edited, &expected, &by_hand)
    }

    /// Whether the file gives the field a value.
    fn has(&self, keys: &[&str]) -> bool {
        self.parse(&self.text).is_ok_and(|root| root.has(keys))
    }

    /// Reads the new text back, and refuses it unless just one field has changed. An edit inside a
    /// YAML anchor, for example, also changes every alias of it.
    fn accept(&mut self, edited: Option<String>, expected: &Value, by_hand: &str) -> Result<()> {
        let is_right = |text: &String| {
            self.parse(text)
                .is_ok_and(|root| root.to_value() == *expected)
        };
        let Some(edited) = edited.filter(is_right) else {
            let message = format!(
                "{} is laid out in a way that zonegen cannot edit safely, as when a YAML anchor is shared",
                self.path
            );
            return Err(error(message)
                .hint(format!("{by_hand} yourself, then run this again"))
                .into());
        };
        self.text = edited;
        Ok(())
    }

    fn parse(&self, text: &str) -> Result<Node> {
        yaml::parse_one(Source::new(&self.path, text))
    }
}
