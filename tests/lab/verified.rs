//! If it verifies, it converges: one zone whose pods run, with a sound environment and several that
//! each differ from it by one fault. `verify` finds each, and each really fails.

use indoc::{formatdoc, indoc};

use crate::charts::Files;
use crate::lab::Lab;

/// A server on port 8000, behind a Service's port 80.
const CHART: Files = &[
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: server, version: 1.0.0}",
    ),
    (
        "chart/values.yaml",
        "{user: 10001, replicas: 1, calls: '', key: greeting}",
    ),
    ("chart/templates/server.yaml", SERVER),
];

const SERVER: &str = indoc! {r#"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: {{ .Release.Name }}}
    spec:
      replicas: {{ .Values.replicas }}
      selector: {matchLabels: {app: {{ .Release.Name }}}}
      template:
        metadata: {labels: {app: {{ .Release.Name }}}}
        spec:
          containers:
            - name: server
              image: lab.invalid/busybox:1
              workingDir: /tmp
              args: [sh, -c, 'echo $GREETING >index.html; httpd -p 8000; trap exit TERM; sleep 9999 & wait']
              ports: [{name: web, containerPort: 8000}]
              env:
                - {name: CALLS, value: {{ .Values.calls | quote }}}
                - {name: GREETING, valueFrom: {secretKeyRef: {name: {{ .Values.secret | default .Release.Name }}, key: {{ .Values.key }}}}}
              securityContext:
                runAsNonRoot: true
                runAsUser: {{ .Values.user }}
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {app: {{ .Release.Name }}}
      ports: [{port: 80, targetPort: web}]
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: {{ .Release.Name }}}
    stringData: {greeting: hello}
"#};

const ZONE_BODY: &str = indoc! {r#"
    containerDefaults: { requests: { cpu: 10m, memory: 16Mi }, limits: { cpu: 100m } }
    clusters: { main: { kubernetes: "1.34" } }
    projects:
      shop:
        quota: { cpu: 300m }
        network: { sameNamespace: false }
        apps:
          api:
            source: { repo: CHARTS, revision: main, path: chart }
            selector: { app: api }
          web:
            source: { repo: CHARTS, revision: main, path: chart, values: { calls: "http://api" } }
            selector: { app: web }
        environments:
          sound: { apps: { web: &calls { egress: [{ to: { app: api }, ports: [8000] }] } } }
          root: { apps: { web: *calls, api: { source: { values: { user: 0 } } } } }
          greedy: { apps: { web: *calls, api: { source: { values: { replicas: 4 } } } } }
          secretless: { apps: { web: *calls, api: { source: { values: { secret: mail } } } } }
          keyless: { apps: { web: *calls, api: { source: { values: { key: farewell } } } } }
          wrong-port: { apps: { web: { egress: [{ to: { app: api }, ports: [80] }] } } }
          wrong-label: { apps: { web: *calls, api: { selector: { app: apy } } } }
"#};

#[test]
#[ignore = "needs the lab, and root"]
fn what_verifies_converges_and_each_fault_that_is_found_really_fails() {
    Lab::with_node(|lab| {
        lab.declare(&ZONE_BODY.replace("CHARTS", &lab.commit("charts", CHART)));
        let verify = |environment: &str| {
            lab.run(&[
                "verify",
                "--deny-warnings",
                &format!("--only=shop/{environment}"),
            ])
        };
        lab.bootstrap();

        verify("sound").ok();
        for app in ["api", "web"] {
            lab.until_application(&format!("shop-main-sound-{app}"), "has converged", |live| {
                live["status"]["sync"]["status"] == "Synced"
                    && live["status"]["health"]["status"] == "Healthy"
            });
        }
        lab.until("web reaches api", || match call_the_api(lab, "sound") {
            answer if answer == "hello" => Ok(()),
            answer => Err(answer),
        });

        for (environment, code, objects, reason) in [
            (
                "root",
                "[pod-security-run-as-user]",
                "replicasets",
                "violates PodSecurity",
            ),
            ("greedy", "[over-quota]", "replicasets", "exceeded quota"),
            (
                "secretless",
                "[missing-secret]",
                "pods",
                r#"secret \"mail\" not found"#,
            ),
            (
                "keyless",
                "[missing-key]",
                "pods",
                "couldn't find key farewell",
            ),
        ] {
            verify(environment).fails(&[code]);
            lab.until(&format!("{environment} fails"), || {
                let state = lab
                    .get(&format!("-n shop-{environment} {objects}"))
                    .to_string();
                if state.contains(reason) {
                    Ok(())
                } else {
                    Err(state)
                }
            });
        }

        for (environment, code) in [
            ("wrong-port", "[port-not-on-pod]"),
            ("wrong-label", "[selector-matches-no-pod]"),
        ] {
            verify(environment).fails(&[code, "[blocked-address]"]);
            // The node may call any pod, so this shows that only the policies are in the way.
            lab.until_serving(&format!("shop-{environment}"), "api", "hello");
            assert_eq!(
                call_the_api(lab, environment),
                "no connection to the Service"
            );
        }
    });
}

/// Has `web` call the Service that it is given. The image's programs cannot look a name up by
/// themselves.
fn call_the_api(lab: &Lab, environment: &str) -> String {
    let web = lab.running_pod(&format!("shop-{environment}"), "app=web");
    let script = formatdoc! {r#"
        name=${{CALLS#http://}}.shop-{environment}.svc.cluster.local
        address=$(nslookup -type=a $name | awk '/^Address: / {{ print $2 }}')
        timeout 3 nc $address 80 -e true 2>/dev/null || {{ echo "no connection to ${{address:+the Service}}"; exit; }}
        printf 'GET / HTTP/1.0\r\n\r\n' | nc $address 80 | tail -n 1
    "#};
    lab.shell_in(&web, &script).trim().to_owned()
}
