{{- with .Values.vault }}
apiVersion: secrets.hashicorp.com/v1beta1
kind: VaultConnection
metadata:
  name: default
spec:
  address: {{ toJson .url }}
  skipTLSVerify: false
---
apiVersion: v1
kind: Secret
metadata:
  name: vso-approle
data:
  id: {{ toString .secretId | b64enc | toJson }}
---
apiVersion: secrets.hashicorp.com/v1beta1
kind: VaultAuth
metadata:
  name: vault-auth
spec:
  vaultConnectionRef: default
  method: appRole
  mount: approle
  appRole:
    roleId: {{ toJson .roleId }}
    secretRef: vso-approle
  allowedNamespaces: [{{ toJson $.Release.Namespace }}]
{{- range $cluster := $.Values.clusters }}
{{- if not (has $cluster $.Values.declaredClusters) }}
{{- $name := printf "%s-cluster-secret" $cluster | toJson }}
---
apiVersion: secrets.hashicorp.com/v1beta1
kind: VaultStaticSecret
metadata:
  name: {{ $name }}
spec:
  vaultAuthRef: vault-auth
  type: kv-v2
  mount: {{ toJson $.Values.vault.kvName }}
  path: {{ printf "clusters/cluster-%s/argocd-cluster-secret" $cluster | toJson }}
  destination:
    create: true
    name: {{ $name }}
    labels:
      argocd.argoproj.io/secret-type: cluster
{{- end }}
{{- end }}
{{- end }}
