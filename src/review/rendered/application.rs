//! One Application's objects: its sources in order, each object in its namespace, and each once.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::applied::{Applied, Content, SourceInSpec};
use super::{Capabilities, RENDER_FAILED, Renderer, Request, SOURCE_UNAVAILABLE, UndefinedValue};
use crate::compile::unit::{self, Unit};
use crate::kube::application::{self, Destination};
use crate::kube::schema::{Crds, Schemas};
use crate::kube::{Lenient, Manifest, ObjectId, WHOLE_OBJECT};
use crate::rules::Located;
use crate::text::{Error, Finding, Span, code, is_within, pointer, yaml};
use crate::zone::model::Target;

pub struct Application<'a> {
    /// Such as `shop/prod/api`.
    pub part: String,
    /// The Application itself.
    pub body: Value,
    pub objects: Vec<Applied<'a>>,
    /// The cluster's, with the CRDs among the objects.
    pub schemas: Schemas,
    /// Why a source gave no objects.
    pub failures: Vec<Finding>,
    /// What else showed while its objects were gathered, such as likely slips.
    pub findings: Vec<Finding>,
}

/// An Application, and all that its rendering depends on.
pub(super) struct Order<'a, 'b> {
    pub body: Value,
    /// What the spec says of the source at each position. The last stands for any further ones.
    pub in_spec: Vec<SourceInSpec<'a>>,
    /// The lines that give the repository and the revision of its first source.
    pub address: Vec<&'a Span>,
    /// The unit that it is a part of, whose folders it may read.
    pub unit: &'a Unit<'a>,
    pub target: &'a Target,
    pub schemas: &'b Schemas,
    pub capabilities: &'b Capabilities,
}

impl<'a> Order<'a, '_> {
    pub fn render(mut self, renderer: &dyn Renderer) -> Application<'a> {
        let in_spec: Vec<Arc<SourceInSpec>> = self.in_spec.drain(..).map(Arc::new).collect();
        let part = in_spec.first().map_or("", |source| &source.part);
        let mut made = Application::empty(part, self.schemas);

        let in_spec = in_spec.iter().chain(in_spec.last().into_iter().cycle());
        for (source, in_spec) in application::rendered_sources(&self.body).zip(in_spec) {
            self.add_source(source, in_spec, renderer, &mut made);
        }
        made.body = self.body;
        made.put_in_namespace();
        made.keep_last_of_each();
        made
    }

    fn add_source(
        &self,
        source: &Value,
        in_spec: &Arc<SourceInSpec<'a>>,
        renderer: &dyn Renderer,
        made: &mut Application<'a>,
    ) {
        let applied = |content| Applied {
            content,
            source: Arc::clone(in_spec),
        };
        if let Some(folder) = self.in_unit(source, source["path"].text()) {
            let objects = self.unit.objects.iter();
            let below = objects.filter(|object| is_within(&object.file, folder));
            return made.objects.extend(below.map(Content::Built).map(applied));
        }

        let request = Request {
            application: &self.body,
            source,
            built_files: self.built_files(source),
            capabilities: self.capabilities,
        };
        match renderer.render(&request) {
            Ok(rendering) => {
                let undefined = rendering.undefined_values.iter();
                made.findings
                    .extend(undefined.filter_map(|value| unknown_value(value, in_spec)));
                let objects = rendering.objects.into_iter();
                made.objects
                    .extend(objects.map(Content::Rendered).map(applied));
            }
            Err(fault) => made.failures.extend(self.locate(fault, in_spec)),
        }
    }

    /// `path` as the unit knows it, if `source` is the target and the path is in the unit's folder.
    fn in_unit<'p>(&self, source: &Value, path: &'p str) -> Option<&'p str> {
        let target = self.target;
        if source["repoURL"] != target.repo.value || source["targetRevision"] != target.branch {
            return None;
        }
        path.strip_prefix(&format!("{}/{}", target.path, self.unit.folder))
    }

    /// Those of the source's value files that are yet to be pushed, and so cannot be fetched.
    fn built_files<'s>(&self, source: &'s Value) -> BTreeMap<&'s str, String> {
        let names = source["helm"]["valueFiles"].items().iter().map(Value::text);
        names
            .filter_map(|name| Some((name, self.built_file(name)?)))
            .collect()
    }

    /// The text of a value file such as `$zone/path`, if the unit writes it.
    fn built_file(&self, name: &str) -> Option<String> {
        let (lender, path) = application::lent_file(&self.body, name)?;
        let path = self.in_unit(lender, path)?;
        let file = self.unit.data_files.iter().find(|file| file.path == path)?;
        let unit::Content::HelmValues(values) = &file.content else {
            return None;
        };
        let mut text = String::new();
        yaml::emit(&mut text, values);
        Some(text)
    }

    /// A fault of the machine, such as a missing program, is at no line of the spec.
    fn locate(&self, fault: Error, in_spec: &SourceInSpec) -> Vec<Finding> {
        let mut findings = Vec::new();
        for mut finding in fault.findings {
            if *finding.code == RENDER_FAILED {
                let values = in_spec.app.iter().flat_map(|app| &app.source.values_from);
                let mut files = values.flat_map(|values| &values.files);
                let named = files.find(|file| finding.message.contains(&format!("/{file}`")));
                finding = finding.at(named.map_or(in_spec.span, |file| &file.span));
            } else if *finding.code == SOURCE_UNAVAILABLE {
                let mut lines = self.address.clone();
                lines.dedup_by_key(|span| (span.file(), span.line()));
                finding = lines.into_iter().fold(finding, Finding::at);
            }
            findings.push(finding.in_part(&in_spec.part));
        }
        findings
    }
}

code! {
    UNKNOWN_CHART_VALUE {
        name: "unknown-chart-value",
        severity: Warning,
        waivable: true,
        finds: "The spec or a value file gives a chart a value that the chart neither defines nor \
                reads.",
        why: "Helm ignores it, so the setting that was meant keeps its default.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { values: { replica: 3 } } } } } }
            # api/chart/Chart.yaml
            { apiVersion: v2, name: api, version: 1.0.0 }
            # api/chart/values.yaml
            replicas: 1
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Correct its spelling or its indentation, or remove it.",
    }
}

/// `None` for a value that the catalogue gives, which is no user's to mend.
fn unknown_value(value: &UndefinedValue, in_spec: &SourceInSpec) -> Option<Finding> {
    let name = pointer::dotted(&value.pointer);
    let mut finding = UNKNOWN_CHART_VALUE.finding(format!("the chart has no value `{name}`"));
    finding = match (&value.file, in_spec.place_of_value(&value.pointer)) {
        (Some(file), _) => finding.at(in_spec.span).in_template(file),
        (None, Some(span)) => finding.at(span),
        (None, None) if in_spec.app.is_some() => finding.at(in_spec.span),
        (None, None) => return None,
    };
    let hint = match &value.meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "compare it with the chart's values.yaml, or remove it".to_owned(),
    };
    Some(finding.hint(hint).in_part(&in_spec.part))
}

code! {
    REPEATED_OBJECT {
        name: "repeated-object",
        severity: Warning,
        waivable: true,
        finds: "The sources of one app give the same object twice, with different fields.",
        why: "Argo CD applies only the last, even if one of the two is a hook.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/settings.yaml
            { apiVersion: v1, kind: ConfigMap, metadata: { name: settings }, data: { a: b } }
            ---
            { apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Rename one of the two, or leave it out.",
    }
}

impl Application<'_> {
    pub(super) fn empty(part: &str, schemas: &Schemas) -> Self {
        Self {
            part: part.to_owned(),
            body: Value::Null,
            objects: Vec::new(),
            schemas: schemas.clone(),
            failures: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn put_in_namespace(&mut self) {
        let crds = Crds::among(self.objects.iter().map(Located::body));
        self.schemas.apply(Arc::new(crds));

        let namespace = Destination::of(&self.body).namespace;
        for object in &mut self.objects {
            if let Content::Rendered(rendered) = &mut object.content {
                rendered.put_in_namespace(&namespace, &self.schemas);
            }
        }
    }

    fn keep_last_of_each(&mut self) {
        let mut later: HashMap<ObjectId, usize> = HashMap::new();
        let mut kept: Vec<Applied> = Vec::new();
        for object in self.objects.drain(..).rev() {
            // Each object with a `generateName` is one of its own.
            let winner = *later.entry(object.body().id()).or_insert(kept.len());
            match kept.get(winner) {
                Some(winner) if !object.body().name().is_empty() => {
                    self.findings.extend(repeated(&object, winner));
                }
                _ => kept.push(object),
            }
        }
        kept.reverse();
        self.objects = kept;
    }
}

fn repeated(loser: &Applied, winner: &Applied) -> Option<Finding> {
    if loser.body() == winner.body() {
        return None;
    }
    let other = winner.template().unwrap_or("zonegen's own files");
    let finding = REPEATED_OBJECT
        .finding(format!(
            "{} is given again in {other}, and only that one is applied",
            loser.body().title()
        ))
        .hint("rename one of the two, or leave it out");
    Some(loser.locate(WHOLE_OBJECT, finding))
}
