//! The text of a new zone.yaml, with a comment above each section and a project to start from.

use indoc::formatdoc;
use serde_json::{Map, Value, json};

use super::{Draft, DraftedBy};
use crate::text::yaml;

pub fn text(draft: &Draft) -> String {
    let mut text = section(
        "yaml-language-server: $schema=../zone.schema.json",
        json!({"apiVersion": "zonegen/v1", "kind": "Zone", "name": draft.name}),
    );
    text += &section(
        "The repository that Argo CD watches. zonegen owns one folder of it.",
        json!({"target": {"repo": draft.repo, "branch": "main"}}),
    );
    if draft.has_console {
        text += &section(
            "Argo CD also deploys the environments that the console writes there.",
            json!({"console": {}}),
        );
    }
    text += &section(
        "`manual` values are sealed in secrets/; change them with `zonegen secret set`.",
        json!({"argocd": argocd_fields(draft)}),
    );
    text += &section(
        "Public keys of the people who can decrypt every secret. After a change, run \
         `zonegen secret rekey`.",
        json!({"admins": [draft.admin_key.recipient]}),
    );
    text += &section(
        "Keep `kubernetes` at the cluster's real version: it pins Pod Security and chooses add-on \
         versions. `zonegen catalog list` shows the add-ons.",
        json!({"clusters": clusters(draft)}),
    );
    text += "# Has `build --push` first render and judge the charts that it changes. It then needs \
             Helm, and their sources.\n# verify: true\n\n";
    text + &example_project(&draft.argocd.cluster)
}

fn section(comment: &str, fields: Value) -> String {
    let mut text = format!("# {comment}\n");
    yaml::emit(&mut text, &fields);
    text + "\n"
}

fn argocd_fields(draft: &Draft) -> Map<String, Value> {
    let argocd = &draft.argocd;
    // A struct always serializes as an object.
    let mut fields = json!(argocd).as_object().cloned().unwrap_or_default();

    if !argocd.credentials.is_empty() {
        let by_name = argocd
            .credentials
            .iter()
            .map(|credential| (&credential.name, json!(credential)));
        // `init` asks for the git login straight after the namespace, and writes it there too.
        let position = match draft.drafted_by {
            DraftedBy::Init if argocd.namespace.is_some() => 1,
            DraftedBy::Init => 0,
            DraftedBy::Import => fields.len(),
        };
        fields.shift_insert(position, "credentials".to_owned(), by_name.collect());
    }

    fields.insert("cluster".to_owned(), json!(argocd.cluster));
    fields
}

/// Argo CD's own cluster comes first. It alone gets a key, and the operator that decrypts with it.
fn clusters(draft: &Draft) -> Value {
    let argocd_cluster = &draft.argocd.cluster;
    let mut clusters = json!({argocd_cluster: draft.platform});
    for connection in &draft.argocd.connections {
        let mut cluster = json!(draft.platform);
        yaml::merge(&mut cluster, &json!(connection));
        clusters[&connection.cluster] = cluster;
    }

    clusters[argocd_cluster]["recipients"] = json!([draft.cluster_key.recipient]);
    clusters[argocd_cluster]["addons"] = json!({"sops": {}});
    if let Some(vault) = &draft.vault {
        clusters[argocd_cluster]["addons"]["vso"] = match &vault.address {
            Some(address) => json!({"options": {"address": address}}),
            None => json!({}),
        };
    }
    clusters
}

fn example_project(cluster: &str) -> String {
    let repo = "https://gitlab.example.com/shop/api.git";
    formatdoc! {"
        # Each environment gets a restricted, closed namespace, and each of its apps an Application.
        projects:
        #  shop:
        #    groups: {{ readWrite: [/shop/devops] }}
        #    apps:
        #      api:
        #        source: {{ repo: {repo}, revision: main, path: chart }}
        #        selector: {{ app.kubernetes.io/name: api }}
        #        ingress:
        #          - {{ from: ingress-controller, ports: [8000] }}
        #    environments:
        #      dev: {{ cluster: {cluster}, quota: {{ cpu: 2, memory: 4Gi }} }}
    "}
}
