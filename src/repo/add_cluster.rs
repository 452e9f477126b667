//! Adds a cluster to a zone's spec and seals Argo CD's connection to it, for `cluster add`.

use std::net::SocketAddr;

use serde_json::json;

use super::edit::{ProjectFiles, SpecFile};
use super::inputs;
use super::new_zone::Platform;
use super::own_keys::Key;
use super::secrets::{Bytes, Store, Update, Values};
use super::workspace::{FileEdit, Workspace};
use crate::text::{Error, Findings, Result, yaml};
use crate::zone::catalog::Lock;
use crate::zone::model::{Cluster, Owner, SecretRef, Zone};
use crate::zone::resolve::UNDEFINED_PEER;
use crate::zone::spec;

/// A cluster to add, or one that the zone has and whose connection is to be renewed.
pub struct Request<'a> {
    pub name: &'a str,
    /// The URL at which Argo CD reaches the cluster.
    pub server: &'a str,
    /// The `config` of Argo CD's cluster secret, which holds the credential.
    pub config: Bytes,
    /// The `kubernetes` and `distribution` that a new cluster gets in zone.yaml.
    pub platform: Platform,
    /// The endpoints of a new cluster's API server, if they are known.
    pub api_server: &'a [SocketAddr],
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
    let mut files = ProjectFiles::new(workspace, zone);
    let zone_file = files.file(zone.name.span.file())?;
    let mut new_key = None;
    if let Ok(cluster) = zone.cluster_named(request.name) {
        renew_cluster(zone_file, cluster, request.server)?;
    } else {
        let key = Key::cluster(&zone.name, request.name, None)?;
        declare_cluster(zone_file, &request, &key)?;
        let spec = inputs::read_spec(workspace, &zone.name, &mut Findings::default())?;
        write_implied_cluster(&mut files, &spec, &zone.argocd_cluster().name)?;
        new_key = Some(key);
    }
    let spec_written = files.write()?;

    let zone = inputs::load(workspace, &zone.name, &mut Findings::default())
        .map_err(note_that_nothing_changed)?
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

fn note_that_nothing_changed(fault: Error) -> Error {
    let mut findings = fault.findings.iter();
    if findings.any(|finding| *finding.code == UNDEFINED_PEER) {
        return fault
            .noting("nothing was changed; give a new cluster's `apiServer` with --api-server");
    }
    fault.noting("nothing was changed")
}

fn seal_connection(store: &Store, request: Request) -> Result<Update> {
    let reference = SecretRef::new(Owner::ArgoCd, &format!("cluster-{}", request.name));
    let values = Values::from([("config".to_owned(), request.config)]);
    store.update(store.declared(&reference)?, values)
}

fn renew_cluster(zone_file: &mut SpecFile, cluster: &Cluster, server: &str) -> Result<()> {
    let name = cluster.name.as_str();
    zone_file.set(&["clusters", name, "server"], server.into())?;
    if !cluster.has_credentials {
        zone_file.set(&["clusters", name, "credentials"], "manual".into())?;
    }
    Ok(())
}

fn declare_cluster(zone_file: &mut SpecFile, request: &Request, key: &Key) -> Result<()> {
    let mut cluster = json!(request.platform);
    let connection_and_key = json!({
        "server": request.server,
        "credentials": "manual",
        "recipients": [key.recipient],
        "addons": {"sops": {}},
    });
    yaml::merge(&mut cluster, &connection_and_key);
    if let Some(first) = request.api_server.first() {
        let addresses = Vec::from_iter(request.api_server.iter().map(SocketAddr::ip));
        cluster["apiServer"] = json!({"addresses": addresses, "port": first.port()});
    }
    zone_file.set(&["clusters", request.name], cluster)
}

/// Writes down the cluster that Argo CD and each environment run on, wherever the spec leaves it
/// out. A zone with one cluster need not say it, and a zone with two must.
fn write_implied_cluster(files: &mut ProjectFiles, spec: &spec::Zone, first: &str) -> Result<()> {
    files
        .file(spec.file())?
        .set(&["argocd", "cluster"], first.into())?;

    for (project_name, project) in spec.projects.iter() {
        for (name, environment) in project.environments.iter() {
            if environment.cluster.is_some() {
                continue;
            }
            let path = name.span.asked_at().file();
            let field = ["projects", project_name, "environments", name, "cluster"];
            let field = if path == spec.file() {
                &field[..]
            } else {
                &field[2..]
            };
            files.file(path)?.set(field, first.into())?;
        }
    }
    Ok(())
}
