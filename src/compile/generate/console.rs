//! Living beside the Cloud Pi Native console, whose environments are files that it writes at any time.

use serde_json::{Value, json};

use super::root::PROJECTS;
use super::{argo, labels, manifest, namespace, policies};
use crate::compile::object::{Content, Object, Unit};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Level};
use crate::zone::model::{Cluster, Console, IN_CLUSTER, Peer, Policy, Rule, SECRET_TYPE, Zone};
use crate::zone::names::{
    CONSOLE_GUARDRAILS, CONSOLE_VAULT, MANAGED_BY, PARENT_PROJECT, ZONE_LABEL,
};

const ENVIRONMENTS: &str = "*/*/*/values.yaml";
const NAME: &str =
    "{{ index .path.segments 0 }}-{{ index .path.segments 1 }}-{{ index .path.segments 2 }}";
const FILE: &str = "argocd/console.yaml";

/// Helm reads the Vault AppRole from the console's own file, so that zonegen never copies it.
const VAULT_CHART: [(&str, &str); 2] = [
    ("console/vault/Chart.yaml", include_str!("vault/Chart.yaml")),
    (
        "console/vault/templates/vault.yaml",
        include_str!("vault/vault.yaml"),
    ),
];

/// dso-appset's second generator. Names and sources are upstream's, so a live zone switches with nothing deleted.
pub fn generator(zone: &Zone, console: &Console) -> Value {
    let mut generator = argo::files_generator(&console.repo, &console.revision, ENVIRONMENTS);
    let helm = json!({
        "valueFiles": ["$values/{{ .path.path }}/{{ .path.filename }}"],
        "values": format!("argocd:\n  namespace: \"{}\"\n", zone.argocd.namespace),
    });
    let chart = json!({"repoURL": console.charts, "targetRevision": "{{ .argocd.envChartVersion }}", "path": "charts/dso-env", "helm": helm});
    generator["git"]["template"] = json!({
        "metadata": {
            "name": format!("{NAME}-root"),
            "labels": {
                MANAGED_BY: "dso-console",
                "dso/type": "root",
                "dso/projet": "{{ index .path.segments 0 }}",
                "dso/environment": "{{ index .path.segments 2 }}",
                ZONE_LABEL: zone.name.value,
            },
        },
        "spec": {
            "project": PARENT_PROJECT,
            "sources": [chart, values_source(console)],
            "destination": argo::home(zone),
            "syncPolicy": {"automated": {"prune": true, "selfHeal": true}},
        },
    });
    generator
}

fn values_source(console: &Console) -> Value {
    json!({"repoURL": console.repo.value, "targetRevision": console.revision, "ref": "values"})
}

pub fn add(zone: &Zone, unit: &mut Unit) {
    let Some(console) = &zone.console else { return };
    let (guardrails, vault) = (guardrails(zone, console), vault(zone, console));
    let objects = [
        (PROJECTS, guardrails.0),
        ("argocd/dso-guardrails.yaml", guardrails.1),
        (PROJECTS, vault.0),
        (FILE, vault.1),
    ];
    unit.objects
        .extend(objects.map(|(file, body)| Object::new(file, body, &console.repo.span)));
    unit.files
        .extend(VAULT_CHART.map(|(path, text)| (path.to_owned(), Content::Text(text))));
    for cluster in &zone.clusters {
        let file = format!("console/baseline/{}/network.yaml", cluster.name);
        unit.objects.extend(
            baseline(cluster, console)
                .iter()
                .flat_map(|policy| policies::allow(&file, "", policy)),
        );
        unit.objects
            .push(policies::default_deny(&file, "", console.close_egress));
        if needs_name(cluster) {
            // The console's Applications name their cluster. This Secret gives Argo CD's own a name, and no credential.
            let mut body = manifest(
                "v1",
                "Secret",
                &format!("cluster-{}", cluster.name),
                &zone.argocd.namespace,
            );
            body["metadata"]["labels"] = json!({SECRET_TYPE: "cluster"});
            body["stringData"] =
                json!({"name": cluster.name.value, "server": IN_CLUSTER, "config": "{}"});
            unit.objects
                .push(Object::new(FILE, body, &cluster.name.span));
        }
    }
}

fn needs_name(cluster: &Cluster) -> bool {
    cluster.server == IN_CLUSTER && !cluster.has_credentials
}

/// The console's environments declare no rules, so they get what upstream lets in.
fn baseline(cluster: &Cluster, console: &Console) -> Vec<Policy> {
    let rule = |direction, peers: &[Peer]| Rule {
        direction,
        peers: peers.to_vec(),
        ports: Vec::new(),
        span: None,
    };
    let policy = |name: &str, rules| Policy {
        name: name.to_owned(),
        selector: Labels::new(),
        rules,
        span: None,
    };
    let own = [Peer::Pods {
        namespaces: None,
        pods: Labels::new(),
    }];
    let mut policies = vec![
        policy("allow-dns", cluster.profile.dns.clone()),
        policy(
            "allow-own-namespace",
            Direction::BOTH
                .map(|direction| rule(direction, &own))
                .into(),
        ),
        policy(
            "allow-ingress-controller",
            vec![rule(
                Direction::Ingress,
                &cluster.profile.ingress_controller,
            )],
        ),
        policy(
            "allow-monitoring",
            vec![rule(Direction::Ingress, &cluster.profile.monitoring)],
        ),
    ];
    policies.extend(
        cluster
            .addons
            .iter()
            .flat_map(|addon| addon.tenant_policies.iter().cloned()),
    );
    // Where egress is open, an egress rule would close it.
    let applies = |rule: &Rule| {
        !rule.peers.is_empty() && (console.close_egress || rule.direction == Direction::Ingress)
    };
    policies
        .iter_mut()
        .for_each(|policy| policy.rules.retain(applies));
    policies
}

/// dso-guardrails, with its AppProject: Pod Security and baseline policies for each console environment.
fn guardrails(zone: &Zone, console: &Console) -> (Value, Value) {
    let cluster = "{{ .application.destination.name }}";
    let versions = zone
        .clusters
        .iter()
        .map(|it| format!(r#" "{}" "v{}""#, it.name, it.kubernetes.short()));
    let version = format!(
        r#"{{{{ get (dict{}) .application.destination.name | default "latest" }}}}"#,
        versions.collect::<String>()
    );
    let mut sync = argo::persistent_sync();
    sync["syncOptions"] = json!(["CreateNamespace=true", "SkipDryRunOnMissingResource=true"]);
    sync["managedNamespaceMetadata"] =
        json!({"labels": namespace::pod_security_labels(Level::Restricted, &version)});
    let template = json!({
        "metadata": {"name": format!("{NAME}-guardrails"), "labels": labels(zone, &[])},
        "spec": {
            "project": CONSOLE_GUARDRAILS,
            "source": argo::source(zone, &format!("console/baseline/{cluster}")),
            "destination": {"name": cluster, "namespace": "{{ .application.destination.namespace }}"},
            "syncPolicy": sync,
        },
    });
    let generator = argo::files_generator(&console.repo, &console.revision, ENVIRONMENTS);
    let mut set = argo::application_set(zone, CONSOLE_GUARDRAILS, json!([generator]), template);
    set["spec"]["syncPolicy"] = json!({"preserveResourcesOnDeletion": true});
    let project = json!({
        "sourceRepos": [zone.target.repo.value],
        "destinations": zone.clusters.iter().map(|it| json!({"name": it.name.value, "namespace": "*"})).collect::<Value>(),
        "clusterResourceWhitelist": argo::kinds(&[("", "Namespace")]),
        "namespaceResourceWhitelist": argo::kinds(&[("networking.k8s.io", "NetworkPolicy"), ("cilium.io", "CiliumNetworkPolicy")]),
    });
    (argo::project(zone, CONSOLE_GUARDRAILS, project), set)
}

/// dso-vault, with its AppProject: the Vault connection and the cluster secrets that come from `argocd-values.yaml`.
fn vault(zone: &Zone, console: &Console) -> (Value, Value) {
    // For these the console holds only the empty kubeconfig.
    let declared = zone
        .clusters
        .iter()
        .filter(|it| it.has_credentials || needs_name(it))
        .map(|it| it.name.as_str());
    let mut chart = argo::source(zone, "console/vault");
    chart["helm"] = json!({
        "valueFiles": ["$values/argocd-values.yaml"],
        "ignoreMissingValueFiles": true,
        "valuesObject": {"declaredClusters": declared.collect::<Value>()},
    });
    let mut application = argo::object(zone, "Application", CONSOLE_VAULT, &labels(zone, &[]));
    application["spec"] = json!({
        "project": CONSOLE_VAULT,
        "sources": [chart, values_source(console)],
        "destination": argo::home(zone),
        "syncPolicy": argo::persistent_sync(),
    });
    let kinds = ["VaultAuth", "VaultConnection", "VaultStaticSecret"]
        .map(|kind| ("secrets.hashicorp.com", kind));
    let repos = [zone.target.repo.as_str(), &console.repo].into();
    (
        super::root::home_project(
            zone,
            CONSOLE_VAULT,
            repos,
            &[&kinds[..], &[("", "Secret")]].concat(),
        ),
        application,
    )
}
