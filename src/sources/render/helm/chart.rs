//! Reads what zonegen needs of a chart: its dependencies, its defaults and its schema.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde_json::Value;
use walkdir::WalkDir;

use super::vocabulary::Vocabulary;
use crate::kube::Lenient;
use crate::sources::fetch::archived_files;
use crate::sources::render::outside_repository;
use crate::text::{Context, Result, Source, error, yaml};

/// Of all the files that are read, those of archives within archives included.
const MOST_BYTES: ByteSize = ByteSize::mib(200);
const DEEPEST_SUBCHART: usize = 10;

/// Links between folders can make a few files look like very many.
const MOST_FILES: usize = 200_000;

/// The keywords by which a JSON Schema takes in another, and those that only name one.
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const DECLARATIONS: [&str; 3] = ["$id", "id", "$schema"];

type Files = Vec<(PathBuf, Vec<u8>)>;

/// A YAML file that cannot be read counts as empty here. Helm says what is wrong with it.
#[derive(Default)]
pub struct Chart {
    pub name: String,
    pub version: String,
    pub dependencies: Vec<Value>,
    /// `Chart.lock`, or for the first version of Helm's format `requirements.lock`.
    pub lock: Value,
    pub has_first_format: bool,
    pub defaults: Value,
    schema: Value,
    pub subcharts: Vec<Chart>,
}

struct Loader<'a> {
    vocabulary: &'a mut Vocabulary,
    bytes: u64,
}

impl Chart {
    /// Also teaches `vocabulary` the words of the chart's templates.
    pub fn load(folder: &Path, vocabulary: &mut Vocabulary) -> Result<Self> {
        let mut loader = Loader {
            vocabulary,
            bytes: 0,
        };
        let mut files = Files::new();
        for (path, size) in files_below(folder)? {
            if is_worth_reading(&path) {
                loader.count(size)?;
                let content = fs::read(folder.join(&path));
                files.push((
                    path,
                    content.context(|| "cannot read the chart".to_owned())?,
                ));
            }
        }
        loader.chart(files, 0)
    }

    pub fn lacks_a_dependency(&self) -> bool {
        let mut wanted = self.dependencies.iter();
        wanted.any(|dependency| self.subchart(dependency["name"].text()).is_none())
    }

    fn subchart(&self, name: &str) -> Option<&Self> {
        self.subcharts.iter().find(|subchart| subchart.name == name)
    }

    /// The subchart that gets the values under `key`: its alias, or else its name.
    pub fn subchart_under(&self, key: &str) -> Option<&Self> {
        let aliased = self
            .dependencies
            .iter()
            .find(|dependency| dependency["alias"] == key);
        self.subchart(aliased.map_or(key, |dependency| dependency["name"].text()))
    }

    /// A schema that Helm would download for this chart. It is an error if it would read one from this
    /// machine's disk.
    pub fn remote_schema(&self) -> Result<Option<String>> {
        let mut addresses = Vec::new();
        collect_addresses(&self.schema, &mut addresses);
        let is_web =
            |address: &str| address.starts_with("http://") || address.starts_with("https://");
        let is_declared = |address: &str| {
            addresses.contains(&("$id", address.split('#').next().unwrap_or(address)))
        };
        // With no `$id`, a relative address starts from the root of the disk.
        let starts_from_web = is_web(self.schema["$id"].text());

        let mut remote = None;
        for &(keyword, address) in &addresses {
            let is_elsewhere =
                REFERENCES.contains(&keyword) && !address.starts_with('#') && !is_declared(address);
            if address.to_lowercase().starts_with("file:")
                || (is_elsewhere && !address.contains(':') && !starts_from_web)
            {
                return Err(outside_repository(&format!("the schema `{address}`")));
            }
            if is_elsewhere && is_web(address) {
                remote = Some(address.to_owned());
            }
        }
        for subchart in &self.subcharts {
            remote = remote.or(subchart.remote_schema()?);
        }
        Ok(remote)
    }
}

/// Each keyword of a JSON Schema that holds an address, with that address.
fn collect_addresses<'a>(schema: &'a Value, addresses: &mut Vec<(&'a str, &'a str)>) {
    for (key, value) in schema.entries() {
        let holds_address =
            REFERENCES.contains(&key.as_str()) || DECLARATIONS.contains(&key.as_str());
        match value.as_str() {
            Some(address) if holds_address => addresses.push((key, address)),
            _ => collect_addresses(value, addresses),
        }
    }
    for item in schema.items() {
        collect_addresses(item, addresses);
    }
}

/// Each file with its size, by its path from `folder`. Links are followed, as Helm follows them.
pub fn files_below(folder: &Path) -> Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for (seen, entry) in WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .enumerate()
    {
        if seen > MOST_FILES {
            return Err(error(format!("the chart has over {MOST_FILES} files")).into());
        }
        // A link to nothing is Helm's to judge, since .helmignore may name it.
        let leads_nowhere = |fault: &walkdir::Error| {
            fault
                .io_error()
                .is_some_and(|cause| cause.kind() == ErrorKind::NotFound)
        };
        if entry.as_ref().is_err_and(leads_nowhere) {
            continue;
        }
        let entry = entry.context(|| "cannot read the chart".to_owned())?;
        if entry.file_type().is_file()
            && let (Ok(path), Ok(about)) = (entry.path().strip_prefix(folder), entry.metadata())
        {
            files.push((path.to_owned(), about.len()));
        }
    }
    Ok(files)
}

fn is_worth_reading(path: &Path) -> bool {
    let is_text_for_people = path.extension().is_some_and(|extension| extension == "md");
    !is_text_for_people && !path.starts_with("crds")
}

impl Loader<'_> {
    fn count(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MOST_BYTES.as_u64() {
            return Err(error(format!(
                "the chart and its subcharts have over {MOST_BYTES}"
            ))
            .into());
        }
        Ok(())
    }

    fn chart(&mut self, files: Files, depth: usize) -> Result<Chart> {
        if depth > DEEPEST_SUBCHART {
            return Err(error(format!(
                "the chart has subcharts over {DEEPEST_SUBCHART} deep"
            ))
            .into());
        }
        let mut chart = Chart::default();
        let mut of_subcharts: BTreeMap<PathBuf, Files> = BTreeMap::new();
        for (path, content) in files {
            let Ok(below) = path.strip_prefix("charts") else {
                self.read(&path, content, &mut chart)?;
                continue;
            };
            let mut steps = below.components();
            let (first, rest) = (PathBuf::from_iter(steps.next()), steps.as_path());
            let of_subchart = of_subcharts.entry(first).or_default();
            if !rest.as_os_str().is_empty() {
                of_subchart.push((rest.to_owned(), content));
            } else if below
                .extension()
                .is_some_and(|extension| extension == "tgz")
            {
                let archived = archived_files(&content[..]);
                *of_subchart = archived.context(|| format!("cannot read {}", path.display()))?;
                self.count(
                    of_subchart
                        .iter()
                        .map(|(_, content)| content.len() as u64)
                        .sum(),
                )?;
            }
        }
        for files in of_subcharts.into_values() {
            chart.subcharts.push(self.chart(files, depth + 1)?);
        }
        Ok(chart)
    }

    fn read(&mut self, path: &Path, content: Vec<u8>, chart: &mut Chart) -> Result<()> {
        if !is_worth_reading(path) {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&content);
        self.vocabulary.learn_template(&text);
        match path.to_str().unwrap_or_default() {
            "Chart.yaml" => {
                let metadata = parse(&text);
                chart.name = scalar(&metadata["name"]);
                chart.version = scalar(&metadata["version"]);
                chart.has_first_format = metadata["apiVersion"] != "v2";
                self.add_dependencies(&metadata, chart);
            }
            "requirements.yaml" => self.add_dependencies(&parse(&text), chart),
            "Chart.lock" | "requirements.lock" => chart.lock = parse(&text),
            "values.yaml" => chart.defaults = parse(&text),
            // Helm may read more of it than zonegen can, and so follow an address that was not checked.
            "values.schema.json" if !text.trim().is_empty() => {
                let schema = serde_json::from_str(text.trim_start_matches('\u{feff}'));
                chart.schema = schema.context(|| "cannot read values.schema.json".to_owned())?;
                self.vocabulary.learn_schema(&chart.schema);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_dependencies(&mut self, metadata: &Value, chart: &mut Chart) {
        for dependency in metadata["dependencies"].items() {
            self.vocabulary
                .learn_condition(dependency["condition"].text());
            chart.dependencies.push(dependency.clone());
        }
    }
}

pub fn parse(text: &str) -> Value {
    let documents =
        yaml::parse_as_kubernetes(Source::new("", text.trim_start_matches('\u{feff}')).private());
    let documents = documents.unwrap_or_default();
    documents
        .first()
        .map(yaml::Node::to_value)
        .unwrap_or_default()
}

/// A version such as `1.2` reads as a number.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::Number(number) => number.to_string(),
        other => other.text().to_owned(),
    }
}
