description: The External Secrets Operator, which copies secrets from a cloud's secret manager or a vault into Secrets
podSecurity: restricted
options:
  replicas:
    description: Number of pods of the controller and of its webhook, which refuses every ExternalSecret while it is down
    type: integer
    default: 1
  stores:
    description: ClusterSecretStores by name. A namespace that may use one can read every secret that its login can
    type: map
    default: {}
    items:
      type: object
      fields:
        provider:
          description: The store's `spec.provider`. Declare the Secret that it logs in with under the add-on's `secrets`
          type: map
          required: true
        namespaces:
          description: The namespaces that may use it, in which `*` is any text
          type: list
          items: {type: string}
          required: true
versions:
  "2.9.0":
    # Its CRDs have selectable fields, which are on from 1.31. Upstream tests it on 1.36 alone.
    kubernetes: {min: "1.31"}
    images:
      operator: ghcr.io/external-secrets/external-secrets:v2.9.0
select:
  default: "2.9.0"
uninstall:
  - "# To reinstall, keep the CRDs: deleting them deletes every Secret that an ExternalSecret owns. See what would go:"
  - kubectl get externalsecrets.external-secrets.io,pushsecrets.external-secrets.io --all-namespaces
  - "# A PushSecret with `deletionPolicy: Delete` also deletes its copy at the provider."
  - "# Their objects have finalizers, so the CRDs go while the operator still runs, and the stores last."
  - kubectl delete crd clusterexternalsecrets.external-secrets.io clusterpushsecrets.external-secrets.io externalsecrets.external-secrets.io pushsecrets.external-secrets.io
  - kubectl delete crd generatorstates.generators.external-secrets.io
  - kubectl get crd -o name | grep '\.external-secrets\.io$' | xargs kubectl delete
  - kubectl delete validatingwebhookconfiguration secretstore-validate externalsecret-validate
  - kubectl delete clusterrolebinding,clusterrole -l app.kubernetes.io/instance=external-secrets
