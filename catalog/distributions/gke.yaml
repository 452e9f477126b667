dns:
  peers:
    - {namespace: kube-system, pods: {k8s-app: kube-dns}}
    # NodeLocal DNSCache, the default of new clusters from 1.34.1-gke.3720000.
    - {namespace: kube-system, pods: {k8s-app: node-local-dns}}
  ports: ["53/udp", "53/tcp"]
  # That cache's link-local address, and Cloud DNS.
  nodeLocal: [169.254.20.10, 169.254.169.254]
ingressController:
  # Google's external load balancers and their health checks. An internal one comes from its proxy-only subnet.
  - {cidr: 35.191.0.0/16}
  - {cidr: 130.211.0.0/22}
monitoring:
  # The collectors of Managed Service for Prometheus, in a Standard cluster and in Autopilot.
  - {namespace: gmp-system}
  - {namespace: gke-gmp-system}
assignsUser: false
