//! An installation's `custom-values.yaml`. It remembers which of its values were asked for, so that
//! the user can be told of all the others.

use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, Span, is_within, pointer};

pub struct CustomValues {
    root: Node,
    /// The pointers of the values that were asked for.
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

    /// Empty text counts as unset, as it does for Helm.
    pub(super) fn take_text(&mut self, pointer: &str) -> Option<String> {
        self.take(pointer)?
            .text()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    }

    /// The name and the line of each field that nobody asked for.
    pub(super) fn untaken(&self) -> Vec<String> {
        self.untaken_below(&self.root, "")
    }

    fn untaken_below(&self, node: &Node, parent: &str) -> Vec<String> {
        let mut untaken = Vec::new();
        for (key, value) in node.entries() {
            let field = pointer::child(parent, key);
            if self.taken.contains(&field) {
                continue;
            }

            let is_partly_taken = self.taken.iter().any(|taken| is_within(taken, &field));
            if is_partly_taken {
                untaken.extend(self.untaken_below(value, &field));
            } else {
                let name = field[1..].replace('/', ".");
                untaken.push(format!("`{name}` ({})", key.span));
            }
        }
        untaken
    }
}
