//! The rules on the network, images, credentials and Pod Security.

use serde_json::{Value, json};

use super::Linter;
use super::chart::{database_policy, dns_policy, job, job_with, object};
use crate::built::yaml;

#[test]
fn a_pod_that_cannot_reach_dns_is_found() {
    Linter::standalone().finds("no-dns", &[database_policy(), job()]);
}

#[test]
fn a_policy_that_selects_no_pod_is_found() {
    let mut policy = dns_policy();
    policy["spec"]["podSelector"]["matchLabels"]["app"] = json!("apl");

    Linter::standalone().finds("policy-selects-nothing", &[policy, job()]);
}

#[test]
fn an_image_needs_a_tag_other_than_latest() {
    for image in ["api:latest", "api", "registry.example.com:5000/api"] {
        Linter::standalone().finds("latest-tag", &[job_with("/containers/0/image", image)]);
    }
}

#[test]
fn a_node_port_is_found() {
    let mut service = object("v1", "Service", "web");
    service["spec"] = json!({"type": "NodePort", "ports": [{"port": 80}]});

    Linter::standalone().finds("node-port", &[service]);
}

fn config_map(data: Value) -> Value {
    let mut config_map = object("v1", "ConfigMap", "settings");
    config_map["data"] = data;
    config_map
}

#[test]
fn a_credential_in_a_config_map_is_found_and_not_repeated() {
    for data in [
        json!({"DB_PASSWORD": "hunter2"}),
        json!({"app.ini": "a = 1\npassword = hunter2"}),
        json!({"url": "pg://me:hunter2@db"}),
    ] {
        let run = Linter::standalone().run(&[config_map(data)]);
        run.fails(&["[configmap-credential]"]).never_says("hunter2");
    }
}

#[test]
fn a_placeholder_or_a_path_is_no_credential() {
    let data = json!({"password": "${PASSWORD}", "passwordFile": "/run/password"});

    Linter::standalone().passes(&[config_map(data)]);
}

#[test]
fn a_misspelt_pod_security_label_is_found() {
    let mut namespace = object("v1", "Namespace", "shop");
    namespace["metadata"]["labels"] = yaml("pod-security.kubernetes.io/enforced: restricted");

    Linter::standalone().finds("pod-security-label", &[namespace]);
}

#[test]
fn a_pod_security_finding_names_the_field_to_set() {
    struct Violation {
        field: &'static str,
        value: &'static str,
        message: &'static str,
    }
    let violations = [
        Violation {
            field: "/containers/0/securityContext/capabilities",
            value: "{drop: [all]}",
            message: "containers.0.securityContext.capabilities.drop",
        },
        Violation {
            field: "/containers/0/securityContext/privileged",
            value: "true",
            message: "[pod-security-privileged]",
        },
        Violation {
            field: "/containers/0/securityContext/runAsUser",
            value: "0",
            message: "securityContext.runAsUser",
        },
        Violation {
            field: "/initContainers",
            value: "[{name: bare, image: 'a:1'}]",
            message: "initContainers.0.securityContext",
        },
        Violation {
            field: "/hostNetwork",
            value: "true",
            message: "[pod-security-host-namespaces]",
        },
        Violation {
            field: "/volumes",
            value: "[{name: v, hostPath: {path: /}}]",
            message: "[pod-security-host-path]",
        },
    ];

    for violation in violations {
        let job = job_with(violation.field, violation.value);
        Linter::standalone()
            .run(&[job])
            .fails(&["Pod Security", violation.message]);
    }
}

fn workload(api_version: &str, kind: &str, spec: &Value) -> Value {
    let mut workload = object(api_version, kind, "web");
    workload["spec"] = spec.clone();
    workload
}

#[test]
fn every_kind_of_pod_template_is_found_even_in_a_list() {
    let spec = &job_with("/hostPID", "true")["spec"];
    let mut lasting = spec.clone();
    lasting["selector"] = json!({"matchLabels": {"app": "api"}});
    lasting["template"]["spec"]["restartPolicy"] = "Always".into();
    let workloads = [
        workload("v1", "Pod", &spec["template"]["spec"]),
        workload(
            "batch/v1",
            "CronJob",
            &json!({"schedule": "@daily", "jobTemplate": {"spec": spec}}),
        ),
        workload("apps/v1", "Deployment", &lasting),
        workload("apps/v1", "StatefulSet", &lasting),
        workload("apps/v1", "DaemonSet", &lasting),
        workload("apps/v1", "ReplicaSet", &lasting),
    ];

    for workload in workloads {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": [workload]});
        Linter::standalone().finds("pod-security-host-namespaces", &[list]);
    }
}
