description: Argo CD, which syncs the zone
namespace: argo-cpin
podSecurity: restricted
options:
  domain:
    description: Host name of the web interface; `ingress` and `oidc` need it
    type: string
  ingress:
    description: Publishes the web interface, by a Route on OpenShift and an Ingress elsewhere
    type: object
    fields:
      className:
        description: IngressClass to use instead of the cluster's default; a Route has none
        type: string
      tlsSecret:
        description: Secret that holds the certificate (on OpenShift, argocd-server-tls); leave out where a gateway holds it
        type: string
      annotations:
        description: Annotations of the Ingress or Route
        type: map
        items: {type: string}
        default: {}
  oidc:
    description: Sign-in through Keycloak
    type: object
    fields:
      issuer:
        description: URL of the realm
        type: string
        required: true
      clientId:
        description: The zone's Keycloak client
        type: string
        required: true
      clientSecret:
        description: Reference to the client's secret, as in $argocd-oidc:clientSecret; never the secret itself
        type: string
        required: true
  adminGroups:
    description: Groups whose members administer Argo CD
    type: list
    items: {type: string}
    default: []
versions:
  "10.1.1":
    kubernetes: {min: "1.25"}
    images:
      argocd: quay.io/argoproj/argocd:v3.4.4
      redis: ecr-public.aws.com/docker/library/redis:8.2.3-alpine
select:
  default: "10.1.1"
uninstall:
  - "# Deleting an Application that has the resources finalizer deletes what it deployed: stop Argo CD first."
  - helm uninstall argocd --namespace NAMESPACE --wait
  - |-
    kubectl get applications.argoproj.io,applicationsets.argoproj.io,appprojects.argoproj.io --namespace NAMESPACE -o name | xargs -r kubectl patch --namespace NAMESPACE --type merge -p '{"metadata":{"finalizers":null}}'
  - "# Also delete the ValidatingAdmissionPolicy zone-<zone>-addon-delete-hooks and its binding."
  - "# Helm keeps the CRDs. Skip the next step if another Argo CD runs on this cluster."
  - kubectl delete crd applications.argoproj.io applicationsets.argoproj.io appprojects.argoproj.io
