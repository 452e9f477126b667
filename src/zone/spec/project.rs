//! Projects, their environments and their apps.

use serde_json::Value;

use super::{Egress, Ingress, Limits, Location, Resources, Secret, Settings};
use crate::text::yaml::{Applied, Either, Map, Node, choice, record};
use crate::text::{Spanned, Text};

choice! {
    /// How Argo CD renders a source.
    pub enum SourceType {
        Helm = "helm",
        Kustomize = "kustomize",
        Directory = "directory",
    }
}

record! {
    /// A tenant: apps and secrets, and the environments that they are deployed to.
    pub struct Project {
        /// Presets to merge under its own fields. Of two, the later wins.
        r#use: Applied<Vec<Text>>,
        /// What the project is.
        description: Option<String>,
        /// The apps of every environment, by name.
        apps: Map<App>,
        /// The secrets of every environment, by name. Each environment has values of its own.
        secrets: Map<Secret>,
        /// The environments, by name.
        environments: Map<Environment>,
        /// Ceilings for its own file. Each replaces the zone's.
        #[only_in = "zone.yaml"]
        limits: Option<Spanned<Limits>>,
        ..settings: Settings,
    }

    /// One namespace on one cluster.
    pub struct Environment {
        /// Presets to merge under its own fields. Of two, the later wins.
        r#use: Applied<Vec<Text>>,
        /// Its cluster; needed where there are several.
        cluster: Option<Text>,
        /// Its namespace. Default: `<project>-<environment>`.
        #[only_in = "zone.yaml"]
        namespace: Option<Text>,
        /// Overrides of the project's apps, and apps of its own.
        apps: Map<App>,
        /// Overrides of the project's secrets, and secrets of its own.
        secrets: Map<Secret>,
        ..settings: Settings,
    }

    /// One Argo CD Application.
    pub struct App {
        /// Presets to merge under its own fields. Of two, the later wins.
        r#use: Applied<Vec<Text>>,
        /// Whether the app is deployed. Default: `true`.
        enabled: Option<bool>,
        /// Where its manifests come from.
        source: Source,
        /// Whether Argo CD syncs it by itself. Default: the environment's `autosync`.
        autosync: Option<Spanned<bool>>,
        /// The labels of its pods, hook Jobs included; needed for network rules. `{}` means every
        /// pod.
        selector: Option<Spanned<Map<Text>>>,
        /// Who may connect to it.
        ingress: Vec<Spanned<Ingress>>,
        /// Where it may connect.
        egress: Vec<Spanned<Egress>>,
        /// What must happen before its manifests are applied.
        pre_sync: PreSync,
        /// Fields that something in the cluster changes, and that Argo CD must not count as drift.
        /// The project's and the environment's add up.
        ignore_differences: Vec<Spanned<IgnoredDifference>>,
        /// Argo CD's sync options, such as `ServerSideApply=true`. Those that lower a guard are
        /// refused.
        sync_options: Option<Vec<Text>>,
    }

    /// An entry of an Application's `ignoreDifferences`.
    pub struct IgnoredDifference {
        /// The objects' API group. Default: the core group.
        group: Option<Text>,
        /// Their kind, or `*`.
        kind: Text,
        /// Only the object of this name.
        name: Option<Text>,
        /// Only objects in this namespace.
        namespace: Option<Text>,
        /// The fields, as `/spec/replicas`.
        json_pointers: Vec<Text>,
        /// The fields, as jq paths.
        jq_path_expressions: Vec<Text>,
        /// Every field that one of these managers owns.
        managed_fields_managers: Vec<Text>,
    }

    /// A folder of a git repository, or a chart of a Helm repository.
    pub struct Source {
        /// The repository's URL.
        repo: Option<Text>,
        /// A branch, tag or commit; for `chart`, its version.
        revision: Option<Text>,
        /// The folder in a git repository; `.` is its root. It replaces an inherited `chart`.
        path: Option<Location>,
        /// The chart in a Helm repository. It replaces an inherited `path`.
        chart: Option<Location>,
        /// What the source holds. Default: `helm`.
        r#type: Option<Spanned<SourceType>>,
        /// The Helm release. Default: the app's name.
        release_name: Option<Text>,
        /// Helm value files, relative to `path`.
        value_files: Option<Spanned<Vec<Text>>>,
        /// Helm value files in another repository. They come after `valueFiles`.
        values_from: Option<Spanned<ValuesFrom>>,
        /// The private repositories that the chart's Chart.yaml lists under `dependencies`.
        dependencies: Option<Spanned<Vec<Text>>>,
        /// Helm values. Never a secret.
        values: Option<Node>,
        /// Whether a `directory` source includes its subfolders. Default: `false`.
        recurse: Option<Spanned<bool>>,
        /// Images for a `kustomize` source, as `name:tag`, `name@digest` or `old=new:tag`. An
        /// environment's replaces the project's of the same name.
        images: Option<Spanned<Vec<Text>>>,
    }

    /// Value files in a git repository.
    pub struct ValuesFrom {
        /// The repository's URL.
        repo: Option<Text>,
        /// A branch, tag or commit.
        revision: Option<Text>,
        /// The files, from the repository's root. The last wins.
        files: Option<Vec<Text>>,
    }

    /// What is applied before an app's manifests, in order: claims, network policies, RBAC, a
    /// ServiceAccount and the migration.
    pub struct PreSync {
        /// Manifests that ask an add-on for something, such as a database. They come first and are
        /// never deleted.
        claims: Option<Vec<Spanned<Value>>>,
        /// Secrets that must exist before the migration starts, besides those that it reads.
        wait_for_secrets: Option<Vec<Text>>,
        /// A Job to run before each sync.
        migration: Option<Spanned<Migration>>,
    }

    /// The migration Job's container.
    pub struct Migration {
        /// Its image, with a tag or digest.
        image: Option<Text>,
        /// Its command. Default: the image's.
        command: Option<Vec<String>>,
        /// Environment variables: text, or a key of a Secret.
        env: Map<Either<Text, SecretKey>>,
        /// Secrets whose keys all become environment variables.
        env_from: Option<Vec<Text>>,
        /// Secrets to pull its images with, besides the environment's own for their registries.
        image_pull_secrets: Option<Vec<Text>>,
        /// Labels of its pod, besides the app's `selector`.
        labels: Map<Text>,
        /// After this long the Job fails, waiting included. Default: 600.
        deadline_seconds: Option<Spanned<u32>>,
        /// Its size. Default: the environment's `containerDefaults`.
        resources: Option<Resources>,
    }

    /// One key of a Secret in the environment's namespace.
    pub struct SecretKey {
        /// The Secret's name.
        secret: Text,
        /// The key.
        key: Text,
    }
}
