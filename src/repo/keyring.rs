//! Finds the user's private age keys where sops looks for them.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use secrecy::zeroize::Zeroizing;

use super::disk;
use super::platform::processes::CONFIG_VARIABLE;
use super::wait::{Finished, Program};
use crate::sops::Identities;
use crate::text::{Result, error};

/// The keys in `SOPS_AGE_KEY`, `SOPS_AGE_KEY_FILE` and the [`default_file`]. `SOPS_AGE_KEY_CMD`
/// is then asked for the key of each `wanted` recipient that is still missing.
pub fn find<'a>(wanted: impl IntoIterator<Item = &'a str>) -> Result<Identities> {
    let mut identities = Identities::default();
    if let Some(keys) = variable("SOPS_AGE_KEY") {
        identities.add(&keys, "SOPS_AGE_KEY")?;
    }
    if let Some(path) = variable("SOPS_AGE_KEY_FILE") {
        add_file(&mut identities, Path::new(path.as_str()))?;
    }
    if let Some(path) = default_file()
        && path.exists()
    {
        add_file(&mut identities, &path)?;
    }
    if let Some(command) = variable("SOPS_AGE_KEY_CMD") {
        add_from_command(&mut identities, &command, wanted.into_iter().collect())?;
    }
    Ok(identities)
}

/// The key file that sops reads without being told to.
pub fn default_file() -> Option<PathBuf> {
    Some(config_folder()?.join("sops").join("age").join("keys.txt"))
}

/// The folder of the user's settings, in which sops has its own: `XDG_CONFIG_HOME`, or else
/// `~/.config` on Linux and `~/Library/Application Support` on macOS. Windows has `APPDATA`.
pub fn config_folder() -> Option<PathBuf> {
    // The variable is read here, since sops honours it on macOS too, and the etcetera crate does
    // not.
    if let Some(folder) = env::var_os(CONFIG_VARIABLE)
        && !folder.is_empty()
    {
        return Some(folder.into());
    }

    let folders = choose_native_strategy().ok()?;
    if cfg!(target_os = "macos") {
        // `config_dir` would be `~/Library/Preferences`.
        Some(folders.data_dir())
    } else {
        Some(folders.config_dir())
    }
}

pub fn add_file(identities: &mut Identities, path: &Path) -> Result<()> {
    let name = path.display().to_string();
    let file = disk::read_source(path, &name)?;
    identities.add(file.text(), &name)
}

/// An environment variable that is set and not empty.
fn variable(name: &str) -> Option<Zeroizing<String>> {
    let value = env::var(name).ok().filter(|value| !value.is_empty())?;
    Some(Zeroizing::new(value))
}

/// Asks `command` for the key of each `wanted` recipient that is still missing. It may well hold
/// only some of the keys, so its failure is an error only if no key at all is found.
fn add_from_command(
    identities: &mut Identities,
    command: &str,
    wanted: BTreeSet<&str>,
) -> Result<()> {
    let mut last_failure = None;
    for recipient in wanted {
        if identities.get(recipient).is_some() {
            continue;
        }
        match run_command(command, recipient) {
            Ok(finished) => {
                if let Err(failure) = add_printed(identities, &finished) {
                    last_failure = Some(failure);
                }
            }
            // It cannot be started, or it hangs, and would for the next recipient too.
            Err(failure) => {
                last_failure = Some(failure);
                break;
            }
        }
    }

    match last_failure {
        Some(failure) if identities.is_empty() => Err(failure),
        _ => Ok(()),
    }
}

/// Asks `command` for the key of `recipient`.
fn run_command(command: &str, recipient: &str) -> Result<Finished> {
    // Quotes that do not pair up give no words, which is refused below.
    let words = shlex::split(command).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else {
        return Err(error("SOPS_AGE_KEY_CMD is not a command").into());
    };

    let mut command = Command::new(program);
    command.args(arguments).env("SOPS_AGE_RECIPIENT", recipient);
    Program::new(command, "SOPS_AGE_KEY_CMD".to_owned())
        .showing_errors()
        .run()
        .map_err(|fault| fault.noting("cannot run SOPS_AGE_KEY_CMD"))
}

fn add_printed(identities: &mut Identities, command: &Finished) -> Result<()> {
    if !command.status.success() {
        return Err(error(format!("SOPS_AGE_KEY_CMD failed: {}", command.status)).into());
    }
    let keys = Zeroizing::new(String::from_utf8_lossy(&command.stdout).into_owned());
    identities.add(&keys, "SOPS_AGE_KEY_CMD")
}
