//! The README's example of a project is one that builds.

use crate::manual;
use crate::support::{Sandbox, ZONE};

#[test]
fn the_readmes_project_builds() {
    let readme = manual::read("README.md");
    let (_, after_fence) = readme.split_once("```yaml\n").unwrap();
    let (projects, _) = after_fence.split_once("```").unwrap();
    let (zone_without_projects, _) = ZONE.split_once("projects:").unwrap();

    Sandbox::with(&format!("{zone_without_projects}{projects}"))
        .run(&["build"])
        .ok()
        .says(&["create 1 environment"]);
}
