//! Stand-ins for kubectl and Helm, and for an Argo CD that syncs every push at once.

use indoc::indoc;

use crate::support::fake_programs::{install_fake, serve, synced_application};
use crate::support::{Sandbox, documents};
use crate::terminal::TARGET_URL;

/// Lists the Applications that [`sync`] wrote, and no other object. To `apply` it replies as
/// kubectl does, with the kind, API group and name of each object.
const KUBECTL: &str = indoc! {r#"
    case "$*" in
    *"get applications.argoproj.io"*)
        cat ../cluster/applications
        ;;
    *"get applicationsets.argoproj.io"*)
        echo "error: the server doesn't have a resource type" >&2
        exit 1
        ;;
    *" apply "*)
        awk '
            /^---/ { is_named = 0 }
            /^apiVersion:/ { group = split($2, parts, "/") == 2 ? "." parts[1] : "" }
            /^kind:/ { kind = tolower($2) }
            /^  name:/ && !is_named { print kind group "/" $2 " serverside-applied"; is_named = 1 }
        '
        ;;
    esac
"#};

pub fn install(sandbox: &Sandbox) {
    install_fake(sandbox, "kubectl", KUBECTL);
    install_fake(sandbox, "helm", "cat >/dev/null");
}

/// Makes kubectl show every Application of the target as synced and healthy at its newest commit.
pub fn sync(sandbox: &Sandbox) {
    let tip = in_target(sandbox, &["for-each-ref", "--format=%(objectname)"]);
    if tip.is_empty() {
        // Nothing has been pushed yet.
        return;
    }

    let mut applications = Vec::new();
    for name in application_names(sandbox) {
        applications.push(synced_application(&name, TARGET_URL, &tip));
    }
    serve(sandbox, "applications", &applications);
}

/// The Applications that the target holds, and those that its ApplicationSets would generate.
fn application_names(sandbox: &Sandbox) -> Vec<String> {
    let mut names = Vec::new();
    for path in in_target(sandbox, &["ls-tree", "-r", "--name-only", "main"]).lines() {
        let is_generator_input =
            path.ends_with("/addon.yaml") || path.ends_with("/environment.yaml");

        for document in documents(&in_target(sandbox, &["show", &format!("main:{path}")])) {
            if is_generator_input {
                names.push(document["name"].as_str().unwrap().to_owned());
            } else if document["kind"] == "Application" {
                names.push(document["metadata"]["name"].as_str().unwrap().to_owned());
            }
        }
    }
    names
}

fn in_target(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.git(&[&["-C", "../remote.git"], arguments].concat())
}
