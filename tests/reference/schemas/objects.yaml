# Valid objects, with the fields that people commonly write.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels: { app.kubernetes.io/name: api }
  annotations: { example.com/owner: Shop team }
spec:
  replicas: 2
  revisionHistoryLimit: 3
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  selector: { matchLabels: { app: api } }
  template:
    metadata: { labels: { app: api, tier: back }, annotations: { checksum: abc } }
    spec:
      serviceAccountName: api
      terminationGracePeriodSeconds: 30
      imagePullSecrets: [{ name: registry }]
      securityContext: { runAsNonRoot: true, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: api
          image: registry.example.com/api:1.2
          imagePullPolicy: IfNotPresent
          args: [serve]
          ports: [{ name: http, containerPort: 8000, protocol: TCP }]
          resources: { requests: { cpu: 0.5, memory: 128Mi }, limits: { cpu: "1", memory: 256Mi } }
          readinessProbe: { httpGet: { path: /ready, port: http }, periodSeconds: 5 }
          livenessProbe: { tcpSocket: { port: 8000 }, failureThreshold: 3 }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: worker }
spec:
  selector: { matchExpressions: [{ key: app, operator: In, values: [worker] }] }
  template:
    metadata: { labels: { app: worker } }
    spec:
      initContainers: [{ name: prepare, image: "worker:1", command: [sh, -c, "true"] }]
      containers:
        - name: worker
          image: worker:1
          env:
            - { name: MODE, value: fast }
            - { name: PASSWORD, valueFrom: { secretKeyRef: { name: db, key: password } } }
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          envFrom: [{ configMapRef: { name: settings, optional: true } }]
          volumeMounts: [{ name: settings, mountPath: /etc/worker, readOnly: true }, { name: tmp, mountPath: /tmp }]
          lifecycle: { preStop: { exec: { command: [stop] } } }
      volumes:
        - { name: settings, configMap: { name: settings, defaultMode: 420, items: [{ key: a.conf, path: a.conf }] } }
        - { name: tmp, emptyDir: { sizeLimit: 1Gi } }
        - { name: tls, secret: { secretName: tls } }
        - { name: data, persistentVolumeClaim: { claimName: data } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  podManagementPolicy: Parallel
  updateStrategy: { type: RollingUpdate }
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers: [{ name: db, image: "db:16", volumeMounts: [{ name: data, mountPath: /data }] }]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm: { topologyKey: kubernetes.io/hostname, labelSelector: { matchLabels: { app: db } } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 1 } }
  selector: { matchLabels: { app: agent } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      dnsPolicy: ClusterFirst
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ key: dedicated, operator: Equal, value: agents, effect: NoSchedule }, { operator: Exists }]
      containers: [{ name: agent, image: "agent:1" }]
      volumes: [{ name: logs, hostPath: { path: /var/log, type: Directory } }]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: { name: web }
spec:
  replicas: 1
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      containers: [{ name: web, image: "web:1" }]
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway }]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{ matchExpressions: [{ key: pool, operator: In, values: [web] }] }]
---
apiVersion: batch/v1
kind: Job
metadata: { name: migrate, annotations: { argocd.argoproj.io/hook: PreSync } }
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 60
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: migrate, image: "api:1", workingDir: /app, securityContext: { runAsUser: 1000 } }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: 30 2 * * 1
  concurrencyPolicy: Forbid
  suspend: false
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      template:
        spec: { restartPolicy: OnFailure, containers: [{ name: report, image: "report:1" }] }
---
apiVersion: v1
kind: Pod
metadata: { name: shell, labels: { app: shell } }
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  hostname: shell
  containers: [{ name: shell, image: "shell:1", stdin: true, resources: { limits: { memory: 64Mi } } }]
---
apiVersion: v1
kind: Service
metadata: { name: api }
spec:
  type: ClusterIP
  sessionAffinity: None
  selector: { app: api }
  ports: [{ name: http, port: 80, targetPort: http, protocol: TCP }, { name: metrics, port: 9090, targetPort: 9090 }]
---
apiVersion: v1
kind: Service
metadata: { name: db }
spec: { clusterIP: None, publishNotReadyAddresses: true, selector: { app: db } }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, labels: { team: shop } }
immutable: true
data: { a.conf: "port = 80", LEVEL: info }
binaryData: { logo.png: aGVsbG8= }
---
apiVersion: v1
kind: Secret
metadata: { name: sample }
type: Opaque
data: { greeting: aGVsbG8= }
stringData: { user: shop }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: api, annotations: { example.com/role: reader } }
automountServiceAccountToken: false
imagePullSecrets: [{ name: registry }]
---
apiVersion: v1
kind: Namespace
metadata: { name: tools, labels: { team: platform }, finalizers: [example.com/keep] }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: fast
  volumeMode: Filesystem
  resources: { requests: { storage: 10Gi } }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: shared }
spec:
  accessModes: [ReadWriteMany]
  capacity: { storage: 100Gi }
  persistentVolumeReclaimPolicy: Retain
  mountOptions: [hard]
  nfs: { server: nfs.example.com, path: /shared }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: quota }
spec:
  hard: { requests.cpu: 2, limits.memory: 4Gi, requests.storage: 10Gi, pods: "20", count/jobs.batch: 5 }
---
apiVersion: v1
kind: LimitRange
metadata: { name: defaults }
spec:
  limits:
    - { type: Container, defaultRequest: { cpu: 100m }, default: { cpu: 500m, memory: 512Mi }, max: { cpu: 2 } }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: api }
spec:
  ingressClassName: nginx
  tls: [{ hosts: [shop.example.com], secretName: tls }]
  rules:
    - host: shop.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: api, port: { number: 80 } } } }
          - { path: /docs, pathType: Exact, backend: { service: { name: docs, port: { name: http } } } }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: nginx }
spec: { controller: k8s.io/ingress-nginx }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: api }
spec:
  podSelector: { matchLabels: { app: api } }
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{ namespaceSelector: { matchLabels: { team: edge } }, podSelector: {} }]
      ports: [{ port: http, protocol: TCP }]
  egress:
    - to: [{ ipBlock: { cidr: 192.0.2.0/24, except: [192.0.2.128/25] } }]
      ports: [{ port: 5000, endPort: 5100 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: api }
spec:
  minAvailable: 1
  selector: { matchExpressions: [{ key: app, operator: Exists }] }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: api }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: api }
  minReplicas: 2
  maxReplicas: 5
  metrics: [{ type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 70 } } }]
  behavior:
    scaleDown: { stabilizationWindowSeconds: 300, policies: [{ type: Pods, value: 1, periodSeconds: 60 }] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules: [{ apiGroups: [""], resources: [configmaps], resourceNames: [settings], verbs: [get, list] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: watcher }
rules: [{ apiGroups: [apps], resources: [deployments], verbs: [watch] }, { nonResourceURLs: [/metrics], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader }
subjects: [{ kind: ServiceAccount, name: api }, { apiGroup: rbac.authorization.k8s.io, kind: Group, name: /shop/devops }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: watcher }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: watcher }
subjects: [{ kind: ServiceAccount, name: agent, namespace: tools }]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: fast }
provisioner: csi.example.com
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
parameters: { type: ssd }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 1000
globalDefault: false
preemptionPolicy: Never
description: For the shop
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: { name: checks }
webhooks:
  - name: checks.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig: { service: { name: checks, namespace: tools, port: 443 } }
    rules: [{ apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments] }]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: api, finalizers: [resources-finalizer.argocd.argoproj.io/background] }
spec:
  project: shop
  destination: { server: "https://kubernetes.default.svc", namespace: shop }
  source:
    repoURL: https://git.example.com/shop/api.git
    targetRevision: main
    path: chart
    helm: { releaseName: api, valueFiles: [prod.yaml], valuesObject: { replicas: 2 } }
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [ServerSideApply=true]
    retry: { limit: 5, backoff: { duration: 5s, factor: 2 } }
  ignoreDifferences: [{ group: apps, kind: Deployment, jsonPointers: [/spec/replicas] }]
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: { name: shops }
spec:
  goTemplate: true
  syncPolicy: { applicationsSync: create-update }
  generators: [{ git: { repoURL: "https://git.example.com/a.git", revision: main, files: [{ path: "*.yaml" }] } }]
  template:
    metadata: { name: "{{ .name }}" }
    spec: { project: shop, destination: { name: main } }
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: { name: shop }
spec:
  description: The shop
  sourceRepos: ["*"]
  destinations: [{ name: main, namespace: shop }]
  clusterResourceWhitelist: [{ group: "", kind: Namespace }]
  roles: [{ name: admin, groups: [/shop/devops] }]
---
apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata: { name: db }
spec:
  suspend: false
  secretTemplates: [{ name: db, type: Opaque, labels: { app: db }, stringData: { user: shop } }]
sops: { version: 3.13.0, encrypted_suffix: Templates }
---
apiVersion: example.com/v1
kind: Queue
metadata: { name: orders }
spec:
  mode: Ordered
  partitionKey: customer
  minWorkers: 2
  maxWorkers: 10
  ratio: 0.5
  description: Orders
  timeout: 30s
  size: 10%
  durable: true
  topics: [orders, refunds]
  ports: [{ port: 5672 }, { port: 5672, protocol: UDP }]
  store: { disk: fast }
  weights: { gold: 3 }
  extra: { anything: [goes] }
---
apiVersion: example.com/v1
kind: Queue
metadata: { name: mail }
spec: { minWorkers: 1, store: { bucket: mail } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: worker }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: worker }
  maxReplicas: 9
  metrics:
    - type: External
      external:
        metric: { name: backlog, selector: { matchLabels: { subscription: projects/shop/orders } } }
        target: { type: AverageValue, averageValue: "5e-1" }
