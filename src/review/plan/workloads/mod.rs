//! The change as workloads see it: each app and add-on whose source changes, rendered on both sides.
//!
//! | File           | Job |
//! |----------------|-----|
//! | `applications` | Finds the Applications that change, in the target's files |
//! | `release`      | Compares the two renderings of one, less their noise |
//! | `sections`     | Says once what several have in common |

mod applications;
mod release;
mod sections;

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

pub use release::Release;

use self::applications::{Change, Published};
use self::sections::Outcome;
use super::Plan;
use super::diff::ObjectDiff;
use super::risks::{Risk, RiskKind};
use crate::kube::schema::Crds;
use crate::review::rendered::{Renderer, Rendering, SOURCE_UNAVAILABLE, Stage};
use crate::text::{Error, Result};
use crate::zone::model::Cluster;

/// `diff --format json` prints these structs, so their fields are released.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadDiff {
    pub images: Vec<Shared<ImageChange>>,
    /// Those with the gravest risks come first.
    pub changes: Vec<Shared<Section>>,
    /// How many fields were left out as noise.
    pub folded: usize,
    /// The apps whose repository could not be fetched, so that a checkout stood in on both sides.
    pub old_from_checkout: Vec<String>,
}

/// What is the same in several apps or add-ons.
#[derive(Serialize)]
pub struct Shared<T> {
    /// Such as `shop/prod/api`.
    pub parts: Vec<String>,
    #[serde(flatten)]
    pub change: T,
}

#[derive(Clone, Serialize)]
pub struct ImageChange {
    /// `Kind/name`.
    pub workload: String,
    pub container: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Section {
    pub risks: Vec<Risk>,
    pub objects: Vec<ObjectDiff>,
    /// The workloads whose pods are replaced, though all that changes in them is noise.
    pub restarts: Vec<String>,
}

pub struct Comparer<'a> {
    /// Renders what the build would publish.
    pub stage: &'a Stage<'a>,
    /// Renders what is published, for which no checkout stands in.
    pub published: &'a dyn Renderer,
    /// Is called after each Application, with how many there are.
    pub on_progress: &'a (dyn Fn(usize) + Sync),
}

impl Comparer<'_> {
    pub fn compare(&self, plan: &Plan) -> WorkloadDiff {
        let changes = applications::changes(plan, self.stage.renderer);
        let outcomes = changes.par_iter().map(|change| {
            let outcome = self.outcome(change);
            (self.on_progress)(changes.len());
            outcome
        });
        sections::gather(outcomes.collect())
    }

    fn outcome(&self, change: &Change) -> Outcome {
        let mut before = self.render(change, change.before.as_ref(), self.published);
        let is_old_from_checkout =
            before.as_ref().is_err_and(is_unavailable) && self.has_checkout_for(change);
        if is_old_from_checkout {
            before = self.render(change, change.before.as_ref(), self.stage.renderer);
        }
        let after = self.render(change, change.after.as_ref(), self.stage.renderer);

        let mut outcome = match (before, after) {
            (Ok(before), Ok(after)) => {
                Outcome::of(change, &Release::between(change, before, after))
            }
            (before, after) => {
                let old = before.err().map(|fault| not_rendered("old", &fault));
                let new = after.err().map(|fault| not_rendered("new", &fault));
                Outcome::of_risks(change, new.into_iter().chain(old).collect())
            }
        };
        outcome.is_old_from_checkout = is_old_from_checkout;
        outcome
    }

    fn has_checkout_for(&self, change: &Change) -> bool {
        let mut sources = change
            .before
            .iter()
            .flat_map(|published| &published.sources);
        sources.any(|source| self.stage.renderer.is_local(source))
    }

    /// One rendering for each source. A side that has no such Application has none.
    fn render(
        &self,
        change: &Change,
        side: Option<&Published>,
        renderer: &dyn Renderer,
    ) -> Result<Vec<Rendering>> {
        let Some(published) = side else {
            return Ok(Vec::new());
        };
        let apis = self.stage.apis(self.cluster_of(change));
        let requests = published.requests(&apis.capabilities);
        let mut renderings: Vec<Rendering> = requests
            .map(|request| renderer.render(&request))
            .collect::<Result<_>>()?;

        let mut schemas = apis.schemas.clone();
        let objects = renderings.iter().flat_map(|rendering| &rendering.objects);
        schemas.apply(Arc::new(Crds::among(objects.map(|object| &object.body))));
        for object in renderings
            .iter_mut()
            .flat_map(|rendering| &mut rendering.objects)
        {
            object.put_in_namespace(published.namespace(), &schemas);
        }
        Ok(renderings)
    }

    /// A cluster that has left the spec is taken to be like Argo CD's own.
    fn cluster_of(&self, change: &Change) -> &Cluster {
        let zone = &self.stage.compiler.zone;
        zone.cluster_named(&change.cluster)
            .unwrap_or(zone.argocd_cluster())
    }
}

fn is_unavailable(fault: &Error) -> bool {
    fault
        .findings
        .iter()
        .any(|finding| *finding.code == SOURCE_UNAVAILABLE)
}

fn not_rendered(side: &str, fault: &Error) -> Risk {
    let causes = fault
        .findings
        .iter()
        .map(|finding| finding.redact(&finding.message));
    Risk {
        kind: RiskKind::NotRendered,
        message: format!(
            "the {side} side failed to render, so what changes is not known: {}",
            Vec::from_iter(causes).join("; ")
        ),
    }
}

impl WorkloadDiff {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}
