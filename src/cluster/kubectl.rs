//! Reads and applies objects with the user's own kubectl, so that every way of logging in works.

use std::mem;
use std::process::Command;

use serde_json::Value;

use super::program;
use crate::kube::ObjectId;
use crate::repo::wait::Program;
use crate::text::{Context, Error, Result};

/// kubectl, pointed at one cluster.
#[derive(Clone, Copy)]
pub struct Kubectl<'a> {
    /// A context of the kubeconfig. `None` is the current one.
    pub context: Option<&'a str>,
}

impl Kubectl<'_> {
    /// One object. `None` if the cluster does not have it, or does not know the resource.
    pub fn get(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>> {
        self.get_json(&[
            resource,
            name,
            "--namespace",
            namespace,
            "--ignore-not-found",
        ])
    }

    /// The objects in one namespace. `None` if the cluster does not know the resource, by which
    /// callers tell that Argo CD is not installed.
    pub fn list_in_namespace(&self, resource: &str, namespace: &str) -> Result<Option<Vec<Value>>> {
        let list = self.get_json(&[resource, &format!("--namespace={namespace}")])?;
        Ok(list.and_then(into_items))
    }

    /// The objects in every namespace, or those of a cluster-scoped resource. If the cluster does
    /// not know the resource, it has no such objects, so the list is empty.
    pub fn list_in_cluster(&self, resource: &str) -> Result<Vec<Value>> {
        let list = self.get_json(&[resource, "--all-namespaces"])?;
        Ok(list.and_then(into_items).unwrap_or_default())
    }

    /// What the API server has at a path. This is one request, where any other call starts with
    /// several, so it fails quickly if the server does not answer.
    pub fn get_path(&self, path: &str) -> Result<Value> {
        parse(&self.run(&["get", "--raw", path, "--request-timeout=10s"], "")?)
    }

    /// Applies manifests, taking their fields over from any other manager. Returns what kubectl
    /// says of each.
    pub fn apply(&self, yaml: &str) -> Result<String> {
        let arguments = [
            "apply",
            "--server-side",
            "--force-conflicts",
            "--field-manager=zonegen",
            "-f",
            "-",
        ];
        self.run(&arguments, yaml)
    }

    /// Applies a JSON patch, which must hold no secret, to one object.
    pub fn patch(&self, resource: &str, object: &ObjectId, patch: &Value) -> Result<()> {
        let namespace = format!("--namespace={}", object.namespace);
        let patch = format!("--patch={patch}");
        self.run(
            &[
                "patch",
                resource,
                &object.name,
                &namespace,
                "--type=json",
                &patch,
            ],
            "",
        )?;
        Ok(())
    }

    /// Runs `kubectl get`. `None` if the cluster does not know the resource, or has no such object.
    fn get_json(&self, selection: &[&str]) -> Result<Option<Value>> {
        let mut arguments = vec!["get"];
        arguments.extend(selection);
        arguments.extend(["--output=json", "--request-timeout=60s"]);

        let json = match self.run(&arguments, "") {
            Ok(json) => json,
            Err(fault) if is_unknown_resource(&fault) => return Ok(None),
            Err(fault) => return Err(fault),
        };
        // With `--ignore-not-found`, kubectl prints nothing for an object that does not exist.
        if json.trim().is_empty() {
            return Ok(None);
        }
        parse(&json).map(Some)
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let mut kubectl = Command::new("kubectl");
        let mut awaited = "kubectl to answer".to_owned();
        if let Some(context) = self.context {
            kubectl.arg(format!("--context={context}"));
            awaited += &format!(" from context {context}");
        }
        kubectl.args(arguments);
        program::run("kubectl", Program::new(kubectl, awaited).input(input))
    }
}

fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).context(|| "cannot read kubectl's answer".to_owned())
}

/// Whether kubectl failed because the cluster does not know the resource. Only the message tells,
/// since every failure has the same exit status.
fn is_unknown_resource(fault: &Error) -> bool {
    fault
        .messages()
        .iter()
        .any(|message| message.contains("doesn't have a resource type"))
}

fn into_items(mut list: Value) -> Option<Vec<Value>> {
    let items = list.get_mut("items")?.as_array_mut()?;
    Some(mem::take(items))
}
