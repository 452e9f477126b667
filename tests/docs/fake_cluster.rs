//! Stand-ins for kubectl, Helm and an app's repository, and for an Argo CD that syncs every push at once.

use indoc::indoc;

use crate::support::fake_programs::{install_fake, serve, synced_application};
use crate::support::{Sandbox, documents};
use crate::terminal::TARGET_URL;

const API_URL: &str = "https://gitlab.example.com/shop/api.git";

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

/// Downloads an empty chart, and renders the release `api` as a server that fits the tutorial's spec.
const HELM: &str = indoc! {r#"
    case "$*" in
    version*)
        echo v3.19.0
        ;;
    pull*)
        mkdir -p ../empty && touch ../empty/Chart.yaml
        tar -czf "$3/chart.tgz" -C .. empty
        ;;
    *--name-template=api*)
        cat <<YAML
    apiVersion: v1
    kind: Pod
    metadata: { name: api, labels: { app.kubernetes.io/name: api } }
    spec:
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: api
          image: api:1.0
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
    YAML
        ;;
    *)
        cat >/dev/null
        ;;
    esac
"#};

pub fn install(sandbox: &Sandbox) {
    install_fake(sandbox, "kubectl", KUBECTL);
    install_fake(sandbox, "helm", HELM);

    sandbox.write("../api/chart/Chart.yaml", "name: api");
    sandbox.git(&["-C", "../api", "init", "--quiet", "--initial-branch=main"]);
    sandbox.git(&["-C", "../api", "add", "."]);
    sandbox.git(&[
        "-C",
        "../api",
        "commit",
        "--quiet",
        "--message=Add the chart",
    ]);
    let redirect = format!("url.{}.insteadOf", sandbox.outside("api").display());
    sandbox.git(&["config", "--global", &redirect, API_URL]);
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
