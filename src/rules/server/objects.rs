//! The server's commonest rules for kinds other than pods.

use super::Report;
use crate::kube::{Lenient, MAX_DATA_BYTES, Manifest, Quantity};
use crate::rules::field::Field;

/// The most bytes by which base64's padding makes data seem longer.
const PADDING: usize = 2;

/// Each type of Secret, with a key that it must have.
const SECRET_KEYS: [(&str, &str); 4] = [
    ("kubernetes.io/tls", "tls.crt"),
    ("kubernetes.io/tls", "tls.key"),
    ("kubernetes.io/dockerconfigjson", ".dockerconfigjson"),
    ("kubernetes.io/ssh-auth", "ssh-privatekey"),
];

pub fn check(report: &mut Report) {
    let whole = report.whole();
    let spec = whole.entry("spec");
    match whole.value.kind() {
        "ConfigMap" => check_size(&whole, report),
        "Secret" => check_secret(&whole, report),
        "PersistentVolumeClaim" => check_claim(&spec, report),
        "StatefulSet" => {
            for claim in spec.entry("volumeClaimTemplates").items() {
                check_claim(&claim.entry("spec"), report);
            }
        }
        "Service" => check_service(&spec, report),
        "Ingress" => check_ingress(&spec, report),
        "NetworkPolicy" => check_network_policy(&spec, report),
        "LimitRange" => check_limit_range(&spec, report),
        "PodDisruptionBudget" => check_budget(&spec, report),
        "HorizontalPodAutoscaler" => check_autoscaler(&spec, report),
        "Role" | "ClusterRole" => check_role(&whole, report),
        "ClusterRoleBinding" => check_cluster_binding(&whole, report),
        _ => {}
    }
}

fn check_size(whole: &Field, report: &mut Report) {
    let bytes = |field: &str| -> usize {
        whole.value[field]
            .entries()
            .map(|(_, value)| value.text().len())
            .sum()
    };
    let (plain, encoded) = match whole.value.kind() {
        "Secret" => ("stringData", "data"),
        _ => ("data", "binaryData"),
    };
    if bytes(plain) + bytes(encoded) / 4 * 3 > MAX_DATA_BYTES + PADDING {
        report.refuse(whole, "holds more than 1 MiB", "split it, or use a volume");
    }
}

fn check_secret(whole: &Field, report: &mut Report) {
    check_size(whole, report);
    for (r#type, key) in SECRET_KEYS {
        let has_key = ["data", "stringData"]
            .iter()
            .any(|field| whole.value[field].get(key).is_some());
        if whole.value["type"] == r#type && !has_key {
            report.refuse(
                &whole.entry("type"),
                &format!("needs the key `{key}`"),
                "add it",
            );
        }
    }
}

fn check_claim(spec: &Field, report: &mut Report) {
    let requests = spec.get("/resources/requests");
    if !requests.entry("storage").is_set() {
        report.refuse(&requests, "lacks `storage`", "add it");
    }
}

fn check_service(spec: &Field, report: &mut Report) {
    let ports = spec.entry("ports");
    let is_alias = spec.value["type"] == "ExternalName";
    let is_headless = spec.value["clusterIP"] == "None" || spec.value["clusterIPs"][0] == "None";
    if is_alias && spec.value["externalName"].text().is_empty() {
        report.refuse(spec, "lacks `externalName`", "add it");
    }
    if ports.value.items().is_empty() && !is_headless && !is_alias {
        report.refuse(spec, "has no `ports`", "add one, or set `clusterIP: None`");
    }

    report.refuse_repeats(ports.items(), "name");
    let is_internal = matches!(spec.value["type"].text(), "" | "ClusterIP");
    for port in ports.items() {
        if ports.value.items().len() > 1 && port.value["name"].text().is_empty() {
            report.refuse(
                &port,
                "has no `name`, and is one of several",
                "name each port",
            );
        }
        if is_internal
            && port.value["nodePort"]
                .as_i64()
                .is_some_and(|number| number != 0)
        {
            report.refuse(
                &port.entry("nodePort"),
                "is set on a ClusterIP",
                "set `type: NodePort`",
            );
        }
    }
}

fn check_ingress(spec: &Field, report: &mut Report) {
    if spec.value["rules"].items().is_empty() && spec.value["defaultBackend"].is_null() {
        report.refuse(
            spec,
            "leads nowhere",
            "give it `rules` or a `defaultBackend`",
        );
    }
    let rules = spec.entry("rules").items();
    for path in rules
        .iter()
        .flat_map(|rule| rule.get("/http/paths").items())
    {
        if path.value["pathType"] != "ImplementationSpecific"
            && !path.value["path"].text().starts_with('/')
        {
            report.refuse(&path.entry("path"), "must start with `/`", "correct it");
        }
        report.require_one_of(&path.entry("backend"), &["service", "resource"]);

        let port = path.get("/backend/service/port");
        let has_number = port.value["number"]
            .as_i64()
            .is_some_and(|number| number != 0);
        let has_name = !port.value["name"].text().is_empty();
        if port.value.is_object() && has_number == has_name {
            report.refuse(
                &port,
                "says nothing, or too much",
                "give just one of `name`, `number`",
            );
        }
    }
}

fn check_network_policy(spec: &Field, report: &mut Report) {
    for (rules, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.entry(rules).items() {
            for peer in rule.entry(peers).items() {
                let has = |field: &str| !peer.value[field].is_null();
                if has("ipBlock") == (has("podSelector") || has("namespaceSelector")) {
                    let hint = "give it selectors, or an `ipBlock`";
                    report.refuse(&peer, "says nothing, or too much", hint);
                }
            }
            for port in rule.entry("ports").items() {
                if let Some(last) = port.value["endPort"].as_i64()
                    && port.value["port"].as_i64().is_none_or(|first| first > last)
                {
                    report.refuse(
                        &port.entry("endPort"),
                        "needs a lower number as `port`",
                        "correct them",
                    );
                }
            }
        }
    }
}

fn check_limit_range(spec: &Field, report: &mut Report) {
    const ASCENDING: [&str; 4] = ["min", "defaultRequest", "default", "max"];

    report.refuse_repeats(spec.entry("limits").items(), "type");
    for item in spec.entry("limits").items() {
        let r#type = item.entry("type");
        if !["Container", "PersistentVolumeClaim", "Pod"].contains(&r#type.text())
            && !r#type.text().contains('/')
        {
            report.refuse(
                &r#type,
                "is unknown",
                "use `Container`, `Pod` or `PersistentVolumeClaim`",
            );
        }
        for (position, lower) in ASCENDING.into_iter().enumerate() {
            for (name, low) in item.value[lower].entries() {
                let is_exceeded = |bound: &str| Quantity::exceeds(low, &item.value[bound][name]);
                if let Some(higher) = ASCENDING[position + 1..]
                    .iter()
                    .find(|bound| is_exceeded(bound))
                {
                    let problem = format!("is above that of `{higher}`");
                    report.refuse(
                        &item.entry(lower).entry(name),
                        &problem,
                        "correct one of the two",
                    );
                }
            }
        }
    }
}

fn check_budget(spec: &Field, report: &mut Report) {
    if !spec.value["minAvailable"].is_null() && !spec.value["maxUnavailable"].is_null() {
        let problem = "stands beside `minAvailable`";
        report.refuse(
            &spec.entry("maxUnavailable"),
            problem,
            "keep one of the two",
        );
    }
}

fn check_autoscaler(spec: &Field, report: &mut Report) {
    if spec.value["minReplicas"].as_i64() > spec.value["maxReplicas"].as_i64() {
        report.refuse(
            &spec.entry("minReplicas"),
            "is above `maxReplicas`",
            "correct one of the two",
        );
    }
}

fn check_role(whole: &Field, report: &mut Report) {
    for rule in whole.entry("rules").items() {
        let has = |field: &str| !rule.value[field].items().is_empty();
        if !has("nonResourceURLs") && (!has("apiGroups") || !has("resources")) {
            let hint = r#"give both; the core group is `""`"#;
            report.refuse(&rule, "lacks `apiGroups` or `resources`", hint);
        }
    }
}

fn check_cluster_binding(whole: &Field, report: &mut Report) {
    if whole.value["roleRef"]["kind"] == "Role" {
        report.refuse(
            &whole.get("/roleRef/kind"),
            "must be `ClusterRole`",
            "use a RoleBinding for a Role",
        );
    }
    for subject in whole.entry("subjects").items() {
        if subject.value["kind"] == "ServiceAccount" && subject.value["namespace"].text().is_empty()
        {
            report.refuse(&subject, "lacks `namespace`", "add it");
        }
    }
}
