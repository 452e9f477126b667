//! Checks of single values. Each keeps a user's text from meaning something else to Kubernetes,
//! Argo CD or git.

use serde_json::Value;

use crate::kube::Labels;
use crate::kube::names::{is_label_key, is_label_value};
use crate::text::yaml::{CURLY_QUOTES, Map, Node, is_invisible};
use crate::text::{Findings, Text, address_holds_credential, code, pointer};
use crate::zone::model::GivenValue;

code! {
    INVALID_REPO_URL {
        name: "invalid-repo-url",
        severity: Error,
        waivable: false,
        finds: "A repository's URL is incomplete, has an unknown scheme, or holds a wildcard or \
                other punctuation.",
        why: "AppProjects read the URL as a glob and ApplicationSets as a template, so it could \
              match other repositories.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { repo: 'https://git.example.com/*' } } } } }
        ",
        fix: "Write it in full, as `https://host/group/name.git` or `git@host:group/name.git`.",
    }
}

code! {
    pub INVALID_SETTING {
        name: "invalid-setting",
        severity: Error,
        waivable: false,
        finds: "A value in the spec, such as a revision, a group, a label or a server's URL, does \
                not have the form that its field needs.",
        why: "Kubernetes, Argo CD or git would refuse it, or read it as something else.",
        example: "
            # zone.yaml
            groups: { readWrite: ['devops, admins'] }
        ",
        fix: "Write it in the form that the message gives.",
    }
}

code! {
    pub SECRET_IN_SPEC {
        name: "secret-in-spec",
        severity: Error,
        waivable: true,
        finds: "Something that a build would write seems to hold a password, a token or a private \
                key: a URL, a Helm value, a variable, a claim, or what an overlay adds.",
        why: "The spec and the target are committed in clear, and git keeps them for ever.",
        example: "
            # zone.yaml
            target: { repo: 'https://robot:hunter2@git.example.com/infra/target.git' }
        ",
        fix: "Declare it under `secrets`, or `argocd.credentials` for git, and refer to it by \
              name. If it was committed, change it. If it is no secret, waive that one `field` in \
              zone.yaml.",
    }
}

/// The schemes that a repository's URL may have. The empty one is that of `user@host:path`.
const SCHEMES: [&str; 7] = ["", "https", "http", "ssh", "git", "file", "oci"];

pub fn check_repo(url: &Text, findings: &mut Findings) {
    refuse_curly_quotes(url, findings);
    refuse_invisible(url, findings);

    let (scheme, _) = url.split_once("://").unwrap_or_default();
    if address_holds_credential(url) {
        // Findings mask a URL's login by themselves, but not that of `me:password@host/path`.
        if !url.contains("://") {
            url.span.conceal();
        }
        let hint =
            "it would be committed: give git a credential helper, and Argo CD `argocd.credentials`";
        let credential = SECRET_IN_SPEC.finding("this URL holds a credential");
        findings.push(credential.at(&url.span).hint(hint));
    } else if !SCHEMES.contains(&scheme) || !is_literal_address(url) {
        let hint = "write it in full, as https://host/group/name.git or git@host:group/name.git, \
                    with no wildcard";
        let invalid = INVALID_REPO_URL.finding("invalid repository URL");
        findings.push(invalid.at(&url.span).hint(hint));
    }
}

/// Whether git, an AppProject's glob and an ApplicationSet's template all take `url` as it is.
fn is_literal_address(url: &str) -> bool {
    let has_syntax = url.contains(|letter: char| {
        letter.is_whitespace() || letter.is_control() || "*?[]{}\\\"'`,<>".contains(letter)
    });
    // These start a negated glob, an option and a relative path.
    let has_odd_start = url.starts_with(['!', '-', '.']);
    let names_git_helper = url.contains("::");
    let is_bare_word = !url.contains(['/', ':', '.']);

    !(has_syntax || has_odd_start || names_git_helper || is_bare_word)
}

/// Checks text that Argo CD passes on to git or Helm, such as a revision or a path.
pub fn check_argument(what: &str, text: &Text, findings: &mut Findings) {
    refuse_curly_quotes(text, findings);
    refuse_invisible(text, findings);

    if text.trim().is_empty()
        || text.starts_with(['-', '$'])
        || text.contains(|letter: char| letter.is_control() || letter == ';')
    {
        findings.push(
            INVALID_SETTING
                .finding(format!("invalid {what}"))
                .at(&text.span)
                .hint("write one line that does not start with `-` or `$` and holds no `;`"),
        );
    } else if text.contains('\\') {
        let backslash = INVALID_SETTING.finding(format!("this {what} holds a backslash"));
        findings.push(backslash.at(&text.span).hint("write `/`, on Windows too"));
    }
}

pub fn check_group(group: &Text, findings: &mut Findings) {
    refuse_curly_quotes(group, findings);

    if !is_group(group) {
        let hint = "a group cannot hold a comma, a double quote or a line break, nor start or end \
                    with a space";
        let unusable = INVALID_SETTING.finding("Argo CD cannot use this group");
        findings.push(unusable.at(&group.span).hint(hint));
    }
}

/// Whether Argo CD can use `text` as a group's name. It pastes groups into its RBAC rules, which
/// are CSV, so a separator would add a rule or void them all.
pub fn is_group(text: &str) -> bool {
    let is_separator = |letter: char| letter.is_control() || letter == ',' || letter == '"';
    !text.is_empty() && text.trim() == text && !text.contains(is_separator)
}

/// Refuses text that starts with a word processor's quote, which YAML keeps as part of the value.
fn refuse_curly_quotes(text: &Text, findings: &mut Findings) {
    if text.starts_with(CURLY_QUOTES) {
        findings.push_root_cause(
            INVALID_SETTING
                .finding("these curly quotes would be part of the value")
                .at(&text.span)
                .hint("use straight quotes, or none"),
        );
    }
}

/// Refuses a name that looks right, and that no server would know.
fn refuse_invisible(text: &Text, findings: &mut Findings) {
    if let Some(character) = text.chars().find(|character| is_invisible(*character)) {
        let code_point = u32::from(character);
        findings.push_root_cause(
            INVALID_SETTING
                .finding(format!(
                    "this holds an invisible character, U+{code_point:04X}"
                ))
                .at(&text.span)
                .hint("delete the value, and type it again"),
        );
    }
}

/// Labels, checked.
pub fn labels(map: &Map<Text>, findings: &mut Findings) -> Labels {
    for (_, value) in map.iter() {
        check_label_value(value, findings);
    }
    // Labels and annotations have the same rule for keys.
    annotations(map, findings)
}

pub fn check_label_value(value: &Text, findings: &mut Findings) {
    if !is_label_value(value) {
        let hint = "use up to 63 of letters, digits and `-_.`, with a letter or digit at each end";
        let invalid = INVALID_SETTING.finding("invalid label value");
        findings.push(invalid.at(&value.span).hint(hint));
    }
}

/// Annotations, with their keys checked. A value may be any text.
pub fn annotations(map: &Map<Text>, findings: &mut Findings) -> Labels {
    let mut annotations = Labels::new();
    for (key, value) in map.iter() {
        if !is_label_key(key) {
            let hint = "write `name` or `example.com/name`, with up to 63 of letters, digits and \
                        `-_.` in the name";
            let invalid = INVALID_SETTING.finding(format!("invalid key `{}`", key.escape_debug()));
            findings.push(invalid.at(&key.span).hint(hint));
        }
        annotations.insert(key.value.clone(), value.value.clone());
    }
    annotations
}

/// Helm values, checked.
pub fn helm_values(node: &Node, findings: &mut Findings) -> Value {
    if !node.is_map() && !node.is_null() {
        findings.push(
            INVALID_SETTING
                .finding("Helm values must be a map")
                .at(&node.span)
                .hint("write `key: value` lines"),
        );
    }

    if node.entries().is_empty() {
        return Value::Object(serde_json::Map::new());
    }
    node.to_exact_value(findings)
}

/// Where each of the Helm values is written. It descends only into maps that have entries, since a
/// merge puts anything else in place whole.
pub fn places_of(values: &Node) -> Vec<GivenValue> {
    let mut places = Vec::new();
    for (key, value) in values.entries() {
        let pointer = pointer::child("", key);
        if value.entries().is_empty() {
            let span = key.span.clone();
            places.push(GivenValue {
                pointer,
                span,
                is_through_template: false,
            });
            continue;
        }
        for mut below in places_of(value) {
            below.pointer.insert_str(0, &pointer);
            places.push(below);
        }
    }
    places
}
