//! What an environment inherits: zone, then cluster, then project, then its own.

use std::sync::Arc;

use serde_json::Value;

use super::{Egress, Ingress};
use crate::kube::Level;
use crate::text::yaml::{Either, Map, choice, record};
use crate::text::{Spanned, Text};

choice! {
    /// How far an environment has been taken over.
    pub enum Stage {
        Enforce = "enforce",
        Observe = "observe",
    }
}

choice! {
    /// What a project's groups may do with kubectl.
    pub enum Kubectl {
        None = "none",
        View = "view",
        Debug = "debug",
    }
}

record! {
    /// Maps merge, and the nearest value wins. Network rules, freezes, shared secrets, overlays and
    /// waivers add up.
    pub struct Settings {
        /// Who may see and sync the apps.
        groups: Groups,
        /// What each environment may use.
        quota: Quota,
        /// Requests and limits for containers that set none. Default: requests 100m and 128Mi,
        /// limits 500m and 512Mi, within the quota.
        container_defaults: Resources,
        /// The Pod Security level. Default: `restricted`; a weaker one needs a reason.
        #[only_in = "zone.yaml"]
        pod_security: Option<Spanned<Either<Level, PodSecurity>>>,
        /// Rules for every pod of the namespace.
        network: Network,
        /// Whether Argo CD syncs the apps by itself. Default: `true`.
        autosync: Option<Spanned<bool>>,
        /// With `observe`, a namespace that exists already gets no policy, quota or enforced Pod
        /// Security level, and its apps are not synced by themselves. Default: `enforce`.
        #[only_in = "zone.yaml"]
        stage: Option<Spanned<Stage>>,
        /// Why Argo CD must neither sync nor heal, until this line is removed. No nearer level can
        /// lift it.
        paused: Option<Text>,
        /// Windows in which Argo CD syncs nothing by itself.
        freeze: Vec<Freeze>,
        /// Joins the service mesh of the cluster's `istio` add-on. Default: `false`.
        mesh: Option<Spanned<bool>>,
        /// Forbids apps to ship NetworkPolicies. This also turns off the PreSync copies of their
        /// rules. Default: `false`.
        #[only_in = "zone.yaml"]
        strict: Option<Spanned<bool>>,
        /// Refuses any build that removes the environment. Default: `false`.
        #[only_in = "zone.yaml"]
        protected: Option<Spanned<bool>>,
        /// Lets apps ship SopsSecrets, and so have any sealed secret of the cluster decrypted.
        /// Default: `false`.
        #[only_in = "zone.yaml"]
        allow_sops_secrets: Option<Spanned<bool>>,
        /// The zone's `secrets` that the namespace gets.
        #[only_in = "zone.yaml"]
        shared_secrets: Vec<Text>,
        /// Has `build --push` first verify the environments and add-ons that it changes. Default:
        /// `false`.
        #[only_in = "zone.yaml"]
        verify: Option<Spanned<bool>>,
        /// Labels of the Namespace.
        labels: Map<Text>,
        /// Annotations of the Namespace.
        annotations: Map<Text>,
        /// Folders of `overlays/` to apply.
        #[only_in = "zone.yaml"]
        overlays: Vec<Text>,
        /// Values for the overlays' templates.
        vars: Arc<Map<Value>>,
        /// Findings to silence. A project's own file may waive only warnings.
        waive: Vec<Waiver>,
    }

    /// A window in which Argo CD syncs only when someone asks.
    pub struct Freeze {
        /// When it starts, in cron's five fields: `0 18 * * fri`.
        schedule: Text,
        /// How long it lasts, as `90m`, `62h` or `14d`.
        duration: Text,
        /// The schedule's time zone, as `Europe/Paris`. Default: `UTC`.
        time_zone: Option<Text>,
    }

    /// Silences findings that someone has judged and accepted.
    pub struct Waiver {
        /// The findings' code, as `zonegen codes` lists it.
        code: Text,
        /// Only findings about this object, as `Kind/name`, in which `*` is any text.
        /// Default: every finding of the code.
        object: Option<Text>,
        /// Only findings about this field of the object, as a JSON pointer. A waiver of a plaintext
        /// secret needs it. Default: every field.
        field: Option<Text>,
        /// Why the findings are acceptable, for whoever reads this later.
        reason: Text,
    }

    /// Groups of the identity provider.
    pub struct Groups {
        /// May get and sync apps, run actions and read logs.
        read_write: Option<Vec<Text>>,
        /// May get apps and read logs.
        read_only: Option<Vec<Text>>,
        /// With `view`, both may read the namespace with kubectl, Secrets excepted. `debug` adds exec
        /// and port-forward for `readWrite`. Default: `none`.
        kubectl: Option<Spanned<Kubectl>>,
    }

    /// A ResourceQuota. CPU and memory bound requests and limits alike.
    pub struct Quota {
        /// Cores, as `2` or `500m`.
        cpu: Option<Text>,
        /// Memory, as `4Gi`.
        memory: Option<Text>,
        /// Devices of `nvidia.com/gpu`.
        gpu: Option<Text>,
        /// The sum of all volume claims, as `50Gi`.
        storage: Option<Text>,
    }

    /// A container's size.
    pub struct Resources {
        /// What it is sure to get.
        requests: Amounts,
        /// What it may use at most.
        limits: Amounts,
    }

    /// CPU and memory.
    pub struct Amounts {
        /// Cores, as `2` or `500m`.
        cpu: Option<Text>,
        /// Memory, as `256Mi`.
        memory: Option<Text>,
    }

    /// A Pod Security level with its reason.
    pub struct PodSecurity {
        /// The level to enforce.
        level: Level,
        /// Why `restricted` will not do; it is recorded on the Namespace.
        reason: Option<String>,
    }

    /// Traffic to allow besides DNS, since a namespace denies all by default.
    pub struct Network {
        /// Whether pods of one namespace may talk to each other. Default: `true`.
        same_namespace: Option<Spanned<bool>>,
        /// Who may connect to any pod.
        ingress: Vec<Spanned<Ingress>>,
        /// Where any pod may connect.
        egress: Vec<Spanned<Egress>>,
    }
}
