//! Where things are in the target's folder. These paths are released: to Argo CD, a file that
//! moves is an object that was deleted.
//!
//! A path has two halves. The [`Part`] says whose it is, and the [`File`] which of that part's
//! files it is. `docs/architecture.md` draws the whole tree.

use std::borrow::Cow;

use crate::text::is_within;

/// A part of the target, as `diff` groups changes and `--allow-delete` names them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part<'a> {
    Environment {
        project: &'a str,
        cluster: &'a str,
        name: &'a str,
    },
    Addon {
        cluster: &'a str,
        name: &'a str,
    },
    ConsoleBaseline {
        cluster: &'a str,
    },
    /// [`File::Marker`].
    Marker,
    /// [`Folder::Bootstrap`].
    Bootstrap,
    /// Any other folder or file at the top, by its name.
    Zone(&'a str),
}

impl<'a> Part<'a> {
    /// The part that a path below the target's folder belongs to.
    pub fn of(path: &'a str) -> Self {
        let steps: Vec<&str> = path.split('/').collect();
        match steps[..] {
            ["environments", project, cluster, name, _, ..] => Self::Environment {
                project,
                cluster,
                name,
            },
            ["platform", cluster, name, _, ..] => Self::Addon { cluster, name },
            ["console", "baseline", cluster, _, ..] => Self::ConsoleBaseline { cluster },
            [MARKER, ..] => Self::Marker,
            [BOOTSTRAP, ..] => Self::Bootstrap,
            [top, ..] => Self::Zone(top),
            [] => Self::Zone(path),
        }
    }

    /// What the path of each of its files starts with.
    pub fn prefix(self) -> String {
        match self {
            Self::Marker => MARKER.to_owned(),
            Self::Bootstrap => BOOTSTRAP.to_owned(),
            Self::Zone(top) => top.to_owned(),
            _ => self.folder(),
        }
    }

    /// The folder that its files are named from, with a final `/`. Empty for the zone's own parts.
    pub fn folder(self) -> String {
        match self {
            Self::Environment {
                project,
                cluster,
                name,
            } => format!("{}{cluster}/{name}/", project_folder(project)),
            Self::Addon { cluster, name } => format!("{}{name}/", platform_folder(cluster)),
            Self::ConsoleBaseline { cluster } => format!("console/baseline/{cluster}/"),
            Self::Marker | Self::Bootstrap | Self::Zone(_) => String::new(),
        }
    }

    /// The path of zonegen's own file in it: `zonegen.yaml`, `environment.yaml` or `addon.yaml`.
    pub fn parameters(self) -> Option<String> {
        match self {
            Self::Marker => Some(MARKER.to_owned()),
            Self::Environment { .. } => Some(self.folder() + &File::EnvironmentParameters.path()),
            Self::Addon { cluster, name } => {
                Some(platform_folder(cluster) + &File::AddonParameters { addon: name }.path())
            }
            Self::Bootstrap | Self::Zone(_) | Self::ConsoleBaseline { .. } => None,
        }
    }

    /// As `--allow-delete` and secrets' references name it.
    pub fn name(self) -> String {
        match self {
            Self::Environment { project, name, .. } => format!("{project}/{name}"),
            Self::Addon { cluster, name } => format!("platform/{cluster}/{name}"),
            Self::ConsoleBaseline { cluster } => format!("console/{cluster}"),
            Self::Marker => "zone".to_owned(),
            Self::Bootstrap | Self::Zone(_) => self.prefix(),
        }
    }

    /// The cluster that the part is deployed to. `None` for the zone's own parts, which go wherever
    /// Argo CD runs.
    pub fn cluster(self) -> Option<&'a str> {
        match self {
            Self::Environment { cluster, .. }
            | Self::Addon { cluster, .. }
            | Self::ConsoleBaseline { cluster } => Some(cluster),
            Self::Marker | Self::Bootstrap | Self::Zone(_) => None,
        }
    }
}

const MARKER: &str = "zonegen.yaml";
const BOOTSTRAP: &str = "bootstrap";
const SEALED_EXTENSION: &str = ".sops.yaml";

/// The folder of all of a project's environments, with a final `/`.
pub fn project_folder(project: &str) -> String {
    format!("environments/{project}/")
}

/// The folder of all of a cluster's add-ons, with a final `/`.
pub fn platform_folder(cluster: &str) -> String {
    format!("platform/{cluster}/")
}

/// The folder of one app's hooks that a file is in, if it is in one, with a final `/`.
pub fn hooks_folder_of(path: &str) -> Option<String> {
    let part @ Part::Environment { .. } = Part::of(path) else {
        return None;
    };
    let environment = part.folder();
    let below = path.strip_prefix(&environment)?;
    let (app, _) = below
        .strip_prefix(Folder::AllHooks.path().as_ref())?
        .strip_prefix('/')?
        .split_once('/')?;
    Some(format!("{environment}{}/", Folder::Hooks { app }.path()))
}

pub fn is_sealed_file(path: &str) -> bool {
    path.ends_with(SEALED_EXTENSION)
}

/// Whether the file may hold manifests that a user wrote: an overlay's, an add-on's or a claim.
pub fn holds_users_manifests(file: &str) -> bool {
    file.ends_with("/resources.yaml") || file == File::Claims.path()
}

/// A folder of the zone itself, of an environment, or of a cluster's platform.
#[derive(Clone, Copy)]
pub enum Folder<'a> {
    /// Of the zone: applied by hand.
    Bootstrap,
    /// Of the zone or of an environment: what goes into Argo CD's own namespace.
    ArgoCd,
    /// Of the zone: what the console's environments get.
    Console,
    ConsoleBaseline {
        cluster: &'a str,
    },
    ConsoleVaultChart,

    /// Of an environment: the namespace, and all that stays in it between syncs.
    Namespace,
    /// Of an environment: the hooks of all its apps.
    AllHooks,
    Hooks {
        app: &'a str,
    },
    /// Of an environment that was let go: it has no manifest.
    LetGo,

    /// Of a cluster: all of one add-on.
    Addon {
        name: &'a str,
    },
    AddonManifests {
        addon: &'a str,
    },
}

impl Folder<'_> {
    /// With no final `/`.
    pub fn path(self) -> Cow<'static, str> {
        match self {
            Self::Bootstrap => BOOTSTRAP.into(),
            Self::ArgoCd => "argocd".into(),
            Self::Console => "console".into(),
            Self::ConsoleBaseline { cluster } => format!("console/baseline/{cluster}").into(),
            Self::ConsoleVaultChart => "console/vault".into(),
            Self::Namespace => "namespace".into(),
            Self::AllHooks => "hooks".into(),
            Self::Hooks { app } => format!("hooks/{app}").into(),
            Self::LetGo => "let-go".into(),
            Self::Addon { name } => name.to_owned().into(),
            Self::AddonManifests { addon } => format!("{addon}/manifests").into(),
        }
    }

    pub fn holds(self, file: &str) -> bool {
        is_within(file, &self.path())
    }
}

/// A file of the zone itself, of an environment, or of a cluster's platform.
#[derive(Clone, Copy)]
pub enum File<'a> {
    // Of the zone
    /// Says that the folder is zonegen's, and whose zone's.
    Marker,
    ArgoCdValues,
    ArgoCdNamespace,
    ArgoCdAdmission,
    Root,
    ApplicationSet {
        name: &'a str,
    },
    Console,
    ConsoleBaseline {
        cluster: &'a str,
    },
    ConsoleVaultChart {
        file: &'a str,
    },

    // Of the zone or of an environment
    Projects,

    // Of an environment
    EnvironmentParameters,
    Applications,
    Namespace,
    Quota,
    Access,
    Policies,
    Claims,
    /// What overlays add.
    Resources,
    HookPolicies {
        app: &'a str,
    },
    Migration {
        app: &'a str,
    },
    ClaimWait {
        app: &'a str,
    },
    LetGoNote,

    // Of a cluster
    AddonParameters {
        addon: &'a str,
    },
    AddonValues {
        addon: &'a str,
        release: &'a str,
    },
    AddonNamespace {
        addon: &'a str,
    },
    AddonResources {
        addon: &'a str,
    },
    AdmissionPolicies,

    /// A SopsSecret, in any folder.
    Sealed {
        folder: Folder<'a>,
        secret: &'a str,
    },
}

impl File<'_> {
    pub fn path(self) -> Cow<'static, str> {
        match self {
            Self::Marker => MARKER.into(),
            Self::ArgoCdValues => "bootstrap/helm/argo-cd-values.yaml".into(),
            Self::ArgoCdNamespace => "bootstrap/namespace.yaml".into(),
            Self::ArgoCdAdmission => "bootstrap/admission.yaml".into(),
            Self::Root => "bootstrap/root.yaml".into(),
            Self::ApplicationSet { name } => format!("argocd/{name}.yaml").into(),
            Self::Console => "argocd/console.yaml".into(),
            Self::ConsoleBaseline { cluster } => {
                format!("console/baseline/{cluster}/network.yaml").into()
            }
            Self::ConsoleVaultChart { file } => format!("console/vault/{file}").into(),
            Self::Projects => "argocd/projects.yaml".into(),
            Self::EnvironmentParameters => "environment.yaml".into(),
            Self::Applications => "argocd/applications.yaml".into(),
            Self::Namespace => "namespace/namespace.yaml".into(),
            Self::Quota => "namespace/quota.yaml".into(),
            Self::Access => "namespace/access.yaml".into(),
            Self::Policies => "namespace/network.yaml".into(),
            Self::Claims => "namespace/claims.yaml".into(),
            Self::Resources => "namespace/resources.yaml".into(),
            Self::HookPolicies { app } => format!("hooks/{app}/network.yaml").into(),
            Self::Migration { app } => format!("hooks/{app}/migration.yaml").into(),
            Self::ClaimWait { app } => format!("hooks/{app}/wait.yaml").into(),
            Self::LetGoNote => "let-go/README".into(),
            Self::AddonParameters { addon } => format!("{addon}/addon.yaml").into(),
            Self::AddonValues { addon, release } => {
                format!("{addon}/helm/{release}-values.yaml").into()
            }
            Self::AddonNamespace { addon } => format!("{addon}/manifests/namespace.yaml").into(),
            Self::AddonResources { addon } => format!("{addon}/manifests/resources.yaml").into(),
            Self::AdmissionPolicies => "guardrails/manifests/admission.yaml".into(),
            Self::Sealed { folder, secret } => {
                format!("{}/secret-{secret}{SEALED_EXTENSION}", folder.path()).into()
            }
        }
    }
}
