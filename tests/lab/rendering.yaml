# Sources that zonegen and Argo CD must render alike. Each is a folder of the repository SOURCES.
#
#   chart    the folder starts as a chart that prints all that it is told
#   files    more files, and `links` more links
#   source   merged into the source {repoURL: SOURCES, targetRevision: main, path: NAME}
#   more     further sources
#   single   the Application has `source`, and not `sources`
#   shows    text that the objects have, in JSON and with no quotes inside a text
#   fails    text that zonegen's error has, where both fail

# The type of a source
finds-helm: { chart: true, shows: shop-main-dev-finds-helm-echo }
finds-kustomize-before-helm:
  chart: true
  files: { kustomization.yaml: "configMapGenerator: [name: kustomized]" }
  shows: kustomized-
finds-directory:
  files: { a.yaml: &a "{apiVersion: v1, kind: ConfigMap, metadata: {name: aaa}}" }
  shows: aaa
block-beats-files:
  chart: true
  files: { kustomization.yaml: "configMapGenerator: [name: kustomized]" }
  source: { helm: { releaseName: chosen } }
  shows: chosen-echo
empty-block-in-sources:
  chart: true
  files: { a.yaml: *a }
  source: { directory: {} }
  shows: aaa
empty-block-in-source:
  chart: true
  files: { a.yaml: *a }
  source: { directory: {} }
  single: true
  shows: in-source-echo
two-blocks:
  chart: true
  source: { helm: { releaseName: a }, directory: { recurse: true } }
  fails: of two types
override-file:
  chart: true
  files:
    .argocd-source.yaml: "{path: elsewhere, helm: {releaseName: overridden, parameters: [{name: from, value: file}]}}"
  source: { helm: { releaseName: given, parameters: [{ name: lost, value: a }], values: "kept: inline" } }
  shows: overridden-echo
override-for-app:
  chart: true
  files:
    .argocd-source.yaml: "helm: {releaseName: for-all}"
    .argocd-source-shop-main-dev-override-for-app.yaml: "helm: {releaseName: for-this}"
    .argocd-source-another.yaml: "helm: {releaseName: for-another}"
  shows: for-this-echo
no-such-folder: { fails: has no folder }
absolute-path: { source: { path: /finds-directory }, fails: refuses the path }

# Helm
own-destination:
  chart: true
  source:
    helm:
      namespace: other
      kubeVersion: 1.28.2
      apiVersions: [made.up/v1]
      values: "ask: [made.up/v1, apps/v1/Deployment]"
  shows: made.up/v1=true apps/v1/Deployment=false
api-versions:
  chart: true
  source:
    helm:
      values: |
        ask: [apps/v1, apps/v1/Deployment, v1/Pod, policy/v1beta1, policy/v1beta1/PodSecurityPolicy,
          autoscaling/v2/HorizontalPodAutoscaler, networking.k8s.io/v1/Ingress, apiregistration.k8s.io/v1,
          argoproj.io/v1alpha1/Application, argoproj.io/v1alpha1/Rollout, monitoring.coreos.com/v1,
          security.openshift.io/v1, example.com/v1, example.com/v1/Widget]
  shows: example.com/v1/Widget=true
crds:
  chart: true
  files: &with-crd
    crds/a.yaml: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: { name: gadgets.example.com }
  shows: gadgets.example.com
skip-crds: { chart: true, files: *with-crd, source: { helm: { skipCrds: true } }, shows: echo }
hooks:
  chart: true
  files: &with-hooks
    templates/hooks.yaml: |
      {{- range list "test" "pre-install" "pre-rollback" "post-delete" }}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: on-{{ . }}, annotations: {helm.sh/hook: {{ . }} }}}
      {{- end }}
  shows: on-test
skip-tests: { chart: true, files: *with-hooks, source: { helm: { skipTests: true } }, shows: on-pre-install }
schema:
  chart: true
  files: &with-schema { values.schema.json: '{"required": ["host"]}' }
  fails: host
skip-schema: { chart: true, files: *with-schema, source: { helm: { skipSchemaValidation: true } }, shows: echo }
later-wins:
  chart: true
  files: { a.yaml: "{w: a, x: a, z: a, v: a}", b.yaml: "{x: b, z: b, v: b, nested: {changed: b}}" }
  source:
    helm:
      valueFiles: [a.yaml, b.yaml]
      values: "{z: inline, v: inline, from: null}"
      parameters: [{ name: v, value: parameter }]
  shows: "{nested:{changed:b,kept:chart},v:parameter,w:a,x:b,z:inline}"
values-object:
  chart: true
  source: { helm: { values: "lost: text", valuesObject: { from: object, word: "on" } } }
  shows: "from:object"
parameters:
  chart: true
  source:
    helm:
      parameters:
        - { name: number, value: "007" }
        - { name: flag, value: "true", forceString: true }
        - { name: commas, value: 'a,b\,c' }
        - { name: list, value: "{a,b}" }
        - { name: "deep.items[0].a", value: "1" }
        - { name: twice, value: first }
        - { name: twice, value: second }
  shows: "commas:a,b,c,deep:{items:[{a:1}]}"
file-parameters:
  chart: true
  files: { "note.txt": "two\nlines" }
  source: { helm: { fileParameters: [{ name: note, path: note.txt }] } }
  shows: "note:two"
variables:
  chart: true
  files: { values-shop-dev.yaml: "from: namespace" }
  source:
    helm:
      valueFiles: [values-$ARGOCD_APP_NAMESPACE.yaml]
      values: "left: $ARGOCD_APP_NAME"
      parameters:
        - { name: a, value: "$ARGOCD_APP_NAME ${ARGOCD_APP_PROJECT_NAME} $ARGOCD_APP_SOURCE_PATH" }
        - { name: b, value: "r$ARGOCD_APP_REVISION $ARGOCD_APP_REVISION_SHORT $ARGOCD_APP_REVISION_SHORT_8" }
        - { name: c, value: "$ARGOCD_APP_SOURCE_REPO_URL $ARGOCD_APP_SOURCE_TARGET_REVISION" }
        - { name: d, value: "pa$word pa$$word $HOME" }
  shows: "d:pa pa$word "
value-file-elsewhere:
  chart: true
  files: { ../shared/up.yaml: "up: there", ../shared/root.yaml: "root: there" }
  source: { helm: { valueFiles: [../shared/up.yaml, /shared/root.yaml] } }
  shows: "root:there,up:there"
value-file-outside: { chart: true, source: { helm: { valueFiles: [../../a.yaml] } }, fails: outside the repository }
value-file-missing: { chart: true, source: { helm: { valueFiles: [a.yaml] } }, fails: no value file }
value-file-ignored:
  chart: true
  source: { helm: { valueFiles: [a.yaml, "b*.yaml"], ignoreMissingValueFiles: true } }
  shows: from:chart
value-file-patterns:
  chart: true
  files:
    v/b.yaml: "{ab: b, bz: b}"
    v/a.yaml: "{ab: a, deep: a}"
    v/z.yaml: "{bz: z, deep: z}"
    v/m/a.yaml: "{deep: m}"
  source: { helm: { valueFiles: [v/b.yaml, "v/**/*.yaml"] } }
  shows: "ab:a,bz:z,deep:m"
value-file-by-url:
  chart: true
  source: { helm: { valueFiles: [MIRROR/index.yaml] } }
  shows: "entries:{echo"
value-file-of-ref:
  chart: true
  source: { helm: { valueFiles: [$other/values.yaml] } }
  more: [{ repoURL: RELEASES, targetRevision: v1.0.0, ref: other }]
  shows: from:another repository
ref-of-own-repository:
  chart: true
  source: { repoURL: RELEASES, path: app, helm: { valueFiles: [$other/values.yaml] } }
  more: [{ repoURL: RELEASES, targetRevision: v1.0.0, ref: other }]
  fails: another revision
lookup:
  chart: true
  files:
    templates/found.yaml: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: found-{{ lookup "v1" "Namespace" "" "default" | len }} }}
  shows: found-0
dependency-by-range:
  files:
    Chart.yaml: &umbrella |
      apiVersion: v2
      name: umbrella
      version: 1.0.0
      dependencies:
        - { name: echo, version: 1.x, repository: MIRROR }
        - { name: echo, version: 1.x, repository: MIRROR, alias: second }
        - { name: echo, version: 1.x, repository: MIRROR, alias: unwanted, condition: unwanted.enabled }
    values.yaml: "{echo: {from: null}, second: {from: parent}, unwanted: {enabled: false}}"
  shows: v1.3.0
dependency-locked: { files: { Chart.yaml: *umbrella }, fails: cannot fetch a locked dependency }
dependency-vendored:
  files:
    Chart.yaml: *umbrella
    charts/echo/Chart.yaml: "{apiVersion: v2, name: echo, version: 1.0.0}"
    charts/echo/templates/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: vendored-{{ .Chart.Name }} }}"
  shows: vendored-second
dependency-beside:
  files:
    Chart.yaml: |
      apiVersion: v2
      name: umbrella
      version: 1.0.0
      dependencies: [{ name: echo, version: 1.0.0, repository: "file://../finds-helm" }]
  shows: beside-echo
dependency-stale:
  files:
    Chart.yaml: *umbrella
    Chart.lock: "{dependencies: [{name: echo, version: 1.2.0, repository: MIRROR}], digest: 'sha256:0'}"
  fails: out of step
link-inside:
  chart: true
  files: { ../shared/linked.yaml: *a }
  links: { templates/link.yaml: ../../shared/linked.yaml }
  shows: aaa

# Revisions
chart-exact: { source: { repoURL: MIRROR, path: null, chart: echo, targetRevision: 1.2.0 }, shows: v1.2.0 }
chart-minor: { source: { repoURL: MIRROR, path: null, chart: echo, targetRevision: "1.2" }, shows: v1.2.5 }
chart-any: { source: { repoURL: MIRROR, path: null, chart: echo, targetRevision: "*" }, shows: v1.3.0 }
chart-prerelease: { source: { repoURL: MIRROR, path: null, chart: echo, targetRevision: ">=2.0.0-0" }, shows: v2.0.0-rc.1 }
chart-branch: { source: { repoURL: MIRROR, path: null, chart: echo, targetRevision: main }, fails: cannot fetch }
git-head: { source: { repoURL: RELEASES, path: app, targetRevision: HEAD }, shows: at-tip }
git-tag: { source: { repoURL: RELEASES, path: app, targetRevision: v1.0.0 }, shows: at-v1.0.0 }
git-range: { source: { repoURL: RELEASES, path: app, targetRevision: 1.x }, shows: at-v1.1.0 }
git-full-name: { source: { repoURL: RELEASES, path: app, targetRevision: refs/heads/1.x }, shows: at-1.x }
git-commit: { source: { repoURL: RELEASES, path: app, targetRevision: "FIRST_COMMIT" }, shows: at-untagged }
git-short-commit: { source: { repoURL: RELEASES, path: app, targetRevision: SHORT_COMMIT }, shows: at-untagged }
git-minor: { source: { repoURL: RELEASES, path: app, targetRevision: "1.1" }, fails: no branch or tag }

# Kustomize
kustomize-edits:
  files:
    kustomization.yaml: "{resources: [../shared/base], commonAnnotations: {old: old}}"
    ../shared/base/kustomization.yaml: "resources: [api.yaml]"
    ../shared/base/api.yaml: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: api }
      spec: { template: { spec: { containers: [{ name: api, image: "api:1" }] } } }
    extra/kustomization.yaml: "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, configMapGenerator: [name: extra]}"
  source:
    kustomize:
      namePrefix: pre-
      nameSuffix: -post
      images: ["api=mirror.example.com/api:$ARGOCD_APP_NAMESPACE"]
      replicas: [{ name: api, count: 3 }]
      commonLabels: { app: $ARGOCD_APP_NAME }
      commonAnnotations: { old: $ARGOCD_APP_NAME }
      forceCommonAnnotations: true
      namespace: elsewhere
      patches: [{ target: { kind: Deployment }, patch: "- {op: add, path: /spec/paused, value: true}" }]
      components: [extra, missing]
      ignoreMissingComponents: true
  shows: pre-api-post
kustomize-label-options:
  files: { kustomization.yaml: "resources: [../shared/base]" }
  source:
    kustomize:
      commonLabels: { tier: web }
      labelWithoutSelector: true
      commonAnnotations: { by: $ARGOCD_APP_NAME }
      commonAnnotationsEnvsubst: true
  shows: '"by":"shop-main-dev-kustomize-label-options"'
kustomize-chart:
  files: { kustomization.yaml: "helmCharts: [{name: echo, repo: MIRROR, version: 1.2.0, releaseName: inflated, namespace: a}]" }
  shows: v1.34.3
kustomize-without-file: { files: { a.yaml: *a }, source: { kustomize: { namePrefix: a- } }, fails: no kustomization.yaml }

# Folders
directory-files:
  files:
    a.yml: "---\n# nothing\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: yml}}\n---\n"
    b.json: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "json"}}'
    c.txt: *a
    values.yaml: "no: manifest"
    skipped.yaml: "# +argocd:skip-file-rendering\n{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ a }} }}"
    below/a.yaml: *a
  shows: json
directory-recurse:
  files: { .hidden/deep/a.yaml: *a }
  source: { directory: { recurse: true } }
  shows: aaa
directory-filters:
  files:
    deep/in.yaml: *a
    out.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: excluded}}"
    other.yml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: not-included}}"
  source: { directory: { recurse: true, include: "*.yaml", exclude: "{out,more}.yaml" } }
  shows: aaa
directory-json: { files: { a.yaml: *a, package.json: '{"name": "no manifest"}' }, fails: no `kind` }
directory-broken: { files: { a.yaml: "apiVersion: v1\nkind: [\nmetadata:" }, fails: a.yaml }
directory-no-kind: { files: { a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\na: b" }, fails: no `kind` }
yaml-as-kubernetes-reads-it:
  files:
    a.yaml: |
      apiVersion: example.com/v1
      kind: Widget
      metadata: { name: a, labels: { twice: first, twice: second } }
      base: &base { old: [yes, off, 0644, 0x1f, 1_000, 1.50, 1e3, ~, "on", 2024-01-01] }
      spec: { <<: *base, text: !!str 1 }
  shows: "[true,false,420,31,1000,1.5,1000,null"

# Afterwards
lists:
  files:
    a.yaml: "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]}"
    b.yaml: "{apiVersion: v1, kind: ConfigMapList, items: null}"
  shows: listed
namespaces:
  files:
    a.yaml: |
      { apiVersion: v1, kind: ConfigMap, metadata: { name: a, namespace: other } }
      ---
      { apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: { name: a, namespace: other } }
      ---
      { apiVersion: v1, kind: Secret, metadata: { name: a }, data: { a: Yg== } }
  shows: ClusterRole
last-source-wins:
  files: { a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop-dev}, data: {lost: a}}" }
  more: [{ repoURL: RELEASES, targetRevision: main, path: app }]
  shows: at-tip
