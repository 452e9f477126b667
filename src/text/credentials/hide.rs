//! What is printed in a credential's place. Every diff, finding, error and explanation takes its
//! text through here.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use serde_json::Value;

use super::search::{Found, in_text, scalar_text, search};
use super::{Certainty, Evidence, looks_generated};

pub const HIDDEN: &str = "(hidden)";

/// Stands for a part of a text that differs from before, or the two texts would look alike.
pub const HIDDEN_AND_CHANGED: &str = "(hidden, changed)";

/// The data in the same shape, without whatever may be a credential.
pub fn hide(data: &Value) -> Value {
    replace(data, &search(data), |_| HIDDEN)
}

/// Like [`hide`], for data that is yet to be judged: it hides only what is likely a credential, and
/// only in text, so that every field keeps its type.
pub fn hide_likely(data: &Value) -> Value {
    let mut found = search(data);
    found.retain(|found| {
        found.sighting.certainty == Certainty::Likely
            && data.pointer(&found.pointer).is_some_and(Value::is_string)
    });
    replace(data, &found, |_| HIDDEN)
}

/// Two versions of the same data, each as [`hide`] gives it, for a reader to compare.
pub fn hide_both(old: &Value, new: &Value) -> (Value, Value) {
    let (in_old, in_new) = (search(old), search(new));
    let old_fields: HashSet<&str> = in_old.iter().map(|found| found.pointer.as_str()).collect();
    let old_secrets: HashSet<(&str, &str)> = in_old
        .iter()
        .map(|found| (found.pointer.as_str(), found.text.as_str()))
        .collect();

    let stand_in = |found: &Found| {
        let pointer = found.pointer.as_str();
        let differs =
            old_fields.contains(pointer) && !old_secrets.contains(&(pointer, &found.text));
        // A rendering comes with its secrets hidden, and those that have changed marked.
        if differs || found.text == HIDDEN_AND_CHANGED {
            HIDDEN_AND_CHANGED
        } else {
            HIDDEN
        }
    };
    (
        replace(old, &in_old, |_| HIDDEN),
        replace(new, &in_new, stand_in),
    )
}

fn replace(data: &Value, found: &[Found], stand_in: impl Fn(&Found) -> &'static str) -> Value {
    let mut by_scalar: BTreeMap<&str, Vec<&Found>> = BTreeMap::new();
    for found in found {
        by_scalar.entry(&found.pointer).or_default().push(found);
    }

    let mut hidden = data.clone();
    for (pointer, mut found) in by_scalar {
        let Some(scalar) = hidden.pointer_mut(pointer) else {
            continue;
        };
        let text = scalar_text(scalar).unwrap_or_default();
        found.sort_by_key(|found| found.sighting.range.start);

        let mut shown = String::new();
        let mut end_of_last = 0;
        for found in found {
            let Range { start, end } = found.sighting.range;
            if start >= end_of_last {
                shown += &text[end_of_last..start];
                shown += stand_in(found);
            }
            end_of_last = end_of_last.max(end);
        }
        shown += &text[end_of_last..];

        if shown == HIDDEN_AND_CHANGED && text != shown {
            HIDDEN.clone_into(&mut shown);
        }
        *scalar = shown.into();
    }
    hidden
}

/// Where lines of a file may hold a credential.
pub fn secrets_in_lines(lines: &str) -> Vec<Range<usize>> {
    let sightings = in_text(lines).into_iter();
    sightings.map(|sighting| sighting.range).collect()
}

/// Masks the credentials in a message, with a `*` for each byte.
///
/// A message is prose, where most words that follow `password:` are none. So a name counts here
/// only where it is likely to be a setting's.
pub fn redact(message: &str) -> String {
    let mut redacted = message.to_owned();
    for sighting in in_text(message) {
        if sighting.certainty == Certainty::Likely || sighting.evidence != Evidence::Name {
            let mask = "*".repeat(sighting.range.len());
            redacted.replace_range(sighting.range, &mask);
        }
    }
    redacted
}

/// Masks in a message, wherever it quotes them, the values that [`hide`] would hide in `data`.
pub fn redact_values_of(data: &Value, message: &str) -> String {
    let mut redacted = message.to_owned();
    for found in search(data) {
        for quote in ['`', '"', '\''] {
            redacted = redacted.replace(&format!("{quote}{}{quote}", found.text), HIDDEN);
        }
        // Any other secret may be a word that the message needs.
        if looks_generated(&found.text) {
            redacted = redacted.replace(&*found.text, HIDDEN);
        }
    }
    redacted
}
