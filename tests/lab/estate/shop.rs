//! A shop of two tiers that Helm has installed, a customer who never stops calling it, and a stranger.

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::charts::Files;
use crate::json::name;
use crate::lab::Lab;
use crate::node::{Pod, SERVER_CHART};

pub const NAMESPACE: &str = "webshop";
pub const PASSWORD: &str = "canary-7Hq2xW9pLm4v";

/// Beside the files of [`SERVER_CHART`], whose Deployment is the store. The web tier asks the store
/// at each request.
const WEB_TIER: Files = &[(
    "server/templates/web.yaml",
    indoc! {r#"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: web
                  image: lab.invalid/busybox:1
                  workingDir: /tmp
                  args:
                    - sh
                    - -c
                    - |
                      mkdir cgi-bin
                      printf '#!/bin/sh\necho\nwget -q -O- $STORE_URL\n' >cgi-bin/stock
                      chmod +x cgi-bin/stock
                      httpd -f -p 8000
                  env:
                    - {name: STORE_URL, value: "http://{{ .Release.Name }}"}
                    - {name: STORE_PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}
                  ports: [{name: web, containerPort: 8000}]
                  securityContext: {{ include "restricted" . }}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: web}
        spec:
          selector: {app: web}
          ports: [{port: 80, targetPort: web}]
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: {{ .Values.claim }}}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    "#},
)];

const URL: &str = "http://web.webshop.svc/cgi-bin/stock";
const ANSWER: &str = "in-stock";

pub struct Shop {
    /// The git repository of its chart.
    pub repo: String,
    stranger: Pod,
    /// As it was when the customer came.
    at_first: Value,
}

impl Shop {
    pub fn install_with_helm(lab: &Lab) -> Self {
        let repo = lab.commit("shop", &[SERVER_CHART, WEB_TIER].concat());
        lab.create(formatdoc! {"
            apiVersion: v1
            kind: Namespace
            metadata: {{name: {NAMESPACE}}}
            ---
            apiVersion: v1
            kind: Secret
            metadata: {{name: login, namespace: {NAMESPACE}}}
            stringData: {{password: {PASSWORD}}}
            ---
            apiVersion: v1
            kind: PersistentVolume
            metadata: {{name: stock}}
            spec:
              accessModes: [ReadWriteOnce]
              capacity: {{storage: 1Mi}}
              hostPath: {{path: /var/lib/stock, type: DirectoryOrCreate}}
        "});
        let values = format!("release={ANSWER},claim=stock,farewell=true");
        let install = format!("install store ../shop/server -n {NAMESPACE} --set {values} --wait");
        lab.run_client("helm", &install).ok();

        let stranger = start_caller(lab, "stranger", "", "sleep 9999");
        lab.until("the shop answers", || match call(lab, &stranger) {
            answer if answer == ANSWER => Ok(()),
            answer => Err(answer),
        });
        let keep_calling =
            "while :; do timeout 10 wget -q -O- $SHOP_URL || echo failed; sleep 0.3; done";
        start_caller(lab, "customer", URL, keep_calling);
        Self {
            repo,
            stranger,
            at_first: identities(lab),
        }
    }

    pub fn answers_the_stranger(&self, lab: &Lab) -> bool {
        call(lab, &self.stranger) == ANSWER
    }

    /// No request has failed, no pod has restarted, and the claim and the Secret are the same ones.
    pub fn assert_undisturbed(&self, lab: &Lab) {
        let calls = || {
            lab.kubectl("logs -n customer deployment/customer")
                .ok()
                .stdout
        };
        let so_far = calls().len();
        let log = lab.until("the customer has called again", || match calls() {
            log if log.len() > so_far => Ok(log),
            log => Err(log),
        });

        let (served, failed): (Vec<&str>, Vec<&str>) =
            log.lines().partition(|line| *line == ANSWER);
        assert_eq!(failed, [""; 0], "{} were served", served.len());
        eprintln!("{} requests were served", served.len());
        assert_eq!(identities(lab), self.at_first);
    }
}

/// A Deployment in a namespace of its own, both called `name`.
fn start_caller(lab: &Lab, name: &str, shop_url: &str, script: &str) -> Pod {
    lab.kubectl(&format!("create namespace {name}")).ok();
    let container = json!({
        "name": "main",
        "image": "lab.invalid/busybox:1",
        "args": ["sh", "-c", script],
        "env": [{"name": "SHOP_URL", "value": shop_url}],
    });
    lab.create(json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
        },
    }));
    lab.running_pod(name, &format!("app={name}"))
}

fn call(lab: &Lab, caller: &Pod) -> String {
    let script = format!("timeout 3 wget -q -O- {URL} 2>&1 || true");
    lab.shell_in(caller, &script).trim().to_owned()
}

/// The UID of each of the shop's objects, and how often its containers have restarted.
fn identities(lab: &Lab) -> Value {
    let objects = lab.list(&format!("-n {NAMESPACE} pods,pvc,services,deployments"));
    let secret = lab.get(&format!("-n {NAMESPACE} secret/login"));
    let identity = |object: &Value| {
        let restarts = &object["status"]["containerStatuses"][0]["restartCount"];
        json!([
            object["kind"],
            name(object),
            object["metadata"]["uid"],
            restarts
        ])
    };
    objects.iter().chain([&secret]).map(identity).collect()
}
