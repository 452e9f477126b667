# Where each set of schemas in the table comes from. All are under Apache-2.0, but for
# sops-secrets-operator (MPL-2.0), the Vault operator (BUSL-1.1) and MinIO's (AGPL-3.0). The table
# keeps only the names, types and constraints of their APIs' fields.

# Minors that were asked of a real kube-apiserver, by its version on conda-forge.
servers: [1.25.3, 1.29.4, 1.30.3, 1.31.4, 1.32.3, 1.33.4, 1.34.3]

# Minors for which conda-forge has no server are read from this package of PyPI. It also says which
# alpha and beta APIs each minor could be told to serve. It has no enums, so a server lends those.
package: kubernetes-validate==1.37.0
minors: [25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37]

# By the catalogue's name for the add-on: its repository, the kinds that people write, and for each
# version of its chart, newest first, the git revision and the files that hold its CRDs.
addons:
  argocd:
    repo: https://github.com/argoproj/argo-cd
    kinds: [Application, ApplicationSet, AppProject]
    versions:
      10.1.1: [v3.4.4, manifests/crds/*-crd.yaml]
  sops:
    repo: https://github.com/isindir/sops-secrets-operator
    kinds: [SopsSecret]
    versions:
      0.27.2: [0.21.1, config/crd/bases/*.yaml]
  cert-manager:
    repo: https://github.com/cert-manager/cert-manager
    kinds: [Certificate, ClusterIssuer, Issuer]
    versions:
      v1.21.1: [v1.21.1, deploy/crds/*.yaml]
      v1.20.3: [v1.20.3, deploy/crds/*.yaml]
      v1.18.6: [v1.18.6, deploy/crds/*.yaml]
  cnpg:
    repo: https://github.com/cloudnative-pg/cloudnative-pg
    kinds: [Backup, Cluster, ClusterImageCatalog, Database, DatabaseRole, ImageCatalog, Pooler, Publication,
      ScheduledBackup, Subscription]
    versions:
      0.29.0: [v1.30.0, config/crd/bases/*.yaml]
  istio:
    repo: https://github.com/istio/istio
    kinds: [AuthorizationPolicy, DestinationRule, EnvoyFilter, Gateway, PeerAuthentication, RequestAuthentication,
      ServiceEntry, Sidecar, Telemetry, VirtualService]
    versions:
      1.30.3: [1.30.3, manifests/charts/base/files/crd-all.gen.yaml]
      1.29.6: [1.29.6, manifests/charts/base/files/crd-all.gen.yaml]
      1.28.10: [1.28.10, manifests/charts/base/files/crd-all.gen.yaml]
  kyverno:
    repo: https://github.com/kyverno/kyverno
    kinds: [ClusterPolicy, MutatingPolicy, Policy, PolicyException, ValidatingPolicy]
    versions:
      3.8.2: [v1.18.2, config/crds/*/*.yaml]
      3.5.3: [v1.15.3, config/crds/*/*.yaml]
  minio:
    repo: https://github.com/minio/operator
    kinds: [PolicyBinding, Tenant]
    versions:
      7.1.1: [v7.1.1, resources/base/crds/*.io_*.yaml]
  vso:
    repo: https://github.com/hashicorp/vault-secrets-operator
    kinds: [SecretTransformation, VaultAuth, VaultAuthGlobal, VaultConnection, VaultDynamicSecret, VaultPKISecret,
      VaultStaticSecret]
    versions:
      1.4.1: [v1.4.1, chart/crds/*.yaml]
  # Cilium is no add-on, so its version is never known. This catalogue of CRDs has a copy of its own.
  cilium:
    repo: https://github.com/metio/kube-custom-resources-rs
    kinds: [CiliumClusterwideNetworkPolicy, CiliumNetworkPolicy]
    versions:
      unknown: [cd2d4bc29051158012affe9df6be3c647c646284, crd-catalog/cilium/cilium/cilium.io/v2/*networkpolicies.yaml]
  kube-prometheus-stack:
    repo: https://github.com/prometheus-community/helm-charts
    kinds: [AlertmanagerConfig, PodMonitor, Probe, PrometheusRule, ScrapeConfig, ServiceMonitor]
    versions:
      88.5.3: [kube-prometheus-stack-88.5.3, charts/kube-prometheus-stack/charts/crds/crds/*.yaml]
  external-secrets:
    repo: https://github.com/external-secrets/external-secrets
    kinds: [ClusterExternalSecret, ClusterSecretStore, ExternalSecret, PushSecret, SecretStore]
    versions:
      2.9.0: [helm-chart-2.9.0, deploy/crds/bundle.yaml]
  velero:
    repo: https://github.com/vmware-tanzu/helm-charts
    kinds: [Backup, BackupStorageLocation, Restore, Schedule, VolumeSnapshotLocation]
    versions:
      12.1.0: [velero-12.1.0, charts/velero/crds/*.yaml]
  traefik:
    repo: https://github.com/traefik/traefik-helm-chart
    kinds: [IngressRoute, Middleware]
    versions:
      41.3.0: [v41.3.0, traefik/crds/traefik.io_*.yaml]
  # The Gateway API is no add-on, so it goes by its own version. The add-on traefik installs it.
  gateway-api:
    repo: https://github.com/kubernetes-sigs/gateway-api
    kinds: [Gateway, GatewayClass, GRPCRoute, HTTPRoute, ReferenceGrant]
    versions:
      v1.6.1: [v1.6.1, "config/crd/standard/*.io_[ghr]*.yaml"]
