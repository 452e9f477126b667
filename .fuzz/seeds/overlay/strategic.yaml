resources: [a.yaml]
labels: [{pairs: {a: b}, includeSelectors: true}]
patches:
  - target: {name: "j.*"}
    patch: {spec: {template: {spec: {containers: [{name: a, ports: [{containerPort: 80, $patch: delete}]}]}}}}
===
apiVersion: batch/v1
kind: Job
metadata: {name: job, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}}
spec:
  template:
    spec:
      containers: [{name: a, image: "a:1", ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}]
