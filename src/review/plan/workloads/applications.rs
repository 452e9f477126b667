//! The Applications whose sources differ between the target and the build.
//!
//! The spec that the target was built from is not at hand, so both sides are read from the files.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::compile::layout::{File, Part};
use crate::compile::parameters::AddonParameters;
use crate::kube::application::{self, rendered_sources};
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::plan::managed::Side;
use crate::review::plan::{Parting, Plan, app_of_application};
use crate::review::rendered::{Capabilities, Renderer, Request};

pub struct Change {
    /// Such as `shop/prod/api`.
    pub part: String,
    pub cluster: String,
    pub before: Option<Published>,
    pub after: Option<Published>,
}

/// An Application, as one side's files give it.
pub struct Published {
    pub body: Value,
    /// Those that are not zonegen's own files, which the plan compares already.
    pub sources: Vec<Value>,
    /// The value files that are in the target, by the names that the sources give them.
    built_files: BTreeMap<String, String>,
}

/// A source that `renderer` reads from a checkout may have changed, whatever the files say.
pub fn changes(plan: &Plan, renderer: &dyn Renderer) -> Vec<Change> {
    let mut parts: Vec<Part> = plan.groups.iter().map(|group| group.part).collect();
    if renderer.has_checkouts() {
        parts.extend(plan.files.keys().map(|path| Part::of(path)));
    }
    parts.sort_by_cached_key(|part| part.prefix());
    parts.dedup();
    for group in &plan.groups {
        if group.parting == Some(Parting::Now) {
            parts.retain(|part| *part != group.part);
        }
    }

    let mut changes = Vec::new();
    for part in parts {
        let mut before = applications_of(part, plan.trunk.before());
        let mut after = applications_of(part, plan.trunk.after());
        let names: BTreeSet<String> = before.keys().chain(after.keys()).cloned().collect();
        for name in names {
            let change = Change {
                cluster: part.cluster().unwrap_or_default().to_owned(),
                before: before.remove(&name),
                after: after.remove(&name),
                part: name,
            };
            if change.may_change_objects(renderer) {
                changes.push(change);
            }
        }
    }
    changes
}

/// By the name of the app or the add-on, such as `shop/prod/api`.
fn applications_of(part: Part, side: &Side) -> BTreeMap<String, Published> {
    let mut applications = BTreeMap::new();
    match part {
        Part::Environment { .. } => {
            for body in side.documents(&(part.folder() + &File::Applications.path())) {
                if body.is(kinds::APPLICATION) {
                    let app = app_of_application(part, body.name()).unwrap_or(body.name());
                    let name = format!("{}/{app}", part.name());
                    applications.insert(name, Published::new(body, side));
                }
            }
        }
        Part::Addon { .. } => {
            let parameters = side.parameters(part);
            if !parameters.is_null() {
                let body = AddonParameters::read(&parameters).to_application();
                applications.insert(part.name(), Published::new(body, side));
            }
        }
        _ => {}
    }
    applications.retain(|_, published| !published.sources.is_empty());
    applications
}

impl Change {
    /// The Application as it will be or, if it is removed, as it was.
    pub fn newer(&self) -> Option<&Published> {
        self.after.as_ref().or(self.before.as_ref())
    }

    fn may_change_objects(&self, renderer: &dyn Renderer) -> bool {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => {
                before.sources != after.sources
                    || before.built_files != after.built_files
                    || before.namespace() != after.namespace()
                    || after.sources.iter().any(|source| renderer.is_local(source))
            }
            // A removed add-on, for one, leaves its objects as they are.
            (Some(before), None) => application::cascades(&before.body),
            (None, after) => after.is_some(),
        }
    }
}

impl Published {
    fn new(body: Value, side: &Side) -> Self {
        let is_own = |source: &Value| {
            side.is_watched_by(source) && side.in_folder(source["path"].text()).is_some()
        };
        let sources = Vec::from_iter(
            rendered_sources(&body)
                .filter(|source| !is_own(source))
                .cloned(),
        );

        let mut built_files = BTreeMap::new();
        for name in sources
            .iter()
            .flat_map(|source| source["helm"]["valueFiles"].items())
        {
            if let Some(text) = built_file(name.text(), &body, side) {
                built_files.insert(name.text().to_owned(), text.to_owned());
            }
        }
        Self {
            body,
            sources,
            built_files,
        }
    }

    pub fn namespace(&self) -> &str {
        self.body["spec"]["destination"]["namespace"].text()
    }

    pub fn requests<'a>(
        &'a self,
        capabilities: &'a Capabilities,
    ) -> impl Iterator<Item = Request<'a>> {
        self.sources.iter().map(move |source| {
            let names = source["helm"]["valueFiles"].items().iter().map(Value::text);
            Request {
                application: &self.body,
                source,
                built_files: names
                    .filter_map(|name| Some((name, self.built_files.get(name)?.clone())))
                    .collect(),
                capabilities,
            }
        })
    }
}

/// The text of a value file such as `$zone/path`, if the Application takes it from the target.
fn built_file<'a>(name: &str, application: &Value, side: &Side<'a>) -> Option<&'a str> {
    let (lender, path) = application::lent_file(application, name)?;
    if !side.is_watched_by(lender) {
        return None;
    }
    side.text(side.in_folder(path)?)
}
