//! Adds the subcharts that a chart lacks, as `helm dependency build` would.
//!
//! That command would fetch every index again for each chart, and write into a checkout that others
//! read. So each subchart is fetched like any other chart, and put into a copy.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::chart::{Chart, files_below, scalar};
use super::vocabulary::Vocabulary;
use crate::kube::Lenient;
use crate::sources::Pinning;
use crate::sources::fetch::{ChartName, Fetcher, Tree, inside, versions};
use crate::sources::render::{Place, outside_repository};
use crate::text::{Context, Result, digest, error};

/// A copy of the chart, with its subcharts.
pub struct Completed {
    pub folder: PathBuf,
    pub pinning: Pinning,
}

pub(super) fn complete(fetcher: &Fetcher, place: &Place, chart: &Chart) -> Result<Completed> {
    let wanted = match chart.lock["dependencies"].items() {
        [] => &chart.dependencies,
        locked => {
            require_current_lock(chart)?;
            refuse_plain_http(locked)?;
            locked
        }
    };

    let mut tree = Tree::new(fetcher.cache.scratch_folder()?);
    // Helm replaces every archive, and leaves a subchart that is a folder.
    let is_archive = |path: &Path| {
        path.parent() == Some(Path::new("charts"))
            && path.extension().is_some_and(|end| end == "tgz")
    };
    copy(&place.on_disk(), Path::new(""), &mut tree, is_archive)?;

    let mut pinning = Pinning::Pinned;
    let mut added = Vec::new();
    for dependency in wanted {
        let (name, repository) = (dependency["name"].text(), dependency["repository"].text());
        let version = scalar(&dependency["version"]);
        // One chart may be listed under several aliases.
        if repository.is_empty() || added.contains(&(name, version.clone())) {
            continue;
        }
        let at = PathBuf::from(format!("charts/dependency-{}", added.len()));
        if let Some(path) = repository.strip_prefix("file://") {
            copy(
                &local_folder(place, path, &version)?,
                &at,
                &mut tree,
                |_path| false,
            )?;
        } else if repository.contains("://") {
            let snapshot = fetcher.chart(&ChartName::new(repository, name), &version)?;
            if snapshot.is_local() {
                pinning = Pinning::Local;
            } else if snapshot.revision != version {
                pinning = pinning.max(Pinning::Floating);
            }
            fetcher.unpack(&snapshot, &at, &mut tree)?;
        } else {
            let unknown = error(format!(
                "the dependency `{name}` is in `{repository}`, which is no URL"
            ));
            return Err(unknown
                .hint("give its repository's URL in Chart.yaml")
                .into());
        }
        added.push((name, version));
    }
    Ok(Completed {
        folder: tree.finish()?,
        pinning,
    })
}

/// The folder of a `file://` dependency, which must have a version in the range.
fn local_folder(place: &Place, path: &str, range: &str) -> Result<PathBuf> {
    let Some(folder) = inside(&place.folder.join(path)) else {
        return Err(outside_repository(&format!("the dependency file://{path}")));
    };
    let folder = place.root.join(folder);
    if !folder.join("Chart.yaml").is_file() {
        return Err(error(format!("the dependency file://{path} has no Chart.yaml")).into());
    }
    let version = Chart::load(&folder, &mut Vocabulary::default())?.version;
    if versions::is_outside(range, &version) {
        let message =
            format!("the dependency file://{path} is version {version}, and {range} is wanted");
        return Err(error(message).hint(UPDATE_HINT).into());
    }
    Ok(folder)
}

const UPDATE_HINT: &str = "run `helm dependency update` in the chart, and commit what it changes";

fn copy(
    folder: &Path,
    at: &Path,
    tree: &mut Tree,
    is_left_out: impl Fn(&Path) -> bool,
) -> Result<()> {
    for (path, size) in files_below(folder)? {
        if !is_left_out(&path) {
            tree.reserve(size)?;
            let content =
                fs::read(folder.join(&path)).context(|| "cannot read the chart".to_owned())?;
            tree.add_file(&at.join(path), &content)?;
        }
    }
    Ok(())
}

/// With a lock, Helm wants each repository added first, and Argo CD adds only those with HTTPS.
fn refuse_plain_http(locked: &[Value]) -> Result<()> {
    let mut repositories = locked
        .iter()
        .map(|dependency| dependency["repository"].text());
    let Some(url) = repositories.find(|url| url.starts_with("http://")) else {
        return Ok(());
    };
    let plain = error(format!(
        "Argo CD cannot fetch a locked dependency from {url}"
    ));
    Err(plain
        .hint("serve it over HTTPS, or commit the chart's `charts/` folder")
        .into())
}

/// Helm refuses a lock whose digest is not that of the dependencies as they are now.
fn require_current_lock(chart: &Chart) -> Result<()> {
    let lists = [&chart.dependencies[..], chart.lock["dependencies"].items()];
    let lists: Value = lists
        .iter()
        .map(|list| list.iter().map(as_helm_writes).collect::<Value>())
        .collect();
    // Go escapes these for the sake of HTML.
    let json = (lists.to_string().replace('<', "\\u003c"))
        .replace('>', "\\u003e")
        .replace('&', "\\u0026");

    // Helm 2 had another digest, which Helm still takes.
    if chart.has_first_format || chart.lock["digest"] == format!("sha256:{}", digest::whole(json)) {
        return Ok(());
    }
    let stale =
        error("Chart.lock is out of step with the dependencies in Chart.yaml, which Helm refuses");
    Err(stale.hint(UPDATE_HINT).into())
}

/// A dependency with the fields of Helm's own type, in their order.
fn as_helm_writes(dependency: &Value) -> Value {
    let mut fields = Map::new();
    for field in [
        "name",
        "version",
        "repository",
        "condition",
        "tags",
        "enabled",
        "import-values",
        "alias",
    ] {
        let mut value = match (field, &dependency[field]) {
            ("tags" | "enabled" | "import-values", value) => value.clone(),
            (_, value) => scalar(value).into(),
        };
        value.sort_all_objects();
        let is_empty = value.is_null()
            || value == ""
            || value == false
            || value.as_array().is_some_and(Vec::is_empty);
        if !is_empty || ["name", "repository"].contains(&field) {
            fields.insert(field.to_owned(), value);
        }
    }
    fields.into()
}
