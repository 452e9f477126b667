//! Clusters and their add-ons.

use serde_json::Value;

use super::{Origin, Peers, Ports, Resources, Secret, Settings};
use crate::kube::Level;
use crate::text::yaml::{Applied, Either, Map, Node, choice, record};
use crate::text::{Spanned, Text};

choice! {
    /// A distribution of Kubernetes. Each has a file in `catalog/distributions`.
    pub enum Distribution {
        Vanilla = "vanilla",
        Rke2 = "rke2",
        K3s = "k3s",
        OpenShift = "openshift",
        Gke = "gke",
    }
}

choice! {
    /// The cluster's network plugin, as far as it changes the policies.
    pub enum Cni {
        Standard = "standard",
        Cilium = "cilium",
    }
}

choice! {
    /// How a toleration matches a taint.
    pub enum Operator {
        Equal = "Equal",
        Exists = "Exists",
    }
}

choice! {
    /// What a taint does.
    pub enum Effect {
        NoSchedule = "NoSchedule",
        PreferNoSchedule = "PreferNoSchedule",
        NoExecute = "NoExecute",
    }
}

choice! {
    /// A named peer that an add-on can be.
    pub enum Provided {
        IngressController = "ingress-controller",
        Monitoring = "monitoring",
    }
}

record! {
    /// One Kubernetes cluster.
    pub struct Cluster {
        /// Its version, as `1.34` or `1.33.4+rke2r1`. It pins Pod Security and chooses add-on
        /// versions.
        kubernetes: Text,
        /// Says where DNS, the ingress controller and monitoring run. Default: `vanilla`.
        distribution: Option<Distribution>,
        /// With `cilium`, the API server and host names are allowed by a CiliumNetworkPolicy.
        /// Default: `standard`.
        cni: Option<Cni>,
        /// The URL at which Argo CD reaches it. Default for Argo CD's own cluster:
        /// `https://kubernetes.default.svc`.
        server: Option<Text>,
        /// The origin of Argo CD's connection settings for it, sealed as `argocd/cluster-<name>`;
        /// `zonegen cluster add` sets this.
        credentials: Option<Origin>,
        /// age recipients whose private keys the cluster's SOPS operator holds: one, or two during
        /// a rotation.
        recipients: Vec<Text>,
        /// The API server's real endpoints, for the peer `api-server`.
        api_server: Option<Spanned<ApiServer>>,
        /// Overrides the distribution's DNS.
        dns: Dns,
        /// Overrides the distribution's peer `ingress-controller`.
        ingress_controller: Option<Peers>,
        /// Overrides the distribution's peer `monitoring`.
        monitoring: Option<Peers>,
        /// Where the pods of every add-on run.
        scheduling: Scheduling,
        /// Platform tools by name: entries of the catalogue, or any other chart.
        addons: Map<Addon>,
        ..settings: Settings,
    }

    /// As `kubectl get endpointslice kubernetes -n default` shows them.
    pub struct ApiServer {
        /// The endpoints' addresses or CIDRs, not the Service's.
        addresses: Vec<Text>,
        /// The endpoints' port. Default: 6443, or any on Cilium.
        port: Option<Text>,
    }

    /// Where pods send DNS queries.
    pub struct Dns {
        /// The DNS pods.
        peers: Option<Peers>,
        /// Their ports.
        ports: Option<Ports>,
        /// With a node-local cache: its link-local address and the DNS Service's ClusterIP.
        node_local: Vec<Text>,
    }

    /// Scheduling for every component of every add-on, and for Argo CD.
    pub struct Scheduling {
        /// Tolerates the `control-plane` and `master` taints. Default: `false`.
        control_plane: Option<Spanned<bool>>,
        /// Pins pods to the node with this host name.
        node: Option<Text>,
        /// Labels that nodes must have.
        node_selector: Map<Text>,
        /// Further tolerations, as in a pod.
        tolerations: Vec<Spanned<Toleration>>,
        /// The size of each component.
        resources: Option<Spanned<Resources>>,
    }

    /// A taint that add-ons tolerate.
    pub struct Toleration {
        /// The taint's key.
        key: Option<String>,
        /// `Equal` or `Exists`.
        operator: Option<Operator>,
        /// The taint's value.
        value: Option<String>,
        /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
        effect: Option<Effect>,
    }

    /// An add-on. For a chart outside the catalogue, give `repo`, `version`, and `chart` or `path`.
    pub struct Addon {
        /// With `false`, a cluster does without one of the zone's add-ons. Default: `true`.
        enabled: Applied<Option<bool>>,
        /// Pins the chart's version, or with `path` the git revision.
        version: Option<Text>,
        /// Its namespace. Default: `<addon>-cpin`, unless the add-on needs another.
        namespace: Option<Text>,
        /// The catalogue entry's options; `zonegen catalog list <addon>` describes them.
        options: Option<Node>,
        /// Helm values to merge over zonegen's, nulls kept. Never a secret.
        values: Option<Node>,
        /// The same for each chart of an add-on that has several, by release name.
        chart_values: Map<Node>,
        /// Secrets in its namespace, sealed as `platform/<cluster>/<addon>/<name>`.
        secrets: Map<Secret>,
        /// Further manifests.
        resources: Vec<Spanned<Value>>,
        /// The Pod Security level of its namespace. Default: the catalogue's, or `restricted`.
        pod_security: Option<Level>,
        /// The Helm or git repository of a chart outside the catalogue.
        repo: Option<Text>,
        /// That chart's name in a Helm repository.
        chart: Option<Text>,
        /// That chart's folder in a git repository.
        path: Option<Text>,
        /// The private repositories that its Chart.yaml lists under `dependencies`.
        dependencies: Vec<Text>,
        /// The named peers that its pods are, in place of the distribution's. A name alone stands
        /// for every pod of its namespace.
        provides: Vec<Either<Provided, Provision>>,
        /// Namespaces beside its own that it writes to, such as `kube-system`.
        other_namespaces: Vec<Text>,
    }

    /// Some of an add-on's pods, as a named peer.
    pub struct Provision {
        /// The peer.
        peer: Provided,
        /// The pods' labels.
        pods: Map<Text>,
    }
}
