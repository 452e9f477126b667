//! Generates `docs/reference.md` from `zonegen schema`: a table of fields for each record.

use serde_json::{Map, Value, json};

use crate::manual;
use crate::support::Sandbox;

const INTRODUCTION: &str = "\
# Every field

Generated from `zonegen schema`. Fields in bold are required.
";

/// The records through which settings are inherited.
const LEVELS: [&str; 4] = ["Zone", "Cluster", "Project", "Environment"];

const SETTINGS_DESCRIPTION: &str = "Fields of a zone, a cluster, a project and an environment \
    alike; see [inheritance](spec.md#inheritance).";

/// The JSON Schema of each record, by its name.
type Records = Map<String, Value>;

/// The records that get a section, in the order in which the page first mentions them.
struct Contents {
    names: Vec<String>,
}

impl Contents {
    fn mention(&mut self, record: &str) {
        if !self.names.iter().any(|name| name == record) {
            self.names.push(record.to_owned());
        }
    }
}

#[test]
fn the_field_reference_is_the_schema() {
    let mut records = read_records();
    move_settings_to_their_own_record(&mut records);

    let mut contents = Contents { names: Vec::new() };
    for name in LEVELS {
        contents.mention(name);
    }
    contents.mention("Settings");
    contents.mention("OverlayFile");

    // A section may mention further records, so the contents grow as the page is written.
    let mut page = INTRODUCTION.to_owned();
    let mut written = 0;
    while let Some(name) = contents.names.get(written).cloned() {
        page += &section(&name, &records[&name], &mut contents);
        written += 1;
    }
    manual::assert_page("docs/reference.md", &page);
}

fn read_records() -> Records {
    let sandbox = Sandbox::empty();
    let mut records = Records::new();
    for file in ["zone", "overlay"] {
        let schema = sandbox.run(&["schema", file]).ok().json();
        records.extend(schema["$defs"].as_object().unwrap().clone());
    }
    records
}

/// The fields that all four levels have are listed once, under `Settings`.
fn move_settings_to_their_own_record(records: &mut Records) {
    let mut settings = records["Zone"]["properties"].as_object().unwrap().clone();
    for level in LEVELS {
        settings.retain(|name, field| records[level]["properties"][name] == *field);
    }

    for level in LEVELS {
        let fields = records[level]["properties"].as_object_mut().unwrap();
        fields.retain(|name, _| !settings.contains_key(name));
    }

    let record = json!({"description": SETTINGS_DESCRIPTION, "properties": settings});
    records.insert("Settings".to_owned(), record);
}

fn section(name: &str, record: &Value, contents: &mut Contents) -> String {
    let mut description = record["description"].as_str().unwrap().to_owned();
    if LEVELS.contains(&name) {
        description += " It also takes every [setting](#settings).";
    }

    let mut text = format!("\n## {name}\n\n{description}\n\n| Field | Type | |\n|---|---|---|\n");
    for (field, schema) in record["properties"].as_object().unwrap() {
        let label = if is_required(record, field) {
            format!("**`{field}`**")
        } else {
            format!("`{field}`")
        };
        let field_type = describe_type(schema, contents);
        let meaning = schema["description"].as_str().unwrap();
        text += &format!("| {label} | {field_type} | {meaning} |\n");
    }
    text
}

fn is_required(record: &Value, field: &str) -> bool {
    match record["required"].as_array() {
        Some(required) => required.iter().any(|name| name == field),
        None => false,
    }
}

/// A schema in a few words, such as `list of text`. A record becomes a link to its section.
fn describe_type(schema: &Value, contents: &mut Contents) -> String {
    if let Some(reference) = schema["$ref"].as_str() {
        let record = reference.strip_prefix("#/$defs/").unwrap();
        contents.mention(record);
        return format!("[{record}](#{})", record.to_lowercase());
    }

    if let Some(choices) = schema["enum"].as_array() {
        let quoted: Vec<String> = choices
            .iter()
            .map(|choice| format!("`{}`", choice.as_str().unwrap()))
            .collect();
        return quoted.join(", ");
    }

    if let Some(forms) = schema["anyOf"].as_array() {
        let mut descriptions = Vec::new();
        for form in forms {
            descriptions.push(describe_type(form, contents));
        }
        return descriptions.join(" or ");
    }

    // Where a field accepts several JSON types, the first is the one to write.
    let json_type = schema["type"][0].as_str().or(schema["type"].as_str());
    match json_type {
        Some("array") => format!("list of {}", describe_type(&schema["items"], contents)),
        Some("object") => {
            let values = describe_type(&schema["additionalProperties"], contents);
            format!("map of {values}")
        }
        Some("string") => "text".to_owned(),
        Some(other) => other.to_owned(),
        None => "any".to_owned(),
    }
}
