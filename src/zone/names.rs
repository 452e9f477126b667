//! The fixed names of what every zone has. Once released, none of them can change.

pub const PLATFORM_SET: &str = "cpin-appset";
pub const PLATFORM_PROJECT: &str = "cpin-project";
pub const ENVIRONMENT_SET: &str = "dso-appset";
/// The AppProject of the Applications that [`ENVIRONMENT_SET`] makes.
pub const PARENT_PROJECT: &str = "dso-project";
/// An ApplicationSet, and its AppProject.
pub const CONSOLE_GUARDRAILS: &str = "dso-guardrails";
/// An Application, and its AppProject.
pub const CONSOLE_VAULT: &str = "dso-vault";

pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const ZONE_LABEL: &str = "zonegen/zone";
pub const CLUSTER_LABEL: &str = "zonegen/cluster";
pub const ADDON_LABEL: &str = "zonegen/addon";
pub const PROJECT_LABEL: &str = "zonegen/project";
pub const ENVIRONMENT_LABEL: &str = "zonegen/environment";
pub const POD_SECURITY_REASON: &str = "zonegen/pod-security-reason";

/// The credential that `bootstrap` applies. It is in no repository, so no sync can cut Argo CD off from git.
pub const BOOTSTRAP_CREDENTIAL: &str = "zonegen-bootstrap";
