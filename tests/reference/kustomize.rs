//! One file, used as an overlay and as a kustomization, gives the same objects.

use indoc::indoc;
use serde_json::{Map, Value};

use crate::manifests::{differences, name};
use crate::support::{Sandbox, documents, run};
use crate::zone::DEV;

const OBJECTS: &str = include_str!("kustomize/objects.yaml");
/// Overlays for [`OBJECTS`], each below a comment that names it.
const OVERLAYS: &str = include_str!("kustomize/overlays.yaml");
/// Overlays on which the two tools differ, with what the comparison must say in `#>` comments.
const DIFFERENCES: &str = include_str!("kustomize/differences.yaml");

#[test]
#[ignore = "needs kustomize"]
fn overlays_give_the_same_objects_as_kustomize() {
    let cases = cases(OVERLAYS);
    assert!(cases.len() >= 60);

    let mut faults = Vec::new();
    for Case { name, overlay } in cases {
        let found = compare(overlay);
        if !found.is_empty() {
            faults.push(format!("{name}:\n{found}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs kustomize"]
fn the_deliberate_differences_are_as_listed() {
    for Case { name, overlay } in cases(DIFFERENCES) {
        let found = compare(overlay);
        for expected in overlay.lines().filter_map(|line| line.strip_prefix("#> ")) {
            assert!(
                found.contains(expected),
                "{name}: no {expected:?} in\n{found}"
            );
        }
    }
}

struct Case<'a> {
    name: &'a str,
    overlay: &'a str,
}

fn cases(file: &str) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for document in file.split("---\n# ").skip(1) {
        let (name, overlay) = document.split_once('\n').unwrap();
        cases.push(Case { name, overlay });
    }
    cases
}

/// How zonegen's result differs from kustomize's; empty if it does not.
fn compare(overlay: &str) -> String {
    let sandbox = Sandbox::with_dev(indoc! {"
        overlays: [case]
        podSecurity: {level: privileged, reason: Short manifests}
        waive:
          - {code: invalid-object-field, reason: Only the merge is compared}
          - {code: missing-object-field, reason: Only the merge is compared}
          - {code: refused-by-server, reason: Only the merge is compared}
          - {code: unknown-object-field, reason: Only the merge is compared}
    "});
    let overlay = format!("resources: [objects.yaml]\n{overlay}");
    sandbox.write("overlays/case/objects.yaml", OBJECTS);
    sandbox.write("overlays/case/overlay.yaml", &overlay);
    sandbox.write("overlays/case/kustomization.yaml", &overlay);

    match (built_by_zonegen(&sandbox), built_by_kustomize(&sandbox)) {
        (Ok(ours), Ok(theirs)) => differences(&ours, &theirs).join("\n"),
        (Err(why), Ok(_)) => format!("only zonegen refuses: {why}"),
        (Ok(_), Err(why)) => format!("only kustomize refuses: {why}"),
        (Err(ours), Err(theirs)) => format!("both refuse: {ours}{theirs}"),
    }
}

fn built_by_zonegen(sandbox: &Sandbox) -> Result<Value, String> {
    let build = sandbox.run(&["build"]);
    if build.code != Some(0) {
        return Err(build.stderr);
    }
    Ok(by_title(sandbox.built(&format!("{DEV}/resources.yaml"))))
}

fn built_by_kustomize(sandbox: &Sandbox) -> Result<Value, String> {
    let mut kustomize = sandbox.command("kustomize");
    let build = run(kustomize.args(["build", "overlays/case"]), b"");
    if build.code != Some(0) {
        return Err(build.stderr);
    }
    Ok(by_title(documents(&build.stdout)))
}

/// The objects by `Kind/name`, without the namespace that zonegen gives every resource.
fn by_title(objects: Vec<Value>) -> Value {
    let mut titled = Map::new();
    for mut object in objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        metadata.remove("namespace");
        let title = format!("{}/{}", object["kind"].as_str().unwrap(), name(&object));
        titled.insert(title, object);
    }
    titled.sort_keys();
    Value::Object(titled)
}
