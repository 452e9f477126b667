//! Random pods: each meets the `restricted` level of Pod Security, but for a few changed fields.

use fastrand::Rng;
use serde_json::{Value, json};

/// The containers of every pod, as paths in it.
const CONTAINERS: [&str; 3] = [
    "spec/containers/0",
    "spec/containers/1",
    "spec/initContainers/0",
];

const SYSCTLS: &[&str] = &[
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.ping_group_range",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_wmem",
    "net.ipv4.tcp_notsent_lowat",
    "net.core.somaxconn",
    "kernel.msgmax",
    "net/ipv4/tcp_syncookies",
];

/// Capabilities to add. `NET_BIND_SERVICE`, the only one that `restricted` allows, is listed twice
/// so that it is picked twice as often.
const CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
    "NET_RAW",
    "NET_ADMIN",
    "SYS_ADMIN",
    "ALL",
    "chown",
    "CAP_CHOWN",
];

const SELINUX_TYPES: &[&str] = &[
    "container_t",
    "container_init_t",
    "container_kvm_t",
    "container_engine_t",
    "spc_t",
];

/// A field that Pod Security looks at.
struct Field {
    owner: Owner,
    /// The path of the field, from its owner.
    path: &'static str,
    /// A JSON list of values for the field, harmless and not. Null removes the field.
    values: Value,
}

enum Owner {
    Pod,
    Container,
    /// The pod's spec may set it for all containers, or a container for itself.
    SpecOrContainer,
}

impl Field {
    fn new(owner: Owner, path: &'static str, values: Value) -> Self {
        Self {
            owner,
            path,
            values,
        }
    }
}

pub fn random_pods(seed: u64, count: usize) -> Vec<Value> {
    let mut fields = fields_of_the_pod();
    fields.extend(fields_of_the_spec_or_a_container());
    fields.extend(fields_of_a_container());

    let mut random = Rng::with_seed(seed);
    let mut pods = Vec::new();
    for index in 0..count {
        let mut pod = restricted_pod(&mut random, &format!("pod-{index}"));
        for _ in 0..random.usize(1..4) {
            let field = random.choice(&fields).unwrap();
            change_field(&mut random, &mut pod, field);
        }
        pods.push(pod);
    }
    pods
}

fn restricted_pod(random: &mut Rng, name: &str) -> Value {
    let mut sidecar = restricted_container("sidecar");
    sidecar["restartPolicy"] = json!("Always");
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {
            "serviceAccountName": "pod",
            "containers": [restricted_container("main"), restricted_container("second")],
            "initContainers": [sidecar],
        },
    });

    // `restricted` needs these two fields, either in the pod's spec or in every container.
    for (path, value) in [
        ("securityContext/runAsNonRoot", json!(true)),
        (
            "securityContext/seccompProfile",
            json!({"type": "RuntimeDefault"}),
        ),
    ] {
        if random.bool() {
            set(&mut pod, &format!("spec/{path}"), &value);
        } else {
            set_in_every_container(&mut pod, path, &value);
        }
    }
    pod
}

fn restricted_container(name: &str) -> Value {
    json!({
        "name": name,
        "image": "registry.example.com/app:1.0",
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    })
}

fn change_field(random: &mut Rng, pod: &mut Value, field: &Field) {
    let container = random.choice(CONTAINERS).unwrap();
    let path = match field.owner {
        Owner::Pod => field.path.to_owned(),
        Owner::SpecOrContainer if random.bool() => format!("spec/{}", field.path),
        Owner::SpecOrContainer | Owner::Container => format!("{container}/{}", field.path),
    };
    let value = random.choice(field.values.as_array().unwrap()).unwrap();
    set(pod, &path, value);

    // Some values are invalid unless other fields agree with them. Those fields are set too, since
    // an invalid pod never reaches admission.
    if path.ends_with("/privileged") && *value == true {
        let escalation = format!("{container}/securityContext/allowPrivilegeEscalation");
        set(pod, &escalation, &Value::Null);
    } else if path.ends_with("/procMount") && value == "Unmasked" {
        pod["spec"]["hostUsers"] = json!(false);
    } else if path.ends_with("/hostProcess") && *value == true {
        pod["spec"]["hostNetwork"] = json!(true);
    } else if path == "spec/os" && value["name"] == "windows" {
        // `true` is listed twice, so that two Windows pods in three run as non-root.
        let without_linux_fields = json!({"runAsNonRoot": random.choice([true, true, false])});
        set_in_every_container(pod, "securityContext", &without_linux_fields);
        set(pod, "spec/securityContext", &without_linux_fields);
    }
}

fn set_in_every_container(pod: &mut Value, path: &str, value: &Value) {
    for container in CONTAINERS {
        set(pod, &format!("{container}/{path}"), value);
    }
}

/// Sets a field, with any map that is missing on the way to it. Null removes the field.
fn set(pod: &mut Value, path: &str, value: &Value) {
    let (parent_path, field) = path.rsplit_once('/').unwrap();
    let mut parent = pod;
    for step in parent_path.split('/') {
        parent = match step.parse::<usize>() {
            Ok(index) => &mut parent[index],
            Err(_) => &mut parent[step],
        };
    }

    parent[field] = value.clone();
    if value.is_null() {
        parent.as_object_mut().unwrap().shift_remove(field);
    }
}

/// A JSON list of what `to_value` makes of each name.
fn json_list(names: &[&str], to_value: impl Fn(&str) -> Value) -> Value {
    names.iter().copied().map(to_value).collect()
}

/// The fields that only the pod has. One that is listed twice is changed twice as often.
fn fields_of_the_pod() -> Vec<Field> {
    let field = |path, values| Field::new(Owner::Pod, path, values);
    let sysctls = |value| json_list(SYSCTLS, |name| json!([{"name": name, "value": value}]));
    let apparmor_annotations = json_list(
        &["runtime/default", "unconfined", "localhost/p"],
        |profile| json!({"container.apparmor.security.beta.kubernetes.io/main": profile}),
    );
    vec![
        field("spec/hostNetwork", json!([true, false])),
        field("spec/hostPID", json!([true, false])),
        field("spec/hostIPC", json!([true, false])),
        field("spec/hostUsers", json!([true, false])),
        field("spec/os", json!([{"name": "linux"}, {"name": "windows"}])),
        field("spec/volumes", lists_of_one_volume()),
        field("spec/volumes", lists_of_one_volume()),
        field("spec/securityContext/sysctls", sysctls("1")),
        field("spec/securityContext/sysctls", sysctls("0")),
        field("spec/securityContext", json!([null, {}])),
        field(
            "spec/securityContext/windowsOptions/hostProcess",
            json!([true, false]),
        ),
        field("metadata/annotations", apparmor_annotations),
    ]
}

fn lists_of_one_volume() -> Value {
    let claim = json!({
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    });
    json!([
        [{"name": "data", "hostPath": {"path": "/"}}],
        [{"name": "data", "hostPath": {"path": "/var"}}],
        [{"name": "data", "nfs": {"server": "nfs", "path": "/"}}],
        [{"name": "data", "gitRepo": {"repository": "r"}}],
        [{"name": "data", "fc": {"wwids": ["1"]}}],
        [{"name": "data"}],
        [{"name": "data", "emptyDir": {}}],
        [{"name": "data", "configMap": {"name": "c"}}],
        [{"name": "data", "secret": {"secretName": "s"}}],
        [{"name": "data", "csi": {"driver": "csi.example.com"}}],
        [{"name": "data", "downwardAPI": {}}],
        [{"name": "data", "projected": {"sources": []}}],
        [{"name": "data", "persistentVolumeClaim": {"claimName": "c"}}],
        [{"name": "data", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}],
    ])
}

fn fields_of_the_spec_or_a_container() -> Vec<Field> {
    let field = |path, values| Field::new(Owner::SpecOrContainer, path, values);
    let profiles = json!([
        null,
        {"type": "RuntimeDefault"},
        {"type": "Unconfined"},
        {"type": "Localhost", "localhostProfile": "p"},
    ]);
    let selinux_types = json_list(SELINUX_TYPES, |name| json!({"type": name}));
    let other_selinux_options = json!([
        {"user": "u"},
        {"role": "r"},
        {"level": "s0"},
        {"type": "", "user": ""},
    ]);
    vec![
        field("securityContext/appArmorProfile", profiles.clone()),
        field("securityContext/seccompProfile", profiles),
        field("securityContext/seLinuxOptions", selinux_types),
        field("securityContext/seLinuxOptions", other_selinux_options),
        field("securityContext/runAsNonRoot", json!([null, true, false])),
        field("securityContext/runAsUser", json!([0, 1000])),
        field("securityContext/runAsGroup", json!([0])),
    ]
}

fn fields_of_a_container() -> Vec<Field> {
    let field = |path, values| Field::new(Owner::Container, path, values);
    let added_alone = json_list(CAPABILITIES, |name| json!([name]));
    let added_second = json_list(CAPABILITIES, |name| json!(["NET_BIND_SERVICE", name]));
    let dropped = json!([null, [], ["all"], ["NET_RAW"], ["NET_RAW", "ALL"]]);
    let ports = json!([
        [{"containerPort": 80, "hostPort": 0}],
        [{"containerPort": 80}, {"containerPort": 81, "hostPort": 81}],
    ]);
    let handlers = json!([
        {"httpGet": {"port": 80}},
        {"httpGet": {"port": 80, "host": "192.0.2.1"}},
        {"httpGet": {"port": 80, "host": ""}},
        {"tcpSocket": {"port": 80, "host": "192.0.2.1"}},
        {"exec": {"command": ["true"]}},
    ]);
    vec![
        field("securityContext", json!([null, {}])),
        field("securityContext/privileged", json!([true, false])),
        field(
            "securityContext/allowPrivilegeEscalation",
            json!([null, true]),
        ),
        field("securityContext/procMount", json!(["Default", "Unmasked"])),
        field("securityContext/capabilities/add", added_alone),
        field("securityContext/capabilities/add", added_second),
        field("securityContext/capabilities/drop", dropped),
        field("ports", ports),
        field("livenessProbe", handlers.clone()),
        field("readinessProbe", handlers.clone()),
        field("startupProbe", handlers.clone()),
        field("lifecycle/postStart", handlers.clone()),
        field("lifecycle/preStop", handlers),
    ]
}
