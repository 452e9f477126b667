//! Gives a cluster what cannot come from git: the SOPS operator's key and, where Argo CD runs,
//! Argo CD itself, its first credentials, and the root Application.

mod delete_hooks;
mod guards;
mod manifests;
mod repositories;

use std::path::PathBuf;

use secrecy::zeroize::Zeroizing;
use serde_json::Value;

use super::Kubectl;
use super::helm::{self, Helm};
use crate::compile::Compiler;
use crate::compile::layout::File;
use crate::kube::{Kind, Manifest};
use crate::repo::workspace::Workspace;
use crate::text::{Result, yaml};
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::BOOTSTRAP_CREDENTIAL;

/// The Secret with the cluster's private keys, which the catalogue's `sops` add-on mounts.
const AGE_KEY_SECRET: &str = "sops-age-key";

/// The manifests that bootstrap one cluster. They hold private keys and passwords in clear.
pub struct Bootstrap<'a> {
    zone: &'a Zone,
    cluster: &'a Cluster,
    /// In the order in which they must be applied.
    manifests: Vec<Value>,
}

pub struct ApplyOptions<'a> {
    /// The context of the kubeconfig to apply to.
    pub context: &'a str,
    /// Leave Argo CD's own installation as it is.
    pub skip_helm: bool,
    /// Take over an installation that cpin-external-cluster made.
    pub adopt: bool,
    /// Replace another cluster's key, or point the root Application elsewhere.
    pub force: bool,
}

/// What [`Bootstrap::apply`] tells its caller on the way.
pub enum Event<'a> {
    ArgoCdIsAlreadyInstalled,
    HelmIsStarting { chart_version: &'a str },
}

impl<'a> Bootstrap<'a> {
    /// Makes the manifests, without contacting any cluster. Private keys are looked for in
    /// `key_files` and in the usual places.
    pub fn prepare(
        workspace: &Workspace,
        compiler: &'a Compiler,
        cluster: &'a Cluster,
        key_files: &[PathBuf],
    ) -> Result<Self> {
        Ok(Self {
            zone: &compiler.zone,
            cluster,
            manifests: manifests::for_cluster(workspace, compiler, cluster, key_files)?,
        })
    }

    /// Installs Argo CD if it runs on this cluster, then applies the manifests. Returns kubectl's
    /// line for each manifest. Running this again is safe.
    pub fn apply(&self, options: &ApplyOptions, tell: impl Fn(Event)) -> Result<String> {
        let kubectl = Kubectl {
            context: Some(options.context),
        };
        if !options.force {
            guards::check_key_owner(self, &kubectl)?;
            guards::check_root_source(self, &kubectl)?;
        }

        // Argo CD comes first, since its chart defines the kinds of some of the manifests.
        if self.is_for_argocd() {
            self.install_argocd(&kubectl, options, tell)?;
        }
        let applied = kubectl.apply(&self.to_yaml())?;
        if self.is_for_argocd() {
            delete_hooks::disarm(self.zone, &kubectl)?;
        }
        Ok(applied)
    }

    pub fn to_yaml(&self) -> Zeroizing<String> {
        let mut text = Zeroizing::new(String::new());
        for manifest in &self.manifests {
            text.push_str("---\n");
            yaml::emit(&mut text, manifest);
        }
        text
    }

    /// The command by which a user installs Argo CD, with the values that `build` puts in `out/`.
    pub fn helm_command(&self) -> String {
        let zone = self.zone;
        let values_file = File::ArgoCdValues.path();
        let values_file = format!("out/{}/{}/{values_file}", zone.name, zone.target.path);
        helm::install_command(&zone.argocd, &values_file)
    }

    pub fn is_empty(&self) -> bool {
        self.manifests.is_empty()
    }

    /// Whether Argo CD runs on this cluster.
    pub fn is_for_argocd(&self) -> bool {
        self.zone.runs_argocd(self.cluster)
    }

    /// Whether Argo CD gets a credential for the target.
    pub fn has_credential(&self) -> bool {
        self.manifests
            .iter()
            .any(|manifest| manifest.name() == BOOTSTRAP_CREDENTIAL)
    }

    fn install_argocd(
        &self,
        kubectl: &Kubectl,
        options: &ApplyOptions,
        tell: impl Fn(Event),
    ) -> Result<()> {
        let argocd = &self.zone.argocd;

        // A cluster that knows what an ApplicationSet is has Argo CD.
        let live_sets =
            kubectl.list_in_namespace("applicationsets.argoproj.io", &argocd.namespace)?;
        if let Some(live_sets) = live_sets {
            guards::check_application_sets(self.zone, &live_sets, kubectl, options.adopt)?;
            tell(Event::ArgoCdIsAlreadyInstalled);
        }
        if options.skip_helm {
            return Ok(());
        }

        tell(Event::HelmIsStarting {
            chart_version: &argocd.chart.version,
        });
        let helm = Helm {
            context: options.context,
            take_ownership: options.adopt,
        };
        helm.install(argocd)
    }

    fn manifest(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.manifests
            .iter()
            .find(|manifest| manifest.is(kind) && manifest.name() == name)
    }
}
