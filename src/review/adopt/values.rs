//! Takes out of a release's values whatever may be secret. Where it is in doubt, it takes it out.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::kube::{Lenient, Manifest, kinds};
use crate::review::live::{Listing, Owner, RELEASE_RECORD};
use crate::text::credentials::{hide, is_credential_name, looks_generated};
use crate::text::pointer;

/// Shorter text is found inside another by chance.
const SHORTEST_PART: usize = 6;

/// What a namespace keeps in its Secrets, and what it has in the open.
pub struct KnownSecrets {
    values: Vec<SecretValue>,
    /// Every object that is no Secret, as JSON.
    public: String,
}

struct SecretValue {
    clear: String,
    encoded: String,
    /// Whether its key or its form says so. Secrets hold hosts and user names too.
    is_credential: bool,
}

impl KnownSecrets {
    pub fn of(listing: &Listing) -> Self {
        let (mut values, mut public) = (Vec::new(), String::new());
        for object in &listing.objects {
            if !object.is(kinds::SECRET) {
                public += &object.to_string();
            } else if object["type"] != RELEASE_RECORD {
                public += &format!("{:?}", object.name());
                values.extend(object["data"].entries().filter_map(SecretValue::decode));
            }
        }
        Self { values, public }
    }

    /// Returns the names of the values that it has removed. `templates` are those of the chart's
    /// Secrets, which may hash a value beyond recognition.
    pub fn remove_from(&self, values: &mut Value, templates: &str) -> Vec<String> {
        let mut removal = Removal {
            secrets: self,
            templates,
            removed: Vec::new(),
        };
        let shown = hide(values);
        if !removal.keep(values, &shown, "") {
            *values = Value::Null;
        }
        removal.removed
    }

    /// Whether the value is no more than a switch, or stands in an object that is no Secret.
    fn is_public(&self, value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().all(|item| self.is_public(item)),
            Value::Object(fields) => fields.values().all(|field| self.is_public(field)),
            Value::String(_) | Value::Number(_) => self.public.contains(&value.to_string()),
            Value::Bool(_) | Value::Null => true,
        }
    }

    fn is_in(&self, value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => fields.values().any(|field| self.is_in(field)),
            Value::String(text) => self.gives_away(text),
            Value::Number(number) => self.gives_away(&number.to_string()),
            Value::Bool(_) | Value::Null => false,
        }
    }

    /// Whether the text has a Secret's credential in it, or went into a Secret and nowhere else.
    fn gives_away(&self, text: &str) -> bool {
        let text = text.trim();
        let holds = |whole: &str, part: &str| {
            whole == part || (part.len() >= SHORTEST_PART && whole.contains(part))
        };
        let has_credential = |secret: &SecretValue| {
            secret.is_credential && (holds(text, &secret.clear) || holds(text, &secret.encoded))
        };
        let is_part_of =
            |secret: &SecretValue| holds(&secret.clear, text) || secret.encoded == text;

        self.values.iter().any(has_credential)
            || (self.values.iter().any(is_part_of)
                && !self.public.contains(&Value::from(text).to_string()))
    }
}

struct Removal<'a> {
    secrets: &'a KnownSecrets,
    templates: &'a str,
    removed: Vec<String>,
}

impl Removal<'_> {
    /// Whether anything of `value` is left. `shown` is the same as a diff would print it. A list
    /// goes whole, since Helm merges none.
    fn keep(&mut self, value: &mut Value, shown: &Value, place: &str) -> bool {
        if let Value::Object(fields) = value {
            let was_empty = fields.is_empty();
            fields.retain(|key, field| self.keep(field, &shown[key], &pointer::child(place, key)));
            return was_empty || !fields.is_empty();
        }
        let is_secret = value != shown
            || self.secrets.is_in(value)
            || (self.is_read_by_a_secret(place) && !self.secrets.is_public(value));
        if is_secret {
            self.removed.push(pointer::dotted(place));
        }
        !is_secret
    }

    /// Whether a template names the value, or a map that has it.
    fn is_read_by_a_secret(&self, place: &str) -> bool {
        let goes_on = |next: char| next.is_alphanumeric() || "._".contains(next);
        let mut expression = ".Values".to_owned();
        pointer::keys(place).into_iter().any(|key| {
            expression += &format!(".{key}");
            let mut after_each = self.templates.split(&expression).skip(1);
            after_each.any(|rest| !rest.starts_with(goes_on))
        })
    }
}

/// Each credential in a release's own Secrets that is among neither its values nor its chart's, as
/// `` `KEY` of Secret/NAME ``.
pub fn made_up(release: &Value, name: &str, listing: &Listing) -> Vec<String> {
    let given = format!("{}{}", release["config"], release["chart"]["values"]);
    let is_given = |text: &str| given.contains(Value::from(text).to_string().trim_matches('"'));

    let mut places = Vec::new();
    for secret in listing
        .objects
        .iter()
        .filter(|object| object.is(kinds::SECRET))
    {
        if Owner::of(secret).release.as_deref() != Some(name) {
            continue;
        }
        for entry @ (key, _) in secret["data"].entries() {
            if let Some(value) = SecretValue::decode(entry)
                && value.is_credential
                && !is_given(&value.clear)
                && !is_given(&value.encoded)
            {
                places.push(format!("`{key}` of {}", secret.title()));
            }
        }
    }
    places
}

impl SecretValue {
    fn decode((key, value): (&String, &Value)) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(value.text()).ok()?;
        let clear = String::from_utf8_lossy(&bytes).trim().to_owned();
        (!clear.is_empty()).then(|| Self {
            is_credential: is_credential_name(key) || looks_generated(&clear),
            encoded: value.text().to_owned(),
            clear,
        })
    }
}
