//! The pages that are generated from the binary, and the manual's links and examples.
//! `UPDATE_DOCS=1 cargo test --test docs` rewrites the generated pages.

mod codes;
#[path = "../support/mod.rs"]
pub mod support;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use support::Sandbox;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn assert_page(name: &str, expected: &str) {
    let path = root().join("docs").join(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, expected).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == expected,
        "docs/{name} is outdated: see the top of this file"
    );
}

fn help(sandbox: &Sandbox, command: &[&str]) -> String {
    let text = sandbox.run(&[command, &["-h"]].concat()).ok().stdout;
    let listed = text
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let below = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    let below: String = below
        .map(|name| help(sandbox, &[command, &[name]].concat()))
        .collect();
    let is_shared = |line: &&str| {
        !command.is_empty()
            && ["-C <DIR>", "-h, --help"]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
    };
    let own: Vec<&str> = text
        .lines()
        .filter(|line| !is_shared(line))
        .map(str::trim_end)
        .collect();
    let own = own.join("\n").replace("Options:\n\n", "");
    format!(
        "\n## {}\n\n```text\n{own}\n```\n{below}",
        [&["zonegen"], command].concat().join(" ")
    )
}

#[test]
fn the_command_reference_is_the_help() {
    let intro = "# Commands\n\nGenerated from `--help`. Results go to stdout, and everything else to stderr.\n";
    assert_page(
        "commands.md",
        &format!("{intro}{}", help(&Sandbox::empty(), &[])),
    );
}

/// A schema in a few words. Records that it refers to join `queue`.
fn type_of(schema: &Value, queue: &mut Vec<String>) -> String {
    if let Some(name) = schema["$ref"]
        .as_str()
        .and_then(|path| path.rsplit('/').next())
    {
        queue.extend(Some(name.to_owned()).filter(|name| !queue.contains(name)));
        return format!("[{name}](#{})", name.to_lowercase());
    }
    if let Some(words) = schema["enum"].as_array() {
        return words
            .iter()
            .map(|word| format!("`{}`", word.as_str().unwrap()))
            .collect::<Vec<_>>()
            .join(", ");
    }
    if let Some(forms) = schema["anyOf"].as_array() {
        return forms
            .iter()
            .map(|form| type_of(form, queue))
            .collect::<Vec<_>>()
            .join(" or ");
    }
    match schema["type"][0].as_str().or(schema["type"].as_str()) {
        Some("array") => format!("list of {}", type_of(&schema["items"], queue)),
        Some("object") => format!("map of {}", type_of(&schema["additionalProperties"], queue)),
        Some("string") => "text".to_owned(),
        other => other.unwrap_or("any").to_owned(),
    }
}

#[test]
fn the_field_reference_is_the_schema() {
    let sandbox = Sandbox::empty();
    let mut records = serde_json::Map::new();
    for file in ["zone", "overlay"] {
        records.extend(
            sandbox.run(&["schema", file]).ok().json()["$defs"]
                .as_object()
                .unwrap()
                .clone(),
        );
    }
    // The fields that all four levels have are listed once.
    let levels = ["Zone", "Cluster", "Project", "Environment"];
    let mut settings = records["Zone"]["properties"].as_object().unwrap().clone();
    settings.retain(|name, field| {
        levels
            .iter()
            .all(|level| records[*level]["properties"][name] == *field)
    });
    let description = "Fields of a zone, a cluster, a project and an environment alike; see [inheritance](spec.md#inheritance).";
    records.insert(
        "Settings".to_owned(),
        serde_json::json!({"description": description, "properties": settings}),
    );

    let mut page =
        "# Every field\n\nGenerated from `zonegen schema`. Fields in bold are required.\n"
            .to_owned();
    let mut queue: Vec<String> = levels
        .iter()
        .chain(&["Settings", "OverlayFile"])
        .map(ToString::to_string)
        .collect();
    let mut next = 0;
    while let Some(name) = queue.get(next).cloned() {
        let (record, inherits) = (&records[&name], levels.contains(&name.as_str()));
        let more = if inherits {
            " It also takes every [setting](#settings)."
        } else {
            ""
        };
        page += &format!(
            "\n## {name}\n\n{}{more}\n\n| Field | Type | |\n|---|---|---|\n",
            record["description"].as_str().unwrap()
        );
        for (field, schema) in record["properties"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|it| !inherits || !settings.contains_key(it.0))
        {
            let is_required = record["required"]
                .as_array()
                .is_some_and(|names| names.iter().any(|it| it == field));
            let (bold, what) = (
                if is_required { "**" } else { "" },
                schema["description"].as_str().unwrap(),
            );
            page += &format!(
                "| {bold}`{field}`{bold} | {} | {what} |\n",
                type_of(schema, &mut queue)
            );
        }
        next += 1;
    }
    assert_page("reference.md", &page);
}

#[test]
fn every_link_leads_somewhere() {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = pages
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
        .collect();
    for page in pages.iter().chain([&root().join("README.md")]) {
        let text = fs::read_to_string(page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace('\'', "")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|it| it.starts_with('#') && slug(it) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_readmes_project_builds() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let example = readme
        .split("```yaml\n")
        .nth(1)
        .and_then(|rest| rest.split("```").next())
        .unwrap();
    let head = support::ZONE.split("projects:").next().unwrap();
    Sandbox::with(&format!("{head}{example}"))
        .run(&["build"])
        .ok()
        .says(&["create 1 environment"]);
}
