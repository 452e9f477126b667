//! The one check for plaintext secrets. It reads all that a build would write, so it does not
//! matter whether the spec, an overlay, a template or the catalogue put a value there.

use serde_json::{Value, json};

use super::exposure::holds_secret;
use crate::compile::generate::{self, HELM_VALUES};
use crate::compile::object::{Object, Role};
use crate::compile::unit::{Content, Scope, Unit};
use crate::kube::{Manifest, kinds};
use crate::rules::{CONFIGMAP_CREDENTIAL, Located};
use crate::text::credentials::{Credential, Evidence, find_credentials};
use crate::text::{Finding, Findings, Severity, Span, is_within, pointer};
use crate::zone::model::{Secret, Zone};
use crate::zone::resolve::SECRET_IN_SPEC;

pub fn check(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    let mut check = Check {
        zone,
        scope: unit.scope,
        findings,
    };

    for object in &unit.objects {
        if !matches!(object.role, Role::Sealed(_)) {
            check.search(object, || object.body.title());
        }
    }
    for secret in declared_secrets(zone, unit.scope) {
        check.search(&clear_part(secret), || {
            format!("{}/{}", kinds::SECRET.name, secret.name.value)
        });
    }
    for (release, values) in generate::helm_values(zone, unit.scope) {
        check.search(&values, || format!("{HELM_VALUES}/{release}"));
    }
    for file in &unit.data_files {
        let body = match &file.content {
            Content::Marker(marker) => json!(marker),
            Content::Environment(parameters) => json!(parameters),
            Content::Addon(parameters) => json!(parameters),
            // The values were searched above, with their causes. The text is zonegen's own.
            Content::HelmValues(_) | Content::Text(_) => continue,
        };
        let object = Object::new(file.path.clone(), body, &zone.name.span);
        check.search(&object, || format!("File/{}", file.path));
    }
}

fn declared_secrets<'a>(zone: &'a Zone, scope: Scope<'a>) -> Vec<&'a Secret> {
    match scope {
        Scope::Zone => zone.argocd.secrets.iter().collect(),
        Scope::Cluster(cluster) => {
            let addons = cluster.addons.iter();
            addons.flat_map(|addon| &addon.secrets).collect()
        }
        Scope::Environment(environment) => environment.secrets.iter().collect(),
    }
}

/// What a secret's sealed file holds in clear, with a Secret's fields. It has no `kind`, since these
/// values are declared not to be secret, and a Secret's would be suspect as such.
fn clear_part(secret: &Secret) -> Object {
    let mut body = json!({
        "metadata": {
            "name": secret.name.value,
            "labels": secret.labels,
            "annotations": secret.annotations,
        },
        "registry": secret.registry,
        "stringData": secret.clear_values().collect::<Value>(),
    });

    // The search knows a `value` by the `name` beside it, and for this key that is the secret's.
    if body["stringData"]["value"].is_string() && body["stringData"]["name"].is_null() {
        body["stringData"]["name"] = secret.name.as_str().into();
    }
    let mut object = Object::new("", body, &secret.name.span);
    for (key, origin) in &secret.keys {
        object.record_cause(pointer::child("/stringData", key), &origin.span);
    }
    object
}

struct Check<'a> {
    zone: &'a Zone,
    scope: Scope<'a>,
    findings: &'a mut Findings,
}

impl Check<'_> {
    fn search(&mut self, object: &Object, title: impl Fn() -> String) {
        for credential in find_credentials(&object.body) {
            // A user's values in a Secret are refused whatever they are, as `secret-in-overlay`.
            if holds_secret(&object.body) && !is_within(&credential.pointer, "/metadata") {
                continue;
            }
            let finding = refusal(object, title(), &credential);
            // Findings at one line are merged. So a waived one must not be recorded at all, or it
            // could take the place of one that is not waived.
            if !finding.is_waived_by(self.scope.waivers(self.zone)) {
                let finding = self.point_at_line(finding, object, &credential);
                self.findings.push(finding);
            }
        }
    }

    /// Points at the credential where a user typed it, and keeps findings from quoting it.
    fn point_at_line(&self, finding: Finding, object: &Object, credential: &Credential) -> Finding {
        let cause = object.span_of(&credential.pointer);
        let key = pointer::keys(&credential.pointer).pop().unwrap_or_default();
        let find_from = |place: &Span| place.find_value(&key, &credential.text);

        // A template has the value from the spec, as an option or a variable.
        let mut typed = cause.as_ref().and_then(find_from);
        if typed.as_ref().is_none_or(Span::is_in_rendered_text)
            && let Some(in_spec) = self.spec_files().into_iter().find_map(find_from)
        {
            typed = Some(in_spec);
        }

        // Where quotes or escapes have changed the text, all of the cause's line is withheld.
        match typed.or(cause.map(|cause| cause.to_end_of_line())) {
            Some(span) => {
                conceal_with_its_like(&span, &credential.text);
                finding.at(&span)
            }
            None => finding,
        }
    }

    /// A place in each file of the spec that has a say in this unit, the nearest first.
    fn spec_files(&self) -> Vec<&Span> {
        match self.scope {
            Scope::Zone => vec![&self.zone.name.span],
            Scope::Cluster(cluster) => vec![&cluster.name.span],
            Scope::Environment(environment) => vec![&environment.name.span, &self.zone.name.span],
        }
    }
}

/// The rest of the line may repeat the credential, or have an older one in a comment.
fn conceal_with_its_like(span: &Span, credential: &str) {
    let line = span.to_end_of_line();
    let rest = span.source().text().get(span.range().end..line.range().end);
    if rest.is_some_and(|rest| rest.contains(credential) || rest.contains(" #")) {
        line.conceal();
    } else {
        span.conceal();
    }
}

fn refusal(object: &Object, title: String, credential: &Credential) -> Finding {
    let field = &credential.pointer;
    let is_in_config_map =
        object.body.is_in_any_group(kinds::CONFIG_MAP) && is_within(field, "/data");

    let mut finding = if is_in_config_map {
        let key = pointer::keys(field).get(1).cloned().unwrap_or_default();
        CONFIGMAP_CREDENTIAL.finding(format!("{title} holds a credential under `{key}`"))
    } else {
        let what = match credential.evidence {
            Evidence::Name => "a secret",
            Evidence::PrivateKey => "a private key",
            Evidence::Token => "an access token",
            Evidence::Login => "a password",
        };
        let message = format!("this looks like {what}, and would be committed in clear");
        SECRET_IN_SPEC.finding(message)
    };

    let mut hint = if title.starts_with("Secret/") {
        "declare it as a `manual` key, and use `zonegen secret set`".to_owned()
    } else {
        "declare it under `secrets`, and refer to that Secret by name".to_owned()
    };
    if credential.is_beyond_doubt() {
        finding.is_waivable = false;
    } else {
        let (code, object, field) = (finding.code.name, as_yaml(&title), as_yaml(field));
        hint += "\nif it is no secret, add this to `waive` in zone.yaml:";
        hint += &format!("\n{{code: {code}, object: {object}, field: {field}, reason: WHY}}");
    }

    finding.needs_waiver_of_field = true;
    finding
        .with_severity(Severity::Error)
        .about(title, field)
        .hint(hint)
}

/// The text as it can stand between braces.
fn as_yaml(text: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/~._-".contains(letter);
    if text.chars().all(is_plain) {
        text.to_owned()
    } else {
        Value::from(text).to_string()
    }
}
