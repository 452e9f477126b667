//! `catalog list`, `update` and `export`.

use crate::fixture;
use crate::support::Sandbox;
use crate::transcript::Transcript;

#[test]
fn the_built_in_addons() {
    let mut transcript = Transcript::new(Sandbox::empty());
    let table = transcript.run("catalog list").ok().stdout;
    for row in table.lines().skip(1) {
        let (addon, _) = row.split_once(' ').unwrap();
        transcript.run(&format!("catalog list {addon}"));
    }
    transcript.run("catalog list certmanager");
    transcript.assert_matches("catalog/built-in");
}

#[test]
fn what_a_zone_gets() {
    let mut transcript = Transcript::new(fixture::everything());
    transcript.run("catalog --zone everything list");
    transcript.run("catalog --zone everything list widget");
    transcript.run("catalog --zone everything list --mirror");
    transcript.run("catalog --zone shared list --mirror");
    transcript.assert_matches("catalog/zone");
}

#[test]
fn an_update() {
    let lock_file = "zones/demo/addons.lock";
    let mut transcript = Transcript::new(Sandbox::demo());
    transcript.run("catalog update");

    transcript.note("The lock holds an older cert-manager");
    let older = transcript
        .sandbox
        .read(lock_file)
        .replace("v1.21.1", "v1.20.3");
    transcript.sandbox.write(lock_file, older);
    transcript.run("catalog list");
    transcript.run("catalog update certmanager");
    transcript.run("catalog update paris/cert-manager");
    transcript.show_file(lock_file);

    transcript.assert_matches("catalog/update");
}

#[test]
fn an_export() {
    let mut transcript = Transcript::new(fixture::everything());
    let mut export = transcript
        .run_unrecorded("catalog --zone everything export")
        .json();

    // Built-in files are masked, or every edit to catalog/ would change this snapshot too.
    for (path, content) in export["files"].as_object_mut().unwrap() {
        if !path.starts_with("addons/widget/") {
            *content = "[built in]".into();
        }
    }

    transcript.show("zonegen catalog export", &format!("{export:#}\n"));
    transcript.assert_matches("catalog/export");
}
