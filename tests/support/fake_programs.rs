//! Shell scripts that zonegen finds on PATH in place of kubectl and Helm, and the objects that a
//! fake kubectl lists.

use std::env;

use indoc::formatdoc;
use serde_json::{Value, json};

use super::{Run, Sandbox, run};

/// Where every fake program logs its command line, one to a line.
pub const CALLS_FILE: &str = "../calls";

/// A kubectl that answers `get RESOURCE.GROUP` with what [`serve`] was given for `RESOURCE`.
pub const LISTING_KUBECTL: &str = r#"cat "../cluster/${2%%.*}""#;

/// Installs a script as the program `name`. The script runs in the spec repository.
pub fn install_fake(sandbox: &Sandbox, name: &str, script: &str) {
    let logging_script = formatdoc! {r#"
        echo "{name} $*" >>{CALLS_FILE}
        {script}
    "#};
    sandbox.script(&format!("bin/{name}"), &logging_script);
}

/// A value for PATH on which the installed fakes come first.
pub fn path_with_fakes(sandbox: &Sandbox) -> String {
    let fakes = sandbox.outside("bin");
    format!("{}:{}", fakes.display(), env::var("PATH").unwrap())
}

/// Runs zonegen with the installed fakes first on PATH.
pub fn run_with_fakes(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut zonegen = sandbox.zonegen(arguments);
    run(zonegen.env("PATH", path_with_fakes(sandbox)), b"")
}

/// Writes objects to `../cluster/<resource>`, as the list that `kubectl get` prints.
pub fn serve(sandbox: &Sandbox, resource: &str, objects: &[Value]) {
    let list = json!({"items": objects});
    sandbox.write(&format!("../cluster/{resource}"), list.to_string());
}

/// A healthy Application of the zone `acme`, which Argo CD has synced to `commit` of `repo_url`.
pub fn synced_application(name: &str, repo_url: &str, commit: &str) -> Value {
    json!({
        "metadata": {"name": name, "labels": {"zonegen/zone": "acme"}},
        "spec": {"source": {"repoURL": repo_url}, "syncPolicy": {"automated": {}}},
        "status": {
            "sync": {"status": "Synced", "revision": commit},
            "health": {"status": "Healthy"},
        },
    })
}
