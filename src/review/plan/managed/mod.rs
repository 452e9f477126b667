//! What Argo CD manages, worked out from the target's files alone.
//!
//! The root Application syncs a folder. The ApplicationSets in it make more Applications, which
//! sync other folders or install charts. This module follows that chain on both sides of a build,
//! and whatever the second side lacks is a [`Loss`], whichever edit caused it.
//!
//! | File           | Job |
//! |----------------|-----|
//! | `side`         | The target's files, as they are or as they will be |
//! | `reading`      | Which of those files a source or a generator reads |
//! | `inventory`    | Follows Applications and sets to the objects |
//! | `installation` | A source that is not in those files, such as an app's chart |
//! | `loss`         | Compares two inventories |
//! | `updates`      | What a change to an object that stays destroys |
//! | `unreadable`   | The files of which it cannot be told what they held |
//!
//! The *trunk* is all that the root reaches without a set, and is small. A *branch* is what the
//! sets make of one environment or add-on. Branches are compared one at a time, and only where
//! they can differ, so the work follows the size of the change.

mod installation;
mod inventory;
mod loss;
mod reading;
mod side;
mod unreadable;
mod updates;

pub use loss::{Fate, Loss, LossKind};
pub use side::{Revisions, Side, read_documents};
pub use unreadable::is_unreadable;
pub use updates::{discarded, remake_reason};

use self::inventory::Inventory;
use super::FileChange;
use crate::compile::layout::Part;

/// What the root Application reaches, before and after a build.
pub struct Trunk<'a> {
    before: Inventory<'a>,
    after: Inventory<'a>,
    /// Whether any of the zone's own files changes.
    is_changed: bool,
}

impl<'a> Trunk<'a> {
    pub fn new(revisions: Revisions<'a>) -> Self {
        let of_zone: Vec<&FileChange> = revisions
            .changed_files
            .iter()
            .filter(|file| !has_branch(Part::of(&file.path)))
            .collect();

        let before = Inventory::of_trunk(Side::before(revisions), &of_zone);
        let mut after = Inventory::of_trunk(Side::after(revisions), &of_zone);
        // A set that is deleted takes its Applications with it, even if it is made again at once.
        after.retain_sets(|set| !loss::is_remade(&before, set));
        Self {
            before,
            after,
            is_changed: !of_zone.is_empty(),
        }
    }

    pub fn losses(&self) -> Vec<Loss> {
        if !self.is_changed {
            return Vec::new();
        }
        loss::find(&self.before, &self.after, &self.after)
    }

    /// Whether even a branch whose files stay the same may change.
    pub fn changes_every_branch(&self) -> bool {
        !self.before.has_same_sets(&self.after)
    }

    /// The losses of one environment or add-on, of which `changed_files` differ.
    pub fn branch_losses(&self, part: Part, changed_files: &[FileChange]) -> Vec<Loss> {
        if !has_branch(part) {
            return Vec::new();
        }
        let before = self.before.branch(part, changed_files);
        if before.is_empty() {
            return Vec::new();
        }
        loss::find(
            &before,
            &self.after.branch(part, changed_files),
            &self.after,
        )
    }

    pub fn before(&self) -> &Side<'a> {
        self.before.side()
    }

    pub fn after(&self) -> &Side<'a> {
        self.after.side()
    }
}

fn has_branch(part: Part) -> bool {
    part.cluster().is_some()
}
