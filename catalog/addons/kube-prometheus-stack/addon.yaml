description: Prometheus and Alertmanager, with their operator and the usual Kubernetes alerts
namespace: monitoring
podSecurity: restricted
options:
  retention:
    description: How long Prometheus keeps metrics
    type: string
    default: 10d
  replicas:
    description: Number of Prometheus pods, each of which scrapes everything
    type: integer
    default: 1
  persistence:
    description: Whether metrics and silences are on volumes, and so outlive their pods
    type: boolean
    default: true
  storage:
    description: Size of each Prometheus pod's volume
    type: quantity
    default: 50Gi
  storageClass:
    description: StorageClass of the volumes; the cluster's default if unset
    type: string
  nodeExporter:
    description: Whether to measure each node's CPU, memory and disks, which needs a privileged namespace
    type: boolean
    default: true
  controlPlane:
    description: >-
      Whether to scrape etcd, the scheduler, the controller manager and kube-proxy.
      Unless they run as pods and serve their metrics beyond localhost, their alerts fire without end.
    type: boolean
    default: false
  dashboardsNamespace:
    description: The namespace of the `grafana` add-on, to put the Kubernetes dashboards in; no dashboards if unset
    type: string
  alertmanager:
    description: Alertmanager, which groups alerts and sends them on
    type: object
    default: {}
    fields:
      enabled: {description: Install it, type: boolean, default: true}
      replicas: {description: Its replicas, type: integer, default: 1}
      ownConfig:
        description: Whether you supply its receivers, as the manual key alertmanager.yaml of the secret alertmanager-config
        type: boolean
        default: false
versions:
  "88.5.3":
    kubernetes: {min: "1.25"}
    images:
      operator: quay.io/prometheus-operator/prometheus-operator:v0.93.1
      configReloader: quay.io/prometheus-operator/prometheus-config-reloader:v0.93.1
      prometheus: quay.io/prometheus/prometheus:v3.14.0-distroless
      alertmanager: quay.io/prometheus/alertmanager:v0.34.0
      nodeExporter: quay.io/prometheus/node-exporter:v1.12.1-distroless
      kubeStateMetrics: registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.20.0
      certgen: ghcr.io/jkroepke/kube-webhook-certgen:1.8.7
      thanos: quay.io/thanos/thanos:v0.42.4
select:
  default: "88.5.3"
uninstall:
  - "# Metrics and silences are on these claims, and go with the namespace:"
  - kubectl -n NAMESPACE get persistentvolumeclaims
  - kubectl delete validatingwebhookconfiguration,mutatingwebhookconfiguration kube-prometheus-stack-admission
  - "# To reinstall, keep the CRDs: deleting them deletes every monitor and rule. On OpenShift they are the platform's, so skip both lines."
  - kubectl delete crd prometheuses.monitoring.coreos.com prometheusagents.monitoring.coreos.com alertmanagers.monitoring.coreos.com thanosrulers.monitoring.coreos.com
  - kubectl delete crd servicemonitors.monitoring.coreos.com podmonitors.monitoring.coreos.com probes.monitoring.coreos.com scrapeconfigs.monitoring.coreos.com prometheusrules.monitoring.coreos.com alertmanagerconfigs.monitoring.coreos.com
  - kubectl delete clusterrolebinding,clusterrole -l app.kubernetes.io/instance=kube-prometheus-stack
  - "# What it put in other namespaces. The operator made the last one, so that goes after the operator."
  - kubectl delete service,configmap --all-namespaces -l app.kubernetes.io/instance=kube-prometheus-stack
  - kubectl -n NAMESPACE delete deployment kube-prometheus-stack-operator
  - kubectl -n kube-system delete service kube-prometheus-stack-kubelet
