//! Follows a kustomization to each one that it builds on, and refuses any outside the repository.
//!
//! kustomize keeps a file inside its kustomization's folder, and a remote base inside its clone. It
//! lets a folder, and a chart, be anywhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use path_slash::PathExt;
use serde_json::Value;

use super::file_in;
use crate::kube::Lenient;
use crate::repo::disk;
use crate::sources::fetch::inside;
use crate::sources::programs::Tool;
use crate::sources::render::{
    Job, Place, helm, manifests, only_argo_cd_renders, outside_repository,
};
use crate::text::{Result, Source, error, yaml};

const FOLDER_LISTS: [&str; 3] = ["resources", "bases", "components"];

/// Their items may be folders too, or objects that are written in place.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];

/// The older way to use a chart, as a kind and as a field. It has paths of its own.
const OLD_HELM_KIND: &str = "HelmChartInflationGenerator";

struct Walk<'a> {
    job: &'a Job<'a>,
    place: &'a Place,
    /// Files and folders on disk that are yet to be looked at.
    ahead: Vec<(PathBuf, Gives)>,
}

/// What kustomize takes the objects of a file or a folder for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gives {
    Resources,
    Plugins,
}

pub(super) fn require_confined(job: &Job, place: &Place) -> Result<()> {
    let mut walk = Walk {
        job,
        place,
        ahead: vec![(place.on_disk(), Gives::Resources)],
    };
    let mut seen = HashSet::new();
    while let Some((path, gives)) = walk.ahead.pop() {
        // kustomize goes by a folder's real path, and so does a `..` from there.
        let real = dunce::canonicalize(&path).unwrap_or(path);
        let Ok(relative) = real.strip_prefix(&place.root) else {
            return Err(outside_repository("a folder of the kustomization"));
        };
        if !seen.insert((real.clone(), gives)) {
            continue;
        }
        if let Some(file) = file_in(&real) {
            let kustomization = place.read_yaml(&relative.join(file))?.unwrap_or_default();
            walk.follow(&kustomization, relative, gives)?;
        } else if gives == Gives::Plugins && real.is_file() {
            let file = disk::read_source(&real, &relative.to_slash_lossy());
            walk.refuse_old_helm(file.map_err(manifests::in_words)?)?;
        }
    }
    Ok(())
}

impl Walk<'_> {
    /// `folder` is that of the kustomization, from the repository's root.
    fn follow(&mut self, kustomization: &Value, folder: &Path, gives: Gives) -> Result<()> {
        for list in FOLDER_LISTS {
            for named in items(kustomization, list).map(Value::text) {
                self.enter(folder, named, gives)?;
            }
        }
        for list in PLUGIN_LISTS {
            for named in items(kustomization, list).map(Value::text) {
                if is_written_in_place(named) {
                    self.refuse_old_helm(Source::new(list, named))?;
                } else {
                    self.enter(folder, named, Gives::Plugins)?;
                }
            }
        }
        if self.job.request.capabilities.lets_kustomize_run_helm {
            self.check_charts(kustomization, folder)?;
        }
        Ok(())
    }

    fn enter(&mut self, folder: &Path, named: &str, gives: Gives) -> Result<()> {
        match inside(&folder.join(named)).map(|path| self.place.root.join(path)) {
            Some(path) if path.exists() => self.ahead.push((path, gives)),
            Some(_) if is_remote(named) => self.job.downloading(named)?,
            Some(_) if !named.contains(':') => {
                let message = format!("a kustomization lists `{named}`, which is not there");
                return Err(error(message).into());
            }
            _ => return Err(outside_repository(&format!("`{named}`"))),
        }
        Ok(())
    }

    fn check_charts(&self, kustomization: &Value, folder: &Path) -> Result<()> {
        if items(kustomization, OLD_HELM_KIND).next().is_some() {
            return Err(only_argo_cd_renders(OLD_HELM_KIND));
        }
        let mut homes = vec![Path::new("charts")];
        for globals in fields(kustomization, "helmGlobals") {
            homes.extend(fields(globals, "chartHome").map(|home| Path::new(home.text())));
            for home in fields(globals, "configHome") {
                self.within(&folder.join(home.text()))?;
            }
        }
        for chart in items(kustomization, "helmCharts") {
            self.job.using(Tool::Helm)?;
            for repository in fields(chart, "repo") {
                self.job.downloading(repository.text())?;
            }
            // Both are parts of the chart's path.
            for part in fields(chart, "name").chain(fields(chart, "version")) {
                for home in &homes {
                    let local = self.within(&folder.join(home).join(part.text()))?;
                    if local.join("Chart.yaml").is_file() {
                        helm::require_confined(&local)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Where a path from the repository's root leads. Nothing need be there yet.
    fn within(&self, path: &Path) -> Result<PathBuf> {
        let root = &self.place.root;
        let real = match dunce::canonicalize(root.join(path)) {
            Ok(real) => Some(real),
            Err(_) => inside(path).map(|path| root.join(path)),
        };
        real.filter(|real| real.starts_with(root))
            .ok_or_else(|| outside_repository(&format!("`{}`", path.display())))
    }

    fn refuse_old_helm(&self, plugins: Source) -> Result<()> {
        if !self.job.request.capabilities.lets_kustomize_run_helm {
            return Ok(());
        }
        let objects = manifests::read(plugins, |_text, _offset| "a plug-in".to_owned())?;
        if objects
            .iter()
            .any(|object| object.body["kind"] == OLD_HELM_KIND)
        {
            return Err(only_argo_cd_renders(OLD_HELM_KIND));
        }
        Ok(())
    }
}

/// kustomize reads its keys in any case, as Go's JSON decoder does, where a long `ſ` is an `s`.
fn fields<'a>(map: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    let fold = |key: &str| key.to_uppercase().to_lowercase();
    let name = fold(name);
    map.entries()
        .filter(move |(key, _)| fold(key) == name)
        .map(|(_, value)| value)
}

fn items<'a>(map: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    fields(map, list).flat_map(Value::items)
}

/// kustomize takes an item for an object if it can read it as one.
fn is_written_in_place(item: &str) -> bool {
    let documents = yaml::parse_as_kubernetes(Source::new("", item)).unwrap_or_default();
    let is_object = |document: &yaml::Node| {
        let object = document.to_value();
        object["kind"].is_string() && object["metadata"]["name"].is_string()
    };
    !documents.is_empty() && documents.iter().all(is_object)
}

fn is_remote(named: &str) -> bool {
    let named = named.trim_start_matches("git::").to_ascii_lowercase();
    let is_like_scp = named
        .split_once(':')
        .is_some_and(|(host, _)| host.contains('@') && !host.contains('/'));
    is_like_scp
        || ["https://", "http://", "ssh://", "github.com"]
            .iter()
            .any(|start| named.starts_with(start))
}
