//! The user's own age keys. They live outside the repository, and are never overwritten.

use std::fs::{DirBuilder, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use secrecy::ExposeSecret;

use crate::repo::keyring;
use crate::repo::workspace::Workspace;
use crate::sops::{Identities, Identity};
use crate::text::{Context, Result, error};

pub struct Key {
    pub recipient: String,
    /// Absent for an admin's key that was found where sops looks.
    pub path: Option<PathBuf>,
    /// A key that exists only in memory so far.
    unsaved: Option<Identity>,
}

impl Key {
    /// The first identity that sops would find, or a new one for its default file.
    pub fn admin() -> Result<Self> {
        match keyring::find([""])?.into_first() {
            Some(found) => Ok(Self {
                recipient: found.recipient,
                path: None,
                unsaved: None,
            }),
            None => Ok(Self::new(
                keyring::default_file().ok_or_else(homeless)?,
                Identity::generate(),
            )),
        }
    }

    pub fn cluster_file(zone: &str, cluster: &str) -> Result<PathBuf> {
        let config =
            keyring::default_file().and_then(|file| Some(file.ancestors().nth(3)?.to_owned()));
        Ok(config
            .ok_or_else(homeless)?
            .join(format!("zonegen/{zone}/{cluster}.agekey")))
    }

    /// The key in the cluster's file, or else `known` or a new one.
    pub fn cluster(zone: &str, cluster: &str, known: Option<Identity>) -> Result<Self> {
        if let Some(name) = [zone, cluster]
            .into_iter()
            .find(|name| !crate::kube::names::is_dns_label(name))
        {
            let hint = "use up to 63 of a-z, 0-9 and `-`, with a letter or digit at each end";
            return Err(error(format!("invalid name `{}`", name.escape_debug()))
                .hint(hint)
                .into());
        }
        let (path, mut saved) = (Self::cluster_file(zone, cluster)?, Identities::default());
        if path.exists() {
            keyring::add_file(&mut saved, &path)?;
        }
        Ok(match known {
            Some(known) if saved.get(&known.recipient).is_none() => Self::new(path, known),
            known => match known.or_else(|| saved.into_first()) {
                Some(found) => Self {
                    recipient: found.recipient,
                    path: Some(path),
                    unsaved: None,
                },
                None => Self::new(path, Identity::generate()),
            },
        })
    }

    fn new(path: PathBuf, identity: Identity) -> Self {
        Self {
            recipient: identity.recipient.clone(),
            path: Some(path),
            unsaved: Some(identity),
        }
    }

    /// Appends a new key to its file, and says where the key is.
    pub fn save(&self, workspace: &Workspace) -> Result<String> {
        let Some(path) = &self.path else {
            return Ok("reused from where sops finds it".to_owned());
        };
        let Some(identity) = &self.unsaved else {
            return Ok(format!("reused from {}", path.display()));
        };
        let nearest = path.ancestors().find_map(|part| part.canonicalize().ok());
        if nearest.is_some_and(|folder| folder.starts_with(workspace.root())) {
            let inside = error(format!(
                "the private key {} would be inside the spec repository",
                path.display()
            ));
            return Err(inside
                .hint("start the zone in a folder of its own, or set XDG_CONFIG_HOME")
                .into());
        }
        let write = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(path.parent().unwrap_or(path))?;
            let mut file = OpenOptions::new()
                .append(true)
                .create(true)
                .mode(0o600)
                .open(path)?;
            let gap = if file.metadata()?.len() > 0 { "\n" } else { "" };
            writeln!(
                file,
                "{gap}# public key: {}\n{}",
                self.recipient,
                identity.secret().expose_secret()
            )?;
            file.sync_all()
        };
        write().context(|| format!("cannot write {}", path.display()))?;
        Ok(format!("written to {}; back it up", path.display()))
    }
}

fn homeless() -> crate::text::Finding {
    error("there is no home folder to keep private keys in").hint("set HOME or XDG_CONFIG_HOME")
}
