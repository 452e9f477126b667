//! What comes into a namespace by other ways than a manifest: the pods, Services and Secrets that
//! well-known operators make, and the signs that something unknown may make more.

use serde_json::{Value, json};

use super::Extent;
use super::install::Install;
use super::needs::is_role;
use crate::kube::pods::Pods;
use crate::kube::{Kind, Lenient, Manifest, kinds};

/// API groups whose objects only configure something, and bring nothing into their namespace. Where
/// kinds are listed, that holds only for those.
const MAKE_NOTHING: [(&str, &[&str]); 13] = [
    ("cilium.io", &[]),
    ("cloud.google.com", &["BackendConfig"]),
    ("elbv2.k8s.aws", &[]),
    (
        "gateway.networking.k8s.io",
        &[
            "BackendTLSPolicy",
            "ReferenceGrant",
            "TCPRoute",
            "TLSRoute",
            "UDPRoute",
        ],
    ),
    ("keda.sh", &["ScaledObject", "TriggerAuthentication"]),
    (
        "monitoring.coreos.com",
        &[
            "AlertmanagerConfig",
            "Probe",
            "PrometheusRule",
            "ScrapeConfig",
        ],
    ),
    (
        "networking.gke.io",
        &["FrontendConfig", "ManagedCertificate"],
    ),
    ("networking.istio.io", &[]),
    ("policy.linkerd.io", &[]),
    ("security.istio.io", &[]),
    ("telemetry.istio.io", &[]),
    ("traefik.containo.us", &[]),
    ("traefik.io", &[]),
];

/// What a namespace may have more of than zonegen sees.
#[derive(Clone, Copy, PartialEq)]
pub enum Made {
    Pods,
    Services,
    Secrets,
    ConfigMaps,
    Accounts,
    Claims,
}

impl Made {
    pub const COUNT: usize = Self::Claims as usize + 1;

    /// The resources of a role by which a pod could make one.
    fn resources(self) -> &'static [&'static str] {
        match self {
            Self::Pods => &["pods", "deployments", "statefulsets", "daemonsets", "jobs"],
            Self::Services => &["services"],
            Self::Secrets => &["secrets"],
            Self::ConfigMaps => &["configmaps"],
            Self::Accounts => &["serviceaccounts"],
            Self::Claims => &["persistentvolumeclaims"],
        }
    }
}

/// Why the namespace may have more of these than zonegen sees. It follows a finding's message.
pub fn doubt_of(made: Made, install: &Install) -> Option<String> {
    if install.surroundings.extent == (Extent::Namespace { has_gaps: true }) {
        return Some("unless a source that failed to render has it".to_owned());
    }
    let mut objects = install.objects();
    let maker = objects.find(|object| is_unknown(object) || grants_making(object, made))?;
    let title = maker.title();
    if is_unknown(maker) {
        return Some(format!("unless the operator of {title} sees to that"));
    }
    Some(format!(
        "unless a pod sees to that, with the rights of {title}"
    ))
}

/// Whether it is of an operator's kind that zonegen knows nothing of.
pub fn is_unknown(object: &Value) -> bool {
    let makes_nothing = |(group, kinds): &(&str, &[&str])| {
        object.group() == *group && (kinds.is_empty() || kinds.contains(&object.kind()))
    };
    Kind::of(object).is_none()
        && !kinds::is_built_in(object)
        && !MAKE_NOTHING.iter().any(makes_nothing)
}

fn grants_making(role: &Value, made: Made) -> bool {
    // A pod that may change pods can give itself the label that a selector asks for.
    let verbs: &[&str] = match made {
        Made::Pods => &["create", "patch", "update"],
        _ => &["create"],
    };
    grants(role, made, verbs)
}

/// Whether it is a role with one of these verbs on what is made.
pub fn grants(role: &Value, made: Made, verbs: &[&str]) -> bool {
    let lists = |listed: &Value, words: &[&str]| {
        let mut items = listed.items().iter().map(Value::text);
        items.any(|item| item == "*" || words.contains(&item))
    };
    is_role(role)
        && role["rules"]
            .items()
            .iter()
            .any(|rule| lists(&rule["resources"], made.resources()) && lists(&rule["verbs"], verbs))
}

/// The names of the Secrets that an operator makes for the manifest.
pub fn secrets_of(manifest: &Value) -> Vec<String> {
    let (name, spec) = (manifest.name(), &manifest["spec"]);
    let names = match Kind::of(manifest) {
        Some(kind) if kind == kinds::SOPS_SECRET => {
            // Of a sealed file, the compiler knows only the name, which is its Secret's name too.
            let templates = spec["secretTemplates"].items().iter();
            let names = templates.map(|template| template["name"].text());
            names.chain([name]).collect()
        }
        Some(kind) if kind == kinds::VAULT_STATIC_SECRET || kind == kinds::VAULT_DYNAMIC_SECRET => {
            vec![spec["destination"]["name"].text()]
        }
        Some(kind) if kind == kinds::EXTERNAL_SECRET => {
            vec![spec["target"]["name"].as_str().unwrap_or(name)]
        }
        Some(kind) if kind == kinds::CERTIFICATE => vec![spec["secretName"].text()],
        Some(kind) if kind == kinds::SEALED_SECRET => vec![name],
        Some(kind) if kind == kinds::INGRESS && asks_for_certificates(manifest) => {
            let hosts = spec["tls"].items().iter();
            hosts.map(|host| host["secretName"].text()).collect()
        }
        Some(kind) if kind == kinds::SERVICE => vec![
            manifest.annotation("service.beta.openshift.io/serving-cert-secret-name"),
            manifest.annotation("service.alpha.openshift.io/serving-cert-secret-name"),
        ],
        Some(kind) if kind == kinds::CNPG_CLUSTER => return secrets_of_database(manifest),
        _ => Vec::new(),
    };
    let given = names.into_iter().filter(|name| !name.is_empty());
    given.map(str::to_owned).collect()
}

fn asks_for_certificates(ingress: &Value) -> bool {
    [
        "cert-manager.io/issuer",
        "cert-manager.io/cluster-issuer",
        "kubernetes.io/tls-acme",
    ]
    .iter()
    .any(|key| !ingress.annotation(key).is_empty())
}

fn secrets_of_database(cluster: &Value) -> Vec<String> {
    let mut suffixes = vec!["app", "ca", "server", "replication"];
    if cluster["spec"]["enableSuperuserAccess"] == true {
        suffixes.push("superuser");
    }
    let named = |suffix| format!("{}-{suffix}", cluster.name());
    suffixes.into_iter().map(named).collect()
}

/// The pods that an operator makes for the manifest.
pub fn pods_of(manifest: &Value) -> Vec<Pods> {
    if !manifest.is(kinds::CNPG_CLUSTER) {
        return Vec::new();
    }
    let instances = |role| Pods::from_template(manifest, &database_pod(manifest, role));
    vec![instances("primary"), instances("replica")]
}

/// An instance of a CloudNativePG Cluster, with its `metadata` and its `spec`.
pub fn database_pod(cluster: &Value, role: &str) -> Value {
    let mut labels = cluster["spec"]["inheritedMetadata"]["labels"].to_labels();
    for (key, value) in [
        ("cnpg.io/cluster", cluster.name()),
        ("cnpg.io/podRole", "instance"),
        ("cnpg.io/instanceRole", role),
        ("role", role),
        ("app.kubernetes.io/name", "postgresql"),
        ("app.kubernetes.io/instance", cluster.name()),
        ("app.kubernetes.io/component", "database"),
        ("app.kubernetes.io/managed-by", "cloudnative-pg"),
    ] {
        labels.insert(key.to_owned(), value.to_owned());
    }
    let container = json!({
        "resources": cluster["spec"]["resources"],
        "ports": [
            {"name": "postgresql", "containerPort": 5432},
            {"name": "metrics", "containerPort": 9187},
            {"name": "status", "containerPort": 8000},
        ],
    });
    json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}})
}

/// The Services that an operator makes for the manifest.
pub fn services_of(manifest: &Value) -> Vec<Value> {
    if !manifest.is(kinds::CNPG_CLUSTER) {
        return Vec::new();
    }
    let name = manifest.name();
    let service = |(suffix, label, value): (&str, &str, &str)| {
        json!({
            "apiVersion": "v1",
            "kind": kinds::SERVICE.name,
            "metadata": {"name": format!("{name}-{suffix}")},
            "spec": {
                "selector": {"cnpg.io/cluster": name, label: value},
                "ports": [{"name": "postgres", "port": 5432}],
            },
        })
    };
    let services = [
        ("rw", "cnpg.io/instanceRole", "primary"),
        ("ro", "cnpg.io/instanceRole", "replica"),
        ("r", "cnpg.io/podRole", "instance"),
    ];
    services.into_iter().map(service).collect()
}
