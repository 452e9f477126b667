//! A zone that is published to the repository and the branch that its spec is in. That is fine,
//! unless the target's folder lies in one that zonegen reads.

use super::program::Git;
use crate::repo::workspace::Workspace;
use crate::text::{Findings, RepositoryId, is_within};
use crate::zone::resolve::{DEFAULT_BRANCH, INVALID_TARGET};
use crate::zone::spec;

const INPUT_FOLDERS: [&str; 3] = ["overlays", "secrets", "zones"];

/// Refuses a `target.path` whose files the next run would take for a part of the spec, or that
/// holds a part of the spec, which a build would replace.
pub fn refuse_target_among_inputs(
    workspace: &Workspace,
    zone: &spec::Zone,
    findings: &mut Findings,
) {
    let Some(path) = &zone.target.path else {
        return;
    };
    let git = || Git::within(workspace.root());
    let Some(spec_folder) = git().ask(&["rev-parse", "--show-prefix"]) else {
        return;
    };

    let target = path.trim_end_matches('/');
    let catalog = zone
        .catalog
        .as_ref()
        .map(|folder| folder.trim_end_matches('/'));
    let overlapping = INPUT_FOLDERS.into_iter().chain(catalog).find(|folder| {
        let input = format!("{}{folder}", spec_folder.trim());
        is_within(target, &input) || is_within(&input, target)
    });

    if let Some(folder) = overlapping
        && is_on_target_branch(git, zone)
    {
        let message = format!(
            "the target is the spec's own repository, and this path overlaps its {folder}/"
        );
        let hint = format!(
            "give the target a folder of its own, such as `zone-{}`",
            zone.name
        );
        findings.push(INVALID_TARGET.finding(message).at(&path.span).hint(hint));
    }
}

/// Whether a remote of the spec's repository is the target, and the target's branch has the spec
/// or is about to.
fn is_on_target_branch(git: impl Fn() -> Git, zone: &spec::Zone) -> bool {
    let target = &zone.target;
    let branch = target.branch.as_ref().map_or(DEFAULT_BRANCH, |name| name);
    let remotes = git().ask(&["config", "--get-regexp", r"^remote\..*\.url$"]);

    for line in remotes.unwrap_or_default().lines() {
        let Some((remote, url)) = line.trim_start_matches("remote.").split_once(".url ") else {
            continue;
        };
        if RepositoryId::of(url) == RepositoryId::of(&target.repo) {
            let spec_on_branch = format!("refs/remotes/{remote}/{branch}:./{}", zone.file());
            let current = git().ask(&["branch", "--show-current"]);
            return current.is_some_and(|current| current.trim() == branch)
                || git().ask(&["cat-file", "-e", &spec_on_branch]).is_some();
        }
    }
    false
}
