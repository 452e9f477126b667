# Each case is an object, and changes to it as merge patches. `refused` are those that the API server
# must refuse, and `accepted` those that it must take.
- object: &deployment
    apiVersion: apps/v1
    kind: Deployment
    spec:
      selector: { matchLabels: { app: a } }
      template: &pod
        metadata: { labels: { app: a, tier: b } }
        spec: { containers: [{ name: a, image: "a:1" }] }
  refused: [&selector { spec: { selector: { matchLabels: { tier: b } } } }]
  accepted: [{ spec: { replicas: 3 } }, &recreate { spec: { strategy: { type: Recreate } } }]
- object:
    <<: *deployment
    metadata: { annotations: { argocd.argoproj.io/sync-options: ServerSideApply=true } }
  refused: [*recreate]
- object: { <<: *deployment, kind: DaemonSet }
  refused: [*selector]
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      serviceName: a
      selector: { matchLabels: { app: a } }
      template: *pod
      volumeClaimTemplates:
        - metadata: { name: data }
          spec: &claim { accessModes: [ReadWriteOnce], resources: { requests: { storage: 2Gi } } }
  refused:
    - *selector
    - spec: { serviceName: b }
    - spec: { podManagementPolicy: Parallel }
    - spec: { volumeClaimTemplates: [{ metadata: { name: data, labels: { helm.sh/chart: a-2 } }, spec: *claim }] }
  accepted:
    - spec: { podManagementPolicy: OrderedReady }
    - spec:
        volumeClaimTemplates:
          - apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: { name: data }
            spec: { accessModes: [ReadWriteOnce], volumeMode: Filesystem, resources: { requests: { storage: 2048Mi } } }
- object:
    apiVersion: batch/v1
    kind: Job
    spec: &job { template: { spec: { restartPolicy: Never, containers: [{ name: a, image: "a:1" }] } } }
  refused:
    - spec: &newer { template: { spec: { containers: [{ name: a, image: "a:2" }] } } }
    - spec: { completions: 2 }
    - spec: { selector: { matchLabels: { app: a } } }
  accepted: [{ spec: { completions: 1 } }]
- object: { apiVersion: batch/v1, kind: CronJob, spec: { schedule: "@daily", jobTemplate: { spec: *job } } }
  accepted: [{ spec: { jobTemplate: { spec: *newer } } }]
- object: { apiVersion: v1, kind: Service, spec: { ports: [port: 80] } }
  refused: [{ spec: { clusterIP: None } }]
  accepted: [{ spec: { clusterIP: "" } }]
- object: { apiVersion: v1, kind: Service, spec: { clusterIP: None, ports: [port: 80] } }
  ignored: [{ spec: { clusterIP: null } }]
- object: { apiVersion: v1, kind: PersistentVolumeClaim, spec: { <<: *claim, storageClassName: a } }
  refused:
    - spec: { storageClassName: b }
    - spec: { accessModes: [ReadWriteMany] }
    - spec: { volumeMode: Block }
    - spec: { resources: { requests: { storage: 1Gi } } }
  accepted: [{ spec: { resources: { requests: { storage: 2048Mi } } } }]
- object: { apiVersion: v1, kind: ConfigMap, immutable: true, data: { a: b } }
  refused: [{ data: { a: c } }, { immutable: false }]
  accepted: [&labelled { metadata: { labels: { a: b } } }]
- object: { apiVersion: v1, kind: Secret, immutable: true, data: { a: YQ== } }
  refused: [{ data: { a: Yg== } }]
  accepted: [*labelled]
- object: { apiVersion: v1, kind: Secret, data: { a: YQ== } }
  refused: [{ type: example.com/other }]
  accepted: [{ type: Opaque }, { data: { a: Yg== } }]
- object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: { name: fixtures.immutable.example.com }
    spec:
      group: immutable.example.com
      scope: Namespaced
      names: { kind: Fixture, plural: fixtures }
      versions: [&v1 { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }]
  refused:
    - spec: { scope: Cluster }
    - spec: { names: { kind: Other } }
    - spec: { versions: [&v2 { <<: *v1, name: v2 }] }
  accepted: [{ spec: { versions: [{ <<: *v1, storage: false }, *v2] } }]
- object: { apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a }
  refused:
    - provisioner: example.com/b
    - parameters: { a: b }
    - reclaimPolicy: Retain
    - volumeBindingMode: WaitForFirstConsumer
  accepted: [{ reclaimPolicy: Delete }, { allowVolumeExpansion: true }]
- object: { apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1 }
  refused: [value: 2]
- object: { apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: { controller: example.com/a } }
  refused: [{ spec: { controller: example.com/b } }]
- object: { apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {} }
  refused: [{ spec: { attachRequired: false } }]
  accepted: [{ spec: { attachRequired: true } }]
- object: { apiVersion: v1, kind: ResourceQuota, spec: { hard: { pods: "100" } } }
  refused: [{ spec: { scopes: [BestEffort] } }]
- object:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: { namespace: immutable }
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: a }
  # Argo CD applies RBAC through `kubectl auth reconcile`, which makes the binding anew.
  reconciled: [{ roleRef: { name: b } }]
