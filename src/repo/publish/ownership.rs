//! Checks that the folder at `target.path` is this zone's to write, since a build replaces all that
//! is in it. The folder's *marker*, its `zonegen.yaml`, names the zone that wrote it.

use git2::Oid;

use super::target::TargetRepository;
use crate::compile::layout::File;
use crate::compile::parameters::Marker;
use crate::repo::git::{Provenance, Repository};
use crate::text::{Finding, Result, Source, code, warning, yaml};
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
        fix: "Set `target.path` back, or copy the folder in the target and delete only the old \
           copy's `zonegen.yaml`. Then publish, run `zonegen bootstrap` again, and remove the old \
           folder last. After a `git mv`, Argo CD would find no environment, and delete them all.",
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
    let marker = parse_marker(marker_text);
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
    if marker.format < Marker::FORMAT {
        return Err(FOREIGN_TARGET_FOLDER
            .finding(format!("{folder} has a zonegen.yaml with no `format`"))
            .hint("undo the hand edit of that file"));
    }
    if marker.format > Marker::FORMAT {
        return Err(NEWER_TARGET_FORMAT
            .finding(format!("{folder} was written by a newer zonegen"))
            .hint("upgrade zonegen"));
    }
    Ok(())
}

/// A marker that is absent or not YAML reads as one that names no zone.
fn parse_marker(text: Option<String>) -> Marker {
    let source = Source::new(&*File::Marker.path(), text.unwrap_or_default());
    let document = yaml::parse_one(source).map(|document| document.to_value());
    Marker::read(&document.unwrap_or_default())
}

/// A folder of the target that has a marker.
struct ZoneFolder {
    path: String,
    zone: String,
}

fn zone_folders(repository: &Repository, commit: Oid) -> Result<Vec<ZoneFolder>> {
    let mut folders = Vec::new();
    for path in repository.folders_with(commit, &File::Marker.path())? {
        let zone = parse_marker(read_marker(repository, Some(commit), &path)?).zone;
        folders.push(ZoneFolder { path, zone });
    }
    Ok(folders)
}

/// The path of the zone's folder in a commit: `target.path`, or else any with the zone's marker.
pub fn find_folder(zone: &Zone, repository: &Repository, commit: Oid) -> Result<Option<String>> {
    let path = &zone.target.path;
    let owner = parse_marker(read_marker(repository, Some(commit), path)?).zone;
    // A hand edit may have spoilt the marker, and the folder is live all the same.
    let root = format!("{path}/{}", File::Root.path());
    if owner == zone.name.value
        || (owner.is_empty() && repository.read(Some(commit), &root)?.is_some())
    {
        return Ok(Some(path.clone()));
    }

    let mut folders = zone_folders(repository, commit)?.into_iter();
    let own = folders.find(|folder| folder.zone == zone.name.value);
    Ok(own.map(|folder| folder.path))
}

/// Where the zone was before `target.path` changed, if it is still there. The markers tell even
/// where the history has no build, as in a shallow clone.
fn former_folder(
    zone: &Zone,
    repository: &Repository,
    tip: Option<Oid>,
    last_build: Option<&Provenance>,
) -> Result<Option<String>> {
    let Some(commit) = tip else {
        return Ok(None);
    };
    if let Some(Provenance { path, .. }) = last_build
        && *path != zone.target.path
        && read_marker(repository, tip, path)?.is_some()
    {
        return Ok(Some(path.clone()));
    }
    Ok(find_folder(zone, repository, commit)?.filter(|path| *path != zone.target.path))
}

/// Refuses a second folder for the zone, and a folder inside another zone's.
pub fn check_path(
    zone: &Zone,
    repository: &Repository,
    tip: Option<Oid>,
    last_build: Option<&Provenance>,
) -> Result<()> {
    let path = &zone.target.path;
    if let Some(old_path) = former_folder(zone, repository, tip, last_build)? {
        return Err(path_changed(&old_path, path).into());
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

/// The refusal of a zone that the target has in `old_path`, and the spec in `path`.
pub fn path_changed(old_path: &str, path: &str) -> Finding {
    let old_path = old_path.escape_debug();
    let message = format!("the target has this zone in {old_path}, where Argo CD reads it");
    let hint = format!(
        "set `target.path` back, \
         or copy the folder to {path} and delete only {old_path}/zonegen.yaml, \
         then publish and bootstrap again; after a `git mv`, Argo CD deletes every environment"
    );
    TARGET_PATH_CHANGED.finding(message).hint(hint)
}

impl TargetRepository<'_> {
    /// For a zone that is new to the commit `tip`: a warning for each zone there that it may have
    /// been renamed from.
    pub fn renamed_zone_warnings(&self, tip: Option<Oid>) -> Result<Vec<Finding>> {
        let own_folder = self.repository.folder(tip, &self.settings().path)?;
        let (Some(commit), None) = (tip, own_folder) else {
            return Ok(Vec::new());
        };

        let declared = self.build.workspace.zones(None)?;
        let mut warnings = Vec::new();
        for ZoneFolder { path, zone } in zone_folders(&self.repository, commit)? {
            if zone.is_empty()
                || declared.contains(&zone)
                || !self.may_be_from_this_spec(commit, &zone)
            {
                continue;
            }
            let (name, old_name) = (self.build.name(), zone.escape_debug());
            let message = format!(
                "zone {name} is new to the target, which still has zone {old_name} in {}",
                path.escape_debug()
            );
            warnings.push(warning(message).hint(format!(
                "if {old_name} was renamed, name it {old_name} again: \
                 Argo CD goes on reading that folder, and no build of {name} reaches it"
            )));
        }
        Ok(warnings)
    }
}
