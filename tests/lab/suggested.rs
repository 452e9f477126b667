//! Apps that are declared with only their sources run after `suggest --write`: a web tier, an API and
//! a real PostgreSQL, in a namespace whose pods may not talk to each other.

use indoc::indoc;

use crate::charts::Files;
use crate::lab::Lab;
use crate::operator::open_as_the_operator;
use crate::support::ZONE_FILE;

const CHART: Files = &[
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: tier, version: 1.0.0}",
    ),
    (
        "chart/values.yaml",
        "{image: busybox, port: 8000, script: '', env: {}, secret: ''}",
    ),
    ("chart/templates/tier.yaml", TIER),
];

const TIER: &str = indoc! {r#"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {matchLabels: {app: {{ .Release.Name }}}}
      template:
        metadata: {labels: {app: {{ .Release.Name }}}}
        spec:
          containers:
            - name: main
              image: lab.invalid/{{ .Values.image }}:1
              workingDir: /tmp
              {{- with .Values.script }}
              command: [sh, -c, {{ quote . }}]
              {{- end }}
              ports: [{name: main, containerPort: {{ .Values.port }}}]
              env:
                {{- range $name, $value := .Values.env }}
                - {name: {{ $name }}, value: {{ quote $value }}}
                {{- end }}
                {{- with .Values.secret }}
                - {name: {{ . }}, valueFrom: {secretKeyRef: {name: login, key: password}}}
                {{- end }}
              securityContext:
                runAsNonRoot: true
                runAsUser: 10001
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: {{ .Release.Name }}}
    spec:
      selector: {app: {{ .Release.Name }}}
      ports: [{port: {{ eq (int .Values.port) 8000 | ternary 80 .Values.port }}, targetPort: main}]
"#};

/// The API serves what the database answers.
const ZONE_BODY: &str = indoc! {r#"
    containerDefaults: { requests: { cpu: 10m, memory: 16Mi } }
    mirrors: { "https://isindir.github.io/sops-secrets-operator": MIRROR }
    clusters: { main: { kubernetes: "1.34", recipients: [CLUSTER], addons: { sops: {} } } }
    projects:
      shop:
        network: { sameNamespace: false }
        apps:
          web:
            source: { repo: CHARTS, revision: main, path: chart, values: { env: { API: "http://api" }, script: sleep 9999 } }
          api:
            source:
              repo: CHARTS
              revision: main
              path: chart
              values:
                image: postgres
                secret: PGPASSWORD
                env: { PGHOST: db, PGUSER: postgres, PGCONNECT_TIMEOUT: 2 }
                script: httpd -p 8000; until psql -Atc 'select 6 * 7' >index.html; do sleep 1; done; sleep 9999
          db:
            source: { repo: CHARTS, revision: main, path: chart, values: { image: postgres, port: 5432, secret: PASSWORD } }
        environments: { dev: {} }
"#};

#[test]
#[ignore = "needs the lab, and root"]
fn what_suggest_writes_verifies_runs_and_opens_no_more() {
    Lab::with_node(|lab| {
        lab.run_on_node("lab-postgres", &["lab.invalid/postgres:1"]);
        lab.declare_with_mirror(&ZONE_BODY.replace("CHARTS", &lab.commit("charts", CHART)));
        lab.mirror_addon_chart("main/sops", &[]);
        let verify = || lab.run(&["verify", "--only=shop", "--deny-warnings"]);
        verify().fails(&["[blocked-address]", "[missing-secret]"]);

        lab.run(&["suggest", "shop", "--write"]).ok();
        verify().ok();
        lab.run(&["build"]).ok();
        lab.publish();
        lab.configure_argo();
        lab.write("../cluster.key", &lab.cluster.private);
        lab.run_zonegen("bootstrap --apply --context lab --skip-helm --age-key ../cluster.key")
            .ok();
        open_as_the_operator(lab, "shop-dev", "login");

        let web = lab.running_pod("shop-dev", "app=web");
        let address = |service: &str| {
            let service = lab.get(&format!("-n shop-dev service/{service}"));
            service["spec"]["clusterIP"].as_str().unwrap().to_owned()
        };
        let ask = format!(
            r"printf 'GET / HTTP/1.0\r\n\r\n' | timeout 3 nc {} 80 | tail -n 1",
            address("api")
        );
        lab.until("web has the database's answer", || {
            match lab.shell_in(&web, &ask) {
                answer if answer.trim() == "42" => Ok(()),
                answer => Err(format!("{answer}\n{}", lab.read(ZONE_FILE))),
            }
        });
        let trespass = format!(
            "timeout 3 nc {} 5432 -e true 2>/dev/null || echo closed",
            address("db")
        );
        assert_eq!(lab.shell_in(&web, &trespass).trim(), "closed");
    });
}
