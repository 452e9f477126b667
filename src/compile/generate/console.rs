//! What a zone needs to live beside the Cloud Pi Native console.
//!
//! The console's environments are not in the spec. It writes each as a file
//! `<project>/<cluster>/<environment>/values.yaml` at any time, so all that they get from zonegen
//! comes from ApplicationSets over those files.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{self, NO_NAMESPACE};
use super::{argo, namespace, policies};
use crate::compile::layout::{File, Folder};
use crate::compile::object::Object;
use crate::compile::unit::{Content, Unit};
use crate::kube::traffic::Direction;
use crate::kube::{Labels, Level, kinds};
use crate::zone::model::{Cluster, Console, IN_CLUSTER, Peer, Policy, Rule, SECRET_TYPE, Zone};
use crate::zone::names::{
    CONSOLE, CONSOLE_GUARDRAILS, CONSOLE_VAULT, MANAGED_BY, PARENT_PROJECT, ZONE_LABEL,
};

/// Matches each environment's `values.yaml` in the console's repository.
const ENVIRONMENT_FILES: &str = "*/*/*/values.yaml";

// For an ApplicationSet's template: the three folders in the path of a file that matches
// `ENVIRONMENT_FILES`.
const PROJECT: &str = "{{ index .path.segments 0 }}";
const CLUSTER: &str = "{{ index .path.segments 1 }}";
const ENVIRONMENT: &str = "{{ index .path.segments 2 }}";

/// For an ApplicationSet's template: the cluster that an environment's `values.yaml` names.
const DESTINATION: &str = "{{ .application.destination.name }}";

/// The files of the chart that connects Argo CD's namespace to Vault. It is a chart so that Helm
/// reads the Vault AppRole from the console's own file, and zonegen never copies the credential.
const VAULT_CHART: [(&str, &str); 2] = [
    ("Chart.yaml", include_str!("vault/Chart.yaml")),
    ("templates/vault.yaml", include_str!("vault/vault.yaml")),
];

pub fn add(zone: &Zone, console: &Console, unit: &mut Unit) {
    let manifests = [
        (File::Projects, guardrails_project(zone)),
        (
            File::ApplicationSet {
                name: CONSOLE_GUARDRAILS,
            },
            guardrails_set(zone, console),
        ),
        (File::Projects, vault_project(zone, console)),
        (File::Console, vault_application(zone, console)),
    ];
    for (file, body) in manifests {
        unit.objects
            .push(Object::new(file.path(), body, &console.repo.span));
    }
    for (file, text) in VAULT_CHART {
        unit.add_data_file(File::ConsoleVaultChart { file }, Content::Text(text));
    }

    for cluster in &zone.clusters {
        add_baseline(cluster, console, &mut unit.objects);
        if is_nameless(cluster) {
            unit.objects.push(naming_secret(zone, cluster));
        }
    }
}

/// dso-appset's second generator. Its names and sources are those of cpin-external-cluster, so
/// that a live zone switches to zonegen with nothing deleted.
pub fn generator(zone: &Zone, console: &Console) -> Value {
    let chart = json!({
        "repoURL": console.charts,
        "targetRevision": "{{ .argocd.envChartVersion }}",
        "path": "charts/dso-env",
        "helm": {
            "valueFiles": ["$values/{{ .path.path }}/{{ .path.filename }}"],
            "values": format!("argocd:\n  namespace: \"{}\"\n", zone.argocd.namespace),
        },
    });

    let mut generator = environments_generator(console);
    generator["git"]["template"] = json!({
        "metadata": {
            "name": format!("{PROJECT}-{CLUSTER}-{ENVIRONMENT}-root"),
            "labels": {
                MANAGED_BY: CONSOLE,
                "dso/type": "root",
                // The console's own spelling.
                "dso/projet": PROJECT,
                "dso/environment": ENVIRONMENT,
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

fn environments_generator(console: &Console) -> Value {
    argo::files_generator(&console.repo, &console.revision, ENVIRONMENT_FILES)
}

/// The console's repository, as the `$values` of a chart beside it.
fn values_source(console: &Console) -> Value {
    json!({"repoURL": console.repo.value, "targetRevision": console.revision, "ref": "values"})
}

/// Whether Argo CD knows the cluster only as `in-cluster`, and not by its name in the spec.
fn is_nameless(cluster: &Cluster) -> bool {
    cluster.server == IN_CLUSTER && !cluster.has_credentials
}

/// A cluster Secret, with no credential, that gives Argo CD's own cluster its name from the spec.
/// The console's Applications refer to their cluster by name.
fn naming_secret(zone: &Zone, cluster: &Cluster) -> Object {
    let name = format!("cluster-{}", cluster.name);
    let mut body = manifest::new(kinds::SECRET, &name, &zone.argocd.namespace);
    body["metadata"]["labels"] = json!({SECRET_TYPE: "cluster"});
    body["stringData"] = json!({"name": cluster.name.value, "server": IN_CLUSTER, "config": "{}"});
    Object::new(File::Console.path(), body, &cluster.name.span)
}

/// The policies of every console environment on a cluster. They have no namespace until Argo CD
/// gives them one.
fn add_baseline(cluster: &Cluster, console: &Console, objects: &mut Vec<Object>) {
    let file = File::ConsoleBaseline {
        cluster: &cluster.name,
    };
    let closed: &[Direction] = if console.close_egress {
        &Direction::BOTH
    } else {
        &[Direction::Ingress]
    };

    for mut policy in baseline_policies(cluster) {
        // Keeps only the rules for closed directions, since any rule isolates the pods in its
        // direction. A rule with no peers is dropped too: it would allow everyone.
        policy
            .rules
            .retain(|rule| !rule.peers.is_empty() && closed.contains(&rule.direction));
        objects.extend(policies::allow(file, NO_NAMESPACE, &policy));
    }
    objects.push(policies::default_deny(file, NO_NAMESPACE, closed));
}

/// The console's environments declare no rules, so they get what cpin-external-cluster lets in.
fn baseline_policies(cluster: &Cluster) -> Vec<Policy> {
    let profile = &cluster.profile;
    let own_pods = [Peer::Pods {
        namespaces: None,
        pods: Labels::new(),
    }];

    let mut policies = vec![
        for_every_pod("allow-dns", profile.dns.clone()),
        for_every_pod(
            "allow-own-namespace",
            vec![
                on_any_port(Direction::Ingress, &own_pods),
                on_any_port(Direction::Egress, &own_pods),
            ],
        ),
        for_every_pod(
            "allow-ingress-controller",
            vec![on_any_port(Direction::Ingress, &profile.ingress_controller)],
        ),
        for_every_pod(
            "allow-monitoring",
            vec![on_any_port(Direction::Ingress, &profile.monitoring)],
        ),
    ];
    for addon in &cluster.addons {
        policies.extend_from_slice(&addon.tenant_policies);
    }
    policies
}

fn for_every_pod(name: &str, rules: Vec<Rule>) -> Policy {
    Policy {
        name: name.to_owned(),
        selector: Labels::new(),
        rules,
        span: None,
    }
}

fn on_any_port(direction: Direction, peers: &[Peer]) -> Rule {
    Rule {
        direction,
        peers: peers.to_vec(),
        ports: Vec::new(),
        span: None,
    }
}

/// dso-guardrails: Pod Security labels and the baseline policies for each console environment.
fn guardrails_set(zone: &Zone, console: &Console) -> Value {
    let pod_security =
        namespace::pod_security_labels(Level::Restricted, &destination_version(zone));
    let mut sync_policy = argo::endless_retry_sync_policy();
    sync_policy["syncOptions"] =
        json!(["CreateNamespace=true", "SkipDryRunOnMissingResource=true"]);
    sync_policy["managedNamespaceMetadata"] = json!({"labels": pod_security});

    let baseline = Folder::ConsoleBaseline {
        cluster: DESTINATION,
    };
    let template = json!({
        "metadata": {
            "name": format!("{PROJECT}-{CLUSTER}-{ENVIRONMENT}-guardrails"),
            "labels": manifest::labels(zone, &[]),
        },
        "spec": {
            "project": CONSOLE_GUARDRAILS,
            "source": argo::source(zone, &baseline.path()),
            "destination": {
                "name": DESTINATION,
                "namespace": "{{ .application.destination.namespace }}",
            },
            "syncPolicy": sync_policy,
        },
    });

    let generators = vec![environments_generator(console)];
    let mut set = argo::application_set(zone, CONSOLE_GUARDRAILS, generators, template);
    set["spec"]["syncPolicy"] = json!({"preserveResourcesOnDeletion": true});
    set
}

/// A template that gives the Kubernetes version of an environment's cluster, as in
/// `{{ get (dict "main" "v1.34") .application.destination.name | default "latest" }}`.
fn destination_version(zone: &Zone) -> String {
    let mut versions = String::new();
    for cluster in &zone.clusters {
        versions += &format!(r#" "{}" "v{}""#, cluster.name, cluster.kubernetes.short());
    }
    format!(r#"{{{{ get (dict{versions}) .application.destination.name | default "latest" }}}}"#)
}

fn guardrails_project(zone: &Zone) -> Value {
    let destinations: Value = zone
        .clusters
        .iter()
        .map(|cluster| json!({"name": cluster.name.value, "namespace": "*"}))
        .collect();
    let spec = json!({
        "sourceRepos": [zone.target.repo.value],
        "destinations": destinations,
        "clusterResourceWhitelist": argo::kind_list(&[kinds::NAMESPACE]),
        "namespaceResourceWhitelist": argo::kind_list(&policies::KINDS),
    });
    argo::zone_object(zone, kinds::APP_PROJECT, CONSOLE_GUARDRAILS, spec)
}

/// dso-vault: the connection to Vault, and the cluster Secrets that come from it, as the console
/// lists them in `argocd-values.yaml`.
fn vault_application(zone: &Zone, console: &Console) -> Value {
    // The clusters whose Secrets zonegen makes itself. The chart skips them, since Vault has only
    // an empty kubeconfig for them.
    let declared: Vec<&str> = zone
        .clusters
        .iter()
        .filter(|cluster| cluster.has_credentials || is_nameless(cluster))
        .map(|cluster| cluster.name.as_str())
        .collect();

    let mut chart = argo::source(zone, &Folder::ConsoleVaultChart.path());
    chart["helm"] = json!({
        "valueFiles": ["$values/argocd-values.yaml"],
        "ignoreMissingValueFiles": true,
        "valuesObject": {"declaredClusters": declared},
    });
    let spec = json!({
        "project": CONSOLE_VAULT,
        "sources": [chart, values_source(console)],
        "destination": argo::home(zone),
        "syncPolicy": argo::endless_retry_sync_policy(),
    });
    argo::zone_object(zone, kinds::APPLICATION, CONSOLE_VAULT, spec)
}

fn vault_project(zone: &Zone, console: &Console) -> Value {
    let repos = BTreeSet::from([zone.target.repo.as_str(), &console.repo]);
    let allowed = [
        kinds::VAULT_AUTH,
        kinds::VAULT_CONNECTION,
        kinds::VAULT_STATIC_SECRET,
        kinds::SECRET,
    ];
    argo::home_project(zone, CONSOLE_VAULT, &repos, &allowed)
}
