//! Names each loss that needs consent, as `--allow-delete` takes it.
//!
//! A loss needs consent unless it is known to be harmless. Where an environment or an add-on goes
//! as a whole, one name stands for all that goes with it.
//!
//! | File     | Names |
//! |----------|-------|
//! | `whole`  | An environment or an add-on that goes or moves with all that it has |
//! | `single` | Each loss of a group that stays |
//! | `zone`   | The clusters, the Argo CD and the console that go or move |

mod single;
mod whole;
mod zone;

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use self::whole::Placements;
use super::managed::{Loss, LossKind, Side};
use super::{Action, Group, Plan, app_of_application, consent};
use crate::compile::layout::Part;
use crate::kube::kinds;
use crate::text::on_one_line;

/// The name of consent for all that belongs to the console.
const CONSOLE: &str = "console";

#[derive(Clone, Serialize)]
pub struct Deletion {
    /// The name that `--allow-delete` takes. Consent to a name also covers every name below it.
    pub name: String,
    /// For a copy of a shared secret: `all/<name>`, which consents to the loss of every copy.
    #[serde(skip)]
    pub shared_name: Option<String>,
    /// Whether other copies of that secret go too.
    #[serde(skip)]
    is_one_of_many: bool,
    pub description: String,
    #[serde(rename = "protected")]
    pub is_protected: bool,
    /// The reason that `retired` gives, if an entry there consents to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<String>,
    /// Whether it is of an environment that leaves git, while all of it runs on.
    #[serde(skip)]
    pub is_let_go: bool,
    #[serde(skip)]
    pub abandoned_addon: Option<AbandonedAddon>,
}

/// An add-on that Argo CD stops managing. It keeps running until someone uninstalls it.
#[derive(Clone)]
pub struct AbandonedAddon {
    pub name: String,
    pub namespace: String,
    /// Whether it is installed in another namespace now, and so still needs its cluster-wide objects.
    pub has_moved: bool,
}

impl Plan<'_> {
    pub fn deletions(&self) -> Vec<Deletion> {
        let loses_a_group = self
            .groups
            .iter()
            .any(|group| group.action == Action::Delete);
        let placements = if loses_a_group {
            whole::placements(self.files)
        } else {
            Placements::new()
        };

        let mut deletions: Vec<Deletion> = self
            .groups
            .par_iter()
            .flat_map_iter(|group| group.deletions(self.trunk.before(), &placements))
            .collect();

        mark_copies(&mut deletions);
        for deletion in &mut deletions {
            deletion.retired = consent::retirement_of(deletion, self.zone);
        }

        // The marker comes last, and what it says of the console stands for all its objects.
        if let Some(last) = deletions
            .iter()
            .rposition(|deletion| deletion.name == CONSOLE)
        {
            let after_last = deletions.split_off(last);
            deletions.retain(|deletion| deletion.name != CONSOLE);
            deletions.extend(after_last);
        }
        deletions
    }
}

/// Marks each copy of a shared secret of which other copies go too.
fn mark_copies(deletions: &mut [Deletion]) {
    let mut copies: HashMap<String, usize> = HashMap::new();
    for shared in deletions.iter().flat_map(|deletion| &deletion.shared_name) {
        *copies.entry(shared.clone()).or_default() += 1;
    }
    for deletion in deletions {
        if let Some(shared) = &deletion.shared_name {
            deletion.is_one_of_many = copies.get(shared).is_some_and(|count| *count > 1);
        }
    }
}

impl Deletion {
    /// The flag that consents to it, as a shell takes it.
    pub(super) fn consenting_flag(&self) -> String {
        let name = match &self.shared_name {
            Some(shared) if self.is_one_of_many => shared,
            _ => &self.name,
        };
        // Only a NUL byte cannot be quoted, and nobody could type one as an argument.
        let name = shlex::try_quote(name).unwrap_or_default();
        format!("--allow-delete {name}")
    }

    fn new(name: String, description: String) -> Self {
        Self {
            // As it is printed, so that it can be typed.
            name: on_one_line(&name),
            shared_name: None,
            is_one_of_many: false,
            description,
            is_protected: false,
            retired: None,
            is_let_go: false,
            abandoned_addon: None,
        }
    }
}

impl Group<'_> {
    fn deletions(&self, before: &Side, placements: &Placements) -> Vec<Deletion> {
        if let Some(parting) = self.parting {
            return Vec::from_iter(self.parting_deletion(parting, before));
        }
        if self.goes_as_a_whole() {
            return vec![self.whole_deletion(before, placements)];
        }

        let mut deletions = Vec::new();
        if self.part == Part::Marker && self.action != Action::Create {
            deletions = zone::find(&self.change());
        }
        for loss in &self.losses {
            if let Some(mut deletion) = self.deletion_of(loss) {
                deletion.shared_name = single::shared_name(loss, before);
                deletions.push(deletion);
            }
        }
        for path in &self.unreadable {
            deletions.push(self.unreadable_file(path));
        }

        let mut described = HashSet::new();
        deletions.retain(|deletion| described.insert(deletion.description.clone()));
        deletions
    }

    /// The app's name, if the loss is of one of an environment's own Applications.
    fn app_of<'l>(&self, loss: &'l Loss) -> Option<&'l str> {
        if !loss.object.is(kinds::APPLICATION) {
            return None;
        }
        app_of_application(self.part, &loss.object.name)
    }
}

/// Why something that is still in the spec is lost.
fn cause(loss: &Loss) -> String {
    match &loss.kind {
        LossKind::Leaves { .. } => format!("Argo CD would no longer have {}", loss.title()),
        LossKind::Moves { to, .. } => format!("it moves to {} at {}", to.namespace, to.cluster),
        LossKind::Uninstalls { what } => format!("it no longer installs {what}"),
        LossKind::Remade { reason } => (*reason).to_owned(),
        LossKind::RemadeAsEver => "it is replaced by force at each sync".to_owned(),
        LossKind::Discards { what } => format!("it loses {what}"),
        LossKind::BecomesPlain { what } => format!("it reads {what} as plain manifests"),
        LossKind::Unclear { field } => {
            format!("zonegen cannot tell what the change to {field} does")
        }
    }
}
