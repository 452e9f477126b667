//! The target repository.

use super::values;
use crate::text::{Findings, Text, code, is_branch_name};
use crate::zone::model::Target;
use crate::zone::spec;

code! {
    pub INVALID_TARGET {
        name: "invalid-target",
        severity: Error,
        waivable: false,
        finds: "`target.branch` is not a plain branch name, or `target.path` is not a folder that \
                zonegen can own: in the spec's own repository, it cannot overlap what zonegen reads.",
        why: "A build replaces everything in that folder, and both names go into Argo CD's \
              templates.",
        example: "
            # zone.yaml
            target: { path: ../elsewhere }
        ",
        fix: "Use letters, digits and `-_./`, and name a folder below the repository's root. \
              With `console`, put a `-` in its name.",
    }
}

pub const DEFAULT_BRANCH: &str = "main";

pub fn resolve(zone: &spec::Zone, findings: &mut Findings) -> Target {
    let target = &zone.target;
    values::check_repo(&target.repo, findings);

    let branch = match &target.branch {
        Some(branch) => branch_name(branch, findings),
        None => DEFAULT_BRANCH.to_owned(),
    };
    let path = match &target.path {
        Some(path) => folder(zone, path, findings),
        None => format!("zone-{}", zone.name),
    };
    Target {
        repo: target.repo.clone(),
        branch,
        path,
    }
}

fn branch_name(branch: &Text, findings: &mut Findings) -> String {
    if !has_only_safe_characters(branch) || !is_branch_name(branch) {
        findings.push(
            INVALID_TARGET
                .finding("invalid branch name")
                .at(&branch.span)
                .hint("use letters, digits and `-_./`"),
        );
    }
    branch.value.clone()
}

fn folder(zone: &spec::Zone, path: &Text, findings: &mut Findings) -> String {
    let folder = path.trim_end_matches('/');
    let has_odd_part = folder
        .split('/')
        .any(|part| part.is_empty() || part.starts_with(['.', '-']));
    // The console names its folders after its projects, which have only letters and digits.
    let top = folder.split_once('/').map_or(folder, |(top, _)| top);
    let could_be_a_project = !top.contains(['-', '_']);

    if !has_only_safe_characters(folder) || has_odd_part {
        findings.push(
            INVALID_TARGET
                .finding("invalid target path")
                .at(&path.span)
                .hint("name a folder below the repository's root, with letters, digits and `-_./`"),
        );
    } else if zone.console.is_some() && could_be_a_project {
        findings.push(
            INVALID_TARGET
                .finding("the console could give this folder to a project")
                .at(&path.span)
                .hint("put a `-` in the folder's name"),
        );
    }
    folder.to_owned()
}

/// Whether no glob, template or shell would read more into the text.
fn has_only_safe_characters(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
}
