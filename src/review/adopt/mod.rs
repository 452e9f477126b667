//! Drafts an observed environment from a live namespace, but for its selectors, rules and quota,
//! which `suggest` finds.
//!
//! | File          | Job |
//! |---------------|-----|
//! | `release`     | An app from Helm's record of a release |
//! | `application` | An app from an Argo CD Application, and how to take that over |
//! | `values`      | Keeps secrets out of an app's values |
//!
//! An app whose draft may render to something else than what runs gets `autosync: false`, so that
//! `stage: enforce` does not apply it unseen.

mod application;
mod release;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};

use self::values::KnownSecrets;
use super::live::{Listing, LiveNamespace, Owner, RELEASE_RECORD, short_name};
use crate::kube::annotations::TRACKING_ID;
use crate::kube::names::MAX_LABEL;
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::quoted;
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::UNKNOWN_REPO;
use crate::zone::spec;

const USE_A_SECRET: &str = "have the chart read it from a Secret, often through `existingSecret`";

/// An environment to draft, and all that is known of it.
pub struct Subject<'a> {
    pub zone: &'a Zone,
    pub project: &'a str,
    pub name: &'a str,
    pub cluster: &'a Cluster,
    /// The project as it is declared, if it is.
    pub inherited: Option<&'a spec::Project>,
    pub listing: &'a Listing,
    pub live: &'a LiveNamespace,
    /// Those of Argo CD, for any destination.
    pub applications: &'a [Value],
}

#[derive(Default)]
pub struct Draft {
    /// As the spec writes an environment.
    pub fields: Map<String, Value>,
    /// What could not be worked out.
    pub gaps: Vec<String>,
    /// What to do so that nothing has two owners. Each may have commands on further lines.
    pub handovers: Vec<String>,
}

/// Where an app's objects came from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin<'a> {
    /// By its position among the subject's.
    Application(usize),
    Release(&'a str),
    /// An Application that the cluster does not have.
    Unknown(&'a str),
}

/// One app as the cluster knows it.
struct Found {
    /// Of its Application or its release.
    name: String,
    source: Value,
    values: Value,
    /// The text of the chart's templates that make a Secret.
    secret_templates: String,
    /// Why the source may give something else than what runs.
    gaps: Vec<String>,
    is_synced_by_hand: bool,
}

/// Whether Argo CD may have applied some of the objects, so that its Applications must be read.
pub fn may_have_applications(live: &LiveNamespace) -> bool {
    let mut owners = live
        .objects
        .iter()
        .map(|object| &object.owner)
        .chain([&live.owner]);
    owners.any(|owner| {
        owner.application.is_some() || (owner.instance.is_some() && owner.release.is_none())
    })
}

impl<'a> Subject<'a> {
    pub fn draft(&self) -> Draft {
        let mut draft = Draft::default();
        draft.set("stage", "observe");
        if self.namespace() != format!("{}-{}", self.project, self.name) {
            draft.set("namespace", self.namespace());
        }
        if self.zone.clusters.len() > 1 {
            draft.set("cluster", self.cluster.name.as_str());
        }
        if let Some(mesh) = self.cluster.mesh() {
            let labels = &self.listing.namespace["metadata"]["labels"];
            let mut wanted = mesh.namespace_labels.iter();
            draft.set("mesh", wanted.all(|(key, value)| labels[key] == *value));
        }

        self.add_apps(&mut draft);
        self.add_secrets(&mut draft);
        self.pause_for_tracked_namespace(&mut draft);
        self.note_strays(&mut draft);
        draft
    }

    fn namespace(&self) -> &'a str {
        self.listing.namespace.name()
    }

    fn application_name(&self, part: &str) -> String {
        format!(
            "{}-{}-{}-{part}",
            self.project, self.cluster.name, self.name
        )
    }

    fn origin_of(&self, owner: &'a Owner) -> Option<Origin<'a>> {
        if owner.application == Some(self.application_name("namespace")) {
            return None;
        }
        // Argo CD 2 may have taken a release over, and left only its label.
        let name = owner.application.as_ref().or(owner.instance.as_ref());
        let position = self.applications.iter().position(|application| {
            name.is_some_and(|name| name == application.name())
                && application["spec"]["destination"]["namespace"] == self.namespace()
        });
        (position.map(Origin::Application))
            .or(owner.release.as_deref().map(Origin::Release))
            .or(owner.application.as_deref().map(Origin::Unknown))
    }

    fn add_apps(&self, draft: &mut Draft) {
        let objects = self.live.objects.iter();
        let origins: BTreeSet<Origin> = objects
            .filter_map(|object| self.origin_of(&object.owner))
            .collect();
        let secrets = KnownSecrets::of(self.listing);

        let mut apps = BTreeMap::new();
        for origin in origins {
            let mut found = self.read_app(&origin);
            let name = self.app_name(&found.name, &apps);
            draft.handovers.extend(self.handover(&origin, &name));

            let removed = secrets.remove_from(&mut found.values, &found.secret_templates);
            if !removed.is_empty() {
                found.gaps.push(format!(
                    "what may be secret is left out, and a list as a whole: {}; {USE_A_SECRET}",
                    quoted(removed)
                ));
            }
            let app = self.write_app(&name, found, draft);
            apps.insert(name, app);
        }

        for name in self
            .inherited
            .iter()
            .flat_map(|project| project.apps.names())
        {
            apps.entry(name.to_string())
                .or_insert(json!({"enabled": false}));
        }
        if !apps.is_empty() {
            draft.set("apps", json!(apps));
        }
    }

    fn read_app(&self, origin: &Origin) -> Found {
        match *origin {
            Origin::Application(position) => application::read(&self.applications[position]),
            Origin::Release(name) => release::read(name, self),
            Origin::Unknown(name) => {
                let why = format!(
                    "the cluster has no Application {name}; if another has it, give --argocd-context"
                );
                Found::unknown(name, why)
            }
        }
    }

    /// The steps that pass the objects from `origin` to the new app.
    fn handover(&self, origin: &Origin, app: &str) -> Option<String> {
        match *origin {
            Origin::Application(position) => {
                let old = &self.applications[position];
                Some(application::handover(old, &self.application_name(app)))
            }
            Origin::Release(name) => Some(release::handover(name, self.namespace())),
            Origin::Unknown(_) => None,
        }
    }

    fn app_name(&self, own_name: &str, taken: &BTreeMap<String, Value>) -> String {
        let plain = own_name
            .strip_prefix(&self.application_name(""))
            .unwrap_or(own_name);
        let is_inherited = self
            .inherited
            .is_some_and(|project| project.apps.get(plain).is_some());
        let short = short_name(plain, [self.project, self.name, self.namespace()]);
        let name = if is_inherited || taken.contains_key(&short) {
            plain.replace('.', "-")
        } else {
            short
        };

        // The name of its Application must fit. Its release keeps its own.
        let room = MAX_LABEL.saturating_sub(self.application_name("").len());
        let cut = |room| {
            let start: String = name.chars().take(room).collect();
            start.trim_end_matches('-').to_owned()
        };
        match cut(room) {
            fitting if !taken.contains_key(&fitting) => fitting,
            _ => format!("{}-{}", cut(room.saturating_sub(3)), taken.len() + 1),
        }
    }

    fn write_app(&self, name: &str, mut found: Found, draft: &mut Draft) -> Value {
        let mut app = json!({"source": found.source.take()});
        if found.values.entries().next().is_some() {
            app["source"]["values"] = found.values.take();
        }
        match self.inherited.and_then(|project| project.apps.get(name)) {
            Some(inherited) => override_inherited(inherited, &mut app, &mut found.gaps),
            None => drop_defaults(name, &mut app["source"]),
        }

        if app["source"]["repo"] == UNKNOWN_REPO {
            draft.gaps.push(format!(
                "app `{name}`: the cluster does not know its repository, so replace {UNKNOWN_REPO}"
            ));
        }
        if found.is_synced_by_hand || !found.gaps.is_empty() {
            app["autosync"] = false.into();
        }
        for gap in found.gaps {
            draft
                .gaps
                .push(format!("app `{name}` has `autosync: false`, since {gap}"));
        }
        app
    }

    fn add_secrets(&self, draft: &mut Draft) {
        const OF_THE_SYSTEM: [&str; 3] = [
            RELEASE_RECORD,
            "kubernetes.io/service-account-token",
            "kubernetes.io/dockercfg",
        ];
        let mut secrets = BTreeMap::new();
        for name in self
            .inherited
            .iter()
            .flat_map(|project| project.secrets.names())
        {
            secrets.insert(name.as_str(), json!({"enabled": false}));
        }
        for object in &self.listing.objects {
            if object.is(kinds::SECRET) && !OF_THE_SYSTEM.contains(&object["type"].text()) {
                secrets.insert(object.name(), json!({"external": true}));
            }
        }
        if !secrets.is_empty() {
            draft.set("secrets", json!(secrets));
        }
    }

    /// Even an observed environment applies its Namespace, which must not have two owners.
    fn pause_for_tracked_namespace(&self, draft: &mut Draft) {
        let (own, namespace) = (self.application_name("namespace"), self.namespace());
        if let Some(other) = &self.live.owner.application
            && *other != own
        {
            draft.set(
                "paused",
                format!("The Application {other} still has the Namespace"),
            );
            draft.handovers.push(format!(
                "Once {other} no longer applies the Namespace, run this and remove `paused`:\n\
                 kubectl annotate namespace {namespace} {TRACKING_ID}-"
            ));
        }
    }

    fn note_strays(&self, draft: &mut Draft) {
        let (mut workloads, mut limits) = (Vec::new(), Vec::new());
        for object in &self.live.objects {
            let body = &object.rendered.body;
            if kinds::pod_of(body).is_some() && self.origin_of(&object.owner).is_none() {
                workloads.push(body.title());
            } else if kinds::is_network_policy(body)
                || body.is(kinds::RESOURCE_QUOTA)
                || body.is(kinds::LIMIT_RANGE)
            {
                limits.push(body.title());
            }
        }
        if !workloads.is_empty() {
            draft.gaps.push(format!(
                "what no release or Application has keeps running, under the rules in `network`: {}",
                workloads.join(", ")
            ));
        }
        if !limits.is_empty() {
            draft.gaps.push(format!(
                "the namespace has {}: each stays in force beside zonegen's own, unless it has the \
                 name of one",
                limits.join(", ")
            ));
        }
    }
}

/// Keeps the project's app of the same name from adding to what runs, as far as a level can.
fn override_inherited(inherited: &spec::App, app: &mut Value, gaps: &mut Vec<String>) {
    let source = &inherited.source;
    if source.value_files.is_some()
        && app["source"]["type"] == "helm"
        && app["source"]["valueFiles"].is_null()
    {
        app["source"]["valueFiles"] = json!([]);
    }
    if inherited.pre_sync.claims.is_some() {
        app["preSync"] = json!({"claims": []});
    }
    if source.values.is_some() {
        gaps.push("the project's `values` are merged under its own".to_owned());
    }
    if inherited.pre_sync.migration.is_some() {
        gaps.push("it inherits the project's migration".to_owned());
    }
}

fn drop_defaults(app: &str, source: &mut Value) {
    if let Some(fields) = source.as_object_mut() {
        fields.retain(|key, value| match key.as_str() {
            "type" => value != "helm",
            "releaseName" => value != app,
            _ => true,
        });
    }
}

impl Draft {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.insert(key.to_owned(), value.into());
    }
}

impl Found {
    fn new(name: &str, source: Value) -> Self {
        Self {
            name: name.to_owned(),
            source,
            values: Value::Null,
            secret_templates: String::new(),
            gaps: Vec::new(),
            is_synced_by_hand: false,
        }
    }

    fn unknown(name: &str, why: String) -> Self {
        let source = json!({"repo": UNKNOWN_REPO, "revision": "HEAD", "path": ".", "type": "helm", "releaseName": name});
        Self {
            gaps: vec![why],
            ..Self::new(name, source)
        }
    }
}
