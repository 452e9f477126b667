//! Reads what runs in a cluster, for `adopt` and `verify --live`. It only ever asks to get and list.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;

use super::Kubectl;
use crate::kube::Lenient;
use crate::review::live::{Estate, Listing, LiveNamespace};
use crate::review::rendered::{Renderer, Rendering, Request};
use crate::text::{Error, Finding, Result, warning};

/// What the rules look at in a namespace.
const BUILT_IN: [&str; 19] = [
    "pods",
    "deployments.apps",
    "replicasets.apps",
    "statefulsets.apps",
    "daemonsets.apps",
    "jobs.batch",
    "cronjobs.batch",
    "horizontalpodautoscalers.autoscaling",
    "services",
    "ingresses.networking.k8s.io",
    "networkpolicies.networking.k8s.io",
    "configmaps",
    "secrets",
    "persistentvolumeclaims",
    "serviceaccounts",
    "roles.rbac.authorization.k8s.io",
    "rolebindings.rbac.authorization.k8s.io",
    "resourcequotas",
    "limitranges",
];

/// The same, where the cluster has their API groups.
const OF_OPERATORS: [&str; 6] = [
    "httproutes.gateway.networking.k8s.io",
    "grpcroutes.gateway.networking.k8s.io",
    "routes.route.openshift.io",
    "servicemonitors.monitoring.coreos.com",
    "podmonitors.monitoring.coreos.com",
    "ciliumnetworkpolicies.cilium.io",
];

/// Where the other ends of connections are looked for.
const OVERVIEW: &str =
    "namespaces,services,deployments.apps,statefulsets.apps,daemonsets.apps,cronjobs.batch";

/// By name.
type Namespaces = HashMap<String, Result<Arc<LiveNamespace>>>;

/// Each namespace is read once, when it is first asked for.
pub struct LiveCluster<'a> {
    kubectl: Kubectl<'a>,
    groups: Vec<String>,
    namespaces: Mutex<Namespaces>,
    overview: OnceLock<Result<Vec<Value>>>,
}

impl<'a> LiveCluster<'a> {
    /// Fails if the cluster does not answer.
    pub fn connect(kubectl: Kubectl<'a>) -> Result<Self> {
        let served = kubectl.get_path("/apis");
        let served = served.map_err(|fault| cannot_ask(kubectl, "its API groups", fault))?;
        let groups = served["groups"].items().iter();
        Ok(Self {
            kubectl,
            groups: groups
                .map(|group| group["name"].text().to_owned())
                .collect(),
            namespaces: Mutex::default(),
            overview: OnceLock::new(),
        })
    }

    /// `name` must be a valid name of a namespace.
    pub fn list(&self, name: &str) -> Result<Listing> {
        let kubectl = self.kubectl;
        let namespace = kubectl.get_path(&format!("/api/v1/namespaces/{name}"));
        let namespace = namespace
            .map_err(|fault| cannot_ask(kubectl, &format!("the namespace {name}"), fault))?;

        let is_served = |resource: &&str| {
            let (_, group) = resource.split_once('.').unwrap_or_default();
            self.groups.iter().any(|served| served == group)
        };
        let built_in = BUILT_IN.join(",");
        let mut objects = Vec::new();
        for resources in OF_OPERATORS
            .into_iter()
            .filter(is_served)
            .chain([&*built_in])
        {
            let listed = kubectl.list_in_namespace(resources, name);
            let listed = listed
                .map_err(|fault| cannot_ask(kubectl, &format!("the objects in {name}"), fault))?;
            objects.extend(listed.unwrap_or_default());
        }
        Ok(Listing { namespace, objects })
    }

    /// Has later questions about the namespace answered from this listing.
    pub fn remember(&self, name: &str, listing: Listing) -> Arc<LiveNamespace> {
        let live = Arc::new(LiveNamespace::new(listing));
        let mut known = self.known_namespaces();
        known.insert(name.to_owned(), Ok(Arc::clone(&live)));
        live
    }

    /// Argo CD's Applications, in every namespace.
    pub fn applications(&self) -> Result<Vec<Value>> {
        let listed = self.kubectl.list_in_cluster("applications.argoproj.io");
        listed.map_err(|fault| {
            cannot_ask(
                self.kubectl,
                "Argo CD's Applications in all namespaces",
                fault,
            )
        })
    }

    /// A warning if the other namespaces could not be listed. One can be judged without them, but
    /// its callers are then missed.
    pub fn doubt(&self) -> Option<Finding> {
        self.overview.get()?.as_ref().err()?;
        let message = "callers in other namespaces were not looked for, since their workloads cannot be listed";
        Some(warning(message).hint(format!(
            "use a context that may run `kubectl get -A {OVERVIEW}`"
        )))
    }

    fn known_namespaces(&self) -> MutexGuard<'_, Namespaces> {
        self.namespaces
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Estate for LiveCluster<'_> {
    fn namespace(&self, name: &str) -> Result<Arc<LiveNamespace>> {
        let mut known = self.known_namespaces();
        let read = || Ok(Arc::new(LiveNamespace::new(self.list(name)?)));
        known.entry(name.to_owned()).or_insert_with(read).clone()
    }

    fn overview(&self) -> &[Value] {
        let listed = self
            .overview
            .get_or_init(|| self.kubectl.list_in_cluster(OVERVIEW));
        listed.as_deref().unwrap_or_default()
    }
}

/// No source is fetched.
impl Renderer for LiveCluster<'_> {
    fn render(&self, _: &Request) -> Result<Rendering> {
        Ok(Rendering::default())
    }

    fn has_checkouts(&self) -> bool {
        false
    }

    fn is_local(&self, _: &Value) -> bool {
        false
    }

    fn estate(&self) -> Option<&dyn Estate> {
        Some(self)
    }
}

fn cannot_ask(kubectl: Kubectl, what: &str, mut fault: Error) -> Error {
    let context = match kubectl.context {
        Some(name) => format!("context {name}"),
        None => "the current context".to_owned(),
    };
    for finding in &mut fault.findings {
        finding.message = format!("cannot ask {context} for {what}: {}", finding.message);
    }
    fault
}
