//! What `build --push` and `check --remote` share, so that both come to the same verdict.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::rendering::{self, SourceArgs};
use crate::repo::publish::Build;
use crate::review::plan::Plan;
use crate::review::rendered::Selection;
use crate::review::verify;
use crate::text::{Error, Finding, Result, Severity, error, quoted};

/// Verifies what a push changes, where the setting `verify` asks for that.
#[derive(Default)]
pub struct Verifier {
    /// The parts that were verified already, by their zone. A push may be tried several times.
    verified: RefCell<HashMap<String, HashSet<String>>>,
}

impl Verifier {
    /// Returns the warnings.
    pub fn verify_changes(&self, build: &Build, plan: &Plan) -> Result<Vec<Finding>> {
        let zone = &build.compiler.zone;
        let mut by_zone = self.verified.borrow_mut();
        let verified = by_zone.entry(zone.name.to_string()).or_default();
        let mut parts = verify::due_before_push(zone, plan);
        parts.retain(|part| !verified.contains(part));
        if parts.is_empty() {
            return Ok(Vec::new());
        }
        verified.extend(parts.iter().cloned());

        let sources = SourceArgs::default().open(&[zone])?;
        let verdict = rendering::verify(&build.compiler, &sources, &Selection::Only(parts))?;
        if verdict.count(Severity::Error) > 0 {
            let found = Error::from(verdict.findings);
            return Err(found.noting("nothing was pushed, since the spec sets `verify: true`"));
        }
        Ok(verdict.findings)
    }
}

/// The names that `--only` takes say nothing of their zone.
pub fn require_one_zone(zones: &[String], only: &[String]) -> Result<()> {
    if only.is_empty() || zones.len() == 1 {
        return Ok(());
    }
    let hint = format!("name one of {} before --only", quoted(zones));
    Err(error("--only is for one zone").hint(hint).into())
}
