//! What must hold for any one object that a user wrote or changed.

use serde_json::Value;

use crate::compile::object::{Object, Role};
use crate::kube::traffic::Direction;
use crate::kube::{Manifest, names, pointer_step};
use crate::text::pointer;
use crate::text::{Findings, error};

/// The API groups whose objects may have names such as `system:viewer`.
const FREELY_NAMED: [&str; 4] = [
    "rbac.authorization.k8s.io",
    "certificates.k8s.io",
    "authorization.openshift.io",
    "user.openshift.io",
];

pub fn check(object: &Object, findings: &mut Findings) {
    let body = &object.body;
    if body.kind() == "Job" && body.name().len() > names::MAX_LABEL {
        let long = error(format!(
            "the name of {} has more than {} characters",
            body.title(),
            names::MAX_LABEL
        ));
        findings.push(object.blame("/metadata/name", long.hint("shorten it, or its app's")));
    }
    if !object.is_users_work() {
        return;
    }
    let mut refuse = |pointer: &str, message: String, hint: &str| {
        findings.push(object.blame(pointer, error(message).hint(hint)))
    };
    if [body["apiVersion"].text(), body.kind(), body.name()].contains(&"") {
        return refuse(
            "/kind",
            "this is not a manifest".to_owned(),
            "give it `apiVersion`, `kind` and `metadata.name`",
        );
    }
    let title = body.title();
    // Argo CD would unpack it, and its items would have passed no check.
    if body["items"].is_array() {
        return refuse(
            "/items",
            format!("{title} is a list of manifests"),
            "write each of them by itself",
        );
    }
    if !body.kind().starts_with(char::is_uppercase)
        || !body.kind().chars().all(|c| c.is_ascii_alphanumeric())
    {
        refuse(
            "/kind",
            format!("`{}` is not a kind", body.kind()),
            "write it as the API does, such as `ConfigMap`",
        );
    }
    if !names::is_dns_subdomain(body.name()) && !FREELY_NAMED.contains(&body.group()) {
        refuse(
            "/metadata/name",
            format!("{title} has an invalid name"),
            "use a-z, 0-9, `-` and `.`",
        );
    }
    for (key, _) in body["data"]
        .entries()
        .filter(|(_, it)| body.kind() == "ConfigMap" && !it.is_string())
    {
        let pointer = pointer::child("/data", key);
        refuse(
            &pointer,
            format!("`{key}` in the data of {title} is not text"),
            "put the value in quotes",
        );
    }
    let has_values = ["data", "stringData"]
        .iter()
        .any(|field| body[field].entries().next().is_some());
    let is_new =
        |field: &&str| object.role == Role::Given || object.overlay_marks(field).next().is_some();
    if let Some(field) = ["/data", "/stringData"].into_iter().find(is_new)
        && (body.kind() == "SopsSecret" || (body.kind() == "Secret" && has_values))
    {
        object.cause(field).span().inspect(|span| span.conceal());
        refuse(
            field,
            format!("{title} would put a secret in git that zonegen has not sealed"),
            "declare it under `secrets`",
        );
    }
    for field in ["labels", "annotations"] {
        let map = &body["metadata"][field];
        if !map.is_null() && !map.is_object() {
            refuse(
                &format!("/metadata/{field}"),
                format!("the {field} of {title} are not a map"),
                "write `key: value`",
            );
        }
        for (key, value) in map.entries() {
            let pointer = format!("/metadata/{field}/{}", pointer_step(key));
            if !value.is_string() {
                refuse(
                    &pointer,
                    format!("`{key}` in the {field} of {title} is not text"),
                    "put the value in quotes",
                );
            } else if !names::is_label_key(key)
                || (field == "labels" && !names::is_label_value(value.text()))
            {
                refuse(
                    &pointer,
                    format!("`{key}` is invalid in the {field} of {title}"),
                    "use up to 63 of letters, digits and `-_.`",
                );
            }
        }
    }
    for direction in Direction::BOTH
        .into_iter()
        .filter(|_| body.kind() == "NetworkPolicy")
    {
        for (index, rule) in body["spec"][direction.rules()].items().iter().enumerate() {
            if rule
                .get(direction.peers())
                .is_some_and(|peers| peers.items().is_empty())
            {
                let pointer = format!("/spec/{}/{index}", direction.rules());
                refuse(
                    &pointer,
                    format!("a rule of {title} has no peers left, so it would allow everyone"),
                    "remove the whole rule",
                );
            }
        }
    }
    for (index, role) in body["spec"]["roles"]
        .items()
        .iter()
        .enumerate()
        .filter(|_| body.kind() == "AppProject")
    {
        let is_unsafe = |group: &Value| !crate::zone::resolve::is_group(group.text());
        if role["groups"].items().iter().any(is_unsafe) {
            let hint = "a group cannot hold a comma, a double quote or a line break";
            refuse(
                &format!("/spec/roles/{index}/groups"),
                format!("Argo CD cannot use a group of {title}"),
                hint,
            );
        }
    }
}
