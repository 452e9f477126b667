//! Writes a drafted zone into the spec repository: all of its files, or none.

use std::fmt;

use super::draft::SecretValue;
use super::{Draft, zone_file};
use crate::repo::disk;
use crate::repo::inputs;
use crate::repo::secrets::{self, Values};
use crate::repo::workspace::{FileEdit, Workspace};
use crate::text::{Findings, Result, error};
use crate::zone::catalog::Lock;
use crate::zone::model::Zone;
use crate::zone::{sealed, spec};

/// Local builds, and the usual names of files that hold private keys or plaintext secrets.
const IGNORED_BY_GIT: [&str; 4] = ["/out/", "*.agekey", "keys.txt", "*.env"];

/// What was written, to be shown to the user.
pub struct Created {
    zone: String,
    paths: Vec<String>,
    admin_key_location: String,
    cluster: String,
    cluster_key_location: String,
}

/// Writes the zone's files and saves its keys. The spec is written first and loaded back, which
/// checks it as any zone is checked. If that or a later step fails, the files are put back as they
/// were.
pub fn create(workspace: &Workspace, draft: Draft) -> Result<Created> {
    let name = &draft.name;
    // Folders with no files do not count: a run that was killed may have left them.
    let has_files = |folder: &str| workspace.files(folder).map(|files| !files.is_empty());
    if has_files(&format!("zones/{name}"))? || has_files(&sealed::folder(name))? {
        let exists = error(format!("zone {name} exists already"));
        return Err(exists.hint("edit it, or choose another name").into());
    }

    let spec_files = spec_files(workspace, &draft)?;
    let written_spec = workspace.write(&spec_files)?;
    let zone = inputs::load(workspace, name, &mut Findings::default())
        .map_err(|fault| fault.noting("nothing was written"))?
        .zone;

    let mut generated_files = vec![FileEdit::write(Lock::path(name), Lock::of(&zone).text())];
    for value in draft.argocd.to_seal {
        generated_files.push(sealed_file(workspace, &zone, value)?);
    }

    // The keys are saved before the sealed files, which would be of no use without them.
    let admin_key_location = draft.admin_key.save(workspace)?;
    let cluster_key_location = draft.cluster_key.save(workspace)?;
    workspace.write(&generated_files)?.keep();
    written_spec.keep();

    let files = spec_files.into_iter().chain(generated_files);
    Ok(Created {
        zone: draft.name,
        paths: files.map(|file| file.path().to_owned()).collect(),
        admin_key_location,
        cluster: draft.argocd.cluster,
        cluster_key_location,
    })
}

fn spec_files(workspace: &Workspace, draft: &Draft) -> Result<Vec<FileEdit>> {
    let zone_path = format!("zones/{}/zone.yaml", draft.name);
    let schema = spec::schema::<spec::Zone>("zonegen zone");
    let mut gitignore = Vec::new();
    if workspace.exists(".gitignore") {
        gitignore = disk::read_file(&workspace.path(".gitignore"), ".gitignore")?;
    }
    Ok(vec![
        FileEdit::write(zone_path, zone_file::text(draft)),
        FileEdit::write("zones/zone.schema.json", format!("{schema:#}\n")),
        FileEdit::write(".gitignore", with_our_patterns(gitignore)),
    ])
}

/// Appends the patterns that a `.gitignore` lacks. Its own bytes stay, whatever their encoding.
fn with_our_patterns(mut gitignore: Vec<u8>) -> Vec<u8> {
    let existing = String::from_utf8_lossy(&gitignore).into_owned();
    for pattern in IGNORED_BY_GIT {
        if existing.lines().any(|line| line == pattern) {
            continue;
        }
        if !gitignore.is_empty() && !gitignore.ends_with(b"\n") {
            gitignore.push(b'\n');
        }
        gitignore.extend_from_slice(pattern.as_bytes());
        gitignore.push(b'\n');
    }
    gitignore
}

fn sealed_file(workspace: &Workspace, zone: &Zone, in_clear: SecretValue) -> Result<FileEdit> {
    let reference = in_clear.secret;
    let Some(secret) = zone.secrets().find(|secret| secret.reference == reference) else {
        return Err(error(format!("{reference} is not declared")).into());
    };

    let value = secrets::clean_credential(secret, in_clear.key, in_clear.value)?;
    let values = Values::from([(in_clear.key.to_owned(), value)]);
    let text = secrets::reseal(workspace, secret, values)?;
    Ok(FileEdit::write(sealed::path(&zone.name, &reference), text))
}

impl fmt::Display for Created {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Created zone {}:", self.zone)?;
        for path in &self.paths {
            writeln!(f, "  {path}")?;
        }
        writeln!(f, "  your admin key: {}", self.admin_key_location)?;
        let (cluster, location) = (&self.cluster, &self.cluster_key_location);
        writeln!(f, "  the key of cluster {cluster}: {location}")
    }
}
