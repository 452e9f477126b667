//! What the API server would refuse of one object, whatever stands beside it.
//!
//! | File       | Asks |
//! |------------|------|
//! | `metadata` | Are its kind, its name, its labels and its annotations well formed? |
//! | `schema`   | Does the cluster serve its kind, and does it fit that kind's schema? |
//! | `pods`     | Do the fields of its pod agree with each other? |
//! | `objects`  | Do its other fields? |

mod metadata;
mod objects;
mod pods;
mod schema;

use std::collections::HashSet;

pub use schema::INVALID_OBJECT_FIELD;

use super::Located;
use super::field::Field;
use crate::kube::schema::Schemas;
use crate::kube::{Lenient, Manifest, annotations, kinds};
use crate::text::{Finding, Findings, code, is_within, pointer};

code! {
    REFUSED_BY_SERVER {
        name: "refused-by-server",
        severity: Error,
        waivable: true,
        finds: "An object's fields contradict each other: a selector misses its template, a request \
                is above its limit, a mount has no volume, and the like.",
        why: "The API server would refuse the object, and the sync would fail.",
        example: "
            # manifests.yaml
            apiVersion: policy/v1
            kind: PodDisruptionBudget
            metadata: { name: api }
            spec: { minAvailable: 1, maxUnavailable: 1 }
            $ zonegen lint manifests.yaml
        ",
        fix: "Change the field that the message names, as its help says.",
    }
}

/// The cluster that an object goes to.
#[derive(Clone, Copy)]
pub struct Server<'a> {
    pub schemas: &'a Schemas,
    /// Whether someone else may have made the object, as k3s makes CoreDNS.
    pub may_have_object: bool,
}

/// The findings of one object.
struct Report<'a> {
    object: &'a dyn Located,
    server: Server<'a>,
    /// Whether it is of a built-in kind, and lacks a required field at its top or in its `spec`.
    lacks_a_main_field: bool,
    /// The fields that do not fit the schema.
    malformed: Vec<String>,
    findings: &'a mut Findings,
}

pub fn check(object: &dyn Located, server: Server, findings: &mut Findings) {
    let mut report = Report {
        object,
        server,
        lacks_a_main_field: false,
        malformed: Vec::new(),
        findings,
    };
    if metadata::check(&mut report)
        && schema::check(&mut report)
        && kinds::is_built_in(object.body())
    {
        pods::check(&mut report);
        objects::check(&mut report);
    }
}

impl<'a> Report<'a> {
    fn whole(&self) -> Field<'a> {
        Field::whole(self.object.body())
    }

    fn add(&mut self, at: &str, finding: Finding) {
        self.findings.push(self.object.locate_exactly(at, finding));
    }

    /// Adds what the server finds only once it has read the object, and may not find in this one.
    fn add_unless_spared(&mut self, at: &str, finding: Finding) {
        let is_in_template =
            is_within(at, "/spec/template") || is_within(at, "/spec/volumeClaimTemplates");
        let is_checked_later = is_in_template
            && self.object.body().is(kinds::STATEFUL_SET)
            && !self.server.schemas.checks_templates_of_stateful_sets();

        if is_checked_later {
            self.add(at, finding.in_doubt("or its pods may never be made"));
        } else if self.may_be_partial() && *finding.code != INVALID_OBJECT_FIELD {
            self.add(
                at,
                finding.in_doubt("unless it is applied over a whole one"),
            );
        } else {
            self.add(at, finding);
        }
    }

    /// Whether the manifest may only set some fields of an object that exists.
    fn may_be_partial(&self) -> bool {
        let body = self.object.body();
        let is_incomplete =
            self.lacks_a_main_field || (body.is(kinds::SERVICE) && body["spec"]["ports"].is_null());
        let has_only_metadata = body
            .entries()
            .all(|(key, _)| ["apiVersion", "kind", "metadata"].contains(&key.as_str()));
        let sets_metadata = ["labels", "annotations"]
            .iter()
            .any(|field| body["metadata"][field].entries().next().is_some());

        // Argo CD's manual gives this option for partial manifests.
        annotations::has_sync_option(body, annotations::SERVER_SIDE_APPLY)
            || (has_only_metadata && sets_metadata)
            || (self.server.may_have_object && is_incomplete)
    }

    /// `problem` completes a sentence that starts with the field's name.
    fn refuse(&mut self, field: &Field, problem: &str, hint: &str) {
        // A field that is misspelt or of the wrong type misleads the rules about its neighbours.
        let is_near = |malformed: &String| {
            is_within(malformed, pointer::parent(&field.pointer))
                || is_within(&field.pointer, malformed)
        };
        if self.malformed.iter().any(is_near) {
            return;
        }
        let message = format!("{} {problem}", self.name_of(&field.pointer));
        self.add_unless_spared(
            &field.pointer,
            REFUSED_BY_SERVER.finding(message).hint(hint),
        );
    }

    /// Refuses each item whose `key` an earlier one has too.
    fn refuse_repeats<'v>(&mut self, items: impl IntoIterator<Item = Field<'v>>, key: &str) {
        let mut seen = HashSet::new();
        for item in items {
            let text = item.value[key].text();
            if !text.is_empty() && !seen.insert(text) {
                self.refuse(
                    &item.entry(key),
                    "repeats an earlier one",
                    "give each its own",
                );
            }
        }
    }

    /// Refuses a map that is there, and has none of `choices` or several.
    fn require_one_of(&mut self, map: &Field, choices: &[&str]) {
        let given = choices.iter().filter(|choice| !map.value[choice].is_null());
        if map.value.is_object() && given.count() != 1 {
            let hint = format!("give just one of `{}`", choices.join("`, `"));
            self.refuse(map, "says nothing, or too much", &hint);
        }
    }

    /// `` `spec.ports[0].name` of Service/api ``.
    fn name_of(&self, at: &str) -> String {
        let body = self.object.body();
        let mut path = String::new();
        let mut value = body;
        for key in pointer::keys(at) {
            if let (true, Ok(position)) = (value.is_array(), key.parse::<usize>()) {
                path += &format!("[{position}]");
                value = &value[position];
            } else {
                let is_plain = key
                    .chars()
                    .all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                path += &if is_plain {
                    format!(".{key}")
                } else {
                    format!("[{key:?}]")
                };
                value = &value[&key];
            }
        }
        match path.trim_start_matches('.') {
            "" => body.title(),
            path => format!("`{path}` of {}", body.title()),
        }
    }
}
