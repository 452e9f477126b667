//! The deletions of a group that stays: one for each object, app or secret that it loses.

use super::{CONSOLE, Deletion, cause};
use crate::compile::layout::{File, Folder, Part, is_sealed_file};
use crate::kube::{Manifest, kinds};
use crate::review::plan::Group;
use crate::review::plan::managed::{Fate, Loss, LossKind, Side};
use crate::text::on_one_line;
use crate::zone::model::{Owner, SecretRef};
use crate::zone::names::{CONSOLE_GUARDRAILS, CONSOLE_VAULT};

impl Group<'_> {
    /// What to ask for a loss in a group that stays.
    pub(super) fn deletion_of(&self, loss: &Loss) -> Option<Deletion> {
        let owner = self.part.name();
        if loss.is_harmless {
            return None;
        }
        if loss.is_made_from_file() {
            return self.deletion_of_generated(loss);
        }
        if let Some(app) = self.app_of(loss) {
            let app = format!("{owner}/{app}");
            return Some(Deletion::new(app.clone(), describe_app(&app, loss)));
        }

        let name = if self.is_of_console(loss) {
            CONSOLE.to_owned()
        } else if self.part == Part::Bootstrap {
            Folder::ArgoCd.path().into_owned()
        } else {
            format!("{owner}/{}", loss.set.as_ref().unwrap_or(&loss.object.name))
        };
        let title = loss.title();
        let description = match &loss.kind {
            LossKind::Leaves { .. } if loss.is_generator => {
                format!("{title}, with what it deployed")
            }
            LossKind::Leaves { .. } if loss.object.kind == kinds::SOPS_SECRET.name => {
                format!("secret {name} (after a rename, `zonegen secret mv` keeps its values)")
            }
            LossKind::Leaves {
                fate: Fate::Kept, ..
            } => format!("{title} of {owner}, from git alone: it stays in the cluster, unmanaged"),
            LossKind::Leaves { .. } => format!("{title} of {owner}, with any data"),
            LossKind::Discards { what } => format!("{what}, from {title} of {owner}"),
            _ => format!("{title} of {owner}, with any data: {}", cause(loss)),
        };
        Some(Deletion::new(name, description))
    }

    /// What to ask for an Application that a set makes, where the group does not go with it.
    fn deletion_of_generated(&self, loss: &Loss) -> Option<Deletion> {
        let name = self.part.name();
        let description = match (&loss.kind, self.part) {
            // A built-in add-on has only plain manifests, and each is a loss of its own.
            (LossKind::Leaves { .. } | LossKind::Moves { .. }, _) => return None,
            (LossKind::Uninstalls { what }, Part::Addon { .. }) => {
                format!("{what} of add-on {name}, with what it installed")
            }
            (LossKind::Discards { what }, _) => format!("{what}, from {name}"),
            _ => format!("what {name} deployed: {}", cause(loss)),
        };
        Some(Deletion::new(name, description))
    }

    pub(super) fn unreadable_file(&self, path: &str) -> Deletion {
        let owner = self.part.name();
        let file = path.rsplit('/').next().unwrap_or(path);
        let description = format!(
            "whatever {path} held: it cannot be read as plain manifests, \
             and the build overwrites it"
        );
        Deletion::new(format!("{owner}/{file}"), description)
    }

    fn is_of_console(&self, loss: &Loss) -> bool {
        // Of zonegen's own generators, only the console's read another repository.
        let is_consoles = loss.is_generator
            || loss.file == File::Console.path()
            || [CONSOLE_GUARDRAILS, CONSOLE_VAULT].contains(&loss.object.name.as_str());
        is_consoles && self.part == Part::Zone(&Folder::ArgoCd.path())
    }
}

/// A shared secret is known by its file, which names no namespace.
pub fn shared_name(loss: &Loss, before: &Side) -> Option<String> {
    let is_copy = is_sealed_file(&loss.file)
        && (before.documents(&loss.file).iter()).any(|file| file.namespace().is_empty());
    is_copy.then(|| on_one_line(&SecretRef::new(Owner::Zone, &loss.object.name)))
}

fn describe_app(app: &str, loss: &Loss) -> String {
    match &loss.kind {
        LossKind::Leaves { .. } => format!("app {app}, with everything that it deployed"),
        LossKind::Moves { .. } | LossKind::Uninstalls { .. } => format!(
            "app {app} as it is now: its chart, folder, Helm release, names or namespace change"
        ),
        LossKind::Discards { what } => format!("{what}, from app {app}"),
        _ => format!(
            "app {app}, with everything that it deployed: {}",
            cause(loss)
        ),
    }
}
