//! Checks that the folder at `target.path` is this zone's to write, since a build replaces all that
//! is in it. The folder's *marker*, its `zonegen.yaml`, names the zone that wrote it.

use git2::Oid;
use serde_json::Value;

use crate::compile::layout::File;
use crate::compile::parameters::Marker;
use crate::repo::git::{Provenance, Repository};
use crate::text::{Finding, Result, Source, code, yaml};
use crate::zone::model::Zone;

code! {
    FOREIGN_TARGET_FOLDER {
        name: "foreign-target-folder",
        severity: Error,
        waivable: false,
        finds: "`target.path` names a folder that zonegen did not write, another zone's folder, \
            or a folder inside another zone's.",
        why: "A build deletes every file in its folder that it did not generate.",
        example: "
            # out/acme/zone-acme/zonegen.yaml
            { format: 1, zone: other }
            $ git -C out/acme -c user.name=me -c user.email=me@example.com commit -am Edit
            $ zonegen check
        ",
        fix: "Set another `target.path`, or move the folder away.",
    }
}

code! {
    NEWER_TARGET_FORMAT {
        name: "newer-target-format",
        severity: Error,
        waivable: false,
        finds: "The target's `zonegen.yaml` has a `format` that this zonegen does not know.",
        why: "The guards could not tell what the build would delete.",
        example: "
            # out/acme/zone-acme/zonegen.yaml
            { format: 99, zone: acme }
            $ git -C out/acme -c user.name=me -c user.email=me@example.com commit -am Edit
            $ zonegen check
        ",
        fix: "Upgrade zonegen.",
    }
}

code! {
    TARGET_PATH_CHANGED {
        name: "target-path-changed",
        severity: Error,
        waivable: false,
        finds: "`target.path` has changed, and the target still has the zone in its old folder.",
        why: "Argo CD reads the old folder, and two folders for one zone would fight over it.",
        example: "
            # zone.yaml
            target: { path: zones/acme }
        ",
        fix: "Set `target.path` back, or `git mv` the folder in the target and run \
           `zonegen bootstrap` again at once.",
    }
}

/// The text of the marker that `folder` has in a commit.
pub fn read_marker(
    repository: &Repository,
    commit: Option<Oid>,
    folder: &str,
) -> Result<Option<String>> {
    repository.read(commit, &format!("{folder}/{}", File::Marker.path()))
}

/// Refuses a folder unless its marker names this zone, in a format that this zonegen knows.
/// `marker_text` is `None` if the folder has no marker.
pub fn check_marker(zone: &Zone, marker_text: Option<String>) -> Result<(), Finding> {
    // A marker that is absent or not YAML reads as one that names no zone, which is refused.
    let document = marker_text.and_then(parse_marker).unwrap_or_default();
    let marker = Marker::read(&document);
    let folder = format!("the target's folder {}", zone.target.path);

    if marker.zone.is_empty() {
        return Err(FOREIGN_TARGET_FOLDER
            .finding(format!("{folder} was not written by zonegen"))
            .hint("set another `target.path`, or move the folder away"));
    }
    if marker.zone != zone.name.value {
        return Err(FOREIGN_TARGET_FOLDER
            .finding(format!("{folder} belongs to zone {}", marker.zone))
            .hint("set another `target.path`"));
    }
    if marker.format != Marker::FORMAT {
        return Err(NEWER_TARGET_FORMAT
            .finding(format!("{folder} was written by a newer zonegen"))
            .hint("upgrade zonegen"));
    }
    Ok(())
}

fn parse_marker(text: String) -> Option<Value> {
    let document = yaml::parse_one(Source::new(&*File::Marker.path(), text)).ok()?;
    Some(document.to_value())
}

/// Refuses a second folder for the zone, and a folder inside another zone's.
pub fn check_path(
    zone: &Zone,
    repository: &Repository,
    tip: Option<Oid>,
    last_build: Option<&Provenance>,
) -> Result<()> {
    let path = &zone.target.path;
    if let Some(Provenance { path: old_path, .. }) = last_build
        && old_path != path
        && read_marker(repository, tip, old_path)?.is_some()
    {
        let message = format!("the target has this zone in {old_path}, where Argo CD reads it");
        let hint = format!(
            "set `target.path` back, \
             or `git mv` the folder to {path} in the target and bootstrap again at once"
        );
        return Err(TARGET_PATH_CHANGED.finding(message).hint(hint).into());
    }

    for (slash, _) in path.match_indices('/') {
        let outer_folder = &path[..slash];
        if read_marker(repository, tip, outer_folder)?.is_some() {
            return Err(FOREIGN_TARGET_FOLDER
                .finding(format!("{path} is inside another zone's folder"))
                .hint("set another `target.path`")
                .into());
        }
    }
    Ok(())
}
