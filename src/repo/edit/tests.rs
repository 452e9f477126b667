use fastrand::Rng;
use indoc::indoc;
use serde_json::json;

use super::*;

fn file(text: &str) -> SpecFile {
    SpecFile::decode("zone.yaml", text.into()).unwrap()
}

fn with_server(text: &str) -> String {
    let mut file = file(text);
    file.set(&["edge", "server"], json!("new")).unwrap();
    String::from_utf8(file.bytes()).unwrap()
}

#[test]
fn a_value_is_replaced_where_it_stands() {
    assert_eq!(
        with_server("edge:\n  server:   'old'  # by VPN\n"),
        "edge:\n  server:   new  # by VPN\n"
    );
}

#[test]
fn a_value_that_is_right_already_keeps_its_spelling() {
    let text = "edge: { server: 'new' }\n";
    assert_eq!(with_server(text), text);
}

#[test]
fn a_new_field_takes_the_style_of_its_map() {
    assert_eq!(
        with_server("edge: # {not a map}\n    cni: cilium\n"),
        "edge: # {not a map}\n    cni: cilium\n    server: new\n"
    );
    assert_eq!(with_server("edge:\n"), "edge:\n  server: new\n");
    assert_eq!(
        with_server("edge: { cni: cilium }\n"),
        "edge: { cni: cilium, server: new }\n"
    );
    assert_eq!(with_server("edge: {}\n"), "edge: { server: new }\n");
}

#[test]
fn a_new_section_goes_last_with_the_files_own_line_endings() {
    assert_eq!(
        with_server("\u{feff}name: acme\r\n"),
        "\u{feff}name: acme\r\n\r\nedge:\r\n  server: new\r\n"
    );
}

#[test]
fn an_edit_that_an_anchor_would_spread_is_refused() {
    let text = indoc! {"
        edge: &usual
          server: old
        cloud: *usual
    "};
    let mut file = file(text);

    let fault = file.set(&["edge", "server"], json!("new")).unwrap_err();
    assert_eq!(
        fault.findings[0].hint.as_deref(),
        Some("set `edge.server` to new yourself, then run this again")
    );
    assert_eq!(file.text, text);
}

#[test]
fn a_value_on_lines_of_its_own_leaves_its_comments() {
    assert_eq!(
        with_server("edge:\n  server: # pinned\n    old\n"),
        "edge:\n  server: # pinned\n    new\n"
    );
    assert_eq!(
        with_server("edge:\n  server:\n    a: 1 # one\n    b: 2 # two\n"),
        "edge:\n  server: new # one\n    # two\n"
    );
}

#[test]
fn one_stray_line_ending_does_not_spread() {
    assert_eq!(
        with_server("a: 1\r\nedge:\n  server: old\n"),
        "a: 1\nedge:\n  server: new\n"
    );
}

#[test]
fn an_item_goes_last_in_the_style_of_its_list() {
    for (before, after) in [
        (
            "a:\n  - 1 # one\n\n# on b\nb: 1\n",
            "a:\n  - 1 # one\n  - { to: dns }\n\n# on b\nb: 1\n",
        ),
        (
            "a:\n- x: 1\n  y: 2\nb: 1",
            "a:\n- x: 1\n  y: 2\n- { to: dns }\nb: 1",
        ),
        (
            "a: [1, 'it''s ]', \"\\\"]\"] # ]\n",
            "a: [1, 'it''s ]', \"\\\"]\", { to: dns }] # ]\n",
        ),
        (
            "a: [\n  1, # one\n]\n",
            "a: [\n  1, # one\n  { to: dns },\n]\n",
        ),
        (
            "a: [\n  1 # one\n]\n",
            "a: [\n  1, # one\n  { to: dns }\n]\n",
        ),
        ("a: [] # none\n", "a: [{ to: dns }] # none\n"),
        ("a: ~ # none\nb: 1\n", "a: # none\n  - { to: dns }\nb: 1\n"),
        ("---\n{\"a\": [1]}\n", "---\n{\"a\": [1, { to: dns }]}\n"),
        (
            "b: |\n  # text\n",
            "b: |\n  # text\n\na:\n  - { to: dns }\n",
        ),
    ] {
        let mut file = file(before);
        file.append(&["a"], json!({"to": "dns"})).unwrap();
        assert_eq!(file.text, after);
    }
}

const KEYS: [&str; 3] = ["a", "b", "é"];

/// A block map whose values are scalars, nothing, flow maps and further block maps.
fn random_map(random: &mut Rng, indentation: usize) -> String {
    let mut text = String::new();
    for key in &KEYS[..random.usize(1..=KEYS.len())] {
        let start = format!("{}{key}:", " ".repeat(indentation));
        let comment = random.choice(["", " # why", " # {why}"]).unwrap();
        if indentation < 5 && random.bool() {
            let deeper = indentation + random.usize(1..=4);
            text += &format!("{start}{comment}\n{}", random_map(random, deeper));
        } else {
            let values = ["", " 1", " 'one'", " {}", " { a: 1 }", " {a: {b: 1}, b: 2}"];
            text += &format!("{start}{}{comment}\n", random.choice(values).unwrap());
        }
    }
    text
}

#[test]
fn any_edit_changes_one_field_and_no_comment_or_else_changes_nothing() {
    let values = [json!("no"), json!("a: b"), json!({"list": [1, {}]})];
    let mut random = Rng::with_seed(1);
    for _ in 0..2_000 {
        let text = random_map(&mut random, 0);
        let keys: Vec<&str> = (0..random.usize(1..=3))
            .map(|_| random.choice(KEYS).unwrap())
            .collect();
        let value = random.choice(&values).unwrap();
        let case = format!("{keys:?} = {value} in\n{text}");

        let mut file = file(&text);
        let root = file.parse(&text).unwrap();
        if file.set(&keys, value.clone()).is_ok() {
            let mut expected = root.to_value();
            *slot(&mut expected, &keys) = value.clone();
            let edited = file.parse(&file.text).unwrap();
            assert_eq!(edited.to_value(), expected, "{case}");
            let comments = |text: &str| text.matches("why").count();
            assert_eq!(comments(&file.text), comments(&text), "{case}");
        } else {
            assert_eq!(file.text, text, "{case}");
            // Only a way through a scalar is refused.
            let mut node = &root;
            for key in &keys[..keys.len() - 1] {
                node = node.get(key).unwrap_or(node);
            }
            assert!(node.text().is_some(), "{case}");
        }
    }
}
