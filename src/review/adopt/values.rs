//! Takes out of a release's values whatever may be secret. Where it is in doubt, it takes it out.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::kube::{Lenient, Manifest, kinds};
use crate::review::live::{Listing, RELEASE_RECORD};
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

    /// Returns the names of the values that it has removed.
    pub fn remove_from(&self, values: &mut Value) -> Vec<String> {
        let mut removed = Vec::new();
        let shown = hide(values);
        if !self.keep(values, &shown, "", &mut removed) {
            *values = Value::Null;
        }
        removed
    }

    /// Whether anything of `value` is left. `shown` is the same as a diff would print it. A list
    /// goes whole, since Helm merges none.
    fn keep(
        &self,
        value: &mut Value,
        shown: &Value,
        place: &str,
        removed: &mut Vec<String>,
    ) -> bool {
        if let Value::Object(fields) = value {
            let was_empty = fields.is_empty();
            fields.retain(|key, field| {
                self.keep(field, &shown[key], &pointer::child(place, key), removed)
            });
            return was_empty || !fields.is_empty();
        }
        let is_secret = value != shown || self.is_in(value);
        if is_secret {
            removed.push(pointer::dotted(place));
        }
        !is_secret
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
