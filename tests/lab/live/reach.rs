//! `zonegen reach`, against connections that are really made.

use std::collections::HashSet;

use crate::lab::Lab;
use crate::node::{API_SERVER, Pod};

const ALLOWED: i32 = 0;
const DENIED: i32 = 3;
const UNKNOWN: i32 = 4;

/// A port that something listens on.
struct Listener {
    /// As `reach` names it.
    end: String,
    port: &'static str,
    port_name: Option<&'static str>,
    /// A command that succeeds if it gets through.
    probe: String,
}

pub fn agrees_with_every_real_connection(lab: &Lab) {
    let pods = pods(lab);
    let listeners = listeners(&pods);

    let (mut passed, mut tried, mut unknown) = (0, 0, 0);
    for (from, pod) in &pods {
        let reached = reached_from(lab, pod, &listeners);
        for (index, listener) in listeners.iter().enumerate() {
            let (to, port) = (&listener.end, listener.port);
            if from == to || !(from.starts_with("shop/") || to.starts_with("shop/")) {
                continue;
            }
            let truth = if reached.contains(&index) {
                ALLOWED
            } else {
                DENIED
            };
            let ask = |port: &str| lab.run(&["reach", from, to, port]);
            tried += 1;
            passed += usize::from(truth == ALLOWED);

            // By its number alone, a port that a rule knows by name is in doubt.
            let by_number = ask(port);
            if let (Some(UNKNOWN), Some(name)) = (by_number.code, listener.port_name) {
                unknown += 1;
                ask(&format!("{name}={port}")).exits(truth);
            } else {
                by_number.exits(truth);
            }
        }
    }

    eprintln!("{tried} connections: {passed} passed, {unknown} needed the port's name");
    assert!(passed >= 20 && tried - passed >= 100 && unknown >= 4);
}

/// Each pod, after its name for `reach`.
fn pods(lab: &Lab) -> Vec<(String, Pod)> {
    let outsider = lab.running_pod("warehouse", "app=postgres");
    let mut pods = vec![("ns/warehouse:app=postgres".to_owned(), outsider)];
    for environment in ["dev", "prod"] {
        let namespace = format!("shop-{environment}");
        for app in ["api", "web", "files"] {
            let pod = lab.running_pod(&namespace, &format!("app={app}"));
            pods.push((format!("shop/{environment}/{app}"), pod));
        }
        let postgres = lab.running_pod(&namespace, "app=postgres");
        pods.push((format!("shop/{environment}:app=postgres"), postgres));
    }
    pods
}

fn listeners(pods: &[(String, Pod)]) -> Vec<Listener> {
    let tcp = |end: &str, address: &str, port, port_name| Listener {
        end: end.to_owned(),
        port,
        port_name,
        probe: format!("nc {address} {port} -e true"),
    };
    let dns = Listener {
        end: "dns".to_owned(),
        port: "53/udp",
        port_name: None,
        probe: "nslookup -type=a kubernetes.default.svc.cluster.local".to_owned(),
    };

    let mut listeners = vec![dns, tcp("api-server", API_SERVER, "6443", None)];
    for (end, pod) in pods {
        if end.ends_with("postgres") {
            listeners.push(tcp(end, &pod.address, "5432", Some("sql")));
        } else {
            listeners.push(tcp(end, &pod.address, "8000", Some("web")));
            listeners.push(tcp(end, &pod.address, "9000", Some("admin")));
        }
    }
    listeners
}

/// The positions of the listeners that the pod gets through to. A denial is a timeout.
fn reached_from(lab: &Lab, pod: &Pod, listeners: &[Listener]) -> HashSet<usize> {
    let mut script = String::new();
    for (index, listener) in listeners.iter().enumerate() {
        script += &format!(
            "(timeout 5 {} >/dev/null 2>&1 && echo {index}) &\n",
            listener.probe
        );
    }
    let printed = lab.shell_in(pod, &(script + "wait"));
    printed.lines().map(|line| line.parse().unwrap()).collect()
}
