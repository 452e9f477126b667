//! Adds a cluster to a zone's spec and seals Argo CD's connection to it, for `cluster add`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use serde_json::json;

use super::edit::SpecFile;
use super::inputs;
use super::new_zone::Platform;
use super::own_keys::Key;
use super::secrets::{Bytes, Store, Update, Values};
use super::workspace::{FileEdit, Undo, Workspace};
use crate::text::{Findings, Result, yaml};
use crate::zone::catalog::Lock;
use crate::zone::model::{Cluster, Owner, SecretRef, Zone};

/// A cluster to add, or one that the zone has and whose connection is to be renewed.
pub struct Request<'a> {
    pub name: &'a str,
    /// The URL at which Argo CD reaches the cluster.
    pub server: &'a str,
    /// The `config` of Argo CD's cluster secret, which holds the credential.
    pub config: Bytes,
    /// The `kubernetes` and `distribution` that a new cluster gets in zone.yaml.
    pub platform: Platform,
}

pub struct Outcome {
    /// What came of sealing the connection.
    pub connection: Update,
    /// For a new cluster, where its age key is, as [`Key::save`] says it.
    pub key_location: Option<String>,
}

/// Edits the spec, updates `addons.lock` and seals the connection. If a step fails, the spec
/// repository is put back as it was.
pub fn add_cluster(workspace: &Workspace, zone: &Zone, request: Request) -> Result<Outcome> {
    let mut spec = SpecEdits::new(workspace, zone)?;
    let mut new_key = None;
    if let Ok(cluster) = zone.cluster_named(request.name) {
        spec.renew_cluster(cluster, request.server)?;
    } else {
        let key = Key::cluster(&zone.name, request.name, None)?;
        spec.declare_cluster(&request, &key)?;
        spec.write_implied_cluster(zone)?;
        new_key = Some(key);
    }
    let spec_written = spec.write()?;

    let zone = inputs::load(workspace, &zone.name, &mut Findings::default())
        .map_err(|fault| fault.noting("nothing was changed"))?
        .zone;
    let lock = Lock::of(&zone).text();
    let lock_written = workspace.write(&[FileEdit::write(Lock::path(&zone.name), lock)])?;

    // The key is saved first, so that nothing is ever sealed for a key that nobody has.
    let key_location = match new_key {
        Some(key) => Some(key.save(workspace)?),
        None => None,
    };
    let connection = seal_connection(&Store::new(workspace, &zone), request)?;

    spec_written.keep();
    lock_written.keep();
    Ok(Outcome {
        connection,
        key_location,
    })
}

fn seal_connection(store: &Store, request: Request) -> Result<Update> {
    let reference = SecretRef::new(Owner::ArgoCd, &format!("cluster-{}", request.name));
    let values = Values::from([("config".to_owned(), request.config)]);
    store.update(store.declared(&reference)?, values)
}

/// Changes to the spec's files that are not written yet.
struct SpecEdits<'a> {
    workspace: &'a Workspace,
    zone_file: SpecFile,
    /// The project files that have been edited, by path.
    project_files: BTreeMap<String, SpecFile>,
}

impl<'a> SpecEdits<'a> {
    fn new(workspace: &'a Workspace, zone: &Zone) -> Result<Self> {
        Ok(Self {
            workspace,
            zone_file: SpecFile::read(workspace, zone.name.span.file())?,
            project_files: BTreeMap::new(),
        })
    }

    fn renew_cluster(&mut self, cluster: &Cluster, server: &str) -> Result<()> {
        let name = cluster.name.as_str();
        let file = &mut self.zone_file;
        file.set(&["clusters", name, "server"], server.into())?;
        if !cluster.has_credentials {
            file.set(&["clusters", name, "credentials"], "manual".into())?;
        }
        Ok(())
    }

    fn declare_cluster(&mut self, request: &Request, key: &Key) -> Result<()> {
        let mut cluster = json!(request.platform);
        let connection_and_key = json!({
            "server": request.server,
            "credentials": "manual",
            "recipients": [key.recipient],
            "addons": {"sops": {}},
        });
        yaml::merge(&mut cluster, &connection_and_key);
        self.zone_file.set(&["clusters", request.name], cluster)
    }

    /// Writes down the cluster that Argo CD and each environment run on, wherever the spec leaves
    /// it out. A zone with one cluster need not say it, and a zone with two must.
    fn write_implied_cluster(&mut self, zone: &Zone) -> Result<()> {
        let first = zone.argocd_cluster().name.as_str();
        self.zone_file.set(&["argocd", "cluster"], first.into())?;

        let spec = inputs::read_spec(self.workspace, &zone.name, &mut Findings::default())?;
        for (project_name, project) in spec.projects.iter() {
            for (name, environment) in project.environments.iter() {
                if environment.cluster.is_some() {
                    continue;
                }
                let path = name.span.file();
                if path == self.zone_file.path {
                    let field = ["projects", project_name, "environments", name, "cluster"];
                    self.zone_file.set(&field, first.into())?;
                } else {
                    let field = ["environments", name, "cluster"];
                    self.project_file(path)?.set(&field, first.into())?;
                }
            }
        }
        Ok(())
    }

    fn project_file(&mut self, path: &str) -> Result<&mut SpecFile> {
        match self.project_files.entry(path.to_owned()) {
            Entry::Occupied(edited) => Ok(edited.into_mut()),
            Entry::Vacant(unread) => Ok(unread.insert(SpecFile::read(self.workspace, path)?)),
        }
    }

    fn write(self) -> Result<Undo<'a>> {
        let files = self.project_files.values().chain([&self.zone_file]);
        let edits: Vec<FileEdit> = files
            .map(|file| file.to_edit(self.workspace))
            .collect::<Result<_>>()?;
        self.workspace.write(&edits)
    }
}
