//! The fixed names of what every zone has. Clusters and people's scripts rely on them, so none
//! can change once it is released.

/// The ApplicationSet that makes an Application of each add-on.
pub const PLATFORM_SET: &str = "cpin-appset";
/// The AppProject of the Applications that [`PLATFORM_SET`] makes.
pub const PLATFORM_PROJECT: &str = "cpin-project";
/// The ApplicationSet that makes a parent Application of each environment.
pub const ENVIRONMENT_SET: &str = "dso-appset";
/// The AppProject of the Applications that [`ENVIRONMENT_SET`] makes.
pub const PARENT_PROJECT: &str = "dso-project";
/// The ApplicationSet that guards the console's namespaces, and its AppProject.
pub const CONSOLE_GUARDRAILS: &str = "dso-guardrails";
/// The Application for the console's Vault, and its AppProject.
pub const CONSOLE_VAULT: &str = "dso-vault";

/// The git credential that `bootstrap` applies. It is in no repository, so no sync can cut
/// Argo CD off from git.
pub const BOOTSTRAP_CREDENTIAL: &str = "zonegen-bootstrap";
/// The same for the chart of the SOPS operator.
pub const BOOTSTRAP_CHART_CREDENTIAL: &str = "zonegen-bootstrap-sops";

// Labels of generated objects.
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// What that label says on a namespace of the console.
pub const CONSOLE: &str = "dso-console";
pub const ZONE_LABEL: &str = "zonegen/zone";
pub const CLUSTER_LABEL: &str = "zonegen/cluster";
pub const ADDON_LABEL: &str = "zonegen/addon";
pub const PROJECT_LABEL: &str = "zonegen/project";
pub const ENVIRONMENT_LABEL: &str = "zonegen/environment";
/// On a migration's pod, the name of its app.
pub const MIGRATION_LABEL: &str = "zonegen/migration";

/// The annotation that says why a Namespace is below the Pod Security level `restricted`.
pub const POD_SECURITY_REASON: &str = "zonegen/pod-security-reason";

// Annotations of an environment's Applications.
/// Says that the environment is only observed.
pub const OBSERVED: &str = "zonegen/observed";
/// Why it is paused.
pub const PAUSED: &str = "zonegen/paused";
/// Says that its AppProject has windows of freezes.
pub const FREEZES: &str = "zonegen/freezes";
/// Why it was let go.
pub const RETIRED: &str = "zonegen/retired";

/// What `adopt` writes for a repository that the cluster does not know.
pub const UNKNOWN_REPO: &str = "https://unknown.invalid";

/// The NetworkPolicy that closes a namespace.
pub const DEFAULT_DENY: &str = "default-deny";
/// Before an add-on's name, that of the policies that each environment has for it.
pub const ADDON_POLICY_PREFIX: &str = "allow-addon-";
/// After an add-on's name, that of its namespace, unless it is given another.
pub const ADDON_NAMESPACE_SUFFIX: &str = "-cpin";
