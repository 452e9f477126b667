//! A kustomization, with the edits that an Application asks for.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Job, Place, manifests, outside_repository};
use crate::kube::{Lenient, slot};
use crate::review::rendered::Rendering;
use crate::sources::fetch::inside;
use crate::sources::programs::{Tool, render_with};
use crate::text::{Context, Result, Source, error, yaml};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The lists whose items may be folders. kustomize itself keeps a file inside its own folder.
const FOLDER_LISTS: [&str; 6] = [
    "resources",
    "bases",
    "components",
    "generators",
    "transformers",
    "validators",
];

/// The name of the folder's kustomization file, if it has one.
pub(super) fn file_in(folder: &Path) -> Option<&'static str> {
    FILE_NAMES
        .into_iter()
        .find(|name| folder.join(name).is_file())
}

pub(super) fn render(job: &Job, shared: &Place, settings: &Value) -> Result<Rendering> {
    let Some(file) = file_in(&shared.on_disk()) else {
        let missing = error(format!(
            "`{}` has no kustomization.yaml",
            shared.folder.display()
        ));
        return Err(missing
            .hint("correct the source's `path` or its `type`")
            .into());
    };
    job.using(Tool::Kustomize)?;
    let capabilities = job.request.capabilities;

    // An edit changes the kustomization file, and a chart is downloaded to a folder beside it.
    let is_changed = settings.entries().next().is_some() || capabilities.lets_kustomize_run_helm;
    let place = Place {
        root: if is_changed {
            job.fetcher.private_copy(job.snapshot)?
        } else {
            shared.root.clone()
        },
        folder: shared.folder.clone(),
    };
    let file = place.folder.join(file);
    edit(job, &place, &file, settings)?;
    confine(job, &place)?;

    let mut command = job.fetcher.programs.for_rendering(Tool::Kustomize);
    command.arg("build").arg(place.on_disk());
    if capabilities.lets_kustomize_run_helm {
        command.args([
            "--enable-helm",
            "--helm-kube-version",
            &capabilities.kubernetes,
        ]);
        command.args(
            capabilities
                .api_versions
                .iter()
                .map(|api| format!("--helm-api-versions={api}")),
        );
    }
    let template = file.to_string_lossy();
    let output = render_with(Tool::Kustomize, command, "", &template)?;
    let output = Source::new("the output of kustomize", output);
    Ok(Rendering {
        objects: manifests::read(output, |_text, _offset| template.to_string())?,
        undefined_values: Vec::new(),
    })
}

/// Makes Argo CD's edits, in its order.
fn edit(job: &Job, place: &Place, file: &Path, settings: &Value) -> Result<()> {
    let run = |words: &[&str], items: Vec<String>| {
        if items.is_empty() {
            return Ok(());
        }
        let mut command = job.fetcher.programs.for_rendering(Tool::Kustomize);
        command
            .current_dir(place.on_disk())
            .arg("edit")
            .args(words)
            .arg("--")
            .args(items);
        render_with(Tool::Kustomize, command, "", &file.to_string_lossy()).map(drop)
    };
    let text = |field: &str| {
        Vec::from_iter(
            settings[field]
                .as_str()
                .filter(|text| !text.is_empty())
                .map(str::to_owned),
        )
    };
    let list = |field: &str| settings[field].items().iter();
    let with_flags = |words: [&'static str; 2], flags: &[(&str, &'static str)]| {
        let given = flags.iter().filter(|(field, _)| settings[field] == true);
        Vec::from_iter(words.into_iter().chain(given.map(|(_, flag)| *flag)))
    };

    run(&["set", "nameprefix"], text("namePrefix"))?;
    run(&["set", "namesuffix"], text("nameSuffix"))?;
    run(
        &["set", "image"],
        list("images")
            .map(|image| job.expand(image.text()))
            .collect(),
    )?;
    run(
        &["set", "replicas"],
        list("replicas").map(replica_count).collect(),
    )?;

    let labels = settings["commonLabels"].entries();
    let labels = labels.map(|(key, value)| format!("{key}:{}", job.expand(value.text())));
    let flags = [
        ("forceCommonLabels", "--force"),
        ("labelWithoutSelector", "--without-selector"),
        ("labelIncludeTemplates", "--include-templates"),
    ];
    run(&with_flags(["add", "label"], &flags), labels.collect())?;

    let annotation = |(key, value): (&String, &Value)| {
        if settings["commonAnnotationsEnvsubst"] == true {
            return format!("{key}:{}", job.expand(value.text()));
        }
        format!("{key}:{}", value.text())
    };
    let annotations = settings["commonAnnotations"].entries().map(annotation);
    let flags = [("forceCommonAnnotations", "--force")];
    run(
        &with_flags(["add", "annotation"], &flags),
        annotations.collect(),
    )?;

    run(&["set", "namespace"], text("namespace"))?;
    add_patches(place, file, settings["patches"].items())?;

    let is_wanted = |component: &&str| {
        let path = inside(&place.folder.join(component));
        settings["ignoreMissingComponents"] != true
            || path.is_some_and(|path| place.root.join(path).exists())
    };
    let components = list("components").map(Value::text).filter(is_wanted);
    run(
        &["add", "component"],
        components.map(str::to_owned).collect(),
    )
}

fn replica_count(replica: &Value) -> String {
    let count = replica["count"].to_string();
    format!("{}={}", replica["name"].text(), count.trim_matches('"'))
}

fn add_patches(place: &Place, file: &Path, patches: &[Value]) -> Result<()> {
    if patches.is_empty() {
        return Ok(());
    }
    let mut kustomization = place.read_yaml(file)?.unwrap_or_default();
    let all = [kustomization["patches"].items(), patches].concat();
    *slot(&mut kustomization, &["patches"]) = all.into();

    let mut text = String::new();
    yaml::emit(&mut text, &kustomization);
    fs::write(place.root.join(file), text).context(|| format!("cannot edit {}", file.display()))
}

/// Follows the kustomization to each one that it builds on, and refuses any outside the repository.
fn confine(job: &Job, place: &Place) -> Result<()> {
    let mut seen = HashSet::new();
    let mut folders = vec![place.on_disk()];
    while let Some(folder) = folders.pop() {
        // kustomize goes by a folder's real path, and so does a `..` from there.
        let Ok(real) = folder.canonicalize() else {
            continue;
        };
        let Ok(relative) = real.strip_prefix(&place.root) else {
            return Err(outside_repository("a folder of the kustomization"));
        };
        let Some(file) = file_in(&real) else {
            continue;
        };
        if !seen.insert(real.clone()) {
            continue;
        }
        let kustomization = place.read_yaml(&relative.join(file))?.unwrap_or_default();
        folders.extend(folders_named(job, &kustomization, relative, place)?);
    }
    Ok(())
}

/// `folder` is that of the kustomization, from the repository's root.
fn folders_named(
    job: &Job,
    kustomization: &Value,
    folder: &Path,
    place: &Place,
) -> Result<Vec<PathBuf>> {
    let lists = FOLDER_LISTS
        .into_iter()
        .flat_map(|list| kustomization[list].items());
    let homes = ["chartHome", "configHome"].map(|home| &kustomization["helmGlobals"][home]);
    let mut folders = Vec::new();
    // Text of several lines is an object that is written in place.
    for named in lists
        .chain(homes)
        .map(Value::text)
        .filter(|named| !named.is_empty() && !named.contains('\n'))
    {
        let local = inside(&folder.join(named)).map(|path| place.root.join(path));
        match local {
            Some(path) if path.exists() => folders.push(path),
            Some(_) if is_remote(named) => job.downloading(named)?,
            Some(_) if !named.contains("file:") => {}
            _ => return Err(outside_repository(&format!("`{named}`"))),
        }
    }

    let charts = kustomization["helmCharts"].items();
    if !charts.is_empty() && job.request.capabilities.lets_kustomize_run_helm {
        job.using(Tool::Helm)?;
        for repository in charts.iter().filter_map(|chart| chart["repo"].as_str()) {
            job.downloading(repository)?;
        }
    }
    Ok(folders)
}

fn is_remote(named: &str) -> bool {
    let named = named.trim_start_matches("git::");
    ["https://", "http://", "ssh://", "git@", "github.com"]
        .iter()
        .any(|start| named.starts_with(start))
}
