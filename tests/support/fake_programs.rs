//! Shell scripts that zonegen finds on PATH in place of kubectl and Helm, and the objects that a
//! fake kubectl lists.

use std::collections::BTreeSet;
use std::env;

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use super::{Run, Sandbox, run};

/// Where every fake program logs its command line, one to a line.
pub const CALLS_FILE: &str = "../calls";

/// A kubectl that answers `get RESOURCE.GROUP` with what [`serve`] was given for `RESOURCE`.
pub const LISTING_KUBECTL: &str = r#"cat "../cluster/${2%%.*}""#;

/// A kubectl that answers what `adopt` and `verify --live` ask, from what [`serve_cluster`] wrote.
const LIVE_KUBECTL: &str = indoc! {r#"
    case $1 in --context=*) shift ;; esac
    case "$2 $3" in
      "--raw /apis") echo '{"groups": []}' ;;
      --raw*) cat "../cluster/namespace-${3##*/}" 2>/dev/null || { echo "namespaces not found" >&2; exit 1; } ;;
      applications*) cat ../cluster/applications ;;
      *--all-namespaces) cat ../cluster/everywhere ;;
      *) cat "../cluster/in-${3#*=}" ;;
    esac
"#};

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

/// Installs a kubectl whose cluster has these objects, and a plain Namespace wherever they need one.
pub fn serve_cluster(sandbox: &Sandbox, objects: &[Value]) {
    let (applications, mut objects): (Vec<Value>, Vec<Value>) = objects
        .iter()
        .cloned()
        .partition(|object| object["kind"] == "Application");
    let namespace_of = |object: &Value| object["metadata"]["namespace"].as_str().map(str::to_owned);

    for name in BTreeSet::from_iter(objects.iter().filter_map(namespace_of)) {
        let mut held = objects.clone();
        held.retain(|object| object["metadata"]["namespace"] == name);
        serve(sandbox, &format!("in-{name}"), &held);

        let is_given =
            |object: &Value| object["kind"] == "Namespace" && object["metadata"]["name"] == name;
        let position = objects.iter().position(is_given).unwrap_or_else(|| {
            let metadata = json!({"name": name, "labels": {"kubernetes.io/metadata.name": name}});
            objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
            objects.len() - 1
        });
        let path = format!("../cluster/namespace-{name}");
        sandbox.write(&path, objects[position].to_string());
    }
    serve(sandbox, "applications", &applications);
    serve(sandbox, "everywhere", &objects);
    install_fake(sandbox, "kubectl", LIVE_KUBECTL);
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
