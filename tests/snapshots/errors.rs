//! What `check` says of a faulty spec.
//!
//! Each file of `tests/fixtures/errors/` lists cases, and a case is a map of changes to the
//! `zone.yaml` beside it:
//!
//! - `old` and `new` replace a text;
//! - a path is a file to write;
//! - any other key names a comment of zone.yaml, such as `# dev`, and gives lines to put there.

use serde_json::{Map, Value};

use crate::fixture;
use crate::support::{Sandbox, ZONE_FILE, documents};
use crate::transcript::{Transcript, assert_snapshot};

#[test]
fn slips_in_the_spec() {
    assert_cases("spec");
}

#[test]
fn wrong_names() {
    assert_cases("names");
}

#[test]
fn wrong_network_rules() {
    assert_cases("network");
}

#[test]
fn wrong_addons() {
    assert_cases("addons");
}

#[test]
fn broken_yaml() {
    assert_cases("yaml");
}

#[test]
fn overlays_that_do_not_apply() {
    assert_cases("overlays");
}

#[test]
fn checks_on_the_final_objects() {
    assert_cases("guards");
}

#[test]
fn text_in_another_encoding() {
    let mut transcript = Transcript::new(Sandbox::empty());

    transcript.note("Latin-1");
    transcript
        .sandbox
        .write(ZONE_FILE, b"name: acme\n# caf\xe9\n");
    transcript.run("check");

    transcript.note("UTF-16 with a byte order mark, and a slip in it");
    let zone = fixture::read("errors/zone.yaml").replace("# zone", "descripton: caf\u{e9}");
    let marked = format!("\u{feff}{zone}");
    let bytes: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    transcript.sandbox.write(ZONE_FILE, bytes);
    transcript.run("check");

    transcript.assert_matches("errors/encodings");
}

#[test]
fn wrong_usage() {
    let mut transcript = Transcript::new(Sandbox::empty());
    transcript.run("check");
    transcript.run("-C absent check");
    transcript.run("biuld");
    transcript.run("build --branch review");
    transcript.run("build --push --repo clone");
    transcript.run("build --push --branch a..b");

    transcript.note("With two zones");
    fixture::copy(&transcript.sandbox, "everything", ".");
    transcript.run("check shard");
    transcript.run("reach");

    transcript.assert_matches("errors/usage");
}

fn assert_cases(subject: &str) {
    let cases = documents(&fixture::read(&format!("errors/{subject}.yaml"))).remove(0);

    let mut text = String::new();
    for case in cases.as_array().unwrap() {
        let mut transcript = Transcript::new(spec_of(case.as_object().unwrap()));
        transcript.note(&case.to_string());
        transcript.run("check");
        text += &transcript.into_text();
    }

    assert_snapshot(&format!("errors/{subject}"), &text, &[]);
}

fn spec_of(case: &Map<String, Value>) -> Sandbox {
    let sandbox = Sandbox::with(&fixture::read("errors/zone.yaml"));
    for (key, value) in case {
        let text = value.as_str().unwrap();
        match key.as_str() {
            "old" => sandbox.edit(text, case["new"].as_str().unwrap()),
            "new" => {}
            path if path.contains('/') => sandbox.write(path, text),
            place => replace_comment(&sandbox, place, text),
        }
    }
    sandbox
}

/// Puts lines in place of the comment that names the place, indented as it is.
fn replace_comment(sandbox: &Sandbox, place: &str, lines: &str) {
    let comment = format!("# {place}");
    let zone = sandbox.read(ZONE_FILE);
    let indent = zone
        .lines()
        .find_map(|line| line.strip_suffix(&comment))
        .unwrap_or_else(|| panic!("zone.yaml has no `{comment}`"));

    let indented = lines.trim_end().replace('\n', &format!("\n{indent}"));
    sandbox.edit(&format!("{comment}\n"), &format!("{indented}\n"));
}
