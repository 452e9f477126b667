//! Checks of single values. Each keeps users' text from meaning something else to Kubernetes, Argo CD or git.

use serde_json::Value;

use super::Context;
use crate::kube::{Labels, Quantity, names};
use crate::text::Url;
use crate::text::looks_secret;
use crate::text::yaml::{Kind, Map, Node};
use crate::text::{Finding, Findings, Spanned, Text, error};
use crate::zone::model::Resource;

/// Whether the console accepts `name` for a `zone`, `cluster`, `project` or `environment`; if not, its rule.
fn is_console_name(what: &str, name: &str) -> Result<(), &'static str> {
    let (length, hyphens, rule) = match what {
        "zone" => (1..=10, true, "at most 10 characters"),
        "cluster" => (1..=50, true, "at most 50 characters"),
        "project" => (2..=20, false, "2 to 20 letters and digits"),
        "environment" => (2..=11, false, "2 to 11 letters and digits"),
        _ => return Ok(()),
    };
    if length.contains(&name.len()) && (hyphens || !name.contains('-')) {
        Ok(())
    } else {
        Err(rule)
    }
}

impl Context<'_> {
    pub(super) fn check_name(&self, what: &str, name: &Text, findings: &mut Findings) {
        if dns_label(what, name, findings)
            && let (Some(console), Err(rule)) = (&self.spec.console, is_console_name(what, name))
        {
            let refused =
                error(format!("the console would refuse the {what} name `{name}`")).at(&name.span);
            findings.push(
                refused
                    .also(&console.span, "its rules apply")
                    .hint(format!("use {rule}")),
            );
        }
    }
}

pub fn dns_label(what: &str, name: &Text, findings: &mut Findings) -> bool {
    let valid = names::is_dns_label(name);
    if !valid {
        let hint = "use up to 63 of a-z, 0-9 and `-`, with a letter or digit at each end";
        findings.push(
            error(format!("invalid {what} name `{}`", name.escape_debug()))
                .at(&name.span)
                .hint(hint),
        );
    }
    valid
}

pub fn dns_subdomain(what: &str, name: &Text, findings: &mut Findings) {
    if !names::is_dns_subdomain(name) {
        let hint = "use a-z, 0-9, `-` and `.`, with a letter or digit at each end";
        findings.push(
            error(format!("invalid {what} name `{}`", name.escape_debug()))
                .at(&name.span)
                .hint(hint),
        );
    }
}

/// A word processor's quotes are ordinary letters to YAML.
fn refuse_curly_quotes(text: &Text, findings: &mut Findings) {
    if text.starts_with(['“', '”', '‘', '’', '„', '«']) {
        let curly = error("these curly quotes would be part of the value").at(&text.span);
        findings.push_unreadable(curly.hint("use straight quotes, or none"));
    }
}

pub fn repo(url: &Text, findings: &mut Findings) {
    refuse_curly_quotes(url, findings);
    if let Err(fault) = check_repo(url) {
        findings.push(fault.at(&url.span));
    }
}

/// A repository's URL goes into AppProjects, which read it as a glob, and into ApplicationSets, as a template.
fn check_repo(url: &str) -> Result<(), Finding> {
    let Url { scheme, user, .. } = Url::split(url);
    if user.is_some_and(|user| scheme.starts_with("http") || user.contains(':')) {
        let hint =
            "it would be committed: give git a credential helper, and Argo CD `argocd.credentials`";
        return Err(error("this URL holds a credential").hint(hint));
    }
    let is_foreign = |c: char| c.is_whitespace() || c.is_control() || "*?[]{}\\\"'`,<>".contains(c);
    let known =
        ["", "https", "http", "ssh", "git", "file", "oci"].contains(&scheme) && !url.contains("::");
    if !known
        || url.starts_with(['!', '-', '.'])
        || url.contains(is_foreign)
        || !url.contains(['/', ':', '.'])
    {
        let hint = "write it in full, as https://host/group/name.git or git@host:group/name.git, with no wildcard";
        return Err(error("invalid repository URL").hint(hint));
    }
    Ok(())
}

/// One line of text that Argo CD or git takes as a revision or a path.
pub fn argument(what: &str, text: &Text, findings: &mut Findings) {
    refuse_curly_quotes(text, findings);
    if text.trim().is_empty()
        || text.starts_with(['-', '$'])
        || text.contains(|c: char| c.is_control() || c == ';')
    {
        let hint = "write one line that does not start with `-` or `$` and holds no `;`";
        findings.push(error(format!("invalid {what}")).at(&text.span).hint(hint));
    }
}

/// Argo CD pastes groups into CSV, where a separator would add a rule or void them all.
pub fn is_group(text: &str) -> bool {
    !text.is_empty()
        && text.trim() == text
        && !text.contains(|c: char| c.is_control() || c == ',' || c == '"')
}

pub fn group(group: &Text, findings: &mut Findings) {
    refuse_curly_quotes(group, findings);
    if !is_group(group) {
        let hint = "a group cannot hold a comma, a double quote or a line break, nor start or end with a space";
        findings.push(
            error("Argo CD cannot use this group")
                .at(&group.span)
                .hint(hint),
        );
    }
}

pub fn annotations(map: &Map<Text>, findings: &mut Findings) -> Labels {
    for key in map.names().filter(|key| !names::is_label_key(key)) {
        let hint = "write `name` or `example.com/name`, with up to 63 of letters, digits and `-_.` in the name";
        findings.push(
            error(format!("invalid key `{}`", key.escape_debug()))
                .at(&key.span)
                .hint(hint),
        );
    }
    map.iter()
        .map(|(key, value)| (key.value.clone(), value.value.clone()))
        .collect()
}

pub fn labels(map: &Map<Text>, findings: &mut Findings) -> Labels {
    for (_, value) in map
        .iter()
        .filter(|(_, value)| !names::is_label_value(value))
    {
        let hint = "use up to 63 of letters, digits and `-_.`, with a letter or digit at each end";
        findings.push(error("invalid label value").at(&value.span).hint(hint));
    }
    annotations(map, findings)
}

/// An amount of `cpu`, `gpu`, `memory` or `storage`. Kubernetes accepts more, but nobody means it.
pub fn quantity(
    resource: Resource,
    text: &Text,
    findings: &mut Findings,
) -> Option<Spanned<Quantity>> {
    let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let parsed = Quantity::parse(text);
    let amount = parsed.as_ref().map(|quantity| quantity.amount);
    let is_whole = |amount: f64| (amount - amount.round()).abs() < 1e-6;
    let (problem, hint) = match (resource, amount) {
        (Resource::Cpu, Some(cores))
            if cores < 1e6 && is_whole(cores * 1e3) && text.trim_end_matches('m') == digits =>
        {
            (None, String::new())
        }
        (Resource::Cpu, _) => (
            Some("is not an amount of CPU"),
            "write cores as `2`, `0.5` or `500m`".to_owned(),
        ),
        (Resource::Gpu, Some(devices)) if is_whole(devices) && digits == text.value => {
            (None, String::new())
        }
        (Resource::Gpu, _) => (
            Some("is not a number of GPUs"),
            "write a whole number".to_owned(),
        ),
        (_, None) => (
            Some("is not a size"),
            "write it as `512Mi` or `4Gi`".to_owned(),
        ),
        _ if text.ends_with('m') => (
            Some("is in thousandths of a byte"),
            format!("did you mean `{digits}Mi`?"),
        ),
        (_, Some(bytes)) if bytes > 0.0 && bytes < 1e6 => (
            Some("is less than a megabyte"),
            format!("did you mean `{digits}Gi` or `{digits}Mi`?"),
        ),
        _ => (None, String::new()),
    };
    if let Some(problem) = problem {
        findings.push(
            error(format!("`{}` {problem}", text.escape_debug()))
                .at(&text.span)
                .hint(hint),
        );
        return None;
    }
    parsed.map(|quantity| text.derive(quantity))
}

/// Helm values, which are committed in clear and so must hold no secret.
pub fn helm_values(node: &Node, findings: &mut Findings) -> Value {
    if !matches!(node.kind, Kind::Map(_)) && !node.is_null() {
        findings.push(
            error("Helm values must be a map")
                .at(&node.span)
                .hint("write `key: value` lines"),
        );
    }
    refuse_secrets("", node, findings);
    if node.entries().is_empty() {
        Value::Object(serde_json::Map::new())
    } else {
        node.to_exact_value(findings)
    }
}

fn refuse_secrets(key: &str, node: &Node, findings: &mut Findings) {
    if node.text().is_some_and(|text| looks_secret(key, text)) {
        node.conceal();
        let hint = "declare it under `secrets`, and give the chart that Secret's name";
        findings.push(
            error("this looks like a secret, and Helm values are committed in clear")
                .at(&node.span)
                .hint(hint),
        );
    }
    node.items()
        .iter()
        .for_each(|item| refuse_secrets("", item, findings));
    for (name, value) in node.entries() {
        // A container's variable: the name says what the value is.
        let name = node
            .text_at("name")
            .filter(|_| name.value == "value")
            .unwrap_or(name);
        refuse_secrets(name, value, findings);
    }
}
