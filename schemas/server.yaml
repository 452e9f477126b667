# What the API server asks of built-in kinds, beyond the types that it publishes. Its own lists of
# required fields are not used, since it takes many of those fields absent.
#
# A field's rules are words: `required`, a range `1..65535`, choices `a|b`, or a form of text that
# src/kube/schema/text.rs knows. On a list or a map they hold for each value; `keys:FORM` is for a
# map's keys. `no-rules` lifts the rules of all that is below a field.
# tests/reference/schemas.rs holds all this against a real server.

meta.v1.ObjectMeta:
  labels: keys:label-key label-value
  annotations: keys:annotation-key
meta.v1.LabelSelector: { matchLabels: keys:label-key label-value }
meta.v1.LabelSelectorRequirement: { key: required label-key, operator: required In|NotIn|Exists|DoesNotExist }
meta.v1.OwnerReference: { apiVersion: required, kind: required, name: required, uid: required }

core.v1.PodSpec:
  containers: required
  serviceAccountName: dns-subdomain
  priorityClassName: dns-subdomain
  runtimeClassName: dns-subdomain
  hostname: dns-label
  subdomain: dns-label
  nodeSelector: keys:label-key label-value
  activeDeadlineSeconds: 1..
core.v1.Container: { name: required dns-label, image: required }
core.v1.ContainerPort: { containerPort: required 1..65535, hostPort: 0..65535, name: port-name }
core.v1.EnvVar: { name: required }
core.v1.SecretKeySelector: { name: required dns-subdomain, key: required data-key }
core.v1.ConfigMapKeySelector: { name: required dns-subdomain, key: required data-key }
core.v1.SecretEnvSource: { name: required }
core.v1.ConfigMapEnvSource: { name: required }
core.v1.ObjectFieldSelector: { fieldPath: required }
core.v1.ResourceRequirements: { requests: keys:resource-name 0.., limits: keys:resource-name 0.. }
core.v1.VolumeMount: { name: required, mountPath: required }
core.v1.Volume: { name: required dns-label }
core.v1.ConfigMapVolumeSource: { name: required, defaultMode: 0..511 }
core.v1.SecretVolumeSource: { secretName: required, defaultMode: 0..511 }
core.v1.KeyToPath: { key: required, path: required, mode: 0..511 }
core.v1.HostPathVolumeSource: { path: required }
core.v1.EmptyDirVolumeSource: { sizeLimit: 0.. }
core.v1.NFSVolumeSource: { server: required, path: required absolute-path }
core.v1.PersistentVolumeClaimVolumeSource: { claimName: required }
core.v1.Probe:
  initialDelaySeconds: 0..
  periodSeconds: 0..
  timeoutSeconds: 0..
  successThreshold: 0..
  failureThreshold: 0..
core.v1.ExecAction: { command: required }
core.v1.HTTPGetAction: { port: required 1..65535 port-name }
core.v1.TCPSocketAction: { port: required 1..65535 port-name }
core.v1.GRPCAction: { port: required 1..65535 }
core.v1.SecurityContext: { runAsUser: 0..2147483647, runAsGroup: 0..2147483647 }
core.v1.PodSecurityContext:
  runAsUser: 0..2147483647
  runAsGroup: 0..2147483647
  fsGroup: 0..2147483647
  supplementalGroups: 0..2147483647
core.v1.SeccompProfile: { type: required }
core.v1.Toleration: { key: label-key, value: label-value }
core.v1.NodeSelector: { nodeSelectorTerms: required }
core.v1.NodeSelectorRequirement: { key: required label-key, operator: required }
core.v1.PodAffinityTerm: { topologyKey: required label-key }
core.v1.WeightedPodAffinityTerm: { weight: required 1..100, podAffinityTerm: required }
core.v1.PreferredSchedulingTerm: { weight: required 1..100 }
core.v1.TopologySpreadConstraint: { maxSkew: required 1.., topologyKey: required, whenUnsatisfiable: required,
  labelSelector: no-rules }
core.v1.PodTemplateSpec: { spec: required }
core.v1.Pod: { spec: required }

core.v1.ConfigMap: { data: keys:data-key, binaryData: keys:data-key }
core.v1.Secret: { data: keys:data-key, stringData: keys:data-key }
core.v1.Service: { spec: required }
core.v1.ServiceSpec: { selector: keys:label-key label-value }
core.v1.ServicePort:
  name: dns-label
  port: required 1..65535
  targetPort: 0..65535 port-name
  nodePort: 0..65535
core.v1.PersistentVolumeClaim: { spec: required, metadata: no-rules }
core.v1.PersistentVolumeClaimSpec: { accessModes: required, resources: required, storageClassName: dns-subdomain }
core.v1.VolumeResourceRequirements: { requests: required 0.. }
core.v1.PersistentVolume: { spec: required }
core.v1.PersistentVolumeSpec: { accessModes: required, capacity: required 0.., storageClassName: dns-subdomain }
core.v1.ResourceQuotaSpec: { hard: keys:quota-name 0.. }
core.v1.LimitRangeItem:
  type: required
  default: keys:resource-name
  defaultRequest: keys:resource-name
  max: keys:resource-name
  min: keys:resource-name

apps.v1.Deployment: { spec: required }
apps.v1.DeploymentSpec:
  selector: required
  template: required
  replicas: 0..
  minReadySeconds: 0..
  revisionHistoryLimit: 0..
  progressDeadlineSeconds: 0..
apps.v1.RollingUpdateDeployment: { maxSurge: 0.. percentage, maxUnavailable: 0.. percentage }
apps.v1.StatefulSet: { spec: required }
apps.v1.StatefulSetSpec: { selector: required, template: required, replicas: 0.., minReadySeconds: 0.. }
apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: Retain|Delete, whenScaled: Retain|Delete }
apps.v1.DaemonSet: { spec: required }
apps.v1.DaemonSetSpec: { selector: required, template: required, minReadySeconds: 0.., revisionHistoryLimit: 0.. }
apps.v1.RollingUpdateDaemonSet: { maxSurge: 0.. percentage, maxUnavailable: 0.. percentage }
apps.v1.ReplicaSet: { spec: required }
apps.v1.ReplicaSetSpec: { selector: required, template: required, replicas: 0.. }

batch.v1.Job: { spec: required }
batch.v1.JobSpec:
  template: required
  backoffLimit: 0..
  completions: 0..
  parallelism: 0..
  activeDeadlineSeconds: 0..
  ttlSecondsAfterFinished: 0..
batch.v1.CronJob: { spec: required }
batch.v1.CronJobSpec:
  schedule: required schedule
  jobTemplate: required
  startingDeadlineSeconds: 0..
  successfulJobsHistoryLimit: 0..
  failedJobsHistoryLimit: 0..
batch.v1.JobTemplateSpec: { spec: required, metadata: no-rules }

policy.v1.PodDisruptionBudgetSpec: { minAvailable: 0.. percentage, maxUnavailable: 0.. percentage }
autoscaling.v2.HorizontalPodAutoscaler: { spec: required }
autoscaling.v2.HorizontalPodAutoscalerSpec: { scaleTargetRef: required, maxReplicas: required 1.., minReplicas: 0.. }
autoscaling.v2.CrossVersionObjectReference: { kind: required, name: required }
autoscaling.v2.MetricSpec: { type: required ContainerResource|External|Object|Pods|Resource }
autoscaling.v2.ResourceMetricSource: { name: required, target: required }
autoscaling.v2.MetricIdentifier: { name: required, selector: no-rules }
autoscaling.v2.MetricTarget: { type: required AverageValue|Utilization|Value, averageUtilization: 1.. }
autoscaling.v2.HPAScalingRules: { stabilizationWindowSeconds: 0..3600, selectPolicy: Disabled|Max|Min }
autoscaling.v2.HPAScalingPolicy:
  type: required Percent|Pods
  value: required 1..
  periodSeconds: required 1..1800

networking.v1.IngressSpec: { ingressClassName: dns-subdomain }
networking.v1.IngressRule: { host: host }
networking.v1.IngressTLS: { hosts: host, secretName: dns-subdomain }
networking.v1.HTTPIngressRuleValue: { paths: required }
networking.v1.HTTPIngressPath: { pathType: required Exact|ImplementationSpecific|Prefix, backend: required }
networking.v1.IngressServiceBackend: { name: required dns-label, port: required }
networking.v1.ServiceBackendPort: { number: 0..65535, name: port-name }
networking.v1.NetworkPolicySpec: { policyTypes: Egress|Ingress }
networking.v1.NetworkPolicyPort: { port: 1..65535 port-name, endPort: 1..65535 }
networking.v1.IPBlock: { cidr: required cidr, except: cidr }
networking.v1.IngressClass: { spec: required }
networking.v1.IngressClassSpec: { controller: required domain-path }

rbac.v1.PolicyRule: { verbs: required }
rbac.v1.RoleBinding: { roleRef: required }
rbac.v1.ClusterRoleBinding: { roleRef: required }
rbac.v1.RoleRef: { apiGroup: rbac.authorization.k8s.io|, kind: required ClusterRole|Role, name: required path-segment }
rbac.v1.Subject: { kind: required Group|ServiceAccount|User, name: required }

storage.v1.StorageClass: { provisioner: required annotation-key }
scheduling.v1.PriorityClass: { value: ..2000001000 }
admissionregistration.v1.ValidatingWebhook: &webhook
  name: required dns-subdomain
  clientConfig: required
  sideEffects: required
  admissionReviewVersions: required
  timeoutSeconds: 1..30
admissionregistration.v1.MutatingWebhook: *webhook
admissionregistration.v1.ServiceReference: { name: required, namespace: required, port: 1..65535 }
admissionregistration.v1.RuleWithOperations: &rule
  { apiGroups: required, apiVersions: required, operations: required, resources: required }
admissionregistration.v1.NamedRuleWithOperations: *rule
admissionregistration.v1.Validation: { expression: required }
admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec: { policyName: required, validationActions: required }
