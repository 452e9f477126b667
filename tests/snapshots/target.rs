//! The whole target: every path and byte, and the commit's message.

use std::collections::BTreeMap;

use crate::fixture;
use crate::support::Sandbox;
use crate::transcript::{Transcript, assert_snapshot};

#[test]
fn the_demo_zone() {
    assert_target(Sandbox::demo(), "demo", "zone-demo");
}

#[test]
fn the_zone_with_every_feature() {
    assert_target(fixture::everything(), "everything", "zones/everything");
}

#[test]
fn the_zone_shared_with_the_console() {
    assert_target(fixture::everything(), "shared", "zone-shared");
}

fn assert_target(sandbox: Sandbox, zone: &str, target_path: &str) {
    fixture::commit_spec(&sandbox);
    let preview = format!("out/{zone}");
    let mut transcript = Transcript::new(sandbox);
    transcript.run(&format!("build {zone} --locked")).ok();

    let sandbox = &transcript.sandbox;
    let mut parts: BTreeMap<String, String> = BTreeMap::new();
    for path in sandbox.git(&["-C", &preview, "ls-files"]).lines() {
        let content = sandbox.read(&format!("{preview}/{path}"));
        let inner_path = path.strip_prefix(&format!("{target_path}/")).unwrap();
        *parts.entry(part_of(inner_path)).or_default() += &format!("==> {path} <==\n{content}\n");
    }
    for (part, files) in parts {
        assert_snapshot(&format!("target/{zone}/{part}"), &files, &[]);
    }

    // The blob ids are pinned too, since insta overlooks line endings and trailing white space.
    let tree = sandbox.git(&["-C", &preview, "ls-tree", "-r", "--abbrev=12", "HEAD"]) + "\n";
    let branch = sandbox.git(&["-C", &preview, "branch", "--show-current"]);
    transcript.show_commit(&preview, &branch);
    transcript.show("tree", &tree);
    transcript.assert_matches(&format!("target/{zone}/commit"));
}

/// The snapshot that a file belongs to: its environment's, its add-on's, or its top folder's.
fn part_of(path: &str) -> String {
    let steps: Vec<&str> = path.split('/').collect();
    match steps[..] {
        ["environments", project, cluster, environment, _, ..] => {
            format!("environments/{project}-{cluster}-{environment}")
        }
        ["platform", cluster, addon, _, ..] => format!("platform/{cluster}-{addon}"),
        [folder, _, ..] => folder.to_owned(),
        _ => "top".to_owned(),
    }
}
