//! Runs kubectl and Helm. Anything secret goes to them on standard input.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::text::{Context, Result, error};

/// What a program printed, if it succeeded.
pub fn run(program: &str, arguments: &[&str], input: &str) -> Result<String> {
    let child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.map_err(|cause| {
        error(format!("cannot run {program}: {cause}")).hint("install it, and put it on PATH")
    })?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // If it exits without reading, its status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    });
    let output = output.context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(error(format!("{program} failed:\n{}", said.trim_end()))
            .hint("mend that, then run this again")
            .into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// kubectl on one context; with none, on the current one.
pub struct Kubectl<'a>(pub Option<&'a str>);

impl Kubectl<'_> {
    pub fn run(&self, arguments: &[&str], input: &str) -> Result<String> {
        let context = self.0.map(|context| format!("--context={context}"));
        let arguments: Vec<&str> = context
            .as_deref()
            .into_iter()
            .chain(arguments.iter().copied())
            .collect();
        run("kubectl", &arguments, input)
    }

    /// The objects of a resource in one namespace or in all. `None` where the cluster does not know the resource.
    pub fn list(&self, resource: &str, namespace: Option<&str>) -> Result<Option<Vec<Value>>> {
        let scope = namespace.map_or("--all-namespaces".to_owned(), |namespace| {
            format!("--namespace={namespace}")
        });
        let list = self.read(&["get", resource, &scope])?;
        Ok(list.and_then(|mut list| {
            list.get_mut("items")
                .and_then(Value::as_array_mut)
                .map(std::mem::take)
        }))
    }

    pub fn get(&self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>> {
        self.read(&[
            "get",
            resource,
            name,
            "--namespace",
            namespace,
            "--ignore-not-found",
        ])
    }

    fn read(&self, arguments: &[&str]) -> Result<Option<Value>> {
        let answer = match self.run(
            &[arguments, &["--output=json", "--request-timeout=60s"]].concat(),
            "",
        ) {
            Err(fault)
                if fault
                    .messages()
                    .iter()
                    .any(|said| said.contains("doesn't have a resource type")) =>
            {
                return Ok(None);
            }
            answer => answer?,
        };
        let parsed = (!answer.trim().is_empty()).then(|| serde_json::from_str(&answer));
        parsed
            .transpose()
            .context(|| "cannot read kubectl's answer".to_owned())
    }
}
