//! An installation's `custom-values.yaml`. It remembers which of its values were taken over into
//! the zone, so that the user can be told of all the others.

use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, Span, is_within, pointer};

pub struct CustomValues {
    root: Node,
    /// The pointers that were given to [`Self::take`].
    taken: Vec<String>,
}

impl CustomValues {
    pub fn parse(source: Source) -> Result<Self> {
        Ok(Self {
            root: yaml::parse_one(source.private())?,
            taken: Vec::new(),
        })
    }

    pub(super) fn span(&self) -> &Span {
        &self.root.span
    }

    /// The value at a JSON pointer, which counts as carried over from then on.
    pub(super) fn take(&mut self, pointer: &str) -> Option<&Node> {
        self.taken.push(pointer.to_owned());
        pointer::keys(pointer)
            .iter()
            .try_fold(&self.root, |node, key| node.get(key))
    }

    /// Takes the text at a JSON pointer. Empty text counts as unset, as it does for Helm.
    pub(super) fn take_text(&mut self, pointer: &str) -> Option<String> {
        self.take(pointer)?
            .text()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    }

    /// A note for each field that was never taken, with its dotted name and its line.
    pub(super) fn leftover_notes(&self) -> Vec<String> {
        let root_pointer = "";
        self.leftover_notes_below(&self.root, root_pointer)
    }

    fn leftover_notes_below(&self, node: &Node, node_pointer: &str) -> Vec<String> {
        let mut notes = Vec::new();
        for (key, value) in node.entries() {
            let field = pointer::child(node_pointer, key);
            if self.taken.contains(&field) {
                continue;
            }

            let is_partly_taken = self.taken.iter().any(|taken| is_within(taken, &field));
            if is_partly_taken {
                notes.extend(self.leftover_notes_below(value, &field));
            } else {
                let name = field["/".len()..].replace('/', ".");
                notes.push(format!("`{name}` ({})", key.span));
            }
        }
        notes
    }
}
