//! Follows Applications and ApplicationSets to the objects that Argo CD applies.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::installation::Installation;
use super::side::Side;
use crate::compile::generate::in_namespace;
use crate::compile::layout::{File, Part};
use crate::kube::application::{self, Destination};
use crate::kube::application_set::{self, Generated};
use crate::kube::{Lenient, Manifest, ObjectId, kinds};
use crate::review::plan::FileChange;
use crate::text::digest;
use crate::text::yaml::SKIP_MARKER;
use crate::zone::names::UNKNOWN_REPO;

/// The endings of the files that Argo CD reads in a plain folder.
const MANIFEST_EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

/// Stands for Argo CD's own namespace in a [`Key`]. Its objects move with it, and that move is one
/// deletion of its own.
const HOME: &str = "(Argo CD's)";

/// The objects of the trunk or of one branch, on one side of a build.
pub struct Inventory<'a> {
    side: Side<'a>,
    /// Each comes after its manager.
    objects: Vec<Managed>,
    positions: HashMap<ObjectId, Vec<usize>>,
    /// The sets that make branches.
    sets: Vec<Managed>,
}

#[derive(Clone)]
pub struct Managed {
    pub key: Key,
    /// With the namespace that it is applied in.
    pub body: Value,
    /// The file that holds it, or that a set makes it from.
    pub file: String,
    pub origin: Origin,
}

/// What must stay the same for an object to stay in place. One that passes to another manager may
/// be pruned by the first before the second has taken it.
#[derive(Clone, PartialEq)]
pub struct Key {
    pub object: ObjectId,
    /// The Application or the set that applies it. `None` for the root, and for an object that no
    /// Application is seen to reach.
    pub manager: Option<ObjectId>,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    File,
    /// An Application that a set makes from a file of parameters.
    Parameters {
        unread_patch: Option<String>,
    },
    /// Stands for every Application of a generator that cannot be run here, such as the console's.
    Generator {
        unread_patch: Option<String>,
    },
}

impl<'a> Inventory<'a> {
    /// What the root reaches, and what else is in `changed_files`.
    pub fn of_trunk(side: Side<'a>, changed_files: &[&FileChange]) -> Self {
        let root = side.root().clone();
        let mut walk = Walk::new(side, Sets::Branch);
        walk.add(root, File::Root.path().into_owned(), None, Origin::File);
        walk.finish(changed_files.iter().copied())
    }

    /// What the trunk's sets make of a part's files, and what else is in `changed_files`.
    pub fn branch(&self, part: Part, changed_files: &[FileChange]) -> Self {
        let mut walk = Walk::new(self.side.clone(), Sets::StayUnread);
        for path in self.side.paths_starting_with(&part.prefix()) {
            for set in &self.sets {
                walk.generate_from_file(set, path);
            }
        }
        walk.finish(changed_files.iter())
    }

    pub fn side(&self) -> &Side<'a> {
        &self.side
    }

    pub fn objects(&self) -> &[Managed] {
        &self.objects
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// The object that `key` names. One that nothing was seen to manage is found under any manager.
    pub fn find(&self, key: &Key) -> Option<&Managed> {
        self.all_of(&key.object)
            .find(|found| key.manager.is_none() || found.key.manager == key.manager)
    }

    /// The Application that applies the object, if it is in this inventory.
    pub fn application_of(&self, object: &Managed) -> Option<&Value> {
        let manager = self.all_of(object.key.manager.as_ref()?).next()?;
        manager.body.is(kinds::APPLICATION).then_some(&manager.body)
    }

    /// The set of this inventory that makes branches under this identity.
    pub fn set(&self, id: &ObjectId) -> Option<&Value> {
        let set = self.sets.iter().find(|set| set.key.object == *id)?;
        Some(&set.body)
    }

    pub fn project(&self, name: &str) -> Option<&Value> {
        let id = ObjectId {
            namespace: HOME.to_owned(),
            kind: kinds::APP_PROJECT.name.to_owned(),
            name: name.to_owned(),
            group: kinds::APP_PROJECT.group.to_owned(),
        };
        Some(&self.all_of(&id).next()?.body)
    }

    /// The Application's sources whose objects are not in this inventory.
    pub fn installations(&self, application: &Value) -> Vec<Installation> {
        application::rendered_sources(application)
            .filter(|source| plain_folder(source, &self.side).is_none())
            // Nothing was ever installed from there.
            .filter(|source| source["repoURL"] != UNKNOWN_REPO)
            .map(|source| Installation::new(source, &self.side))
            .collect()
    }

    /// Where the Application puts its objects. `None` for Argo CD's own namespace.
    pub fn destination(&self, application: &Value) -> Option<Destination> {
        Some(Destination::of(application)).filter(|place| *place != self.side.home())
    }

    pub fn retain_sets(&mut self, keep: impl Fn(&Managed) -> bool) {
        self.sets.retain(keep);
    }

    pub fn has_same_sets(&self, other: &Self) -> bool {
        let bodies = self.sets.iter().map(|set| &set.body);
        bodies.eq(other.sets.iter().map(|set| &set.body))
    }

    fn all_of(&self, id: &ObjectId) -> impl Iterator<Item = &Managed> + use<'_, 'a> {
        let positions = self.positions.get(id).into_iter().flatten();
        positions.map(|position| &self.objects[*position])
    }
}

/// What a walk does with a set that reads the target's own files.
#[derive(PartialEq)]
enum Sets {
    Branch,
    StayUnread,
}

struct Walk<'a> {
    inventory: Inventory<'a>,
    sets: Sets,
    read_files: HashSet<&'a str>,
}

impl<'a> Walk<'a> {
    fn new(side: Side<'a>, sets: Sets) -> Self {
        let inventory = Inventory {
            side,
            objects: Vec::new(),
            positions: HashMap::new(),
            sets: Vec::new(),
        };
        Self {
            inventory,
            sets,
            read_files: HashSet::new(),
        }
    }

    /// Adds the manifests that the walk did not reach. Argo CD may reach them all the same, by a
    /// way that cannot be followed here, so they are guarded too.
    fn finish<'f>(mut self, changed_files: impl Iterator<Item = &'f FileChange>) -> Inventory<'a> {
        for FileChange { path, .. } in changed_files {
            if self.read_files.contains(path.as_str()) {
                continue;
            }
            for body in manifests(&self.inventory.side, path) {
                let key = self.key(&body, None);
                if self.inventory.find(&key).is_none() {
                    self.record(Managed {
                        key,
                        body,
                        file: path.clone(),
                        origin: Origin::File,
                    });
                }
            }
        }
        self.inventory
    }

    /// Adds an object, and all that it manages.
    fn add(&mut self, body: Value, file: String, manager: Option<&ObjectId>, origin: Origin) {
        let key = self.key(&body, manager);
        // An Application may sync the folder that holds it.
        let is_followed_already = self.inventory.positions.contains_key(&key.object);
        let is_manager = body.is(kinds::APPLICATION) || body.is(kinds::APPLICATION_SET);
        let object = Managed {
            key,
            body,
            file,
            origin,
        };
        if is_followed_already || !is_manager {
            self.record(object);
            return;
        }

        self.record(object.clone());
        if object.body.is(kinds::APPLICATION) {
            self.follow_application(&object);
        } else {
            self.follow_set(object);
        }
    }

    fn record(&mut self, object: Managed) {
        let Inventory {
            objects, positions, ..
        } = &mut self.inventory;
        let known = positions.entry(object.key.object.clone()).or_default();
        known.push(objects.len());
        objects.push(object);
    }

    fn key(&self, body: &Value, manager: Option<&ObjectId>) -> Key {
        // An unknown kind takes the scope of its namesake, and a wrong guess must not hide a move to
        // another namespace. So the namespace counts as it is written.
        let mut object = body.id();
        if kinds::Kind::of(body).is_none() {
            body.namespace().clone_into(&mut object.namespace);
        }
        if object.namespace == self.inventory.side.root().namespace() {
            HOME.clone_into(&mut object.namespace);
        }
        Key {
            object,
            manager: manager.cloned(),
        }
    }

    fn follow_application(&mut self, application: &Managed) {
        let namespace = Destination::of(&application.body).namespace;
        for source in application::rendered_sources(&application.body) {
            for path in files_of(source, &self.inventory.side) {
                self.read_files.insert(path);
                for body in manifests(&self.inventory.side, path) {
                    let body = in_namespace(body, &namespace);
                    let manager = Some(&application.key.object);
                    self.add(body, path.to_owned(), manager, Origin::File);
                }
            }
        }
    }

    fn follow_set(&mut self, set: Managed) {
        let mut makes_branches = false;
        for generator in set.body["spec"]["generators"].items() {
            let side = &self.inventory.side;
            if self.sets == Sets::Branch && file_pattern(&set.body, generator, side).is_some() {
                makes_branches = true;
            } else {
                self.add_unread_generator(&set, generator);
            }
        }
        if makes_branches {
            self.inventory.sets.push(set);
        }
    }

    fn add_unread_generator(&mut self, set: &Managed, generator: &Value) {
        let Generated {
            application,
            unread_patch,
        } = application_set::generate(&set.body, generator, &Value::Null);

        // Any change to the generator may drop any of its Applications, so it is part of the name.
        let mut key = self.key(&application, Some(&set.key.object));
        key.object.name += &digest::short(&what_is_generated(&set.body, generator).to_string());
        self.record(Managed {
            key,
            body: application,
            file: set.file.clone(),
            origin: Origin::Generator { unread_patch },
        });
    }

    fn generate_from_file(&mut self, set: &Managed, path: &str) {
        for generator in set.body["spec"]["generators"].items() {
            let side = &self.inventory.side;
            let pattern = file_pattern(&set.body, generator, side);
            if !pattern.is_some_and(|pattern| matches(pattern, path)) {
                continue;
            }

            let folder = path.rsplit_once('/').unwrap_or_default().0;
            let location = json!({"path": side.in_repository(folder)});
            for mut parameters in side.documents(path) {
                parameters["path"] = location.clone();
                let generated = application_set::generate(&set.body, generator, &parameters);
                if application_set::lacks_parameter(&generated) {
                    continue;
                }
                let origin = Origin::Parameters {
                    unread_patch: generated.unread_patch,
                };
                let manager = Some(&set.key.object);
                self.add(generated.application, path.to_owned(), manager, origin);
            }
        }
    }
}

/// The manifests that Argo CD takes from a file of a plain folder.
fn manifests(side: &Side, path: &str) -> Vec<Value> {
    let is_skipped = side
        .text(path)
        .is_none_or(|text| text.contains(SKIP_MARKER));
    if is_skipped || !is_manifest_file(path) {
        return Vec::new();
    }
    let mut documents = side.documents(path);
    documents.retain(|document| !document.kind().is_empty() && !document.name().is_empty());

    // An Application that has lost its API group fails to sync, and the live one stays.
    for document in &mut documents {
        if document.is_in_any_group(kinds::APPLICATION) && document.group().is_empty() {
            document["apiVersion"] = kinds::APPLICATION.api_version().into();
        }
    }
    documents
}

pub fn is_manifest_file(path: &str) -> bool {
    MANIFEST_EXTENSIONS
        .iter()
        .any(|ending| path.ends_with(ending))
}

/// The folder of the target that a source syncs as plain manifests, if that is what it does.
fn plain_folder<'s>(source: &'s Value, side: &Side) -> Option<&'s str> {
    const PLAIN: [&str; 6] = [
        "repoURL",
        "targetRevision",
        "path",
        "directory",
        "name",
        "ref",
    ];

    let path = source["path"].text();
    let is_plain = source
        .entries()
        .all(|(key, _)| PLAIN.contains(&key.as_str()))
        && source["directory"].entries().all(is_simple_filter)
        && !path.contains("{{")
        && !path.split('/').any(|step| matches!(step, "." | ".."));
    let is_watched =
        side.is_target(&source["repoURL"]) && side.is_watched_branch(&source["targetRevision"]);
    if !is_plain || !is_watched {
        return None;
    }
    side.in_folder(path)
}

/// Whether a field of `directory` is one that [`files_of`] obeys just as Argo CD does.
fn is_simple_filter((key, value): (&String, &Value)) -> bool {
    match key.as_str() {
        "recurse" => true,
        "include" | "exclude" => !value.text().contains(['{', '[', '\\']),
        _ => false,
    }
}

/// The files that a source syncs as plain manifests.
fn files_of<'a>(source: &Value, side: &Side<'a>) -> Vec<&'a str> {
    let Some(folder) = plain_folder(source, side) else {
        return Vec::new();
    };
    let prefix = match folder {
        "" => String::new(),
        _ => format!("{folder}/"),
    };
    let directory = &source["directory"];
    let (include, exclude) = (directory["include"].text(), directory["exclude"].text());

    let mut files = side.paths_starting_with(&prefix);
    files.retain(|path| {
        let name = &path[prefix.len()..];
        (directory["recurse"] == true || !name.contains('/'))
            && (include.is_empty() || matches(include, name))
            && !matches(exclude, name)
    });
    files
}

/// The pattern of a generator that reads the target's own files and does nothing more.
fn file_pattern<'g>(set: &Value, generator: &'g Value, side: &Side) -> Option<&'g str> {
    let git = &generator["git"];
    let pattern = git["files"][0]["path"].as_str()?;
    let plain = json!({"git": {
        "repoURL": git["repoURL"],
        "revision": git["revision"],
        "files": [{"path": pattern}],
    }});

    let is_plain = what_is_generated(set, generator) == json!([true, plain]);
    let is_watched = side.is_target(&git["repoURL"]) && side.is_watched_branch(&git["revision"]);
    if !is_plain || !is_watched {
        return None;
    }
    side.in_folder(pattern)
}

/// What decides a generator's parameters, and how they fill a template.
fn what_is_generated(set: &Value, generator: &Value) -> Value {
    let mut generator = generator.clone();
    for settings in generator
        .as_object_mut()
        .into_iter()
        .flat_map(|map| map.values_mut())
    {
        if let Some(settings) = settings.as_object_mut() {
            settings.shift_remove("template");
            settings.shift_remove("requeueAfterSeconds");
        }
    }
    json!([set["spec"]["goTemplate"] == true, generator])
}

/// In the patterns of a git generator and of `directory`, `*` matches `/` too.
fn matches(pattern: &str, path: &str) -> bool {
    WildMatch::new(pattern).matches(path)
}
