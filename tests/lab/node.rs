//! What tests need in a lab whose pods run: images, a chart of a small server, and real connections.

use std::process::Command;

use indoc::indoc;
use serde_json::Value;

use crate::charts::Files;
use crate::json::{is_being_deleted, name, text};
use crate::lab::Lab;
use crate::support::run;

/// Where pods reach the API server, as `.ci/node` has it.
pub const API_SERVER: &str = "198.51.100.10";

/// A server that answers with its `release`, on the ports `web` (8000) and `admin` (9000). With
/// `claim` it mounts that volume claim, and with `farewell` it has a pre-delete and a post-delete hook.
pub const SERVER_CHART: Files = &[
    (
        "server/Chart.yaml",
        "{apiVersion: v2, name: server, version: 1.0.0}",
    ),
    ("server/values.yaml", "release: first"),
    ("server/templates/server.yaml", SERVER),
    ("server/templates/farewell.yaml", FAREWELL),
    ("server/templates/_pod.tpl", RESTRICTED),
];

const RESTRICTED: &str = indoc! {r#"
    {{ define "restricted" -}}
    {runAsNonRoot: true, runAsUser: 10001, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
    {{- end }}
"#};

const SERVER: &str = indoc! {r#"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {matchLabels: {app: {{ .Release.Name }}}}
      template:
        metadata: {labels: {app: {{ .Release.Name }}}}
        spec:
          containers:
            - name: server
              image: lab.invalid/busybox:1
              workingDir: /tmp
              args: [sh, -c, "echo {{ .Values.release }} >index.html; httpd -p 8000; httpd -p 9000; trap exit TERM; sleep 9999 & wait"]
              ports: [{name: web, containerPort: 8000}, {name: admin, containerPort: 9000}]
              securityContext: {{ include "restricted" . }}
          {{- with .Values.claim }}
              volumeMounts: [{name: data, mountPath: /data}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: {{ . }}}}]
          {{- end }}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {app: {{ .Release.Name }}}
      ports: [{port: 80, targetPort: web}]
"#};

const FAREWELL: &str = indoc! {r#"
    {{- range $hook := ternary (list "pre-delete" "post-delete") list (not (empty .Values.farewell)) }}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: {{ $.Release.Name }}-{{ $hook }}, annotations: {helm.sh/hook: {{ $hook }}}}
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: bye, image: "lab.invalid/busybox:1", args: ["true"], securityContext: {{ include "restricted" $ }}}
    {{- end }}
"#};

/// A pod that runs.
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub address: String,
}

impl Lab {
    /// Runs one of the node's scripts, which need the lab's own environment.
    #[track_caller]
    pub fn run_on_node(&self, script: &str, arguments: &[&str]) {
        run(Command::new(script).args(arguments), b"").ok();
    }

    /// Gives the node the image in which zonegen's Jobs wait.
    pub fn add_kubectl_image(&self) {
        let image = [
            "registry.k8s.io/kubectl:v1.34.0",
            r#"exec kubectl "$@""#,
            "kubectl",
        ];
        self.run_on_node("lab-image", &image);
    }

    /// Waits until there is just one pod with these labels, and it runs.
    #[track_caller]
    pub fn running_pod(&self, namespace: &str, labels: &str) -> Pod {
        self.until(&format!("a pod with {labels} runs in {namespace}"), || {
            let mut pods = self.list(&format!("-n {namespace} pods -l '{labels}'"));
            pods.retain(|pod| !is_being_deleted(pod));
            match &pods[..] {
                [pod] if pod["status"]["phase"] == "Running" => Ok(Pod {
                    namespace: namespace.to_owned(),
                    name: name(pod).to_owned(),
                    address: text(&pod["status"]["podIP"]).to_owned(),
                }),
                _ => {
                    Err(Value::from_iter(pods.iter().map(|pod| pod["status"].clone())).to_string())
                }
            }
        })
    }

    /// What a shell script prints in the pod, once the kernel has the present policies.
    #[track_caller]
    pub fn shell_in(&self, pod: &Pod, script: &str) -> String {
        self.run_on_node("lab-policy", &[]);
        let exec = format!("exec -i -n {} {} -- sh", pod.namespace, pod.name);
        self.kubectl_with(&exec, script).ok().stdout
    }

    /// Waits until a Service of [`SERVER_CHART`] answers the node with `release`.
    #[track_caller]
    pub fn until_serving(&self, namespace: &str, service: &str, release: &str) {
        let found = self.until_there(&format!("-n {namespace} service/{service}"));
        let request = format!(
            "-s --max-time 2 http://{}",
            text(&found["spec"]["clusterIP"])
        );
        self.until(
            &format!("{service} serves {release} in {namespace}"),
            || {
                let answer = self.run_client("curl", &request).stdout;
                if answer.trim() == release {
                    return Ok(());
                }
                Err(answer + &self.kubectl("get pods,jobs --all-namespaces").stdout)
            },
        );
    }
}
