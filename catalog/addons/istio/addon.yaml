description: "The Istio service mesh, for environments with `mesh: true`"
# Istio's tools and the names of its webhooks assume this namespace.
namespace: istio-system
# The CNI plug-in and ztunnel are node agents.
podSecurity: privileged
options:
  profile:
    description: default has sidecars and an ingress gateway; demo adds an egress gateway and access logs; minimal has no gateway; ambient has ztunnel in place of sidecars
    type: string
    choices: [default, demo, minimal, ambient]
    default: default
  cni:
    description: Install the CNI plug-in; without it, sidecars are admitted only in privileged namespaces
    type: boolean
    default: true
  replicas: {description: Replicas of istiod, type: integer, default: 1}
  sidecar:
    description: The limits of each pod's sidecar, which count against its environment's quota
    type: object
    default: {}
    fields:
      cpu: {description: At least the 100m that it requests, type: string, default: 500m}
      memory: {description: At least the 128Mi that it requests, type: quantity, default: 512Mi}
  gateway:
    description: The ingress gateway
    type: object
    default: {}
    fields:
      enabled: {description: Install it; by default the profile decides, type: boolean}
      replicas: {description: Its replicas, type: integer, default: 1}
      serviceType:
        description: The type of its Service
        type: string
        choices: [LoadBalancer, NodePort, ClusterIP]
        default: LoadBalancer
      ingressController: {description: Make the peer `ingress-controller` mean this gateway, type: boolean, default: false}
# The ranges are those of each release's announcement. Istio is upgraded in place one minor at a time, so none is left out.
versions:
  "1.30.3":
    kubernetes: {min: "1.32", max: "1.36"}
    images:
      pilot: docker.io/istio/pilot:1.30.3-distroless
      proxy: docker.io/istio/proxyv2:1.30.3-distroless
      cni: docker.io/istio/install-cni:1.30.3-distroless
      ztunnel: docker.io/istio/ztunnel:1.30.3-distroless
  "1.29.6":
    kubernetes: {min: "1.31", max: "1.35"}
    images:
      pilot: docker.io/istio/pilot:1.29.6-distroless
      proxy: docker.io/istio/proxyv2:1.29.6-distroless
      cni: docker.io/istio/install-cni:1.29.6-distroless
      ztunnel: docker.io/istio/ztunnel:1.29.6-distroless
  "1.28.10":
    kubernetes: {min: "1.29", max: "1.34"}
    images:
      pilot: docker.io/istio/pilot:1.28.10-distroless
      proxy: docker.io/istio/proxyv2:1.28.10-distroless
      cni: docker.io/istio/install-cni:1.28.10-distroless
      ztunnel: docker.io/istio/ztunnel:1.28.10-distroless
select:
  "1.29": "1.28.10"
  "1.30": "1.28.10"
  "1.31": "1.29.6"
  default: "1.30.3"
uninstall:
  - "# First take `mesh: true` off every environment and restart its pods: a proxy cannot renew its certificate without istiod."
  - kubectl delete mutatingwebhookconfiguration,validatingwebhookconfiguration -l app.kubernetes.io/part-of=istio
  - "# The CNI agent takes its plug-in off each node as it stops, so let it finish while it still has its rights."
  - kubectl -n NAMESPACE delete daemonset,deployment -l app.kubernetes.io/part-of=istio --cascade=foreground
  - kubectl delete clusterrolebinding,clusterrole -l app.kubernetes.io/part-of=istio
  - kubectl delete configmap --all-namespaces --field-selector metadata.name=istio-ca-root-cert
  - "# To reinstall, keep the CRDs: deleting them deletes every route and authorization policy."
  - kubectl delete crd -l app.kubernetes.io/part-of=istio
  - "# The mesh's root CA, the Secret istio-ca-secret, goes with the namespace. Keep a copy if running pods must trust a new install."
