//! The Applications that an Argo CD ApplicationSet makes.
//!
//! Of Go's templates, only an action that prints one parameter is worked out, as zonegen's own sets
//! have no other. The rest stays in the result as text, which equals itself and no real name.

use serde_json::{Value, json};

use super::{Lenient, Manifest, application, kinds, slot};
use crate::text::{Source, digest, yaml};

/// The words that start an action which prints nothing, and may decide what else is printed.
const CONTROLS: [&str; 6] = ["if", "else", "end", "range", "with", "/*"];

/// What a set makes of one generator's parameters.
pub struct Generated {
    pub application: Value,
    /// The set's `templatePatch`, if it may do more to the Application than `application` shows.
    pub unread_patch: Option<String>,
}

/// The Application for `parameters`. Where they are null, it stands for any that the generator
/// gives: its actions stay as text.
pub fn generate(set: &Value, generator: &Value, parameters: &Value) -> Generated {
    let spec = &set["spec"];
    let mut application = json!({
        "apiVersion": kinds::APPLICATION.api_version(),
        "kind": kinds::APPLICATION.name,
    });
    merge(&mut application, &spec["template"]);
    for (_type, settings) in generator.entries() {
        merge(&mut application, &settings["template"]);
    }
    fill_every_text(&mut application, parameters);

    let preserves = spec["syncPolicy"]["preserveResourcesOnDeletion"] == true;
    if !preserves && application["metadata"]["finalizers"].items().is_empty() {
        *slot(&mut application, &["metadata", "finalizers"]) = json!([application::FINALIZER]);
    }

    let patch = spec["templatePatch"].text();
    let is_read = apply_patch(&mut application, patch, parameters);
    *slot(&mut application, &["metadata", "namespace"]) = set.namespace().into();
    Generated {
        application,
        unread_patch: (!is_read).then(|| patch.to_owned()),
    }
}

/// Whether a parameter that the generator's template prints is missing. Argo CD then stops with an
/// error, and leaves the set's Applications as they are.
pub fn lacks_parameter(generated: &Generated) -> bool {
    generated.application.name().contains("{{")
}

/// Applies a `templatePatch` as if every condition in it held. Returns whether that is all that the
/// patch can do to what the Application manages.
fn apply_patch(application: &mut Value, patch: &str, parameters: &Value) -> bool {
    let mut has_conditions = false;
    let filled = replace_actions(patch, |action| {
        if words(action)
            .first()
            .is_some_and(|word| CONTROLS.contains(word))
        {
            has_conditions = true;
            return String::new();
        }
        // The action's own text would read as YAML.
        print(action, parameters).unwrap_or_else(|| format!("action-{}", digest::short(action)))
    });

    let Ok(documents) = yaml::parse(Source::new("templatePatch", filled)) else {
        return false;
    };
    let fields = match documents.as_slice() {
        [] => return true,
        [only] => only.to_value(),
        _ => return false,
    };
    if !fields.is_object() {
        return false;
    }

    let unpatched = application.clone();
    merge(application, &fields);
    !has_conditions || application::select_alike(&unpatched, application)
}

fn merge(application: &mut Value, fields: &Value) {
    if fields.is_object() {
        json_patch::merge(application, fields);
    }
}

fn fill_every_text(value: &mut Value, parameters: &Value) {
    match value {
        Value::String(text) => {
            *text = replace_actions(text, |action| {
                print(action, parameters).unwrap_or_else(|| format!("{{{{{action}}}}}"))
            });
        }
        Value::Array(items) => {
            for item in items {
                fill_every_text(item, parameters);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                fill_every_text(field, parameters);
            }
        }
        _ => {}
    }
}

/// `replace` is given what stands between each `{{` and its `}}`.
fn replace_actions(template: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((text, from_action)) = rest.split_once("{{")
        && let Some((action, after)) = from_action.split_once("}}")
    {
        filled += text;
        filled += &replace(action);
        rest = after;
    }
    filled + rest
}

/// Without the dashes that trim the space around an action.
fn words(action: &str) -> Vec<&str> {
    action.trim_matches('-').split_whitespace().collect()
}

/// What the action prints, if it is `.a.b` or `toJson .a.b` of a parameter that there is.
fn print(action: &str, parameters: &Value) -> Option<String> {
    let parameter = |path: &str| parameters.pointer(&path.replace('.', "/"));
    match words(action)[..] {
        ["toJson", path] => Some(parameter(path)?.to_string()),
        [path] => Some(parameter(path)?.as_str()?.to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generated(patch: &str) -> Generated {
        let set = json!({
            "metadata": {"namespace": "argo"},
            "spec": {
                "template": {
                    "metadata": {"name": "{{ .name }}-parent"},
                    "spec": {"source": {"path": "{{ .path.path }}/argocd"}},
                },
                "templatePatch": patch,
            },
        });
        let parameters = json!({"name": "shop", "path": {"path": "a/b"}, "more": [{"chart": "x"}]});
        generate(&set, &json!({"git": {}}), &parameters)
    }

    #[test]
    fn parameters_fill_the_template_and_the_patch() {
        let Generated {
            application,
            unread_patch,
        } = generated("spec:\n  sources: {{ toJson .more }}\n");

        assert_eq!(application.title(), "Application/shop-parent");
        assert_eq!(application.namespace(), "argo");
        assert_eq!(application["spec"]["source"]["path"], "a/b/argocd");
        assert_eq!(application["spec"]["sources"], json!([{"chart": "x"}]));
        assert!(application::cascades(&application));
        assert_eq!(unread_patch, None);
    }

    #[test]
    fn a_condition_is_read_only_where_it_cannot_change_what_is_managed() {
        let under_condition = |line| format!("{{{{- if .x }}}}\n{line}\n{{{{- end }}}}\n");

        let labels = under_condition("metadata: { labels: { team: {{ .name | upper }} } }");
        assert_eq!(generated(&labels).unread_patch, None);

        let rename = under_condition("metadata: { name: other }");
        assert!(generated(&rename).unread_patch.is_some());
    }

    #[test]
    fn a_patch_that_is_all_one_action_is_not_read() {
        assert!(generated("{{ toYaml .more }}").unread_patch.is_some());
    }
}
