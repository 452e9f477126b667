//! `zonegen lint` and the API server's admission find the same Pod Security violations in random pods.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, find};
use crate::tools::{DEV, stream};

/// Each of our codes, less `pod-security-`, with the API server's words for it. The last four are `restricted` only.
const CONTROLS: [(&str, &[&str]); 16] = [
    ("host-namespaces", &["host namespaces ("]),
    ("host-path", &["hostPath volumes (", "\"hostPath\""]),
    ("host-ports", &["hostPort ("]),
    ("host-process", &["hostProcess ("]),
    ("privileged", &["privileged ("]),
    (
        "capabilities",
        &["non-default capabilities (", "unrestricted capabilities ("],
    ),
    ("apparmor", &["forbidden AppArmor profile"]),
    ("selinux", &["seLinuxOptions ("]),
    ("seccomp", &["seccompProfile ("]),
    ("sysctls", &["forbidden sysctls ("]),
    ("proc-mount", &["procMount ("]),
    ("probe-host", &["probe or lifecycle host ("]),
    ("volume-types", &["\"nfs\"", "\"gitRepo\"", "\"fc\""]),
    (
        "privilege-escalation",
        &["allowPrivilegeEscalation != false ("],
    ),
    ("run-as-non-root", &["runAsNonRoot != true ("]),
    ("run-as-user", &["runAsUser=0 ("]),
];

/// A field and values for it, harmless and not; null removes it. `C` is a container, `S` it or the pod's spec.
fn fields() -> Vec<(&'static str, Value)> {
    let each = |names: &str, make: fn(&str) -> Value| names.split(' ').map(make).collect::<Value>();
    let profiles = json!([
        null, {"type": "RuntimeDefault"}, {"type": "Unconfined"}, {"type": "Localhost", "localhostProfile": "p"},
    ]);
    let handlers = json!([
        {"httpGet": {"port": 80}}, {"httpGet": {"port": 80, "host": "192.0.2.1"}},
        {"httpGet": {"port": 80, "host": ""}}, {"tcpSocket": {"port": 80, "host": "192.0.2.1"}},
        {"exec": {"command": ["true"]}},
    ]);
    let sysctls = "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start \
        net.ipv4.ping_group_range net.ipv4.tcp_syncookies net.ipv4.ip_local_reserved_ports net.ipv4.tcp_fin_timeout \
        net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_keepalive_time net.ipv4.tcp_rmem \
        net.ipv4.tcp_wmem net.ipv4.tcp_notsent_lowat net.core.somaxconn kernel.msgmax net/ipv4/tcp_syncookies";
    let capabilities = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_BIND_SERVICE \
        SETFCAP SETGID SETPCAP SETUID SYS_CHROOT NET_RAW NET_ADMIN SYS_ADMIN ALL chown CAP_CHOWN";
    let types = "container_t container_init_t container_kvm_t container_engine_t spc_t";
    let volumes = json!([
        {"hostPath": {"path": "/"}}, {"hostPath": {"path": "/var"}}, {"nfs": {"server": "nfs", "path": "/"}},
        {"gitRepo": {"repository": "r"}}, {"fc": {"wwids": ["1"]}}, {}, {"emptyDir": {}}, {"configMap": {"name": "c"}},
        {"secret": {"secretName": "s"}}, {"csi": {"driver": "csi.example.com"}}, {"downwardAPI": {}},
        {"projected": {"sources": []}}, {"persistentVolumeClaim": {"claimName": "c"}},
        {"ephemeral": {"volumeClaimTemplate": {"spec": {
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
        }}}},
    ]);
    let volume = |source: &Value| {
        let mut volume = source.clone();
        volume["name"] = "data".into();
        json!([volume])
    };
    let volumes: Value = volumes.as_array().unwrap().iter().map(volume).collect();
    vec![
        ("spec/hostNetwork", json!([true, false])),
        ("spec/hostPID", json!([true, false])),
        ("spec/hostIPC", json!([true, false])),
        ("spec/hostUsers", json!([true, false])),
        ("spec/os", json!([{"name": "linux"}, {"name": "windows"}])),
        ("spec/volumes", volumes.clone()),
        ("spec/volumes", volumes),
        (
            "spec/securityContext/sysctls",
            each(sysctls, |name| json!([{"name": name, "value": "1"}])),
        ),
        (
            "spec/securityContext/sysctls",
            each(sysctls, |name| json!([{"name": name, "value": "0"}])),
        ),
        ("spec/securityContext", json!([null, {}])),
        (
            "spec/securityContext/windowsOptions/hostProcess",
            json!([true, false]),
        ),
        (
            "metadata/annotations",
            each(
                "runtime/default unconfined localhost/p",
                |it| json!({"container.apparmor.security.beta.kubernetes.io/main": it}),
            ),
        ),
        ("S/securityContext/appArmorProfile", profiles.clone()),
        ("S/securityContext/seccompProfile", profiles),
        (
            "S/securityContext/seLinuxOptions",
            each(types, |it| json!({"type": it})),
        ),
        (
            "S/securityContext/seLinuxOptions",
            json!([{"user": "u"}, {"role": "r"}, {"level": "s0"}, {"type": "", "user": ""}]),
        ),
        ("S/securityContext/runAsNonRoot", json!([null, true, false])),
        ("S/securityContext/runAsUser", json!([0, 1000])),
        ("S/securityContext/runAsGroup", json!([0])),
        ("C/securityContext", json!([null, {}])),
        ("C/securityContext/privileged", json!([true, false])),
        (
            "C/securityContext/allowPrivilegeEscalation",
            json!([null, true]),
        ),
        (
            "C/securityContext/procMount",
            json!(["Default", "Unmasked"]),
        ),
        (
            "C/securityContext/capabilities/add",
            each(capabilities, |it| json!([it])),
        ),
        (
            "C/securityContext/capabilities/add",
            each(capabilities, |it| json!(["NET_BIND_SERVICE", it])),
        ),
        (
            "C/securityContext/capabilities/drop",
            json!([null, [], ["all"], ["NET_RAW"], ["NET_RAW", "ALL"]]),
        ),
        (
            "C/ports",
            json!([
                [{"containerPort": 80, "hostPort": 0}],
                [{"containerPort": 80}, {"containerPort": 81, "hostPort": 81}],
            ]),
        ),
        ("C/livenessProbe", handlers.clone()),
        ("C/readinessProbe", handlers.clone()),
        ("C/startupProbe", handlers.clone()),
        ("C/lifecycle/postStart", handlers.clone()),
        ("C/lifecycle/preStop", handlers),
    ]
}

const CONTAINERS: [&str; 3] = [
    "spec/containers/0",
    "spec/containers/1",
    "spec/initContainers/0",
];

fn set(pod: &mut Value, path: &str, value: &Value) {
    let (parent, field) = path.rsplit_once('/').unwrap();
    let parent = parent
        .split('/')
        .fold(pod, |it, key| match key.parse::<usize>() {
            Ok(index) => &mut it[index],
            Err(_) => &mut it[key],
        });
    parent[field] = value.clone();
    parent
        .as_object_mut()
        .unwrap()
        .retain(|_, it| !it.is_null());
}

/// A restricted pod, with a few fields changed.
fn random_pod(random: &mut Rng, name: String, fields: &[(&str, Value)]) -> Value {
    let container = |name: &str| {
        let context = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        json!({"name": name, "image": "registry.example.com/app:1.0", "securityContext": context})
    };
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {
        "serviceAccountName": "pod",
        "containers": [container("main"), container("second")],
        "initContainers": [container("sidecar")],
    }});
    pod["spec"]["initContainers"][0]["restartPolicy"] = "Always".into();
    for (field, value) in [
        ("runAsNonRoot", json!(true)),
        ("seccompProfile", json!({"type": "RuntimeDefault"})),
    ] {
        let places = if random.bool() {
            &["spec"][..]
        } else {
            &CONTAINERS
        };
        places
            .iter()
            .for_each(|at| set(&mut pod, &format!("{at}/securityContext/{field}"), &value));
    }
    for _ in 0..random.usize(1..4) {
        let (path, values) = random.choice(fields).unwrap();
        let container = random.choice(CONTAINERS).unwrap();
        let path = match path.split_once('/').unwrap() {
            ("S", rest) if random.bool() => format!("spec/{rest}"),
            ("S" | "C", rest) => format!("{container}/{rest}"),
            _ => (*path).to_owned(),
        };
        let value = random.choice(values.as_array().unwrap()).unwrap();
        set(&mut pod, &path, value);
        // Validation comes before admission, and wants these with it.
        match (path.rsplit('/').next().unwrap(), value.to_string().as_str()) {
            ("privileged", "true") => set(
                &mut pod,
                &format!("{container}/securityContext/allowPrivilegeEscalation"),
                &Value::Null,
            ),
            ("procMount", "\"Unmasked\"") => pod["spec"]["hostUsers"] = false.into(),
            ("hostProcess", "true") => pod["spec"]["hostNetwork"] = true.into(),
            ("os", r#"{"name":"windows"}"#) => {
                let context = json!({"runAsNonRoot": random.choice([true, true, false])});
                CONTAINERS
                    .iter()
                    .chain(&["spec"])
                    .for_each(|at| set(&mut pod, &format!("{at}/securityContext"), &context));
            }
            _ => {}
        }
    }
    pod
}

type Violations = BTreeMap<String, BTreeSet<String>>;

/// What admission says of each valid pod, in the Namespace that zonegen made.
fn admission(sandbox: &Sandbox, namespace: &str, pods: &str) -> Violations {
    let objects = sandbox.built(&format!("{DEV}/namespace.yaml"));
    let account =
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "pod"}});
    sandbox
        .kubectl(
            &["create", "-n", namespace, "-f", "-"],
            &stream([find(&objects, "Namespace", namespace), &account]),
        )
        .ok();
    let said = sandbox.kubectl(
        &[
            "create",
            "-n",
            namespace,
            "--dry-run=server",
            "-o",
            "name",
            "-f",
            "-",
        ],
        pods,
    );
    let admitted = said.stdout.lines().map(|line| {
        (
            line.strip_prefix("pod/").unwrap().to_owned(),
            BTreeSet::new(),
        )
    });
    let refused = said.stderr.lines().filter_map(|line| {
        let (name, reasons) = line
            .split_once("pods \"")?
            .1
            .split_once("\" is forbidden: violates PodSecurity")?;
        let broken = CONTROLS
            .iter()
            .filter(|(_, words)| words.iter().any(|it| reasons.contains(it)));
        let codes: BTreeSet<String> = broken.map(|(code, _)| (*code).to_owned()).collect();
        assert!(!codes.is_empty(), "an unknown control: {line}");
        Some((name.to_owned(), codes))
    });
    admitted.chain(refused).collect()
}

fn lint(sandbox: &Sandbox, pods: &str) -> Violations {
    sandbox.write("pods.yaml", pods);
    let report = sandbox
        .run(&["lint", "--env", "shop/dev", "--format", "json", "pods.yaml"])
        .exits(1)
        .json();
    let mut found = Violations::new();
    for finding in report["findings"].as_array().unwrap() {
        if let Some(code) = finding["code"]
            .as_str()
            .unwrap()
            .strip_prefix("pod-security-")
        {
            let name = finding["object"]
                .as_str()
                .unwrap()
                .strip_prefix("Pod/")
                .unwrap();
            found
                .entry(name.to_owned())
                .or_default()
                .insert(code.to_owned());
        }
    }
    found
}

/// Returns the controls that some pod broke.
fn compare(level: &str, minor: u64) -> BTreeSet<String> {
    let namespace = format!("{level}-{minor}");
    let sandbox = Sandbox::bare(&format!(
        "{{namespace: {namespace}, podSecurity: {{level: {level}, reason: A test}}}}"
    ));
    sandbox.edit("1.34", &format!("1.{minor}"));
    sandbox.run(&["build"]).ok();
    let (mut random, fields) = (Rng::with_seed(minor), fields());
    let pods: Vec<Value> = (0..540)
        .map(|index| random_pod(&mut random, format!("pod-{index}"), &fields))
        .collect();
    let (theirs, ours) = (
        admission(&sandbox, &namespace, &stream(&pods)),
        lint(&sandbox, &stream(&pods)),
    );

    assert!(theirs.len() >= 500, "only {} pods are valid", theirs.len());
    assert!(
        theirs.values().filter(|it| it.is_empty()).count() >= 100,
        "too few pods are admitted"
    );
    for pod in &pods {
        let name = pod["metadata"]["name"].as_str().unwrap();
        let Some(mut theirs) = theirs.get(name).cloned() else {
            continue;
        };
        let ours = ours.get(name).cloned().unwrap_or_default();
        // On the host's network the API server makes every port a host port. The fix is the same: leave that network.
        if pod["spec"]["hostNetwork"] == true && !ours.contains("host-ports") {
            theirs.remove("host-ports");
        }
        assert_eq!(ours, theirs, "{pod}");
    }
    theirs.into_values().flatten().collect()
}

fn codes(controls: &[(&str, &[&str])]) -> BTreeSet<String> {
    controls
        .iter()
        .map(|(code, _)| (*code).to_owned())
        .collect()
}

#[test]
#[ignore = "needs the lab"]
fn baseline_agrees_control_by_control() {
    assert_eq!(compare("baseline", 34), codes(&CONTROLS[..12]));
}

#[test]
#[ignore = "needs the lab"]
fn restricted_agrees_control_by_control() {
    assert_eq!(compare("restricted", 34), codes(&CONTROLS));
}

/// 1.31 allowed a SELinux type, 1.32 two sysctls, and 1.34 forbade a probe's host.
#[test]
#[ignore = "needs the lab"]
fn an_older_cluster_is_judged_by_the_rules_of_its_version() {
    assert!(!compare("baseline", 30).contains("probe-host"));
}

/// The lab's one API server cannot show these. They follow Kubernetes' pod-security-admission/policy.
#[test]
#[ignore = "runs with the other comparisons"]
fn a_rule_is_relaxed_from_the_version_that_relaxed_it() {
    let sysctl = json!({"name": "net.ipv4.tcp_notsent_lowat", "value": "1"});
    for (code, since, mut spec) in [
        (
            "volume-types",
            33,
            json!({"volumes": [{"name": "model", "image": {"reference": "model:1"}}]}),
        ),
        (
            "run-as-user",
            35,
            json!({"hostUsers": false, "securityContext": {"runAsUser": 0}}),
        ),
        (
            "sysctls",
            37,
            json!({"securityContext": {"sysctls": [sysctl]}}),
        ),
    ] {
        spec["containers"] = json!([{"name": "main", "image": "app:1"}]);
        let pod =
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": spec});
        let is_found = |minor: u32| {
            let sandbox = Sandbox::bare("{}");
            sandbox.edit("1.34", &format!("1.{minor}"));
            lint(&sandbox, &stream([&pod]))["pod"].contains(code)
        };
        assert_eq!([since - 1, since].map(is_found), [true, false], "{code}");
    }
}
