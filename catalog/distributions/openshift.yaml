dns:
  peers:
    # The DNS operator's label for the pods of the `default` DNS.
    - {namespace: openshift-dns, pods: {dns.operator.openshift.io/daemonset-dns: default}}
  # Policies see the pod's port, not the Service's 53.
  ports: ["5353/udp", "5353/tcp"]
ingressController:
  # Red Hat's documented label for routers, on the cluster network or the host's.
  - {namespaceLabels: {policy-group.network.openshift.io/ingress: ""}}
monitoring:
  # The label of Red Hat's allow-from-openshift-monitoring policy.
  - {namespaceLabels: {network.openshift.io/policy-group: monitoring}}
assignsUser: true
apis:
  - monitoring.coreos.com/v1/PodMonitor
  - monitoring.coreos.com/v1/PrometheusRule
  - monitoring.coreos.com/v1/ServiceMonitor
  - route.openshift.io/v1/Route
  - security.openshift.io/v1/SecurityContextConstraints
