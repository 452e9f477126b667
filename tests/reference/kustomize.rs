//! One file, used as an overlay and as a kustomization, gives the same objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, documents, run};
use crate::tools::{DEV, differences};

const OBJECTS: &str = include_str!("kustomize/objects.yaml");
/// Overlays for those objects, each below a comment that names it.
const OVERLAYS: &str = include_str!("kustomize/overlays.yaml");
/// The same, with what the comparison must say in `#>` comments.
const DIFFERENCES: &str = include_str!("kustomize/differences.yaml");

/// The objects by `Kind/name`, without what zonegen adds to every resource.
fn by_title(mut objects: Vec<Value>) -> Value {
    for object in &mut objects {
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("namespace");
    }
    let title = |it: &Value| {
        format!(
            "{}/{}",
            it["kind"].as_str().unwrap(),
            it["metadata"]["name"].as_str().unwrap()
        )
    };
    json!(
        objects
            .into_iter()
            .map(|it| (title(&it), it))
            .collect::<BTreeMap<_, _>>()
    )
}

/// How zonegen's result differs from kustomize's; empty if it does not.
fn compare(overlay: &str) -> String {
    let sandbox = Sandbox::bare(
        "{overlays: [case], podSecurity: {level: privileged, reason: Short manifests}}",
    );
    sandbox.write("overlays/case/objects.yaml", OBJECTS);
    for file in ["overlay.yaml", "kustomization.yaml"] {
        sandbox.write(
            &format!("overlays/case/{file}"),
            format!("resources: [objects.yaml]\n{overlay}"),
        );
    }
    let outcome = |run: Run| {
        if run.code == Some(0) {
            Ok(run.stdout)
        } else {
            Err(run.stderr)
        }
    };
    let ours =
        outcome(sandbox.run(&["build"])).map(|_| sandbox.built(&format!("{DEV}/resources.yaml")));
    let theirs = outcome(run(
        sandbox
            .command("kustomize")
            .args(["build", "overlays/case"]),
        b"",
    ));
    match (ours, theirs) {
        (Ok(ours), Ok(theirs)) => {
            differences("", &by_title(ours), &by_title(documents(&theirs))).join("\n")
        }
        (Err(why), Ok(_)) => format!("only zonegen refuses: {why}"),
        (Ok(_), Err(why)) => format!("only kustomize refuses: {why}"),
        (Err(ours), Err(theirs)) => format!("both refuse: {ours}{theirs}"),
    }
}

fn cases(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file.split("---\n# ")
        .skip(1)
        .map(|case| case.split_once('\n').unwrap())
}

#[test]
#[ignore = "needs kustomize"]
fn overlays_give_the_same_objects_as_kustomize() {
    assert!(cases(OVERLAYS).count() >= 60);
    let faults = cases(OVERLAYS)
        .map(|(name, overlay)| (name, compare(overlay)))
        .filter(|(_, found)| !found.is_empty());
    let faults: Vec<String> = faults
        .map(|(name, found)| format!("{name}:\n{found}"))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs kustomize"]
fn the_deliberate_differences_are_as_listed() {
    for (name, overlay) in cases(DIFFERENCES) {
        let found = compare(overlay);
        for expected in overlay.lines().filter_map(|line| line.strip_prefix("#> ")) {
            assert!(
                found.contains(expected),
                "{name}: no {expected:?} in\n{found}"
            );
        }
    }
}
