//! A kustomization, by `kustomize build`.
//!
//! | File      | Job |
//! |-----------|-----|
//! | `edits`   | Makes the changes that an Application asks for |
//! | `confine` | Keeps kustomize inside the repository |

mod confine;
mod edits;

use std::fs;
use std::path::Path;
use std::process::Command;

use path_slash::PathExt;
use serde_json::Value;

use self::edits::Editor;
use super::{Job, Place, manifests, only_argo_cd_renders};
use crate::kube::Lenient;
use crate::review::rendered::Rendering;
use crate::sources::programs::{Tool, render_with};
use crate::text::{Error, Result, Source, error};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The name of the folder's kustomization file, if it has one.
pub(super) fn file_in(folder: &Path) -> Option<&'static str> {
    FILE_NAMES
        .into_iter()
        .find(|name| folder.join(name).is_file())
}

pub(super) fn render(job: &Job, shared: &Place, settings: &Value) -> Result<Rendering> {
    let Some(name) = file_in(&shared.on_disk()) else {
        let missing = error(format!(
            "`{}` has no kustomization.yaml",
            shared.folder.display()
        ));
        return Err(missing
            .hint("correct the source's `path` or its `type`")
            .into());
    };
    job.using(Tool::Kustomize)?;
    let file = shared.folder.join(name);

    // An edit changes the kustomization file, and a chart is downloaded to a folder beside it.
    if settings.entries().next().is_none() && !job.request.capabilities.lets_kustomize_run_helm {
        return build(job, shared, &file, settings);
    }
    let copy = Place {
        root: job.fetcher.private_copy(job.snapshot)?,
        folder: shared.folder.clone(),
    };
    let editor = Editor {
        job,
        place: &copy,
        file: &file,
        settings,
    };
    let rendering = editor
        .edit()
        .and_then(|()| build(job, &copy, &file, settings));
    // Whatever is left goes as the run ends.
    let _ = fs::remove_dir_all(&copy.root);
    rendering
}

fn build(job: &Job, place: &Place, file: &Path, settings: &Value) -> Result<Rendering> {
    confine::require_confined(job, place)?;

    let template = file.to_slash_lossy();
    let output = render_with(
        Tool::Kustomize,
        command(job, place, settings),
        "",
        &template,
    )
    .map_err(|fault| explain(fault, job))?;
    let output = Source::new("the output of kustomize", output);
    Ok(Rendering {
        objects: manifests::read(output, |_text, _offset| template.to_string())?,
        ..Rendering::default()
    })
}

fn command(job: &Job, place: &Place, settings: &Value) -> Command {
    let programs = &job.fetcher.programs;
    if !job.request.capabilities.lets_kustomize_run_helm {
        let mut command = programs.for_rendering(Tool::Kustomize);
        command.arg("build").arg(place.on_disk());
        return command;
    }
    let mut command = programs.kustomize_with_helm();
    command
        .arg("build")
        .arg(place.on_disk())
        .arg("--enable-helm");
    command.arg(format!(
        "--helm-kube-version={}",
        job.kube_version(settings)
    ));
    for api in job.api_versions(settings) {
        command.arg(format!("--helm-api-versions={api}"));
    }
    command
}

/// Argo CD may be set to let kustomize read any file. On the user's machine, zonegen never does.
fn explain(fault: Error, job: &Job) -> Error {
    let mut findings = fault.findings.iter();
    if job.request.capabilities.lets_kustomize_read_anywhere
        && findings.any(|finding| finding.message.contains("security; file"))
    {
        return only_argo_cd_renders("kustomize with LoadRestrictionsNone");
    }
    fault
}
