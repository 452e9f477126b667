//! Whether the cluster serves an object's kind, and whether the object fits that kind's schema.

use serde_json::Value;

use super::{Report, metadata};
use crate::kube::schema::{self, Fault, Found, Problem};
use crate::kube::{self, Lenient, Manifest};
use crate::text::{Finding, Severity, code, nearest, on_one_line, pointer, quoted, quoted_choices};

code! {
    UNSERVED_API {
        name: "unserved-api",
        severity: Error,
        waivable: true,
        finds: "The cluster's Kubernetes minor, or the kind's CRD, does not serve an object's \
                `apiVersion` and `kind`. For an alpha or beta API that a cluster can be told to \
                serve, this is a warning.",
        why: "The object cannot be applied, and the sync would fail.",
        example: "
            # manifests.yaml
            apiVersion: policy/v1beta1
            kind: PodDisruptionBudget
            metadata: { name: api }
            $ zonegen lint manifests.yaml
        ",
        fix: "Use the `apiVersion` that the help names, whose fields may differ.",
    }
}

code! {
    UNKNOWN_OBJECT_FIELD {
        name: "unknown-object-field",
        severity: Error,
        waivable: true,
        finds: "An object has a field that its kind does not have. If the cluster may run a newer \
                version of the kind than zonegen knows, and the field is like no other, this is a \
                warning.",
        why: "Server-side apply refuses the object. Client-side apply drops the field, and Argo CD \
              reports success.",
        example: "
            # manifests.yaml
            apiVersion: policy/v1
            kind: PodDisruptionBudget
            metadata: { name: api }
            spec: { minAvaliable: 1 }
            $ zonegen lint manifests.yaml
        ",
        fix: "Correct its spelling or its indentation. If your cluster does have the field, save its \
              CRDs with `zonegen cluster crds`.",
    }
}

code! {
    MISSING_OBJECT_FIELD {
        name: "missing-object-field",
        severity: Error,
        waivable: true,
        finds: "An object lacks a field that its kind requires. This is a warning for a manifest that \
                may only set some fields of an object that exists.",
        why: "The API server would refuse the object, and the sync would fail.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Service
            metadata: { name: api }
            spec: { ports: [{ name: http }] }
            $ zonegen lint manifests.yaml
        ",
        fix: "Add the field. Waive this for a partial object that is applied over a whole one.",
    }
}

code! {
    pub INVALID_OBJECT_FIELD {
        name: "invalid-object-field",
        severity: Error,
        waivable: true,
        finds: "A field of an object is of the wrong type, is none of its choices, is out of range or \
                malformed, or breaks a rule of its CRD.",
        why: "The API server would refuse the object, and the sync would fail.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: ResourceQuota
            metadata: { name: more }
            spec: { hard: { requests.storage: 10GB } }
            $ zonegen lint manifests.yaml
        ",
        fix: "Give the field a value of the form that the message names.",
    }
}

/// More names than these are not listed in a hint.
const MOST_LISTED: usize = 12;

/// A rule with no message is quoted as far as this.
const MOST_QUOTED: usize = 200;

/// Returns whether the object has a schema.
pub fn check(report: &mut Report) -> bool {
    let (body, schemas) = (report.object.body(), report.server.schemas);
    match schemas.find(body) {
        Found::Schema {
            schema,
            is_built_in,
            is_exact,
        } => {
            let faults = schema::validate(body, schema, is_built_in, schemas);
            report.lacks_a_main_field = is_built_in && faults.iter().any(lacks_a_main_field);
            for fault in faults {
                add_fault(fault, is_exact, report);
            }
            return true;
        }
        Found::NotServed {
            versions,
            kinds,
            is_exact,
        } => {
            let server = if kube::kinds::is_built_in(body) {
                schemas.server()
            } else {
                "its CRD".to_owned()
            };
            let finding = UNSERVED_API.finding(format!(
                "{server} does not serve {}",
                kind_and_version(body)
            ));
            let finding = match &versions[..] {
                [] if kinds.is_empty() => finding.hint("correct its `apiVersion`, or remove it"),
                [] => finding.suggest(body.kind(), kinds),
                _ => finding.hint(format!("its `apiVersion` is {}", quoted_choices(&versions))),
            };
            report.add("/apiVersion", unless_in_doubt(finding, is_exact));
        }
        Found::Off => {
            let message = format!(
                "{} serves {} only if it is told to",
                schemas.server(),
                kind_and_version(body)
            );
            let finding = UNSERVED_API
                .finding(message)
                .hint("use a stable API; if yours serves this one, waive this");
            report.add("/apiVersion", finding.with_severity(Severity::Warning));
            report.findings.list_as_not_checked(kind_and_version(body));
        }
        Found::Unknown => report.findings.list_as_not_checked(kind_and_version(body)),
    }
    false
}

fn kind_and_version(body: &Value) -> String {
    format!(
        "{} ({})",
        body.kind(),
        body["apiVersion"].text().escape_debug()
    )
}

fn lacks_a_main_field(fault: &Fault) -> bool {
    matches!(fault.problem, Problem::MissingField(_))
        && matches!(fault.pointer.as_str(), "" | "/spec")
}

fn add_fault(fault: Fault, is_exact: bool, report: &mut Report) {
    let Fault {
        pointer: at,
        problem,
    } = fault;
    let body = report.object.body();
    if metadata::has_own_check(body, &at) {
        return;
    }
    let field = report.name_of(&at);
    let value = body.pointer(&at).unwrap_or(&Value::Null);
    let invalid = |demand: &str| INVALID_OBJECT_FIELD.finding(format!("{field} must {demand}"));

    match problem {
        Problem::RuleNotChecked => {
            let rules = format!("some rules of {}", kind_and_version(body));
            return report.findings.list_as_not_checked(rules);
        }
        Problem::UnknownField { known } => add_unknown_field(&at, &known, is_exact, report),
        Problem::WrongType(expected) => {
            report.add(
                &at,
                invalid(&format!("be {expected}")).hint(type_hint(expected, value)),
            );
        }
        Problem::MissingField(name) => {
            let finding = MISSING_OBJECT_FIELD.finding(format!("{field} lacks `{name}`"));
            report.add_unless_spared(&at, unless_in_doubt(finding.hint("add it"), is_exact));
        }
        Problem::NotAChoice { choices, may_grow } => {
            let meant = nearest(value.text(), choices.iter().filter_map(Value::as_str));
            let listed = choices
                .iter()
                .map(|choice| choice.to_string().replace('"', ""));
            let hint = meant.map_or("choose one".to_owned(), |meant| {
                format!("did you mean `{meant}`?")
            });
            let finding = invalid(&format!("be one of {}", quoted(listed))).hint(hint);
            let is_certain = (is_exact && !may_grow) || meant.is_some();
            report.add_unless_spared(&at, unless_in_doubt(finding, is_certain));
        }
        Problem::InvalidKey(form) => {
            // What stands for a Secret's key may be a key and its value, with no space between.
            let named = if body.is(kube::kinds::SECRET) {
                pointer::parent(&at)
            } else {
                &at
            };
            let message = format!("{} has an invalid key", report.name_of(named));
            report.add_unless_spared(
                named,
                INVALID_OBJECT_FIELD
                    .finding(message)
                    .hint(format!("use {form}")),
            );
        }
        Problem::Invalid(demand) => {
            report.add_unless_spared(
                &at,
                unless_in_doubt(invalid(&demand).hint("change its value"), is_exact),
            );
        }
        Problem::BreaksRule(rule) => {
            let message = format!(
                "{field} breaks a rule of its CRD: {:.MOST_QUOTED$}",
                on_one_line(&rule)
            );
            let finding = INVALID_OBJECT_FIELD
                .finding(message)
                .hint("change it to meet the rule");
            report.add(&at, unless_in_doubt(finding, is_exact));
        }
    }
    report.malformed.push(at);
}

fn add_unknown_field(at: &str, known: &[&str], is_exact: bool, report: &mut Report) {
    let name = pointer::keys(at).pop().unwrap_or_default();
    let meant = nearest(&name, known.iter().copied());
    let has_no_value = report.object.body().pointer(at).is_some_and(Value::is_null);

    // It may be the rest of a password, cut at a comma, so it is not named.
    if has_no_value && meant.is_none() {
        let message = format!(
            "{} has an unknown field with no value",
            report.name_of(pointer::parent(at))
        );
        let finding = UNKNOWN_OBJECT_FIELD.finding(message);
        let hint = "remove it; between braces, text with a comma needs quotes";
        return report.add(
            pointer::parent(at),
            unless_in_doubt(finding.hint(hint), is_exact),
        );
    }
    let finding = UNKNOWN_OBJECT_FIELD.finding(format!("unknown field {}", report.name_of(at)));
    let finding = finding.hint(field_hint(meant, known));
    report.add(at, unless_in_doubt(finding, is_exact || meant.is_some()));
}

fn unless_in_doubt(finding: Finding, is_certain: bool) -> Finding {
    if is_certain {
        return finding;
    }
    finding.in_doubt("in the version that zonegen knows")
}

fn field_hint(meant: Option<&str>, known: &[&str]) -> String {
    match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if (1..=MOST_LISTED).contains(&known.len()) => {
            format!("expected one of {}", quoted(known))
        }
        None => "check its spelling and its indentation".to_owned(),
    }
}

fn type_hint(expected: &str, value: &Value) -> &'static str {
    let reads_as_scalar = |text: &str| text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
    match value {
        Value::Number(_) | Value::Bool(_) if expected == "text" => "put it in quotes",
        Value::String(text) if reads_as_scalar(text) => "remove its quotes",
        _ if expected == "a list" => "start each item with `- `",
        Value::Array(_) | Value::Object(_) => "check its indentation, and any `- ` before it",
        _ => "change its value",
    }
}
