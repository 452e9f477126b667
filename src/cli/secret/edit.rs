//! `zonegen secret edit`.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use secrecy::ExposeSecret;
use secrecy::zeroize::Zeroizing;
use serde_json::json;

use super::Store;
use crate::cli::{input, output};
use crate::repo::disk;
use crate::repo::secrets::Values;
use crate::text::yaml::{self, Kind};
use crate::text::{Context, Result, error};
use crate::zone::model::Secret;

/// Edit the values in $EDITOR, in a file that only you can read and that is removed whatever happens
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen secret edit shop/prod/smtp")]
pub struct Args {
    /// The secret
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let is_sealed = store.workspace.exists(&store.path(&secret.reference));
    let mut values = if is_sealed {
        secret.inputs(store.open(&secret.reference)?)
    } else {
        Values::new()
    };
    let settable = secret.settable_keys();
    values.retain(|key, _| settable.contains(&key.as_str()));
    let blanks: String = settable
        .iter()
        .filter(|key| !values.contains_key(**key))
        .map(|key| format!("{}:\n", json!(key)))
        .collect();
    let text = Zeroizing::new(format!(
        "# Values are text, as typed. A key left out or blank stays as it is.\n{}{blanks}",
        *to_yaml(&values)
    ));

    let scratch = Scratch::new(&text).context(|| "cannot make a private file".to_owned())?;
    let edited = loop {
        launch_editor(&scratch.file)?;
        match read(secret, &scratch.file) {
            Err(fault) if input::is_terminal() => {
                output::report(&fault);
                input::ask("Enter to edit it again, Ctrl-C to give up")?.ok_or(fault)?;
            }
            edited => break edited?,
        }
    };
    drop(scratch);
    store.update(secret, edited)
}

/// Binary values are named in a comment.
pub fn to_yaml(values: &Values) -> Zeroizing<String> {
    let mut text = Zeroizing::new(String::new());
    for (key, value) in values {
        match str::from_utf8(value.expose_secret()) {
            Ok(value) => yaml::emit(&mut text, &json!({key: value})),
            Err(_) => text.push_str(&format!(
                "# {key} is binary: use `secret get` and `secret set --from-file`\n"
            )),
        }
    }
    text
}

fn launch_editor(file: &Path) -> Result<()> {
    let editor = ["EDITOR", "VISUAL"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let script = format!("{} \"$1\"", editor.as_deref().unwrap_or("vi"));
    let status = Command::new("sh")
        .args(["-c", &script, "sh"])
        .arg(file)
        .status()
        .context(|| "cannot run the editor".to_owned())?;
    if !status.success() {
        return Err(error(format!(
            "the editor failed ({status}), so nothing was changed"
        ))
        .hint("check $EDITOR")
        .into());
    }
    Ok(())
}

fn read(secret: &Secret, file: &Path) -> Result<Values> {
    let document = yaml::parse_one(disk::read_source(file, "the edited file")?.private())?;
    let refuse = |span, message: &str| {
        error(message)
            .at(span)
            .hint("write `key: \"value\"` lines for the declared keys")
    };
    if !document.is_null() && !matches!(document.kind, Kind::Map(_)) {
        return Err(refuse(&document.span, "expected keys and values").into());
    }
    let mut values = Values::new();
    for (key, value) in document.entries() {
        let line = key.span.source().text()[key.span.range().end..]
            .lines()
            .next()
            .unwrap_or_default();
        let typed = line.split_once(':').unwrap_or_default().1.trim();
        match &value.kind {
            _ if !secret.settable_keys().contains(&key.as_str()) => {
                return Err(refuse(&key.span, "the spec does not declare this key").into());
            }
            _ if value.is_null() && typed.is_empty() => {}
            // YAML would take part of a password such as `&x` or `a #b` for an anchor or a comment.
            Kind::Scalar { text, plain: true } if !typed.is_empty() && typed != text => {
                return Err(refuse(&key.span, "this value needs quotes").into());
            }
            Kind::Scalar { text, .. } => {
                drop(values.insert(key.value.clone(), text.clone().into_bytes().into()))
            }
            _ => return Err(refuse(&key.span, "this value is not text").into()),
        }
    }
    Ok(values)
}

/// A private folder, in memory where the system has one, that also catches the editor's swap files.
struct Scratch {
    file: PathBuf,
    /// Removes the folder when its standard input closes, which it does even if zonegen is killed.
    janitor: Child,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new(text: &str) -> std::io::Result<Self> {
        let chosen = ["TMPDIR", "XDG_RUNTIME_DIR"]
            .iter()
            .filter_map(std::env::var_os)
            .map(PathBuf::from);
        let parent = chosen
            .chain(["/dev/shm".into()])
            .find(|it| it.is_dir())
            .unwrap_or_else(std::env::temp_dir);
        let folder = tempfile::Builder::new()
            .prefix("zonegen-")
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(parent)?;
        let mut janitor = Command::new("sh");
        janitor
            .args(["-c", "trap '' HUP INT TERM; read -r _; rm -rf \"$1\"", "sh"])
            .arg(folder.path())
            .process_group(0);
        let janitor = janitor
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let scratch = Self {
            file: folder.path().join("secret.yaml"),
            janitor,
            _folder: folder,
        };
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&scratch.file)?
            .write_all(text.as_bytes())?;
        Ok(scratch)
    }
}

impl Drop for Scratch {
    /// Waiting closes the janitor's input.
    fn drop(&mut self) {
        let _ = self.janitor.wait();
    }
}
