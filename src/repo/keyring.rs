//! Finds the user's private age keys where sops looks for them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use secrecy::zeroize::Zeroizing;

use super::disk;
use crate::sops::Identities;
use crate::text::{Context, Result, error};

/// Looks where sops looks. `SOPS_AGE_KEY_CMD` is asked for each of `wanted` that no other place has.
pub fn find<'a>(wanted: impl IntoIterator<Item = &'a str>) -> Result<Identities> {
    let variable = |name| {
        env::var(name)
            .ok()
            .filter(|value| !value.is_empty())
            .map(Zeroizing::new)
    };
    let mut found = Identities::default();
    if let Some(keys) = variable("SOPS_AGE_KEY") {
        found.add(&keys, "SOPS_AGE_KEY")?;
    }
    if let Some(path) = variable("SOPS_AGE_KEY_FILE") {
        add_file(&mut found, Path::new(&*path))?;
    }
    if let Some(path) = default_file().filter(|path| path.exists()) {
        add_file(&mut found, &path)?;
    }
    if let Some(command) = variable("SOPS_AGE_KEY_CMD") {
        let wanted: std::collections::BTreeSet<&str> = wanted.into_iter().collect();
        let mut failure = None;
        for recipient in wanted {
            if found.get(recipient).is_none() {
                failure = run(&command, recipient)
                    .and_then(|keys| found.add(&keys, "SOPS_AGE_KEY_CMD"))
                    .err()
                    .or(failure);
            }
        }
        // A command may well hold only one of the keys.
        if let Some(failure) = failure.filter(|_| found.is_empty()) {
            return Err(failure);
        }
    }
    Ok(found)
}

pub fn default_file() -> Option<PathBuf> {
    let config = env::var_os("XDG_CONFIG_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    let usual = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    };
    Some(
        config
            .or_else(|| Some(env::home_dir()?.join(usual)))?
            .join("sops/age/keys.txt"),
    )
}

pub fn add_file(identities: &mut Identities, path: &Path) -> Result<()> {
    let name = path.display().to_string();
    identities.add(disk::read_source(path, &name)?.text(), &name)
}

fn run(command: &str, recipient: &str) -> Result<Zeroizing<String>> {
    let words = shlex::split(command).unwrap_or_default();
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| error("SOPS_AGE_KEY_CMD is not a command"))?;
    let output = Command::new(program)
        .args(arguments)
        .env("SOPS_AGE_RECIPIENT", recipient)
        .stderr(Stdio::inherit())
        .output();
    let output = output.context(|| "cannot run SOPS_AGE_KEY_CMD".to_owned())?;
    let keys = Zeroizing::new(output.stdout);
    if !output.status.success() {
        return Err(error(format!("SOPS_AGE_KEY_CMD failed: {}", output.status)).into());
    }
    Ok(Zeroizing::new(String::from_utf8_lossy(&keys).into_owned()))
}
