//! Keeps the fixture `everything` true to its name: a new field, add-on, option or distribution
//! fails here until the fixture uses it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::fixture;
use crate::support::{Sandbox, documents};

#[test]
fn every_field_of_a_zone_is_used() {
    let mut usage = Usage::of_schema("zone");
    let project_schema = &usage.schema["$defs"]["Project"].clone();

    for folder in entries(&fixture::path("everything/zones")) {
        usage.visit_file(&folder.join("zone.yaml"));
    }
    for file in entries(&fixture::path("everything/zones/everything/projects")) {
        usage.visit("Project", project_schema, &load(&file));
    }

    assert_eq!(usage.unused_fields(), Vec::<String>::new());
}

#[test]
fn every_field_of_an_overlay_is_used() {
    let mut usage = Usage::of_schema("overlay");
    for folder in entries(&fixture::path("everything/overlays")) {
        usage.visit_file(&folder.join("overlay.yaml"));
    }

    assert_eq!(usage.unused_fields(), Vec::<String>::new());
}

#[test]
fn every_distribution_is_used() {
    let clusters = clusters();
    for file in entries(&catalog_path("distributions")) {
        let name = file.file_stem().unwrap().to_str().unwrap();
        let is_used = clusters
            .iter()
            .any(|cluster| cluster["distribution"] == name);
        assert!(is_used, "no cluster runs {name}");
    }
}

#[test]
fn every_addon_is_used_with_every_option() {
    let clusters = clusters();
    for folder in entries(&catalog_path("addons")) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let uses: Vec<&Value> = clusters
            .iter()
            .filter_map(|cluster| cluster["addons"].get(name))
            .collect();
        assert!(!uses.is_empty(), "no cluster has {name}");

        let entry = load(&folder.join("addon.yaml"));
        for (option, _) in members(&entry["options"]) {
            let is_set = uses.iter().any(|addon| !addon["options"][option].is_null());
            assert!(is_set, "no cluster sets the option {option} of {name}");
        }
    }
}

/// Which fields of a JSON Schema some documents set, each as `Record.field`.
struct Usage {
    schema: Value,
    used: BTreeSet<String>,
}

impl Usage {
    fn of_schema(kind_of_file: &str) -> Self {
        Self {
            schema: Sandbox::empty().run(&["schema", kind_of_file]).ok().json(),
            used: BTreeSet::new(),
        }
    }

    fn visit_file(&mut self, file: &Path) {
        self.visit("", &self.schema.clone(), &load(file));
    }

    /// Walks a value beside its schema, which is a part of the definition of `record`.
    fn visit(&mut self, record: &str, schema: &Value, value: &Value) {
        if let Some(reference) = schema["$ref"].as_str() {
            let name = reference.strip_prefix("#/$defs/").unwrap();
            self.visit(name, &self.schema["$defs"][name].clone(), value);
        }
        for alternative in items(&schema["anyOf"]) {
            self.visit(record, alternative, value);
        }
        for item in items(value) {
            self.visit(record, &schema["items"], item);
        }
        for (key, member) in members(value) {
            if let Some(field_schema) = schema["properties"].get(key) {
                self.used.insert(format!("{record}.{key}"));
                self.visit(record, field_schema, member);
            } else {
                self.visit(record, &schema["additionalProperties"], member);
            }
        }
    }

    fn unused_fields(&self) -> Vec<String> {
        assert!(!self.used.is_empty(), "the schema has another shape");

        let mut unused = Vec::new();
        for (record, definition) in members(&self.schema["$defs"]) {
            for (key, _) in members(&definition["properties"]) {
                let field = format!("{record}.{key}");
                if !self.used.contains(&field) {
                    unused.push(field);
                }
            }
        }
        unused
    }
}

fn clusters() -> Vec<Value> {
    let zone = load(&fixture::path("everything/zones/everything/zone.yaml"));
    members(&zone["clusters"])
        .map(|(_, cluster)| cluster.clone())
        .collect()
}

fn catalog_path(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("catalog")
        .join(folder)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap();
    listing.map(|listed| listed.unwrap().path()).collect()
}

fn load(file: &Path) -> Value {
    documents(&fs::read_to_string(file).unwrap()).remove(0)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn members(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
