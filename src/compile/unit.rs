//! Units: the parts of a zone that compile independently, and so in parallel.

use serde_json::Value;

use super::layout::{File, Folder};
use super::object::Object;
use super::parameters::{AddonParameters, EnvironmentParameters, Marker};
use crate::kube::{Kind, Manifest, ObjectId, traffic};
use crate::text::finding::Waiver;
use crate::text::{Span, is_within};
use crate::zone::model::{Cluster, Environment, Zone};
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_SET};

/// Whose objects a unit holds.
#[derive(Clone, Copy)]
pub enum Scope<'zone> {
    /// The zone's own: `bootstrap/`, `argocd/` and `console/`.
    Zone,
    /// A cluster's add-ons.
    Cluster(&'zone Cluster),
    Environment(&'zone Environment),
}

/// Everything that is generated for one scope.
pub struct Unit<'zone> {
    pub scope: Scope<'zone>,
    /// Below the target's folder: empty, or with a final `/`.
    pub folder: String,
    pub objects: Vec<Object>,
    /// The files that hold no manifests. Overlays do not change them.
    pub data_files: Vec<DataFile>,
    pub deleted: Vec<Deleted>,
}

/// A file that holds no manifests.
pub struct DataFile {
    /// In the unit's folder.
    pub path: String,
    pub content: Content,
}

pub enum Content {
    Marker(Marker),
    Environment(EnvironmentParameters),
    Addon(AddonParameters),
    HelmValues(Value),
    Text(&'static str),
}

/// An object that an overlay took out.
pub struct Deleted {
    pub id: ObjectId,
    pub patch: Span,
}

/// An Application that is in no file, since an ApplicationSet makes it from a file of parameters.
pub struct SetApplication<'a> {
    pub name: &'a str,
    pub set: &'static str,
    /// The file of parameters, in the unit's folder.
    pub file: &'a str,
}

impl<'zone> Scope<'zone> {
    /// Its own waivers, and those that it inherits.
    pub fn waivers(self, zone: &'zone Zone) -> &'zone [Waiver] {
        match self {
            Self::Zone => &zone.waivers,
            Self::Cluster(cluster) => &cluster.waivers,
            Self::Environment(environment) => &environment.waivers,
        }
    }
}

impl<'zone> Unit<'zone> {
    pub fn new(scope: Scope<'zone>, folder: String) -> Self {
        Self {
            scope,
            folder,
            objects: Vec::new(),
            data_files: Vec::new(),
            deleted: Vec::new(),
        }
    }

    pub fn add_data_file(&mut self, file: File, content: Content) {
        let path = file.path().into_owned();
        self.data_files.push(DataFile { path, content });
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.objects
            .iter()
            .find(|object| object.body.is(kind) && object.body.name() == name)
    }

    pub fn find_mut(&mut self, kind: Kind, name: &str) -> Option<&mut Object> {
        self.objects
            .iter_mut()
            .find(|object| object.body.is(kind) && object.body.name() == name)
    }

    /// The objects in one of the unit's folders.
    pub fn below(&self, folder: Folder) -> impl Iterator<Item = &Object> + use<'_, 'zone> {
        let folder = folder.path();
        self.objects
            .iter()
            .filter(move |object| is_within(&object.file, &folder))
    }

    /// Its network policies for the whole cluster.
    pub fn cluster_policies(&self) -> impl Iterator<Item = &Object> {
        let objects = self.objects.iter();
        objects.filter(|object| traffic::is_cluster_policy(&object.body))
    }

    /// The parameters of each add-on, if the unit is a cluster's.
    pub fn addons(&self) -> impl Iterator<Item = &AddonParameters> {
        self.data_files
            .iter()
            .filter_map(|file| match &file.content {
                Content::Addon(parameters) => Some(parameters),
                _ => None,
            })
    }

    pub fn set_applications(&self) -> impl Iterator<Item = SetApplication<'_>> {
        self.data_files.iter().filter_map(|file| {
            let (name, set) = match &file.content {
                Content::Addon(parameters) => (&parameters.application, PLATFORM_SET),
                Content::Environment(parameters) => (&parameters.application, ENVIRONMENT_SET),
                _ => return None,
            };
            Some(SetApplication {
                name,
                set,
                file: &file.path,
            })
        })
    }
}
