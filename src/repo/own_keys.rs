//! The age keys that zonegen makes or reuses for the user: an admin's, and one for each cluster.
//! Their private halves are kept outside the spec repository, and are never overwritten.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;

use super::keyring;
use super::platform::private;
use super::platform::processes::CONFIG_VARIABLE;
use super::workspace::{Workspace, sync};
use crate::kube::names;
use crate::sops::{Identities, Identity};
use crate::text::{Context, Finding, Result, error};

pub struct Key {
    /// The public half.
    pub recipient: String,
    private: PrivateHalf,
}

enum PrivateHalf {
    /// In one of the files, variables or commands that sops consults.
    WhereSopsLooks,
    InFile(PathBuf),
    /// Only in memory, until [`Key::save`] adds it to `file`.
    Unsaved {
        identity: Identity,
        file: PathBuf,
    },
}

impl Key {
    /// The first key that sops would find, or else a new one for sops's default file.
    pub fn admin() -> Result<Self> {
        // Any key will do, so `SOPS_AGE_KEY_CMD` is asked for no recipient in particular.
        if let Some(found) = keyring::find([""])?.into_first() {
            return Ok(Self {
                recipient: found.recipient,
                private: PrivateHalf::WhereSopsLooks,
            });
        }
        let file = keyring::default_file().ok_or_else(no_home_folder)?;
        Ok(Self::unsaved(Identity::generate(), file))
    }

    /// A cluster's key: `in_use` if the cluster is known to have one; or else the first in the
    /// cluster's key file; or else a new one.
    pub fn cluster(zone: &str, cluster: &str, in_use: Option<Identity>) -> Result<Self> {
        check_name(zone)?;
        check_name(cluster)?;
        let file = Self::cluster_file(zone, cluster)?;
        let mut saved = Identities::default();
        if file.exists() {
            keyring::add_file(&mut saved, &file)?;
        }

        Ok(match in_use {
            Some(identity) if saved.get(&identity.recipient).is_some() => {
                Self::saved(identity, file)
            }
            Some(identity) => Self::unsaved(identity, file),
            None => match saved.into_first() {
                Some(identity) => Self::saved(identity, file),
                None => Self::unsaved(Identity::generate(), file),
            },
        })
    }

    /// Where the user's copy of a cluster's key is kept.
    pub fn cluster_file(zone: &str, cluster: &str) -> Result<PathBuf> {
        let folder = keyring::config_folder().ok_or_else(no_home_folder)?;
        Ok(folder
            .join("zonegen")
            .join(zone)
            .join(format!("{cluster}.agekey")))
    }

    /// Writes the key to its file if it is new, and says where the user will find it.
    pub fn save(&self, workspace: &Workspace) -> Result<String> {
        match &self.private {
            PrivateHalf::WhereSopsLooks => Ok("reused from where sops finds it".to_owned()),
            PrivateHalf::InFile(file) => Ok(format!("reused from {}", file.display())),
            PrivateHalf::Unsaved { identity, file } => {
                check_outside(workspace, file)?;
                append(file, identity).context(|| format!("cannot write {}", file.display()))?;
                Ok(format!("written to {}; back it up", file.display()))
            }
        }
    }

    fn saved(identity: Identity, file: PathBuf) -> Self {
        Self {
            recipient: identity.recipient,
            private: PrivateHalf::InFile(file),
        }
    }

    fn unsaved(identity: Identity, file: PathBuf) -> Self {
        Self {
            recipient: identity.recipient.clone(),
            private: PrivateHalf::Unsaved { identity, file },
        }
    }
}

fn no_home_folder() -> Finding {
    error("there is no home folder to keep private keys in")
        .hint(format!("set HOME or {CONFIG_VARIABLE}"))
}

/// Refuses a name that is no DNS label. The name becomes part of the key file's path before the
/// spec's own checks have seen it.
fn check_name(name: &str) -> Result<(), Finding> {
    if names::is_dns_label(name) {
        return Ok(());
    }
    Err(error(format!("invalid name `{}`", name.escape_debug()))
        .hint("use up to 63 of a-z, 0-9 and `-`, with a letter or digit at each end"))
}

/// Refuses a key file inside the spec repository, where it would sooner or later be committed.
fn check_outside(workspace: &Workspace, file: &Path) -> Result<(), Finding> {
    // The file may not exist yet, so links are resolved in the nearest folder that does.
    let existing = file
        .ancestors()
        .find_map(|path| dunce::canonicalize(path).ok());
    if existing.is_some_and(|path| path.starts_with(workspace.root())) {
        let file = file.display();
        let message = format!("the private key {file} would be inside the spec repository");
        let hint = format!("start the zone in a folder of its own, or set {CONFIG_VARIABLE}");
        return Err(error(message).hint(hint));
    }
    Ok(())
}

/// Adds a key to the end of a key file. Only the user can read that file, or a folder that this
/// creates.
fn append(path: &Path, identity: &Identity) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        private::create_folder(folder)?;
    }
    let mut file = private::open_to_append(path)?;

    let old_length = file.metadata()?.len();
    if let Err(cause) = write_key(&mut file, identity, old_length == 0) {
        // Half a key would make the whole file unreadable. If it cannot be taken back, the first
        // failure is still the one to report.
        let _ = file.set_len(old_length);
        return Err(cause);
    }
    path.parent().map_or(Ok(()), sync)
}

fn write_key(file: &mut File, identity: &Identity, is_first: bool) -> io::Result<()> {
    // A line break goes first, in case the file's last line lacks one.
    if !is_first {
        writeln!(file)?;
    }
    writeln!(file, "# public key: {}", identity.recipient)?;
    writeln!(file, "{}", identity.secret().expose_secret())?;
    file.sync_all()
}
