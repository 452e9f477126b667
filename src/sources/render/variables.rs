//! The `$ARGOCD_APP_*` variables that Argo CD fills into some of a source's settings.

use super::Job;
use crate::kube::{Lenient, Manifest};

impl Job<'_> {
    /// The text with its variables filled in. `$$` is `$`, and an unknown name is nothing.
    pub(super) fn expand(&self, text: &str) -> String {
        expand(text, |name| self.variable(name))
    }

    fn variable(&self, name: &str) -> String {
        let (application, source) = (self.request.application, self.request.source);
        let revision = &self.snapshot.revision;
        let text = match name.strip_prefix("ARGOCD_APP_").unwrap_or_default() {
            "NAME" => application.name(),
            "NAMESPACE" => self.namespace(),
            "PROJECT_NAME" => application["spec"]["project"].text(),
            "REVISION" => revision,
            "REVISION_SHORT" => return format!("{revision:.7}"),
            "REVISION_SHORT_8" => return format!("{revision:.8}"),
            "SOURCE_REPO_URL" => source["repoURL"].text(),
            "SOURCE_PATH" => source["path"].text(),
            "SOURCE_TARGET_REVISION" => source["targetRevision"].text(),
            _ => "",
        };
        text.to_owned()
    }

    /// The Application's destination.
    pub(super) fn namespace(&self) -> &str {
        self.request.application["spec"]["destination"]["namespace"].text()
    }
}

/// By the rules of Go's `os.Expand`.
fn expand(text: &str, value_of: impl Fn(&str) -> String) -> String {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('$') {
        expanded += before;
        let (name, remainder) = name_at_start(after);
        match name {
            Some("$") | None => expanded.push('$'),
            Some(name) => expanded += &value_of(name),
        }
        rest = remainder;
    }
    expanded + rest
}

/// The name that follows a `$`, if one does, and the text after it.
fn name_at_start(text: &str) -> (Option<&str>, &str) {
    if let Some(braced) = text.strip_prefix('{') {
        let (name, rest) = braced.split_once('}').unwrap_or(("", braced));
        return (Some(name), rest);
    }
    let is_special = |letter: char| letter.is_ascii_digit() || "*#$@!?-".contains(letter);
    let ends_name = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let length = if text.starts_with(is_special) {
        1
    } else {
        text.find(ends_name).unwrap_or(text.len())
    };
    let (name, rest) = text.split_at(length);
    ((length > 0).then_some(name), rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_as_go_does() {
        let value_of = |name: &str| {
            if name == "A" {
                "1".to_owned()
            } else {
                String::new()
            }
        };
        for (text, expected) in [
            ("$A-${A}x", "1-1x"),
            ("pa$word", "pa"),
            ("pa$$word", "pa$word"),
            ("$12 $ é$", "2 $ é$"),
            ("${A", "A"),
        ] {
            assert_eq!(expand(text, value_of), expected);
        }
    }
}
