description: The Traefik ingress controller, for Ingresses and the Gateway API
podSecurity: restricted
options:
  expose:
    description: >-
      How traffic arrives. `LoadBalancer` needs a cluster that gives the Service an address, or the install never finishes.
      `HostPort` runs a DaemonSet on the nodes' ports 80 and 443, in a privileged namespace.
    type: string
    choices: [LoadBalancer, NodePort, ClusterIP, HostPort]
    default: LoadBalancer
  address:
    description: The IP address or host name that Ingresses and Gateways report; the Service's if unset
    type: string
  replicas:
    description: Number of controller pods, unless `expose` is HostPort
    type: integer
    default: 1
  className:
    description: Name of the IngressClass, the GatewayClass and the Gateway
    type: string
    default: traefik
  defaultClass:
    description: Whether new Ingresses that name no class get this one
    type: boolean
    default: true
  serviceAnnotations:
    description: Annotations of the controller's Service, such as a cloud load balancer's settings
    type: map
    items: {type: string}
    default: {}
  gateway:
    description: The Gateway API, with one Gateway in the add-on's namespace that routes of every namespace can attach to
    type: object
    default: {}
    fields:
      enabled: {description: Serve it, type: boolean, default: true}
      crds:
        description: Whether to install its CRDs. Turn it off if the cluster has them, at v1.5.1 or later
        type: boolean
        default: true
      tlsSecrets:
        description: TLS Secrets in the add-on's namespace, for the listener `websecure`; without one there is only `web`, for HTTP
        type: list
        items: {type: string}
        default: []
versions:
  "41.3.0":
    # The Gateway API's CRDs use CEL's `isIP`. The chart itself asks for 1.25.
    kubernetes: {min: "1.31"}
    images:
      traefik: docker.io/library/traefik:v3.7.11
select:
  default: "41.3.0"
uninstall:
  - "# To reinstall, keep the CRDs: deleting them deletes every route and Middleware."
  - "# Skip the next line if the distribution has its own Traefik."
  - kubectl get crd -o name | grep '\.traefik\.io$' | xargs kubectl delete
  - kubectl delete ingressclass,clusterrolebinding,clusterrole -l app.kubernetes.io/instance=traefik-NAMESPACE
  - kubectl delete gatewayclass -l app.kubernetes.io/instance=traefik-NAMESPACE
  - "# Skip the next two lines if anything else serves the Gateway API."
  - kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy safe-upgrades.gateway.networking.k8s.io
  - kubectl get crd -o name | grep '\.gateway\.networking\.k8s\.io$' | xargs kubectl delete
  - "# A load balancer's address is released with the namespace, and a reinstall may get another."
