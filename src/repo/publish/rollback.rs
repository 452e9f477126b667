//! The rollback guard: keeps a build from an outdated checkout of the spec from undoing newer work.
//! It goes by the `Zonegen-Spec` trailer of the target's last build.

use super::base::Base;
use crate::repo::git::{SpecRepository, SpecState};
use crate::text::{Finding, error, warning};

const TRUST_HINT: &str = "make `git status` work in the spec repository";

impl Base<'_> {
    /// The refusal, if the target was last built from a spec that is ahead of this checkout.
    pub fn rollback_refusal(&self) -> Option<Finding> {
        self.specs_ahead().map(|(_, refusal)| refusal).next()
    }

    /// Each spec that the target was built from and that this checkout would undo, with the refusal.
    pub fn specs_ahead(&self) -> impl Iterator<Item = (&SpecState, Finding)> {
        let published = self.last_build.iter().flat_map(|build| &build.specs);
        published.filter_map(|spec| Some((spec, self.refusal_to_undo(spec)?)))
    }

    fn refusal_to_undo(&self, published: &SpecState) -> Option<Finding> {
        let spec = SpecRepository::of(self.build.workspace);

        if !spec.includes(&published.commit) {
            return Some(match spec.fault() {
                Some(cause) => error(unreadable_spec(&cause)).hint(TRUST_HINT),
                None => rollback_error(
                    published,
                    "which this checkout does not include",
                    "pull the spec (in CI, fetch its whole history)",
                ),
            });
        }

        if published.is_dirty
            && let Some(checkout) = self.build.spec_state()
            && checkout.commit == published.commit
            && !checkout.is_dirty
        {
            return Some(rollback_error(
                published,
                "with changes that were never committed",
                "have their author commit them",
            ));
        }
        None
    }

    /// The warning, if the guard has nothing to go by. It is no refusal, since a hand edit and a
    /// squashed build look the same, and some teams squash every build.
    pub fn rollback_doubt(&self) -> Option<Finding> {
        if let Some(cause) = SpecRepository::of(self.build.workspace).fault() {
            return Some(warning(unreadable_spec(&cause)).hint(TRUST_HINT));
        }
        if !self.is_of_unknown_origin {
            return None;
        }

        let message = format!(
            "cannot tell whether this build undoes newer work: \
             the last change to {} is a hand edit, or a build whose trailers are not at hand",
            self.build.compiler.zone.target.path
        );
        Some(warning(message).hint(
            "check that the spec is up to date; in a shallow clone run `git fetch --unshallow`, \
             and keep the Zonegen- trailers when you squash",
        ))
    }
}

fn unreadable_spec(cause: &str) -> String {
    format!(
        "cannot tell whether this build undoes newer work, \
         since git cannot read the spec repository:\n{cause}"
    )
}

fn rollback_error(published: &SpecState, what_is_missing: &str, next_step: &str) -> Finding {
    let commit = &published.commit;
    error(format!(
        "the target was last built from spec commit {commit:.12}, {what_is_missing}"
    ))
    .hint(format!(
        "{next_step}; to undo that work on purpose, add --allow-rollback"
    ))
}
