//! What the pipeline passes along: objects as data, each knowing where it goes and why it is as it is.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::layout::Folder;
use super::parameters::{AddonParameters, EnvironmentParameters, Marker};
use crate::kube::{self, Manifest};
use crate::kube::{Kind, ObjectId};
use crate::text::is_within;
use crate::text::{Finding, Span};
use crate::zone::model::{Cluster, Environment, SecretRef};
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_SET};

/// A part of the zone that compiles by itself.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// `bootstrap/`, `argocd/` and `console/`.
    Zone,
    Cluster(&'a Cluster),
    Environment(&'a Environment),
}

/// Everything that one scope generates.
pub struct Unit<'a> {
    pub scope: Scope<'a>,
    /// Below the target's folder; empty, or with a final `/`.
    pub folder: String,
    pub objects: Vec<Object>,
    /// Files that are not manifests, by their path in the folder. Overlays do not reach them.
    pub files: Vec<(String, Content)>,
    pub deleted: Vec<Deleted>,
}

/// An object that an overlay took out.
pub struct Deleted {
    pub id: ObjectId,
    pub patch: Span,
}

/// An Application that an ApplicationSet makes from a file of parameters.
pub struct SetApplication<'a> {
    pub name: &'a str,
    pub set: &'static str,
    /// In the unit's folder.
    pub file: &'a str,
}

pub enum Content {
    Marker(Marker),
    Environment(EnvironmentParameters),
    Addon(AddonParameters),
    HelmValues(Value),
    Text(&'static str),
}

#[derive(Clone)]
pub struct Object {
    /// Its file in the unit's folder.
    pub file: Cow<'static, str>,
    pub body: Value,
    pub role: Role,
    /// Why the object, then each of its fields, is as it is. Overlays' marks come last, in the order applied.
    marks: Vec<(Cow<'static, str>, Cause)>,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Generated,
    /// A manifest that a user wrote.
    Given,
    /// Stands for the sealed file with this reference. The body has only its kind, name and namespace.
    Sealed(SecretRef),
    /// Made from the lasting policies with these names.
    HookCopy(Vec<String>),
}

#[derive(Clone, PartialEq)]
pub enum Cause {
    Line(Span),
    Default(&'static str),
    Catalog(String),
    Overlay(Span),
}

impl Cause {
    /// The line that set something, or else the default that applies.
    pub fn line_or(span: Option<&Span>, default: &'static str) -> Self {
        span.map_or(Self::Default(default), Self::from)
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Self::Line(span) | Self::Overlay(span) => Some(span),
            Self::Default(_) | Self::Catalog(_) => None,
        }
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
            Self::Line(span) | Self::Overlay(span) => span.fmt(f),
            Self::Default(what) => write!(f, "default: {what}"),
            Self::Catalog(entry) => write!(f, "catalogue: {entry}"),
        }
    }
}

impl<'zone> Unit<'zone> {
    pub fn new(scope: Scope<'zone>, folder: String) -> Self {
        Self {
            scope,
            folder,
            objects: Vec::new(),
            files: Vec::new(),
            deleted: Vec::new(),
        }
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.objects
            .iter()
            .find(|object| object.body.is(kind) && object.body.name() == name)
    }

    /// The parameters of each add-on, if the unit is a cluster's.
    pub fn addons(&self) -> impl Iterator<Item = &AddonParameters> {
        self.files.iter().filter_map(|(_, content)| match content {
            Content::Addon(parameters) => Some(parameters),
            _ => None,
        })
    }

    /// The Applications that are in no file, since an ApplicationSet makes them.
    pub fn set_applications(&self) -> impl Iterator<Item = SetApplication<'_>> {
        self.files.iter().filter_map(|(file, content)| {
            let (name, set) = match content {
                Content::Addon(parameters) => (&parameters.application, PLATFORM_SET),
                Content::Environment(parameters) => (&parameters.application, ENVIRONMENT_SET),
                _ => return None,
            };
            Some(SetApplication { name, set, file })
        })
    }

    /// The objects in a folder of the unit.
    pub fn below(&self, folder: Folder) -> impl Iterator<Item = &Object> + use<'_, 'zone> {
        let folder = folder.path();
        self.objects
            .iter()
            .filter(move |object| is_within(&object.file, &folder))
    }
}

impl Object {
    pub fn new(file: impl Into<Cow<'static, str>>, body: Value, cause: impl Into<Cause>) -> Self {
        Self {
            file: file.into(),
            body,
            role: Role::Generated,
            marks: vec![("".into(), cause.into())],
        }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Whether a user wrote the object, or an overlay changed it.
    pub fn is_users_work(&self) -> bool {
        self.role == Role::Given || self.overlay_marks("").next().is_some()
    }

    /// Says what decided the field at a JSON pointer.
    pub fn mark(&mut self, pointer: impl Into<Cow<'static, str>>, cause: impl Into<Cause>) {
        self.marks.push((pointer.into(), cause.into()));
    }

    /// Every field whose cause is not just the object's.
    pub fn marks(&self) -> impl Iterator<Item = (&str, &Cause)> {
        self.marks[1..]
            .iter()
            .map(|(pointer, cause)| (&**pointer, cause))
    }

    /// Marks the field at `to` with the history of the field at `from` in the object that it was copied from.
    pub fn inherit(&mut self, to: &str, original: &Self, from: &str) {
        self.mark(to.to_owned(), original.origin(from).clone());
        for (pointer, cause) in original.overlay_marks(from) {
            self.mark(
                format!("{to}{}", pointer.strip_prefix(from).unwrap_or_default()),
                cause.clone(),
            );
        }
    }

    /// Replaces the body with an overlay's version, and marks what that changes.
    pub fn change(&mut self, body: Value, patch: &Span) {
        let old = std::mem::replace(&mut self.body, body);
        self.marks
            .retain_mut(|(pointer, _)| follow_item(pointer, &old, &self.body));
        for change in kube::changes(&old, &self.body) {
            // An item that left a list has no pointer any more, and its index is another's now.
            let (parent, _) = change.pointer.rsplit_once('/').unwrap_or_default();
            let left_list =
                change.new.is_none() && self.body.pointer(parent).is_some_and(Value::is_array);
            let pointer = if left_list {
                format!("{parent}/-")
            } else {
                change.pointer
            };
            self.marks
                .push((pointer.into(), Cause::Overlay(patch.clone())));
        }
    }

    /// What first decided the field, or the nearest field around it.
    pub fn origin(&self, pointer: &str) -> &Cause {
        let fields = self.marks[1..]
            .iter()
            .filter(|(at, it)| !matches!(it, Cause::Overlay(_)) && is_within(pointer, at));
        &fields
            .max_by_key(|(at, _)| at.len())
            .unwrap_or(&self.marks[0])
            .1
    }

    /// Each overlay's change to the field, to a part of it or to something around it, in order.
    pub fn overlay_marks<'a>(
        &'a self,
        pointer: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Cause)> {
        let changes = self.marks[1..]
            .iter()
            .filter(|(_, cause)| matches!(cause, Cause::Overlay(_)));
        changes
            .filter(move |(at, _)| is_within(pointer, at) || is_within(at, pointer))
            .map(|(at, it)| (&**at, it))
    }

    /// What decided the field last.
    pub fn cause<'a>(&'a self, pointer: &'a str) -> &'a Cause {
        self.overlay_marks(pointer)
            .last()
            .map_or_else(|| self.origin(pointer), |(_, cause)| cause)
    }

    /// Points a finding at what decided the field last.
    pub fn blame(&self, pointer: &str, finding: Finding) -> Finding {
        match self.cause(pointer).span().or(self.origin("").span()) {
            Some(span) => finding.at(span),
            None => finding,
        }
    }
}

/// Moves a pointer along with its list item. False if the item is gone.
fn follow_item(pointer: &mut Cow<'static, str>, old: &Value, new: &Value) -> bool {
    let place = pointer.match_indices('/').find_map(|(slash, _)| {
        let (list, rest) = (&pointer[..slash], &pointer[slash + 1..]);
        let (index, tail) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let before = old.pointer(list)?.as_array()?;
        Some((list, before, index.parse::<usize>().ok()?, tail))
    });
    let Some((list, before, index, tail)) = place else {
        return true;
    };
    let after = new.pointer(list).map_or(&[][..], Manifest::items);
    if after.get(index) == before.get(index) {
        return true;
    }
    match after
        .iter()
        .position(|item| Some(item) == before.get(index))
    {
        Some(moved) => *pointer = format!("{list}/{moved}{tail}").into(),
        None => return after.len() >= before.len(),
    }
    true
}
