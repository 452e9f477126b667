//! Where a commit differs from what was compiled, because of what the target has. The spec no longer
//! knows the apps of an environment that it lets go of, nor what `--only` holds back.

use std::borrow::Cow;
use std::collections::HashMap;

use git2::Oid;

use super::base::Base;
use super::target::TargetRepository;
use crate::compile::Files;
use crate::compile::generate::{Published, environment_folder};
use crate::compile::layout::{File, Folder, Part};
use crate::compile::parameters::EnvironmentParameters;
use crate::kube::{Manifest, kinds};
use crate::repo::git::Amendments;
use crate::review::plan::{FileChange, read_documents};
use crate::text::{Finding, Result, error};
use crate::zone::model::Environment;
use crate::zone::names::DEFAULT_DENY;
use crate::zone::resolve::NAME_COLLISION;

impl TargetRepository<'_> {
    /// `changes` are those from the commit `tip` to the compiled files.
    pub fn amendments(&self, tip: Option<Oid>, changes: &[FileChange]) -> Result<Amendments> {
        let compiler = &self.build.compiler;
        let mut files = Files::new();

        for of_part in changes.chunk_by(|one, next| Part::of(&one.path) == Part::of(&next.path)) {
            let part = Part::of(&of_part[0].path);
            if matches!(part, Part::Environment { .. })
                && let Some(entry) = compiler.zone.letting_go(&part.name())
                && let Some(published) = published(part, of_part)?
            {
                files.extend(compiler.let_go_files(entry, published));
            }
        }

        for environment in &compiler.zone.environments {
            if environment.is_observed && self.has_default_deny(tip, environment)? {
                files.extend(compiler.lifting_files(environment));
            }
        }
        Ok(files
            .into_iter()
            .map(|(path, text)| (path, Some(text)))
            .collect())
    }

    /// Whether the environment's namespace was last published with zonegen's default-deny, which
    /// stays in the cluster whatever has happened since.
    fn has_default_deny(&self, tip: Option<Oid>, environment: &Environment) -> Result<bool> {
        let Some(tip) = tip else {
            return Ok(false);
        };
        let zone = &self.build.compiler.zone;
        let folder = format!(
            "{}/{}",
            zone.target.path,
            environment_folder(zone, environment)
        );
        let last = self
            .repository
            .last_with(tip, &format!("{folder}{}", File::Namespace.path()))?;

        let path = format!("{folder}{}", File::Policies.path());
        let Some(text) = self.repository.read(last, &path)? else {
            return Ok(false);
        };
        // A file that a hand edit has broken had it too, most likely.
        Ok(read_documents(&path, &text).is_none_or(|policies| {
            policies.iter().any(|policy| {
                policy.name() == DEFAULT_DENY && policy.namespace() == environment.namespace.value
            })
        }))
    }

    /// The base for publishing only the parts with these names, and what they need.
    pub fn narrow<'t>(&'t self, whole: Base<'t>, names: &[String]) -> Result<Base<'t>> {
        let share = whole.plan().share_for(names)?;

        let mut amendments = whole.amendments_of_files();
        let snapshot = self.snapshot.with(&amendments);
        let changes = self.repository.compare(&snapshot, whole.folder)?.changes;
        for FileChange { path, old } in changes {
            if share.includes(&path) {
                continue;
            }
            if old
                .as_ref()
                .is_some_and(|text| text.starts_with(FileChange::NO_TEXT))
            {
                let odd = error(format!(
                    "{} is no text, and cannot be held back",
                    path.escape_debug()
                ));
                return Err(odd
                    .hint("remove it from the target, or publish the whole zone")
                    .into());
            }
            amendments.insert(path, old);
        }

        let mut base = self.base_amended(whole.tip, amendments)?;
        base.share = Some(share);
        Ok(base)
    }
}

impl Base<'_> {
    /// Refuses an Application or an AppProject with the name of one that only the target still has.
    /// Among those that the spec declares, the compiler has done so.
    pub fn name_collisions(&self) -> Vec<Finding> {
        let mut kept = HashMap::new();
        for path in self.amendments.keys() {
            kept.extend(self.children_in(path).map(|title| (title, Part::of(path))));
        }
        if kept.is_empty() {
            return Vec::new();
        }

        let mut collisions = Vec::new();
        for FileChange { path, .. } in &self.changes {
            for title in self.children_in(path) {
                if let Some(holder) = kept.get(&title).filter(|holder| **holder != Part::of(path)) {
                    let (new, old) = (Part::of(path).name(), holder.name());
                    let message = format!("{new} would get {title}, which {old} has in the target");
                    let hint =
                        format!("choose another name, or first publish the deletion of {old}");
                    collisions.push(NAME_COLLISION.finding(message).hint(hint));
                }
            }
        }
        collisions
    }

    /// `Kind/name` of what an environment's parent applies from a file of the new commit.
    fn children_in(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let documents = match self.files.get(path) {
            Some(text) if is_for_parent(path) => read_documents(path, text),
            _ => None,
        };
        documents.into_iter().flatten().map(|child| child.title())
    }
}

fn is_for_parent(path: &str) -> bool {
    let part = Part::of(path);
    matches!(part, Part::Environment { .. })
        && Folder::ArgoCd.holds(path.trim_start_matches(&part.folder()))
}

/// `None` if the target has only leftovers of the environment, such as hooks.
fn published<'a>(part: Part<'a>, files: &[FileChange]) -> Result<Option<Published<'a>>, Finding> {
    let parameters_path = part.parameters();
    let mut parameters = None;
    let mut children = Vec::new();

    for FileChange { path, old } in files {
        let is_parameters = Some(path) == parameters_path.as_ref();
        if !is_parameters && !is_for_parent(path) {
            continue;
        }
        let Some(text) = old else {
            continue;
        };
        let Some(documents) = read_documents(path, text) else {
            let message = format!(
                "{} cannot be let go, since {path} cannot be read",
                part.name()
            );
            return Err(error(message).hint("undo the hand edit of that file in the target"));
        };
        if is_parameters {
            parameters = documents.first().map(EnvironmentParameters::read);
        } else {
            children.extend(documents);
        }
    }

    children.retain(|child| child.is(kinds::APPLICATION) || child.is(kinds::APP_PROJECT));
    Ok(parameters.map(|parameters| Published {
        part,
        parameters,
        children,
    }))
}

/// The compiled files with the amendments made.
pub fn amended<'a>(files: &'a Files, amendments: &Amendments) -> Cow<'a, Files> {
    let mut files = Cow::Borrowed(files);
    for (path, text) in amendments {
        match text {
            Some(text) => files.to_mut().insert(path.clone(), text.clone()),
            None => files.to_mut().remove(path),
        };
    }
    files
}
