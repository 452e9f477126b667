//! Generated names and paths stay put from one release to the next: to Argo CD a rename is a deletion.

pub mod support;

use std::collections::BTreeSet;

use support::{Sandbox, documents};

#[test]
fn the_demo_zone_keeps_every_name_and_path() {
    let sandbox = Sandbox::demo();
    sandbox.run(&["build", "--locked"]).ok();

    let mut built = BTreeSet::new();
    for path in sandbox.git(&["-C", "out/demo", "ls-files"]).lines() {
        for document in documents(&sandbox.read(&format!("out/demo/{path}"))) {
            let names = [
                &document["kind"],
                &document["metadata"]["name"],
                &document["name"],
            ];
            built.insert(
                names
                    .iter()
                    .filter_map(|name| name.as_str())
                    .fold(path.to_owned(), |line, name| line + " " + name),
            );
        }
    }
    let released: BTreeSet<String> = include_str!("released.txt")
        .lines()
        .map(str::to_owned)
        .collect();
    let list = |lines: Vec<&String>| {
        lines
            .into_iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    assert!(
        released.is_subset(&built),
        "no longer generated:\n{}",
        list(released.difference(&built).collect())
    );
    assert!(
        built.is_subset(&released),
        "add to released.txt:\n{}",
        list(built.difference(&released).collect())
    );
}
