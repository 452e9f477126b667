//! What differs between two renders of the same source with the same values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use similar::{DiffTag, TextDiff};

use super::RenderedObject;
use crate::kube::{Manifest, changes, kinds};

/// Stands for a value or a line that differs at each render, so that two such are equal.
const UNSTABLE: &str = "(differs at each render)";

impl RenderedObject {
    /// Notes the fields that differ. In a text of several lines, it masks just the lines that do, so
    /// that one random word does not hide a change to the rest of a file.
    pub fn compare_with_second_render(&mut self, other: &Value) {
        let mut masked = Vec::new();
        for change in changes(&self.body, other) {
            let is_base64 = self.body.is(kinds::SECRET) && change.pointer.starts_with("/data/");
            if let (Some(Value::String(one)), Some(Value::String(other))) = (change.old, change.new)
                && let Some(text) = masked_text(one, other, is_base64)
            {
                masked.push((change.pointer.clone(), text));
            }
            self.unstable_fields.push(change.pointer);
        }
        for (field, text) in masked {
            if let Some(value) = self.body.pointer_mut(&field) {
                *value = text.into();
            }
            self.masked_fields.push(field);
        }
    }

    /// Masks every other unstable field whole.
    pub fn mask_unstable_fields(&mut self) {
        for field in &self.unstable_fields {
            if !self.masked_fields.contains(field)
                && let Some(value) = self.body.pointer_mut(field)
                && !value.is_object()
            {
                *value = UNSTABLE.into();
            }
        }
    }
}

fn masked_text(one: &str, other: &str, is_base64: bool) -> Option<String> {
    if is_base64 {
        let decode = |text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok();
        return Some(BASE64_STANDARD.encode(masked_text(&decode(one)?, &decode(other)?, false)?));
    }
    // Some lines of a certificate are the same by chance.
    if !one.trim().contains('\n') || one.contains("-----BEGIN") {
        return None;
    }
    let diff = TextDiff::from_lines(one, other);
    let lines: Vec<&str> = one.split_inclusive('\n').collect();
    let mut masked = String::new();
    for operation in diff.ops() {
        match operation.tag() {
            DiffTag::Equal => masked.extend(lines.get(operation.old_range())?.iter().copied()),
            _ => masked += &format!("{UNSTABLE}\n"),
        }
    }
    Some(masked)
}
