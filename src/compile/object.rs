//! A Kubernetes object on its way through the compiler. It knows its file in the target, and what
//! decided each of its fields: that is all that findings, `explain` and `reach` need to point at
//! the line that a user wrote.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use crate::kube::{self, Lenient};
use crate::rules::Located;
use crate::text::{Span, is_within, pointer};
use crate::zone::model::SecretRef;

#[derive(Clone)]
pub struct Object {
    /// Its file in the unit's folder.
    pub file: Cow<'static, str>,
    pub body: Value,
    pub role: Role,
    /// Why the object exists.
    made_by: Cause,
    /// The fields that have a cause of their own. Overlays' come last, in the order applied.
    field_causes: Vec<FieldCause>,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Generated,
    /// A manifest that a user wrote.
    UserWritten,
    /// Stands for a sealed file. The body has only the secret's kind, name and namespace.
    Sealed(SecretRef),
    /// The hook copy of the namespace's policies with these names.
    HookCopy(Vec<String>),
}

/// Why an object or a field is as it is.
#[derive(Clone, PartialEq)]
pub enum Cause {
    /// A line of the spec.
    Line(Span),
    /// One of zonegen's defaults, in a few words.
    Default(&'static str),
    /// An entry of the catalogue, with its version.
    Catalog(String),
    /// An entry of the catalogue, which took the value from this line of the spec.
    CatalogInput(String, Span),
    /// A patch, a label or a resource of an overlay.
    Overlay(Span),
}

/// The cause of one field.
#[derive(Clone)]
struct FieldCause {
    pointer: Cow<'static, str>,
    cause: Cause,
}

/// All that has decided one field.
pub struct History<'a> {
    pointer: String,
    /// See [`Object::origin`].
    origin: &'a Cause,
    /// See [`Object::overlay_changes`].
    changes: Vec<(&'a str, &'a Cause)>,
}

impl<'a> History<'a> {
    /// What decided the field last.
    pub fn cause(&self) -> &'a Cause {
        self.changes.last().map_or(self.origin, |(_, cause)| cause)
    }
}

impl Object {
    pub fn new(file: impl Into<Cow<'static, str>>, body: Value, cause: impl Into<Cause>) -> Self {
        Self {
            file: file.into(),
            body,
            role: Role::Generated,
            made_by: cause.into(),
            field_causes: Vec::new(),
        }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Whether a user wrote the object, or an overlay changed it.
    pub fn is_users_work(&self) -> bool {
        self.role == Role::UserWritten
            || self
                .field_causes
                .iter()
                .any(|field| field.cause.is_overlay())
    }

    /// Records what decided the field at a JSON pointer.
    pub fn record_cause(&mut self, pointer: impl Into<Cow<'static, str>>, cause: impl Into<Cause>) {
        self.field_causes.push(FieldCause {
            pointer: pointer.into(),
            cause: cause.into(),
        });
    }

    /// Every field that has a cause of its own, with that cause.
    pub fn field_causes(&self) -> impl Iterator<Item = (&str, &Cause)> {
        self.field_causes
            .iter()
            .map(|field| (field.pointer.as_ref(), &field.cause))
    }

    /// Gives the field at `to` the causes of a field of another object, from which it was copied.
    pub fn inherit(&mut self, to: &str, from: &History) {
        self.record_cause(to.to_owned(), from.origin.clone());
        for &(pointer, cause) in &from.changes {
            // A change to something around the field counts as a change to all of `to`.
            let below = pointer.strip_prefix(&from.pointer).unwrap_or_default();
            self.record_cause(format!("{to}{below}"), cause.clone());
        }
    }

    pub fn history<'a>(&'a self, pointer: &'a str) -> History<'a> {
        History {
            pointer: pointer.to_owned(),
            origin: self.origin(pointer),
            changes: self.overlay_changes(pointer).collect(),
        }
    }

    /// The history of each item of a list. It reads the causes once for all the items.
    pub fn item_histories(&self, list: &str) -> Vec<History<'_>> {
        let length = self
            .body
            .pointer(list)
            .map_or(0, |found| found.items().len());
        let origin = self.origin(list);
        let mut histories: Vec<History> = (0..length)
            .map(|position| History {
                pointer: format!("{list}/{position}"),
                origin,
                changes: Vec::new(),
            })
            .collect();

        for (pointer, cause) in self.field_causes() {
            if cause.is_overlay() && is_within(list, pointer) {
                for history in &mut histories {
                    history.changes.push((pointer, cause));
                }
            } else if let Some(history) =
                position_in(list, pointer).and_then(|at| histories.get_mut(at))
            {
                if cause.is_overlay() {
                    history.changes.push((pointer, cause));
                } else if pointer == history.pointer {
                    history.origin = cause;
                }
            }
        }
        histories
    }

    /// Replaces the body with an overlay's version, and records each field that this changes.
    pub fn change(&mut self, body: Value, patch: &Span) {
        let old = std::mem::take(&mut self.body);
        self.record_change(&old, &body, patch);
        self.body = body;
    }

    /// Records each field that an overlay has changed. `old` and `new` may leave out the entries of
    /// maps that it has not.
    pub fn record_change(&mut self, old: &Value, new: &Value, patch: &Span) {
        if holds_list(old) {
            self.field_causes
                .retain_mut(|field| match fate_of_field(&field.pointer, old, new) {
                    FieldFate::Stays => true,
                    FieldFate::Moves(pointer) => {
                        field.pointer = pointer.into();
                        true
                    }
                    FieldFate::Removed => false,
                });
        }

        for change in kube::changes(old, new) {
            let parent = pointer::parent(&change.pointer);
            let is_in_list = new.pointer(parent).is_some_and(Value::is_array);
            // A removed item's position now belongs to another item, so the removal is recorded at
            // `-`, JSON Pointer's name for the end of the list.
            let pointer = if is_in_list && change.new.is_none() {
                format!("{parent}/-")
            } else {
                change.pointer
            };
            self.field_causes.push(FieldCause {
                pointer: pointer.into(),
                cause: Cause::Overlay(patch.clone()),
            });
        }
    }

    /// What decided the field before any overlay did. A field with no cause of its own has the
    /// cause of the nearest field around it, and in the end the object's.
    pub fn origin(&self, pointer: &str) -> &Cause {
        self.field_causes
            .iter()
            .filter(|field| !field.cause.is_overlay() && is_within(pointer, &field.pointer))
            .max_by_key(|field| field.pointer.len())
            .map_or(&self.made_by, |field| &field.cause)
    }

    /// Each overlay's change to the field, to a part of it or to something around it, in order.
    pub fn overlay_changes<'a>(
        &'a self,
        pointer: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Cause)> {
        self.field_causes().filter(move |(changed, cause)| {
            cause.is_overlay() && (is_within(pointer, changed) || is_within(changed, pointer))
        })
    }

    /// What decided the field last.
    pub fn cause<'a>(&'a self, pointer: &'a str) -> &'a Cause {
        match self.overlay_changes(pointer).last() {
            Some((_, overlay)) => overlay,
            None => self.origin(pointer),
        }
    }
}

impl Located for Object {
    fn body(&self) -> &Value {
        &self.body
    }

    fn is_built(&self) -> bool {
        true
    }

    /// The line that last set the field, or else the one that made the object.
    fn span_of(&self, pointer: &str) -> Option<Span> {
        let set_by = self.cause(pointer).span();
        set_by.or(self.made_by.span()).cloned()
    }
}

impl Cause {
    /// The line that set something, or else the default that applies.
    pub fn line_or(span: Option<&Span>, default: &'static str) -> Self {
        span.map_or(Self::Default(default), Self::from)
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Line(span) | Self::Overlay(span) | Self::CatalogInput(_, span) => Some(span),
            Self::Default(_) | Self::Catalog(_) => None,
        }
    }

    pub fn is_overlay(&self) -> bool {
        matches!(self, Self::Overlay(_))
    }
}

impl From<&Span> for Cause {
    fn from(span: &Span) -> Self {
        Self::Line(span.clone())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(span) | Self::Overlay(span) => match span.inclusion() {
                Some(by) => write!(f, "{span}, in {}, used at {}", by.what, span.asked_at()),
                None => span.fmt(f),
            },
            Self::Default(what) => write!(f, "default: {what}"),
            Self::Catalog(entry) => write!(f, "catalogue: {entry}"),
            Self::CatalogInput(entry, span) => write!(f, "catalogue: {entry}, from {span}"),
        }
    }
}

/// The position of the item of `list` that the pointer leads to, or into.
fn position_in(list: &str, pointer: &str) -> Option<usize> {
    let below = pointer.strip_prefix(list)?.strip_prefix('/')?;
    below.split('/').next()?.parse().ok()
}

fn holds_list(value: &Value) -> bool {
    value.is_array() || value.entries().any(|(_, field)| holds_list(field))
}

/// What a patch does to a field with a recorded cause, which may be in an item of a list.
enum FieldFate {
    Stays,
    /// The item has another position, so the field has this pointer.
    Moves(String),
    Removed,
}

fn fate_of_field(pointer: &str, old: &Value, new: &Value) -> FieldFate {
    let Some(place) = ListItem::around(pointer, old) else {
        return FieldFate::Stays;
    };
    // A list that the patch removed reads as empty.
    let old_items = old
        .pointer(place.list)
        .map(Lenient::items)
        .unwrap_or_default();
    let new_items = new
        .pointer(place.list)
        .map(Lenient::items)
        .unwrap_or_default();

    let item = old_items.get(place.position);
    if new_items.get(place.position) == item {
        return FieldFate::Stays;
    }
    match new_items.iter().position(|new_item| Some(new_item) == item) {
        Some(position) => FieldFate::Moves(format!("{}/{position}{}", place.list, place.below)),
        // The list has not shrunk, so the item is taken to have been edited where it is.
        None if new_items.len() >= old_items.len() => FieldFate::Stays,
        None => FieldFate::Removed,
    }
}

/// A pointer, cut at the first list that it leads through.
struct ListItem<'a> {
    list: &'a str,
    position: usize,
    /// The rest of the pointer, inside the item.
    below: &'a str,
}

impl<'a> ListItem<'a> {
    fn around(pointer: &'a str, body: &Value) -> Option<Self> {
        for (slash, _) in pointer.match_indices('/') {
            let (list, rest) = (&pointer[..slash], &pointer[slash + 1..]);
            let (step, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            if let Ok(position) = step.parse::<usize>()
                && body.pointer(list).is_some_and(Value::is_array)
            {
                return Some(Self {
                    list,
                    position,
                    below,
                });
            }
        }
        None
    }
}
