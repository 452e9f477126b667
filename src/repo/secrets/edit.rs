//! Shows a secret's values in the user's editor and reads them back, for `secret edit`.

use std::env;

use secrecy::zeroize::Zeroizing;
use serde_json::json;

use super::as_typed::typed_after;
use super::dotenv::refuse_ambiguous_quotes;
use super::scratch::ScratchFile;
use super::values::{from_text, keep_settable};
use super::{Store, Values, registry, settable_keys, to_yaml};
use crate::repo::disk;
use crate::repo::platform::processes;
use crate::text::yaml::{self, Kind};
use crate::text::{Context, Error, Result, Span, error};
use crate::zone::model::Secret;

const HEADING: &str = "# Values are text, as typed. A key left out or blank stays as it is.\n";

/// A secret's values in a private YAML file, which is removed when this is dropped.
pub struct EditSession<'a> {
    secret: &'a Secret,
    file: ScratchFile,
}

impl<'a> EditSession<'a> {
    pub fn start(store: &Store, secret: &'a Secret) -> Result<Self> {
        let mut values = Values::new();
        if let Some(file) = store.read(&secret.reference)? {
            store.refuse_copy(secret, &file)?;
            values = registry::unpack(secret, store.values(&secret.reference)?);
            keep_settable(secret, &mut values);
        }

        let mut blank_keys = String::new();
        for key in settable_keys(secret) {
            if !values.contains_key(key) {
                blank_keys += &format!("{}:\n", json!(key));
            }
        }

        let text = Zeroizing::new(format!("{HEADING}{}{blank_keys}", *to_yaml(&values)));
        let file = ScratchFile::new(&text).context(|| "cannot make a private file".to_owned())?;
        Ok(Self { secret, file })
    }

    /// Returns when the user has closed the editor.
    pub fn run_editor(&self) -> Result<()> {
        // The editor is run through a shell, because $EDITOR may hold arguments, as in `code
        // --wait`.
        let status = processes::shell_command(&editor(), self.file.path())
            .status()
            .context(|| "cannot run the editor".to_owned())?;

        if !status.success() {
            let message = format!("the editor failed ({status}), so nothing was changed");
            return Err(error(message).hint("check $EDITOR").into());
        }
        Ok(())
    }

    /// The values that the file now has. Keys that were left blank are left out.
    pub fn values(&self) -> Result<Values> {
        let source = disk::read_source(self.file.path(), "the edited file")?;
        let document = yaml::parse_one(source.private())?;
        if !document.is_null() && !matches!(document.kind, Kind::Map(_)) {
            return Err(invalid("expected keys and values", &document.span));
        }

        let settable = settable_keys(self.secret);
        let mut values = Values::new();
        for (key, value) in document.entries() {
            if !settable.contains(&key.as_str()) {
                return Err(invalid("the spec does not declare this key", &key.span));
            }
            let Kind::Scalar { text, plain } = &value.kind else {
                return Err(invalid("this value is not text", &key.span));
            };

            let typed = typed_after(key);
            if value.is_null() && typed.is_empty() {
                continue;
            }
            // An unquoted value must read back as it was typed. YAML would take part of a password
            // such as `&x` or `a #b` for an anchor or a comment.
            if *plain && !typed.is_empty() && typed != text {
                return Err(invalid("this value needs quotes", &key.span));
            }
            if *plain {
                refuse_ambiguous_quotes(text).map_err(|fault| fault.at(&key.span))?;
            }
            values.insert(key.value.clone(), from_text(text));
        }
        Ok(values)
    }
}

fn editor() -> String {
    for variable in ["EDITOR", "VISUAL"] {
        if let Ok(editor) = env::var(variable)
            && !editor.is_empty()
        {
            return editor;
        }
    }
    processes::DEFAULT_EDITOR.to_owned()
}

fn invalid(message: &str, span: &Span) -> Error {
    error(message)
        .at(span)
        .hint("write `key: \"value\"` lines for the declared keys")
        .into()
}
