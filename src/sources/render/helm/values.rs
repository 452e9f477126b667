//! What a source gives its chart: value files, inline values and parameters. The later wins.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use path_slash::PathExt;
use serde_json::Value;
use walkdir::WalkDir;

use super::chart::parse;
use crate::kube::Lenient;
use crate::sources::fetch::inside;
use crate::sources::render::{Job, Place, outside_repository};
use crate::text::{Context, Result, error, yaml};

pub struct Values {
    files: Vec<File>,
    /// As YAML. It goes to Helm on standard input.
    pub inline: String,
    /// `--set` and the like.
    pub parameters: Vec<String>,
}

#[derive(Clone, PartialEq)]
enum File {
    Remote(String),
    /// One that the build writes.
    Built(PathBuf),
    /// One of a repository, by its root and its path from there.
    Kept(PathBuf, PathBuf),
}

impl Values {
    pub(super) fn resolve(job: &Job, place: &Place, settings: &Value) -> Result<Self> {
        let mut inline = settings["values"].text().to_owned();
        if settings["valuesObject"].is_object() {
            inline.clear();
            yaml::emit(&mut inline, &settings["valuesObject"]);
        }
        Ok(Self {
            files: value_files(job, place, settings)?,
            inline,
            parameters: parameters(job, place, settings)?,
        })
    }

    pub fn flags(&self) -> Vec<String> {
        let mut flags = self.parameters.clone();
        let standard_input = (!self.inline.trim().is_empty()).then(|| "-".to_owned());
        for file in self.files.iter().map(File::argument).chain(standard_input) {
            // Helm reads this flag as a line of CSV, where a comma would start another path.
            flags.push(format!("--values=\"{}\"", file.replace('"', "\"\"")));
        }
        flags
    }

    /// Each set of values that can be read here, with its file's path if it is in a repository.
    pub fn documents(&self) -> Vec<(Option<String>, Value)> {
        let mut documents = Vec::new();
        for file in &self.files {
            let name = match file {
                File::Remote(_) => continue,
                File::Built(_) => None,
                File::Kept(_, path) => Some(path.to_slash_lossy().into_owned()),
            };
            documents.push((
                name,
                parse(&fs::read_to_string(file.argument()).unwrap_or_default()),
            ));
        }
        documents.push((None, parse(&self.inline)));
        documents
    }
}

impl File {
    fn find(job: &Job, place: &Place, written: &str) -> Result<Self> {
        if let Some(text) = job.request.built_files.get(written) {
            let path = job.fetcher.cache.scratch_file(text.as_bytes())?;
            return Ok(Self::Built(path));
        }

        let (first_step, rest) = written.split_once('/').unwrap_or((written, ""));
        let (root, path) = match job.references.get(first_step) {
            Some(lender) => (job.fetcher.files(lender)?, format!("/{}", job.expand(rest))),
            None => (place.root.clone(), job.expand(written)),
        };
        if path.starts_with("https://") || path.starts_with("http://") {
            job.downloading(&path)?;
            return Ok(Self::Remote(path));
        }
        let from_root = match path.strip_prefix('/') {
            Some(from_root) => PathBuf::from(from_root.trim_start_matches('/')),
            None if path.contains("://") => {
                return Err(error(format!(
                    "the value file {path} needs a plug-in, which zonegen does not run"
                ))
                .into());
            }
            None => place.folder.join(&path),
        };
        let inside = inside(&from_root)
            .ok_or_else(|| outside_repository(&format!("the value file {path}")))?;
        Ok(Self::Kept(root, inside))
    }

    fn argument(&self) -> String {
        match self {
            Self::Remote(url) => url.clone(),
            Self::Built(path) => path.to_slash_lossy().into_owned(),
            Self::Kept(root, path) => root.join(path).to_slash_lossy().into_owned(),
        }
    }
}

/// Each file once. One that is named by itself keeps its own place, and not that of a pattern.
fn value_files(job: &Job, place: &Place, settings: &Value) -> Result<Vec<File>> {
    let written = settings["valueFiles"].items().iter().map(Value::text);
    let named: Vec<File> = written
        .clone()
        .map(|name| File::find(job, place, name))
        .collect::<Result<_>>()?;

    let mut files = Vec::new();
    for (file, written) in named.iter().zip(written) {
        let found = match file {
            File::Kept(root, path) => matching(root, path)?,
            File::Remote(_) | File::Built(_) => vec![file.clone()],
        };
        if found.is_empty() && settings["ignoreMissingValueFiles"] != true {
            let missing = error(format!("the source has no value file `{written}`"));
            let hint = if written.starts_with('$') {
                "correct `valuesFrom`, whose files start from the top of its repository"
            } else {
                "correct `valueFiles`, whose paths start from the chart's folder"
            };
            return Err(missing.hint(hint).into());
        }
        for candidate in found {
            if !files.contains(&candidate) && (candidate == *file || !named.contains(&candidate)) {
                files.push(candidate);
            }
        }
    }
    Ok(files)
}

/// The files at a path that may be a pattern: those of a folder first, then those of its folders.
fn matching(root: &Path, pattern: &Path) -> Result<Vec<File>> {
    let is_pattern = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
    let kept = |path: &Path| File::Kept(root.to_owned(), path.to_owned());
    let fixed = pattern
        .ancestors()
        .find(|start| !is_pattern(start))
        .unwrap_or(pattern);
    if fixed == pattern {
        return Ok(Vec::from_iter(
            root.join(pattern).exists().then(|| kept(pattern)),
        ));
    }

    let glob = GlobBuilder::new(&pattern.to_slash_lossy())
        .literal_separator(true)
        .build();
    let glob = glob
        .context(|| "`valueFiles` has an invalid pattern".to_owned())?
        .compile_matcher();
    let walk = WalkDir::new(root.join(fixed))
        .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
    let mut files = Vec::new();
    for entry in walk
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        if let Ok(path) = entry.path().strip_prefix(root)
            && glob.is_match(path)
        {
            files.push(kept(path));
        }
    }
    Ok(files)
}

fn parameters(job: &Job, place: &Place, settings: &Value) -> Result<Vec<String>> {
    // Of two with the same flag and name, the later counts.
    let mut by_name = BTreeMap::new();
    for parameter in settings["parameters"].items() {
        let flag = if parameter["forceString"] == true {
            "--set-string"
        } else {
            "--set"
        };
        by_name.insert(
            (flag, parameter["name"].text()),
            job.expand(parameter["value"].text()),
        );
    }
    for parameter in settings["fileParameters"].items() {
        let name = parameter["name"].text();
        // Such a name could bring a path of its own.
        if name.contains([',', '=']) {
            return Err(error(format!("`{name}` is no name for a file parameter")).into());
        }
        let path = File::find(job, place, parameter["path"].text())?.argument();
        if path.contains('\\') {
            return Err(error(format!(
                "the file of the parameter `{name}` has a backslash in its path"
            ))
            .into());
        }
        by_name.insert(("--set-file", name), path);
    }
    let flag = |((flag, name), value): ((&str, &str), String)| {
        format!("{flag}={name}={}", escape_commas(&value))
    };
    Ok(by_name.into_iter().map(flag).collect())
}

/// Between braces, commas part the items of a list.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}
