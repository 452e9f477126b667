//! Follows Applications and ApplicationSets to the objects that Argo CD applies.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::installation::Installation;
use super::reading::{file_pattern, files_of, manifests, matches, plain_folder, what_is_generated};
use super::side::Side;
use crate::compile::generate::in_namespace;
use crate::compile::layout::{File, Part};
use crate::kube::application::{self, Destination};
use crate::kube::application_set::{self, Generated};
use crate::kube::{Lenient, Manifest, ObjectId, kinds};
use crate::review::plan::FileChange;
use crate::text::digest;
use crate::zone::names::UNKNOWN_REPO;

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

impl Managed {
    /// Whether it applies other objects.
    pub fn is_manager(&self) -> bool {
        self.body.is(kinds::APPLICATION) || self.body.is(kinds::APPLICATION_SET)
    }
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
        let object = Managed {
            key,
            body,
            file,
            origin,
        };
        if is_followed_already || !object.is_manager() {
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
