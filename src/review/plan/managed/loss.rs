//! What one inventory has and the next has not, and what Argo CD does about each.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::inventory::{Inventory, Managed, Origin};
use super::updates::{FORCE, LOAD_BALANCER, discarded, remake_reason};
use crate::compile::layout::Folder;
use crate::kube::annotations::{self, has_only_option, is_hook};
use crate::kube::application::{self, Destination};
use crate::kube::{Lenient, Manifest, ObjectId, app_project, application_set, kinds};

/// Something that Argo CD manages before a build, and not in the same way after it.
pub struct Loss {
    /// As it was, with its real namespace.
    pub object: ObjectId,
    /// The file that held it, or that a set made it from.
    pub file: String,
    /// The set that made it, if it is an Application that was in no file.
    pub set: Option<String>,
    /// Whether it stands for every Application of a generator, and not for one object.
    pub is_generator: bool,
    pub kind: LossKind,
    /// Whether a revert is known to bring it back whole, or it is known to stay as it is.
    pub is_harmless: bool,
}

pub enum LossKind {
    /// It leaves what Argo CD manages.
    Leaves {
        fate: Fate,
        /// For an Application, what becomes of all that it deployed.
        deployed: Option<Deployed>,
    },
    /// The Application puts its objects somewhere else.
    Moves {
        from: Destination,
        to: Destination,
        /// Of what it has left behind.
        fate: Fate,
    },
    /// The Application no longer installs this, or does so under other names.
    Uninstalls { what: String },
    /// It stays in the files, and is deleted all the same, for this reason.
    Remade { reason: &'static str },
    /// It has been deleted and made anew at each sync since it got its options, with consent.
    RemadeAsEver,
    /// It stays, without this part.
    Discards { what: String },
    /// The Application's folder is now read as plain manifests, whatever it holds.
    BecomesPlain { what: String },
    /// A field of the Application changes, and zonegen cannot tell what that does.
    Unclear { field: String },
}

#[derive(Clone, Copy)]
pub struct Deployed {
    pub fate: Fate,
    /// Whether some of it is in none of the target's files, and so is no loss of its own.
    pub has_installations: bool,
}

/// What becomes of a live object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Deleted,
    Kept,
    /// Its AppProject stops permitting it in the same commit. If the AppProject is synced first,
    /// Argo CD may no longer delete it.
    DeletedOrKept,
}

impl Loss {
    /// Whether it is of the one Application that a set makes from a file of parameters.
    pub fn is_made_from_file(&self) -> bool {
        self.set.is_some() && !self.is_generator
    }

    /// `Kind/name`, or what a generator makes.
    pub fn title(&self) -> String {
        match &self.set {
            Some(set) if self.is_generator => format!("each Application of a generator of {set}"),
            _ => self.object.to_string(),
        }
    }
}

/// The losses of a trunk or a branch. `trunk` is the new side's, for its AppProjects.
pub fn find(before: &Inventory, after: &Inventory, trunk: &Inventory) -> Vec<Loss> {
    let mut search = Search {
        before,
        after,
        trunk,
        lost_managers: HashMap::new(),
        losses: Vec::new(),
    };
    for old in before.objects() {
        search.compare(old);
    }

    // The Applications of sets come first, since the rest follows from them.
    let mut losses = search.losses;
    losses.sort_by(|a, b| (a.set.is_none(), &a.object).cmp(&(b.set.is_none(), &b.object)));
    losses
}

/// Whether the object is in `before` too, and is now deleted and made anew.
pub fn is_remade(before: &Inventory, new: &Managed) -> bool {
    before
        .find(&new.key)
        .is_some_and(|old| remake_reason(&old.body, &new.body).is_some())
}

/// What has become of an Application or a set.
#[derive(Clone, Copy)]
enum LostManager {
    /// It is deleted, and deletes its objects.
    Cascades,
    /// It goes, or turns to another cluster, and leaves its objects as they are.
    LetsGo,
}

struct Search<'a> {
    before: &'a Inventory<'a>,
    after: &'a Inventory<'a>,
    trunk: &'a Inventory<'a>,
    lost_managers: HashMap<&'a ObjectId, LostManager>,
    losses: Vec<Loss>,
}

impl<'a> Search<'a> {
    fn compare(&mut self, old: &'a Managed) {
        let lost_manager = old.key.manager.as_ref();
        let lost_manager = lost_manager.and_then(|manager| self.lost_managers.get(manager));
        let fate = match (lost_manager, self.after.find(&old.key)) {
            (None, Some(new)) => return self.compare_versions(old, new),
            (None, None) => self.fate_when_pruned(old),
            (Some(LostManager::Cascades), _) => fate_in_cascade(&old.body),
            (Some(LostManager::LetsGo), _) => Fate::Kept,
        };

        // Such a hook left the cluster when its last sync ended.
        if annotations::is_passing_hook(&old.body) {
            return;
        }
        let deployed = self.lose_manager(old, fate);
        self.add(old, LossKind::Leaves { fate, deployed });
    }

    /// Notes what becomes of the objects of an Application or a set that meets `fate`.
    fn lose_manager(&mut self, old: &'a Managed, fate: Fate) -> Option<Deployed> {
        if !old.is_manager() {
            return None;
        }
        let is_application = old.body.is(kinds::APPLICATION);

        // A set owns its Applications, so Kubernetes deletes them with it.
        let cascades = fate != Fate::Kept && (!is_application || self.may_cascade(old));
        let (manager, fate) = if cascades {
            (LostManager::Cascades, fate)
        } else {
            (LostManager::LetsGo, Fate::Kept)
        };
        self.lost_managers.insert(&old.key.object, manager);

        is_application.then(|| Deployed {
            fate,
            has_installations: !self.before.installations(&old.body).is_empty(),
        })
    }

    /// Whether an Application has the finalizer when it is deleted. Its set may give it one first,
    /// since a change to the set and a change to the generator's files arrive in either order.
    fn may_cascade(&self, old: &Managed) -> bool {
        let new_set = old.key.manager.as_ref().and_then(|id| self.trunk.set(id));
        application::cascades(&old.body)
            || new_set.is_some_and(|set| {
                let generated = application_set::generate(set, &Value::Null, &Value::Null);
                application::cascades(&generated.application)
            })
    }

    /// The fate of an object whose manager stays.
    fn fate_when_pruned(&self, old: &Managed) -> Fate {
        if self.is_never_pruned(old) {
            return Fate::Kept;
        }
        let (Some(was), Some(is)) = (
            self.before.application_of(old),
            self.after.application_of(old),
        ) else {
            return Fate::Deleted;
        };

        if self.permits(is, &old.body) {
            Fate::Deleted
        } else if self.before.destination(was) != self.after.destination(is) {
            // No sync to the new destination can start before the AppProject has changed.
            Fate::Kept
        } else {
            Fate::DeletedOrKept
        }
    }

    /// Whether the Application's new AppProject lets it touch the object. One that cannot be found
    /// is taken to.
    fn permits(&self, application: &Value, object: &Value) -> bool {
        let name = application["spec"]["project"].text();
        let project = self.after.project(name).or(self.trunk.project(name));
        project.is_none_or(|project| app_project::refuses_object(project, object).is_none())
    }

    fn compare_versions(&mut self, old: &'a Managed, new: &Managed) {
        if let Some(reason) = remake_reason(&old.body, &new.body).or(self.forcing_reason(old, new))
        {
            self.lose_manager(old, Fate::Deleted);
            self.add(old, LossKind::Remade { reason });
        } else if old.body.is(kinds::APPLICATION) {
            self.compare_applications(old, new);
        } else if self.is_replaced_by_force(new) {
            self.add(old, LossKind::RemadeAsEver);
        } else if let Some(what) = discarded(&old.body, &new.body) {
            self.add(old, LossKind::Discards { what });
        }
    }

    fn is_replaced_by_force(&self, new: &Managed) -> bool {
        let by_application = self.after.application_of(new).is_some_and(|application| {
            let has = |option| application::has_sync_option(application, option);
            has(FORCE) && has("Replace=true")
        });
        (by_application || annotations::is_replaced_by_force(&new.body)) && !is_hook(&new.body)
    }

    /// Why the object is deleted in order to be applied, if that is its Application's doing.
    fn forcing_reason(&self, old: &Managed, new: &Managed) -> Option<&'static str> {
        let is_forced = |application: Option<&Value>| {
            application.is_some_and(|application| application::has_sync_option(application, FORCE))
        };
        let was_forced = is_forced(self.before.application_of(old));
        let is_forced = is_forced(self.after.application_of(new));
        (is_forced && (!was_forced || old.body != new.body) && !is_hook(&old.body))
            .then_some("its Application syncs with `Force=true`")
    }

    fn compare_applications(&mut self, old: &'a Managed, new: &Managed) {
        if self.before.destination(&old.body) != self.after.destination(&new.body) {
            self.add_move(old, new);
            return;
        }

        let remaining = self.after.installations(&new.body);
        let is_newly_forced = application::has_sync_option(&new.body, FORCE)
            && !application::has_sync_option(&old.body, FORCE);
        for installation in self.before.installations(&old.body) {
            let what = installation.title.clone();
            let kind = match remaining.iter().find(|new| installation.continues_as(new)) {
                None => LossKind::Uninstalls { what },
                Some(_) if is_newly_forced => LossKind::Unclear {
                    field: "/spec/syncPolicy/syncOptions".to_owned(),
                },
                Some(new) if installation.may_change_vendor(new) => LossKind::Unclear {
                    field: "repoURL (with a range of versions, or a new version in one build)"
                        .to_owned(),
                },
                Some(new) if installation.loses_values(new) => LossKind::Unclear {
                    field: "valuesObject (which replaces all its values)".to_owned(),
                },
                Some(new) if installation.loses_load_balancer(new) => LossKind::Discards {
                    what: LOAD_BALANCER.to_owned(),
                },
                Some(new) if installation.becomes_plain(new) => LossKind::BecomesPlain { what },
                Some(_) => continue,
            };
            self.add(old, kind);
        }

        if let Some(field) = changed_unknown_field(old, new) {
            self.add(old, LossKind::Unclear { field });
        }
    }

    fn add_move(&mut self, old: &'a Managed, new: &Managed) {
        let (from, to) = (Destination::of(&old.body), Destination::of(&new.body));
        let left_behind = json!({"metadata": {"namespace": from.namespace}});

        let fate = if from.cluster != to.cluster {
            self.lost_managers
                .insert(&old.key.object, LostManager::LetsGo);
            Fate::Kept
        } else if self.permits(&new.body, &left_behind) {
            Fate::Deleted
        } else {
            Fate::Kept
        };
        self.add(old, LossKind::Moves { from, to, fate });
    }

    fn add(&mut self, old: &Managed, kind: LossKind) {
        let body = &old.body;
        let is_harmless = match kind {
            LossKind::RemadeAsEver | LossKind::BecomesPlain { .. } => true,
            LossKind::Leaves {
                fate: Fate::Kept, ..
            } if self.is_never_pruned(old) && !old.is_manager() => true,
            _ => !kinds::may_hold_data(body),
        };

        let set = match old.origin {
            Origin::File => None,
            _ => old.key.manager.as_ref().map(|set| set.name.clone()),
        };
        self.losses.push(Loss {
            object: ObjectId {
                namespace: body.namespace().to_owned(),
                ..body.id()
            },
            file: old.file.clone(),
            set,
            is_generator: matches!(old.origin, Origin::Generator { .. }),
            kind,
            is_harmless,
        });
    }

    fn is_never_pruned(&self, old: &Managed) -> bool {
        // Argo CD reads `Prune=false` from the live object, which has it only after a sync.
        let is_synced = self
            .before
            .application_of(old)
            .is_none_or(|application| application::automation(application).is_some());

        Folder::Bootstrap.holds(&old.file)
            || is_hook(&old.body)
            || (is_synced && has_only_option(&old.body, "Prune=", "false"))
    }
}

/// The fate of an object whose Application or set is deleted, and deletes its objects.
fn fate_in_cascade(object: &Value) -> Fate {
    let is_spared = has_only_option(object, "Delete=", "false")
        || object.is(kinds::CUSTOM_RESOURCE_DEFINITION)
        || object.annotation("helm.sh/resource-policy") == "keep";
    if is_spared { Fate::Kept } else { Fate::Deleted }
}

fn changed_unknown_field(old: &Managed, new: &Managed) -> Option<String> {
    if old.origin != new.origin && old.origin != Origin::File {
        return Some("its set's templatePatch".to_owned());
    }
    let was = application::unknown_fields(&old.body);
    let is = application::unknown_fields(&new.body);
    let added = is.iter().filter(|field| !was.contains(field));
    let removed = was.iter().filter(|field| !is.contains(field));
    let (pointer, _) = added.chain(removed).next()?;
    Some(pointer.clone())
}
