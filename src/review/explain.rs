//! Where an object or one of its fields came from: a line of the spec, a default, the catalogue
//! or an overlay. The compiler records that on each object, and this puts it into words.

use std::collections::BTreeSet;

use crate::compile::Compiler;
use crate::compile::generate::{self, HELM_VALUES};
use crate::compile::object::{Cause, Object, Role};
use crate::compile::unit::{Scope, Unit};
use crate::kube::{Manifest, WHOLE_OBJECT, kinds};
use crate::text::credentials::hide;
use crate::text::yaml::emit_inline;
use crate::text::{Finding, Result, error, is_within};
use crate::zone::model::{Cluster, Zone};
use crate::zone::sealed;

pub struct Question<'a> {
    /// `Kind/name`, in any case.
    pub object: &'a str,
    pub pointer: Option<&'a str>,
    /// The only environment to look in, as `project/environment`.
    pub environment: Option<&'a str>,
    /// The only cluster to look on.
    pub cluster: Option<&'a str>,
}

/// What a search makes of one object of the kind that was asked for.
enum Found {
    /// It is the object that was asked for. This is its paragraph.
    Explained(String),
    /// It is the object that was asked for, but it lacks the field.
    WithoutField,
    /// It has another name. This is its `Kind/name`.
    OtherName(String),
}

/// A paragraph for each object of that kind and name. It is an error if there is none.
pub fn answer(compiler: &Compiler, question: &Question) -> Result<String> {
    let mut paragraphs = Vec::new();
    let mut lacks_field = false;
    let mut others = BTreeSet::new();
    for found in search_zone(compiler, question)? {
        match found {
            Found::Explained(paragraph) => paragraphs.push(paragraph),
            Found::WithoutField => lacks_field = true,
            Found::OtherName(title) => {
                others.insert(title);
            }
        }
    }

    if !paragraphs.is_empty() {
        return Ok(paragraphs.join("\n"));
    }
    match question.pointer {
        Some(pointer) if lacks_field => Err(no_such_field(question.object, pointer).into()),
        _ => Err(no_such_object(question.object, others).into()),
    }
}

fn no_such_field(object: &str, pointer: &str) -> Finding {
    error(format!("{object} has no {pointer}")).hint("a `/` inside a key is written `~1`")
}

fn no_such_object(object: &str, of_same_kind: BTreeSet<String>) -> Finding {
    let missing = error(format!("zonegen makes no {object}"));
    if of_same_kind.is_empty() {
        let hint = "write KIND/NAME, as in Namespace/shop-dev; \
                    what charts render is not known here";
        return missing.hint(hint);
    }
    missing.suggest(object, of_same_kind)
}

fn search_zone(compiler: &Compiler, question: &Question) -> Result<Vec<Found>> {
    let zone = &compiler.zone;
    let only_cluster = match question.cluster {
        Some(name) => Some(zone.cluster_named(name)?),
        None => None,
    };
    let search = |unit: &Unit| match only_cluster {
        Some(cluster) if cluster_of(zone, unit).index != cluster.index => Vec::new(),
        _ => Search::new(zone, unit, question).run(),
    };

    if let Some(reference) = question.environment {
        let unit = compiler.environment(zone.environment_named(reference)?)?;
        return Ok(search(&unit));
    }

    let mut found: Vec<Found> = compiler.platform()?.iter().flat_map(search).collect();
    for of_environment in compiler.map_environments(|_, unit| search(unit))? {
        found.extend(of_environment);
    }
    Ok(found)
}

fn cluster_of<'a>(zone: &'a Zone, unit: &Unit<'a>) -> &'a Cluster {
    match unit.scope {
        Scope::Zone => zone.argocd_cluster(),
        Scope::Cluster(cluster) => cluster,
        Scope::Environment(environment) => zone.cluster_of(environment),
    }
}

/// The question, put to one unit.
struct Search<'a> {
    zone: &'a Zone,
    unit: &'a Unit<'a>,
    question: &'a Question<'a>,
}

impl<'a> Search<'a> {
    fn new(zone: &'a Zone, unit: &'a Unit<'a>, question: &'a Question<'a>) -> Self {
        Self {
            zone,
            unit,
            question,
        }
    }

    fn run(&self) -> Vec<Found> {
        let kind = self.question.object.split('/').next().unwrap_or_default();
        let mut found = Vec::new();

        for object in &self.unit.objects {
            if object.body.kind().eq_ignore_ascii_case(kind) {
                found.push(self.examine(object.body.title(), object));
            }
        }

        if kind.eq_ignore_ascii_case(HELM_VALUES) {
            for (release, values) in generate::helm_values(self.zone, self.unit.scope) {
                found.push(self.examine(format!("{HELM_VALUES}/{release}"), &values));
            }
        }

        for deleted in &self.unit.deleted {
            let title = deleted.id.to_string();
            if self.is_wanted(&title) {
                let by = cause_line("deleted by", &Cause::Overlay(deleted.patch.clone()));
                let paragraph = format!("{title} is left out of {}\n{by}", self.folder());
                found.push(Found::Explained(paragraph));
            }
        }

        if let Some(paragraph) = self.made_by_an_application_set() {
            found.push(Found::Explained(paragraph));
        }
        found
    }

    fn is_wanted(&self, title: &str) -> bool {
        title.eq_ignore_ascii_case(self.question.object)
    }

    /// The unit's folder in the target, with a final `/`.
    fn folder(&self) -> String {
        format!("{}/{}", self.zone.target.path, self.unit.folder)
    }

    fn examine(&self, title: String, object: &Object) -> Found {
        if !self.is_wanted(&title) {
            return Found::OtherName(title);
        }

        let history = match self.question.pointer {
            Some(pointer) => field_history(object, pointer),
            None => Some(history(object.origin(WHOLE_OBJECT), object.field_causes())),
        };
        let Some(history) = history else {
            return Found::WithoutField;
        };

        let place = format!("{}{}", self.folder(), object.file);
        let original = self.original_of(object);
        Found::Explained(format!("{title} in {place}\n{original}{history}"))
    }

    /// A line that says what the object is a copy of, or nothing.
    fn original_of(&self, object: &Object) -> String {
        match &object.role {
            Role::Sealed(reference) => {
                format!("  a copy of {}\n", sealed::path(&self.zone.name, reference))
            }
            Role::HookCopy(policies) => format!("  the hook copy of {}\n", policies.join(", ")),
            Role::Generated | Role::UserWritten => String::new(),
        }
    }

    /// The paragraph for an Application that an ApplicationSet makes, if that is what was asked
    /// for. It is in no manifest: Argo CD makes it from a file of parameters.
    fn made_by_an_application_set(&self) -> Option<String> {
        for application in self.unit.set_applications() {
            let title = format!("{}/{}", kinds::APPLICATION.name, application.name);
            if self.is_wanted(&title) {
                let set = application.set;
                let parameters = format!("{}{}", self.folder(), application.file);
                return Some(format!(
                    "{title} is made by ApplicationSet/{set} from {parameters}\n"
                ));
            }
        }
        None
    }
}

/// The field's value, and what made and changed it. `None` if the field is not there and never was.
fn field_history(object: &Object, pointer: &str) -> Option<String> {
    let is_patched = object.overlay_changes(pointer).next().is_some();
    let value = match hide(&object.body).pointer(pointer) {
        Some(value) => emit_inline(value),
        None if is_patched => "(removed)".to_owned(),
        None => return None,
    };

    // A list or a map that the catalogue made may have parts that the spec gave it.
    let inputs = object.field_causes().filter(|(field, cause)| {
        matches!(cause, Cause::CatalogInput(..)) && *field != pointer && is_within(field, pointer)
    });
    let changes = inputs.chain(object.overlay_changes(pointer));
    let history = history(object.origin(pointer), changes);
    Some(format!("  {pointer} = {value}\n{history}"))
}

/// What made something, and then what decided each of the fields in `field_causes`.
fn history<'a>(origin: &Cause, field_causes: impl Iterator<Item = (&'a str, &'a Cause)>) -> String {
    let mut lines = cause_line("made by", origin);
    for (pointer, cause) in field_causes {
        let verb = match cause {
            Cause::Overlay(_) => "changed by",
            _ => "set by",
        };
        lines += &cause_line(&format!("{pointer} {verb}"), cause);
    }
    lines
}

/// Names a cause, and quotes its line of the spec below if it has one.
fn cause_line(lead: &str, cause: &Cause) -> String {
    let mut text = format!("  {lead} {cause}\n");
    if let Some(span) = cause.span()
        && let Some((line, _)) = span.excerpt()
    {
        text += &format!("      {}\n", line.trim());
    }
    text
}
