//! One row for each known kind.

use super::{Kind, WHOLE_OBJECT, cluster, namespaced};

/// Declares each kind as a constant, and all of them as `KNOWN`.
macro_rules! kinds {
    ($($constant:ident = $kind:expr;)+) => {
        $(pub const $constant: Kind = $kind;)+
        pub(super) static KNOWN: &[Kind] = &[$($constant),+];
    };
}

kinds! {
    // Workloads
    POD = namespaced("", "Pod").pods_at(WHOLE_OBJECT);
    POD_TEMPLATE = namespaced("", "PodTemplate").pods_at("/template");
    REPLICATION_CONTROLLER = namespaced("", "ReplicationController");
    DAEMON_SET = namespaced("apps", "DaemonSet").immutable(&["/spec/selector"]);
    DEPLOYMENT = namespaced("apps", "Deployment").immutable(&["/spec/selector"]);
    REPLICA_SET = namespaced("apps", "ReplicaSet");
    STATEFUL_SET = namespaced("apps", "StatefulSet").immutable(&STATEFUL_SET_IDENTITY);
    JOB = namespaced("batch", "Job")
        .version("v1")
        .immutable(&["/spec/template", "/spec/selector", "/spec/completions"]);
    CRON_JOB = namespaced("batch", "CronJob").pods_at("/spec/jobTemplate/spec/template");
    HORIZONTAL_POD_AUTOSCALER = namespaced("autoscaling", "HorizontalPodAutoscaler")
        .replaceable()
        .inert();
    POD_DISRUPTION_BUDGET = namespaced("policy", "PodDisruptionBudget").replaceable().inert();

    // The rest of the core group
    CONFIG_MAP = namespaced("", "ConfigMap").version("v1").replaceable();
    LIMIT_RANGE = namespaced("", "LimitRange").version("v1").replaceable().inert();
    NAMESPACE = cluster("", "Namespace").version("v1").holds_data();
    NODE = cluster("", "Node");
    PERSISTENT_VOLUME = cluster("", "PersistentVolume").holds_data();
    PERSISTENT_VOLUME_CLAIM = namespaced("", "PersistentVolumeClaim")
        .holds_data()
        .inert()
        .immutable(&["/spec/storageClassName", "/spec/accessModes", "/spec/volumeMode"]);
    RESOURCE_QUOTA = namespaced("", "ResourceQuota")
        .version("v1")
        .replaceable()
        .immutable(&["/spec/scopes"]);
    SECRET = namespaced("", "Secret").version("v1").immutable(&["/type"]);
    SERVICE = namespaced("", "Service").replaceable().immutable(&["/spec/clusterIP"]);
    SERVICE_ACCOUNT = namespaced("", "ServiceAccount").version("v1").replaceable().inert();

    // Networking
    INGRESS = namespaced("networking.k8s.io", "Ingress").replaceable();
    ENDPOINTS = namespaced("", "Endpoints").replaceable();
    ENDPOINT_SLICE = namespaced("discovery.k8s.io", "EndpointSlice").replaceable();
    INGRESS_CLASS = cluster("networking.k8s.io", "IngressClass").immutable(&["/spec/controller"]);
    NETWORK_POLICY = namespaced("networking.k8s.io", "NetworkPolicy").version("v1").replaceable();
    GATEWAY_CLASS = cluster("gateway.networking.k8s.io", "GatewayClass");
    HTTP_ROUTE = namespaced("gateway.networking.k8s.io", "HTTPRoute").replaceable();
    GRPC_ROUTE = namespaced("gateway.networking.k8s.io", "GRPCRoute").replaceable();
    OPENSHIFT_ROUTE = namespaced("route.openshift.io", "Route").replaceable();
    ISTIO_VIRTUAL_SERVICE = namespaced("networking.istio.io", "VirtualService").replaceable();
    ISTIO_DESTINATION_RULE = namespaced("networking.istio.io", "DestinationRule").replaceable();
    CILIUM_NETWORK_POLICY =
        namespaced("cilium.io", "CiliumNetworkPolicy").version("v2").replaceable();
    CILIUM_CLUSTERWIDE_NETWORK_POLICY = cluster("cilium.io", "CiliumClusterwideNetworkPolicy");
    CALICO_NETWORK_POLICY = namespaced("projectcalico.org", "NetworkPolicy").replaceable();
    CALICO_CRD_NETWORK_POLICY = namespaced("crd.projectcalico.org", "NetworkPolicy").replaceable();
    CALICO_GLOBAL_NETWORK_POLICY = cluster("projectcalico.org", "GlobalNetworkPolicy");
    CALICO_CRD_GLOBAL_NETWORK_POLICY = cluster("crd.projectcalico.org", "GlobalNetworkPolicy");
    ADMIN_NETWORK_POLICY = cluster("policy.networking.k8s.io", "AdminNetworkPolicy");
    BASELINE_ADMIN_NETWORK_POLICY =
        cluster("policy.networking.k8s.io", "BaselineAdminNetworkPolicy");
    ANTREA_NETWORK_POLICY = namespaced("crd.antrea.io", "NetworkPolicy").replaceable();

    // Rights
    ROLE = namespaced("rbac.authorization.k8s.io", "Role").version("v1").replaceable();
    ROLE_BINDING =
        namespaced("rbac.authorization.k8s.io", "RoleBinding").version("v1").replaceable();
    CLUSTER_ROLE = cluster("rbac.authorization.k8s.io", "ClusterRole").replaceable();
    CLUSTER_ROLE_BINDING = cluster("rbac.authorization.k8s.io", "ClusterRoleBinding").replaceable();
    OPENSHIFT_ROLE = namespaced("authorization.openshift.io", "Role").replaceable();
    OPENSHIFT_ROLE_BINDING = namespaced("authorization.openshift.io", "RoleBinding").replaceable();
    OPENSHIFT_CLUSTER_ROLE = cluster("authorization.openshift.io", "ClusterRole").replaceable();
    OPENSHIFT_CLUSTER_ROLE_BINDING =
        cluster("authorization.openshift.io", "ClusterRoleBinding").replaceable();
    SECURITY_CONTEXT_CONSTRAINTS = cluster("security.openshift.io", "SecurityContextConstraints");
    CERTIFICATE_SIGNING_REQUEST = cluster("certificates.k8s.io", "CertificateSigningRequest");

    // Admission
    MUTATING_ADMISSION_POLICY = cluster("admissionregistration.k8s.io", "MutatingAdmissionPolicy");
    MUTATING_ADMISSION_POLICY_BINDING =
        cluster("admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding");
    MUTATING_WEBHOOK_CONFIGURATION =
        cluster("admissionregistration.k8s.io", "MutatingWebhookConfiguration");
    VALIDATING_ADMISSION_POLICY =
        cluster("admissionregistration.k8s.io", "ValidatingAdmissionPolicy")
        .version("v1")
        .replaceable();
    VALIDATING_ADMISSION_POLICY_BINDING =
        cluster("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding")
        .version("v1")
        .replaceable();
    VALIDATING_WEBHOOK_CONFIGURATION =
        cluster("admissionregistration.k8s.io", "ValidatingWebhookConfiguration");

    // Storage
    CSI_DRIVER = cluster("storage.k8s.io", "CSIDriver").immutable(&["/spec/attachRequired"]);
    CSI_NODE = cluster("storage.k8s.io", "CSINode");
    STORAGE_CLASS = cluster("storage.k8s.io", "StorageClass")
        .replaceable()
        .immutable(&["/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"]);
    VOLUME_ATTACHMENT = cluster("storage.k8s.io", "VolumeAttachment");
    VOLUME_ATTRIBUTES_CLASS = cluster("storage.k8s.io", "VolumeAttributesClass");
    VOLUME_SNAPSHOT_CLASS = cluster("snapshot.storage.k8s.io", "VolumeSnapshotClass");

    // The API server and the scheduler
    CUSTOM_RESOURCE_DEFINITION = cluster("apiextensions.k8s.io", "CustomResourceDefinition")
        .holds_data()
        .immutable(&["/spec/scope", "/spec/names/kind"]);
    API_SERVICE = cluster("apiregistration.k8s.io", "APIService");
    FLOW_SCHEMA = cluster("flowcontrol.apiserver.k8s.io", "FlowSchema");
    PRIORITY_LEVEL_CONFIGURATION =
        cluster("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration");
    RUNTIME_CLASS = cluster("node.k8s.io", "RuntimeClass");
    DEVICE_CLASS = cluster("resource.k8s.io", "DeviceClass");
    PRIORITY_CLASS = cluster("scheduling.k8s.io", "PriorityClass")
        .replaceable()
        .immutable(&["/value"]);
    OPENSHIFT_NODE_CONFIGURATION = cluster("config.openshift.io", "Node");

    // Argo CD
    APP_PROJECT = namespaced("argoproj.io", "AppProject").version("v1alpha1");
    APPLICATION = namespaced("argoproj.io", "Application").version("v1alpha1").holds_data();
    APPLICATION_SET = namespaced("argoproj.io", "ApplicationSet").version("v1alpha1").holds_data();

    // Operators that make Secrets
    SOPS_SECRET = namespaced("isindir.github.com", "SopsSecret").version("v1alpha3");
    SEALED_SECRET = namespaced("bitnami.com", "SealedSecret");
    EXTERNAL_SECRET = namespaced("external-secrets.io", "ExternalSecret");
    CLUSTER_SECRET_STORE = cluster("external-secrets.io", "ClusterSecretStore");
    VAULT_AUTH = namespaced("secrets.hashicorp.com", "VaultAuth");
    VAULT_CONNECTION = namespaced("secrets.hashicorp.com", "VaultConnection");
    VAULT_DYNAMIC_SECRET = namespaced("secrets.hashicorp.com", "VaultDynamicSecret");
    VAULT_STATIC_SECRET = namespaced("secrets.hashicorp.com", "VaultStaticSecret");
    CERTIFICATE = namespaced("cert-manager.io", "Certificate");
    ISSUER = namespaced("cert-manager.io", "Issuer").replaceable();
    CLUSTER_ISSUER = cluster("cert-manager.io", "ClusterIssuer").replaceable();

    // CloudNativePG
    CNPG_CLUSTER = namespaced("postgresql.cnpg.io", "Cluster");

    // Prometheus Operator
    POD_MONITOR = namespaced("monitoring.coreos.com", "PodMonitor").replaceable().inert();
    PROMETHEUS_RULE = namespaced("monitoring.coreos.com", "PrometheusRule").replaceable().inert();
    SERVICE_MONITOR = namespaced("monitoring.coreos.com", "ServiceMonitor").replaceable().inert();

    // Logging operator, whose kinds are namespaced despite their names
    CLUSTER_FLOW = namespaced("logging.banzaicloud.io", "ClusterFlow");
    CLUSTER_OUTPUT = namespaced("logging.banzaicloud.io", "ClusterOutput");

    // Kyverno
    KYVERNO_POLICY = namespaced("kyverno.io", "Policy").replaceable();
    KYVERNO_CLUSTER_POLICY = cluster("kyverno.io", "ClusterPolicy").replaceable();

    // Wrong on purpose: these two are cluster-scoped. But scope decides an object's file and
    // namespace in the target, and released targets hold them as namespaced.
    KYVERNO_MUTATING_POLICY = namespaced("policies.kyverno.io", "MutatingPolicy").replaceable();
    KYVERNO_VALIDATING_POLICY = namespaced("policies.kyverno.io", "ValidatingPolicy").replaceable();
}

const STATEFUL_SET_IDENTITY: [&str; 4] = [
    "/spec/selector",
    "/spec/serviceName",
    "/spec/podManagementPolicy",
    "/spec/volumeClaimTemplates",
];
