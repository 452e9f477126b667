description: Velero, which backs up a cluster's objects and volumes to a bucket
podSecurity: restricted
options:
  provider:
    description: The plug-in that reaches the bucket. `aws` also serves other stores that speak S3
    type: string
    choices: [aws, gcp, azure]
    default: aws
  bucket:
    description: The bucket, or on Azure the blob container. It must exist
    type: string
    required: true
  prefix:
    description: The folder in the bucket. Two clusters must not write to the same one; the cluster's name if unset
    type: string
  region:
    description: The bucket's region, for `aws`
    type: string
  url:
    description: URL of an S3 store other than Amazon's, for `aws`
    type: string
  config:
    description: The plug-in's other settings for the bucket. `azure` needs `storageAccount` and `resourceGroup`
    type: map
    items: {type: string}
    default: {}
  credentials:
    description: >-
      Whether you supply the plug-in's credentials file, as the manual key `cloud` of the secret velero-credentials.
      Turn it off for a workload identity.
    type: boolean
    default: true
  serviceAccountAnnotations:
    description: Annotations of Velero's ServiceAccount, such as a workload identity's
    type: map
    items: {type: string}
    default: {}
  snapshots:
    description: Who takes snapshots of volumes, the provider's plug-in or the cluster's CSI drivers
    type: string
    choices: [none, provider, csi]
    default: none
  nodeAgent:
    description: >-
      Whether to run the agent that copies volumes' files to the bucket, which needs a privileged namespace.
      With no `snapshots` it copies every pod's volumes, and without either, a backup holds no volume's data.
    type: boolean
    default: false
  schedules:
    description: Regular backups by name; without one, nothing is backed up
    type: map
    default: {}
    items:
      type: object
      fields:
        cron: {description: "When it runs, such as `0 2 * * *`", type: string, required: true}
        keepDays: {description: How long each backup is kept, type: integer, default: 30}
        namespaces:
          description: The namespaces that it holds; all if empty
          type: list
          items: {type: string}
          default: []
versions:
  "12.1.0":
    # Upstream tests it on 1.33 to 1.35.
    kubernetes: {min: "1.18"}
    images:
      velero: docker.io/velero/velero:v1.18.1
      aws: docker.io/velero/velero-plugin-for-aws:v1.14.2
      gcp: docker.io/velero/velero-plugin-for-gcp:v1.14.2
      azure: docker.io/velero/velero-plugin-for-microsoft-azure:v1.14.2
select:
  default: "12.1.0"
uninstall:
  - "# Backups stay in the bucket, and a reinstall finds them. Keep the secret velero-repo-credentials: copied volumes cannot be read without it."
  - "# Restores have finalizers, so the CRDs go while the server still runs."
  - kubectl delete crd schedules.velero.io restores.velero.io datadownloads.velero.io datauploads.velero.io podvolumebackups.velero.io podvolumerestores.velero.io
  - kubectl delete crd backups.velero.io backuprepositories.velero.io backupstoragelocations.velero.io volumesnapshotlocations.velero.io deletebackuprequests.velero.io downloadrequests.velero.io serverstatusrequests.velero.io
  - kubectl delete clusterrolebinding velero-server
