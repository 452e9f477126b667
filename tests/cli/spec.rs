//! Ways to vary the sandbox's zone, and to read what comes of it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Run, Sandbox, ZONE_FILE, documents, find};

pub const DEV: &str = "environments/shop/main/dev";
pub const PROD: &str = "environments/shop/main/prod";
pub const OVERLAY_FILE: &str = "overlays/tweak/overlay.yaml";
pub const SOURCE: &str =
    "source: {repo: https://git.example.com/shop/other.git, revision: main, path: chart}";

/// A map of the sandbox's zone.yaml.
#[derive(Clone, Copy)]
pub enum At {
    Zone,
    Clusters,
    Cluster,
    Addons,
    Projects,
    Project,
    Apps,
    App,
    Dev,
}

/// The sandbox's zone with more lines in one place.
pub fn with(place: At, lines: &str) -> Sandbox {
    Sandbox::acme().and(place, lines)
}

/// The sandbox's zone with one piece of text replaced.
#[track_caller]
pub fn edited(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit(old, new);
    sandbox
}

/// The sandbox's zone with the overlay `tweak` attached.
pub fn overlaid(place: At, overlay: &str) -> Sandbox {
    with(place, "overlays: [tweak]").and_file(OVERLAY_FILE, overlay)
}

impl Sandbox {
    #[track_caller]
    pub fn and(self, place: At, lines: &str) -> Self {
        let (heading, depth) = match place {
            At::Zone => ("\nname: acme\n", 0),
            At::Clusters => ("\nclusters:\n", 1),
            At::Cluster => ("\n  main:\n", 2),
            At::Addons => ("\n    addons:\n", 3),
            At::Projects => ("\nprojects:\n", 1),
            At::Project => ("\n  shop:\n", 2),
            At::Apps => ("\n    apps:\n", 3),
            At::App => ("\n      api:\n", 4),
            At::Dev => ("\n      dev:\n", 4),
        };
        if matches!(place, At::Dev) {
            self.write(
                ZONE_FILE,
                self.read(ZONE_FILE).replace("\n      dev: {}\n", heading),
            );
        }
        let indented = lines
            .lines()
            .map(|line| format!("{}{line}\n", "  ".repeat(depth)));
        self.edit(
            heading,
            &format!("{heading}{}", indented.collect::<String>()),
        );
        self
    }

    pub fn and_file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    #[track_caller]
    pub fn build(self) -> Self {
        self.run(&["build"]).ok();
        self
    }

    /// Runs zonegen with arguments that hold no spaces.
    pub fn line(&self, arguments: &str) -> Run {
        self.run(&arguments.split(' ').collect::<Vec<_>>())
    }

    /// `FILE:LINE` of the first line that holds `text`.
    #[track_caller]
    pub fn place_of(&self, file: &str, text: &str) -> String {
        let index = self.read(file).lines().position(|line| line.contains(text));
        format!(
            "{file}:{}",
            index.unwrap_or_else(|| panic!("{file} has no {text:?}")) + 1
        )
    }

    /// `check` fails with these words and a hint, and points at the line of zone.yaml that holds `culprit`.
    #[track_caller]
    pub fn refuses(&self, culprit: &str, words: &[&str]) -> Run {
        self.refuses_in(ZONE_FILE, culprit, words)
    }

    #[track_caller]
    pub fn refuses_in(&self, file: &str, culprit: &str, words: &[&str]) -> Run {
        let run = self.run(&["check"]);
        print!("{}", run.stderr);
        run.fails(words)
            .says(&[&format!("--> {}:", self.place_of(file, culprit)), "help: "])
    }

    /// The built object `Kind/name` below a folder of the target.
    #[track_caller]
    pub fn object(&self, folder: &str, title: &str) -> Value {
        let (kind, name) = title.split_once('/').unwrap();
        find(&self.objects(folder), kind, name).clone()
    }

    pub fn objects(&self, folder: &str) -> Vec<Value> {
        let files = tree(&self.path(&format!("out/acme/zone-acme/{folder}")));
        files
            .values()
            .flat_map(|text| documents(text))
            .filter(|it| it["kind"].is_string())
            .collect()
    }

    /// `Kind/name` of each built object below a folder of the target.
    pub fn titles(&self, folder: &str) -> Vec<String> {
        let title = |it: &Value| format!("{}/{}", text(&it["kind"]), text(&it["metadata"]["name"]));
        self.objects(folder).iter().map(title).collect()
    }

    pub fn output(&self) -> BTreeMap<String, String> {
        tree(&self.path("out/acme/zone-acme"))
    }
}

/// Every file below a folder, by its relative path.
pub fn tree(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(
                tree(&entry.path())
                    .into_iter()
                    .map(|(path, text)| (format!("{name}/{path}"), text)),
            );
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

#[track_caller]
pub fn yaml(text: &str) -> Value {
    documents(text).remove(0)
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    text(&object["metadata"]["annotations"][key])
}

#[track_caller]
pub fn wave(object: &Value) -> i32 {
    annotation(object, "argocd.argoproj.io/sync-wave")
        .parse()
        .unwrap()
}
