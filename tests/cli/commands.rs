//! What every command shares: help, exit codes, colour, pipes, and the schema.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::spec::{At, tree, with, yaml};
use crate::support::{Sandbox, run};

#[test]
fn every_help_has_examples() {
    let sandbox = Sandbox::empty();
    let mut waiting = vec![String::new()];
    while let Some(command) = waiting.pop() {
        let help = sandbox.line(&format!("{command}--help")).ok().stdout;
        let (_, examples) = help
            .split_once("Examples:\n")
            .unwrap_or_else(|| panic!("no examples in\n{help}"));
        assert!(examples.contains(&format!("zonegen {command}")), "{help}");
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter_map(|line| line.split_whitespace().next())
            .filter(|name| *name != "help");
        waiting.extend(names.map(|name| format!("{command}{name} ")));
    }
}

#[test]
fn wrong_usage_exits_2() {
    for arguments in ["biuld", "build --force", "lint", "schema cluster"] {
        assert_eq!(Sandbox::acme().line(arguments).exits(2).stdout, "");
    }
}

#[test]
fn a_spec_repository_can_be_named_from_elsewhere() {
    let sandbox = Sandbox::acme();
    let run = run(
        sandbox
            .zonegen(&["-C", "spec", "check"])
            .current_dir(sandbox.outside("")),
        b"",
    )
    .ok();
    assert!(
        run.stdout
            .starts_with("acme: ok, 1 cluster, 2 environments, 2 apps, 2 secrets")
    );
}

#[test]
fn no_color_wins() {
    let sandbox = with(At::Dev, "typo: 1");
    for arguments in ["check", "--help", "biuld"] {
        let is_coloured = |variables: &[(&str, &str)]| {
            let run = run(
                sandbox
                    .zonegen(&[arguments])
                    .envs(variables.iter().copied()),
                b"",
            );
            (run.stdout + &run.stderr).contains('\x1b')
        };
        assert!(!is_coloured(&[]));
        assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
        assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_exit_code() {
    let sandbox = Sandbox::acme();
    let cases = [
        ("--help", 0),
        ("schema", 0),
        ("completions bash", 0),
        ("catalog export", 0),
        ("check", 0),
        ("diff", 0),
        ("explain Namespace/shop-dev", 0),
        ("reach shop/dev internet 443", 3),
    ];
    for (arguments, code) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.zonegen(&arguments.split(' ').collect::<Vec<_>>());
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && !stderr.contains("pipe"),
            "{arguments}: {stderr}"
        );
    }
}

#[test]
fn every_field_of_the_schema_is_described() {
    for file in ["zone", "project", "overlay"] {
        let schema = Sandbox::empty().run(&["schema", file]).ok().json();
        for (name, record) in schema["$defs"].as_object().unwrap() {
            assert_eq!(record["additionalProperties"], false);
            for (field, property) in record["properties"].as_object().unwrap() {
                assert!(
                    property["description"]
                        .as_str()
                        .is_some_and(|it| it.len() > 3),
                    "{name}.{field}"
                );
            }
        }
    }
}

#[test]
fn the_schema_accepts_the_demo_and_refuses_slips() {
    let sandbox = Sandbox::demo();
    let is_valid = |file: &str, document: &Value| {
        let schema = sandbox.run(&["schema", file]).json();
        conforms(document, &schema, &schema)
    };
    for (path, text) in tree(&sandbox.path("")) {
        let kinds = [
            ("/zone.yaml", "zone"),
            ("/projects/", "project"),
            ("/overlay.yaml", "overlay"),
        ];
        if let Some((_, file)) = kinds.iter().find(|(part, _)| path.contains(part)) {
            assert!(is_valid(file, &yaml(&text)), "{path}");
        }
    }
    for slip in [
        "enviroments: {}",
        "autosync: maybe",
        "network: {egress: [to: intenet]}",
        "network: {egress: [{}]}",
    ] {
        assert!(!is_valid("project", &yaml(slip)), "{slip}");
    }
}

/// The part of JSON Schema that zonegen's uses.
fn conforms(value: &Value, schema: &Value, root: &Value) -> bool {
    let list = |it: &Value| it.as_array().cloned().unwrap_or_else(|| vec![it.clone()]);
    let is_type = |name: &Value| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && number.is_i64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    };
    let Some(keywords) = schema.as_object() else {
        return *schema != json!(false);
    };
    let mut fields = value.as_object().into_iter().flatten();
    fields.all(|(key, it)| {
        conforms(
            it,
            schema["properties"]
                .get(key)
                .unwrap_or(&schema["additionalProperties"]),
            root,
        )
    }) && keywords
        .iter()
        .all(|(keyword, rule)| match keyword.as_str() {
            "$ref" => conforms(
                value,
                root.pointer(&rule.as_str().unwrap()[1..]).unwrap(),
                root,
            ),
            "type" => list(rule).iter().any(is_type),
            "enum" => list(rule).contains(value),
            "anyOf" => list(rule).iter().any(|it| conforms(value, it, root)),
            "items" => value
                .as_array()
                .into_iter()
                .flatten()
                .all(|it| conforms(it, rule, root)),
            "required" => list(rule)
                .iter()
                .all(|key| value.get(key.as_str().unwrap()).is_some()),
            _ => true,
        })
}
