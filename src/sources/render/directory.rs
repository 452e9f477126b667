//! A folder of plain manifests.

use std::fs;
use std::path::Path;

use bytesize::ByteSize;
use globset::{Glob, GlobMatcher};
use path_slash::PathExt;
use serde_json::Value;
use walkdir::WalkDir;

use super::{Place, manifests, only_argo_cd_renders};
use crate::kube::Lenient;
use crate::repo::disk;
use crate::review::rendered::{RenderedObject, Rendering};
use crate::text::yaml::SKIP_MARKER;
use crate::text::{Context, Result, Source, error};

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

/// Argo CD's default limit on the manifests of one such source.
const MOST_BYTES: ByteSize = ByteSize::mb(10);

/// Which files of the folder count, by the source's `include` and `exclude`.
struct Filter {
    include: Option<GlobMatcher>,
    exclude: Option<GlobMatcher>,
}

impl Filter {
    fn takes(&self, path: &Path) -> bool {
        let name = path.to_string_lossy();
        let matches = |glob: &GlobMatcher| glob.is_match(path);
        EXTENSIONS.iter().any(|end| name.ends_with(end))
            && self.include.as_ref().is_none_or(matches)
            && !self.exclude.as_ref().is_some_and(matches)
    }
}

pub(super) fn render(place: &Place, settings: &Value) -> Result<Rendering> {
    let filter = Filter {
        include: matcher(&settings["include"])?,
        exclude: matcher(&settings["exclude"])?,
    };
    let folder = place.on_disk();
    let depth = if settings["recurse"] == true {
        usize::MAX
    } else {
        1
    };

    let mut rendering = Rendering::default();
    let mut bytes = 0;
    for entry in WalkDir::new(&folder).max_depth(depth).sort_by_file_name() {
        let entry = entry.context(|| "cannot read the source".to_owned())?;
        let path = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
        if !filter.takes(path) || !entry.path().is_file() {
            continue;
        }

        let name = place.folder.join(path);
        let Some(file) = read_text(entry.path(), &name)? else {
            continue;
        };
        if file.text().contains(SKIP_MARKER) {
            continue;
        }
        bytes += file.text().len() as u64;
        if bytes > MOST_BYTES.as_u64() {
            let too_large = error("the folder has over 10 MB of manifests, which Argo CD refuses");
            return Err(too_large.hint("split it between two apps").into());
        }
        rendering.objects.extend(objects_in(file, &name)?);
    }
    Ok(rendering)
}

/// `None` for a file that is too large or is no text, and does not look as if it were meant for a
/// manifest.
fn read_text(on_disk: &Path, name: &Path) -> Result<Option<Source>> {
    let fault = match disk::read_source(on_disk, &name.to_slash_lossy()) {
        Ok(file) => return Ok(Some(file)),
        Err(fault) => fault,
    };
    let content = fs::read(on_disk).context(|| "cannot read the source".to_owned())?;
    if is_meant_for_manifests(name, &String::from_utf8_lossy(&content)) {
        return Err(manifests::in_words(fault));
    }
    Ok(None)
}

/// A YAML file that cannot be read is passed over, unless it looks as if it were meant for a manifest.
fn objects_in(file: Source, path: &Path) -> Result<Vec<RenderedObject>> {
    let name = path.to_slash_lossy();
    if name.ends_with(".jsonnet") {
        return Err(only_argo_cd_renders(&format!("Jsonnet for {name}")));
    }
    let is_meant = is_meant_for_manifests(path, file.text());
    match manifests::read(file, |_text, _offset| name.to_string()) {
        Err(_) if !is_meant => Ok(Vec::new()),
        read => read,
    }
}

/// Argo CD's own test, which looks for three words.
fn is_meant_for_manifests(path: &Path, text: &str) -> bool {
    let mut keys = ["apiVersion:", "kind:", "metadata:"].iter();
    path.extension()
        .is_some_and(|extension| extension == "json")
        || keys.all(|key| text.contains(key))
}

/// Here `*` matches a `/` too.
fn matcher(pattern: &Value) -> Result<Option<GlobMatcher>> {
    if pattern.text().is_empty() {
        return Ok(None);
    }
    let glob =
        Glob::new(pattern.text()).context(|| "the source has an invalid pattern".to_owned())?;
    Ok(Some(glob.compile_matcher()))
}
